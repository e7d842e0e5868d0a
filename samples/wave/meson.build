# The wave sample.

wave_avx2 = static_library('wave-avx2', 'kernel.c', c_args: avx2_args, dependencies: weft_dep)
wave_dep = declare_dependency(
  link_with: static_library(
    'wave',
    files('wave.c', 'kernel.c'),
    include_directories: samples_include,
    link_with: wave_avx2,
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
