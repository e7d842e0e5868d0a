// The calls on batches, loops and views of buffers, with bad arguments and at the wrong time.
#include "misuse/sweep.h"

#include <weft/past.h>

// The sweep takes term 0 for one of the wrong kind, and row 1 for one past the end.
enum {
    MEMORY,
    HEALTH,
    PATH,
    TEAM,
    VELOCITY,
    PLACES,
    PATHS,
    OUTBOX,
    NEWS,
    INBOX,
    KNOWN,
    KNOWN_PLACE
};

static weft_batch *running;

#define BATCH sweep_pick_pointer(IS_BATCH, running)
#define TERM(term) (uint32_t) sweep_pick(IS_TERM, term, false)
#define ROW (uint32_t) sweep_pick(IS_ROW, 0, false)

// A refused column or value is throwaway memory, which is zeroed.
static bool is_set(const void *value) {
    return value && *(const char *)value;
}

static void batch_calls(void) {
    GIVEN(OK(WEFT_SET(world, good.entity, team, &(Team){1})));
    TRY_FOR(ANYWHERE, is_set(weft_batch_value(BATCH, TERM(TEAM), SIZE(Team), false)));
    TRY_FOR(ANYWHERE, is_set(weft_batch_column(running, TERM(HEALTH), SIZE(Health), true)));
    GIVEN(OK(WEFT_SET(world, good.entity, velocity, &(Velocity){.gear = 1})));
    TRY_FOR(ANYWHERE, is_set(weft_batch_lane(running, TERM(VELOCITY), SIZE(Velocity),
                                             offsetof(Velocity, gear), 1, false)));
    TRY_FOR(ANYWHERE, weft_batch_span(BATCH, TERM(PATH), ROW, SIZE(Waypoint)).count);
    TRY_FOR(ANYWHERE, weft_batch_span(BATCH, TERM(INBOX), ROW, SIZE(Health)).count);
    TRY_FOR(ANYWHERE, weft_batch_next_recipient(running, TERM(INBOX), 0) == 0);
    TRY_FOR(ANYWHERE, weft_batch_buffer(BATCH, TERM(PATH), ROW, SIZE(Waypoint)).count);
    TRY_FOR(ANYWHERE, weft_batch_enabled(BATCH, TERM(HEALTH), ROW));
    TRY(ANYWHERE, weft_batch_enable(BATCH, TERM(HEALTH), ROW, false));
    TRY_FOR(ANYWHERE, weft_batch_messages(BATCH, TERM(NEWS), SIZE(Health)).count);
    TRY(ANYWHERE, weft_batch_post(BATCH, TERM(OUTBOX),
                                  POINTER(&(weft_message){.data = &(Health){1}, SIZE(Health)})));
    TRY_FOR(ANYWHERE, weft_lookup_peek(BATCH, TERM(PLACES), ASKED, SIZE(Position)));
    TRY_FOR(ANYWHERE, weft_lookup_edit(BATCH, TERM(PLACES), ASKED, SIZE(Position)));
    TRY_FOR(ANYWHERE,
            weft_lookup_get(BATCH, TERM(PLACES), ASKED, POINTER(&(Position){0}), SIZE(Position)));
    TRY_FOR(ANYWHERE, weft_lookup_gather(BATCH, TERM(PLACES), POINTER(&ASKED), 1,
                                         POINTER(&(Position){0}), SIZE(Position)));
    TRY_FOR(ANYWHERE, weft_lookup_set(BATCH, TERM(PLACES), ASKED, &(Position){1}, SIZE(Position)));
    TRY_FOR(ANYWHERE, weft_lookup_span(BATCH, TERM(PATHS), ASKED, SIZE(Waypoint)).count);
    TRY_FOR(ANYWHERE, weft_lookup_enabled(BATCH, TERM(PLACES), ASKED));
    GIVEN(OK(weft_set_link(world, good.entity, good.link, good.entity, NULL, 0)));
    TRY_FOR(ANYWHERE, weft_batch_gather_links(BATCH, TERM(KNOWN), POINTER(&ASKED), 1,
                                              POINTER(&(weft_links){0})));
    GIVEN(OK(weft_set_link(world, good.entity, good.link, good.entity, NULL, 0)));
    TRY_FOR(ANYWHERE,
            weft_batch_follow(BATCH, TERM(KNOWN_PLACE), POINTER(&(Position){0}), SIZE(Position)));
}

