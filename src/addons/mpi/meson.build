# Debian's MPICH or Open MPI. Meson's own search for "mpi" does not know the first.
mpi_dep = dependency('mpich', 'ompi-c', required: wanted, include_type: 'system')
mpiexec = find_program(mpi_dep.name() == 'mpich' ? 'mpiexec.mpich' : 'mpiexec.openmpi', 'mpiexec', required: false)

addon = {
  'description': 'One Weft simulation across machines, on MPI',
  'sources': files(
    'agents.c',
    'balance.c',
    'block.c',
    'borders.c',
    'cells.c',
    'cluster.c',
    'deliver.c',
    'diff.c',
    'directory.c',
    'hash.c',
    'inline.c',
    'load.c',
    'measure.c',
    'routes.c',
    'save.c',
    'step.c',
    'table.c',
    'transport.c',
    'types.c',
  ),
  'dependencies': [mpi_dep, threads_dep],
  'requires': mpi_dep.found() ? [mpi_dep.name()] : [],
  'links': [mpi_dep.name() == 'mpich' ? 'mpich' : 'mpi'],
}
