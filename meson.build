project(
  'weft',
  'c',
  version: '1.1.0',
  meson_version: '>=1.0.0',
  default_options: [
    'c_std=c11',
    'cpp_std=c++17',
    'buildtype=release',
    'warning_level=2',
    'b_ndebug=if-release',
  ],
)

cc = meson.get_compiler('c')

system = host_machine.system()
os_folder = system == 'windows' ? 'windows' : 'posix' # Of jobs/os and src/base/os.
no_dep = dependency('', required: false)

# Fused multiply-add rounds differently, so every program that links Weft gets this flag too.
public_args = ['-ffp-contract=off']
if system == 'emscripten'
  public_args += ['-pthread', '-msimd128']
elif system == 'windows' and cc.get_id() == 'gcc' and host_machine.cpu_family() == 'x86_64'
  # This gcc aligns the stack to 16 bytes, and yet keeps AVX registers there with aligned moves.
  public_args += '-Wa,-muse-unaligned-vector-move'
endif

project_args = public_args + [
  '-D_GNU_SOURCE',
  '-fno-math-errno',
  '-Wno-missing-field-initializers',
]
if system == 'windows'
  project_args += ['-D_WIN32_WINNT=0x0A00', '-D__USE_MINGW_ANSI_STDIO=1']
elif system not in ['darwin', 'emscripten']
  project_args += '-fno-semantic-interposition' # Public functions may be inlined into each other.
endif

# Where the compiler would fuse in spite of that flag (see weft/base.h), this project's own code
# gives up the fused instructions or, failing that, the vectoriser.
fuses = ['WEFT_COMPILER_FUSES_', '#include "@0@/include/weft/base.h"'.format(meson.current_source_dir())]
if cc.get_define(fuses[0], prefix: fuses[1]) != ''
  no_fma = cc.get_supported_arguments('-mno-fma', '-mno-fma4', '-mno-avx512f')
  if cc.get_define(fuses[0], prefix: fuses[1], args: no_fma + get_option('c_args')) == ''
    project_args += no_fma
  else
    project_args += ['-fno-tree-vectorize', '-DWEFT_NO_FLOAT_WARNINGS']
  endif
endif

add_project_arguments(project_args, '-Wshadow', '-Wvla', '-Wstrict-prototypes', language: 'c')
add_project_arguments(project_args, language: 'cpp')

# A kernel file is compiled with its target's other sources, and again in a static library for each
# of these sets of flags. weft/isa.h names the copies and picks one at run time. See samples/wave.
avx2_args = ['-DWEFT_KERNEL_AVX2']
avx512_args = ['-DWEFT_KERNEL_AVX512']
if host_machine.cpu_family() == 'x86_64'
  avx2_args += '-mavx2'
  avx512_args += ['-mavx512f', '-mavx512dq', '-mavx512bw', '-mavx512vl']
  # AVX-512 cannot be had without its fused instructions.
  if cc.get_define(fuses[0], prefix: fuses[1], args: avx512_args) != ''
    avx512_args += ['-fno-tree-vectorize', '-DWEFT_NO_FLOAT_WARNINGS']
  endif
endif
kernel_builds = {'avx2': avx2_args, 'avx512': avx512_args}

public_include = include_directories('include')
root_include = include_directories('.')

# For every library. A parent project's C standard would otherwise replace this one's.
library_build = {
  'gnu_symbol_visibility': 'hidden',
  'pic': system != 'emscripten',
  'override_options': ['c_std=c11'],
}

# For the libraries' own code: where size_t has 32 bits, none may lose bits without a cast.
sizes_dep = declare_dependency(compile_args: system == 'emscripten' ? '-Wshorten-64-to-32' : [])

threads_dep = system == 'windows' ? no_dep : dependency('threads')
math_dep = cc.find_library('m', required: false)

# Sanitizers cannot see inside mimalloc's blocks.
mimalloc_dep = cc.find_library(
  'mimalloc',
  has_headers: 'mimalloc.h',
  required: get_option('mimalloc').disable_auto_if(get_option('b_sanitize') != 'none'),
)

installs_libraries = not meson.is_subproject() and not get_option('python')

subdir('jobs')
subdir('src')
subdir('src/addons')
if get_option('python')
  subdir('src/addons/python')
  subdir_done()
endif
subdir('packaging')

if not meson.is_subproject()
  # Each sample adds a dependency on its simulation here, for the tests and benchmarks to link.
  simulation_deps = []
  if get_option('samples').allowed()
    subdir('samples')
  endif
  has_bench = get_option('bench').require(
    system not in ['windows', 'emscripten'],
    error_message: 'the benchmarks need POSIX',
  ).allowed()
  if has_bench
    subdir('bench')
  endif
  if get_option('tests').allowed()
    subdir('tests')
  endif
endif
