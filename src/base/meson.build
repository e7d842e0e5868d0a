weft_sources += files(
  'map.c',
  'math.c',
  'memory.c',
  'os/file.c',
  'os/pages.c',
  'print.c',
  'recycle.c',
)
