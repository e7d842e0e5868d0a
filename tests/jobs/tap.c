// The tap through which the profiler sees jobs.
#include "fixture.h"
#include "jobs/bridge.h"

TestSuite(tap, .timeout = 60, .fini = close_pool);

static uint32_t tags, bodies, cancellations, waits;
static weft_job last_seen;

static void *submitted(weft_pool *from, weft_job job, const weft_job_desc *desc) {
    cr_assert_eq(from, pool);
    last_seen = job;
    tags += desc->place == WEFT_JOB_FRAME;
    return desc->place == WEFT_JOB_FRAME ? &tags : NULL;
}

static void run(void *tag, weft_job_fn *body, void *context) {
    cr_assert_eq(tag, &tags);
    ++*(body ? &bodies : &cancellations);
    if (body) body(context);
}

static weft_status count_wait(weft_pool *from, weft_job job,
                              weft_status (*wait)(weft_pool *, weft_job)) {
    waits++;
    return wait(from, job);
}

static const weft_job_tap_ tap = {submitted, run, count_wait};

Test(tap, each_tag_comes_back_once_even_after_a_cancellation_or_the_taps_removal) {
    open_pool(1);
    _Atomic uint32_t ran = 0;
    weft_pool_tap_jobs_(pool, &tap);
    weft_job first = weft_job_start(pool, add_one, &ran);
    cr_assert_eq(last_seen.id, first.id);
    weft_job blocked = SUBMIT(.run = add_one, .user = &ran, .after = {first});
    cr_assert(weft_job_cancel(pool, blocked));
    cr_assert(weft_job_cancel(pool, weft_job_start(pool, add_one, &ran)));
    WAIT(SUBMIT(.run = add_one, .user = &ran, .place = WEFT_JOB_MAIN, .after = {blocked}));
    WAIT(first);
    weft_job late = SUBMIT(.range = add_length, .count = 10, .user = &ran);
    weft_pool_tap_jobs_(pool, NULL);
    WAIT(late);
    in_a_job(add_one, &ran);
    cr_assert(ran == 13 && tags == 4 && bodies == 2 && cancellations == 2 && waits == 2);
}
