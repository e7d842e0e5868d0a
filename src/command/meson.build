weft_sources += files(
  'direct.c',
  'play.c',
  'post.c',
  'record.c',
  'stream.c',
)
