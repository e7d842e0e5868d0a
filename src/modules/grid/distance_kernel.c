// Finds which of a query's candidates are within its radius. Compiled once for each instruction
// set.
#include "arrays.h"

#include <weft/simd.h>

/// An axis with no bounds has a wrap of zero, which changes nothing.
MODULE_INLINE weft_f8 short_way(weft_f8 offset, float wrap) {
    weft_f8 zero = weft_f8_splat(0);
    weft_m8 over = weft_f8_lt(weft_f8_splat(wrap / 2), offset);
    weft_m8 under = weft_f8_lt(offset, weft_f8_splat(-wrap / 2));
    weft_f8 back = weft_f8_select(under, weft_f8_splat(-wrap), zero);
    return weft_f8_sub(offset, weft_f8_select(over, weft_f8_splat(wrap), back));
}

MODULE_INLINE uint64_t measure(const weft_grid *grid, grid_candidates *restrict candidates,
                               bool crosses) {
    const float *wrap = grid->desc.wrap, *positions = grid->at.points->position;
    weft_v8 centre =
        weft_v8_splat(candidates->centre[0], candidates->centre[1], candidates->centre[2]);
    uint64_t within = 0;
    for (uint32_t i = 0; i < candidates->count; i += WEFT_LANES) {
        weft_f8 at[4];
        weft_f8_gather_records(positions, sizeof(weft_grid_point), candidates->points + i, at);
        weft_v8 offset = weft_v8_sub((weft_v8){at[0], at[1], at[2]}, centre);
        if (crosses)
            offset = (weft_v8){short_way(offset.x, wrap[0]), short_way(offset.y, wrap[1]),
                               short_way(offset.z, wrap[2])};
        weft_f8 squared = weft_v8_dot(offset, offset);
        weft_v8_store(candidates->offsets[0] + i, candidates->offsets[1] + i,
                      candidates->offsets[2] + i, offset);
        weft_f8_store(candidates->squared + i, squared);
        within |=
            (uint64_t)weft_m8_bits(weft_f8_le(squared, weft_f8_splat(candidates->radius_squared)))
            << i;
    }
    return candidates->count < GRID_CANDIDATES ? within & ((UINT64_C(1) << candidates->count) - 1)
                                               : within;
}

uint64_t WEFT_KERNEL(wm_grid_measure)(const weft_grid *grid, grid_candidates *restrict candidates) {
    return candidates->crosses ? measure(grid, candidates, true) : measure(grid, candidates, false);
}
