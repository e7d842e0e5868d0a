// One pass over what a waiting job needs, which runs whatever of that the waiter may.
#ifndef WJ_WALK_H
#define WJ_WALK_H

#include "pool.h"

typedef struct wj_walk {
    wj_worker *worker;
    uint64_t awaited;
    bool any_background; // It may run a background job, since no background thread is free to.

    // What it found.
    uint64_t obstacle;           // The first thing that only another thread can advance.
    uint64_t refused[WJ_PLACES]; // For each place, a ready job that this thread may not run.
    bool ran, cycle;
} wj_walk;

/// Runs the ready jobs that `awaited` needs.
void wj_walk_needs(wj_walk *walk);
/// Runs one job or loop that the obstacle or the waiter's group has started, if it can find one.
void wj_walk_descendants(wj_walk *walk);
/// Tells other waiters what holds this thread up, or with 0 that nothing does.
void wj_set_waits_for(wj_worker *worker, uint64_t id);

static inline bool wj_may_run(const wj_worker *worker, uint64_t state, bool any_background) {
    weft_job_place place = wj_state_place(state);
    if (place == WEFT_JOB_FRAME || (state & WJ_STATE_EMPTY)) return true;
    return place == WEFT_JOB_MAIN ? worker->index == 0
                                  : any_background || place == worker->crew->place;
}

/// For a job whose `state` was seen to be ready. False if that state has changed since.
static inline bool wj_claim_and_run(wj_worker *worker, wj_job *job, uint64_t id, uint64_t state) {
    if (!wj_job_claim(job, state, worker->index)) return false;
    int64_t position;
    if (wj_deque_newest(&worker->deque) == id) wj_deque_drop(&worker->deque, &position);
    wj_run(worker, job, state, false);
    return true;
}

/// Claims and runs the job, if it is ready and this thread may.
static inline bool wj_try_run(wj_worker *worker, wj_job *job, uint64_t id, bool any_background) {
    uint64_t state = atomic_load(&job->state);
    return wj_state_ready(state, id) && wj_may_run(worker, state, any_background) &&
           wj_claim_and_run(worker, job, id, state);
}

#endif
