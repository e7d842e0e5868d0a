# The cluster sample. It has no window and no world of its own, so it is not among sample_programs.

mpiexec_path = mpiexec.found() ? mpiexec.full_path() : 'mpiexec'

cluster_needs = [boids_dep, wolves_dep, addon_deps['mpi']]
cluster_dep = declare_dependency(
  link_with: static_library(
    'cluster',
    files('dump.c', 'flock.c', 'launch.c', 'simulation.c', 'wolves.c'),
    c_args: '-DMPIEXEC="@0@"'.format(mpiexec_path),
    dependencies: cluster_needs,
  ),
  dependencies: cluster_needs,
)
cluster_program = executable('weft-cluster', 'main.c', dependencies: [cluster_dep, sample_dep], install: true)
