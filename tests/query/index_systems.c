// Searching indexes from systems and observers.
#include "query/badge.h"

enum { ROWS = 3000 };

static weft_entity e[ROWS];
static weft_index by_id;

// Each row must be found under the id that it has, and then gets a new one.
static void check_and_renumber(weft_batch *batch) {
    Badge *badges = WEFT_COLUMN(batch, Badge, 0);
    for (uint32_t i = 0; i < batch->count; i++) {
        CHECK(WITH_ID(by_id, badges[i].id) == batch->entities[i].id);
        badges[i].id += ROWS;
        CHECK(!WITH_ID(by_id, badges[i].id));
    }
}

MODE_TEST(index_systems, a_system_sees_the_writes_of_earlier_ones_and_not_its_own) {
    weft_component badge = add_badge(WEFT_KIND_PLAIN);
    by_id = INDEX(badge, "id", .unique = true);
    spawn_badges(badge, e, ROWS);
    for (int i = 0; i < 3; i++)
        SYSTEM(.terms = {WEFT_WRITE(badge), WEFT_READ_INDEX(by_id)}, .each = check_and_renumber);
    STEP();
    STEP();
    CHECK(WITH_ID(by_id, 6 * ROWS + 17) == e[17].id);
}

static void renumber_by_lookup(weft_batch *batch) {
    for (int32_t id = ROWS; id < ROWS + 3; id++) {
        WEFT_LOOKUP(batch, Badge, 0, e[0])->id = id;
        CHECK(WITH_ID(by_id, id) == e[0].id);
    }
}

MODE_TEST(index_systems, an_exclusive_system_sees_what_it_writes_through_a_lookup) {
    weft_component badge = add_badge(WEFT_KIND_PLAIN);
    by_id = INDEX(badge, "id");
    spawn_badges(badge, e, 3);
    SYSTEM(.terms = {WEFT_WRITE_LOOKUP(badge)}, .exclusive = renumber_by_lookup);
    STEP();
}

static void renumber_by_passes(weft_batch *batch) {
    weft_entity late = WEFT_CREATE(world, {*(weft_component *)batch->user, &(Badge){ROWS - 1}});
    OK(weft_batch_each(batch, &(weft_each_desc){check_and_renumber}));
    CHECK(WITH_ID(by_id, 2 * ROWS - 1) == late.id);
    OK(weft_batch_each(batch, &(weft_each_desc){check_and_renumber, .shuffle = true}));
    CHECK(WITH_ID(by_id, 3 * ROWS - 1) == late.id);
    for (int i = 0; i < 2; i++) OK(weft_batch_each(batch, &(weft_each_desc){check_and_renumber}));
    CHECK(WITH_ID(by_id, 5 * ROWS - 1) == late.id);
}

MODE_TEST(index_systems, an_exclusive_system_and_its_passes_see_each_others_changes) {
    weft_component badge = add_badge(WEFT_KIND_PLAIN);
    by_id = INDEX(badge, "id", .unique = true);
    spawn_badges(badge, e, ROWS - 1);
    SYSTEM(.terms = {WEFT_WRITE(badge), WEFT_READ_INDEX(by_id)}, .exclusive = renumber_by_passes,
           .user = &badge);
    STEP();
    CHECK(WITH_ID(by_id, 4 * ROWS) == e[0].id);
}

static void note_holder(weft_batch *batch) {
    (void)batch;
    note("%u ", (uint32_t)WITH_ID(by_id, 5));
}

MODE_TEST(index_systems, a_clash_fails_each_step_while_it_lasts_and_the_system_still_runs) {
    weft_component badge = add_badge(WEFT_KIND_PLAIN);
    by_id = INDEX(badge, "id", .unique = true);
    spawn_badges(badge, e, 10);
    SYSTEM("reader", {WEFT_READ_INDEX(by_id)}, .once = note_holder);
    OK(WEFT_SET(world, e[2], badge, &(Badge){5}));
    for (int i = 0; i < 2; i++)
        FAILS(weft_step(world, 0), WEFT_ERROR_STATE, "\"reader\": entity 2:1 and entity 5:1 have");
    OK(weft_destroy(world, e[2]));
    STEP();
    TRACED("2 2 5 ");
}

static void aim_at_a_new_entity(weft_batch *batch) {
    WEFT_COLUMN(batch, Target, 0)->entity = e[1] = weft_defer_create(batch->commands, NULL, 0);
}

static void find_by_target(weft_batch *batch) {
    CHECK(WEFT_INDEX_FIND(batch->world, by_id, &e[1]).id == e[0].id);
}

MODE_TEST(index_systems, a_provisional_key_gives_way_to_the_real_one) {
    by_id = INDEX(target, "entity");
    e[0] = WEFT_CREATE(world, {target});
    SYSTEM(.terms = {WEFT_WRITE(target)}, .each = aim_at_a_new_entity);
    SYSTEM(.terms = {WEFT_READ_INDEX(by_id)}, .once = find_by_target);
    STEP();
    weft_entity real = ((const Target *)weft_peek(world, e[0], target))->entity;
    CHECK(weft_alive(world, real) && WEFT_INDEX_FIND(world, by_id, &real).id == e[0].id);
    CHECK(!WEFT_INDEX_FIND(world, by_id, &e[1]).id);
}

static void observe_holder(weft_world *in, weft_entity entity, const void *value, void *user) {
    (void)in, (void)entity, (void)value, (void)user;
    note_holder(NULL);
}

MODE_TEST(index_systems, an_observer_sees_the_commands_that_came_before_its_own) {
    weft_component badge = add_badge(WEFT_KIND_PLAIN);
    weft_commands *commands = weft_world_commands(world);
    by_id = INDEX(badge, "id");
    spawn_badges(badge, e, 10);
    observe(frozen, observe_holder, NULL);
    for (uint32_t i = 4; i > 1; i--) {
        OK(weft_defer_add(commands, e[i + 5], frozen));
        OK(WEFT_DEFER_SET(commands, e[i], badge, &(Badge){5}));
    }
    OK(weft_flush(world));
    note_holder(NULL);
    TRACED("5 4 3 2 ");
}

MODE_TEST(index_systems, searches_that_would_race_are_refused) {
    weft_component badge = add_badge(WEFT_KIND_PLAIN);
    by_id = INDEX(badge, "id");
    weft_system system = SYSTEM(.terms = {WEFT_READ_LOOKUP(badge)}, .once = note_holder);
    FAILS(weft_step(world, 0), WEFT_ERROR_ACCESS, "declare WEFT_READ_INDEX");
    OK(weft_system_remove(world, system));
    CHECK(!TRY_SYSTEM(.terms = {WEFT_WRITE(badge), WEFT_READ_INDEX(INDEX(badge, "title"))},
                      .each = check_and_renumber)
               .id);
    LOGGED(WEFT_ERROR_ACCESS, "over 8 bytes");
    SYSTEM(.terms = {WEFT_READ_INDEX(by_id)}, .once = note_holder);
    OK(weft_index_remove(world, by_id));
    FAILS(weft_step(world, 0), WEFT_ERROR_HANDLE, "index");
}
