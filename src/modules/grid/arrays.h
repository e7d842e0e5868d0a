// A grid's arrays, and how a build fills them in parallel with no locks.
//
// The points are cut into *blocks* by number, and the cells into *shards* by hash. Both cuts follow
// from the number of points alone, and both show in the results, so neither may change:
//
// - a cell's sum is that of its *tallies*, in block order, where a tally is the sum of one block's
//   points in that cell, in number order;
// - cells are listed by shard, and within a shard by their lowest point number.
//
// A block is too much work for one thread, but different cells never affect each other. So
// neighbouring shards form *bands*, and a *tile* is one block's points in one band's cells. Tiles
// do not show in the results, so a thread that gets neighbours of one block works on them as one.
//
//                  band 0        band 1
//                shard shard   shard shard      put      notes each point's key and band
//                  0     1       2     3        tally    by tile: sums its points by cell
//               ┌────────────┬────────────┐     merge    by shard: adds up a column, top to bottom
//      block 0  │    tile    │    tile    │              (then a serial sum over the shards)
//               ├────────────┼────────────┤     publish  by part of a block: gives points their
//               cells
//      block 1  │    tile    │    tile    │
//               └────────────┴────────────┘
#ifndef WEFT_MODULES_GRID_ARRAYS_H
#define WEFT_MODULES_GRID_ARRAYS_H

#include "../common/module.h"

#include <simde/x86/sse2.h>
#include <stdatomic.h>
#include <string.h>
#include <weft/neighbours.h>

enum {
    GRID_LIMIT = 1 << 30,     ///< Of cell coordinates, and of the number of points.
    GRID_BLOCK_POINTS = 8192, ///< At most. A tile's own hash table must fit the stack.
    GRID_PADDING = 16,        ///< Blocks start at multiples of it, so that they share no vector.
    GRID_PUT_RUN = 256,   ///< Points that a put takes at a time, which stay in the nearest cache.
    GRID_CANDIDATES = 64, ///< A bit for each in one word.
    GRID_CUBE = 8,        ///< Cells along the edge of a cube that is kept together.
    GRID_SHARDS = 1024,   ///< At most.
    GRID_BANDS = 8,       ///< At most.
    GRID_NO_BAND = INT8_MAX,  ///< The band of a point that is left out.
    GRID_SLOTS_PER_TALLY = 4, ///< Room for the power of two that leaves a table half empty.
};

/// How a number of points is cut. The counts of shards and bands are powers of two.
typedef struct grid_cut {
    uint32_t block_count, block_points, shard_count, band_count;
} grid_cut;

/// A point as it was put, but wrapped.
typedef struct grid_unsorted {
    float position[3];
    uint32_t layer;
    float values[WEFT_GRID_VALUES];
} grid_unsorted;

/// A key's four words as int16_t, which is exact unless the grid has `far_points`.
typedef uint64_t grid_short_key;

/// The least and the greatest of some short keys, word by word.
typedef struct grid_bounds {
    grid_short_key low, high;
} grid_bounds;

#define GRID_NO_BOUNDS ((grid_bounds){UINT64_C(0x7fff7fff7fff7fff), UINT64_C(0x8000800080008000)})

/// Those of a block, which puts widen at the same time.
typedef struct grid_shared_bounds {
    _Atomic grid_short_key low, high;
} grid_shared_bounds;

/// What one block has of one cell: position, count and values. Its count is exact in a float.
typedef struct grid_tally {
    float sums[8];
} grid_tally;

/// Where a tally's points go.
typedef union grid_link {
    struct {
        uint32_t cell;   ///< Among its shard's.
        uint32_t offset; ///< Among that cell's points.
    };
    /// The tally pass comes before there are links, and keeps each tally's short key here.
    grid_short_key short_key;
} grid_link;

/// Some bands, or part of a block's arrays, counted from the block's first point.
typedef struct grid_range {
    uint16_t first, count;
} grid_range;

