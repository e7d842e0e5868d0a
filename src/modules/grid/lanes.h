// The arithmetic of key.h for one register of points: sixteen, eight or four.
//
// The grid's kernels need shuffles, and integers of 16 and 64 bits, which weft/wide.h does not
// offer.
#ifndef WEFT_MODULES_GRID_LANES_H
#define WEFT_MODULES_GRID_LANES_H

#include "key.h"

#include <weft/wide.h>

#if WEFT_WIDE_LANES == 16
#define LANE_OP(operation) _mm512_##operation
typedef __m512i lane_register;
#elif WEFT_WIDE_LANES == 8
#include <simde/x86/avx2.h>
#define LANE_OP(operation) simde_mm256_##operation
typedef simde__m256i lane_register;
#else
#define LANE_OP(operation) simde_mm_##operation
typedef simde__m128i lane_register;
#endif

typedef uint64_t lane_pairs __attribute__((vector_size(sizeof(weft_uw)))); ///< Two lanes in each.

MODULE_INLINE weft_uw lanes_load(const void *from) {
    weft_uw words;
    memcpy(&words, from, sizeof words);
    return words;
}

MODULE_INLINE void lanes_store(void *to, weft_uw words) {
    memcpy(to, &words, sizeof words);
}

/// Lanes from `a` and `b` in turn: their first halves in `out[0]`, and the rest in `out[1]`.
MODULE_INLINE void lanes_interleave(weft_fw a, weft_fw b, weft_fw out[2]) {
#if WEFT_WIDE_LANES == 16
    const weft_uw first = {0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23};
    out[0] = _mm512_permutex2var_ps(a, (__m512i)first, b);
    out[1] = _mm512_permutex2var_ps(a, (__m512i)(first + 8), b);
#elif WEFT_WIDE_LANES == 8
    weft_fw low = simde_mm256_unpacklo_ps(a, b), high = simde_mm256_unpackhi_ps(a, b);
    out[0] = simde_mm256_permute2f128_ps(low, high, 0x20);
    out[1] = simde_mm256_permute2f128_ps(low, high, 0x31);
#else
    out[0] = simde_mm_unpacklo_ps(a, b);
    out[1] = simde_mm_unpackhi_ps(a, b);
#endif
}

/// Transposes a square of four rows of four floats in each 128 bits.
MODULE_INLINE void lanes_transpose(const weft_fw in[4], weft_fw out[4]) {
    weft_fw first_low = LANE_OP(unpacklo_ps)(in[0], in[1]);
    weft_fw first_high = LANE_OP(unpackhi_ps)(in[0], in[1]);
    weft_fw second_low = LANE_OP(unpacklo_ps)(in[2], in[3]);
    weft_fw second_high = LANE_OP(unpackhi_ps)(in[2], in[3]);
    out[0] = LANE_OP(shuffle_ps)(first_low, second_low, 0x44);
    out[1] = LANE_OP(shuffle_ps)(first_low, second_low, 0xee);
    out[2] = LANE_OP(shuffle_ps)(first_high, second_high, 0x44);
    out[3] = LANE_OP(shuffle_ps)(first_high, second_high, 0xee);
}

/// The grid's `edge` and `top`, in every lane.
typedef struct lane_axes {
    weft_fw edge[3], top[3];
} lane_axes;

MODULE_INLINE lane_axes lanes_axes(const weft_grid *grid) {
    float edge[4], top[4];
    simde_mm_storeu_ps(edge, grid->edge);
    simde_mm_storeu_ps(top, grid->top);
    lane_axes axes;
    for (size_t axis = 0; axis < 3; axis++) {
        axes.edge[axis] = weft_fw_splat(edge[axis]);
        axes.top[axis] = weft_fw_splat(top[axis]);
    }
    return axes;
}

/// As grid_locate, from a position and a layer's bits to the four words of a key.
MODULE_INLINE void lanes_locate(const lane_axes *axes, const weft_fw fields[4], weft_uw key[4]) {
#pragma GCC unroll 3
    for (size_t axis = 0; axis < 3; axis++) {
        weft_fw scaled = fields[axis] / axes->edge[axis];
        scaled = weft_fw_max(scaled, weft_fw_splat(-GRID_LIMIT));
        scaled = weft_fw_min(scaled, axes->top[axis]);
#if WEFT_WIDE_LANES == 16
        key[axis] =
            (weft_uw)_mm512_cvt_roundps_epi32(scaled, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
#elif WEFT_WIDE_LANES == 8
        key[axis] = (weft_uw)simde_mm256_cvttps_epi32(simde_mm256_floor_ps(scaled));
#else
        weft_iw whole = __builtin_convertvector(scaled, weft_iw);
        key[axis] = (weft_uw)(whole + (__builtin_convertvector(whole, weft_fw) > scaled));
#endif
    }
    key[3] = (weft_uw)fields[3];
}

#if WEFT_WIDE_LANES == 16
MODULE_INLINE lane_pairs lanes_hash_pairs(lane_register xy, lane_register z_layer) {
    lane_pairs hash = (lane_pairs)xy * GRID_HASH_XY + (lane_pairs)z_layer * GRID_HASH_Z_LAYER;
    return (hash ^ hash >> GRID_SHARD_SHIFT) * GRID_SHARD_MIX;
}

/// The high half of the hash in grid_shard_of, for a grid of sums. Its top bits are the shard.
MODULE_INLINE weft_uw lanes_shard_hash(const weft_uw key[4]) {
    __m512i x = (__m512i)key[0], y = (__m512i)key[1], z = (__m512i)key[2], layer = (__m512i)key[3];
    lane_pairs low = lanes_hash_pairs(_mm512_unpacklo_epi32(x, y), _mm512_unpacklo_epi32(z, layer));
    lane_pairs high =
        lanes_hash_pairs(_mm512_unpackhi_epi32(x, y), _mm512_unpackhi_epi32(z, layer));
    return (weft_uw)_mm512_shuffle_ps((weft_fw)low, (weft_fw)high, 0xdd);
}
#else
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

/// The same as above, without a multiplication of 64 bits.
MODULE_INLINE weft_uw lanes_shard_hash(const weft_uw key[4]) {
    lane_pairs x = (lane_pairs)key[0], y = (lane_pairs)key[1];
    lane_pairs z = (lane_pairs)key[2], layer = (lane_pairs)key[3];
    lane_pairs even = lanes_hash_pairs(x, y, z, layer);
    lane_pairs odd = lanes_hash_pairs(x >> 32, y >> 32, z >> 32, layer >> 32);
    return (weft_uw)((even & UINT32_MAX) | odd << 32);
}
#endif

#endif
