// Systems that post and read: exactly once, in a fixed order, as a list or as inboxes.
#include "message/numbers.h"
#include "support/stress.h"

enum { ROWS = 2 * WEFT_CHUNK_ROWS + 10 };

WORLD_TEST(channels, one_name_and_layout_give_one_channel) {
    weft_channel first = OPEN_NUMBERS(.capacity = 9);
    CHECK(first.id && weft_channel_find(world, "numbers").id == first.id);
    CHECK(!weft_channel_find(world, "letters").id && !OPEN_NUMBERS(.capacity = 10).id);
    LOGGED(WEFT_ERROR_TYPE, "\"numbers\" is already registered with another description");
    CHECK(OPEN_NUMBERS(.capacity = 9).id == first.id && numbers_info().desc.capacity == 9);
    FAILS(weft_post(world, NUMBER(1, .size = 8)), WEFT_ERROR_TYPE, "numbers is 4 bytes");
    FAILS(weft_send(world, &(weft_message){0}), WEFT_ERROR_HANDLE, "channel handle is null");
}

static void post_step(weft_batch *batch) {
    OK(weft_batch_post(batch, 0, NUMBER((int32_t)batch->step)));
}

MODE_TEST(readers, a_post_shows_once_its_phase_has_ended) {
    OPEN_NUMBERS(.budget = 0);
    SYSTEM(.terms = {WEFT_POST(numbers)}, .once = post_step);
    READER(.phase = WEFT_PHASE_UPDATE);
    READER(.phase = WEFT_PHASE_LATE);
    STEP();
    TRACED("|1 |");
    STEP();
    TRACED("1 |2 |");
    CHECK(numbers_info().unread == 1 && numbers_info().delivered == 2);
}

MODE_TEST(readers, a_fixed_reader_that_runs_no_times_and_then_three_sees_each_once) {
    OPEN_NUMBERS(.budget = 0);
    SYSTEM(.terms = {WEFT_POST(numbers)}, .once = post_step, .phase = WEFT_PHASE_EARLY);
    READER(.phase = WEFT_PHASE_FIXED);
    for (int i = 0; i < 4; i++) STEP();
    OK(weft_step(world, 3.0F / 60));
    TRACED("1 2 3 4 5 |||");
    CHECK(numbers_info().unread == 0);
}

static void post_rows(weft_batch *batch) {
    if (batch->ordinal == 0) test_sleep_us(300); // so that later batches finish first
    int32_t first = (int32_t)(2 * batch->step - 2 + *(const uint32_t *)batch->user) * ROWS;
    for (uint32_t i = 0; i < batch->count; i++)
        OK(weft_batch_post(batch, 1, NUMBER(first + (int32_t)(batch->first + i))));
}

static void expect_counting(weft_batch *batch) {
    weft_messages unread = weft_batch_messages(batch, 0, sizeof(int32_t));
    for (uint32_t i = 0; i < unread.count; i++)
        CHECK(((const int32_t *)unread.data)[i] == (*(int32_t *)batch->user)++);
}

static bool plenty_wait(weft_batch *batch) {
    return weft_batch_messages(batch, 0, sizeof(int32_t)).count >= 8 * ROWS;
}

MODE_TEST(readers, at_any_rate_each_sees_every_message_once_by_system_batch_and_row) {
    OPEN_NUMBERS(.budget = 0);
    spawn_numbered(NULL, ROWS, (weft_value){0});
    uint32_t posters[] = {0, 1};
    int32_t seen[4] = {0};
    for (int i = 0; i < 2; i++)
        SYSTEM(.terms = {WEFT_WITH(position), WEFT_POST(numbers)}, .each = post_rows,
               .user = &posters[i], .batch_rows = 300);
    for (uint32_t i = 0; i < 4; i++)
        SYSTEM(.terms = {WEFT_RECEIVE(numbers)}, .once = expect_counting, .user = &seen[i],
               .phase = WEFT_PHASE_LATE, .every = 3 * i % 9,
               .condition = i == 3 ? plenty_wait : NULL);
    for (int step = 1; step <= 12; step++) {
        STEP();
        CHECK(seen[0] == 2 * ROWS * step && seen[1] == 2 * ROWS * (step / 3 * 3));
        CHECK(seen[2] == 2 * ROWS * (step / 6 * 6) && seen[3] == 2 * ROWS * (step / 4 * 4));
    }
}

MODE_TEST(readers, nothing_is_kept_for_one_that_is_absent_disabled_or_removed) {
    OPEN_NUMBERS(.capacity = 2);
    SYSTEM(.terms = {WEFT_POST(numbers)}, .once = post_step);
    for (int i = 0; i < 3; i++) STEP();
    weft_system reader = READER(.phase = WEFT_PHASE_LATE);
    STEP();
    OK(weft_system_enable(world, reader, false));
    for (int i = 0; i < 3; i++) STEP();
    OK(weft_system_enable(world, reader, true));
    STEP();
    OK(weft_system_remove(world, reader));
    for (int i = 0; i < 3; i++) STEP();
    TRACED("4 |8 |");
    CHECK(numbers_info().dropped == 0 && numbers_info().unread == 0);
}

