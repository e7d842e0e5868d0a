// Finding stored provisional handles costs what could have seen them, and misses none.
#include "command/stream.h"
#include "schedule/modes.h"

enum { CHUNKS = 8, ROWS = CHUNKS * WEFT_CHUNK_ROWS, SPAWNER = 3 * WEFT_CHUNK_ROWS + 5 };

static weft_entity rows[ROWS], passed;
static weft_component second;

static uint64_t searched(void) {
    return world->commands->sites.searched;
}

static weft_entity target_of(weft_entity entity, weft_component component) {
    return ((const Target *)weft_peek(world, entity, component))->entity;
}

static void add_rows(void) {
    second = weft_component_add(
        world, &(weft_component_desc){"Second", sizeof(Target),
                                      .fields = {WEFT_FIELD(Target, entity, WEFT_ENTITY)}});
    SPAWN(rows, .count = ROWS, .with = {{target}, {second}});
}

static void aim_at_self(weft_batch *batch) {
    Target *targets = WEFT_COLUMN(batch, Target, 0);
    for (uint32_t i = 0; i < batch->count; i++) targets[i].entity = batch->entities[i];
}

static void spawn_and_pass(weft_batch *batch) {
    passed = WEFT_DEFER_CREATE(batch->commands, {position, &(Position){7}});
}

static void aim_at_passed(weft_batch *batch) {
    Target *targets = WEFT_COLUMN(batch, Target, 0);
    for (uint32_t i = 0; i < batch->count; i++) targets[i].entity = passed;
}

static void expect_all_aim_at_the_spawn(weft_component component) {
    for (uint32_t i = 0; i < ROWS; i++) CHECK(x_of(target_of(rows[i], component)) == 7);
}

MODE_TEST(handle_cost, an_unrelated_spawn_searches_nothing) {
    add_rows();
    SYSTEM(.once = spawn_and_pass);
    SYSTEM(.terms = {WEFT_WRITE(target)}, .each = aim_at_self);
    STEP();
    CHECK(searched() == 0 && entity_count() == ROWS + 1);
}

static void spawn_for_one_row(weft_batch *batch) {
    Target *targets = WEFT_COLUMN(batch, Target, 0);
    if (SPAWNER >= batch->first && SPAWNER < batch->first + batch->count)
        targets[SPAWNER - batch->first].entity =
            WEFT_DEFER_CREATE(batch->commands, {position, &(Position){7}});
}

static void copy_own_row(weft_batch *batch) {
    memcpy(WEFT_COLUMN(batch, Target, 1), WEFT_CONST_COLUMN(batch, Target, 0),
           batch->count * sizeof(Target));
}

MODE_TEST(handle_cost, a_batch_that_spawns_has_only_its_own_chunk_searched) {
    add_rows();
    SYSTEM(.terms = {WEFT_WRITE(target)}, .each = spawn_for_one_row, .batch_rows = 100);
    SYSTEM(.terms = {WEFT_READ(target), WEFT_WRITE(second)}, .each = copy_own_row);
    STEP();
    CHECK(searched() == 1 && x_of(target_of(rows[SPAWNER], second)) == 7);
}

static void copy_from_spawner(weft_batch *batch) {
    Target *targets = WEFT_COLUMN(batch, Target, 1);
    for (uint32_t i = 0; i < batch->count; i++)
        targets[i] = *WEFT_CONST_LOOKUP(batch, Target, 0, rows[SPAWNER]);
}

MODE_TEST(handle_cost, a_lookup_carries_a_handle_to_every_chunk) {
    add_rows();
    SYSTEM(.terms = {WEFT_WRITE(target)}, .each = spawn_for_one_row);
    SYSTEM(.terms = {WEFT_READ_LOOKUP(target), WEFT_WRITE(second)}, .each = copy_from_spawner);
    STEP();
    expect_all_aim_at_the_spawn(second);
}

