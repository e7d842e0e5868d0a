# The benchmarks. `./dev bench NAME` runs the program weft-bench-NAME.

# Only the benchmark of weft.hpp and the adapters of some peers need C++.
has_cpp = add_languages('cpp', native: false, required: false)

harness_dep = declare_dependency(
  include_directories: include_directories('.'),
  link_with: static_library(
    'harness',
    files('harness/count.c', 'harness/harness.c', 'harness/measure.c', 'harness/report.c'),
    include_directories: public_include,
    dependencies: math_dep,
  ),
)

peers_prefix = get_option('peers_prefix')
peers_lib_dirs = peers_prefix == '' ? [] : [peers_prefix / 'lib']
peers_dep = declare_dependency(
  compile_args: peers_prefix == '' ? [] : ['-isystem' + peers_prefix / 'include'],
)

# Each job peer is what it needs to compile, and its dialect.
job_peers = {}
if has_cpp
  cxx = meson.get_compiler('cpp')
  enkits_dep = cxx.find_library('enkiTS', dirs: peers_lib_dirs, required: false)
  if enkits_dep.found() and cxx.has_header('enkiTS/TaskScheduler.h', dependencies: peers_dep)
    job_peers += {'enkits': [[enkits_dep, peers_dep], 'c++17']}
  endif
  onetbb_dep = dependency('tbb', version: '>=2021', method: 'pkg-config', required: false)
  if onetbb_dep.found()
    job_peers += {'onetbb': [onetbb_dep, 'c++17']}
  endif
  if cxx.has_header('taskflow/core/task_group.hpp', dependencies: peers_dep)
    job_peers += {'taskflow': [peers_dep, 'c++20']}
  endif
  openmp_dep = dependency('openmp', language: 'cpp', required: false)
  if openmp_dep.found()
    job_peers += {'openmp': [openmp_dep, 'c++17']}
  endif
endif

job_adapters = []
foreach peer, needs : job_peers
  job_adapters += declare_dependency(
    compile_args: '-DBENCH_HAS_' + peer.to_upper(),
    link_with: static_library(
      'peer-' + peer,
      'peers' / peer + '.cpp',
      include_directories: public_include,
      dependencies: [needs[0], threads_dep],
      override_options: 'cpp_std=' + needs[1],
    ),
  )
endforeach
executable(
  'weft-bench-jobs',
  files('jobs.c', 'jobs_weft.c', 'jobs_work.c'),
  dependencies: [weft_jobs_dep, harness_dep, job_adapters],
  install: true,
)

treensearch_adapter = []
if has_cpp
  treensearch_deps = [
    cxx.find_library('TreeNSearch', dirs: peers_lib_dirs, required: false),
    openmp_dep,
    peers_dep,
    threads_dep,
  ]
  if (
    treensearch_deps[0].found()
    and openmp_dep.found()
    and cxx.has_header('TreeNSearch.h', dependencies: peers_dep)
  )
    treensearch_adapter = declare_dependency(
      compile_args: '-DBENCH_HAS_TREENSEARCH',
      link_with: static_library(
        'peer-treensearch',
        'peers/treensearch.cpp',
        cpp_args: '-mavx2',
        include_directories: public_include,
        dependencies: treensearch_deps,
      ),
    )
  endif
endif

executable('weft-bench-cliffs', 'cliffs.c', dependencies: [weft_dep, harness_dep], install: true)
executable('weft-bench-state', 'state.c', dependencies: [weft_dep, harness_dep], install: true)
executable('weft-bench-random', 'random.c', dependencies: [weft_dep, harness_dep], install: true)
# ./dev compare configures this folder in the release's project, which lacks the header.
if has_cpp and import('fs').exists(meson.project_source_root() / 'include/weft/weft.hpp')
  executable('weft-bench-cpp', 'cpp.cpp', dependencies: [weft_dep, harness_dep], install: true)
endif

executable(
  'weft-bench-growth',
  files('growth/main.c', 'growth/state.c', 'growth/steps.c', 'growth/store.c'),
  dependencies: [weft_dep, harness_dep],
  install: true,
)

scaling_formats_dep = declare_dependency(
  link_with: static_library(
    'scaling-formats',
    files('scaling/svg.c', 'scaling/text.c'),
    dependencies: math_dep,
  ),
)
if get_option('samples').allowed()
  executable('weft-bench-samples', 'samples/main.c', dependencies: [harness_dep, workloads_dep], install: true)
  scaling_program = executable(
    'weft-bench-scaling',
    files('scaling/main.c', 'scaling/measure.c'),
    dependencies: [harness_dep, scaling_formats_dep, workloads_dep, dependency('threads')],
    install: true,
  )
endif

# ./dev compare configures this folder in the release's project, which lacks these models.
if get_option('samples').allowed() and is_variable('wolves_dep')
  if 'net' in get_variable('addons', {})
    executable('weft-bench-net', 'net.c', dependencies: [harness_dep, arena_dep], install: true)
  endif
  twin_kernels = []
  foreach isa, args : kernel_builds
    twin_kernels += static_library('twins-' + isa, 'models/reynolds_arrays.c', c_args: args, dependencies: workloads_dep)
  endforeach
  executable(
    'weft-bench-models',
    files(
      'models/cloud.c',
      'models/epidemic.c',
      'models/epidemic_arrays.c',
      'models/epidemic_check.c',
      'models/main.c',
      'models/neighbours.c',
      'models/reynolds.c',
      'models/reynolds_arrays.c',
      'models/schelling.c',
      'models/schelling_arrays.c',
      'models/wolves.c',
      'models/wolves_arrays.c',
    ),
    link_with: twin_kernels,
    dependencies: [harness_dep, workloads_dep, treensearch_adapter],
    install: true,
  )
endif

if is_variable('cluster_dep')
  cluster_bench = executable(
    'weft-bench-cluster',
    'cluster.c',
    dependencies: [cluster_dep, sample_dep, harness_dep],
    install: true,
  )
endif

subdir('ecs')
executable(
  'weft-bench-ecs',
  ecs_sources,
  include_directories: ecs_include,
  link_with: ecs_adapters,
  dependencies: [weft_dep, harness_dep],
  install: true,
)
