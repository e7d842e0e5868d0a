// Finding the group for a set of shared values, and the lifetimes of both.
#include "store/shared_lists.h"

static void shared_release(weft_world *world, wf_shared *shared) {
    wf_store *store = wf_store_of(world);
    if (--shared->groups > 0) return;
    const wf_type *type = &shared->component->type;
    wf_map_remove(&store->shared_values, shared->hash, shared);
    wf_bins_give(&store->bins, shared, sizeof *shared + type->align + type->size);
}

// Puts the value's canonical form in `room`, and looks for it.
static wf_shared *shared_find(const weft_world *world, const wf_component *component,
                              const void *value, void *room, uint64_t *hash) {
    const wf_type *type = &component->type;
    wf_type_canonical(type, room, value ? value : component->defaults);
    *hash = wf_hash_bytes(room, type->size, component->index);
    wf_shared *shared;
    for (uint32_t cursor = 0;
         (shared = wf_map_next(&wf_store_of(world)->shared_values, *hash, &cursor));)
        if (shared->component == component && memcmp(shared->data, room, type->size) == 0) break;
    return shared;
}

// Finds or stores the value, and counts one more user of it.
static wf_shared *shared_acquire(weft_world *world, const wf_component *component,
                                 const void *value) {
    wf_store *store = wf_store_of(world);
    const wf_type *type = &component->type;
    uint64_t hash;
    wf_shared *shared = shared_find(world, component, value, component->spare_cell, &hash);
    if (!shared) {
        if (!wf_map_room(&world->allocator, &store->shared_values)) return NULL;
        shared = wf_bins_take(&world->allocator, &store->bins,
                              sizeof *shared + type->align + type->size);
        if (!shared) return NULL;
        char *data = (char *)(shared + 1);
        data += -(uintptr_t)data & (type->align - 1);
        *shared = (wf_shared){.data = data, .component = component, .hash = hash};
        memcpy(data, component->spare_cell, type->size);
        wf_map_put(&store->shared_values, hash, shared);
    }
    shared->groups++;
    return shared;
}

static size_t list_size(const wf_archetype *archetype) {
    return archetype->shared_count * sizeof(wf_shared *);
}

static wf_group *group_create(weft_world *world, wf_archetype *archetype) {
    wf_store *store = wf_store_of(world);
    if (!wf_group_log_fit(world)) return NULL;
    wf_group *group = store->unused_groups;
    if (group)
        store->unused_groups = group->next;
    else
        group = wf_alloc(&world->allocator, sizeof *group);
    if (group) group->archetype = archetype;
    return group;
}

void wf_group_recycle(weft_world *world, wf_group *group) {
    wf_store *store = wf_store_of(world);
    assert(group->rows == 0 && group->pins == 0 && group->holders == 0);
    wf_archetype *archetype = group->archetype;
    wf_group_drop_chunks(world, group, 0);
    archetype->group = NULL;
    if (group->shared) {
        wf_lists_leave_archetype(group);
        wf_map_remove(&store->shared_groups, wf_group_key(archetype, group->shared), group);
        for (uint32_t i = 0; i < archetype->shared_count; i++)
            shared_release(world, group->shared[i]);
        wf_bins_give(&store->bins, group->shared, wf_shared_block_size(archetype));
    }
    *group = (wf_group){.chunks = {group->chunks.items, 0, group->chunks.capacity},
                        .next = store->unused_groups};
    store->unused_groups = group;
}

static wf_shared *shared_peek(const weft_world *world, const wf_component *component,
                              const void *value) {
    _Alignas(WF_LINE) char room[WEFT_PADDED_SIZE];
    uint64_t hash;
    return component->type.size <= sizeof room ? shared_find(world, component, value, room, &hash)
                                               : NULL;
}

wf_group *wf_group_find(const weft_world *world, const wf_archetype *archetype,
                        const void *const *values) {
    if (archetype->shared_count == 0) return archetype->group;
    wf_shared *list[WEFT_MAX_ENTITY_COMPONENTS];
    for (uint32_t slot = 0, count = 0; slot < archetype->slot_count; slot++) {
        const wf_component *component = archetype->slots[slot].component;
        if (component->kind == WEFT_KIND_SHARED)
            list[count++] = shared_peek(world, component, values[slot]);
    }
    return wf_group_with(world, archetype, list);
}

wf_group *wf_group_find_like(const weft_world *world, const wf_archetype *archetype,
                             const wf_group *like, const wf_value *value) {
    if (archetype->shared_count == 0) return archetype->group;
    if (value->component->kind != WEFT_KIND_SHARED)
        return wf_group_with(world, archetype, like->shared);
    wf_shared *list[WEFT_MAX_ENTITY_COMPONENTS];
    for (uint32_t slot = 0, count = 0, next = 0; slot < archetype->slot_count; slot++) {
        const wf_component *component = archetype->slots[slot].component;
        if (component->kind != WEFT_KIND_SHARED) continue;
        while (component != value->component && like->shared[next]->component != component) next++;
        list[count++] = component == value->component ? shared_peek(world, component, value->data)
                                                      : like->shared[next];
    }
    return wf_group_with(world, archetype, list);
}

