// Finding what a wait inside a job may run.
//
// Such a thread must not run just any job: if that one came to wait for the job beneath it on the
// stack, neither could go on. So it follows what the awaited job needs, and runs only that:
//
//   a job that is not ready   ──needs──▶  its prerequisites
//   a running job             ──needs──▶  what its thread waits for
//   a loop                    ──needs──▶  what its members wait for
//   a ready job                           is run here, if its place allows
//
// A walk that comes to something on the waiter's own stack has found a wait that cannot end.
#include "walk.h"

#include "loop.h"
#include "teams.h"

#include <string.h>

enum {
    FIRST_PATH_STEPS = 16,
    MAX_ANCESTORS = 64, // A deeper descendant is left to other workers.
};

typedef struct step {
    uint64_t id;
    uint32_t next; // Which of the things that it needs comes next.
} step;

typedef struct path {
    step *steps;
    size_t length, capacity;
    uint64_t walk_number; // Differs from that of every other walk in the pool.
} path;

// It is 0 from before a claim, since the wait beneath a job does not hold that job up.
void wj_set_waits_for(wj_worker *worker, uint64_t id) {
    if (atomic_load(&worker->waits_for) == id) return;
    atomic_store(&worker->waits_for, id);
    if (id) wj_tree_add(&worker->pool->waiting, worker->index);
}

static void run_needed(wj_walk *w, uint64_t id) {
    wj_worker *worker = w->worker;
    wj_waiters_leave(worker);
    wj_set_waits_for(worker, 0);
    w->ran |= id & WJ_ID_LOOP
                  ? wj_loop_help(worker, id)
                  : wj_try_run(worker, wj_job_at(&worker->pool->table, id), id, w->any_background);
    wj_set_waits_for(worker, w->awaited);
}

static bool is_inside(const wj_worker *worker, uint64_t loop) {
    for (uint32_t i = 0; i < WJ_LOOP_DEPTH; i++)
        if (atomic_load(&worker->inside[i]) == loop) return true;
    return false;
}

static uint64_t needed_by_thread(wj_walk *w, const wj_worker *thread) {
    if (thread != w->worker) return atomic_load(&thread->waits_for);
    w->cycle = true;
    return 0;
}

// Takes a thread that no longer waits out of `waiting`. If that hides a waiter from another walk
// for a moment, that walk's thread finds it at its next timeout.
static bool still_waiting(const wj_worker *thread) {
    if (atomic_load(&thread->waits_for)) return true;
    wj_tree_remove(&thread->pool->waiting, thread->index);
    if (!atomic_load(&thread->waits_for)) return false;
    wj_tree_add(&thread->pool->waiting, thread->index);
    return true;
}

// Each of these two returns the next thing that `at` needs, or 0 when there is no more. What they
// read counts only if `at` is still in the same state afterwards.
static uint64_t next_for_loop(wj_walk *w, step *at) {
    weft_pool *pool = w->worker->pool;
    if (is_inside(w->worker, at->id)) return needed_by_thread(w, w->worker);
    for (uint32_t index; (index = wj_tree_next(&pool->waiting, at->next)) != WJ_NONE;) {
        const wj_worker *thread = &pool->workers[index];
        at->next = index + 1;
        if (!still_waiting(thread) || !is_inside(thread, at->id)) continue;
        uint64_t needed = needed_by_thread(w, thread);
        if (needed && is_inside(thread, at->id)) return needed;
    }
    if (!w->obstacle && !wj_done(pool, at->id)) w->obstacle = at->id;
    return 0;
}

static uint64_t next_for_job(wj_walk *w, step *at) {
    weft_pool *pool = w->worker->pool;
    wj_job *job = wj_job_at(&pool->table, at->id);
    uint64_t state = atomic_load(&job->state), needed = 0;
    if (wj_job_finished(job, at->id)) return 0;
    if (state & WJ_STATE_PENDING) {
        if (at->next < WJ_FAN_IN) needed = atomic_load(&job->after[at->next++]);
    } else if (!(state & WJ_STATE_CLAIMED) && wj_may_run(w->worker, state, w->any_background)) {
        run_needed(w, at->id);
    } else {
        if (!w->obstacle) w->obstacle = at->id;
        if (!(state & WJ_STATE_CLAIMED))
            w->refused[wj_state_place(state)] = at->id;
        else if (wj_state_runner(state) != WJ_NO_RUNNER && at->next <= WJ_FAN_IN)
            needed = needed_by_thread(w, &pool->workers[wj_state_runner(state)]);
        at->next = WJ_FAN_IN + 1;
    }
    return wj_job_finished(job, at->id) ? 0 : needed;
}

