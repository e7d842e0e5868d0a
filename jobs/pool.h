// The pool's private structure, and what its files call in one another.
//
// Locks nest in this order: outside, buffers, then any one of table, queue, start and a watch
// list, then a worker's.
#ifndef WJ_POOL_H
#define WJ_POOL_H

#include "crew.h"

enum { WJ_PLACES = 3, WJ_WATCH_LISTS = 32 };

/// Ready jobs of one place, from threads outside that place. Whoever holds the lock owns the deque.
typedef struct wj_queue {
    wj_deque deque;
    alignas(WJ_LINE) _Atomic bool overflowed; // A ready job found no room in any deque.
    wj_mutex lock;
    uint32_t sweep; // Where the search for such jobs has got to. Under the lock.
} wj_queue;

/// The parked workers that await a job or loop whose id picks this list.
typedef struct wj_watch_list {
    alignas(WJ_LINE) wj_mutex lock;
    wj_worker *first;
} wj_watch_list;

/// The last jobs to touch each declared buffer: a hash table with linear probing.
typedef struct wj_buffers {
    alignas(WJ_LINE) wj_mutex lock;
    struct wj_buffer *entries;
    size_t capacity, count;
} wj_buffers;

struct weft_pool {
    wj_worker *workers; // `slots` of them, then one that threads with no slot share.
    wj_key self;
    _Atomic uint32_t tappers, job_tappers;
    _Atomic bool dismissed, stopping;
    bool hosted;
    _Atomic uint64_t stopwatch; // Runs while timing is on (see stats.c).
    size_t loop_bytes;
    unsigned char *loops;
    uint32_t threads, guests, slots, cores;
    void (*_Atomic tap)(const weft_loop_ *loop); // Set before `tappers` rises.
    const weft_job_tap_ *_Atomic job_tap; // Set before `job_tappers` rises, and never cleared.
    size_t stack_bytes;
    // Of a wait inside a job. A test raises it, to show that none is needed.
    uint64_t first_timeout_ns;
    weft_allocator allocator;
    weft_logger logger;
    wj_thread_settings thread_settings; // The main thread's, when it made the pool.

    wj_crew frame, background;
    wj_queue queues[WJ_PLACES];
    wj_buffers buffers;
    wj_watch_list watch_lists[WJ_WATCH_LISTS];
    alignas(WJ_LINE) wj_tree waiting; // A set of slots: all with a `waits_for`, and maybe others.
    alignas(WJ_LINE) wj_mutex start_lock; // For starting background threads.
    _Atomic uint32_t guests_blocked;      // Threads that have code to run, and found no guest slot.
    alignas(WJ_LINE) wj_mutex outside_lock; // For the slot that threads with no slot share.
    wj_table table;
};

static inline wj_worker *wj_crew_worker(const wj_crew *crew, uint32_t rank) {
    assert(rank < crew->size);
    return &crew->pool->workers[crew->first + rank];
}

// pool.c

/// Logs and returns `status`. With no pool, the message goes to the default logger.
__attribute__((cold, format(WEFT_PRINTF_, 3, 4))) weft_status
wj_fail(const weft_pool *pool, weft_status status, const char *format, ...);
__attribute__((cold)) weft_status wj_fail_null(const weft_pool *pool, const char *function,
                                               const char *argument);
__attribute__((cold)) weft_status wj_fail_handle(const weft_pool *pool, const char *function,
                                                 uint64_t id);
/// Blocks are aligned to a cache line. Releasing NULL does nothing.
void *wj_allocate_zeroed(weft_pool *pool, size_t size);
void wj_release(weft_pool *pool, void *block, size_t size);

// threads.c

extern _Thread_local wj_thread_state wj_this_thread;

