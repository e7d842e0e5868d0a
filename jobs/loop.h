// A parallel loop, as the workers that might help with it see it.
//
// Each worker owns one loop for each depth of nesting, so opening one allocates nothing and a late
// helper never touches a dead stack frame. A loop has an id like a job's.
//
//   unused ──▶ open: takes members ──▶ closed: every unit is claimed ──▶ over: no members
//
// loop.c opens a loop, members.c counts who is in it, and lanes.c shares out its range.
#ifndef WJ_LOOP_H
#define WJ_LOOP_H

#include "pool.h"

enum {
    WJ_MAX_LANES = 64,
    // `gate` holds a generation, WJ_WATCHED, and these.
    WJ_GATE_OPEN = 1 << 23,
    WJ_GATE_MEMBERS = WJ_GATE_OPEN - 1,
};

typedef struct wj_body {
    weft_range_fn *run;
    void *user;
    uint32_t count, batch;
} wj_body;

/// A lane, or a set of WJ_BRANCHES lanes.
typedef struct wj_loop_node {
    alignas(WJ_LINE) _Atomic uint64_t taken; // A lane's counter.
    _Atomic uint32_t empty_lanes;            // A set's bit for each lane.
    _Atomic uint32_t members;
} wj_loop_node;

typedef struct wj_loop {
    _Atomic uint64_t gate;
    _Atomic uint64_t parent;
    // Only members read the plain fields: joining keeps the loop from being reused.
    wj_body body;
    uint32_t units;          // Batches, or indices if `batch` is 0.
    _Atomic uint16_t wanted; // How many members are worth waking, with the owner.
    uint8_t lanes;
    bool packed; // The counters are in `packed_taken`, whose first two share the gate's line.
    _Atomic uint64_t packed_taken[WJ_BRANCHES];
    _Atomic uint32_t empty_sets;
    wj_loop_node nodes[]; // As many lanes as the crew has, and then their sets.
} wj_loop;

static_assert(WJ_MAX_LANES <= WJ_BRANCHES * WJ_BRANCHES, "one word has a bit for each set");

/// How many sets so many lanes are in. A few lanes need none.
static inline uint32_t wj_lane_sets(uint32_t lanes) {
    return lanes > WJ_BRANCHES ? (lanes + WJ_BRANCHES - 1) / WJ_BRANCHES : 0;
}

static inline wj_loop_node *wj_lane_set(const wj_crew *crew, wj_loop *loop, uint32_t set) {
    assert(set < wj_lane_sets(crew->lanes));
    return &loop->nodes[crew->lanes + set];
}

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

/// What a lane's counter holds above its count.
static inline uint32_t wj_counter_tag(uint64_t id) {
    return (uint32_t)(id / WJ_GENERATION);
}

static inline uint32_t wj_first_lane(const wj_worker *worker, uint32_t lanes) {
    return worker->position < lanes ? worker->position : worker->position % lanes;
}

/// For a member that has seen every unit claimed.
static inline void wj_loop_close(wj_loop *loop) {
    if (atomic_load(&loop->gate) & WJ_GATE_OPEN)
        atomic_fetch_and(&loop->gate, ~(uint64_t)WJ_GATE_OPEN);
}

/// Calls the body for the units from `first` up to but not including `last`.
static inline void wj_body_run(wj_worker *worker, const wj_body *body, uint32_t first,
                               uint32_t last) {
    assert(first < last && worker->depth);
    wj_mark scratch = worker->scratch;
    if (!body->batch) {
        body->run(first, last, body->user);
        worker->scratch = scratch;
        return;
    }
    for (uint32_t unit = first; unit < last; unit++) {
        uint32_t begin = unit * body->batch, rest = body->count - begin;
        body->run(begin, begin + (rest < body->batch ? rest : body->batch), body->user);
        worker->scratch = scratch;
    }
}

// loop.c

/// Runs a whole loop with whatever help comes. `threads` is as for weft_pool_loop_.
void wj_loop_run(wj_worker *worker, uint32_t count, uint32_t batch, uint32_t threads,
                 weft_range_fn *run, void *user);
/// Joins another worker's loop and works until none of it is left. False if it could not join.
bool wj_loop_help(wj_worker *worker, uint64_t id);

// members.c

/// False if the loop has closed, or if the caller should try again.
bool wj_members_enter(const wj_worker *worker, wj_loop *loop, uint64_t id);
/// Closes the loop and leaves it. For the owner, true if the loop is thereby over.
bool wj_members_leave(const wj_worker *worker, wj_loop *loop, uint64_t id, bool owner);
/// How many members an open loop is short of. Anybody in the crew may ask.
uint32_t wj_members_missing(const wj_crew *crew, wj_loop *loop);

// lanes.c

/// A new id for the worker's next unused loop. The gate is not yet changed.
uint64_t wj_loop_next_id(wj_worker *worker);
/// Marks every lane as having work, before a loop that has sets opens.
void wj_lane_sets_reset(const wj_crew *crew, wj_loop *loop, uint32_t lanes);
/// Runs units as a member, until all have been claimed. The owner of a packed loop opens it with
/// the first unit of its lane claimed, which saves an exchange on the line that helpers want.
void wj_lanes_run(wj_worker *worker, wj_loop *loop, uint64_t id, bool owner);

#endif
