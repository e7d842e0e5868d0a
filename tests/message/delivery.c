// When a message arrives: from outside, at once, later, within a budget, or never.
#include "message/numbers.h"

#include <pthread.h>
#include <weft/snapshot.h>

static void *post_one_and_two(void *unused) {
    OK(weft_post(world, NUMBER(1)));
    OK(weft_post(world, NUMBER(2)));
    return unused;
}

static void have_a_thread_post(weft_batch *batch) {
    pthread_t thread;
    if (batch->step > 1) return;
    CHECK(pthread_create(&thread, NULL, post_one_and_two, NULL) == 0);
    pthread_join(thread, NULL);
}

MODE_TEST(delivery, a_post_from_another_thread_waits_for_the_next_step_to_start) {
    OPEN_NUMBERS(.budget = 0);
    SYSTEM(.once = have_a_thread_post, .phase = WEFT_PHASE_EARLY);
    READER(.phase = WEFT_PHASE_LATE);
    STEP();
    STEP();
    TRACED("|1 2 |");
}

static void post_from_a_job(void *unused) {
    post_one_and_two(unused);
}

static void idle(void *unused) {
    (void)unused;
}

static void wait_among_other_jobs(weft_batch *batch) {
    weft_job first = weft_job_start(batch->pool, idle, NULL);
    weft_job second = weft_job_submit(batch->pool, &(weft_job_desc){idle, .after = {first}});
    OK(weft_job_wait(batch->pool, second));
}

MODE_TEST(delivery, a_job_that_posts_is_never_taken_for_the_system_that_waits_beside_it) {
    OPEN_NUMBERS(.budget = 0);
    weft_pool *pool = weft_world_inspect(world).pool;
    SYSTEM(.once = wait_among_other_jobs);
    weft_job job = weft_job_submit(pool, &(weft_job_desc){post_from_a_job, .place = WEFT_JOB_MAIN});
    STEP();
    OK(weft_job_wait(pool, job));
    STEP();
    CHECK(numbers_info().delivered == 2);
}

static void wait_for_a_job_that_posts(weft_batch *batch) {
    OK(weft_job_wait(batch->pool, weft_job_start(batch->pool, post_from_a_job, NULL)));
}

static void post_from_a_range(uint32_t begin, uint32_t end, void *unused) {
    (void)end;
    if (begin == 0) post_one_and_two(unused);
}

static void run_a_loop_that_posts(weft_batch *batch) {
    OK(weft_parallel_for(batch->pool, 8, 1, post_from_a_range, NULL));
}

MODE_TEST(delivery, a_systems_jobs_post_from_outside_whichever_thread_runs_them) {
    OPEN_NUMBERS(.budget = 0);
    const weft_system_desc posters[] = {{.once = wait_for_a_job_that_posts},
                                        {.exclusive = wait_for_a_job_that_posts},
                                        {.once = run_a_loop_that_posts},
                                        {.exclusive = run_a_loop_that_posts}};
    READER(.phase = WEFT_PHASE_LATE);
    for (size_t i = 0; i < sizeof posters / sizeof *posters; i++) {
        weft_system poster = added(weft_system_add(world, &posters[i]));
        STEP();
        TRACED("|");
        OK(weft_system_remove(world, poster));
        STEP();
        TRACED("1 2 |");
    }
}

static void make_a_refused_call(void *unused) {
    (void)unused;
    CHECK(weft_flush(world) == WEFT_ERROR_STATE);
}

static void wait_for_a_job_that_fails(weft_batch *batch) {
    OK(weft_job_wait(batch->pool, weft_job_start(batch->pool, make_a_refused_call, NULL)));
}

MODE_TEST(delivery, a_jobs_error_is_never_the_steps_whichever_thread_runs_it) {
    SYSTEM(.once = wait_for_a_job_that_fails);
    STEP();
    expect_last_logged(WEFT_ERROR_STATE, "weft_flush");
}

static void send_and_post(weft_batch *batch) {
    OK(weft_post(batch->world, NUMBER(3)));
    OK(weft_send(batch->world, NUMBER(2)));
    note("sent ");
}

MODE_TEST(delivery, a_send_reaches_listeners_before_it_returns_and_the_next_reader_to_run) {
    OPEN_NUMBERS(.budget = 1);
    listen_with(numbers, note_heard, "L");
    READER(.every = 1);
    SYSTEM(.exclusive = send_and_post);
    READER(.every = 1);
    OK(weft_send(world, NUMBER(1)));
    TRACED("L1 ");
    STEP();
    TRACED("1 |L2 sent 1 2 |L3 ");
    FAILS(weft_send(world, NUMBER(1, .step = 9)), WEFT_ERROR_ARGUMENT, "use weft_post");
}

