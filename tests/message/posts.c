// The posts of many batches: where budget and capacity cut them, and their place among commands.
#include "message/numbers.h"

enum { ROWS = 5000 };

static weft_channel other;
static weft_entity rows[ROWS];
static int32_t got[2 * ROWS];
static uint32_t got_count;

static void post_row_number(weft_batch *batch) {
    for (uint32_t i = 0; i < batch->count && batch->step == 1; i++)
        OK(weft_batch_post(batch, 0, NUMBER((int32_t)(batch->first + i))));
}

static void collect(weft_batch *batch) {
    weft_messages unread = weft_batch_messages(batch, 0, sizeof(int32_t));
    CHECK(got_count + unread.count <= COUNT_OF(got));
    for (uint32_t i = 0; i < unread.count; i++)
        got[got_count++] = ((const int32_t *)unread.data)[i];
}

static void set_up(weft_batch_fn *post) {
    got_count = 0;
    other = weft_channel_add(world, &(weft_channel_desc){"other", .capacity = 10});
    spawn_numbered(rows, ROWS, (weft_value){0});
    SYSTEM(.name = "poster", .terms = {WEFT_POST(numbers), WEFT_POST(other), WEFT_WITH(position)},
           .each = post, .batch_rows = 300);
    SYSTEM(.name = "collector", .terms = {WEFT_RECEIVE(numbers)}, .once = collect,
           .phase = WEFT_PHASE_LATE);
}

MODE_TEST(posts, budget_and_capacity_cut_in_the_middle_of_a_batch) {
    OPEN_NUMBERS(.capacity = 4001, .budget = 1501);
    set_up(post_row_number);
    FAILS(weft_step(world, 0), WEFT_ERROR_LIMIT, "system \"poster\": channel \"numbers\" is full");
    weft_channel_info info = numbers_info();
    CHECK(info.delivered == 1501 && info.waiting == 2500 && info.dropped == ROWS - 4001);
    STEP();
    CHECK(got_count == 3002);
    STEP();
    CHECK(got_count == 4001);
    for (uint32_t i = 0; i < got_count; i++) CHECK(got[i] == (int32_t)i);
}

MODE_TEST(posts, a_channel_that_nobody_reads_never_fills) {
    OPEN_NUMBERS(.capacity = 7);
    spawn_numbered(rows, ROWS, (weft_value){0});
    SYSTEM(.terms = {WEFT_POST(numbers), WEFT_WITH(position)}, .each = post_row_number);
    STEP();
    CHECK(numbers_info().delivered == ROWS && numbers_info().dropped == 0);
}

// Of each hundred rows, the first twenty post for step 2, and later odd ones for step 3.
static uint64_t step_of_row(uint32_t row) {
    return row % 100 < 20 ? 2 : row % 100 > 60 && row % 2 ? 3 : 0;
}

static void post_for_steps(weft_batch *batch) {
    for (uint32_t row = batch->first; row < batch->first + batch->count && batch->step == 1; row++)
        OK(weft_batch_post(batch, 0, NUMBER((int32_t)row, .step = step_of_row(row))));
}

MODE_TEST(posts, due_and_later_ones_may_be_mixed_in_any_way) {
    OPEN_NUMBERS(.budget = 0);
    set_up(post_for_steps);
    for (uint32_t step = 1, next = 0; step <= 3; step++) {
        STEP();
        for (uint32_t row = 0; row < ROWS; row++)
            if (step_of_row(row) == (step == 1 ? 0 : step)) CHECK(got[next++] == (int32_t)row);
        CHECK(next == got_count);
    }
    CHECK(got_count == ROWS);
}

static void post_to_both(weft_batch *batch) {
    if (batch->ordinal != 1) return;
    OK(weft_batch_post(batch, 0, NUMBER(0)));
    for (uint32_t i = 0; i < 11; i++) OK(weft_batch_post(batch, 1, &(weft_message){0}));
    for (uint32_t i = 0; i < 10; i++) OK(weft_batch_post(batch, 0, NUMBER(0)));
}

MODE_TEST(posts, two_channels_report_their_drops_in_the_order_of_the_calls) {
    OPEN_NUMBERS(.capacity = 10);
    set_up(post_to_both);
    SYSTEM(.terms = {WEFT_RECEIVE(other), TRACING}, .once = note_user, .user = "");
    CHECK(weft_step(world, 0) == WEFT_ERROR_LIMIT && messages.count == 2);
    expect_last_logged(WEFT_ERROR_LIMIT, "channel \"numbers\" is full");
}

static void post_then_freeze(weft_batch *batch) {
    for (uint32_t i = 0; i < batch->count; i++) {
        OK(weft_batch_post(batch, 0, NUMBER((int32_t)(batch->first + i))));
        OK(weft_defer_add(batch->commands, batch->entities[i], frozen));
    }
}

static void expect_earlier_posts(weft_world *in, weft_entity entity, const void *value,
                                 void *user) {
    (void)in, (void)value, (void)user;
    CHECK(numbers_info().delivered == (uint64_t)x_of(entity) + 1);
}

