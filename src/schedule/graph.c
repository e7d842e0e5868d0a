// The dependencies that their terms put between the systems of a phase.
//
// The uses of one resource form a list, newest first. A new use walks it, and gets a dependency
// from each use that it conflicts with. A writer keeps the list of those that it passed over,
// because they match other rows. All the rest run before it, so a later walk that reaches it goes
// on in that list:
//
//   all uses    W3 ─▶ W2 ─▶ W1 ─▶ D        D writes only disabled rows
//   passed by   W3 ─────────────▶ D        so W4 gets one dependency, from W3, and looks at D
//
// A walk that passes over several uses notes why at the first, so the next can jump over them.
#include "schedule/schedule.h"

enum {
    MOST_REASONS = 8,
    REMEMBERED_WRITERS = 4,
    BLOCK_LINKS = 64,
};

/// One term's use of one resource: a component's rows, a singleton or some memory.
typedef struct resource_use {
    wf_system *system;
    const wf_term *term;
    struct use_link *passed; // by a writer: the earlier uses that it is not known to follow
    bool writes;
} resource_use;

/// Why a use does not conflict with an earlier one. With no component, both only read.
typedef struct reason {
    const wf_component *component;
    bool excluded; // the later one excludes it and the earlier requires it, or the other way round
} reason;

/// A use that has all of these reasons conflicts with nothing from a link up to `to`.
typedef struct jump {
    reason reasons[MOST_REASONS];
    uint32_t reason_count; // zero if none is known
    struct use_link *to;
} jump;

typedef struct use_link {
    const resource_use *use;
    struct use_link *next;
    jump jump;
} use_link;

typedef struct link_block {
    struct link_block *older;
    uint32_t count;
    use_link links[BLOCK_LINKS];
} link_block;

typedef struct connector {
    const weft_allocator *allocator;
    wf_map newest; // link, by resource
    resource_use *next_use;
    link_block *block;
} connector;

static use_link *new_link(connector *c, const resource_use *use, use_link *next) {
    if (!c->block || c->block->count == BLOCK_LINKS) {
        link_block *block = wf_alloc(c->allocator, sizeof *block);
        if (!block) return NULL;
        block->older = c->block;
        c->block = block;
    }
    use_link *added = &c->block->links[c->block->count++];
    added->use = use;
    added->next = next;
    return added;
}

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

/// A component that the first requires and the second excludes, or NULL.
static const wf_component *required_and_excluded(const wf_query *query, const wf_query *by) {
    for (const wf_term *term = query->terms; term < query->terms + query->term_count; term++)
        if (wf_term_required(term) && names(by, term->component, true)) return term->component;
    return NULL;
}

static bool conflicts(const resource_use *use, const resource_use *earlier, reason *why_not) {
    *why_not = (reason){0};
    if (!use->writes && !earlier->writes) return false;
    if (!wf_term_matches_rows(use->term) || !wf_term_matches_rows(earlier->term)) return true;
    const wf_query *query = &use->system->query, *other = &earlier->system->query;
    *why_not = (reason){required_and_excluded(other, query), true};
    if (!why_not->component) *why_not = (reason){required_and_excluded(query, other), false};
    return !why_not->component;
}

static bool may_jump(const resource_use *use, const jump *over) {
    for (const reason *why = over->reasons; why < over->reasons + over->reason_count; why++)
        if (why->component ? !wf_term_matches_rows(use->term) ||
                                 !names(&use->system->query, why->component, why->excluded)
                           : use->writes)
            return false;
    return over->reason_count > 0;
}

/// False, with `run` as it was, if the reasons of both are too many.
static bool extend_jump(jump *run, const jump *more) {
    jump both = *run;
    for (const reason *why = more->reasons; why < more->reasons + more->reason_count; why++) {
        uint32_t i = 0;
        while (i < both.reason_count && (both.reasons[i].component != why->component ||
                                         both.reasons[i].excluded != why->excluded))
            i++;
        if (i == MOST_REASONS) return false;
        if (i == both.reason_count) both.reasons[both.reason_count++] = *why;
    }
    both.to = more->to;
    *run = both;
    return true;
}

/// Returns the first link from `at` on that the use conflicts with, or NULL.
static use_link *next_conflict(const resource_use *use, use_link *at) {
    for (use_link *first = NULL; at;) {
        jump step = {.reason_count = 1, .to = at->next};
        if (may_jump(use, &at->jump))
            step = at->jump;
        else if (conflicts(use, at->use, &step.reasons[0]))
            break;
        if (!first || !extend_jump(&first->jump, &step)) {
            first = at;
            first->jump = step;
        }
        at = step.to;
    }
    return at;
}

