// The console's calls with bad arguments, from the wrong place, and with no memory.
#include "console/fixture.h"

TestSuite(faults, .init = open_console, .fini = close_console, .timeout = 120);

Test(faults, bad_arguments_are_refused) {
    cr_assert_null(weft_console_create(NULL, NULL));
    cr_assert_eq(weft_console_run(NULL, "step"), WEFT_ERROR_ARGUMENT);
    cr_assert_eq(weft_console_script(NULL, NULL, "step", 4), WEFT_ERROR_ARGUMENT);
    cr_assert_eq(weft_console_poll(NULL), WEFT_ERROR_ARGUMENT);
    cr_assert_eq(weft_console_inspect(NULL).waiting, 0);
    weft_console_destroy(NULL);
    REFUSED(weft_console_run(console, NULL), WEFT_ERROR_ARGUMENT, "NULL");
    REFUSED(weft_console_script(console, NULL, NULL, 1), WEFT_ERROR_ARGUMENT, "NULL");
    OK(weft_console_script(console, NULL, NULL, 0));
    REFUSED(weft_console_run(console, "step\nstep"), WEFT_ERROR_ARGUMENT, "several lines");
    ANSWERS("show Gravity\r\n", "Gravity pull=0\n");
    output.refuse = true;
    REFUSED(weft_console_run(console, "help"), WEFT_ERROR_CALLBACK, "could not be written");
}

static void meddle(weft_batch *batch) {
    cr_assert_null(weft_console_create(batch->world, NULL));
    cr_assert_eq(weft_console_run(console, "step"), WEFT_ERROR_STATE);
    cr_assert_eq(script("step"), WEFT_ERROR_STATE);
    cr_assert_eq(weft_console_poll(console), WEFT_ERROR_STATE);
    weft_console_destroy(console);
}

Test(faults, no_call_is_for_a_system) {
    weft_system_add(world, &(weft_system_desc){.exclusive = meddle});
    cr_assert_eq(weft_step(world, 0), WEFT_ERROR_STATE);
    cr_assert_eq(atomic_exchange(&logged.count, 0), 5);
    ANSWERS("show Gravity", "Gravity pull=0\n");
}

Test(faults, a_kept_line_outlives_the_system_that_it_names) {
    ask("@1 disable move");
    OK(weft_system_remove(world, weft_system_find(world, "move")));
    REFUSED(weft_console_poll(console), WEFT_ERROR_MISSING, "line 1: no system \"move\"");
}

Test(faults, a_destroyed_console_watches_no_more) {
    ask("watch");
    ask("post Ping");
    weft_console_destroy(console);
    console = NULL;
    OK(weft_step(world, 0));
    cr_assert_eq(output.size, 0);
}

Test(faults, a_full_channel_is_an_error_of_the_line) {
    for (int i = 0; i < 8; i++) ask("post Hit");
    REFUSED(weft_console_run(console, "post Hit"), WEFT_ERROR_LIMIT, "line 9: ");
}

static weft_status create(const char *unused) {
    (void)unused;
    weft_console *another = weft_console_create(world, NULL);
    weft_console_destroy(another);
    return another ? WEFT_OK : WEFT_ERROR_MEMORY;
}

static weft_status run(const char *line) {
    return weft_console_run(console, line);
}

static void fail_each_allocation(weft_status (*call)(const char *), const char *text) {
    for (uint32_t nth = 1;; nth++) {
        uint64_t hash = weft_world_hash(world);
        uint32_t waiting = weft_console_inspect(console).waiting;
        OK(weft_world_shrink(world));
        heap.fail_call = heap.calls + nth;
        weft_status status = call(text);
        heap.fail_call = 0;
        cr_assert(status != WEFT_OK || nth > 1, "%s allocates nothing", text);
        if (status == WEFT_OK) return;
        REFUSED(status, WEFT_ERROR_MEMORY, "memory");
        cr_assert_eq(weft_world_hash(world), hash, "%s", text);
        cr_assert_eq(weft_console_inspect(console).waiting, waiting, "%s", text);
    }
}

Test(faults, any_allocation_may_fail_and_nothing_changes) {
    static const char *const lines[] = {"save a",
                                        "set 0 Team side=1",
                                        "load a",
                                        "set 0 Position x=5",
                                        "set 0 Path[0] at=1",
                                        "set Gravity pull=1",
                                        "show 0",
                                        "entities Team",
                                        "status",
                                        "schedule",
                                        "watch Hit",
                                        "post Hit damage=3",
                                        "disable move",
                                        "@1 post Ping"};
    fail_each_allocation(create, "");
    for (size_t i = 0; i < sizeof lines / sizeof lines[0]; i++) fail_each_allocation(run, lines[i]);
    fail_each_allocation(script, "post Hit damage=4\n@9 status\nquit\n");
    test_text_take(&output);
    ANSWERS("step", "step 1: Hit damage=3 from=null\nstep 1: Hit damage=4 from=null\n");
    cr_assert(hero_x() == 5 && pull() == 1 - 3 - 4);
}