static void echo_while_reading(weft_batch *batch) {
    weft_messages unread = weft_batch_messages(batch, 0, sizeof(int32_t));
    for (int32_t i = 0; unread.count == 1 && i < 500; i++) OK(weft_send(batch->world, NUMBER(i)));
    note("%u:%d ", unread.count, *(const int32_t *)unread.data);
}

MODE_TEST(delivery, an_exclusive_reader_keeps_its_list_while_it_sends_and_sees_those_next) {
    OPEN_NUMBERS(.budget = 0);
    SYSTEM(.terms = {WEFT_RECEIVE(numbers)}, .exclusive = echo_while_reading);
    OK(weft_post(world, NUMBER(42)));
    STEP();
    STEP();
    TRACED("1:42 500:0 ");
}

// Posts three numbers in each of the first two steps.
static void post_three(weft_batch *batch) {
    for (int32_t i = 1; batch->step <= 2 && i <= 3; i++)
        OK(weft_batch_post(batch, 0, NUMBER(10 * (int32_t)batch->step + i)));
}

MODE_TEST(delivery, a_budget_carries_the_rest_over_in_order) {
    OPEN_NUMBERS(.budget = 2);
    SYSTEM(.terms = {WEFT_POST(numbers)}, .once = post_three);
    READER(.phase = WEFT_PHASE_LATE);
    STEP();
    CHECK(numbers_info().waiting == 1);
    OK(weft_post(world, NUMBER(7)));
    for (int i = 0; i < 4; i++) STEP();
    TRACED("11 12 |13 7 |21 22 |23 ||");
}

MODE_TEST(delivery, a_message_for_a_later_step_arrives_as_that_step_starts) {
    OPEN_NUMBERS(.budget = 0);
    READER(.phase = WEFT_PHASE_EARLY);
    OK(weft_post(world, NUMBER(1, .step = 4)));
    OK(weft_post(world, NUMBER(2, .step = 3)));
    OK(weft_post(world, NUMBER(3, .step = 4)));
    OK(weft_post(world, NUMBER(4, .step = UINT64_MAX)));
    for (int i = 0; i < 3; i++) STEP();
    OK(weft_post(world, NUMBER(5, .step = 1))); // already past
    STEP();
    STEP();
    TRACED("||2 |1 3 5 ||");
    CHECK(numbers_info().waiting == 1);
}

WORLD_TEST(delivery, inputs_come_first_by_channel_and_key_and_again_after_a_restore) {
    OPEN_NUMBERS(.capacity = 3);
    weft_channel early_name = weft_channel_add(world, &(weft_channel_desc){"moves", 4});
    listen_with((weft_channel){0}, note_heard, "");
    weft_snapshot start = weft_snapshot_create(world);
    OK(weft_snapshot_take(world, start));
    OK(weft_post(world, NUMBER(9)));
    OK(weft_input_set(world, NUMBER(3, .step = 1), 8));
    OK(weft_input_set(world, NUMBER(2, .step = 1), 5));
    OK(weft_input_set(world, NUMBER(4, .step = 2), 5));
    OK(weft_input_set(world, &(weft_message){early_name, &(int32_t){1}, .step = 1}, 99));
    FAILS(weft_input_set(world, NUMBER(0, .step = 3), 5), WEFT_ERROR_LIMIT, "weft_input_forget");
    STEP();
    TRACED("1 2 3 9 ");
    OK(weft_input_set(world, NUMBER(22, .step = 1), 5));
    OK(weft_snapshot_restore(world, start));
    STEP();
    TRACED("1 22 3 ");
    OK(weft_input_forget(world, 2));
    OK(weft_snapshot_restore(world, start));
    STEP();
    STEP();
    TRACED("4 ");
}

WORLD_TEST(listeners, a_tap_hears_every_channel_and_all_are_called_in_the_order_added) {
    OPEN_NUMBERS(.budget = 0);
    weft_channel other = WEFT_CHANNEL(world, Health);
    weft_listener first = listen_with(numbers, note_heard, "a");
    listen_with((weft_channel){0}, note_heard, "tap");
    listen_with(numbers, note_heard, "b");
    OK(weft_post(world, NUMBER(1)));
    OK(weft_post(world, &(weft_message){other, &(Health){2}}));
    STEP();
    OK(weft_listener_remove(world, first));
    OK(weft_send(world, NUMBER(3)));
    TRACED("a1 tap1 b1 tap2 tap3 b3 ");
    FAILS(weft_listener_remove(world, first), WEFT_ERROR_HANDLE, "stale");
}

