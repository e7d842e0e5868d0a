// Systems that would race are not added; mistakes in a running one are named and change nothing.
#include "schedule/modes.h"
#include "support/stress.h"

#include <weft/snapshot.h>

#define REFUSED(status, text, ...) (CHECK(!TRY_SYSTEM("bad", __VA_ARGS__).id), LOGGED(status, text))

WORLD_TEST(refusals, terms_that_would_race_are_refused_with_the_way_to_do_it) {
    weft_channel news = WEFT_CHANNEL(world, Health);
    uint64_t before = weft_world_hash(world);
    REFUSED(WEFT_ERROR_ACCESS,
            "\"bad\" declares Health, a singleton that its batches would race to write: use "
            "WEFT_REDUCE",
            {WEFT_WRITE_SINGLETON(health)}, .each = note_user);
    REFUSED(WEFT_ERROR_ACCESS, "through a lookup: use commands or messages",
            {WEFT_WRITE_LOOKUP(health)}, .each = note_user);
    REFUSED(WEFT_ERROR_ACCESS, "Position, which it both writes and looks up",
            {WEFT_READ_LOOKUP(position), WEFT_WRITE(position)}, .each = note_user);
    REFUSED(WEFT_ERROR_ACCESS, "drop row_pure", {WEFT_POST(news)}, .each = note_user,
            .row_pure = true);
    REFUSED(WEFT_ERROR_ACCESS, "drop row_pure", {WEFT_REDUCE(target, NULL)}, .each = note_user,
            .row_pure = true);
    REFUSED(WEFT_ERROR_ACCESS, "use WEFT_RECEIVE", {WEFT_INBOX(news)}, .exclusive = note_user);
    CHECK(weft_world_hash(world) == before && !weft_system_find(world, "bad").id);
}

WORLD_TEST(refusals, descriptors_that_make_no_sense_are_refused) {
    REFUSED(WEFT_ERROR_ARGUMENT, "exactly one of", .every = 1);
    REFUSED(WEFT_ERROR_ARGUMENT, "exactly one of", .each = note_user, .once = note_user);
    REFUSED(WEFT_ERROR_ARGUMENT, "multiple of 16", .each = note_user, .vectorised = true,
            .batch_rows = 40);
    REFUSED(WEFT_ERROR_ARGUMENT, "needs a fold", {WEFT_REDUCE(position, NULL)}, .each = note_user);
    REFUSED(WEFT_ERROR_ARGUMENT, "has hooks", {WEFT_REDUCE(label, NULL)}, .each = note_user);
    REFUSED(WEFT_ERROR_ARGUMENT, "is shared", {WEFT_WRITE(team)}, .each = note_user);
    REFUSED(WEFT_ERROR_HANDLE, "in term 1, the component handle is null",
            {WEFT_READ(position), WEFT_READ((weft_component){0})}, .each = note_user);
    REFUSED(WEFT_ERROR_HANDLE, "in term 0, the channel handle is null",
            {WEFT_POST((weft_channel){0})}, .each = note_user);
    REFUSED(WEFT_ERROR_HANDLE, "phase handle", .each = note_user, .phase = {99});
    REFUSED(WEFT_ERROR_HANDLE, "system handle", .each = note_user, .after = {{99}});
}

// These run with the terms of expect_harmless.
static void write_what_is_read(weft_batch *batch) {
    add_one_to_x(batch);
}

static void use_undeclared_term(weft_batch *batch) {
    WEFT_COLUMN(batch, Position, 5)[batch->count - 1].x = 1;
}

static void use_wrong_size(weft_batch *batch) {
    WEFT_COLUMN(batch, Position, 1)[batch->count - 1].z = 1;
}

static void use_column_as_lanes(weft_batch *batch) {
    WEFT_LANE(batch, Health, points, 1)[batch->count - 1] = 1;
}

static void look_up_a_column(weft_batch *batch) {
    CHECK(!WEFT_CONST_LOOKUP(batch, Position, 0, batch->entities[0]));
}

static void write_through_read_lookup(weft_batch *batch) {
    CHECK(!WEFT_LOOKUP(batch, Position, 2, batch->entities[0]));
}

static void write_read_singleton(weft_batch *batch) {
    WEFT_SINGLETON(batch, Health, 3)->points = 1;
}

static void switch_what_is_read(weft_batch *batch) {
    CHECK(weft_batch_enable(batch, 0, 0, false) == WEFT_ERROR_ACCESS);
}