MODE_TEST(posts, an_observer_finds_exactly_the_earlier_ones_delivered) {
    OPEN_NUMBERS(.budget = 0);
    set_up(post_then_freeze);
    observe(frozen, expect_earlier_posts, NULL);
    STEP();
    CHECK(got_count == ROWS && weft_has(world, rows[ROWS - 1], frozen));
}

static void expect_earlier_commands(weft_world *in, const weft_message *message, void *calls) {
    int32_t row = *(const int32_t *)message->data;
    CHECK(!weft_has(in, rows[row], frozen) && (row == 0 || weft_has(in, rows[row - 1], frozen)));
    ++*(uint32_t *)calls;
}

MODE_TEST(posts, a_listener_finds_exactly_the_earlier_commands_played) {
    uint32_t calls = 0;
    OPEN_NUMBERS(.budget = 0);
    set_up(post_then_freeze);
    listen_with(numbers, expect_earlier_commands, &calls);
    STEP();
    CHECK(calls == ROWS);
}

static void post_to_a_new_entity(weft_batch *batch) {
    for (uint32_t i = 0; i < batch->count && batch->step == 1; i++) {
        Health own = {(int32_t)(batch->first + i)};
        Target fresh = {weft_defer_create(batch->commands, &(weft_value){health, &own}, 1)};
        OK(weft_batch_post(batch, 0, &(weft_message){.data = &fresh, .target = fresh.entity}));
    }
}

static void expect_real_handles(weft_batch *batch) {
    weft_messages unread = weft_batch_messages(batch, 0, sizeof(Target));
    for (uint32_t i = 0; i < unread.count; i++) {
        const Health *own = weft_peek(world, unread.targets[i], health);
        CHECK(own && own->points == (int32_t)got_count++);
        CHECK(((const Target *)unread.data)[i].entity.id == unread.targets[i].id);
    }
}

MODE_TEST(posts, provisional_handles_become_real_whether_delivered_or_held) {
    got_count = 0;
    other = WEFT_CHANNEL(world, Target, .fields = {WEFT_FIELD(Target, entity, WEFT_ENTITY)},
                         .budget = ROWS / 2);
    spawn_numbered(rows, ROWS, (weft_value){0});
    SYSTEM(.terms = {WEFT_POST(other), WEFT_WITH(position)}, .each = post_to_a_new_entity);
    SYSTEM(.terms = {WEFT_RECEIVE(other)}, .exclusive = expect_real_handles,
           .phase = WEFT_PHASE_LATE);
    STEP();
    STEP();
    CHECK(got_count == ROWS);
}

enum { LONG_RUN = 140000 };

static void post_a_long_run(weft_batch *batch) {
    for (int32_t i = 0; i < LONG_RUN; i++) OK(weft_batch_post(batch, 0, NUMBER(i)));
}

static void expect_next(weft_world *in, const weft_message *message, void *next) {
    (void)in;
    CHECK(*(const int32_t *)message->data == (*(int32_t *)next)++);
}

WORLD_TEST(posts, one_batch_may_make_any_number_in_a_row) {
    int32_t next = 0;
    OPEN_NUMBERS(.budget = 0);
    SYSTEM(.terms = {WEFT_POST(numbers)}, .once = post_a_long_run);
    listen_with(numbers, expect_next, &next);
    STEP();
    CHECK(next == LONG_RUN);
}

static void post_between_spawns(weft_batch *batch) {
    for (int32_t i = 0; i < 100; i++) {
        OK(weft_batch_post(batch, 0, NUMBER(i)));
        weft_entity fresh = weft_defer_create(batch->commands, &(weft_value){position}, 1);
        if (i == 60) OK(weft_defer_set_parent(batch->commands, fresh, fresh)); // which fails
    }
}

// A world with no observers. Returns the status of its first step.
static weft_status step_small_world(uint32_t capacity) {
    weft_world_desc desc = fixture_desc();
    weft_world_destroy(world);
    world = weft_world_create(&desc);
    got_count = 0;
    position = weft_component_add(world, &(weft_component_desc){"n", 4});
    OPEN_NUMBERS(.capacity = capacity);
    SYSTEM(.terms = {WEFT_POST(numbers)}, .once = post_between_spawns);
    SYSTEM(.terms = {WEFT_RECEIVE(numbers)}, .once = collect, .phase = WEFT_PHASE_LATE);
    return weft_step(world, 0);
}

WORLD_TEST(posts, among_spawns_they_keep_their_order_with_errors) {
    FAILS(step_small_world(100), WEFT_ERROR_CYCLE, "cannot be a child");
    CHECK(got_count == 100);
    for (int32_t i = 0; i < 100; i++) CHECK(got[i] == i);
    CHECK(step_small_world(60) == WEFT_ERROR_LIMIT);
    expect_last_logged(WEFT_ERROR_CYCLE, "cannot be a child");
    CHECK(step_small_world(61) == WEFT_ERROR_CYCLE);
    expect_last_logged(WEFT_ERROR_LIMIT, "is full");
}
