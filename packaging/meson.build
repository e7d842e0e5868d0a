# The shared libraries, made from the static ones' objects, and what lets others find them all.

# Raise it when the layout of a public struct changes.
abi_version = '2'
shared = {
  'version': abi_version + '.0.0',
  'soversion': abi_version,
  'include_directories': public_include, # For the pkg-config files of an uninstalled build.
  'install': true,
  'install_rpath': '$ORIGIN',
}

weft_jobs_shared = shared_library(
  'weft-jobs',
  objects: weft_jobs_static.extract_all_objects(recursive: true),
  dependencies: [threads_dep, math_dep, mimalloc_dep, loader_dep],
  kwargs: shared,
)
weft_shared = shared_library(
  'weft',
  objects: weft_static.extract_all_objects(recursive: true),
  link_with: weft_jobs_shared,
  dependencies: [threads_dep, math_dep],
  kwargs: shared,
)

# For Meson projects. mimalloc stays out of a shared library's flags: on a program's link line it
# would replace that program's malloc.
packages = {
  'weft-jobs': {'static': weft_jobs_dep, 'shared': [weft_jobs_shared]},
  'weft': {'static': weft_dep, 'shared': [weft_shared, weft_jobs_shared]},
}
shared_libraries = [weft_shared, weft_jobs_shared]
foreach name, addon : addons
  below = packages['weft']['shared']
  foreach used : addon.get('uses', [])
    below += packages['weft-' + used]['shared'][0]
  endforeach
  shared_libraries += shared_library(
    'weft-' + name,
    objects: addon['static'].extract_all_objects(recursive: true),
    link_with: below,
    dependencies: [threads_dep, math_dep, addon['dependencies']],
    kwargs: shared,
  )
  packages += {'weft-' + name: {'static': addon_deps[name], 'shared': [shared_libraries[-1]] + below}}
endforeach
foreach name, package : packages
  shared_dep = declare_dependency(
    link_with: package['shared'],
    include_directories: public_include,
    compile_args: public_args,
  )
  # The first override also answers a dependency() that does not say which kind it wants.
  foreach static : get_option('default_library') == 'static' ? [true, false] : [false, true]
    meson.override_dependency(name, static ? package['static'] : shared_dep, static: static)
  endforeach
endforeach

if meson.is_subproject()
  subdir_done()
endif

alias_target('shared-libraries', shared_libraries)

install_subdir(meson.project_source_root() / 'include/weft', install_dir: get_option('includedir'))

static_links = ['pthread', 'm'] + (mimalloc_dep.found() ? ['mimalloc'] : [])
if loader_dep.found() and not cc.has_function('dladdr')
  static_links += 'dl'
endif

pkgconfig = import('pkgconfig')
pkgconfig.generate(
  weft_jobs_shared,
  description: 'Work-stealing job system',
  libraries_private: ('-l' + ' -l'.join(static_links)).split(),
  extra_cflags: public_args,
)
pkgconfig.generate(
  weft_shared,
  description: 'Deterministic parallel entity component system',
  requires: weft_jobs_shared,
  extra_cflags: public_args,
)
cmake_addons = []
foreach name, addon : addons
  required = [weft_shared]
  foreach used : addon.get('uses', [])
    required += packages['weft-' + used]['shared'][0]
  endforeach
  pkgconfig.generate(
    packages['weft-' + name]['shared'][0],
    description: addon['description'],
    requires: required + addon.get('requires', []),
    libraries_private: addon['dependencies'],
  )
  cmake_addons += '  weft_import_addon(@0@ "@1@" "@2@")'.format(
    name,
    ';'.join(addon.get('uses', [])),
    ';'.join(addon['links']),
  )
endforeach

# The CMake package finds its files relative to itself, so an installed tree can be moved.
cmake_dir = get_option('libdir') / 'cmake/weft'
cmake_values = {
  'VERSION': meson.project_version(),
  'ABI_VERSION': abi_version,
  'POINTER_SIZE': cc.sizeof('void *'),
  'LIBDIR': get_option('prefix') / get_option('libdir'),
  'INCLUDEDIR': get_option('prefix') / get_option('includedir'),
  'COMPILE_OPTIONS': ';'.join(public_args),
  'ADDONS': '\n'.join(cmake_addons),
  'STATIC_LIBRARIES': ';'.join(static_links),
}
foreach name : ['weft-config.cmake', 'weft-config-version.cmake']
  configure_file(input: name + '.in', output: name, configuration: cmake_values, install_dir: cmake_dir)
endforeach
