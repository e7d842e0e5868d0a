// Keeping the shortcuts true, and reading many entities through them.
#include "store/shortcut.h"

// A rare component in a world of many chunks would otherwise spend more on this than on values.
enum { IDS_PER_COLUMN = 64 };

// One block holds the values and then, if the shortcuts are complete, the columns.
static size_t block_size(size_t capacity, bool complete) {
    return capacity * sizeof(void *) * (complete ? 2 : 1);
}

void wf_shortcuts_free(const weft_world *world, wf_shortcuts *shortcuts) {
    wf_free(&world->allocator, (void *)shortcuts->values,
            block_size(shortcuts->capacity, shortcuts->complete));
    *shortcuts = (wf_shortcuts){.switches_watched = shortcuts->switches_watched,
                                .indexed = shortcuts->indexed};
}

static bool resize(const weft_world *world, wf_shortcuts *shortcuts, uint32_t capacity,
                   bool complete) {
    assert(capacity >= shortcuts->capacity && complete >= shortcuts->complete);
    char **values = wf_alloc(&world->allocator, block_size(capacity, complete));
    if (!values) return false;
    wf_column **columns = complete ? (wf_column **)(values + capacity) : NULL;
    for (uint32_t id = 0; id < shortcuts->capacity; id++) {
        values[id] = shortcuts->values[id];
        if (columns && shortcuts->complete) columns[id] = shortcuts->columns[id];
    }
    wf_shortcuts_free(world, shortcuts);
    *shortcuts = (wf_shortcuts){
        values, columns, capacity, complete, shortcuts->switches_watched, shortcuts->indexed};
    return true;
}

bool wf_shortcuts_reserve(const weft_world *world, wf_component *component) {
    wf_shortcuts *shortcuts = &component->shortcuts;
    size_t ids =
        WF_MIN(wf_store_of(world)->chunks.capacity, component->slabs.total * IDS_PER_COLUMN);
    return component->kind != WEFT_KIND_PLAIN || shortcuts->complete ||
           ids <= shortcuts->capacity || resize(world, shortcuts, (uint32_t)ids, false);
}

static void set_one(wf_component *component, uint32_t id, wf_column *column) {
    wf_shortcuts *shortcuts = &component->shortcuts;
    if (shortcuts->complete) shortcuts->columns[id] = column;
    shortcuts->values[id] =
        column && wf_kind_of(component->kind)->addressable ? column->data : NULL;
}

weft_status wf_shortcuts_complete(weft_world *world, wf_component *component) {
    const wf_store *store = wf_store_of(world);
    if (component->shortcuts.complete) return WEFT_OK;
    if (!resize(world, &component->shortcuts, store->chunks.capacity, true))
        return wf_no_memory(world, "preparing to look up a component");
    for (uint32_t id = 0; id < store->chunks.count; id++) {
        wf_chunk *chunk = store->chunks.items[id];
        uint32_t slot = chunk ? wf_slot_of(chunk->archetype, component->index) : WF_NO_SLOT;
        if (slot != WF_NO_SLOT) set_one(component, id, &chunk->columns[slot]);
    }
    return WEFT_OK;
}

bool wf_chunk_ids_reserve(weft_world *world, size_t count) {
    wf_store *store = wf_store_of(world);
    if (count <= store->shortcut_ids) return true;
    if (!WF_VEC_RESERVE(&world->allocator, &store->chunks, count)) return false;
    for (uint32_t i = 1; i < store->components.count; i++) {
        wf_shortcuts *shortcuts = &store->components.items[i]->shortcuts;
        if (shortcuts->complete && shortcuts->capacity < store->chunks.capacity &&
            !resize(world, shortcuts, store->chunks.capacity, true))
            return false;
    }
    store->shortcut_ids = store->chunks.capacity;
    return true;
}

void wf_shortcuts_set(wf_chunk *chunk, uint32_t id, bool live) {
    const wf_slot *first = chunk->archetype->slots, *end = first + chunk->archetype->slot_count;
    for (const wf_slot *slot = first; slot < end; slot++)
        if (id < slot->component->shortcuts.capacity)
            set_one(slot->component, id, live ? &chunk->columns[slot - first] : NULL);
}

void wf_shortcuts_rebuild(const weft_world *world) {
    const wf_store *store = wf_store_of(world);
    for (uint32_t i = 1; i < store->components.count; i++) {
        const wf_shortcuts *shortcuts = &store->components.items[i]->shortcuts;
        if (shortcuts->capacity > 0)
            memset((void *)shortcuts->values, 0,
                   block_size(shortcuts->capacity, shortcuts->complete));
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
                            const wf_gathering *list) {
    assert(wf_kind_of(component->kind)->one_struct);
    enum { BLOCK = 128 };
    size_t size = component->type.size;
    uint32_t missing = 0, count = list->count;
    if (list->found) memset(list->found, true, count);
    for (size_t first = 0; first < count; first += BLOCK) {
        const weft_entity *block = list->entities + first;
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
        char *to = (char *)list->out + first * size;
        for (size_t i = 0; i < length; i++, to += size) {
            if (WF_LIKELY(values[i])) {
                wf_copy(to, values[i], size);
            } else if (!read_without_shortcut(world, component, block[i], to)) {
                missing++;
                if (list->found) list->found[first + i] = false;
            }
        }
    }
    return count - missing;
}
