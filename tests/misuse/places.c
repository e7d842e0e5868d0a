// Every call on a world with every bad argument, and from every place that runs a user's code.
#include "misuse/sweep.h"

#define STATE WEFT_ERROR_STATE
#define ACCESS WEFT_ERROR_ACCESS
// clang-format off
#define WHOLE_WORLD {[IDLE] = STATE}
#define DEFERRING {[OPEN] = STATE, [IDLE] = STATE}
#define READ_ONLY {[POSTS] = STATE, [CHANGES] = STATE, [OPEN] = STATE, [IDLE] = STATE}
#define PARALLEL {[READS] = ACCESS, [POSTS] = ACCESS, [CHANGES] = STATE, [OPEN] = STATE, [IDLE] = STATE}
// clang-format on

#define PLACE_TEST(name, ...)                                                                      \
    Test(places, name, .timeout = 60) {                                                            \
        sweep_place(world_calls, &(call_place){#name, __VA_ARGS__});                               \
    }

static weft_status visit_between_steps(void) {
    sweep_now();
    return weft_flush(world);
}

Test(arguments, each_bad_one_of_each_call_is_refused_and_changes_nothing, .timeout = 60) {
    sweep_arguments(world_calls, &(call_place){"between steps", visit_between_steps});
}

static void from_batch(weft_batch *batch) {
    (void)batch;
    sweep_now();
}

static weft_status step_with(weft_system_desc desc) {
    desc.terms[0] = WEFT_READ(position);
    added(weft_system_add(world, &desc));
    return weft_step(world, 0);
}

static weft_status visit_each(void) {
    return step_with((weft_system_desc){.each = from_batch});
}

PLACE_TEST(a_parallel_system_may_only_ask_what_no_system_changes, visit_each, PARALLEL, true)

static weft_status visit_once(void) {
    return step_with((weft_system_desc){.once = from_batch});
}

PLACE_TEST(a_once_system_is_a_parallel_one, visit_once, PARALLEL, true)

static bool from_condition(weft_batch *batch) {
    from_batch(batch);
    return true;
}

static weft_status visit_condition(void) {
    return step_with((weft_system_desc){.once = do_nothing, .condition = from_condition});
}

PLACE_TEST(a_condition_is_a_parallel_system, visit_condition, PARALLEL, true)

static void make_pass(weft_batch *batch) {
    OK(weft_batch_each(batch, &(weft_each_desc){from_batch, .serial = true}));
}

static weft_status visit_pass(void) {
    return step_with((weft_system_desc){.exclusive = make_pass});
}

PLACE_TEST(the_pass_of_an_exclusive_system_is_a_parallel_one, visit_pass, PARALLEL, true)

static weft_status visit_exclusive(void) {
    return step_with((weft_system_desc){.exclusive = from_batch});
}

PLACE_TEST(an_exclusive_system_lacks_only_what_is_for_between_steps, visit_exclusive, WHOLE_WORLD,
           true)

static void from_event(weft_world *in, void *user) {
    (void)in, (void)user;
    sweep_now();
}

static weft_status visit_start(void) {
    SYSTEM(.once = do_nothing, .start = from_event);
    return WEFT_OK;
}

PLACE_TEST(a_start_callback_is_an_exclusive_system, visit_start, WHOLE_WORLD)

static weft_status visit_stop(void) {
    return weft_system_remove(world, SYSTEM(.once = do_nothing, .stop = from_event));
}

PLACE_TEST(a_stop_callback_is_an_exclusive_system, visit_stop, WHOLE_WORLD)

static void from_observer(weft_world *in, weft_entity entity, const void *value, void *user) {
    (void)entity, (void)value;
    from_event(in, user);
}

static weft_status visit_on_add(void) {
    observe(frozen, from_observer, NULL);
    return weft_add(world, loner, frozen);
}

PLACE_TEST(an_observer_may_change_single_entities, visit_on_add, DEFERRING)

static weft_status visit_on_remove(void) {
    observe(frozen, NULL, from_observer);
    SPAWN(NULL, .count = 3, .with = {{frozen}});
    return weft_bulk_destroy(world, QUERY(WEFT_WITH(frozen)));
}

PLACE_TEST(an_observer_of_a_bulk_change_is_no_different, visit_on_remove, DEFERRING)

static void from_listener(weft_world *in, const weft_message *message, void *user) {
    (void)message;
    from_event(in, user);
}

static weft_status visit_listener(void) {
    CHECK(weft_listener_add(world, &(weft_listener_desc){good.channel, from_listener}).id);
    OK(weft_post(world, &(weft_message){good.channel}));
    return weft_step(world, 0);
}

PLACE_TEST(a_listener_is_an_observer, visit_listener, DEFERRING, true)

static bool from_writer(const void *data, size_t size, void *user) {
    (void)data, (void)size;
    from_event(world, user);
    return true;
}

static weft_status visit_writer(void) {
    return weft_export(world, QUERY(WEFT_WITH(frozen)), &(weft_save_desc){.writer = {from_writer}});
}

PLACE_TEST(the_writer_of_a_file_may_only_read, visit_writer, READ_ONLY)

static weft_status visit_report(void) {
    return weft_profile_write(world, WEFT_REPORT_SCHEDULE, &(weft_writer){from_writer});
}

PLACE_TEST(the_writer_of_a_report_may_only_read, visit_report, READ_ONLY)

static weft_status visit_console(void) {
    weft_console *own = weft_console_create(world, &(weft_console_desc){{from_writer}});
    weft_status status = weft_console_run(own, "entities Position");
    weft_console_destroy(own);
    return status;
}

PLACE_TEST(the_writer_of_a_console_may_only_read, visit_console, READ_ONLY)

static weft_status visit_restore(void) {
    weft_system system = SYSTEM(.once = do_nothing, .stop = from_event, .disabled = true);
    OK(weft_snapshot_take(world, good.snapshot));
    OK(weft_system_enable(world, system, true));
    return weft_snapshot_restore(world, good.snapshot);
}

PLACE_TEST(a_stop_callback_in_a_restore_may_only_read, visit_restore, READ_ONLY)

static weft_status end_world(void) {
    weft_console_destroy(console);
    weft_world_destroy(world);
    world = NULL;
    console = NULL;
    return WEFT_OK;
}

// The console goes before the world, so these leave out its calls.
#define ENDING_TEST(name, visit, ...)                                                              \
    Test(places, name, .timeout = 60) {                                                            \
        sweep_place(calls_but_the_consoles,                                                        \
                    &(call_place){#name, visit, __VA_ARGS__, .ending = true});                     \
    }

static weft_status visit_last_observer(void) {
    observe(frozen, NULL, from_observer);
    OK(weft_add(world, loner, frozen));
    return end_world();
}

ENDING_TEST(an_observer_at_the_worlds_end_is_no_different, visit_last_observer, DEFERRING)

static void from_release(void *user) {
    from_event(world, user);
}

static weft_status visit_last_release(void) {
    OK(weft_system_remove(world, good.system));
    SYSTEM(.once = do_nothing, .release = from_release);
    good.system = SYSTEM("system 2", .once = do_nothing);
    return end_world();
}

ENDING_TEST(a_release_callback_at_the_worlds_end_may_only_read, visit_last_release, READ_ONLY)

// Whatever the call has done, the batch stays safe to ask, and the loop goes on or says why not.
static weft_status visit_loop(void) {
    good.query = QUERY(WEFT_WRITE(health), WEFT_WRITE(path), WEFT_READ(team));
    weft_iter it = weft_query_iter(world, good.query);
    CHECK(weft_iter_next(&it));
    sweep_now();
    weft_batch *batch = &it.batch;
    bool served = weft_batch_span(batch, 1, 0, 0).data != NULL;
    CHECK(served == (it.status == WEFT_OK));
    CHECK(weft_batch_value(batch, 2, sizeof(Team), false));
    CHECK((weft_batch_enable(batch, 0, 0, false) == WEFT_OK) == served);
    CHECK(!weft_batch_enabled(batch, 0, 0));
    weft_buffer view = weft_batch_buffer(batch, 1, 0, 0);
    CHECK((view.data != NULL) == served);
    CHECK(!weft_iter_next(&it));
    if (!served) LOGGED(WEFT_ERROR_STATE, "a loop over a query: ");
    return weft_flush(world);
}

PLACE_TEST(a_plain_loop_survives_every_call, visit_loop, {WEFT_OK})