/// The calling thread's slot in the pool, or NULL.
static inline wj_worker *wj_self(const weft_pool *pool) {
    wj_worker *worker = wj_this_thread.worker;
    return worker && worker->pool == pool ? worker : wj_key_get(pool->self);
}
/// Makes the slot the calling thread's. False if the C library has no memory for that.
bool wj_try_occupy(wj_worker *worker);
bool wj_worker_start(wj_worker *worker);
/// Returns when every thread but the caller has left the pool for good.
void wj_threads_stop(weft_pool *pool);
/// Gives the caller a guest slot, and waits for one if need be. A caller that only awaits the job
/// `until` gets NULL if that is done first. With 0, it takes the slot of a guest that is idle.
wj_worker *wj_guest_enter(weft_pool *pool, uint64_t until);
/// NULL if no guest slot is free.
wj_worker *wj_guest_try_enter(weft_pool *pool);
void wj_guest_leave(wj_worker *worker);
/// Whether the worker is a guest whose slot another thread is waiting for.
bool wj_guest_should_leave(const wj_worker *worker);
/// False, with an error logged, if there is no pool or the caller is inside one of the pool's
/// callbacks.
bool wj_outside_callbacks(const weft_pool *pool, const char *function);

// wake.c

/// Wakes `count` workers, starting with the sleepers from rank `from` on. Where those are too few
/// it starts background threads, and then turns to the waiters.
void wj_wake_workers(wj_crew *crew, uint32_t from, uint32_t count);
/// Its first part. Returns how many of `count` it found no sleeper for.
uint32_t wj_wake_sleepers(wj_crew *crew, uint32_t from, uint32_t count);
/// Makes the parked waiters from rank `from` on look again for something to run.
void wj_wake_waiters(wj_crew *crew, uint32_t from);
/// Wakes the others that a worker's order names, unless the work has gone.
void wj_wake_share(wj_worker *worker, uint32_t others);
/// Ends the worker's park, or its next one.
void wj_interrupt(wj_worker *worker);
void wj_search_begin(wj_worker *worker);
void wj_search_end(wj_worker *worker);
/// Starts the first background thread, so that a background job is sure to run.
bool wj_background_ensure(weft_pool *pool);

static inline bool wj_any_parked(wj_crew *crew) {
    return atomic_load(&crew->sleepers.root) | atomic_load(&crew->waiters.root) |
           atomic_load(&crew->unstarted);
}

/// Call after storing work for `count` workers with a sequentially consistent store.
static inline void wj_wake(wj_crew *crew, uint32_t from, uint32_t count) {
    if (wj_any_parked(crew) && !atomic_load(&crew->searchers.root))
        wj_wake_workers(crew, from, count);
}

void wj_publish_slow(wj_worker *worker, uint32_t count);

/// wj_wake for work that is in the worker's own deque or loops. It also marks the worker's team.
static inline void wj_publish(wj_worker *worker, uint32_t count) {
    wj_crew *crew = worker->crew;
    if (!(atomic_load(&crew->teams_with_work.root) & worker->team_bit) || wj_any_parked(crew))
        wj_publish_slow(worker, count);
}

static inline void wj_count_awake(wj_crew *crew, int32_t change) {
    if (crew->oversubscribed) atomic_fetch_add(&crew->awake, change);
}

// park.c

/// The state of one period of busy waiting. Starts zeroed.
typedef struct wj_spin {
    uint32_t polls;
    uint64_t began_ns;
} wj_spin;

/// Pauses for a moment. False when it is time to park instead.
bool wj_spin_on(wj_worker *worker, wj_spin *spin);
/// Parks a searcher until there is work, or `until` is done, or with 0 until it should stop.
void wj_park_idle(wj_worker *worker, uint64_t until);
/// Takes the order that another thread has sent, or is about to send.
wj_wake_order wj_await_order(wj_worker *worker);
/// A waiter enters its crew's set, looks once more for something to run, and then parks.
void wj_waiters_enter(wj_worker *worker);
/// Does nothing if it is not in the set. True if it was woken for new work.
bool wj_waiters_leave(wj_worker *worker);
/// Parks a waiter until the job or loop is done, it is interrupted, or the time is up.
void wj_park_on(wj_worker *worker, uint64_t id, uint64_t timeout_ns);
void wj_wake_watchers(weft_pool *pool, uint64_t id);

