# The shared libraries, made from the static ones' objects, and what lets others find them all.

# Raise it when the layout of a public struct changes.
abi_version = '2'
has_shared = system != 'emscripten'
shared = {
  'version': abi_version + '.0.0',
  'soversion': abi_version,
  'include_directories': public_include, # For the pkg-config files of an uninstalled build.
  'install': true,
  'install_rpath': system == 'darwin' ? '@loader_path' : '$ORIGIN',
}
if system == 'windows'
  shared += {'link_args': cc.get_supported_link_arguments('-static-libgcc')}
  listed_symbols = import('fs').read('symbols.txt').strip().split('\n')
endif

# Each library after those that it uses.
libraries = {
  'weft-jobs': {
    'description': 'Work-stealing job system',
    'static': weft_jobs_static,
    'dep': weft_jobs_dep,
    'uses': [],
    'dependencies': [mimalloc_dep, loader_dep],
  },
  'weft': {
    'description': 'Deterministic parallel entity component system',
    'static': weft_static,
    'dep': weft_dep,
    'uses': ['weft-jobs'],
    'dependencies': [],
  },
}
foreach name, addon : addons
  uses = ['weft', 'weft-jobs']
  foreach used : addon.get('uses', [])
    uses += 'weft-' + used
  endforeach
  libraries += {'weft-' + name: addon + {'dep': addon_deps[name], 'uses': uses}}
endforeach

linked = {} # What a program links by default: the shared library, where there is one.
shared_libraries = []
foreach name, library : libraries
  if not has_shared
    linked += {name: library['static']}
    meson.override_dependency(name, library['dep'])
    continue
  endif

  below = []
  foreach used : library['uses']
    below += linked[used]
  endforeach
  exports = {}
  if system == 'windows'
    symbols = []
    foreach line : listed_symbols
      symbols += line.split()[0] == name ? line.split()[1] : []
    endforeach
    exports = {
      'vs_module_defs': configure_file(
        input: 'exports.def.in',
        output: name + '.def',
        configuration: {'SYMBOLS': '\n'.join(symbols)},
      ),
    }
  endif
  shared_libraries += shared_library(
    name,
    objects: library['static'].extract_all_objects(recursive: true),
    link_with: below,
    dependencies: [threads_dep, math_dep, library['dependencies']],
    kwargs: shared + exports,
  )
  linked += {name: shared_libraries[-1]}

  # For Meson projects. mimalloc stays out of a shared library's flags: on a program's link line it
  # would replace that program's malloc.
  shared_dep = declare_dependency(
    link_with: [linked[name], below],
    include_directories: public_include,
    compile_args: public_args,
  )
  # The first override also answers a dependency() that does not say which kind it wants.
  foreach static : get_option('default_library') == 'static' ? [true, false] : [false, true]
    meson.override_dependency(name, static ? library['dep'] : shared_dep, static: static)
  endforeach
endforeach

if meson.is_subproject()
  subdir_done()
endif

if has_shared
  alias_target('shared-libraries', shared_libraries)
endif

install_subdir(meson.project_source_root() / 'include/weft', install_dir: get_option('includedir'))

public_link_args = system == 'emscripten' ? ['-pthread'] : []
static_links = (os_folder == 'posix' ? ['pthread', 'm'] : ['m']) + (mimalloc_dep.found() ? ['mimalloc'] : [])
if loader_dep.found() and not cc.has_function('dladdr')
  static_links += 'dl'
endif

pkgconfig = import('pkgconfig')
cmake_addons = []
foreach name, library : libraries
  package = {
    'description': library['description'],
    'requires': library['uses'] + library.get('requires', []),
    'libraries_private': library['dependencies'],
  }
  if name == 'weft-jobs'
    package += {'libraries_private': ('-l' + ' -l'.join(static_links)).split(), 'extra_cflags': public_args}
  elif name == 'weft'
    package += {'extra_cflags': public_args}
  endif
  if has_shared
    pkgconfig.generate(linked[name], kwargs: package)
  else
    # By name, or Meson would make the flags that built a static library public.
    pkgconfig.generate(name: name, libraries: ['-L${libdir}', '-l' + name, public_link_args], kwargs: package)
  endif
endforeach
foreach name, addon : addons
  cmake_addons += '  weft_import_addon(@0@ "@1@" "@2@")'.format(
    name,
    ';'.join(addon.get('uses', [])),
    ';'.join(addon['links']),
  )
endforeach

# The CMake package finds its files relative to itself, so an installed tree can be moved.
cmake_dir = get_option('libdir') / 'cmake/weft'
shared_suffixes = {'windows': '-@0@.dll', 'darwin': '.@0@.dylib', 'emscripten': ''}
cmake_values = {
  'VERSION': meson.project_version(),
  'SHARED_SUFFIX': shared_suffixes.get(system, '.so.@0@').format(abi_version),
  'BINDIR': get_option('prefix') / get_option('bindir'),
  'POINTER_SIZE': cc.sizeof('void *'),
  'LIBDIR': get_option('prefix') / get_option('libdir'),
  'INCLUDEDIR': get_option('prefix') / get_option('includedir'),
  'COMPILE_OPTIONS': ';'.join(public_args),
  'ADDONS': '\n'.join(cmake_addons),
  'STATIC_LIBRARIES': ';'.join(static_links + public_link_args),
  'LINK_OPTIONS': ';'.join(public_link_args),
}
foreach name : ['weft-config.cmake', 'weft-config-version.cmake']
  configure_file(input: name + '.in', output: name, configuration: cmake_values, install_dir: cmake_dir)
endforeach
