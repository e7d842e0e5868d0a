# The epidemic sample.

epidemic_dep = declare_dependency(
  link_with: static_library('epidemic', files('epidemic.c', 'figures.c'), dependencies: weft_dep),
  include_directories: samples_include,
  dependencies: weft_dep,
)
simulation_deps += epidemic_dep
sample_programs += {
  'epidemic': executable(
    'weft-epidemic',
    files('main.c', 'replicates.c', 'view.c'),
    dependencies: [epidemic_dep, sample_dep],
    install: true,
  ),
}
