// Sorting a query's rows.
#include "schedule/modes.h"
#include "support/validate.h"

#include <math.h>

enum { ROWS = 5000 };

static uint8_t gear_of(uint32_t i) {
    return (uint8_t)(i * 2654435761U >> 27);
}

static uint32_t number_of(weft_query query, uint32_t row) {
    return (uint32_t)x_of(weft_query_nth(world, query, row));
}

MODE_TEST(sort, equal_keys_keep_their_order_and_every_value_follows_its_entity) {
    static weft_entity e[ROWS];
    spawn_numbered(e, ROWS, (weft_value){health});
    for (uint32_t i = 0; i < ROWS; i++) {
        OK(WEFT_SET(world, e[i], velocity, &(Velocity){{(float)i}, gear_of(i)}));
        OK(WEFT_SET(world, e[i], path, &(Waypoint[5]){{(int32_t)i}}));
        OK(weft_enable(world, e[i], health, i % 3));
    }
    weft_query all = QUERY(WEFT_WITH(position));
    for (int descending = 0; descending < 2; descending++) {
        OK(weft_query_sort(world, all,
                           &(weft_sort_desc){velocity, "gear", .descending = descending}));
        for (uint32_t row = 1; row < ROWS; row++) {
            uint32_t a = number_of(all, row - 1), b = number_of(all, row);
            CHECK(gear_of(a) == gear_of(b) ? a < b : (gear_of(a) > gear_of(b)) == descending);
        }
    }
    for (uint32_t i = 0; i < ROWS; i++) {
        Velocity got;
        OK(weft_get(world, e[i], velocity, &got, 0));
        CHECK(got.v[0] == (float)i && weft_enabled(world, e[i], health) == (i % 3 != 0));
        CHECK(((const Waypoint *)weft_buffer_peek(world, e[i], path, 0).data)->node == (int32_t)i);
    }
    CHECK(!validate_world(world));
}

WORLD_TEST(sort, floats_go_from_minus_infinity_to_nan_and_both_zeros_are_equal) {
    const float values[] = {NAN, 0.0F, 2, -INFINITY, -0.0F, -NAN, -1, INFINITY, 1e-45F};
    for (uint32_t i = 0; i < COUNT_OF(values); i++)
        WEFT_CREATE(world, {position, &(Position){(float)i}},
                    {velocity, &(Velocity){{0, values[i]}}});
    weft_query all = QUERY(WEFT_WITH(position));
    OK(weft_query_sort(world, all, &(weft_sort_desc){velocity, "v[1]"}));
    for (uint32_t row = 0; row < COUNT_OF(values); row++) note("%u", number_of(all, row));
    TRACED("361482705");
}

MODE_TEST(sort, rows_stay_in_their_groups_and_those_switched_off_in_their_places) {
    weft_entity e[4];
    spawn_numbered(e, 4, (weft_value){health});
    OK(weft_enable(world, e[1], health, false));
    for (int i = 4; i < 6; i++)
        WEFT_CREATE(world, {position, &(Position){(float)i}}, {health}, {frozen});
    const uint64_t keys[] = {UINT64_MAX, 1ULL << 40, 7, 1, 0};
    OK(weft_query_sort(world, QUERY(WEFT_WITH(health)), &(weft_sort_desc){.keys = keys, 5}));
    weft_query all = QUERY(WEFT_WITH(position));
    for (uint32_t row = 0; row < 6; row++) note("%u", number_of(all, row));
    TRACED("312054");
}

MODE_TEST(sort, only_chunks_whose_rows_move_count_as_changed_and_a_restore_undoes_it) {
    static uint64_t keys[ROWS];
    _Atomic uint32_t seen = 0;
    spawn_numbered(NULL, ROWS, (weft_value){0});
    SYSTEM(.terms = {WEFT_CHANGED(WEFT_READ(position))}, .each = count_rows, .user = &seen);
    STEP();
    weft_query all = QUERY(WEFT_WITH(position));
    weft_snapshot before = weft_snapshot_create(world);
    OK(weft_snapshot_take(world, before));
    uint64_t hash = weft_world_hash(world), layout = weft_world_inspect(world).layout_version;
    for (uint32_t i = 0; i < ROWS; i++) keys[i] = i;
    OK(weft_query_sort(world, all, &(weft_sort_desc){.keys = keys, ROWS}));
    CHECK(weft_world_inspect(world).layout_version == layout);
    keys[1030] = 1040;
    OK(weft_query_sort(world, all, &(weft_sort_desc){.keys = keys, ROWS}));
    CHECK(weft_world_hash(world) != hash);
    STEP();
    CHECK(seen == ROWS + WEFT_CHUNK_ROWS && number_of(all, 1039) == 1030);
    OK(weft_snapshot_restore(world, before));
    CHECK(weft_world_hash(world) == hash && !validate_world(world));
}

WORLD_TEST(sort, a_key_that_is_not_one_number_of_every_row_is_refused) {
    WEFT_CREATE(world, {position}, {velocity}, {team});
    WEFT_CREATE(world, {position});
    weft_query all = QUERY(WEFT_WITH(position));
#define REFUSES(status, text, ...)                                                                 \
    FAILS(weft_query_sort(world, all, &(weft_sort_desc){__VA_ARGS__}), status, text)
    REFUSES(WEFT_ERROR_MISSING, "have no Velocity", velocity, "gear");
    REFUSES(WEFT_ERROR_MISSING, "no field \"x\"", position, "x");
    REFUSES(WEFT_ERROR_TYPE, "not one number", velocity, "v");
    REFUSES(WEFT_ERROR_TYPE, "plain or split", team, "side");
    REFUSES(WEFT_ERROR_ARGUMENT, "not both", velocity, "gear", (uint64_t[2]){0}, 2);
    REFUSES(WEFT_ERROR_ARGUMENT, "the query has 2", .keys = (uint64_t[1]){0}, 1);
}