static void count_down(weft_world *in, const weft_message *message, void *user) {
    (void)user;
    int32_t left = *(const int32_t *)message->data;
    WEFT_CREATE(in, {position});
    if (left > 0) OK(weft_send(in, NUMBER(left - 1)));
    note("%d:%u ", left, entity_count());
}

WORLD_TEST(listeners, what_one_does_waits_until_it_has_returned) {
    OPEN_NUMBERS(.budget = 0);
    listen_with(numbers, count_down, NULL);
    OK(weft_send(world, NUMBER(2)));
    TRACED("2:0 1:1 0:2 ");
    CHECK(entity_count() == 3);
}

static void echo(weft_world *in, const weft_message *message, void *user) {
    (void)user;
    OK(weft_post(in, message));
}

WORLD_TEST(listeners, an_endless_echo_is_cut_off_and_reported) {
    OPEN_NUMBERS(.budget = 0);
    listen_with(numbers, echo, NULL);
    OK(weft_post(world, NUMBER(1)));
    FAILS(weft_step(world, 0), WEFT_ERROR_LIMIT, "set one another off");
    STEP();
}

MODE_TEST(bounds, a_full_channel_drops_the_newest_and_says_so_once_a_step) {
    OPEN_NUMBERS(.capacity = 4);
    SYSTEM(.terms = {WEFT_POST(numbers)}, .once = post_three);
    READER(.every = 3);
    STEP();
    FAILS(weft_step(world, 0), WEFT_ERROR_LIMIT, "channel \"numbers\" is full at 4 messages");
    FAILS(weft_send(world, NUMBER(1)), WEFT_ERROR_LIMIT, "is full");
    STEP();
    TRACED("11 12 13 21 |");
    CHECK(numbers_info().dropped == 3 && numbers_info().delivered == 4);
}

WORLD_TEST(bounds, messages_that_wait_count_toward_the_bound) {
    OPEN_NUMBERS(.capacity = 2);
    for (int32_t step = 1; step <= 3; step++) {
        OK(weft_post(world, NUMBER(step, .step = 100)));
        if (step < 3) STEP();
    }
    FAILS(weft_step(world, 0), WEFT_ERROR_LIMIT, "is full");
    CHECK(numbers_info().waiting == 2 && numbers_info().dropped == 1);
}

WORLD_TEST(bounds, the_queue_from_outside_refuses_more_than_the_capacity_until_a_step_empties_it) {
    OPEN_NUMBERS(.capacity = 2);
    READER(.every = 1);
    post_one_and_two(NULL);
    FAILS(weft_post(world, NUMBER(3)), WEFT_ERROR_LIMIT, "the queue already holds 2 messages");
    STEP();
    OK(weft_post(world, NUMBER(4)));
    STEP();
    TRACED("1 2 |4 |");
}

static void post_on_add(weft_world *in, weft_entity entity, const void *value, void *user) {
    (void)entity, (void)value, (void)user;
    OK(weft_post(in, NUMBER(1)));
}

WORLD_TEST(bounds, a_drop_among_the_commands_that_a_step_starts_with_is_reported_too) {
    OPEN_NUMBERS(.capacity = 1);
    READER(.every = 100);
    observe(frozen, post_on_add, NULL);
    OK(weft_send(world, NUMBER(0)));
    for (int i = 0; i < 3; i++) {
        if (i == 2) FAILS(weft_send(world, NUMBER(0)), WEFT_ERROR_LIMIT, "is full");
        WEFT_DEFER_CREATE(weft_world_commands(world), {frozen});
        FAILS(weft_step(world, 0), WEFT_ERROR_LIMIT, "is full");
    }
}

static void check_alignment(weft_world *in, const weft_message *message, void *user) {
    (void)in;
    CHECK((uintptr_t)message->data % 256 == 0);
    (*(uint32_t *)user)++;
}

static void check_alignment_and_post(weft_batch *batch) {
    CHECK((uintptr_t)weft_batch_messages(batch, 0, 256).data % 256 == 0);
    OK(weft_batch_post(batch, 1, &(weft_message){.step = batch->step + 1}));
}

WORLD_TEST(delivery, messages_keep_their_alignment_on_every_path) {
    weft_channel wide = weft_channel_add(world, &(weft_channel_desc){"wide", 256, 256});
    uint32_t heard = 0;
    listen_with(wide, check_alignment, &heard);
    SYSTEM(.terms = {WEFT_RECEIVE(wide), WEFT_POST(wide)}, .once = check_alignment_and_post);
    OK(weft_post(world, &(weft_message){wide}));
    OK(weft_input_set(world, &(weft_message){wide, .step = 2}, 0));
    OK(weft_send(world, &(weft_message){wide}));
    STEP();
    STEP();
    CHECK(heard == 4);
}