/// Aligned so that the jobs that fill neighbouring shards share no cache line.
typedef struct grid_shard {
    /// Where its parts of `merged`, `starts` and `slots` begin: past every earlier shard's tallies.
    _Alignas(MODULE_ALIGN) uint32_t base;
    uint32_t slot_bits;
    uint32_t cell_count, first_cell;
    uint32_t point_count, first_point;
    int32_t low[3], high[3]; ///< Bounds of its cells' coordinates.
} grid_shard;

/// Sized for the worst case, in which every point has a cell of its own, so that a build cannot
/// fail. Pages that a denser grid never touches cost address space only.
typedef struct grid_arrays {
    // By point number.
    grid_unsorted *unsorted;
    grid_short_key *short_keys;
    weft_entity *entities;
    /// GRID_NO_BAND, padding included, except between a put and the build. That leaves out the
    /// numbers that are never put.
    int8_t *band_of;
    // Each block has the part that starts at its first point's number, and each of its tiles has a
    // range of that, as long as the tile has points.
    /// A tile's points in rising order, counted from the block's first. Not filled in if the tile
    /// has all of the block's points.
    uint16_t *members;
    uint16_t *tally_of; ///< For each member, counted from the tile's first tally.
    grid_tally *tallies;
    simde__m128i *keys; ///< Of the tallies: three coordinates and the layer, as a cell begins.
    uint16_t *by_shard; ///< A tile's tallies, counted from the block's first, sorted by shard.
    grid_link *links;   ///< In the order of `by_shard`.
    // A row for each block.
    grid_shared_bounds *bounds; ///< One for each block. They may be wider than its points need.
    grid_range *tiles;          ///< By band: the tile's range.
    grid_range *segments;       ///< By shard: its range of `by_shard`.
    // Each shard has the part that starts at its base.
    weft_grid_cell *merged;
    uint32_t *starts; ///< Each cell's first point, among its shard's.
    uint32_t *slots;  ///< A hash table of its cells.
    grid_shard *shards;
    // The result.
    weft_grid_cell *cells;
    weft_grid_point *points;
    uint32_t *cell_of;
} grid_arrays;

/// One block's parts of the arrays.
typedef struct grid_block {
    uint32_t first, count;
    uint16_t *members, *tally_of, *by_shard;
    grid_tally *tallies;
    simde__m128i *keys;
    grid_link *links;
    grid_shared_bounds *bounds;
    grid_range *tiles, *segments;
} grid_block;

/// Room for a table that is too large for the stack.
typedef struct grid_spare {
    uint16_t *slots;
    size_t count;
} grid_spare;

/// Points on their way in, as one array for each field of grid_unsorted.
typedef struct grid_lanes {
    const void *of[sizeof(grid_unsorted) / sizeof(float)];
} grid_lanes;

/// Where the same points go.
typedef struct grid_destination {
    grid_unsorted *points;
    grid_short_key *short_keys;
    int8_t *band_of;
} grid_destination;

/// Points of the cells that a query covers, measured together so that no test takes a branch.
typedef struct grid_candidates {
    float centre[4], radius_squared;
    bool crosses; ///< The radius reaches round the end of an axis that wraps.
    uint32_t count;
    /// Positions in the grid's `points`. Those after `count`, up to a whole vector, must be valid.
    uint32_t points[GRID_CANDIDATES + GRID_PADDING];
    float offsets[3][GRID_CANDIDATES], squared[GRID_CANDIDATES];
} grid_candidates;

/// Stores `count` points, which is a multiple of GRID_PADDING, and gives the bounds of their short
/// keys. False if one of those is not exact.
WEFT_KERNEL_DECLARE(bool, wm_grid_store,
                    (const weft_grid *grid, const grid_lanes *from, uint32_t count,
                     const grid_destination *to, grid_bounds *bounds));

/// Fills in the range, members and tallies of the tile that these bands make together, and leaves
/// the ranges of all but the first empty. Returns how many tallies it has.
WEFT_KERNEL_DECLARE(uint32_t, wm_grid_tally,
                    (const weft_grid *grid, const grid_block *block, grid_range bands,
                     grid_spare spare));

/// Measures the candidates, and returns a bit for each that is within the radius.
WEFT_KERNEL_DECLARE(uint64_t, wm_grid_measure,
                    (const weft_grid *grid, grid_candidates *candidates));

