// The tally pass of a build: sums one tile's points by cell. Compiled once for each instruction
// set.
#include "bits.h"
#include "lanes.h"

#define SHORT_KEY_HASH UINT64_C(0xd6e8feb86659fd93)

enum {
    RUN = 256, ///< Points are taken about this many at a time, which stay in the nearest cache.
    SPARE_BITS = 3, ///< A table has 8 slots a point, so that few searches take a second step.
    MOST_BITS = 14, ///< But the largest tile has 2.
    CLEARED_PER_POINT = 32, ///< Clearing more slots costs more than hashing.
    EMPTY = UINT16_MAX,     ///< A slot that is beyond every tally.
};

typedef int8_t band_vector __attribute__((vector_size(GRID_PADDING)));

/// A tile's table of its tallies. If the bounds of its block hold no more cells than the table can,
/// each has a slot of its own. Otherwise it is a hash table. The tallies' order is the same.
typedef struct table {
    simde__m128i *keys;
    grid_link *short_keys; ///< Of the tallies, side by side so that they stay in cache.
    uint32_t count, bits;
    /// A cell's own slot is the dot product of these, as four int16_t, with its key less `low`.
    /// Zero in a hash table.
    uint64_t strides;
    grid_short_key low;
    uint16_t *slots; ///< `few`, or the spare room.
    uint16_t few[1 << MOST_BITS];
} table;
_Static_assert(1 << MOST_BITS >= 2 * GRID_BLOCK_POINTS, "a table is at least half empty");

MODULE_INLINE band_vector load_bands(const int8_t *from) {
    band_vector bands;
    memcpy(&bands, from, sizeof bands);
    return bands;
}

MODULE_INLINE uint32_t sum_bytes(band_vector bytes) {
    uint64_t halves[2];
    simde__m128i sums = simde_mm_sad_epu8((simde__m128i)bytes, simde_mm_setzero_si128());
    memcpy(halves, &sums, sizeof halves);
    return (uint32_t)(halves[0] + halves[1]);
}

/// A tile's range follows those of the lower bands. This reads on to the end of the last vector.
static grid_range find_range(const int8_t *band_of, size_t count, grid_range bands) {
    const int8_t low = (int8_t)bands.first, high = (int8_t)(bands.first + bands.count);
    enum { MOST = INT8_MAX * GRID_PADDING }; // that a vector of bytes can count
    uint32_t below_low = 0, below_high = 0;
    for (size_t at = 0; at < count;) {
        band_vector lows = {0}, highs = {0};
        for (size_t end = count - at < MOST ? count : at + MOST; at < end; at += GRID_PADDING) {
            band_vector some = load_bands(band_of + at);
            lows -= (band_vector)(some < low);
            highs -= (band_vector)(some < high);
        }
        below_low += sum_bytes(lows);
        below_high += sum_bytes(highs);
    }
    return (grid_range){(uint16_t)below_low, (uint16_t)(below_high - below_low)};
}

/// For each byte that is negative, appends its position plus `*numbers`, which it then advances by
/// sixteen. It may write that many, to take no branch.
MODULE_INLINE size_t append_set_bits(uint16_t *list, size_t count, simde__m128i bytes,
                                     simde__m128i *numbers) {
    uint32_t bits = (uint32_t)simde_mm_movemask_epi8(bytes);
#pragma GCC unroll 2
    for (int half = 0; half < 2; half++, bits >>= 8) {
        simde__m128i positions = simde_mm_loadl_epi64((const void *)&bit_positions[bits & 0xff]);
        positions = simde_mm_unpacklo_epi8(positions, simde_mm_setzero_si128());
        simde_mm_storeu_si128((void *)(list + count), simde_mm_add_epi16(positions, *numbers));
        *numbers = simde_mm_add_epi16(*numbers, simde_mm_set1_epi16(8));
        count += bit_counts[bits & 0xff];
    }
    return count;
}

