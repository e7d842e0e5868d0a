// Accessors, between steps and in systems.
#include "schedule/modes.h"
#include "support/validate.h"

#include <weft/accessor.h>
#include <weft/snapshot.h>

enum { COUNT = 3000 };
static weft_entity entities[COUNT];

static void expect_numbered(const weft_accessor *places, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const Position *place = weft_accessor_peek(places, entities[i]);
        CHECK(weft_has(world, entities[i], position) ? place && place->x == (float)i : !place);
    }
}

WORLD_TEST(accessors, one_stays_right_through_growth_moves_a_shrink_and_a_restore) {
    weft_accessor places = weft_accessor_open(world, position, sizeof(Position));
    CHECK(!weft_accessor_peek(&places, WEFT_NO_ENTITY));
    spawn_numbered(entities, COUNT, (weft_value){0});
    expect_numbered(&places, COUNT);
    weft_snapshot before = weft_snapshot_create(world);
    OK(weft_snapshot_take(world, before));
    for (uint32_t i = 0; i < COUNT; i += 3) {
        OK(WEFT_SET(world, entities[i], team, &(Team){(uint8_t)i, 0}));
        OK(i % 2 ? weft_destroy(world, entities[i + 1])
                 : weft_remove(world, entities[i + 1], position));
    }
    expect_numbered(&places, COUNT);
    OK(weft_world_shrink(world));
    expect_numbered(&places, COUNT);
    OK(weft_snapshot_restore(world, before));
    expect_numbered(&places, COUNT);
    CHECK(weft_accessor_peek(&places, entities[1]) && !validate_world(world));
}

WORLD_TEST(accessors, handles_that_were_never_given_out_reach_nothing) {
    spawn_numbered(entities, 2, (weft_value){health});
    OK(weft_destroy(world, entities[1]));
    weft_accessor points = weft_accessor_open(world, health, 0);
    const weft_entity bad[] = {{0}, {entities[1].id + (1ULL << 32)}, {1ULL << 32 | 2}, {~0ULL}};
    for (uint32_t i = 0; i < COUNT_OF(bad); i++)
        CHECK(!weft_accessor_peek(&points, bad[i]) && !weft_accessor_edit(&points, bad[i]) &&
              !weft_accessor_enabled(&points, bad[i]));
}

WORLD_TEST(accessors, shared_values_are_peeked_and_tags_are_tested) {
    weft_entity first = WEFT_CREATE(world, {team, &(Team){4, 0}}, {frozen});
    weft_entity second = WEFT_CREATE(world, {team, &(Team){4, 0}}, {frozen});
    weft_accessor teams = weft_accessor_open(world, team, 0),
                  cold = weft_accessor_open(world, frozen, 0);
    OK(weft_remove(world, first, frozen));
    CHECK(((const Team *)weft_accessor_peek(&teams, second))->side == 4);
    CHECK(weft_accessor_enabled(&cold, second) && !weft_accessor_enabled(&cold, first));
}

MODE_TEST(accessors, edits_and_switches_reach_change_filters_and_hashes) {
    spawn_numbered(entities, COUNT, (weft_value){health});
    _Atomic uint32_t rows = 0;
    SYSTEM(.terms = {WEFT_CHANGED(WEFT_READ(health))}, .each = count_rows, .user = &rows);
    weft_accessor points = weft_accessor_open(world, health, sizeof(Health));
    STEP();
    for (uint32_t turn = 1; turn <= 3; turn++) {
        uint64_t hash = weft_world_hash(world);
        rows = 0;
        for (int again = 0; again < 2; again++)
            ((Health *)weft_accessor_edit(&points, entities[0]))->points++;
        for (uint32_t i = 0; i < 2; i++)
            OK(weft_accessor_enable(&points, entities[1024 + 9 * turn + i], false));
        CHECK(weft_world_hash(world) != hash);
        STEP();
        CHECK(rows == 2 * WEFT_CHUNK_ROWS - 2 * turn);
    }
    CHECK(((const Health *)weft_peek(world, entities[0], health))->points == FULL_HEALTH + 6);
    CHECK(!weft_enabled(world, entities[1034], health) &&
          !weft_accessor_enabled(&points, entities[1034]));
    CHECK(weft_accessor_enabled(&points, entities[1035]));
}

