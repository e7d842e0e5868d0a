// What queries match, and plain loops over them.
#include "query/query.h"
#include "store/fixture.h"

// A bit for the x of each entity that a loop meets. It also checks the count.
static uint32_t matched(weft_query query) {
    uint32_t bits = 0, rows = 0;
    for (weft_iter it = weft_query_iter(world, query); weft_iter_next(&it); rows += it.batch.count)
        for (uint32_t i = 0; i < it.batch.count; i++) bits |= 1U << (int)x_of(it.batch.entities[i]);
    CHECK(rows == (uint32_t)__builtin_popcount(bits) && rows == weft_query_count(world, query));
    return bits;
}

// Entity i has Health if bit 0 of i is set, Frozen if bit 1, and Velocity if bit 2.
static void spawn_combinations(weft_entity entities[8]) {
    const weft_component by_bit[] = {health, frozen, velocity};
    spawn_numbered(entities, 8, (weft_value){0});
    for (int i = 0; i < 8; i++)
        for (int bit = 0; bit < 3; bit++)
            if (i >> bit & 1) OK(weft_add(world, entities[i], by_bit[bit]));
}

enum { ALL = 0xFF, HEALTHY = 0xAA, FROZEN = 0xCC, MOVING = 0xF0 };

WORLD_TEST(terms, all_any_none_and_optional_follow_their_truth_tables) {
    weft_query early = QUERY(WEFT_READ(health), WEFT_WITH(frozen));
    CHECK(matched(early) == 0);
    weft_entity e[8];
    spawn_combinations(e);
    CHECK(matched(early) == (HEALTHY & FROZEN));
    CHECK(matched(weft_query_create(world, &(weft_query_desc){0})) == ALL);
    CHECK(matched(QUERY(WEFT_WRITE(velocity), WEFT_WITHOUT(frozen))) == (MOVING & ~FROZEN));
    CHECK(matched(QUERY(WEFT_OPTIONAL(WEFT_READ(health)))) == ALL);
    CHECK(matched(QUERY(WEFT_ANY(WEFT_READ(health)), WEFT_ANY(WEFT_WITH(frozen)),
                        WEFT_WITHOUT(velocity))) == ((HEALTHY | FROZEN) & ~MOVING));
}

WORLD_TEST(terms, a_switched_off_component_is_neither_present_nor_lacking) {
    weft_entity e[8];
    spawn_combinations(e);
    OK(weft_enable(world, e[1], health, false));
    OK(weft_enable(world, e[3], health, false));
    const uint32_t on = HEALTHY & ~0xAU;
    CHECK(matched(QUERY(WEFT_READ(health))) == on && matched(QUERY(WEFT_WITH(health))) == on);
    CHECK(matched(QUERY(WEFT_WITHOUT(health))) == (ALL & ~HEALTHY));
    CHECK(matched(QUERY(WEFT_EVEN_DISABLED(WEFT_READ(health)))) == HEALTHY);
    CHECK(matched(QUERY(WEFT_OPTIONAL(WEFT_READ(health)))) == ALL);
    CHECK(matched(QUERY(WEFT_ANY(WEFT_READ(health)), WEFT_ANY(WEFT_WITH(frozen)))) ==
          (on | FROZEN));
}

WORLD_TEST(terms, prefabs_and_disabled_entities_match_only_when_named) {
    weft_entity e[4];
    spawn_numbered(e, 4, (weft_value){0});
    for (int i = 1; i < 4; i += 2) OK(weft_add(world, e[i], WEFT_DISABLED));
    for (int i = 2; i < 4; i++) OK(weft_add(world, e[i], WEFT_PREFAB));
    weft_query usual = QUERY(WEFT_READ(position));
    CHECK(matched(usual) == 1);
    CHECK(matched(QUERY(WEFT_WITH(WEFT_DISABLED))) == 2);
    CHECK(matched(QUERY(WEFT_WITH(WEFT_PREFAB))) == 4);
    CHECK(matched(QUERY(WEFT_OPTIONAL(WEFT_WITH(WEFT_DISABLED)))) == 3);
    OK(weft_remove(world, e[1], WEFT_DISABLED));
    CHECK(matched(usual) == 3);
}

