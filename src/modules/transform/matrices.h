// The arithmetic of the transform kernels, at the width of the build.
//
// Local matrices are composed with a node in each lane. They are then multiplied by their parents
// one node at a time, with as many columns in a register as fit: one, two or all four. In between,
// the 128-bit parts of the registers are exchanged, so that one shuffle gives a node's factors:
//
//   composed, for each row and column:   [n0 n1 n2 n3 | n4 n5 n6 n7 | ...]
//   locals, for each row and 4 nodes:    [column 0    | column 1    | ...]
#ifndef WEFT_MODULES_TRANSFORM_MATRICES_H
#define WEFT_MODULES_TRANSFORM_MATRICES_H

#include "tree.h"

#include <string.h>
#include <weft/wide.h>

enum {
    LANES = WEFT_WIDE_LANES,
    QUAD = 4,              ///< Floats in 128 bits.
    COLUMNS = LANES / QUAD ///< Of a matrix, in one register.
};

/// The upper three rows of a register's worth of local matrices:
/// [node / QUAD][row][column][node % QUAD].
typedef struct locals {
    _Alignas(weft_fw) float at[LANES / QUAD][3][4][QUAD];
} locals;

MODULE_INLINE void store_row(locals *out, size_t row, weft_fw c0, weft_fw c1, weft_fw c2,
                             weft_fw c3) {
#if WEFT_WIDE_LANES == 16
    weft_fw low01 = _mm512_shuffle_f32x4(c0, c1, 0x44), high01 = _mm512_shuffle_f32x4(c0, c1, 0xee);
    weft_fw low23 = _mm512_shuffle_f32x4(c2, c3, 0x44), high23 = _mm512_shuffle_f32x4(c2, c3, 0xee);
    weft_fw_store(out->at[0][row][0], _mm512_shuffle_f32x4(low01, low23, 0x88));
    weft_fw_store(out->at[1][row][0], _mm512_shuffle_f32x4(low01, low23, 0xdd));
    weft_fw_store(out->at[2][row][0], _mm512_shuffle_f32x4(high01, high23, 0x88));
    weft_fw_store(out->at[3][row][0], _mm512_shuffle_f32x4(high01, high23, 0xdd));
#elif WEFT_WIDE_LANES == 8
    weft_fw_store(out->at[0][row][0], simde_mm256_permute2f128_ps(c0, c1, 0x20));
    weft_fw_store(out->at[1][row][0], simde_mm256_permute2f128_ps(c0, c1, 0x31));
    weft_fw_store(out->at[0][row][2], simde_mm256_permute2f128_ps(c2, c3, 0x20));
    weft_fw_store(out->at[1][row][2], simde_mm256_permute2f128_ps(c2, c3, 0x31));
#else
    weft_fw_store(out->at[0][row][0], c0);
    weft_fw_store(out->at[0][row][1], c1);
    weft_fw_store(out->at[0][row][2], c2);
    weft_fw_store(out->at[0][row][3], c3);
#endif
}

/// `t` holds a weft_transform in each lane, a float of it in each vector.
MODULE_INLINE void compose(const weft_fw t[TRANSFORM_LANES], locals *out) {
    weft_vw q = {t[3], t[4], t[5]};
    weft_fw w = t[6], norm = weft_vw_dot(q, q) + w * w;
    weft_vw twice = weft_vw_scale(q, weft_fw_select(norm == 0.0f, weft_fw_splat(0), 2.0f / norm));
    weft_fw xx = q.x * twice.x, yy = q.y * twice.y, zz = q.z * twice.z;
    weft_fw xy = q.x * twice.y, xz = q.x * twice.z, yz = q.y * twice.z;
    weft_vw turn = weft_vw_scale(twice, w);
    store_row(out, 0, (1.0f - (yy + zz)) * t[7], (xy - turn.z) * t[8], (xz + turn.y) * t[9], t[0]);
    store_row(out, 1, (xy + turn.z) * t[7], (1.0f - (xx + zz)) * t[8], (yz - turn.x) * t[9], t[1]);
    store_row(out, 2, (xz - turn.y) * t[7], (yz + turn.x) * t[8], (1.0f - (xx + yy)) * t[9], t[2]);
}

