# The weft library.

weft_sources = files(
  'base/map.c',
  'base/memory.c',
  'base/recycle.c',
  'command/direct.c',
  'command/play.c',
  'command/post.c',
  'command/record.c',
  'command/stream.c',
  'console/dispatch.c',
  'message/channel.c',
  'message/deliver.c',
  'message/inbox.c',
  'query/batch.c',
  'query/bulk.c',
  'query/delivery.c',
  'query/lookup.c',
  'query/match.c',
  'query/query.c',
  'query/refuse.c',
  'query/term.c',
  'schedule/compile.c',
  'schedule/execute.c',
  'schedule/graph.c',
  'schedule/phase.c',
  'schedule/reduce.c',
  'schedule/run.c',
  'schedule/stage.c',
  'schedule/step.c',
  'schedule/system.c',
  'state/compare.c',
  'state/decode.c',
  'state/diff.c',
  'state/digest.c',
  'state/encode.c',
  'state/extras.c',
  'state/file.c',
  'state/format.c',
  'state/hash.c',
  'state/image.c',
  'state/import.c',
  'state/input.c',
  'state/load.c',
  'state/load_extras.c',
  'state/output.c',
  'state/outside.c',
  'state/record.c',
  'state/replay.c',
  'state/restore.c',
  'state/save.c',
  'state/schema.c',
  'state/snapshot.c',
  'state/stage.c',
  'state/stage_links.c',
  'state/state.c',
  'state/take.c',
  'state/transient.c',
  'store/access.c',
  'store/archetype.c',
  'store/bulk.c',
  'store/cell.c',
  'store/change.c',
  'store/chunk.c',
  'store/column.c',
  'store/component.c',
  'store/error.c',
  'store/group.c',
  'store/hierarchy.c',
  'store/shared.c',
  'store/singleton.c',
  'store/spawn.c',
  'store/store.c',
  'store/table.c',
  'store/type.c',
  'world.c',
  'modules/grid.c',
  'modules/grid_build.c',
  'modules/grid_query.c',
  'modules/isa.c',
  'modules/math.c',
  'modules/random.c',
  'modules/transform.c',
  'modules/transform_plan.c',
)

# Compiled a second time for AVX2.
weft_kernels = files(
  'modules/grid_sift.c',
  'modules/grid_tally.c',
  'modules/transform_kernel.c',
)

# Both are used as headers alone, so a cross build needs no foreign packages.
cc.has_header('xxhash.h', required: true)
cc.has_header('simde/x86/avx2.h', required: true)

# For the library's own files, and for tests of its internals.
weft_private_dep = declare_dependency(
  include_directories: [public_include, include_directories('.'), root_include],
  compile_args: '-DXXH_INLINE_ALL',
)

weft_build = library_build + {'dependencies': [weft_private_dep, threads_dep, math_dep]}
weft_avx2 = []
if weft_kernels.length() > 0
  weft_avx2 = static_library('weft-avx2', weft_kernels, c_args: avx2_args, kwargs: weft_build)
endif
weft_static = static_library(
  'weft',
  weft_sources,
  weft_kernels,
  link_whole: weft_avx2,
  install: not meson.is_subproject(),
  kwargs: weft_build,
)

weft_dep = declare_dependency(
  link_with: weft_static,
  include_directories: public_include,
  compile_args: public_args,
  dependencies: [weft_jobs_dep, threads_dep, math_dep],
)