// Two systems get one dependency, with the strongest reason. `from->mark` remembers where it is.
static bool add_dependency(const weft_world *world, wf_system *system, wf_dependency dependency) {
    uint32_t at = dependency.from->mark;
    if (at < system->dependencies.count && system->dependencies.items[at].from == dependency.from) {
        if (system->dependencies.items[at].own_rows && !dependency.own_rows)
            system->dependencies.items[at] = dependency;
        return true;
    }
    dependency.from->mark = system->dependencies.count;
    return WF_VEC_ADD(&world->allocator, &system->dependencies, dependency);
}

static bool own_rows(const resource_use *use) {
    return use->system->way == WF_EACH && wf_term_matches_rows(use->term);
}

/// True if the system writes the resource once all its batches have run, by this term or another.
static bool settles(const resource_use *use) {
    const wf_acts *acts = use->system->query.acts;
    WF_EACH_TERM(term, acts ? acts->scatters | acts->claims : 0) {
        if (wf_term_resource_key(&use->system->query.terms[term]) ==
            wf_term_resource_key(use->term))
            return true;
    }
    return false;
}

/// True if an earlier use runs before one of these writers, which stands for it.
static bool is_implied(const resource_use *earlier, const resource_use *const *writers,
                       uint32_t count) {
    reason unused;
    for (uint32_t i = 0; i < count; i++)
        if (conflicts(writers[i], earlier, &unused)) return true;
    return false;
}

static bool connect_use(const weft_world *world, connector *c, resource_use *use, use_link *at) {
    const resource_use *writers[REMEMBERED_WRITERS];
    uint32_t writer_count = 0;
    use_link **passed = &use->passed;
    for (use_link *met; (met = next_conflict(use, at)) != NULL;) {
        for (; use->writes && at != met; at = at->next) {
            *passed = new_link(c, at->use, NULL);
            if (!*passed) return false;
            passed = &(*passed)->next;
        }
        const resource_use *other = met->use;
        at = met->next;
        if (other->system == use->system) continue;
        if (other->writes) at = other->passed;
        if (is_implied(other, writers, writer_count)) continue;
        wf_dependency dependency = {other->system, use->term, other->term,
                                    own_rows(use) && own_rows(other) && !settles(other)};
        if (!add_dependency(world, use->system, dependency)) return false;
        if (other->writes && writer_count < REMEMBERED_WRITERS) writers[writer_count++] = other;
    }
    *passed = at; // it passed over all that are left, so their links are shared
    return true;
}

// An order through a disabled system still holds, so its own predecessors stand in for it.
static bool connect_ordered(const weft_world *world, wf_system *system) {
    system->dependencies.count = 0;
    for (uint32_t i = 0; i < system->after.count; i++)
        if (!add_dependency(world, system, (wf_dependency){.from = system->after.items[i]}))
            return false;
    for (uint32_t i = 0; i < system->dependencies.count; i++) {
        const wf_system *from = system->dependencies.items[i].from;
        for (uint32_t k = 0; !from->enabled && k < from->after.count; k++)
            if (!add_dependency(world, system, (wf_dependency){.from = from->after.items[k]}))
                return false;
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < system->dependencies.count; i++) {
        wf_dependency dependency = system->dependencies.items[i];
        if (!dependency.from->enabled) continue;
        dependency.from->mark = kept;
        system->dependencies.items[kept++] = dependency;
    }
    system->dependencies.count = kept;
    return true;
}

static bool connect_system(const weft_world *world, connector *c, wf_system *system) {
    if (!connect_ordered(world, system)) return false;
    for (uint32_t i = 0; system->way != WF_EXCLUSIVE && i < system->query.term_count; i++) {
        const wf_term *term = &system->query.terms[i];
        uint64_t resource = wf_term_resource_key(term);
        if (!resource) continue;
        resource_use *use = c->next_use++;
        *use = (resource_use){system, term, .writes = wf_term_writes(term)};
        use_link *previous = wf_map_get(&c->newest, resource), *added = new_link(c, use, previous);
        if (previous) wf_map_remove(&c->newest, resource, previous);
        if (!added || !wf_map_room(c->allocator, &c->newest) ||
            !connect_use(world, c, use, previous))
            return false;
        wf_map_put(&c->newest, resource, added);
    }
    return true;
}

bool wf_phase_connect(const weft_world *world, wf_phase *phase) {
    size_t size = 0;
    for (uint32_t i = 0; i < phase->order.count; i++)
        size += phase->order.items[i]->query.term_count * sizeof(resource_use);
    resource_use *uses = wf_alloc(&world->allocator, size);
    connector c = {&world->allocator, .next_use = uses};
    bool connected = uses != NULL;
    for (uint32_t i = 0; connected && i < phase->order.count; i++)
        connected = connect_system(world, &c, phase->order.items[i]);
    for (link_block *older; c.block; c.block = older) {
        older = c.block->older;
        wf_free(c.allocator, c.block, sizeof *c.block);
    }
    wf_map_free(c.allocator, &c.newest);
    wf_free(c.allocator, uses, size);
    return connected;
}
