mpi_sources = files('checkpoints.c', 'exchange.c', 'faults.c', 'misuse.c', 'routes.c', 'team.c', 'village.c', 'whole.c')
has_models = is_variable('cluster_dep')
mpi_tests = executable(
  'test-mpi',
  mpi_sources + (has_models ? files('models.c') : []),
  c_args: has_models ? '-DHAS_MODELS' : [],
  include_directories: include_directories('../../../src'),
  dependencies: [addon_deps['mpi'], get_variable('cluster_dep', [])],
)

if not mpiexec.found()
  subdir_done()
endif

# The ranks talk through shared memory alone. They have the machine to themselves, since each waits
# for the slowest many times in a step.
mpi_defaults = test_defaults + {
  'is_parallel': false,
  'env': test_env + {
    'UCX_TLS': 'self,sm',
    # In a root that has no /sys, these two would add lines to what the tests compare.
    'UCX_LOG_LEVEL': 'fatal',
    'HWLOC_HIDE_ERRORS': '2',
    'OMPI_MCA_rmaps_base_oversubscribe': '1',
    'OMPI_ALLOW_RUN_AS_ROOT': '1',
    'OMPI_ALLOW_RUN_AS_ROOT_CONFIRM': '1',
  },
}
test('mpi', mpiexec, args: ['-n', '8', mpi_tests], suite: 'unit', kwargs: mpi_defaults)
if get_option('b_sanitize') == 'none'
  test('mpi-large', mpiexec, args: ['-n', '2', mpi_tests, 'beyond_2_gb'], suite: 'unit', kwargs: mpi_defaults)
endif
test('mpi-killed', find_program('killed.sh'), args: [mpiexec.full_path(), mpi_tests], suite: 'unit', kwargs: mpi_defaults)
if has_models
  test('program-cluster', find_program('program.sh'), args: cluster_program, suite: 'programs', kwargs: mpi_defaults)
endif