static weft_status step_with(weft_batch_fn *once, void *user) {
    weft_system system = SYSTEM(.terms = {WEFT_READ_MEMORY(&running), WEFT_WRITE(health),
                                          WEFT_WRITE(path), WEFT_READ(team), WEFT_READ(velocity),
                                          WEFT_WRITE_LOOKUP(position), WEFT_READ_LOOKUP(path),
                                          WEFT_POST(good.channel), WEFT_RECEIVE(good.channel),
                                          WEFT_INBOX(good.channel), WEFT_TARGETS(good.link),
                                          WEFT_OPTIONAL(WEFT_READ_TARGET(good.link, position))},
                                .once = once, .user = user);
    OK(weft_send(world, &(weft_message){good.channel, .target = good.entity}));
    weft_status status = weft_step(world, 0);
    OK(weft_system_remove(world, system));
    return status;
}

static void call_now(weft_batch *batch) {
    running = batch;
    sweep_now();
}

static void make_pass(weft_batch *batch) {
    OK(weft_batch_each(batch, batch->user));
}

static weft_status in_pass(weft_batch_fn *each) {
    return step_with(make_pass, &(weft_each_desc){each, .serial = true});
}

static weft_status visit_pass(void) {
    return in_pass(call_now);
}

Test(batches, each_bad_argument_of_each_call_is_refused_and_changes_nothing, .timeout = 60) {
    sweep_arguments(batch_calls, &(call_place){"in a pass", visit_pass, .in_step = true});
}

SCENE_TEST(batches, a_null_batch_loop_or_view_is_reported_on_stderr) {
    ON_STDERR(!weft_batch_lane_(NULL, 0, 4, 0, 4, false), "the batch is NULL");
    ON_STDERR(!weft_batch_refuse_(NULL, 0, 4, 0, false), "the batch is NULL");
    ON_STDERR(!WEFT_COLUMN(&(weft_batch){0}, Health, 0), "not one that Weft made");
    ON_STDERR(weft_batch_next_recipient(NULL, 0, 0) == 0, "the batch is NULL");
    ON_STDERR(
        !weft_snapshot_links(NULL, good.snapshot, good.entity, (weft_link){0}, WEFT_TO_TARGETS)
             .count,
        "the world is NULL");
    ON_STDERR(!weft_batch_entity_changes(NULL).appeared, "the batch is NULL");
    ON_STDERR(weft_batch_each(NULL, NULL) == WEFT_ERROR_ARGUMENT, "the batch is NULL");
    ON_STDERR(weft_batch_fail(NULL, WEFT_ERROR_LIMIT, "") == WEFT_ERROR_LIMIT, "the batch is NULL");
    ON_STDERR(!weft_iter_next(NULL), "the iterator is NULL");
    ON_STDERR(weft_buffer_push(NULL, NULL) == WEFT_ERROR_ARGUMENT, "the buffer is NULL");
    ON_STDERR(weft_buffer_resize(NULL, 1) == WEFT_ERROR_ARGUMENT, "the buffer is NULL");
    ON_STDERR(weft_buffer_push(&(weft_buffer){0}, NULL) == WEFT_ERROR_MISSING, "at no buffer");
    CHECK(!weft_iter_next(&(weft_iter){0}));
}

static void ask_for_rows(weft_batch *batch) {
    switch (*(const int *)batch->user) {
    case 0: WEFT_COLUMN(batch, Health, HEALTH)->points = 1; break;
    case 1: CHECK(*WEFT_CONST_LANE(batch, Velocity, gear, VELOCITY) == 0); break;
    case 2: CHECK(WEFT_SHARED(batch, Team, TEAM)->side == 0); break;
    case 3: CHECK(weft_batch_span(batch, PATH, 0, 0).count == 0); break;
    case 4: CHECK(weft_batch_span(batch, INBOX, 0, 0).count == 0); break;
    case 5: CHECK(weft_batch_next_recipient(batch, INBOX, 0) == 0); break;
    case 6: CHECK(weft_batch_buffer(batch, PATH, 0, 0).count == 0); break;
    case 7: CHECK(!weft_batch_enabled(batch, HEALTH, 0)); break;
    default: CHECK(weft_batch_enable(batch, HEALTH, 0, false) == WEFT_ERROR_ACCESS);
    }
}

