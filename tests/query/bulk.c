// Changes to everything that a query matches.
#include "store/fixture.h"

// Sizes on both sides of a chunk's edge.
static const uint32_t sizes[] = {0, 1, 1023, 1024, 1025, 2048, 2500};
enum { LARGEST = 2500 };

static void spawn_part_off(weft_entity *out, uint32_t count, bool with_velocity) {
    if (count == 0) return;
    spawn_numbered(out, count, (weft_value){health});
    for (uint32_t i = 0; i < count; i++) {
        if (i % 7 == 0) OK(weft_enable(world, out[i], health, false));
        if (with_velocity) OK(WEFT_SET(world, out[i], velocity, &(Velocity){.gear = 1}));
    }
}

// A negative gear stands for no Velocity.
static void expect(const weft_entity *entities, uint32_t count, int gear) {
    for (uint32_t i = 0; i < count; i++) {
        Velocity got;
        CHECK(x_of(entities[i]) == (float)i);
        CHECK(weft_enabled(world, entities[i], health) == (i % 7 != 0));
        CHECK(weft_has(world, entities[i], velocity) == (gear >= 0));
        if (gear >= 0)
            CHECK(weft_get(world, entities[i], velocity, &got, 0) == WEFT_OK && got.gear == gear);
    }
}

WORLD_TEST(bulk, rows_merge_densely_whatever_the_sizes_of_source_and_destination) {
    weft_entity without[LARGEST], with[LARGEST];
    weft_query all = QUERY(WEFT_READ(position));
    for (uint32_t i = 0; i < COUNT_OF(sizes) * COUNT_OF(sizes); i++) {
        uint32_t a = sizes[i % COUNT_OF(sizes)], b = sizes[i / COUNT_OF(sizes)];
        spawn_part_off(with, b, true);
        spawn_part_off(without, a, false);
        if (i % 3 == 0) OK(weft_world_shrink(world));
        if (i % 2)
            OK(weft_bulk_add(world, all, velocity));
        else
            OK(weft_bulk_set(world, all, velocity, &(Velocity){.gear = 2}, sizeof(Velocity)));
        expect(without, a, i % 2 ? 0 : 2);
        expect(with, b, i % 2 ? 1 : 2);
        CHECK(weft_query_iter(world, all).batch.total_batches == (a + b + 1023) / 1024);
        OK(weft_bulk_remove(world, all, velocity));
        expect(without, a, -1);
        expect(with, b, -1);
        OK(weft_bulk_destroy(world, all));
        CHECK(entity_count() == 0 && (a == 0 || !weft_alive(world, without[a - 1])));
    }
}

WORLD_TEST(bulk, full_chunks_change_archetype_without_being_copied) {
    weft_entity e[2048];
    spawn_numbered(e, 2048, (weft_value){0});
    const void *before = weft_peek(world, e[1500], position);
    OK(weft_bulk_add(world, QUERY(WEFT_WITH(position)), health));
    CHECK(weft_has(world, e[1500], health) && weft_peek(world, e[1500], position) == before);
}

WORLD_TEST(bulk, rows_that_are_switched_off_or_hidden_are_left_alone) {
    weft_entity e[LARGEST];
    spawn_part_off(e, LARGEST, false);
    OK(weft_add(world, e[1], WEFT_DISABLED));
    weft_query query = QUERY(WEFT_WITH(health));
    OK(weft_bulk_set(world, query, label, &(Label){"on"}, 0));
    OK(weft_bulk_set(world, query, health, &(Health){1}, 0));
    for (uint32_t i = 0; i < LARGEST; i++) {
        bool hit = i % 7 != 0 && i != 1;
        CHECK(strcmp(text_of(e[i]), hit ? "on" : "") == 0 && x_of(e[i]) == (float)i);
        CHECK(((const Health *)weft_peek(world, e[i], health))->points == (hit ? 1 : FULL_HEALTH));
    }
    OK(weft_enable(world, e[2], health, false));
    OK(weft_bulk_destroy(world, query));
    for (uint32_t i = 0; i < LARGEST; i++) CHECK(weft_alive(world, e[i]) == (i % 7 == 0 || i < 3));
    CHECK(labels_alive == 1);
}

WORLD_TEST(bulk, setting_or_removing_a_shared_value_merges_its_groups) {
    weft_entity e[3][LARGEST];
    weft_query all = QUERY(WEFT_WITH(position));
    for (int removing = 0; removing < 2; removing++) {
        for (uint8_t side = 0; side < 3; side++)
            spawn_numbered(e[side], LARGEST, (weft_value){team, &(Team){side}});
        OK(removing ? weft_bulk_remove(world, all, team)
                    : weft_bulk_set(world, all, team, weft_peek(world, e[1][0], team), 0));
        CHECK(weft_shared_values(world, team, NULL, 0) == (removing ? 0 : 1));
        CHECK(weft_query_iter(world, all).batch.total_batches == 8);
        for (uint32_t i = 0; i < 3 * LARGEST; i++) {
            weft_entity entity = e[i / LARGEST][i % LARGEST];
            const Team *value = weft_peek(world, entity, team);
            CHECK(x_of(entity) == (float)(i % LARGEST) && (removing ? !value : value->side == 1));
        }
        OK(weft_bulk_destroy(world, all));
    }
}

WORLD_TEST(bulk, each_entity_gets_a_buffer_of_its_own) {
    weft_entity e[LARGEST];
    spawn_numbered(e, LARGEST, (weft_value){0});
    const Waypoint nodes[6] = {{1}};
    OK(weft_bulk_set(world, QUERY(WEFT_WITH(position)), path, nodes, sizeof nodes));
    for (int i = 0; i < LARGEST; i++) {
        weft_buffer buffer = weft_buffer_edit(world, e[i], path, 0);
        CHECK(buffer.count == 6 && ((Waypoint *)buffer.data)->node++ == 1);
    }
}

WORLD_TEST(bulk, destroying_takes_descendants_and_mends_the_survivors_links) {
    weft_entity root = WEFT_CREATE(world, {position}), doomed[3], kept, left;
    SPAWN(doomed, .count = 3, .parent = root, .with = {{frozen}});
    SPAWN(&kept, .count = 1, .parent = root, .with = {{position}});
    SPAWN(NULL, .count = 5, .parent = doomed[0], .with = {{label}});
    SPAWN(NULL, .count = 5, .parent = doomed[1], .with = {{frozen}});
    OK(weft_bulk_destroy(world, QUERY(WEFT_WITH(frozen))));
    CHECK(entity_count() == 2 && labels_alive == 0);
    CHECK(weft_list_children(world, root, &left, 1) == 1 && left.id == kept.id);
}
