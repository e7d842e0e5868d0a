# The tests, in the suites unit, stress, fuzz, golden, programs and build, and platform for cross builds.

# Linked into every test program, so these must not use Criterion.
support_sources = files(
  'support/blocks.c',
  'support/full_world.c',
  'support/full_world_play.c',
  'support/hooks.c',
  'support/stress.c',
  'support/validate.c',
  'support/validate_lattice.c',
  'support/validate_links.c',
  'support/validate_indexes.c',
  'support/validate_stamps.c',
  'support/validate_store.c',
  'support/text.c',
  'modules/lane_inputs.c',
  'modules/lanes.c',
  'modules/neighbour_sums.c',
  'modules/wide_kernel.c',
)
if system not in ['windows', 'emscripten']
  support_sources += files('support/filter.c')
endif

# One Criterion program per folder. Give all the suites of a program the same timeout: Criterion 2.4
# leaks when a shorter one starts beside a longer one, and that fails the run under ASan.
unit_tests = {
  'jobs': files(
    'jobs/base.c',
    'jobs/buffers.c',
    'jobs/cpus.c',
    'jobs/fixture.c',
    'jobs/fpenv.c',
    'jobs/loop.c',
    'jobs/misuse.c',
    'jobs/places.c',
    'jobs/pool.c',
    'jobs/submit.c',
    'jobs/tap.c',
    'jobs/tree.c',
    'jobs/wait.c',
  ),
  'base': files(
    'base/containers.c',
  ),
  'store': files(
    'store/callbacks.c',
    'store/components.c',
    'store/entities.c',
    'store/fixture.c',
    'store/gather.c',
    'store/hierarchy.c',
    'store/memory.c',
    'store/observers.c',
    'store/recipes.c',
    'store/register_again.c',
    'store/shrink.c',
  ),
  'query': files(
    'query/arrays.c',
    'query/bulk.c',
    'query/filters.c',
    'query/index.c',
    'query/index_systems.c',
    'query/mirror.c',
    'query/names.c',
    'query/picks.c',
    'query/refresh.c',
    'query/sort.c',
    'query/terms.c',
    'schedule/modes.c',
    'store/fixture.c',
  ),
  'command': files(
    'command/handle_cost.c',
    'command/handle_routes.c',
    'command/parallel.c',
    'command/playback.c',
    'command/provisional.c',
    'command/runs.c',
    'schedule/modes.c',
    'store/fixture.c',
  ),
  'schedule': files(
    'schedule/accessors.c',
    'schedule/batches.c',
    'schedule/elapsed.c',
    'schedule/filters.c',
    'schedule/graph.c',
    'schedule/modes.c',
    'schedule/order.c',
    'schedule/reductions.c',
    'schedule/refusals.c',
    'schedule/time.c',
    'store/fixture.c',
  ),
  'act': files('act/acts.c', 'schedule/modes.c', 'store/fixture.c'),
  'link': files(
    'link/changes.c',
    'link/files.c',
    'link/queries.c',
    'schedule/modes.c',
    'store/fixture.c',
  ),
  'view': files(
    'schedule/modes.c',
    'store/fixture.c',
    'view/mirror.c',
    'view/past.c',
    'view/tick_inputs.c',
    'view/views.c',
  ),
  'message': files(
    'message/delivery.c',
    'message/inboxes.c',
    'message/numbers.c',
    'message/posts.c',
    'message/readers.c',
    'message/waiting.c',
    'schedule/modes.c',
    'store/fixture.c',
  ),
  'lattice': files(
    'lattice/cells.c',
    'lattice/fixture.c',
    'lattice/occupants.c',
    'lattice/shuffle.c',
    'lattice/state.c',
    'schedule/modes.c',
    'store/fixture.c',
  ),
  'misuse': files(
    'misuse/accessors.c',
    'misuse/acts.c',
    'misuse/batches.c',
    'misuse/calls.c',
    'misuse/draws.c',
    'misuse/lattice.c',
    'misuse/limits.c',
    'misuse/neighbours.c',
    'misuse/places.c',
    'misuse/scene.c',
    'misuse/sweep.c',
    'misuse/values.c',
    'schedule/modes.c',
    'store/fixture.c',
  ),
  'state': files(
    'state/bad_files.c',
    'state/export.c',
    'state/files.c',
    'state/hash.c',
    'state/import_references.c',
    'state/journal.c',
    'state/journal_routes.c',
    'state/load_types.c',
    'state/migrate.c',
    'state/parallel.c',
    'state/resets.c',
    'state/save.c',
    'state/save_faults.c',
    'state/saves.c',
    'state/snapshot.c',
    'state/snapshot_faults.c',
    'state/snapshot_memory.c',
    'state/twins.c',
  ),
  'console': files(
    'console/commands.c',
    'console/faults.c',
    'console/filters.c',
    'console/fixture.c',
    'console/links.c',
    'console/names.c',
    'console/script.c',
    'console/shape.c',
    'console/typos.c',
  ),
  'profile': files(
    'profile/explain.c',
    'profile/faults.c',
    'profile/figures.c',
    'profile/fixture.c',
    'profile/jobs.c',
    'profile/predict.c',
    'profile/simulate.c',
    'profile/trace.c',
  ),
  'modules': files(
    'modules/grid.c',
    'modules/isa.c',
    'modules/math.c',
    'modules/neighbours.c',
    'modules/math_double.c',
    'modules/random.c',
    'modules/random_columns.c',
    'modules/random_distributions.c',
    'modules/simd.c',
    'modules/transform.c',
  ),
  'samples': files(
    'samples/boids.c',
    'samples/repeatable.c',
    'samples/wave.c',
  ),
}
if has_bench
  unit_tests += {'bench': files('bench/harness.c', 'bench/scaling.c')}