/// Column `c` of a matrix, in the place of each of COLUMNS.
MODULE_INLINE weft_fw repeat_column(const weft_matrix *matrix, size_t c) {
    simde__m128 column = simde_mm_loadu_ps(&matrix->m[4 * c]);
#if WEFT_WIDE_LANES == 16
    return _mm512_broadcast_f32x4(column);
#elif WEFT_WIDE_LANES == 8
    return simde_mm256_set_m128(column, column);
#else
    return column;
#endif
}

/// A node's elements in one row of the columns from `c` on, each repeated down its column.
MODULE_INLINE weft_fw factors(const locals *local, size_t node, size_t row, size_t c) {
    const float *at = local->at[node / QUAD][row][c];
#if WEFT_WIDE_LANES == 16
    return _mm512_permutevar_ps(weft_fw_load(at), _mm512_set1_epi32((int32_t)(node % QUAD)));
#elif WEFT_WIDE_LANES == 8
    return simde_mm256_permutevar_ps(weft_fw_load(at),
                                     simde_mm256_set1_epi32((int32_t)(node % QUAD)));
#else
    return weft_fw_splat(at[node % QUAD]);
#endif
}

/// Adds the parent's origin to the last column.
MODULE_INLINE weft_fw translate(weft_fw last, const weft_matrix *parent) {
#if WEFT_WIDE_LANES == 16
    return _mm512_mask_add_ps(last, 0xf000, last, repeat_column(parent, 3));
#elif WEFT_WIDE_LANES == 8
    return simde_mm256_blend_ps(last, last + repeat_column(parent, 3), 0xf0);
#else
    return last + repeat_column(parent, 3);
#endif
}

/// Stores `parent` times one of the local matrices. The result has a bit set if that is a change.
MODULE_INLINE weft_uw multiply(const weft_matrix *parent, const locals *local, size_t node,
                               weft_matrix *out) {
    weft_fw x = repeat_column(parent, 0), y = repeat_column(parent, 1),
            z = repeat_column(parent, 2);
    weft_uw difference = {0};
#pragma GCC unroll 4
    for (size_t c = 0; c < 4; c += COLUMNS) {
        weft_fw value = x * factors(local, node, 0, c) + y * factors(local, node, 1, c) +
                        z * factors(local, node, 2, c);
        if (c + COLUMNS == 4) value = translate(value, parent);
        difference |= (weft_uw)value ^ (weft_uw)weft_fw_load(&out->m[4 * c]);
        weft_fw_store(&out->m[4 * c], value);
    }
    return difference;
}

MODULE_INLINE bool is_change(weft_uw difference) {
    return weft_mw_bits(difference != 0) != 0;
}

/// Stores the local matrices themselves, which have no parent.
MODULE_INLINE void store_locals(const locals *local, weft_matrix *out) {
    static const float last_row[4][QUAD] = {[3] = {1, 1, 1, 1}};
#pragma GCC unroll 4
    for (size_t quad = 0; quad < LANES / QUAD; quad++)
#pragma GCC unroll 4
        for (size_t c = 0; c < 4; c += COLUMNS) {
            weft_fw nodes[QUAD];
            wfv_transpose(weft_fw_load(local->at[quad][0][c]), weft_fw_load(local->at[quad][1][c]),
                          weft_fw_load(local->at[quad][2][c]), weft_fw_load(last_row[c]), nodes);
#pragma GCC unroll 4
            for (size_t i = 0; i < QUAD; i++)
                weft_fw_store(&out[quad * QUAD + i].m[4 * c], nodes[i]);
        }
}

#endif
