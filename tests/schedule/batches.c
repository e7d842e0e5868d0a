// What a batch holds: ordinals, lookups, passes, reductions and scratch memory.
#include "schedule/modes.h"
#include "support/stress.h"

#include <pthread.h>

enum { ROWS = 2 * WEFT_CHUNK_ROWS + 50 };

static float x_at(weft_batch *batch, uint32_t row) {
    return WEFT_CONST_COLUMN(batch, Position, 0)[row].x;
}

typedef struct place {
    uint32_t first, count;
} place;

static void record_place(weft_batch *batch) {
    CHECK(batch->total_batches == 7 && batch->total_rows == ROWS && batch->ordinal < 7);
    CHECK(x_at(batch, 0) == (float)batch->first && batch->step == 1);
    ((place *)batch->user)[batch->ordinal] = (place){batch->first, batch->count};
}

MODE_TEST(batches, each_knows_its_place_and_none_spans_two_chunks) {
    const place expected[7] = {{0, 400},    {400, 400},  {800, 224}, {1024, 400},
                               {1424, 400}, {1824, 224}, {2048, 50}};
    place places[7] = {0};
    spawn_numbered(NULL, ROWS, (weft_value){0});
    SYSTEM(.terms = {WEFT_READ(position)}, .each = record_place, .user = places, .batch_rows = 400);
    STEP();
    CHECK(memcmp(places, expected, sizeof places) == 0);
}

static void double_x(weft_batch *batch) {
    Position *p = WEFT_COLUMN(batch, Position, 0);
    for (uint32_t i = 0; i < batch->count; i++) p[i].x *= 2;
}

MODE_TEST(batches, a_chain_of_row_pure_systems_treats_each_row_once_and_in_order) {
    enum { MANY = 70001 }; // enough for the chain to be cut into pieces
    static weft_entity rows[MANY];
    spawn_numbered(rows, MANY, (weft_value){0});
    for (int i = 0; i < 4; i++)
        SYSTEM(.terms = {WEFT_WRITE(position)}, .each = i % 2 ? double_x : add_one_to_x,
               .row_pure = true);
    STEP();
    for (uint32_t i = 0; i < MANY; i++) CHECK(x_of(rows[i]) == (float)(4 * i + 6));
}

static void copy_from_target(weft_batch *batch) {
    const Target *targets = WEFT_CONST_COLUMN(batch, Target, 0);
    Health *out = WEFT_COLUMN(batch, Health, 1);
    for (uint32_t i = 0; i < batch->count; i++) {
        const Position *p = WEFT_CONST_LOOKUP(batch, Position, 2, targets[i].entity);
        out[i].points = p ? (int32_t)p->x : -1;
    }
}

MODE_TEST(lookups, see_all_of_earlier_writers_and_none_of_later_ones) {
    weft_entity rows[ROWS];
    spawn_numbered(rows, ROWS, (weft_value){health});
    for (uint32_t i = 0; i < ROWS; i++)
        OK(WEFT_SET(world, rows[i], target, &(Target){rows[ROWS - 1 - i]}));
    OK(WEFT_SET(world, rows[0], target, &(Target){WEFT_CREATE(world, {frozen})}));
    OK(WEFT_SET(world, rows[1], target, &(Target){WEFT_NO_ENTITY}));
    SYSTEM(.terms = {WEFT_WRITE(position)}, .each = add_one_to_x);
    SYSTEM(.terms = {WEFT_READ(target), WEFT_WRITE(health), WEFT_READ_LOOKUP(position)},
           .each = copy_from_target);
    SYSTEM(.terms = {WEFT_WRITE(position)}, .each = double_x);
    STEP();
    for (int32_t i = 0; i < ROWS; i++)
        CHECK(((const Health *)weft_peek(world, rows[i], health))->points ==
              (i < 2 ? -1 : ROWS - i));
}

static void edit_every_kind(weft_batch *batch) {
    weft_entity entity = *(const weft_entity *)batch->user;
    Velocity v;
    CHECK(weft_lookup_get(batch, 0, entity, &v, sizeof v) && v.gear == 3);
    v.v[1] = 8;
    CHECK(weft_lookup_set(batch, 0, entity, &v, sizeof v));
    CHECK(weft_lookup_set(batch, 1, entity, (Waypoint[9]){[8] = {42}}, sizeof(Waypoint[9])));
    CHECK(weft_lookup_span(batch, 1, entity, sizeof(Waypoint)).count == 9);
    CHECK(weft_lookup_set(batch, 2, entity, &(Label){"renamed"}, sizeof(Label)));
    CHECK(!weft_lookup_enabled(batch, 3, entity));
    WEFT_LOOKUP(batch, Health, 3, entity)->points = WEFT_CONST_LOOKUP(batch, Team, 4, entity)->side;
    CHECK(!weft_lookup_set(batch, 0, WEFT_NO_ENTITY, &v, sizeof v));
}

