// One run of one system: whether it is due, its callback and its errors.
#include "query/declared.h"
#include "query/occupants.h"
#include "schedule/runner.h"
#include "schedule/view.h"

#include <float.h>
#include <stdio.h>

static void keep_first_error(weft_world *world, wf_system *system, uint32_t batch,
                             weft_status status, const char *message) {
    wf_mutex_lock(&world->mutex);
    if (system->error == WEFT_OK || batch < system->error_batch) {
        system->error = status;
        system->error_batch = batch;
        (void)snprintf(system->error_text, WF_MESSAGE_SIZE, "%s", message);
        world->schedule->failed = true;
    }
    wf_mutex_unlock(&world->mutex);
}

void wf_system_report(wf_scope *scope, weft_status status, const char *message) {
    const wf_run *run = (const wf_run *)scope;
    wf_system *system = run->owner;
    // An exclusive system calls the world as any program does, and sees each message at once.
    bool now = system->way == WF_EXCLUSIVE && scope->world->lock != WF_PARALLEL;
    if (now) wf_log(scope->world, status, message);
    keep_first_error(run->commands.world, system, run->commands.index, status, now ? "" : message);
}

void wf_system_fail_memory(weft_world *world, wf_system *system) {
    char message[WF_MESSAGE_SIZE];
    (void)snprintf(message, sizeof message, "system \"%s\" did not run: out of memory",
                   system->name);
    keep_first_error(world, system, 0, WEFT_ERROR_MEMORY, message);
}

// Calls the condition, or the callback of a system that runs once, with a batch of no rows.
static bool call_without_rows(weft_world *world, wf_system *system, bool condition) {
    wf_runner runner;
    weft_column_ columns[WEFT_MAX_TERMS];
    wf_pass pass = wf_own_pass(world, system);
    pass.parallel = false;
    wf_runner_init(&runner, &pass, columns);
    memset(columns, 0, system->query.term_count * sizeof columns[0]); // so that all are refused
    runner.run.read_only = condition;
    runner.run.commands.row_pure |= condition;
    wf_scope **slot = wf_scope_slot(), *outer = *slot;
    *slot = &runner.run.scope;
    bool answer = true;
    if (condition)
        answer = system->condition(&runner.batch);
    else
        system->call(&runner.batch);
    *runner.scratch = runner.scratch_mark;
    *slot = outer;
    wf_runner_finish(&runner);
    return answer;
}

// True if streams are all that `prepare` would give it. Worlds of many small systems gain by this.
static bool needs_only_streams(const wf_system *system) {
    const wf_query *query = &system->query;
    return !(system->readers | system->reductions | query->changed | query->occupants |
             query->declared | query->matches.batch_rows) &&
           system->way == WF_EACH && !system->condition && !query->acts;
}

// False if memory ran out.
WF_NOINLINE static bool begin_declared(weft_world *world, wf_system *system) {
    WF_EACH_TERM(term, system->query.declared) {
        char clash[WF_MESSAGE_SIZE], message[WF_MESSAGE_SIZE];
        uint64_t now = system->viewer ? world->clock.change : system->source.change;
        weft_status status = wf_declared_begin(world, &system->query.terms[term], now, clash);
        if (status == WEFT_ERROR_MEMORY) return false;
        if (status == WEFT_OK) continue;
        (void)snprintf(message, sizeof message, "system \"%.255s\": %.750s", system->name, clash);
        keep_first_error(world, system, 0, status, message);
    }
    return true;
}

static bool prepare(weft_world *world, wf_system *system, bool *wanted) {
    wf_source *source = &system->source;
    if (!wf_query_refresh(world, &system->query)) return false;
    if (needs_only_streams(system)) return wf_streams_begin(world, system, 0);
    if (!WF_VEC_RESERVE(&world->allocator, &source->streams, 1)) return false;
    source->streams.count = 1;
    if (system->query.declared && !begin_declared(world, system)) return false;
    WF_EACH_TERM(term, system->readers) {
        wf_delivery_begin(&system->query.terms[term]);
    }
    WF_EACH_TERM(term, system->query.occupants) {
        uint64_t change = system->viewer ? 0 : source->change; // a view lists them every time
        if (!wf_occupants_list(world, &system->query.terms[term], change)) return false;
    }
    *wanted = !system->condition || call_without_rows(world, system, true);
    if (!*wanted) return true;
    WF_EACH_TERM(term, system->readers) {
        if (!wf_delivery_complete(world, &system->query, &system->query.terms[term],
                                  system->way == WF_EXCLUSIVE))
            return false;
    }
    if (system->query.changed && !system->viewer) {
        system->wakes_on_resets = !system->query.acts && wf_system_wakes_on_resets(world, system);
        if (!wf_filter_ahead(world, system)) return false;
    }
    WF_EACH_TERM(term, system->reductions) {
        if (!wf_singleton_reserve(world, system->query.terms[term].component)) return false;
    }
    wf_pass pass = wf_own_pass(world, system);
    return (system->way != WF_EACH || wf_pass_begin(&pass)) &&
           (!system->query.acts || wf_acts_begin(system->query.acts, source->change)) &&
           (!system->viewer || wf_view_begin(world, system)); // last, since it cannot be undone
}