/// The memory of weft_grid_list_neighbours. lists.c fills it.
typedef struct grid_kept_lists {
    weft_grid_list *lists;
    uint32_t list_capacity;
    uint32_t *numbers;
    size_t capacity;
    atomic_size_t wanted; ///< Numbers in all lists, those that spilled included.
    _Atomic(struct grid_spill *) spills;
} grid_kept_lists;

struct weft_grid {
    weft_grid_desc desc;
    simde__m128 edge, top; ///< For each axis, a cell's edge and the highest coordinate.
    int32_t period[3];     ///< The cells of an axis that wraps. Zero for one that does not.
    __typeof__(wm_grid_store_baseline) *store;
    __typeof__(wm_grid_tally_baseline) *tally;
    __typeof__(wm_grid_measure_baseline) *measure;
    bool filling; ///< Between weft_grid_begin and weft_grid_build.
    // What the puts have met since weft_grid_begin.
    atomic_bool far_points; ///< A coordinate or a layer does not fit a short key.
    atomic_bool
        unusual_arithmetic; ///< A thread rounds another way, or flushes tiny numbers to zero.
    uint32_t count, capacity;
    uint32_t threads; ///< Of the last build. Puts need the bands before the next pool is known.
    uint32_t cores;   ///< Of the machine, or zero until a build has asked.
    grid_cut cut;
    int32_t low[3], high[3]; ///< Bounds of all cells' coordinates.
    weft_grid_info info;
    module_layout memory;
    grid_arrays at;
    grid_kept_lists kept;
};

void wm_grid_release_lists(weft_grid *grid);

/// The counts of blocks and shards never fall as `count` rises, so arrays that fit one count fit
/// all smaller ones. `threads` decides only the bands; zero stands for many.
grid_cut wm_grid_cut(uint32_t count, bool sums_only, uint32_t threads);

/// The merge pass for a range of shards.
void wm_grid_merge(uint32_t begin, uint32_t end, void *grid);
/// Between the last two passes: places the shards in the result, and fills in `info`.
void wm_grid_place_shards(weft_grid *grid);
/// The publish pass for some of a block's points, which are cut into as many parts as it has tiles.
void wm_grid_publish(const weft_grid *grid, uint32_t index, grid_range parts);

static inline grid_block grid_block_at(const weft_grid *grid, uint32_t index) {
    const grid_arrays *at = &grid->at;
    grid_cut cut = grid->cut;
    assert(index < cut.block_count);
    uint32_t first = index * cut.block_points;
    if (first > grid->count) first = grid->count;
    uint32_t left = grid->count - first;
    return (grid_block){.first = first,
                        .count = left < cut.block_points ? left : cut.block_points,
                        .members = at->members + first,
                        .tally_of = at->tally_of + first,
                        .by_shard = at->by_shard + first,
                        .tallies = at->tallies + first,
                        .keys = at->keys + first,
                        .links = at->links + first,
                        .bounds = at->bounds + index,
                        .tiles = at->tiles + (size_t)index * GRID_BANDS,
                        .segments = at->segments + (size_t)index * cut.shard_count};
}

/// The exponent of the least power of two that is at least `count`.
static inline uint32_t grid_bits_for(uint32_t count) {
    return count <= 1 ? 0 : 32 - (uint32_t)__builtin_clz(count - 1);
}

static inline grid_bounds grid_join_bounds(grid_bounds a, grid_bounds b) {
    simde__m128i low = simde_mm_min_epi16(simde_mm_cvtsi64_si128((int64_t)a.low),
                                          simde_mm_cvtsi64_si128((int64_t)b.low));
    simde__m128i high = simde_mm_max_epi16(simde_mm_cvtsi64_si128((int64_t)a.high),
                                           simde_mm_cvtsi64_si128((int64_t)b.high));
    return (grid_bounds){(uint64_t)simde_mm_cvtsi128_si64(low),
                         (uint64_t)simde_mm_cvtsi128_si64(high)};
}

static inline void grid_forget_points(const weft_grid *grid, uint32_t first, uint32_t count) {
    memset(grid->at.band_of + first, GRID_NO_BAND, count);
}

#endif
