weft_sources += files(
  'batch.c',
  'bulk.c',
  'delivery.c',
  'kind.c',
  'lookup.c',
  'match.c',
  'partials.c',
  'query.c',
  'refuse.c',
  'term.c',
)
