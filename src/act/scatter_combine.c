// The loops that combine scattered values, one for each scalar and way.
#include "act/acts.h"

#include <math.h>

// A field of a packed struct may be unaligned.
#define DEFINE_COMBINER(name, type, result)                                                        \
    static void name(char *const *places, const char *values, size_t stride, uint32_t count) {     \
        for (uint32_t i = 0; i < count; i++, values += stride) {                                   \
            type held, value;                                                                      \
            memcpy(&held, places[i], sizeof held);                                                 \
            memcpy(&value, values, sizeof value);                                                  \
            held = (type)(result);                                                                 \
            memcpy(places[i], &held, sizeof held);                                                 \
        }                                                                                          \
    }

#define DEFINE_ORDERED(suffix, type, lowest, highest)                                              \
    DEFINE_COMBINER(min_##suffix, type, value < held ? value : held)                               \
    DEFINE_COMBINER(max_##suffix, type, value > held ? value : held)                               \
    static const type constants_##suffix[] = {1, lowest, highest};

// Signed integers are added as unsigned ones, which wrap.
#define DEFINE_INTEGERS(bits)                                                                      \
    DEFINE_COMBINER(add_##bits, uint##bits##_t, held + value)                                      \
    DEFINE_COMBINER(or_##bits, uint##bits##_t, held | value)                                       \
    DEFINE_ORDERED(u##bits, uint##bits##_t, 0, UINT##bits##_MAX)                                   \
    DEFINE_ORDERED(i##bits, int##bits##_t, INT##bits##_MIN, INT##bits##_MAX)

DEFINE_INTEGERS(8)
DEFINE_INTEGERS(16)
DEFINE_INTEGERS(32)
DEFINE_INTEGERS(64)
DEFINE_COMBINER(add_float, float, held + value)
DEFINE_COMBINER(add_double, double, held + value)
DEFINE_ORDERED(float, float, -INFINITY, INFINITY)
DEFINE_ORDERED(double, double, -(double)INFINITY, (double)INFINITY)

typedef struct number_type {
    weft_scalar scalar;
    const void *constants;                         // 1, the lowest and the highest
    wf_combine_fn *combiners[WEFT_COMBINE_OR + 1]; // by weft_combine
} number_type;

// clang-format off
#define INTEGER(scalar, sign, bits)                                                                \
    {scalar, constants_##sign##bits, {add_##bits, min_##sign##bits, max_##sign##bits, or_##bits}}
static const number_type NUMBERS[] = {
    INTEGER(WEFT_U8, u, 8),   INTEGER(WEFT_I8, i, 8),
    INTEGER(WEFT_U16, u, 16), INTEGER(WEFT_I16, i, 16),
    INTEGER(WEFT_U32, u, 32), INTEGER(WEFT_I32, i, 32),
    INTEGER(WEFT_U64, u, 64), INTEGER(WEFT_I64, i, 64),
    {WEFT_F32, constants_float, {add_float, min_float, max_float}},
    {WEFT_F64, constants_double, {add_double, min_double, max_double}},
};
// clang-format on

static const number_type *number_of(weft_scalar scalar) {
    for (uint32_t i = 0; i < WF_COUNT(NUMBERS); i++)
        if (NUMBERS[i].scalar == scalar) return &NUMBERS[i];
    return NULL;
}

wf_combine_fn *wf_combiner(weft_scalar scalar, weft_combine combine) {
    const number_type *number = number_of(scalar);
    return number && combine <= WEFT_COMBINE_OR ? number->combiners[combine] : NULL;
}

void wf_scalar_constants(weft_scalar scalar, weft_combine combine, void *one, void *identity) {
    const number_type *number = number_of(scalar);
    assert(number);
    const char *constants = number->constants;
    size_t size = WEFT_SCALAR_SIZE(scalar);
    memcpy(one, constants, size);
    memset(identity, 0, size);
    if (combine == WEFT_COMBINE_MAX) memcpy(identity, constants + size, size);
    if (combine == WEFT_COMBINE_MIN) memcpy(identity, constants + 2 * size, size);
}