MODE_TEST(handle_cost, declared_memory_carries_one_through_a_chain_of_systems) {
    add_rows();
    SYSTEM(.terms = {WEFT_WRITE_MEMORY(&passed)}, .once = spawn_and_pass);
    SYSTEM(.terms = {WEFT_WRITE(target), WEFT_READ_MEMORY(&passed)}, .each = aim_at_passed);
    SYSTEM(.terms = {WEFT_READ(target), WEFT_WRITE(second)}, .each = copy_own_row);
    STEP();
    expect_all_aim_at_the_spawn(second);
    CHECK(searched() == CHUNKS);
}

MODE_TEST(handle_cost, so_does_an_order_that_the_user_asks_for) {
    add_rows();
    weft_system first = SYSTEM(.once = spawn_and_pass);
    SYSTEM(.terms = {WEFT_WRITE(target)}, .each = aim_at_passed, .after = {first});
    STEP();
    expect_all_aim_at_the_spawn(target);
}

MODE_TEST(handle_cost, so_does_the_order_of_the_stepping_thread) {
    add_rows();
    SYSTEM(.once = spawn_and_pass, .on_stepping_thread = true);
    SYSTEM(.terms = {WEFT_WRITE(target)}, .each = aim_at_passed, .on_stepping_thread = true);
    STEP();
    expect_all_aim_at_the_spawn(target);
}

static void spawn_into_partial(weft_batch *batch) {
    if (batch->ordinal == 2)
        WEFT_PARTIAL(batch, Target, 1)->entity =
            WEFT_DEFER_CREATE(batch->commands, {position, &(Position){7}});
}

static void keep_any(void *total, const void *partial, void *user) {
    (void)user;
    if (((const Target *)partial)->entity.id) *(Target *)total = *(const Target *)partial;
}

static void aim_at_singleton(weft_batch *batch) {
    Target *targets = WEFT_COLUMN(batch, Target, 0);
    for (uint32_t i = 0; i < batch->count; i++)
        targets[i] = *WEFT_CONST_SINGLETON(batch, Target, 1);
}

MODE_TEST(handle_cost, so_does_a_reduction) {
    add_rows();
    SYSTEM(.terms = {WEFT_READ(target), WEFT_REDUCE(target, keep_any)}, .each = spawn_into_partial);
    SYSTEM(.terms = {WEFT_WRITE(second), WEFT_READ_SINGLETON(target)}, .each = aim_at_singleton);
    STEP();
    expect_all_aim_at_the_spawn(second);
    Target total;
    OK(weft_singleton_get(world, target, &total, sizeof total));
    CHECK(x_of(total.entity) == 7);
}

static void move_the_spawner(weft_batch *batch) {
    OK(weft_add(batch->world, rows[SPAWNER], frozen));
}

MODE_TEST(handle_cost, an_exclusive_system_may_move_the_row_before_playback) {
    add_rows();
    SYSTEM(.terms = {WEFT_WRITE(target)}, .each = spawn_for_one_row);
    SYSTEM(.exclusive = move_the_spawner);
    STEP();
    CHECK(x_of(target_of(rows[SPAWNER], target)) == 7);
}

static void arm(weft_world *in, weft_entity entity, const void *value, void *user) {
    (void)value, (void)user;
    Target *edited = weft_edit(in, entity, target);
    edited->entity = WEFT_CREATE(in, {position, &(Position){7}});
}

WORLD_TEST(handle_cost, an_observer_that_spawns_has_only_its_own_edits_searched) {
    observe(target, arm, NULL);
    for (uint32_t i = 0; i < ROWS; i++) rows[i] = WEFT_CREATE(world, {target});
    expect_all_aim_at_the_spawn(target);
    CHECK(searched() == 0 && world->commands->sites.list.capacity < 64);
}

WORLD_TEST(handle_cost, a_flush_after_each_spawn_does_not_search_the_earlier_rows_again) {
    enum { FLUSHES = 100 };
    add_rows();
    for (uint32_t i = 0; i < FLUSHES; i++) {
        Target *edited = weft_edit(world, rows[i], target);
        edited->entity = WEFT_DEFER_CREATE(weft_world_commands(world), {position, &(Position){7}});
        OK(weft_flush(world));
        CHECK(x_of(target_of(rows[i], target)) == 7);
    }
    CHECK(searched() == CHUNKS + FLUSHES - 1);
}
