# The weft library.

weft_sources = files('world.c')
weft_kernels = [] # compiled a second time for AVX2

subdir('base')
subdir('core')
subdir('store')
subdir('message')
subdir('command')
subdir('query')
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

weft_build = library_build + {'dependencies': [weft_private_dep, threads_dep, math_dep]}
weft_avx2 = []
if weft_kernels.length() > 0
  weft_avx2 = static_library('weft-avx2', weft_kernels, c_args: avx2_args, kwargs: weft_build)
endif
weft_static = static_library(
  'weft',
  weft_sources,
  weft_kernels,
  link_whole: weft_avx2,
  install: not meson.is_subproject(),
  kwargs: weft_build,
)

weft_dep = declare_dependency(
  link_with: weft_static,
  include_directories: public_include,
  compile_args: public_args,
  dependencies: [weft_jobs_dep, threads_dep, math_dep],
)