// teams.c

bool wj_queue_has_work(wj_queue *queue);
bool wj_crew_has_work(const wj_worker *worker);
/// How many more workers the crew's queued jobs and open loops could use.
uint32_t wj_workers_wanted(const wj_worker *worker);

// search.c

/// Runs any work until the job is done, or with 0 until the worker should stop. A guest also
/// returns when it is idle and wj_guest_should_leave.
void wj_work_until(wj_worker *worker, uint64_t until);
bool wj_should_stop(const wj_worker *worker, uint64_t until);

// wait.c

/// Waits for a job or loop, running only what it needs. False if a job would wait for ever.
bool wj_wait_nested(wj_worker *worker, uint64_t id);

// run.c

/// Queues a ready job and wakes somebody for it. Cannot fail.
void wj_enqueue(wj_worker *worker, uint64_t id, weft_job_place place);
/// Runs a job that the worker has claimed, and finishes it. With `hand_on`, one job that became
/// ready may be returned instead of queued.
uint64_t wj_run(wj_worker *worker, wj_job *job, uint64_t state, bool hand_on);
/// Queues a job that has just become ready, or finishes it if it is empty.
void wj_dispatch(wj_worker *worker, wj_job *job, uint64_t state);

// submit.c

/// Gathers any number of prerequisites into the few that an entry holds. Starts zeroed.
typedef struct wj_gather {
    uint64_t ids[WJ_FAN_IN];
    uint32_t count;
} wj_gather;

/// Adds a job unless it is null or done. Takes a reserved entry for every WJ_FAN_IN - 1 added.
void wj_gather_add(wj_worker *worker, wj_gather *gather, uint64_t id);
/// Makes a job from a reserved entry. With no `desc`, it is an empty one.
uint64_t wj_launch(wj_worker *worker, const weft_job_desc *desc, const wj_gather *after);
/// Reserves entries for a job with the descriptor's prerequisites, `more` others and `spare`
/// entries besides, then gathers the descriptor's.
bool wj_prepare(wj_worker *worker, const weft_job_desc *desc, uint64_t more, uint64_t spare,
                wj_gather *after);

static inline bool wj_job_done(const weft_pool *pool, uint64_t id) {
    return !id || wj_job_finished(wj_job_at(&pool->table, id), id);
}

// buffers.c

/// Submits a job that declares buffers. 0 on failure.
uint64_t wj_submit_with_buffers(wj_worker *worker, const weft_job_desc *desc);
void wj_buffers_free(weft_pool *pool);

// scratch.c

/// NULL if memory is short, with nothing logged.
void *wj_scratch_push(wj_worker *worker, size_t size, size_t align);
void wj_scratch_free(wj_worker *worker);

// tap.c

static inline bool wj_jobs_tapped(const weft_pool *pool) {
    return __builtin_expect(atomic_load(&pool->job_tappers) != 0, 0);
}
/// Shows the tap a job that is about to be made. Returns WJ_STATE_TAGGED or 0.
uint64_t wj_tap_submitted(weft_pool *pool, wj_job *job, const weft_job_desc *desc);

// group.c

/// Whether the running code is a group's own, and not that of a job, loop or call inside it.
static inline bool wj_in_group(const wj_worker *worker) {
    return worker->group_depth && worker->group_depth == worker->depth;
}

// stats.c

/// Starts or stops the worker's busy clock, if it is not so already.
void wj_set_busy(wj_worker *worker, bool busy);

static inline bool wj_running(const _Atomic uint64_t *stopwatch) {
    // Pairs with nothing: only statistics.
    return atomic_load_explicit(stopwatch, memory_order_relaxed) & 1;
}

// Relaxed, and pairs with nothing: a counter has one writer, and orders no other memory.
static inline void wj_count(_Atomic uint64_t *counter) {
    uint64_t count = atomic_load_explicit(counter, memory_order_relaxed);
    atomic_store_explicit(counter, count + 1, memory_order_relaxed);
}

#endif