static void switch_odd_ones(weft_batch *batch) {
    weft_accessor points = weft_lookup_accessor(batch, 0, sizeof(Health));
    for (uint32_t i = 1; batch->step > 1 && i < COUNT; i += 2) {
        OK(weft_accessor_enable(&points, entities[i], batch->step == 3));
        ((Health *)weft_accessor_edit(&points, entities[i]))->points--;
    }
}

MODE_TEST(accessors, a_later_system_sees_what_a_lookup_switched_and_a_filter_sees_it_come_back) {
    spawn_numbered(entities, COUNT, (weft_value){health});
    _Atomic uint32_t healthy = 0, moved = 0;
    SYSTEM(.terms = {WEFT_WRITE_LOOKUP(health)}, .once = switch_odd_ones);
    SYSTEM(.terms = {WEFT_WITH(health)}, .each = count_rows, .user = &healthy);
    STEP();
    healthy = 0;
    STEP();
    CHECK(healthy == COUNT / 2);
    CHECK(((const Health *)weft_peek(world, entities[COUNT - 1], health))->points ==
          FULL_HEALTH - 1);
    SYSTEM(.terms = {WEFT_CHANGED(WEFT_READ(position)), WEFT_WITH(health)}, .each = count_rows,
           .user = &moved);
    STEP();
    CHECK(moved == COUNT && !validate_world(world));
}

static void copy_targets_x(weft_batch *batch) {
    weft_accessor places = weft_lookup_accessor(batch, 2, sizeof(Position));
    const Target *targets = WEFT_CONST_COLUMN(batch, Target, 0);
    Health *points = WEFT_COLUMN(batch, Health, 1);
    for (uint32_t row = 0; row < batch->count; row++) {
        const Position *place = weft_accessor_peek(&places, targets[row].entity);
        Position copy;
        bool found;
        CHECK(weft_accessor_gather(&places, &targets[row].entity, 1, &copy, &found) == !!place);
        CHECK(found == !!place && copy.x == (place ? place->x : 0));
        points[row].points = place ? (int32_t)place->x : -1;
    }
}

MODE_TEST(accessors, batches_read_their_targets_and_find_the_dead_ones_missing) {
    static weft_entity hunters[COUNT];
    spawn_numbered(entities, COUNT, (weft_value){0});
    for (uint32_t i = 0; i < COUNT; i++)
        hunters[i] = WEFT_CREATE(world, {target, &(Target){entities[i * 7 % COUNT]}}, {health});
    for (uint32_t i = 0; i < COUNT; i += 5) OK(weft_destroy(world, entities[i]));
    SYSTEM(.terms = {WEFT_READ(target), WEFT_WRITE(health), WEFT_READ_LOOKUP(position)},
           .each = copy_targets_x);
    STEP();
    for (int32_t i = 0; i < COUNT; i++)
        CHECK(((const Health *)weft_peek(world, hunters[i], health))->points ==
              (i % 5 ? i * 7 % COUNT : -1));
}

WORLD_TEST(accessors, a_gather_says_which_entities_were_dead_or_lacked_the_component) {
    static Velocity values[COUNT];
    static bool found[COUNT];
    spawn_numbered(entities, COUNT, (weft_value){velocity, &(Velocity){{1, 2}, 3}});
    for (uint32_t i = 0; i < COUNT; i += 10) {
        OK(weft_destroy(world, entities[i]));
        OK(weft_remove(world, entities[i + 1], velocity));
    }
    weft_accessor speeds = weft_accessor_open(world, velocity, sizeof(Velocity));
    CHECK(weft_accessor_gather(&speeds, entities, COUNT, values, found) == COUNT / 10 * 8);
    for (uint32_t i = 0; i < COUNT; i++)
        CHECK(found[i] == (i % 10 > 1) && values[i].gear == (found[i] ? 3 : 0));
}
