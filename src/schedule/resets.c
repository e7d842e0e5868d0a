// The marks of transient values that were reset, and the systems that they wake.
#include "schedule/resets.h"

static bool has_transient_values(const wf_component *component) {
    return component->transient && component->cell_size > 0;
}

// Weft cannot tell what declared memory holds, and a lookup marks change numbers in any chunk.
static bool leaves_state_alone(const wf_term *term) {
    if (term->kind == WEFT_TERM_POST) return term->channel->transient;
    if (!wf_term_writes(term)) return true;
    return term->component && term->component->transient && !term->traits->reaches_any_row;
}

// The terms through which a reset wakes the system.
static uint64_t waking_terms(const wf_system *system) {
    const wf_query *query = &system->query;
    uint64_t terms = 0;
    WF_EACH_TERM(index, system->way == WF_EXCLUSIVE ? 0 : query->changed) {
        const wf_term *term = &query->terms[index];
        if (wf_term_matches_rows(term) && has_transient_values(term->component))
            terms |= 1ULL << index;
    }
    for (uint32_t i = 0; terms && i < query->term_count; i++)
        if (!leaves_state_alone(&query->terms[i])) return 0;
    return terms;
}

// NULL if the component has no marks as far as this id.
static uint64_t *mark_at(const weft_world *world, const wf_component *component, uint32_t id) {
    if (component->index >= world->schedule->resets.count) return NULL;
    const wf_resets *resets = &world->schedule->resets.items[component->index];
    return id < resets->marks.capacity ? &resets->marks.items[id] : NULL;
}

bool wf_resets_reserve(weft_world *world, uint32_t id_count) {
    wf_schedule *schedule = world->schedule;
    for (uint32_t i = 0; i < schedule->resets.count; i++)
        schedule->resets.items[i].seen = UINT64_MAX;
    for (uint32_t i = 0; i < schedule->systems.count; i++) {
        const wf_system *system = schedule->systems.items[i].object;
        WF_EACH_TERM(term, waking_terms(system)) {
            uint32_t index = system->query.terms[term].component->index;
            if (!WF_VEC_RESERVE(&world->allocator, &schedule->resets, index + 1)) return false;
            while (schedule->resets.count <= index)
                WF_VEC_PUSH(&schedule->resets, (wf_resets){.seen = UINT64_MAX});
            wf_resets *resets = &schedule->resets.items[index];
            if (!WF_VEC_RESERVE(&world->allocator, &resets->marks, id_count)) return false;
            resets->seen = WF_MIN(resets->seen, system->last_run);
        }
    }
    return true;
}

void wf_resets_begin(weft_world *world, uint64_t change, bool all) {
    for (uint32_t i = 0; i < world->schedule->resets.count; i++) {
        wf_resets *resets = &world->schedule->resets.items[i];
        resets->unseen = false;
        for (uint32_t id = 0; id < resets->marks.capacity; id++) {
            bool unseen = all || resets->marks.items[id] > resets->seen;
            resets->marks.items[id] = unseen ? change : 0;
            resets->unseen |= unseen;
        }
    }
}

// A value that an earlier restore reset, and that no system has seen yet, may be among the rows.
void wf_resets_note(const weft_world *world, const wf_component *component, uint32_t id,
                    uint64_t change, bool reset) {
    uint64_t *mark = mark_at(world, component, id);
    if (mark && (reset || world->schedule->resets.items[component->index].unseen)) *mark = change;
}

void wf_resets_free(weft_world *world) {
    wf_schedule *schedule = world->schedule;
    for (uint32_t i = 0; i < schedule->resets.count; i++)
        WF_VEC_FREE(&world->allocator, &schedule->resets.items[i].marks);
    WF_VEC_FREE(&world->allocator, &schedule->resets);
}

bool wf_system_wakes_on_resets(const weft_world *world, const wf_system *system) {
    return world->schedule->resets.count > 0 && waking_terms(system) != 0;
}

// Batches of one system may share a chunk, and so a mark. They all store the same value, and only
// if the mark that woke them is above their last run, as that value is. So no order is needed.
bool wf_run_wake(wf_run *run, const wf_entry *entry, bool changed) {
    const weft_world *world = run->scope.world;
    const wf_system *system = run->owner;
    const wf_query *query = run->query;
    const uint8_t *slots = entry->slots;
    bool woken = false;
    WF_EACH_TERM(term, changed ? 0 : query->changed) {
        if (!wf_term_matches_rows(&query->terms[term]) || slots[term] == WF_NO_SLOT) continue;
        const uint64_t *mark = mark_at(world, query->terms[term].component, entry->chunk->id);
        woken |= mark && __atomic_load_n(mark, __ATOMIC_RELAXED) > system->last_run;
    }
    WF_EACH_TERM(term, woken ? query->writes : 0) {
        uint64_t *mark = mark_at(world, query->terms[term].component, entry->chunk->id);
        if (mark && slots[term] != WF_NO_SLOT)
            __atomic_store_n(mark, run->change, __ATOMIC_RELAXED);
    }
    run->commands.woken = woken && !system->row_pure;
    run->commands.row_pure = woken || system->row_pure;
    run->woken = woken;
    return woken;
}
