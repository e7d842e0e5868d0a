weft_sources += files(
  'act.c',
  'cell.c',
  'console.c',
  'dispatch.c',
  'look.c',
  'value.c',
  'watch.c',
  'words.c',
)
