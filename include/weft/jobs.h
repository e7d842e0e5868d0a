// The job system: a work-stealing pool, jobs with dependencies, and parallel loops.
//
// Any thread may call any function here unless its comment says otherwise. Jobs and loop bodies
// run in the default floating-point environment, whatever their thread had set.
#ifndef WEFT_JOBS_H
#define WEFT_JOBS_H

#include <weft/base.h>

WEFT_BEGIN_C

#define WEFT_NO_WORKER UINT32_MAX ///< The worker index of a thread that has none.
#define WEFT_MAX_THREADS 1024     ///< The most for each count in weft_pool_desc.
#define WEFT_MAX_JOBS (1u << 22)  ///< Unfinished jobs in one pool, less up to 64 a worker.
#define WEFT_JOB_INLINE 4         ///< The length of the arrays inside weft_job_desc.

typedef struct weft_pool weft_pool;

/// Names a job for as long as its pool lives, however long ago it finished. Zero is null, and
/// counts as done.
typedef struct weft_job {
    uint64_t id;
} weft_job;

typedef void weft_job_fn(void *user);
/// Handles the indices from `begin` up to but not including `end`.
typedef void weft_range_fn(uint32_t begin, uint32_t end, void *user);

typedef struct weft_pool_desc {
    /// Threads that run frame work, the caller included: with 1, none is started, and jobs run
    /// when somebody waits or helps. Default: weft_pool_default_threads().
    uint32_t threads;
    /// The most threads for background jobs. They start when needed, at a lower priority.
    /// Default: half of `threads`, and at least 2.
    uint32_t background_threads;
    /// How many other threads can be inside a wait or a loop at once; any more queue for a turn.
    /// One that is idle in a wait gives its place to one that has code to run. Default: 8.
    uint32_t guest_threads;
    /// How many threads are woken at once. Any more wake one by one, and only while work is left
    /// waiting. Default: weft_pool_default_threads().
    uint32_t cores;
    /// Start no frame threads: up to `threads` - 1 of the host's call weft_pool_join instead.
    bool hosted;
    /// For each thread that the pool starts, rounded up to at least 256 KiB. Default: the system's.
    size_t stack_bytes;
    weft_allocator allocator;
    weft_logger logger;
} weft_pool_desc;

/// The smaller of the calling thread's CPU affinity and the cgroup's CPU quota. At least 1.
WEFT_API uint32_t weft_pool_default_threads(void);

/// The caller becomes the pool's main thread, worker 0. `desc` may be NULL. The pool's threads
/// take the CPU affinity that the caller has at this moment. They block all signals but faults and
/// SIGPROF, and a process that a job starts inherits that mask.
/// NULL if memory or a thread cannot be had, with nothing left behind.
WEFT_API weft_pool *weft_pool_create(const weft_pool_desc *desc);

/// Runs every unfinished job, main-thread ones on the caller, then frees the pool. Only its jobs
/// and joined threads may still be using it. Refused inside a job. NULL is ignored.
WEFT_API void weft_pool_destroy(weft_pool *pool);

/// How many threads run frame work, the main thread included.
WEFT_API uint32_t weft_pool_threads(const weft_pool *pool);

/// The bound on worker indices, for sizing per-worker arrays. Indices run through the frame
/// threads, then the guests, then the background threads.
WEFT_API uint32_t weft_pool_slots(const weft_pool *pool);

/// The calling thread's index, which no other thread has at the same time. Every job and loop
/// body has one, and so has the main thread; elsewhere it is WEFT_NO_WORKER.
WEFT_API uint32_t weft_pool_worker(const weft_pool *pool);

/// Makes the caller a worker of a hosted pool until weft_pool_dismiss or weft_pool_destroy.
/// Fails if the pool is not hosted, is full, or already counts the caller as a worker.
WEFT_API weft_status weft_pool_join(weft_pool *pool);

/// Makes every weft_pool_join return, now and from now on. The pool still works without them.
WEFT_API void weft_pool_dismiss(weft_pool *pool);

/// Runs one ready frame job on the caller, or shares in one loop; on the main thread, its own jobs
/// come first. False if there was nothing to run. Refused inside a job.
WEFT_API bool weft_pool_help(weft_pool *pool);

/// Helps until no job of any kind is unfinished. Refused inside a job.
WEFT_API weft_status weft_pool_drain(weft_pool *pool);

typedef enum weft_job_place {
    WEFT_JOB_FRAME = 0,  ///< Any frame thread, or a thread that waits.
    WEFT_JOB_BACKGROUND, ///< A background thread, so that it may last many frames.
    WEFT_JOB_MAIN,       ///< The main thread, when it waits or helps. In a step, only if awaited.
} weft_job_place;

