// Parallel-for: opening a loop, and taking part in one.
#include "loop.h"

#include "callback.h"

enum {
    // Lanes this short have their counters side by side: fetching more lines would cost more than
    // sharing one.
    SHORT_LANE = 2,
    QUIET_POLLS = 16, // Most loops end this soon, and a walk would only slow their members.
};

// Works as a member, then leaves. For the owner, true if the loop is over.
static bool take_part(wj_worker *worker, wj_loop *loop, uint64_t id, bool owner) {
    // Release: pairs with the loads in walk.c that ask who holds a loop up.
    _Atomic uint64_t *inside = &worker->inside[worker->loop_depth++];
    atomic_store_explicit(inside, id, memory_order_release);
    wj_callback saved = wj_callback_enter(worker, id);
    wj_lanes_run(worker, loop, id, owner);
    wj_callback_leave(worker, &saved);
    wj_count(&worker->jobs);
    atomic_store_explicit(inside, 0, memory_order_release);
    worker->loop_depth--;
    return wj_members_leave(worker, loop, id, owner);
}

bool wj_loop_help(wj_worker *worker, uint64_t id) {
    wj_loop *loop = wj_loop_at(worker->pool, id);
    if (worker->loop_depth == WJ_LOOP_DEPTH || !wj_members_enter(worker, loop, id)) return false;
    wj_search_end(worker); // After entering, so that it is not counted as missing.
    wj_count(&worker->steals);
    take_part(worker, loop, id, false);
    return true;
}

static uint32_t members_wanted(wj_crew *crew, uint32_t units, uint32_t limit) {
    uint32_t used = atomic_load(&crew->used), wanted = used > crew->threads ? used : crew->threads;
    if (limit && wanted > limit) wanted = limit;
    return wanted < units ? wanted : units;
}

static void run_shared(wj_worker *worker, const wj_body *body, uint32_t units, uint32_t threads) {
    wj_crew *crew = worker->crew;
    uint32_t depth = worker->loop_depth, wanted = members_wanted(crew, units, threads);
    if (atomic_load(&worker->loops_used) <= depth) atomic_store(&worker->loops_used, depth + 1);

    wj_loop *loop = wj_loop_of(worker, depth);
    uint64_t id = wj_loop_next_id(worker);
    uint32_t lanes = wanted < crew->lanes ? wanted : crew->lanes;
    assert(lanes >= 2 && lanes <= units);
    bool packed = lanes <= WJ_BRANCHES && units <= lanes * SHORT_LANE;
    uint32_t own_lane = wj_first_lane(worker, lanes);
    uint64_t one_taken = (uint64_t)wj_counter_tag(id) << 32 | 1;
    if (wj_lane_sets(lanes)) wj_lane_sets_reset(crew, loop, lanes);

    // Idle workers poll this line, so it is written in one burst, and not read first.
    loop->body = *body;
    loop->units = units;
    loop->lanes = (uint8_t)lanes;
    loop->packed = packed;
    // Both relaxed: published by the store that opens the gate.
    if (packed)
        atomic_store_explicit(&loop->packed_taken[own_lane], one_taken, memory_order_relaxed);
    atomic_store_explicit(&loop->wanted, (uint16_t)wanted, memory_order_relaxed);
    // Release: pairs with the load in walk.c, which then also sees that the last loop here is over.
    atomic_store_explicit(&loop->parent, worker->current, memory_order_release);
    atomic_store(&loop->gate, wj_generation(id) | WJ_GATE_OPEN | 1);
    wj_publish(worker, wanted - 1);

    if (take_part(worker, loop, id, true)) return;
    for (uint32_t polls = 0; polls < QUIET_POLLS; polls++) {
        wj_cpu_pause();
        if (!(atomic_load(&loop->gate) & WJ_GATE_MEMBERS)) return;
    }
    worker->loop_depth++; // What runs during the wait must not reuse this loop.
    wj_wait_nested(worker, id);
    worker->loop_depth--;
}

static void run_loop(wj_worker *worker, uint32_t count, uint32_t batch, uint32_t threads,
                     weft_range_fn *run, void *user) {
    const wj_body body = {run, user, count, batch};
    uint32_t units = batch ? (count - 1) / batch + 1 : count;
    if (units > 1 && threads != 1 && worker->crew->lanes > 1 &&
        worker->loop_depth < WJ_LOOP_DEPTH) {
        run_shared(worker, &body, units, threads);
        return;
    }
    wj_callback saved = wj_callback_enter(worker, worker->current);
    wj_body_run(worker, &body, 0, units);
    wj_callback_leave(worker, &saved);
    wj_count(&worker->jobs);
}

static void start_tapped(const weft_loop_ *loop, weft_range_fn *run, void *user) {
    run_loop(wj_self(loop->pool), loop->count, loop->batch, loop->threads, run, user);
}

void wj_loop_run(wj_worker *worker, uint32_t count, uint32_t batch, uint32_t threads,
                 weft_range_fn *run, void *user) {
    weft_pool *pool = worker->pool;
    if (!count) return;
    if (__builtin_expect(atomic_load(&pool->tappers) == 0, 1)) {
        run_loop(worker, count, batch, threads, run, user);
        return;
    }
    void (*tap)(const weft_loop_ *) = atomic_load(&pool->tap);
    tap(&(weft_loop_){pool, count, batch, run, user, start_tapped, threads});
}

static void run_on_caller(weft_pool *pool, uint32_t count, uint32_t batch, uint32_t threads,
                          weft_range_fn *run, void *user) {
    wj_worker *self = wj_self(pool);
    wj_worker *worker = self ? self : wj_guest_enter(pool, 0);
    wj_loop_run(worker, count, batch, threads, run, user);
    if (!self) wj_guest_leave(worker);
}

void weft_pool_loop_(weft_pool *pool, uint32_t count, uint32_t batch, uint32_t threads,
                     weft_range_fn *run, void *user) {
    if (!pool || !run)
        wj_fail_null(pool, __func__, pool ? "run" : "pool");
    else
        run_on_caller(pool, count, batch, threads, run, user);
}

weft_status weft_parallel_for(weft_pool *pool, uint32_t count, uint32_t batch, weft_range_fn *run,
                              void *user) {
    if (!pool || !run) return wj_fail_null(pool, __func__, pool ? "run" : "pool");
    run_on_caller(pool, count, batch, 0, run, user);
    return WEFT_OK;
}
