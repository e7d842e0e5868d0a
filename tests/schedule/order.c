// Phases, before and after, and the life of a system.
#include "schedule/modes.h"
#include "support/stress.h"

#include <stdio.h>

#define NOTING(text, ...) SYSTEM(text, {TRACING}, .once = note_user, .user = text, __VA_ARGS__)
#define PHASE(...) weft_phase_add(world, &(weft_phase_desc){__VA_ARGS__})

MODE_TEST(order, phases_run_in_their_order_and_systems_as_added) {
    NOTING("late ", .phase = WEFT_PHASE_LATE);
    NOTING("last ", .phase = PHASE("last"));
    NOTING("one ", .phase = WEFT_PHASE_UPDATE);
    NOTING("two ", .every = 1);
    NOTING("post ", .phase = PHASE("post", .after = WEFT_PHASE_UPDATE));
    NOTING("solve ", .phase = PHASE("solve", .fixed = true));
    NOTING("fixed ", .phase = WEFT_PHASE_FIXED);
    NOTING("early ", .phase = WEFT_PHASE_EARLY);
    NOTING("first ", .phase = PHASE("first", .before = WEFT_PHASE_EARLY));
    OK(weft_step(world, 2.0F / 60));
    TRACED("first early fixed solve fixed solve one two post late last ");
}

WORLD_TEST(order, a_phase_is_found_by_name_and_may_not_part_the_fixed_ones) {
    CHECK(PHASE("update").id == WEFT_PHASE_UPDATE.id);
    weft_phase solve = PHASE("solve", .fixed = true);
    CHECK(!PHASE("solve").id);
    LOGGED(WEFT_ERROR_ARGUMENT, "which is fixed");
    CHECK(!PHASE("wedge", .before = solve).id);
    LOGGED(WEFT_ERROR_ARGUMENT, "\"wedge\" would part the fixed phases");
    CHECK(!PHASE("stray", .after = WEFT_PHASE_LATE, .fixed = true).id);
    LOGGED(WEFT_ERROR_ARGUMENT, "\"stray\" would part the fixed phases");
    CHECK(!PHASE("torn", .before = WEFT_PHASE_LATE, .after = WEFT_PHASE_UPDATE).id);
    LOGGED(WEFT_ERROR_ARGUMENT, "not both");
}

WORLD_TEST(order, a_phase_name_given_again_keeps_its_place_and_a_contradiction_is_logged) {
    weft_phase transmit = PHASE("transmit");
    CHECK(PHASE("update", .after = transmit).id == WEFT_PHASE_UPDATE.id);
    LOGGED(WEFT_ERROR_ARGUMENT, "built-in phase \"update\", which does not run after \"transmit\"");
    CHECK(PHASE("update").id == WEFT_PHASE_UPDATE.id);
    LOGGED(WEFT_ERROR_ARGUMENT, "does not run after \"transmit\"");
    CHECK(PHASE("transmit", .before = WEFT_PHASE_LATE).id == transmit.id);
    LOGGED(WEFT_ERROR_ARGUMENT, "a phase \"transmit\", which does not run before \"late\"");
    CHECK(PHASE("record", .after = WEFT_PHASE_LATE).id);
    CHECK(PHASE("transmit", .after = WEFT_PHASE_LATE).id == transmit.id);
    CHECK(PHASE("record").id && messages.count == 0);
}

MODE_TEST(order, before_moves_a_system_just_ahead_of_another) {
    weft_system a = NOTING("a", .every = 1), b = NOTING("b", .every = 1);
    weft_system c = NOTING("c", .before = {b});
    NOTING("d", .before_list = (weft_system[]){c, a}, .before_count = 2);
    NOTING("e", .after = {a}, .before = {b});
    STEP();
    TRACED("daceb");
}

static void note_slowly(weft_batch *batch) {
    test_sleep_us(3000);
    note_user(batch);
}

