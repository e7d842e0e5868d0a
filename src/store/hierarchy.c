// Parents and children, and destroying subtrees.
#include "store/change.h"
#include "store/links/link.h"
#include "store/name.h"

const void *wf_hierarchy_peek(const weft_world *world, weft_entity entity, uint32_t component) {
    wf_row at = wf_row_of_live(world, entity);
    uint32_t slot = wf_slot_of(at.chunk->archetype, component);
    return slot == WF_NO_SLOT ? NULL : wf_cell(at.chunk, slot, at.row);
}

void *wf_hierarchy_edit(weft_world *world, weft_entity entity, uint32_t component) {
    wf_row at = wf_row_of_live(world, entity);
    uint32_t slot = wf_slot_of(at.chunk->archetype, component);
    wf_column_touch(world, &at.chunk->columns[slot]);
    return wf_cell(at.chunk, slot, at.row);
}

static weft_parent *edit_parent(weft_world *world, weft_entity entity) {
    return wf_hierarchy_edit(world, entity, WF_PARENT);
}

static weft_entity parent_of(const weft_world *world, weft_entity entity) {
    const weft_parent *place = wf_hierarchy_peek(world, entity, WF_PARENT);
    return place ? place->entity : WEFT_NO_ENTITY;
}

static weft_entity first_child(const weft_world *world, weft_entity entity) {
    const weft_children *children = wf_hierarchy_peek(world, entity, WF_CHILDREN);
    return children ? children->first : WEFT_NO_ENTITY;
}

static weft_entity next_sibling(const weft_world *world, weft_entity child) {
    return ((const weft_parent *)wf_hierarchy_peek(world, child, WF_PARENT))->next;
}

weft_entity wf_subtree_next(const weft_world *world, weft_entity root, weft_entity entity) {
    weft_entity next = first_child(world, entity);
    for (; !next.id && entity.id != root.id; entity = parent_of(world, entity))
        next = next_sibling(world, entity);
    return next;
}

void wf_child_append(weft_world *world, weft_entity child, weft_entity parent) {
    weft_children *children = wf_hierarchy_edit(world, parent, WF_CHILDREN);
    *edit_parent(world, child) = (weft_parent){.entity = parent, .previous = children->last};
    *(children->last.id ? &edit_parent(world, children->last)->next : &children->first) = child;
    children->last = child;
    children->count++;
    world->layout_version++;
}

static void detach_child(weft_world *world, weft_entity child) {
    weft_parent place = *(const weft_parent *)wf_hierarchy_peek(world, child, WF_PARENT);
    weft_children *children = wf_hierarchy_edit(world, place.entity, WF_CHILDREN);
    *(place.previous.id ? &edit_parent(world, place.previous)->next : &children->first) =
        place.next;
    *(place.next.id ? &edit_parent(world, place.next)->previous : &children->last) = place.previous;
    children->count--;
}

weft_status wf_hierarchy_prepare(weft_world *world, weft_entity entity, uint32_t component,
                                 wf_group **out) {
    const wf_group *from = wf_row_of_live(world, entity).chunk->group;
    const wf_edge *edge;
    WF_TRY(wf_edge_get(world, from->archetype, component, &edge));
    WF_TRY(wf_group_pin_like(world, edge->to, from, NULL, out));
    if (wf_group_reserve(world, *out, ++(*out)->incoming)) return WEFT_OK;
    return wf_no_room(world, "linking a child and its parent");
}

void wf_hierarchy_commit(weft_world *world, weft_entity entity, uint32_t component,
                         wf_group *group) {
    wf_row at = wf_row_of_live(world, entity);
    const wf_edge *edge = wf_edge_find(at.chunk->archetype, component);
    assert(edge && edge->to == group->archetype);
    at = wf_row_move(world, at, group, &edge->plan);
    uint32_t slot = wf_slot_of(group->archetype, component);
    if (slot != WF_NO_SLOT)
        wf_row_write(at.chunk, slot, at.row,
                     wf_store_of(world)->components.items[component]->defaults);
}

