// The transform module's loops over nodes, compiled once for each instruction set.
#include "matrices.h"

MODULE_INLINE void compose_rows(const float *const lanes[TRANSFORM_LANES], size_t row,
                                locals *out) {
    weft_fw t[TRANSFORM_LANES];
#pragma GCC unroll 10
    for (size_t i = 0; i < TRANSFORM_LANES; i++) t[i] = weft_fw_load(lanes[i] + row);
    compose(t, out);
}

/// The same for the listed rows, of which there is at least one. Spare lanes repeat the first.
static void compose_listed(const float *const lanes[TRANSFORM_LANES], const uint16_t *rows,
                           size_t count, locals *out) {
    uint32_t index[LANES], gaps = 0;
#pragma GCC unroll 16
    for (uint32_t i = 0; i < LANES; i++) {
        index[i] = rows[i < count ? i : 0];
        gaps |= index[i] ^ (rows[0] + i);
    }
    weft_fw t[TRANSFORM_LANES];
    if (gaps) {
        for (size_t i = 0; i < TRANSFORM_LANES; i++) t[i] = weft_fw_gather(lanes[i], index);
        compose(t, out);
    } else {
        compose_rows(lanes, rows[0], out);
    }
}

/// Multiplies the first `count` nodes, in order. `rows` says where in `out` each goes, unless it is
/// NULL. The result has a bit set if one changed.
MODULE_INLINE weft_uw multiply_group(const weft_matrix *const *parents, const locals *local,
                                     size_t count, weft_matrix *out, const uint16_t *rows) {
    weft_uw difference = {0};
#pragma GCC unroll 16
    for (size_t i = 0; i < LANES; i++)
        if (i < count) difference |= multiply(parents[i], local, i, &out[rows ? rows[i] : i]);
    return difference;
}

void WEFT_KERNEL(wm_transform_lone)(weft_batch *batch) {
    const float *lanes[TRANSFORM_LANES];
    transform_lanes(batch, lanes);
    weft_matrix *matrices = WEFT_COLUMN(batch, weft_matrix, TERM_MATRIX);
    for (size_t row = 0, count = batch->count; row < count; row += LANES) {
        locals local;
        compose_rows(lanes, row, &local);
        store_locals(&local, matrices + row);
    }
}

/// Rows whose parents are found before any is computed, so that their cache misses overlap.
enum { RUN_NODES = 64 };

static inline size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

/// The place of the parent of node `i`: of a chunk of leaves if `rows` is NULL, and otherwise of
/// the listed rows of an inner chunk, whose copy has the links closer together.
MODULE_INLINE tree_place parent_place(const transform_tree *tree, const tree_chunk *chunk,
                                      const uint16_t *rows, size_t i) {
    return place_of(tree, rows ? tree->inner.items[chunk->slot].parents[rows[i]]
                               : entity_index(chunk->parents[i].entity));
}

MODULE_INLINE const weft_matrix *fetch_matrix(const transform_tree *tree, tree_place place) {
    const weft_matrix *matrix = &place_chunk(tree, place)->matrices[place_row(place)];
    __builtin_prefetch(matrix);
    return matrix;
}

MODULE_INLINE bool has_dirty_parent(const transform_tree *tree, const tree_chunk *chunk,
                                    const uint16_t *rows, size_t first, size_t count) {
    uint32_t flags = 0;
    for (size_t i = first; i < first + count; i++) {
        tree_place place = parent_place(tree, chunk, rows, i);
        flags |= place_chunk(tree, place)->flags[place_row(place)];
    }
    return flags & NODE_DIRTY;
}

/// True if a matrix changed. `count` is at most RUN_NODES.
static bool compute_leaves(const transform_tree *tree, const tree_chunk *chunk, size_t first,
                           size_t count) {
    const weft_matrix *parents[RUN_NODES];
    weft_matrix *matrices = chunk->matrices + first;
    weft_uw difference = {0};
    for (size_t i = 0; i < count; i++)
        parents[i] = fetch_matrix(tree, parent_place(tree, chunk, NULL, first + i));
    for (size_t at = 0; at < count; at += LANES) {
        locals local;
        compose_rows(chunk->lanes, first + at, &local); // Lanes are padded.
        difference |= multiply_group(parents + at, &local, count - at, matrices + at, NULL);
    }
    return is_change(difference);
}

