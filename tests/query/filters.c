// Enable bits and change filters together, and writes that count only when they are fetched.
#include "schedule/modes.h"

#include <weft/save.h>

static _Atomic uint32_t met;

static uint32_t step_and_count(void) {
    met = 0;
    STEP();
    return met;
}

static uint32_t matched(weft_query query) {
    uint32_t bits = 0;
    for (weft_iter it = weft_query_iter(world, query); weft_iter_next(&it);)
        for (uint32_t i = 0; i < it.batch.count; i++)
            bits |= 1U << (uint32_t)x_of(it.batch.entities[i]);
    CHECK(weft_query_count(world, query) == (uint32_t)__builtin_popcount(bits));
    return bits;
}

WORLD_TEST(not_enabled, matches_rows_that_lack_the_component_or_have_it_off) {
    weft_entity rows[4];
    spawn_numbered(rows, 4, (weft_value){health});
    OK(weft_enable(world, rows[1], health, false));
    OK(weft_remove(world, rows[2], health));
    OK(weft_add(world, rows[3], frozen));
    WEFT_CREATE(world, {WEFT_DISABLED}, {position, &(Position){4}});
    CHECK(matched(QUERY(WEFT_NOT_ENABLED(health))) == 0x6);
    CHECK(matched(QUERY(WEFT_NOT_ENABLED(health), WEFT_EVEN_DISABLED(WEFT_READ(health)))) == 0x2);
    CHECK(matched(QUERY(WEFT_NOT_ENABLED(WEFT_PREFAB), WEFT_NOT_ENABLED(frozen))) == 0x7);
    OK(weft_bulk_destroy(world, QUERY(WEFT_READ(position), WEFT_NOT_ENABLED(health))));
    CHECK(matched(QUERY(WEFT_READ(position))) == 0x9);
}

WORLD_TEST(not_enabled, is_refused_where_it_could_match_nothing) {
    CHECK(!QUERY(WEFT_READ(health), WEFT_NOT_ENABLED(health)).id);
    LOGGED(WEFT_ERROR_ARGUMENT, "both requires and excludes Health");
    CHECK(!QUERY(WEFT_OPTIONAL(WEFT_NOT_ENABLED(health))).id);
    LOGGED(WEFT_ERROR_ARGUMENT, "a modifier that does not suit it: remove WEFT_OPTIONAL");
}

static void switch_odd_rows_off(weft_batch *batch) {
    for (uint32_t i = 0; i < batch->count; i++) OK(weft_batch_enable(batch, 0, i, i % 2 == 0));
}

MODE_TEST(not_enabled, waits_for_a_system_that_switches_the_component) {
    SPAWN(NULL, .count = 4 * WEFT_CHUNK_ROWS, .with = {{health}});
    SYSTEM(.terms = {WEFT_WRITE(health)}, .each = switch_odd_rows_off);
    SYSTEM(.terms = {WEFT_NOT_ENABLED(health)}, .each = count_rows, .user = &met);
    CHECK(step_and_count() == 2 * WEFT_CHUNK_ROWS);
}

static void add_to_health(weft_batch *batch) {
    Health *values = WEFT_COLUMN(batch, Health, 0);
    for (uint32_t i = 0; i < batch->count; i++) {
        values[i].points++;
        OK(weft_batch_enable(batch, 0, i, weft_batch_enabled(batch, 0, i)));
    }
}

MODE_TEST(hidden_changes, only_a_row_that_comes_into_view_wakes_the_filter) {
    weft_entity rows[2];
    spawn_numbered(rows, 2, (weft_value){health});
    SYSTEM(.terms = {WEFT_EVEN_DISABLED(WEFT_WRITE(health))}, .each = add_to_health);
    SYSTEM(.terms = {WEFT_CHANGED(WEFT_READ(position)), WEFT_READ(health)}, .each = count_rows,
           .user = &met);
    CHECK(step_and_count() == 2);
    CHECK(step_and_count() == 0);
    OK(weft_enable(world, rows[0], health, false));
    OK(weft_enable(world, rows[1], health, true));
    CHECK(step_and_count() == 0);
    OK(WEFT_SET(world, rows[0], position, &(Position){5}));
    CHECK(step_and_count() == 1);
    OK(weft_enable(world, rows[0], health, true));
    weft_blob save = {0};
    OK(weft_save(world, &(weft_save_desc){.blob = &save}));
    CHECK(step_and_count() == 2);
    CHECK(step_and_count() == 0);
    OK(weft_load(world, &(weft_load_desc){.data = save.data, .size = save.size}));
    CHECK(step_and_count() == 2);
    CHECK(step_and_count() == 0);
    weft_blob_free(&save);
}

