# The wolves sample.

wolves_dep = declare_dependency(
  link_with: static_library('wolves', 'wolves.c', dependencies: weft_dep),
  include_directories: samples_include,
  dependencies: weft_dep,
)
simulation_deps += wolves_dep
sample_programs += {
  'wolves': executable(
    'weft-wolves',
    files('main.c', 'view.c'),
    dependencies: [wolves_dep, sample_dep],
    install: true,
  ),
}
