// A hierarchy that is edited as it moves, and what its subjects share.
//
// In each frame a random leaf is destroyed, a new one is attached to a random parent, every node
// moves, and every world matrix is computed.
//
//   hierarchy_edit         starts as the tree of `hierarchy`; new parents are among its inner nodes
//   hierarchy_edit_random  each node's parent is any earlier node, so depths are mixed in memory,
//                          and half of the edits give a leaf its first child
#ifndef BENCH_ECS_TREE_H
#define BENCH_ECS_TREE_H

#include "work.h"

WEFT_BEGIN_C

enum { TREE_FRAMES = 10 }; ///< In one run.

/// The shape that every subject keeps. Node 0 is the root, and a parent's number is below its
/// child's.
typedef struct tree_shape {
    uint32_t count, parent_limit;
    uint32_t *parents;
    bool *inner; ///< Has, or once had, children. Such a node is never replaced.
    uint64_t draws;
} tree_shape;

/// Aborts if there is no memory.
tree_shape tree_shape_make(const bench_case *spec);
void tree_shape_free(tree_shape *shape);

/// Picks a leaf, and gives its number to a new one, whose parent is then in `parents`.
uint32_t tree_shape_edit(tree_shape *shape);

/// Keeps the products of work_node exact.
static inline float tree_move(float height) {
    return 3 - height;
}

WEFT_END_C

#endif
