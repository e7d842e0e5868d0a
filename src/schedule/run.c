// One run of one system: whether it is due, its callback, its passes and its errors.
#include "schedule/runner.h"

#include <stdio.h>

static void record(weft_world *world, wf_system *system, uint32_t batch, weft_status status,
                   const char *message) {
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
    record(run->commands.world, system, run->commands.index, status, now ? "" : message);
}

void wf_system_fail_memory(weft_world *world, wf_system *system) {
    char message[WF_MESSAGE_SIZE];
    (void)snprintf(message, sizeof message, "system \"%s\" did not run: out of memory",
                   system->name);
    record(world, system, 0, WEFT_ERROR_MEMORY, message);
}

bool wf_entry_changed(const wf_system *system, const wf_entry *entry) {
    const wf_query *query = &system->query;
    const uint8_t *slots = wf_entry_slots(query, entry);
    WF_EACH_TERM(term, query->changed) {
        uint64_t change = 0;
        if (query->terms[term].traits->uses == WF_USES_SINGLETON)
            change = query->terms[term].component->singleton.change;
        else
            change = slots[term] == WF_NO_SLOT ? entry->chunk->change
                                               : wf_column_change(entry->chunk, slots[term]);
        if (change > system->last_run) return true;
    }
    WF_EACH_TERM(term, query->inboxes) {
        if (wf_delivery_reaches(&query->terms[term].delivery, entry->chunk)) return true;
    }
    return false;
}

// A system's own marks would hide whether a chunk had changed from its later batches or passes.
static bool filter_ahead(const weft_world *world, wf_system *system) {
    const wf_query *query = &system->query;
    system->filters_ahead = query->changed && (query->batch_rows || system->way != WF_EACH);
    if (!system->filters_ahead) return true;
    if (!WF_VEC_RESERVE(&world->allocator, &system->passed, query->entries.count)) return false;
    for (uint32_t i = 0; i < query->entries.count; i++)
        system->passed.items[i] = wf_entry_changed(system, &query->entries.items[i]);
    return true;
}

// Batches that share a chunk would race to mark it, so that is done for them.
static void mark_ahead(const wf_pass *pass) {
    const wf_system *system = pass->system;
    const wf_query *query = &system->query;
    for (uint32_t i = 0; i < query->entries.count; i++) {
        const wf_entry *entry = &query->entries.items[i];
        uint64_t mask[WF_MASK_WORDS];
        if ((!query->changed || pass->unfiltered || system->passed.items[i]) &&
            (!query->switched || wf_entry_mask(query, entry, mask) != WF_NO_ROWS))
            wf_entry_touch(query, entry, system->source.change, pass->world->epoch);
    }
}

bool wf_pass_begin(const wf_pass *pass) {
    const weft_allocator *allocator = &pass->world->allocator;
    wf_system *system = pass->system;
    wf_query *query = &system->query;
    size_t streams = (size_t)pass->first_stream + query->entries.count + 1;
    if (!WF_VEC_RESERVE(allocator, &system->source.streams, streams)) return false;
    WF_EACH_TERM(index, system->reductions) {
        wf_term *term = &query->terms[index];
        const wf_type *type = &term->component->type;
        size_t stride = wf_partial_stride(type);
        if (!wf_singleton_reserve(pass->world, term->component) ||
            !wf_bytes_reserve(allocator, &term->partials, query->entries.count * stride,
                              type->align, 0))
            return false;
        for (uint32_t i = 0; i < query->entries.count; i++)
            term->partials.data[i * stride + type->size] = false;
    }
    system->source.streams.count = (uint32_t)streams;
    if (query->batch_rows && query->writes) mark_ahead(pass);
    return true;
}

