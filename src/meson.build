# The weft library.

weft_sources = files('inline.c', 'world.c')
weft_kernels = [] # compiled again for AVX2 and AVX-512

subdir('base')
subdir('core')
subdir('store')
subdir('message')
subdir('command')
subdir('query')
subdir('act')
subdir('schedule')
subdir('state')
subdir('profile')
subdir('console')
subdir('modules')

# Both are used as headers alone, so a cross build needs no foreign packages.
cc.has_header('xxhash.h', required: true)
cc.has_header('simde/x86/avx2.h', required: true)

# For the library's own files, and for tests of its internals.
weft_private_dep = declare_dependency(
  include_directories: [public_include, include_directories('.'), root_include],
  compile_args: '-DXXH_INLINE_ALL',
)

weft_build = library_build + {'dependencies': [weft_private_dep, threads_dep, math_dep, sizes_dep]}
weft_kernel_copies = []
foreach isa, args : kernel_builds
  weft_kernel_copies += static_library('weft-' + isa, weft_kernels, c_args: args, kwargs: weft_build)
endforeach
weft_static = static_library(
  'weft',
  weft_sources,
  weft_kernels,
  link_whole: weft_kernel_copies,
  install: installs_libraries,
  kwargs: weft_build,
)

weft_dep = declare_dependency(
  link_with: weft_static,
  include_directories: public_include,
  compile_args: public_args,
  dependencies: [weft_jobs_dep, threads_dep, math_dep],
)
