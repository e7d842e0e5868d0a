weft_sources += files(
  'grid.c',
  'grid_build.c',
  'grid_query.c',
  'isa.c',
  'math.c',
  'random.c',
  'transform.c',
  'transform_plan.c',
)

weft_kernels += files(
  'grid_sift.c',
  'grid_tally.c',
  'transform_kernel.c',
)