/// Walks up from `parent`. If `child` is up there, its subtree has an entity for every step, so the
/// walk can end when a walk of that subtree does. Joining n entities in any order costs n log n.
static weft_status check_cycle(const weft_world *world, weft_entity child, weft_entity parent) {
    for (weft_entity above = parent, below = child; above.id && below.id;
         above = parent_of(world, above), below = wf_subtree_next(world, child, below))
        if (above.id == child.id)
            return wf_fail(
                world, WEFT_ERROR_CYCLE,
                "%s cannot be a child of %s, which is in its own subtree: detach that first",
                WF_NAMED(world, child), WF_NAMED(world, parent));
    return WEFT_OK;
}

weft_status wf_child_move(weft_world *world, weft_entity child, weft_entity parent) {
    weft_entity old = parent_of(world, child);
    if (old.id == parent.id) return WEFT_OK;
    WF_TRY(check_cycle(world, child, parent));
    wf_group *for_child = NULL, *for_parent = NULL;
    weft_status status = WEFT_OK;
    if (!old.id || !parent.id) status = wf_hierarchy_prepare(world, child, WF_PARENT, &for_child);
    if (status == WEFT_OK && parent.id && !wf_hierarchy_peek(world, parent, WF_CHILDREN))
        status = wf_hierarchy_prepare(world, parent, WF_CHILDREN, &for_parent);
    if (status == WEFT_OK) {
        if (old.id) detach_child(world, child);
        if (for_parent) wf_hierarchy_commit(world, parent, WF_CHILDREN, for_parent);
        if (for_child) wf_hierarchy_commit(world, child, WF_PARENT, for_child);
        if (parent.id) wf_child_append(world, child, parent);
    }
    wf_group_release(world, for_child);
    wf_group_release(world, for_parent);
    return status;
}

weft_status wf_entity_set_parent(weft_world *world, weft_entity child, weft_entity parent) {
    weft_entity old = parent_of(world, child);
    WF_TRY(wf_child_move(world, child, parent));
    wf_observe_new_parent(world, child, old, parent);
    return WEFT_OK;
}

// Goes down to a leaf, destroys it and steps back up, so that depth costs no memory.
WF_NOINLINE static void destroy_subtree(weft_world *world, weft_entity root) {
    for (weft_entity entity = root;;) {
        for (weft_entity below; (below = first_child(world, entity)).id;) entity = below;
        weft_entity parent = parent_of(world, entity);
        wf_row at = wf_row_of_live(world, entity);
        wf_observe_rows(world, at.chunk, at.row, 1, false);
        if (wf_store_of(world)->links.count > 0) wf_links_forget(world, entity);
        if (parent.id) detach_child(world, entity);
        wf_row_destroy(world, at);
        if (entity.id == root.id) return;
        entity = parent;
    }
}

WF_NOINLINE static void destroy_watched(weft_world *world, weft_entity entity) {
    for (wf_doomed place = {0}; entity.id; entity = wf_links_next_doomed(world, &place))
        destroy_subtree(world, entity);
}

void wf_entity_destroy(weft_world *world, wf_row at) {
    if (wf_store_of(world)->death_watchers > 0)
        destroy_watched(world, at.chunk->entities[at.row]);
    else if (at.chunk->archetype->in_hierarchy)
        destroy_subtree(world, at.chunk->entities[at.row]);
    else
        wf_row_destroy(world, at);
}

uint32_t weft_list_children(const weft_world *world, weft_entity parent, weft_entity *out,
                            uint32_t capacity) {
    wf_row at;
    // The hierarchy changes only while no system runs, so systems may read it freely.
    if (wf_enter(world, WF_NEED_NOTHING, __func__) || wf_row_get(world, parent, __func__, &at) ||
        (capacity > 0 && wf_require(world, out, __func__, "out")))
        return 0;
    const weft_children *children = wf_hierarchy_peek(world, parent, WF_CHILDREN);
    if (!children) return 0;
    weft_entity child = children->first;
    for (uint32_t i = 0; i < capacity && child.id; i++, child = next_sibling(world, child))
        out[i] = child;
    return (uint32_t)children->count;
}
