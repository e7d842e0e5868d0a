// Waiting for a job.
//
// A thread inside a job must not pick up just anything: if that came to wait on the job beneath it
// on the stack, neither could go on. So it walks what the awaited job needs, and runs only that.
// A blocked job needs its prerequisites; a running job or loop needs whatever its threads are stuck
// on. A walk that comes to something on the waiter's own stack has found a wait that cannot end.
#include "loop.h"

#include <string.h>

enum {
    FIRST_PATH_STEPS = 16,
    MAX_ANCESTORS = 64, // A deeper descendant is left to other workers.
    // Finishing wakes a waiter at once. The timeout is for a change in what it could help with.
    FIRST_NAP_NS = 250000,
    LAST_NAP_NS = 32000000,
    QUIET_POLLS = 16, // Most loops end this soon, and a walk would only slow their members.
};

typedef struct step {
    uint64_t id;
    uint32_t next; // Which of the things that it needs comes next.
} step;

typedef struct walk {
    wj_worker *worker;
    uint64_t awaited;
    uint64_t stamp;
    uint64_t obstacle; // The first thing found that only another thread can get on with.
    bool ran, cycle, in_group;
    bool last_resort; // A background job is fair game, as no thread of its own can start it.
    step *path;
    size_t length, capacity;
} walk;

// Only between claims: what a thread has just claimed is not held up by the wait beneath it.
static void set_stuck(wj_worker *worker, uint64_t id) {
    // Release, like the claims and joins after it: pairs with the loads in needed_by_thread.
    atomic_store_explicit(&worker->stuck_on, id, memory_order_release);
}

static bool may_run(const wj_worker *worker, uint64_t state, bool last_resort) {
    weft_job_place place = wj_state_place(state);
    if (place == WEFT_JOB_FRAME || (state & WJ_STATE_EMPTY)) return true;
    return place == WEFT_JOB_MAIN ? worker->index == 0
                                  : last_resort || place == worker->crew->place;
}

// They may all be waiting for the main thread, while it waits for a background job in turn.
static bool all_background_threads_stuck(const weft_pool *pool) {
    const wj_crew *crew = &pool->background;
    for (uint32_t i = 0, used = atomic_load(&crew->used); i < used; i++)
        if (!atomic_load(&pool->workers[crew->first + i].stuck_on)) return false;
    return true;
}

static inline bool try_run(wj_worker *worker, wj_job *job, uint64_t id, bool last_resort) {
    uint64_t state = atomic_load(&job->state);
    if (!wj_state_ready(state, id) || !may_run(worker, state, last_resort) ||
        !wj_job_claim(job, state, worker->index))
        return false;
    if (wj_deque_newest(&worker->deque) == id) wj_deque_pop(&worker->deque);
    wj_run(worker, job, state, false);
    return true;
}

static void run_needed(walk *w, uint64_t id) {
    wj_worker *worker = w->worker;
    set_stuck(worker, 0);
    w->ran |= id & WJ_ID_LOOP
                  ? wj_loop_help(worker, id)
                  : try_run(worker, wj_job_at(&worker->pool->table, id), id, w->last_resort);
    set_stuck(worker, w->awaited);
}

static bool is_inside(const wj_worker *worker, uint64_t loop) {
    for (uint32_t i = 0; i < WJ_LOOP_DEPTH; i++)
        if (atomic_load(&worker->inside[i]) == loop) return true;
    return false;
}

static uint64_t needed_by_thread(walk *w, const wj_worker *thread) {
    if (thread != w->worker) return atomic_load(&thread->stuck_on);
    w->cycle = true;
    return 0;
}

// Each of these two returns the next thing that `at` needs, or 0 when there is no more. What they
// read counts only if `at` is still in the same state afterwards.
static uint64_t next_for_loop(walk *w, step *at) {
    weft_pool *pool = w->worker->pool;
    while (at->next < pool->slots) {
        const wj_worker *thread = &pool->workers[at->next++];
        uint64_t needed = is_inside(thread, at->id) ? needed_by_thread(w, thread) : 0;
        if (needed && is_inside(thread, at->id)) return needed;
    }
    if (!w->obstacle && !wj_done(pool, at->id)) w->obstacle = at->id;
    return 0;
}

