weft_sources += files(
  'explain.c',
  'graph.c',
  'measure.c',
  'predict.c',
  'profile.c',
  'simulate.c',
  'tables.c',
  'trace.c',
)
