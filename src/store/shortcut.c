// Keeping the shortcuts true, and reading many entities through them.
#include "store/shortcut.h"

// A rare component in a world of many chunks would otherwise spend more on this than on values.
enum { IDS_PER_COLUMN = 64 };

bool wf_shortcuts_reserve(const weft_world *world, wf_component *component) {
    size_t ids =
        WF_MIN(wf_store_of(world)->chunks.capacity, component->slabs.total * IDS_PER_COLUMN);
    return component->kind != WEFT_KIND_PLAIN ||
           WF_VEC_RESERVE(&world->allocator, &component->shortcuts, ids);
}

void wf_shortcuts_set(const wf_chunk *chunk, uint32_t id, bool live) {
    const wf_slot *first = chunk->archetype->slots, *end = first + chunk->archetype->slot_count;
    for (const wf_slot *slot = first; slot < end; slot++) {
        const wf_component *component = slot->component;
        if (id < component->shortcuts.capacity)
            component->shortcuts.items[id] = live ? chunk->columns[slot - first].data : NULL;
    }
}

void wf_shortcuts_rebuild(const weft_world *world) {
    const wf_store *store = wf_store_of(world);
    for (uint32_t i = 1; i < store->components.count; i++) {
        const wf_component *component = store->components.items[i];
        for (uint32_t id = 0; id < component->shortcuts.capacity; id++)
            component->shortcuts.items[id] = NULL;
    }
    for (uint32_t id = 0; id < store->chunks.count; id++)
        if (store->chunks.items[id]) wf_shortcuts_set(store->chunks.items[id], id, true);
}

WF_NOINLINE static bool read_without_shortcut(const weft_world *world,
                                              const wf_component *component, weft_entity entity,
                                              void *out) {
    wf_row at = wf_row_of(world, entity);
    uint32_t slot = at.chunk ? wf_slot_of(at.chunk->archetype, component->index) : WF_NO_SLOT;
    if (slot == WF_NO_SLOT)
        memcpy(out, component->defaults, component->type.size);
    else
        wf_row_read(at.chunk, slot, at.row, out);
    return slot != WF_NO_SLOT;
}

// Each pass over a block asks for what the next will read, so no miss waits for another.
uint32_t wf_gather_entities(const weft_world *world, const wf_component *component,
                            const weft_entity *entities, uint32_t count, void *out) {
    assert(wf_kind_of(component->kind)->one_struct);
    enum { BLOCK = 128 };
    size_t size = component->type.size;
    uint32_t missing = 0;
    for (size_t first = 0; first < count; first += BLOCK) {
        const weft_entity *block = entities + first;
        size_t length = WF_MIN(count - first, BLOCK);
        const void *values[BLOCK];
        for (size_t i = 0; i < length; i++)
            if ((uint32_t)block[i].id < wf_store_of(world)->table.used)
                __builtin_prefetch(wf_record_at(world, (uint32_t)block[i].id));
        for (size_t i = 0; i < length; i++) {
            if (wf_shortcut(world, component, block[i], &values[i]))
                __builtin_prefetch(values[i]);
            else
                values[i] = NULL;
        }
        char *to = (char *)out + first * size;
        for (size_t i = 0; i < length; i++, to += size) {
            if (WF_LIKELY(values[i]))
                wf_copy(to, values[i], size);
            else
                missing += !read_without_shortcut(world, component, block[i], to);
        }
    }
    return count - missing;
}