SCENE_TEST(batches, one_with_no_rows_refuses_every_call_that_needs_them) {
    for (int call = 0; call < 9; call++)
        FAILS(step_with(ask_for_rows, &call), WEFT_ERROR_ACCESS, "needs a batch with rows");
    CHECK(weft_enabled(world, good.entity, health));
}

static void pass_with_nothing(weft_batch *batch) {
    CHECK(weft_batch_each(batch, batch->user) == WEFT_ERROR_ARGUMENT);
}

static void pass_in_pass(weft_batch *batch) {
    CHECK(weft_batch_each(batch, &(weft_each_desc){do_nothing}) == WEFT_ERROR_STATE);
}

static void post_elsewhere(weft_batch *batch) {
    CHECK(weft_batch_post(batch, OUTBOX, &(weft_message){foreign.channel}) == WEFT_ERROR_ACCESS);
}

static void fail_with_no_words(weft_batch *batch) {
    OK(weft_batch_fail(batch, WEFT_OK, "not an error"));
    CHECK(weft_batch_fail(batch, WEFT_ERROR_CALLBACK, NULL) == WEFT_ERROR_CALLBACK);
}

static void ask_past_the_last_recipient(weft_batch *batch) {
    CHECK(weft_batch_next_recipient(batch, INBOX, UINT32_MAX) == batch->count);
}

SCENE_TEST(batches, a_pass_a_post_and_a_failure_check_what_they_are_given) {
    FAILS(step_with(pass_with_nothing, NULL), WEFT_ERROR_ARGUMENT, "needs a callback");
    FAILS(step_with(pass_with_nothing, &(weft_each_desc){0}), WEFT_ERROR_ARGUMENT,
          "needs a callback");
    FAILS(in_pass(pass_in_pass), WEFT_ERROR_STATE, "weft_batch_each is for");
    FAILS(in_pass(post_elsewhere), WEFT_ERROR_ACCESS, "names another channel");
    FAILS(in_pass(fail_with_no_words), WEFT_ERROR_CALLBACK, "WEFT_ERROR_CALLBACK");
    OK(in_pass(ask_past_the_last_recipient));
}

static void peek_at_the_wrong_kind(weft_batch *batch) {
    CHECK(!weft_lookup_peek(batch, 0, good.entity, *(const size_t *)batch->user));
}

SCENE_TEST(batches, a_lookup_points_at_no_lane_buffer_or_tag_whatever_the_size) {
    const weft_component kinds[] = {velocity, path, frozen};
    OK(weft_add(world, good.entity, frozen));
    for (uint32_t i = 0; i < COUNT_OF(kinds); i++) {
        size_t size;
        weft_system system = SYSTEM(.terms = {WEFT_READ_LOOKUP(kinds[i])},
                                    .once = peek_at_the_wrong_kind, .user = &size);
        for (size = 0; size <= 64; size += 4)
            FAILS(weft_step(world, 0), WEFT_ERROR_TYPE, "weft_lookup_peek does not suit");
        OK(weft_system_remove(world, system));
    }
}

SCENE_TEST(loops, one_has_no_passes_and_no_rows_once_it_has_ended) {
    weft_iter it = weft_query_iter(world, good.query);
    CHECK(weft_iter_next(&it));
    REFUSED(weft_batch_each(&it.batch, &(weft_each_desc){do_nothing}), WEFT_ERROR_STATE,
            "weft_batch_each is for");
    it = weft_query_iter(world, good.query);
    CHECK(weft_iter_next(&it) && !weft_iter_next(&it) && !weft_iter_next(&it));
    HARMLESS((WEFT_COLUMN(&it.batch, Position, 0)->x = 1) == 1, WEFT_ERROR_ACCESS, "term 0");
}

enum { LOOP_CALLS = 8 };

static bool loop_call_is_served(weft_batch *batch, int call) {
    switch (call) {
    case 0: return weft_batch_enable(batch, 0, 0, false) == WEFT_OK;
    case 1: return weft_batch_enabled(batch, 0, 0);
    case 2: return weft_batch_span(batch, 1, 0, 0).data;
    case 3: return weft_batch_buffer(batch, 1, 0, 0).data;
    case 4: return WEFT_SHARED(batch, Team, 2)->side;
    case 5: return weft_lookup_peek(batch, 0, loner, sizeof(Health));
    case 6: return weft_lookup_enabled(batch, 0, loner);
    default: return WEFT_COLUMN(batch, Position, 0)->x != 0;
    }
}

