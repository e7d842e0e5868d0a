// Making copy plans and edges, and each archetype's hash table of the edges that leave it.
#include "store/edge.h"

// Which of a plan's lists has a whole column of this size.
static uint32_t size_class(uint32_t size) {
    return size % 4 == 0 && size / 4 <= WF_USUAL_SIZES ? size / 4 - 1 : WF_USUAL_SIZES;
}

void wf_copy_plan_make(wf_copy_plan *plan, const wf_archetype *archetype) {
    wf_copy_step *steps = (wf_copy_step *)(plan + 1), *split = steps + archetype->whole_count;
    wf_copy_step *bits = split + archetype->split_count;
    *plan = (wf_copy_plan){.whole = archetype->whole_count,
                           .split = (uint8_t)(archetype->whole_count + archetype->split_count),
                           .count = (uint16_t)wf_archetype_steps(archetype)};
    uint8_t next[WF_USUAL_SIZES + 2] = {0};
    const wf_slot *first = archetype->slots, *end = first + archetype->slot_count;
    for (const wf_slot *of = first; of < end; of++)
        if (of->size > 0 && !of->split) next[size_class(of->size) + 1]++;
    for (uint32_t i = 0; i < WF_USUAL_SIZES; i++) plan->sized[i] = next[i + 1] += next[i];
    for (const wf_slot *of = first; of < end; of++) {
        uint16_t column = wf_column_offset((uint32_t)(of - first));
        wf_copy_step step = {of->size, column, column};
        if (of->enableable) *bits++ = step;
        if (of->size > 0) *(of->split ? split++ : &steps[next[size_class(of->size)]++]) = step;
    }
    assert(bits == wf_copy_plan_steps(plan) + plan->count);
}

void wf_copy_plan_between(wf_copy_room *room, const wf_archetype *from, const wf_archetype *to) {
    room->plan = *from->plan;
    for (uint32_t i = 0; i < room->plan.count; i++) {
        wf_copy_step step = wf_copy_plan_steps(from->plan)[i];
        uint32_t slot = wf_slot_of(to, wf_step_component(from, step)->index);
        step.to = slot == WF_NO_SLOT ? 0 : wf_column_offset(slot);
        room->steps[i] = step;
    }
}

// The columns after the one that comes or goes are a slot further along, or a slot back.
static void derive_plan(wf_copy_plan *plan, const wf_copy_plan *own, uint32_t slot, bool adding) {
    wf_copy_step *steps = (wf_copy_step *)(plan + 1);
    uint32_t changed = wf_column_offset(slot);
    int shift = adding ? (int)sizeof(wf_column) : -(int)sizeof(wf_column);
    *plan = *own;
    for (uint32_t i = 0, count = own->count; i < count; i++) {
        wf_copy_step step = wf_copy_plan_steps(own)[i];
        if (step.from >= changed)
            step.to = step.from == changed && !adding ? 0 : (uint16_t)(step.from + shift);
        steps[i] = step;
    }
    for (uint32_t i = 0, usual = own->sized[WF_USUAL_SIZES - 1]; !adding && i < usual; i++) {
        wf_copy_step dropped = steps[i];
        if (dropped.to) continue;
        for (; i + 1 < usual; i++) steps[i] = steps[i + 1];
        steps[i] = dropped;
        for (uint32_t k = 0; k < WF_USUAL_SIZES; k++)
            plan->sized[k] -= k >= size_class(dropped.size);
    }
}

// An allocator is quickest for a multiple of the alignment.
static size_t edge_size(const wf_archetype *from) {
    return wf_round_up(offsetof(wf_edge, plan) + wf_copy_plan_size(wf_archetype_steps(from)),
                       WF_PLAIN_ALIGN);
}

static void insert(wf_archetype *from, wf_edge *edge) {
    uint32_t at = edge->index;
    while (from->edges[at & from->edge_mask]) at++;
    from->edges[at & from->edge_mask] = edge;
}

static void free_table(const weft_world *world, const wf_archetype *from, wf_edge **table,
                       uint32_t mask) {
    if (table != from->first_edges) wf_free(&world->allocator, table, (mask + 1) * sizeof *table);
}

// The table stays at most half full, so that an edge is as a rule in the first place tried.
static bool make_room(const weft_world *world, wf_archetype *from) {
    uint32_t mask = from->edge_mask;
    if (2 * (from->edge_count + 1U) <= mask + 1) return true;
    wf_edge **old = from->edges;
    wf_edge **grown = wf_alloc(&world->allocator, 2 * (mask + 1) * sizeof *grown);
    if (!grown) return false;
    from->edges = grown;
    from->edge_mask = 2 * mask + 1;
    for (uint32_t i = 0; i <= mask; i++)
        if (old[i]) insert(from, old[i]);
    free_table(world, from, old, mask);
    return true;
}

weft_status wf_edge_add(weft_world *world, wf_archetype *from, uint32_t component,
                        const wf_edge **out) {
    assert(!wf_edge_find(from, component));
    bool adding = !wf_archetype_has(from, component);
    wf_set set;
    wf_set_of(&set, from);
    if (adding)
        WF_TRY(wf_set_add(world, &set, component));
    else
        wf_set_remove(&set, component);
    wf_archetype *to;
    WF_TRY(wf_archetype_get(world, &set, &to));
    wf_edge *edge = NULL;
    if (make_room(world, from)) edge = wf_alloc_aligned(&world->allocator, edge_size(from), 1);
    if (!edge) {
        wf_no_memory(world, "making an archetype");
        return WEFT_ERROR_MEMORY;
    }
    wf_component *changed = wf_store_of(world)->components.items[component];
    wf_edge_way way = adding ? WF_EDGE_ADDS_BYTES : WF_EDGE_REMOVES_BYTES;
    *edge = (wf_edge){.index = (uint16_t)component,
                      .way = changed->trivial && !changed->managed ? way : WF_EDGE_OTHER,
                      .slot = (uint8_t)wf_slot_of(adding ? to : from, component),
                      .size = changed->cell_size,
                      .component = changed,
                      .to = to};
    derive_plan(&edge->plan, from->plan, edge->slot, adding);
    insert(from, edge);
    from->edge_count++;
    *out = edge;
    return WEFT_OK;
}

void wf_edges_free(const weft_world *world, wf_archetype *from) {
    for (uint32_t i = 0; i <= from->edge_mask; i++)
        wf_free_aligned(&world->allocator, from->edges[i], edge_size(from), 1);
    free_table(world, from, from->edges, from->edge_mask);
    memset(from->first_edges, 0, sizeof from->first_edges);
    from->edges = from->first_edges;
    from->edge_mask = WF_FIRST_EDGES - 1;
    from->edge_count = 0;
}
