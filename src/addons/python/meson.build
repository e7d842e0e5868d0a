# The Python package. Its extension holds the whole library, and exports it to C kernels.

python = import('python').find_installation(pure: false, modules: ['cffi'])

python_headers = ['draws.h', 'entities.h', 'kernel.h', 'weft/profile.h', 'weft/reflect.h']
python_libraries = [weft_static, weft_jobs_static]
python_deps = [python.dependency(), threads_dep, math_dep, mimalloc_dep]
if 'inspect' in addons
  python_headers += 'weft/inspect.h'
  foreach name : ['inspect', 'scene']
    python_libraries += addons[name]['static']
    python_deps += addons[name]['dependencies']
  endforeach
endif

python_declarations = custom_target(
  output: 'native.c',
  input: 'declare.py',
  command: [
    python,
    '@INPUT@',
    '@OUTPUT@',
    ','.join(python_headers),
    cc.cmd_array(),
    '-I' + meson.current_source_dir(),
    '-I' + meson.project_source_root() / 'include',
  ],
  depends: python_libraries, # which are built again whenever a header changes
  depend_files: ['draws.h', 'entities.h', 'kernel.h'],
)

# cffi's code is no place for this project's warnings.
python_bindings = static_library(
  'bindings',
  python_declarations,
  include_directories: public_include,
  dependencies: python.dependency(),
  c_args: '-w',
  pic: true,
  override_options: ['optimization=1'],
)

python.extension_module(
  '_native',
  files('draws.c', 'entities.c', 'failure.c', 'handles.c', 'kernel.c'),
  include_directories: public_include,
  link_whole: [python_bindings, python_libraries],
  # Another copy of the library in the process must not take these calls.
  link_args: cc.get_supported_link_arguments('-Wl,-Bsymbolic'),
  dependencies: python_deps,
  subdir: 'weft',
  install: true,
)

install_subdir('weft', install_dir: python.get_install_dir(), exclude_directories: ['__pycache__', '_numba/__pycache__'])
install_subdir(meson.project_source_root() / 'include/weft', install_dir: python.get_install_dir() / 'weft/include')
