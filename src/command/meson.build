weft_sources += files(
  'direct.c',
  'handle.c',
  'play.c',
  'post.c',
  'posts_play.c',
  'posts_record.c',
  'record.c',
  'stream.c',
)
