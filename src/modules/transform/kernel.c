// The transform module's arithmetic, compiled once for each instruction set.
#include "tree.h"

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
MODULE_INLINE void compose(const weft_f8 t[TRANSFORM_LANES], locals *out) {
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

void WEFT_KERNEL(wm_transform_lone)(weft_batch *batch) {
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

static inline bool is_change(column_bits difference) {
    return (difference[0] | difference[1]) != 0;
}

/// Finds the parents' matrices of up to eight rows. True if one of those parents is dirty.
MODULE_INLINE bool find_parents(const transform_tree *tree, const tree_chunk *chunk,
                                const uint16_t *rows, size_t first, size_t count,
                                const weft_matrix *parents[GROUP_NODES]) {
    uint32_t flags = 0;
    for (size_t i = 0; i < count; i++) {
        tree_place place = place_of(tree, chunk_parent(chunk, rows ? rows[i] : first + i));
        const inner_chunk *inner = place_chunk(tree, place);
        parents[i] = &inner->matrices[place_row(place)];
        flags |= inner->flags[place_row(place)];
    }
    return flags & NODE_DIRTY;
}

void WEFT_KERNEL(wm_transform_leaves)(const transform_tree *tree, tree_chunk *chunk) {
    column_bits difference = {0};
    weft_matrix *matrices = chunk->matrices;
    assert(chunk->leaves && chunk->parents);
    for (uint32_t row = 0; row < chunk->count; row += GROUP_NODES) {
        size_t count = chunk->count - row < GROUP_NODES ? chunk->count - row : GROUP_NODES;
        const weft_matrix *parents[GROUP_NODES];
        if (!find_parents(tree, chunk, NULL, row, count, parents) && !chunk->touched) continue;
        locals local;
        compose_rows(chunk->lanes, row, &local); // Lanes are padded.
        for (size_t i = 0; i < count; i++)
            difference |= multiply(parents[i], &local, i, &matrices[row + i]);
    }
    if (is_change(difference)) raise_flag(&chunk->moved);
}

/// The nodes are computed in order, so one may be another's parent.
void WEFT_KERNEL(wm_transform_span)(const transform_tree *tree, tree_span span) {
    inner_chunk *inner = &tree->inner.items[span.slot];
    tree_chunk *chunk = &tree->chunks.items[inner->chunk];
    assert(inner->sorted && span.first + span.count <= inner->count);
    // After a restore, a touched node may have just joined, and only the change filter shows that.
    const uint8_t least_flags = chunk->touched ? NODE_DIRTY : 0;
    bool any_moved = false;
    for (size_t at = span.first, end = at + span.count; at < end; at += GROUP_NODES) {
        size_t count = end - at < GROUP_NODES ? end - at : GROUP_NODES;
        const weft_matrix *parents[GROUP_NODES];
        if (!find_parents(tree, chunk, inner->order + at, 0, count, parents) && !least_flags)
            continue;
        uint16_t rows[GROUP_NODES];
        bool consecutive = true;
        for (size_t i = 0; i < GROUP_NODES; i++) {
            rows[i] = inner->order[i < count ? at + i : at];
            consecutive &= rows[i] == rows[0] + i;
        }
        locals local;
        if (consecutive)
            compose_rows(chunk->lanes, rows[0], &local);
        else
            compose_scattered(chunk->lanes, rows, &local);
        column_bits difference = {0};
        for (size_t i = 0; i < count; i++)
            difference |= multiply(parents[i], &local, i, &chunk->matrices[rows[i]]);
        bool moved = is_change(difference);
        for (size_t i = 0; i < count; i++)
            inner->flags[rows[i]] |= moved ? NODE_DIRTY : least_flags;
        any_moved |= moved;
    }
    if (any_moved) raise_flag(&chunk->moved);
    if (any_moved || least_flags) raise_flag(&inner->flagged);
}

uint32_t WEFT_KERNEL(wm_transform_group)(const tree_group *group) {
    const float *lanes[TRANSFORM_LANES];
    for (size_t i = 0; i < TRANSFORM_LANES; i++) lanes[i] = group->lanes[i];
    locals local;
    compose_rows(lanes, 0, &local);
    uint32_t moved = 0;
    for (size_t i = 0; i < group->count; i++)
        moved |= (uint32_t)is_change(multiply(group->parents[i], &local, i, group->matrices[i]))
                 << i;
    return moved;
}
