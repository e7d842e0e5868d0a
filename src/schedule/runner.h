// Running one system's batches on one thread: the executor's inner loop.
#ifndef WF_SCHEDULE_RUNNER_H
#define WF_SCHEDULE_RUNNER_H

#include "schedule/resets.h"
#include "schedule/schedule.h"
#include "store/links/link.h"

/// Systems read links from many threads, so no list may be left for a reader to tidy.
WF_INLINE void wf_lock_for_systems(weft_world *world) {
    wf_links_tidy(world);
    world->lock = WF_PARALLEL;
}

/// One way through a system's entries: its own, or one that it asks for with weft_batch_each.
typedef struct wf_pass {
    weft_world *world;
    wf_system *system;
    weft_batch_fn *call;
    void *user;
    uint32_t first_stream;
    bool unfiltered, parallel;
} wf_pass;

typedef struct wf_runner {
    weft_batch batch;
    wf_run run;
    wf_pass pass;
    wf_inbox_cursor cursors[WF_INBOX_CURSORS];
    wf_throwaway *throwaway;
    weft_mark_ *scratch, scratch_mark; // the thread's stack, and where each callback leaves it
    wf_probe *probe;
} wf_runner;

WF_INLINE wf_pass wf_own_pass(weft_world *world, wf_system *system) {
    return (wf_pass){world, system, system->call, system->user, 0, false, true};
}

/// The world's lock in the callback of an exclusive system.
WF_INLINE wf_lock wf_exclusive_lock(const wf_system *system) {
    return system->viewer ? WF_READ_ONLY : WF_OPEN;
}

/// True if threads other than the system's own may run the pass's batches.
WF_INLINE bool wf_pass_shareable(const wf_pass *pass) {
    return pass->parallel && !pass->system->passes_on_stepping_thread;
}

/// The items of a stage or of a pass.
typedef struct wf_batches {
    weft_world *world;
    wf_system *const *systems;
    uint32_t system_count, count;
    const wf_matches *items; // as in wf_stage; with one system, item i is its entry i
    weft_range_fn *run;
    void *user;
    bool shareable;       // nothing but their cost keeps them on this thread
    wf_cost *spread_cost; // NULL to run them on this thread; else it is used, and measured again
} wf_batches;

/// Brings the items of a stage of several systems up to date. False if memory ran out.
bool wf_stage_list_items(wf_stage *stage);

WF_INLINE wf_system_set wf_item_systems(const wf_entry *item) {
    wf_system_set systems;
    memcpy(&systems, item->slots, sizeof systems);
    return systems;
}

/// How many of a due system's batches lie in the items before `end_item`, which is not zero.
uint32_t wf_batches_done(const wf_batches *batches, uint32_t end_item, uint32_t system);

/// Runs every item, and returns when all are done.
void wf_batches_run(const wf_batches *batches);
/// Its two parts: all the items in loops of `length`, and one loop on the batches' threads.
void wf_batches_run_in_rounds(const wf_batches *batches, uint32_t length);
void wf_batches_loop(const wf_batches *batches, uint32_t count, weft_range_fn *run, void *user);

/// Decides whether the system is due, and if so gets everything ready for its batches.
bool wf_system_begin(weft_world *world, wf_system *system);
/// Folds its reductions, and moves its change filter and its readers on.
void wf_system_end(weft_world *world, wf_system *system);

/// For a system that has acting terms, after a pass: combines its scatters and ranks its claims.
void wf_system_settle(weft_world *world, wf_system *system);

/// In seconds, for a system that has `dt_since_last_run`.
float wf_time_since_last_run(const weft_world *world, const wf_system *system);

/// Records a system's error unless it has one from an earlier batch. Any thread may call this.
void wf_system_report(wf_scope *scope, weft_status status, const char *message);
/// Records that memory ran out, so that the system could not run.
void wf_system_fail_memory(weft_world *world, wf_system *system);

/// Gives each of a pass's batches a stream from `first` on, and one more to what the system records
/// after them. False if memory ran out.
WF_INLINE bool wf_streams_begin(const weft_world *world, wf_system *system, uint32_t first) {
    size_t streams = (size_t)first + wf_query_batches(&system->query) + 1;
    if (!WF_VEC_RESERVE(&world->allocator, &system->source.streams, streams)) return false;
    system->source.streams.count = (uint32_t)streams;
    return true;
}

/// Fails, with a report, unless the run is that of a callback that may start a pass.
weft_status wf_pass_permit(wf_run *run, bool has_callback, const char *call);
/// Brings the system's matches and change filter up to date for a pass. False if memory ran out.
bool wf_pass_refresh(weft_world *world, wf_system *system);
/// Gives the world back to an exclusive system, whose searches must see what its pass wrote.
void wf_pass_unlock(weft_world *world, const wf_system *system);

/// weft_batch_each in random order.
weft_status wf_pass_shuffled(wf_run *run, const weft_batch *batch, const weft_each_desc *desc);

/// Gets a pass's streams and partials ready. False if memory ran out.
bool wf_pass_begin(const wf_pass *pass);
/// Runs a pass that has begun. `spread_cost` is as in wf_batches.
void wf_pass_run(wf_pass *pass, wf_cost *spread_cost);
/// Folds the partials that are left into the singletons.
void wf_pass_fold(const wf_pass *pass);

/// Applies the change filter to every entry beforehand, if the system needs that. False if memory
/// ran out.
bool wf_filter_ahead(weft_world *world, wf_system *system);

