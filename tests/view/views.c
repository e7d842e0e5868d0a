// Views: what they may do, and that the state never shows them.
#include "schedule/modes.h"

#include <weft/act.h>
#include <weft/index.h>
#include <weft/lattice.h>
#include <weft/link.h>

// clang-format off
typedef struct { float x; } Sprite;
typedef struct { uint32_t count; } Drawn, Hit;
// clang-format on

static weft_phase draw;
static weft_component sprite, drawn;
static _Atomic uint32_t met;

static void add_view_phase(void) {
    draw = weft_phase_add(world, &(weft_phase_desc){"draw", .view = true});
    sprite = WEFT_COMPONENT(world, Sprite, .transient = true, .enableable = true);
    drawn = WEFT_COMPONENT(world, Drawn, .transient = true,
                           .fields = {WEFT_FIELD(Drawn, count, WEFT_U32)});
    CHECK(draw.id && sprite.id && drawn.id);
}

static uint32_t view_and_count(void) {
    met = 0;
    OK(weft_view_run(world, draw, 0.25F));
    return met;
}

static void place_sprites(weft_batch *batch) {
    Sprite *sprites = WEFT_COLUMN(batch, Sprite, 0);
    const Position *positions = WEFT_CONST_COLUMN(batch, Position, 1);
    for (uint32_t i = 0; i < batch->count; i++) sprites[i].x = 2 * positions[i].x;
    WEFT_PARTIAL(batch, Drawn, 2)->count += batch->count;
    met += batch->count;
}

static void add_placing_view(void) {
    SYSTEM(.terms = {WEFT_WRITE(sprite), WEFT_CHANGED(WEFT_READ(position)),
                     WEFT_REDUCE(drawn, NULL)},
           .each = place_sprites, .phase = draw);
}

static float sprite_x(weft_entity entity) {
    return ((const Sprite *)weft_peek(world, entity, sprite))->x;
}

static weft_blob saved(void) {
    weft_blob blob = {0};
    OK(weft_save(world, &(weft_save_desc){.blob = &blob}));
    return blob;
}

MODE_TEST(views, leave_the_clock_the_hash_and_every_byte_of_a_save_alone) {
    enum { COUNT = 3 * WEFT_CHUNK_ROWS };
    static weft_entity rows[COUNT];
    add_view_phase();
    spawn_numbered(rows, COUNT, (weft_value){sprite});
    SYSTEM(.terms = {WEFT_CHANGED(WEFT_READ(sprite))}, .each = count_rows, .user = &met);
    STEP();
    uint64_t hash = weft_world_hash(world);
    weft_blob before = saved();
    add_placing_view();
    SYSTEM(.terms = {WEFT_OPTIONAL(WEFT_READ_SINGLETON(health)), WEFT_READ_SINGLETON(target)},
           .once = count_rows, .user = &met, .phase = draw);
    CHECK(view_and_count() == COUNT && sprite_x(rows[7]) == 14);
    Drawn total;
    OK(weft_singleton_get(world, drawn, &total, sizeof total));
    CHECK(total.count == COUNT);
    weft_blob after = saved();
    CHECK(weft_world_hash(world) == hash && weft_world_inspect(world).step == 1);
    CHECK(before.size == after.size && memcmp(before.data, after.data, before.size) == 0);
    met = 0;
    STEP(); // runs no view, and its own filter has seen nothing
    CHECK(met == 0);
    weft_blob_free(&before);
    weft_blob_free(&after);
}