static void write_the_second_chunk(weft_batch *batch) {
    CHECK(WEFT_CONST_COLUMN(batch, Position, 0) && WEFT_CONST_LANE(batch, Velocity, gear, 1));
    CHECK(weft_batch_span(batch, 2, 0, sizeof(Waypoint)).count == 0);
    if (batch->first != WEFT_CHUNK_ROWS + *(const uint32_t *)batch->user) return;
    if (batch->step == 2) WEFT_COLUMN(batch, Position, 0)[1].y = 3;
    if (batch->step == 3) WEFT_LANE(batch, Velocity, v[1], 1)[1] = 4;
    if (batch->step == 4) CHECK(weft_batch_buffer(batch, 2, 0, sizeof(Waypoint)).count == 0);
    if (batch->step == 5) OK(weft_batch_enable(batch, 3, 0, true));
}

static void expect_marks_on_fetch(uint32_t batch_rows) {
    static weft_entity rows[3 * WEFT_CHUNK_ROWS];
    static _Atomic uint32_t counts[4];
    const weft_component all[] = {position, velocity, path, health};
    SPAWN(rows, .count = COUNT_OF(rows), .with = {{position}, {velocity}, {path}, {health}});
    weft_system_desc writer = {
        .each = write_the_second_chunk, .user = &batch_rows, .batch_rows = batch_rows};
    for (uint32_t i = 0; i < 4; i++) writer.terms[i] = WEFT_IF_FETCHED(WEFT_WRITE(all[i]));
    added(weft_system_add(world, &writer));
    for (uint32_t i = 0; i < 4; i++)
        SYSTEM(.terms = {WEFT_CHANGED(WEFT_READ(all[i]))}, .each = count_rows, .user = &counts[i]);
    STEP();
    for (uint32_t step = 2; step <= 6; step++) {
        for (uint32_t i = 0; i < 4; i++) counts[i] = 0;
        STEP();
        for (uint32_t i = 0; i < 4; i++) CHECK(counts[i] == (i + 2 == step ? WEFT_CHUNK_ROWS : 0));
    }
    weft_entity written = rows[WEFT_CHUNK_ROWS + batch_rows + 1];
    Velocity speed;
    OK(weft_get(world, written, velocity, &speed, sizeof speed));
    CHECK(((const Position *)weft_peek(world, written, position))->y == 3 && speed.v[1] == 4);
}

MODE_TEST(if_fetched, each_way_of_writing_marks_its_own_chunk_and_reading_marks_none) {
    expect_marks_on_fetch(0);
}

MODE_TEST(if_fetched, also_from_batches_that_are_parts_of_a_chunk) {
    expect_marks_on_fetch(100);
}

MODE_TEST(if_fetched, a_row_pure_filter_in_the_same_stage_sees_the_mark) {
    SPAWN(NULL, .count = 300, .with = {{position}});
    SYSTEM(.terms = {WEFT_IF_FETCHED(WEFT_WRITE(position))}, .each = add_one_to_x,
           .row_pure = true);
    SYSTEM(.terms = {WEFT_CHANGED(WEFT_READ(position))}, .each = count_rows, .user = &met,
           .row_pure = true);
    CHECK(step_and_count() == 300 && step_and_count() == 300);
}

WORLD_TEST(if_fetched, a_loop_marks_what_it_fetches_for_filters_and_hashes) {
    SPAWN(NULL, .count = 2 * WEFT_CHUNK_ROWS, .with = {{position}});
    SYSTEM(.terms = {WEFT_CHANGED(WEFT_READ(position))}, .each = count_rows, .user = &met);
    STEP();
    uint64_t hash = weft_world_hash(world);
    weft_query query = QUERY(WEFT_IF_FETCHED(WEFT_WRITE(position)));
    for (weft_iter it = weft_query_iter(world, query); weft_iter_next(&it);)
        if (it.batch.ordinal == 1) add_one_to_x(&it.batch);
    CHECK(weft_world_hash(world) != hash && step_and_count() == WEFT_CHUNK_ROWS);
}

WORLD_TEST(if_fetched, needs_the_right_to_write_and_the_right_type) {
    CHECK(!QUERY(WEFT_IF_FETCHED(WEFT_READ(position))).id);
    LOGGED(WEFT_ERROR_ARGUMENT, "needs WEFT_WRITE");
    WEFT_CREATE(world, {position}, {velocity});
    weft_query query =
        QUERY(WEFT_IF_FETCHED(WEFT_WRITE(position)), WEFT_IF_FETCHED(WEFT_WRITE(velocity)));
    for (uint32_t term = 0; term < 2; term++) {
        weft_iter it = weft_query_iter(world, query);
        CHECK(weft_iter_next(&it));
        CHECK(term ? weft_batch_lane(&it.batch, 1, sizeof(Velocity), 1, 4, true)
                   : WEFT_COLUMN(&it.batch, Health, 0));
        FAILS(it.status, WEFT_ERROR_TYPE, term ? "one scalar" : "the type given for it is 4");
    }
}
