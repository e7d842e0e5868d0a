// Making jobs, linking them to their prerequisites, and cancelling them.
//
// A submission first reserves every entry of the table that it could need, so that nothing after
// that can fail.
#include "pool.h"

// Threads with no slot take turns in a spare one.
static wj_worker *borrow(weft_pool *pool) {
    wj_worker *worker = wj_self(pool);
    if (worker) return worker;
    wj_lock(&pool->outside_lock);
    return &pool->workers[pool->slots];
}

static void give_back(wj_worker *worker) {
    if (!worker->crew) wj_unlock(&worker->pool->outside_lock);
}

static bool reserve(wj_worker *worker, uint64_t count) {
    return worker->cache.count >= count || wj_cache_fill(worker->pool, &worker->cache, count);
}

// The stores to `parent` and `after` pair with the loads in walk.c: a waiter that reads the new
// job's values through an old id also sees that the old job is done. That to `state` pairs with the
// claim.
static inline uint64_t open_job(wj_worker *worker, wj_job *job, uint64_t flags) {
    uint64_t generation = atomic_load(&job->link);
    atomic_store_explicit(&job->parent, worker->current, memory_order_release);
    atomic_store_explicit(&job->state, generation | flags, memory_order_release);
    return generation | job->index;
}

// False if the prerequisite is already done.
static bool add_edge(weft_pool *pool, uint64_t prerequisite, wj_job *job, uint32_t which) {
    _Atomic uint64_t *link = &wj_job_at(&pool->table, prerequisite)->link;
    uint64_t old = atomic_load(link), edge = job->index * WJ_FAN_IN + which;
    do {
        if (!wj_same_generation(old, prerequisite)) return false;
        *wj_next_edge(job, which) = (uint32_t)(old & WJ_LINK_EDGE);
    } while (!atomic_compare_exchange_weak(link, &old, (old & ~(uint64_t)WJ_LINK_EDGE) | edge));
    return true;
}

uint64_t wj_launch(wj_worker *worker, const weft_job_desc *desc, const wj_gather *after) {
    assert(after->count <= WJ_FAN_IN);
    wj_job *job = wj_cache_take(&worker->cache);
    uint64_t flags = WJ_STATE_EMPTY;
    if (desc && (desc->run || desc->range)) {
        flags = (uint64_t)desc->place << WJ_STATE_PLACE_SHIFT;
        job->run = desc->run;
        job->user = desc->user;
        if (desc->range) {
            job->range = desc->range;
            job->count = desc->count;
            job->batch = desc->batch;
        }
    }
    if (desc && wj_jobs_tapped(worker->pool)) flags |= wj_tap_submitted(worker->pool, job, desc);
    for (uint32_t i = 0; after->count && i < WJ_FAN_IN; i++)
        atomic_store_explicit(&job->after[i], i < after->count ? after->ids[i] : 0,
                              memory_order_release);
    uint64_t id = open_job(worker, job, flags | after->count);

    uint32_t met = 0;
    for (uint32_t i = 0; i < after->count; i++)
        met += !add_edge(worker->pool, after->ids[i], job, i);
    uint64_t state = wj_generation(id) | flags | after->count;
    if (met) state = atomic_fetch_sub(&job->state, met) - met;
    if (!(state & WJ_STATE_PENDING)) wj_dispatch(worker, job, state);
    return id;
}

void wj_gather_add(wj_worker *worker, wj_gather *gather, uint64_t id) {
    if (wj_job_done(worker->pool, id)) return;
    if (gather->count == WJ_FAN_IN) {
        gather->ids[0] = wj_launch(worker, NULL, gather);
        gather->count = 1;
    }
    gather->ids[gather->count++] = id;
}

// Adds the number of unfinished jobs to `total`. False if one is not this pool's.
static bool count_unfinished(const weft_pool *pool, const weft_job *jobs, uint32_t count,
                             uint64_t *total) {
    for (uint32_t i = 0; i < count; i++) {
        if (!jobs[i].id) continue;
        const wj_job *job = wj_job_find(&pool->table, jobs[i].id);
        if (!job) {
            wj_fail_handle(pool, "a list of prerequisites", jobs[i].id);
            return false;
        }
        *total += !wj_job_finished(job, jobs[i].id);
    }
    return true;
}

bool wj_prepare(wj_worker *worker, const weft_job_desc *desc, uint64_t more, uint64_t spare,
                wj_gather *after) {
    uint64_t unfinished = 0;
    if (!count_unfinished(worker->pool, desc->after, WEFT_JOB_INLINE, &unfinished) ||
        !count_unfinished(worker->pool, desc->after_list, desc->after_count, &unfinished) ||
        !reserve(worker, 1 + (unfinished + more) / (WJ_FAN_IN - 1) + spare))
        return false;
    worker->cache.reserved = true;
    if (!unfinished) return true;
    for (uint32_t i = 0; i < WEFT_JOB_INLINE; i++) wj_gather_add(worker, after, desc->after[i].id);
    for (uint32_t i = 0; i < desc->after_count; i++)
        wj_gather_add(worker, after, desc->after_list[i].id);
    return true;
}

