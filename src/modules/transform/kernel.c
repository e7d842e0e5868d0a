// The transform module's arithmetic, compiled once for each instruction set.
#include "plan.h"

#include <string.h>
#include <weft/simd.h>

_Static_assert(GROUP_NODES == WEFT_LANES, "a group is one vector");

/// One column of a matrix.
typedef float column __attribute__((vector_size(16)));
typedef uint64_t column_bits __attribute__((vector_size(16)));

/// The upper three rows of eight local matrices: [column][row][node].
typedef struct locals {
    _Alignas(32) float at[4][3][WEFT_LANES];
} locals;

static inline void store_column(float to[3][WEFT_LANES], weft_v8 axis, weft_f8 scale) {
    weft_v8_store(to[0], to[1], to[2], weft_v8_scale(axis, scale));
}

/// `t` holds eight weft_transforms, a float of each in each vector.
__attribute__((always_inline)) static inline void compose(const weft_f8 t[TRANSFORM_LANES],
                                                          locals *out) {
    weft_v8 q = {t[3], t[4], t[5]};
    weft_f8 w = t[6], zero = weft_f8_splat(0), one = weft_f8_splat(1);
    weft_f8 norm = weft_f8_add(weft_v8_dot(q, q), weft_f8_mul(w, w));
    weft_v8 twice = weft_v8_scale(
        q, weft_f8_select(weft_f8_eq(norm, zero), zero, weft_f8_div(weft_f8_splat(2), norm)));
    weft_f8 xx = weft_f8_mul(q.x, twice.x), yy = weft_f8_mul(q.y, twice.y);
    weft_f8 zz = weft_f8_mul(q.z, twice.z), xy = weft_f8_mul(q.x, twice.y);
    weft_f8 xz = weft_f8_mul(q.x, twice.z), yz = weft_f8_mul(q.y, twice.z);
    weft_v8 turn = weft_v8_scale(twice, w);
    weft_v8 right = {weft_f8_sub(one, weft_f8_add(yy, zz)), weft_f8_add(xy, turn.z),
                     weft_f8_sub(xz, turn.y)};
    weft_v8 up = {weft_f8_sub(xy, turn.z), weft_f8_sub(one, weft_f8_add(xx, zz)),
                  weft_f8_add(yz, turn.x)};
    weft_v8 back = {weft_f8_add(xz, turn.y), weft_f8_sub(yz, turn.x),
                    weft_f8_sub(one, weft_f8_add(xx, yy))};
    store_column(out->at[0], right, t[7]);
    store_column(out->at[1], up, t[8]);
    store_column(out->at[2], back, t[9]);
    weft_v8_store(out->at[3][0], out->at[3][1], out->at[3][2], (weft_v8){t[0], t[1], t[2]});
}

static void compose_rows(const float *const lanes[TRANSFORM_LANES], uint32_t row, locals *out) {
    weft_f8 t[TRANSFORM_LANES];
#pragma GCC unroll 10
    for (size_t i = 0; i < TRANSFORM_LANES; i++) t[i] = weft_f8_load(lanes[i] + row);
    compose(t, out);
}

static void compose_scattered(const float *const lanes[TRANSFORM_LANES],
                              const uint16_t rows[WEFT_LANES], locals *out) {
    uint32_t index[WEFT_LANES];
    for (size_t i = 0; i < WEFT_LANES; i++) index[i] = rows[i];
    weft_f8 t[TRANSFORM_LANES];
    for (size_t i = 0; i < TRANSFORM_LANES; i++) t[i] = weft_f8_gather(lanes[i], index);
    compose(t, out);
}

static inline column load_column(const weft_matrix *matrix, size_t c) {
    column value;
    memcpy(&value, &matrix->m[4 * c], sizeof value);
    return value;
}

/// Stores `parent` times one of the local matrices. The result has a bit set if that is a change.
static inline column_bits multiply(const weft_matrix *parent, const locals *local, size_t node,
                                   weft_matrix *out) {
    column x = load_column(parent, 0), y = load_column(parent, 1), z = load_column(parent, 2);
    column origin = load_column(parent, 3);
    column_bits difference = {0};
#pragma GCC unroll 4
    for (size_t c = 0; c < 4; c++) {
        column value =
            x * local->at[c][0][node] + y * local->at[c][1][node] + z * local->at[c][2][node];
        if (c == 3) value += origin;
        difference |= (column_bits)value ^ (column_bits)load_column(out, c);
        memcpy(&out->m[4 * c], &value, sizeof value);
    }
    return difference;
}

void WEFT_KERNEL(wm_transform_flat)(weft_batch *batch) {
    const float *lanes[TRANSFORM_LANES];
    transform_lanes(batch, lanes);
    weft_matrix *matrices = WEFT_COLUMN(batch, weft_matrix, TERM_MATRIX);
    for (uint32_t row = 0; row < batch->count; row += WEFT_LANES) {
        locals local;
        compose_rows(lanes, row, &local);
        for (size_t i = 0; i < WEFT_LANES; i++) {
#pragma GCC unroll 4
            for (size_t c = 0; c < 4; c++) {
                column value = {local.at[c][0][i], local.at[c][1][i], local.at[c][2][i], c == 3};
                memcpy(&matrices[row + i].m[4 * c], &value, sizeof value);
            }
        }
    }
}

/// True if a matrix changed.
static bool compute_group(const tree_group *group, const tree_chunk *chunk) {
    locals local;
    if (group->consecutive) {
        compose_rows(chunk->lanes, group->rows[0], &local);
    } else {
        compose_scattered(chunk->lanes, group->rows, &local);
    }
    weft_matrix *matrices = chunk->matrices;
    column_bits difference = {0};
    for (size_t i = 0, count = group->count; i < count; i++)
        difference |= multiply(group->parents[i], &local, i, &matrices[group->rows[i]]);
    return (difference[0] | difference[1]) != 0;
}

static bool has_dirty_parent(const tree_group *group, const bool *dirty) {
    bool any = false;
    for (size_t i = 0; i < GROUP_NODES; i++) any |= dirty[group->parent_groups[i]];
    return any;
}

void WEFT_KERNEL(wm_transform_groups)(tree_plan *plan, uint32_t begin, uint32_t end) {
    for (uint32_t g = begin; g < end; g++) {
        const tree_group *group = &plan->groups[g];
        tree_chunk *chunk = &plan->chunks[group->chunk];
        bool due = chunk->touched || (group->orphans && plan->layout_changed) ||
                   has_dirty_parent(group, plan->dirty);
        bool moved = due && compute_group(group, chunk);
        // A touched node may have just rejoined, with its old matrix, children that became roots.
        plan->dirty[g + 1] = moved || chunk->touched;
        // Relaxed: it is read after the stage's jobs have been waited for.
        if (moved && !atomic_load_explicit(&chunk->moved, memory_order_relaxed))
            atomic_store_explicit(&chunk->moved, true, memory_order_relaxed);
    }
}
