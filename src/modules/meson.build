# The modules use the public headers alone. Names that they share between files start with wm_.
weft_sources += files(
  'grid/build.c',
  'grid/grid.c',
  'grid/query.c',
  'isa/isa.c',
  'random/random.c',
  'transform/plan.c',
  'transform/transform.c',
)

weft_kernels += files(
  'grid/sift.c',
  'grid/tally.c',
  'transform/kernel.c',
)
