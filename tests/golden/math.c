// Pins the bits of vector operations, elementary functions and random draws. Saved games and
// replays depend on them, so they must hold with every compiler, processor and later release.
#include "modules/lanes.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <weft/math.h>
#include <xxhash.h>

enum { GROUPS = 4000 };

/// Treats all NaNs alike, as the world's hash does.
static uint64_t mix(uint64_t hash, const float *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint32_t bits = isnan(values[i]) ? 0x7fc00000 : float_bits(values[i]);
        hash = XXH64(&bits, sizeof bits, hash);
    }
    return hash;
}

static uint64_t hash_operations(weft_isa isa, lane_op first, lane_op end) {
    uint64_t hash = 0;
    for (uint32_t group = 0; group < GROUPS; group++) {
        float a[LANES], b[LANES], out[LANES];
        lane_pairs(group, a, b);
        for (lane_op op = first; op < end; op++) {
            lanes_for(isa)->apply(op, a, b, out);
            hash = mix(hash, out, LANES);
        }
    }
    return hash;
}

static uint64_t hash_scalar_functions(void) {
    uint64_t hash = 0;
    for (uint32_t group = 0; group < GROUPS; group++) {
        float a[LANES], b[LANES], out[6][LANES];
        lane_pairs(group, a, b);
        for (int i = 0; i < LANES; i++) {
            out[0][i] = weft_sin(a[i]);
            out[1][i] = weft_cos(a[i]);
            out[2][i] = weft_exp(a[i]);
            out[3][i] = weft_log(a[i]);
            out[4][i] = weft_pow(a[i], b[i]);
            out[5][i] = weft_atan2(a[i], b[i]);
        }
        for (int function = 0; function < 6; function++) hash = mix(hash, out[function], LANES);
    }
    return hash;
}

static uint64_t hash_across_lanes(weft_isa isa) {
    const lane_kernels *lanes = lanes_for(isa);
    uint64_t hash = 0;
    for (uint32_t group = 0; group < GROUPS; group++) {
        lane_vectors a, b;
        for (uint32_t axis = 0; axis < 3; axis++)
            lane_pairs(group + axis, a.axis[axis], b.axis[axis]);
        lane_geometry geometry = lanes->geometry(&a, &b);
        for (int axis = 0; axis < 3; axis++)
            hash =
                mix(mix(hash, geometry.cross.axis[axis], LANES), geometry.unit.axis[axis], LANES);
        lane_folds folds = lanes->fold(a.axis[0]);
        hash = mix(hash, (float[]){folds.sum, folds.least, folds.greatest}, 3);
        int32_t whole[LANES];
        lanes->to_ints(a.axis[0], whole);
        uint64_t enabled = weft_random_bits((weft_random_key){.step = group});
        lane_rows rows = lanes->mask_rows(&enabled, group % 65, group % 7 * LANES, b.axis[0]);
        hash = XXH64(whole, sizeof whole, hash + rows.bits);
        hash = mix(mix(hash, rows.loaded, LANES), b.axis[0], LANES);
    }
    return hash;
}

static uint64_t hash_draws(void) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < GROUPS; i++) {
        weft_random_key key = {hash, i, ~hash, i % 5};
        hash = weft_random_bits(key) + weft_random_below(key, i * 1000003);
        float draws[] = {weft_random_uniform(key), weft_random_normal(key),
                         weft_random_exponential(key)};
        hash = mix(hash, draws, 3);
    }
    return hash;
}

static int differs(const char *name, weft_isa isa, uint64_t hash, uint64_t golden) {
    if (hash == golden) return 0;
    printf("%s, isa %d: 0x%016" PRIx64 ", not 0x%016" PRIx64 "\n", name, isa, hash, golden);
    return 1;
}

int main(void) {
    const uint64_t functions = 0xe79db965e462ad50;
    int wrong = differs("draws", WEFT_ISA_BASELINE, hash_draws(), 0xfc623875f4bdcff8);
    wrong += differs("scalar functions", WEFT_ISA_BASELINE, hash_scalar_functions(), functions);
    FOR_EACH_ISA(isa) {
        wrong += differs("functions", isa, hash_operations(isa, OP_SIN, OP_COUNT), functions);
        wrong += differs("arithmetic", isa, hash_operations(isa, 0, OP_SIN), 0x1e67bf4b651d972f);
        wrong += differs("across lanes", isa, hash_across_lanes(isa), 0xcc7befaf344c4ad0);
    }
    return wrong != 0;
}
