weft_sources += files(
  'compile.c',
  'execute.c',
  'graph.c',
  'loop.c',
  'pass.c',
  'phase.c',
  'reduce.c',
  'run.c',
  'spawners.c',
  'stage.c',
  'step.c',
  'system.c',
)
