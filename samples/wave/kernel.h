// The wave's inner loop, in each of its builds.
#ifndef SAMPLES_WAVE_KERNEL_H
#define SAMPLES_WAVE_KERNEL_H

#include <weft/isa.h>

/// y = sin(phase + x + z), for `count` rows and the padding after them.
WEFT_KERNEL_DECLARE(void, wave_lift,
                    (const float *x, float *y, const float *z, uint32_t count, float phase));

#endif
