weft_sources += files(
  'channel.c',
  'deliver.c',
  'deliver_many.c',
  'inbox.c',
  'inbox_few.c',
  'inbox_sort.c',
  'incoming.c',
  'inputs.c',
  'listener.c',
  'queue.c',
  'region.c',
  'waiting.c',
)
