// Every operation of weft/wide.h over arrays of WIDE floats, once for each instruction set.
#ifndef TESTS_WIDE_KERNEL_H
#define TESTS_WIDE_KERNEL_H

#include "lanes.h"

enum { WIDE = WEFT_WIDE_LANES_MAX };

typedef struct wide_case {
    float a[3][WIDE], b[3][WIDE];
    const float *table; ///< Records of five floats.
    uint32_t index[WIDE];
    const uint64_t *enabled;
    uint32_t count, row;
} wide_case;

/// What lane_kernels gives for eight lanes. The operations on one or two floats take the x axes.
typedef struct wide_results {
    float applied[OP_COUNT][WIDE];
    int32_t ints[WIDE];
    float gathered[WIDE], records[4][WIDE];
    float sum[3][WIDE], difference[3][WIDE], cross[3][WIDE], unit[3][WIDE], facing[3][WIDE];
    float loaded[WIDE], stored[WIDE];
    uint32_t row_bits;
} wide_results;

WEFT_KERNEL_DECLARE(uint32_t, wide_lanes, (void));
WEFT_KERNEL_DECLARE(void, wide_run, (const wide_case *in, wide_results *out));

#endif
