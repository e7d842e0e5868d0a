// Destroying every entity at once, for the world's end and for a load.
#include "store/change.h"
#include "store/walk.h"

typedef void rows_fn(weft_world *world, wf_chunk *chunk, uint32_t row, uint32_t count);

static void visit_entity(weft_world *world, weft_entity entity, const void *visit) {
    wf_row at = wf_row_of_live(world, entity);
    (*(rows_fn *const *)visit)(world, at.chunk, at.row, 1);
}

// With `by_tree`, an entity that has a parent is not visited with its group, but before its parent.
static void visit_group(weft_world *world, const wf_group *group, bool by_tree, rows_fn *visit) {
    if (by_tree && wf_archetype_has(group->archetype, WF_PARENT)) return;
    for (uint32_t i = 0; i < wf_group_chunk_count(group); i++) {
        wf_chunk *chunk = group->chunks.items[i];
        if (!by_tree || !group->archetype->in_hierarchy) {
            visit(world, chunk, 0, chunk->count);
            continue;
        }
        for (uint32_t row = 0; row < chunk->count; row++)
            wf_subtree_walk(
                world, chunk->entities[row],
                &(wf_walk){.children_first = true, .visit = visit_entity, .user = &visit});
    }
}

static void observe_loss(weft_world *world, wf_chunk *chunk, uint32_t row, uint32_t count) {
    wf_observe_rows(world, chunk, row, count, false);
}

static void destroy_values(weft_world *world, wf_chunk *chunk, uint32_t row, uint32_t count) {
    wf_values_destroy(world, chunk, row, count);
}

static bool has_destroy_hook(const wf_archetype *archetype) {
    for (uint32_t slot = 0; archetype->owns && slot < archetype->slot_count; slot++)
        if (archetype->slots[slot].component->hooks.destroy) return true;
    return false;
}

void wf_store_clear(weft_world *world, bool observe) {
    wf_store *store = wf_store_of(world);
    // Walking trees is slower than going through columns, so it is done only where the order shows.
    bool observed_children = false, hooked_children = false;
    observe = observe && store->observers > 0;
    for (const wf_group *group = store->first_group; group; group = group->next) {
        if (!wf_archetype_has(group->archetype, WF_PARENT)) continue;
        observed_children |= observe && wf_is_observed(world, group->archetype, false);
        hooked_children |= has_destroy_hook(group->archetype);
    }
    // Every entity is whole until all observers have been told, so any may be read by any of them.
    for (const wf_group *group = store->first_group; observe && group; group = group->next)
        visit_group(world, group, observed_children, observe_loss);
    for (const wf_group *group = store->last_group; group; group = group->previous)
        visit_group(world, group, hooked_children, destroy_values);
    while (store->last_group) wf_group_truncate(world, store->last_group, 0);
    wf_table_clear(&store->table);
}
