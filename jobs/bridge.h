// What the ECS needs of the job system beyond its public header. It is exported, since the two are
// separate shared libraries, but not installed.
#ifndef WJ_BRIDGE_H
#define WJ_BRIDGE_H

#include <weft/jobs.h>

/// A loop about to start. A tap calls `start` once, with this body or one that wraps it.
typedef struct weft_loop_ {
    weft_pool *pool;
    uint32_t count, batch;
    weft_range_fn *run;
    void *user;
    void (*start)(const struct weft_loop_ *loop, weft_range_fn *run, void *user);
} weft_loop_;

/// Lets the ECS's profiler time the pool's loops, until as many calls have passed NULL.
WEFT_API void weft_pool_tap_(weft_pool *pool, void (*tap)(const weft_loop_ *loop));

/// Calls `run` on this thread, under the rules of a job.
WEFT_API void weft_pool_call_(weft_pool *pool, weft_job_fn *run, void *user);

/// Whether the caller is in one of the pool's jobs or loop bodies.
WEFT_API bool weft_pool_inside_(const weft_pool *pool);

/// The calling thread's own pointer, in which the ECS notes whose code is running. It is
/// NULL as each job or loop body starts, so that none can tell on whose stack it runs.
WEFT_API struct weft_scope_ **weft_thread_scope_(void);

/// A position in a worker's scratch stack.
typedef struct weft_mark_ {
    size_t block, used;
} weft_mark_;

/// The top of the calling worker's scratch stack, which it may put back. Else NULL.
WEFT_API weft_mark_ *weft_pool_top_(const weft_pool *pool);

#endif
