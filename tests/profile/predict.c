// Predictions for worlds whose systems take made-up times, against answers worked by hand.
#include "profile/fixture.h"

TestSuite(predict, .init = open_alone, .fini = close_world, .timeout = 120);

static weft_prediction on(uint32_t cores) {
    weft_prediction prediction;
    OK(weft_profile_predict(world, cores, &prediction));
    return prediction;
}

#define TAKES(cores, us) cr_assert_float_eq(on(cores).step_ns, (us)*US, 0.01)

Test(predict, a_serial_system_limits_a_parallel_one) {
    add_move_and_total();
    measure(200);
    TAKES(1, 1000);
    TAKES(2, 600);
    TAKES(3, 500);
    TAKES(4, 400);
    TAKES(64, 300);
    TAKES(1024, 300);
    weft_prediction four = on(4);
    cr_assert(four.work_ns == 1000 * US && four.speedup == 2.5 && four.serial_fraction == 0.2);
    cr_assert_float_eq(four.critical_path_ns, 300 * US, 0.01);
    cr_assert_str_eq(four.limit, "total");
}

Test(predict, systems_that_do_not_conflict_overlap) {
    SYSTEM("short", .once = work, .user = MICROSECONDS(100));
    SYSTEM("long", .once = work, .user = MICROSECONDS(300));
    measure(1);
    TAKES(2, 300);
    cr_assert_str_eq(on(2).limit, "long");
    cr_assert_eq(on(2).serial_fraction, 0.5);
}

Test(predict, phases_exclusive_systems_and_the_stepping_thread_keep_systems_apart) {
    SYSTEM("early", .once = work, .user = MICROSECONDS(100), .phase = WEFT_PHASE_EARLY);
    SYSTEM("a", .once = work, .user = MICROSECONDS(200));
    SYSTEM("b", .once = work, .user = MICROSECONDS(200));
    SYSTEM("alone", .exclusive = work, .user = MICROSECONDS(400));
    SYSTEM("draw", .once = work, .user = MICROSECONDS(800), .on_stepping_thread = true);
    SYSTEM("play", .once = work, .user = MICROSECONDS(1600), .on_stepping_thread = true);
    SYSTEM("c", .once = work, .user = MICROSECONDS(50));
    measure(1);
    TAKES(64, 100 + 200 + 400 + 800 + 1600);
}

Test(predict, systems_that_run_together_are_one_loop_named_for_the_costlier) {
    SYSTEM("light", {WEFT_WRITE(position)}, .each = work, .user = MICROSECONDS(10));
    SYSTEM("heavy", {WEFT_READ(position)}, .each = work, .user = MICROSECONDS(90));
    measure(1);
    TAKES(4, 200);
    cr_assert_str_eq(on(4).limit, "heavy");
}

Test(predict, work_too_cheap_to_spread_promises_no_gain) {
    SYSTEM("a", {WEFT_READ(position)}, .each = work, .user = MICROSECONDS(1));
    SYSTEM("b", {WEFT_READ(velocity)}, .each = work, .user = MICROSECONDS(1));
    measure(1);
    cr_assert(on(8).speedup == 1 && on(8).serial_fraction == 1);
}

Test(predict, a_few_cheap_stages_stay_on_the_stepping_thread) {
    for (int i = 0; i < 6; i++) SYSTEM(.once = work, .user = MICROSECONDS(15));
    measure(1);
    TAKES(64, 90);
}

Test(predict, many_cheap_stages_are_one_loop) {
    for (int i = 0; i < 40; i++) SYSTEM(.once = work, .user = MICROSECONDS(5));
    measure(1);
    TAKES(64, 10); // 200 microseconds of work wake 20 threads
}

Test(predict, a_short_stage_gets_only_the_threads_that_it_can_use) {
    SYSTEM("short", {WEFT_READ(position)}, .each = work, .user = MICROSECONDS(5));
    measure(1);
    TAKES(64, 10);
}

Test(predict, every_tick_of_a_step_counts) {
    SYSTEM("tick", {WEFT_READ(position)}, .each = work, .user = MICROSECONDS(100),
           .phase = WEFT_PHASE_FIXED);
    measure(0);
    OK(weft_step(world, 3.0F / 60));
    TAKES(8, 300);
    cr_assert_eq(inspect().systems[0].runs, 3);
}

Test(predict, the_sample_does_not_fall_in_with_a_rhythm) {
    SYSTEM("move", {WEFT_READ(position)}, .each = work, .user = MICROSECONDS(100));
    SYSTEM("even", .exclusive = work, .user = MICROSECONDS(1600), .every = 2);
    measure(1024);
    cr_assert_eq(on(1).work_ns, 1600 * US);
    cr_assert_float_eq(on(1).serial_fraction, 0.5, 0.1);
}

Test(predict, a_thousand_systems_fill_every_core) {
    for (int i = 0; i < 1024; i++) SYSTEM(.once = work, .user = MICROSECONDS(50));
    measure(40);
    TAKES(64, 16 * 50);
}

Test(predict, a_world_that_does_nothing_gives_numbers) {
    measure(1);
    cr_assert(on(2).work_ns == 0 && on(2).step_ns == 0 && on(2).speedup == 1);
}
