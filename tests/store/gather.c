// Reading many entities at once.
#include "store/fixture.h"

enum { COUNT = 2 * WEFT_CHUNK_ROWS + 77 };

static weft_entity entities[COUNT];
static Health gathered[COUNT];
static uint32_t found;

// In reverse order. Every third lacks Health, and every seventh is dead.
static void populate(void) {
    spawn_numbered(entities, COUNT, (weft_value){team});
    for (int32_t i = 0; i < COUNT / 2; i++) {
        weft_entity swapped = entities[i];
        entities[i] = entities[COUNT - 1 - i];
        entities[COUNT - 1 - i] = swapped;
    }
    for (int32_t i = 0; i < COUNT; i++) {
        if (i % 3 != 0) OK(WEFT_SET(world, entities[i], health, &(Health){-i}));
        if (i % 7 == 0) OK(weft_destroy(world, entities[i]));
    }
    entities[0] = (weft_entity){UINT64_MAX};
}

static void check_gathered(void) {
    uint32_t expected = 0;
    for (int32_t i = 0; i < COUNT; i++) {
        bool has = i % 3 != 0 && i % 7 != 0;
        CHECK(gathered[i].points == (has ? -i : FULL_HEALTH));
        expected += has;
    }
    CHECK(found == expected);
}

WORLD_TEST(gather, gives_each_value_or_the_default) {
    populate();
    found = weft_gather(world, entities, COUNT, health, gathered, sizeof(Health));
    check_gathered();
}

WORLD_TEST(gather, copies_split_and_shared_values_as_structs) {
    weft_entity entity =
        WEFT_CREATE(world, {velocity, &(Velocity){{1, 2}, 3}}, {team, &(Team){4, 5}});
    Velocity v[2];
    Team t[2];
    weft_entity asked[2] = {{0}, entity};
    CHECK(weft_gather(world, asked, 2, velocity, v, sizeof *v) == 1);
    CHECK(weft_gather(world, asked, 2, team, t, sizeof *t) == 1);
    CHECK(v[0].gear == 0 && v[1].v[1] == 2 && v[1].gear == 3 && t[0].side == 0 && t[1].pace == 5);
}

static void gather_by_lookup(weft_batch *batch) {
    found = weft_lookup_gather(batch, 0, entities, COUNT, gathered, *(size_t *)batch->user);
}

WORLD_TEST(gather, works_through_a_lookup_of_the_right_size) {
    populate();
    size_t size = sizeof(Health);
    weft_system_add(world, &(weft_system_desc){.terms = {WEFT_READ_LOOKUP(health)},
                                               .once = gather_by_lookup,
                                               .user = &size});
    OK(weft_step(world, 0));
    check_gathered();
    size++;
    FAILS(weft_step(world, 0), WEFT_ERROR_TYPE, "Health");
    CHECK(found == 0 && gathered[1].points == -1);
}

WORLD_TEST(gather, refuses_what_it_cannot_copy) {
    weft_entity entity = WEFT_CREATE(world, {health}, {path});
    CHECK(weft_gather(world, NULL, 0, health, NULL, 0) == 0);
    CHECK(weft_gather(world, &entity, 1, path, gathered, 0) == 0);
    LOGGED(WEFT_ERROR_TYPE, "Waypoint");
    CHECK(weft_gather(world, &entity, 1, health, gathered, 1) == 0);
    LOGGED(WEFT_ERROR_TYPE, "Health");
    CHECK(weft_gather(world, &entity, 1, health, NULL, 0) == 0);
    LOGGED(WEFT_ERROR_ARGUMENT, "out is NULL");
}
