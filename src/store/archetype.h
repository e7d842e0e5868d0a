// Archetypes: the sets of components that entities have.
#ifndef WF_STORE_ARCHETYPE_H
#define WF_STORE_ARCHETYPE_H

#include "store/component.h"

enum { WF_NO_SLOT = 255, WF_SLOT_HINTS = 32 };

/// One component of an archetype. Chunks have a column for each, tags and shared ones included.
typedef struct wf_slot {
    wf_component *component;
    uint32_t size;  // the component's cell size
    uint16_t index; // the component's
    bool split : 1, enableable : 1;
    bool overwritable : 1; // plain, and users may overwrite it as bytes
} wf_slot;

/// What wf_quick_move may do along an edge.
enum { WF_QUICK_NOTHING, WF_QUICK_ADD, WF_QUICK_REMOVE };

/// An archetype lasts as long as its world.
struct wf_archetype {
    uint32_t slot_count;
    uint8_t hints[WF_SLOT_HINTS]; // by low bits of a component's index: the first slot with those
    bool flat;                    // no slot is split or enableable, so rows move by plain copies
    bool owns;                    // some cells need destroying
    bool refers;                  // some cells have entity fields
    bool linked;                  // has a hierarchy link
    uint8_t shared_count, enableable_count;
    uint32_t padded_rows; // columns are a multiple of this long, so that every lane is aligned
    uint32_t least_rows;  // in a first chunk
    uint32_t align;       // of the most demanding column
    size_t row_bytes;
    wf_group *group; // the only one, if no component is shared
    uint32_t edge_component;
    uint8_t edge_way, edge_slot; // the slot is the component's, in the archetype that has it
    wf_archetype *edge;          // the edge followed last
    wf_slot slots[];             // by component index
};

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
bool wf_archetype_observed(const wf_archetype *archetype, bool added);

/// A sorted set of component indices, for finding an archetype.
typedef struct wf_set {
    uint32_t count;
    uint16_t items[WEFT_MAX_ENTITY_COMPONENTS];
} wf_set;

void wf_set_of(wf_set *set, const wf_archetype *archetype);
weft_status wf_set_add(const weft_world *world, wf_set *set, uint32_t component);
void wf_set_remove(wf_set *set, uint32_t component);

/// Finds or makes the archetype.
weft_status wf_archetype_get(weft_world *world, const wf_set *set, wf_archetype **out);

weft_status wf_archetype_follow(weft_world *world, wf_archetype *from, uint32_t component);

/// The archetype that has the component if `from` lacks it, and lacks it if `from` has it.
WF_INLINE weft_status wf_archetype_toggle(weft_world *world, wf_archetype *from, uint32_t component,
                                          wf_archetype **out) {
    if (from->edge_component != component) WF_TRY(wf_archetype_follow(world, from, component));
    *out = from->edge;
    return WEFT_OK;
}

/// Their groups must be gone.
void wf_archetypes_free(weft_world *world);

#endif
