# The add-ons: optional libraries on the public API alone. Each has a folder, a feature option and
# a header of its name. The folder's meson.build sets `addon`:
#
#   addon = {
#     'description': 'Scenes as JSON',
#     'sources': files('load.c'),
#     'dependencies': [dependency('jansson', required: wanted)],
#     'links': ['jansson'], # What a static link with CMake adds.
#     'uses': [],           # Optional: add-ons that it calls. They come earlier in the list below.
#     'requires': [],       # Optional: pkg-config packages that its users call too.
#   }
#
# It is left out if a dependency is not found, or an add-on that it uses is left out.

addon_names = [
  'scene',
  'inspect',
  'net',
  'mpi',
]

portable_addons = ['net'] # The others need POSIX.

addons = {} # Those that are built.
addon_deps = {} # For every name. One that is built also defines WEFT_HAVE_NAME.
foreach addon_name : addon_names
  wanted = get_option(addon_name).require(
    addon_name in portable_addons or system not in ['windows', 'emscripten'],
    error_message: 'it is not ported to this system',
  )
  subdir(addon_name)

  complete = wanted.allowed()
  foreach needed : addon['dependencies']
    complete = complete and needed.found()
  endforeach
  addon_needs = [weft_dep, math_dep, addon['dependencies']]
  foreach used : addon.get('uses', [])
    assert(used in addons or not wanted.enabled(), 'weft-@0@ needs weft-@1@'.format(addon_name, used))
    complete = complete and used in addons
    addon_needs += addon_deps[used]
  endforeach

  addon_deps += {addon_name: dependency('', required: false)}
  if complete
    addon_static = static_library(
      'weft-' + addon_name,
      addon['sources'],
      dependencies: [addon_needs, sizes_dep],
      install: installs_libraries,
      kwargs: library_build,
    )
    addons += {addon_name: addon + {'static': addon_static}}
    addon_deps += {
      addon_name: declare_dependency(
        link_with: addon_static,
        compile_args: '-DWEFT_HAVE_' + addon_name.to_upper(),
        dependencies: addon_needs,
      ),
    }
  endif
endforeach
