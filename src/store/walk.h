// Visiting a subtree in either order. It needs no memory, whatever the depth.
#ifndef WF_STORE_WALK_H
#define WF_STORE_WALK_H

#include "store/store.h"

/// Siblings come in their order. Neither callback may move rows or change the hierarchy.
typedef struct wf_walk {
    bool children_first;
    /// False leaves out a descendant, and all that is under it. NULL takes every one.
    bool (*enters)(const weft_world *world, weft_entity entity, const void *user);
    void (*visit)(weft_world *world, weft_entity entity, const void *user);
    const void *user;
} wf_walk;

void wf_subtree_walk(weft_world *world, weft_entity root, const wf_walk *walk);

#endif
