// The kernels of lanes.h. This file is compiled once for each instruction set.
#include "lanes.h"

#include <weft/simd.h>

static weft_f8 truth(weft_m8 mask) {
    return weft_f8_select(mask, weft_f8_splat(1), weft_f8_splat(0));
}

static weft_f8 evaluate(lane_op op, weft_f8 a, weft_f8 b) {
    switch (op) {
    case OP_ADD: return weft_f8_add(a, b);
    case OP_SUB: return weft_f8_sub(a, b);
    case OP_MUL: return weft_f8_mul(a, b);
    case OP_DIV: return weft_f8_div(a, b);
    case OP_MIN: return weft_f8_min(a, b);
    case OP_MAX: return weft_f8_max(a, b);
    case OP_ABS: return weft_f8_abs(a);
    case OP_SQRT: return weft_f8_sqrt(a);
    case OP_FLOOR: return weft_f8_floor(a);
    case OP_LT: return truth(weft_f8_lt(a, b));
    case OP_LE: return truth(weft_f8_le(a, b));
    case OP_EQ: return truth(weft_f8_eq(a, b));
    case OP_DIFFERS: return truth(weft_m8_or(weft_f8_lt(a, b), weft_f8_lt(b, a)));
    case OP_UNORDERED:
        return truth(weft_m8_and(weft_m8_not(weft_f8_le(a, b)), weft_m8_not(weft_f8_le(b, a))));
    case OP_SIN: return weft_f8_sin(a);
    case OP_COS: return weft_f8_cos(a);
    case OP_EXP: return weft_f8_exp(a);
    case OP_LOG: return weft_f8_log(a);
    case OP_POW: return weft_f8_pow(a, b);
    default: return weft_f8_atan2(a, b);
    }
}

static void apply(lane_op op, const float *a, const float *b, float *out) {
    weft_f8_store(out, evaluate(op, weft_f8_load(a), weft_f8_load(b)));
}

static void to_ints(const float *from, int32_t *to) {
    weft_f8_store_ints(to, weft_f8_load(from));
}

static void gather(const float *table, const uint32_t *index, float *out) {
    weft_f8_store(out, weft_f8_gather(table, index));
}

static void gather_records(const float *table, size_t stride, const uint32_t *index, float *out) {
    weft_f8 floats[4];
    weft_f8_gather_records(table, stride, index, floats);
    for (size_t k = 0; k < 4; k++) weft_f8_store(out + k * LANES, floats[k]);
}

static lane_folds fold(const float *from) {
    weft_f8 x = weft_f8_load(from);
    return (lane_folds){weft_f8_sum(x), weft_f8_least(x), weft_f8_greatest(x)};
}

static void put(lane_vectors *to, weft_v8 v) {
    weft_v8_store(to->axis[0], to->axis[1], to->axis[2], v);
}

static lane_geometry geometry(const lane_vectors *first, const lane_vectors *second) {
    weft_v8 a = weft_v8_load(first->axis[0], first->axis[1], first->axis[2]);
    weft_v8 b = weft_v8_load(second->axis[0], second->axis[1], second->axis[2]);
    weft_f8 dot = weft_v8_dot(a, b);
    lane_geometry out;
    put(&out.sum, weft_v8_add(a, b));
    put(&out.difference, weft_v8_sub(a, b));
    put(&out.cross, weft_v8_cross(a, b));
    put(&out.unit, weft_v8_normalise(a));
    put(&out.facing, weft_v8_select(weft_f8_lt(weft_f8_splat(0), dot), a, weft_v8_splat(1, 2, 3)));
    weft_f8_store(out.dot, dot);
    return out;
}

static lane_rows mask_rows(const uint64_t *enabled, uint32_t count, uint32_t row, float *values) {
    weft_m8 mask = weft_m8_rows(enabled, count, row);
    lane_rows out = {.bits = weft_m8_bits(mask)};
    weft_f8_store(out.loaded, weft_f8_load_masked(values, mask));
    weft_f8_store_masked(values, weft_f8_splat(-1), mask);
    return out;
}

const lane_kernels *WEFT_KERNEL(lanes)(void) {
    static const lane_kernels kernels = {apply, to_ints,  gather,   gather_records,
                                         fold,  geometry, mask_rows};
    return &kernels;
}