SCENE_TEST(loops, no_call_reads_the_rows_or_the_query_that_the_body_has_freed) {
    for (int i = 0; i < 2 * LOOP_CALLS; i++) {
        weft_entity doomed = WEFT_CREATE(world, {health}, {path}, {team, &(Team){1}}, {frozen});
        weft_query query =
            QUERY(WEFT_WRITE(health), WEFT_WRITE(path), WEFT_READ(team), WEFT_WITH(frozen));
        weft_iter it = weft_query_iter(world, query);
        CHECK(weft_iter_next(&it));
        if (i % 2) {
            OK(weft_query_destroy(world, query));
        } else {
            OK(weft_destroy(world, doomed));
            OK(weft_world_shrink(world));
        }
        HARMLESS(!loop_call_is_served(&it.batch, i / 2), WEFT_ERROR_STATE,
                 i % 2 ? "query has been destroyed" : "structure has changed");
        CHECK(!weft_iter_next(&it) && it.status == WEFT_ERROR_STATE);
    }
}

static void go_on_with_loop(weft_batch *batch) {
    CHECK(!weft_iter_next(batch->user));
}

SCENE_TEST(loops, one_cannot_go_on_inside_a_system) {
    weft_iter it = weft_query_iter(world, good.query);
    FAILS(step_with(go_on_with_loop, &it), WEFT_ERROR_STATE, "cannot go on inside a system");
}

static bool loop_while_writing(const void *data, size_t size, void *iter) {
    (void)data, (void)size;
    CHECK(!weft_iter_next(iter));
    return true;
}

SCENE_TEST(loops, one_that_writes_cannot_go_on_in_a_callback_that_may_only_read) {
    weft_iter it = weft_query_iter(world, good.query);
    weft_writer out = {loop_while_writing, &it};
    HARMLESS(weft_profile_write(world, WEFT_REPORT_DOT, &out) == WEFT_OK, WEFT_ERROR_STATE,
             "may only read");
}

SCENE_TEST(loops, a_switch_after_a_snapshot_in_the_middle_is_seen_by_the_next_restore) {
    weft_iter it = weft_query_iter(world, QUERY(WEFT_WRITE(health)));
    CHECK(weft_iter_next(&it));
    OK(weft_snapshot_take(world, good.snapshot));
    OK(weft_batch_enable(&it.batch, 0, 0, false));
    OK(weft_snapshot_restore(world, good.snapshot));
    CHECK(weft_enabled(world, good.entity, health));
}

static void push_to_view(weft_batch *batch) {
    CHECK(weft_buffer_push(batch->user, NULL) == WEFT_ERROR_STATE);
}

static bool push_while_writing(const void *data, size_t size, void *view) {
    (void)data, (void)size;
    CHECK(weft_buffer_push(view, NULL) == WEFT_ERROR_STATE);
    return true;
}

SCENE_TEST(views, one_is_refused_in_a_system_in_a_callback_that_only_reads_and_once_expired) {
    weft_buffer view = weft_buffer_edit(world, good.entity, path, 0);
    weft_writer out = {push_while_writing, &view};
    HARMLESS(weft_profile_write(world, WEFT_REPORT_DOT, &out) == WEFT_OK, WEFT_ERROR_STATE,
             "may only read");
    FAILS(step_with(push_to_view, &view), WEFT_ERROR_STATE, "has expired");
    view = weft_buffer_edit(world, good.entity, path, 0);
    OK(weft_remove(world, good.entity, path));
    REFUSED(weft_buffer_resize(&view, 0), WEFT_ERROR_STATE, "has expired");
    view = weft_buffer_edit(world, good.entity, path, 0);
    REFUSED(weft_buffer_resize(&view, 1), WEFT_ERROR_MISSING, "at no buffer");
}

SCENE_TEST(views, a_huge_length_that_memory_cannot_hold_leaves_the_elements) {
    weft_buffer view = weft_buffer_edit(world, good.entity, path, 0);
    heap.fail_all = true;
    FAILS(weft_buffer_resize(&view, UINT32_MAX), WEFT_ERROR_MEMORY, "Waypoint");
    heap.fail_all = false;
    CHECK(view.count == INLINE_WAYPOINTS + 1 && ((Waypoint *)view.data)->node == 1);
}
