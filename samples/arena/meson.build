# The arena sample. The library has no view in it, and would do for a server.

arena_net_sources = 'net' in addons ? files('replication.c') : []
arena_needs = [weft_dep, addon_deps.get('net', [])]
arena_dep = declare_dependency(
  link_with: static_library(
    'arena',
    files(
      'abilities.c',
      'arena.c',
      'aura.c',
      'cast.c',
      'control.c',
      'director.c',
      'effects.c',
      'health.c',
      'level.c',
      'motion.c',
      'nearby.c',
      'netsim.c',
      'opening.c',
      'peer.c',
      'schema.c',
      'solid.c',
      'spawn.c',
      'stats.c',
      'table.c',
      'taking.c',
      'trigger.c',
    ),
    arena_net_sources,
    dependencies: arena_needs,
  ),
  include_directories: samples_include,
  dependencies: arena_needs,
)
simulation_deps += arena_dep

arena_view_sources = files('flashes.c', 'view.c')
enet_dep = dependency('libenet', required: false, include_type: 'system')
arena_online = enet_dep.found() and 'net' in addons
sample_programs += {
  'arena': executable(
    'weft-arena',
    'main.c',
    arena_view_sources,
    arena_online ? files('client.c', 'server.c', 'udp.c') : [],
    c_args: arena_online ? '-DARENA_ONLINE' : [],
    dependencies: [arena_dep, sample_dep, arena_online ? enet_dep : []],
    install: true,
  ),
}
