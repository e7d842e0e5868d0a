# The pathfinding sample.

pathfind_dep = declare_dependency(
  link_with: static_library(
    'pathfind',
    files(
      'agents.c',
      'astar.c',
      'movingai.c',
      'obstacles.c',
      'pathfind.c',
      'planner.c',
      'solve.c',
      'terrain.c',
      'text.c',
      'workshop.c',
    ),
    dependencies: weft_dep,
  ),
  include_directories: samples_include,
  dependencies: weft_dep,
)
simulation_deps += pathfind_dep
sample_programs += {
  'pathfind': executable(
    'weft-pathfind',
    files('benchmark.c', 'main.c', 'view.c'),
    c_args: '-DXXH_INLINE_ALL',
    dependencies: [pathfind_dep, sample_dep],
    install: true,
  ),
}
