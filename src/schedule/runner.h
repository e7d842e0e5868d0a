// Running one system's batches on one thread: the executor's inner loop.
#ifndef WF_SCHEDULE_RUNNER_H
#define WF_SCHEDULE_RUNNER_H

#include "schedule/schedule.h"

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
    wf_throwaway *throwaway;
    weft_mark_ *scratch, scratch_mark; // the thread's stack, and where each callback leaves it
    wf_probe *probe;
} wf_runner;

/// Runs items on this thread, and lets the profiler know if others could have shared them.
WF_INLINE void wf_loop_here(const weft_world *world, uint32_t count, bool shareable,
                            weft_range_fn *run, void *user) {
    wf_probe *probe = world->probe;
    if (WF_UNLIKELY(probe) && shareable)
        probe->loop(probe, count, 0, false, run, user);
    else
        run(0, count, user);
}

/// weft_parallel_for, with each item timed if the profiler measures.
WF_INLINE void wf_loop_spread(const weft_world *world, uint32_t count, uint32_t batch,
                              weft_range_fn *run, void *user) {
    wf_probe *probe = world->probe;
    if (WF_UNLIKELY(probe))
        probe->loop(probe, count, 0, true, run, user);
    else
        (void)weft_parallel_for(world->pool, count, batch, run, user);
}

WF_INLINE wf_pass wf_own_pass(weft_world *world, wf_system *system) {
    return (wf_pass){world, system, system->call, system->user, 0, false, true};
}

/// Decides whether the system is due, and if so gets everything ready for its batches.
bool wf_system_begin(weft_world *world, wf_system *system);
/// Folds its reductions, and moves its change filter and its readers on.
void wf_system_end(weft_world *world, wf_system *system);

/// Records a system's error unless it has one from an earlier batch. Any thread may call this.
void wf_system_report(wf_scope *scope, weft_status status, const char *message);
/// Records that memory ran out, so that the system could not run.
void wf_system_fail_memory(weft_world *world, wf_system *system);

/// Gets a pass's streams and partials ready. False if memory ran out.
bool wf_pass_begin(const wf_pass *pass);
void wf_pass_fold(const wf_pass *pass);

/// Resets the totals that do not accumulate.
void wf_reductions_reset(const weft_world *world, const wf_system *system);

/// Runs a pass's entries from `begin` up to `end`. It is a weft_range_fn.
void wf_pass_range(uint32_t begin, uint32_t end, void *pass);

bool wf_entry_changed(const wf_system *system, const wf_entry *entry);

/// `columns` has room for the system's terms.
WF_INLINE void wf_runner_init(wf_runner *runner, const wf_pass *pass, weft_column_ *columns) {
    weft_world *world = pass->world;
    wf_system *system = pass->system;
    wf_query *query = &system->query;
    wf_run *run = &runner->run;
    weft_batch *batch = &runner->batch;
    runner->pass = *pass;
    runner->throwaway = NULL;
    runner->scratch = weft_pool_top_(world->pool);
    runner->scratch_mark = *runner->scratch;
    runner->probe = world->probe;
    *batch = world->schedule->batch;
    batch->user = pass->user;
    batch->commands = &run->commands;
    batch->total_batches = query->entries.count;
    batch->total_rows = query->rows;
    batch->internal.columns = columns;
    batch->internal.run = run;
    batch->internal.term_count = query->term_count;
    run->scope = (wf_scope){world, system->name, wf_system_report};
    run->batch = batch;
    run->commands = (weft_commands){world, &system->source, 0, system->row_pure};
    run->query = query;
    run->owner = system;
    run->columns = columns;
    run->chunk = NULL;
    run->change = system->source.change;
    run->per_batch = pass->parallel;
    run->read_only = run->in_loop = false;
    run->inbox_hint = 0;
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
    const wf_entry *entry = &query->entries.items[ordinal];
    wf_run *run = &runner->run;
    wf_entry_foresee(query, ordinal);
    if (query->changed && !runner->pass.unfiltered &&
        !(system->filters_ahead ? system->passed.items[ordinal] : wf_entry_changed(system, entry)))
        return WF_NO_ROWS;
    wf_coverage coverage = query->switched ? wf_entry_mask(query, entry, run->mask) : WF_ALL_ROWS;
    if (coverage == WF_NO_ROWS) return coverage;
    if (!query->batch_rows) wf_entry_touch(query, entry, run->change, runner->pass.world->epoch);
    wf_run_bind(run, entry);
    run->commands.index = runner->pass.first_stream + ordinal;
    return coverage;
}

WF_INLINE void wf_runner_call(wf_runner *runner, uint32_t ordinal, uint32_t begin, uint32_t end) {
    wf_run_select(&runner->run, &runner->run.query->entries.items[ordinal], begin, end);
    runner->pass.call(&runner->batch);
    *runner->scratch = runner->scratch_mark;
}

/// Runs the rows of an entry that has been admitted.
WF_INLINE void wf_runner_cover(wf_runner *runner, uint32_t ordinal, wf_coverage coverage) {
    uint32_t count = runner->run.query->entries.items[ordinal].count;
    if (WF_LIKELY(coverage == WF_ALL_ROWS)) {
        wf_runner_call(runner, ordinal, 0, count);
    } else if (coverage == WF_SOME_ROWS && runner->pass.system->vectorised) {
        runner->batch.mask = runner->run.mask;
        wf_runner_call(runner, ordinal, 0, count);
        runner->batch.mask = NULL;
    } else if (coverage == WF_SOME_ROWS) {
        for (uint32_t begin, end = 0; wf_mask_next_run(runner->run.mask, count, &begin, &end);)
            wf_runner_call(runner, ordinal, begin, end);
    }
}

/// wf_runner_entry while the profiler measures.
void wf_probe_entry(wf_runner *runner, uint32_t ordinal);

/// Runs one batch. The thread must be in the runner's scope.
WF_INLINE void wf_runner_entry(wf_runner *runner, uint32_t ordinal) {
    if (WF_UNLIKELY(runner->probe))
        wf_probe_entry(runner, ordinal);
    else
        wf_runner_cover(runner, ordinal, wf_runner_admit(runner, ordinal));
}

#endif
