// Finds which of a query's candidates are within its radius. Compiled once for each instruction
// set.
#include "arrays.h"

#include <weft/wide.h>

/// An axis with no bounds has a wrap of zero, which changes nothing.
MODULE_INLINE weft_fw short_way(weft_fw offset, float wrap) {
    weft_fw zero = weft_fw_splat(0);
    weft_mw over = offset > wrap / 2;
    weft_mw under = offset < -wrap / 2;
    weft_fw back = weft_fw_select(under, weft_fw_splat(-wrap), zero);
    return offset - weft_fw_select(over, weft_fw_splat(wrap), back);
}

MODULE_INLINE uint64_t measure(const weft_grid *grid, grid_candidates *restrict candidates,
                               bool crosses) {
    const float *wrap = grid->desc.wrap, *positions = grid->at.points->position;
    weft_vw centre =
        weft_vw_splat(candidates->centre[0], candidates->centre[1], candidates->centre[2]);
    uint64_t within = 0;
    for (uint32_t i = 0; i < candidates->count; i += WEFT_WIDE_LANES) {
        weft_fw at[4];
        weft_fw_gather_records(positions, sizeof(weft_grid_point), candidates->points + i, at);
        weft_vw offset = weft_vw_sub((weft_vw){at[0], at[1], at[2]}, centre);
        if (crosses)
            offset = (weft_vw){short_way(offset.x, wrap[0]), short_way(offset.y, wrap[1]),
                               short_way(offset.z, wrap[2])};
        weft_fw squared = weft_vw_dot(offset, offset);
        weft_vw_store(candidates->offsets[0] + i, candidates->offsets[1] + i,
                      candidates->offsets[2] + i, offset);
        weft_fw_store(candidates->squared + i, squared);
        within |= (uint64_t)weft_mw_bits(squared <= candidates->radius_squared) << i;
    }
    return candidates->count < GRID_CANDIDATES ? within & ((UINT64_C(1) << candidates->count) - 1)
                                               : within;
}

uint64_t WEFT_KERNEL(wm_grid_measure)(const weft_grid *grid, grid_candidates *restrict candidates) {
    return candidates->crosses ? measure(grid, candidates, true) : measure(grid, candidates, false);
}