endif

# Plain programs, since Criterion cannot start under ThreadSanitizer. With no arguments each runs a
# short seeded form; `./dev stress` passes `--seconds N --seed N`.
stress_tests = {
  'acts': files('stress/acts.c', 'stress/acts_targets.c', 'stress/acts_turnover.c'),
  'faults': files('stress/faults.c', 'stress/faults_acts.c', 'stress/faults_calls.c', 'stress/faults_steps.c'),
  'files': files('stress/files.c'),
  'job-stalls': files('stress/job_stalls.c'),
  'jobs': files('stress/jobs.c'),
  'lattices': files('stress/lattice.c'),
  'model': files(
    'stress/model.c',
    'stress/model_changes.c',
    'stress/model_check.c',
    'stress/model_commands.c',
    'stress/model_messages.c',
    'stress/model_moments.c',
    'stress/model_naive.c',
    'stress/model_observers.c',
    'stress/model_order.c',
    'stress/model_queries.c',
    'stress/model_rows.c',
    'stress/model_steps.c',
    'stress/model_values.c',
  ),
  'links-model': files('stress/links.c', 'stress/links_truth.c'),
  'names': files('stress/names.c'),
  'playback': files('stress/playback.c'),
  'profile': files('stress/profile.c'),
  'rollback': files('stress/rollback.c'),
  'sizes': files('stress/sizes.c'),
  'soak': files('stress/soak.c'),
  'step-work': files('stress/step_work.c'),
  'schedule': files('stress/schedule.c', 'stress/schedule_plan.c', 'stress/schedule_work.c'),
}