MODE_TEST(views, filters_see_steps_direct_writes_restores_and_loads) {
    enum { COUNT = 3 * WEFT_CHUNK_ROWS };
    static weft_entity rows[COUNT];
    add_view_phase();
    spawn_numbered(rows, COUNT, (weft_value){sprite});
    add_placing_view();
    CHECK(view_and_count() == COUNT);
    CHECK(view_and_count() == 0);
    weft_snapshot snapshot = weft_snapshot_create(world);
    OK(weft_snapshot_take(world, snapshot));
    weft_blob blob = saved();
    OK(weft_set(world, rows[5], position, &(Position){100}, 0));
    CHECK(view_and_count() == WEFT_CHUNK_ROWS && sprite_x(rows[5]) == 200);
    OK(weft_snapshot_restore(world, snapshot));
    CHECK(view_and_count() == WEFT_CHUNK_ROWS && sprite_x(rows[5]) == 10);
    CHECK(view_and_count() == 0);
    // The view never sees it dead, but its sprite is reset.
    OK(weft_snapshot_take(world, snapshot));
    OK(weft_destroy(world, rows[COUNT - 1]));
    OK(weft_snapshot_restore(world, snapshot));
    CHECK(view_and_count() == WEFT_CHUNK_ROWS && sprite_x(rows[COUNT - 1]) == 2 * (COUNT - 1));
    OK(weft_load(world, &(weft_load_desc){.data = blob.data, .size = blob.size}));
    CHECK(view_and_count() == COUNT && sprite_x(rows[9]) == 18);
    SYSTEM(.terms = {WEFT_WRITE(position)}, .each = add_one_to_x);
    STEP();
    CHECK(view_and_count() == COUNT && sprite_x(rows[9]) == 20);
    weft_blob_free(&blob);
}

static void touch_sprites(weft_batch *batch) {
    if (*(const bool *)batch->user) WEFT_COLUMN(batch, Sprite, 0)->x++;
}

MODE_TEST(views, a_filter_passes_rows_that_a_restore_brings_back_after_a_run_without_them) {
    weft_entity rows[10];
    add_view_phase();
    spawn_numbered(rows, 10, (weft_value){0});
    SYSTEM(.terms = {WEFT_CHANGED(WEFT_READ(position))}, .each = count_rows, .user = &met,
           .phase = draw);
    weft_snapshot before = weft_snapshot_create(world);
    OK(weft_snapshot_take(world, before));
    CHECK(view_and_count() == 10);
    OK(weft_bulk_destroy(world, QUERY(WEFT_WITH(position))));
    CHECK(view_and_count() == 0);
    OK(weft_snapshot_restore(world, before));
    CHECK(view_and_count() == 10);
    CHECK(view_and_count() == 0);
}

MODE_TEST(views, a_filter_sees_what_other_views_write_before_it_and_after_it) {
    add_view_phase();
    SPAWN(NULL, .count = 10, .with = {{sprite}});
    bool early = false, late = false;
    SYSTEM(.terms = {WEFT_WRITE(sprite)}, .each = touch_sprites, .user = &early, .phase = draw);
    SYSTEM(.terms = {WEFT_CHANGED(WEFT_WRITE(sprite))}, .each = count_rows, .user = &met,
           .phase = draw);
    SYSTEM(.terms = {WEFT_WRITE(sprite)}, .each = touch_sprites, .user = &late, .phase = draw);
    CHECK(view_and_count() == 10);
    CHECK(view_and_count() == 0);
    early = late = true;
    CHECK(view_and_count() == 10);
    early = late = false;
    CHECK(view_and_count() == 10);
    CHECK(view_and_count() == 0);
}

MODE_TEST(views, a_filter_on_links_sees_them_change_and_come_back) {
    add_view_phase();
    weft_entity rows[3];
    spawn_numbered(rows, 3, (weft_value){0});
    weft_link aims = weft_link_add(world, &(weft_link_desc){"aims"});
    SYSTEM(.terms = {WEFT_CHANGED(WEFT_READ(position)), WEFT_HAS_TARGET(aims)}, .each = count_rows,
           .user = &met, .phase = draw);
    OK(weft_set_link(world, rows[0], aims, rows[1], NULL, 0));
    weft_snapshot snapshot = weft_snapshot_create(world);
    OK(weft_snapshot_take(world, snapshot));
    CHECK(view_and_count() == 1);
    CHECK(view_and_count() == 0);
    OK(weft_set_link(world, rows[0], aims, rows[2], NULL, 0));
    CHECK(view_and_count() == 1);
    OK(weft_snapshot_restore(world, snapshot));
    CHECK(view_and_count() == 1);
    CHECK(view_and_count() == 0);
}

static void find_five(weft_batch *batch) {
    met = weft_index_find(batch->world, *(const weft_index *)batch->user, &(int32_t){5}, 0).id != 0;
}

WORLD_TEST(views, search_an_index_that_is_written_between_their_runs) {
    add_view_phase();
    weft_component hit = WEFT_COMPONENT(world, Hit, .fields = {WEFT_FIELD(Hit, count, WEFT_U32)});
    weft_index counts = weft_index_add(world, &(weft_index_desc){hit, "count"});
    weft_entity entity = WEFT_CREATE(world, {hit});
    SYSTEM(.terms = {WEFT_READ_INDEX(counts)}, .once = find_five, .user = &counts, .phase = draw);
    for (uint32_t count = 3; count < 8; count++) {
        OK(weft_set(world, entity, hit, &(Hit){count}, 0));
        CHECK(view_and_count() == (count == 5));
    }
}

