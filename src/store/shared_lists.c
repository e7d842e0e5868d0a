// Keeping the lists of groups with shared values, and listing a component's values from them.
#include "store/shared_lists.h"

void wf_lists_join_archetype(wf_group *group) {
    wf_group *next = group->archetype->shared_groups;
    wf_lists_of(group)->previous = NULL;
    wf_lists_of(group)->next = next;
    if (next) wf_lists_of(next)->previous = group;
    group->archetype->shared_groups = group;
}

void wf_lists_leave_archetype(const wf_group *group) {
    wf_group *previous = wf_lists_of(group)->previous, *next = wf_lists_of(group)->next;
    *(previous ? &wf_lists_of(previous)->next : &group->archetype->shared_groups) = next;
    if (next) wf_lists_of(next)->previous = previous;
}

void wf_lists_join_components(const wf_store *store, const wf_group *group) {
    for (uint32_t i = 0; i < group->archetype->shared_count; i++) {
        wf_component *component = store->components.items[group->shared[i]->component->index];
        wf_shared_use *use = &wf_lists_of(group)->uses[i];
        *use = (wf_shared_use){component->last_use, NULL, group->shared[i]};
        *(use->previous ? &use->previous->next : &component->first_use) = use;
        component->last_use = use;
    }
}

void wf_lists_leave_components(const wf_store *store, const wf_group *group) {
    for (uint32_t i = 0; i < group->archetype->shared_count; i++) {
        wf_component *component = store->components.items[group->shared[i]->component->index];
        const wf_shared_use *use = &wf_lists_of(group)->uses[i];
        *(use->previous ? &use->previous->next : &component->first_use) = use->next;
        *(use->next ? &use->next->previous : &component->last_use) = use->previous;
    }
}

uint32_t weft_shared_values(const weft_world *world, weft_component component, const void **values,
                            uint32_t capacity) {
    wf_component *found;
    if (wf_enter(world, WF_NEED_NOTHING, __func__) ||
        wf_component_get(world, component, __func__, &found) ||
        (capacity > 0 && wf_require(world, values, __func__, "values")))
        return 0;
    if (found->kind != WEFT_KIND_SHARED) {
        wf_fail(world, WEFT_ERROR_TYPE, "%s: %s is not shared", __func__, found->type.name);
        return 0;
    }
    weft_world *marking = (weft_world *)world; // marks are bookkeeping, under the mutex
    uint32_t count = 0;
    wf_mutex_lock(&marking->mutex);
    uint64_t mark = ++wf_store_of(marking)->shared_mark;
    for (const wf_shared_use *use = found->first_use; use; use = use->next) {
        if (use->value->mark == mark) continue;
        use->value->mark = mark;
        if (count < capacity) values[count] = use->value->data;
        count++;
    }
    wf_mutex_unlock(&marking->mutex);
    return count;
}
