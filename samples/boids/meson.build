# The boids sample.

boids_kernels = files('kernel.c', 'reynolds_kernel.c')
boids_avx2 = static_library('boids-avx2', boids_kernels, c_args: avx2_args, dependencies: weft_dep)
boids_avx512 = static_library('boids-avx512', boids_kernels, c_args: avx512_args, dependencies: weft_dep)
boids_dep = declare_dependency(
  link_with: static_library(
    'boids',
    files('boids.c', 'reynolds.c', 'scalar.c', 'schools.c'),
    boids_kernels,
    include_directories: samples_include,
    link_with: [boids_avx2, boids_avx512],
    dependencies: weft_dep,
  ),
  include_directories: samples_include,
  dependencies: weft_dep,
)
simulation_deps += boids_dep
sample_programs += {
  'boids': executable(
    'weft-boids',
    files('main.c', 'view.c'),
    dependencies: [boids_dep, sample_dep],
    install: true,
  ),
}