WORLD_TEST(terms, a_shared_filter_follows_its_value_as_it_comes_and_goes) {
    Team wanted = {1, 2};
    weft_query query = QUERY(WEFT_EQUALS(team, &wanted));
    wanted.side = 9;
    weft_entity e[3];
    spawn_numbered(e, 3, (weft_value){team, &(Team){1, 2}});
    OK(weft_add(world, e[2], frozen));
    OK(WEFT_SET(world, e[1], team, &(Team){1, 3}));
    CHECK(matched(query) == 5);
    OK(weft_bulk_set(world, query, team, &(Team){4, 4}, 0));
    CHECK(matched(query) == 0);
    OK(WEFT_SET(world, e[1], team, &(Team){1, 2}));
    CHECK(matched(query) == 2);
}

WORLD_TEST(terms, a_contradictory_term_is_refused) {
    const struct {
        weft_query_desc desc;
        const char *text;
    } cases[] = {
        {{{WEFT_READ(position), WEFT_WITHOUT(position)}}, "both requires and excludes Position"},
        {{{WEFT_OPTIONAL(WEFT_WITHOUT(position))}}, "Position has a modifier"},
        {{{WEFT_OPTIONAL(WEFT_ANY(WEFT_READ(position)))}}, "both optional and any"},
        {{{WEFT_CHANGED(WEFT_READ(position))}}, "for systems only"},
        {{{WEFT_READ_LOOKUP(position)}}, "for systems only"},
        {{{WEFT_WRITE(team)}}, "Team is shared"},
        {{{WEFT_WRITE(WEFT_PARENT)}}, "weft_set_parent"},
        {{{WEFT_EQUALS(position, &(Position){0})}}, "required, shared component"},
        {{{{(weft_term_kind)99}}}, "no valid kind"},
    };
    for (uint32_t i = 0; i < COUNT_OF(cases); i++) {
        CHECK(weft_query_create(world, &cases[i].desc).id == 0);
        LOGGED(WEFT_ERROR_ARGUMENT, cases[i].text);
    }
}

WORLD_TEST(loops, a_batch_has_columns_lanes_a_shared_value_and_buffers) {
    weft_entity e[2500];
    spawn_numbered(e, 2500, (weft_value){velocity});
    weft_query query = QUERY(WEFT_READ(position), WEFT_WRITE(velocity), WEFT_READ(team),
                             WEFT_WRITE(path), WEFT_OPTIONAL(WEFT_READ(health)));
    weft_query all = QUERY(WEFT_WITH(position));
    OK(weft_bulk_set(world, all, team, &(Team){7}, 0));
    OK(weft_bulk_add(world, all, path));
    uint32_t ordinal = 0;
    for (weft_iter it = weft_query_iter(world, query); weft_iter_next(&it); ordinal++) {
        weft_batch *batch = &it.batch;
        CHECK(batch->ordinal == ordinal && batch->first == ordinal * 1024);
        CHECK(batch->total_batches == 3 && batch->total_rows == 2500);
        CHECK(!WEFT_CONST_COLUMN(batch, Health, 4));
        for (uint32_t i = 0; i < batch->count; i++) {
            WEFT_LANE(batch, Velocity, v[1], 1)[i] = WEFT_CONST_COLUMN(batch, Position, 0)[i].x;
            WEFT_LANE(batch, Velocity, gear, 1)[i] = WEFT_SHARED(batch, Team, 2)->side;
            weft_buffer buffer = weft_batch_buffer(batch, 3, i, sizeof(Waypoint));
            OK(weft_buffer_resize(&buffer, (batch->first + i) % 9));
        }
    }
    for (uint32_t i = 0; i < 2500; i++) {
        Velocity got;
        OK(weft_get(world, e[i], velocity, &got, sizeof got));
        CHECK(got.v[0] == 0 && got.v[1] == (float)i && got.gear == 7);
        CHECK(weft_buffer_peek(world, e[i], path, 0).count == i % 9);
    }
}

// Runs of many lengths, across the edges of words and chunks, and one whole chunk switched off.
static bool stays_on(uint32_t i) {
    return i / 1024 != 2 && i * i / 700 % 3 != 1;
}