/// Lists about RUN of the bands' points from `*from` on, moves that past them, and counts them.
static size_t select_members(const int8_t *band_of, size_t *from, size_t end, grid_range bands,
                             uint16_t *restrict members) {
    const int8_t low = (int8_t)bands.first, high = (int8_t)(bands.first + bands.count);
    size_t at = *from, count = 0;
    simde__m128i numbers = simde_mm_set1_epi16((int16_t)at);
    for (; at < end && count < RUN; at += GRID_PADDING) {
        band_vector some = load_bands(band_of + at);
        count =
            append_set_bits(members, count, (simde__m128i)((some < low) ^ (some < high)), &numbers);
    }
    *from = at;
    return count;
}

/// Empties the table, and picks its kind.
static void clear_table(table *t, const grid_block *block, size_t points, bool far_points,
                        grid_spare spare) {
    grid_bounds bounds = {block->bounds->low, block->bounds->high};
    uint64_t cells = 1, strides = 0;
    for (int shift = 0; shift < 64 && cells < UINT16_MAX; shift += 16) {
        strides |= cells << shift;
        cells *= (uint16_t)((bounds.high >> shift) - (bounds.low >> shift)) + 1U;
    }
    t->count = 0;
    t->bits = grid_bits_for((uint32_t)points) + SPARE_BITS;
    if (t->bits > MOST_BITS) t->bits = MOST_BITS;
    t->low = bounds.low;
    bool fits_stack = cells <= 1 << MOST_BITS;
    bool fits = fits_stack || (cells <= spare.count && cells < UINT16_MAX);
    t->strides = fits && !far_points && cells <= CLEARED_PER_POINT * points ? strides : 0;
    t->slots = t->strides && !fits_stack ? spare.slots : t->few;
    memset(t->slots, (uint8_t)EMPTY,
           sizeof *t->slots * (t->strides ? (size_t)cells : 1U << t->bits));
}

/// Leaves each key's own slot in the low 16 bits of a word of `slots`.
MODULE_INLINE void find_own_slots(const table *t, const grid_short_key *keys, size_t count,
                                  uint64_t *slots) {
    const lane_register low = (lane_register)((lane_pairs){0} + t->low);
    const lane_register strides = (lane_register)((lane_pairs){0} + t->strides);
    for (size_t i = 0; i < count; i += WEFT_WIDE_LANES / 2) {
        lane_register key = LANE_OP(sub_epi16)((lane_register)lanes_load(keys + i), low);
        lane_pairs halves = (lane_pairs)LANE_OP(madd_epi16)(key, strides);
        lanes_store(slots + i, (weft_uw)(halves + (halves >> 32)));
    }
}

/// Finds or adds the tally of each of `keys`, which has padding, in a table that is not hashed.
static void find_by_own_slot(table *restrict t, const grid_short_key *keys, size_t count,
                             uint16_t *restrict tally_of) {
    uint64_t slots[RUN + 2 * GRID_PADDING];
    uint16_t found[RUN + 2 * GRID_PADDING], others[RUN + 2 * GRID_PADDING];
    uint16_t *tally_at = t->slots;
    find_own_slots(t, keys, count, slots);
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) found[i] = tally_at[(uint16_t)slots[i]];
    memset(found + count, 0, GRID_PADDING * sizeof *found);
    size_t other_count = 0, next = t->count;
    simde__m128i numbers = simde_mm_setzero_si128();
    for (size_t i = 0; i < count; i += GRID_PADDING) {
        // Only EMPTY has its highest bit set.
        simde__m128i signs =
            simde_mm_packs_epi16(simde_mm_loadu_si128((const void *)(found + i)),
                                 simde_mm_loadu_si128((const void *)(found + i + 8)));
        other_count = append_set_bits(others, other_count, signs, &numbers);
    }
    for (size_t k = 0; k < other_count; k++) {
        size_t i = others[k], held = tally_at[(uint16_t)slots[i]];
        t->short_keys[next].short_key = keys[i];
        tally_at[(uint16_t)slots[i]] = found[i] = (uint16_t)(held < next ? held : next);
        next += held == EMPTY;
    }
    memcpy(tally_of, found, count * sizeof *found);
    t->count = (uint32_t)next;
}

