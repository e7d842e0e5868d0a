// A structural change costs a query what changed, and leaves every batch in its right place.
#include "schedule/schedule.h"
#include "support/validate.h"

// This declares `world`, which the parameters of those would hide.
#include "schedule/modes.h"

enum { GROUPS = 500 };

static weft_entity join_team(uint32_t number) {
    return WEFT_CREATE(world, {position}, {team, &(Team){.pace = (float)number}});
}

static void fill_teams(weft_entity first[GROUPS]) {
    for (uint32_t i = 0; i < GROUPS; i++) first[i] = join_team(i);
    SPAWN(NULL, .count = 8 * WEFT_CHUNK_ROWS, .with = {{position}});
}

static uint64_t visits_to_count(weft_query handle, uint32_t expected) {
    const wf_query *query = wf_registry_find(&world->queries->registry, handle.id);
    uint64_t before = query->matches.visited;
    CHECK(weft_query_count(world, handle) == expected);
    CHECK(!validate_world(world));
    return query->matches.visited - before;
}

WORLD_TEST(refresh, a_query_looks_only_at_the_groups_that_changed) {
    weft_entity first[GROUPS];
    fill_teams(first);
    weft_query all = QUERY(WEFT_READ(position));
    uint32_t rows = GROUPS + 8 * WEFT_CHUNK_ROWS;
    CHECK(visits_to_count(all, rows) >= GROUPS);
    for (uint32_t i = 0; i < 100; i++) join_team(7);
    CHECK(visits_to_count(all, rows += 100) == 1);
    WEFT_CREATE(world, {position});
    OK(weft_destroy(world, first[3]));
    CHECK(visits_to_count(all, rows) == 2);
    WEFT_CREATE(world, {health});
    CHECK(visits_to_count(all, rows) == 1);
    WEFT_CREATE(world, {health});
    CHECK(visits_to_count(all, rows) == 0);
}

WORLD_TEST(refresh, queries_that_lag_by_any_amount_catch_up) {
    enum { QUERIES = 5 };
    static const uint32_t every[QUERIES] = {1, 3, 40, 130, 700};
    weft_entity first[GROUPS];
    weft_query queries[QUERIES];
    fill_teams(first);
    for (uint32_t i = 0; i < QUERIES; i++) queries[i] = QUERY(WEFT_READ(team));
    uint32_t rows = GROUPS, random = 1;
    for (uint32_t round = 0; round <= 1400; round++) {
        random = random * 1664525 + 1013904223;
        uint32_t number = (random >> 8) % GROUPS;
        if (first[number].id) OK(weft_destroy(world, first[number]));
        first[number] = first[number].id ? WEFT_NO_ENTITY : join_team(number);
        rows += first[number].id ? 1 : UINT32_MAX;
        for (uint32_t i = 0; i < QUERIES; i++)
            if (round % every[i] == 0) CHECK(weft_query_count(world, queries[i]) == rows);
        if (round % 20 == 0) CHECK(!validate_world(world));
    }
}

static void check_place(weft_batch *batch) {
    Position *places = WEFT_COLUMN(batch, Position, 0);
    for (uint32_t i = 0; i < batch->count; i++) places[i].x = (float)(batch->first + i);
}

static void copy_place(weft_batch *batch) {
    Position *places = WEFT_COLUMN(batch, Position, 0);
    for (uint32_t i = 0; i < batch->count; i++) places[i].y = (float)(batch->first + i);
}

MODE_TEST(refresh, a_stage_follows_changes_to_the_groups_of_each_of_its_systems) {
    weft_entity first[GROUPS];
    fill_teams(first);
    weft_system system = SYSTEM(.terms = {WEFT_WRITE(position)}, .each = check_place);
    SYSTEM(.terms = {WEFT_WRITE(position), WEFT_WITH(team)}, .each = copy_place, .every = 2);
    STEP();
    STEP();
    const wf_system *found = wf_registry_find(&world->schedule->systems, system.id);
    const wf_stage *stage = &found->phase->stages.items[found->stage];
    uint64_t before = stage->items.visited;
    OK(weft_destroy(world, first[0]));
    weft_entity last = join_team(0);
    STEP();
    STEP();
    CHECK(stage->system_count == 2 && stage->items.visited - before <= 3);
    const Position *second = weft_peek(world, first[1], position),
                   *end = weft_peek(world, last, position);
    CHECK(second->x == 0 && second->y == 0);
    CHECK(end->x == GROUPS - 1 + 8 * WEFT_CHUNK_ROWS && end->y == GROUPS - 1);
}
