weft_sources += files(
  'map.c',
  'math.c',
  'math_double.c',
  'memory.c',
  'os/file.c',
  'os/pages.c',
  'print.c',
  'recycle.c',
)
