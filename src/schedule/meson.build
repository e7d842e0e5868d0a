weft_sources += files(
  'compile.c',
  'execute.c',
  'graph.c',
  'phase.c',
  'probe.c',
  'reduce.c',
  'run.c',
  'stage.c',
  'step.c',
  'system.c',
)
