// The n-th row of a query.
#include "schedule/modes.h"

enum { ROWS = 3000 };

static weft_query pool;

WORLD_TEST(picks, row_n_is_the_nth_that_a_loop_visits) {
    weft_entity e[ROWS];
    spawn_numbered(e, ROWS, (weft_value){health});
    weft_query queries[] = {QUERY(WEFT_WITH(position)), QUERY(WEFT_WITH(health))};
    for (uint32_t i = 0; i < ROWS; i++) {
        if (i % 2) OK(WEFT_SET(world, e[i], team, &(Team){(uint8_t)(i % 11)}));
        if (i % 7 < 2) OK(weft_enable(world, e[i], health, false));
    }
    CHECK(weft_query_nth(world, queries[0], 0).id);
    OK(weft_bulk_destroy(world, QUERY(WEFT_EQUALS(team, &(Team){3})))); // it leaves a gap
    for (uint32_t q = 0; q < 2; q++) {
        uint32_t n = 0;
        for (weft_iter it = weft_query_iter(world, queries[q]); weft_iter_next(&it);)
            for (uint32_t i = 0; i < it.batch.count; i++)
                CHECK(weft_query_nth(world, queries[q], n++).id == it.batch.entities[i].id);
        CHECK(n > 0 && !weft_query_nth(world, queries[q], n).id);
    }
}

// Switches off the rows whose x is not a multiple of `user`.
static void thin_out(weft_batch *batch) {
    const Position *places = WEFT_CONST_COLUMN(batch, Position, 1);
    for (uint32_t i = 0; i < batch->count; i++)
        weft_batch_enable(batch, 0, i, (uint32_t)places[i].x % *(uint32_t *)batch->user == 0);
}

static void pick(weft_batch *batch) {
    Target *targets = WEFT_COLUMN(batch, Target, 0);
    uint32_t count = weft_query_count(batch->world, pool);
    for (uint32_t i = 0; i < batch->count; i++)
        targets[i].entity = weft_query_nth(batch->world, pool, (batch->first + i) % count);
}

MODE_TEST(picks, a_system_sees_the_switches_of_earlier_systems_and_not_of_later_ones) {
    static uint32_t three = 3, five = 5;
    weft_entity e[ROWS];
    spawn_numbered(e, ROWS, (weft_value){health});
    OK(weft_bulk_add(world, QUERY(WEFT_WITH(position)), target));
    pool = QUERY(WEFT_WITH(health));
    weft_term switches = WEFT_EVEN_DISABLED(WEFT_WRITE(health));
    SYSTEM(.terms = {switches, WEFT_READ(position)}, .each = thin_out, .user = &three);
    SYSTEM(.terms = {WEFT_WRITE(target), WEFT_PICK(pool)}, .each = pick);
    SYSTEM(.terms = {switches, WEFT_READ(position)}, .each = thin_out, .user = &five);
    STEP();
    for (uint32_t i = 0; i < ROWS; i++)
        CHECK(((const Target *)weft_peek(world, e[i], target))->entity.id == e[i * 3 % ROWS].id);
}

static void pick_the_only_row(weft_batch *batch) {
    CHECK(weft_query_count(batch->world, pool) == 1);
    CHECK(weft_query_nth(batch->world, pool, 0).id == batch->entities[0].id);
}

static void replace_rows_and_pass(weft_batch *batch) {
    OK(weft_bulk_destroy(world, pool));
    WEFT_CREATE(world, {position}, {health});
    OK(weft_batch_each(batch, &(weft_each_desc){pick_the_only_row}));
}

MODE_TEST(picks, an_exclusive_systems_pass_picks_among_the_rows_as_it_has_left_them) {
    OK(weft_spawn(world, &(weft_spawn_desc){ROWS, .with = {{health}}}, NULL));
    pool = QUERY(WEFT_WITH(health));
    SYSTEM(.terms = {WEFT_WITH(position), WEFT_PICK(pool)}, .exclusive = replace_rows_and_pass);
    STEP();
}

static void pick_first(weft_batch *batch) {
    CHECK(!weft_query_nth(batch->world, pool, 0).id);
}

MODE_TEST(picks, a_query_that_is_undeclared_or_destroyed_fails_the_step) {
    WEFT_CREATE(world, {position});
    pool = QUERY(WEFT_WITH(position));
    weft_system system = SYSTEM(.terms = {WEFT_PICK(QUERY(WEFT_WITH(health)))}, .once = pick_first);
    FAILS(weft_step(world, 0), WEFT_ERROR_ACCESS, "declare WEFT_PICK");
    OK(weft_system_remove(world, system));
    SYSTEM(.terms = {WEFT_PICK(pool)}, .once = pick_first);
    OK(weft_query_destroy(world, pool));
    FAILS(weft_step(world, 0), WEFT_ERROR_HANDLE, "query");
    CHECK(!TRY_SYSTEM(.terms = {WEFT_PICK(pool)}, .once = pick_first).id);
    LOGGED(WEFT_ERROR_HANDLE, "query");
}
