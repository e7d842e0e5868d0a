weft_sources += files(
  'error.c',
  'permit.c',
  'spread.c',
)
