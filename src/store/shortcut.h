// Shortcuts: for a component, its column in each chunk, by the chunk's id.
//
// Random access is bound by how many cache misses the processor can overlap, and so by how many
// instructions wait for an entity's record. A shortcut leaves a third as many as the way through
// the chunk and its archetype.
//
//   without   record -> chunk -> archetype -> slot -> column -> value
//   with      record -> values[chunk id] ---------------------> value
//
// As a rule a plain component has as many as are worth their memory, and NULL only means that there
// is no shortcut. Those of a component that has a lookup or an accessor are *complete*: there is
// one for every id, and NULL means that the chunk lacks the component.
#ifndef WF_STORE_SHORTCUT_H
#define WF_STORE_SHORTCUT_H

#include "store/table.h"

/// Makes the table as long as is worth it for a component that has just got a full-sized column.
bool wf_shortcuts_reserve(const weft_world *world, wf_component *component);

/// Makes a component's shortcuts complete, for good. Not while systems run.
weft_status wf_shortcuts_complete(weft_world *world, wf_component *component);

/// Makes room for chunk ids below `count`: in the store's list of chunks, and in complete
/// shortcuts.
bool wf_chunk_ids_reserve(weft_world *world, size_t count);

/// Points the shortcuts for `id` at a chunk's columns or, if it is not `live`, at nothing.
void wf_shortcuts_set(wf_chunk *chunk, uint32_t id, bool live);

/// For when many chunks have changed their ids.
void wf_shortcuts_rebuild(const weft_world *world);

void wf_shortcuts_free(const weft_world *world, wf_shortcuts *shortcuts);

/// The arguments of a gather.
typedef struct wf_gathering {
    const weft_entity *entities;
    uint32_t count;
    void *out;
    bool *found; // may be NULL
} wf_gathering;

/// Copies out each entity's plain, split or shared value, or the default. Returns how many had one.
uint32_t wf_gather_entities(const weft_world *world, const wf_component *component,
                            const wf_gathering *list);

/// The same, with the checks of a public call.
uint32_t wf_gather(const weft_world *world, weft_component component, const wf_gathering *list,
                   size_t size, const char *call);

/// Points `*out` at a live entity's value. False if there is no shortcut to it.
WF_INLINE bool wf_shortcut(const weft_world *world, const wf_component *component,
                           weft_entity entity, const void **out) {
    const wf_record *record = wf_record_of(world, entity);
    if (WF_UNLIKELY(!record)) return false;
    uint32_t location = record->location, id = location >> WF_ROW_BITS;
    if (WF_UNLIKELY(id >= component->shortcuts.capacity || !component->shortcuts.values[id]))
        return false;
    *out = component->shortcuts.values[id] +
           (size_t)component->cell_size * (location % WEFT_CHUNK_ROWS);
    return true;
}

#endif
