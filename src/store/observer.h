// Observers: the callbacks that are told when an entity gains or loses a component.
//
//   on_add      the descriptor's -> first added -> ... -> last added
//   on_remove   the descriptor's <- first added <- ... <- last added
//
// A *template* is an entity that has WF_PREFAB, or lies under one that has. An observer with
// `skip_prefabs` sees only the other entities, so for it an entity that becomes a template loses
// its components, and one that stops being a template gains them. See template.c.
//
// Observers run with the world deferring, and what they queue is the caller's to play back.
#ifndef WF_STORE_OBSERVER_H
#define WF_STORE_OBSERVER_H

#include "store/table.h"

/// Replaces the observer that came with the component's descriptor.
void wf_observer_set_own(weft_world *world, wf_component *component, wf_observer observer);

/// For a world that is being destroyed, and is read-only.
void wf_observers_release(const weft_world *world);

/// Calls the observers for rows of one column.
void wf_observe(weft_world *world, wf_chunk *chunk, uint32_t slot, uint32_t row, uint32_t count,
                bool added);
/// The same for every column, row by row.
void wf_observe_rows(weft_world *world, wf_chunk *chunk, uint32_t row, uint32_t count, bool added);
/// Calls only the observers that skip prefabs, for each of a live entity's components.
void wf_observe_skipping(weft_world *world, weft_entity entity, bool added);

/// Only for a world in which some observer skips prefabs.
bool wf_is_template(const weft_world *world, weft_entity entity);
void wf_templates_forget(const weft_world *world);

/// Whether adding or removing the component must be followed by wf_observe_prefab_tags.
WF_INLINE bool wf_makes_templates(const weft_world *world, const wf_component *component) {
    return component->index == WF_PREFAB && wf_store_of(world)->skipping_observers > 0;
}

/// For entities that have all just gained WF_PREFAB or, if not `tagged`, lost it. It sorts them.
void wf_observe_prefab_tags(weft_world *world, weft_entity *entities, size_t count, bool tagged);

/// For an entity that has just changed its parent. Either parent may be null.
void wf_observe_new_parent(weft_world *world, weft_entity child, weft_entity old_parent,
                           weft_entity parent);

#endif
