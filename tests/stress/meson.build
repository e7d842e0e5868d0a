# The checks that need more than a list of sources.

if system != 'darwin' # Its linker has no --wrap.
  wrapped = system == 'linux' ? ['pthread_create', 'pthread_join'] : ['wj_thread_start', 'wj_thread_join']
  job_faults = executable(
    'stress-job-faults',
    'job_faults.c',
    link_args: '-Wl,--wrap=' + ',--wrap='.join(wrapped),
    dependencies: test_deps,
  )
  test('job-faults', job_faults, suite: 'stress', kwargs: test_defaults)
endif

# The rest intercept Linux's own calls, or do not depend on the system.
if system != 'linux'
  subdir_done()
endif

# A copy of the job system that reports its accesses. It takes the place of the real one.
counted_jobs = static_library(
  'counted-jobs',
  weft_jobs_sources,
  c_args: ['-DCOUNT_ACCESSES', '-include', meson.current_source_dir() / 'job_counts.h'],
  include_directories: public_include,
  build_by_default: false,
)
job_counts = executable(
  'stress-job-counts',
  'job_counts.c',
  objects: counted_jobs.extract_all_objects(recursive: false),
  dependencies: test_deps,
)
test('job-counts', job_counts, suite: 'stress', kwargs: test_defaults)

file_faults = executable(
  'stress-file-faults',
  'file_faults.c',
  link_args: '-Wl,--wrap=read,--wrap=write,--wrap=fsync,--wrap=rename',
  dependencies: test_deps,
)
test('file-faults', file_faults, suite: 'stress', kwargs: test_defaults)

# In the build suite, which the sanitizer builds leave out: the models do not depend on the build.
if find_program('spin', required: false).found()
  foreach model : ['deque', 'members', 'sleep', 'tree']
    test('spin-' + model, find_program('spin.sh'), args: files(model + '.pml'), suite: 'build', kwargs: test_defaults)
  endforeach
endif
