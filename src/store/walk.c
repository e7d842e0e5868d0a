// Visiting a subtree in either order.
#include "store/walk.h"

#include "store/change.h"

void wf_subtree_walk(weft_world *world, weft_entity root, const wf_walk *walk) {
    for (weft_entity entity = root;;) {
        bool entered =
            entity.id == root.id || !walk->enters || walk->enters(world, entity, walk->user);
        if (entered && !walk->children_first) walk->visit(world, entity, walk->user);
        const weft_children *children = wf_hierarchy_peek(world, entity, WF_CHILDREN);
        if (entered && children && children->first.id) {
            entity = children->first;
            continue;
        }
        // Up to the first entity that has a next sibling, leaving each on the way.
        const weft_parent *parent;
        for (;; entity = parent->entity, entered = true) {
            if (entered && walk->children_first) walk->visit(world, entity, walk->user);
            if (entity.id == root.id) return;
            parent = wf_hierarchy_peek(world, entity, WF_PARENT);
            if (parent->next.id) break;
        }
        entity = parent->next;
    }
}
