// The commonest changes to one entity, inline.
//
// Each does exactly what its counterpart in change.h does, or returns false having done nothing. So
// a caller tries these first, and errors, hooks, observers and allocation stay off its hot path.
#ifndef WF_STORE_QUICK_H
#define WF_STORE_QUICK_H

#include "store/links/linked.h"
#include "store/rows.h"

/// The index that a user's component handle stands for, if the handle is this world's. Any other
/// handle gives a number that no component has.
WF_INLINE uint64_t wf_quick_index(const weft_world *world, weft_component component) {
    return component.id ^ world->tag;
}

/// False if the chunk lacks the component, or an earlier slot shares its hint.
WF_INLINE bool wf_quick_slot(const wf_chunk *chunk, uint64_t index, size_t *slot) {
    const wf_archetype *archetype = chunk->archetype;
    *slot = archetype->hints[index % WF_SLOT_HINTS];
    return *slot != WF_NO_SLOT && archetype->slots[*slot].index == index;
}

WF_INLINE bool wf_quick_enable(weft_world *world, wf_row at, uint64_t index, bool enabled) {
    size_t slot;
    if (WF_UNLIKELY(!wf_quick_slot(at.chunk, index, &slot) ||
                    !at.chunk->archetype->slots[slot].switches_quickly))
        return false;
    wf_column *column = &at.chunk->columns[slot];
    wf_column_touch(world, column);
    wf_row_enable(column, at.row, enabled);
    return true;
}

/// The edge along which the chunk's rows gain or lose a component, if that only copies bytes and
/// tells no observer. `size` is as in weft_value.
WF_INLINE const wf_edge *wf_quick_edge(const wf_chunk *from, uint64_t index, bool adding,
                                       size_t size) {
    const wf_edge *edge = wf_edge_find(from->archetype, index);
    if (WF_UNLIKELY(!edge || edge->way != (adding ? WF_EDGE_ADDS_BYTES : WF_EDGE_REMOVES_BYTES) ||
                    (size != edge->size && size != 0) ||
                    (adding ? edge->component->on_add : edge->component->on_remove)))
        return NULL;
    return edge;
}

/// The chunk to which such an edge takes the next row, if it has rows and room for another.
WF_INLINE wf_chunk *wf_quick_target(const weft_world *world, const wf_chunk *from,
                                    const wf_edge *edge) {
    const wf_group *group = edge->to->group;
    if (WF_UNLIKELY(!group) && edge->to->shared_count > 0)
        group = wf_group_with(world, edge->to, from->group->shared);
    return WF_LIKELY(group) ? wf_group_open_chunk(group) : NULL;
}

/// Whether a row can leave without its group's last chunk closing. That takes a call, which would
/// cost every move its registers.
WF_INLINE bool wf_leaves_quickly(wf_row from) {
    return WF_LIKELY(from.chunk->group->last->count > 1);
}

/// Adds or removes a component along such an edge. `data` is the value to add, or NULL for the
/// default.
WF_INLINE bool wf_quick_move(weft_world *world, weft_entity entity, wf_row from, uint64_t index,
                             bool adding, const void *data, size_t size) {
    const wf_edge *edge = wf_quick_edge(from.chunk, index, adding, size);
    wf_chunk *to = WF_LIKELY(edge) ? wf_quick_target(world, from.chunk, edge) : NULL;
    if (WF_UNLIKELY(!to) || !wf_leaves_quickly(from)) return false;
    // The value goes in first, because it may lie in a row that the move overwrites.
    if (adding) {
        const wf_component *component = edge->component;
        char *column = to->columns[edge->slot].data;
        if (!data) data = component->defaults;
        if (WF_UNLIKELY(component->kind == WEFT_KIND_SPLIT))
            wf_lanes_write(component, column, to->lane_rows, to->count, data);
        else
            wf_copy_value(column, (size_t)edge->size * to->count, data, edge->size);
    }
    wf_move_row(world, entity, from, to, &edge->plan);
    return true;
}

