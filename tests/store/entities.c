// Worlds, ids and the changes made to one entity at a time.
#include "store/table.h" // first, since its parameters have the names of the fixture's globals

#include "store/fixture.h"

#include <weft/jobs.h>

enum { MANY = 2500 }; // over two chunks

static void drift(weft_batch *batch) {
    Position *places = WEFT_COLUMN(batch, Position, 0);
    for (uint32_t i = 0; i < batch->count; i++) places[i].x += *(const float *)batch->user;
}

WORLD_TEST(worlds, two_worlds_share_a_pool_and_nothing_else) {
    weft_pool *pool = weft_pool_create(&(weft_pool_desc){.threads = 3});
    weft_world *worlds[2];
    weft_component places[2];
    weft_entity entities[2][MANY];
    float speeds[] = {1, 10};
    for (int i = 0; i < 2; i++) {
        worlds[i] = weft_world_create(&(weft_world_desc){
            .pool = pool, .mode = WEFT_MODE_EAGER, .logger = test_log_logger(&messages)});
        places[i] = WEFT_COMPONENT(worlds[i], Position);
        OK(weft_spawn(worlds[i], &(weft_spawn_desc){MANY, .with = {{places[i]}}}, entities[i]));
        weft_system_add(worlds[i], &(weft_system_desc){.terms = {WEFT_WRITE(places[i])},
                                                       .each = drift,
                                                       .user = &speeds[i]});
        OK(weft_step(worlds[i], 1));
    }
    FAILS(weft_add(worlds[1], entities[1][0], places[0]), WEFT_ERROR_HANDLE, "not one of this");
    weft_world_destroy(worlds[0]);
    OK(weft_step(worlds[1], 1));
    for (int i = 0; i < MANY; i++)
        CHECK(((const Position *)weft_peek(worlds[1], entities[1][i], places[1]))->x == 20);
    weft_world_destroy(worlds[1]);
    weft_pool_destroy(pool);
}

WORLD_TEST(worlds, a_world_moves_to_another_pool_and_back) {
    weft_pool *own = weft_world_inspect(world).pool;
    weft_pool *pool = weft_pool_create(&(weft_pool_desc){.threads = 2});
    OK(weft_world_set_pool(world, pool));
    CHECK(weft_world_inspect(world).pool == pool);
    OK(weft_world_set_pool(world, NULL));
    weft_pool_destroy(pool);
    CHECK(weft_world_inspect(world).pool == own);
    OK(weft_step(world, 1));
}

WORLD_TEST(entities, a_reused_slot_does_not_revive_the_old_handle) {
    weft_entity old = WEFT_CREATE(world, {position});
    OK(weft_destroy(world, old));
    weft_entity heir = WEFT_CREATE(world, {position});
    CHECK((uint32_t)heir.id == (uint32_t)old.id && heir.id != old.id);
    CHECK(weft_alive(world, heir) && !weft_alive(world, old) && !weft_alive(world, WEFT_NO_ENTITY));
    CHECK(!weft_has(world, old, position) && !weft_peek(world, old, position));
    FAILS(weft_destroy(world, old), WEFT_ERROR_HANDLE, "entity 0:1 is dead");
    CHECK(entity_count() == 1);
}

// Two billion lives would take too long, so this gives a live entity its slot's last generation.
static weft_entity age(weft_entity entity) {
    wf_row at = wf_row_of(world, entity);
    wf_record_edit(world, (uint32_t)entity.id)->generation = UINT32_MAX;
    at.chunk->entities[at.row].id |= (uint64_t)UINT32_MAX << 32;
    return at.chunk->entities[at.row];
}

