// The transform module's arithmetic, compiled once for each instruction set.
#include "tree.h"

#include <string.h>
#include <weft/simd.h>

_Static_assert(GROUP_NODES == WEFT_LANES, "a group is one vector");

enum { HALF = GROUP_NODES / 2 };

/// As many columns of a matrix as fill a register.
#ifdef __AVX2__
#define COLUMNS 2
#else
#define COLUMNS 1
#endif
typedef float columns __attribute__((vector_size(16 * COLUMNS)));
typedef uint64_t column_bits __attribute__((vector_size(16 * COLUMNS)));

/// The upper three rows of eight local matrices: [node / HALF][row][column][node % HALF]. One load
/// and one shuffle then give a node's factors for two columns.
typedef struct locals {
    _Alignas(32) float at[2][3][4][HALF];
} locals;

MODULE_INLINE void store_element(locals *out, size_t row, size_t column, weft_f8 nodes) {
    _Static_assert(sizeof nodes == sizeof(float[2][HALF]), "a vector is its lanes in order");
    memcpy(out->at[0][row][column], &nodes, sizeof(float[HALF]));
    memcpy(out->at[1][row][column], (const float *)&nodes + HALF, sizeof(float[HALF]));
}

MODULE_INLINE void store_column(locals *out, size_t column, weft_v8 value) {
    store_element(out, 0, column, value.x);
    store_element(out, 1, column, value.y);
    store_element(out, 2, column, value.z);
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
    store_column(out, 0, weft_v8_scale(right, t[7]));
    store_column(out, 1, weft_v8_scale(up, t[8]));
    store_column(out, 2, weft_v8_scale(back, t[9]));
    store_column(out, 3, (weft_v8){t[0], t[1], t[2]});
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

/// Column `c` of a matrix, in the place of each of COLUMNS.
MODULE_INLINE columns repeat_column(const weft_matrix *matrix, size_t c) {
    simde__m128 column = simde_mm_loadu_ps(&matrix->m[4 * c]);
#ifdef __AVX2__
    return simde_mm256_set_m128(column, column);
#else
    return column;
#endif
}

/// A node's elements in one row of the columns from `c` on, each repeated down its column.
MODULE_INLINE columns factors(const locals *local, size_t node, size_t row, size_t c) {
    const float *at = local->at[node / HALF][row][c];
#ifdef __AVX2__
    return simde_mm256_permutevar_ps(simde_mm256_load_ps(at),
                                     simde_mm256_set1_epi32((int32_t)(node % HALF)));
#else
    return simde_mm_set1_ps(at[node % HALF]);
#endif
}

/// Adds the parent's origin to the last column.
MODULE_INLINE columns translate(columns last, const weft_matrix *parent) {
#ifdef __AVX2__
    return simde_mm256_blend_ps(last, last + repeat_column(parent, 3), 0xf0);
#else
    return last + repeat_column(parent, 3);
#endif
}

/// Stores `parent` times one of the local matrices. The result has a bit set if that is a change.
MODULE_INLINE column_bits multiply(const weft_matrix *parent, const locals *local, size_t node,
                                   weft_matrix *out) {
    columns x = repeat_column(parent, 0), y = repeat_column(parent, 1),
            z = repeat_column(parent, 2);
    column_bits difference = {0}, before;
#pragma GCC unroll 4
    for (size_t c = 0; c < 4; c += COLUMNS) {
        columns value = x * factors(local, node, 0, c) + y * factors(local, node, 1, c) +
                        z * factors(local, node, 2, c);
        if (c + COLUMNS == 4) value = translate(value, parent);
        memcpy(&before, &out->m[4 * c], sizeof before);
        difference |= (column_bits)value ^ before;
        memcpy(&out->m[4 * c], &value, sizeof value);
    }
    return difference;
}

/// The same for the first `count` nodes, in order. `rows` says where in `out` each goes, unless it
/// is NULL.
MODULE_INLINE column_bits multiply_group(const weft_matrix *const *parents, const locals *local,
                                         size_t count, weft_matrix *out, const uint16_t *rows) {
    column_bits difference = {0};
#pragma GCC unroll 8
    for (size_t i = 0; i < GROUP_NODES; i++)
        if (i < count) difference |= multiply(parents[i], local, i, &out[rows ? rows[i] : i]);
    return difference;
}

void WEFT_KERNEL(wm_transform_lone)(weft_batch *batch) {
    const float *lanes[TRANSFORM_LANES];
    transform_lanes(batch, lanes);
    weft_matrix *matrices = WEFT_COLUMN(batch, weft_matrix, TERM_MATRIX);
    for (uint32_t row = 0; row < batch->count; row += WEFT_LANES) {
        locals local;
        compose_rows(lanes, row, &local);
#pragma GCC unroll 8
        for (size_t i = 0; i < WEFT_LANES; i++) {
#pragma GCC unroll 4
            for (size_t c = 0; c < 4; c++) {
                float(*rows)[4][HALF] = local.at[i / HALF];
                simde__m128 value = {rows[0][c][i % HALF], rows[1][c][i % HALF],
                                     rows[2][c][i % HALF], c == 3};
                memcpy(&matrices[row + i].m[4 * c], &value, sizeof value);
            }
        }
    }
}

static inline bool is_change(column_bits difference) {
    uint64_t any = 0;
    for (size_t i = 0; i < sizeof difference / sizeof any; i++) any |= difference[i];
    return any != 0;
}

/// Rows whose parents are found before any is computed, so that their cache misses overlap.
enum { RUN_NODES = 8 * GROUP_NODES };

/// Finds the parents' matrices of `rows`, or if that is NULL of the rows from `first` on.
MODULE_INLINE void find_parents(const transform_tree *tree, const tree_chunk *chunk,
                                const uint16_t *rows, size_t first, size_t count,
                                const weft_matrix **restrict parents) {
    for (size_t i = 0; i < count; i++) {
        tree_place place = place_of(tree, chunk_parent(chunk, rows ? rows[i] : first + i));
        parents[i] = &place_chunk(tree, place)->matrices[place_row(place)];
        __builtin_prefetch(parents[i]);
    }
}

/// The rows are given as for find_parents.
MODULE_INLINE bool has_dirty_parent(const transform_tree *tree, const tree_chunk *chunk,
                                    const uint16_t *rows, size_t first, size_t count) {
    uint32_t flags = 0;
    for (size_t i = 0; i < count; i++) {
        tree_place place = place_of(tree, chunk_parent(chunk, rows ? rows[i] : first + i));
        flags |= place_chunk(tree, place)->flags[place_row(place)];
    }
    return flags & NODE_DIRTY;
}

static inline size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

/// True if a matrix changed. `count` is at most RUN_NODES.
static bool compute_leaves(const transform_tree *tree, const tree_chunk *chunk, uint32_t first,
                           size_t count) {
    const weft_matrix *parents[RUN_NODES];
    weft_matrix *matrices = chunk->matrices + first;
    column_bits difference = {0};
    find_parents(tree, chunk, NULL, first, count, parents);
    for (size_t at = 0; at < count; at += GROUP_NODES) {
        locals local;
        compose_rows(chunk->lanes, first + (uint32_t)at, &local); // Lanes are padded.
        difference |= multiply_group(parents + at, &local, count - at, matrices + at, NULL);
    }
    return is_change(difference);
}

void WEFT_KERNEL(wm_transform_leaves)(const transform_tree *tree, tree_chunk *chunk) {
    assert(chunk->leaves && chunk->parents);
    uint32_t step = chunk->touched ? RUN_NODES : GROUP_NODES;
    bool moved = false;
    for (uint32_t row = 0; row < chunk->count; row += step) {
        size_t count = least(chunk->count - row, step);
        if (chunk->touched || has_dirty_parent(tree, chunk, NULL, row, count))
            moved |= compute_leaves(tree, chunk, row, count);
    }
    if (moved) raise_flag(&chunk->moved);
}

/// As compute_leaves, for listed rows. They go in order, so one may be another's parent.
static bool compute_inner(const transform_tree *tree, const tree_chunk *chunk, const uint16_t *rows,
                          size_t count) {
    const weft_matrix *parents[RUN_NODES];
    weft_matrix *matrices = chunk->matrices;
    column_bits difference = {0};
    find_parents(tree, chunk, rows, 0, count, parents);
    for (size_t at = 0; at < count; at += GROUP_NODES) {
        size_t left = least(count - at, GROUP_NODES);
        uint16_t group[GROUP_NODES] = {0};
        uint32_t gaps = 0;
        if (left == GROUP_NODES)
            memcpy(group, rows + at, sizeof group);
        else
            for (size_t i = 0; i < GROUP_NODES; i++) group[i] = rows[at + (i < left ? i : 0)];
        for (uint32_t i = 1; i < GROUP_NODES; i++) gaps |= group[i] ^ (group[0] + i);
        locals local;
        if (gaps)
            compose_scattered(chunk->lanes, group, &local);
        else
            compose_rows(chunk->lanes, group[0], &local);
        difference |= multiply_group(parents + at, &local, left, matrices, group);
    }
    return is_change(difference);
}

void WEFT_KERNEL(wm_transform_span)(const transform_tree *tree, tree_span span) {
    inner_chunk *inner = &tree->inner.items[span.slot];
    tree_chunk *chunk = &tree->chunks.items[inner->chunk];
    assert(inner->sorted && span.first + span.count <= inner->count);
    uint8_t *flags = inner->flags;
    size_t step = chunk->touched ? RUN_NODES : GROUP_NODES;
    for (size_t at = span.first, end = at + span.count; at < end; at += step) {
        const uint16_t *rows = inner->order + at;
        size_t count = least(end - at, step);
        if (!chunk->touched && !has_dirty_parent(tree, chunk, rows, 0, count)) continue;
        bool moved = compute_inner(tree, chunk, rows, count);
        if (moved) raise_flag(&chunk->moved);
        // After a restore, a touched node may have just joined, and only the change filter shows
        // that.
        if (!moved && !chunk->touched) continue;
        for (size_t i = 0; i < count; i++) flags[rows[i]] = NODE_DIRTY;
        raise_flag(&inner->flagged);
    }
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
