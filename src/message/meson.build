weft_sources += files(
  'channel.c',
  'deliver.c',
  'inbox.c',
)
