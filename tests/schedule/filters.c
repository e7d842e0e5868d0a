// Change filters and enable bits, as systems see them.
#include "store/store.h"

#include "schedule/modes.h"

enum { CHUNK = WEFT_CHUNK_ROWS, ROWS = 3 * CHUNK };

static weft_entity rows[ROWS];
static _Atomic uint32_t seen;

#define COUNTING .each = count_rows, .user = (void *)&seen

// Steps, and gives the number of rows that the counting systems got.
static uint32_t step_and_count(void) {
    seen = 0;
    STEP();
    return seen;
}

MODE_TEST(changes, a_system_gets_everything_first_and_then_only_chunks_that_changed) {
    spawn_numbered(rows, ROWS, (weft_value){health});
    SYSTEM(.terms = {WEFT_CHANGED(WEFT_READ(position)), WEFT_READ(health)}, COUNTING);
    CHECK(step_and_count() == ROWS);
    CHECK(step_and_count() == 0);
    CHECK(weft_edit(world, rows[0], health) && weft_peek(world, rows[0], position));
    CHECK(step_and_count() == 0);
    CHECK(weft_edit(world, rows[0], position));
    OK(WEFT_SET(world, rows[ROWS - 1], position, &(Position){0}));
    CHECK(step_and_count() == 2 * CHUNK);
    weft_query writer = QUERY(WEFT_WRITE(position));
    weft_iter it = weft_query_iter(world, writer);
    CHECK(weft_iter_next(&it) && step_and_count() == CHUNK);
    CHECK(step_and_count() == 0);
}

static void count_in_two_passes(weft_batch *batch) {
    for (int i = 0; i < 2; i++) OK(weft_batch_each(batch, &(weft_each_desc){count_rows}));
}

MODE_TEST(changes, a_system_does_not_wake_itself_nor_hide_a_chunk_from_its_later_batches) {
    spawn_numbered(rows, ROWS, (weft_value){0});
    const weft_system_desc ways[] = {{.each = count_rows},
                                     {.each = count_rows, .batch_rows = 100},
                                     {.once = count_in_two_passes},
                                     {.exclusive = count_in_two_passes}};
    for (uint32_t i = 0; i < COUNT_OF(ways); i++) {
        weft_system_desc desc = ways[i];
        desc.terms[0] = WEFT_CHANGED(WEFT_WRITE(position));
        desc.user = (void *)&seen;
        weft_system system = added(weft_system_add(world, &desc));
        uint32_t passes = desc.each ? 1 : 2;
        CHECK(step_and_count() == passes * ROWS);
        CHECK(step_and_count() == 0);
        CHECK(weft_edit(world, rows[CHUNK], position) && step_and_count() == passes * CHUNK);
        CHECK(step_and_count() == 0);
        OK(weft_system_remove(world, system));
    }
}

MODE_TEST(changes, an_earlier_writer_is_seen_in_the_same_step_and_a_later_one_in_the_next) {
    spawn_numbered(NULL, 10, (weft_value){frozen});
    spawn_numbered(NULL, 200, (weft_value){health});
    SYSTEM(.terms = {WEFT_WRITE(position), WEFT_WITH(frozen)}, .each = add_one_to_x, .every = 3);
    SYSTEM(.terms = {WEFT_CHANGED(WEFT_WITH(position))}, COUNTING);
    SYSTEM(.terms = {WEFT_WRITE(position), WEFT_WITH(health)}, .each = add_one_to_x, .every = 3,
           .batch_rows = 64);
    const uint32_t expected[] = {210, 0, 10, 200, 0, 10, 200};
    for (uint32_t i = 0; i < COUNT_OF(expected); i++) CHECK(step_and_count() == expected[i]);
}

