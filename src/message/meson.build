weft_sources += files(
  'channel.c',
  'deliver.c',
  'deliver_many.c',
  'incoming.c',
  'listener.c',
  'queue.c',
  'region.c',
  'waiting.c',
)
