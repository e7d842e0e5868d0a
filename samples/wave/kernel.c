// The wave's inner loop, compiled once for each instruction set.
#include "kernel.h"

#include <weft/wide.h>

void WEFT_KERNEL(wave_lift)(const float *x, float *y, const float *z, uint32_t count, float phase) {
    for (uint32_t i = 0; i < count; i += WEFT_WIDE_LANES)
        weft_fw_store(y + i, weft_fw_sin(weft_fw_load(x + i) + weft_fw_load(z + i) + phase));
}
