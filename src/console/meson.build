weft_sources += files(
  'act.c',
  'cell.c',
  'console.c',
  'dispatch.c',
  'filter.c',
  'links.c',
  'list.c',
  'look.c',
  'shape.c',
  'value.c',
  'watch.c',
  'words.c',
)
