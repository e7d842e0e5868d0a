// A pass: one way through a system's batches, which is its own or one from weft_batch_each.
#include "command/handle.h"
#include "query/declared.h"
#include "schedule/runner.h"

enum {
    // Looking at a chunk's header misses the cache as a rule.
    ENTRY_NS = 15,
    BLOCK_ENTRIES = 256, // in an item of the loops that prepare a pass
};

static void spread_over_entries(const wf_pass *pass, weft_range_fn *run) {
    uint32_t count = wf_query_batches(&pass->system->query);
    wf_spread(pass->world, (count + BLOCK_ENTRIES - 1) / BLOCK_ENTRIES, (uint64_t)count * ENTRY_NS,
              run, (void *)pass);
}

static void filter_blocks(uint32_t begin, uint32_t end, void *user) {
    wf_system *system = ((const wf_pass *)user)->system;
    const wf_query *query = &system->query;
    uint32_t last = WF_MIN(end * BLOCK_ENTRIES, wf_query_batches(query));
    WF_EACH_ENTRY(entry, &query->matches, begin * BLOCK_ENTRIES, last) {
        system->passed.items[entry.ordinal] = wf_entry_changed(query, &entry, system->last_run);
    }
}

// A system's own marks would hide whether a chunk had changed from its later batches or passes.
bool wf_filter_ahead(weft_world *world, wf_system *system) {
    const wf_query *query = &system->query;
    system->filters_ahead = query->changed && (query->matches.batch_rows || system->way != WF_EACH);
    if (!system->filters_ahead) return true;
    if (!WF_VEC_RESERVE(&world->allocator, &system->passed, wf_query_batches(query))) return false;
    spread_over_entries(&(wf_pass){world, system}, filter_blocks);
    return true;
}

/// The first entry from a block's start on that begins a chunk.
static uint32_t first_whole_chunk(const wf_query *query, uint32_t block) {
    WF_EACH_ENTRY(entry, &query->matches, block * BLOCK_ENTRIES, wf_query_batches(query)) {
        if (entry.row == 0) return entry.ordinal;
    }
    return wf_query_batches(query);
}

// Batches that share a chunk would race to mark it as changed, so that is done before they run.
static void mark_blocks(uint32_t begin, uint32_t end, void *user) {
    const wf_pass *pass = user;
    const wf_system *system = pass->system;
    const wf_query *query = &system->query;
    uint32_t last = first_whole_chunk(query, end);
    WF_EACH_ENTRY(entry, &query->matches, first_whole_chunk(query, begin), last) {
        uint64_t mask[WF_MASK_WORDS];
        if ((!query->changed || pass->unfiltered || system->passed.items[entry.ordinal]) &&
            (!query->switched || wf_entry_mask(query, &entry, mask) != WF_NO_ROWS))
            wf_entry_touch(query, &entry, system->source.change, pass->world->epoch);
    }
}

bool wf_pass_begin(const wf_pass *pass) {
    wf_system *system = pass->system;
    const wf_query *query = &system->query;
    if ((system->reductions && !wf_reductions_begin(pass)) ||
        !wf_streams_begin(pass->world, system, pass->first_stream))
        return false;
    if (query->acts && !wf_acts_reserve(pass->world, query->acts, system->source.streams.count))
        return false;
    if (query->matches.batch_rows && query->marked) spread_over_entries(pass, mark_blocks);
    return true;
}

// wf_runner_entry for each, in the usual case: whole chunks, with no filter and no profiler.
WF_INLINE void run_whole_chunks(wf_runner *runner, const wf_pass *pass, uint32_t begin,
                                uint32_t end) {
    const wf_query *query = &pass->system->query;
    wf_run *run = &runner->run;
    assert(query->matches.layout_version == pass->world->layout_version);
    for (uint32_t ordinal = begin; ordinal < end; ordinal++) {
        wf_entry_seek_cut(&query->matches, &run->entry, ordinal, 0);
        wf_entry_prefetch(&query->matches, &run->entry);
        wf_entry_touch(query, &run->entry, run->change, pass->world->epoch);
        wf_run_bind(run);
        run->commands.index = pass->first_stream + ordinal;
        wf_runner_call(runner, 0, run->entry.count);
    }
}

WF_NOINLINE static void run_entries(wf_runner *runner, uint32_t begin, uint32_t end) {
    for (uint32_t i = begin; i < end; i++) wf_runner_entry(runner, i);
}

