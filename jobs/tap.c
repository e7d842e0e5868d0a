// The taps through which the ECS's profiler sees loops and jobs.
#include "pool.h"

void weft_pool_tap_(weft_pool *pool, void (*tap)(const weft_loop_ *loop)) {
    if (!pool) {
        wj_fail_null(pool, __func__, "pool");
    } else if (tap) {
        atomic_store(&pool->tap, tap);
        atomic_fetch_add(&pool->tappers, 1);
    } else {
        atomic_fetch_sub(&pool->tappers, 1);
    }
}

void weft_pool_tap_jobs_(weft_pool *pool, const weft_job_tap_ *tap) {
    if (!pool) {
        wj_fail_null(pool, __func__, "pool");
    } else if (tap) {
        atomic_store(&pool->job_tap, tap);
        atomic_fetch_add(&pool->job_tappers, 1);
    } else {
        atomic_fetch_sub(&pool->job_tappers, 1);
    }
}

uint64_t wj_tap_submitted(weft_pool *pool, wj_job *job, const weft_job_desc *desc) {
    const weft_job_tap_ *tap = atomic_load(&pool->job_tap);
    job->tag = tap->submitted(pool, (weft_job){atomic_load(&job->link) | job->index}, desc);
    return job->tag ? WJ_STATE_TAGGED : 0;
}
