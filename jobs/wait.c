// Waiting for a job. What the thread runs meanwhile depends on what is beneath it on its stack:
//
//   nothing                     any work of its crew, and on the main thread its own (search.c)
//   a job, a loop body, or      only what the awaited job needs and what that has started (walk.c)
//     code that the ECS calls
//   a group                     that, and the group's other jobs
//
// A waiter of the last two kinds spins, and then parks until the first obstacle is done. It is also
// woken by new work that no sleeper can take, and by another waiter that has come to a job which
// this one may run. Its timeouts cover only rare races.
#include "loop.h"
#include "walk.h"

enum {
    LAST_TIMEOUT_NS = 32000000,
    STACK_MARGIN = 64 * 1024, // For the next job, or for reporting the error.
};

// A stack that the system does not know of, such as a fibre's, is never within the margin.
static inline bool within_stack_margin(const wj_worker *worker) {
    return (uintptr_t)__builtin_frame_address(0) - worker->stack_end < worker->stack_margin ||
           wj_nests_too_deeply(worker->depth);
}

__attribute__((cold, noinline)) static bool look_up_stack_and_check(wj_worker *worker) {
    wj_stack stack = wj_thread_stack();
    worker->stack_end = stack.low;
    worker->stack_margin = stack.size / 2 < STACK_MARGIN ? stack.size / 2 : STACK_MARGIN;
    return within_stack_margin(worker);
}

static inline bool may_lack_stack(const wj_worker *worker) {
    return within_stack_margin(worker) && worker->depth > 1;
}

static bool stack_is_short(wj_worker *worker) {
    return may_lack_stack(worker) && look_up_stack_and_check(worker);
}

// They may all be waiting for the main thread, while it waits for a background job in turn.
static bool all_background_threads_wait(weft_pool *pool) {
    wj_crew *crew = &pool->background;
    for (uint32_t rank = 0, used = atomic_load(&crew->used); rank < used; rank++)
        if (!atomic_load(&wj_crew_worker(crew, rank)->waits_for)) return false;
    return true;
}

// A parked waiter that may run one of these jobs walked before this wait led to it. Each job is
// reported once.
static void report_refused(const wj_walk *walk, uint64_t reported[WJ_PLACES]) {
    weft_pool *pool = walk->worker->pool;
    for (int place = 0; place < WJ_PLACES; place++) {
        if (!walk->refused[place] || walk->refused[place] == reported[place]) continue;
        reported[place] = walk->refused[place];
        if (place == WEFT_JOB_MAIN)
            wj_interrupt(&pool->workers[0]);
        else
            wj_wake_waiters(&pool->background, 0);
    }
}

// If this was the last free background thread, frame waiters may run background jobs from here on.
static void report_idle(const wj_worker *worker) {
    weft_pool *pool = worker->pool;
    if (worker->crew == &pool->background && all_background_threads_wait(pool))
        wj_wake_waiters(&pool->frame, 0);
}

static bool help_until_done(wj_worker *worker, uint64_t id) {
    weft_pool *pool = worker->pool;
    const bool is_loop = id & WJ_ID_LOOP;
    wj_spin spin = {0};
    uint64_t timeout_ns = 0, reported[WJ_PLACES] = {0}; // No timeout while it spins.
    while (!wj_done(pool, id)) {
        wj_walk walk = {worker, id, timeout_ns && all_background_threads_wait(pool)};
        wj_walk_needs(&walk);
        // A loop or a group cannot give up. Some other wait is in the same cycle, and will see it.
        if (walk.cycle && !is_loop && !wj_in_group(worker)) return false;
        report_refused(&walk, reported);
        if (!walk.ran && walk.obstacle && !walk.cycle && !stack_is_short(worker))
            wj_walk_descendants(&walk);

        bool spin_again = walk.ran;
        if (spin_again || (!timeout_ns && wj_spin_on(worker, &spin))) {
            assert(!worker->in_waiters);
        } else if (!worker->in_waiters) {
            wj_waiters_enter(worker);
            if (!timeout_ns) report_idle(worker);
            if (!timeout_ns) timeout_ns = pool->first_timeout_ns;
        } else {
            wj_park_on(worker, walk.obstacle ? walk.obstacle : id, timeout_ns);
            if (timeout_ns < LAST_TIMEOUT_NS) timeout_ns *= 2;
            spin_again = wj_waiters_leave(worker);
        }
        if (spin_again) {
            spin = (wj_spin){0};
            timeout_ns = 0;
        }
    }
    return true;
}

