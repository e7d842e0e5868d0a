// Whole columns in and out.
#include "schedule/modes.h"

enum { ROWS = 2500 };

MODE_TEST(arrays, spawning_gives_each_entity_its_items_of_every_kind) {
    static Position places[ROWS];
    static Waypoint nodes[ROWS * 7];
    static uint64_t offsets[ROWS + 1];
    static uint8_t gears[ROWS];
    static bool healthy[ROWS];
    static Label labels[ROWS];
    weft_entity e[ROWS];
    for (uint32_t i = 0; i < ROWS; i++) {
        places[i].x = (float)i, gears[i] = (uint8_t)i, healthy[i] = i % 3, labels[i].text = "a";
        offsets[i + 1] = offsets[i] + i % 7;
        for (uint64_t k = offsets[i]; k < offsets[i + 1]; k++) nodes[k].node = (int32_t)i;
    }
    weft_array arrays[] = {{position, places, sizeof *places},
                           {velocity, gears, 1, "gear"},
                           {health, .enabled = healthy},
                           {path, nodes, .offsets = offsets, .element_count = offsets[ROWS]},
                           {label, labels},
                           {frozen}};
    weft_spawn_desc desc = {5, .with = {{team, &(Team){2}}, {velocity, &(Velocity){{8, 9}}}}};
    OK(weft_spawn_arrays(world, &desc, arrays, COUNT_OF(arrays),
                         NULL)); // so the rest start mid-chunk
    desc.count = ROWS;
    OK(weft_spawn_arrays(world, &desc, arrays, COUNT_OF(arrays), e));
    for (uint32_t i = 0; i < ROWS; i++) {
        Velocity got;
        weft_span span = weft_buffer_peek(world, e[i], path, 0);
        OK(weft_get(world, e[i], velocity, &got, 0));
        CHECK(x_of(e[i]) == (float)i && got.gear == (uint8_t)i && got.v[1] == 9);
        CHECK(weft_enabled(world, e[i], health) == (i % 3 != 0) && weft_has(world, e[i], frozen));
        CHECK(span.count == i % 7 && strcmp(text_of(e[i]), "a") == 0);
        CHECK(!span.count || ((const Waypoint *)span.data)[span.count - 1].node == (int32_t)i);
    }
    CHECK(labels_alive == ROWS + 5);
}

MODE_TEST(arrays, reading_follows_the_order_of_a_loop_and_defaults_what_is_absent) {
    static Velocity speeds[ROWS];
    static Team teams[ROWS];
    static Waypoint nodes[ROWS];
    static uint64_t offsets[ROWS + 1];
    static bool has_path[ROWS];
    weft_entity e[ROWS], ids[ROWS];
    spawn_numbered(e, ROWS, (weft_value){health});
    for (uint32_t i = 0; i < ROWS; i++) {
        OK(weft_enable(world, e[i], health, i % 5 != 0));
        OK(WEFT_SET(world, e[i], team, &(Team){(uint8_t)(i % 2)}));
        OK(WEFT_SET(world, e[i], velocity, &(Velocity){{(float)i, 1}, 3}));
        if (i % 9 == 0) OK(WEFT_SET(world, e[i], path, &(Waypoint[6]){[5] = {(int32_t)i}}));
    }
    weft_query query = QUERY(WEFT_WITH(health), WEFT_OPTIONAL(WEFT_READ(path)));
    weft_array arrays[] = {
        {velocity, speeds}, {team, teams}, {path, .enabled = has_path, .offsets = offsets}};
    OK(weft_query_read(world, query, arrays, 3, ROWS * 4 / 5, NULL));
    arrays[2].data = nodes;
    arrays[2].element_count = offsets[ROWS * 4 / 5] - 1;
    FAILS(weft_query_read(world, query, arrays, 3, ROWS * 4 / 5, ids), WEFT_ERROR_LIMIT,
          "room for");
    arrays[2].element_count++;
    OK(weft_query_read(world, query, arrays, 3, ROWS * 4 / 5, ids));
    uint32_t row = 0;
    for (weft_iter it = weft_query_iter(world, query); weft_iter_next(&it);)
        for (uint32_t k = 0; k < it.batch.count; k++, row++) {
            uint32_t i = (uint32_t)x_of(it.batch.entities[k]);
            CHECK(ids[row].id == e[i].id && speeds[row].v[0] == (float)i && speeds[row].gear == 3);
            CHECK(teams[row].side == i % 2 && has_path[row] == (i % 9 == 0));
            CHECK(offsets[row + 1] - offsets[row] == (has_path[row] ? 6 : 0));
            CHECK(!has_path[row] || nodes[offsets[row] + 5].node == (int32_t)i);
        }
}

