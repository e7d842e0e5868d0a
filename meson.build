project(
  'weft',
  'c',
  version: '1.0.0',
  meson_version: '>=1.0.0',
  default_options: ['c_std=c11', 'cpp_std=c++17', 'buildtype=release', 'warning_level=2', 'b_ndebug=if-release'],
)

cc = meson.get_compiler('c')

# Fused multiply-add rounds differently, so every program that links Weft gets this flag too.
public_args = ['-ffp-contract=off']
add_project_arguments(
  public_args,
  '-D_GNU_SOURCE',
  '-fno-math-errno',
  '-Wshadow',
  '-Wno-missing-field-initializers',
  language: 'c',
)

public_include = include_directories('include')
threads_dep = dependency('threads')
math_dep = cc.find_library('m', required: false)

subdir('jobs')
subdir('src')
subdir('samples')
subdir('bench')
subdir('tests')
