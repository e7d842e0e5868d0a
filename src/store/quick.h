// The commonest changes to one entity, inline.
//
// Each does exactly what its counterpart in change.h does, or returns false having done nothing. So
// a caller tries these first, and errors, hooks, observers and allocation stay off its hot path.
#ifndef WF_STORE_QUICK_H
#define WF_STORE_QUICK_H

#include "store/table.h"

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
    if (WF_UNLIKELY(!wf_quick_slot(at.chunk, index, &slot) || !at.chunk->columns[slot].off))
        return false;
    wf_column *column = &at.chunk->columns[slot];
    wf_column_touch(world, column);
    wf_row_enable(column, at.row, enabled);
    return true;
}

// `gap` may be `last`, so bytes go by way of registers.
WF_INLINE void wf_shift_bytes(char *to, char *gap, const char *last, size_t size, bool kept) {
    char moved[16], filler[16];
    memcpy(moved, gap, size);
    memcpy(filler, last, size);
    if (kept) memcpy(to, moved, size);
    memcpy(gap, filler, size);
}

/// Copies the cell at `gap` to `to` if it is `kept`, and then the one at `last` to `gap`. A call to
/// memcpy here would cost the caller its registers, whatever the size.
WF_INLINE void wf_shift_cell(char *to, char *gap, const char *last, size_t size, bool kept) {
    if (size == 12) {
        wf_shift_bytes(to, gap, last, 8, kept);
        wf_shift_bytes(to + 8, gap + 8, last + 8, 4, kept);
    } else if (size == 4) {
        wf_shift_bytes(to, gap, last, 4, kept);
    } else {
        size_t at = 0;
        for (; at + 16 <= size; at += 16) wf_shift_bytes(to + at, gap + at, last + at, 16, kept);
        if (size & 8) wf_shift_bytes(to + at, gap + at, last + at, 8, kept);
        at += size & 8;
        if (size & 4) wf_shift_bytes(to + at, gap + at, last + at, 4, kept);
        at += size & 4;
        if (size & 2) wf_shift_bytes(to + at, gap + at, last + at, 2, kept);
        if (size & 1) wf_shift_bytes(to + size - 1, gap + size - 1, last + size - 1, 1, kept);
    }
}

/// The row that would fill a gap in the chunk's group. Row 0 would leave its chunk empty.
WF_INLINE wf_row wf_quick_filler(const wf_chunk *chunk) {
    const wf_group *group = chunk->group;
    uint32_t last = group->rows - 1;
    return (wf_row){wf_group_chunk(group, last), last % WEFT_CHUNK_ROWS};
}

/// Gives the gap its filler's id, and drops the filler's row. The columns are the caller's to copy.
WF_INLINE void wf_quick_fill(weft_world *world, wf_row gap, wf_row filler) {
    weft_entity moved = filler.chunk->entities[filler.row];
    gap.chunk->entities[gap.row] = moved;
    wf_record_edit(world, (uint32_t)moved.id)->location = wf_location(gap.chunk, gap.row);
    filler.chunk->count = filler.row;
    gap.chunk->group->rows--;
    wf_chunk_touch(world, gap.chunk);
    wf_chunk_touch(world, filler.chunk);
    world->layout_version++;
}

/// Finds where a row of `from` would go along the edge that its archetype followed last, and the
/// row that would fill its gap. `size` is as in weft_value.
WF_INLINE bool wf_quick_route(const wf_chunk *from, uint64_t index, bool adding, size_t size,
                              wf_row *to, wf_row *filler) {
    const wf_archetype *archetype = from->archetype;
    if (WF_UNLIKELY(archetype->edge_component != index ||
                    archetype->edge_way != (adding ? WF_QUICK_ADD : WF_QUICK_REMOVE)))
        return false;
    const wf_slot *slot = &(adding ? archetype->edge : archetype)->slots[archetype->edge_slot];
    const wf_group *group = archetype->edge->group;
    *filler = wf_quick_filler(from);
    if (WF_UNLIKELY(!group || group->rows == group->room || group->rows % WEFT_CHUNK_ROWS == 0 ||
                    filler->row == 0 || (size != slot->size && size != 0) ||
                    (adding ? slot->component->on_add : slot->component->on_remove)))
        return false;
    *to = (wf_row){wf_group_chunk(group, group->rows), group->rows % WEFT_CHUNK_ROWS};
    return true;
}

