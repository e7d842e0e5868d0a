// The serial order of a phase's systems, and keeping `before` and `after` free of cycles.
#include "schedule/schedule.h"

#include <stdio.h>

enum { UNSEEN, ON_PATH, PLACED };

typedef struct visit {
    wf_system *system;
    uint32_t next; // among those that it comes after
} visit;

static weft_status report_cycle(const weft_world *world, const visit *path, uint32_t depth,
                                const wf_system *again) {
    char text[WF_MESSAGE_SIZE] = "";
    size_t used = 0;
    uint32_t first = 0;
    while (path[first].system != again) first++;
    for (uint32_t i = first; i < depth && used < sizeof text; i++)
        used += (size_t)snprintf(text + used, sizeof text - used, "\"%s\" after ",
                                 path[i].system->name);
    return wf_fail(world, WEFT_ERROR_CYCLE,
                   "systems would run in a cycle, %s\"%s\": drop one before or after", text,
                   again->name);
}

// Places a system after first placing, in the same way, all that it must follow.
static weft_status place(const weft_world *world, wf_phase *phase, wf_system *root, visit *path) {
    uint32_t depth = 0;
    path[depth++] = (visit){root, 0};
    root->mark = ON_PATH;
    while (depth > 0) {
        visit *top = &path[depth - 1];
        wf_system *system = top->system;
        if (top->next < system->after.count) {
            wf_system *earlier = system->after.items[top->next++];
            if (earlier->mark == ON_PATH) return report_cycle(world, path, depth, earlier);
            if (earlier->mark == PLACED) continue;
            earlier->mark = ON_PATH;
            path[depth++] = (visit){earlier, 0};
            continue;
        }
        system->mark = PLACED;
        system->order = phase->order.count;
        if (system->enabled) WF_VEC_PUSH(&phase->order, system);
        depth--;
    }
    return WEFT_OK;
}

weft_status wf_phase_sort(weft_world *world, wf_phase *phase) {
    uint32_t count = phase->systems.count;
    phase->stale = true;
    phase->order.count = 0;
    if (!WF_VEC_RESERVE(&world->allocator, &phase->order, count) ||
        !wf_bytes_reserve(&world->allocator, &world->scratch, count * sizeof(visit), 1, 0))
        return wf_no_memory(world, "ordering systems");
    for (uint32_t i = 0; i < count; i++) phase->systems.items[i]->mark = UNSEEN;
    for (uint32_t i = 0; i < count; i++)
        if (phase->systems.items[i]->mark == UNSEEN)
            WF_TRY(place(world, phase, phase->systems.items[i], (visit *)world->scratch.data));
    return WEFT_OK;
}

// Sorting a phase for every system that is added would be quadratic. So a phase also keeps its
// systems in a ring, in some order that respects every `after`, with labels that rise round it:
//
//   head ─ a ─ b ─ c ─ d ─ e       adding n, after a and d, and before c:
//   head ─ a ─ b ─ d ─ n ─ c ─ e   only what n follows and lies beyond c is visited, and moved
//
// That order serves only to find cycles, and never affects a result.

static uint64_t position_of(const wf_phase *phase, const wf_system *system) {
    return system->ring.label - phase->ring.label;
}

static uint64_t distance(const wf_ring *from, const wf_ring *to) {
    return to == from ? UINT64_MAX : to->label - from->label;
}

// Where labels are crowded, it spaces out the fewest neighbours whose range exceeds their number
// squared (Dietz and Sleator's rule), which costs a logarithm on average.
static void insert_after(wf_ring *previous, wf_ring *link) {
    uint64_t count = 1;
    const wf_ring *end = previous->next;
    for (; distance(previous, end) <= count * count; end = end->next) count++;
    uint64_t gap = distance(previous, end) / count, label = previous->label;
    for (wf_ring *moved = previous->next; moved != end; moved = moved->next)
        moved->label = label += gap;
    assert(gap >= 2);
    *link = (wf_ring){previous, previous->next, previous->label + gap / 2};
    previous->next = previous->next->previous = link;
}

static void unlink_from_ring(wf_ring *link) {
    link->previous->next = link->next;
    link->next->previous = link->previous;
    *link = (wf_ring){0};
}

static void move_before(wf_ring *link, wf_ring *next) {
    if (link->next) unlink_from_ring(link);
    insert_after(next->previous, link);
}

// False if `added` follows itself.
static bool move_predecessors(const wf_phase *phase, wf_system *added, wf_system *first,
                              visit *path) {
    uint32_t depth = 0;
    path[depth++] = (visit){added, 0};
    while (depth > 0) {
        visit *top = &path[depth - 1];
        if (top->next == top->system->after.count) {
            move_before(&top->system->ring, &first->ring);
            depth--;
            continue;
        }
        wf_system *earlier = top->system->after.items[top->next++];
        if (earlier == added) return false;
        if (position_of(phase, earlier) >= position_of(phase, first))
            path[depth++] = (visit){earlier, 0};
    }
    return true;
}

void wf_ordering_note_successor(wf_system *successor, wf_system **first) {
    wf_phase *phase = successor->phase;
    // One that nothing follows may as well be last, where it leaves the least to move.
    if (!successor->precedes && successor != *first) move_before(&successor->ring, &phase->ring);
    if (!*first || position_of(phase, successor) < position_of(phase, *first)) *first = successor;
}

weft_status wf_ordering_insert(weft_world *world, wf_system *added, wf_system *first_successor) {
    wf_phase *phase = added->phase;
    if (!first_successor) {
        move_before(&added->ring, &phase->ring);
        return WEFT_OK;
    }
    if (!wf_bytes_reserve(&world->allocator, &world->scratch, phase->systems.count * sizeof(visit),
                          1, 0))
        return wf_no_memory(world, "ordering systems");
    if (move_predecessors(phase, added, first_successor, (visit *)world->scratch.data))
        return WEFT_OK;
    weft_status status = wf_phase_sort(world, phase); // which names the cycle
    assert(status != WEFT_OK);
    return status;
}

void wf_ordering_remove(wf_system *system) {
    wf_phase *phase = system->phase;
    if (system->ring.next) unlink_from_ring(&system->ring);
    for (uint32_t i = phase->systems.count; i-- > 0;) {
        wf_system *other = phase->systems.items[i];
        for (uint32_t k = system->precedes ? other->after.count : 0; k-- > 0;)
            if (other->after.items[k] == system) WF_VEC_ERASE(&other->after, k);
        if (other != system) continue;
        WF_VEC_ERASE(&phase->systems, i);
        if (!system->precedes) break;
    }
    phase->stale = true;
}
