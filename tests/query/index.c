// Searching indexes between steps.
#include "query/index/index.h"
#include "query/badge.h"
#include "support/validate.h"

#include <math.h>

enum { ROWS = 5000 };

static weft_entity e[ROWS];

WORLD_TEST(index, every_direct_change_is_seen_at_once) {
    weft_component badge = add_badge(WEFT_KIND_PLAIN);
    spawn_badges(badge, e, ROWS);
    weft_index by_id = INDEX(badge, "id");
    weft_query all = QUERY(WEFT_WRITE(badge));
    CHECK(WITH_ID(by_id, 4321) == e[4321].id && !WITH_ID(by_id, -1));
    for (int32_t id = -1; id > -4; id--) {
        OK(WEFT_SET(world, e[7], badge, &(Badge){id}));
        CHECK(WITH_ID(by_id, id) == e[7].id && !WITH_ID(by_id, 7));
    }
    ((Badge *)weft_edit(world, e[7], badge))->id = 7;
    CHECK(WITH_ID(by_id, 7) == e[7].id && !WITH_ID(by_id, -3));
    for (uint32_t i = 0; i < ROWS; i++)
        OK(WEFT_DEFER_SET(weft_world_commands(world), e[i], badge, &(Badge){(int32_t)i + 1}));
    OK(weft_world_set_mode(world, WEFT_MODE_EAGER));
    OK(weft_flush(world));
    CHECK(WITH_ID(by_id, 8) == e[7].id);
    for (weft_iter it = weft_query_iter(world, all); weft_iter_next(&it);)
        for (uint32_t i = 0; i < it.batch.count; i++) {
            CHECK(!WITH_ID(by_id, INT32_MIN));
            WEFT_COLUMN(&it.batch, Badge, 0)[i].id--;
        }
    CHECK(WITH_ID(by_id, 7) == e[7].id && WITH_ID(by_id, ROWS - 1) == e[ROWS - 1].id);
    OK(weft_destroy(world, e[1]));
    OK(weft_remove(world, e[2], badge));
    OK(weft_add(world, e[3], WEFT_PREFAB));
    OK(weft_add(world, e[4], WEFT_DISABLED));
    CHECK(!WITH_ID(by_id, 1) && !WITH_ID(by_id, 2) && !WITH_ID(by_id, 3));
    CHECK(WITH_ID(by_id, 4) == e[4].id &&
          WITH_ID(INDEX(badge, "id", .prefabs = true), 3) == e[3].id);
    OK(weft_bulk_set(world, all, badge, &(Badge){77}, 0));
    CHECK(WITH_ID(by_id, 77) == e[0].id && !WITH_ID(by_id, 78) && !validate_world(world));
}

WORLD_TEST(index, a_search_leaves_pointers_and_views_good) {
    weft_component badge = add_badge(WEFT_KIND_PLAIN);
    weft_entity entity = WEFT_CREATE(world, {badge}, {path});
    weft_index by_id = INDEX(badge, "id");
    Badge *value = weft_edit(world, entity, badge);
    weft_buffer view = weft_buffer_edit(world, entity, path, 0);
    CHECK(WITH_ID(by_id, 0) == entity.id);
    OK(weft_buffer_push(&view, NULL));
    uint64_t hash = weft_world_hash(world);
    value->id = 9;
    CHECK(weft_world_hash(world) != hash);
    STEP();
    CHECK(WITH_ID(by_id, 9) == entity.id && !WITH_ID(by_id, 0));
}

WORLD_TEST(index, a_range_is_by_key_and_then_by_entity) {
    const float scores[] = {3, -0.0F, NAN, -2, 3, 0.0F, INFINITY};
    weft_component badge = add_badge(WEFT_KIND_SPLIT);
    weft_index by_score = INDEX(badge, "score", .ordered = true);
    for (uint32_t i = 0; i < COUNT_OF(scores); i++)
        WEFT_CREATE(world, {badge, &(Badge){0, scores[i]}});
    const float *bounds[][2] = {{NULL, NULL},
                                {&scores[5], &scores[0]},
                                {NULL, &scores[1]},
                                {&(float){4}, NULL},
                                {&scores[0], &scores[3]}};
    for (uint32_t i = 0; i < COUNT_OF(bounds); i++) {
        uint32_t count = weft_index_range(world, by_score, bounds[i][0], bounds[i][1], 4, e, 7);
        for (uint32_t k = 0; k < count; k++) note("%u", (uint32_t)e[k].id);
        note(" ");
    }
    TRACED("3150462 1504 315 62  ");
    e[2].id = 0;
    CHECK(weft_index_range(world, by_score, NULL, NULL, 0, e, 2) == 7 && !e[2].id);
}

