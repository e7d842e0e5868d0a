# The options, the frame loop and the viewer that all samples share.

sample_sources = files(
  'console.c',
  'files.c',
  'frame.c',
  'inspect.c',
  'interactive.c',
  'lines.c',
  'options.c',
  'os_' + os_folder + '.c',
  'profile.c',
  'report.c',
  'rewind.c',
  'sample.c',
  'series.c',
  'shapes.c',
  'state.c',
  'view.c',
)

graphics_deps = []
has_graphics = true
foreach package : ['sdl2', 'epoxy', 'cglm', 'libpng']
  graphics_deps += dependency(package, required: get_option('graphics'), include_type: 'system')
  has_graphics = has_graphics and graphics_deps[-1].found()
endforeach

if has_graphics
  sample_sources += files(
    'graphics/camera.c',
    'graphics/display.c',
    'graphics/events.c',
    'graphics/font.c',
    'graphics/hud.c',
    'graphics/mesh.c',
    'graphics/plot.c',
    'graphics/render.c',
    'graphics/shaders.c',
  )
else
  sample_sources += files('no_display.c')
  graphics_deps = []
endif

edit_dep = dependency('libedit', required: false, include_type: 'system')

manifest = []
if system == 'windows'
  manifest = import('windows').compile_resources('utf8.rc', depend_files: 'utf8.manifest')
endif

sample_dep = declare_dependency(
  sources: manifest,
  link_with: static_library(
    'sample',
    sample_sources,
    c_args: edit_dep.found() ? '-DSAMPLES_HAVE_LIBEDIT' : [],
    dependencies: [weft_dep, graphics_deps, edit_dep, addon_deps['inspect'], addon_deps['scene']],
  ),
  include_directories: samples_include,
  dependencies: weft_dep,
)
