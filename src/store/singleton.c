// The world's one value of a component.
#include "store/component.h"

bool wf_singleton_reserve(const weft_world *world, wf_component *component) {
    if (!component->singleton.data)
        component->singleton.data =
            wf_alloc_aligned(&world->allocator, component->type.size, component->type.align);
    return component->singleton.data != NULL;
}

weft_status wf_singleton_set(weft_world *world, wf_component *component, const void *data) {
    assert(wf_kind_of(component->kind)->one_struct);
    wf_singleton *singleton = &component->singleton;
    if (!wf_singleton_reserve(world, component)) return wf_no_memory(world, "setting a singleton");
    weft_status status = (singleton->set ? wf_cell_assign : wf_cell_make)(
        world, component, singleton->data, data, component->type.size);
    if (status != WEFT_OK) return wf_cell_failed(world, component, status);
    singleton->set = true;
    singleton->change = world->clock.change;
    singleton->stamp = world->epoch;
    wf_note_edit(world, WEFT_NO_ENTITY, component);
    return WEFT_OK;
}

static weft_status find(const weft_world *world, weft_component handle, size_t size,
                        const char *call, wf_component **out) {
    WF_TRY(wf_component_get(world, handle, call, out));
    const wf_component *component = *out;
    if (!wf_kind_of(component->kind)->one_struct)
        return wf_fail(world, WEFT_ERROR_TYPE, "%s: %s is %s, which cannot be a singleton", call,
                       component->type.name, wf_kind_name(component->kind));
    return wf_type_check(world, &component->type, size);
}

weft_status weft_singleton_set(weft_world *world, weft_component component, const void *data,
                               size_t size) {
    wf_component *found;
    WF_TRY(wf_enter(world, WF_NEED_VALUES, __func__));
    WF_TRY(find(world, component, size, __func__, &found));
    return wf_singleton_set(world, found, data);
}

weft_status weft_singleton_get(const weft_world *world, weft_component component, void *out,
                               size_t size) {
    wf_component *found;
    WF_TRY(wf_enter(world, WF_NEED_READ, __func__));
    WF_TRY(wf_require(world, out, __func__, "out"));
    WF_TRY(find(world, component, size, __func__, &found));
    if (!found->singleton.set)
        return wf_fail(world, WEFT_ERROR_MISSING, "singleton %s has no value: set it first",
                       found->type.name);
    memcpy(out, found->singleton.data, found->type.size);
    return WEFT_OK;
}