static void edit_one(weft_batch *batch) {
    if (batch->step == 2) WEFT_LOOKUP(batch, Position, 0, rows[0])->x = 1;
    if (batch->step == 3) CHECK(weft_lookup_set(batch, 0, rows[0], &(Position){0}, 0));
    if (batch->step == 4) CHECK(WEFT_CONST_LOOKUP(batch, Position, 0, rows[0]));
    if (batch->step == 5) OK(WEFT_DEFER_SET(batch->commands, rows[0], position, &(Position){0}));
    if (batch->step == 7) WEFT_SINGLETON(batch, Health, 1)->points = 1;
    if (batch->step == 8) OK(weft_batch_post(batch, 2, &(weft_message){.target = rows[CHUNK]}));
}

MODE_TEST(changes, lookups_commands_singletons_and_inboxes_wake_a_filter) {
    weft_channel news = WEFT_CHANNEL(world, Health);
    spawn_numbered(rows, ROWS, (weft_value){0});
    SYSTEM(.terms = {WEFT_WRITE_LOOKUP(position), WEFT_WRITE_SINGLETON(health), WEFT_POST(news)},
           .once = edit_one);
    SYSTEM(.terms = {WEFT_CHANGED(WEFT_READ(position)), WEFT_CHANGED(WEFT_READ_SINGLETON(health)),
                     WEFT_INBOX(news)},
           COUNTING);
    const uint32_t expected[] = {ROWS, CHUNK, CHUNK, 0, 0, CHUNK, ROWS, 0, CHUNK, 0};
    for (uint32_t i = 0; i < COUNT_OF(expected); i++) CHECK(step_and_count() == expected[i]);
}

static void look_for_mark(weft_batch *batch) {
    const Position *p = WEFT_CONST_COLUMN(batch, Position, 0);
    for (uint32_t i = 0; i < batch->count; i++) seen += p[i].y == (float)batch->step;
}

// Writes the number of the coming step into an entity.
static void mark(weft_entity entity) {
    ((Position *)weft_edit(world, entity, position))->y = (float)weft_world_inspect(world).step + 1;
}

MODE_TEST(changes, a_write_is_not_missed_when_its_row_moves) {
    spawn_numbered(rows, ROWS, (weft_value){0});
    spawn_numbered(NULL, 5, (weft_value){frozen});
    SYSTEM(.terms = {WEFT_CHANGED(WEFT_READ(position))}, .each = look_for_mark);
    CHECK(step_and_count() == 0);
    mark(rows[ROWS - 1]);
    OK(weft_destroy(world, rows[0])); // the last row fills the gap, two chunks away
    CHECK(step_and_count() == 1);
    mark(rows[1]);
    OK(weft_add(world, rows[1], frozen));
    CHECK(step_and_count() == 1);
    mark(rows[2]);
    OK(WEFT_SET(world, rows[2], team, &(Team){1}));
    CHECK(step_and_count() == 1);
    mark(rows[CHUNK]);
    OK(weft_bulk_add(world, QUERY(WEFT_WITH(position)), health));
    CHECK(step_and_count() == 1);
    mark(rows[3]);
    OK(weft_world_shrink(world));
    CHECK(step_and_count() == 1);
}

static bool awake;

static bool is_awake(weft_batch *batch) {
    (void)batch;
    return awake;
}

MODE_TEST(changes, a_filter_is_right_after_sleeping_through_billions_of_changes) {
    spawn_numbered(rows, ROWS, (weft_value){0});
    SYSTEM(.terms = {WEFT_CHANGED(WEFT_READ(position))}, COUNTING, .condition = is_awake);
    for (uint32_t bits = 30; bits <= 34; bits++) {
        awake = true;
        STEP();
        awake = false;
        CHECK(weft_edit(world, rows[0], position) && step_and_count() == 0);
        world->clock.change += (UINT64_C(1) << bits) - 8; // as that many runs of systems would
        CHECK(weft_edit(world, rows[CHUNK], position) && step_and_count() == 0);
        awake = true;
        CHECK(step_and_count() == 2 * CHUNK);
        CHECK(step_and_count() == 0);
    }
}

