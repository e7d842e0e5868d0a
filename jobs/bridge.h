// What the ECS needs of the job system beyond its public header. It is exported, since the two are
// separate shared libraries, but not installed.
#ifndef WJ_BRIDGE_H
#define WJ_BRIDGE_H

#include <weft/jobs.h>

/// How many sleeping workers one thread wakes. Each of them wakes its share of the rest.
enum { WEFT_WAKE_FAN_OUT_ = 4 };

/// How long an idle worker spins before it sleeps. Waking through the kernel takes tens of
/// microseconds, so a gap of a few times that between two loops is worth spinning through.
enum { WEFT_SPIN_NS_ = 100000 };

/// weft_parallel_for that wakes at most `threads` - 1 workers, or any number if `threads` is 0.
/// Workers that are awake and idle may join besides. With 1, the caller runs it all.
WEFT_API void weft_pool_loop_(weft_pool *pool, uint32_t count, uint32_t batch, uint32_t threads,
                              weft_range_fn *run, void *user);

/// A loop about to start. A tap calls `start` once, with this body or one that wraps it.
typedef struct weft_loop_ {
    weft_pool *pool;
    uint32_t count, batch;
    weft_range_fn *run;
    void *user;
    void (*start)(const struct weft_loop_ *loop, weft_range_fn *run, void *user);
    uint32_t threads; ///< As given to weft_pool_loop_, or 0.
} weft_loop_;

/// Lets the ECS's profiler time the pool's loops, until as many calls have passed NULL.
WEFT_API void weft_pool_tap_(weft_pool *pool, void (*tap)(const weft_loop_ *loop));

/// How the ECS's profiler times jobs. Each is called from any thread.
typedef struct weft_job_tap_ {
    /// Called by the submitter of a job, before it can start. Returns a tag for `run`, or NULL to
    /// leave the job alone, as it must if the job has no function. It must not submit or wait.
    void *(*submitted)(weft_pool *pool, weft_job job, const weft_job_desc *desc);
    /// Called once for each tag, even after the tap was removed, and calls `body(context)`.
    /// If the job was cancelled, `body` is NULL.
    void (*run)(void *tag, weft_job_fn *body, void *context);
    /// Called for each wait for a job, and returns `wait(pool, job)`.
    weft_status (*wait)(weft_pool *pool, weft_job job, weft_status (*wait)(weft_pool *, weft_job));
} weft_job_tap_;

/// Sets the tap, until as many calls have passed NULL. It is the same one each time, and outlives
/// the pool.
WEFT_API void weft_pool_tap_jobs_(weft_pool *pool, const weft_job_tap_ *tap);

/// Calls `run` on this thread, under the rules of a job.
WEFT_API void weft_pool_call_(weft_pool *pool, weft_job_fn *run, void *user);

/// weft_pool_call_ for code that submits jobs and waits for them all. Each of its waits helps with
/// any of those jobs and with what they start, runs no unrelated work, and cannot fail.
WEFT_API void weft_pool_group_(weft_pool *pool, weft_job_fn *run, void *user);

/// Where the caller's loops run: WEFT_JOB_BACKGROUND on a background thread, else WEFT_JOB_FRAME.
WEFT_API weft_job_place weft_pool_place_(const weft_pool *pool);

/// Whether the caller is in one of the pool's jobs or loop bodies.
WEFT_API bool weft_pool_inside_(const weft_pool *pool);

/// The calling thread's own pointer, in which the ECS notes whose code is running. It is
/// NULL as each job or loop body starts, so that none can tell on whose stack it runs. While
/// it is set, the thread waits as it would inside a job.
WEFT_API struct weft_scope_ **weft_thread_scope_(void);

/// A position in a worker's scratch stack.
typedef struct weft_mark_ {
    size_t block, used;
} weft_mark_;

/// The top of the calling worker's scratch stack, which it may put back. Else NULL.
WEFT_API weft_mark_ *weft_pool_top_(const weft_pool *pool);

#endif
