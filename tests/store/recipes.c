// Creating entities from lists that have been seen before.
#include "store/fixture.h"
#include "support/validate.h"

WORLD_TEST(recipes, more_lists_than_are_remembered_each_get_their_own_values) {
    weft_component parts[9];
    add_numbered(parts, COUNT_OF(parts), "Part", sizeof(uint32_t));
    for (uint32_t turn = 0; turn < 3 << COUNT_OF(parts); turn++) {
        uint32_t bits = turn / 3, count = 0, numbers[COUNT_OF(parts)];
        weft_value values[COUNT_OF(parts)];
        for (uint32_t k = 0; k < COUNT_OF(parts); k++) {
            numbers[k] = turn * 16 + k;
            if (bits >> k & 1) values[count++] = (weft_value){parts[k], &numbers[k]};
        }
        weft_entity entity = weft_create(world, values, count);
        for (uint32_t k = 0; k < COUNT_OF(parts); k++) {
            const uint32_t *number = weft_peek(world, entity, parts[k]);
            CHECK(bits >> k & 1 ? number && *number == numbers[k] : !number);
        }
    }
    CHECK(!validate_world(world));
}

WORLD_TEST(recipes, one_list_follows_its_shared_value_from_group_to_group) {
    for (int i = 0; i < 200; i++) {
        Team side = {(uint8_t)(i / 3 % 4), 1};
        weft_entity entity = WEFT_CREATE(world, {position, &(Position){(float)i}}, {team, &side});
        CHECK(((const Team *)weft_peek(world, entity, team))->side == side.side);
        CHECK(x_of(entity) == (float)i);
        if (i % 50 == 20) OK(weft_bulk_destroy(world, QUERY(WEFT_WITH(team))));
        if (i == 130) OK(weft_world_shrink(world));
    }
    CHECK(!validate_world(world) && entity_count() == 29);
}

WORLD_TEST(recipes, a_hook_that_fails_on_a_known_list_leaves_nothing_behind) {
    Waypoint nodes[9] = {{7}};
    const weft_value values[] = {{path, nodes, sizeof nodes}, {label, &(Label){"known"}}};
    for (int i = 0; i < 3; i++) CHECK(!strcmp(text_of(weft_create(world, values, 2)), "known"));
    int64_t blocks = heap.live_blocks;
    label_copies_left = 1;
    CHECK(!weft_create(world, values, 2).id);
    LOGGED(WEFT_ERROR_CALLBACK, "the copy hook of Label failed");
    CHECK(entity_count() == 3 && labels_alive == 3 && heap.live_blocks == blocks);
}

WORLD_TEST(recipes, a_known_list_with_a_wrong_size_is_still_refused) {
    const weft_component kinds[] = {position, velocity, team, path, label};
    for (uint32_t k = 0; k < COUNT_OF(kinds); k++) {
        for (int i = 0; i < 3; i++) CHECK(WEFT_CREATE(world, {kinds[k]}).id);
        CHECK(!WEFT_CREATE(world, {kinds[k], (char[16]){0}, 7}).id);
        LOGGED(WEFT_ERROR_TYPE, "7");
    }
    CHECK(entity_count() == 3 * COUNT_OF(kinds));
}
