// The plan by which the transform module walks a hierarchy, and the kernels that carry it out.
//
// The plan is a cache: it follows from the world's rows and links alone, and says nothing of what
// has changed, so a step does the same whether or not it had to be made again.
#ifndef WEFT_MODULES_TRANSFORM_INTERNAL_H
#define WEFT_MODULES_TRANSFORM_INTERNAL_H

#include "module.h"

#include <stdatomic.h>
#include <weft/transform.h>
#include <weft/weft.h>

enum { WF_TRANSFORM_LANES = sizeof(weft_transform) / sizeof(float), WF_GROUP_NODES = 8 };

/// The terms of the two systems. The flat one stops at the matrix.
enum { WF_TERM_TRANSFORM, WF_TERM_MATRIX, WF_TERM_PARENT, WF_TERM_CHILDREN, WF_TERM_EDIT };

/// One chunk of entities that have a parent or children. The pointers hold for one layout_version.
typedef struct wf_tree_chunk {
    const float *lanes[WF_TRANSFORM_LANES];
    /// Written in place; the system then marks, through a lookup, the chunks that have `moved`.
    weft_matrix *matrices;
    const weft_entity *entities;
    const weft_parent *parents; ///< NULL for roots.
    uint32_t first, count;      ///< Nodes are numbered as the query's rows are.
    bool leaves;
    bool touched;      ///< The change filter let it through in this step.
    atomic_bool moved; ///< One of its matrices got new bits in this step.
} wf_tree_chunk;

/// Nodes of one chunk that are computed together, in order, so that one may be another's parent.
typedef struct wf_tree_group {
    const weft_matrix *parents[WF_GROUP_NODES];
    /// Where the parents' entries in `dirty` are. Entry 0 is never set, and serves for none.
    uint32_t parent_groups[WF_GROUP_NODES];
    uint16_t rows[WF_GROUP_NODES];
    uint32_t chunk;
    uint8_t count;
    bool consecutive; ///< A full group of rows that follow each other.
    /// A node's parent takes no part. No filter tells when a parent leaves, so such groups are
    /// computed whenever the layout has changed.
    bool orphans;
} wf_tree_group;

/// Groups whose parents are all in earlier stages, or, unless `parallel`, earlier in this one.
typedef struct wf_tree_stage {
    uint32_t first, count;
    bool parallel;
} wf_tree_stage;

/// The links that the plan was made from.
typedef struct wf_tree_node {
    weft_entity entity, parent;
} wf_tree_node;

typedef struct wf_tree_plan {
    weft_allocator allocator;
    wf_layout chunk_memory, node_memory, group_memory;
    wf_tree_chunk *chunks;
    wf_tree_node *nodes;
    wf_tree_group *groups;
    wf_tree_stage *stages;
    bool *dirty; ///< By group, from 1: its children must be computed in this step.
    uint32_t chunk_count, stage_count;
    uint64_t layout_version;
    bool valid;
    bool has_orphans;
    // For the running step.
    bool layout_changed;
    bool behind; ///< An earlier step ran out of memory, and the changes that it was shown are lost.
} wf_tree_plan;

extern const weft_matrix wf_identity;

static inline void wf_transform_lanes(weft_batch *batch, const float *lanes[WF_TRANSFORM_LANES]) {
    for (size_t i = 0; i < WF_TRANSFORM_LANES; i++)
        lanes[i] = weft_batch_lane(batch, WF_TERM_TRANSFORM, sizeof(weft_transform),
                                   i * sizeof(float), sizeof(float), false);
}

/// Brings the plan up to the world's present layout. False if memory ran out.
bool wf_tree_plan_update(wf_tree_plan *plan, weft_batch *batch);
void wf_tree_plan_release(wf_tree_plan *plan);

WEFT_KERNEL_DECLARE(void, wf_transform_flat, (weft_batch * batch));
WEFT_KERNEL_DECLARE(void, wf_transform_groups, (wf_tree_plan * plan, uint32_t begin, uint32_t end));

#endif
