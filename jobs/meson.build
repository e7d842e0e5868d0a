# The weft-jobs library.

weft_jobs_sources = files(
  'base.c',
  'buffers.c',
  'cpus.c',
  'deque.c',
  'loop.c',
  'pool.c',
  'record.c',
  'reduce.c',
  'run.c',
  'scratch.c',
  'search.c',
  'sleep.c',
  'stats.c',
  'submit.c',
  'threads.c',
  'wait.c',
)

weft_jobs_build = library_build + {
  'include_directories': public_include,
  'c_args': mimalloc_dep.found() ? ['-DWJ_MIMALLOC'] : [],
  'dependencies': [threads_dep, math_dep, mimalloc_dep],
}
weft_jobs_static = static_library(
  'weft-jobs',
  weft_jobs_sources,
  install: not meson.is_subproject(),
  kwargs: weft_jobs_build,
)

weft_jobs_dep = declare_dependency(
  link_with: weft_jobs_static,
  include_directories: public_include,
  compile_args: public_args,
  dependencies: threads_dep,
)
