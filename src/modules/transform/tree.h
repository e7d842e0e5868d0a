// What the tree system keeps between steps, so that a step costs what has changed.
//
// A node is *inner* if it has the Children component, and otherwise a *leaf*. A chunk holds only
// one sort. Nothing is kept for leaves: they are computed last, from their Parent column. For inner
// nodes the system keeps where each is, and a *level* that is above its parent's:
//
//   entity index ─▶ places[] ─▶ inner[slot], row ─▶ its matrix, its level, whether it is dirty
//                                    ▲
//   chunks[] (in query order) ───────┘ slot
//
// A step goes:
//
//   update.c   If the layout has changed, compares the inner chunks that the change filter shows
//              with their copies, and replaces the copies that differ. levels.c repairs the levels.
//   sparse.c   With little to do, follows the links down from the changed nodes, by level.
//   dense.c    Otherwise, or once that has cost too much, looks at every node's parent, level by
//              level and in parallel. Either way it then computes the leaves.
//
// All of this is a cache. Computing a matrix that is right changes nothing, and only chunks in
// which a matrix gets new bits are marked, so a step does the same whichever way it goes.
#ifndef WEFT_MODULES_TRANSFORM_TREE_H
#define WEFT_MODULES_TRANSFORM_TREE_H

#include "../common/module.h"

#include <stdatomic.h>
#include <weft/jobs.h>
#include <weft/transform.h>
#include <weft/weft.h>

enum {
    TRANSFORM_LANES = sizeof(weft_transform) / sizeof(float),
    GROUP_NODES = WEFT_WIDE_LANES_MAX, ///< That sparse.c has computed together.
    ROW_BITS = 10,
    /// Fewer nodes take a few microseconds, which is not worth sharing among threads.
    PARALLEL_NODES = 2048,
    /// Following a link costs about as much as looking at this many nodes' parents in order.
    LINK_COST = 32,
};
_Static_assert(1 << ROW_BITS == WEFT_CHUNK_ROWS, "a place has room for a row");

#define TRANSFORM_NAME "Transform"
#define MATRIX_NAME "WorldMatrix"
#define NO_INDEX UINT32_MAX ///< The parent of a root.

/// The terms of the two systems. The one for entities outside hierarchies stops at the matrix.
enum {
    TERM_TRANSFORM,
    TERM_MATRIX,
    TERM_PARENT,
    TERM_CHILDREN,
    LOOKUP_MATRIX,
    LOOKUP_TRANSFORM,
    LOOKUP_PARENT,
    LOOKUP_CHILDREN,
};

/// One chunk of entities that have a parent or children. The pointers hold for one layout_version.
typedef struct tree_chunk {
    const float *lanes[TRANSFORM_LANES];
    /// Written in place; the system then marks, through a lookup, the chunks that have `moved`.
    weft_matrix *matrices;
    const weft_entity *entities;
    const weft_parent *parents; ///< NULL for roots.
    uint32_t count;
    uint32_t slot;        ///< In `inner`. Zero for leaves, and while an inner chunk has no copy.
    uint32_t index_limit; ///< While it has no copy: above its entities' indices.
    /// In this step: the local matrices of all its rows, in the order of their levels, or NULL.
    void *composed;
    bool leaves;
    bool touched;      ///< The change filter let it through in this step.
    atomic_bool moved; ///< One of its matrices got new bits in this step.
} tree_chunk;

/// What an inner node's flags say of the running step.
enum {
    NODE_DIRTY = 1,   ///< Its children must be computed.
    NODE_QUEUED = 2,  ///< sparse.c has seen to that.
    NODE_RELINKED = 4 ///< It is new, or has another parent, so its level must be found.
};

/// The copy of an inner chunk. The arrays are by row unless they say otherwise.
typedef struct inner_chunk {
    const weft_matrix *matrices; ///< The chunk's own.
    uint8_t *flags;
    weft_entity *entities;
    uint32_t *parents;    ///< Entity indices, or NO_INDEX.
    atomic_uint *levels;  ///< Atomic since the jobs of a rebuild write each other's.
    uint16_t *order;      ///< The rows, by level.
    uint16_t *level_ends; ///< In `order`, for each level that it has.
    module_layout memory; ///< Empty if the slot is free.
    uint32_t count, level_count;
    uint32_t chunk;      ///< In `chunks`. In a free slot, the next free one, or zero.
    bool current;        ///< False while an update has found no chunk that it is a copy of.
    bool sorted;         ///< `order` and `level_ends` follow from `levels`.
    bool mixed;          ///< If sorted: `order` is not simply that of the rows.
    atomic_bool flagged; ///< Some of `flags` are set.
} inner_chunk;

