// Choosing where the items of one of the library's loops run.
#include "core/spread.h"

#include "jobs/bridge.h"

enum {
    EAGER_THREADS = 4,     // so that tests on one thread take the parallel algorithms too
    PROFILED_THREADS = 64, // the most that the profiler's report predicts for
};

uint32_t wf_spread_threads(const weft_world *world, uint64_t estimated_ns) {
    if (world->mode == WEFT_MODE_SERIAL || !world->pool) return 1;
    if (world->mode == WEFT_MODE_EAGER)
        return WF_MAX(weft_pool_threads(world->pool), EAGER_THREADS);
    uint32_t useful = wf_useful_threads(estimated_ns);
    if (useful == 1) return 1;
    uint32_t threads = weft_pool_threads(world->pool);
    if (world->probe && world->stepping) threads = WF_MAX(threads, PROFILED_THREADS);
    return WF_MIN(useful, threads);
}

void wf_spread(const weft_world *world, uint32_t count, uint64_t estimated_ns, weft_range_fn *run,
               void *user) {
    if (count == 0) return;
    if (count == 1 || wf_spread_threads(world, estimated_ns) == 1) {
        run(0, count, user);
        return;
    }
    uint32_t threads =
        world->mode == WEFT_MODE_EAGER ? WEFT_MAX_THREADS : wf_useful_threads(estimated_ns);
    if (world->probe && world->stepping)
        world->probe->loop(world->probe, count, threads,
                           WF_MIN(threads, weft_pool_threads(world->pool)), run, user);
    else
        weft_pool_loop_(world->pool, count, 0, threads, run, user);
}