static void switch_past_the_end(weft_batch *batch) {
    CHECK(weft_batch_enable(batch, 1, batch->count, false) == WEFT_ERROR_ARGUMENT);
}

static void destroy_directly(weft_batch *batch) {
    CHECK(weft_destroy(batch->world, batch->entities[0]) == WEFT_ERROR_STATE);
}

static void spawn_directly(weft_batch *batch) {
    CHECK(!WEFT_CREATE(batch->world, {position}).id);
}

static void peek_directly(weft_batch *batch) {
    CHECK(!weft_peek(batch->world, batch->entities[0], position));
}

static void use_world_commands(weft_batch *batch) {
    CHECK(!weft_world_commands(batch->world));
}

static void defer_wrong_size(weft_batch *batch) {
    CHECK(WEFT_DEFER_SET(batch->commands, batch->entities[0], health, &(Position){0}));
}

static void defer_on_null(weft_batch *batch) {
    CHECK(weft_defer_destroy(batch->commands, WEFT_NO_ENTITY) == WEFT_ERROR_HANDLE);
}

static void step_again(weft_batch *batch) {
    CHECK(weft_step(batch->world, 0) == WEFT_ERROR_STATE);
}

static void start_a_pass(weft_batch *batch) {
    CHECK(weft_batch_each(batch, &(weft_each_desc){write_what_is_read}) == WEFT_ERROR_STATE);
}

static void expect_harmless(weft_batch_fn *mistake, weft_status status, const char *text) {
    weft_system system = SYSTEM("culprit",
                                {WEFT_READ(position), WEFT_WRITE(health),
                                 WEFT_READ_LOOKUP(position), WEFT_READ_SINGLETON(health)},
                                .each = mistake);
    weft_snapshot before = weft_snapshot_create(world);
    OK(weft_snapshot_take(world, before));
    CHECK(weft_step(world, 0) == status && strstr(messages.message, "system \"culprit\": "));
    LOGGED(status, text); // once, though every batch made the mistake
    OK(weft_system_remove(world, system));
    uint64_t after = weft_world_hash(world);
    OK(weft_snapshot_restore(world, before));
    STEP();
    CHECK(weft_world_hash(world) == after);
}

MODE_TEST(refusals, a_mistake_in_a_parallel_system_names_the_parties_and_changes_nothing) {
    spawn_numbered(NULL, 2 * WEFT_CHUNK_ROWS + 1, (weft_value){health});
    expect_harmless(write_what_is_read, WEFT_ERROR_ACCESS,
                    "writes Position, which it declared as read: declare it with WEFT_WRITE, or "
                    "read it with WEFT_CONST_COLUMN");
    expect_harmless(use_undeclared_term, WEFT_ERROR_ACCESS, "term 5, but only 4 are declared");
    expect_harmless(use_wrong_size, WEFT_ERROR_TYPE, "Health is 4 bytes, but the type given");
    expect_harmless(use_column_as_lanes, WEFT_ERROR_TYPE, "WEFT_LANE does not suit Health");
    expect_harmless(look_up_a_column, WEFT_ERROR_ACCESS, "Position, which is declared as a column");
    expect_harmless(write_through_read_lookup, WEFT_ERROR_ACCESS, "WEFT_WRITE_LOOKUP");
    expect_harmless(write_read_singleton, WEFT_ERROR_ACCESS, "WEFT_WRITE_SINGLETON");
    expect_harmless(switch_what_is_read, WEFT_ERROR_ACCESS, "writes Position");
    expect_harmless(switch_past_the_end, WEFT_ERROR_ARGUMENT, "row 1024 is past");
    expect_harmless(destroy_directly, WEFT_ERROR_STATE, "weft_destroy changes the world");
    expect_harmless(spawn_directly, WEFT_ERROR_STATE, "record a command");
    expect_harmless(peek_directly, WEFT_ERROR_ACCESS, "declare a lookup");
    expect_harmless(use_world_commands, WEFT_ERROR_STATE, "batch->commands");
    expect_harmless(defer_wrong_size, WEFT_ERROR_TYPE, "Health is 4 bytes");
    expect_harmless(defer_on_null, WEFT_ERROR_HANDLE, "weft_defer_destroy: the entity is null");
    expect_harmless(step_again, WEFT_ERROR_STATE, "weft_step is for the time between steps");
    expect_harmless(start_a_pass, WEFT_ERROR_STATE, "weft_batch_each is for");
}

static void freeze_dead(weft_batch *batch) {
    CHECK(weft_add(batch->world, *(const weft_entity *)batch->user, frozen) == WEFT_ERROR_HANDLE);
}

