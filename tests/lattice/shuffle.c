// The serial pass in random order.
#include "lattice/fixture.h"

#include <weft/act.h>

enum { COUNT = 18000 }; // several buckets

static weft_entity all[COUNT], order[COUNT];
static uint32_t taken, calls;
static weft_each_desc pass;

static void shuffle(weft_batch *batch) {
    taken = calls = 0;
    (void)weft_batch_each(batch, &pass);
}

// Term 0 is a written Position, and term 1 a written Velocity.
static void take_turn(weft_batch *batch) {
    Position *p = WEFT_COLUMN(batch, Position, 0);
    uint8_t *gear = WEFT_LANE(batch, Velocity, gear, 1);
    float *v = WEFT_LANE(batch, Velocity, v[1], 1);
    CHECK(batch->first == taken);
    calls++;
    for (uint32_t i = 0; i < batch->count; i++) {
        CHECK(all[(uint32_t)p[i].x].id == batch->entities[i].id);
        p[i].y = v[i] = (float)taken;
        gear[i]++;
        order[taken++] = batch->entities[i];
    }
}

static void populate(void) {
    spawn_numbered(all, COUNT, (weft_value){velocity});
    for (uint32_t i = 0; i < COUNT; i += 7) OK(weft_add(world, all[i], frozen));
    pass = (weft_each_desc){take_turn, .shuffle = true, .seed = 5};
}

static void check_turns(uint32_t expected, uint8_t gear) {
    CHECK(taken == expected);
    for (uint32_t turn = 0; turn < taken; turn++) {
        Velocity v;
        OK(weft_get(world, order[turn], velocity, &v, sizeof v));
        CHECK(((const Position *)weft_peek(world, order[turn], position))->y == (float)turn);
        CHECK(v.v[1] == (float)turn && v.gear == gear);
    }
}

MODE_TEST(shuffled, each_row_has_one_turn_in_the_same_order_with_copies_or_in_place) {
    static weft_entity first_order[COUNT];
    populate();
    weft_snapshot start = weft_snapshot_create(world);
    OK(weft_snapshot_take(world, start));
    weft_system copied =
        SYSTEM("copied", {WEFT_WRITE(position), WEFT_WRITE(velocity)}, .once = shuffle);
    STEP();
    check_turns(COUNT, 1);
    CHECK(calls < COUNT / 100);
    memcpy(first_order, order, sizeof order);
    uint64_t hash = weft_world_hash(world);
    STEP();
    check_turns(COUNT, 2);
    CHECK(memcmp(first_order, order, sizeof order) != 0);

    OK(weft_system_remove(world, copied));
    OK(weft_snapshot_restore(world, start));
    SYSTEM("in place", {WEFT_WRITE(position), WEFT_WRITE(velocity), WEFT_READ_LOOKUP(position)},
           .exclusive = shuffle, .batch_rows = 100);
    STEP();
    CHECK(calls == COUNT && memcmp(first_order, order, sizeof order) == 0);
    CHECK(weft_world_hash(world) == hash);

    OK(weft_snapshot_restore(world, start));
    pass.seed++;
    STEP();
    CHECK(memcmp(first_order, order, sizeof order) != 0);
}

static void note_permutation(weft_batch *batch) {
    const Position *p = WEFT_CONST_COLUMN(batch, Position, 0);
    for (uint32_t i = 0; i < batch->count; i++) taken = taken * 4 + (uint32_t)p[i].x;
}

WORLD_TEST(shuffled, all_orders_are_equally_likely) {
    enum { ORDERS = 24, EACH = 200 };
    uint32_t times[256] = {0}, kinds = 0;
    spawn_numbered(all, 4, (weft_value){0});
    OK(weft_add(world, all[1], frozen));
    pass = (weft_each_desc){note_permutation, .shuffle = true};
    SYSTEM("shuffle", {WEFT_READ(position)}, .once = shuffle);
    for (uint32_t i = 0; i < ORDERS * EACH; i++) {
        STEP();
        times[taken]++;
    }
    double chi_squared = 0;
    for (uint32_t i = 0; i < COUNT_OF(times); i++) {
        double excess = (double)times[i] - EACH;
        kinds += times[i] > 0;
        chi_squared += times[i] ? excess * excess / EACH : 0;
    }
    CHECK(kinds == ORDERS &&
          chi_squared < 49.7); // exceeded once in 1,000, at 23 degrees of freedom
}

// Rows of one chunk, and rows that are far apart, must be as likely to come early as any others.
WORLD_TEST(shuffled, a_rows_turn_does_not_depend_on_its_place) {
    enum { PARTS = 10 };
    uint32_t times[PARTS][PARTS] = {{0}};
    populate();
    SYSTEM("turns", {WEFT_WRITE(position), WEFT_WRITE(velocity)}, .once = shuffle);
    STEP();
    for (uint32_t turn = 0; turn < COUNT; turn++)
        times[turn * PARTS / COUNT][(uint32_t)x_of(order[turn]) * PARTS / COUNT]++;
    double chi_squared = 0, each = (double)COUNT / PARTS / PARTS;
    for (uint32_t i = 0; i < PARTS * PARTS; i++) {
        uint32_t seen = times[i / PARTS][i % PARTS];
        double excess = seen - each;
        chi_squared += excess * excess / each;
    }
    CHECK(chi_squared < 126.1); // exceeded once in 1,000, at 81 degrees of freedom
}

