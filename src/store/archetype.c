// Finding and making archetypes, and the edges between them.
#include "store/archetype.h"

// Rows this large start in a chunk of one, and their chunks double from there.
enum { LARGE_ROW = 4096 };

void wf_set_of(wf_set *set, const wf_archetype *archetype) {
    set->count = archetype->slot_count;
    for (uint32_t i = 0; i < set->count; i++) set->items[i] = archetype->slots[i].index;
}

weft_status wf_set_add(const weft_world *world, wf_set *set, uint32_t component) {
    uint32_t at = set->count;
    while (at > 0 && set->items[at - 1] > component) at--;
    if (at > 0 && set->items[at - 1] == component) return WEFT_OK;
    if (set->count == WEFT_MAX_ENTITY_COMPONENTS)
        return wf_fail(world, WEFT_ERROR_LIMIT,
                       "%s would be one more than the limit of %d components on an entity",
                       wf_store_of(world)->components.items[component]->type.name,
                       WEFT_MAX_ENTITY_COMPONENTS);
    WF_VEC_INSERT(set, at, (uint16_t)component);
    return WEFT_OK;
}

void wf_set_remove(wf_set *set, uint32_t component) {
    for (uint32_t at = 0; at < set->count; at++)
        if (set->items[at] == component) WF_VEC_ERASE(set, at);
}

bool wf_archetype_observed(const wf_archetype *archetype, bool added) {
    for (uint32_t slot = 0; slot < archetype->slot_count; slot++) {
        const wf_component *component = archetype->slots[slot].component;
        if (added ? component->on_add : component->on_remove) return true;
    }
    return false;
}

static size_t archetype_size(uint32_t slot_count) {
    return sizeof(wf_archetype) + slot_count * sizeof(wf_slot);
}

static void add_slot(wf_archetype *archetype, wf_component *component) {
    uint32_t slot = archetype->slot_count++;
    bool split = component->kind == WEFT_KIND_SPLIT, plain = component->kind == WEFT_KIND_PLAIN;
    archetype->slots[slot] = (wf_slot){component,
                                       component->cell_size,
                                       (uint16_t)component->index,
                                       split,
                                       component->enableable,

                                       plain && component->trivial && !component->managed};
    uint8_t *hint = &archetype->hints[component->index % WF_SLOT_HINTS];
    if (*hint == WF_NO_SLOT) *hint = (uint8_t)slot;
    archetype->flat &= !split && !component->enableable;
    archetype->owns |= component->owns;
    archetype->linked |= component->managed;
    archetype->refers |= component->cell_size > 0 && component->type.entity_offsets.count > 0;
    archetype->shared_count += component->kind == WEFT_KIND_SHARED;
    archetype->enableable_count += component->enableable;
    archetype->align = WF_MAX(archetype->align, component->cell_align);
    archetype->row_bytes += component->cell_size;
    for (uint32_t i = 0; i < component->lanes.count; i++)
        if (component->lanes.items[i].offset % (WF_LINE / WEFT_PADDED_ROWS) != 0)
            archetype->padded_rows = WF_LINE;
}

static bool is_set(const wf_archetype *archetype, const wf_set *set) {
    if (archetype->slot_count != set->count) return false;
    for (uint32_t i = 0; i < set->count; i++)
        if (archetype->slots[i].index != set->items[i]) return false;
    return true;
}

weft_status wf_archetype_get(weft_world *world, const wf_set *set, wf_archetype **out) {
    uint64_t key = wf_hash_bytes(set->items, set->count * sizeof set->items[0], 0);
    for (uint32_t cursor = 0;
         (*out = wf_map_next(&wf_store_of(world)->archetype_map, key, &cursor));)
        if (is_set(*out, set)) return WEFT_OK;

    wf_archetype *archetype = NULL;
    if (wf_map_room(&world->allocator, &wf_store_of(world)->archetype_map) &&
        WF_VEC_ROOM(&world->allocator, &wf_store_of(world)->archetypes))
        archetype = wf_alloc(&world->allocator, archetype_size(set->count));
    if (!archetype) {
        wf_no_memory(world, "making an archetype");
        return WEFT_ERROR_MEMORY;
    }
    memset(archetype->hints, WF_NO_SLOT, sizeof archetype->hints);
    archetype->flat = true;
    archetype->padded_rows = WEFT_PADDED_ROWS;
    archetype->align = WF_LINE;
    archetype->row_bytes = sizeof(weft_entity);
    for (uint32_t i = 0; i < set->count; i++)
        add_slot(archetype, wf_store_of(world)->components.items[set->items[i]]);
    archetype->least_rows = archetype->row_bytes >= LARGE_ROW ? 1 : archetype->padded_rows;
    wf_map_put(&wf_store_of(world)->archetype_map, key, archetype);
    WF_VEC_PUSH(&wf_store_of(world)->archetypes, archetype);
    *out = archetype;
    return WEFT_OK;
}

weft_status wf_archetype_follow(weft_world *world, wf_archetype *from, uint32_t component) {
    // An address has at most 52 bits, and its low 4 are zero, which leaves 16 for the component.
    uint64_t key = (uint64_t)(uintptr_t)from << 12 | component;
    wf_archetype *to = wf_map_get(&wf_store_of(world)->edges, key);
    if (!to) {
        wf_set set;
        wf_set_of(&set, from);
        if (wf_archetype_has(from, component))
            wf_set_remove(&set, component);
        else
            WF_TRY(wf_set_add(world, &set, component));
        if (!wf_map_room(&world->allocator, &wf_store_of(world)->edges))
            return wf_no_memory(world, "making an archetype");
        WF_TRY(wf_archetype_get(world, &set, &to));
        wf_map_put(&wf_store_of(world)->edges, key, to);
    }
    const wf_component *changed = wf_store_of(world)->components.items[component];
    bool adding = to->slot_count > from->slot_count;
    bool quick = from->flat && to->flat && changed->trivial && !changed->managed;
    from->edge_way = !quick ? WF_QUICK_NOTHING : adding ? WF_QUICK_ADD : WF_QUICK_REMOVE;
    from->edge_slot = (uint8_t)wf_slot_of(adding ? to : from, component);
    from->edge_component = component;
    from->edge = to;
    return WEFT_OK;
}

void wf_archetypes_free(weft_world *world) {
    for (uint32_t i = 0; i < wf_store_of(world)->archetypes.count; i++) {
        wf_archetype *archetype = wf_store_of(world)->archetypes.items[i];
        wf_free(&world->allocator, archetype, archetype_size(archetype->slot_count));
    }
    WF_VEC_FREE(&world->allocator, &wf_store_of(world)->archetypes);
    wf_map_free(&world->allocator, &wf_store_of(world)->archetype_map);
    wf_map_free(&world->allocator, &wf_store_of(world)->edges);
}