WORLD_TEST(index, text_and_arrays_are_found_by_their_whole_value) {
    weft_component badge = add_badge(WEFT_KIND_SPLIT);
    weft_entity a =
        WEFT_CREATE(world, {badge, &(Badge){0, 0, {1, 2}, "ab\0x", "captain\0rubbish"}});
    weft_entity b =
        WEFT_CREATE(world, {badge, &(Badge){0, 0, {2, 1}, {'a', 'b', 'c', 'd'}, "captain of ten"}});
    weft_index cells = INDEX(badge, "cell"), codes = INDEX(badge, "code");
    weft_index titles = INDEX(badge, "title");
    CHECK(weft_index_find(world, cells, (int16_t[]){2, 1}, 4).id == b.id);
    CHECK(WEFT_INDEX_FIND(world, INDEX(badge, "cell[1]"), &(int16_t){2}).id == a.id);
    CHECK(WEFT_INDEX_FIND(world, codes, "ab").id == a.id &&
          WEFT_INDEX_FIND(world, codes, "abcd").id == b.id);
    CHECK(!WEFT_INDEX_FIND(world, codes, "abcde").id && !WEFT_INDEX_FIND(world, titles, "capt").id);
    CHECK(WEFT_INDEX_FIND(world, titles, "captain of ten").id == b.id);
    CHECK(weft_index_range(world, titles, "captain", "captain", 0, e, 2) == 1 && e[0].id == a.id);
}

WORLD_TEST(index, many_keys_are_found_at_once_and_those_that_are_absent_give_null) {
    weft_component badge = add_badge(WEFT_KIND_PLAIN);
    int32_t ids[100];
    weft_entity found[100];
    spawn_badges(badge, e, 100);
    for (int32_t i = 0; i < 100; i++) ids[i] = 2 * i - 10;
    CHECK(weft_index_gather(world, INDEX(badge, "id"), ids, 100, sizeof *ids, found) == 50);
    for (uint32_t i = 0; i < 100; i++)
        CHECK(found[i].id == (ids[i] >= 0 && ids[i] < 100 ? e[ids[i]].id : 0));
    OK(WEFT_SET(world, e[7], badge, &(Badge){.title = "cook"}));
    const char titles[100][16] = {"king", "cook"};
    weft_index by_title = INDEX(badge, "title");
    CHECK(weft_index_gather(world, by_title, titles, 100, 16, found) == 99);
    CHECK(!found[0].id && found[1].id == e[7].id && found[99].id == e[0].id);
    CHECK(weft_index_gather(world, by_title, titles, 2, 8, found) == 0);
    LOGGED(WEFT_ERROR_TYPE, "Badge.title is 16 bytes");
}

WORLD_TEST(index, a_clash_is_logged_once_and_the_lowest_index_has_the_key) {
    weft_component badge = add_badge(WEFT_KIND_PLAIN);
    weft_index by_id = INDEX(badge, "id", .unique = true);
    spawn_badges(badge, e, 10);
    OK(weft_name_set(world, e[8], "late"));
    OK(WEFT_SET(world, e[3], badge, &(Badge){8}));
    CHECK(WITH_ID(by_id, 8) == e[3].id);
    LOGGED(WEFT_ERROR_STATE, "entity 3:1 and entity 8:1 \"late\" have the same Badge.id");
    OK(weft_add(world, e[3], frozen));
    CHECK(weft_index_range(world, by_id, &(int32_t){8}, &(int32_t){8}, 4, NULL, 0) == 2);
    OK(weft_destroy(world, e[3]));
    CHECK(WITH_ID(by_id, 8) == e[8].id);
}