static uint64_t next_for_job(walk *w, step *at) {
    weft_pool *pool = w->worker->pool;
    wj_job *job = wj_job_at(&pool->table, at->id);
    uint64_t state = atomic_load(&job->state), needed = 0;
    if (wj_job_finished(job, at->id)) return 0;
    if (state & WJ_STATE_PENDING) {
        if (at->next < WJ_FAN_IN) needed = atomic_load(&job->after[at->next++]);
    } else if (!(state & WJ_STATE_CLAIMED) && may_run(w->worker, state, w->last_resort)) {
        run_needed(w, at->id);
    } else {
        if (!w->obstacle) w->obstacle = at->id;
        if ((state & WJ_STATE_CLAIMED) && wj_state_runner(state) != WJ_NO_RUNNER &&
            at->next <= WJ_FAN_IN)
            needed = needed_by_thread(w, &pool->workers[wj_state_runner(state)]);
        at->next = WJ_FAN_IN + 1;
    }
    return wj_job_finished(job, at->id) ? 0 : needed;
}

static bool first_visit(walk *w, uint64_t id) {
    weft_pool *pool = w->worker->pool;
    if (wj_done(pool, id)) return false;
    if (id & WJ_ID_LOOP) {
        for (size_t i = 0; i < w->length; i++)
            if (w->path[i].id == id) return false;
        return true;
    }
    // Relaxed: a stamp that another waiter overwrites only costs a second visit.
    _Atomic uint64_t *visit = &wj_job_at(&pool->table, id)->visit;
    if (atomic_load_explicit(visit, memory_order_relaxed) == w->stamp) return false;
    atomic_store_explicit(visit, w->stamp, memory_order_relaxed);
    return true;
}

// Short of memory, the walk forgets the last step, and a later walk comes back to it.
static void descend(walk *w, uint64_t id) {
    if (w->length == w->capacity) {
        step *path = wj_scratch_push(w->worker, 2 * w->capacity * sizeof *path, alignof(step));
        if (path) {
            w->path = memcpy(path, w->path, w->length * sizeof *path);
            w->capacity *= 2;
        } else {
            w->length--;
        }
    }
    w->path[w->length++] = (step){id, 0};
}

// Depth first, so that each job is tried just after its prerequisites have been.
static void walk_needs(walk *w) {
    wj_worker *worker = w->worker;
    wj_mark scratch = worker->scratch;
    step first_steps[FIRST_PATH_STEPS] = {{w->awaited, 0}};
    w->path = first_steps;
    w->length = 1;
    w->capacity = FIRST_PATH_STEPS;
    w->stamp = ++worker->walks * WJ_NO_RUNNER + worker->index;
    while (w->length && !w->cycle) {
        step *at = &w->path[w->length - 1];
        uint64_t needed = at->id & WJ_ID_LOOP ? next_for_loop(w, at) : next_for_job(w, at);
        if (!needed)
            w->length--;
        else if (first_visit(w, needed))
            descend(w, needed);
    }
    w->path = NULL;
    worker->scratch = scratch;
}

// A parent always waits for its loops, but need not for its jobs. So in a job that only called a
// parallel-for, and has named nothing to wait for, the line of descent must be all loops.
static bool descends_from_obstacle(const walk *w, uint64_t id) {
    const weft_pool *pool = w->worker->pool;
    bool loops_only = (w->awaited & WJ_ID_LOOP) && w->worker->depth && !w->in_group;
    for (uint32_t i = 0; id && i < MAX_ANCESTORS; i++) {
        if (id == w->obstacle || (w->in_group && id == w->worker->group)) return true;
        if (loops_only && !(id & WJ_ID_LOOP)) return false;
        uint64_t parent = atomic_load(id & WJ_ID_LOOP ? &wj_loop_at(pool, id)->parent
                                                      : &wj_job_at(&pool->table, id)->parent);
        id = wj_done(pool, id) ? 0 : parent;
    }
    return false;
}

// Runs one job or loop that the obstacle has started, if any can be had.
static void help_descendants(walk *w) {
    weft_pool *pool = w->worker->pool;
    wj_crew *crew = w->worker->crew;
    uint64_t newest = wj_deque_empty(&w->worker->deque) ? 0 : wj_deque_newest(&w->worker->deque);
    if (w->in_group && descends_from_obstacle(w, newest)) run_needed(w, newest);
    for (uint32_t i = 0, used = atomic_load(&crew->used); i < used && !w->ran; i++) {
        wj_worker *other = &pool->workers[crew->first + i];
        for (uint32_t depth = 0; depth < atomic_load(&other->loops_used) && !w->ran; depth++) {
            uint64_t loop = wj_loop_if_open(other, depth);
            if (descends_from_obstacle(w, loop)) run_needed(w, loop);
        }
        while (!w->ran) {
            int64_t position;
            uint64_t id = wj_deque_oldest(&other->deque, &position);
            if (!id) break;
            uint64_t state = atomic_load(&wj_job_at(&pool->table, id)->state);
            bool ready = wj_state_ready(state, id);
            if (ready && !descends_from_obstacle(w, id)) break;
            if (!wj_deque_take(&other->deque, position) || !ready) continue;
            run_needed(w, id);
            if (w->ran && other != w->worker) wj_count(&w->worker->steals);
        }
    }
}

