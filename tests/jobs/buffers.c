// The order that follows from declared reads and writes.
#include "fixture.h"

TestSuite(buffers, .timeout = 60, .fini = close_pool);

static char a, b;

// Whether the second job is held back while the first is running.
static bool follows(weft_job_desc first, weft_job_desc second) {
    gate held = {0};
    first.run = wait_at_gate;
    first.user = &held;
    weft_job blocker = weft_job_submit(pool, &first);
    bool blocked = !weft_job_done(pool, weft_job_submit(pool, &second)); // It has no function.
    held.open = true;
    WAIT(blocker);
    return blocked;
}

#define JOB(...) ((weft_job_desc){__VA_ARGS__})

Test(buffers, jobs_are_ordered_exactly_when_one_writes_what_the_other_touches) {
    open_pool(1);
    cr_assert(follows(JOB(.writes = {&a}), JOB(.reads = {&a})));
    cr_assert(follows(JOB(.reads = {&a}), JOB(.writes = {&a})));
    cr_assert(follows(JOB(.writes = {&a}), JOB(.writes = {&b, NULL, &a})));
    cr_assert(follows(JOB(.reads = {&a, &a}, .writes = {&a}), JOB(.reads = {&a})));
    cr_assert_not(follows(JOB(.reads = {&a}), JOB(.reads = {&a})));
    cr_assert_not(follows(JOB(.writes = {&a}), JOB(.reads = {&b}, .writes = {&b})));

    const void *list[] = {NULL, &b, &a};
    cr_assert(follows(JOB(.write_list = list, .write_count = 3), JOB(.reads = {&a})));
    cr_assert(follows(JOB(.writes = {&a}), JOB(.read_list = list, .read_count = 3)));
    cr_assert_not(follows(JOB(.writes = {&a}), JOB(.read_list = list, .read_count = 2)));
}

Test(buffers, a_writer_waits_for_every_reader) {
    open_pool(1);
    _Atomic uint32_t ran = 0;
    for (int slow = 0; slow < 10; slow++) {
        weft_job readers[10];
        for (int i = 0; i < 10; i++)
            readers[i] = SUBMIT(.run = add_one, .user = &ran, .reads = {&a});
        weft_job writer = SUBMIT(.writes = {&a});
        for (int i = 0; i < 10; i++)
            if (i != slow) WAIT(readers[i]);
        cr_assert_not(weft_job_done(pool, writer));
        WAIT(readers[slow]);
        cr_assert(weft_job_done(pool, writer));
    }
}

Test(buffers, thousands_of_pending_buffers_are_remembered_and_finished_ones_forgotten) {
    enum { PENDING = 2000, PASSING = 100000 };
    open_pool(1);
    static char names[PENDING + PASSING];
    _Atomic uint32_t ran = 0;
    for (int i = 0; i < PENDING; i++) SUBMIT(.run = add_one, .user = &ran, .writes = {&names[i]});
    int64_t bytes = 0;
    for (int i = 0; i < PASSING; i++) {
        if (i == PASSING / 10) bytes = heap.live_bytes;
        SUBMIT(.writes = {&names[PENDING + i]});
    }
    cr_assert_eq(heap.live_bytes, bytes);
    for (int i = 0; i < PENDING; i++)
        cr_assert_not(weft_job_done(pool, SUBMIT(.reads = {&names[i]})), "buffer %d", i);
    close_pool();
}
