// Parallel-for.
//
// The range is laid out as one lane for each thread, and a worker starts on the lane that its index
// picks, so data tends to stay with one core from frame to frame. Nothing is handed out in advance:
// members claim a little at a time, and move on to the other lanes when theirs is empty.
#include "loop.h"

#include "callback.h"

enum {
    // A claim is a quarter of what is left in the lane, so that all members finish together,
    SHARE_OF_REST = 4,
    // but at most this part of the lane, in case the cost is uneven,
    LARGEST_SHARE = 16,
    // and at least this part, so that a lane takes a few dozen claims however long it is.
    SMALLEST_SHARE = 1024,
    // Lanes this short have their counters side by side: fetching more lines would cost more than
    // sharing one.
    SHORT_LANE = 2,
    COUNTERS_PER_LINE = WJ_LINE / sizeof(uint32_t),
};

typedef struct body {
    weft_range_fn *run;
    void *user;
    uint32_t count, batch;
} body;

static void run_units(wj_worker *worker, const body *work, uint32_t first, uint32_t last) {
    wj_mark scratch = worker->scratch;
    if (!work->batch) {
        work->run(first, last, work->user);
        worker->scratch = scratch;
        return;
    }
    for (uint32_t unit = first; unit < last; unit++) {
        uint32_t begin = unit * work->batch, rest = work->count - begin;
        work->run(begin, begin + (rest < work->batch ? rest : work->batch), work->user);
        worker->scratch = scratch;
    }
}

static uint32_t claim_size(uint32_t length, uint32_t rest) {
    uint32_t size = rest / SHARE_OF_REST;
    if (size > length / LARGEST_SHARE) size = length / LARGEST_SHARE;
    if (size <= length / SMALLEST_SHARE) size = length / SMALLEST_SHARE + 1;
    return size < rest ? size : rest;
}

static _Atomic uint32_t *lane_counter(wj_loop *loop, uint32_t lane, uint32_t stride) {
    return &loop->taken[stride == 1 ? lane : (lane + 1) * stride];
}

// The counters are relaxed: they only share out indices, and the gate orders everything else.
static void drain_lanes(wj_worker *worker, wj_loop *loop) {
    const body work = {loop->run, loop->user, loop->count, loop->batch};
    const uint32_t lanes = loop->lanes, stride = loop->stride;
    const uint32_t even = loop->units / lanes, longer = loop->units % lanes;
    uint32_t rank = worker->index - worker->crew->first;
    uint32_t lane = rank < worker->pool->threads ? rank % lanes : 0;
    for (uint32_t left = lanes; left; left--, lane = lane + 1 < lanes ? lane + 1 : 0) {
        uint32_t start = lane * even + (lane < longer ? lane : longer);
        uint32_t length = even + (lane < longer);
        _Atomic uint32_t *counter = lane_counter(loop, lane, stride);
        uint32_t taken = atomic_load_explicit(counter, memory_order_relaxed);
        while (taken < length) {
            uint32_t end = taken + claim_size(length, length - taken);
            if (!atomic_compare_exchange_weak_explicit(counter, &taken, end, memory_order_relaxed,
                                                       memory_order_relaxed))
                continue;
            run_units(worker, &work, start + taken, start + end);
            taken = end;
        }
        if (!(atomic_load(&loop->gate) & WJ_GATE_OPEN)) return;
    }
}

// Works as a counted member, then leaves. Whoever leaves has seen every lane empty, and so closes
// the gate. True for the last one out.
static bool take_part(wj_worker *worker, wj_loop *loop, uint64_t id) {
    // Release: pairs with the loads in wait.c that ask who holds a loop up.
    _Atomic uint64_t *inside = &worker->inside[worker->loop_depth++];
    atomic_store_explicit(inside, id, memory_order_release);
    wj_callback saved = wj_callback_enter(worker, id);
    drain_lanes(worker, loop);
    wj_callback_leave(worker, &saved);
    wj_count(&worker->jobs);
    atomic_store_explicit(inside, 0, memory_order_release);
    worker->loop_depth--;

    // Members finish together, so only closing may have to be tried again.
    uint64_t gate = atomic_load(&loop->gate);
    while ((gate & WJ_GATE_OPEN) &&
           !atomic_compare_exchange_weak(&loop->gate, &gate, gate - WJ_GATE_OPEN - 1))
        continue;
    if (!(gate & WJ_GATE_OPEN)) gate = atomic_fetch_sub(&loop->gate, 1);
    if ((gate & WJ_GATE_MEMBERS) != 1) return false;
    if (gate & WJ_WATCHED) wj_wake_watchers(worker->pool, id);
    return true;
}

bool wj_loop_help(wj_worker *worker, uint64_t id) {
    if (worker->loop_depth == WJ_LOOP_DEPTH) return false;
    wj_loop *loop = wj_loop_at(worker->pool, id);
    uint64_t gate = atomic_load(&loop->gate);
    do {
        if (!wj_same_generation(gate, id) || !(gate & WJ_GATE_OPEN)) return false;
    } while (!atomic_compare_exchange_weak(&loop->gate, &gate, gate + 1));
    wj_search_end(worker);
    wj_count(&worker->steals);
    take_part(worker, loop, id);
    return true;
}

static void run_shared(wj_worker *worker, const body *work, uint32_t units) {
    uint32_t depth = worker->loop_depth;
    wj_loop *loop = wj_loop_of(worker, depth);
    uint32_t lanes = units < worker->crew->lanes ? units : worker->crew->lanes;
    uint32_t stride = units <= lanes * SHORT_LANE ? 1 : COUNTERS_PER_LINE;
    uint64_t generation = wj_generation(atomic_load(&loop->gate)) + WJ_GENERATION;
    uint64_t id = wj_loop_id(worker, depth, generation);
    if (atomic_load(&worker->loops_used) <= depth) atomic_store(&worker->loops_used, depth + 1);

    for (uint32_t lane = 0; lane < lanes; lane++) // Published by the store to the gate.
        atomic_store_explicit(lane_counter(loop, lane, stride), 0, memory_order_relaxed);
    loop->run = work->run;
    loop->user = work->user;
    loop->count = work->count;
    loop->batch = work->batch;
    loop->units = units;
    loop->lanes = (uint16_t)lanes;
    loop->stride = (uint16_t)stride;
    // Release: whoever reads this parent also sees that the last loop here is over.
    atomic_store_explicit(&loop->parent, worker->current, memory_order_release);
    atomic_store(&loop->gate, generation | WJ_GATE_OPEN | 1);
    wj_wake(worker->pool, worker->crew);

    if (take_part(worker, loop, id)) return;
    worker->loop_depth++; // What runs during the wait must not reuse this loop.
    wj_wait_nested(worker, id);
    worker->loop_depth--;
}

static void run_loop(wj_worker *worker, uint32_t count, uint32_t batch, uint32_t threads,
                     weft_range_fn *run, void *user) {
    const body work = {run, user, count, batch};
    uint32_t units = batch ? (count - 1) / batch + 1 : count;
    if (units > 1 && threads != 1 && worker->crew->lanes > 1 &&
        worker->loop_depth < WJ_LOOP_DEPTH) {
        run_shared(worker, &work, units);
        return;
    }
    wj_callback saved = wj_callback_enter(worker, worker->current);
    run_units(worker, &work, 0, units);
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
