// Reading snapshots without restoring them, and outside state that writes straight into them.
#include "store/fixture.h"

#include <weft/past.h>

WORLD_TEST(past, a_snapshot_gives_every_kind_of_value_as_it_was) {
    const Waypoint route[] = {{1}, {2}, {3}, {4}, {5}, {6}};
    weft_entity gone = WEFT_CREATE(
        world, {position, &(Position){1, 2, 3}}, {velocity, &(Velocity){{4, 5}, 6}},
        {team, &(Team){7, 8}}, {health}, {label, &(Label){"kept"}}, {path, route, sizeof route});
    OK(weft_enable(world, gone, health, false));
    OK(weft_singleton_set(world, health, &(Health){9}, 0));
    OK(weft_step(world, 0.5F));
    weft_snapshot then = weft_snapshot_create(world);
    OK(weft_snapshot_take(world, then));
    OK(weft_destroy(world, gone));
    weft_entity later = WEFT_CREATE(world, {position});
    OK(weft_singleton_set(world, health, &(Health){10}, 0));
    OK(weft_step(world, 0.5F));
    uint64_t hash = weft_world_hash(world);

    weft_snapshot_info info;
    OK(weft_snapshot_inspect(world, then, gone, &info));
    CHECK(info.step == 1 && info.time == 0.5 && info.entities == 1);
    CHECK(info.alive && info.component_count == 6);
    for (uint32_t i = 0; i < info.component_count; i++)
        CHECK(info.enabled[i] == (info.components[i].id != health.id));
    OK(weft_snapshot_inspect(world, then, later, &info));
    CHECK(!info.alive && info.component_count == 0);

    union {
        Position position;
        Velocity velocity;
        Team team;
        Health health;
        Label label;
    } got;
    OK(weft_snapshot_get(world, then, gone, position, &got, sizeof(Position)));
    CHECK(got.position.z == 3);
    OK(weft_snapshot_get(world, then, gone, velocity, &got, sizeof(Velocity)));
    CHECK(got.velocity.v[1] == 5 && got.velocity.gear == 6);
    OK(weft_snapshot_get(world, then, gone, team, &got, sizeof(Team)));
    CHECK(got.team.side == 7 && got.team.pace == 8);
    OK(weft_snapshot_get(world, then, gone, label, &got, sizeof(Label)));
    CHECK(strcmp(got.label.text, "kept") == 0);
    OK(weft_snapshot_get(world, then, WEFT_NO_ENTITY, health, &got, sizeof(Health)));
    CHECK(got.health.points == 9);
    weft_span span;
    OK(weft_snapshot_buffer(world, then, gone, path, sizeof(Waypoint), &span));
    CHECK(span.count == COUNT_OF(route) && memcmp(span.data, route, sizeof route) == 0);

    CHECK(weft_snapshot_get(world, then, later, position, &got, 0) == WEFT_ERROR_MISSING);
    CHECK(weft_snapshot_get(world, then, gone, target, &got, 0) == WEFT_ERROR_MISSING);
    CHECK(weft_snapshot_get(world, then, WEFT_NO_ENTITY, target, &got, 0) == WEFT_ERROR_MISSING);
    FAILS(weft_snapshot_get(world, then, gone, path, &got, 0), WEFT_ERROR_TYPE,
          "Waypoint is a buffer: use weft_snapshot_buffer");
    FAILS(weft_snapshot_get(world, weft_snapshot_create(world), gone, position, &got, 0),
          WEFT_ERROR_STATE, "take it first");
    CHECK(weft_world_hash(world) == hash);
}

WORLD_TEST(past, a_list_has_what_a_query_had_in_its_order) {
    enum { COUNT = 2 * WEFT_CHUNK_ROWS + 5 };
    static weft_entity rows[COUNT], expected[COUNT], found[COUNT];
    static Position positions[COUNT];
    spawn_numbered(rows, COUNT, (weft_value){health});
    OK(weft_add(world, rows[3], frozen));
    OK(weft_add(world, rows[4], WEFT_DISABLED));
    OK(weft_enable(world, rows[5], health, false));
    uint32_t count = 0;
    for (weft_iter it = weft_query_iter(world, QUERY(WEFT_READ(position))); weft_iter_next(&it);)
        for (uint32_t i = 0; i < it.batch.count; i++) expected[count++] = it.batch.entities[i];
    weft_snapshot then = weft_snapshot_create(world);
    OK(weft_snapshot_take(world, then));
    OK(weft_bulk_destroy(world, QUERY(WEFT_READ(position))));
    CHECK(weft_snapshot_list(world, then, position, found, positions, sizeof *positions, COUNT) ==
          COUNT - 1);
    for (uint32_t i = 0; i < count; i++)
        CHECK(found[i].id == expected[i].id && rows[(uint32_t)positions[i].x].id == found[i].id);
    found[1] = WEFT_NO_ENTITY;
    CHECK(weft_snapshot_list(world, then, health, found, NULL, 0, 1) == COUNT - 2 && !found[1].id);
}

