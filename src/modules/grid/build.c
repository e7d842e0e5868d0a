// Cuts a build into its three passes, and runs them. arrays.h has the design.
#include "key.h"

#include <weft/jobs.h>

// These fix the order of cells and of float sums, so they cannot change.
enum {
    /// Small blocks feed more cores. But a grid of sums has well-filled cells, which each block
    /// meets again and leaves to be merged, so its blocks are as large as they can be.
    SMALL_BLOCK_POINTS = 2048,
    MANY_BLOCKS = 64,
    SHARD_POINTS = 2048,
    /// At most, in a grid of sums. With more, a block has too few tallies for each to hide the
    /// cache misses of the visit.
    SUM_SHARDS = 64,
};

/// Enough to keep 64 cores evenly busy.
enum { MANY_TILES = 512 };
/// Every tile reads through its whole block, so a small pool gets no more than this for a thread.
/// With 64 tiles for two threads, the tally pass took twice the work that it takes on one.
enum { TILES_PER_THREAD = 4 };

static uint32_t divide_up(uint32_t count, uint32_t by) {
    return (count + by - 1) / by;
}

static uint32_t count_blocks(uint32_t count, bool sums_only) {
    uint32_t points = sums_only ? GRID_BLOCK_POINTS : SMALL_BLOCK_POINTS;
    // A power of two divides evenly among the usual numbers of cores.
    uint32_t small = 1U << grid_bits_for(divide_up(count, points));
    if (small <= MANY_BLOCKS) return small;
    return divide_up(count, GRID_BLOCK_POINTS * MANY_BLOCKS) * MANY_BLOCKS;
}

grid_cut wm_grid_cut(uint32_t count, bool sums_only, uint32_t threads) {
    uint32_t blocks = count_blocks(count, sums_only);
    assert(blocks > 0);
    uint32_t shards = 1U << grid_bits_for(divide_up(count, SHARD_POINTS));
    uint32_t most_shards = sums_only ? SUM_SHARDS : GRID_SHARDS, bands = 1;
    if (shards > most_shards) shards = most_shards;
    uint32_t tiles = threads == 1                           ? 1
                     : threads > 0 && threads < MANY_BLOCKS ? threads * TILES_PER_THREAD
                                                            : MANY_TILES;
    // A grid that keeps its points has small blocks already.
    while (sums_only && bands < GRID_BANDS && bands < shards && blocks * bands < tiles) bands *= 2;
    return (grid_cut){.block_count = blocks,
                      .block_points = divide_up(count, blocks * GRID_PADDING) * GRID_PADDING,
                      .shard_count = shards,
                      .band_count = bands};
}

/// A stable counting sort of a tile's tallies.
static void sort_by_shard(const weft_grid *grid, const grid_block *block, grid_range bands,
                          uint32_t tally_count) {
    uint32_t band_shards = grid->cut.shard_count / grid->cut.band_count;
    uint32_t first_shard = bands.first * band_shards, shard_count = bands.count * band_shards;
    uint16_t first = block->tiles[bands.first].first, start = first;
    uint16_t shard_of[GRID_BLOCK_POINTS], cursors[GRID_SHARDS];
    memset(cursors, 0, shard_count * sizeof *cursors);
    for (uint32_t t = 0; t < tally_count; t++) {
        uint32_t shard = grid_shard_of(grid, block->keys[first + t]) - first_shard;
        assert(shard < shard_count);
        shard_of[t] = (uint16_t)shard;
        cursors[shard]++;
    }
    for (uint32_t s = 0; s < shard_count; s++) {
        grid_range segment = block->segments[first_shard + s] = (grid_range){start, cursors[s]};
        cursors[s] = start;
        start += segment.count;
    }
    for (uint32_t t = 0; t < tally_count; t++)
        block->by_shard[cursors[shard_of[t]]++] = (uint16_t)(first + t);
}

/// The first of the tiles from `begin` to before `end`, as far as they are in one block.
static grid_range bands_from(const weft_grid *grid, uint32_t begin, uint32_t end) {
    uint32_t band = begin % grid->cut.band_count, left = grid->cut.band_count - band;
    return (grid_range){(uint16_t)band, (uint16_t)(end - begin < left ? end - begin : left)};
}

static void tally_tiles(uint32_t begin, uint32_t end, void *user) {
    const weft_grid *grid = user;
    uint32_t band_count = grid->cut.band_count;
    // The shards' tables are idle until the merge, so each range of tiles borrows its share.
    size_t share =
        (size_t)(grid->count / (grid->cut.block_count * band_count)) * GRID_SLOTS_PER_TALLY;
    grid_spare spare = {(uint16_t *)(grid->at.slots + begin * share),
                        (end - begin) * share * sizeof *grid->at.slots / sizeof(uint16_t)};
    while (begin < end) {
        grid_block block = grid_block_at(grid, begin / band_count);
        grid_range bands = bands_from(grid, begin, end);
        sort_by_shard(grid, &block, bands, grid->tally(grid, &block, bands, spare));
        begin += bands.count;
    }
}

static void publish_parts(uint32_t begin, uint32_t end, void *user) {
    const weft_grid *grid = user;
    while (begin < end) {
        grid_range parts = bands_from(grid, begin, end);
        wm_grid_publish(grid, begin / grid->cut.band_count, parts);
        begin += parts.count;
    }
}

/// Makes the build find every point's cell again, by its own arithmetic.
static void discard_keys_and_bands(weft_grid *grid) {
    int8_t *band_of = grid->at.band_of;
    for (uint32_t i = 0; i < grid->count; i++)
        if (band_of[i] != GRID_NO_BAND) band_of[i] = 0;
    grid->cut.band_count = 1;
    grid->far_points = true;
}

/// Threads beyond the cores only take turns, and need no tiles of their own.
static uint32_t count_threads(weft_grid *grid, const weft_pool *pool) {
    uint32_t threads = pool ? weft_pool_threads(pool) : 1;
    if (threads <= 2 || !grid->desc.sums_only) return threads;
    if (grid->cores == 0) grid->cores = weft_pool_default_threads();
    return threads < grid->cores ? threads : grid->cores;
}

static void run_pass(weft_grid *grid, weft_pool *pool, uint32_t count, uint32_t batch,
                     weft_range_fn *pass) {
    if (pool)
        weft_parallel_for(pool, count, batch, pass, grid);
    else
        pass(0, count, grid);
}

weft_status weft_grid_build(weft_grid *grid, weft_pool *pool) {
    if (!grid) return module_fail(NULL, WEFT_ERROR_ARGUMENT, "weft_grid_build got no grid");
    if (!grid->filling)
        return module_fail(&grid->desc.logger, WEFT_ERROR_STATE,
                           "weft_grid_build got a grid that is closed: call weft_grid_begin "
                           "first");
    grid->filling = false;
    grid->threads = count_threads(grid, pool);
    if (grid->count == 0) return WEFT_OK;
    if (grid->unusual_arithmetic || (!pool && !grid_usual_arithmetic()))
        discard_keys_and_bands(grid);
    const grid_cut cut = grid->cut;
    // The pool picks the ranges, so blocks are cut into tiles only as far as its threads need.
    uint32_t tiles = cut.block_count * cut.band_count, batch = grid->desc.sums_only ? 0 : 1;
    run_pass(grid, pool, tiles, batch, tally_tiles);
    run_pass(grid, pool, cut.shard_count, 1, wm_grid_merge);
    wm_grid_place_shards(grid);
    run_pass(grid, pool, tiles, batch, publish_parts);
    return WEFT_OK;
}
