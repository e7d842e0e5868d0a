// Finding and making archetypes.
#include "store/edge.h"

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
    if (at == set->count) // lists of values are often in the order of registering
        set->items[set->count++] = (uint16_t)component;
    else
        WF_VEC_INSERT(set, at, (uint16_t)component);
    return WEFT_OK;
}

void wf_set_remove(wf_set *set, uint32_t component) {
    uint32_t at = 0;
    while (at < set->count && set->items[at] < component) at++;
    if (at < set->count && set->items[at] == component) WF_VEC_ERASE(set, at);
}

// An archetype, its slots and its plan are one block.
static size_t plan_offset(uint32_t slot_count) {
    return sizeof(wf_archetype) + slot_count * sizeof(wf_slot);
}

size_t wf_archetype_bytes(const wf_archetype *archetype) {
    size_t plan = wf_copy_plan_size(wf_archetype_steps(archetype));
    return wf_round_up(plan_offset(archetype->slot_count) + plan, WF_PLAIN_ALIGN);
}

// Works out all that follows from the components, but for the slots and the plan.
static void describe(wf_archetype *restrict archetype, const wf_store *store, const wf_set *set) {
    *archetype = (wf_archetype){.slot_count = set->count,
                                .edge_mask = WF_FIRST_EDGES - 1,
                                .padded_rows = WEFT_PADDED_ROWS,
                                .align = WF_LINE,
                                .row_bytes = sizeof(weft_entity)};
    for (uint32_t slot = 0; slot < set->count; slot++) {
        const wf_component *component = store->components.items[set->items[slot]];
        archetype->enableable_count += component->enableable;
        archetype->shared_count += component->kind == WEFT_KIND_SHARED;
        archetype->refers |= component->type.entity_offsets.count > 0;
        archetype->component_bits |= wf_component_bit(component->index);
        if (component->cell_size == 0) continue;
        archetype->hooked |= component->hooks.destroy != NULL;
        archetype->owns |= component->owns;
        archetype->in_hierarchy |= component->managed;
        archetype->align = WF_MAX(archetype->align, component->cell_align);
        archetype->row_bytes += component->cell_size;
        if (component->kind != WEFT_KIND_SPLIT) {
            archetype->whole_count++;
            continue;
        }
        archetype->split_count++;
        for (uint32_t i = 0; i < component->lanes.count; i++)
            if (component->lanes.items[i].offset % (WF_LINE / WEFT_PADDED_ROWS) != 0)
                archetype->padded_rows = WF_LINE;
    }
    archetype->least_rows = archetype->row_bytes >= LARGE_ROW ? 1 : archetype->padded_rows;
}

static void fill_slots(wf_archetype *restrict archetype, const wf_store *store, const wf_set *set) {
    memset(archetype->hints, WF_NO_SLOT, sizeof archetype->hints);
    // Last first, so that a hint ends up with the first slot that shares it.
    for (uint32_t slot = set->count; slot-- > 0;) {
        wf_component *component = store->components.items[set->items[slot]];
        archetype->slots[slot] =
            (wf_slot){component,
                      component->cell_size,
                      (uint16_t)component->index,
                      component->kind == WEFT_KIND_SPLIT,
                      component->enableable,
                      component->trivial && !component->managed && !component->indexed,
                      component->enableable && !component->switches_watched};
        archetype->hints[component->index % WF_SLOT_HINTS] = (uint8_t)slot;
    }
}

__attribute__((unused)) static bool is_sorted(const wf_set *set) {
    for (uint32_t i = 1; i < set->count; i++)
        if (set->items[i - 1] >= set->items[i]) return false;
    return true;
}

static bool is_set(const wf_archetype *archetype, const wf_set *set) {
    if (archetype->slot_count != set->count) return false;
    for (uint32_t i = 0; i < set->count; i++)
        if (archetype->slots[i].index != set->items[i]) return false;
    return true;
}

static uint64_t key_of(const wf_set *set) {
    return wf_hash_bytes(set->items, set->count * sizeof set->items[0], 0);
}

static wf_archetype *find(const wf_store *store, const wf_set *set, uint64_t key) {
    wf_archetype *archetype;
    for (uint32_t cursor = 0; (archetype = wf_map_next(&store->archetype_map, key, &cursor));)
        if (is_set(archetype, set)) break;
    return archetype;
}