static bool first_visit(weft_pool *pool, const path *p, uint64_t id) {
    if (wj_done(pool, id)) return false;
    if (id & WJ_ID_LOOP) {
        for (size_t i = 0; i < p->length; i++)
            if (p->steps[i].id == id) return false;
        return true;
    }
    // Relaxed, and pairs with nothing: a number that another waiter overwrites costs a second
    // visit.
    _Atomic uint64_t *visit = &wj_job_at(&pool->table, id)->visit;
    if (atomic_load_explicit(visit, memory_order_relaxed) == p->walk_number) return false;
    atomic_store_explicit(visit, p->walk_number, memory_order_relaxed);
    return true;
}

// If memory is short, the walk drops its last step, and a later walk comes back to it.
static void descend(wj_worker *worker, path *p, uint64_t id) {
    if (p->length == p->capacity) {
        step *steps = wj_scratch_push(worker, 2 * p->capacity * sizeof *steps, alignof(step));
        if (steps) {
            p->steps = memcpy(steps, p->steps, p->length * sizeof *steps);
            p->capacity *= 2;
        } else {
            p->length--;
        }
    }
    p->steps[p->length++] = (step){id, 0};
}

// Depth first, so that each job is tried just after its prerequisites have been.
void wj_walk_needs(wj_walk *w) {
    wj_worker *worker = w->worker;
    wj_mark scratch = worker->scratch;
    step first_steps[FIRST_PATH_STEPS] = {{w->awaited, 0}};
    path p = {first_steps, 1, FIRST_PATH_STEPS, ++worker->walks * WJ_NO_RUNNER + worker->index};
    wj_set_waits_for(worker, w->awaited);
    while (p.length && !w->cycle) {
        step *at = &p.steps[p.length - 1];
        uint64_t needed = at->id & WJ_ID_LOOP ? next_for_loop(w, at) : next_for_job(w, at);
        if (!needed)
            p.length--;
        else if (first_visit(worker->pool, &p, needed))
            descend(worker, &p, needed);
    }
    worker->scratch = scratch;
}

// A parent always waits for its loops, but need not for its jobs. So in a job that only called a
// parallel-for, and has named nothing to wait for, the line of descent must be all loops.
static bool is_descendant(const wj_walk *w, uint64_t id) {
    const wj_worker *worker = w->worker;
    const weft_pool *pool = worker->pool;
    uint64_t group = wj_in_group(worker) ? worker->group : 0;
    bool loops_only = (w->awaited & WJ_ID_LOOP) && worker->depth && !group;
    for (uint32_t i = 0; id && i < MAX_ANCESTORS; i++) {
        if (id == w->obstacle || id == group) return true;
        if (loops_only && !(id & WJ_ID_LOOP)) return false;
        uint64_t parent = atomic_load(id & WJ_ID_LOOP ? &wj_loop_at(pool, id)->parent
                                                      : &wj_job_at(&pool->table, id)->parent);
        id = wj_done(pool, id) ? 0 : parent;
    }
    return false;
}

static void help_worker(wj_walk *w, wj_worker *other) {
    const wj_table *table = &other->pool->table;
    uint32_t loops = w->worker->loop_depth < WJ_LOOP_DEPTH ? atomic_load(&other->loops_used) : 0;
    for (uint32_t depth = 0; depth < loops && !w->ran; depth++) {
        uint64_t loop = wj_loop_if_open(other, depth);
        if (is_descendant(w, loop)) run_needed(w, loop);
    }
    while (!w->ran) {
        int64_t position;
        uint64_t id = wj_deque_oldest(&other->deque, &position);
        if (!id) return;
        bool ready = wj_state_ready(atomic_load(&wj_job_at(table, id)->state), id);
        if (ready && !is_descendant(w, id)) return;
        if (!wj_deque_take(&other->deque, position) || !ready) continue;
        run_needed(w, id);
        if (w->ran && other != w->worker) wj_count(&w->worker->steals);
    }
}

// A group's jobs are the newest in its own deque, and may lie above unrelated ones.
static void run_newest_of_group(wj_walk *w) {
    wj_deque *deque = &w->worker->deque;
    while (!w->ran && !wj_deque_empty(deque)) {
        uint64_t id = wj_deque_newest(deque);
        uint64_t state = atomic_load(&wj_job_at(&w->worker->pool->table, id)->state);
        if (!wj_state_ready(state, id))
            wj_deque_pop(deque);
        else if (is_descendant(w, id))
            run_needed(w, id);
        else
            return;
    }
}

void wj_walk_descendants(wj_walk *w) {
    wj_worker *worker = w->worker;
    if (wj_in_group(worker)) run_newest_of_group(w);
    for (wj_visit v = wj_visit_begin(worker); v.begin < v.end && !w->ran; wj_visit_next(worker, &v))
        for (uint32_t rank = v.begin; rank < v.end && !w->ran; rank++)
            help_worker(w, wj_crew_worker(worker->crew, rank));
}
