// The simulator on made-up graphs, against answers worked by hand.
#include "profile/simulate.h"

#include <criterion/criterion.h>

static wf_graph graph;
static weft_allocator allocator;
static wf_overheads costs;
static uint32_t on_path; // a bit for each task

static void open_graph(void) {
    allocator = weft_allocator_default();
}

static void close_graph(void) {
    wf_graph_free(&allocator, &graph);
}

TestSuite(simulate, .init = open_graph, .fini = close_graph, .timeout = 120);

static uint32_t loop(uint64_t ns, uint64_t units, uint64_t longest_ns) {
    return wf_graph_add(&allocator, &graph, (wf_task){NULL, ns, longest_ns, units});
}

static uint32_t serial(uint64_t ns) {
    return loop(ns, 0, 0);
}

static void order(uint32_t first, uint32_t second) {
    cr_assert(wf_graph_link(&allocator, &graph, first, second));
}

static void note(const wf_task *task, uint64_t ns) {
    (void)ns;
    on_path |= 1U << (task - graph.tasks.items);
}

static wf_forecast on(uint32_t cores) {
    wf_forecast forecast;
    on_path = 0;
    cr_assert(wf_simulate(&allocator, &graph, cores, &costs, note, &forecast));
    return forecast;
}

Test(simulate, nothing_takes_no_time) {
    cr_assert(on(4).step_ns == 0 && on(4).critical_path_ns == 0 && on_path == 0);
}

Test(simulate, a_chain_gains_nothing) {
    uint32_t first = serial(30), second = serial(70);
    order(first, second);
    wf_forecast forecast = on(64);
    cr_assert(forecast.work_ns == 100 && forecast.step_ns == 100);
    cr_assert(forecast.critical_path_ns == 100 && forecast.serial_ns == 100);
}

Test(simulate, equal_batches_go_in_whole_rounds) {
    loop(100, 10, 10);
    static const double expected[] = {100, 50, 40, 30, 20, 20, 20, 20, 20, 10, 10};
    for (uint32_t cores = 1; cores <= 11; cores++)
        cr_assert_eq(on(cores).step_ns, expected[cores - 1], "on %u", cores);
    cr_assert(on(2).critical_path_ns == 10 && on(2).serial_ns == 0);
}

Test(simulate, one_long_batch_bounds_its_loop) {
    loop(100, 7, 40); // and six of 10
    cr_assert(on(2).step_ns == 50 && on(3).step_ns == 40 && on(64).step_ns == 40);
}

Test(simulate, a_fine_loop_follows_amdahls_law) {
    uint32_t first = serial(1024000), second = loop(9 * 1024000, 1024000, 9);
    order(first, second);
    for (uint32_t cores = 1; cores <= 1024; cores *= 2)
        cr_assert_eq(on(cores).step_ns, 1024000 + 9 * 1024000.0 / cores, "on %u", cores);
    cr_assert_eq(on(1).serial_ns, 1024000);
}

Test(simulate, the_critical_path_takes_the_longest_branch_of_a_diamond) {
    uint32_t top = serial(10), branches[] = {serial(20), serial(50), serial(40)}, end = serial(5);
    for (int i = 0; i < 3; i++) order(top, branches[i]), order(branches[i], end);
    // On two cores the 40 starts when the 20 is done.
    cr_assert(on(1).step_ns == 125 && on(2).step_ns == 75 && on(3).step_ns == 65);
    cr_assert_eq(on(3).critical_path_ns, 65);
    cr_assert_eq(on_path, 1U << top | 1U << branches[1] | 1U << end);
    // The top, the end, and the 10 by which the 50 outlasts the 40.
    cr_assert_eq(on(3).serial_ns, 25);
}

Test(simulate, a_loop_fills_the_cores_that_a_serial_task_leaves) {
    serial(60);
    loop(120, 12, 10);
    cr_assert(on(2).step_ns == 90 && on(3).step_ns == 60 && on(4).step_ns == 60);
}

enum { LONG = 1000000 }; // for a core to park

Test(simulate, a_loop_uses_no_more_cores_than_the_executor_wakes) {
    wf_graph_add(&allocator, &graph, (wf_task){NULL, 120, 10, 12, .threads = 3});
    cr_assert(on(2).step_ns == 60 && on(64).step_ns == 40);
}

Test(simulate, a_parked_core_starts_late_and_one_that_spins_sooner) {
    costs = (wf_overheads){.signal_ns = 3, .wake_ns = 50, .hand_over_ns = 5, .join_ns = 2};
    uint32_t first = serial(LONG), second = loop(200, 2, 100), third = serial(20);
    order(first, second);
    order(second, third);
    order(third, loop(200, 2, 100));
    cr_assert_eq(on(2).step_ns, LONG + (50 + 100 + 2) + 20 + (5 + 100 + 2));
    cr_assert(on(2).overhead_ns == 59 && on(1).overhead_ns == 0);
}

Test(simulate, cores_park_in_a_long_pause_between_steps) {
    costs = (wf_overheads){.wake_ns = 50, .hand_over_ns = 5};
    serial(100);
    serial(100);
    cr_assert_eq(on(2).step_ns, 105);
    graph.pause_ns = LONG;
    cr_assert_eq(on(2).step_ns, 150);
}

Test(simulate, waking_and_joining_take_a_turn_for_each_level_of_their_trees) {
    costs = (wf_overheads){.wake_ns = 50, .join_ns = 2};
    graph.pause_ns = LONG;
    loop(64 * (uint64_t)LONG, 64, LONG);
    // The owner, then 4, 16 and the other 43. They leave by eights, and then 8 more.
    cr_assert_eq(on(64).step_ns, 3 * 50 + LONG + 16);
}
