// A kernel that is built for three widths as docs/vector.md says, with its program in the baseline.
#include <weft/wide.h>

WEFT_KERNEL_DECLARE(void, sines, (float *values));

void WEFT_KERNEL(sines)(float *values) {
    for (int i = 0; i < WEFT_WIDE_LANES_MAX; i += WEFT_WIDE_LANES)
        weft_fw_store(values + i, weft_fw_sin(weft_fw_load(values + i) * 0.3f + 0.7f));
}

#if !defined(WEFT_KERNEL_AVX2) && !defined(WEFT_KERNEL_AVX512)
int main(void) {
    float values[WEFT_WIDE_LANES_MAX];
    for (int i = 0; i < WEFT_WIDE_LANES_MAX; i++) values[i] = (float)i;
    WEFT_KERNEL_PICK_WIDE(sines, WEFT_ISA_AUTO)(values);
    for (int i = 0; i < WEFT_WIDE_LANES_MAX; i++)
        if (values[i] != weft_sin((float)i * 0.3f + 0.7f)) return 1;
    return 0;
}
#endif
