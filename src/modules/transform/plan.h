// The plan by which the transform module walks a hierarchy, and the kernels that carry it out.
//
// The plan is a cache: it follows from the world's rows and links alone, and says nothing of what
// has changed, so a step does the same whether or not it had to be made again.
#ifndef WEFT_MODULES_TRANSFORM_H
#define WEFT_MODULES_TRANSFORM_H

#include "../common/module.h"

#include <stdatomic.h>
#include <weft/transform.h>
#include <weft/weft.h>

enum { TRANSFORM_LANES = sizeof(weft_transform) / sizeof(float), GROUP_NODES = 8 };

/// The terms of the two systems. The flat one stops at the matrix.
enum { TERM_TRANSFORM, TERM_MATRIX, TERM_PARENT, TERM_CHILDREN, TERM_EDIT };

/// One chunk of entities that have a parent or children. The pointers hold for one layout_version.
typedef struct tree_chunk {
    const float *lanes[TRANSFORM_LANES];
    /// Written in place; the system then marks, through a lookup, the chunks that have `moved`.
    weft_matrix *matrices;
    const weft_entity *entities;
    const weft_parent *parents; ///< NULL for roots.
    uint32_t first, count;      ///< Nodes are numbered as the query's rows are.
    bool leaves;
    bool touched;      ///< The change filter let it through in this step.
    atomic_bool moved; ///< One of its matrices got new bits in this step.
} tree_chunk;

/// Nodes of one chunk that are computed together, in order, so that one may be another's parent.
typedef struct tree_group {
    const weft_matrix *parents[GROUP_NODES];
    /// Where the parents' entries in `dirty` are. Entry 0 is never set, and serves for none.
    uint32_t parent_groups[GROUP_NODES];
    uint16_t rows[GROUP_NODES];
    uint32_t chunk;
    uint8_t count;
    bool consecutive; ///< A full group of rows that follow each other.
    /// A node's parent takes no part. No filter tells when a parent leaves, so such groups are
    /// computed whenever the layout has changed.
    bool orphans;
} tree_group;

/// Groups whose parents are all in earlier stages, or, unless `parallel`, earlier in this one.
typedef struct tree_stage {
    uint32_t first, count;
    bool parallel;
} tree_stage;

/// The links that the plan was made from.
typedef struct tree_node {
    weft_entity entity, parent;
} tree_node;

typedef struct tree_plan {
    weft_allocator allocator;
    module_layout chunk_memory, node_memory, group_memory;
    tree_chunk *chunks;
    tree_node *nodes;
    tree_group *groups;
    tree_stage *stages;
    bool *dirty; ///< By group, from 1: its children must be computed in this step.
    uint32_t chunk_count, stage_count;
    uint64_t layout_version;
    bool valid;
    bool has_orphans;
    // For the running step.
    bool layout_changed;
    bool behind; ///< An earlier step ran out of memory, and the changes that it was shown are lost.
} tree_plan;

extern const weft_matrix wm_identity;

static inline void transform_lanes(weft_batch *batch, const float *lanes[TRANSFORM_LANES]) {
    for (size_t i = 0; i < TRANSFORM_LANES; i++)
        lanes[i] = weft_batch_lane(batch, TERM_TRANSFORM, sizeof(weft_transform), i * sizeof(float),
                                   sizeof(float), false);
}

/// Brings the plan up to the world's present layout. False if memory ran out.
bool wm_tree_plan_update(tree_plan *plan, weft_batch *batch);
void wm_tree_plan_release(tree_plan *plan);

WEFT_KERNEL_DECLARE(void, wm_transform_flat, (weft_batch * batch));
WEFT_KERNEL_DECLARE(void, wm_transform_groups, (tree_plan * plan, uint32_t begin, uint32_t end));

#endif