MODE_TEST(arrays, a_field_is_written_alone_from_a_member_of_the_callers_structs) {
    static struct {
        double other;
        float speed;
    } table[ROWS];
    weft_entity e[ROWS];
    _Atomic uint32_t seen = 0;
    spawn_numbered(e, ROWS, (weft_value){velocity, &(Velocity){{5, 6}, 7}});
    SYSTEM(.terms = {WEFT_CHANGED(WEFT_READ(velocity))}, .each = count_rows, .user = &seen);
    STEP();
    for (uint32_t i = 0; i < ROWS; i++) table[i].speed = (float)i;
    weft_array array = {velocity, &table->speed, sizeof(float), "v[1]", sizeof *table};
    OK(weft_query_write(world, QUERY(WEFT_WITH(position)), &array, 1, ROWS));
    for (uint32_t i = 0; i < ROWS; i++) {
        Velocity got;
        OK(weft_get(world, e[i], velocity, &got, 0));
        CHECK(got.v[0] == 5 && got.v[1] == (float)i && got.gear == 7);
    }
    STEP();
    CHECK(seen == 2 * ROWS);
}

WORLD_TEST(arrays, a_failed_copy_hook_leaves_every_array_unwritten) {
    weft_entity e[3];
    spawn_numbered(e, 3, (weft_value){label});
    weft_array arrays[] = {{position, (Position[3]){{9}, {9}, {9}}},
                           {label, (Label[]){{"x"}, {"y"}, {"z"}}}};
    weft_query all = QUERY(WEFT_WITH(label));
    label_copies_left = 3;
    FAILS(weft_query_write(world, all, arrays, 2, 3), WEFT_ERROR_CALLBACK, "copy hook of Label");
    CHECK(x_of(e[0]) == 0 && strcmp(text_of(e[0]), "unnamed") == 0 && labels_alive == 3);
    OK(weft_query_write(world, all, arrays, 2, 3));
    CHECK(x_of(e[0]) == 9 && strcmp(text_of(e[2]), "z") == 0 && labels_alive == 3);
}

static void note_x(weft_world *in, weft_entity entity, const void *value, void *user) {
    (void)in, (void)entity, (void)user;
    note("%g ", (double)((const Position *)value)->x);
}

WORLD_TEST(arrays, observers_see_the_arrays_values_and_a_prefab_gives_the_rest) {
    weft_entity prefab = WEFT_CREATE(world, {WEFT_PREFAB}, {velocity, &(Velocity){{4}}}), e[2];
    observe(position, note_x, NULL);
    weft_array arrays[] = {{position, (Position[]){{1}, {2}}},
                           {velocity, (uint8_t[]){5, 6}, 1, "gear"}};
    OK(weft_spawn_arrays(world, &(weft_spawn_desc){2, prefab}, arrays, 2, e));
    TRACED("1 2 ");
    Velocity got;
    OK(weft_get(world, e[1], velocity, &got, 0));
    CHECK(got.v[0] == 4 && got.gear == 6);
}

WORLD_TEST(arrays, arrays_that_do_not_fit_are_refused) {
    WEFT_CREATE(world, {position}, {velocity}, {team}, {path}, {frozen});
    weft_query all = QUERY(WEFT_WITH(position));
    uint64_t room[4] = {0}, hash = weft_world_hash(world);
#define REFUSES(status, text, ...)                                                                 \
    FAILS(weft_query_write(world, all, &(weft_array){__VA_ARGS__}, 1, 1), status, text)
    REFUSES(WEFT_ERROR_MISSING, "have no Health", health, room);
    REFUSES(WEFT_ERROR_MISSING, "no field \"v[2]\"", velocity, room, 0, "v[2]");
    REFUSES(WEFT_ERROR_TYPE, "Velocity.v is 8 bytes", velocity, room, 4, "v");
    REFUSES(WEFT_ERROR_TYPE, "enableable", position, .enabled = &(bool){true});
    REFUSES(WEFT_ERROR_ARGUMENT, "stride of 4", position, room, .stride = 4);
    REFUSES(WEFT_ERROR_ARGUMENT, "shared", team, room);
    REFUSES(WEFT_ERROR_ARGUMENT, "tag", frozen, room);
    REFUSES(WEFT_ERROR_ARGUMENT, "weft_set_parent", WEFT_PARENT, room);
    REFUSES(WEFT_ERROR_ARGUMENT, "needs offsets", path, room);
    REFUSES(WEFT_ERROR_ARGUMENT, "offset 1", path, room, .offsets = (uint64_t[]){2, 1}, 4);
    REFUSES(WEFT_ERROR_ARGUMENT, "offset 1", path, room, .offsets = (uint64_t[]){0, 5}, 4);
    FAILS(weft_query_read(world, all, NULL, 0, 2, NULL), WEFT_ERROR_ARGUMENT, "the query has 1");
    CHECK(weft_world_hash(world) == hash);
}