WORLD_TEST(entities, a_slot_whose_generation_runs_out_is_never_used_again) {
    weft_entity first[4], later[8];
    SPAWN(first, .count = 4, .with = {{position}});
    weft_entity alone = age(first[0]), in_bulk = age(first[2]);
    OK(weft_destroy(world, alone));
    OK(weft_bulk_destroy(world, QUERY(WEFT_WITH(position))));
    SPAWN(later, .count = 7, .with = {{position}});
    later[7] = WEFT_CREATE(world, {position});
    uint32_t indices = 0;
    for (int i = 0; i < 8; i++) indices |= 1U << (uint32_t)later[i].id;
    CHECK(indices == 0x3FA); // the first ten, but for 0 and 2
    for (int i = 0; i < 4; i++) CHECK(!weft_alive(world, first[i]));
    CHECK(!weft_alive(world, alone) && !weft_alive(world, in_bulk));
    CHECK(!weft_alive(world, WEFT_NO_ENTITY) && entity_count() == 8);
}

WORLD_TEST(entities, an_entity_may_have_no_components) {
    weft_entity entity = weft_create(world, NULL, 0);
    OK(weft_add(world, entity, frozen));
    CHECK(weft_has(world, entity, frozen));
    OK(weft_remove(world, entity, frozen));
    CHECK(weft_alive(world, entity) && !weft_has(world, entity, frozen));
}

WORLD_TEST(entities, add_keeps_a_value_and_set_replaces_it) {
    weft_entity entity = weft_create(world, NULL, 0);
    Health got;
    FAILS(weft_get(world, entity, health, &got, sizeof got), WEFT_ERROR_MISSING, "has no Health");
    OK(weft_remove(world, entity, health));
    OK(weft_add(world, entity, health));
    const Health *value = weft_peek(world, entity, health);
    CHECK(value->points == FULL_HEALTH);
    OK(WEFT_SET(world, entity, health, &(Health){7}));
    OK(weft_add(world, entity, health));
    CHECK(value->points == 7);
    ((Health *)weft_edit(world, entity, health))->points++;
    OK(weft_get(world, entity, health, &got, sizeof got));
    CHECK(got.points == 8);
    OK(weft_set(world, entity, health, NULL, 0));
    CHECK(value->points == FULL_HEALTH);
}

WORLD_TEST(entities, values_of_every_kind_follow_their_rows) {
    weft_entity entities[MANY];
    spawn_numbered(entities, MANY, (weft_value){0});
    for (int i = 0; i < MANY; i++) {
        OK(WEFT_SET(world, entities[i], velocity, &(Velocity){{1, (float)i}, (uint8_t)i}));
        OK(WEFT_SET(world, entities[i], path, &(Waypoint){i}));
        OK(WEFT_SET(world, entities[i], health, &(Health){i}));
        OK(weft_enable(world, entities[i], health, i % 5 != 0));
        OK(WEFT_SET(world, entities[i], team, &(Team){i % 2}));
    }
    for (int i = 0; i < MANY; i += 3) OK(weft_destroy(world, entities[i]));
    for (int i = 1; i < MANY; i += 3) OK(weft_add(world, entities[i], frozen));
    for (int i = 1; i < MANY; i += 6) OK(weft_remove(world, entities[i], frozen));
    for (int i = 0; i < MANY; i++) {
        CHECK(weft_alive(world, entities[i]) == (i % 3 != 0));
        if (i % 3 == 0) continue;
        Velocity speed;
        OK(weft_get(world, entities[i], velocity, &speed, sizeof speed));
        CHECK(x_of(entities[i]) == (float)i && speed.v[1] == (float)i && speed.gear == (uint8_t)i);
        CHECK(((const Waypoint *)weft_buffer_peek(world, entities[i], path, 0).data)->node == i);
        CHECK(((const Health *)weft_peek(world, entities[i], health))->points == i);
        CHECK(((const Team *)weft_peek(world, entities[i], team))->side == i % 2);
        CHECK(weft_enabled(world, entities[i], health) == (i % 5 != 0));
        CHECK(weft_has(world, entities[i], frozen) == (i % 6 == 4));
    }
}

