weft_sources += files(
  'map.c',
  'memory.c',
  'os/pages.c',
  'print.c',
  'recycle.c',
)
