// The arithmetic of key.h for one register of points: eight with AVX2, and four elsewhere.
//
// The grid's kernels need integer lanes and transposes, which weft/simd.h does not offer.
#ifndef WEFT_MODULES_GRID_LANES_H
#define WEFT_MODULES_GRID_LANES_H

#include "key.h"

#include <weft/simd.h>

#ifdef __AVX2__
#include <simde/x86/avx2.h>
#define LANE_COUNT 8
#define LANE_OP(operation) simde_mm256_##operation
typedef simde__m256i lane_register;
#else
#define LANE_COUNT 4
#define LANE_OP(operation) simde_mm_##operation
typedef simde__m128i lane_register;
#endif

typedef float lane_floats __attribute__((vector_size(4 * LANE_COUNT)));
typedef int32_t lane_ints __attribute__((vector_size(4 * LANE_COUNT)));
typedef uint32_t lane_words __attribute__((vector_size(4 * LANE_COUNT)));
typedef uint64_t lane_pairs __attribute__((vector_size(4 * LANE_COUNT))); ///< Two lanes in each.

/// Transposes four rows of four floats: in a wide register, one such square in each half.
MODULE_INLINE void lanes_transpose(const lane_floats in[4], lane_floats out[4]) {
    lane_floats first_low = LANE_OP(unpacklo_ps)(in[0], in[1]);
    lane_floats first_high = LANE_OP(unpackhi_ps)(in[0], in[1]);
    lane_floats second_low = LANE_OP(unpacklo_ps)(in[2], in[3]);
    lane_floats second_high = LANE_OP(unpackhi_ps)(in[2], in[3]);
    out[0] = LANE_OP(shuffle_ps)(first_low, second_low, 0x44);
    out[1] = LANE_OP(shuffle_ps)(first_low, second_low, 0xee);
    out[2] = LANE_OP(shuffle_ps)(first_high, second_high, 0x44);
    out[3] = LANE_OP(shuffle_ps)(first_high, second_high, 0xee);
}

/// The grid's `edge` and `top`, in every lane.
typedef struct lane_axes {
    lane_floats edge[3], top[3];
} lane_axes;

MODULE_INLINE lane_axes lanes_axes(const weft_grid *grid) {
    float edge[4], top[4];
    simde_mm_storeu_ps(edge, grid->edge);
    simde_mm_storeu_ps(top, grid->top);
    lane_axes axes;
    for (size_t axis = 0; axis < 3; axis++) {
        axes.edge[axis] = LANE_OP(set1_ps)(edge[axis]);
        axes.top[axis] = LANE_OP(set1_ps)(top[axis]);
    }
    return axes;
}

/// As grid_locate, from a position and a layer's bits to the four words of a key.
MODULE_INLINE void lanes_locate(const lane_axes *axes, const lane_floats fields[4],
                                lane_words key[4]) {
#pragma GCC unroll 3
    for (size_t axis = 0; axis < 3; axis++) {
        lane_floats scaled = fields[axis] / axes->edge[axis];
        scaled = LANE_OP(max_ps)(scaled, LANE_OP(set1_ps)(-GRID_LIMIT));
        scaled = LANE_OP(min_ps)(scaled, axes->top[axis]);
#ifdef __AVX2__
        key[axis] = (lane_words)simde_mm256_cvttps_epi32(simde_mm256_floor_ps(scaled));
#else
        lane_ints whole = __builtin_convertvector(scaled, lane_ints);
        key[axis] = (lane_words)(whole + (__builtin_convertvector(whole, lane_floats) > scaled));
#endif
    }
    key[3] = (lane_words)fields[3];
}

/// The low 32 bits of each pair times those of `factor`, in full.
MODULE_INLINE lane_pairs lanes_multiply(lane_pairs pairs, uint64_t factor) {
    lane_pairs factors = (lane_pairs){0} + factor;
    return (lane_pairs)LANE_OP(mul_epu32)((lane_register)pairs, (lane_register)factors);
}

/// Half of lanes_shard_hash: it reads and fills the low lane of each pair.
MODULE_INLINE lane_pairs lanes_hash_pairs(lane_pairs x, lane_pairs y, lane_pairs z,
                                          lane_pairs layer) {
    lane_pairs high = lanes_multiply(x, GRID_HASH_XY >> 32) + lanes_multiply(y, GRID_HASH_XY) +
                      lanes_multiply(z, GRID_HASH_Z_LAYER >> 32) +
                      lanes_multiply(layer, GRID_HASH_Z_LAYER);
    lane_pairs hash =
        lanes_multiply(x, GRID_HASH_XY) + lanes_multiply(z, GRID_HASH_Z_LAYER) + (high << 32);
    hash ^= hash >> GRID_SHARD_SHIFT;
    return (lanes_multiply(hash, GRID_SHARD_MIX) >> 32) +
           lanes_multiply(hash, GRID_SHARD_MIX >> 32) + lanes_multiply(hash >> 32, GRID_SHARD_MIX);
}

/// The high half of the hash in grid_shard_of, for a grid of sums. Its top bits are the shard.
MODULE_INLINE lane_words lanes_shard_hash(const lane_words key[4]) {
    lane_pairs x = (lane_pairs)key[0], y = (lane_pairs)key[1];
    lane_pairs z = (lane_pairs)key[2], layer = (lane_pairs)key[3];
    lane_pairs even = lanes_hash_pairs(x, y, z, layer);
    lane_pairs odd = lanes_hash_pairs(x >> 32, y >> 32, z >> 32, layer >> 32);
    return (lane_words)((even & UINT32_MAX) | odd << 32);
}

#endif
