# The weft-jobs library.

weft_jobs_sources = files(
  'base.c',
  'buffers.c',
  'deque.c',
  'group.c',
  'lanes.c',
  'loop.c',
  'members.c',
  'os/memory.c',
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
if os_folder == 'windows'
  weft_jobs_sources += files('os/windows/cpus.c', 'os/windows/lock.c', 'os/windows/thread.c')
else
  weft_jobs_sources += files('os/cgroup.c', 'os/posix/cpus.c', 'os/posix/lock.c', 'os/posix/thread.c')
  weft_jobs_sources += files('os/posix' / {'linux': 'linux.c', 'darwin': 'macos.c'}.get(system, 'other.c'))
endif

# os/memory.c keeps mimalloc loaded. Recent C libraries need nothing linked for that.
loader_dep = mimalloc_dep.found() and os_folder == 'posix' ? dependency('dl') : no_dep

weft_jobs_build = library_build + {
  'include_directories': public_include,
  'c_args': mimalloc_dep.found() ? ['-DWJ_MIMALLOC'] : [],
  'dependencies': [threads_dep, math_dep, sizes_dep, mimalloc_dep, loader_dep],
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