MODE_TEST(lookups, a_once_system_reads_and_writes_every_kind) {
    weft_entity e = WEFT_CREATE(world, {velocity, &(Velocity){.gear = 3}}, {path}, {label},
                                {health}, {team, &(Team){5}});
    OK(weft_enable(world, e, health, false));
    SYSTEM(.terms = {WEFT_WRITE_LOOKUP(velocity), WEFT_WRITE_LOOKUP(path), WEFT_WRITE_LOOKUP(label),
                     WEFT_WRITE_LOOKUP(health), WEFT_READ_LOOKUP(team)},
           .once = edit_every_kind, .user = &e);
    STEP();
    Velocity v;
    OK(weft_get(world, e, velocity, &v, sizeof v));
    CHECK(v.v[1] == 8 && v.gear == 3 && strcmp(text_of(e), "renamed") == 0);
    CHECK(((const Waypoint *)weft_buffer_peek(world, e, path, 0).data)[8].node == 42);
    CHECK(((const Health *)weft_peek(world, e, health))->points == 5);
}

static void spawn_between_passes(weft_batch *batch) {
    for (int i = 0; i < 2; i++) {
        OK(weft_batch_each(batch, &(weft_each_desc){count_rows}));
        spawn_numbered(NULL, ROWS, (weft_value){frozen});
    }
}

MODE_TEST(batches, an_exclusive_systems_pass_sees_what_it_has_just_spawned) {
    _Atomic uint32_t rows = 0;
    spawn_numbered(NULL, 10, (weft_value){0});
    SYSTEM(.terms = {WEFT_READ(position)}, .exclusive = spawn_between_passes,
           .user = (void *)&rows);
    STEP();
    CHECK(rows == 10 + (10 + ROWS));
}

static void check_thread(weft_batch *batch) {
    test_sleep_us(100);
    CHECK(pthread_equal(pthread_self(), *(const pthread_t *)batch->user));
}

static void check_thread_in_a_pass(weft_batch *batch) {
    OK(weft_batch_each(batch, &(weft_each_desc){check_thread}));
}

static void *step_tied_systems(void *unused) {
    pthread_t self = pthread_self();
    SYSTEM(.terms = {WEFT_READ(position)}, .each = check_thread, .user = &self, .batch_rows = 200,
           .on_stepping_thread = true);
    SYSTEM(.terms = {WEFT_READ(position)}, .once = check_thread_in_a_pass, .user = &self,
           .batch_rows = 200, .on_stepping_thread = true);
    SYSTEM(.exclusive = check_thread, .user = &self);
    STEP();
    return unused;
}

MODE_TEST(batches, tied_systems_stay_on_the_thread_that_steps_whichever_it_is) {
    spawn_numbered(NULL, ROWS, (weft_value){0});
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, step_tied_systems, NULL) == 0);
    pthread_join(thread, NULL);
}

enum { SCRATCH_BYTES = 1 << 18 };

static void use_scratch(weft_batch *batch) {
    CHECK(weft_pool_scratch(batch->pool, SCRATCH_BYTES, 0));
}

static bool use_scratch_and_agree(weft_batch *batch) {
    use_scratch(batch);
    return true;
}

MODE_TEST(batches, every_callback_has_scratch_memory_and_gives_it_back) {
    spawn_numbered(NULL, 100, (weft_value){0});
    int64_t before = heap.live_bytes;
    SYSTEM(.terms = {WEFT_READ(position)}, .each = use_scratch, .batch_rows = 1);
    SYSTEM(.once = use_scratch, .condition = use_scratch_and_agree);
    SYSTEM(.exclusive = use_scratch);
    STEP();
    CHECK(heap.live_bytes - before < 2 * SCRATCH_BYTES);
}

typedef struct {
    uint32_t bins[10];
    float sum;
    bool any;
} Census;

static weft_component add_census(void) {
    return WEFT_COMPONENT(world, Census,
                          .fields = {WEFT_FIELD(Census, bins, WEFT_U32),
                                     WEFT_FIELD(Census, sum, WEFT_F32),
                                     WEFT_FIELD(Census, any, WEFT_BOOL)});
}

static Census census_of(weft_component component) {
    Census value;
    OK(weft_singleton_get(world, component, &value, sizeof value));
    return value;
}