static void count_messages(weft_batch *batch) {
    met += weft_batch_messages(batch, 0, sizeof(Hit)).count;
}

MODE_TEST(views, read_a_channel_without_holding_its_messages_in_the_state) {
    add_view_phase();
    weft_channel hits = WEFT_CHANNEL(world, Hit, .capacity = 4);
    SYSTEM(.terms = {WEFT_RECEIVE(hits)}, .once = count_messages, .phase = draw);
    weft_snapshot snapshot = weft_snapshot_create(world);
    OK(weft_snapshot_take(world, snapshot));
    for (int step = 0; step < 3; step++) {
        OK(weft_post(world, &(weft_message){hits}));
        STEP();
    }
    weft_channel_info info;
    OK(weft_channel_inspect(world, hits, &info));
    uint64_t hash = weft_world_hash(world);
    CHECK(info.unread == 0 && view_and_count() == 3);
    CHECK(view_and_count() == 0);
    CHECK(weft_world_hash(world) == hash);
    for (int step = 0; step < 6; step++) { // over the capacity, with no error
        OK(weft_post(world, &(weft_message){hits}));
        STEP();
    }
    CHECK(view_and_count() == 2);
    OK(weft_snapshot_restore(world, snapshot));
    OK(weft_send(world, &(weft_message){hits}));
    CHECK(view_and_count() == 1);
}

static void note_dt(weft_batch *batch) {
    note("%g ", (double)batch->dt);
}

WORLD_TEST(views, count_their_own_runs_and_time) {
    add_view_phase();
    forget_trace();
    SYSTEM(.once = note_dt, .phase = draw, .every = 2, .dt_since_last_run = true);
    for (int run = 0; run < 5; run++) OK(weft_view_run(world, (weft_phase){0}, 0.25F));
    OK(weft_step(world, 1));
    OK(weft_view_run(world, draw, 1));
    TRACED("0.5 0.5 1.25 ");
}

static void scatter_rows(weft_batch *batch) {
    uint32_t cells[WEFT_CHUNK_ROWS];
    const Position *positions = WEFT_CONST_COLUMN(batch, Position, 0);
    for (uint32_t i = 0; i < batch->count; i++) cells[i] = (uint32_t)positions[i].x % 2;
    OK(weft_batch_scatter(batch, 1, &(weft_scatter_desc){.count = batch->count, .cells = cells}));
}

MODE_TEST(views, scatter_into_memory) {
    static weft_entity rows[2 * WEFT_CHUNK_ROWS + 1];
    uint32_t heat[2] = {0};
    add_view_phase();
    spawn_numbered(rows, COUNT_OF(rows), (weft_value){0});
    SYSTEM(.terms = {WEFT_READ(position), WEFT_SCATTER_ARRAY(WEFT_COMBINE_ADD, heat, 2, WEFT_U32)},
           .each = scatter_rows, .phase = draw);
    OK(weft_view_run(world, draw, 0));
    CHECK(heat[0] == WEFT_CHUNK_ROWS + 1 && heat[1] == WEFT_CHUNK_ROWS);
}

