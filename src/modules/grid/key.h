// From a position to its cell's key, and from a key to its shard and its slot.
//
// lanes.h has the same arithmetic for many points at once.
#ifndef WEFT_MODULES_GRID_KEY_H
#define WEFT_MODULES_GRID_KEY_H

#include "arrays.h"

#include <float.h>
#include <math.h>

// The hash decides the order of the cells, so these cannot change.
#define GRID_HASH_XY UINT64_C(0x9e3779b1c2b2ae3d)
#define GRID_HASH_Z_LAYER UINT64_C(0xd6e8feb885ebca77)
#define GRID_SHARD_MIX UINT64_C(0xbf58476d1ce4e5b9)
enum { GRID_SHARD_SHIFT = 29 };

/// Brings a coordinate between zero and `wrap`, unless that is zero.
static inline float grid_wrap(float at, float wrap) {
    if (wrap == 0 || (at >= 0 && at < wrap)) return at;
    at = fmodf(at, wrap);
    if (at < 0) at += wrap;
    return at == wrap ? 0 : at;
}

/// False if this thread rounds other than to nearest, or flushes subnormal numbers to zero. It may
/// then find another cell for a point on an edge than a job would.
static inline bool grid_usual_arithmetic(void) {
    static const volatile float one = 1, least = FLT_MIN;
    float above_least = 1.5f * least;
    return one + 0x1p-25f == 1 && one - 0x1p-26f == 1 && above_least - least > 0;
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
    _Static_assert(offsetof(weft_grid_cell, layer) == 3 * sizeof(int32_t), "a cell starts so");
    return simde_mm_loadu_si128((const void *)cell);
}

static inline bool grid_same_key(simde__m128i a, simde__m128i b) {
    return simde_mm_movemask_epi8(simde_mm_cmpeq_epi32(a, b)) == 0xffff;
}

/// Only the high bits are well mixed.
static inline uint64_t grid_hash(simde__m128i key) {
    uint64_t halves[2];
    memcpy(halves, &key, sizeof halves);
    return halves[0] * GRID_HASH_XY + halves[1] * GRID_HASH_Z_LAYER;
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
    hash = (hash ^ (hash >> GRID_SHARD_SHIFT)) * GRID_SHARD_MIX;
    return (uint32_t)(((hash >> 32) * grid->cut.shard_count) >> 32);
}

/// A shard's hash table: each slot is a position among its cells, or WEFT_GRID_NONE.
typedef struct grid_table {
    uint32_t *slots;
    uint32_t bits;
} grid_table;

static inline grid_table grid_table_of(const weft_grid *grid, const grid_shard *shard) {
    return (grid_table){grid->at.slots + (size_t)shard->base * GRID_SLOTS_PER_TALLY,
                        shard->slot_bits};
}

/// The slot that holds the position of `key` among `cells`, or the empty one where it would go.
static inline uint32_t *grid_probe(grid_table table, const weft_grid_cell *cells,
                                   simde__m128i key) {
    assert(table.bits > 0);
    uint32_t mask = (uint32_t)((UINT64_C(1) << table.bits) - 1);
    uint32_t slot = (uint32_t)(grid_hash(key) >> (64 - table.bits));
    while (table.slots[slot] != WEFT_GRID_NONE &&
           !grid_same_key(grid_key_of(&cells[table.slots[slot]]), key))
        slot = (slot + 1) & mask;
    return &table.slots[slot];
}

#endif
