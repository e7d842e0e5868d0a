# The modules use the public headers alone. Names that they share between files start with wm_.
weft_sources += files(
  'grid/build.c',
  'grid/grid.c',
  'grid/lists.c',
  'grid/merge.c',
  'grid/nearest.c',
  'grid/publish.c',
  'grid/put.c',
  'grid/query.c',
  'grid/sweep.c',
  'grid/sweep_batch.c',
  'isa/isa.c',
  'random/column.c',
  'random/distributions.c',
  'random/random.c',
  'transform/dense.c',
  'transform/levels.c',
  'transform/reparent.c',
  'transform/sparse.c',
  'transform/transform.c',
  'transform/tree.c',
  'transform/update.c',
)

weft_kernels += files(
  'grid/distance_kernel.c',
  'grid/put_kernel.c',
  'grid/sweep_kernel.c',
  'grid/tally_kernel.c',
  'random/column_kernel.c',
  'transform/kernel.c',
)