MODE_TEST(changes, they_wait_for_a_disabled_system) {
    spawn_numbered(rows, ROWS, (weft_value){0});
    weft_system system = SYSTEM(.terms = {WEFT_CHANGED(WEFT_READ(position))}, COUNTING);
    STEP();
    OK(weft_system_enable(world, system, false));
    CHECK(weft_edit(world, rows[0], position) && step_and_count() == 0);
    OK(weft_system_enable(world, system, true));
    CHECK(step_and_count() == CHUNK);
}

static bool is_on(uint32_t row) {
    return row / CHUNK == 0 ? row % 3 != 0 && row / 64 != 2 : row / CHUNK == 2;
}

static void switch_rows(weft_batch *batch) {
    for (uint32_t i = 0; i < batch->count; i++)
        OK(weft_batch_enable(batch, 0, i, is_on(batch->first + i)));
}

static void add_one_under_mask(weft_batch *batch) {
    Position *p = WEFT_COLUMN(batch, Position, 0);
    CHECK((uintptr_t)p % 64 == 0 && batch->first / CHUNK != 1);
    CHECK((batch->mask != NULL) == (batch->first < CHUNK));
    for (uint32_t i = 0; i < batch->count; i++)
        if (!batch->mask || batch->mask[i / 64] >> i % 64 & 1) p[i].x += 1;
}

static void check_place(weft_batch *batch) {
    CHECK(!batch->mask && batch->total_rows == ROWS &&
          batch->entities[0].id == rows[batch->first].id);
    add_one_to_x(batch);
}

MODE_TEST(enabling, later_systems_see_switches_at_once_as_runs_or_as_masks) {
    spawn_numbered(rows, ROWS, (weft_value){health});
    SYSTEM(.terms = {WEFT_WRITE(health)}, .each = switch_rows, .batch_rows = 7);
    SYSTEM(.terms = {WEFT_WRITE(position), WEFT_WITH(health)}, .each = check_place);
    SYSTEM(.terms = {WEFT_WRITE(position), WEFT_READ(health)}, .each = check_place,
           .batch_rows = 100);
    SYSTEM(.terms = {WEFT_WRITE(position), WEFT_READ(health)}, .each = add_one_under_mask,
           .vectorised = true);
    SYSTEM(.terms = {WEFT_WRITE(position), WEFT_READ(health)}, .each = add_one_under_mask,
           .vectorised = true, .batch_rows = 48);
    STEP();
    for (uint32_t i = 0; i < ROWS; i++) {
        CHECK(weft_enabled(world, rows[i], health) == is_on(i));
        CHECK(x_of(rows[i]) == (float)(i + 4 * is_on(i)));
    }
}

static void flip_rows(weft_batch *batch) {
    for (uint32_t i = 0; i < batch->count; i++)
        OK(weft_batch_enable(batch, 0, i, !weft_batch_enabled(batch, 0, i)));
}

MODE_TEST(enabling, a_system_that_asks_for_disabled_rows_can_switch_them_back_on) {
    spawn_numbered(rows, 100, (weft_value){health});
    for (uint32_t i = 0; i < 30; i++) OK(weft_enable(world, rows[3 * i], health, false));
    SYSTEM(.terms = {WEFT_EVEN_DISABLED(WEFT_WRITE(health))}, .each = flip_rows, .row_pure = true);
    SYSTEM(.terms = {WEFT_WITH(health)}, COUNTING, .row_pure = true);
    SYSTEM(.terms = {WEFT_WITH(position), WEFT_WITHOUT(health)}, COUNTING);
    CHECK(step_and_count() == 30);
    CHECK(step_and_count() == 70);
}

MODE_TEST(enabling, a_switch_counts_as_a_change) {
    spawn_numbered(rows, ROWS, (weft_value){health});
    SYSTEM(.terms = {WEFT_CHANGED(WEFT_READ(health))}, COUNTING);
    STEP();
    OK(weft_enable(world, rows[5], health, false));
    CHECK(step_and_count() == CHUNK - 1);
    OK(weft_defer_enable(weft_world_commands(world), rows[5], health, true));
    CHECK(step_and_count() == CHUNK);
}
