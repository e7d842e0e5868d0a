// Giving memory back: spare rows, unused groups and archetypes, and thinly used slabs.
//
// Only addresses change. Ids, rows, chunk ids and stamps stay, so hashes and snapshots hold.
#include "store/change.h"
#include "store/recipe.h"
#include "store/shortcut.h"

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
    group->reserved = group->promised_ids = 0;
    wf_group_drop_chunks(world, group, chunks);
    for (uint32_t i = 0; i < chunks; i++) shrink_buffers(world, group->chunks.items[i]);
    if (chunks > 0) {
        wf_chunk *last = group->chunks.items[chunks - 1];
        uint32_t capacity = wf_chunk_capacity(group->archetype, last->count);
        if (capacity < last->capacity && wf_chunk_resize(world, last, capacity))
            group->room = (chunks - 1) * WEFT_CHUNK_ROWS + capacity;
    }
    if (chunks == 0 && group->holders == 0)
        wf_group_recycle(world, group);
    else
        WF_VEC_SHRINK(&world->allocator, &group->chunks);
}

static void pack_chunk(wf_store *store, wf_chunk *chunk) {
    if (chunk->block) return;
    chunk->entities = wf_slabs_pack(&store->id_slabs, chunk->entities);
    for (uint32_t i = 0; i < chunk->archetype->slot_count; i++) {
        const wf_slot *slot = &chunk->archetype->slots[i];
        if (slot->size > 0)
            chunk->columns[i].data = wf_slabs_pack(&slot->component->slabs, chunk->columns[i].data);
    }
    wf_shortcuts_set(chunk, chunk->id, true);
}

static void for_each_slabs(weft_world *world, void (*visit)(const weft_allocator *, wf_slabs *)) {
    wf_store *store = wf_store_of(world);
    visit(&world->allocator, &store->id_slabs);
    visit(&world->allocator, &store->table.slabs);
    for (uint32_t i = 1; i < store->components.count; i++)
        visit(&world->allocator, &store->components.items[i]->slabs);
}

// No spare chunk is left, so the groups that have rows have all the columns. Those that move are
// laid down in iteration order.
static void pack_slabs(weft_world *world) {
    wf_store *store = wf_store_of(world);
    for_each_slabs(world, wf_slabs_pack_begin);
    for (const wf_group *group = store->first_group; group; group = group->next)
        for (uint32_t i = 0; i < group->chunks.count; i++)
            pack_chunk(store, group->chunks.items[i]);
    wf_table_pack(&store->table);
    for_each_slabs(world, wf_slabs_pack_end);
}

void wf_store_shrink(weft_world *world) {
    wf_store *store = wf_store_of(world);
    // Recipes point at groups. The reset makes queries forget theirs, and changes layout_version.
    wf_recipes_forget(world);
    wf_groups_visit(world, shrink_group, NULL);
    store->promised_ids = 0;
    wf_groups_reset(world);
    wf_archetypes_shrink(world);
    wf_group_log_reset(world);
    (void)wf_group_log_fit(world); // a short log only makes queries slower
    wf_store_drain(world);
    wf_map_shrink(&world->allocator, &store->shared_groups);
    wf_map_shrink(&world->allocator, &store->shared_values);
    pack_slabs(world);
}
