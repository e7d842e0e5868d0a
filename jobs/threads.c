// How threads come to occupy slots: started by the pool, joined by the host, or as guests.
#include "pool.h"

#include <stdio.h>

enum { RETRY_NS = 200000 };

static void wait_a_moment(void) {
    wj_thread_sleep(RETRY_NS);
}

_Thread_local wj_thread_state wj_this_thread;

struct weft_scope_ **weft_thread_scope_(void) {
    return &wj_this_thread.scope;
}

bool wj_try_occupy(wj_worker *worker) {
    worker->thread_state = &wj_this_thread;
    worker->stack_end = 0;
    worker->stack_margin = UINTPTR_MAX; // The first check fails, and looks the stack up.
    return wj_key_set(worker->pool->self, worker);
}

// The C library may need memory for a thread's first use of a key. A thread without its slot
// could not run jobs correctly, so all it can do is try again.
static void occupy(wj_worker *worker) {
    while (!wj_try_occupy(worker)) wait_a_moment();
}

static void thread_main(void *user) {
    wj_worker *worker = user;
    occupy(worker);
    if (worker->searching) wj_wake_share(worker, wj_await_order(worker).others);
    wj_work_until(worker, 0);
}

bool wj_worker_start(wj_worker *worker) {
    const weft_pool *pool = worker->pool;
    bool background = worker->crew == &pool->background;
    wj_thread_desc desc = {thread_main,       worker,     &pool->thread_settings,
                           pool->stack_bytes, background, worker->index};
    (void)snprintf(desc.name, sizeof desc.name, "weft-%s%hu", background ? "bg-" : "",
                   (unsigned short)worker->index);
    worker->started = wj_thread_start(&worker->thread, &desc);
    return worker->started;
}

static wj_worker *take_slot(weft_pool *pool, uint32_t first, uint32_t end) {
    for (uint32_t i = first; i < end; i++) {
        wj_worker *worker = &pool->workers[i];
        if (atomic_load(&worker->occupied) || atomic_exchange(&worker->occupied, true)) continue;
        uint32_t used = atomic_load(&pool->frame.used);
        while (used <= i && !atomic_compare_exchange_weak(&pool->frame.used, &used, i + 1))
            continue;
        wj_count_awake(&pool->frame, 1);
        occupy(worker);
        return worker;
    }
    return NULL;
}

wj_worker *wj_guest_try_enter(weft_pool *pool) {
    return take_slot(pool, pool->threads, pool->threads + pool->guests);
}

bool wj_guest_should_leave(const wj_worker *worker) {
    return worker->rank >= worker->crew->threads && atomic_load(&worker->pool->guests_blocked);
}

// A guest that is only waiting does not need its slot: it can wait in wj_guest_enter as well.
static wj_worker *take_slot_from_idle_guest(weft_pool *pool) {
    atomic_fetch_add(&pool->guests_blocked, 1);
    for (uint32_t i = 0; i < pool->guests; i++) wj_interrupt(&pool->workers[pool->threads + i]);
    wj_worker *worker;
    while (!(worker = wj_guest_try_enter(pool))) wait_a_moment();
    atomic_fetch_sub(&pool->guests_blocked, 1);
    return worker;
}

wj_worker *wj_guest_enter(weft_pool *pool, uint64_t until) {
    assert(!wj_self(pool));
    if (!until) {
        wj_worker *worker = wj_guest_try_enter(pool);
        return worker ? worker : take_slot_from_idle_guest(pool);
    }
    for (; !wj_job_done(pool, until); wait_a_moment()) {
        wj_worker *worker = atomic_load(&pool->guests_blocked) ? NULL : wj_guest_try_enter(pool);
        if (worker) return worker;
    }
    return NULL;
}

// Giving up the slot is the last access: the pool may be freed straight after.
void wj_guest_leave(wj_worker *worker) {
    assert(!worker->depth && !worker->searching);
    wj_key_set(worker->pool->self, NULL);
    wj_count_awake(worker->crew, -1);
    atomic_store(&worker->occupied, false);
}

void wj_threads_stop(weft_pool *pool) {
    wj_lock(&pool->start_lock); // No thread starts after this.
    atomic_store(&pool->stopping, true);
    wj_unlock(&pool->start_lock);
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
    wj_worker *worker = take_slot(pool, 1, pool->threads);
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
    for (uint32_t i = 1; i < pool->slots; i++) wj_interrupt(&pool->workers[i]);
}

uint32_t weft_pool_worker(const weft_pool *pool) {
    const wj_worker *worker = pool ? wj_self(pool) : NULL;
    return worker ? worker->index : WEFT_NO_WORKER;
}
