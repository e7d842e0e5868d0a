// The store as a whole: setting it up, reserving, shrinking, reporting and tearing it down.
#include "store/change.h"

weft_status wf_store_init(weft_world *world) {
    wf_store *store = wf_store_of(world);
    store->id_slabs = (wf_slabs){WEFT_CHUNK_ROWS * sizeof(weft_entity), WF_LINE};
    store->table.slabs = (wf_slabs){WF_PAGE_RECORDS * sizeof(wf_record), WF_LINE};
    world->epoch = 1;
    world->clock.change = 1;
    world->layout_version = 1;
    wf_group_log_reset(world);
    return wf_components_init(world);
}

static void drain_caches(weft_world *world) {
    wf_store *store = wf_store_of(world);
    const weft_allocator *allocator = &world->allocator;
    wf_outgrown_free(world);
    wf_bins_drain(allocator, &store->bins);
    wf_slabs_drain(allocator, &store->id_slabs);
    for (uint32_t i = 1; i < store->components.count; i++) {
        wf_component *component = store->components.items[i];
        wf_slabs_drain(allocator, &component->slabs);
        if (component->slabs.total == 0) WF_VEC_FREE(allocator, &component->shortcuts);
    }
    wf_table_trim(world);
    wf_bytes_free(allocator, &world->scratch);
    wf_map_free(allocator, &store->spawn_map);
    WF_VEC_FREE(allocator, &store->outgrown);
    WF_VEC_FREE(allocator, &store->edits);
}

void wf_store_free(weft_world *world) {
    wf_store *store = wf_store_of(world);
    wf_store_clear(world, false);
    wf_groups_free(world);
    wf_group_log_reset(world);
    drain_caches(world);
    wf_archetypes_free(world);
    wf_components_free(world);
    WF_VEC_FREE(&world->allocator, &store->chunks);
    WF_VEC_FREE(&world->allocator, &store->free_chunk_ids);
}

static void shrink_buffers(const weft_world *world, const wf_chunk *chunk) {
    for (uint32_t slot = 0; slot < chunk->archetype->slot_count; slot++) {
        const wf_component *component = chunk->archetype->slots[slot].component;
        for (uint32_t row = 0; component->kind == WEFT_KIND_BUFFER && row < chunk->count; row++)
            wf_buffer_shrink(world, component, wf_cell(chunk, slot, row));
    }
}

static void shrink_group(weft_world *world, wf_group *group, void *user) {
    (void)user;
    uint32_t chunks = wf_group_chunk_count(group);
    group->reserved = 0;
    wf_group_drop_chunks(world, group, chunks);
    for (uint32_t i = 0; i < chunks; i++) shrink_buffers(world, group->chunks.items[i]);
    if (chunks > 0) {
        wf_chunk *last = group->chunks.items[chunks - 1];
        uint32_t capacity = wf_chunk_capacity(group->archetype, last->count);
        if (capacity < last->capacity && wf_chunk_resize(world, last, capacity))
            group->room = (chunks - 1) * WEFT_CHUNK_ROWS + capacity;
    } else {
        WF_VEC_FREE(&world->allocator, &group->chunks);
    }
    wf_group_trim(world, group);
}

void wf_store_shrink(weft_world *world) {
    wf_groups_visit(world, shrink_group, NULL);
    wf_groups_reset(world);
    wf_group_log_reset(world);
    (void)wf_group_log_fit(world); // a short log only makes queries slower
    drain_caches(world);
}

static void add_promised(weft_world *world, wf_group *group, void *total) {
    (void)world;
    *(uint64_t *)total += group->reserved - WF_MIN(group->rows, group->reserved);
}

static weft_status reserve_rows(weft_world *world, wf_group *group, uint32_t count) {
    // A spawn lists its entities if it has observers to tell, or a parent to attach them to.
    bool listed = wf_store_of(world)->observers > 0 || group->archetype->in_hierarchy;
    size_t scratch = WF_LINE + (listed ? count * sizeof(weft_entity) : 0);
    if (!wf_group_reserve(world, group, count) ||
        !wf_bytes_reserve(&world->allocator, &world->scratch, scratch, 1, 0))
        return wf_no_room(world, "reserving room for entities");
    // All groups draw on one table of ids, which must cover what each has been promised.
    uint32_t before = group->reserved;
    uint64_t ids = 0;
    group->reserved = WF_MAX(before, group->rows + count);
    wf_groups_visit(world, add_promised, &ids);
    weft_status status = wf_table_reserve(world, ids);
    if (status != WEFT_OK) group->reserved = before;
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

typedef struct census {
    const wf_archetype *archetype;
    weft_archetype_info *info;
    size_t room;
} census;

static void count_group(census *total, const wf_group *group) {
    if (!group || group->archetype != total->archetype) return;
    total->info->entities += group->rows;
    total->info->chunks += wf_group_chunk_count(group);
    total->info->bytes += sizeof *group + group->chunks.capacity * sizeof(wf_chunk *);
    total->room += group->room;
    for (uint32_t i = 0; i < group->chunks.count; i++)
        total->info->bytes += wf_chunk_bytes(group->chunks.items[i]);
}

weft_status weft_archetype_inspect(const weft_world *world, uint32_t index,
                                   weft_archetype_info *out) {
    WF_TRY(wf_enter(world, WF_NEED_READ, __func__));
    WF_TRY(wf_require(world, out, __func__, "out"));
    if (index >= wf_store_of(world)->archetypes.count)
        return wf_fail(world, WEFT_ERROR_ARGUMENT, "%s: there is no archetype %u among %u",
                       __func__, index, wf_store_of(world)->archetypes.count);
    const wf_archetype *archetype = wf_store_of(world)->archetypes.items[index];
    *out = (weft_archetype_info){
        .bytes = wf_archetype_bytes(archetype),
        .component_count = archetype->slot_count,
    };
    for (uint32_t slot = 0; slot < archetype->slot_count; slot++)
        out->components[slot] = wf_component_handle(world, archetype->slots[slot].component);
    census total = {archetype, out, 0};
    count_group(&total, archetype->group);
    for (uint32_t i = 0;
         archetype->shared_count > 0 && i < wf_store_of(world)->shared_groups.capacity; i++)
        count_group(&total, wf_store_of(world)->shared_groups.entries[i].value);
    if (total.room > 0) out->fill = (float)out->entities / (float)total.room;
    return WEFT_OK;
}