/// An inner node's slot and row. Zero for any other entity.
typedef uint32_t tree_place;

/// Part of an inner chunk's `order`.
typedef struct tree_span {
    uint32_t slot;
    uint16_t first, count;
} tree_span;

/// Spans whose parents are all in earlier rounds or, unless `parallel`, earlier in this one.
typedef struct tree_round {
    uint32_t first, count;
    bool parallel;
} tree_round;

/// An entity that sparse.c has yet to see to.
typedef struct tree_task {
    weft_entity entity;
    uint32_t level;
} tree_task;

/// Nodes from anywhere, to be computed together. None is another's parent.
typedef struct tree_group {
    float lanes[TRANSFORM_LANES][GROUP_NODES];
    const weft_matrix *parents[GROUP_NODES];
    weft_matrix *matrices[GROUP_NODES];
    weft_entity entities[GROUP_NODES];
    uint32_t count;
} tree_group;

/// Room for the upper three rows of a group's local matrices, which the kernels lay out.
typedef struct tree_locals {
    float elements[GROUP_NODES * 12];
} tree_locals;

/// An array that only grows. What it gains is zeroed.
#define TREE_ARRAY(type)                                                                           \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t capacity;                                                                           \
    }
#define TREE_RESERVE(tree, array, count)                                                           \
    wm_tree_reserve(tree, (void *)&(array)->items, &(array)->capacity, count,                      \
                    sizeof *(array)->items)

typedef struct transform_tree transform_tree;

/// For entities with no parent and no children.
WEFT_KERNEL_DECLARE(void, wm_transform_lone, (weft_batch * batch));
/// Fills in `composed`.
WEFT_KERNEL_DECLARE(void, wm_transform_compose, (const transform_tree *tree, tree_chunk *chunk));
/// Computes the rows that are due, of a whole chunk of leaves or of a span.
WEFT_KERNEL_DECLARE(void, wm_transform_leaves, (const transform_tree *tree, tree_chunk *chunk));
WEFT_KERNEL_DECLARE(void, wm_transform_span, (const transform_tree *tree, tree_span span));
/// Returns a bit for each node whose matrix got new bits.
WEFT_KERNEL_DECLARE(uint32_t, wm_transform_group, (const tree_group *group));

struct transform_tree {
    weft_allocator allocator;
    __typeof__(wm_transform_leaves_baseline) *compute_leaves;
    __typeof__(wm_transform_span_baseline) *compute_span;
    __typeof__(wm_transform_group_baseline) *compute_group;
    __typeof__(wm_transform_compose_baseline) *compose;

    uint64_t layout_version, restores; ///< The world's, when the cache was last right.
    /// An earlier step ran out of memory: the cache is empty, and the changes that it saw are lost.
    bool behind;
    TREE_ARRAY(tree_chunk) chunks;
    TREE_ARRAY(uint32_t) list; ///< Of chunks, for the pass that is running.
    uint32_t chunk_count, node_count;
    /// Slot 0 stands for every parent that takes no part. Its one matrix is the identity, and its
    /// one flag is `orphan_flags`.
    TREE_ARRAY(inner_chunk) inner;
    uint32_t slot_count, free_slot;
    TREE_ARRAY(tree_place) places;

    // The order of dense.c.
    bool ordered;
    TREE_ARRAY(tree_span) spans;
    TREE_ARRAY(tree_round) rounds;
    TREE_ARRAY(uint32_t) level_starts;
    uint32_t round_count;
    TREE_ARRAY(tree_locals) composed; ///< Shared out among the chunks anew in each step.

    // For the running step.
    weft_batch *batch;
    weft_mode mode;
    bool any_touched;
    bool dense;                  ///< sparse.c cannot be used, or has given up.
    uint8_t orphan_flags;        ///< NODE_DIRTY if a parent may have stopped taking part.
    uint32_t links_left;         ///< That may be followed before a pass over all nodes is cheaper.
    TREE_ARRAY(tree_task) tasks; ///< A binary heap, lowest level first.
    uint32_t task_count;
    const tree_span *round_spans;
};

