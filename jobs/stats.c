// Per-worker counts and times.
//
// A stopwatch is one word, so that any thread can read it whole: the low bit says whether it runs,
// and the rest is its reading, less the time on its clock if it runs. The pool's stopwatch runs on
// the real clock, and is itself the clock of the workers', which thus stop when timing does.
#include "os/clock.h"
#include "pool.h"

static uint64_t reading(uint64_t stopwatch, uint64_t now) {
    return (stopwatch & 1 ? stopwatch + 2 * now : stopwatch) / 2;
}

static uint64_t switched(uint64_t stopwatch, uint64_t now, bool run) {
    uint64_t total = reading(stopwatch, now);
    return run ? 2 * (total - now) + 1 : 2 * total;
}

static uint64_t timed_ns(const weft_pool *pool) {
    uint64_t stopwatch = atomic_load(&pool->stopwatch);
    return reading(stopwatch, wj_now_ns());
}

void wj_set_busy(wj_worker *worker, bool busy) {
    uint64_t stopwatch = switched(atomic_load(&worker->busy), timed_ns(worker->pool), busy);
    atomic_store_explicit(&worker->busy, stopwatch,
                          memory_order_release); // Pairs with the load in weft_worker_inspect.
}

void weft_pool_set_timing(weft_pool *pool, bool on) {
    if (!pool) {
        wj_fail_null(pool, __func__, "pool");
        return;
    }
    uint64_t old = atomic_load(&pool->stopwatch);
    while (!atomic_compare_exchange_weak(&pool->stopwatch, &old, switched(old, wj_now_ns(), on)))
        continue;
}

weft_status weft_worker_inspect(const weft_pool *pool, uint32_t worker, weft_worker_info *out) {
    if (!pool || !out) return wj_fail_null(pool, __func__, pool ? "out" : "pool");
    if (worker >= pool->slots)
        return wj_fail(pool, WEFT_ERROR_ARGUMENT,
                       "weft_worker_inspect got worker %u: give one below weft_pool_slots, %u",
                       worker, pool->slots);
    const wj_worker *slot = &pool->workers[worker];
    uint64_t stopwatch = atomic_load(&slot->busy), timed = timed_ns(pool);
    uint64_t busy = reading(stopwatch, timed);
    if (busy > timed) busy = timed; // A race with weft_pool_set_timing can put it a little ahead.
    *out = (weft_worker_info){atomic_load(&slot->jobs), atomic_load(&slot->steals), busy,
                              timed - busy};
    return WEFT_OK;
}
