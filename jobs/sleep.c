// Spinning, parking and waking. tests/stress/sleep.pml models this file.
//
// A submitter publishes work, then reads `sleepers` and `searchers`. A worker counts itself as a
// sleeper and no longer a searcher, then looks for work again. All of that is sequentially
// consistent, so one of the two sees the other. A submitter who sees a searcher wakes nobody, and
// in return the last searcher to stop wakes another if work is left.
#include "loop.h"
#include "os/clock.h"

enum {
    POLLS_PER_CLOCK = 32,
    // Waking through the kernel takes tens of microseconds, so a gap of a few times that between
    // two loops is worth spinning through.
    SPIN_NS = WEFT_SPIN_NS_,
    YIELD_AFTER_NS = 20000, // By now the awaited thread may be wanting this very core.
    STANDBY_NS = 1000000,   // How long work may wait for a thread beyond the core count.
    WAKE_FAN_OUT = 2,       // So that the time to wake a whole crew grows with its logarithm.
};

static int32_t spare_cores(const weft_pool *pool, const wj_crew *crew) {
    uint32_t asleep = atomic_load(&crew->sleepers) + atomic_load(&crew->standby);
    return (int32_t)(pool->cores + asleep) - (int32_t)atomic_load(&crew->members);
}

bool wj_spin_on(wj_worker *worker, wj_spin *spin) {
    wj_cpu_pause();
    if (++spin->polls % POLLS_PER_CLOCK) return true;
    if (spare_cores(worker->pool, worker->crew) < 0) return false;
    uint64_t now = wj_now_ns();
    if (!spin->began_ns) spin->began_ns = now;
    if (now - spin->began_ns > YIELD_AFTER_NS) wj_thread_yield();
    return now - spin->began_ns < SPIN_NS;
}

static void unlist(wj_worker *worker) {
    wj_worker **link = &worker->crew->idle;
    while (*link != worker) link = &(*link)->next_idle;
    *link = worker->next_idle;
    worker->listed = false;
    atomic_fetch_sub(&worker->crew->sleepers, 1);
}

// Under the sleep lock. The new thread begins as a searcher.
static bool start_background(weft_pool *pool) {
    wj_crew *crew = &pool->background;
    wj_worker *worker = &pool->workers[pool->slots - crew->unstarted];
    atomic_store(&crew->used, worker->index - crew->first + 1);
    atomic_fetch_add(&crew->searchers, 1);
    worker->searching = true;
    if (!wj_worker_start(worker)) {
        atomic_fetch_sub(&crew->searchers, 1);
        return false;
    }
    crew->unstarted--;
    atomic_fetch_sub(&crew->sleepers, 1);
    return true;
}

bool wj_background_ensure(weft_pool *pool) {
    if (atomic_load(&pool->background_started)) return true;
    wj_lock(&pool->sleep_lock);
    bool started = pool->workers[pool->background.first].started || start_background(pool);
    wj_unlock(&pool->sleep_lock);
    if (started)
        atomic_store(&pool->background_started, true);
    else
        wj_fail(pool, WEFT_ERROR_SYSTEM,
                "the system refused a thread for a background job: raise its limit on threads, or "
                "submit a frame job");
    return started;
}

// Under the sleep lock. Returns the worker whose condition must then be signalled, if any.
static wj_worker *rouse(weft_pool *pool, wj_crew *crew) {
    wj_worker *worker = crew->idle;
    if (!worker) {
        // If this fails, the threads that are already awake get to the work in the end.
        if (crew->unstarted && !atomic_load(&pool->stopping)) start_background(pool);
        return NULL;
    }
    if (spare_cores(pool, crew) > 0) {
        atomic_fetch_add(&crew->searchers, 1);
        worker->signal = WJ_SIGNAL_SEARCH;
    } else {
        if (atomic_exchange(&crew->standby, true)) return NULL;
        worker->signal = WJ_SIGNAL_STANDBY;
    }
    unlist(worker);
    return worker;
}

void wj_wake_slow(weft_pool *pool, wj_crew *crew, uint32_t count) {
    for (uint32_t i = 0; i < count && atomic_load(&crew->sleepers); i++) {
        if (atomic_load(&crew->standby) && spare_cores(pool, crew) <= 0) return;
        wj_lock(&pool->sleep_lock);
        wj_worker *worker = rouse(pool, crew);
        wj_unlock(&pool->sleep_lock);
        if (!worker) return;
        wj_condition_signal(&worker->wake);
    }
}

