# The arena sample. The library has no view in it, and would do for a server.

arena_dep = declare_dependency(
  link_with: static_library(
    'arena',
    files(
      'abilities.c',
      'arena.c',
      'cast.c',
      'control.c',
      'effects.c',
      'health.c',
      'level.c',
      'motion.c',
      'nearby.c',
      'netsim.c',
      'opening.c',
      'peer.c',
      'schema.c',
      'spawn.c',
      'stats.c',
    ),
    dependencies: weft_dep,
  ),
  include_directories: samples_include,
  dependencies: weft_dep,
)
simulation_deps += arena_dep
sample_programs += {
  'arena': executable(
    'weft-arena',
    files('flashes.c', 'main.c', 'view.c'),
    dependencies: [arena_dep, sample_dep],
    install: true,
  ),
}
