// Reading a finished strand: its time goes to the accounts, and its moves become tasks of the
// graph.
#include "profile/profile.h"

uint32_t wf_graph_append(wf_profile *profile, uint32_t after, wf_task task) {
    if (!profile->graph) return WF_NO_TASK;
    uint32_t added = wf_graph_add(wf_profile_allocator(profile), profile->graph, task);
    if (!wf_profile_got(profile, added != WF_NO_TASK)) profile->graph = NULL;
    wf_graph_join(profile, after, added);
    return added;
}

void wf_graph_join(wf_profile *profile, uint32_t from, uint32_t to) {
    if (profile->graph && from != WF_NO_TASK &&
        !wf_profile_got(profile,
                        wf_graph_link(wf_profile_allocator(profile), profile->graph, from, to)))
        profile->graph = NULL;
}

static void add_to_accounts(const wf_charge *charge, bool serial) {
    for (wf_account *account = charge->account; account; account = account->whole) {
        account->total.ns += charge->ns;
        account->total.serial_ns += serial ? charge->ns : 0;
        account->total.batches += charge->batches;
        account->total.entities += charge->amount;
    }
}

// The maps hold a task's index plus two, so that WF_NO_TASK is not NULL.
static bool find_task(const wf_map *map, uint64_t key, uint32_t *task) {
    uintptr_t found = (uintptr_t)wf_map_get(map, key);
    *task = found ? (uint32_t)(found - 2) : WF_NO_TASK;
    return found != 0;
}

static void set_task(wf_profile *profile, wf_map *map, uint64_t key, uint32_t task) {
    void *old = wf_map_get(map, key);
    if (old) wf_map_remove(map, key, old);
    if (wf_profile_got(profile, wf_map_room(wf_profile_allocator(profile), map)))
        wf_map_put(map, key, (void *)(uintptr_t)(task + 2)); // NOLINT(performance-no-int-to-ptr)
}

/// A task that ends when both have.
static uint32_t both(wf_profile *profile, uint32_t one, uint32_t other) {
    if (one == WF_NO_TASK || other == WF_NO_TASK) return one == WF_NO_TASK ? other : one;
    uint32_t task = wf_graph_append(profile, one, (wf_task){0});
    wf_graph_join(profile, other, task);
    return task;
}

static uint32_t add_loop(wf_profile *profile, const wf_move *first, const wf_move *loop,
                         uint32_t after, const wf_spreading *rule, bool in_job) {
    wf_task task = {.longest_ns = loop->loop.longest_ns, .units = loop->loop.units};
    // A loop that several accounts share goes by the name of the costliest.
    const wf_move *most = first;
    for (const wf_move *part = first; part < loop; part++) {
        task.ns += part->charge.ns;
        if (part->charge.ns > most->charge.ns) most = part;
    }
    task.account = most->charge.account;
    task.threads = loop->loop.threads;
    if (task.threads == 0)
        task.threads = rule->threads ? rule->threads : WF_MAX(wf_useful_threads(task.ns), 2);
    if (task.threads == 1) task.units = 1;
    for (const wf_move *part = first; part < loop; part++)
        add_to_accounts(&part->charge, task.units <= 1 && !in_job);
    return rule->charge_only ? after : wf_graph_append(profile, after, task);
}

static bool has_finished(const wf_timed_job *job) {
    return atomic_load(&job->state) & WF_JOB_FINISHED;
}

static void show_job(wf_profile *profile, const wf_timed_job *job) {
    if (job->ended_ns == 0 || job->worker >= profile->logs.count) return;
    wf_worker_log *log = profile->logs.items[job->worker];
    log->busy_ns += job->strand.job_busy_ns;
    if (profile->trace.count > 0)
        wf_trace_add(log, &(wf_event){job->began_ns, job->ended_ns, job->account->total.name, 0, 1,
                                      WF_IN_JOB});
}

// NOLINTBEGIN(misc-no-recursion): as deep as jobs nest, which WF_DEEPEST_JOB bounds

/// Returns the job's last task.
static uint32_t add_job(wf_profile *profile, const wf_timed_job *job, uint32_t after,
                        const wf_spreading *rule) {
    wf_job_tasks *tasks = &profile->job_tasks;
    uint32_t reads = job->after_count, writes = reads + job->read_count, earlier;
    uint32_t end = writes + job->write_count;
    for (uint32_t i = 0; i < end; i++) {
        const wf_map *map = i < reads    ? &tasks->by_id
                            : i < writes ? &tasks->writers
                                         : &tasks->users;
        if (find_task(map, job->keys[i], &earlier)) after = both(profile, after, earlier);
    }
    show_job(profile, job);
    uint32_t last = wf_strand_charge(profile, &job->strand, after, rule);
    set_task(profile, &tasks->by_id, job->job.id, last);
    for (uint32_t i = reads; i < end; i++) {
        find_task(&tasks->users, job->keys[i], &earlier);
        set_task(profile, &tasks->users, job->keys[i], both(profile, earlier, last));
        if (i >= writes) set_task(profile, &tasks->writers, job->keys[i], last);
    }
    return last;
}

uint32_t wf_strand_charge(wf_profile *profile, const wf_strand *strand, uint32_t after,
                          const wf_spreading *rule) {
    if (!wf_profile_got(profile, !strand->out_of_memory)) return after;
    uint32_t jobs_done = WF_NO_TASK, awaited;
    const wf_move *first_part = NULL;
    for (uint32_t i = 0; i < strand->moves.count; i++) {
        const wf_move *move = &strand->moves.items[i];
        if (move->kind == WF_LOOP_PART) {
            if (!first_part) first_part = move;
        } else if (move->kind == WF_LOOP) {
            if (first_part)
                after = add_loop(profile, first_part, move, after, rule, strand->depth > 0);
            first_part = NULL;
        } else if (move->kind == WF_FORK) {
            if (has_finished(move->forked))
                jobs_done = both(profile, jobs_done, add_job(profile, move->forked, after, rule));
        } else if (move->kind == WF_JOIN &&
                   find_task(&profile->job_tasks.by_id, move->joined.id, &awaited)) {
            after = both(profile, after, awaited);
        } else {
            // A wait for a job that was not timed holds the strand up as work would.
            add_to_accounts(&move->charge, strand->depth == 0);
            if (move->charge.ns > 0 && !rule->charge_only)
                after = wf_graph_append(profile, after,
                                        (wf_task){move->charge.account, move->charge.ns});
        }
    }
    // A job may leave its own jobs for the system to wait for.
    if (strand->depth == 0)
        return both(profile, after, both(profile, jobs_done, profile->job_tasks.left));
    profile->job_tasks.left = both(profile, profile->job_tasks.left, jobs_done);
    return after;
}

uint64_t wf_strand_ns(const wf_strand *strand) {
    uint64_t ns = 0;
    for (uint32_t i = 0; i < strand->moves.count; i++) {
        const wf_move *move = &strand->moves.items[i];
        ns += move->charge.ns;
        if (move->kind == WF_FORK && has_finished(move->forked))
            ns += wf_strand_ns(&move->forked->strand);
    }
    return ns;
}

// NOLINTEND(misc-no-recursion)