WORLD_TEST(entities, a_value_may_come_from_a_row_that_the_call_moves) {
    weft_entity model = WEFT_CREATE(world, WEFT_VALUE(position, &(Position){42}));
    for (int i = 0; i < MANY; i++) {
        weft_entity copy = i % 2 ? WEFT_CREATE(world, {position, weft_peek(world, model, position)})
                                 : weft_create(world, NULL, 0);
        if (i % 2 == 0) OK(weft_set(world, copy, position, weft_peek(world, model, position), 0));
        CHECK(x_of(copy) == 42);
    }
}

WORLD_TEST(entities, a_spawn_takes_one_value_for_all_or_one_for_each) {
    static Velocity speeds[MANY];
    weft_entity entities[MANY];
    for (int i = 0; i < MANY; i++) speeds[i] = (Velocity){{(float)i, (float)-i}, (uint8_t)i};
    SPAWN(NULL, .count = 0, .with = {{position}});
    CHECK(entity_count() == 0);
    // The second starts in the middle of a chunk.
    for (int round = 0; round < 2; round++)
        SPAWN(entities, .count = MANY,
              .with = {WEFT_VALUE(position, &(Position){1}),
                       {velocity, speeds, sizeof speeds[0], true},
                       WEFT_VALUE(position, &(Position){2})});
    for (int i = 0; i < MANY; i++) {
        Velocity got;
        OK(weft_get(world, entities[i], velocity, &got, sizeof got));
        CHECK(got.v[0] == (float)i && got.v[1] == (float)-i && got.gear == (uint8_t)i);
        CHECK(x_of(entities[i]) == 2);
    }
    CHECK(entity_count() == 2 * MANY);
}

WORLD_TEST(entities, a_spawn_reuses_scattered_ids_once_each) {
    enum { COUNT = 9000 }; // over two pages of the table
    static weft_entity entities[COUNT], fresh[COUNT];
    static bool taken[COUNT + COUNT / 2];
    spawn_numbered(entities, COUNT, (weft_value){0});
    for (uint32_t i = 0; i < COUNT / 2; i++) OK(weft_destroy(world, entities[i * 14 % COUNT]));
    spawn_numbered(fresh, COUNT, (weft_value){frozen});
    for (uint32_t i = 0; i < COUNT; i++) {
        uint32_t index = (uint32_t)fresh[i].id;
        CHECK(index < COUNT_OF(taken) && !taken[index] && x_of(fresh[i]) == (float)i);
        taken[index] = true;
        CHECK(i % 2 ? x_of(entities[i]) == (float)i : !weft_alive(world, entities[i]));
    }
}

WORLD_TEST(entities, a_component_comes_back_switched_on) {
    weft_entity entity = WEFT_CREATE(world, {health});
    OK(weft_enable(world, entity, health, false));
    OK(WEFT_SET(world, entity, health, &(Health){1}));
    CHECK(weft_has(world, entity, health) && !weft_enabled(world, entity, health));
    OK(weft_remove(world, entity, health));
    CHECK(!weft_enabled(world, entity, health));
    OK(weft_add(world, entity, health));
    CHECK(weft_enabled(world, entity, health));
    OK(weft_enable(world, entity, health, false));
    OK(weft_destroy(world, entity));
    CHECK(weft_enabled(world, WEFT_CREATE(world, {health}), health));
}

WORLD_TEST(entities, the_layout_version_changes_only_with_the_structure) {
    weft_entity entity = WEFT_CREATE(world, {position}, {health});
    uint64_t version = weft_world_inspect(world).layout_version;
    OK(WEFT_SET(world, entity, position, &(Position){1}));
    OK(weft_enable(world, entity, health, false));
    OK(weft_add(world, entity, position));
    CHECK(weft_world_inspect(world).layout_version == version);
    OK(weft_add(world, entity, frozen));
    CHECK(weft_world_inspect(world).layout_version > version);
}