WORLD_TEST(views, are_refused_terms_and_places_that_would_change_the_state) {
    add_view_phase();
    weft_channel hits = WEFT_CHANNEL(world, Hit, .transient = true);
    const weft_term terms[] = {WEFT_WRITE(position), WEFT_WRITE_LOOKUP(position),
                               WEFT_WRITE_SINGLETON(position), WEFT_POST(hits), WEFT_DEATHS};
    for (uint32_t i = 0; i < COUNT_OF(terms); i++) {
        CHECK(!TRY_SYSTEM(.terms = {terms[i]}, .once = note_dt, .phase = draw).id);
        LOGGED(WEFT_ERROR_ACCESS, "a view");
    }
    CHECK(!TRY_SYSTEM(.terms = {WEFT_WRITE_LATTICE(position)}, .once = note_dt, .phase = draw).id);
    LOGGED(WEFT_ERROR_ACCESS, "write an array");
    CHECK(!TRY_SYSTEM(.each = note_dt, .phase = draw, .tracks_entities = true).id);
    LOGGED(WEFT_ERROR_ARGUMENT, "runs once or exclusively");
    CHECK(!weft_phase_add(world, &(weft_phase_desc){"after", .after = draw}).id);
    LOGGED(WEFT_ERROR_ARGUMENT, "before a phase of the step");
    CHECK(!weft_phase_add(world, &(weft_phase_desc){"draw"}).id);
    LOGGED(WEFT_ERROR_ARGUMENT, "which is a view");
    FAILS(weft_view_run(world, WEFT_PHASE_LATE, 0), WEFT_ERROR_ARGUMENT, "belongs to the step");
    FAILS(weft_view_run(world, draw, -1), WEFT_ERROR_ARGUMENT, "must be finite");
    FAILS(weft_tick(world, &(weft_tick_desc){1, {draw}}), WEFT_ERROR_ARGUMENT, "is a view");
    weft_phase last = weft_phase_add(world, &(weft_phase_desc){"last"});
    forget_trace();
    SYSTEM(.once = note_dt, .phase = last);
    STEP();
    TRACED("0 ");
}

static void misbehave(weft_batch *batch) {
    weft_entity entity = batch->entities[0];
    switch (*(const int *)batch->user) {
    case 0: (void)weft_defer_destroy(batch->commands, entity); break;
    case 1: (void)weft_batch_enable(batch, 0, 0, false); break;
    default: (void)weft_batch_entity_changes(batch);
    }
}

static void misbehave_alone(weft_batch *batch) {
    OK(weft_batch_each(batch, &(weft_each_desc){count_rows, &met}));
    weft_entity entity = *(const weft_entity *)batch->user;
    CHECK(weft_peek(batch->world, entity, position));
    CHECK(weft_destroy(batch->world, entity) == WEFT_ERROR_STATE);
}

MODE_TEST(views, are_refused_commands_enable_bits_and_direct_changes) {
    static const char *const texts[] = {"makes no commands", "may only read", "tracks_entities"};
    add_view_phase();
    weft_entity entity = WEFT_CREATE(world, {position}, {sprite});
    uint64_t hash = weft_world_hash(world);
    int mistake;
    weft_system view =
        SYSTEM(.terms = {WEFT_WRITE(sprite)}, .each = misbehave, .user = &mistake, .phase = draw);
    for (mistake = 0; mistake < (int)COUNT_OF(texts); mistake++)
        FAILS(weft_view_run(world, draw, 0), WEFT_ERROR_ACCESS, texts[mistake]);
    OK(weft_system_remove(world, view));
    SYSTEM(.exclusive = misbehave_alone, .user = &entity, .phase = draw);
    FAILS(weft_view_run(world, draw, 0), WEFT_ERROR_STATE, "may only read");
    CHECK(weft_world_hash(world) == hash);
}

WORLD_TEST(views, are_no_part_of_a_snapshot_or_a_journal) {
    add_view_phase();
    WEFT_CREATE(world, {position}, {sprite});
    weft_system view =
        SYSTEM(.terms = {WEFT_READ(position)}, .each = count_rows, .user = &met, .phase = draw);
    SYSTEM(.terms = {WEFT_WRITE(position)}, .each = add_one_to_x);
    CHECK(weft_system_find(world, "view 1").id == view.id &&
          weft_system_find(world, "system 1").id);
    weft_blob journal = {0};
    weft_snapshot snapshot = weft_snapshot_create(world);
    OK(weft_record_start(world, &(weft_record_desc){{.blob = &journal}, 1}));
    OK(weft_snapshot_take(world, snapshot));
    OK(weft_system_enable(world, view, false));
    OK(weft_snapshot_restore(world, snapshot));
    CHECK(view_and_count() == 0);
    OK(weft_system_enable(world, view, true));
    STEP();
    CHECK(view_and_count() == 1);
    STEP();
    OK(weft_record_stop(world));
    uint64_t hash = weft_world_hash(world);
    OK(weft_system_remove(world, view));
    OK(weft_replay_start(world, &(weft_load_desc){.data = journal.data, .size = journal.size},
                         NULL));
    OK(weft_replay_step(world, UINT64_MAX, NULL));
    CHECK(weft_world_hash(world) == hash);
    weft_blob_free(&journal);
}
