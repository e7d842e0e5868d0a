// A user's kernel file, compiled once for each instruction set.
#include "drift.h"

#include <weft/simd.h>

void WEFT_KERNEL(drift)(weft_batch *batch) {
    float *metres = &WEFT_COLUMN(batch, Height, 0)->metres;
    for (uint32_t i = 0; i < batch->count; i += WEFT_LANES)
        weft_f8_store(metres + i, weft_f8_add(weft_f8_load(metres + i), weft_f8_splat(batch->dt)));
}
