weft_sources += files(
  'batch.c',
  'bulk.c',
  'delivery.c',
  'filter.c',
  'kind.c',
  'lookup.c',
  'matches.c',
  'partials.c',
  'query.c',
  'refuse.c',
  'term.c',
)
