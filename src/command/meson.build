weft_sources += files(
  'direct.c',
  'handle.c',
  'play.c',
  'post.c',
  'record.c',
  'stream.c',
)
