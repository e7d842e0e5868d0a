// What is charged to each system, worker and archetype, and the zones that a host is told of.
#include "profile/fixture.h"

#include <sched.h>
#include <stdio.h>

TestSuite(figures, .timeout = 120);

static void expect(uint32_t index, const char *name, uint64_t runs, uint64_t batches,
                   uint64_t entities, uint64_t us, uint64_t serial_us) {
    weft_profile_info info = inspect();
    cr_assert_lt(index, info.system_count);
    const weft_system_profile *found = &info.systems[index];
    cr_assert_str_eq(found->name, name);
    cr_assert_eq(found->runs, runs, "%s", name);
    cr_assert_eq(found->batches, batches, "%s", name);
    cr_assert_eq(found->entities, entities, "%s", name);
    cr_assert_eq(found->ns, us * US, "%s", name);
    cr_assert_eq(found->serial_ns, serial_us * US, "%s", name);
}

Test(figures, each_system_is_charged_its_own_time_in_every_mode) {
    for (weft_mode mode = WEFT_MODE_AUTO; mode <= WEFT_MODE_EAGER; mode++) {
        open_world(1, mode);
        SYSTEM("a", {WEFT_WRITE(position)}, .each = work, .user = MICROSECONDS(10),
               .row_pure = true);
        SYSTEM("b", {WEFT_READ(position)}, .each = work, .user = MICROSECONDS(3), .row_pure = true);
        SYSTEM("rare", .once = work, .user = MICROSECONDS(50), .every = 2);
        SYSTEM("here", {WEFT_READ(velocity)}, .each = work, .user = MICROSECONDS(1),
               .on_stepping_thread = true);
        SYSTEM("small", {WEFT_READ(velocity)}, .each = work, .user = MICROSECONDS(2),
               .batch_rows = 256);
        SYSTEM("alone", .exclusive = work, .user = MICROSECONDS(7));
        measure(4);
        expect(0, "a", 4, 32, 4 * ROWS, 320, 0);
        expect(1, "b", 4, 32, 4 * ROWS, 96, 0);
        expect(2, "rare", 2, 0, 0, 100, 100);
        expect(3, "here", 4, 32, 4 * ROWS, 32, 32);
        expect(4, "small", 4, 128, 4 * ROWS, 256, 0);
        expect(5, "alone", 4, 0, 0, 28, 28);
        weft_profile_info info = inspect();
        cr_assert(info.steps == 4 && info.ns == 832 * US && info.worker_count == 1);
        cr_assert(info.workers[0].busy_ns == 832 * US && info.workers[0].idle_ns == 0);
        close_world();
    }
}

static void spend_on_each(uint32_t begin, uint32_t end, void *user) {
    (void)user;
    spend((end - begin) * 5 * US);
}

static void passes_and_a_loop(weft_batch *batch) {
    spend(11 * US);
    OK(weft_batch_each(batch, &(weft_each_desc){work, MICROSECONDS(10)}));
    OK(weft_batch_each(batch, &(weft_each_desc){work, MICROSECONDS(1), .serial = true}));
    OK(weft_parallel_for(batch->pool, 100, 0, spend_on_each, NULL));
}

Test(figures, passes_and_loops_of_a_once_system_are_not_serial) {
    open_alone();
    SYSTEM("cells", {WEFT_READ(position)}, .once = passes_and_a_loop);
    measure(1);
    expect(0, "cells", 1, 16, 2 * ROWS, 11 + 80 + 8 + 500, 11 + 8);
    close_world();
}

Test(figures, rows_that_filters_pass_over_are_not_counted) {
    open_alone();
    for (uint64_t index = 5; index < 25; index += 2)
        OK(weft_enable(world, (weft_entity){1ULL << 32 | index}, position, false));
    SYSTEM("on", {WEFT_READ(position)}, .each = work);
    SYSTEM("changed", {WEFT_CHANGED(WEFT_READ(velocity))}, .each = work);
    measure(3);
    expect(0, "on", 3, 24, 3 * (ROWS - 10), 0, 0);
    expect(1, "changed", 3, 8, ROWS, 0, 0);
    close_world();
}