void wf_pass_range(uint32_t begin, uint32_t end, void *pass) {
    wf_runner runner;
    weft_column_ columns[WEFT_MAX_TERMS];
    wf_runner_init(&runner, pass, columns);
    wf_scope **slot = wf_scope_slot(), *outer = *slot;
    *slot = &runner.run.scope;
    const wf_query *query = runner.run.query;
    if (runner.probe || query->changed || query->switched || query->matches.batch_rows)
        run_entries(&runner, begin, end);
    else
        run_whole_chunks(&runner, pass, begin, end);
    *slot = outer;
    wf_runner_finish(&runner);
}

void wf_pass_run(wf_pass *pass, wf_cost *spread_cost) {
    uint32_t count = wf_query_batches(&pass->system->query);
    wf_batches_run(&(wf_batches){pass->world, &pass->system, 1, count, NULL, wf_pass_range, pass,
                                 wf_pass_shareable(pass), spread_cost});
}

weft_status wf_pass_permit(wf_run *run, bool has_callback, const char *call) {
    if (run->scope.report != wf_system_report || run->chunk || run->read_only ||
        run->scope.world->lock == WF_DEFERRING || *wf_scope_slot() != &run->scope)
        return wf_scope_fail(&run->scope, WEFT_ERROR_STATE,
                             "%s is for the callback of a system that runs once or exclusively",
                             call);
    if (!has_callback)
        return wf_scope_fail(&run->scope, WEFT_ERROR_ARGUMENT, "%s needs a callback", call);
    return WEFT_OK;
}

// Only an exclusive system can have changed the world since it began.
bool wf_pass_refresh(weft_world *world, wf_system *system) {
    wf_query *query = &system->query;
    WF_EACH_TERM(term, world->lock == WF_OPEN ? query->declared : 0) {
        char clash[WF_MESSAGE_SIZE]; // which its turn and its own searches report
        if (wf_declared_begin(world, &query->terms[term], system->source.change, clash) ==
            WEFT_ERROR_MEMORY)
            return false;
    }
    if (query->matches.layout_version == world->layout_version ||
        (wf_query_refresh(world, query) && wf_filter_ahead(world, system)))
        return true;
    query->matches.layout_version = 0;
    return false;
}

void wf_pass_unlock(weft_world *world, const wf_system *system) {
    const wf_query *query = &system->query;
    world->lock = wf_exclusive_lock(system);
    for (const wf_term *term = query->terms; term < query->terms + query->term_count; term++)
        if (term->component && wf_term_writes(term)) wf_note_write(term->component);
}

weft_status weft_batch_each(weft_batch *batch, const weft_each_desc *desc) {
    wf_run *run = wf_run_of(batch, __func__);
    if (!run) return WEFT_ERROR_ARGUMENT;
    WF_TRY(wf_pass_permit(run, desc && desc->each, __func__));
    if (desc->shuffle) return wf_pass_shuffled(run, batch, desc);
    weft_world *world = run->commands.world;
    wf_system *system = run->owner;
    wf_pass pass = {world,
                    system,
                    desc->each,
                    desc->user ? desc->user : system->user,
                    system->source.streams.count,
                    desc->unfiltered,
                    !desc->serial};
    bool spread = system->spreads && wf_pass_shareable(&pass);
    if (spread && system->passes == system->pass_costs.count &&
        !WF_VEC_ADD(&world->allocator, &system->pass_costs, WF_UNKNOWN_COST))
        return wf_no_memory(world, "starting a pass");
    if (!wf_pass_refresh(world, system) || !wf_pass_begin(&pass))
        return wf_no_memory(world, "starting a pass");
    if (system->way == WF_EXCLUSIVE) wf_lock_for_systems(world);
    uint64_t recorded = wf_commands_recorded(&run->commands);
    wf_pass_run(&pass, spread ? &system->pass_costs.items[system->passes++] : NULL);
    wf_pass_fold(&pass);
    if (system->query.acts) wf_system_settle(world, system);
    if (system->way == WF_EXCLUSIVE) wf_pass_unlock(world, system);
    if (wf_commands_recorded(&run->commands) != recorded) wf_handles_out_of_order(world);
    run->commands.index = system->source.streams.count - 1;
    return WEFT_OK;
}
