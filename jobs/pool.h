// The pool's private structure, and what its files call in one another.
//
// Locks nest in this order: outside, buffers, then any one of table, queue and sleep.
#ifndef WJ_POOL_H
#define WJ_POOL_H

#include "bridge.h"
#include "job.h"
#include "os/thread.h"

enum {
    WJ_PLACES = 3,
    WJ_LOOP_DEPTH = 8, // Shared loops that a worker can be inside. Deeper ones run on their caller.
    WJ_SCRATCH_BLOCKS = 32,
};

/// Why a parked worker was woken.
typedef enum wj_signal {
    WJ_SIGNAL_NONE,
    WJ_SIGNAL_LOOK,    // Something it waits for has changed.
    WJ_SIGNAL_SEARCH,  // There is work, and the waker has counted it as a searcher.
    WJ_SIGNAL_STANDBY, // There is work but no free core: search after a nap.
} wj_signal;

typedef weft_mark_ wj_mark;

/// The workers that share one kind of work: frame or background.
typedef struct wj_crew {
    alignas(WJ_LINE) _Atomic uint32_t sleepers; // Parked, or not yet started.
    _Atomic uint32_t used;                      // Slots from `first` that may hold work.
    _Atomic bool standby;                       // A worker is napping, and will then search.
    uint32_t first, lanes;
    weft_job_place place;
    alignas(WJ_LINE) _Atomic uint32_t searchers; // Awake and looking: they make a wake needless.
    _Atomic uint32_t members;
    struct wj_worker *idle; // The last to park, whose cache is warmest. Under the sleep lock.
    uint32_t unstarted;     // Under the sleep lock.
} wj_crew;

/// One slot. Whichever thread is occupied in it owns the plain fields.
typedef struct wj_worker {
    wj_deque deque;

    // Read by thieves, and seldom written.
    alignas(WJ_LINE) weft_pool *pool;
    wj_crew *crew;
    uint32_t index;
    _Atomic uint32_t loops_used; // How many of `loops` have ever been opened.
    unsigned char *loops;

    alignas(WJ_LINE) wj_cache cache;
    uint64_t current; // The job or loop whose callback is running: the parent of what it submits.
    struct weft_scope_ **scope; // The occupied thread's.
    uint32_t depth;             // Callbacks on this thread's stack.
    uint32_t loop_depth;
    uint64_t group;       // The innermost one on this thread's stack (see group.c), or 0.
    uint32_t group_depth; // `depth` in the innermost group's own code, or 0.
    wj_mark scratch;
    _Atomic uint64_t jobs, steals, busy; // Relaxed: only statistics.
    uint64_t walks;
    uint32_t victim;      // Where the last steal succeeded.
    uint32_t patience_ns; // How long to leave other deques alone, after stealing trifles.
    uint64_t steal_after_ns;
    uint32_t turns;
    bool searching;

    // What this thread is held up by, for other waiters to follow (see wait.c).
    alignas(WJ_LINE) _Atomic uint64_t stuck_on;
    _Atomic uint64_t inside[WJ_LOOP_DEPTH];

    // Under the sleep lock.
    alignas(WJ_LINE) wj_condition wake;
    struct wj_worker *next_idle;
    uint64_t watching;
    wj_signal signal;
    bool listed, nudged, started;
    wj_thread thread;

    _Atomic bool occupied;
    struct {
        unsigned char *memory;
        size_t size;
    } blocks[WJ_SCRATCH_BLOCKS];
} wj_worker;

/// Ready jobs from threads outside their place. Whoever holds the lock owns the deque.
typedef struct wj_queue {
    wj_deque deque;
    alignas(WJ_LINE) _Atomic bool overflowed; // A ready job found no room in any queue.
    wj_mutex lock;
    uint32_t sweep; // Where the search for overflowed jobs has got to. Under the lock.
} wj_queue;

/// The last jobs to touch each declared buffer: a hash table with linear probing.
typedef struct wj_buffers {
    alignas(WJ_LINE) wj_mutex lock;
    struct wj_buffer *entries;
    size_t capacity, count;
} wj_buffers;

struct weft_pool {
    wj_worker *workers; // `slots` of them, then one that threads with no slot share.
    wj_key self;
    uint32_t threads, guests, slots, cores;
    size_t loop_bytes, stack_bytes;
    unsigned char *loops;
    bool hosted;
    _Atomic bool dismissed, stopping, background_started;
    _Atomic uint64_t stopwatch; // Runs while timing is on (see stats.c).
    _Atomic uint32_t tappers, job_tappers;
    const weft_job_tap_ *_Atomic job_tap; // Set before `job_tappers` rises, and never cleared.
    void (*_Atomic tap)(const weft_loop_ *loop); // Set before `tappers` rises.
    weft_allocator allocator;
    weft_logger logger;
    wj_thread_settings thread_settings; // The main thread's, when it made the pool.

    wj_crew frame, background;
    wj_queue queues[WJ_PLACES];
    wj_buffers buffers;
    alignas(WJ_LINE) wj_mutex sleep_lock;
    alignas(WJ_LINE) wj_mutex outside_lock;
    wj_table table;
};

