// Waking workers for new work. park.c is the other half, and tests/stress/sleep.pml models both.
//
//   publisher                         worker that parks
//   1. stores the work                1. adds itself to `sleepers`
//   2. marks its team                 2. stops counting as a searcher
//   3. reads sleepers and searchers   3. looks for work once more
//
// All of that is sequentially consistent, so one of the two sees the other. A publisher that sees a
// searcher wakes nobody. In return, the last searcher to stop wakes as many as the work can use.
//
// To wake many, a thread wakes WEFT_WAKE_FAN_OUT_ and gives each an equal share of the rest. The
// shares start at different ranks, so wakers seldom meet on one word of the set:
//
//   0 ─┬─ 1 ─┬─ 2 ── 3 4 5
//      │     ├─ 6 ── 7 8 9
//      │     ...
//      ├─ 17 ...               64 threads are three wake-ups deep, and 256 are four
//      ├─ 33 ...
//      └─ 49 ...
#include "pool.h"

static bool has_free_core(wj_crew *crew) {
    return !crew->oversubscribed || atomic_load(&crew->awake) < (int32_t)crew->pool->cores;
}

static uint32_t find_sleeper(wj_crew *crew, uint32_t from) {
    from %= crew->size;
    uint32_t rank = wj_tree_next(&crew->sleepers, from);
    return rank == WJ_NONE && from ? wj_tree_next(&crew->sleepers, 0) : rank;
}

static void count_as_searcher(wj_worker *worker) {
    wj_count_awake(worker->crew, 1);
    wj_tree_increase(&worker->crew->searchers, worker->position);
}

// Takes a sleeper out of the set, which obliges the caller to send it an order. With none taken,
// `*kind` is WJ_WAKE_STANDBY if a standby is on its way, and WJ_WAKE_NONE if nobody sleeps.
static wj_worker *take_sleeper(wj_crew *crew, uint32_t from, wj_wake_kind *kind) {
    for (uint32_t rank; (rank = find_sleeper(crew, from)) != WJ_NONE;) {
        *kind = has_free_core(crew) ? WJ_WAKE_SEARCH : WJ_WAKE_STANDBY;
        if (*kind == WJ_WAKE_STANDBY &&
            (atomic_load(&crew->standby) || atomic_exchange(&crew->standby, true)))
            return NULL;
        // A removal that hides sleepers is followed by a search here, or by a searcher that ends.
        if (wj_tree_remove(&crew->sleepers, rank).removed) {
            wj_worker *worker = wj_crew_worker(crew, rank);
            if (*kind == WJ_WAKE_SEARCH) count_as_searcher(worker);
            return worker;
        }
        // Others may have relied on this standby, so the search for a sleeper comes after this.
        if (*kind == WJ_WAKE_STANDBY) atomic_store(&crew->standby, false);
    }
    *kind = WJ_WAKE_NONE;
    return NULL;
}

static void send_order(wj_worker *worker, wj_wake_order order) {
    wj_lock(&worker->lock);
    assert(worker->order.kind == WJ_WAKE_NONE);
    worker->order = order;
    wj_unlock(&worker->lock);
    wj_condition_signal(&worker->wake);
}

// Under the start lock. The thread begins as a searcher, with an order as if it had been woken.
static bool start_background(weft_pool *pool, uint32_t others) {
    wj_crew *crew = &pool->background;
    uint32_t unstarted = atomic_load(&crew->unstarted);
    if (!unstarted || atomic_load(&pool->stopping)) return false;
    wj_worker *worker = wj_crew_worker(crew, crew->size - unstarted);
    atomic_store(&crew->used, worker->rank + 1);
    count_as_searcher(worker);
    worker->searching = true;
    worker->order = (wj_wake_order){WJ_WAKE_SEARCH, others};
    if (wj_worker_start(worker)) {
        atomic_store(&crew->unstarted, unstarted - 1);
        return true;
    }
    atomic_store(&crew->used, worker->rank);
    wj_count_awake(crew, -1);
    wj_tree_decrease(&crew->searchers, worker->position);
    return false;
}