bool wj_wait_nested(wj_worker *worker, uint64_t id) {
    assert(!atomic_load(&worker->waits_for) && !worker->in_waiters);
    bool timed = wj_running(&worker->busy);
    if (timed) wj_set_busy(worker, false);
    bool done = help_until_done(worker, id);
    wj_waiters_leave(worker);
    wj_set_waits_for(worker, 0);
    if (timed) wj_set_busy(worker, true);
    return done;
}

// Code that the ECS calls is in the middle of a change to a world, as a job is of its own work.
static bool may_run_anything(const wj_worker *worker) {
    return !worker->depth && !worker->thread_state->scope;
}

// Out of line, so that a wait that runs its job at once pays for none of this.
__attribute__((noinline)) static weft_status wait_as(wj_worker *worker, wj_job *job, uint64_t id) {
    if (stack_is_short(worker) && !wj_in_group(worker))
        return wj_fail(worker->pool, WEFT_ERROR_LIMIT,
                       "worker %u has no stack left to wait for job %#llx inside %u other jobs: "
                       "submit the rest as a job that comes `after` it, or use a larger stack",
                       worker->index, (unsigned long long)id, worker->depth);
    if (wj_try_run(worker, job, id, false)) return WEFT_OK;
    if (may_run_anything(worker))
        wj_work_until(worker, id);
    else if (!wj_wait_nested(worker, id))
        return wj_fail(worker->pool, WEFT_ERROR_CYCLE,
                       "worker %u waits for job %#llx, which cannot finish before the waiting code "
                       "does: submit the rest as a job that comes `after` it",
                       worker->index, (unsigned long long)id);
    return WEFT_OK;
}

// A guest may have to give up its slot before the job is done, and then waits for another.
static weft_status wait_as_any_thread(weft_pool *pool, weft_job handle) {
    wj_job *job = wj_job_at(&pool->table, handle.id);
    if (wj_job_finished(job, handle.id)) return WEFT_OK;
    wj_worker *worker = wj_self(pool);
    if (worker) return wait_as(worker, job, handle.id);
    while ((worker = wj_guest_enter(pool, handle.id))) {
        weft_status status = wait_as(worker, job, handle.id);
        bool over = status != WEFT_OK || wj_job_finished(job, handle.id);
        wj_guest_leave(worker); // If the job is done, the pool may be freed straight after.
        if (over) return status;
    }
    return WEFT_OK;
}

weft_status weft_job_wait(weft_pool *pool, weft_job handle) {
    if (!pool) return wj_fail_null(pool, __func__, "pool");
    if (!handle.id) return WEFT_OK;
    wj_job *job = wj_job_find(&pool->table, handle.id);
    if (!job) return wj_fail_handle(pool, __func__, handle.id);
    if (wj_jobs_tapped(pool)) {
        const weft_job_tap_ *tap = atomic_load(&pool->job_tap);
        return tap->wait(pool, handle, wait_as_any_thread);
    }
    // A state with no flag is that of a frame job that is ready, which any worker may run.
    const uint64_t ready = wj_generation(handle.id);
    wj_worker *worker = atomic_load(&job->state) == ready ? wj_self(pool) : NULL;
    if (worker && !may_lack_stack(worker) && wj_claim_and_run(worker, job, handle.id, ready))
        return WEFT_OK;
    return wj_job_finished(job, handle.id) ? WEFT_OK : wait_as_any_thread(pool, handle);
}

bool weft_job_done(weft_pool *pool, weft_job handle) {
    if (!pool) wj_fail_null(pool, __func__, "pool");
    if (!pool || !handle.id) return true;
    const wj_job *job = wj_job_find(&pool->table, handle.id);
    if (!job) wj_fail_handle(pool, __func__, handle.id);
    return !job || wj_job_finished(job, handle.id);
}

// Generations only rise, so two passes with the same sum show that no job was made or finished
// between them, not even in an entry that the first pass had already read.
weft_status weft_pool_drain(weft_pool *pool) {
    if (!wj_outside_callbacks(pool, __func__)) return pool ? WEFT_ERROR_STATE : WEFT_ERROR_ARGUMENT;
    for (uint64_t last_sum = 0;;) {
        uint64_t sum = 0;
        for (uint32_t i = 0; i < wj_table_size(&pool->table); i++) {
            wj_job *job = wj_job_at(&pool->table, i);
            uint64_t generation = wj_generation(atomic_load(&job->state));
            if (generation) weft_job_wait(pool, (weft_job){generation | i});
            sum += generation / WJ_GENERATION;
        }
        if (sum == last_sum) return WEFT_OK;
        last_sum = sum;
    }
}
