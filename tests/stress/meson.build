# The checks that need more than a list of sources.

job_faults = executable(
  'stress-job-faults',
  'job_faults.c',
  link_args: '-Wl,--wrap=pthread_create,--wrap=pthread_join',
  dependencies: test_deps,
)
test('job-faults', job_faults, suite: 'stress', kwargs: test_defaults)

file_faults = executable(
  'stress-file-faults',
  'file_faults.c',
  link_args: '-Wl,--wrap=read,--wrap=write,--wrap=fsync,--wrap=rename',
  dependencies: test_deps,
)
test('file-faults', file_faults, suite: 'stress', kwargs: test_defaults)

# In the build suite, which the sanitizer builds leave out: the models do not depend on the build.
if find_program('spin', required: false).found()
  foreach model : ['deque', 'sleep']
    test('spin-' + model, find_program('spin.sh'), args: files(model + '.pml'), suite: 'build', kwargs: test_defaults)
  endforeach
endif
