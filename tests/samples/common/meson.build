# The samples' common code, and the programs as their users run them.

common_sources = files('options.c', 'rewind.c')
if has_graphics
  common_sources += files('picture.c')
endif
if criterion_dep.found()
  test(
    'sample-common',
    executable('test-sample-common', common_sources, dependencies: [sample_dep, graphics_deps, criterion_dep]),
    suite: 'unit',
    kwargs: test_defaults,
  )
endif

programs = []
foreach name, program : sample_programs
  programs += program
  test('cli-' + name, find_program('cli.sh'), args: program, suite: 'programs', kwargs: test_defaults)
endforeach
foreach name : ['arena', 'epidemic', 'pathfind', 'wolves']
  script = find_program('..' / name / 'program.sh')
  test('program-' + name, script, args: sample_programs[name], suite: 'programs', kwargs: test_defaults)
endforeach
arena_trials = meson.project_source_root() / 'samples/arena/scenes/trials.json'
if arena_online
  test(
    'arena-online',
    find_program('../arena/online.sh'),
    args: [sample_programs['arena'], 'scene' in addons ? arena_trials : []],
    suite: 'programs',
    kwargs: test_defaults,
  )
endif
if 'scene' in addons
  test(
    'scenes',
    find_program('scenes.sh'),
    args: [meson.project_source_root() / 'samples/boids/scenes/ring.json', sample_programs['boids'], programs],
    suite: 'programs',
    kwargs: test_defaults,
  )
endif
test(
  'png',
  find_program('png.sh'),
  args: [has_graphics ? 'graphics' : 'none', programs],
  suite: 'programs',
  kwargs: test_defaults,
)
if has_graphics
  test('window', find_program('window.sh'), args: sample_programs['wave'], suite: 'programs', kwargs: test_defaults)
endif

if criterion_dep.found() and 'scene' in addons
  test(
    'arena-trials',
    executable(
      'test-arena-trials',
      files('../arena/field.c', '../arena/trials.c'),
      arena_view_sources,
      c_args: '-DARENA_TRIALS="@0@"'.format(arena_trials),
      dependencies: [test_deps, sample_dep, criterion_dep],
    ),
    suite: 'unit',
    kwargs: test_defaults,
  )
endif
