// Every operation of weft/simd.h behind plain arrays, once for each instruction set.
#ifndef TESTS_LANES_H
#define TESTS_LANES_H

#include "support/isa.h"

#include <string.h>
#include <weft/isa.h>
#include <weft/random.h>

enum { LANES = 8 };

typedef enum lane_op {
    OP_ADD,
    OP_SUB,
    OP_MUL,
    OP_DIV,
    OP_MIN,
    OP_MAX,
    OP_ABS,
    OP_SQRT,
    OP_FLOOR,
    OP_LT, // The comparisons give 1 or 0.
    OP_LE,
    OP_EQ,
    OP_DIFFERS,   // a < b or b < a
    OP_UNORDERED, // neither a <= b nor b <= a
    OP_SIN,
    OP_COS,
    OP_EXP,
    OP_LOG,
    OP_POW,
    OP_ATAN2,
    OP_COUNT
} lane_op;

typedef struct lane_folds {
    float sum, least, greatest;
} lane_folds;

/// Eight three-vectors, by axis and then lane.
typedef struct lane_vectors {
    float axis[3][LANES];
} lane_vectors;

typedef struct lane_geometry {
    lane_vectors sum, difference, cross, unit;
    lane_vectors facing; ///< a where dot(a, b) > 0, and otherwise (1, 2, 3).
    float dot[LANES];
} lane_geometry;

typedef struct lane_rows {
    uint32_t bits;
    float loaded[LANES];
} lane_rows;

typedef struct lane_kernels {
    void (*apply)(lane_op op, const float *a, const float *b, float *out);
    void (*to_ints)(const float *from, int32_t *to);
    void (*gather)(const float *table, const uint32_t *index, float *out);
    void (*gather_records)(const float *table, size_t stride, const uint32_t *index, float *out);
    lane_folds (*fold)(const float *from);
    lane_geometry (*geometry)(const lane_vectors *a, const lane_vectors *b);
    /// Loads `values` under the row mask, then stores -1 over them under it.
    lane_rows (*mask_rows)(const uint64_t *enabled, uint32_t count, uint32_t row, float *values);
} lane_kernels;

WEFT_KERNEL_DECLARE(const lane_kernels *, lanes, (void));

static inline const lane_kernels *lanes_for(weft_isa isa) {
    return WEFT_KERNEL_PICK_WIDE(lanes, isa)();
}

static inline uint32_t float_bits(float x) {
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

static inline float bits_float(uint32_t bits) {
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/// Input `i` of an endless list. Its first SPECIAL_INPUTS are the edge cases, both signs of each;
/// then come any bits at all and everyday sizes, sixteen at a time.
enum { SPECIAL_INPUTS = 56 };
float lane_input(uint32_t i, uint32_t stream);

/// Eight pairs of inputs. The first groups hold every pair of edge cases.
void lane_pairs(uint32_t group, float a[LANES], float b[LANES]);

#endif
