// The worker loop, for threads that are inside no job and so may run anything.
#include "loop.h"
#include "os/clock.h"

enum {
    // Every so many jobs the oldest goes first, or one that resubmits itself could starve the rest.
    FAIRNESS_PERIOD = 64,
    // Stealing a job costs its owner a few cache misses. A thief who finds that its loot ran for
    // less than that stays away for a while, and for longer each time.
    TRIFLE_NS = 400,
    FIRST_PATIENCE_NS = 500,
    LAST_PATIENCE_NS = 16000,
};

bool wj_should_stop(const wj_worker *worker, uint64_t until) {
    const weft_pool *pool = worker->pool;
    if (until) return wj_job_done(pool, until);
    bool joined = pool->hosted && worker->crew == &pool->frame;
    return atomic_load(joined ? &pool->dismissed : &pool->stopping);
}

bool wj_queue_has_work(wj_queue *queue) {
    return !wj_deque_empty(&queue->deque) || atomic_load(&queue->overflowed);
}

bool wj_crew_has_work(weft_pool *pool, wj_crew *crew) {
    for (uint32_t i = 0, used = atomic_load(&crew->used); i < used; i++) {
        wj_worker *other = &pool->workers[crew->first + i];
        if (!wj_deque_empty(&other->deque)) return true;
        for (uint32_t depth = atomic_load(&other->loops_used); depth--;)
            if (wj_loop_if_open(other, depth)) return true;
    }
    return wj_queue_has_work(&pool->queues[crew->place]);
}

// When a queue could not grow, the table itself is searched for the jobs that it turned away.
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
    wj_search_begin(worker); // Others may park while the flag is down, so this one must wake them.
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
static uint64_t steal(wj_worker *worker, bool jobs_too) {
    wj_crew *crew = worker->crew;
    uint32_t used = atomic_load(&crew->used), at = worker->victim;
    for (uint32_t left = used; left; left--, at++) {
        if (at >= used) at = 0;
        wj_worker *other = &worker->pool->workers[crew->first + at];
        if (other == worker) continue;
        uint64_t id = 0;
        for (uint32_t depth = 0; !id && depth < atomic_load(&other->loops_used); depth++)
            id = wj_loop_if_open(other, depth);
        if (!id && jobs_too) id = wj_deque_steal(&other->deque);
        if (id) {
            worker->victim = at;
            return id;
        }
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

// Runs a job and the line of successors that it hands on. Returns how many ran.
static uint64_t run_line(wj_worker *worker, uint64_t id, uint64_t until) {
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
    uint64_t began = wj_now_ns(), count = run_line(worker, id, until), now = wj_now_ns();
    if (!count) atomic_fetch_sub(&worker->steals, 1);
    if (now - began > (count + 1) * TRIFLE_NS) {
        worker->patience_ns = 0;
        return;
    }
    if (!worker->patience_ns)
        worker->patience_ns = FIRST_PATIENCE_NS;
    else if (worker->patience_ns < LAST_PATIENCE_NS)
        worker->patience_ns *= 2;
    worker->steal_after_ns = now + worker->patience_ns;
}

static bool may_steal_jobs(wj_worker *worker) {
    if (worker->steal_after_ns && wj_now_ns() < worker->steal_after_ns) return false;
    worker->steal_after_ns = 0;
    return true;
}

void wj_work_until(wj_worker *worker, uint64_t until) {
    wj_spin spin = {0};
    while (!wj_should_stop(worker, until)) {
        uint64_t id = take_nearby(worker);
        if (id) {
            run_line(worker, id, until);
            spin = (wj_spin){0};
            continue;
        }
        id = steal(worker, may_steal_jobs(worker));
        // Only now, so that a thief who keeps finding work never touches the shared count.
        if (!id) wj_search_begin(worker);
        if (!id && wj_spin_on(worker, &spin)) continue;
        if (!id)
            wj_park_idle(worker, until);
        else if (id & WJ_ID_LOOP)
            wj_loop_help(worker, id);
        else
            run_stolen(worker, id, until);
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