/// The part of wf_pass_begin that is for reductions.
bool wf_reductions_begin(const wf_pass *pass);
/// Resets the totals that do not accumulate.
void wf_reductions_reset(const weft_world *world, const wf_system *system);

/// Runs a pass's entries from `begin` up to `end`. It is a weft_range_fn.
void wf_pass_range(uint32_t begin, uint32_t end, void *pass);

/// `columns` has room for the system's terms.
WF_INLINE void wf_runner_init(wf_runner *runner, const wf_pass *pass, weft_column_ *columns) {
    weft_world *world = pass->world;
    wf_system *system = pass->system;
    wf_query *query = &system->query;
    wf_run *run = &runner->run;
    weft_batch *batch = &runner->batch;
    assert(world->stepping && weft_pool_inside_(world->pool));
    runner->pass = *pass;
    runner->throwaway = NULL;
    runner->scratch = weft_pool_top_(world->pool);
    runner->scratch_mark = *runner->scratch;
    runner->probe = world->probe;
    *batch = world->schedule->batch;
    if (WF_UNLIKELY(system->dt_since_last_run)) batch->dt = wf_time_since_last_run(world, system);
    batch->user = pass->user;
    batch->commands = &run->commands;
    batch->total_batches = wf_query_batches(query);
    batch->total_rows = query->matches.total.rows;
    batch->internal.columns = columns;
    batch->internal.run = run;
    batch->internal.term_count = query->term_count;
    run->scope = (wf_scope){world, system->name, wf_system_report};
    run->batch = batch;
    run->commands =
        (weft_commands){world, &system->source, 0, system->row_pure, false, system->viewer != NULL};
    run->query = query;
    run->owner = system;
    run->columns = columns;
    run->chunk = NULL;
    wf_entry_rewind(&run->entry);
    run->change = system->source.change;
    run->per_batch = pass->parallel;
    run->read_only = run->in_loop = run->woken = false;
    memset(run->cursor_terms, 0, sizeof run->cursor_terms);
    run->cursors = runner->cursors;
    run->throwaway = &runner->throwaway;
    for (uint32_t i = 0; i < query->term_count; i++) columns[i] = query->blank_columns[i];
}

WF_INLINE void wf_runner_finish(wf_runner *runner) {
    if (WF_UNLIKELY(runner->throwaway)) wf_throwaway_free(&runner->throwaway);
}

/// Applies the filters to an entry and, if it has rows to run, marks its columns and binds it.
WF_INLINE wf_coverage wf_runner_admit(wf_runner *runner, uint32_t ordinal) {
    const wf_system *system = runner->pass.system;
    const wf_query *query = &system->query;
    wf_run *run = &runner->run;
    const wf_entry *entry = &run->entry;
    assert(query->matches.layout_version == runner->pass.world->layout_version);
    wf_entry_seek(&query->matches, &run->entry, ordinal);
    wf_entry_prefetch(&query->matches, entry);
    bool woken = false;
    if (query->changed && !runner->pass.unfiltered) {
        bool changed = system->filters_ahead ? system->passed.items[ordinal]
                                             : wf_entry_changed(query, entry, system->last_run);
        woken = WF_UNLIKELY(system->wakes_on_resets) && wf_run_wake(run, entry, changed);
        if (!changed && !woken) return WF_NO_ROWS;
    }
    wf_coverage coverage = query->switched ? wf_entry_mask(query, entry, run->mask) : WF_ALL_ROWS;
    if (coverage == WF_NO_ROWS) return coverage;
    if (!query->matches.batch_rows && !woken)
        wf_entry_touch(query, entry, run->change, runner->pass.world->epoch);
    wf_run_bind(run);
    run->commands.index = runner->pass.first_stream + ordinal;
    return coverage;
}

WF_INLINE void wf_runner_call(wf_runner *runner, uint32_t begin, uint32_t end) {
    wf_run_select(&runner->run, begin, end);
    runner->pass.call(&runner->batch);
    *runner->scratch = runner->scratch_mark;
}

/// Runs the rows of an entry that has been admitted.
WF_INLINE void wf_runner_cover(wf_runner *runner, wf_coverage coverage) {
    uint32_t count = runner->run.entry.count;
    if (WF_LIKELY(coverage == WF_ALL_ROWS)) {
        wf_runner_call(runner, 0, count);
    } else if (coverage == WF_SOME_ROWS && runner->pass.system->vectorised) {
        runner->batch.mask = runner->run.mask;
        wf_runner_call(runner, 0, count);
        runner->batch.mask = NULL;
    } else if (coverage == WF_SOME_ROWS) {
        for (uint32_t begin, end = 0; wf_mask_next_run(runner->run.mask, count, &begin, &end);)
            wf_runner_call(runner, begin, end);
    }
}

/// wf_runner_entry while the profiler measures. It is out of line to keep the inner loop small.
void wf_probe_entry(wf_runner *runner, uint32_t ordinal);

/// Runs one batch. The thread must be in the runner's scope.
WF_INLINE void wf_runner_entry(wf_runner *runner, uint32_t ordinal) {
    assert(*wf_scope_slot() == &runner->run.scope);
    if (WF_UNLIKELY(runner->probe))
        wf_probe_entry(runner, ordinal);
    else
        wf_runner_cover(runner, wf_runner_admit(runner, ordinal));
}

#endif
