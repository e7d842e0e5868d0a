// The grid's arrays, and the arithmetic of cell keys that building and querying share.
//
// A build cuts the points into blocks by number, and the cells into shards by hash. Both cuts
// follow from the number of points alone, which fixes the order of cells and of float sums.
#ifndef WEFT_MODULES_GRID_H
#define WEFT_MODULES_GRID_H

#include "../common/module.h"

#include <math.h>
#include <simde/x86/sse2.h>
#include <string.h>
#include <weft/grid.h>

enum {
    GRID_LIMIT = 1 << 30,     ///< Of cell coordinates, and of the number of points.
    GRID_BLOCK_POINTS = 8192, ///< At most. A block's own hash table must fit the stack.
    GRID_PADDING = 16,  ///< Blocks start at multiples of it, so no vector or cache line is shared.
    GRID_SIEVE = 64,    ///< A bit for each candidate in one word.
    GRID_CUBE = 8,      ///< Cells along the edge of a cube that is kept together.
    GRID_SHARDS = 1024, ///< At most.
    GRID_SLOTS_PER_TALLY = 4, ///< Room for the power of two that leaves a table half empty.
};

/// The points as they were put, in lanes. Except between a put and the build every x is NaN, which
/// leaves out the numbers that are never put.
typedef struct grid_staged {
    float *position[3];
    uint32_t *layers;
    float *values[WEFT_GRID_VALUES];
    weft_entity *entities;
} grid_staged;

/// What one block has of one cell.
typedef struct grid_tally {
    simde__m128i key; ///< Three coordinates and the layer, as weft_grid_cell begins.
    float sums[8];    ///< Position, count and values. A block's count is exact in a float.
} grid_tally;

/// Where a tally's points go.
typedef struct grid_link {
    uint32_t cell;   ///< Among its shard's.
    uint32_t offset; ///< Among that cell's points.
} grid_link;

/// Aligned so that the jobs that fill neighbouring shards share no cache line.
typedef struct grid_shard {
    /// Tallies in all earlier shards, which places its parts of `merged`, `starts` and `slots`.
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
    grid_staged staged;
    uint32_t *cell_of;
    // Each block has the part that starts at its first point's number.
    grid_tally *tallies;
    uint16_t *by_shard; ///< Its tallies, sorted by shard.
    grid_link *links;   ///< In the order of `by_shard`.
    /// A row for each block: where each shard starts in its `by_shard`, and then where that ends.
    uint16_t *segments;
    // Each shard has the part that starts at its base.
    weft_grid_cell *merged;
    uint32_t *starts; ///< Each cell's first point, among its shard's.
    uint32_t *slots;  ///< A hash table of its cells.
    grid_shard *shards;
    // The result.
    weft_grid_cell *cells;
    weft_grid_point *points;
} grid_arrays;

/// Points of the cells that a query covers, tested together so that the test takes no branch.
typedef struct grid_sieve {
    float centre[4], radius_squared;
    bool crosses; ///< The radius reaches round the end of an axis that wraps.
    uint32_t count;
    /// Positions in `points`. Those after `count`, up to a whole vector, must be valid too.
    uint32_t candidates[GRID_SIEVE + GRID_PADDING];
    float offsets[3][GRID_SIEVE], squared[GRID_SIEVE];
} grid_sieve;

struct weft_grid {
    weft_grid_desc desc;
    simde__m128 edge, top; ///< For each axis, a cell's edge and the highest coordinate.
    uint32_t (*tally_points)(const weft_grid *grid, uint32_t first, uint32_t count);
    uint64_t (*sift)(const weft_grid *grid, grid_sieve *sieve);
    bool filling; ///< Between weft_grid_begin and weft_grid_build.
    uint32_t count, capacity;
    uint32_t block_count, block_points, shard_count;
    int32_t low[3], high[3]; ///< Bounds of all cells' coordinates.
    weft_grid_info info;
    module_layout memory;
    grid_arrays at;
};

/// Neither falls as `count` rises, so arrays that fit one count fit all smaller ones.
uint32_t wm_grid_block_count(uint32_t count, bool sums_only);
uint32_t wm_grid_shard_count(uint32_t count, bool sums_only);