bool wj_background_ensure(weft_pool *pool) {
    wj_crew *crew = &pool->background;
    if (atomic_load(&crew->unstarted) < crew->size) return true;
    wj_lock(&pool->start_lock);
    bool started = atomic_load(&crew->unstarted) < crew->size || start_background(pool, 0);
    wj_unlock(&pool->start_lock);
    if (!started)
        wj_fail(pool, WEFT_ERROR_SYSTEM,
                "the system refused a thread for a background job: raise its limit on threads, or "
                "submit a frame job");
    return started;
}

static uint32_t share_of(uint32_t count, uint32_t parts) {
    return (count + parts - 1) / parts;
}

// All are counted as searchers before any is signalled. Otherwise the first could become the last
// searcher, and wake the others' shares a second time.
uint32_t wj_wake_sleepers(wj_crew *crew, uint32_t from, uint32_t count) {
    wj_worker *workers[WEFT_WAKE_FAN_OUT_];
    wj_wake_order orders[WEFT_WAKE_FAN_OUT_];
    uint32_t taken = 0;
    while (count) {
        uint32_t share = share_of(count, WEFT_WAKE_FAN_OUT_ - taken);
        wj_wake_kind kind;
        wj_worker *worker = take_sleeper(crew, from, &kind);
        if (kind == WJ_WAKE_NONE) break;
        if (worker) {
            workers[taken] = worker;
            orders[taken++] = (wj_wake_order){kind, kind == WJ_WAKE_SEARCH ? share - 1 : 0};
        }
        from += share;
        count = kind == WJ_WAKE_SEARCH ? count - share : 0;
    }
    for (uint32_t i = 0; i < taken; i++) send_order(workers[i], orders[i]);
    return count;
}

// Returns how many of `count` are still wanted.
static uint32_t start_threads(wj_crew *crew, uint32_t count) {
    bool started = true;
    wj_lock(&crew->pool->start_lock);
    for (uint32_t parts = WEFT_WAKE_FAN_OUT_; count && started; parts--) {
        uint32_t share = share_of(count, parts);
        started = start_background(crew->pool, share - 1);
        if (started) count -= share;
    }
    wj_unlock(&crew->pool->start_lock);
    // A thread that was refused counted as a searcher for a moment, and may have been relied on.
    return wj_wake_sleepers(crew, 0, count);
}

void wj_wake_workers(wj_crew *crew, uint32_t from, uint32_t count) {
    count = wj_wake_sleepers(crew, from, count);
    if (count && atomic_load(&crew->unstarted)) count = start_threads(crew, count);
    if (count) wj_wake_waiters(crew, 0);
}

void wj_publish_slow(wj_worker *worker, uint32_t count) {
    wj_tree_add(&worker->crew->teams_with_work, worker->rank / WJ_TEAM);
    wj_wake(worker->crew, worker->rank + 1, count);
}

void wj_wake_waiters(wj_crew *crew, uint32_t from) {
    for (uint32_t rank = from; (rank = wj_tree_next(&crew->waiters, rank)) != WJ_NONE; rank++) {
        if (!wj_tree_remove(&crew->waiters, rank).removed) continue;
        wj_interrupt(wj_crew_worker(crew, rank));
        return;
    }
}

void wj_wake_share(wj_worker *worker, uint32_t others) {
    assert(worker->searching);
    if (others && wj_crew_has_work(worker)) wj_wake_workers(worker->crew, worker->rank + 1, others);
}

void wj_interrupt(wj_worker *worker) {
    wj_lock(&worker->lock);
    worker->interrupted = true;
    wj_unlock(&worker->lock);
    wj_condition_signal(&worker->wake);
}

void wj_search_begin(wj_worker *worker) {
    if (worker->searching) return;
    worker->searching = true;
    wj_tree_increase(&worker->crew->searchers, worker->position);
}

void wj_search_end(wj_worker *worker) {
    if (!worker->searching) return;
    wj_crew *crew = worker->crew;
    worker->searching = false;
    if (wj_tree_decrease(&crew->searchers, worker->position) && wj_any_parked(crew))
        wj_wake_workers(crew, worker->rank + 1, wj_workers_wanted(worker));
}