static void count_messages(weft_batch *batch) {
    weft_messages unread = weft_batch_messages(batch, 1, 0);
    CHECK(unread.count == 0 || unread.targets[1].id == 77);
    *(_Atomic uint32_t *)batch->user += unread.count;
}

MODE_TEST(readers, every_batch_gets_the_whole_list_and_a_signal_has_no_bytes) {
    weft_channel bell = weft_channel_add(world, &(weft_channel_desc){"bell"});
    _Atomic uint32_t heard = 0;
    spawn_numbered(NULL, ROWS, (weft_value){0});
    SYSTEM(.terms = {WEFT_WITH(position), WEFT_RECEIVE(bell)}, .each = count_messages,
           .user = (void *)&heard);
    OK(weft_post(world, &(weft_message){bell}));
    OK(weft_post(world, &(weft_message){bell, .target = {77}}));
    STEP();
    STEP();
    CHECK(heard == 2 * 3);
}

static weft_entity rows[ROWS];

// Row i writes to rows 7i and 7i + 1, counted round the first 500.
static void hit_others(weft_batch *batch) {
    for (uint32_t i = batch->first; i < batch->first + batch->count; i++)
        for (uint32_t k = 0; k < 2; k++)
            OK(weft_batch_post(batch, 1,
                               NUMBER((int32_t)i, .target = rows[(7 * i + k) % 500 * 4])));
}

static uint32_t with_hit(uint32_t digest, int32_t hit) {
    return (digest * 31 + (uint32_t)hit) % 1000003;
}

static void take_hits(weft_batch *batch) {
    Health *out = WEFT_COLUMN(batch, Health, 0);
    for (uint32_t i = batch->count; i-- > 0;) {
        weft_span hits = weft_batch_span(batch, 1, i, sizeof(int32_t));
        for (uint32_t k = 0; k < hits.count; k++)
            out[i].points =
                (int32_t)with_hit((uint32_t)out[i].points, ((const int32_t *)hits.data)[k]);
    }
}

MODE_TEST(inboxes, each_row_gets_its_own_messages_in_order_wherever_it_has_moved) {
    OPEN_NUMBERS(.budget = 0);
    spawn_numbered(rows, ROWS, (weft_value){health});
    SYSTEM(.terms = {WEFT_WRITE(health), WEFT_INBOX(numbers)}, .each = take_hits, .batch_rows = 99);
    weft_system hitter = SYSTEM(.terms = {WEFT_WITH(position), WEFT_POST(numbers)},
                                .each = hit_others, .batch_rows = 200);
    STEP();
    OK(weft_system_remove(world, hitter));
    for (uint32_t i = 0; i < ROWS; i += 3) OK(weft_add(world, rows[i], frozen));
    STEP();
    STEP();
    uint32_t expected[ROWS];
    for (uint32_t i = 0; i < ROWS; i++) expected[i] = FULL_HEALTH;
    for (uint32_t i = 0; i < 2 * ROWS; i++) {
        uint32_t *digest = &expected[(7 * (i / 2) + i % 2) % 500 * 4];
        *digest = with_hit(*digest, (int32_t)i / 2);
    }
    for (uint32_t i = 0; i < ROWS; i++)
        CHECK(((const Health *)weft_peek(world, rows[i], health))->points == (int32_t)expected[i]);
}

static void note_inboxes(weft_batch *batch) {
    for (uint32_t i = 0; i < batch->count; i++) {
        weft_span inbox = weft_batch_span(batch, 1, i, sizeof(int32_t));
        for (uint32_t k = 0; k < inbox.count; k++) note("%d ", ((const int32_t *)inbox.data)[k]);
        note("|");
    }
}

MODE_TEST(inboxes, messages_to_nobody_or_to_the_dead_reach_no_row) {
    OPEN_NUMBERS(.budget = 0);
    spawn_numbered(rows, 2, (weft_value){0});
    SYSTEM(.terms = {WEFT_WITH(position), WEFT_INBOX(numbers)}, .each = note_inboxes);
    OK(weft_post(world, NUMBER(1, .target = rows[1])));
    OK(weft_post(world, NUMBER(2)));
    OK(weft_post(world, NUMBER(3, .target = rows[0])));
    OK(weft_post(world, &(weft_message){numbers, .target = rows[0]}));
    OK(weft_destroy(world, rows[1]));
    WEFT_CREATE(world, {position}); // takes the dead one's slot and row
    STEP();
    TRACED("3 0 ||");
}

