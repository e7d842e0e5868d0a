// A job's life from ready to done: queueing it, running it, and releasing its dependents.
#include "callback.h"
#include "loop.h"

static bool still_ready(const weft_pool *pool, uint64_t id) {
    return id && wj_state_ready(atomic_load(&wj_record_at(&pool->table, id)->state), id);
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
        atomic_store(&pool->inboxes[place].stranded, true);
}

static void post(weft_pool *pool, uint64_t id, weft_job_place place) {
    wj_inbox *inbox = &pool->inboxes[place];
    pthread_mutex_lock(&inbox->lock);
    push(pool, &inbox->deque, id, place);
    pthread_mutex_unlock(&inbox->lock);
    if (place == WEFT_JOB_MAIN)
        wj_wake_worker(&pool->workers[0]);
    else
        wj_wake(pool, place == WEFT_JOB_FRAME ? &pool->frame : &pool->background);
}

void wj_enqueue(wj_worker *worker, uint64_t id, weft_job_place place) {
    if (worker->crew && worker->crew->place == place) {
        push(worker->pool, &worker->deque, id, place);
        wj_wake(worker->pool, worker->crew);
    } else {
        post(worker->pool, id, place);
    }
}

// Marks a claimed job done and recycles its record. Returns its first edge.
static inline uint32_t retire(wj_worker *worker, wj_record *record, uint64_t state) {
    uint64_t next = wj_generation(state) + WJ_GENERATION;
    uint64_t link = atomic_exchange(&record->link, next);
    if (link & WJ_WATCHED) wj_wake_watchers(worker->pool, wj_generation(state) | record->index);
    if (next != wj_generation(UINT64_MAX)) { // A record that has run out is never used again.
        record->next = worker->cache.first;
        worker->cache.first = record;
        if (++worker->cache.count >= 2 * WJ_BUNDLE && !worker->cache.reserved)
            wj_cache_spill(&worker->pool->table, &worker->cache);
    }
    return (uint32_t)(link & WJ_LINK_EDGE);
}

// Empty jobs finish on the spot, from a list, since a chain of them may be of any length.
static uint64_t release_dependents(wj_worker *worker, uint32_t edge, bool hand_on) {
    uint64_t kept = 0;
    wj_record *empty = NULL;
    while (edge || empty) {
        if (!edge) {
            wj_record *record = empty;
            empty = record->next;
            edge = retire(worker, record, atomic_load(&record->state));
            continue;
        }
        uint32_t index = edge / WJ_FAN_IN;
        wj_record *record = wj_record_at(&worker->pool->table, index);
        edge = *wj_next_edge(record, edge % WJ_FAN_IN); // After the next line it may be reused.
        uint64_t state = atomic_fetch_sub(&record->state, 1) - 1;
        if (state & WJ_STATE_PENDING) continue;
        uint64_t id = wj_generation(state) | index;
        if (state & WJ_STATE_EMPTY) {
            if (!wj_record_claim(record, state, WJ_NO_RUNNER)) continue;
            record->next = empty;
            empty = record;
        } else if (hand_on && !kept && wj_state_place(state) == worker->crew->place) {
            kept = id;
        } else {
            wj_enqueue(worker, id, wj_state_place(state));
        }
    }
    return kept;
}

uint64_t wj_run(wj_worker *worker, wj_record *record, uint64_t state, bool hand_on) {
    if (!(state & WJ_STATE_EMPTY)) {
        wj_callback saved = wj_callback_enter(worker, wj_generation(state) | record->index);
        if (record->run) {
            record->run(record->user);
            wj_count(&worker->jobs);
        } else {
            wj_loop_run(worker, record->count, record->batch, record->range, record->user);
        }
        wj_callback_leave(worker, &saved);
    }
    uint32_t edge = retire(worker, record, state);
    return edge ? release_dependents(worker, edge, hand_on) : 0;
}

void wj_dispatch(wj_worker *worker, wj_record *record, uint64_t state) {
    if (!(state & WJ_STATE_EMPTY))
        wj_enqueue(worker, wj_generation(state) | record->index, wj_state_place(state));
    else if (wj_record_claim(record, state, WJ_NO_RUNNER))
        wj_run(worker, record, state, false);
}

void weft_pool_call_(weft_pool *pool, weft_job_fn *run, void *user) {
    if (!pool || !run) {
        wj_fail_null(pool, __func__, pool ? "run" : "pool");
        return;
    }
    wj_worker *self = wj_self(pool);
    wj_worker *worker = self ? self : wj_guest_enter(pool, 0);
    wj_callback saved = wj_callback_enter(worker, worker->current);
    run(user);
    wj_callback_leave(worker, &saved);
    if (!self) wj_guest_leave(worker);
}