static const char *mistake_in(const weft_job_desc *desc) {
    if (desc->run && desc->range) return "has both `run` and `range`: give one";
    if (!desc->range && (desc->count || desc->batch))
        return "has a `count` or `batch` but no `range`: give the loop body as `range`";
    if ((unsigned)desc->place >= WJ_PLACES) return "has an unknown `place`: use a weft_job_place";
    if (desc->range && desc->place == WEFT_JOB_MAIN)
        return "is a loop tied to the main thread: call weft_parallel_for from a `run` instead";
    if ((desc->after_count && !desc->after_list) || (desc->read_count && !desc->read_list) ||
        (desc->write_count && !desc->write_list))
        return "has a count for a list that is NULL: give the list, or a count of 0";
    return NULL;
}

static bool declares_buffers(const weft_job_desc *desc) {
    uintptr_t any = desc->read_count | desc->write_count;
    for (uint32_t i = 0; i < WEFT_JOB_INLINE; i++)
        any |= (uintptr_t)desc->reads[i] | (uintptr_t)desc->writes[i];
    return any;
}

weft_job weft_job_submit(weft_pool *pool, const weft_job_desc *desc) {
    weft_job handle = {0};
    if (!pool || !desc) {
        wj_fail_null(pool, __func__, pool ? "desc" : "pool");
        return handle;
    }
    const char *mistake = mistake_in(desc);
    if (mistake) {
        wj_fail(pool, WEFT_ERROR_ARGUMENT, "the job given to weft_job_submit %s", mistake);
        return handle;
    }
    if (desc->place == WEFT_JOB_BACKGROUND && !wj_background_ensure(pool)) return handle;

    wj_worker *worker = borrow(pool);
    wj_gather after = {0};
    if (declares_buffers(desc))
        handle.id = wj_submit_with_buffers(worker, desc);
    else if (wj_prepare(worker, desc, 0, 0, &after))
        handle.id = wj_launch(worker, desc, &after);
    worker->cache.reserved = false;
    give_back(worker);
    return handle;
}

// Apart from weft_job_start, which would otherwise make room for a descriptor on every call.
__attribute__((noinline)) static weft_job submit_function(weft_pool *pool, weft_job_fn *run,
                                                          void *user) {
    return weft_job_submit(pool, &(weft_job_desc){.run = run, .user = user});
}

weft_job weft_job_start(weft_pool *pool, weft_job_fn *run, void *user) {
    weft_job handle = {0};
    if (!pool || !run) {
        wj_fail_null(pool, __func__, pool ? "run" : "pool");
        return handle;
    }
    if (wj_jobs_tapped(pool)) return submit_function(pool, run, user);
    wj_worker *worker = borrow(pool);
    if (reserve(worker, 1)) {
        wj_job *job = wj_cache_take(&worker->cache);
        job->run = run;
        job->user = user;
        handle.id = open_job(worker, job, 0);
        wj_enqueue(worker, handle.id, WEFT_JOB_FRAME);
    }
    give_back(worker);
    return handle;
}

weft_job weft_job_combine(weft_pool *pool, const weft_job *jobs, uint32_t count) {
    if (pool && (jobs || !count))
        return weft_job_submit(pool, &(weft_job_desc){.after_list = jobs, .after_count = count});
    wj_fail_null(pool, __func__, pool ? "jobs" : "pool");
    return (weft_job){0};
}

bool weft_job_cancel(weft_pool *pool, weft_job handle) {
    if (!pool) wj_fail_null(pool, __func__, "pool");
    if (!pool || !handle.id) return false;
    wj_job *job = wj_job_find(&pool->table, handle.id);
    if (!job) {
        wj_fail_handle(pool, __func__, handle.id);
        return false;
    }
    uint64_t state = atomic_load(&job->state);
    do {
        if (!wj_same_generation(state, handle.id) || (state & (WJ_STATE_CLAIMED | WJ_STATE_EMPTY)))
            return false;
    } while (!atomic_compare_exchange_weak(&job->state, &state, state | WJ_STATE_EMPTY));
    if (!(state & WJ_STATE_PENDING)) {
        wj_worker *worker = borrow(pool);
        wj_dispatch(worker, job, state | WJ_STATE_EMPTY);
        give_back(worker);
    }
    return true;
}