MODE_TEST(order, after_holds_without_a_conflict_and_through_a_disabled_system) {
    weft_system a = SYSTEM(.once = note_slowly, .user = "a");
    weft_system b = SYSTEM(.once = note_slowly, .user = "b", .after = {a});
    SYSTEM(.once = note_user, .user = "c", .after = {b});
    STEP();
    TRACED("abc");
    OK(weft_system_enable(world, b, false));
    STEP();
    TRACED("ac");
}

MODE_TEST(order, an_exclusive_system_runs_alone) {
    SYSTEM(.once = note_slowly, .user = "a");
    SYSTEM(.exclusive = note_slowly, .user = "b");
    SYSTEM(.once = note_user, .user = "c");
    STEP();
    TRACED("abc");
}

MODE_TEST(order, a_cycle_is_refused_by_name_and_changes_nothing) {
    weft_system a = NOTING("a", .every = 1), b = NOTING("b", .after = {a});
    STEP();
    CHECK(!TRY_SYSTEM("c", .once = note_user, .after = {b}, .before = {a}).id);
    LOGGED(WEFT_ERROR_CYCLE, "\"a\" after \"c\" after \"b\" after \"a\"");
    CHECK(!weft_system_find(world, "c").id);
    CHECK(!TRY_SYSTEM("d", .once = note_user, .phase = WEFT_PHASE_LATE, .after = {a}).id);
    LOGGED(WEFT_ERROR_ARGUMENT, "\"d\" is ordered against \"a\", which is in another phase");
    STEP();
    TRACED("abab");
}

static void on_start(weft_world *in, void *user) {
    note("start-%s ", (const char *)user);
    CHECK(WEFT_CREATE(in, {position}).id);
}

static void on_stop(weft_world *in, void *user) {
    note("stop-%s:%u ", (const char *)user, weft_world_inspect(in).entities);
}

static void on_release(void *user) {
    note("release-%s ", (const char *)user);
}

#define EVENTS .start = on_start, .stop = on_stop, .release = on_release

MODE_TEST(lifetime, start_and_stop_follow_enabling_and_release_comes_last) {
    weft_system a = NOTING("a", EVENTS, .disabled = true);
    STEP();
    TRACED("");
    OK(weft_system_enable(world, a, true));
    OK(weft_system_enable(world, a, true));
    STEP();
    TRACED("start-a a");
    OK(weft_system_enable(world, a, false));
    STEP();
    OK(weft_system_enable(world, a, true));
    OK(weft_system_remove(world, a));
    STEP();
    TRACED("stop-a:1 start-a stop-a:2 release-a ");
}

WORLD_TEST(lifetime, destroying_the_world_stops_systems_last_first_while_entities_live) {
    NOTING("a", EVENTS);
    NOTING("b", EVENTS);
    NOTING("c", EVENTS, .disabled = true);
    CHECK(!TRY_SYSTEM("a", .once = note_user, .user = "again", EVENTS).id);
    LOGGED(WEFT_ERROR_ARGUMENT, "already a system \"a\"");
    weft_world_destroy(world);
    world = NULL;
    TRACED("start-a start-b stop-b:2 stop-a:2 release-c release-b release-a ");
}

MODE_TEST(lifetime, a_removed_system_leaves_its_orderings_its_name_and_a_stale_handle) {
    weft_system a = NOTING("a", .every = 1), b = NOTING("b", .before = {a});
    NOTING("c", .after = {b});
    STEP();
    CHECK(weft_system_find(world, "b").id == b.id);
    OK(weft_system_remove(world, b));
    STEP();
    NOTING("b", .every = 1);
    STEP();
    TRACED("bacacacb");
    FAILS(weft_system_enable(world, b, false), WEFT_ERROR_HANDLE, "stale");
}

static void note_twice(weft_batch *batch) {
    note_user(batch);
    note_user(batch);
}

static bool never(weft_batch *batch) {
    (void)batch;
    return false;
}

