// The commonest changes to one entity, inline.
//
// Each does exactly what its counterpart in change.h does, or returns false having done nothing. So
// a caller tries these first, and errors, hooks, observers and allocation stay off its hot path.
#ifndef WF_STORE_QUICK_H
#define WF_STORE_QUICK_H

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
    if (WF_UNLIKELY(!wf_quick_slot(at.chunk, index, &slot) || !at.chunk->columns[slot].off ||
                    at.chunk->archetype->slots[slot].switches_watched))
        return false;
    wf_column *column = &at.chunk->columns[slot];
    wf_column_touch(world, column);
    wf_row_enable(column, at.row, enabled);
    return true;
}

/// The edge along which the chunk's rows gain or lose a component, if that only copies bytes, tells
/// no observer, and leads to a group whose last chunk has room. `size` is as in weft_value.
WF_INLINE const wf_edge *wf_quick_edge(const wf_chunk *from, uint64_t index, bool adding,
                                       size_t size) {
    const wf_edge *edge = wf_edge_find(from->archetype, index);
    if (WF_UNLIKELY(!edge || edge->way != (adding ? WF_EDGE_ADDS_BYTES : WF_EDGE_REMOVES_BYTES)))
        return NULL;
    const wf_group *group = edge->to->group;
    if (WF_UNLIKELY(!group || !wf_group_open_chunk(group) || (size != edge->size && size != 0) ||
                    (adding ? edge->component->on_add : edge->component->on_remove)))
        return NULL;
    return edge;
}

/// Adds or removes a component along such an edge. `data` is the value to add, or NULL for the
/// default.
WF_INLINE bool wf_quick_move(weft_world *world, weft_entity entity, wf_row from, uint64_t index,
                             bool adding, const void *data, size_t size) {
    const wf_edge *edge = wf_quick_edge(from.chunk, index, adding, size);
    if (WF_UNLIKELY(!edge)) return false;
    wf_chunk *to = edge->to->group->last;
    wf_moves move = wf_move_to(&from, (wf_row){to, to->count}, &edge->plan);
    if (to->count == 0) __builtin_unreachable();
    // A chunk that closes takes a call, which would cost every move its registers.
    if (WF_UNLIKELY(move.filler.row == 0)) return false;
    // The value goes in first, because it may lie in a row that the move overwrites.
    if (adding && edge->size > 0) {
        if (WF_UNLIKELY(edge->component->kind == WEFT_KIND_SPLIT)) return false;
        wf_copy_fresh(move.to.chunk->columns[edge->slot].data + (size_t)edge->size * move.to.row,
                      data ? data : edge->component->defaults, edge->size);
    }
    wf_move_rows(world, &move, &entity, 0, 1);
    return true;
}

/// Overwrites a value that is plain bytes. `size` is as in weft_value.
WF_INLINE bool wf_quick_overwrite(weft_world *world, wf_row at, uint64_t index, const void *data,
                                  size_t size) {
    size_t slot;
    if (!wf_quick_slot(at.chunk, index, &slot)) return false;
    const wf_slot *of = &at.chunk->archetype->slots[slot];
    if (WF_UNLIKELY(!of->overwritable || !data || (size != of->size && size != 0))) return false;
    wf_column *column = &at.chunk->columns[slot];
    wf_column_touch(world, column);
    wf_copy_fresh(column->data + (size_t)of->size * at.row, data, of->size);
    return true;
}

/// Whether its entities can be destroyed by moving rows and nothing else.
WF_INLINE bool wf_dies_quietly(const weft_world *world, const wf_archetype *archetype) {
    return !archetype->owns && !archetype->in_hierarchy &&
           !(wf_store_of(world)->death_watchers > 0 &&
             (wf_store_of(world)->links.count > 0 || wf_archetype_observed(archetype, false)));
}

WF_INLINE bool wf_quick_destroy(weft_world *world, weft_entity entity, wf_row at) {
    if (WF_UNLIKELY(!wf_dies_quietly(world, at.chunk->archetype))) return false;
    wf_moves move = wf_move_out(&at);
    if (WF_UNLIKELY(move.filler.row == 0)) return false;
    wf_move_rows(world, &move, &entity, 0, 1);
    return true;
}

#endif