/// Finds or adds each member's tally, by the hash of its short key.
static void find_by_short_key(table *restrict t, const grid_short_key *short_keys,
                              const grid_unsorted *points, const uint16_t *members, size_t count,
                              uint16_t *restrict tally_of) {
    grid_link *known = t->short_keys;
    size_t next = t->count, mask = ((size_t)1 << t->bits) - 1, shift = 64 - t->bits;
    if (next == 0) {
        known[0].short_key = short_keys[members[0]];
        t->few[known[next++].short_key * SHORT_KEY_HASH >> shift] = 0;
    }
    // Most points find their tally in their first slot. This loop writes nothing to the table, so
    // the processor overlaps many of them.
    uint16_t others[RUN + GRID_PADDING];
    size_t other_count = 0, last = next - 1;
    for (size_t i = 0; i < count; i++) {
        grid_short_key key = short_keys[members[i]];
        size_t held = t->few[key * SHORT_KEY_HASH >> shift], found = held < last ? held : last;
        __builtin_prefetch(&points[members[i]]); // for add_up
        tally_of[i] = (uint16_t)found;
        others[other_count] = (uint16_t)i;
        other_count += known[found].short_key != key;
    }
    for (size_t k = 0; k < other_count; k++) {
        // Whether a cell is new cannot be predicted, so a tally is always begun, and kept if so.
        grid_short_key key = known[next].short_key = short_keys[members[others[k]]];
        size_t slot = (size_t)(key * SHORT_KEY_HASH >> shift), held, found;
        for (;; slot = (slot + 1) & mask) {
            held = t->few[slot];
            found = held < next ? held : next;
            if (__builtin_expect(known[found].short_key == key, 1)) break;
        }
        t->few[slot] = tally_of[others[k]] = (uint16_t)found;
        next += held == EMPTY;
    }
    t->count = (uint32_t)next;
}

/// The same by full keys, which it works out.
static void find_by_position(table *restrict t, const weft_grid *grid, const grid_unsorted *points,
                             const uint16_t *members, size_t count, uint16_t *restrict tally_of) {
    const simde__m128 position_lanes = simde_mm_castsi128_ps(simde_mm_setr_epi32(-1, -1, -1, 0));
    simde__m128i *keys = t->keys;
    size_t next = t->count, mask = ((size_t)1 << t->bits) - 1, shift = 64 - t->bits;
    for (size_t i = 0; i < count; i++) {
        simde__m128 point = simde_mm_loadu_ps((const float *)&points[members[i]]);
        simde__m128i key = keys[next] =
            simde_mm_or_si128(grid_locate(grid, simde_mm_and_ps(position_lanes, point)),
                              simde_mm_castps_si128(simde_mm_andnot_ps(position_lanes, point)));
        size_t slot = (size_t)(grid_hash(key) >> shift), held, found;
        for (;; slot = (slot + 1) & mask) {
            held = t->few[slot];
            found = held < next ? held : next;
            if (__builtin_expect(grid_same_key(keys[found], key), 1)) break;
        }
        t->few[slot] = tally_of[i] = (uint16_t)found;
        next += held == EMPTY;
    }
    t->count = (uint32_t)next;
}

static void widen_keys(simde__m128i *keys, const grid_link *known, size_t count) {
    for (size_t i = 0; i < count; i++) {
        simde__m128i packed = simde_mm_loadl_epi64((const void *)&known[i].short_key);
        keys[i] = simde_mm_srai_epi32(simde_mm_unpacklo_epi16(packed, packed), 16);
    }
}