# Plain programs that compare results with fixed bits. They also run on AArch64, under emulation.
golden_tests = {
  'format': files('fixtures/program.c', 'golden/format.c'),
  'cells': files('golden/lattice.c'),
  'format-links': files('fixtures/program.c', 'golden/format_links.c'),
  'doubles': files('golden/doubles.c'),
  'math': files('golden/math.c'),
  'numbers': files('golden/numbers.c'),
  'travel': files('golden/travel.c'),
}
if get_option('samples').allowed()
  golden_tests += {'samples': files('golden/samples.c')}
  unit_tests += {
    'arena': files(
      'samples/arena/abilities.c',
      'samples/arena/director.c',
      'samples/arena/field.c',
      'samples/arena/game.c',
      'samples/arena/netsim.c',
    ),
    'epidemic': files(
      '../bench/models/epidemic_arrays.c',
      '../bench/models/epidemic_check.c',
      'samples/epidemic/model.c',
    ),
    'wolves': files('samples/wolves/model.c'),
    'pathfind': files(
      'samples/pathfind/astar.c',
      'samples/pathfind/movingai.c',
      'samples/pathfind/world.c',
    ),
  }
else
  unit_tests += {'samples': []}
endif

test_support_dep = declare_dependency(
  include_directories: include_directories('.'),
  compile_args: '-DWEFT_SOURCE_DIR="@0@"'.format(meson.project_source_root()),
  # The tests' own threads are POSIX's everywhere.
  link_args: system == 'windows' ? ['-static', '-pthread'] : [],
  dependencies: [weft_dep, weft_private_dep],
)
test_kernel_copies = []
foreach isa, args : kernel_builds
  test_kernel_copies += static_library(
    'lanes-' + isa,
    files('modules/lanes.c', 'modules/neighbour_sums.c', 'modules/wide_kernel.c'),
    c_args: args,
    dependencies: test_support_dep,
  )
endforeach
test_support = static_library(
  'test-support',
  support_sources,
  link_with: test_kernel_copies,
  dependencies: test_support_dep,
)
test_deps = [
  declare_dependency(link_with: test_support),
  test_support_dep,
  simulation_deps,
  get_variable('harness_dep', []),
  get_variable('scaling_formats_dep', []),
]
foreach name, addon : addons
  test_deps += addon_deps[name]
endforeach

# Without abort_on_error a leak inside a Criterion test still exits with 0.
test_env = {
  'ASAN_OPTIONS': 'abort_on_error=1:allocator_may_return_null=1',
  'UBSAN_OPTIONS': 'halt_on_error=1:abort_on_error=1:print_stacktrace=1',
  'TSAN_OPTIONS': 'halt_on_error=1:abort_on_error=1:allocator_may_return_null=1',
}
test_defaults = {'env': test_env, 'timeout': 300}

criterion_dep = dependency('criterion', required: get_option('tests'))
fuzz_targets = {}
subdir('addons')

foreach folder, sources : unit_tests
  if criterion_dep.found() and sources.length() > 0
    program = executable('test-' + folder, sources, dependencies: [test_deps, criterion_dep])
    test(folder, program, suite: 'unit', kwargs: test_defaults)
  endif
endforeach

foreach suite, programs : {'stress': stress_tests, 'golden': golden_tests}
  foreach name, sources : programs
    program = executable(suite + '-' + name, sources, dependencies: test_deps)
    test(name, program, suite: suite, kwargs: test_defaults)
  endforeach
endforeach

test(
  'misuse-named',
  find_program('misuse/named.sh'),
  args: meson.project_source_root(),
  suite: 'build',
  kwargs: test_defaults,
)

test(
  'links',
  find_program('build/links.sh'),
  args: meson.project_source_root(),
  suite: 'build',
  kwargs: test_defaults,
)

test(
  'manual',
  find_program('build/manual.sh'),
  args: [meson.project_source_root(), cc.cmd_array()],
  suite: 'build',
  kwargs: test_defaults,
)

test(
  'layers',
  find_program('build/layers.sh'),
  args: meson.project_source_root(),
  suite: 'build',
  kwargs: test_defaults,
)

test(
  'timeouts',
  find_program('build/timeouts.sh'),
  args: meson.current_source_dir(),
  suite: 'build',
  kwargs: test_defaults,
)

