weft_sources += files(
  'acts.c',
  'births.c',
  'births_play.c',
  'claim.c',
  'claim_rank.c',
  'scatter.c',
  'scatter_combine.c',
  'scatter_mirror.c',
  'tray.c',
)
