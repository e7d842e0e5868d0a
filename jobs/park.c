// Spinning and parking. wake.c is the other half, and describes the protocol.
//
// Each worker parks on a lock and a condition of its own. Two things end a park:
//
//   an order       from the one thread that took the worker out of `sleepers`
//   an interrupt   from anybody: the awaited job is done, a main-thread job is ready, or the pool
//                  stops
//
// Whoever takes a worker out of `sleepers` counts it as a searcher again: a waker, or the worker.
#include "loop.h"
#include "os/clock.h"

enum {
    POLLS_PER_CLOCK = 32,
    YIELD_AFTER_NS = 20000, // By now the awaited thread may need this thread's core.
    STANDBY_NS = 1000000,   // How long work may wait for a thread beyond the core count.
};

bool wj_spin_on(wj_worker *worker, wj_spin *spin) {
    wj_cpu_pause();
    if (++spin->polls % POLLS_PER_CLOCK) return true;
    wj_crew *crew = worker->crew;
    if (crew->oversubscribed && atomic_load(&crew->awake) > (int32_t)crew->pool->cores)
        return false;
    uint64_t now = wj_now_ns();
    if (!spin->began_ns) spin->began_ns = now;
    if (now - spin->began_ns > YIELD_AFTER_NS) wj_thread_yield();
    return now - spin->began_ns < WEFT_SPIN_NS_;
}

static wj_watch_list *watch_list(weft_pool *pool, uint64_t id) {
    return &pool->watch_lists[(id ^ id / WJ_LOOP_DEPTH) % WJ_WATCH_LISTS];
}

// Asks whoever finishes the job or loop to interrupt the worker. False if it is done already.
static bool watch(wj_worker *worker, uint64_t id) {
    weft_pool *pool = worker->pool;
    wj_watch_list *list = watch_list(pool, id);
    wj_lock(&list->lock);
    assert(!worker->watching);
    worker->watching = id;
    worker->next_watcher = list->first;
    list->first = worker;
    wj_unlock(&list->lock);

    _Atomic uint64_t *word =
        id & WJ_ID_LOOP ? &wj_loop_at(pool, id)->gate : &wj_job_at(&pool->table, id)->link;
    uint64_t old = atomic_load(word);
    while (wj_same_generation(old, id) &&
           !atomic_compare_exchange_weak(word, &old, old | WJ_WATCHED))
        continue;
    return !wj_done(pool, id);
}

static void stop_watching(wj_worker *worker, uint64_t id) {
    wj_watch_list *list = watch_list(worker->pool, id);
    wj_lock(&list->lock);
    wj_worker **link = &list->first;
    while (*link != worker) link = &(*link)->next_watcher;
    *link = worker->next_watcher;
    worker->watching = 0;
    wj_unlock(&list->lock);
}

// The last one is interrupted outside the lock, which it needs as soon as it wakes.
void wj_wake_watchers(weft_pool *pool, uint64_t id) {
    wj_watch_list *list = watch_list(pool, id);
    wj_worker *last = NULL;
    wj_lock(&list->lock);
    for (wj_worker *worker = list->first; worker; worker = worker->next_watcher) {
        if (worker->watching != id) continue;
        if (last) wj_interrupt(last);
        last = worker;
    }
    wj_unlock(&list->lock);
    if (last) wj_interrupt(last);
}

static void sleep_unless_interrupted(wj_worker *worker, uint64_t ns) {
    uint64_t deadline = wj_now_ns() + ns;
    wj_lock(&worker->lock);
    while (!worker->interrupted && wj_condition_wait_until(&worker->wake, &worker->lock, deadline))
        continue;
    worker->interrupted = false;
    wj_unlock(&worker->lock);
}

// Returns whether an interrupt had come.
static bool sleep_until_woken(wj_worker *worker) {
    wj_lock(&worker->lock);
    while (worker->order.kind == WJ_WAKE_NONE && !worker->interrupted)
        wj_condition_wait(&worker->wake, &worker->lock);
    bool interrupted = worker->interrupted;
    worker->interrupted = false;
    wj_unlock(&worker->lock);
    return interrupted;
}

wj_wake_order wj_await_order(wj_worker *worker) {
    wj_lock(&worker->lock);
    while (worker->order.kind == WJ_WAKE_NONE) wj_condition_wait(&worker->wake, &worker->lock);
    wj_wake_order order = worker->order;
    worker->order = (wj_wake_order){0};
    wj_unlock(&worker->lock);
    return order;
}

void wj_park_idle(wj_worker *worker, uint64_t until) {
    assert(worker->searching && !worker->depth);
    wj_crew *crew = worker->crew;
    wj_count_awake(crew, -1);
    wj_tree_add(&crew->sleepers, worker->rank);
    wj_tree_decrease(&crew->searchers, worker->position);
    bool needed = (until ? !watch(worker, until) : wj_should_stop(worker, 0)) ||
                  wj_crew_has_work(worker) ||
                  (worker->index == 0 && wj_queue_has_work(&worker->pool->queues[WEFT_JOB_MAIN]));
    if (!needed) needed = sleep_until_woken(worker);

    wj_wake_order order = {0};
    if (!wj_tree_remove(&crew->sleepers, worker->rank).removed) order = wj_await_order(worker);
    if (order.kind == WJ_WAKE_STANDBY && !needed) sleep_unless_interrupted(worker, STANDBY_NS);
    if (order.kind != WJ_WAKE_SEARCH) {
        wj_count_awake(crew, 1);
        wj_tree_increase(&crew->searchers, worker->position);
    }
    if (order.kind == WJ_WAKE_STANDBY) atomic_store(&crew->standby, false);
    if (until) stop_watching(worker, until);
    wj_wake_share(worker, order.others);
}

void wj_waiters_enter(wj_worker *worker) {
    assert(!worker->in_waiters);
    worker->in_waiters = true;
    wj_tree_add(&worker->crew->waiters, worker->rank);
}

// A waker cannot tell which waiter may run its work. So it wakes the first, and each the next.
bool wj_waiters_leave(wj_worker *worker) {
    if (!worker->in_waiters) return false;
    worker->in_waiters = false;
    if (wj_tree_remove(&worker->crew->waiters, worker->rank).removed) return false;
    wj_wake_waiters(worker->crew, worker->rank + 1);
    return true;
}

void wj_park_on(wj_worker *worker, uint64_t id, uint64_t timeout_ns) {
    assert(worker->in_waiters && !worker->searching);
    wj_crew *crew = worker->crew;
    if (watch(worker, id)) {
        wj_count_awake(crew, -1);
        // Its core is free for a worker that had to stay asleep.
        if (crew->oversubscribed && !atomic_load(&crew->searchers.root))
            wj_wake_sleepers(crew, worker->rank + 1, wj_workers_wanted(worker));
        sleep_unless_interrupted(worker, timeout_ns);
        wj_count_awake(crew, 1);
    }
    stop_watching(worker, id);
}
