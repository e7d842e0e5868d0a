// The first pass of a grid's build: sums one block's points by cell. Compiled once for each
// instruction set.
#include "arrays.h"

#include <weft/simd.h>

/// Points are turned from lanes into records this many at a time, which stay in the nearest cache.
enum { RUN = 128 };

typedef struct records {
    simde__m128i keys[RUN];
    _Alignas(32) float sums[RUN][8]; ///< What each point adds to its tally.
    uint32_t slots[RUN];             ///< Where its search starts. WEFT_GRID_NONE if it is left out.
} records;

/// A block's hash table of its tallies.
typedef struct table {
    grid_tally *tallies;
    uint32_t count, bits;
    uint16_t slots[2 * GRID_BLOCK_POINTS];
} table;

WFV_INLINE wfv_floats load(const float *from) {
    return WFV_SIMDE(loadu_ps)(from);
}

WFV_INLINE void store_record(char *to, size_t stride, wfv_floats record) {
#ifdef __AVX2__
    simde_mm_store_ps((float *)to, simde_mm256_castps256_ps128(record));
    simde_mm_store_ps((float *)(to + 4 * stride), simde_mm256_extractf128_ps(record, 1));
#else
    (void)stride;
    simde_mm_store_ps((float *)to, record);
#endif
}

/// Record i, of those that are `stride` bytes apart, gets lane i of each vector.
WFV_INLINE void store_records(void *first, size_t stride, wfv_floats a, wfv_floats b, wfv_floats c,
                              wfv_floats d) {
    wfv_floats out[4];
    wfv_transpose(a, b, c, d, out);
    for (size_t i = 0; i < 4; i++) store_record((char *)first + i * stride, stride, out[i]);
}

/// As grid_locate, for one axis of many points.
WFV_INLINE wfv_bits locate(wfv_floats at, float edge, float top) {
    wfv_floats scaled = wfv_min(wfv_max(at / edge, wfv_splat(-GRID_LIMIT)), wfv_splat(top));
    return (wfv_bits) __builtin_convertvector(wfv_floor(scaled), wfv_ints);
}

/// Reads on to the end of the last vector. Blocks are padded for that.
static void make_records(const weft_grid *grid, size_t first, size_t count, uint32_t bits,
                         records *restrict out) {
    const grid_staged in = grid->at.staged;
    float edge[4], top[4];
    simde_mm_storeu_ps(edge, grid->edge);
    simde_mm_storeu_ps(top, grid->top);
    for (size_t i = 0, at = first; i < count; i += WFV_WIDTH, at += WFV_WIDTH) {
        wfv_floats x = load(in.position[0] + at), y = load(in.position[1] + at);
        wfv_floats z = load(in.position[2] + at);
        wfv_bits cx = locate(x, edge[0], top[0]), cy = locate(y, edge[1], top[1]);
        wfv_bits cz = locate(z, edge[2], top[2]), layer;
        memcpy(&layer, in.layers + at, sizeof layer);
        wfv_bits hash =
            cx * 0x9e3779b1U + cy * 0xc2b2ae3dU + cz * 0xd6e8feb9U + layer * 0x85ebca77U;
        // Zero times a finite number is zero, and times any other is NaN.
        wfv_bits slots = hash >> (32 - bits) | (wfv_bits)wfv_is_nan(0 * x * y * z);
        memcpy(&out->slots[i], &slots, sizeof slots);
        store_records(&out->keys[i], sizeof *out->keys, (wfv_floats)cx, (wfv_floats)cy,
                      (wfv_floats)cz, (wfv_floats)layer);
        store_records(&out->sums[i][0], sizeof *out->sums, x, y, z, wfv_splat(1));
        store_records(&out->sums[i][4], sizeof *out->sums, load(in.values[0] + at),
                      load(in.values[1] + at), load(in.values[2] + at), load(in.values[3] + at));
    }
}

static void find_tallies(table *restrict t, const records *restrict run, size_t count,
                         uint32_t *restrict tally_of) {
    grid_tally *tallies = t->tallies;
    size_t next = t->count, mask = ((size_t)1 << t->bits) - 1;
    for (size_t i = 0; i < count; i++) {
        size_t slot = run->slots[i], found = WEFT_GRID_NONE;
        if (__builtin_expect(slot != WEFT_GRID_NONE, 1)) {
            // Whether a cell is new cannot be predicted, so a tally is always begun, and kept if
            // so.
            simde__m128i key = tallies[next].key = run->keys[i];
            for (;; slot = (slot + 1) & mask) {
                found = t->slots[slot] < next ? t->slots[slot] : next;
                if (__builtin_expect(grid_same(tallies[found].key, key), 1)) break;
            }
            t->slots[slot] = (uint16_t)found;
            next += found == next;
        }
        tally_of[i] = (uint32_t)found;
    }
    for (size_t i = t->count; i < next; i++) weft_f8_store(tallies[i].sums, weft_f8_splat(0));
    t->count = (uint32_t)next;
}

static void add_up(grid_tally *tallies, const records *run, size_t count,
                   const uint32_t *tally_of) {
    for (size_t i = 0; i < count; i++) {
        if (tally_of[i] == WEFT_GRID_NONE) continue;
        float *sums = tallies[tally_of[i]].sums;
        weft_f8_store(sums, weft_f8_add(weft_f8_load(sums), weft_f8_load(run->sums[i])));
    }
}

uint32_t WEFT_KERNEL(wm_grid_tally_points)(const weft_grid *grid, uint32_t first, uint32_t count) {
    table t;
    t.tallies = grid->at.tallies + first;
    t.count = 0;
    t.bits = grid_bits_for(count) + 1;
    // An empty slot is beyond every tally.
    memset(t.slots, 0xff, sizeof *t.slots << t.bits);
    for (uint32_t at = first, end = first + count; at < end; at += RUN) {
        uint32_t length = end - at < RUN ? end - at : RUN;
        records run;
        make_records(grid, at, length, t.bits, &run);
        find_tallies(&t, &run, length, grid->at.cell_of + at);
        add_up(t.tallies, &run, length, grid->at.cell_of + at);
    }
    return t.count;
}
