// What the library tells a profiler. With none measuring, each call here is one branch.
#ifndef WF_CORE_PROBE_H
#define WF_CORE_PROBE_H

#include "core/world.h"

#include <weft/jobs.h>

/// What a thread is doing. The comments name each one's subject.
typedef enum wf_activity {
    WF_IN_STEP,
    WF_IN_PHASE,    // the compiled wf_phase
    WF_IN_DELIVERY, // of the commands and messages that a step starts with
    WF_IN_PLAYBACK, // of commands
    WF_IN_POSTS,    // the wf_channel that they go to, or NULL for work that channels share
    WF_IN_INBOXES,  // the wf_channel whose messages are being sorted by target
    WF_IN_WAIT,     // for stages on other threads
    WF_IN_STAGE,    // its first wf_system, which pays for what the stage's systems share
    WF_IN_CALL,     // the wf_system that runs once or exclusively
    WF_IN_BATCH,    // the wf_system
    WF_IN_LOOP,     // this and the rest are the profiler's own
    WF_IN_RANGE,
    WF_IN_JOB,
    WF_IN_JOIN,
    WF_IN_TIMER,
} wf_activity;

/// An activity under way, on the stack of its thread. The fields are the profiler's.
typedef struct wf_zone {
    wf_activity activity;
    const void *subject;
    uint64_t began_ns, settled_ns, idle_ns;
    struct wf_zone *outer;
    struct wf_worker_log *log;
    struct wf_account *account;
    struct wf_strand *strand;
    struct wf_share *share;
} wf_zone;

/// The schedule owns it. `begin`, `end` and `loop` are called from any of a step's threads.
typedef struct wf_probe {
    void (*begin)(struct wf_probe *probe, wf_zone *zone, wf_activity activity, const void *subject);
    void (*end)(wf_zone *zone, uint32_t amount);
    /// Runs items on `woken` threads, in order if that is 1. A large pool would give them
    /// `threads`, which is 0 if the executor would decide by their cost.
    void (*loop)(struct wf_probe *probe, uint32_t count, uint32_t threads, uint32_t woken,
                 weft_range_fn *run, void *user);
    void (*release)(struct wf_probe *probe);
} wf_probe;

/// Zones nest, and each is charged its own time less that of those inside it. One costs two
/// readings of the clock, so it is for a pass and not for a message. Between steps it is ignored.
WF_INLINE void wf_zone_begin(const weft_world *world, wf_zone *zone, wf_activity activity,
                             const void *subject) {
    wf_probe *probe = world->probe;
    if (WF_UNLIKELY(probe)) probe->begin(probe, zone, activity, subject);
}

/// `amount` is how many messages or rows the zone dealt with.
WF_INLINE void wf_zone_end_counting(const weft_world *world, wf_zone *zone, uint32_t amount) {
    const wf_probe *probe = world->probe;
    if (WF_UNLIKELY(probe)) probe->end(zone, amount);
}

WF_INLINE void wf_zone_end(const weft_world *world, wf_zone *zone) {
    wf_zone_end_counting(world, zone, 0);
}

#endif