extern const weft_matrix wm_identity;

/// The `reparent` callback of Transform.
weft_reparent_fn wm_transform_reparent;

// The calls that return a bool give false if memory ran out.

/// Use TREE_RESERVE. `items` is the address of a pointer.
bool wm_tree_reserve(const transform_tree *tree, void *items, size_t *capacity, size_t count,
                     size_t size);
/// Runs a loop, on the pool if `nodes` are worth it.
void wm_tree_loop(transform_tree *tree, uint32_t count, size_t nodes, weft_range_fn *run);
/// Frees the whole cache.
void wm_tree_clear(transform_tree *tree);

/// Brings the copies of the inner chunks up to `chunks`. After a restore, no change filter says
/// which of them differ.
bool wm_tree_update(transform_tree *tree, bool restored);

/// Finds the levels of the listed chunks' relinked nodes, and repairs those below. False if that
/// would follow too many links.
bool wm_tree_repair_levels(transform_tree *tree, uint32_t listed);
/// Finds every level, in parallel.
void wm_tree_find_levels(transform_tree *tree);

/// Has sparse.c compute an inner node, or the children of an entity that has stopped being one.
void wm_tree_queue(transform_tree *tree, weft_entity entity);
/// Computes the touched inner chunks and all that moves with them, or else sets `dense`.
void wm_tree_compute_sparse(transform_tree *tree);
/// Computes every inner node that is touched or has a dirty parent.
bool wm_tree_compute_dense(transform_tree *tree);
void wm_tree_compute_leaves(transform_tree *tree);

static inline uint32_t entity_index(weft_entity entity) {
    return (uint32_t)entity.id;
}

static inline uint32_t chunk_parent(const tree_chunk *chunk, size_t row) {
    return chunk->parents ? entity_index(chunk->parents[row].entity) : NO_INDEX;
}

/// A child's parent is alive, so its index alone names it.
static inline tree_place place_of(const transform_tree *tree, uint32_t index) {
    return index < tree->places.capacity ? tree->places.items[index] : 0;
}

static inline inner_chunk *place_chunk(const transform_tree *tree, tree_place place) {
    assert(place >> ROW_BITS < tree->slot_count);
    return &tree->inner.items[place >> ROW_BITS];
}

static inline uint32_t place_row(tree_place place) {
    return place % WEFT_CHUNK_ROWS;
}

/// Relaxed, here and in levels.c: all that store a level store the same one, and the loop that does
/// so is joined before anything else reads it.
static inline uint32_t level_at(const inner_chunk *inner, uint32_t row) {
    assert(row < inner->count);
    return atomic_load_explicit(&inner->levels[row], memory_order_relaxed);
}

/// Relaxed: it is read after the loop has been joined. It reads first, so that threads do not take
/// the cache line from each other.
static inline void raise_flag(atomic_bool *flag) {
    if (!atomic_load_explicit(flag, memory_order_relaxed))
        atomic_store_explicit(flag, true, memory_order_relaxed);
}

static inline void flag_node(inner_chunk *inner, uint32_t row, uint8_t flags) {
    inner->flags[row] |= flags;
    raise_flag(&inner->flagged);
}

static inline weft_entity first_child(const transform_tree *tree, weft_entity parent) {
    const weft_children *children =
        WEFT_CONST_LOOKUP(tree->batch, weft_children, LOOKUP_CHILDREN, parent);
    return children ? children->first : WEFT_NO_ENTITY;
}

static inline const weft_parent *link_of(const transform_tree *tree, weft_entity child) {
    const weft_parent *link = WEFT_CONST_LOOKUP(tree->batch, weft_parent, LOOKUP_PARENT, child);
    assert(link);
    return link;
}

static inline void transform_lanes(weft_batch *batch, const float *lanes[TRANSFORM_LANES]) {
    for (size_t i = 0; i < TRANSFORM_LANES; i++)
        lanes[i] = weft_batch_lane(batch, TERM_TRANSFORM, sizeof(weft_transform), i * sizeof(float),
                                   sizeof(float), false);
}

#endif