static bool help_until_done(wj_worker *worker, uint64_t id) {
    wj_spin spin = {0};
    uint64_t nap_ns = FIRST_NAP_NS;
    bool is_loop = id & WJ_ID_LOOP, patient = true;
    while (!wj_done(worker->pool, id)) {
        if (is_loop && spin.polls < QUIET_POLLS && wj_spin_on(worker, &spin)) continue;
        walk w = {.worker = worker, .awaited = id, .in_group = wj_in_group(worker)};
        w.last_resort = !patient && all_background_threads_stuck(worker->pool);
        walk_needs(&w);
        // A loop cannot be given up. Some wait for a job is in the same cycle, and will see it.
        if (w.cycle && !is_loop && !w.in_group) return false;
        if (!w.ran && w.obstacle && !w.cycle) help_descendants(&w);
        if (w.ran) {
            spin = (wj_spin){0};
            nap_ns = FIRST_NAP_NS;
            patient = true;
        } else if (!patient || !wj_spin_on(worker, &spin)) {
            wj_park_on(worker, w.obstacle ? w.obstacle : id, nap_ns);
            if (nap_ns < LAST_NAP_NS) nap_ns *= 2;
            patient = false;
        }
    }
    return true;
}

bool wj_wait_nested(wj_worker *worker, uint64_t id) {
    bool timed = wj_running(&worker->busy);
    if (timed) wj_set_busy(worker, false);
    set_stuck(worker, id);
    bool done = help_until_done(worker, id);
    set_stuck(worker, 0);
    if (timed) wj_set_busy(worker, true);
    return done;
}

// Code that the ECS calls is in the middle of a change to a world, as a job is of its own work.
static bool may_run_anything(const wj_worker *worker) {
    return !worker->depth && !*worker->scope;
}

static inline weft_status wait_for_unfinished(weft_pool *pool, weft_job handle) {
    wj_worker *self = wj_self(pool);
    wj_worker *worker = self ? self : wj_guest_enter(pool, handle.id);
    weft_status status = WEFT_OK;
    if (!worker) return status;
    if (try_run(worker, wj_job_at(&pool->table, handle.id), handle.id, false))
        status = WEFT_OK;
    else if (may_run_anything(worker))
        wj_work_until(worker, handle.id);
    else if (!wj_wait_nested(worker, handle.id))
        status =
            wj_fail(pool, WEFT_ERROR_CYCLE,
                    "worker %u waits for job %#llx, which cannot finish before the waiting code "
                    "does: submit the rest as a job that comes `after` it",
                    worker->index, (unsigned long long)handle.id);
    if (!self) wj_guest_leave(worker);
    return status;
}

static weft_status wait_for_finished(weft_pool *pool, weft_job handle) {
    (void)pool, (void)handle;
    return WEFT_OK;
}

weft_status weft_job_wait(weft_pool *pool, weft_job handle) {
    if (!pool) return wj_fail_null(pool, __func__, "pool");
    if (!handle.id) return WEFT_OK;
    wj_job *job = wj_job_find(&pool->table, handle.id);
    if (!job) return wj_fail_handle(pool, __func__, handle.id);
    bool finished = wj_job_finished(job, handle.id);
    if (!wj_jobs_tapped(pool)) return finished ? WEFT_OK : wait_for_unfinished(pool, handle);
    const weft_job_tap_ *tap = atomic_load(&pool->job_tap);
    return tap->wait(pool, handle, finished ? wait_for_finished : wait_for_unfinished);
}

bool weft_job_done(weft_pool *pool, weft_job handle) {
    if (!pool) wj_fail_null(pool, __func__, "pool");
    if (!pool || !handle.id) return true;
    const wj_job *job = wj_job_find(&pool->table, handle.id);
    if (!job) wj_fail_handle(pool, __func__, handle.id);
    return !job || wj_job_finished(job, handle.id);
}

// Generations only rise, so two passes with the same sum show that no job was made or finished
// between them, not even in a record that the first pass had gone by.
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
