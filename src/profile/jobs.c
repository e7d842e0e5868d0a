// Timing the jobs that a system submits, and its waits for them.
//
// A job writes only to its own wf_timed_job, since nothing makes it end before the profiler does.
#include "jobs/os/clock.h"
#include "profile/zone.h"

static void *submitted(weft_pool *pool, weft_job job, const weft_job_desc *desc) {
    wf_zone *zone = wf_serial_zone(pool);
    // More frame threads would not speed up the others, so a wait for one counts as serial work.
    if (!zone || desc->place != WEFT_JOB_FRAME || zone->strand->depth == WF_DEEPEST_JOB)
        return NULL;
    wf_zone_settle(zone, wj_now_ns());
    wf_timed_job *timed = wf_strand_fork(zone->strand, zone->account, job, desc);
    if (!timed || desc->run || desc->range) return timed;
    wf_timed_job_release(timed, WF_JOB_FINISHED);
    return NULL;
}

static void run(void *tag, weft_job_fn *body, void *context) {
    wf_timed_job *timed = tag;
    if (body && (atomic_load(&timed->state) & WF_JOB_DROPPED)) {
        body(context);
    } else if (body) {
        wf_zone zone = {.activity = WF_IN_JOB, .account = timed->account, .strand = &timed->strand};
        wf_zone_open(&zone);
        body(context);
        timed->ended_ns = wf_zone_close(&zone, 0);
        timed->began_ns = zone.began_ns;
        timed->worker = weft_pool_worker(timed->strand.pool);
    }
    wf_timed_job_release(timed, WF_JOB_FINISHED);
}

static weft_status wait_for(weft_pool *pool, weft_job job,
                            weft_status (*wait)(weft_pool *, weft_job)) {
    const wf_zone *outer = wf_serial_zone(pool);
    if (!outer) return wait(pool, job);
    wf_zone zone = {.activity = WF_IN_JOIN, .log = outer->log, .account = outer->account};
    wf_zone_open(&zone);
    weft_status status = wait(pool, job);
    wf_zone_close(&zone, 0);
    wf_strand_add(outer->strand,
                  &(wf_move){WF_JOIN, {outer->account, zone.idle_ns}, .joined = job});
    return status;
}

const weft_job_tap_ wf_job_tap = {submitted, run, wait_for};
