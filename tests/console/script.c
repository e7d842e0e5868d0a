// Scripts: lines timed to steps, and the ways in which the same text can be saved.
#include "console/fixture.h"

#include <locale.h>
#include <stdio.h>
#include <unistd.h>

TestSuite(script, .init = open_console, .fini = close_console, .timeout = 120);

Test(script, timed_lines_run_just_before_their_steps_in_the_order_written) {
    OK(script("set 0 Position x=0\n@3 set 0 Position x=1000\nshow 0 Position\n"
              "@2: post Hit damage=1\n@ 3 set 0 Position x=2000\n"));
    cr_assert_eq(hero_x(), 1);
    weft_console_info info = weft_console_inspect(console);
    cr_assert(info.waiting == 5 && info.last_step == 3);
    run_frames(1);
    cr_assert(hero_x() == 60 && pull() == 0);
    run_frames(1);
    cr_assert(hero_x() == 120 && pull() == -1);
    run_frames(1);
    cr_assert(hero_x() == 2060 && weft_console_inspect(console).waiting == 0);
    cr_assert_str_eq(test_text_take(&output), "entity 0:1\n  Position x=1000 y=2\n");
}

Test(script, timed_lines_come_due_within_a_step_command) {
    OK(script("watch\nstep 4\nshow Gravity\n@1 post Hit damage=1\n@3 post Hit damage=2\n"));
    OK(weft_console_poll(console));
    cr_assert_str_eq(test_text_take(&output), "step 1: Hit damage=1 from=null\n"
                                              "step 3: Hit damage=2 from=null\nGravity pull=-3\n");
    ask("@6 post Ping");
    ANSWERS("step 3", "step 6: Ping\n");
    REFUSED(weft_console_run(console, "@7 status"), WEFT_ERROR_STATE, "past; the next is 8");
}

Test(script, quit_holds_back_the_rest) {
    OK(script("step 100\n@3 quit\n@4 set Gravity pull=1\n"));
    OK(weft_console_poll(console));
    cr_assert(weft_console_inspect(console).quit && weft_world_inspect(world).step == 2);
    run_frames(3);
    cr_assert(pull() == 0 && weft_console_inspect(console).waiting == 1);
}

Test(script, every_mistake_is_reported_and_no_line_is_kept) {
    cr_assert_eq(script("step\r\n\r\n# note\r\npost Hti\r\nstep\r\n@9 enable mvoe"),
                 WEFT_ERROR_MISSING);
    cr_assert_eq(atomic_exchange(&logged.count, 0), 2);
    cr_assert_str_eq(logged.message, "moves.txt:6: no system \"mvoe\"; did you mean \"move\"?");
    cr_assert_eq(weft_console_inspect(console).waiting, 0);
}

Test(script, a_line_that_fails_when_it_runs_keeps_its_number) {
    OK(script("\nshow 1\nset Gravity pull=2\n"));
    OK(weft_destroy(world, rock));
    REFUSED(weft_console_poll(console), WEFT_ERROR_HANDLE, "moves.txt:2: entity 1 is not alive");
    cr_assert_eq(pull(), 0);
    OK(weft_console_poll(console));
    cr_assert_eq(pull(), 2);
}

static void expect_same_result(const char *text) {
    ask("set 0 Position x=0");
    ask("set Gravity pull=0");
    OK(script(text));
    OK(weft_console_poll(console));
    cr_assert(hero_x() == 61.5F && pull() == -2, "%s", text);
}

Test(script, line_ends_blanks_comments_and_case_make_no_difference) {
    expect_same_result("set 0 Position x=1.5\npost Hit damage=2\nstep\n");
    expect_same_result("\xEF\xBB\xBFset 0 Position x=1.5\r\npost Hit damage=2\r\nstep\r\n\x1A");
    expect_same_result("set 0 Position x=1.5\rpost Hit damage=2\rstep");
    expect_same_result("\n\tset\t0\tPosition  x = 1.5 \n \n post Hit\xC2\xA0"
                       "damage=2\t\nstep\n\n");
    expect_same_result("# it's\nset 0 Position x=15e-1 # \"a\npost Hit damage=2\n  #step\nstep\n");
    expect_same_result("SET 0 POSITION X=1.5\nPost hit Damage=2\nSTEP\n");
}

Test(script, utf16_is_named_as_the_cause) {
    REFUSED(weft_console_script(console, NULL, "\xFF\xFEs\0t\0", 6), WEFT_ERROR_FORMAT, "UTF-16");
    REFUSED(weft_console_script(console, NULL, "s\0t\0", 4), WEFT_ERROR_FORMAT, "line 1: the line");
}

// Turkish has a decimal comma, and its capital I is not that of i.
Test(script, the_locale_makes_no_difference) {
    char here[64];
    if (test_filter("localedef -i tr_TR -f ISO-8859-9 ./tr_TR", "", &output) != 0)
        cr_skip_test("the sources of locales are not installed");
    cr_assert(getcwd(here, sizeof here) && setenv("LOCPATH", here, 1) == 0);
    cr_assert(setlocale(LC_ALL, "tr_TR"));
    expect_same_result("SET 0 POSITION X=1.5\nPOST HIT DAMAGE=2\nSTEP\n");
    ANSWERS("ENTITIES POSITION LIMIT=1",
            "0:1  Position x=61.5 y=2\n2 entities; limit=2 lists them all\n");
    MENTIONS("status", "time 0.017 s");
    snprintf(here, sizeof here, "%.1f", 1.5);
    cr_assert_str_eq(here, "1,5", "the host keeps its locale");
    setlocale(LC_ALL, "C");
}

static bool step_twice(weft_world *of, void *own) {
    weft_console *caller = *(weft_console **)own;
    OK(weft_console_poll(caller));
    REFUSED(weft_console_run(caller, "step"), WEFT_ERROR_STATE, "own callbacks");
    OK(weft_tick(of, &(weft_tick_desc){2}));
    return weft_world_inspect(of).step < 6;
}

Test(script, the_host_may_take_the_steps_and_the_errors) {
    test_log errors = {0};
    weft_console *own = weft_console_create(
        world,
        &(weft_console_desc){.errors = test_log_logger(&errors), .step = step_twice, .user = &own});
    cr_assert_eq(weft_console_run(own, "step 10"), WEFT_ERROR_CALLBACK);
    cr_assert(test_log_take(&errors, WEFT_ERROR_CALLBACK, "line 1: step 5 failed"));
    cr_assert_eq(weft_world_inspect(world).step, 6);
    weft_console_destroy(own);
}