if host_machine.cpu_family() == 'x86_64' and find_program('objdump', required: false).found()
  test('avx2', find_program('build/avx2.sh'), args: linked['weft'], suite: 'build', kwargs: test_defaults)
endif

# The job system as a shared library, and as part of a plug-in.
if system == 'linux'
  unload_host = executable(
    'unload-host',
    'jobs/unload.c',
    include_directories: public_include,
    dependencies: [threads_dep, dependency('dl')],
  )
  unload_plugin = shared_module('unload-plugin', link_whole: weft_jobs_static)
  foreach name, library : {'shared': linked['weft-jobs'], 'plugin': unload_plugin}
    test('unload-' + name, unload_host, args: library, suite: 'unit', kwargs: test_defaults)
  endforeach
endif

subdir('stress')
subdir('fuzz')
if meson.is_cross_build()
  subdir('platform')
endif
if get_option('samples').allowed() and not meson.is_cross_build()
  subdir('samples/common')
endif

if not meson.is_cross_build()
  compilers = {'c11': cc.cmd_array() + ['-x', 'c', '-std=c11', '-Wpedantic']}
  if add_languages('cpp', native: false, required: get_option('tests'))
    compilers += {'c++17': meson.get_compiler('cpp').cmd_array() + ['-x', 'c++', '-std=c++17']}
  endif
  foreach language, command : compilers
    test(
      'headers-' + language,
      find_program('build/headers.sh'),
      args: [meson.project_source_root() / 'include', command],
      suite: 'build',
      kwargs: test_defaults,
    )
  endforeach

  if get_option('samples').allowed()
    test(
      'dumps',
      find_program('samples/dumps.sh'),
      args: [sample_programs['wave'], sample_programs['boids']],
      suite: 'unit',
      kwargs: test_defaults,
    )
  endif

  if is_variable('scaling_program')
    test(
      'scaling',
      find_program('bench/scaling.sh'),
      args: scaling_program,
      suite: 'unit',
      kwargs: test_defaults,
    )
  endif

  sanitize = get_option('b_sanitize')
  if host_machine.cpu_family() == 'x86_64' and sanitize == 'none'
    foreach compiler : ['gcc', 'clang']
      if find_program(compiler, required: false).found()
        test(
          'floats-' + compiler,
          find_program('build/floats.sh'),
          args: [meson.project_source_root(), meson.project_build_root(), compiler],
          depends: [linked['weft'], linked['weft-jobs']],
          suite: 'build',
          kwargs: test_defaults,
        )
      endif
    endforeach
  endif

  # A sanitised library links only with the compiler that built it.
  if 'c++17' in compilers
    cpp_runs = {'': meson.get_compiler('cpp').cmd_array() + ['-fsanitize=' + sanitize]}
    if sanitize == 'none'
      cpp_runs = {}
      foreach compiler : ['g++', 'clang++']
        if find_program(compiler, required: false).found()
          cpp_runs += {'-' + compiler: [compiler]}
        endif
      endforeach
    endif
    foreach name, command : cpp_runs
      test(
        'cpp' + name,
        find_program('cpp/run.sh'),
        args: [meson.project_build_root(), command],
        depends: shared_libraries,
        suite: 'programs',
        kwargs: test_defaults,
      )
    endforeach
  endif

  test(
    'checks-fail',
    find_program('build/checks_fail.sh'),
    args: [meson.project_build_root(), cc.cmd_array(), sanitize == 'none' ? [] : '-fsanitize=' + sanitize],
    depends: [linked['weft'], linked['weft-jobs']],
    suite: 'build',
    kwargs: test_defaults,
  )

  test(
    'examples',
    find_program('build/examples.sh'),
    args: [
      meson.project_source_root(),
      meson.project_build_root(),
      cc.cmd_array(),
      sanitize == 'none' ? [] : '-fsanitize=' + sanitize,
    ],
    depends: shared_libraries,
    suite: 'build',
    kwargs: test_defaults,
  )
endif