static void listen_slowly(weft_world *in, const weft_message *message, void *user) {
    (void)in, (void)message, (void)user;
    spend(40 * US);
}

static void post(weft_batch *batch) {
    OK(weft_batch_post(batch, 0, &(weft_message){0}));
}

Test(figures, delivery_and_playback_are_not_charged_to_systems) {
    open_alone();
    weft_channel ping = weft_channel_add(world, &(weft_channel_desc){"Ping"});
    cr_assert(weft_listener_add(world, &(weft_listener_desc){ping, listen_slowly}).id);
    SYSTEM("post", {WEFT_POST(ping)}, .once = post);
    OK(weft_post(world, &(weft_message){ping}));
    measure(2);
    expect(0, "post", 2, 0, 0, 0, 0);
    cr_assert_eq(inspect().playback_ns, 3 * 40 * US);
    weft_prediction prediction;
    OK(weft_profile_predict(world, 4, &prediction));
    cr_assert_str_eq(prediction.limit, "(posts)");
    weft_profile_info info = inspect();
    cr_assert(info.channel_count == 1 && info.channels[0].channel.id == ping.id);
    cr_assert_str_eq(info.channels[0].name, "Ping");
    cr_assert(info.channels[0].posts == 2 && info.channels[0].posts_ns == 2 * 40 * US);
    cr_assert_eq(info.posts_ns, 2 * 40 * US);
    const char *stats = report(WEFT_REPORT_STATS);
    HAS(stats, "(posts)        0.040");
    HAS(stats, "Ping            1.0     0.040");
    close_world();
}

static void slower_each_step(weft_batch *batch) {
    spend((batch->step == 77 ? 5000 : batch->step) * 100 * US);
}

Test(figures, steps_have_a_median_a_99th_percentile_and_a_worst) {
    open_alone();
    SYSTEM("slow", .once = slower_each_step);
    measure(200);
    weft_profile_info info = inspect();
    cr_assert_float_eq((double)info.median_ns, 101 * 100 * US, 101 * US);
    cr_assert_float_eq((double)info.p99_ns, 199 * 100 * US, 199 * US);
    cr_assert(info.worst_ns == 5000 * 100 * US && info.worst_step == 77);
    HAS(report(WEFT_REPORT_STATS), "worst 500.000 ms in step 77\n");
    close_world();
}

static void time_a_part(weft_batch *batch) {
    weft_timer timer = weft_timer_begin(batch->world, "part");
    spend(batch->ordinal * US);
    OK(weft_timer_end(batch->world, timer));
}

Test(figures, timers_are_added_up_by_name_and_take_nothing_from_a_system) {
    open_alone();
    SYSTEM("whole", {WEFT_READ(position)}, .each = time_a_part);
    weft_timer unmeasured = weft_timer_begin(world, "early");
    measure(0);
    weft_timer earlier = weft_timer_begin(world, "early");
    spend(US);
    measure(2);
    OK(weft_timer_end(world, unmeasured));
    OK(weft_timer_end(world, earlier));
    weft_timer draw = weft_timer_begin(world, "draw");
    spend(9 * US);
    OK(weft_timer_end(world, draw));
    weft_profile_info info = inspect();
    cr_assert(info.timer_count == 2 && info.systems[0].ns == 56 * US);
    cr_assert_str_eq(info.timers[0].name, "part");
    cr_assert(info.timers[0].count == 16 && info.timers[0].ns == 56 * US &&
              info.timers[0].worst_ns == 7 * US);
    HAS(report(WEFT_REPORT_STATS), "draw          1     0.009     0.009\n");
    REFUSED(weft_timer_end(world, (weft_timer){"made up", UINT64_MAX}), WEFT_ERROR_ARGUMENT,
            "not from");
    close_world();
}

