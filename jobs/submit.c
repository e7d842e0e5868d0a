// Making jobs, tying them to their prerequisites, and cancelling them.
//
// A submission first reserves every record it could need, so that nothing after that can fail.
#include "pool.h"

// Threads with no slot take turns in a spare one.
static wj_worker *borrow(weft_pool *pool) {
    wj_worker *worker = wj_self(pool);
    if (worker) return worker;
    pthread_mutex_lock(&pool->outside_lock);
    return &pool->workers[pool->slots];
}

static void give_back(wj_worker *worker) {
    if (!worker->crew) pthread_mutex_unlock(&worker->pool->outside_lock);
}

static bool reserve(wj_worker *worker, uint64_t count) {
    return worker->cache.count >= count || wj_cache_fill(worker->pool, &worker->cache, count);
}

// Stores to `parent` and `after` release, so that a waiter who reads the new job's values through
// an old id also sees that the old job is done. The store to `state` releases to the claim.
static inline uint64_t open_record(wj_worker *worker, wj_record *record, uint64_t flags) {
    uint64_t generation = atomic_load(&record->link);
    atomic_store_explicit(&record->parent, worker->current, memory_order_release);
    atomic_store_explicit(&record->state, generation | flags, memory_order_release);
    return generation | record->index;
}

// False if the prerequisite is already done.
static bool add_edge(weft_pool *pool, uint64_t prerequisite, wj_record *record, uint32_t which) {
    _Atomic uint64_t *link = &wj_record_at(&pool->table, prerequisite)->link;
    uint64_t old = atomic_load(link), edge = record->index * WJ_FAN_IN + which;
    do {
        if (!wj_same_generation(old, prerequisite)) return false;
        *wj_next_edge(record, which) = (uint32_t)(old & WJ_LINK_EDGE);
    } while (!atomic_compare_exchange_weak(link, &old, (old & ~(uint64_t)WJ_LINK_EDGE) | edge));
    return true;
}

uint64_t wj_launch(wj_worker *worker, const weft_job_desc *desc, const wj_gather *after) {
    wj_record *record = wj_cache_take(&worker->cache);
    uint64_t flags = WJ_STATE_EMPTY;
    if (desc && (desc->run || desc->range)) {
        flags = (uint64_t)desc->place << WJ_STATE_PLACE_SHIFT;
        record->run = desc->run;
        record->user = desc->user;
        if (desc->range) {
            record->range = desc->range;
            record->count = desc->count;
            record->batch = desc->batch;
        }
    }
    for (uint32_t i = 0; after->count && i < WJ_FAN_IN; i++)
        atomic_store_explicit(&record->after[i], i < after->count ? after->ids[i] : 0,
                              memory_order_release);
    uint64_t id = open_record(worker, record, flags | after->count);

    uint32_t met = 0;
    for (uint32_t i = 0; i < after->count; i++)
        met += !add_edge(worker->pool, after->ids[i], record, i);
    uint64_t state = wj_generation(id) | flags | after->count;
    if (met) state = atomic_fetch_sub(&record->state, met) - met;
    if (!(state & WJ_STATE_PENDING)) wj_dispatch(worker, record, state);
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
        const wj_record *record = wj_record_find(&pool->table, jobs[i].id);
        if (!record) {
            wj_fail_handle(pool, "a list of prerequisites", jobs[i].id);
            return false;
        }
        *total += !wj_record_done(record, jobs[i].id);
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

static const char *fault_in(const weft_job_desc *desc) {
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
    weft_job job = {0};
    if (!pool || !desc) {
        wj_fail_null(pool, __func__, pool ? "desc" : "pool");
        return job;
    }
    const char *fault = fault_in(desc);
    if (fault) {
        wj_fail(pool, WEFT_ERROR_ARGUMENT, "the job given to weft_job_submit %s", fault);
        return job;
    }
    if (desc->place == WEFT_JOB_BACKGROUND && !wj_background_ensure(pool)) return job;

    wj_worker *worker = borrow(pool);
    wj_gather after = {0};
    if (declares_buffers(desc))
        job.id = wj_submit_with_buffers(worker, desc);
    else if (wj_prepare(worker, desc, 0, 0, &after))
        job.id = wj_launch(worker, desc, &after);
    worker->cache.reserved = false;
    give_back(worker);
    return job;
}

weft_job weft_job_start(weft_pool *pool, weft_job_fn *run, void *user) {
    weft_job job = {0};
    if (!pool || !run) {
        wj_fail_null(pool, __func__, pool ? "run" : "pool");
        return job;
    }
    wj_worker *worker = borrow(pool);
    if (reserve(worker, 1)) {
        wj_record *record = wj_cache_take(&worker->cache);
        record->run = run;
        record->user = user;
        job.id = open_record(worker, record, 0);
        wj_enqueue(worker, job.id, WEFT_JOB_FRAME);
    }
    give_back(worker);
    return job;
}

weft_job weft_job_combine(weft_pool *pool, const weft_job *jobs, uint32_t count) {
    if (pool && (jobs || !count))
        return weft_job_submit(pool, &(weft_job_desc){.after_list = jobs, .after_count = count});
    wj_fail_null(pool, __func__, pool ? "jobs" : "pool");
    return (weft_job){0};
}

bool weft_job_cancel(weft_pool *pool, weft_job job) {
    if (!pool) wj_fail_null(pool, __func__, "pool");
    if (!pool || !job.id) return false;
    wj_record *record = wj_record_find(&pool->table, job.id);
    if (!record) {
        wj_fail_handle(pool, __func__, job.id);
        return false;
    }
    uint64_t state = atomic_load(&record->state);
    do {
        if (!wj_same_generation(state, job.id) || (state & (WJ_STATE_CLAIMED | WJ_STATE_EMPTY)))
            return false;
    } while (!atomic_compare_exchange_weak(&record->state, &state, state | WJ_STATE_EMPTY));
    if (!(state & WJ_STATE_PENDING)) {
        wj_worker *worker = borrow(pool);
        wj_dispatch(worker, record, state | WJ_STATE_EMPTY);
        give_back(worker);
    }
    return true;
}