WORLD_TEST(loops, a_loop_gets_exactly_the_runs_that_are_switched_on) {
    enum { COUNT = 3500 };
    weft_entity e[COUNT];
    spawn_numbered(e, COUNT, (weft_value){health});
    weft_query query = QUERY(WEFT_READ(position), WEFT_WRITE(health));
    uint32_t expected = 0, seen = 0;
    for (weft_iter it = weft_query_iter(world, query); weft_iter_next(&it);)
        for (uint32_t i = 0; i < it.batch.count; i++) {
            OK(weft_batch_enable(&it.batch, 1, i, stays_on(it.batch.first + i)));
            expected += stays_on(it.batch.first + i);
        }
    for (weft_iter it = weft_query_iter(world, query); weft_iter_next(&it);)
        for (uint32_t i = 0; i < it.batch.count; i++, seen++) {
            uint32_t row = it.batch.first + i;
            CHECK(stays_on(row) && it.batch.entities[i].id == e[row].id);
            CHECK(WEFT_CONST_COLUMN(&it.batch, Position, 0)[i].x == (float)row);
            CHECK(weft_batch_enabled(&it.batch, 1, i));
        }
    CHECK(seen == expected && weft_query_count(world, query) == expected);
}

WORLD_TEST(loops, archetypes_come_in_the_order_in_which_they_last_gained_rows) {
    weft_query query = QUERY(WEFT_READ(position));
    weft_entity first = WEFT_CREATE(world, {position}, {frozen});
    weft_entity second = WEFT_CREATE(world, {position});
    CHECK(weft_query_count(world, query) == 2);
    OK(weft_destroy(world, first));
    first = WEFT_CREATE(world, {position}, {frozen});
    weft_iter it = weft_query_iter(world, query);
    CHECK(weft_iter_next(&it) && it.batch.entities[0].id == second.id);
    CHECK(weft_iter_next(&it) && it.batch.entities[0].id == first.id);
    CHECK(!weft_iter_next(&it) && !weft_iter_next(&it) && it.status == WEFT_OK);
}

WORLD_TEST(loops, a_structural_change_ends_the_loop_but_a_command_waits) {
    weft_entity e[2000];
    spawn_numbered(e, 2000, (weft_value){0});
    weft_query query = QUERY(WEFT_READ(position));
    weft_iter it = weft_query_iter(world, query);
    while (weft_iter_next(&it)) OK(weft_defer_destroy(it.batch.commands, it.batch.entities[0]));
    CHECK(it.status == WEFT_OK && entity_count() == 2000);
    OK(weft_flush(world));
    CHECK(entity_count() == 1998);
    it = weft_query_iter(world, query);
    CHECK(weft_iter_next(&it));
    OK(weft_destroy(world, e[1]));
    CHECK(!weft_iter_next(&it));
    FAILS(it.status, WEFT_ERROR_STATE, "structure has changed");
    it = weft_query_iter(world, query);
    OK(weft_query_destroy(world, query));
    CHECK(!weft_iter_next(&it));
    FAILS(it.status, WEFT_ERROR_STATE, "query has been destroyed");
}

WORLD_TEST(loops, loops_over_one_query_nest) {
    weft_entity e[8];
    spawn_combinations(e);
    weft_query query = QUERY(WEFT_READ(position));
    float sum = 0;
    for (weft_iter a = weft_query_iter(world, query); weft_iter_next(&a);)
        for (weft_iter b = weft_query_iter(world, query); weft_iter_next(&b);)
            sum += WEFT_CONST_COLUMN(&a.batch, Position, 0)->x *
                   WEFT_CONST_COLUMN(&b.batch, Position, 0)->x;
    CHECK(sum == 28 * 28);
}

// A query's work is a walk of the world's list of groups, and of its own matches.
WORLD_TEST(loops, ten_thousand_empty_archetypes_cost_a_query_nothing) {
    enum { TAGS = 14, ARCHETYPES = 10000 };
    weft_component tags[TAGS];
    add_numbered(tags, TAGS, "Tag", 0);
    for (uint32_t i = 1; i <= ARCHETYPES; i++) {
        weft_value values[TAGS + 1] = {{position}};
        uint32_t count = 1;
        for (uint32_t bit = 0; bit < TAGS; bit++)
            if (i >> bit & 1) values[count++].component = tags[bit];
        CHECK(weft_create(world, values, count).id);
    }
    weft_query handles[2] = {QUERY(WEFT_READ(position))};
    CHECK(weft_query_count(world, handles[0]) == ARCHETYPES);
    OK(weft_bulk_destroy(world, handles[0]));
    WEFT_CREATE(world, {position});
    handles[1] = QUERY(WEFT_READ(position));
    CHECK(weft_world_inspect(world).archetypes == ARCHETYPES + 1);
    CHECK(wf_store_of(world)->first_group == wf_store_of(world)->last_group);
    for (int i = 0; i < 2; i++) {
        wf_query *query;
        OK(wf_query_get(world, handles[i], "the test", &query));
        CHECK(query->matches.list.count == 1 && wf_query_batches(query) == 1);
    }
}
