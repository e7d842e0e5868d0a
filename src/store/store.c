// The store as a whole: setting it up, emptying its caches and freeing it.
#include "store/change.h"
#include "store/shortcut.h"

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

void wf_store_drain(weft_world *world) {
    wf_store *store = wf_store_of(world);
    const weft_allocator *allocator = &world->allocator;
    wf_outgrown_free(world);
    wf_bins_drain(allocator, &store->bins);
    wf_slabs_drain(allocator, &store->id_slabs);
    for (uint32_t i = 1; i < store->components.count; i++) {
        wf_component *component = store->components.items[i];
        wf_slabs_drain(allocator, &component->slabs);
        if (component->slabs.total == 0 && !component->shortcuts.complete)
            wf_shortcuts_free(world, &component->shortcuts);
    }
    wf_table_trim(world);
    wf_bytes_free(allocator, &world->scratch);
    wf_map_free(allocator, &store->spawn_map);
    WF_VEC_FREE(allocator, &store->outgrown);
    WF_VEC_FREE(allocator, &store->reserving);
    WF_VEC_FREE(allocator, &store->edits);
}

void wf_store_free(weft_world *world) {
    wf_store *store = wf_store_of(world);
    wf_store_clear(world, false);
    wf_groups_free(world);
    wf_group_log_reset(world);
    wf_store_drain(world);
    wf_archetypes_free(world);
    wf_components_free(world);
    WF_VEC_FREE(&world->allocator, &store->chunks);
    WF_VEC_FREE(&world->allocator, &store->free_chunk_ids);
}
