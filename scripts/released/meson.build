# A release's samples and golden tests, built against today's library as any user's project would
# be. scripts/release.sh copies this file beside links to that release's samples/ and tests/.
project(
  'released-programs',
  'c',
  default_options: ['c_std=c11', 'optimization=2', 'debug=false', 'warning_level=2', 'werror=true'],
)

add_project_arguments('-D_GNU_SOURCE', '-fno-math-errno', '-Wno-missing-field-initializers', language: 'c')

weft_dep = declare_dependency(
  dependencies: [dependency('weft'), dependency('threads'), meson.get_compiler('c').find_library('m')],
)
avx2_args = ['-DWEFT_KERNEL_AVX2'] + (host_machine.cpu_family() == 'x86_64' ? ['-mavx2'] : [])
simulation_deps = []
subdir('samples')

tests_include = include_directories('tests')
executable('golden-samples', 'tests/golden/samples.c', dependencies: workloads_dep)
executable(
  'golden-math',
  files('tests/golden/math.c', 'tests/modules/lane_inputs.c', 'tests/modules/lanes.c'),
  c_args: '-DXXH_INLINE_ALL',
  include_directories: tests_include,
  link_with: static_library('lanes-avx2', 'tests/modules/lanes.c', c_args: avx2_args, dependencies: weft_dep),
  dependencies: weft_dep,
)
executable(
  'golden-format',
  files('tests/fixtures/program.c', 'tests/golden/format.c'),
  c_args: '-DWEFT_SOURCE_DIR="@0@"'.format(meson.project_source_root()),
  include_directories: tests_include,
  dependencies: weft_dep,
)
