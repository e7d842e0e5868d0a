// The public calls that change entities. They act at once, but are queued inside callbacks.
#include "command/stream.h"
#include "store/quick.h"
#include "store/recipe.h"

WF_INLINE weft_commands *deferring(weft_world *world) {
    return WF_UNLIKELY(world && world->lock == WF_DEFERRING) ? &world->commands->handle : NULL;
}

WF_INLINE weft_status find(const weft_world *world, weft_entity entity, const char *call,
                           wf_row *at) {
    WF_TRY(wf_enter(world, WF_NEED_OPEN, call));
    return wf_row_get(world, entity, call, at);
}

// Whether the quick ways are worth trying. If one declines, the full way finds out why.
WF_INLINE bool find_quickly(const weft_world *world, weft_entity entity, wf_row *at) {
    if (WF_UNLIKELY(!world || world->lock != WF_OPEN)) return false;
    *at = wf_row_of(world, entity);
    return WF_LIKELY(at->chunk);
}

weft_status wf_spawn_values(const weft_world *world, const weft_spawn_desc *desc, const char *call,
                            const weft_value **values, uint32_t *count) {
    WF_TRY(wf_require(world, desc, call, "desc"));
    *values = desc->with_list;
    *count = desc->with_count;
    if (desc->with_list || desc->with_count > 0)
        return wf_check_value_list(world, *values, *count, call);
    *values = desc->with;
    while (*count < WEFT_INLINE && desc->with[*count].component.id) (*count)++;
    // A handle that failed to register must not cut the list short unnoticed.
    for (uint32_t i = *count; i < WEFT_INLINE; i++)
        if (desc->with[i].component.id || desc->with[i].data)
            return wf_bad_component(world, (weft_component){0}, call);
    return WEFT_OK;
}

weft_status wf_spawn_checked(weft_world *world, wf_spawn spawn, const weft_value *values,
                             const char *call, weft_entity *out) {
    assert(values || spawn.value_count == 0);
    if (spawn.count == 1 && !spawn.prefab.id && !spawn.parent.id) {
        wf_recipe *recipe = wf_recipe_find(world, values, spawn.value_count);
        weft_entity entity;
        weft_status status;
        if (recipe && wf_recipe_follow(world, recipe, values, out ? out : &entity, &status))
            return status;
    }
    wf_value checked[WEFT_MAX_ENTITY_COMPONENTS];
    for (uint32_t i = 0; i < spawn.value_count; i++)
        WF_TRY(wf_value_check(world, &values[i], call, &checked[i]));
    spawn.values = checked;
    return wf_entities_spawn(world, &spawn, out);
}

weft_status weft_spawn(weft_world *world, const weft_spawn_desc *desc, weft_entity *out) {
    if (deferring(world)) return weft_defer_spawn(deferring(world), desc, out);
    const weft_value *values;
    uint32_t count;
    wf_row at;
    WF_TRY(wf_enter(world, WF_NEED_OPEN, __func__));
    WF_TRY(wf_spawn_values(world, desc, __func__, &values, &count));
    if (desc->prefab.id) WF_TRY(wf_row_get(world, desc->prefab, "weft_spawn's prefab", &at));
    if (desc->parent.id) WF_TRY(wf_row_get(world, desc->parent, "weft_spawn's parent", &at));
    wf_spawn spawn = {desc->count, desc->prefab, desc->parent, NULL, count};
    return wf_finish_change(world, wf_spawn_checked(world, spawn, values, __func__, out));
}

WF_NOINLINE static weft_entity create_fully(weft_world *world, const weft_value *values,
                                            uint32_t count) {
    static const char call[] = "weft_create";
    if (deferring(world)) return weft_defer_create(deferring(world), values, count);
    weft_entity entity = {0};
    if (wf_enter(world, WF_NEED_OPEN, call)) return entity;
    if (wf_check_value_list(world, values, count, call) == WEFT_OK)
        (void)wf_spawn_checked(world, (wf_spawn){.count = 1, .value_count = count}, values, call,
                               &entity);
    (void)wf_finish_change(world, WEFT_OK);
    return entity;
}