void WEFT_KERNEL(wm_transform_leaves)(const transform_tree *tree, tree_chunk *chunk) {
    assert(chunk->leaves && chunk->parents);
    uint32_t step = chunk->touched ? RUN_NODES : LANES;
    bool moved = false;
    for (uint32_t row = 0; row < chunk->count; row += step) {
        size_t count = least(chunk->count - row, step);
        if (chunk->touched || has_dirty_parent(tree, chunk, NULL, row, count))
            moved |= compute_leaves(tree, chunk, row, count);
    }
    if (moved) raise_flag(&chunk->moved);
}

void WEFT_KERNEL(wm_transform_compose)(const transform_tree *tree, tree_chunk *chunk) {
    _Static_assert(sizeof(tree_locals) == GROUP_NODES / LANES * sizeof(locals), "groups fill it");
    const uint16_t *order = tree->inner.items[chunk->slot].order;
    locals *out = chunk->composed;
    // The gathers would miss the cache one line at a time.
    for (size_t i = 0; i < TRANSFORM_LANES; i++)
        for (size_t row = 0; row < chunk->count; row += MODULE_ALIGN / sizeof(float))
            __builtin_prefetch(chunk->lanes[i] + row);
    for (size_t at = 0; at < chunk->count; at += LANES)
        compose_listed(chunk->lanes, order + at, chunk->count - at, out++);
}

/// As compute_leaves, for part of an inner chunk's order. They go in turn, so one may be another's
/// parent.
static bool compute_inner(const transform_tree *tree, const tree_chunk *chunk, size_t first,
                          size_t count) {
    const uint16_t *rows = tree->inner.items[chunk->slot].order + first;
    const weft_matrix *parents[RUN_NODES];
    weft_matrix *matrices = chunk->matrices;
    const locals *composed = chunk->composed;
    weft_uw difference = {0};
    for (size_t i = 0; i < count; i++) {
        parents[i] = fetch_matrix(tree, parent_place(tree, chunk, rows, i));
        __builtin_prefetch(&matrices[rows[i]], 1);
    }
    for (size_t i = 0, at = first; composed && i < count; i++, at++)
        difference |= multiply(parents[i], &composed[at / LANES], at % LANES, &matrices[rows[i]]);
    for (size_t at = 0; !composed && at < count; at += LANES) {
        locals local;
        compose_listed(chunk->lanes, rows + at, count - at, &local);
        difference |= multiply_group(parents + at, &local, count - at, matrices, rows + at);
    }
    return is_change(difference);
}

void WEFT_KERNEL(wm_transform_span)(const transform_tree *tree, tree_span span) {
    inner_chunk *inner = &tree->inner.items[span.slot];
    tree_chunk *chunk = &tree->chunks.items[inner->chunk];
    assert(inner->sorted && span.first + span.count <= inner->count);
    uint8_t *flags = inner->flags;
    size_t step = chunk->touched ? RUN_NODES : LANES;
    for (size_t at = span.first, end = at + span.count; at < end; at += step) {
        const uint16_t *rows = inner->order + at;
        size_t count = least(end - at, step);
        if (!chunk->touched && !has_dirty_parent(tree, chunk, rows, 0, count)) continue;
        bool moved = compute_inner(tree, chunk, at, count);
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
    uint32_t moved = 0;
    locals local;
    for (size_t i = 0; i < group->count; i++) {
        if (i % LANES == 0) compose_rows(lanes, i, &local);
        moved |=
            (uint32_t)is_change(multiply(group->parents[i], &local, i % LANES, group->matrices[i]))
            << i;
    }
    return moved;
}
