// What a shrink gives back and what it leaves, and reserving for many groups.
#include "store/table.h" // before the fixture, whose `world` its parameters would shadow

#include "store/fixture.h"
#include "support/validate.h"

#include <weft/snapshot.h>

static uint32_t archetype_count(void) {
    return weft_world_inspect(world).archetypes;
}

WORLD_TEST(shrink, survivors_that_are_spread_over_all_slabs_keep_only_what_they_need) {
    enum { WAVES = 12, BRIEF = 15 * WEFT_CHUNK_ROWS, LASTING = WAVES * WEFT_CHUNK_ROWS };
    static weft_entity lasting[LASTING];
    int64_t empty = heap.live_bytes;
    for (int wave = 0; wave < WAVES; wave++) {
        SPAWN(NULL, .count = BRIEF, .with = {{position}, {velocity}, {frozen}});
        spawn_numbered(lasting + (size_t)wave * WEFT_CHUNK_ROWS, WEFT_CHUNK_ROWS,
                       (weft_value){velocity});
    }
    OK(weft_bulk_destroy(world, QUERY(WEFT_WITH(frozen))));
    uint64_t hash = weft_world_hash(world);
    OK(weft_world_shrink(world));
    int64_t rows = LASTING * (sizeof(Position) + sizeof(Velocity) + sizeof(weft_entity));
    int64_t ids = (int64_t)(WAVES * BRIEF + LASTING) * 8;
    CHECK(heap.live_bytes - empty < (rows + ids) * 8 / 7 + 20000);
    CHECK(!validate_world(world) && weft_world_hash(world) == hash);
    for (int i = 0; i < LASTING; i++)
        CHECK(((const Position *)weft_peek(world, lasting[i], position))->x ==
              (float)(i % WEFT_CHUNK_ROWS));

    const void *place = weft_peek(world, lasting[LASTING - 1], position);
    uint64_t calls = heap.calls;
    OK(weft_world_shrink(world));
    CHECK(heap.calls == calls && weft_peek(world, lasting[LASTING - 1], position) == place);
}

WORLD_TEST(shrink, a_snapshot_from_before_columns_moved_still_restores) {
    static weft_entity lasting[2 * WEFT_CHUNK_ROWS];
    SPAWN(NULL, .count = 20000, .with = {{position}, {frozen}});
    spawn_numbered(lasting, COUNT_OF(lasting), (weft_value){path});
    weft_snapshot before = weft_snapshot_create(world);
    OK(weft_snapshot_take(world, before));
    uint64_t hash = weft_world_hash(world);
    OK(weft_bulk_destroy(world, QUERY(WEFT_WITH(frozen))));
    const void *place = weft_peek(world, lasting[1500], position);
    OK(weft_world_shrink(world));
    CHECK(weft_peek(world, lasting[1500], position) != place && archetype_count() == 2);
    OK(weft_snapshot_restore(world, before));
    OK(weft_world_shrink(world)); // so that no hash is kept from before
    CHECK(!validate_world(world) && weft_world_hash(world) == hash && x_of(lasting[1500]) == 1500);
}

WORLD_TEST(shrink, empty_archetypes_and_shared_values_leave_nothing_behind) {
    weft_component tags[10];
    add_numbered(tags, COUNT_OF(tags), "Tag", 0);
    weft_entity entity = WEFT_CREATE(world, {position});
    OK(weft_world_shrink(world));
    int64_t before = heap.live_bytes;
    for (uint32_t i = 1; i < 1024; i++) { // a Gray code, which goes through every set of the tags
        weft_component tag = tags[__builtin_ctz(i)];
        OK((weft_has(world, entity, tag) ? weft_remove : weft_add)(world, entity, tag));
    }
    OK(weft_remove(world, entity, tags[9]));
    for (int i = 0; i < 200; i++) WEFT_CREATE(world, {team, &(Team){(uint8_t)i}});
    OK(weft_bulk_destroy(world, QUERY(WEFT_WITH(team))));
    CHECK(archetype_count() == 1025);
    OK(weft_world_shrink(world));
    // The lists of chunk ids keep 12 bytes for each chunk that there was room for.
    CHECK(archetype_count() == 1 && heap.live_bytes - before < 2048 * 12 + 2000);
    CHECK(!validate_world(world));
}

WORLD_TEST(shrink, edges_recipes_queries_and_commands_find_a_freed_archetype_again) {
    weft_query cold = QUERY(WEFT_WITH(frozen));
    weft_entity stays = WEFT_CREATE(world, {position});
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < 3; i++) WEFT_CREATE(world, {health}, {frozen});
        OK(weft_add(world, stays, frozen));
        CHECK(weft_query_count(world, cold) == 4);
        OK(weft_remove(world, stays, frozen));
        OK(weft_bulk_destroy(world, cold));
        OK(weft_defer_add(weft_world_commands(world), stays, frozen));
        OK(weft_world_shrink(world));
        CHECK(archetype_count() == 1);
        OK(weft_flush(world));
        CHECK(weft_query_count(world, cold) == 1 && !validate_world(world));
        OK(weft_remove(world, stays, frozen));
    }
}

WORLD_TEST(shrink, an_archetype_stays_for_as_long_as_a_snapshot_has_it) {
    weft_entity gone = WEFT_CREATE(world, {health}), shared = WEFT_CREATE(world, {team});
    weft_snapshot before = weft_snapshot_create(world);
    OK(weft_snapshot_take(world, before));
    OK(weft_destroy(world, gone));
    OK(weft_destroy(world, shared));
    OK(weft_world_shrink(world));
    CHECK(archetype_count() == 2);
    OK(weft_snapshot_destroy(world, before));
    OK(weft_world_shrink(world));
    CHECK(archetype_count() == 0);
}

enum { GROUPS = 600, EACH = 100 };

static weft_value cell_value(const int32_t *cell) {
    return (weft_value){WEFT_COMPONENT(world, int32_t, .kind = WEFT_KIND_SHARED), cell};
}

WORLD_TEST(reserve, ids_cover_what_many_groups_have_reserved) {
    int32_t cell = 0;
    weft_value value = cell_value(&cell);
    for (cell = 0; cell < GROUPS; cell++) OK(weft_world_reserve(world, &value, 1, EACH));
    uint64_t calls = heap.calls;
    for (cell = 0; cell < GROUPS; cell++) SPAWN(NULL, .count = EACH, .with = {value});
    CHECK(heap.calls == calls && !validate_world(world));
}

WORLD_TEST(reserve, room_that_has_been_filled_is_not_counted_again) {
    int32_t cell = 0;
    weft_value value = cell_value(&cell);
    for (cell = 0; cell < GROUPS; cell++) {
        OK(weft_world_reserve(world, &value, 1, EACH));
        SPAWN(NULL, .count = EACH, .with = {value});
    }
    CHECK(wf_store_of(world)->table.pages.count <= GROUPS * EACH / WF_PAGE_RECORDS + 2);
}
