// What the executor tells a profiler. With none attached, each call here is one branch.
#ifndef WF_SCHEDULE_PROBE_H
#define WF_SCHEDULE_PROBE_H

#include "schedule/schedule.h"

/// What a thread is doing. The comments name each one's subject.
typedef enum wf_activity {
    WF_IN_STEP,
    WF_IN_PHASE,    // the compiled wf_phase
    WF_IN_DELIVERY, // of the commands and messages that a step starts with
    WF_IN_PLAYBACK, // of commands and posts
    WF_IN_WAIT,     // for stages on other threads
    WF_IN_STAGE,    // its first wf_system, which pays for what the stage's systems share
    WF_IN_CALL,     // the wf_system that runs once or exclusively
    WF_IN_BATCH,    // the wf_system
    WF_IN_LOOP,     // this and the next are the profiler's own
    WF_IN_RANGE,
} wf_activity;

/// An activity under way, on the stack of its thread. The fields are the profiler's.
typedef struct wf_zone {
    wf_activity activity;
    const void *subject;
    uint64_t began_ns, inner_ns;
    struct wf_zone *outer;
    struct wf_worker_log *log;
    struct wf_account *account;
    struct wf_share *share;
} wf_zone;

/// The schedule owns it. `begin`, `end` and `loop` are called from any of a step's threads.
typedef struct wf_probe {
    void (*begin)(struct wf_probe *probe, wf_zone *zone, wf_activity activity, const void *subject);
    void (*end)(wf_zone *zone, uint32_t rows);
    /// Runs items that could go to any threads: on the pool if `spread`, else in order on this one.
    void (*loop)(struct wf_probe *probe, uint32_t count, bool spread, weft_range_fn *run,
                 void *user);
    void (*release)(struct wf_probe *probe);
} wf_probe;

WF_INLINE void wf_zone_begin(const weft_world *world, wf_zone *zone, wf_activity activity,
                             const void *subject) {
    wf_probe *probe = world->schedule->probe;
    if (WF_UNLIKELY(probe)) probe->begin(probe, zone, activity, subject);
}

WF_INLINE void wf_zone_end(const weft_world *world, wf_zone *zone) {
    const wf_probe *probe = world->schedule->probe;
    if (WF_UNLIKELY(probe)) probe->end(zone, 0);
}

/// Runs items on this thread, and lets the profiler know if others could have shared them.
WF_INLINE void wf_loop_here(const weft_world *world, uint32_t count, bool shareable,
                            weft_range_fn *run, void *user) {
    wf_probe *probe = world->schedule->probe;
    if (WF_UNLIKELY(probe) && shareable)
        probe->loop(probe, count, false, run, user);
    else
        run(0, count, user);
}

/// weft_parallel_for, with each item timed if the profiler measures.
WF_INLINE void wf_loop_spread(const weft_world *world, uint32_t count, uint32_t batch,
                              weft_range_fn *run, void *user) {
    wf_probe *probe = world->schedule->probe;
    if (WF_UNLIKELY(probe))
        probe->loop(probe, count, true, run, user);
    else
        (void)weft_parallel_for(world->pool, count, batch, run, user);
}

#endif
