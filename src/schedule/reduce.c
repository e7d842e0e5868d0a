// Getting a system's partials folded: after its batches, or a round at a time beside them.
//
// With a ring of partials (see query/partials.h), a loop over batches becomes one loop for each
// round. Its first items fold the round before, so the fold overlaps the batches:
//
//   loop 0   batches of round 0
//   loop 1   fold round 0 | batches of round 1
//   loop 2   fold round 1 | batches of round 2
//   after    fold round 2
#include "schedule/runner.h"

// Measured for a default fold whose partials are in another core's cache.
enum { FOLDED_BYTES_PER_NS = 8, SLICES_PER_THREAD = 2 };

static bool starts_from_default(const wf_term *term) {
    return !term->component->singleton.set || !(term->flags & WEFT_TERM_ACCUMULATE);
}

void wf_reductions_reset(const weft_world *world, const wf_system *system) {
    WF_EACH_TERM(index, system->reductions) {
        const wf_term *term = &system->query.terms[index];
        wf_singleton *singleton = &term->component->singleton;
        if (starts_from_default(term))
            memcpy(singleton->data, term->component->defaults, term->component->type.size);
        singleton->set = true;
        wf_singleton_mark(world, singleton, system->source.change, system->viewer != NULL);
    }
}

// A fold beside the batches would show if the system also writes the singleton in another way, or
// has memory that the user's fold may share with them.
static bool must_fold_last(const wf_query *query, const wf_term *term) {
    for (const wf_term *other = query->terms; other < query->terms + query->term_count; other++) {
        if (other->traits->uses == WF_USES_MEMORY && term->fold) return true;
        if (other != term && other->component == term->component &&
            other->traits->uses == WF_USES_SINGLETON && wf_term_writes(other))
            return true;
    }
    return false;
}

bool wf_reductions_begin(const wf_pass *pass) {
    wf_system *system = pass->system;
    wf_query *query = &system->query;
    system->round_length = 0;
    WF_EACH_TERM(index, system->reductions) {
        wf_term *term = &query->terms[index];
        const wf_component *component = term->component;
        if (!wf_singleton_reserve(pass->world, term->component) ||
            !wf_partials_begin(pass->world, term, wf_query_batches(query), wf_pass_shareable(pass),
                               must_fold_last(query, term)))
            return false;
        uint32_t round_length = term->partials.round_length;
        if (round_length == 0) continue;
        system->round_length =
            system->round_length ? WF_MIN(system->round_length, round_length) : round_length;
        // A system that runs once has been reset already, and each of its passes adds to that.
        bool afresh = system->way == WF_EACH && starts_from_default(term);
        memcpy(wf_partials_ring_total(term),
               afresh ? component->defaults : component->singleton.data, component->type.size);
    }
    return true;
}

/// One round of a loop, with the folds of the one before.
typedef struct loop_round {
    const wf_batches *batches;
    uint32_t first_item, slices;
    uint32_t done[WF_STAGE_SYSTEMS]; // by system: its batches before this one have run
} loop_round;

/// The set of a system's reductions that have a ring in this pass.
static uint64_t rings_of(const wf_system *system) {
    uint64_t rings = 0;
    WF_EACH_TERM(index, system->due ? system->reductions : 0) {
        if (system->query.terms[index].partials.round_length) rings |= 1ULL << index;
    }
    return rings;
}

static void fold_previous_round(const loop_round *current, uint32_t slice) {
    for (uint32_t s = 0; s < current->batches->system_count; s++) {
        const wf_system *system = current->batches->systems[s];
        WF_EACH_TERM(index, rings_of(system)) {
            const wf_term *term = &system->query.terms[index];
            wf_partials_fold(term, wf_partials_ring_total(term), current->done[s], slice,
                             current->slices, system->user);
        }
    }
}

static void run_round(uint32_t begin, uint32_t end, void *user) {
    const loop_round *current = user;
    // As after the last round, a fold runs in no system's scope.
    wf_scope **slot = wf_scope_slot(), *outer = *slot;
    *slot = NULL;
    for (; begin < WF_MIN(end, current->slices); begin++) fold_previous_round(current, begin);
    *slot = outer;
    if (begin < end)
        current->batches->run(current->first_item + begin - current->slices,
                              current->first_item + end - current->slices, current->batches->user);
}

static void finish_round(loop_round *current, uint32_t end_item) {
    const wf_batches *batches = current->batches;
    for (uint32_t s = 0; s < batches->system_count; s++) {
        wf_system *system = batches->systems[s];
        uint64_t rings = rings_of(system);
        WF_EACH_TERM(index, rings) system->query.terms[index].partials.folded = current->done[s];
        if (rings) current->done[s] = wf_batches_done(batches, end_item, s);
    }
    current->first_item = end_item;
}

void wf_batches_run_in_rounds(const wf_batches *batches, uint32_t length) {
    uint32_t slices = 1;
    for (uint32_t s = 0; s < batches->system_count; s++) {
        WF_EACH_TERM(index, rings_of(batches->systems[s])) {
            slices =
                WF_MAX(slices, wf_partials_most_slices(&batches->systems[s]->query.terms[index]));
        }
    }
    slices = WF_MIN(slices, length);
    // An item holds at most one batch of each system, so a round of items fits in every ring.
    for (loop_round current = {batches}; current.first_item < batches->count;
         current.slices = slices) {
        uint32_t items = WF_MIN(length, batches->count - current.first_item);
        wf_batches_loop(batches, current.slices + items, run_round, &current);
        finish_round(&current, current.first_item + items);
    }
}

typedef struct last_fold {
    const wf_term *term;
    char *total;
    uint32_t end, slices;
    void *user;
} last_fold;

static void fold_slices(uint32_t begin, uint32_t end, void *user) {
    const last_fold *fold = user;
    for (uint32_t slice = begin; slice < end; slice++)
        wf_partials_fold(fold->term, fold->total, fold->end, slice, fold->slices, fold->user);
}

void wf_pass_fold(const wf_pass *pass) {
    const wf_system *system = pass->system;
    WF_EACH_TERM(index, system->reductions) {
        const wf_term *term = &system->query.terms[index];
        const wf_partials *partials = &term->partials;
        char *singleton = term->component->singleton.data;
        uint32_t size = term->component->type.size;
        last_fold fold = {term, singleton, partials->slot_count, 1, system->user};
        if (partials->round_length) {
            fold.total = wf_partials_ring_total(term);
            fold.end = wf_query_batches(&system->query);
        }
        // Of a worker's two slots one is in use as a rule, and most guests have none.
        uint32_t used = partials->workers
                            ? WF_MIN(partials->workers, pass->world->schedule->threads)
                            : fold.end - partials->folded;
        uint64_t ns = (uint64_t)used * size / FOLDED_BYTES_PER_NS;
        uint32_t most = wf_partials_most_slices(term);
        uint32_t threads = most > 1 ? wf_spread_threads(pass->world, ns) : 1;
        if (threads > 1) fold.slices = WF_MIN(most, threads * SLICES_PER_THREAD);
        wf_spread(pass->world, fold.slices, ns, fold_slices, &fold);
        if (partials->round_length) memcpy(singleton, fold.total, size);
    }
}