/// Adds or removes a component by such a route. `data` is the value to add, or NULL for the
/// default.
WF_INLINE bool wf_quick_move(weft_world *world, weft_entity entity, wf_row from, uint64_t index,
                             bool adding, const void *data, size_t size) {
    wf_row to, filler;
    if (!wf_quick_route(from.chunk, index, adding, size, &to, &filler)) return false;
    const wf_archetype *archetype = from.chunk->archetype;
    size_t changed = archetype->edge_slot;
    const wf_slot *slot = &(adding ? archetype->edge : archetype)->slots[changed];
    wf_group *group = archetype->edge->group;
    // The value goes in first, because it may lie in a row that the move overwrites.
    if (adding && slot->size > 0)
        wf_copy_fresh(to.chunk->columns[changed].data + (size_t)slot->size * to.row,
                      data ? data : slot->component->defaults, slot->size);
    to.chunk->entities[to.row] = entity;
    to.chunk->count = to.row + 1;
    group->rows++;
    wf_chunk_touch(world, to.chunk);
    wf_quick_fill(world, from, filler);
    wf_record_edit(world, (uint32_t)entity.id)->location = wf_location(to.chunk, to.row);

    const wf_slot *changed_slot = &archetype->slots[changed];
    const wf_column *home = from.chunk->columns, *last = filler.chunk->columns;
    const wf_column *target = to.chunk->columns;
    for (const wf_slot *of = archetype->slots, *end = of + archetype->slot_count; of < end;
         of++, home++, last++, target++) {
        size_t cell = of->size;
        if (adding && of == changed_slot) target++;
        bool kept = adding || of != changed_slot;
        if (!kept) target--;
        if (cell == 0) continue;
        char *gap = home->data + cell * from.row;
        if (kept)
            wf_shift_cell(target->data + cell * to.row, gap, last->data + cell * filler.row, cell,
                          true);
        else
            wf_shift_cell(gap, gap, last->data + cell * filler.row, cell, false);
    }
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

WF_INLINE bool wf_quick_destroy(weft_world *world, weft_entity entity, wf_row at) {
    const wf_archetype *archetype = at.chunk->archetype;
    wf_row filler = wf_quick_filler(at.chunk);
    if (WF_UNLIKELY(!archetype->flat || archetype->owns || archetype->linked || filler.row == 0 ||
                    (wf_store_of(world)->observers > 0 && wf_archetype_observed(archetype, false))))
        return false;
    wf_quick_fill(world, at, filler);
    wf_table_release(world, entity);
    for (size_t i = 0, count = archetype->slot_count; i < count; i++) {
        size_t cell = archetype->slots[i].size;
        if (cell == 0) continue;
        char *gap = at.chunk->columns[i].data + cell * at.row;
        wf_shift_cell(gap, gap, filler.chunk->columns[i].data + cell * filler.row, cell, false);
    }
    return true;
}

WF_INLINE wf_recipe *wf_recipe_for(weft_world *world, const weft_value *values, uint32_t count) {
    uint64_t mix = count ? values[0].component.id * 5 + values[count - 1].component.id : 0;
    return &wf_store_of(world)->recipes[(mix + 3ULL * count) % WF_RECIPES];
}

/// Copies one to four words, singly, for the reason that wf_copy_fresh gives.
WF_INLINE void wf_copy_words(char *to, const char *from, size_t size) {
    memcpy(to, from, 4);
    if (size < 8) return;
    memcpy(to + 4, from + 4, 4);
    if (size < 12) return;
    memcpy(to + 8, from + 8, 4);
    if (size > 12) memcpy(to + 12, from + 12, 4);
}

/// Creates an entity if the values are the recipe's. With a `few_words` one this makes no call,
/// which leaves the caller no registers to save.
WF_INLINE bool wf_recipe_follow(weft_world *world, const wf_recipe *recipe, bool few_words,
                                const weft_value *values, uint32_t count, weft_entity *out) {
    const wf_table *table = &wf_store_of(world)->table;
    wf_group *group = recipe->group;
    if (WF_UNLIKELY(recipe->count != count || group->rows == group->room ||
                    (table->free_count == 0 && table->used % WF_PAGE_RECORDS == 0) ||
                    (!few_words && wf_store_of(world)->observers > 0 &&
                     wf_archetype_observed(group->archetype, true))))
        return false;
    wf_chunk *chunk = wf_group_chunk(group, group->rows);
    size_t row = chunk->count;
    if (WF_UNLIKELY(row == 0)) return false;
    const weft_value *value = values;
    for (const wf_ingredient *part = recipe->parts; part->id; part++, value++) {
        size_t size = part->size;
        if (WF_UNLIKELY(value->component.id != part->id || value->per_entity ||
                        (value->size != 0 && value->size != size)))
            return false;
        const void *data = WF_LIKELY(value->data) ? value->data : part->defaults;
        if (size == 0) continue;
        if (few_words)
            wf_copy_words(chunk->columns[part->slot].data + size * row, data, size);
        else if (part->split)
            wf_column_fill(chunk, part->slot, (uint32_t)row, 1, data, 0);
        else
            wf_copy_fresh(chunk->columns[part->slot].data + size * row, data, size);
    }
    chunk->count++;
    chunk->group->rows++;
    wf_chunk_touch(world, chunk);
    world->layout_version++;
    *out = wf_table_take(world, chunk, (uint32_t)row);
    return true;
}

/// Creates an entity from a list of components that has been seen before.
WF_INLINE bool wf_quick_create(weft_world *world, const weft_value *values, uint32_t count,
                               weft_entity *out) {
    if (WF_UNLIKELY(count > WF_RECIPE_VALUES)) return false;
    const wf_recipe *recipe = wf_recipe_for(world, values, count);
    if (!recipe->group) return false;
    wf_store_of(world)->last_recipe = recipe;
    return wf_recipe_follow(world, recipe, false, values, count, out);
}

/// The same if the list is the one used last, and is few_words.
WF_INLINE bool wf_quick_create_again(weft_world *world, const weft_value *values, uint32_t count,
                                     weft_entity *out) {
    const wf_recipe *recipe = wf_store_of(world)->last_recipe;
    return WF_LIKELY(recipe && recipe->few_words && wf_store_of(world)->observers == 0) &&
           wf_recipe_follow(world, recipe, true, values, count, out);
}

#endif
