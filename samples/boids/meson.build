# The boids sample.

boids_kernels = files('kernel.c', 'reynolds_kernel.c')
boids_copies = []
foreach isa, args : kernel_builds
  boids_copies += static_library('boids-' + isa, boids_kernels, c_args: args, dependencies: weft_dep)
endforeach
boids_dep = declare_dependency(
  link_with: static_library(
    'boids',
    files('boids.c', 'reynolds.c', 'scalar.c', 'schools.c'),
    boids_kernels,
    include_directories: samples_include,
    link_with: boids_copies,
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
