// A job's life from ready to done: queueing it, running it, and releasing its dependents.
#include "callback.h"
#include "loop.h"

static bool still_ready(const weft_pool *pool, uint64_t id) {
    return id && wj_state_ready(atomic_load(&wj_job_at(&pool->table, id)->state), id);
}

// A full deque may be mostly stale entries, which growing would keep for ever.
static bool make_room_and_push(weft_pool *pool, wj_deque *deque, uint64_t id) {
    int64_t top = atomic_load(&deque->top), bottom = atomic_load(&deque->bottom), live = 0;
    for (int64_t i = top; i < bottom; i++) live += still_ready(pool, wj_deque_cell(deque, i));
    if (2 * live > bottom - top) {
        wj_deque_grow(deque, &pool->allocator);
    } else {
        for (int64_t i = top; i < bottom; i++) {
            uint64_t oldest = wj_deque_steal(deque);
            if (still_ready(pool, oldest)) wj_deque_push(deque, oldest);
        }
    }
    return wj_deque_push(deque, id);
}

static inline void push(weft_pool *pool, wj_deque *deque, uint64_t id, weft_job_place place) {
    if (!wj_deque_push(deque, id) && !make_room_and_push(pool, deque, id))
        atomic_store(&pool->queues[place].overflowed, true);
}

static void push_shared(weft_pool *pool, uint64_t id, weft_job_place place) {
    wj_queue *queue = &pool->queues[place];
    wj_lock(&queue->lock);
    push(pool, &queue->deque, id, place);
    wj_unlock(&queue->lock);
    if (place == WEFT_JOB_MAIN)
        wj_interrupt(&pool->workers[0]);
    else
        wj_wake(place == WEFT_JOB_FRAME ? &pool->frame : &pool->background, 0, 1);
}

__attribute__((noinline)) static void enqueue_slow(wj_worker *worker, uint64_t id,
                                                   weft_job_place place) {
    if (worker->crew && worker->crew->place == place) {
        push(worker->pool, &worker->deque, id, place);
        wj_publish(worker, 1);
    } else {
        push_shared(worker->pool, id, place);
    }
}

// Every call here is a tail call, so the usual path saves no registers.
void wj_enqueue(wj_worker *worker, uint64_t id, weft_job_place place) {
    if (worker->crew && worker->crew->place == place && wj_deque_push(&worker->deque, id))
        wj_publish(worker, 1);
    else
        enqueue_slow(worker, id, place);
}

// Marks a claimed job done and recycles its entry. Returns its first edge.
static inline uint32_t retire(wj_worker *worker, wj_job *job, uint64_t state) {
    assert(wj_same_generation(atomic_load(&job->link), state));
    uint64_t next = wj_generation(state) + WJ_GENERATION;
    uint64_t link = atomic_exchange(&job->link, next);
    if (link & WJ_WATCHED) wj_wake_watchers(worker->pool, wj_generation(state) | job->index);
    if (next != wj_generation(UINT64_MAX)) { // An entry whose generations have run out is dropped.
        job->next = worker->cache.first;
        worker->cache.first = job;
        if (++worker->cache.count >= 2 * WJ_BUNDLE && !worker->cache.reserved)
            wj_cache_spill(&worker->pool->table, &worker->cache);
    }
    return (uint32_t)(link & WJ_LINK_EDGE);
}

// For a claimed job that is empty. If it has a tag, it had a function and was cancelled.
static void report_cancelled(const weft_pool *pool, const wj_job *job, uint64_t state) {
    if (!(state & WJ_STATE_TAGGED)) return;
    const weft_job_tap_ *tap = atomic_load(&pool->job_tap);
    tap->run(job->tag, NULL, NULL);
}

// Empty jobs finish at once, from a list and not by recursion, since a chain of them may be of any
// length.
static uint64_t release_dependents(wj_worker *worker, uint32_t edge, bool hand_on) {
    uint64_t kept = 0;
    wj_job *empty = NULL;
    while (edge || empty) {
        if (!edge) {
            wj_job *job = empty;
            empty = job->next;
            edge = retire(worker, job, atomic_load(&job->state));
            continue;
        }
        uint32_t index = edge / WJ_FAN_IN;
        wj_job *job = wj_job_at(&worker->pool->table, index);
        edge = *wj_next_edge(job, edge % WJ_FAN_IN); // After the next line it may be reused.
        uint64_t state = atomic_fetch_sub(&job->state, 1) - 1;
        if (state & WJ_STATE_PENDING) continue;
        uint64_t id = wj_generation(state) | index;
        if (state & WJ_STATE_EMPTY) {
            if (!wj_job_claim(job, state, WJ_NO_RUNNER)) continue;
            report_cancelled(worker->pool, job, state);
            job->next = empty;
            empty = job;
        } else if (hand_on && !kept && wj_state_place(state) == worker->crew->place) {
            kept = id;
        } else {
            wj_enqueue(worker, id, wj_state_place(state));
        }
    }
    return kept;
}

typedef struct running {
    wj_worker *worker;
    const wj_job *job;
} running;

static inline void call_function(wj_worker *worker, const wj_job *job) {
    if (job->run) {
        job->run(job->user);
        wj_count(&worker->jobs);
    } else {
        wj_loop_run(worker, job->count, job->batch, 0, job->range, job->user);
    }
}

static void call_for_tap(void *context) {
    const running *call = context;
    call_function(call->worker, call->job);
}

__attribute__((cold, noinline)) static void call_through_tap(wj_worker *worker, const wj_job *job) {
    const weft_job_tap_ *tap = atomic_load(&worker->pool->job_tap);
    tap->run(job->tag, call_for_tap, &(running){worker, job});
}

uint64_t wj_run(wj_worker *worker, wj_job *job, uint64_t state, bool hand_on) {
    assert(atomic_load(&job->state) & WJ_STATE_CLAIMED);
    assert(!worker->searching || (state & WJ_STATE_EMPTY));
    if (!(state & WJ_STATE_EMPTY)) {
        wj_callback saved = wj_callback_enter(worker, wj_generation(state) | job->index);
        if (state & WJ_STATE_TAGGED)
            call_through_tap(worker, job);
        else
            call_function(worker, job);
        wj_callback_leave(worker, &saved);
    } else {
        report_cancelled(worker->pool, job, state);
    }
    uint32_t edge = retire(worker, job, state);
    return edge ? release_dependents(worker, edge, hand_on) : 0;
}

void wj_dispatch(wj_worker *worker, wj_job *job, uint64_t state) {
    if (!(state & WJ_STATE_EMPTY))
        wj_enqueue(worker, wj_generation(state) | job->index, wj_state_place(state));
    else if (wj_job_claim(job, state, WJ_NO_RUNNER))
        wj_run(worker, job, state, false);
}