/// Overwrites a buffer that has the room, or gives a shared component the value that it has.
WF_INLINE bool wf_quick_assign(weft_world *world, wf_row at, size_t slot, const void *data,
                               size_t size) {
    const wf_component *component = at.chunk->archetype->slots[slot].component;
    wf_column *column = &at.chunk->columns[slot];
    uint32_t element = component->type.size;
    if (!data || size > UINT32_MAX || component->indexed) return false;
    if (component->kind == WEFT_KIND_SHARED)
        return (size == element || size == 0) && wf_same_bytes(column->data, data, element);
    if (component->kind != WEFT_KIND_BUFFER) return false;
    wf_buffer *buffer = (wf_buffer *)(column->data + (size_t)component->cell_size * at.row);
    uint32_t count = (uint32_t)size / element;
    if (count * element != size || count > buffer->capacity) return false;
    wf_column_touch(world, column);
    buffer->count = count;
    wf_copy(wf_buffer_data(component, buffer), data, size);
    return true;
}

/// Overwrites a value, if that needs no hook, memory or move. `data` and `size` are as in
/// weft_value.
WF_INLINE bool wf_quick_overwrite(weft_world *world, wf_row at, uint64_t index, const void *data,
                                  size_t size) {
    size_t slot;
    if (!wf_quick_slot(at.chunk, index, &slot)) return false;
    const wf_slot *of = &at.chunk->archetype->slots[slot];
    if (WF_UNLIKELY(!of->overwritable)) return wf_quick_assign(world, at, slot, data, size);
    if (WF_UNLIKELY(size != of->size && size != 0)) return false;
    if (WF_UNLIKELY(!data)) data = of->component->defaults;
    wf_column *column = &at.chunk->columns[slot];
    wf_column_touch(world, column);
    if (WF_UNLIKELY(of->split))
        wf_lanes_write(of->component, column->data, at.chunk->lane_rows, at.row, data);
    else
        wf_copy_value(column->data, (size_t)of->size * at.row, data, of->size);
    return true;
}

/// Whether its entities can be destroyed with no callback, and no change to any other. `unlinked`
/// says that the caller sees to those that have links.
WF_INLINE bool wf_dies_quietly(const weft_world *world, const wf_archetype *archetype,
                               bool unlinked) {
    return !archetype->hooked && !archetype->in_hierarchy &&
           !(wf_store_of(world)->death_watchers > 0 &&
             ((!unlinked && wf_store_of(world)->links.count > 0) ||
              wf_is_observed(world, archetype, false)));
}

/// For an archetype whose only cells that own anything are buffers.
WF_INLINE bool wf_row_has_heap(wf_row at) {
    const wf_archetype *archetype = at.chunk->archetype;
    for (uint32_t slot = 0; slot < archetype->slot_count; slot++)
        if (archetype->slots[slot].component->owns &&
            ((const wf_buffer *)wf_cell(at.chunk, slot, at.row))->heap)
            return true;
    return false;
}

/// Without `unlinked`, it declines in any world that has a kind of link. The caller then looks at
/// the entity's links out of line, so that other worlds do not pay for that loop's registers.
WF_INLINE bool wf_quick_destroy(weft_world *world, weft_entity entity, wf_row at, bool unlinked) {
    const wf_archetype *archetype = at.chunk->archetype;
    if (WF_UNLIKELY(!wf_dies_quietly(world, archetype, unlinked)) ||
        (WF_UNLIKELY(archetype->owns) && wf_row_has_heap(at)) || !wf_leaves_quickly(at))
        return false;
    wf_move_row(world, entity, at, NULL, archetype->plan);
    return true;
}

/// That second try.
WF_INLINE bool wf_quick_destroy_unlinked(weft_world *world, weft_entity entity, wf_row at) {
    return wf_store_of(world)->links.count > 0 && !wf_is_linked(world, entity) &&
           wf_quick_destroy(world, entity, at, true);
}

#endif
