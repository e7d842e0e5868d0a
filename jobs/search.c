// The worker loop, for threads that are inside no job and so may run anything.
#include "loop.h"
#include "os/clock.h"
#include "teams.h"

enum {
    // Every so many jobs the oldest goes first, or one that resubmits itself could starve the rest.
    FAIRNESS_PERIOD = 64,
    // Stealing a job costs its owner a few cache misses. If a stolen job ran for less than this,
    // the worker waits before it steals again, and for twice as long each time.
    SHORT_JOB_NS = 400,
    FIRST_DELAY_NS = 500,
    LAST_DELAY_NS = 16000,
};

bool wj_should_stop(const wj_worker *worker, uint64_t until) {
    const weft_pool *pool = worker->pool;
    if (until) return wj_job_done(pool, until);
    bool joined = pool->hosted && worker->crew == &pool->frame;
    return atomic_load(joined ? &pool->dismissed : &pool->stopping);
}

// When a queue could not grow, the table itself is searched for the jobs that did not fit.
static uint64_t find_overflowed(weft_pool *pool, weft_job_place place) {
    wj_queue *queue = &pool->queues[place];
    uint64_t found = 0;
    wj_lock(&queue->lock);
    atomic_store(&queue->overflowed, false);
    for (uint32_t count = wj_table_size(&pool->table), left = count; left && !found; left--) {
        queue->sweep = (queue->sweep + 1) % count;
        uint64_t state = atomic_load(&wj_job_at(&pool->table, queue->sweep)->state);
        if (wj_state_ready(state, state) && wj_state_place(state) == place)
            found = wj_generation(state) | queue->sweep;
    }
    if (found) atomic_store(&queue->overflowed, true);
    wj_unlock(&queue->lock);
    return found;
}

static uint64_t take_queued(wj_worker *worker, weft_job_place place) {
    wj_queue *queue = &worker->pool->queues[place];
    uint64_t id = wj_deque_steal(&queue->deque);
    if (id || !atomic_load(&queue->overflowed)) return id;
    wj_search_begin(worker); // Others may park while the flag is clear, so this one must wake them.
    return find_overflowed(worker->pool, place);
}

static uint64_t take_nearby(wj_worker *worker) {
    bool oldest_first = ++worker->turns % FAIRNESS_PERIOD == 0;
    uint64_t id = 0;
    if (oldest_first && worker->turns / FAIRNESS_PERIOD % 2)
        id = wj_deque_steal(&worker->deque);
    else if (oldest_first)
        id = take_queued(worker, worker->crew->place);
    if (!id && worker->index == 0) id = take_queued(worker, WEFT_JOB_MAIN);
    if (!id) id = wj_deque_pop(&worker->deque);
    return id ? id : take_queued(worker, worker->crew->place);
}

// Finds another worker's open loop, or takes its oldest job.
static uint64_t steal_in_team(wj_worker *worker, wj_visit team, bool jobs_too) {
    uint32_t rank = team.begin + worker->victim % WJ_TEAM;
    for (uint32_t left = team.end - team.begin; left; left--, rank++) {
        if (rank >= team.end) rank = team.begin;
        if (rank == worker->rank) continue;
        wj_worker *other = wj_crew_worker(worker->crew, rank);
        uint64_t id = 0;
        for (uint32_t depth = 0; !id && depth < atomic_load(&other->loops_used); depth++)
            id = wj_loop_if_open(other, depth);
        if (!id && jobs_too) id = wj_deque_steal(&other->deque);
        if (id) {
            worker->victim = rank;
            return id;
        }
    }
    return 0;
}

static uint64_t steal(wj_worker *worker, bool jobs_too) {
    for (wj_visit v = wj_visit_begin(worker); v.begin < v.end; wj_visit_next(worker, &v)) {
        uint64_t id = steal_in_team(worker, v, jobs_too);
        if (id) return id;
    }
    return 0;
}

// Runs the job unless the entry is stale. `*id` becomes the successor that it hands on, or 0.
static bool run_entry(wj_worker *worker, uint64_t *id, bool hand_on) {
    wj_job *job = wj_job_at(&worker->pool->table, *id);
    uint64_t state = atomic_load(&job->state);
    bool claimed = wj_state_ready(state, *id) && wj_job_claim(job, state, worker->index);
    *id = 0;
    if (!claimed) return false;
    wj_search_end(worker);
    *id = wj_run(worker, job, state, hand_on);
    return true;
}

// Runs a job and the chain of successors that it hands on. Returns how many ran.
static uint64_t run_chain(wj_worker *worker, uint64_t id, uint64_t until) {
    uint64_t count = 0;
    while (id && run_entry(worker, &id, true)) {
        count++;
        if (id && until && wj_job_done(worker->pool, until)) {
            wj_enqueue(worker, id, worker->crew->place);
            break;
        }
    }
    return count;
}

static void run_stolen(wj_worker *worker, uint64_t id, uint64_t until) {
    wj_count(&worker->steals);
    uint64_t began = wj_now_ns(), count = run_chain(worker, id, until), now = wj_now_ns();
    if (!count) atomic_fetch_sub(&worker->steals, 1);
    if (now - began > (count + 1) * SHORT_JOB_NS) {
        worker->steal_delay_ns = 0;
        return;
    }
    if (!worker->steal_delay_ns)
        worker->steal_delay_ns = FIRST_DELAY_NS;
    else if (worker->steal_delay_ns < LAST_DELAY_NS)
        worker->steal_delay_ns *= 2;
    worker->steal_after_ns = now + worker->steal_delay_ns;
}

static bool may_steal_jobs(wj_worker *worker) {
    if (worker->steal_after_ns && wj_now_ns() < worker->steal_after_ns) return false;
    worker->steal_after_ns = 0;
    return true;
}

// False if there was nothing to run.
static bool work_once(wj_worker *worker, uint64_t until) {
    uint64_t id = take_nearby(worker);
    if (id) {
        run_chain(worker, id, until);
        return true;
    }
    id = steal(worker, may_steal_jobs(worker));
    if (id & WJ_ID_LOOP) return wj_loop_help(worker, id);
    if (id) run_stolen(worker, id, until);
    return id != 0;
}

void wj_work_until(wj_worker *worker, uint64_t until) {
    assert(!worker->depth);
    wj_spin spin = {0};
    while (!wj_should_stop(worker, until)) {
        if (!work_once(worker, until)) {
            // Only here, so that a worker that keeps finding work never touches the shared count.
            wj_search_begin(worker);
            if (wj_spin_on(worker, &spin)) continue;
            if (wj_guest_should_leave(worker)) break;
            wj_park_idle(worker, until);
        }
        spin = (wj_spin){0};
    }
    wj_search_end(worker);
}

static bool help_once(wj_worker *worker) {
    for (;;) {
        uint64_t id = take_nearby(worker);
        if (!id) id = steal(worker, true);
        if (!id) return false;
        if (id & WJ_ID_LOOP ? wj_loop_help(worker, id) : run_entry(worker, &id, false)) return true;
    }
}

bool weft_pool_help(weft_pool *pool) {
    if (!wj_outside_callbacks(pool, __func__)) return false;
    wj_worker *self = wj_self(pool);
    wj_worker *worker = self ? self : wj_guest_try_enter(pool);
    if (!worker) return false;
    bool ran = help_once(worker);
    wj_search_end(worker);
    if (!self) wj_guest_leave(worker);
    return ran;
}
