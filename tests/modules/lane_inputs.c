// The floats that vector operations and elementary functions are tried on.
#include "lanes.h"

#include <float.h>
#include <math.h>

static const float specials[SPECIAL_INPUTS / 2] = {0,           0x1p-149f,
                                                   0x1.8p-130f, FLT_MIN,
                                                   1e-20f,      0.3f,
                                                   0.5f,        0x1.fffffep-1f,
                                                   1,           0x1.000002p0f,
                                                   1.5f,        1.57079633f,
                                                   2,           3,
                                                   3.14159265f, 88.7228317f,
                                                   88.7228394f, 103.9f,
                                                   8192,        8192.001f,
                                                   8388607.5f,  8388609,
                                                   0x1p24f,     0x1.fffffep30f,
                                                   0x1p31f,     FLT_MAX,
                                                   INFINITY,    NAN};

float lane_input(uint32_t i, uint32_t stream) {
    if (i < SPECIAL_INPUTS) return i % 2 ? -specials[i / 2] : specials[i / 2];
    weft_random_key key = {.entity = i, .stream = stream};
    if (i / 16 % 2) return bits_float((uint32_t)weft_random_bits(key));
    return (weft_random_uniform(key) - 0.4f) * (i / 32 % 2 ? 200.0f : 7.0f);
}

void lane_pairs(uint32_t group, float a[LANES], float b[LANES]) {
    for (uint32_t lane = 0; lane < LANES; lane++) {
        uint32_t i = group * LANES + lane;
        bool special = i < SPECIAL_INPUTS * SPECIAL_INPUTS;
        a[lane] = lane_input(special ? i % SPECIAL_INPUTS : i, 0);
        b[lane] = lane_input(special ? i / SPECIAL_INPUTS : i, 1);
    }
}
