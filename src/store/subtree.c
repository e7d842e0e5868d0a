// Changes of the hierarchy that do more than attach: moving a child in place, and switching a
// subtree.
#include "store/change.h"
#include "store/name.h"

/// Where the next value goes in a buffer of them.
static size_t value_offset(size_t used, const wf_component *component) {
    return wf_round_up(used, component->type.align);
}

/// Asks each of the child's components that has a `reparent` hook for its value under `parent`.
static weft_status convert_values(weft_world *world, wf_row at, weft_entity parent,
                                  wf_bytes *values) {
    const wf_archetype *archetype = at.chunk->archetype;
    weft_entity child = at.chunk->entities[at.row];
    size_t used = 0, align = 1;
    for (uint32_t slot = 0; slot < archetype->slot_count; slot++) {
        const wf_component *component = archetype->slots[slot].component;
        if (!component->reparent) continue;
        used = value_offset(used, component) + component->type.size;
        align = WF_MAX(align, component->type.align);
    }
    if (used > 0 && !wf_bytes_reserve(&world->allocator, values, used, align, 0))
        return wf_no_memory(world, "moving a child in place");
    used = 0;
    for (uint32_t slot = 0; slot < archetype->slot_count; slot++) {
        const wf_component *component = archetype->slots[slot].component;
        if (!component->reparent) continue;
        char *value = values->data + value_offset(used, component);
        used = value_offset(used, component) + component->type.size;
        wf_row_read(at.chunk, slot, at.row, value);
        wf_callback callback;
        wf_callback_begin(world, &callback, WF_READ_ONLY);
        bool converted = component->reparent(world, child, parent, value, component->user);
        wf_callback_end(world, &callback);
        if (!converted)
            return wf_fail(
                world, WEFT_ERROR_CALLBACK,
                "no value of %s keeps %s in place under its new parent: use weft_set_parent",
                component->type.name, WF_NAMED(world, child));
    }
    return WEFT_OK;
}

/// `before` is the archetype that the values were converted for. The child's own may have gained or
/// lost WF_PARENT since.
static void write_values(weft_world *world, wf_row at, const wf_archetype *before,
                         const wf_bytes *values) {
    size_t used = 0;
    for (uint32_t slot = 0; slot < before->slot_count; slot++) {
        const wf_component *component = before->slots[slot].component;
        if (!component->reparent) continue;
        uint32_t now = wf_slot_of(at.chunk->archetype, component->index);
        assert(component->trivial && now != WF_NO_SLOT);
        wf_row_write(at.chunk, now, at.row, values->data + value_offset(used, component));
        wf_column_touch(world, &at.chunk->columns[now]);
        wf_note_write(at.chunk->archetype->slots[now].component);
        used = value_offset(used, component) + component->type.size;
    }
}

weft_status wf_entity_set_parent_in_place(weft_world *world, weft_entity child,
                                          weft_entity parent) {
    assert(world->lock == WF_OPEN);
    const weft_parent *attached = wf_hierarchy_peek(world, child, WF_PARENT);
    weft_entity old = attached ? attached->entity : WEFT_NO_ENTITY;
    if (old.id == parent.id) return WEFT_OK;
    wf_row at = wf_row_of_live(world, child);
    const wf_archetype *before = at.chunk->archetype;
    wf_bytes values = {0};
    weft_status status = convert_values(world, at, parent, &values);
    if (status == WEFT_OK) status = wf_child_move(world, child, parent);
    if (status == WEFT_OK) write_values(world, wf_row_of_live(world, child), before, &values);
    wf_bytes_free(&world->allocator, &values);
    if (status == WEFT_OK) wf_observe_new_parent(world, child, old, parent);
    return status;
}

typedef WF_VEC(wf_group *) group_list;

static bool is_enabled(const weft_world *world, weft_entity entity) {
    return !wf_archetype_has(wf_row_of_live(world, entity).chunk->archetype, WF_DISABLED);
}

/// Reserves a row for the entity in the group that it will move to, which is pinned and listed
/// once.
static weft_status reserve_row(weft_world *world, weft_entity entity, group_list *groups) {
    if (!WF_VEC_ROOM(&world->allocator, groups)) return wf_no_memory(world, "switching a subtree");
    wf_group *group = NULL;
    weft_status status = wf_hierarchy_prepare(world, entity, WF_DISABLED, &group);
    if (group && group->incoming > 1)
        wf_group_unpin(world, group);
    else if (group)
        WF_VEC_PUSH(groups, group);
    return status;
}

weft_status wf_subtree_enable(weft_world *world, weft_entity root, bool enabled) {
    wf_component *tag = wf_store_of(world)->components.items[WF_DISABLED];
    group_list groups = {0};
    weft_status status = WEFT_OK;
    for (weft_entity at = root; at.id && status == WEFT_OK; at = wf_subtree_next(world, root, at))
        if (is_enabled(world, at) != enabled) status = reserve_row(world, at, &groups);
    // Every row has room, so nothing fails from here on. What observers change waits until after.
    for (weft_entity at = root; at.id && status == WEFT_OK; at = wf_subtree_next(world, root, at)) {
        wf_row row = wf_row_of_live(world, at);
        status = enabled ? wf_entity_remove(world, row, tag)
                         : wf_entity_put(world, row, &(wf_value){tag}, WF_PUT_KEEP);
        assert(status == WEFT_OK);
    }
    for (uint32_t i = 0; i < groups.count; i++) wf_group_release(world, groups.items[i]);
    WF_VEC_FREE(&world->allocator, &groups);
    return status;
}
