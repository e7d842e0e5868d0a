// Adding, setting and removing one component of one entity.
#include "store/change.h"
#include "store/name.h"

weft_status wf_lacks(const weft_world *world, wf_row at, const wf_component *component) {
    return wf_fail(world, WEFT_ERROR_MISSING, "%s has no %s: check with weft_has",
                   WF_NAMED(world, at.chunk->entities[at.row]), component->type.name);
}

weft_status wf_check_enableable(const weft_world *world, const wf_component *component) {
    if (component->enableable) return WEFT_OK;
    return wf_fail(world, WEFT_ERROR_TYPE,
                   "%s cannot be switched on and off: register it as enableable",
                   component->type.name);
}

// Pins the group to which a row would move, with room for it.
static weft_status prepare(weft_world *world, wf_row at, wf_archetype *archetype,
                           const wf_value *value, wf_group **out) {
    WF_TRY(wf_group_pin_like(world, archetype, at.chunk->group, value, out));
    if (*out == at.chunk->group || wf_group_reserve(world, *out, 1)) return WEFT_OK;
    wf_group_unpin(world, *out);
    return wf_no_room(world, "making room for an entity");
}

// The group, if the row can move there with nothing to find or allocate.
WF_INLINE wf_group *ready_group(const wf_archetype *archetype) {
    wf_group *group = archetype->group;
    return WF_LIKELY(group && group->rows < group->room) ? group : NULL;
}

WF_NOINLINE static weft_status add_slowly(weft_world *world, wf_row at, const wf_edge *edge,
                                          const wf_value *value) {
    const wf_component *component = value->component;
    wf_group *group;
    WF_TRY(prepare(world, at, edge->to, value, &group));
    weft_status status = WEFT_OK;
    if (component->cell_size > 0)
        status = wf_cell_make(world, component, component->spare_cell, value->data, value->size);
    if (status == WEFT_OK) {
        at = wf_row_move(world, at, group, &edge->plan);
        wf_row_write(at.chunk, edge->slot, at.row, component->spare_cell);
        wf_observe(world, at.chunk, edge->slot, at.row, 1, true);
        if (wf_makes_templates(world, component))
            wf_observe_prefab_tags(world, &at.chunk->entities[at.row], 1, true);
    }
    wf_group_unpin(world, group);
    return status == WEFT_OK ? WEFT_OK : wf_cell_failed(world, component, status);
}

WF_NOINLINE static weft_status replace_slowly(weft_world *world, wf_row at, uint32_t slot,
                                              const wf_value *value, wf_put put) {
    const wf_component *component = value->component;
    if (component->kind == WEFT_KIND_SHARED) {
        wf_group *group = wf_group_find_like(world, at.chunk->archetype, at.chunk->group, value);
        if (group && group != at.chunk->group && wf_group_open_chunk(group)) {
            wf_row_move(world, at, group, group->archetype->plan);
            return WEFT_OK;
        }
        WF_TRY(prepare(world, at, at.chunk->archetype, value, &group));
        if (group != at.chunk->group) wf_row_move(world, at, group, group->archetype->plan);
        wf_group_unpin(world, group);
        return WEFT_OK;
    }
    void *cell = wf_cell(at.chunk, slot, at.row);
    weft_status status = put == WF_PUT_APPEND
                             ? wf_buffer_splice(world, component, cell, ((wf_buffer *)cell)->count,
                                                value->data, value->size / component->type.size)
                             : wf_cell_assign(world, component, cell, value->data, value->size);
    if (status != WEFT_OK) return wf_cell_failed(world, component, status);
    wf_column_touch(world, &at.chunk->columns[slot]);
    wf_note_write(value->component);
    return WEFT_OK;
}

weft_status wf_entity_put(weft_world *world, wf_row at, const wf_value *value, wf_put put) {
    assert(world->lock == WF_OPEN && at.row < at.chunk->count && !value->component->managed);
    assert(put != WF_PUT_APPEND || value->component->kind == WEFT_KIND_BUFFER);
    const wf_component *component = value->component;
    const void *data = value->data ? value->data : component->defaults;
    wf_archetype *archetype = at.chunk->archetype;
    uint32_t slot = wf_slot_of(archetype, component->index);
    if (slot != WF_NO_SLOT) {
        if (put == WF_PUT_KEEP) return WEFT_OK;
        if (!component->trivial) return replace_slowly(world, at, slot, value, put);
        wf_row_write(at.chunk, slot, at.row, data);
        wf_column_touch(world, &at.chunk->columns[slot]);
        wf_note_write(value->component);
        return WEFT_OK;
    }
    const wf_edge *edge;
    WF_TRY(wf_edge_get(world, archetype, component->index, &edge));
    wf_group *group = ready_group(edge->to);
    if (WF_UNLIKELY(!group || !component->trivial || component->on_add))
        return add_slowly(world, at, edge, value);
    // The value goes in first, because it may lie in a row that the move overwrites.
    wf_row to = wf_group_row(group, group->rows);
    wf_row_write(to.chunk, edge->slot, to.row, data);
    wf_row_move(world, at, group, &edge->plan);
    return WEFT_OK;
}

WF_NOINLINE static weft_status remove_slowly(weft_world *world, wf_row at, const wf_edge *edge) {
    const wf_component *component = edge->component;
    wf_group *group;
    WF_TRY(prepare(world, at, edge->to, NULL, &group));
    wf_observe(world, at.chunk, edge->slot, at.row, 1, false);
    if (component->owns)
        wf_cells_destroy(world, component, wf_cell(at.chunk, edge->slot, at.row), 1);
    at = wf_row_move(world, at, group, &edge->plan);
    if (wf_makes_templates(world, component))
        wf_observe_prefab_tags(world, &at.chunk->entities[at.row], 1, false);
    wf_group_unpin(world, group);
    return WEFT_OK;
}

weft_status wf_entity_remove(weft_world *world, wf_row at, const wf_component *component) {
    assert(world->lock == WF_OPEN && at.row < at.chunk->count && !component->managed);
    if (!wf_archetype_has(at.chunk->archetype, component->index)) return WEFT_OK;
    const wf_edge *edge;
    WF_TRY(wf_edge_get(world, at.chunk->archetype, component->index, &edge));
    wf_group *group = ready_group(edge->to);
    if (WF_UNLIKELY(!group || component->owns || component->on_remove))
        return remove_slowly(world, at, edge);
    wf_row_move(world, at, group, &edge->plan);
    return WEFT_OK;
}

weft_status wf_entity_enable(weft_world *world, wf_row at, const wf_component *component,
                             bool enabled) {
    assert(world->lock == WF_OPEN && at.row < at.chunk->count);
    uint32_t slot = wf_slot_of(at.chunk->archetype, component->index);
    if (WF_UNLIKELY(!component->enableable)) return wf_check_enableable(world, component);
    if (WF_UNLIKELY(slot == WF_NO_SLOT)) return wf_lacks(world, at, component);
    wf_note_switch(at.chunk, slot, at.row, enabled, world->clock.change);
    wf_row_enable(&at.chunk->columns[slot], at.row, enabled);
    wf_column_touch(world, &at.chunk->columns[slot]);
    return WEFT_OK;
}
