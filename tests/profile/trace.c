// The Chrome trace, as Python's JSON parser reads it.
#include "profile/fixture.h"

#include <stdio.h>

TestSuite(trace, .timeout = 120);

/// Prints an expression of the trace `t`, and of its timed events `x` in the order of their starts.
static const char *evaluate(const char *expression) {
    char command[1024];
    snprintf(command, sizeof command,
             "python3 -c 'import json, sys; t = json.loads(sys.stdin.buffer.read().decode()); "
             "x = sorted((e for e in t[\"traceEvents\"] if e[\"ph\"] == \"X\"), "
             "key=lambda e: (e[\"ts\"], -e[\"dur\"])); print(ascii(%s), end=\"\")'",
             expression);
    cr_assert_eq(test_filter(command, report(WEFT_REPORT_TRACE), &text), 0);
    return test_text_take(&text);
}

static void trace(size_t bytes, uint32_t steps) {
    OK(weft_profile_start(world, &(weft_profile_desc){.trace_bytes = bytes}));
    step(steps);
}

Test(trace, events_have_their_times_in_microseconds) {
    open_alone();
    add_move_and_total();
    trace(1 << 16, 2);
    cr_assert_str_eq(
        evaluate("[(e[\"name\"], e[\"ts\"], e[\"dur\"], *e.get(\"args\", {}).values()) for e in x "
                 "if e[\"cat\"] in (\"step\", \"batch\", \"system\")]"),
        "[('step', 0.0, 1000.0, 1), ('move', 0.0, 800.0, 8, 8192), ('total', 800.0, 200.0), "
        "('step', 1000.0, 1000.0, 2), ('move', 1000.0, 800.0, 8, 8192), ('total', 1800.0, 200.0)]");
    close_world();
}

Test(trace, a_full_one_keeps_the_latest_whole_steps_and_does_not_grow) {
    open_alone();
    add_move_and_total();
    trace(8192, 1000);
    int64_t bytes = heap.live_bytes;
    step(4000);
    cr_assert_eq(heap.live_bytes, bytes);
    cr_assert_str_eq(evaluate("(s := [e[\"args\"][\"step\"] for e in x if e[\"cat\"] == \"step\"]) "
                              "and (len(s) > 10, s == list(range(5001 - len(s), 5001)), "
                              "len(x) / len(s), t[\"otherData\"][\"complete\"])"),
                     "(True, True, 6.0, False)");
    close_world();
}

// Perfetto gives a tid of 0 the lane of the pid, which is 1.
Test(trace, each_worker_has_a_lane_and_no_batch_is_lost) {
    open_world(4, WEFT_MODE_EAGER);
    add_move_and_total();
    trace(1 << 20, 50);
    cr_assert_str_eq(evaluate("([(e[\"tid\"], e[\"args\"][\"name\"]) for e in t[\"traceEvents\"] "
                              "if e[\"name\"] == \"thread_name\"], {e[\"tid\"] for e in x} <= "
                              "{2, 3, 4, 5}, sum(e[\"args\"][\"batches\"] for e in x "
                              "if e[\"cat\"] == \"batch\"))"),
                     "([(2, 'worker 0'), (3, 'worker 1'), (4, 'worker 2'), (5, 'worker 3')], "
                     "True, 400)");
    close_world();
}

static void pause_briefly(void *user) {
    (void)user;
    spend(3 * US);
}

static void start_a_job(weft_batch *batch) {
    OK(weft_job_wait(batch->pool, weft_job_start(batch->pool, pause_briefly, NULL)));
}

Test(trace, a_job_is_in_its_workers_lane_and_a_timer_in_one_of_its_own) {
    open_alone();
    SYSTEM("solve", .once = start_a_job);
    trace(1 << 16, 0);
    weft_timer frame = weft_timer_begin(world, HOSTILE);
    spend(US);
    step(1);
    OK(weft_timer_end(world, frame));
    cr_assert_str_eq(evaluate("[(e[\"name\"][:3], e[\"dur\"], m[\"args\"][\"name\"]) for e in x "
                              "for m in t[\"traceEvents\"] if m[\"name\"] == \"thread_name\" and "
                              "m[\"tid\"] == e[\"tid\"] and e[\"cat\"] in (\"job\", \"timer\")]"),
                     "[('a\"b', 4.0, 'timers 0'), ('sol', 3.0, 'worker 0')]");
    close_world();
}

Test(trace, names_stay_text) {
    open_alone();
    weft_phase phase = weft_phase_add(world, &(weft_phase_desc){HOSTILE});
    SYSTEM(HOSTILE, .once = work, .user = MICROSECONDS(1), .phase = phase);
    trace(1 << 16, 1);
    cr_assert_str_eq(evaluate("{e[\"name\"] for e in x if e[\"cat\"] in (\"phase\", \"system\")}"),
                     "{'a\"b\\\\N <i>&lt;{|}%s\\n\\t\\xe9\\\\xff\\\\'}");
    close_world();
}

Test(trace, one_of_no_steps_is_still_json) {
    open_alone();
    trace(4096, 0);
    cr_assert_str_eq(evaluate("x"), "[]");
    close_world();
}
