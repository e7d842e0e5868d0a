// Running the ECS's code on the calling thread under the rules of a job.
//
// A group is a loop that never opens and has one member. That gives it an id, which the jobs that
// it submits have as their parent, so its waits can tell them from all others.
#include "callback.h"
#include "loop.h"

// A call inside a group is not part of it: the group does not wait for what the call submits.
static uint64_t parent_for_call(const wj_worker *worker) {
    if (!wj_in_group(worker)) return worker->current;
    return worker->group ? atomic_load(&wj_loop_at(worker->pool, worker->group)->parent)
                         : worker->current;
}

void weft_pool_call_(weft_pool *pool, weft_job_fn *run, void *user) {
    if (!pool || !run) {
        wj_fail_null(pool, __func__, pool ? "run" : "pool");
        return;
    }
    wj_worker *self = wj_self(pool);
    wj_worker *worker = self ? self : wj_guest_enter(pool, 0);
    wj_callback saved = wj_callback_enter(worker, parent_for_call(worker));
    run(user);
    wj_callback_leave(worker, &saved);
    if (!self) wj_guest_leave(worker);
}

// 0 if the worker has no loop left. Waits then help only with what the awaited job needs.
static uint64_t begin_group(wj_worker *worker) {
    if (worker->loop_depth == WJ_LOOP_DEPTH) return 0;
    uint64_t id = wj_loop_next_id(worker);
    wj_loop *loop = wj_loop_at(worker->pool, id);
    atomic_store(&loop->parent, worker->current);
    atomic_store(&loop->gate, wj_generation(id) | 1);
    worker->loop_depth++;
    return id;
}

static void end_group(wj_worker *worker, uint64_t id) {
    if (!id) return;
    atomic_store(&wj_loop_at(worker->pool, id)->gate, wj_generation(id));
    worker->loop_depth--;
}

void weft_pool_group_(weft_pool *pool, weft_job_fn *run, void *user) {
    if (!pool || !run) {
        wj_fail_null(pool, __func__, pool ? "run" : "pool");
        return;
    }
    wj_worker *self = wj_self(pool);
    wj_worker *worker = self ? self : wj_guest_enter(pool, 0);
    uint64_t outer = worker->group, id = begin_group(worker);
    uint32_t outer_depth = worker->group_depth;
    wj_callback saved = wj_callback_enter(worker, id ? id : worker->current);
    worker->group = id;
    worker->group_depth = worker->depth;
    run(user);
    worker->group = outer;
    worker->group_depth = outer_depth;
    wj_callback_leave(worker, &saved);
    end_group(worker, id);
    if (!self) wj_guest_leave(worker);
}

weft_job_place weft_pool_place_(const weft_pool *pool) {
    const wj_worker *worker = pool ? wj_self(pool) : NULL;
    return worker ? worker->crew->place : WEFT_JOB_FRAME;
}