/// Each inline array may have gaps, and is used together with its list. Nothing here needs to
/// outlive the call but what `user` points at.
typedef struct weft_job_desc {
    /// Give `run` or `range`. With neither, the job is done as soon as its prerequisites are.
    weft_job_fn *run;
    /// Makes the job a parallel loop, as in weft_parallel_for, among the threads of its place.
    weft_range_fn *range;
    uint32_t count, batch;
    void *user;
    weft_job_place place;

    weft_job after[WEFT_JOB_INLINE]; ///< Jobs that must finish first.
    const weft_job *after_list;
    uint32_t after_count;

    /// Buffers that the job touches, each named by one address. It runs after the earlier jobs that
    /// write what it reads, and after those that read or write what it writes.
    const void *reads[WEFT_JOB_INLINE], *writes[WEFT_JOB_INLINE];
    const void *const *read_list, *const *write_list;
    uint32_t read_count, write_count;
} weft_job_desc;

/// Queues a job, and never runs it during the call. Null on failure, with nothing queued.
WEFT_API weft_job weft_job_submit(weft_pool *pool, const weft_job_desc *desc);

/// weft_job_submit for a frame job with no prerequisites.
WEFT_API weft_job weft_job_start(weft_pool *pool, weft_job_fn *run, void *user);

/// A job that is done when all of `jobs` are. Null on failure.
WEFT_API weft_job weft_job_combine(weft_pool *pool, const weft_job *jobs, uint32_t count);

/// Returns when the job is done, running other work meanwhile. Inside a job, a loop body or code
/// that a world calls, that is only the awaited job, its prerequisites and the jobs that those
/// submit, none of which may wait for the caller in turn.
/// WEFT_ERROR_CYCLE if the job cannot finish before the caller does; WEFT_ERROR_HANDLE if it is
/// not this pool's; WEFT_ERROR_LIMIT if nested waits have used up the thread's stack, in which case
/// the job may still run later.
WEFT_API weft_status weft_job_wait(weft_pool *pool, weft_job job);

/// Whether the job is done, and so what it wrote may be read. Never blocks and runs nothing:
/// in a pool of one thread, a loop that polls a frame job must also call weft_pool_help.
/// A handle that is not this pool's is reported, and counts as done.
WEFT_API bool weft_job_done(weft_pool *pool, weft_job job);

/// True if this call kept the job from ever starting. It is then done as soon as its
/// prerequisites are, and the jobs after it still run.
WEFT_API bool weft_job_cancel(weft_pool *pool, weft_job job);

/// Calls `run` on ranges that cover 0 to `count` once, and returns when all have finished. Each
/// starts at a multiple of `batch` and is that long, except the last; with 0 the pool picks the
/// lengths as it goes. From a background job it uses the background threads. It allocates nothing,
/// and fails only on a null argument.
WEFT_API weft_status weft_parallel_for(weft_pool *pool, uint32_t count, uint32_t batch,
                                       weft_range_fn *run, void *user);

typedef struct weft_reduce_desc {
    uint32_t count;
    uint32_t batch;       ///< Default: a length that follows from `count` alone.
    size_t size;          ///< Bytes in one value. Partial values are aligned to 64.
    const void *identity; ///< What each partial value starts as. Default: zeros.
    /// Accumulates one batch into `partial`. Runs in parallel.
    void (*map)(uint32_t begin, uint32_t end, void *partial, void *user);
    /// Accumulates `partial` into `total`. Runs on the caller, in batch order.
    void (*fold)(void *total, const void *partial, void *user);
    void *user;
} weft_reduce_desc;

/// Sets `result` to the identity with each batch folded in, first to last: the same bits at any
/// thread count. On failure `result` is untouched.
WEFT_API weft_status weft_parallel_reduce(weft_pool *pool, const weft_reduce_desc *desc,
                                          void *result);

/// Uninitialised memory from the calling worker's own blocks, which lasts until the calling job or
/// loop body returns. `align` is a power of two, or 0 for 16. NULL on failure, and outside a job or
/// a loop body.
WEFT_API void *weft_pool_scratch(weft_pool *pool, size_t size, size_t align);

/// Totals since the pool was created.
typedef struct weft_worker_info {
    uint64_t jobs;    ///< Jobs run, and loops taken part in.
    uint64_t steals;  ///< How many of those came from another worker.
    uint64_t busy_ns; ///< Time in jobs and loop bodies while timing was on, less their waits.
    uint64_t idle_ns; ///< The rest of the time that timing was on.
} weft_worker_info;

/// Starts or stops the clocks behind `busy_ns` and `idle_ns`. They start off.
WEFT_API void weft_pool_set_timing(weft_pool *pool, bool on);

/// Reads one worker's totals; `worker` is below weft_pool_slots.
WEFT_API weft_status weft_worker_inspect(const weft_pool *pool, uint32_t worker,
                                         weft_worker_info *out);

WEFT_END_C

#endif
