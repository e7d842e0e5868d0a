// The serial order of a phase's systems, and the edges that their accesses put between them.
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

/// One term's use of one thing: a component's rows, a singleton or some memory.
typedef struct access {
    wf_system *system;
    const wf_term *term;
    const struct access *previous, *previous_write; // of the same thing
    bool writes;
    bool follows_all; // it writes, and is ordered after every earlier use
} access;

static bool names(const wf_query *query, const wf_component *component, bool excluded) {
    if (excluded && ((component->index == WF_PREFAB && query->hides_prefabs) ||
                     (component->index == WF_DISABLED && query->hides_disabled)))
        return true;
    for (const wf_term *term = query->terms; term < query->terms + query->term_count; term++)
        if (term->component == component &&
            (excluded ? term->traits->excludes_rows : wf_term_required(term)))
            return true;
    return false;
}

static bool requires_what_is_excluded(const wf_query *query, const wf_query *by) {
    for (const wf_term *term = query->terms; term < query->terms + query->term_count; term++)
        if (wf_term_required(term) && names(by, term->component, true)) return true;
    return false;
}

static bool never_meet(const access *a, const access *b) {
    const wf_query *x = &a->system->query, *y = &b->system->query;
    return wf_term_matches_rows(a->term) && wf_term_matches_rows(b->term) &&
           (requires_what_is_excluded(x, y) || requires_what_is_excluded(y, x));
}

// True if whatever never meets `wide` never meets `narrow` either.
static bool lies_within(const access *narrow, const access *wide) {
    const wf_query *inner = &narrow->system->query, *outer = &wide->system->query;
    if (!wf_term_matches_rows(narrow->term) || (outer->hides_prefabs && !inner->hides_prefabs) ||
        (outer->hides_disabled && !inner->hides_disabled))
        return false;
    for (const wf_term *term = outer->terms; term < outer->terms + outer->term_count; term++)
        if ((wf_term_required(term) || term->traits->excludes_rows) &&
            !names(inner, term->component, term->traits->excludes_rows))
            return false;
    return true;
}

// Two systems get one edge, with the strongest reason. `from->mark` remembers where it is.
static bool add_edge(const weft_world *world, wf_system *system, wf_dependency edge) {
    uint32_t at = edge.from->mark;
    if (at < system->edges.count && system->edges.items[at].from == edge.from) {
        if (system->edges.items[at].own_rows && !edge.own_rows) system->edges.items[at] = edge;
        return true;
    }
    edge.from->mark = system->edges.count;
    return WF_VEC_ADD(&world->allocator, &system->edges, edge);
}

static bool own_rows(const access *use) {
    return use->system->way == WF_EACH && wf_term_matches_rows(use->term);
}

// Goes back through the earlier uses as far as a writer that stands for all before it.
static bool connect_access(const weft_world *world, access *use) {
    use->follows_all = use->writes;
    for (const access *other = use->writes ? use->previous : use->previous_write; other;
         other = use->writes ? other->previous : other->previous_write) {
        if (other->system == use->system) continue;
        if (never_meet(use, other)) {
            use->follows_all = false;
            continue;
        }
        wf_dependency edge = {other->system, use->term, other->term,
                              own_rows(use) && own_rows(other)};
        if (!add_edge(world, use->system, edge)) return false;
        if (other->follows_all) break;
        if (other->writes && lies_within(use, other)) {
            use->follows_all = false;
            break;
        }
    }
    return true;
}

// An order through a disabled system still holds, so its own predecessors stand in for it.
static bool connect_ordered(const weft_world *world, wf_system *system) {
    system->edges.count = 0;
    for (uint32_t i = 0; i < system->after.count; i++)
        if (!add_edge(world, system, (wf_dependency){.from = system->after.items[i]})) return false;
    for (uint32_t i = 0; i < system->edges.count; i++) {
        const wf_system *from = system->edges.items[i].from;
        for (uint32_t k = 0; !from->enabled && k < from->after.count; k++)
            if (!add_edge(world, system, (wf_dependency){.from = from->after.items[k]}))
                return false;
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < system->edges.count; i++) {
        wf_dependency edge = system->edges.items[i];
        if (!edge.from->enabled) continue;
        edge.from->mark = kept;
        system->edges.items[kept++] = edge;
    }
    system->edges.count = kept;
    return true;
}

static bool connect_system(const weft_world *world, wf_system *system, wf_map *last,
                           access **next) {
    if (!connect_ordered(world, system)) return false;
    for (uint32_t i = 0; system->way != WF_EXCLUSIVE && i < system->query.term_count; i++) {
        const wf_term *term = &system->query.terms[i];
        uint64_t thing = wf_term_resource_key(term);
        if (!thing) continue;
        access *use = (*next)++, *previous = wf_map_get(last, thing);
        *use = (access){system, term, previous};
        use->writes = wf_term_writes(term);
        if (previous) {
            use->previous_write = previous->writes ? previous : previous->previous_write;
            wf_map_remove(last, thing, previous);
        }
        if (!wf_map_room(&world->allocator, last) || !connect_access(world, use)) return false;
        wf_map_put(last, thing, use);
    }
    return true;
}

bool wf_phase_connect(const weft_world *world, wf_phase *phase) {
    size_t size = 0;
    for (uint32_t i = 0; i < phase->order.count; i++)
        size += phase->order.items[i]->query.term_count * sizeof(access);
    access *uses = wf_alloc(&world->allocator, size), *next = uses;
    wf_map last = {0};
    bool connected = uses != NULL;
    for (uint32_t i = 0; connected && i < phase->order.count; i++)
        connected = connect_system(world, phase->order.items[i], &last, &next);
    wf_map_free(&world->allocator, &last);
    wf_free(&world->allocator, uses, size);
    return connected;
}
