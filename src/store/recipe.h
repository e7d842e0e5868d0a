// Creating one entity from a list of components that has been seen before, inline.
//
// Each call does exactly what wf_entities_spawn does, or returns false having made no entity.
#ifndef WF_STORE_RECIPE_H
#define WF_STORE_RECIPE_H

#include "store/rows.h"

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

/// Creates an entity if the values are the recipe's. With `few_words` this makes no call,
/// which leaves the caller no registers to save.
WF_INLINE bool wf_recipe_follow(weft_world *world, const wf_recipe *recipe, bool few_words,
                                const weft_value *values, uint32_t count, weft_entity *out) {
    const wf_table *table = &wf_store_of(world)->table;
    wf_group *group = recipe->group;
    if (WF_UNLIKELY(recipe->count != count || !wf_group_open_chunk(group) ||
                    (table->free_count == 0 && table->used % WF_PAGE_RECORDS == 0) ||
                    (!few_words && wf_store_of(world)->observers > 0 &&
                     wf_archetype_observed(group->archetype, true))))
        return false;
    wf_chunk *chunk = group->last;
    size_t row = chunk->count;
    const weft_value *value = values;
    for (const wf_recipe_value *expected = recipe->values; expected->id; expected++, value++) {
        size_t size = expected->size;
        if (WF_UNLIKELY(value->component.id != expected->id || value->per_entity ||
                        (value->size != 0 && value->size != size)))
            return false;
        const void *data = WF_LIKELY(value->data) ? value->data : expected->defaults;
        if (size == 0) continue;
        if (few_words)
            wf_copy_words(chunk->columns[expected->slot].data + size * row, data, size);
        else if (expected->split)
            wf_column_fill(chunk, expected->slot, (uint32_t)row, 1, data, 0);
        else
            wf_copy_fresh(chunk->columns[expected->slot].data + size * row, data, size);
    }
    *out = wf_row_create(world, chunk);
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

/// The same if the list is the one used last, and its values are a few words each.
WF_INLINE bool wf_quick_create_again(weft_world *world, const weft_value *values, uint32_t count,
                                     weft_entity *out) {
    const wf_recipe *recipe = wf_store_of(world)->last_recipe;
    return WF_LIKELY(recipe && recipe->few_words && wf_store_of(world)->observers == 0) &&
           wf_recipe_follow(world, recipe, true, values, count, out);
}

#endif
