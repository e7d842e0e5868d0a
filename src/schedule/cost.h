// Measured estimates of work, by which the executor chooses where to run it. They never affect a
// result. The profiler's model of the executor (profile/graph.c) applies the same limits.
#ifndef WF_SCHEDULE_COST_H
#define WF_SCHEDULE_COST_H

#include "core/spread.h"
#include "store/store.h"

enum {
    // A stage with less work than two threads need stays on the thread that reaches it.
    WF_CHEAP_STAGE_NS = 2 * WF_THREAD_WORK_NS,
    // Cheap stages that need nothing from each other are shared out once they add up to this.
    WF_COSTLY_WAVE_NS = 100000,
};

typedef struct wf_cost {
    uint64_t ns; // the lesser of the last two measurements, so one interruption spreads nothing
    uint64_t last_ns;
    uint64_t peak_ns;  // falls slowly, so work that is heavy only now and then keeps its threads
    uint32_t entities; // in the world when it was measured
} wf_cost;

#define WF_UNKNOWN_COST ((wf_cost){1000000000, 1000000000, 0, 0})

WF_INLINE void wf_cost_note(const weft_world *world, wf_cost *cost, uint64_t ns) {
    enum { PEAK_FALL = 16 };
    *cost = (wf_cost){WF_MIN(ns, cost->last_ns), ns,
                      WF_MAX(ns, cost->peak_ns - cost->peak_ns / PEAK_FALL),
                      wf_store_of(world)->table.alive};
}

/// False if the mode ignores costs, or the world has doubled since the measurement.
WF_INLINE bool wf_cost_applies(const weft_world *world, const wf_cost *cost) {
    return world->mode != WEFT_MODE_EAGER &&
           wf_store_of(world)->table.alive / 2 <= cost->entities + WEFT_CHUNK_ROWS;
}

WF_INLINE bool wf_worth_spreading(const weft_world *world, const wf_cost *cost, uint64_t cheap_ns) {
    return cost->ns >= cheap_ns || !wf_cost_applies(world, cost);
}

/// How many threads to wake for work that is to be spread.
WF_INLINE uint32_t wf_cost_threads(const weft_world *world, const wf_cost *cost) {
    if (!wf_cost_applies(world, cost)) return WEFT_MAX_THREADS;
    return WF_MAX(wf_useful_threads(WF_MAX(cost->ns, cost->peak_ns)), 2);
}

/// A phase with less work than this is not worth waking a thread for.
WF_INLINE uint64_t wf_cheap_phase_ns(uint32_t systems) {
    enum { PHASE_NS = 25000, SYSTEM_NS = 500 };
    return PHASE_NS + (uint64_t)SYSTEM_NS * systems;
}

#endif