static uint64_t rows_compared(weft_index index) {
    wf_index *found = wf_index_of(world, index.id);
    uint64_t rows = found->compared;
    found->compared = 0;
    return rows;
}

WORLD_TEST(index, an_update_looks_only_at_the_chunks_that_were_written_or_restored) {
    weft_component badge = add_badge(WEFT_KIND_PLAIN);
    weft_index by_id = INDEX(badge, "id", .ordered = true);
    for (uint32_t i = 0; i < ROWS; i++) { // never more than the last chunk
        CHECK(!WITH_ID(by_id, i) && rows_compared(by_id) <= WEFT_CHUNK_ROWS);
        e[i] = WEFT_CREATE(world, {badge, &(Badge){(int32_t)i}}, {position});
    }
    weft_snapshot before = weft_snapshot_create(world);
    OK(weft_snapshot_take(world, before));
    CHECK(WITH_ID(by_id, 1) && rows_compared(by_id) == ROWS);
    OK(WEFT_SET(world, e[9], position, &(Position){1}));
    STEP();
    CHECK(WITH_ID(by_id, 1) && rows_compared(by_id) == 0);
    OK(WEFT_SET(world, e[2000], badge, &(Badge){-5}));
    CHECK(WITH_ID(by_id, -5) && rows_compared(by_id) == WEFT_CHUNK_ROWS);
    OK(weft_snapshot_restore(world, before));
    CHECK(!WITH_ID(by_id, -5) && WITH_ID(by_id, 2000) == e[2000].id);
    CHECK(rows_compared(by_id) == WEFT_CHUNK_ROWS && !validate_world(world));
}

WORLD_TEST(index, loads_and_imports_are_seen_and_an_index_is_in_no_hash) {
    weft_component badge = add_badge(WEFT_KIND_PLAIN);
    spawn_badges(badge, e, 100);
    uint64_t hash = weft_world_hash(world);
    weft_index by_id = INDEX(badge, "id");
    weft_blob blob = {0};
    CHECK(WITH_ID(by_id, 5) && weft_world_hash(world) == hash);
    OK(weft_save(world, &(weft_save_desc){.blob = &blob}));
    weft_load_desc saved = {.data = blob.data, .size = blob.size};
    OK(weft_import(world, &(weft_import_desc){saved}, NULL));
    CHECK(weft_index_range(world, by_id, &(int32_t){5}, &(int32_t){5}, 0, NULL, 0) == 2);
    OK(weft_load(world, &saved));
    CHECK(weft_index_range(world, by_id, &(int32_t){5}, &(int32_t){5}, 0, NULL, 0) == 1);
    weft_blob_free(&blob);
}

WORLD_TEST(index, what_cannot_be_indexed_or_searched_is_refused) {
    weft_component badge = add_badge(WEFT_KIND_PLAIN);
    weft_component_desc desc = {"Kept", 4, .kind = WEFT_KIND_BUFFER, .fields = {{"n", WEFT_U32}}};
    CHECK(!INDEX(weft_component_add(world, &desc), "n").id);
    LOGGED(WEFT_ERROR_TYPE, "plain, split or shared");
    desc = (weft_component_desc){"Brief", 4, .fields = {{"n", WEFT_U32}}, .transient = true};
    CHECK(!INDEX(weft_component_add(world, &desc), "n").id);
    LOGGED(WEFT_ERROR_TYPE, "transient");
    CHECK(!INDEX(badge, "title", .ordered = true).id);
    LOGGED(WEFT_ERROR_TYPE, "cannot be ordered");
    weft_index by_id = INDEX(badge, "id");
    CHECK(!WEFT_INDEX_FIND(world, by_id, &(int64_t){1}).id);
    LOGGED(WEFT_ERROR_TYPE, "Badge.id is 4 bytes");
    CHECK(weft_index_range(world, by_id, &(int32_t){1}, NULL, 0, NULL, 0) == 0);
    LOGGED(WEFT_ERROR_ARGUMENT, "is not ordered");
}
