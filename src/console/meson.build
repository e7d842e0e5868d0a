weft_sources += files(
  'act.c',
  'cell.c',
  'console.c',
  'dispatch.c',
  'links.c',
  'look.c',
  'value.c',
  'watch.c',
  'words.c',
)
