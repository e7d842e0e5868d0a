// Turns lanes into whole points, and finds their keys and bands. Compiled once for each instruction
// set.
#include "lanes.h"

/// Each lane is from 0 to INT8_MAX.
MODULE_INLINE void store_bytes(int8_t *to, weft_iw lanes) {
#if WEFT_WIDE_LANES == 16
    __m128i bytes = _mm512_cvtepi32_epi8((__m512i)lanes);
#else
    simde__m128i parts[WEFT_WIDE_LANES / 4];
    memcpy(parts, &lanes, sizeof parts);
    simde__m128i halves = simde_mm_packs_epi32(parts[0], parts[WEFT_WIDE_LANES / 4 - 1]);
    simde__m128i bytes = simde_mm_packs_epi16(halves, halves);
#endif
    memcpy(to, &bytes, WEFT_WIDE_LANES);
}

/// Stores the low 16 bits of each word of each key, and returns a lane with a high bit set for each
/// key that loses by that.
MODULE_INLINE weft_uw store_short_keys(grid_short_key *to, const weft_uw key[4]) {
    weft_fw packed[2];
    lanes_interleave((weft_fw)((key[0] & UINT16_MAX) | key[1] << 16),
                     (weft_fw)((key[2] & UINT16_MAX) | key[3] << 16), packed);
    lanes_store(to, (weft_uw)packed[0]);
    lanes_store(to + WEFT_WIDE_LANES / 2, (weft_uw)packed[1]);
    const uint32_t bias = -INT16_MIN;
    return (key[0] + bias) | (key[1] + bias) | (key[2] + bias) | (key[3] + bias);
}

MODULE_INLINE grid_bounds find_bounds(const grid_short_key *keys, size_t count) {
    enum { STEP = WEFT_WIDE_LANES / 2 };
    lane_register low = (lane_register)lanes_load(keys), high = low;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i += STEP) {
        low = LANE_OP(min_epi16)(low, (lane_register)lanes_load(keys + i));
        high = LANE_OP(max_epi16)(high, (lane_register)lanes_load(keys + i));
    }
    grid_bounds bounds = GRID_NO_BOUNDS;
#pragma GCC unroll 8
    for (size_t i = 0; i < STEP; i++)
        bounds =
            grid_join_bounds(bounds, (grid_bounds){((lane_pairs)low)[i], ((lane_pairs)high)[i]});
    return bounds;
}

/// The first `count` fields of a register of points.
MODULE_INLINE void load_fields(const grid_lanes *lanes, size_t first, size_t count,
                               weft_fw *fields) {
#pragma GCC unroll 8
    for (size_t f = 0; f < count; f++)
        fields[f] = weft_fw_load((const float *)lanes->of[f] + first);
}

MODULE_INLINE void store_points(const weft_fw fields[8], grid_unsorted *to) {
#if WEFT_WIDE_LANES == 16
    // Three rounds of interleaving transpose eight rows.
    weft_fw twos[8], fours[8], points[8];
#pragma GCC unroll 4
    for (size_t k = 0; k < 4; k++) lanes_interleave(fields[k], fields[k + 4], twos + 2 * k);
#pragma GCC unroll 4
    for (size_t k = 0; k < 4; k++) lanes_interleave(twos[k], twos[k + 4], fours + 2 * k);
#pragma GCC unroll 4
    for (size_t k = 0; k < 4; k++) lanes_interleave(fours[k], fours[k + 4], points + 2 * k);
#pragma GCC unroll 8
    for (size_t k = 0; k < 8; k++) weft_fw_store((float *)&to[2 * k], points[k]);
#else
    weft_fw low[4], high[4];
    lanes_transpose(fields, low);
    lanes_transpose(fields + 4, high);
#pragma GCC unroll 4
    for (size_t k = 0; k < 4; k++) {
#if WEFT_WIDE_LANES == 8
        weft_fw_store((float *)&to[k], simde_mm256_permute2f128_ps(low[k], high[k], 0x20));
        weft_fw_store((float *)&to[k + 4], simde_mm256_permute2f128_ps(low[k], high[k], 0x31));
#else
        weft_fw_store((float *)&to[k], low[k]);
        weft_fw_store(to[k].values, high[k]);
#endif
    }
#endif
}

/// Stores the short keys. Leaves the whole keys in `keys`, and in `bands` zero for each finite
/// point and GRID_NO_BAND for the others. False if a short key is not exact.
MODULE_INLINE bool store_keys(const weft_grid *grid, const grid_lanes *lanes, size_t count,
                              grid_destination to, weft_uw (*keys)[4], weft_iw *bands) {
    const lane_axes axes = lanes_axes(grid);
    weft_uw lost = {0};
    for (size_t i = 0; i < count; i += WEFT_WIDE_LANES, keys++) {
        weft_fw fields[4];
        weft_uw key[4];
        load_fields(lanes, i, 4, fields);
        // The points are stored last, by when their cache lines have come.
#pragma GCC unroll 8
        for (size_t k = 0; k < WEFT_WIDE_LANES; k += MODULE_ALIGN / sizeof *to.points)
            __builtin_prefetch(&to.points[i + k], 1);
        // Zero times a finite number is zero, and times any other is NaN.
        weft_mw left_out = 0 * fields[0] * fields[1] * fields[2] != 0;
        lanes_locate(&axes, fields, key);
#pragma GCC unroll 4
        for (size_t k = 0; k < 4; k++) (*keys)[k] = key[k];
        lost |= store_short_keys(to.short_keys + i, key) & ~(weft_uw)left_out;
        *bands++ = left_out & GRID_NO_BAND;
    }
    return weft_mw_bits(lost >> 16 != 0) == 0;
}

// Short loops, since one long one runs out of registers.
bool WEFT_KERNEL(wm_grid_store)(const weft_grid *grid, const grid_lanes *from, uint32_t count,
                                const grid_destination *destination, grid_bounds *bounds) {
    const grid_lanes lanes = *from;
    const grid_destination to = *destination;
    const uint32_t band_bits = grid_bits_for(grid->cut.band_count);
    assert(count > 0 && count <= GRID_PUT_RUN && count % GRID_PADDING == 0);
    assert(band_bits == 0 || grid->desc.sums_only);
    weft_uw keys[GRID_PUT_RUN / WEFT_WIDE_LANES][4];
    weft_iw bands[GRID_PUT_RUN / WEFT_WIDE_LANES];
    bool exact = store_keys(grid, &lanes, count, to, keys, bands);
    for (size_t i = 0; i < count; i += WEFT_WIDE_LANES) {
        weft_iw band = bands[i / WEFT_WIDE_LANES];
        if (band_bits > 0)
            band |= (weft_iw)(lanes_shard_hash(keys[i / WEFT_WIDE_LANES]) >> (32 - band_bits));
        store_bytes(to.band_of + i, band);
    }
    *bounds = find_bounds(to.short_keys, count);
    for (size_t i = 0; i < count; i += WEFT_WIDE_LANES) {
        weft_fw fields[8];
        load_fields(&lanes, i, 8, fields);
        store_points(fields, to.points + i);
    }
    return exact;
}