static bool has_turn(const weft_world *world, const wf_system *system) {
    const weft_batch *now = &world->schedule->batch;
    const wf_phase *phase = system->phase;
    if (system->every == 1) return true;
    return (phase->view    ? phase->view_runs
            : phase->fixed ? now->tick
                           : now->step) %
               system->every ==
           0;
}

void wf_phase_sort_inboxes(weft_world *world, const wf_phase *phase) {
    for (uint32_t i = 0; i < phase->order.count; i++) {
        const wf_system *system = phase->order.items[i];
        const wf_query *query = &system->query;
        if (system->way == WF_EXCLUSIVE) return; // it may move rows, or send
        // The count of rows is that of its last run, which is good enough for a guess.
        if (!query->inboxes || system->condition || wf_query_batches(query) == 0 ||
            !has_turn(world, system))
            continue;
        WF_EACH_TERM(term, query->inboxes) {
            wf_delivery_sort_ahead(world, &query->terms[term]);
        }
    }
}

float wf_time_since_last_run(const weft_world *world, const wf_system *system) {
    double passed = wf_system_clock(world, system) - system->ran_at;
    assert(passed >= 0);
    return (float)WF_MIN(system->phase->fixed ? passed * world->schedule->fixed_dt : passed,
                         FLT_MAX);
}

bool wf_system_begin(weft_world *world, wf_system *system) {
    assert(system->enabled && world->lock == WF_PARALLEL);
    system->source.change = world->commands->phase_change + system->order;
    system->due = has_turn(world, system);
    if (system->due && !prepare(world, system, &system->due)) {
        wf_system_fail_memory(world, system);
        system->due = false;
    } else if (!system->due) {
        WF_EACH_TERM(term, system->readers) {
            wf_delivery_pass_over(&system->query.terms[term]);
        }
    }
    return system->due;
}

void wf_system_settle(weft_world *world, wf_system *system) {
    if (wf_acts_settle(system->query.acts)) return;
    char message[WF_MESSAGE_SIZE];
    (void)snprintf(message, sizeof message,
                   "system \"%s\": out of memory while ranking claims, so none has a rank",
                   system->name);
    keep_first_error(world, system, UINT32_MAX, WEFT_ERROR_MEMORY, message);
}

void wf_system_end(weft_world *world, wf_system *system) {
    assert(system->due);
    if (WF_UNLIKELY(system->query.acts)) wf_system_settle(world, system);
    if (system->way == WF_EACH && system->reductions) {
        wf_pass pass = wf_own_pass(world, system);
        wf_reductions_reset(world, system);
        wf_pass_fold(&pass);
    }
    if (WF_UNLIKELY(system->viewer)) wf_view_end(system);
    system->last_run = system->source.change;
    if (system->dt_since_last_run) system->ran_at = wf_system_clock(world, system);
    WF_EACH_TERM(index, system->readers) {
        wf_term *term = &system->query.terms[index];
        term->reader.cursor = term->delivery.end;
    }
}

static void run_system(weft_world *world, wf_system *system) {
    if (!wf_system_begin(world, system)) return;
    if (system->way == WF_EACH) {
        wf_pass pass = wf_own_pass(world, system);
        if (wf_query_batches(&system->query) == 1)
            wf_pass_range(0, 1, &pass);
        else
            wf_pass_run(&pass, NULL);
    } else {
        system->passes = 0;
        wf_reductions_reset(world, system);
        if (system->way == WF_EXCLUSIVE) {
            if (!system->viewer) world->clock.change = system->source.change;
            world->lock = wf_exclusive_lock(system);
        }
        wf_zone zone;
        wf_zone_begin(world, &zone, WF_IN_CALL, system);
        call_without_rows(world, system, false);
        wf_zone_end(world, &zone);
        if (system->way == WF_EXCLUSIVE) wf_lock_for_systems(world);
    }
    wf_system_end(world, system);
}

void wf_system_run(weft_world *world, wf_system *system) {
    wf_zone zone;
    wf_zone_begin(world, &zone, WF_IN_STAGE, system);
    run_system(world, system);
    wf_zone_end(world, &zone);
}