void wf_pass_range(uint32_t begin, uint32_t end, void *pass) {
    wf_runner runner;
    weft_column_ columns[WEFT_MAX_TERMS];
    wf_runner_init(&runner, pass, columns);
    wf_scope **slot = wf_scope_slot(), *outer = *slot;
    *slot = &runner.run.scope;
    for (uint32_t i = begin; i < end; i++) wf_runner_entry(&runner, i);
    *slot = outer;
    wf_runner_finish(&runner);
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

static bool prepare(weft_world *world, wf_system *system, bool *wanted) {
    wf_source *source = &system->source;
    if (!wf_query_refresh(world, &system->query) ||
        !WF_VEC_RESERVE(&world->allocator, &source->streams, 1))
        return false;
    source->streams.count = 1;
    WF_EACH_TERM(term, system->readers) {
        if (!wf_delivery_prepare(world, &system->query.terms[term], system->way == WF_EXCLUSIVE))
            return false;
    }
    *wanted = !system->condition || call_without_rows(world, system, true);
    if (!*wanted) return true;
    if (system->query.changed && !filter_ahead(world, system)) return false;
    WF_EACH_TERM(term, system->reductions) {
        if (!wf_singleton_reserve(world, system->query.terms[term].component)) return false;
    }
    wf_pass pass = wf_own_pass(world, system);
    return system->way != WF_EACH || wf_pass_begin(&pass);
}

bool wf_system_begin(weft_world *world, wf_system *system) {
    const weft_batch *now = &world->schedule->batch;
    system->source.change = world->commands->phase_change + system->order;
    system->due =
        system->every == 1 || (system->phase->fixed ? now->tick : now->step) % system->every == 0;
    if (system->due && !prepare(world, system, &system->due)) {
        wf_system_fail_memory(world, system);
        system->due = false;
    }
    return system->due;
}

void wf_system_end(weft_world *world, wf_system *system) {
    if (system->way == WF_EACH && system->reductions) {
        wf_pass pass = wf_own_pass(world, system);
        wf_reductions_reset(world, system);
        wf_pass_fold(&pass);
    }
    system->last_run = system->source.change;
    WF_EACH_TERM(index, system->readers) {
        wf_term *term = &system->query.terms[index];
        term->reader.cursor = term->delivery.end;
    }
}

static void run_system(weft_world *world, wf_system *system) {
    if (!wf_system_begin(world, system)) return;
    if (system->way == WF_EACH) {
        wf_pass pass = wf_own_pass(world, system);
        uint32_t count = system->query.entries.count;
        if (count > 0)
            wf_loop_here(world, count, !system->on_stepping_thread, wf_pass_range, &pass);
    } else {
        wf_reductions_reset(world, system);
        if (system->way == WF_EXCLUSIVE) {
            world->clock.change = system->source.change;
            world->lock = WF_OPEN;
        }
        wf_zone zone;
        wf_zone_begin(world, &zone, WF_IN_CALL, system);
        call_without_rows(world, system, false);
        wf_zone_end(world, &zone);
        if (system->way == WF_EXCLUSIVE) world->lock = WF_PARALLEL;
    }
    wf_system_end(world, system);
}

void wf_system_run(weft_world *world, wf_system *system) {
    wf_zone zone;
    wf_zone_begin(world, &zone, WF_IN_STAGE, system);
    run_system(world, system);
    wf_zone_end(world, &zone);
}

static weft_status check_each(wf_run *run, const weft_each_desc *desc) {
    if (run->scope.report != wf_system_report || run->chunk || run->read_only ||
        run->scope.world->lock == WF_DEFERRING || *wf_scope_slot() != &run->scope)
        return wf_scope_fail(&run->scope, WEFT_ERROR_STATE,
                             "weft_batch_each is for the callback of a system that runs once or "
                             "exclusively");
    if (!desc || !desc->each)
        return wf_scope_fail(&run->scope, WEFT_ERROR_ARGUMENT, "weft_batch_each needs a callback");
    return WEFT_OK;
}

weft_status weft_batch_each(weft_batch *batch, const weft_each_desc *desc) {
    wf_run *run = wf_run_of(batch, __func__);
    if (!run) return WEFT_ERROR_ARGUMENT;
    WF_TRY(check_each(run, desc));
    weft_world *world = run->commands.world;
    wf_system *system = run->owner;
    wf_query *query = &system->query;
    wf_pass pass = {world,
                    system,
                    desc->each,
                    desc->user ? desc->user : system->user,
                    system->source.streams.count,
                    desc->unfiltered,
                    !desc->serial};
    // Only an exclusive system can have changed the structure since it began.
    bool moved = query->layout_version != world->layout_version;
    if ((moved && !(wf_query_refresh(world, query) && filter_ahead(world, system))) ||
        !wf_pass_begin(&pass)) {
        if (moved) query->layout_version = 0;
        return wf_no_memory(world, "starting a pass");
    }
    uint32_t count = query->entries.count;
    if (system->way == WF_EXCLUSIVE) world->lock = WF_PARALLEL;
    bool shareable = pass.parallel && !system->passes_on_stepping_thread;
    if (shareable && system->spreads && count > 1)
        wf_loop_spread(world, count, 0, wf_pass_range, &pass);
    else
        wf_loop_here(world, count, shareable, wf_pass_range, &pass);
    wf_pass_fold(&pass);
    if (system->way == WF_EXCLUSIVE) world->lock = WF_OPEN;
    run->commands.index = system->source.streams.count - 1;
    return WEFT_OK;
}