MODE_TEST(refusals, a_dead_entity_in_an_exclusive_system_is_named_once_and_fails_the_step) {
    weft_entity dead = WEFT_CREATE(world, {position});
    OK(weft_destroy(world, dead));
    SYSTEM("mourner", .exclusive = freeze_dead, .user = &dead);
    FAILS(weft_step(world, 0), WEFT_ERROR_HANDLE, "\"mourner\": weft_add: entity 0:1 is dead");
}

static void spawn_by_command(weft_batch *batch) {
    CHECK(!WEFT_DEFER_CREATE(batch->commands, {position}).id);
}

static bool write_in_condition(weft_batch *batch) {
    WEFT_SINGLETON(batch, Health, 0)->points = 1;
    return false;
}

MODE_TEST(refusals, row_pure_systems_make_no_commands_and_conditions_no_writes) {
    WEFT_CREATE(world, {position});
    weft_system pure =
        SYSTEM(.terms = {WEFT_READ(position)}, .each = spawn_by_command, .row_pure = true);
    FAILS(weft_step(world, 0), WEFT_ERROR_ACCESS, "drop row_pure");
    OK(weft_system_remove(world, pure));
    SYSTEM(.terms = {WEFT_WRITE_SINGLETON(health)}, .once = note_user,
           .condition = write_in_condition);
    FAILS(weft_step(world, 0), WEFT_ERROR_ACCESS, "writes Health from a condition");
    Health value;
    OK(weft_singleton_get(world, health, &value, sizeof value));
    CHECK(entity_count() == 1 && value.points == FULL_HEALTH);
}

static void bump_singleton(weft_batch *batch) {
    WEFT_SINGLETON(batch, Health, 2)->points++;
}

static void look_up_self(weft_batch *batch) {
    (void)WEFT_CONST_LOOKUP(batch, Position, 1, batch->entities[0]);
}

static void make_pass(weft_batch *batch) {
    OK(weft_batch_each(batch, batch->user));
}

MODE_TEST(refusals, only_a_serial_pass_keeps_the_rights_of_its_once_system) {
    WEFT_CREATE(world, {position});
    weft_each_desc pass = {bump_singleton};
    SYSTEM(.terms = {WEFT_WRITE(position), WEFT_READ_LOOKUP(position),
                     WEFT_WRITE_SINGLETON(health)},
           .once = make_pass, .user = &pass);
    FAILS(weft_step(world, 0), WEFT_ERROR_ACCESS, "from a serial pass");
    pass.serial = true;
    STEP();
    pass.each = look_up_self;
    STEP();
    pass.serial = false;
    FAILS(weft_step(world, 0), WEFT_ERROR_ACCESS, "looks up Position, which it also writes");
    Health value;
    OK(weft_singleton_get(world, health, &value, sizeof value));
    CHECK(value.points == FULL_HEALTH + 1);
}

// Batch 2 is the first to fail, and the last to get there.
static void fail_from_batch_two(weft_batch *batch) {
    if (batch->ordinal == 2) test_sleep_us(5000);
    if (batch->ordinal >= 2) (void)WEFT_CONST_COLUMN(batch, Position, 10 * batch->ordinal);
}

MODE_TEST(refusals, a_step_goes_on_to_its_end_and_returns_the_first_error_in_serial_order) {
    weft_entity rows[8];
    spawn_numbered(rows, 8, (weft_value){health});
    SYSTEM(.terms = {WEFT_READ(position)}, .each = fail_from_batch_two, .batch_rows = 1);
    FAILS(weft_step(world, 0), WEFT_ERROR_ACCESS, "term 20,");
    SYSTEM("later", {WEFT_READ(health)}, .each = destroy_directly);
    SYSTEM(.terms = {WEFT_WRITE(position)}, .each = add_one_to_x, .phase = WEFT_PHASE_LATE);
    CHECK(weft_step(world, 0) == WEFT_ERROR_ACCESS && messages.count == 2 && x_of(rows[7]) == 8);
    expect_last_logged(WEFT_ERROR_STATE, "\"later\"");
}

MODE_TEST(refusals, a_flood_of_errors_does_not_bury_the_first) {
    WEFT_CREATE(world, {position});
    for (int i = 0; i < 100; i++) SYSTEM(.terms = {WEFT_READ(position)}, .each = add_one_to_x);
    CHECK(weft_step(world, 0) == WEFT_ERROR_ACCESS && messages.count < 20);
    expect_last_logged(WEFT_ERROR_ACCESS, "more errors follow");
}
