// Recipes: creating one entity from a list of components that has been seen before.
//
// Each call does exactly what wf_entities_spawn does, or declines, having made no entity. Recipes
// are only a cache. They are found by a hash of the whole list, and each checks the list again as
// it copies the values.
#ifndef WF_STORE_RECIPE_H
#define WF_STORE_RECIPE_H

#include "store/rows.h"

/// One value that a recipe expects, and the column that it goes to.
typedef struct wf_recipe_value {
    uint64_t id;     // the component's handle
    uint32_t size;   // of its type
    uint16_t column; // see wf_column_offset
    bool plain;      // its bytes are copied to its cell, if it has one, and that is all
} wf_recipe_value;

/// It lasts until wf_recipes_forget.
struct wf_recipe {
    wf_archetype *archetype;
    /// With shared values, only the one used last. It may have been recycled since, or freed if
    /// wf_store.order_resets is no longer `resets`.
    wf_group *group;
    uint64_t resets, key;
    uint32_t count;
    bool plain; // all its values are
    wf_recipe_value values[];
};

WF_INLINE uint64_t wf_recipe_mix(uint64_t key, uint64_t component) {
    return (key + component) * 0x9E3779B97F4A7C15ULL;
}

/// The place that has the recipe with this key, or else the empty one where it would go.
WF_INLINE uint16_t *wf_recipe_place(wf_recipes *recipes, uint64_t key, wf_recipe **out) {
    for (size_t at = key >> (64 - WF_RECIPE_PLACE_BITS);;
         at = (at + 1) % WF_COUNT(recipes->places)) {
        size_t start = recipes->places[at];
        *out = start ? (wf_recipe *)&recipes->words[start - 1] : NULL;
        if (WF_LIKELY(!start || (*out)->key == key)) return &recipes->places[at];
    }
}

/// NULL if no list like this has been spawned.
WF_INLINE wf_recipe *wf_recipe_find(const weft_world *world, const weft_value *values,
                                    uint32_t count) {
    uint64_t key = count;
    for (size_t i = 0; i < count; i++) key = wf_recipe_mix(key, values[i].component.id);
    wf_recipe *recipe;
    wf_recipe_place(&wf_store_of(world)->recipes, key, &recipe);
    return WF_LIKELY(recipe && recipe->count == count) ? recipe : NULL;
}

/// Remembers where a list of values has just gone. When there is no room, it forgets the others.
void wf_recipe_remember(weft_world *world, const wf_value *values, uint32_t count, wf_group *group);
void wf_recipes_forget(weft_world *world);

/// The chunk that takes the group's next row, if that needs no memory and tells no observer.
WF_INLINE wf_chunk *wf_recipe_chunk(const weft_world *world, const wf_group *group) {
    const wf_table *table = &wf_store_of(world)->table;
    if (WF_UNLIKELY((table->free_count == 0 && table->used % WF_PAGE_RECORDS == 0) ||
                    wf_is_observed(world, group->archetype, true)))
        return NULL;
    return wf_group_open_chunk(group);
}

/// Copies a plain value to its row, unless the recipe expects another.
WF_INLINE bool wf_recipe_write(const wf_chunk *chunk, size_t row, const wf_recipe_value *expected,
                               const weft_value *value) {
    size_t size = expected->size;
    if (WF_UNLIKELY(value->component.id != expected->id || value->per_entity ||
                    (value->size != size && value->size != 0)))
        return false;
    const void *data = value->data;
    if (WF_UNLIKELY(!data))
        data = wf_column_component(chunk->archetype, expected->column)->defaults;
    wf_copy_value(wf_column_at(chunk, expected->column)->data, size * row, data, size);
    return true;
}

/// For a plain recipe. It makes no call, which leaves the caller few registers to save.
WF_INLINE bool wf_recipe_follow_plain(weft_world *world, const wf_recipe *recipe,
                                      const weft_value *values, weft_entity *out) {
    wf_chunk *chunk = wf_recipe_chunk(world, recipe->group);
    if (WF_UNLIKELY(!chunk)) return false;
    size_t row = chunk->count;
    for (const wf_recipe_value *expected = recipe->values, *end = expected + recipe->count;
         expected < end; expected++, values++)
        if (!wf_recipe_write(chunk, row, expected, values)) return false;
    *out = wf_row_create(world, chunk);
    return true;
}

/// For any recipe. Unless it declines, it sets `*status`, since a hook or a buffer may fail.
bool wf_recipe_follow(weft_world *world, wf_recipe *recipe, const weft_value *values,
                      weft_entity *out, weft_status *status);

#endif