WORLD_TEST(past, a_snapshot_gives_both_directions_of_its_links) {
    static weft_entity rows[3000];
    spawn_numbered(rows, COUNT_OF(rows), (weft_value){0});
    weft_link knows =
        weft_link_add(world, &(weft_link_desc){"knows", .many = true, .size = 4, .align = 4});
    weft_link aims = weft_link_add(world, &(weft_link_desc){"aims"});
    OK(weft_set_link(world, rows[2900], knows, rows[7], &(int32_t){70}, 0));
    OK(weft_set_link(world, rows[2900], knows, rows[3], &(int32_t){30}, 0));
    OK(weft_set_link(world, rows[1500], aims, rows[7], NULL, 0));
    weft_snapshot then = weft_snapshot_create(world);
    OK(weft_snapshot_take(world, then));
    OK(weft_destroy(world, rows[7]));
    weft_links links = weft_snapshot_links(world, then, rows[2900], knows, WEFT_TO_TARGETS);
    CHECK(links.count == 2 && links.entities[1].id == rows[7].id);
    CHECK(((const int32_t *)links.values)[0] == 30);
    links = weft_snapshot_links(world, then, rows[7], aims, WEFT_TO_SOURCES);
    CHECK(links.count == 1 && links.entities[0].id == rows[1500].id);
    CHECK(weft_snapshot_links(world, then, rows[1500], aims, WEFT_TO_TARGETS).count == 1);
    CHECK(weft_snapshot_links(world, then, rows[1], aims, WEFT_TO_TARGETS).count == 0);
    CHECK(weft_snapshot_links(world, then, rows[7], aims, (weft_direction)2).count == 0);
    LOGGED(WEFT_ERROR_ARGUMENT, "the direction");
}

typedef struct engine {
    char bytes[5000];
    size_t size;
    bool broken;
    const void *written_to, *loaded_from;
} engine;

static size_t save_engine(void *to, size_t capacity, void *user) {
    engine *e = user;
    if (e->size <= capacity) memcpy(to, e->bytes, e->size);
    e->written_to = to;
    return e->broken ? SIZE_MAX : e->size;
}

static bool load_engine(const void *data, size_t size, void *user) {
    engine *e = user;
    memcpy(e->bytes, data, e->size = size);
    e->loaded_from = data;
    return true;
}

static void set_engine(engine *e, char byte, size_t size) {
    memset(e->bytes, byte, e->size = size);
}

WORLD_TEST(save_into, writes_the_snapshots_own_memory_and_a_failure_keeps_the_old_state) {
    static engine e;
    OK(weft_outside_add(world, &(weft_outside_desc){"engine", .save_into = save_engine,
                                                    .load = load_engine, .user = &e}));
    weft_snapshot ring[2] = {weft_snapshot_create(world), weft_snapshot_create(world)};
    uint64_t calls = 0;
    for (char round = 0; round < 12; round++) {
        set_engine(&e, round, round < 2 ? 10 : sizeof e.bytes);
        calls = heap.calls;
        OK(weft_snapshot_take(world, ring[round % 2]));
    }
    CHECK(heap.calls == calls);
    const void *written_to = e.written_to;
    uint64_t hash = weft_world_hash(world);
    set_engine(&e, 99, 3);
    CHECK(weft_world_hash(world) != hash);
    e.broken = true;
    FAILS(weft_snapshot_take(world, ring[1]), WEFT_ERROR_CALLBACK, "\"engine\"");
    e.broken = false;
    OK(weft_snapshot_restore(world, ring[1]));
    CHECK(e.loaded_from == written_to && e.size == sizeof e.bytes && e.bytes[4999] == 11);
    CHECK(weft_world_hash(world) == hash);
    OK(weft_snapshot_restore(world, ring[0]));
    CHECK(e.bytes[0] == 10);

    weft_blob blob = {0};
    OK(weft_save(world, &(weft_save_desc){.blob = &blob}));
    set_engine(&e, 1, 1);
    OK(weft_load(world, &(weft_load_desc){.data = blob.data, .size = blob.size}));
    CHECK(e.size == sizeof e.bytes && e.bytes[77] == 10);
    weft_blob_free(&blob);
}
