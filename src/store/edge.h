// Edges: where gaining or losing one component takes an archetype's rows, and how they are copied.
//
// A copy plan lists what a row consists of, so that moving one looks at no slot and skips nothing:
//
//   | 4 bytes | 8 | 12 | 16 | other whole columns | split columns | enable bits |
//   0                      sized[3]             whole           split         count
//
// The usual sizes are sorted so that each has a loop with no branch in it. The column that an edge
// drops is among the others, whatever its size.
#ifndef WF_STORE_EDGE_H
#define WF_STORE_EDGE_H

#include "store/chunk.h"

/// One column of the source, and where it goes. A column is named by its offset in its chunk.
typedef struct wf_copy_step {
    uint32_t size;     // of a cell
    uint16_t from, to; // `to` is zero if the target lacks the component
} wf_copy_step;

WF_INLINE uint16_t wf_column_offset(uint32_t slot) {
    return (uint16_t)(offsetof(wf_chunk, columns) + slot * sizeof(wf_column));
}

WF_INLINE const wf_column *wf_column_at(const wf_chunk *chunk, size_t offset) {
    return (const wf_column *)((const char *)chunk + offset);
}

WF_INLINE uint32_t wf_column_slot(size_t offset) {
    return (uint32_t)((offset - wf_column_offset(0)) / sizeof(wf_column));
}

WF_INLINE const wf_component *wf_column_component(const wf_archetype *archetype, size_t offset) {
    return archetype->slots[wf_column_slot(offset)].component;
}

WF_INLINE const wf_component *wf_step_component(const wf_archetype *from, wf_copy_step step) {
    return wf_column_component(from, step.from);
}

enum { WF_USUAL_SIZES = 4 };

/// Its steps follow it in memory.
struct wf_copy_plan {
    uint8_t sized[WF_USUAL_SIZES]; // where the steps of each size end
    uint8_t whole, split;
    uint16_t count;
};

WF_INLINE const wf_copy_step *wf_copy_plan_steps(const wf_copy_plan *plan) {
    return (const wf_copy_step *)(plan + 1);
}

/// The bytes that a plan for rows of this many columns and enable bits takes.
WF_INLINE size_t wf_copy_plan_size(uint32_t steps) {
    return sizeof(wf_copy_plan) + steps * sizeof(wf_copy_step);
}

/// Fills in the plan for rows that keep their archetype, for which there is room.
void wf_copy_plan_make(wf_copy_plan *plan, const wf_archetype *archetype);

/// Room for the longest plan.
typedef struct wf_copy_room {
    wf_copy_plan plan;
    wf_copy_step steps[2 * WEFT_MAX_ENTITY_COMPONENTS];
} wf_copy_room;

/// Makes a plan for two archetypes that no one edge joins. It is for wf_row_copy alone, since the
/// columns that it drops keep their places.
void wf_copy_plan_between(wf_copy_room *room, const wf_archetype *from, const wf_archetype *to);

/// Whether a move along an edge is nothing but copying bytes, and if so which way it goes.
typedef enum wf_edge_way { WF_EDGE_OTHER, WF_EDGE_ADDS_BYTES, WF_EDGE_REMOVES_BYTES } wf_edge_way;

/// An edge lasts until wf_edges_free.
struct wf_edge {
    uint16_t index; // of the component
    uint8_t way;    // a wf_edge_way
    uint8_t slot;   // the component's, in the archetype that has it
    uint32_t size;  // of its cell
    wf_component *component;
    wf_archetype *to;
    wf_copy_plan plan; // last, since its steps follow
};

/// NULL if no row has gone that way yet. It changes nothing, so any number of threads may call it.
WF_INLINE const wf_edge *wf_edge_find(const wf_archetype *from, uint64_t component) {
    for (uint64_t at = component;; at++) {
        const wf_edge *edge = from->edges[at & from->edge_mask];
        if (!edge || WF_LIKELY(edge->index == component)) return edge;
    }
}

weft_status wf_edge_add(weft_world *world, wf_archetype *from, uint32_t component,
                        const wf_edge **out);

/// The edge to the archetype that has the component if `from` lacks it, and the other way round.
WF_INLINE weft_status wf_edge_get(weft_world *world, wf_archetype *from, uint32_t component,
                                  const wf_edge **out) {
    *out = wf_edge_find(from, component);
    return WF_LIKELY(*out) ? WEFT_OK : wf_edge_add(world, from, component, out);
}

/// Frees the edges that leave an archetype. They are made again when they are needed.
void wf_edges_free(const weft_world *world, wf_archetype *from);

#endif
