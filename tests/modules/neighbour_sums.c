// A kernel over a batch of neighbours. Compiled once for each instruction set.
#include "neighbour_sums.h"

#include <weft/neighbours_wide.h>

void WEFT_KERNEL(sum_by_walking)(const weft_grid_batch *batch, void *all) {
    for (uint32_t first = 0; first < batch->count; first += WEFT_WIDE_LANES) {
        weft_vw offset = weft_vw_splat(0, 0, 0);
        weft_fw weighted = weft_fw_splat(0);
        uint32_t numbers[WEFT_WIDE_LANES] = {0};
        weft_grid_walk w = weft_grid_walk_begin(batch, first);
        while (weft_grid_walk_next(&w)) {
            offset = weft_vw_add(offset, w.offset);
            weighted += w.values[1] * w.distance_squared;
            for (uint32_t i = 0; i < WEFT_WIDE_LANES; i++)
                numbers[i] += batch->points[w.at[i]].number & (uint32_t)w.active[i];
        }
        for (uint32_t i = 0; i < WEFT_WIDE_LANES && first + i < batch->count; i++) {
            uint32_t number = batch->points[batch->centres[first + i]].number;
            neighbour_sums *sums = (neighbour_sums *)all + number;
            *sums = (neighbour_sums){number,
                                     sums->visits + 1,
                                     w.centre_values[1][i],
                                     (uint32_t)w.count[i],
                                     numbers[i],
                                     {offset.x[i], offset.y[i], offset.z[i]},
                                     weighted[i]};
        }
    }
}