Test(figures, stop_keeps_them_and_start_forgets_them) {
    open_alone();
    weft_system gone = SYSTEM("gone", .once = work, .user = MICROSECONDS(5));
    measure(2);
    OK(weft_system_remove(world, gone));
    SYSTEM("gone", .once = work, .user = MICROSECONDS(1));
    step(1);
    OK(weft_profile_stop(world));
    step(5);
    expect(0, "gone", 2, 0, 0, 10, 10);
    expect(1, "gone", 1, 0, 0, 1, 1);
    cr_assert_eq(inspect().systems[0].system.id, gone.id);
    measure(0);
    cr_assert(inspect().steps == 0 && inspect().system_count == 0);
    const char *stats = report(WEFT_REPORT_STATS);
    HAS(stats, "No step has been measured");
    close_world();
}

// No batch ends until two threads have begun one.
static void meet(weft_batch *batch) {
    _Atomic uint32_t *seen = batch->user;
    *seen |= 1U << weft_pool_worker(batch->pool);
    while (*seen != 3) sched_yield();
}

Test(figures, a_worker_that_helps_is_busy_and_has_stolen) {
    open_world(2, WEFT_MODE_EAGER);
    _Atomic uint32_t seen = 0;
    SYSTEM("meet", {WEFT_READ(position)}, .each = meet, .user = &seen);
    measure(1);
    weft_profile_info info = inspect();
    cr_assert_eq(info.worker_count, 2);
    cr_assert_geq(info.workers[1].steals, 1);
    for (uint32_t i = 0; i < 2; i++)
        cr_assert(info.workers[i].worker == i && info.workers[i].busy_ns > 0 &&
                  info.workers[i].busy_ns <= info.ns);
    cr_assert(info.systems[0].batches == CHUNKS && info.systems[0].entities == ROWS);
    const char *stats = report(WEFT_REPORT_STATS);
    HAS(stats, "on 2 threads: predicted ");
    close_world();
}

Test(figures, the_table_shows_systems_workers_archetypes_and_the_prediction) {
    open_alone();
    add_move_and_total();
    measure(10);
    const char *stats = report(WEFT_REPORT_STATS);
    HAS(stats, "10 steps of 1.000 ms on average\n");
    HAS(stats,
        "move           0.800   80.0%    0.0%        10          8.0          8192      97.66");
    HAS(stats, "total          0.200   20.0%  100.0%        10");
    HAS(stats, "     0      10.000       0.000  100.0%          0\n");
    HAS(stats, "      8192       8  100.0% ");
    HAS(stats, "  Position, Velocity\n");
    HAS(stats, "\nPrediction");
    HAS(stats, "total work 1.000 ms a step, critical path 0.300 ms, serial fraction 20.0%\n");
    HAS(stats, "scaling is limited by total\n");
    HAS(stats, "    2     0.600                1.67\n");
    HAS(stats, "   64     0.300                3.33\n");
    close_world();
}

static void note(const weft_zone *zone, const char *sign) {
    char line[64];
    int size = snprintf(line, sizeof line, "%s%s%s ", sign, zone->name, zone->system.id ? "*" : "");
    test_text_writer(&text).write(line, (size_t)size, &text);
}

static void note_begin(const weft_zone *zone, void *user) {
    cr_assert(user == &text && zone->worker == 0);
    note(zone, "+");
}

static void note_end(const weft_zone *zone, void *user) {
    cr_assert(user == &text && zone->worker == 0);
    note(zone, "-");
}

Test(figures, a_host_is_told_of_nested_zones_until_the_stop) {
    open_alone();
    for (int i = 0; i < 2; i++) cr_assert(WEFT_CREATE(world, {grid}).id);
    SYSTEM("rows", {WEFT_READ(grid)}, .each = work, .batch_rows = 1);
    SYSTEM("whole", .once = work);
    OK(weft_profile_start(world, &(weft_profile_desc){0, note_begin, note_end, &text}));
    step(1);
    OK(weft_profile_stop(world));
    step(1);
    cr_assert_str_eq(test_text_take(&text),
                     "+step +(messages) -(messages) +update +rows* -rows* +rows* -rows* +whole* "
                     "-whole* +(commands) -(commands) -update -step ");
    close_world();
}