// pool.c

/// Logs and returns `status`. With no pool, the message goes to the default logger.
__attribute__((cold, format(printf, 3, 4))) weft_status
wj_fail(const weft_pool *pool, weft_status status, const char *format, ...);
__attribute__((cold)) weft_status wj_fail_null(const weft_pool *pool, const char *function,
                                               const char *argument);
__attribute__((cold)) weft_status wj_fail_handle(const weft_pool *pool, const char *function,
                                                 uint64_t id);
/// Blocks are aligned to a cache line. Releasing NULL does nothing.
void *wj_allocate_zeroed(weft_pool *pool, size_t size);
void wj_release(weft_pool *pool, void *block, size_t size);

// threads.c

static inline wj_worker *wj_self(const weft_pool *pool) {
    return wj_key_get(pool->self);
}
/// Makes the slot the calling thread's. False if the C library has no memory for that.
bool wj_try_occupy(wj_worker *worker);
bool wj_worker_start(wj_worker *worker);
/// Returns when every thread but the caller has left the pool for good.
void wj_threads_stop(weft_pool *pool);
/// Seats the caller as a guest, queueing for a seat if need be. NULL if `until`, which may be 0,
/// is done first.
wj_worker *wj_guest_enter(weft_pool *pool, uint64_t until);
/// NULL if no seat is free.
wj_worker *wj_guest_try_enter(weft_pool *pool);
void wj_guest_leave(wj_worker *worker);
/// False, with an error logged, if there is no pool or the caller is inside one of the pool's
/// callbacks.
bool wj_outside_callbacks(const weft_pool *pool, const char *function);

// sleep.c

/// The state of one spell of busy waiting. Starts zeroed.
typedef struct wj_spin {
    uint32_t polls;
    uint64_t began_ns;
} wj_spin;

/// Pauses for a moment. False when it is time to park instead.
bool wj_spin_on(wj_worker *worker, wj_spin *spin);
void wj_wake_slow(weft_pool *pool, wj_crew *crew, uint32_t count);
/// Call after publishing work with a sequentially consistent store.
static inline void wj_wake(weft_pool *pool, wj_crew *crew) {
    if (atomic_load(&crew->sleepers) && !atomic_load(&crew->searchers)) wj_wake_slow(pool, crew, 1);
}
void wj_wake_worker(wj_worker *worker);
void wj_wake_watchers(weft_pool *pool, uint64_t id);
void wj_search_begin(wj_worker *worker);
void wj_search_end(wj_worker *worker);
/// Parks a searcher until there is work, or `until` is done, or with 0 until it should retire.
void wj_park_idle(wj_worker *worker, uint64_t until);
/// Parks until the job or loop is done, or the time is up.
void wj_park_on(wj_worker *worker, uint64_t id, uint64_t timeout_ns);
/// Starts the first background thread, so that a background job is sure to run.
bool wj_background_ensure(weft_pool *pool);

// search.c

/// Runs any work until the job is done, or with 0 until the worker should retire.
void wj_work_until(wj_worker *worker, uint64_t until);
bool wj_should_stop(const wj_worker *worker, uint64_t until);
bool wj_crew_has_work(weft_pool *pool, wj_crew *crew);
bool wj_queue_has_work(wj_queue *queue);

// wait.c

/// Waits for a job or loop, running only what it needs. False if a job would wait for ever.
bool wj_wait_nested(wj_worker *worker, uint64_t id);

// run.c

/// Queues a ready job and wakes somebody for it. Cannot fail.
void wj_enqueue(wj_worker *worker, uint64_t id, weft_job_place place);
/// Runs a job that the worker has claimed, and finishes it. With `hand_on`, one job that became
/// ready may be returned instead of queued.
uint64_t wj_run(wj_worker *worker, wj_job *job, uint64_t state, bool hand_on);
/// Sends a job that has just become ready on its way.
void wj_dispatch(wj_worker *worker, wj_job *job, uint64_t state);

// submit.c

/// Gathers any number of prerequisites into the few that a record holds. Starts zeroed.
typedef struct wj_gather {
    uint64_t ids[WJ_FAN_IN];
    uint32_t count;
} wj_gather;

/// Adds a job unless it is null or done. Takes a reserved record for every WJ_FAN_IN - 1 added.
void wj_gather_add(wj_worker *worker, wj_gather *gather, uint64_t id);
/// Makes a job from a reserved record. With no `desc`, it is an empty one.
uint64_t wj_launch(wj_worker *worker, const weft_job_desc *desc, const wj_gather *after);
/// Reserves records for a job with the descriptor's prerequisites, `more` others and `spare`
/// records besides, then gathers the descriptor's.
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
    return atomic_load_explicit(stopwatch, memory_order_relaxed) & 1; // Only statistics.
}

// Relaxed, and no read-modify-write: a counter has one writer.
static inline void wj_count(_Atomic uint64_t *counter) {
    uint64_t count = atomic_load_explicit(counter, memory_order_relaxed);
    atomic_store_explicit(counter, count + 1, memory_order_relaxed);
}

#endif