WF_NOINLINE static weft_entity create_by_search(weft_world *world, const weft_value *values,
                                                uint32_t count);

// `guessed` if the recipe is only the one that was followed last.
WF_NOINLINE static weft_entity create_by_any_recipe(weft_world *world, const weft_value *values,
                                                    wf_recipe *recipe, bool guessed) {
    weft_entity entity = {0};
    weft_status status;
    if (WF_LIKELY(wf_recipe_follow(world, recipe, values, &entity, &status))) return entity;
    return (guessed ? create_by_search : create_fully)(world, values, recipe->count);
}

WF_NOINLINE static weft_entity create_by_search(weft_world *world, const weft_value *values,
                                                uint32_t count) {
    wf_recipe *recipe = WF_LIKELY(count <= WEFT_MAX_ENTITY_COMPONENTS)
                            ? wf_recipe_find(world, values, count)
                            : NULL;
    if (WF_UNLIKELY(!recipe)) return create_fully(world, values, count);
    wf_store_of(world)->recipes.last = recipe;
    if (!recipe->plain) return create_by_any_recipe(world, values, recipe, false);
    weft_entity entity;
    if (WF_LIKELY(wf_recipe_follow_plain(world, recipe, values, &entity))) return entity;
    return create_fully(world, values, count);
}

weft_entity weft_create(weft_world *world, const weft_value *values, uint32_t count) {
    if (WF_UNLIKELY(!world || world->lock != WF_OPEN || !values))
        return create_fully(world, values, count);
    wf_recipe *last = wf_store_of(world)->recipes.last;
    if (!last || last->count != count) return create_by_search(world, values, count);
    if (!last->plain) return create_by_any_recipe(world, values, last, true);
    weft_entity entity;
    if (WF_LIKELY(wf_recipe_follow_plain(world, last, values, &entity))) return entity;
    return create_by_search(world, values, count);
}

WF_NOINLINE static weft_status destroy_fully(weft_world *world, weft_entity entity) {
    if (deferring(world)) return weft_defer_destroy(deferring(world), entity);
    wf_row at;
    WF_TRY(find(world, entity, "weft_destroy", &at));
    wf_entity_destroy(world, at);
    return wf_finish_change(world, WEFT_OK);
}

WF_NOINLINE static weft_status destroy_among_links(weft_world *world, weft_entity entity) {
    wf_row at;
    if (find_quickly(world, entity, &at) && wf_quick_destroy_unlinked(world, entity, at))
        return WEFT_OK;
    return destroy_fully(world, entity);
}

weft_status weft_destroy(weft_world *world, weft_entity entity) {
    wf_row at;
    if (find_quickly(world, entity, &at) && wf_quick_destroy(world, entity, at, false))
        return WEFT_OK;
    return destroy_among_links(world, entity);
}

WF_INLINE weft_status put(weft_world *world, weft_entity entity, const weft_value *given,
                          wf_put how, const char *call) {
    wf_row at;
    wf_value value;
    WF_TRY(find(world, entity, call, &at));
    WF_TRY(wf_value_check(world, given, call, &value));
    return wf_finish_change(world, wf_entity_put(world, at, &value, how));
}

WF_NOINLINE static weft_status add_fully(weft_world *world, weft_entity entity,
                                         weft_component component) {
    if (deferring(world)) return weft_defer_add(deferring(world), entity, component);
    return put(world, entity, &(weft_value){component}, WF_PUT_KEEP, "weft_add");
}

weft_status weft_add(weft_world *world, weft_entity entity, weft_component component) {
    wf_row at;
    if (find_quickly(world, entity, &at) &&
        wf_quick_move(world, entity, at, wf_quick_index(world, component), true, NULL, 0))
        return WEFT_OK;
    return add_fully(world, entity, component);
}