/// Fills the tallies of the block that starts at `first`, leaves each point's in `cell_of`, and
/// returns how many there are.
WEFT_KERNEL_DECLARE(uint32_t, wm_grid_tally_points,
                    (const weft_grid *grid, uint32_t first, uint32_t count));

/// Measures a sieve's candidates, and sets a bit for each that is within the radius.
WEFT_KERNEL_DECLARE(uint64_t, wm_grid_sift, (const weft_grid *grid, grid_sieve *sieve));

/// The exponent of the least power of two that is at least `count`.
static inline uint32_t grid_bits_for(uint32_t count) {
    return count <= 1 ? 0 : 32 - (uint32_t)__builtin_clz(count - 1);
}

/// All bits set is a NaN.
static inline void grid_unstage(const weft_grid *grid, uint32_t first, uint32_t count) {
    memset(grid->at.staged.position[0] + first, 0xff, count * sizeof(float));
}

/// Brings a coordinate between zero and `wrap`, unless that is zero.
static inline float grid_wrap(float at, float wrap) {
    if (wrap == 0 || (at >= 0 && at < wrap)) return at;
    at = fmodf(at, wrap);
    if (at < 0) at += wrap;
    return at == wrap ? 0 : at;
}

/// The coordinates of the cell that holds `position`. The fourth lane is zero in both.
static inline simde__m128i grid_locate(const weft_grid *grid, simde__m128 position) {
    simde__m128 scaled = simde_mm_div_ps(position, grid->edge);
    scaled = simde_mm_min_ps(simde_mm_max_ps(scaled, simde_mm_set1_ps(-GRID_LIMIT)), grid->top);
    simde__m128i whole = simde_mm_cvttps_epi32(scaled);
    simde__m128 rounded_up = simde_mm_cmpgt_ps(simde_mm_cvtepi32_ps(whole), scaled);
    return simde_mm_add_epi32(whole, simde_mm_castps_si128(rounded_up));
}

static inline simde__m128i grid_key_of(const weft_grid_cell *cell) {
    return simde_mm_loadu_si128((const void *)cell);
}

static inline bool grid_same(simde__m128i a, simde__m128i b) {
    return simde_mm_movemask_epi8(simde_mm_cmpeq_epi32(a, b)) == 0xffff;
}

/// Only the high bits are well mixed.
static inline uint64_t grid_hash(simde__m128i key) {
    uint64_t halves[2];
    memcpy(halves, &key, sizeof halves);
    return halves[0] * 0x9e3779b1c2b2ae3dU + halves[1] * 0xd6e8feb885ebca77U;
}

static inline simde__m128i grid_cube_of(simde__m128i key) {
    return simde_mm_and_si128(key, simde_mm_setr_epi32(-GRID_CUBE, -GRID_CUBE, -GRID_CUBE, ~0));
}

/// A cube stays in one shard, so that queries find neighbours close in memory.
/// With no queries to serve, single cells spread the work more evenly.
static inline uint32_t grid_shard_of(const weft_grid *grid, simde__m128i key) {
    if (!grid->desc.sums_only) key = grid_cube_of(key);
    // Mixed again, or the cells of a shard would all want the same slots of its table.
    uint64_t hash = grid_hash(key);
    hash = (hash ^ (hash >> 29)) * 0xbf58476d1ce4e5b9U;
    return (uint32_t)(((hash >> 32) * grid->shard_count) >> 32);
}

/// The slot that holds the position of `key` among `cells`, or the empty one where it would go.
static inline uint32_t *grid_probe(const weft_grid *grid, const grid_shard *shard,
                                   const weft_grid_cell *cells, simde__m128i key) {
    uint32_t *slots = grid->at.slots + (size_t)shard->base * GRID_SLOTS_PER_TALLY;
    uint32_t mask = (uint32_t)((UINT64_C(1) << shard->slot_bits) - 1);
    uint32_t slot = (uint32_t)(grid_hash(key) >> (64 - shard->slot_bits));
    while (slots[slot] != WEFT_GRID_NONE && !grid_same(grid_key_of(&cells[slots[slot]]), key))
        slot = (slot + 1) & mask;
    return &slots[slot];
}

#endif
