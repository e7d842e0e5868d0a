// The wave's inner loop, compiled once for each instruction set.
#include "kernel.h"

#include <weft/simd.h>

void WEFT_KERNEL(wave_lift)(const float *x, float *y, const float *z, uint32_t count, float phase) {
    for (uint32_t i = 0; i < count; i += WEFT_LANES) {
        weft_f8 place = weft_f8_add(weft_f8_load(x + i), weft_f8_load(z + i));
        weft_f8_store(y + i, weft_f8_sin(weft_f8_add(place, weft_f8_splat(phase))));
    }
}