WF_NOINLINE static weft_status set_fully(weft_world *world, weft_entity entity,
                                         weft_component component, const void *data, size_t size) {
    if (deferring(world)) return weft_defer_set(deferring(world), entity, component, data, size);
    return put(world, entity, &(weft_value){component, data, size}, WF_PUT_REPLACE, "weft_set");
}

// Apart from weft_set, so that a move has all the registers.
WF_NOINLINE static weft_status set_in_place(weft_world *world, wf_row at, uint64_t index,
                                            const void *data, size_t size) {
    if (WF_LIKELY(wf_quick_overwrite(world, at, index, data, size))) return WEFT_OK;
    return set_fully(world, at.chunk->entities[at.row], (weft_component){index ^ world->tag}, data,
                     size);
}

weft_status weft_set(weft_world *world, weft_entity entity, weft_component component,
                     const void *data, size_t size) {
    wf_row at;
    if (!find_quickly(world, entity, &at)) return set_fully(world, entity, component, data, size);
    uint64_t index = wf_quick_index(world, component);
    if (wf_quick_move(world, entity, at, index, true, data, size)) return WEFT_OK;
    return set_in_place(world, at, index, data, size);
}

WF_NOINLINE static weft_status remove_fully(weft_world *world, weft_entity entity,
                                            weft_component component) {
    static const char call[] = "weft_remove";
    if (deferring(world)) return weft_defer_remove(deferring(world), entity, component);
    wf_row at;
    wf_value value;
    WF_TRY(find(world, entity, call, &at));
    WF_TRY(wf_value_check(world, &(weft_value){component}, call, &value));
    return wf_finish_change(world, wf_entity_remove(world, at, value.component));
}

weft_status weft_remove(weft_world *world, weft_entity entity, weft_component component) {
    wf_row at;
    if (find_quickly(world, entity, &at) &&
        wf_quick_move(world, entity, at, wf_quick_index(world, component), false, NULL, 0))
        return WEFT_OK;
    return remove_fully(world, entity, component);
}

WF_NOINLINE static weft_status enable_fully(weft_world *world, weft_entity entity,
                                            weft_component component, bool enabled) {
    static const char call[] = "weft_enable";
    if (deferring(world)) return weft_defer_enable(deferring(world), entity, component, enabled);
    wf_row at;
    wf_component *found;
    WF_TRY(find(world, entity, call, &at));
    WF_TRY(wf_component_get(world, component, call, &found));
    return wf_entity_enable(world, at, found, enabled);
}

weft_status weft_enable(weft_world *world, weft_entity entity, weft_component component,
                        bool enabled) {
    wf_row at;
    if (find_quickly(world, entity, &at) &&
        wf_quick_enable(world, at, wf_quick_index(world, component), enabled))
        return WEFT_OK;
    return enable_fully(world, entity, component, enabled);
}

WF_INLINE weft_status change_hierarchy(weft_world *world, wf_hierarchy_op op, weft_entity entity,
                                       weft_entity parent, const char *call) {
    wf_row at;
    WF_TRY(find(world, entity, call, &at));
    if (parent.id) WF_TRY(wf_row_get(world, parent, call, &at));
    return wf_finish_change(world, wf_hierarchy_apply(world, op, entity, parent));
}

weft_status weft_set_parent(weft_world *world, weft_entity child, weft_entity parent) {
    if (deferring(world)) return weft_defer_set_parent(deferring(world), child, parent);
    return change_hierarchy(world, WF_SET_PARENT, child, parent, __func__);
}

weft_status weft_set_parent_in_place(weft_world *world, weft_entity child, weft_entity parent) {
    if (deferring(world)) return weft_defer_set_parent_in_place(deferring(world), child, parent);
    return change_hierarchy(world, WF_SET_PARENT_IN_PLACE, child, parent, __func__);
}

weft_status weft_enable_subtree(weft_world *world, weft_entity root, bool enabled) {
    if (deferring(world)) return weft_defer_enable_subtree(deferring(world), root, enabled);
    return change_hierarchy(world, enabled ? WF_ENABLE_SUBTREE : WF_DISABLE_SUBTREE, root,
                            WEFT_NO_ENTITY, __func__);
}
