# The weft-jobs library.

weft_jobs_sources = files(
  'base.c',
  'buffers.c',
  'deque.c',
  'group.c',
  'lanes.c',
  'loop.c',
  'members.c',
  'os/cgroup.c',
  'os/cpus.c',
  'os/lock.c',
  'os/memory.c',
  'os/thread.c',
  'park.c',
  'pool.c',
  'reduce.c',
  'run.c',
  'scratch.c',
  'search.c',
  'stats.c',
  'submit.c',
  'table.c',
  'tap.c',
  'teams.c',
  'threads.c',
  'tree.c',
  'wait.c',
  'wake.c',
  'walk.c',
)

# os/memory.c keeps mimalloc loaded. Recent C libraries need nothing linked for that.
loader_dep = mimalloc_dep.found() ? dependency('dl') : dependency('', required: false)

weft_jobs_build = library_build + {
  'include_directories': public_include,
  'c_args': mimalloc_dep.found() ? ['-DWJ_MIMALLOC'] : [],
  'dependencies': [threads_dep, math_dep, mimalloc_dep, loader_dep],
}
weft_jobs_static = static_library(
  'weft-jobs',
  weft_jobs_sources,
  install: installs_libraries,
  kwargs: weft_jobs_build,
)

weft_jobs_dep = declare_dependency(
  link_with: weft_jobs_static,
  include_directories: public_include,
  compile_args: public_args,
  dependencies: threads_dep,
)
