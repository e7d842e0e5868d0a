weft_sources += files(
  'channel.c',
  'deliver.c',
  'incoming.c',
)
