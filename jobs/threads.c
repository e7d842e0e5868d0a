// How threads come to sit in slots: started by the pool, joined by the host, or as guests.
#include "pool.h"

#include <stdio.h>

enum { RETRY_NS = 200000 };

static void wait_a_moment(void) {
    wj_thread_sleep(RETRY_NS);
}

struct weft_scope_ **weft_thread_scope_(void) {
    static _Thread_local struct weft_scope_ *scope;
    return &scope;
}

bool wj_try_occupy(wj_worker *worker) {
    worker->scope = weft_thread_scope_();
    return wj_key_set(worker->pool->self, worker);
}

// The C library may need memory for a thread's first use of a key. A thread without its slot
// could not run jobs correctly, so all it can do is try again.
static void sit(wj_worker *worker) {
    while (!wj_try_occupy(worker)) wait_a_moment();
}

static void thread_main(void *worker) {
    sit(worker);
    wj_work_until(worker, 0);
}

bool wj_worker_start(wj_worker *worker) {
    const weft_pool *pool = worker->pool;
    bool background = worker->crew == &pool->background;
    wj_thread_desc desc = {thread_main, worker, &pool->thread_settings, pool->stack_bytes,
                           background};
    (void)snprintf(desc.name, sizeof desc.name, "weft-%s%hu", background ? "bg-" : "",
                   (unsigned short)worker->index);
    worker->started = wj_thread_start(&worker->thread, &desc);
    return worker->started;
}

static wj_worker *take_seat(weft_pool *pool, uint32_t first, uint32_t end) {
    for (uint32_t i = first; i < end; i++) {
        wj_worker *worker = &pool->workers[i];
        if (atomic_load(&worker->occupied) || atomic_exchange(&worker->occupied, true)) continue;
        uint32_t used = atomic_load(&pool->frame.used);
        while (used <= i && !atomic_compare_exchange_weak(&pool->frame.used, &used, i + 1))
            continue;
        atomic_fetch_add(&pool->frame.members, 1);
        sit(worker);
        return worker;
    }
    return NULL;
}

wj_worker *wj_guest_try_enter(weft_pool *pool) {
    return take_seat(pool, pool->threads, pool->threads + pool->guests);
}

wj_worker *wj_guest_enter(weft_pool *pool, uint64_t until) {
    for (;;) {
        wj_worker *worker = wj_guest_try_enter(pool);
        if (worker || (until && wj_job_done(pool, until))) return worker;
        wait_a_moment();
    }
}

// Giving up the seat is the last touch: the pool may be freed straight after.
void wj_guest_leave(wj_worker *worker) {
    wj_key_set(worker->pool->self, NULL);
    atomic_fetch_sub(&worker->pool->frame.members, 1);
    atomic_store(&worker->occupied, false);
}

void wj_threads_stop(weft_pool *pool) {
    atomic_store(&pool->stopping, true);
    weft_pool_dismiss(pool);
    for (uint32_t i = 1; i < pool->slots; i++) {
        wj_worker *worker = &pool->workers[i];
        if (worker->started) wj_thread_join(&worker->thread);
        while (atomic_load(&worker->occupied)) wait_a_moment();
    }
}

bool weft_pool_inside_(const weft_pool *pool) {
    const wj_worker *worker = wj_self(pool);
    return worker && worker->depth;
}

bool wj_outside_callbacks(const weft_pool *pool, const char *function) {
    if (!pool) {
        wj_fail_null(pool, function, "pool");
        return false;
    }
    if (!weft_pool_inside_(pool)) return true;
    wj_fail(pool, WEFT_ERROR_STATE,
            "%s was called from a job or loop body on worker %u: call it from outside them",
            function, wj_self(pool)->index);
    return false;
}

weft_status weft_pool_join(weft_pool *pool) {
    if (!pool) return wj_fail_null(pool, __func__, "pool");
    if (!pool->hosted)
        return wj_fail(pool, WEFT_ERROR_STATE,
                       "weft_pool_join needs a pool that was created with `hosted` set");
    if (wj_self(pool))
        return wj_fail(pool, WEFT_ERROR_STATE,
                       "weft_pool_join was called by worker %u: call it from another thread",
                       weft_pool_worker(pool));
    if (atomic_load(&pool->dismissed)) return WEFT_OK;
    wj_worker *worker = take_seat(pool, 1, pool->threads);
    if (!worker)
        return wj_fail(pool, WEFT_ERROR_LIMIT,
                       "weft_pool_join found all %u threads present: raise the pool's `threads`",
                       pool->threads);
    wj_work_until(worker, 0);
    wj_guest_leave(worker);
    return WEFT_OK;
}

void weft_pool_dismiss(weft_pool *pool) {
    if (!pool) {
        wj_fail_null(pool, __func__, "pool");
        return;
    }
    atomic_store(&pool->dismissed, true);
    for (uint32_t i = 1; i < pool->slots; i++) wj_wake_worker(&pool->workers[i]);
}

uint32_t weft_pool_worker(const weft_pool *pool) {
    const wj_worker *worker = pool ? wj_self(pool) : NULL;
    return worker ? worker->index : WEFT_NO_WORKER;
}
