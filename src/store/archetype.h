// Archetypes: the sets of components that entities have.
//
// An archetype's slots are sorted by component index. To find one, the index's low bits pick a
// hint, and the search goes on from the slot that the hint names:
//
//   hints   [3] = 0   [7] = 1            35 % 32 = 3: start at slot 0, and find it in slot 2
//   slots   | 3 | 7 | 35 |
#ifndef WF_STORE_ARCHETYPE_H
#define WF_STORE_ARCHETYPE_H

#include "store/component.h"

enum { WF_NO_SLOT = 255, WF_SLOT_HINTS = 32, WF_FIRST_EDGES = 4 };

/// One component of an archetype. Chunks have a column for each, tags and shared ones included.
typedef struct wf_slot {
    wf_component *component;
    uint32_t size;  // the component's cell size
    uint16_t index; // the component's
    bool split : 1, enableable : 1;
    bool overwritable : 1;     // trivial, with no index, and users may overwrite it
    bool switches_quickly : 1; // enableable, and its switches are not watched
} wf_slot;

/// An archetype lasts until a shrink finds it without a group.
struct wf_archetype {
    uint32_t slot_count;
    uint8_t hints[WF_SLOT_HINTS]; // by low bits of a component's index: the first slot with those
    bool owns;                    // some cells need destroying
    bool hooked;                  // some of those by a hook
    bool refers;                  // some cells or shared values have entity fields
    bool in_hierarchy;            // has WF_PARENT or WF_CHILDREN
    uint8_t shared_count, enableable_count;
    uint8_t whole_count, split_count; // of the slots that have cells
    uint16_t edge_count;
    uint32_t edge_mask; // the length of `edges`, less one
    wf_edge **edges;    // those that leave it, hashed by their component's index; see edge.h
    wf_group *group;    // the only one, if no component is shared
    wf_copy_plan *plan; // for rows that keep this archetype, or are destroyed
    wf_edge *first_edges[WF_FIRST_EDGES];
    uint32_t padded_rows; // columns are a multiple of this long, so that every lane is aligned
    uint32_t least_rows;  // in a first chunk
    uint32_t align;       // of the most demanding column
    size_t row_bytes;
    uint64_t component_bits; // wf_component_bit of each
    wf_group *shared_groups; // the first of its groups, if it has shared components
    wf_slot slots[];         // by component index
};

/// How many steps a copy plan for its rows has.
WF_INLINE uint32_t wf_archetype_steps(const wf_archetype *archetype) {
    return (uint32_t)archetype->whole_count + archetype->split_count + archetype->enableable_count;
}

WF_INLINE uint32_t wf_slot_of(const wf_archetype *archetype, uint32_t component) {
    for (uint32_t slot = archetype->hints[component % WF_SLOT_HINTS]; slot < archetype->slot_count;
         slot++)
        if (WF_LIKELY(archetype->slots[slot].index == component)) return slot;
    return WF_NO_SLOT;
}

WF_INLINE bool wf_archetype_has(const wf_archetype *archetype, uint32_t component) {
    return wf_slot_of(archetype, component) != WF_NO_SLOT;
}

/// True if any of its components has an on-add observer or, if not `added`, an on-remove one.
WF_INLINE bool wf_is_observed(const weft_world *world, const wf_archetype *archetype, bool added) {
    if (WF_LIKELY(!(archetype->component_bits & wf_store_of(world)->observed[added]))) return false;
    for (const wf_slot *slot = archetype->slots; slot < archetype->slots + archetype->slot_count;
         slot++)
        if (added ? slot->component->on_add : slot->component->on_remove) return true;
    return false;
}

/// Starts to keep wf_switch_change for an enableable component, for good.
void wf_watch_switches(weft_world *world, wf_component *component);

/// Makes every direct write to the component call wf_note_write, for good.
void wf_count_writes(weft_world *world, wf_component *component);

/// A sorted set of component indices, for finding an archetype.
typedef struct wf_set {
    uint32_t count;
    uint16_t items[WEFT_MAX_ENTITY_COMPONENTS];
} wf_set;

void wf_set_of(wf_set *set, const wf_archetype *archetype);
weft_status wf_set_add(const weft_world *world, wf_set *set, uint32_t component);
void wf_set_remove(wf_set *set, uint32_t component);

/// NULL if it has yet to be made. It changes nothing, so any number of threads may call it.
wf_archetype *wf_archetype_find(const weft_world *world, const wf_set *set);

/// Finds or makes the archetype.
weft_status wf_archetype_get(weft_world *world, const wf_set *set, wf_archetype **out);

/// The memory of the archetype itself, without its edges and groups.
size_t wf_archetype_bytes(const wf_archetype *archetype);

/// Frees those that have no group, and the edges that lead to them.
void wf_archetypes_shrink(weft_world *world);

/// Their groups must be gone.
void wf_archetypes_free(weft_world *world);

#endif