static void post_undeclared(weft_batch *batch) {
    CHECK(weft_batch_post(batch, 0, NUMBER(1)) == WEFT_ERROR_ACCESS);
}

static void post_as_if_outside(weft_batch *batch) {
    CHECK(weft_post(batch->world, NUMBER(1)) == WEFT_ERROR_ACCESS);
}

static void send_in_parallel(weft_batch *batch) {
    CHECK(weft_send(batch->world, NUMBER(1)) == WEFT_ERROR_STATE);
}

MODE_TEST(readers, a_system_posts_only_to_a_channel_that_it_declared) {
    OPEN_NUMBERS(.budget = 0);
    const struct {
        weft_term term;
        weft_batch_fn *call;
        const char *text;
    } cases[] = {
        {WEFT_RECEIVE(numbers), post_undeclared, "numbers, which is declared as WEFT_RECEIVE"},
        {WEFT_POST(WEFT_CHANNEL(world, Health)), post_undeclared, "names another channel"},
        {WEFT_POST(numbers), post_as_if_outside, "use weft_batch_post"},
        {WEFT_POST(numbers), send_in_parallel, "weft_send"},
    };
    for (uint32_t i = 0; i < COUNT_OF(cases); i++) {
        weft_system system = SYSTEM(.terms = {cases[i].term}, .once = cases[i].call);
        weft_status status = weft_step(world, 0);
        LOGGED(status, cases[i].text);
        OK(weft_system_remove(world, system));
    }
    STEP();
    CHECK(numbers_info().delivered == 0);
}

static bool from_step_four(weft_batch *batch) {
    return batch->step >= 4;
}

MODE_TEST(readers, a_full_channel_names_the_one_that_is_furthest_behind) {
    OPEN_NUMBERS(.capacity = 2);
    SYSTEM(.terms = {WEFT_POST(numbers)}, .once = post_step);
    READER(.name = "awake", .phase = WEFT_PHASE_LATE);
    READER(.name = "asleep", .phase = WEFT_PHASE_LATE, .condition = from_step_four);
    STEP();
    STEP();
    FAILS(weft_step(world, 0), WEFT_ERROR_LIMIT, "system \"asleep\" has yet to read 2 of them");
    TRACED("1 |2 ||");
}

MODE_TEST(readers, one_with_no_backlog_misses_what_it_would_have_got_in_the_runs_it_skips) {
    OPEN_NUMBERS(.capacity = 2);
    SYSTEM(.terms = {WEFT_POST(numbers)}, .once = post_step);
    weft_term term = WEFT_NO_BACKLOG(WEFT_RECEIVE(numbers));
    SYSTEM(.terms = {term, TRACING}, .once = note_numbers, .every = 5);
    SYSTEM(.terms = {term, TRACING}, .once = note_numbers, .condition = from_step_four,
           .phase = WEFT_PHASE_LATE);
    for (int i = 0; i < 5; i++) STEP();
    TRACED("4 |4 |5 |");
    CHECK(!TRY_SYSTEM(.terms = {WEFT_NO_BACKLOG(WEFT_POST(numbers))}, .once = post_step).id);
    LOGGED(WEFT_ERROR_ARGUMENT, "has a modifier that does not suit it");
}

MODE_TEST(readers, one_with_no_backlog_misses_nothing_in_a_step_without_its_phase) {
    OPEN_NUMBERS(.budget = 0);
    SYSTEM(.terms = {WEFT_POST(numbers)}, .once = post_step);
    SYSTEM(.terms = {WEFT_NO_BACKLOG(WEFT_RECEIVE(numbers)), TRACING}, .once = note_numbers,
           .phase = WEFT_PHASE_FIXED);
    STEP();
    STEP();
    OK(weft_tick(world, &(weft_tick_desc){.count = 1}));
    TRACED("1 2 |");
}

WORLD_TEST(channels, a_name_given_again_with_any_other_description_is_refused) {
    const weft_channel_desc first = {"pair", 8, 4, {{"a", WEFT_U32, 0, 2}}, .capacity = 9};
    weft_channel_desc others[] = {first, first, first, first, first, first, first};
    others[0].align = 8;
    others[1].fields[0].name = "b";
    others[2].fields[0].scalar = WEFT_F32;
    others[3].fields[0] = (weft_field){0};
    others[4].capacity = 0;
    others[5].budget = 1;
    others[6].transient = true;
    weft_channel channel = weft_channel_add(world, &first);
    for (uint32_t i = 0; i < COUNT_OF(others); i++) {
        CHECK(!weft_channel_add(world, &others[i]).id);
        LOGGED(WEFT_ERROR_TYPE, "\"pair\" is already registered with another description");
    }
    CHECK(channel.id && weft_channel_add(world, &first).id == channel.id);
}
