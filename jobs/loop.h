// A parallel loop, as the workers that might help with it see it.
//
// Each worker owns one loop for each depth of nesting, so opening one allocates nothing and a late
// helper never touches a dead stack frame. A loop has an id like a job's.
#ifndef WJ_LOOP_H
#define WJ_LOOP_H

#include "pool.h"

enum {
    WJ_MAX_LANES = 64,
    // `gate` holds a generation, WJ_WATCHED, and these.
    WJ_GATE_OPEN = 1 << 23,
    WJ_GATE_MEMBERS = WJ_GATE_OPEN - 1,
};

typedef struct wj_loop {
    _Atomic uint64_t gate;
    _Atomic uint64_t parent;
    // Only members read these: joining keeps the loop from being reused.
    weft_range_fn *run;
    void *user;
    uint32_t count, batch;
    uint32_t units; // Batches, or indices if `batch` is 0.
    uint16_t lanes, stride;
    _Atomic uint32_t taken[]; // Units handed out from each lane.
} wj_loop;

static inline wj_loop *wj_loop_of(const wj_worker *owner, uint32_t depth) {
    return (wj_loop *)(owner->loops + depth * owner->pool->loop_bytes);
}

static inline uint64_t wj_loop_id(const wj_worker *owner, uint32_t depth, uint64_t gate) {
    return wj_generation(gate) | WJ_ID_LOOP | (owner->index * WJ_LOOP_DEPTH + depth);
}

static inline wj_loop *wj_loop_at(const weft_pool *pool, uint64_t id) {
    return (wj_loop *)(pool->loops + (id & (WJ_ID_LOOP - 1)) * pool->loop_bytes);
}

/// The id of one of the owner's loops if it takes helpers, else 0.
static inline uint64_t wj_loop_if_open(const wj_worker *owner, uint32_t depth) {
    uint64_t gate = atomic_load(&wj_loop_of(owner, depth)->gate);
    return gate & WJ_GATE_OPEN ? wj_loop_id(owner, depth, gate) : 0;
}

/// Whether a job or a loop is over.
static inline bool wj_done(const weft_pool *pool, uint64_t id) {
    if (!(id & WJ_ID_LOOP)) return wj_job_done(pool, id);
    uint64_t gate = atomic_load(&wj_loop_at(pool, id)->gate);
    return !wj_same_generation(gate, id) || !(gate & WJ_GATE_MEMBERS);
}

/// Runs a whole loop with whatever help comes.
void wj_loop_run(wj_worker *worker, uint32_t count, uint32_t batch, uint32_t threads,
                 weft_range_fn *run, void *user);
/// Joins another worker's loop and works until none of it is left. False if it had closed.
bool wj_loop_help(wj_worker *worker, uint64_t id);

#endif
