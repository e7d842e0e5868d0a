// Reserving room for entities.
//
// All groups draw on one table of ids, which must cover the rows that each has reserved and not yet
// filled. Keeping that sum exact would cost every change of rows, and working it out for each call
// would visit every group. So each group remembers what it last added to the sum, and a call brings
// up to date its own group and the next few in a round of all that have reserved. The sum covers
// every promise that is still open, and the round keeps it near the exact one.
#include "store/change.h"

enum { RECOUNTED_PER_CALL = 64 };

static void recount(wf_store *store, wf_group *group) {
    store->promised_ids -= group->promised_ids;
    group->promised_ids = group->reserved - WF_MIN(group->rows, group->reserved);
    store->promised_ids += group->promised_ids;
}

static void recount_next(wf_store *store, uint32_t most) {
    for (uint32_t left = WF_MIN(most, store->reserving.count); left > 0; left--) {
        if (store->next_recounted >= store->reserving.count) store->next_recounted = 0;
        recount(store, store->reserving.items[store->next_recounted++]);
    }
}

static weft_status reserve_rows(weft_world *world, wf_group *group, uint32_t count) {
    wf_store *store = wf_store_of(world);
    // A spawn lists its entities if it has observers to tell, or a parent to attach them to.
    bool listed = store->observers > 0 || group->archetype->in_hierarchy;
    size_t scratch = WF_LINE + (listed ? count * sizeof(weft_entity) : 0);
    uint32_t before = group->reserved;
    if (!wf_group_reserve(world, group, count) ||
        !wf_bytes_reserve(&world->allocator, &world->scratch, scratch, 1, 0) ||
        (before == 0 && !WF_VEC_ROOM(&world->allocator, &store->reserving)))
        return wf_no_room(world, "reserving room for entities");
    group->reserved = WF_MAX(before, group->rows + count);
    recount(store, group);
    recount_next(store, RECOUNTED_PER_CALL);
    // Only the exact sum may be refused.
    if (store->table.used + store->promised_ids > WEFT_MAX_ENTITIES)
        recount_next(store, UINT32_MAX);
    weft_status status = wf_table_reserve(world, store->promised_ids);
    if (status != WEFT_OK) {
        group->reserved = before;
        recount(store, group);
    } else if (before == 0 && group->reserved > 0) {
        WF_VEC_PUSH(&store->reserving, group);
    }
    return status;
}

weft_status weft_world_reserve(weft_world *world, const weft_value *values, uint32_t value_count,
                               uint32_t count) {
    WF_TRY(wf_enter(world, WF_NEED_OPEN, __func__));
    WF_TRY(wf_check_value_list(world, values, value_count, __func__));
    wf_set set = {0};
    for (uint32_t i = 0; i < value_count; i++) {
        wf_component *component;
        WF_TRY(wf_component_get(world, values[i].component, __func__, &component));
        if (component->kind == WEFT_KIND_SHARED)
            WF_TRY(wf_type_check(world, &component->type, values[i].size));
        WF_TRY(wf_set_add(world, &set, component->index));
    }
    WF_TRY(wf_table_reserve(world, count));
    wf_archetype *archetype;
    WF_TRY(wf_archetype_get(world, &set, &archetype));
    const void *shared[WEFT_MAX_ENTITY_COMPONENTS];
    for (uint32_t i = 0; i < value_count; i++)
        shared[wf_slot_of(archetype, wf_component_of(world, values[i].component)->index)] =
            values[i].data;
    wf_group *group;
    WF_TRY(wf_group_pin(world, archetype, shared, &group));
    weft_status status = reserve_rows(world, group, count);
    wf_group_unpin(world, group);
    wf_outgrown_free(world);
    return status;
}
