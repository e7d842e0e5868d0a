// Turns lanes into whole points, and finds their keys and bands. Compiled once for each instruction
// set.
#include "lanes.h"

/// Each lane is from 0 to INT8_MAX. With `combine`, bits that are set already stay so.
MODULE_INLINE void store_bytes(int8_t *to, lane_ints lanes, bool combine) {
#ifdef __AVX2__
    simde__m128i low = simde_mm256_castsi256_si128((simde__m256i)lanes);
    simde__m128i high = simde_mm256_extracti128_si256((simde__m256i)lanes, 1);
#else
    simde__m128i low = (simde__m128i)lanes, high = low;
#endif
    simde__m128i halves = simde_mm_packs_epi32(low, high);
    simde__m128i bytes = simde_mm_packs_epi16(halves, halves);
    uint64_t word = 0;
    if (combine) memcpy(&word, to, LANE_COUNT);
    word |= (uint64_t)simde_mm_cvtsi128_si64(bytes);
    memcpy(to, &word, LANE_COUNT);
}

/// Stores the low 16 bits of each word of each key, and returns a lane with a high bit set for each
/// key that loses by that.
MODULE_INLINE lane_words store_short_keys(grid_short_key *to, const lane_words key[4]) {
    lane_floats low = (lane_floats)((key[0] & UINT16_MAX) | key[1] << 16);
    lane_floats high = (lane_floats)((key[2] & UINT16_MAX) | key[3] << 16);
    lane_floats first = LANE_OP(unpacklo_ps)(low, high), second = LANE_OP(unpackhi_ps)(low, high);
#ifdef __AVX2__
    simde_mm256_storeu_ps((float *)to, simde_mm256_permute2f128_ps(first, second, 0x20));
    simde_mm256_storeu_ps((float *)(to + 4), simde_mm256_permute2f128_ps(first, second, 0x31));
#else
    simde_mm_storeu_ps((float *)to, first);
    simde_mm_storeu_ps((float *)(to + 2), second);
#endif
    const uint32_t bias = -INT16_MIN;
    return (key[0] + bias) | (key[1] + bias) | (key[2] + bias) | (key[3] + bias);
}

/// The first `count` fields of a register of points.
MODULE_INLINE void load_fields(const grid_lanes *lanes, size_t first, size_t count,
                               lane_floats *fields) {
#pragma GCC unroll 8
    for (size_t f = 0; f < count; f++)
        fields[f] = LANE_OP(loadu_ps)((const float *)lanes->of[f] + first);
}

/// `count` is a multiple of LANE_COUNT.
MODULE_INLINE void store_points(const grid_lanes *lanes, size_t count, grid_unsorted *to) {
    for (size_t i = 0; i < count; i += LANE_COUNT) {
        lane_floats fields[8], low[4], high[4];
        load_fields(lanes, i, 8, fields);
        lanes_transpose(fields, low);
        lanes_transpose(fields + 4, high);
#pragma GCC unroll 4
        for (size_t k = 0; k < 4; k++) {
#ifdef __AVX2__
            simde_mm256_storeu_ps((float *)&to[i + k],
                                  simde_mm256_permute2f128_ps(low[k], high[k], 0x20));
            simde_mm256_storeu_ps((float *)&to[i + k + 4],
                                  simde_mm256_permute2f128_ps(low[k], high[k], 0x31));
#else
            simde_mm_storeu_ps((float *)&to[i + k], low[k]);
            simde_mm_storeu_ps(to[i + k].values, high[k]);
#endif
        }
    }
}

/// Stores the short keys, and band zero for each finite point. False if a short key is not exact.
MODULE_INLINE bool store_keys(const weft_grid *grid, const grid_lanes *lanes, size_t count,
                              grid_destination to, lane_words (*keys)[4]) {
    const lane_axes axes = lanes_axes(grid);
    lane_words lost = {0};
    for (size_t i = 0; i < count; i += LANE_COUNT, keys++) {
        lane_floats fields[4];
        lane_words key[4];
        load_fields(lanes, i, 4, fields);
        // The points are stored last, by when their cache lines have come.
        for (size_t k = 0; k < LANE_COUNT; k += MODULE_ALIGN / sizeof *to.points)
            __builtin_prefetch(&to.points[i + k], 1);
        // Zero times a finite number is zero, and times any other is NaN.
        lane_ints left_out = 0 * fields[0] * fields[1] * fields[2] != 0;
        lanes_locate(&axes, fields, key);
        for (size_t k = 0; k < 4; k++) (*keys)[k] = key[k];
        lost |= store_short_keys(to.short_keys + i, key) & ~(lane_words)left_out;
        store_bytes(to.band_of + i, left_out & GRID_NO_BAND, false);
    }
    return LANE_OP(movemask_ps)((lane_floats)(lost >> 16 != 0)) == 0;
}

// Three short loops, since one long one runs out of registers.
bool WEFT_KERNEL(wm_grid_store)(const weft_grid *grid, const grid_lanes *from, uint32_t count,
                                const grid_destination *destination) {
    const grid_lanes lanes = *from;
    const grid_destination to = *destination;
    const uint32_t band_bits = grid_bits_for(grid->cut.band_count);
    assert(count <= GRID_PUT_RUN && count % WEFT_LANES == 0);
    assert(band_bits == 0 || grid->desc.sums_only);
    lane_words keys[GRID_PUT_RUN / LANE_COUNT][4];
    bool exact = store_keys(grid, &lanes, count, to, keys);
    for (size_t i = 0; band_bits > 0 && i < count; i += LANE_COUNT)
        store_bytes(to.band_of + i,
                    (lane_ints)(lanes_shard_hash(keys[i / LANE_COUNT]) >> (32 - band_bits)), true);
    store_points(&lanes, count, to.points);
    return exact;
}