MODE_TEST(lifetime, rebinding_replaces_every_callback_and_calls_none) {
    weft_system a = NOTING("a", EVENTS, .condition = never);
    STEP();
    FAILS(weft_system_rebind(world, a, &(weft_system_desc){.each = note_twice}),
          WEFT_ERROR_ARGUMENT, "\"a\" must keep its way of running");
    OK(weft_system_rebind(world, a, &(weft_system_desc){.once = note_twice, .user = "new "}));
    STEP();
    OK(weft_system_remove(world, a));
    TRACED("start-a new new ");
}

static void set_partial(weft_batch *batch) {
    WEFT_PARTIAL(batch, Health, 1)->points = 1;
}

static void fold_old(void *total, const void *partial, void *user) {
    (void)total, (void)partial, (void)user;
    note("old ");
}

static void fold_new(void *total, const void *partial, void *user) {
    (void)total, (void)partial;
    note("%s", (const char *)user);
}

WORLD_TEST(lifetime, rebinding_never_keeps_a_fold_that_may_be_unloaded) {
    WEFT_CREATE(world, {position});
    weft_system_desc desc = {
        "sum", {WEFT_WITH(position), WEFT_REDUCE(health, fold_old)}, .each = set_partial};
    weft_system sum = added(weft_system_add(world, &desc));
    FAILS(weft_system_rebind(world, sum, &(weft_system_desc){.each = add_one_to_x}),
          WEFT_ERROR_ARGUMENT, "system \"sum\" needs its fold for Health");
    STEP();
    desc.terms[1].fold = fold_new;
    desc.user = "new";
    OK(weft_system_rebind(world, sum, &desc));
    STEP();
    TRACED("old new");
}

static void take_turn(weft_batch *batch) {
    Position *p = WEFT_COLUMN(batch, Position, 0);
    CHECK(p->x == *(const float *)batch->user);
    p->x += 1;
}

MODE_TEST(order, ten_thousand_systems_take_their_turns_in_memory_that_grows_linearly) {
    enum { SYSTEMS = 10000 };
    static float turns[SYSTEMS];
    weft_entity entity = WEFT_CREATE(world, {position}, {health});
    int64_t bytes[2];
    for (uint32_t half = 0, i = 0; half < 2; half++) {
        int64_t before = heap.live_bytes;
        for (; i < (half + 1) * SYSTEMS / 2; i++) {
            turns[i] = (float)i;
            SYSTEM(.terms = {WEFT_WRITE(position), i % 7 ? WEFT_READ(health) : WEFT_WRITE(health)},
                   .each = take_turn, .user = &turns[i], .batch_rows = i % 50 == 0);
        }
        OK(WEFT_SET(world, entity, position, &(Position){0}));
        STEP();
        CHECK(x_of(entity) == (float)i);
        bytes[half] = heap.live_bytes - before;
    }
    CHECK(bytes[1] < bytes[0] * 3 / 2); // an edge for every pair would triple it
}

static void note_batch(weft_batch *batch) {
    note("%s%u ", (const char *)batch->user, batch->ordinal);
}

WORLD_TEST(order, a_chunk_goes_through_a_chain_unless_a_lookup_needs_all_chunks) {
    spawn_numbered(NULL, 2 * WEFT_CHUNK_ROWS, (weft_value){health});
    SYSTEM(.terms = {WEFT_WRITE(position)}, .each = note_batch, .user = "a");
    SYSTEM(.terms = {WEFT_READ(position), WEFT_WRITE(health)}, .each = note_batch, .user = "b");
    SYSTEM(.terms = {WEFT_READ(health), WEFT_READ_LOOKUP(position)}, .each = note_batch,
           .user = "c");
    STEP();
    TRACED("a0 b0 a1 b1 c0 c1 ");
    OK(weft_world_set_mode(world, WEFT_MODE_SERIAL));
    STEP();
    TRACED("a0 a1 b0 b1 c0 c1 ");
}
