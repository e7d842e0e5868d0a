// Shortcuts: for each plain component, its column in each chunk, by the chunk's id.
//
// Random access is bound by how many cache misses the processor can overlap, and so by how many
// instructions wait for an entity's record. A shortcut leaves a third as many as the way through
// the chunk and its archetype. It is only a cache: NULL only means that there is no shortcut.
//
//   without   record -> chunk -> archetype -> slot -> column -> value
//   with      record -> shortcuts[chunk id] ------------------> value
#ifndef WF_STORE_SHORTCUT_H
#define WF_STORE_SHORTCUT_H

#include "store/table.h"

/// Makes the table as long as is worth it for a component that has just got a full-sized column.
bool wf_shortcuts_reserve(const weft_world *world, wf_component *component);

/// Points the shortcuts for `id` at a chunk's columns or, if it is not `live`, at nothing.
void wf_shortcuts_set(const wf_chunk *chunk, uint32_t id, bool live);

/// For when many chunks have changed their ids.
void wf_shortcuts_rebuild(const weft_world *world);

/// Copies out each entity's plain, split or shared value, or the default. Returns how many had one.
uint32_t wf_gather_entities(const weft_world *world, const wf_component *component,
                            const weft_entity *entities, uint32_t count, void *out);

/// Points `*out` at a live entity's value. False if there is no shortcut to it.
WF_INLINE bool wf_shortcut(const weft_world *world, const wf_component *component,
                           weft_entity entity, const void **out) {
    const wf_record *record = wf_record_of(world, entity);
    if (WF_UNLIKELY(!record)) return false;
    uint32_t location = record->location, id = location >> WF_ROW_BITS;
    if (WF_UNLIKELY(id >= component->shortcuts.capacity || !component->shortcuts.items[id]))
        return false;
    *out = component->shortcuts.items[id] +
           (size_t)component->cell_size * (location % WEFT_CHUNK_ROWS);
    return true;
}

#endif