static void take_census(weft_batch *batch) {
    if (batch->ordinal == 0) test_sleep_us(2000); // so that later batches finish first
    Census *census = WEFT_PARTIAL(batch, Census, 1);
    for (uint32_t i = 0; i < batch->count; i++) {
        census->bins[(uint32_t)x_at(batch, i) % 10]++;
        census->sum += 1 / (x_at(batch, i) + 1);
        census->any |= x_at(batch, i) == 1234;
    }
}

MODE_TEST(reductions, histograms_add_up_and_float_sums_are_those_of_batch_order) {
    weft_component census = add_census();
    spawn_numbered(NULL, ROWS, (weft_value){0});
    SYSTEM(.terms = {WEFT_READ(position), WEFT_REDUCE(census, NULL)}, .each = take_census,
           .batch_rows = 32);
    float total = 0;
    for (uint32_t first = 0; first < ROWS; first += 32) {
        float partial = 0;
        for (uint32_t i = first; i < first + 32 && i < ROWS; i++) partial += 1 / ((float)i + 1);
        total += partial;
    }
    for (int step = 0; step < 2; step++) {
        STEP();
        Census result = census_of(census);
        CHECK(result.sum == total && result.any);
        for (uint32_t bin = 0; bin < 10; bin++) CHECK(result.bins[bin] == (ROWS + 9 - bin) / 10);
    }
}

static void two_passes(weft_batch *batch) {
    OK(weft_batch_each(batch, &(weft_each_desc){take_census}));
    OK(weft_batch_each(batch, &(weft_each_desc){take_census, .serial = true}));
}

MODE_TEST(reductions, a_total_starts_afresh_each_run_unless_it_accumulates) {
    weft_component census = add_census();
    spawn_numbered(NULL, 30, (weft_value){0});
    SYSTEM(.terms = {WEFT_READ(position), WEFT_REDUCE(census, NULL)}, .once = two_passes);
    SYSTEM(.terms = {WEFT_READ(position), WEFT_ACCUMULATE(WEFT_REDUCE(census, NULL))},
           .each = take_census);
    STEP();
    STEP();
    CHECK(census_of(census).bins[0] == 9);
    OK(weft_bulk_destroy(world, QUERY(WEFT_WITH(position))));
    STEP();
    CHECK(census_of(census).bins[0] == 0);
}

static void give_odd_ordinals(weft_batch *batch) {
    if (batch->ordinal == 1) test_sleep_us(2000);
    if (batch->ordinal % 2) WEFT_PARTIAL(batch, Health, 1)->points += (int32_t)batch->ordinal;
}

static void note_partial(void *total, const void *partial, void *user) {
    (void)total;
    note("%d%s", ((const Health *)partial)->points, (const char *)user);
}

MODE_TEST(reductions, partials_start_as_the_default_and_only_used_ones_are_folded_in_order) {
    spawn_numbered(NULL, 8, (weft_value){0});
    SYSTEM(.terms = {WEFT_READ(position), WEFT_REDUCE(health, note_partial)},
           .each = give_odd_ordinals, .user = ",", .batch_rows = 1);
    STEP();
    TRACED("101,103,105,107,");
}

// Replaces every tenth entity, and tells its successor.
static void churn(weft_batch *batch) {
    for (uint32_t i = 0; i < batch->count; i++) {
        WEFT_PARTIAL(batch, Census, 1)->bins[0] += weft_batch_span(batch, 3, i, 0).count;
        if (i % 10 != 0) continue;
        OK(weft_defer_destroy(batch->commands, batch->entities[i]));
        weft_entity heir = WEFT_DEFER_CREATE(batch->commands, {position}, {health});
        OK(weft_batch_post(batch, 2, &(weft_message){.target = heir}));
    }
}

MODE_TEST(batches, a_step_in_the_steady_state_allocates_nothing) {
    weft_component census = add_census();
    weft_channel news = WEFT_CHANNEL(world, Health);
    spawn_numbered(NULL, ROWS, (weft_value){health});
    SYSTEM(.terms = {WEFT_WRITE(position)}, .each = add_one_to_x, .phase = WEFT_PHASE_FIXED);
    SYSTEM(.terms = {WEFT_CHANGED(WEFT_WRITE(position))}, .each = double_x);
    SYSTEM(.terms = {WEFT_READ(position), WEFT_REDUCE(census, NULL), WEFT_POST(news),
                     WEFT_INBOX(news)},
           .each = churn);
    uint64_t calls = 0;
    for (int step = 0; step < 40; step++) {
        if (step == 10) calls = heap.calls;
        OK(weft_post(world, &(weft_message){news}));
        OK(weft_step(world, 1.0F / 60));
    }
    CHECK(heap.calls == calls && census_of(census).bins[0] == 103 + 103 + 5);
}
