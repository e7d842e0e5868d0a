// The one way in which the library's own passes run a parallel loop.
//
//   the world                           wf_spread_threads          wf_spread runs the items
//   WEFT_MODE_SERIAL                    1                          here, in order
//   WEFT_MODE_EAGER                     at least 4                 on the pool
//   too little work for two threads     1                          here, in order
//   the profiler measures               as with a large pool       timed, on the threads there are
//   otherwise                           what the work can use      on that many threads
//
// Both calls work on the stepping thread, in a stage's job, in another loop and between steps.
#ifndef WF_CORE_SPREAD_H
#define WF_CORE_SPREAD_H

#include "core/probe.h"

/// Waking a parked thread takes about 14 microseconds, so each thread must get this much work.
enum { WF_THREAD_WORK_NS = 10000 };

/// How many threads work of this length can use, in a pool that has enough. At least 1.
WF_INLINE uint32_t wf_useful_threads(uint64_t ns) {
    return (uint32_t)WF_MIN(WF_MAX(ns / WF_THREAD_WORK_NS, 1), WEFT_MAX_THREADS);
}

/// How many threads to plan for, given an estimate of the work's time on one: 1 means take the
/// direct algorithm. A prediction is made from a profile on few threads, so the answer may be more
/// than the pool has. It must never affect a result, and is no bound on worker indices.
uint32_t wf_spread_threads(const weft_world *world, uint64_t estimated_ns);

/// Calls `run` on ranges that cover 0 to `count` once, and returns when all are done. It cannot
/// fail. An item is the least that a thread can take, so make several for each thread planned for.
/// `run` may be called directly: it cannot rely on a scope, a worker index or scratch memory.
void wf_spread(const weft_world *world, uint32_t count, uint64_t estimated_ns, weft_range_fn *run,
               void *user);

#endif