// Under the sleep lock. Also cuts short a standby's nap.
static void nudge(wj_worker *worker) {
    if (worker->listed) unlist(worker);
    if (worker->signal == WJ_SIGNAL_NONE) worker->signal = WJ_SIGNAL_LOOK;
    worker->nudged = true;
    wj_condition_signal(&worker->wake);
}

void wj_wake_worker(wj_worker *worker) {
    wj_lock(&worker->pool->sleep_lock);
    nudge(worker);
    wj_unlock(&worker->pool->sleep_lock);
}

void wj_wake_watchers(weft_pool *pool, uint64_t id) {
    wj_lock(&pool->sleep_lock);
    for (uint32_t i = 0; i < pool->slots; i++)
        if (pool->workers[i].watching == id) nudge(&pool->workers[i]);
    wj_unlock(&pool->sleep_lock);
}

void wj_search_begin(wj_worker *worker) {
    if (worker->searching) return;
    worker->searching = true;
    atomic_fetch_add(&worker->crew->searchers, 1);
}

void wj_search_end(wj_worker *worker) {
    if (!worker->searching) return;
    wj_crew *crew = worker->crew;
    worker->searching = false;
    if (atomic_fetch_sub(&crew->searchers, 1) == 1 && atomic_load(&crew->sleepers) &&
        wj_crew_has_work(worker->pool, crew))
        wj_wake_slow(worker->pool, crew, WAKE_FAN_OUT);
}

// Asks whoever finishes the job or loop to call wj_wake_watchers. False if it is too late.
static bool watch(weft_pool *pool, uint64_t id) {
    _Atomic uint64_t *word =
        id & WJ_ID_LOOP ? &wj_loop_at(pool, id)->gate : &wj_job_at(&pool->table, id)->link;
    uint64_t old = atomic_load(word);
    while (wj_same_generation(old, id) &&
           !atomic_compare_exchange_weak(word, &old, old | WJ_WATCHED))
        continue;
    return !wj_done(pool, id);
}

static void announce(wj_worker *worker, uint64_t id, bool for_work) {
    wj_lock(&worker->pool->sleep_lock);
    worker->signal = WJ_SIGNAL_NONE;
    worker->nudged = false;
    worker->watching = id;
    if (for_work) {
        worker->next_idle = worker->crew->idle;
        worker->crew->idle = worker;
        worker->listed = true;
        atomic_fetch_add(&worker->crew->sleepers, 1);
    }
    wj_unlock(&worker->pool->sleep_lock);
}

// Under the sleep lock.
static void nap(wj_worker *worker, uint64_t ns) {
    uint64_t deadline = wj_now_ns() + ns;
    while (!worker->nudged &&
           wj_condition_wait_until(&worker->wake, &worker->pool->sleep_lock, deadline))
        continue;
}

void wj_park_idle(wj_worker *worker, uint64_t until) {
    weft_pool *pool = worker->pool;
    wj_crew *crew = worker->crew;
    announce(worker, until, true);
    atomic_fetch_sub(&crew->searchers, 1);
    bool stay_up = (until ? !watch(pool, until) : wj_should_stop(worker, 0)) ||
                   wj_crew_has_work(pool, crew) ||
                   (worker->index == 0 && wj_queue_has_work(&pool->queues[WEFT_JOB_MAIN]));

    wj_lock(&pool->sleep_lock);
    while (!stay_up && worker->signal == WJ_SIGNAL_NONE)
        wj_condition_wait(&worker->wake, &pool->sleep_lock);
    if (worker->signal == WJ_SIGNAL_STANDBY && !stay_up) nap(worker, STANDBY_NS);
    if (worker->signal != WJ_SIGNAL_SEARCH) atomic_fetch_add(&crew->searchers, 1);
    if (worker->signal == WJ_SIGNAL_STANDBY) atomic_store(&crew->standby, false);
    if (worker->listed) unlist(worker);
    worker->watching = 0;
    wj_unlock(&pool->sleep_lock);
}

void wj_park_on(wj_worker *worker, uint64_t id, uint64_t timeout_ns) {
    weft_pool *pool = worker->pool;
    announce(worker, id, false);
    bool unfinished = watch(pool, id);
    atomic_fetch_sub(&worker->crew->members, 1); // Its core is free for another worker.
    if (unfinished && wj_crew_has_work(pool, worker->crew)) wj_wake(pool, worker->crew);
    wj_lock(&pool->sleep_lock);
    if (unfinished) nap(worker, timeout_ns);
    worker->watching = 0;
    wj_unlock(&pool->sleep_lock);
    atomic_fetch_add(&worker->crew->members, 1);
}
