weft_sources += files(
  'error.c',
  'pairs.c',
  'permit.c',
  'spread.c',
)