static void give_to_next(weft_batch *batch) {
    Position *p = WEFT_COLUMN(batch, Position, 0);
    for (uint32_t i = 0; i < batch->count; i++) {
        WEFT_LOOKUP(batch, Position, 1, all[((uint32_t)p[i].x + 1) % COUNT])->z += p[i].z + 1;
        order[taken++] = batch->entities[i];
    }
}

MODE_TEST(shuffled, a_row_sees_what_earlier_ones_wrote_to_it_through_a_lookup) {
    static float expected[COUNT];
    populate();
    pass.each = give_to_next;
    SYSTEM("give", {WEFT_WRITE(position), WEFT_WRITE_LOOKUP(position)}, .once = shuffle);
    STEP();
    memset(expected, 0, sizeof expected);
    for (uint32_t turn = 0; turn < COUNT; turn++) {
        uint32_t giver = (uint32_t)x_of(order[turn]);
        expected[(giver + 1) % COUNT] += expected[giver] + 1;
    }
    for (uint32_t i = 0; i < COUNT; i++)
        CHECK(((const Position *)weft_peek(world, all[i], position))->z == expected[i]);
}

static void breed(weft_batch *batch) {
    Target *child = WEFT_COLUMN(batch, Target, 0);
    for (uint32_t i = 0; i < batch->count; i++) {
        OK(weft_defer_spawn(batch->commands, &(weft_spawn_desc){1, .with = {{health}}},
                            &child[i].entity));
        order[taken++] = batch->entities[i];
    }
}

MODE_TEST(shuffled, commands_are_played_in_the_order_of_the_turns) {
    spawn_numbered(all, COUNT, (weft_value){target});
    pass = (weft_each_desc){breed, .shuffle = true};
    SYSTEM("breed", {WEFT_WRITE(target)}, .once = shuffle);
    STEP();
    for (uint32_t turn = 0; turn < COUNT; turn++) {
        weft_entity child = ((const Target *)weft_peek(world, order[turn], target))->entity;
        CHECK(weft_alive(world, child) && (uint32_t)child.id == (uint32_t)all[0].id + COUNT + turn);
    }
}

static void die_or_breed(weft_batch *batch) {
    const Position *p = WEFT_CONST_COLUMN(batch, Position, 0);
    bool dies[WEFT_CHUNK_ROWS], breeds[WEFT_CHUNK_ROWS];
    for (uint32_t i = 0; i < batch->count; i++) {
        dies[i] = (uint32_t)p[i].x % 3 == 0;
        breeds[i] = (uint32_t)p[i].x % 3 == 1;
    }
    OK(weft_batch_deaths(batch, 1, dies));
    weft_batch_births(batch, 2, &(weft_births_desc){.breeds = breeds});
}

MODE_TEST(shuffled, births_and_deaths_by_batch_reach_the_right_rows) {
    populate();
    pass.each = die_or_breed;
    SYSTEM("turn over", {WEFT_READ(position), WEFT_DEATHS, WEFT_BIRTHS}, .once = shuffle);
    STEP();
    static uint32_t copies[COUNT];
    memset(copies, 0, sizeof copies);
    for (weft_iter it = weft_query_iter(world, QUERY(WEFT_READ(position))); weft_iter_next(&it);)
        for (uint32_t i = 0; i < it.batch.count; i++)
            copies[(uint32_t)WEFT_CONST_COLUMN(&it.batch, Position, 0)[i].x]++;
    for (uint32_t i = 0; i < COUNT; i++)
        CHECK(weft_alive(world, all[i]) == (i % 3 != 0) && copies[i] == (i % 3 ? 3 - i % 3 : 0));
    CHECK(!validate_world(world));
}

MODE_TEST(shuffled, enable_bits_and_change_filters_choose_the_rows) {
    populate();
    for (uint32_t i = 0; i < COUNT; i++) OK(weft_add(world, all[i], health));
    for (uint32_t i = 0; i < COUNT; i += 5) OK(weft_enable(world, all[i], health, false));
    SYSTEM("some", {WEFT_WRITE(position), WEFT_WRITE(velocity), WEFT_CHANGED(WEFT_READ(health))},
           .once = shuffle);
    STEP();
    check_turns(COUNT - COUNT / 5, 1);
    for (uint32_t turn = 0; turn < taken; turn++) CHECK((uint32_t)x_of(order[turn]) % 5 != 0);
    STEP();
    CHECK(taken == 0);
    pass.unfiltered = true;
    STEP();
    check_turns(COUNT - COUNT / 5, 2);
}

WORLD_TEST(shuffled, is_refused_where_it_cannot_keep_its_promises) {
    populate();
    soil = register_soil(world);
    weft_system system = SYSTEM("each", {WEFT_WRITE(position)}, .each = shuffle);
    FAILS(weft_step(world, 0), WEFT_ERROR_STATE, "runs once or exclusively");
    OK(weft_system_remove(world, system));
    system = SYSTEM("sums", {WEFT_REDUCE(soil, NULL)}, .once = shuffle);
    FAILS(weft_step(world, 0), WEFT_ERROR_ACCESS, "WEFT_WRITE_SINGLETON");
    OK(weft_system_remove(world, system));
    SYSTEM("vectorised", {WEFT_WRITE(position)}, .once = shuffle, .vectorised = true);
    FAILS(weft_step(world, 0), WEFT_ERROR_ACCESS, "is vectorised");
    CHECK(taken == 0);
}
