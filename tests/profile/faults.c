// The profiler's calls with bad arguments, from the wrong place, and with no memory.
#include "profile/fixture.h"

TestSuite(faults, .timeout = 120);

static void ignore(const weft_zone *zone, void *user) {
    (void)zone, (void)user;
}

Test(faults, bad_arguments_are_refused) {
    open_alone();
    weft_profile_info info;
    weft_prediction prediction;
    weft_writer out = test_text_writer(&text);
    REFUSED(weft_profile_inspect(world, &info), WEFT_ERROR_STATE, "weft_profile_start first");
    REFUSED(weft_profile_predict(world, 2, &prediction), WEFT_ERROR_STATE, "weft_profile_start");
    REFUSED(weft_profile_write(world, WEFT_REPORT_STATS, &out), WEFT_ERROR_STATE, "start first");
    REFUSED(weft_profile_start(world, &(weft_profile_desc){.begin = ignore}), WEFT_ERROR_ARGUMENT,
            "both begin and end");
    REFUSED(weft_profile_start(world, &(weft_profile_desc){100}), WEFT_ERROR_ARGUMENT, "4096");
    OK(weft_profile_stop(world));
    measure(0);
    REFUSED(weft_profile_predict(world, 2, &prediction), WEFT_ERROR_STATE, "no step");
    step(1);
    REFUSED(weft_profile_predict(world, 0, &prediction), WEFT_ERROR_ARGUMENT, "1 to 1024");
    REFUSED(weft_profile_predict(world, 1025, &prediction), WEFT_ERROR_ARGUMENT, "1 to 1024");
    REFUSED(weft_profile_predict(world, 2, NULL), WEFT_ERROR_ARGUMENT, "NULL");
    REFUSED(weft_profile_inspect(world, NULL), WEFT_ERROR_ARGUMENT, "NULL");
    REFUSED(weft_profile_write(world, 9, &out), WEFT_ERROR_ARGUMENT, "9 is no weft_report");
    REFUSED(weft_profile_write(world, WEFT_REPORT_TRACE, &out), WEFT_ERROR_STATE, "trace_bytes");
    text.refuse = true;
    REFUSED(weft_profile_write(world, WEFT_REPORT_DOT, &out), WEFT_ERROR_CALLBACK, "writer");
    close_world();
}

static void expect_all(weft_world *of, weft_status status) {
    weft_writer out = test_text_writer(&text);
    cr_assert_eq(weft_profile_start(of, NULL), status);
    cr_assert_eq(weft_profile_stop(of), status);
    cr_assert_eq(weft_profile_inspect(of, &(weft_profile_info){0}), status);
    cr_assert_eq(weft_profile_predict(of, 2, &(weft_prediction){0}), status);
    cr_assert_eq(weft_profile_write(of, WEFT_REPORT_DOT, &out), status);
}

static void meddle(weft_batch *batch) {
    expect_all(batch->world, WEFT_ERROR_STATE);
}

Test(faults, no_call_is_for_a_null_world_or_a_system) {
    open_alone();
    expect_all(NULL, WEFT_ERROR_ARGUMENT);
    SYSTEM("meddle", .exclusive = meddle);
    measure(0);
    cr_assert_eq(weft_step(world, 0), WEFT_ERROR_STATE);
    cr_assert_eq(atomic_exchange(&logged.count, 0), 5);
    cr_assert_eq(inspect().steps, 1);
    close_world();
}

static void count_rows(weft_batch *batch) {
    spend(100 * US);
    *(_Atomic uint64_t *)batch->user += batch->count;
}

/// Steps do their work whatever happens to the profiler.
static weft_status profile_everything(_Atomic uint64_t *rows) {
    weft_writer out = test_text_writer(&text);
    weft_status status = weft_profile_start(world, &(weft_profile_desc){.trace_bytes = 8192});
    *rows = 0;
    step(2);
    cr_assert_eq(*rows, 2 * 3 * ROWS);
    for (weft_report kind = 0; status == WEFT_OK && kind <= WEFT_REPORT_DOT; kind++)
        status = weft_profile_write(world, kind, &out);
    return status;
}

static void pass_over_rows(weft_batch *batch) {
    weft_batch_each(batch, &(weft_each_desc){count_rows});
}

Test(faults, any_allocation_may_fail_and_steps_go_on) {
    open_alone();
    _Atomic uint64_t rows;
    SYSTEM("a", {WEFT_WRITE(position)}, .each = count_rows, .user = &rows);
    SYSTEM("b", {WEFT_READ(position)}, .each = count_rows, .user = &rows);
    SYSTEM("c", {WEFT_WRITE(position)}, .exclusive = pass_over_rows, .user = &rows);
    step(1);
    uint32_t nth = 1;
    for (;; nth++) {
        uint64_t failures = heap.failures;
        heap.fail_call = heap.calls + nth;
        weft_status status = profile_everything(&rows);
        heap.fail_call = 0;
        if (heap.failures == failures) break;
        REFUSED(status, WEFT_ERROR_MEMORY, "out of memory");
    }
    cr_assert_gt(nth, 30);
    cr_assert_eq(inspect().ns, 2 * 3 * 800 * US);
    close_world();
}
