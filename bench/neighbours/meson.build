# The benchmark of neighbour searches.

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
        '../peers/treensearch.cpp',
        cpp_args: '-mavx2',
        include_directories: public_include,
        dependencies: treensearch_deps,
      ),
    )
  endif
endif

flock_kernels = []
foreach isa, args : kernel_builds
  flock_kernels += static_library('flock-' + isa, 'flock_kernel.c', c_args: args, dependencies: workloads_dep)
endforeach
executable(
  'weft-bench-neighbours',
  files('cloud.c', 'flock_kernel.c', 'main.c'),
  link_with: flock_kernels,
  dependencies: [harness_dep, workloads_dep, treensearch_adapter],
  install: true,
)