/// With no `members`, the points are consecutive.
MODULE_INLINE void add_up(grid_tally *tallies, const grid_unsorted *points, const uint16_t *members,
                          size_t count, const uint16_t *tally_of) {
    // In place of its layer, each point adds one to the count.
    static const float count_lane[WEFT_LANES] = {[3] = 1};
    const weft_f8 one = weft_f8_splat(1);
    const weft_m8 counts = weft_f8_eq(weft_f8_load(count_lane), one);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        weft_f8 point = weft_f8_load((const float *)&points[members ? members[i] : i]);
        float *to = tallies[tally_of[i]].sums;
        weft_f8_store(to, weft_f8_add(weft_f8_load(to), weft_f8_select(counts, one, point)));
    }
}

MODULE_INLINE void clear_tallies(grid_tally *tallies, size_t begin, size_t end) {
    memset(tallies + begin, 0, (end - begin) * sizeof *tallies);
}

/// For a tile that has all of its block's points, and a table that is not hashed.
static void tally_whole_block(table *t, const weft_grid *grid, const grid_block *block) {
    for (size_t done = 0; done < block->count; done += RUN) {
        size_t count = block->count - done < RUN ? block->count - done : RUN, earlier = t->count;
        size_t first = block->first + done;
        find_by_own_slot(t, grid->at.short_keys + first, count, block->tally_of + done);
        clear_tallies(block->tallies, earlier, t->count);
        add_up(block->tallies, grid->at.unsorted + first, NULL, count, block->tally_of + done);
    }
}

static void tally_members(table *t, const weft_grid *grid, const grid_block *block,
                          grid_range bands, bool far_points) {
    const int8_t *band_of = grid->at.band_of + block->first;
    const grid_unsorted *points = grid->at.unsorted + block->first;
    const grid_short_key *short_keys = grid->at.short_keys + block->first;
    const grid_range tile = block->tiles[bands.first];
    for (size_t at = 0, done = 0, count; done < tile.count; done += count) {
        uint16_t members[RUN + GRID_PADDING], *tally_of = block->tally_of + tile.first + done;
        count = select_members(band_of, &at, block->count, bands, members);
        assert(count > 0 && done + count <= tile.count);
        size_t earlier = t->count;
        if (far_points) {
            find_by_position(t, grid, points, members, count, tally_of);
        } else if (t->strides) {
            grid_short_key keys[RUN + 2 * GRID_PADDING];
#pragma GCC unroll 4
            for (size_t i = 0; i < count; i++) {
                keys[i] = short_keys[members[i]];
                __builtin_prefetch(&points[members[i]]); // for add_up
            }
            find_by_own_slot(t, keys, count, tally_of);
        } else {
            find_by_short_key(t, short_keys, points, members, count, tally_of);
        }
        clear_tallies(block->tallies + tile.first, earlier, t->count);
        add_up(block->tallies + tile.first, points, members, count, tally_of);
        if (tile.count < block->count)
            memcpy(block->members + tile.first + done, members, count * sizeof *members);
    }
}

uint32_t WEFT_KERNEL(wm_grid_tally)(const weft_grid *grid, const grid_block *block,
                                    grid_range bands, grid_spare spare) {
    const int8_t *band_of = grid->at.band_of + block->first;
    const bool far_points = grid->far_points;
    grid_range tile = block->tiles[bands.first] = find_range(band_of, block->count, bands);
    for (uint32_t i = 1; i < bands.count; i++)
        block->tiles[bands.first + i] = (grid_range){(uint16_t)(tile.first + tile.count), 0};
    assert(tile.first + tile.count <= block->count);
    table t;
    t.keys = block->keys + tile.first;
    t.short_keys = block->links + tile.first;
    clear_table(&t, block, tile.count, far_points, spare);
    if (t.strides && tile.count == block->count)
        tally_whole_block(&t, grid, block);
    else
        tally_members(&t, grid, block, bands, far_points);
    if (!far_points) widen_keys(t.keys, t.short_keys, t.count);
    return t.count;
}