static wf_group *shared_group(weft_world *world, wf_archetype *archetype, wf_shared *const *list) {
    wf_store *store = wf_store_of(world);
    wf_group *group = wf_group_with(world, archetype, list);
    if (group) return group;
    if (!wf_map_room(&world->allocator, &store->shared_groups)) return NULL;
    group = group_create(world, archetype);
    if (!group) return NULL;
    group->shared = wf_bins_take(&world->allocator, &store->bins, wf_shared_block_size(archetype));
    if (!group->shared) {
        wf_group_recycle(world, group);
        return NULL;
    }
    memcpy(group->shared, list, list_size(archetype));
    for (uint32_t i = 0; i < archetype->shared_count; i++) group->shared[i]->groups++;
    wf_map_put(&store->shared_groups, wf_group_key(archetype, list), group);
    wf_lists_join_archetype(group);
    return group;
}

weft_status wf_group_pin(weft_world *world, wf_archetype *archetype, const void *const *values,
                         wf_group **out) {
    if (archetype->shared_count == 0) {
        if (!archetype->group) archetype->group = group_create(world, archetype);
        *out = archetype->group;
    } else {
        wf_shared *list[WEFT_MAX_ENTITY_COMPONENTS];
        uint32_t count = 0;
        for (uint32_t slot = 0; slot < archetype->slot_count; slot++) {
            const wf_component *component = archetype->slots[slot].component;
            if (component->kind != WEFT_KIND_SHARED) continue;
            list[count] = shared_acquire(world, component, values[slot]);
            if (!list[count]) break;
            count++;
        }
        *out = count == archetype->shared_count ? shared_group(world, archetype, list) : NULL;
        while (count > 0) shared_release(world, list[--count]);
    }
    if (!*out) {
        wf_no_memory(world, "making room for entities");
        return WEFT_ERROR_MEMORY;
    }
    (*out)->pins++;
    return WEFT_OK;
}

weft_status wf_group_pin_like(weft_world *world, wf_archetype *archetype, const wf_group *like,
                              const wf_value *value, wf_group **out) {
    const void *values[WF_NO_SLOT + 1]; // the last takes the values that have no slot
    if (archetype->shared_count > 0) {
        memset(values, 0, archetype->slot_count * sizeof values[0]);
        for (uint32_t i = 0; like && i < like->archetype->shared_count; i++)
            values[wf_slot_of(archetype, like->shared[i]->component->index)] =
                like->shared[i]->data;
        if (value) values[wf_slot_of(archetype, value->component->index)] = value->data;
    }
    return wf_group_pin(world, archetype, archetype->shared_count > 0 ? values : NULL, out);
}

void wf_group_trim(weft_world *world, wf_group *group) {
    if (group->pins > 0) return;
    if (group->shared && group->rows == 0 && group->holders == 0 && group->reserved == 0) {
        wf_group_recycle(world, group);
        return;
    }
    // One spare stays, so that a row which comes and goes at a chunk's edge costs no more.
    uint32_t reserved = (group->reserved + WEFT_CHUNK_ROWS - 1) / WEFT_CHUNK_ROWS;
    wf_group_drop_chunks(world, group, WF_MAX(wf_group_chunk_count(group) + 1, reserved));
}

void wf_groups_visit(weft_world *world, void (*visit)(weft_world *, wf_group *, void *),
                     void *user) {
    wf_store *store = wf_store_of(world);
    for (uint32_t i = 0; i < store->archetypes.count; i++)
        if (store->archetypes.items[i]->group)
            visit(world, store->archetypes.items[i]->group, user);
    // A removal may pull a later entry into this place, or one already visited from the start.
    for (uint32_t i = 0; i < store->shared_groups.capacity;) {
        wf_group *group = store->shared_groups.entries[i].value;
        if (group) visit(world, group, user);
        i += store->shared_groups.entries[i].value == group;
    }
}

void wf_groups_reset(weft_world *world) {
    wf_store *store = wf_store_of(world);
    while (store->unused_groups) {
        wf_group *group = store->unused_groups;
        store->unused_groups = group->next;
        WF_VEC_FREE(&world->allocator, &group->chunks);
        wf_free(&world->allocator, group, sizeof *group);
    }
    store->order_resets++;
    world->layout_version++;
}

static void recycle(weft_world *world, wf_group *group, void *user) {
    (void)user;
    wf_group_recycle(world, group);
}

void wf_groups_free(weft_world *world) {
    wf_store *store = wf_store_of(world);
    wf_groups_visit(world, recycle, NULL);
    wf_groups_reset(world);
    wf_map_free(&world->allocator, &store->shared_groups);
    wf_map_free(&world->allocator, &store->shared_values);
}
