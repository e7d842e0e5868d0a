// Keeping recipes, and following those that have more than plain values.
#include "store/recipe.h"

_Static_assert(sizeof(wf_recipe) + WEFT_MAX_ENTITY_COMPONENTS * sizeof(wf_recipe_value) <=
                       sizeof(uint64_t) * WF_RECIPE_WORDS &&
                   1 + sizeof(uint64_t) * WF_RECIPE_WORDS /
                               (sizeof(wf_recipe) + sizeof(wf_recipe_value)) <
                       1 << WF_RECIPE_PLACE_BITS,
               "any recipe fits, and some place is always empty, since only one has no value");

void wf_recipes_forget(weft_world *world) {
    wf_recipes *recipes = &wf_store_of(world)->recipes;
    memset(recipes->places, 0, sizeof recipes->places);
    recipes->used = 0;
    recipes->last = NULL;
}

void wf_recipe_remember(weft_world *world, const wf_value *values, uint32_t count,
                        wf_group *group) {
    wf_store *store = wf_store_of(world);
    wf_archetype *archetype = group->archetype;
    if (count != archetype->slot_count) return; // some component is given twice
    uint64_t key = count;
    for (uint32_t i = 0; i < count; i++)
        key = wf_recipe_mix(key, wf_component_handle(world, values[i].component).id);
    wf_recipes *recipes = &store->recipes;
    wf_recipe *recipe;
    uint16_t *place = wf_recipe_place(recipes, key, &recipe);
    if (recipe) return;
    uint32_t words =
        (uint32_t)((sizeof *recipe + count * sizeof *recipe->values) / sizeof(uint64_t));
    if (recipes->used + words > WF_RECIPE_WORDS) {
        wf_recipes_forget(world);
        place = wf_recipe_place(recipes, key, &recipe);
    }
    recipe = (wf_recipe *)&recipes->words[recipes->used];
    *place = (uint16_t)(recipes->used + 1);
    recipes->used += words;
    *recipe = (wf_recipe){archetype, group, store->order_resets, key, count, true};
    for (uint32_t i = 0; i < count; i++) {
        const wf_component *component = values[i].component;
        recipe->values[i] =
            (wf_recipe_value){wf_component_handle(world, component).id, component->type.size,
                              wf_column_offset(wf_slot_of(archetype, component->index)),
                              component->trivial && component->kind != WEFT_KIND_SPLIT};
        recipe->plain &= recipe->values[i].plain;
    }
}

static bool fits(const wf_component *component, const weft_value *value) {
    size_t size = component->type.size;
    if (value->per_entity) return false;
    if (component->kind != WEFT_KIND_BUFFER) return value->size == size || value->size == 0;
    return value->size == 0 || (value->data && value->size <= UINT32_MAX &&
                                (uint32_t)value->size % (uint32_t)size == 0);
}

// NULL if the list is not the recipe's, or if no entity has its shared values yet.
WF_NOINLINE static wf_group *find_group(const weft_world *world, wf_recipe *recipe,
                                        const weft_value *values) {
    const void *by_slot[WEFT_MAX_ENTITY_COMPONENTS];
    for (uint32_t i = 0; i < recipe->count; i++) {
        uint32_t slot = wf_column_slot(recipe->values[i].column);
        if (values[i].component.id != recipe->values[i].id ||
            !fits(recipe->archetype->slots[slot].component, &values[i]))
            return NULL;
        by_slot[slot] = values[i].data;
    }
    wf_group *group = wf_group_find(world, recipe->archetype, by_slot);
    if (!group) return NULL;
    recipe->resets = wf_store_of(world)->order_resets;
    return recipe->group = group;
}

// Makes the values that can fail, or on failure leaves none.
WF_NOINLINE static weft_status make_cells(const weft_world *world, const wf_recipe *recipe,
                                          const weft_value *values, wf_chunk *chunk) {
    const wf_slot *slots = recipe->archetype->slots;
    for (uint32_t i = 0; i < recipe->count; i++) {
        if (recipe->values[i].plain) continue;
        uint32_t slot = wf_column_slot(recipe->values[i].column);
        const wf_component *component = slots[slot].component;
        if (component->trivial || component->cell_size == 0) continue;
        weft_status status = wf_cell_make(world, component, wf_cell(chunk, slot, chunk->count),
                                          values[i].data, values[i].size);
        if (WF_LIKELY(status == WEFT_OK)) continue;
        while (i-- > 0) {
            slot = wf_column_slot(recipe->values[i].column);
            if (slots[slot].component->owns)
                wf_cells_destroy(world, slots[slot].component, wf_cell(chunk, slot, chunk->count),
                                 1);
        }
        return wf_cell_failed(world, component, status);
    }
    return WEFT_OK;
}

typedef enum outcome { WRITTEN, NEEDS_CELLS, OTHER_GROUP, DECLINED } outcome;

// Writes the values that cannot fail and own nothing, so that it can still decline.
WF_INLINE outcome write_values(const wf_recipe *recipe, const weft_value *value, wf_chunk *chunk,
                               bool check_shared) {
    size_t row = chunk->count;
    outcome result = WRITTEN;
    for (const wf_recipe_value *expected = recipe->values, *end = expected + recipe->count;
         expected < end; expected++, value++) {
        if (expected->plain) {
            if (!wf_recipe_write(chunk, row, expected, value)) return DECLINED;
            continue;
        }
        const wf_component *component = wf_column_component(recipe->archetype, expected->column);
        if (value->component.id != expected->id || !fits(component, value)) return DECLINED;
        const void *data = value->data ? value->data : component->defaults;
        char *column = wf_column_at(chunk, expected->column)->data;
        if (component->kind == WEFT_KIND_SPLIT) {
            wf_lanes_write(component, column, chunk->lane_rows, row, data);
        } else if (component->kind == WEFT_KIND_SHARED) {
            if (check_shared && !wf_same_bytes(column, data, expected->size)) return OTHER_GROUP;
        } else if (component->kind != WEFT_KIND_BUFFER ||
                   !wf_buffer_make_inline(component, column + component->cell_size * row,
                                          value->data, value->size)) {
            result = NEEDS_CELLS;
        }
    }
    return result;
}

bool wf_recipe_follow(weft_world *world, wf_recipe *recipe, const weft_value *values,
                      weft_entity *out, weft_status *status) {
    wf_group *group = recipe->group;
    bool shared = recipe->archetype->shared_count > 0;
    bool known = !shared || (recipe->resets == wf_store_of(world)->order_resets &&
                             group->archetype == recipe->archetype);
    wf_chunk *chunk = known ? wf_recipe_chunk(world, group) : NULL;
    outcome result = chunk    ? write_values(recipe, values, chunk, true)
                     : shared ? OTHER_GROUP
                              : DECLINED;
    if (WF_UNLIKELY(result == OTHER_GROUP)) {
        group = find_group(world, recipe, values);
        chunk = group ? wf_recipe_chunk(world, group) : NULL;
        result = chunk ? write_values(recipe, values, chunk, false) : DECLINED;
    }
    if (result == DECLINED) return false;
    *status = result == NEEDS_CELLS ? make_cells(world, recipe, values, chunk) : WEFT_OK;
    if (*status == WEFT_OK) *out = wf_row_create(world, chunk);
    return true;
}
