// Keeping the shortcuts true.
#include "store/shortcut.h"

// A rare component in a world of many chunks would otherwise spend more on this than on values.
enum { IDS_PER_COLUMN = 64 };

bool wf_shortcuts_reserve(const weft_world *world, wf_component *component) {
    size_t ids = WF_MIN(world->chunks.capacity, component->slabs.total * IDS_PER_COLUMN);
    return component->kind != WEFT_KIND_PLAIN ||
           WF_VEC_RESERVE(&world->allocator, &component->shortcuts, ids);
}

void wf_shortcuts_set(const wf_chunk *chunk, uint32_t id, bool live) {
    for (uint32_t slot = 0; slot < chunk->archetype->slot_count; slot++) {
        const wf_component *component = chunk->archetype->slots[slot].component;
        if (id < component->shortcuts.capacity)
            component->shortcuts.items[id] = live ? chunk->columns[slot].data : NULL;
    }
}

void wf_shortcuts_rebuild(const weft_world *world) {
    for (uint32_t i = 1; i < world->components.count; i++) {
        const wf_component *component = world->components.items[i];
        for (uint32_t id = 0; id < component->shortcuts.capacity; id++)
            component->shortcuts.items[id] = NULL;
    }
    for (uint32_t id = 0; id < world->chunks.count; id++)
        if (world->chunks.items[id]) wf_shortcuts_set(world->chunks.items[id], id, true);
}