wf_archetype *wf_archetype_find(const weft_world *world, const wf_set *set) {
    return find(wf_store_of(world), set, key_of(set));
}

weft_status wf_archetype_get(weft_world *world, const wf_set *set, wf_archetype **out) {
    wf_store *store = wf_store_of(world);
    uint64_t key = key_of(set);
    *out = find(store, set, key);
    if (*out) return WEFT_OK;

    assert(is_sorted(set));
    wf_archetype header, *archetype = NULL;
    describe(&header, store, set);
    if (wf_map_room(&world->allocator, &store->archetype_map) &&
        WF_VEC_ROOM(&world->allocator, &store->archetypes))
        archetype = wf_alloc_aligned(&world->allocator, wf_archetype_bytes(&header), 1);
    if (!archetype) {
        wf_no_memory(world, "making an archetype");
        return WEFT_ERROR_MEMORY;
    }
    *archetype = header;
    archetype->edges = archetype->first_edges;
    fill_slots(archetype, store, set);
    archetype->plan = (wf_copy_plan *)((char *)archetype + plan_offset(set->count));
    wf_copy_plan_make(archetype->plan, archetype);
    wf_map_put(&store->archetype_map, key, archetype);
    WF_VEC_PUSH(&store->archetypes, archetype);
    *out = archetype;
    return WEFT_OK;
}

static bool is_unused(const wf_archetype *archetype) {
    return !archetype->group && !archetype->shared_groups;
}

static bool leads_to_unused(const wf_archetype *from) {
    for (uint32_t i = 0; i <= from->edge_mask; i++)
        if (from->edges[i] && is_unused(from->edges[i]->to)) return true;
    return false;
}

static void archetype_free(const weft_world *world, wf_archetype *archetype) {
    assert(is_unused(archetype));
    wf_edges_free(world, archetype);
    wf_free(&world->allocator, archetype, wf_archetype_bytes(archetype));
}

void wf_archetypes_shrink(weft_world *world) {
    wf_store *store = wf_store_of(world);
    for (uint32_t i = 0; i < store->archetypes.count; i++)
        if (leads_to_unused(store->archetypes.items[i]))
            wf_edges_free(world, store->archetypes.items[i]);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < store->archetypes.count; i++) {
        wf_archetype *archetype = store->archetypes.items[i];
        if (!is_unused(archetype)) {
            store->archetypes.items[kept++] = archetype;
            continue;
        }
        wf_set set;
        wf_set_of(&set, archetype);
        wf_map_remove(&store->archetype_map, key_of(&set), archetype);
        archetype_free(world, archetype);
    }
    store->archetypes.count = kept;
    WF_VEC_SHRINK(&world->allocator, &store->archetypes);
    wf_map_shrink(&world->allocator, &store->archetype_map);
}

void wf_archetypes_free(weft_world *world) {
    wf_store *store = wf_store_of(world);
    for (uint32_t i = 0; i < store->archetypes.count; i++)
        archetype_free(world, store->archetypes.items[i]);
    WF_VEC_FREE(&world->allocator, &store->archetypes);
    wf_map_free(&world->allocator, &store->archetype_map);
}

void wf_watch_switches(weft_world *world, wf_component *component) {
    const wf_store *store = wf_store_of(world);
    assert(component->enableable);
    for (uint32_t i = 0; !component->switches_watched && i < store->archetypes.count; i++) {
        wf_archetype *archetype = store->archetypes.items[i];
        uint32_t slot = wf_slot_of(archetype, component->index);
        if (slot != WF_NO_SLOT) archetype->slots[slot].switches_quickly = false;
    }
    component->switches_watched = component->shortcuts.switches_watched = true;
}

void wf_count_writes(weft_world *world, wf_component *component) {
    const wf_store *store = wf_store_of(world);
    for (uint32_t i = 0; !component->indexed && i < store->archetypes.count; i++) {
        wf_archetype *archetype = store->archetypes.items[i];
        uint32_t slot = wf_slot_of(archetype, component->index);
        if (slot != WF_NO_SLOT) archetype->slots[slot].overwritable = false;
    }
    component->indexed = component->shortcuts.indexed = true;
}
