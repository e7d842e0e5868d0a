# The wave sample.

wave_kernels = []
foreach isa, args : kernel_builds
  wave_kernels += static_library('wave-' + isa, 'kernel.c', c_args: args, dependencies: weft_dep)
endforeach
wave_dep = declare_dependency(
  link_with: static_library(
    'wave',
    files('wave.c', 'kernel.c'),
    include_directories: samples_include,
    link_with: wave_kernels,
    dependencies: weft_dep,
  ),
  include_directories: samples_include,
  dependencies: weft_dep,
)
simulation_deps += wave_dep
sample_programs += {
  'wave': executable(
    'weft-wave',
    files('main.c', 'view.c'),
    dependencies: [wave_dep, sample_dep],
    install: true,
  ),
}
