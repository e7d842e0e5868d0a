# The options, the frame loop and the viewer that all samples share.

sample_dep = declare_dependency(include_directories: samples_include, dependencies: weft_dep)
