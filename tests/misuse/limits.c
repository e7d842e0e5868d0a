// Each limit, at it and past it.
#include "store/chunk.h" // first: its parameters would shadow the fixture's world

#include "misuse/scene.h"

#include <stdio.h>
#include <stdlib.h>
#include <weft/grid.h>

#define LIMIT WEFT_ERROR_LIMIT

#if defined(WF_ASAN) || defined(__SANITIZE_ADDRESS__)
enum { CROWD = 1000 * 1000, MANY_SYSTEMS = 10000 };
#else
enum { CROWD = 100 * 1000 * 1000, MANY_SYSTEMS = WEFT_MAX_SYSTEMS };
#endif

static const char *numbered(uint32_t number) {
    static char name[16];
    snprintf(name, sizeof name, "n%u", number);
    return name;
}

// The state must come back from a save and from a snapshot, as well as be valid.
static void check_state_survives(void) {
    uint64_t hash = sound_hash();
    weft_snapshot snapshot = weft_snapshot_create(world);
    OK(weft_snapshot_take(world, snapshot));
    OK(weft_save(world, &(weft_save_desc){.blob = &blob}));
    OK(weft_bulk_destroy(world, QUERY({0})));
    OK(weft_snapshot_restore(world, snapshot));
    CHECK(sound_hash() == hash);
    OK(weft_load(world, &(weft_load_desc){.data = blob.data, .size = blob.size}));
    CHECK(sound_hash() == hash);
    weft_blob_free(&blob);
}

WORLD_TEST(limits, a_hundred_million_entities_are_spawned_visited_and_destroyed) {
    SPAWN(NULL, .count = CROWD - 1, .with = {{frozen}});
    weft_entity last = WEFT_CREATE(world, {frozen});
    CHECK((uint32_t)last.id == CROWD - 1 && entity_count() == CROWD);
    CHECK(heap.live_bytes < 17LL * CROWD + (8 << 20)); // a record and an id are 8 bytes each
    _Atomic uint32_t rows = 0;
    SYSTEM(.terms = {WEFT_WITH(frozen)}, .each = count_rows, .user = &rows);
    STEP();
    CHECK(rows == CROWD);
    OK(WEFT_SET(world, last, position, &(Position){7}));
    CHECK(x_of(last) == 7);
    OK(weft_bulk_destroy(world, QUERY(WEFT_WITH(frozen))));
    CHECK(entity_count() == 0 && !weft_alive(world, last));
}

// With no memory to be had, a count at the limit fails for that, and one past it for the limit.
WORLD_TEST(limits, the_entity_past_the_last_is_refused_before_any_memory_is_taken) {
    weft_entity prefab = WEFT_CREATE(world, {WEFT_PREFAB});
    SPAWN(NULL, .count = 1, .parent = prefab);
    weft_commands *commands = weft_world_commands(world);
    uint64_t hash = sound_hash();
    heap.fail_all = true;
    for (uint32_t over = 0; over < 2; over++) {
        uint32_t count = WEFT_MAX_ENTITIES - 2 + over;
        weft_status status = over ? LIMIT : WEFT_ERROR_MEMORY;
        const char *text = over ? "1073741824" : "out of memory";
        FAILS(weft_spawn(world, &(weft_spawn_desc){count}, NULL), status, text);
        FAILS(weft_spawn(world, &(weft_spawn_desc){count / 2 + over, prefab}, NULL), status, text);
        FAILS(weft_world_reserve(world, &(weft_value){frozen}, 1, count), status, text);
        FAILS(weft_defer_spawn(commands, &(weft_spawn_desc){count + 2}, NULL), status, text);
    }
    heap.fail_all = false;
    CHECK(sound_hash() == hash);
}

enum { LATE_BATCH = 20000, ITS_SPAWNS = 1 << 17 }; // the batch's number takes 15 of 32 bits

static void spawn_to_the_limit(weft_batch *batch) {
    if (batch->ordinal != LATE_BATCH) return;
    OK(weft_defer_spawn(batch->commands, &(weft_spawn_desc){ITS_SPAWNS - 1}, NULL));
    WEFT_COLUMN(batch, Target, 0)->entity = WEFT_DEFER_CREATE(batch->commands, {frozen});
    CHECK(!WEFT_DEFER_CREATE(batch->commands, {frozen}).id);
}

WORLD_TEST(limits, a_late_batch_spawns_all_that_its_provisional_handles_can_name) {
    static weft_entity rows[LATE_BATCH + 1];
    SPAWN(rows, COUNT_OF(rows), .with = {{target}});
    SYSTEM(.terms = {WEFT_WRITE(target)}, .each = spawn_to_the_limit, .batch_rows = 1);
    FAILS(weft_step(world, 0), LIMIT, "at most 131072 entities");
    const Target *last = weft_peek(world, rows[LATE_BATCH], target);
    CHECK(entity_count() == COUNT_OF(rows) + ITS_SPAWNS && weft_has(world, last->entity, frozen));
}

// The chunks would take gigabytes, so the world is told that it has them.
WORLD_TEST(limits, the_chunk_past_the_last_is_refused_with_the_likely_cause) {
    weft_entity entity = WEFT_CREATE(world, {team, &(Team){1}});
    uint64_t hash = sound_hash();
    uint32_t pretended = WF_MAX_CHUNKS - wf_store_of(world)->chunks_allocated;
    wf_store_of(world)->chunks_allocated += pretended;
    FAILS(WEFT_SET(world, entity, team, &(Team){2}), LIMIT, "4194304 chunks");
    CHECK(!WEFT_CREATE(world, {team, &(Team){2}}).id);
    LOGGED(LIMIT, "each distinct shared value takes a chunk");
    wf_store_of(world)->chunks_allocated -= pretended;
    CHECK(sound_hash() == hash);
    wf_store_of(world)->chunks_allocated += pretended - 1;
    CHECK(WEFT_CREATE(world, {team, &(Team){2}}).id);
    wf_store_of(world)->chunks_allocated -= pretended - 1;
}

WORLD_TEST(limits, all_16384_component_types_work_and_one_more_is_refused) {
    enum { TAKEN = 4 + 8, LEFT = WEFT_MAX_COMPONENTS - TAKEN }; // built in, and the fixture's
    static weft_component types[LEFT];
    static weft_entity holders[LEFT];
    add_numbered(types, LEFT, "Type", sizeof(uint32_t));
    for (uint32_t i = 0; i < LEFT; i += i < 200 || i > LEFT - 200 ? 1 : 97)
        holders[i] = WEFT_CREATE(world, {types[i], &i});
    HARMLESS(!WEFT_TAG(world, OneMore).id, LIMIT,
             "\"OneMore\" is one more than the limit of 16384");
    CHECK(WEFT_TAG(world, Frozen).id == frozen.id);
    OK(WEFT_DEFER_SET(weft_world_commands(world), holders[0], types[LEFT - 1], &(uint32_t){5}));
    OK(weft_flush(world));
    check_state_survives();
    CHECK(weft_query_count(world, QUERY(WEFT_READ(types[LEFT - 1]))) == 2);
    for (uint32_t i = 0; i < LEFT; i++)
        CHECK(!holders[i].id || *(const uint32_t *)weft_peek(world, holders[i], types[i]) == i);
}

WORLD_TEST(limits, an_entity_has_255_components_and_no_way_gives_it_another) {
    enum { MOST = WEFT_MAX_ENTITY_COMPONENTS };
    weft_component types[MOST + 1];
    weft_value values[MOST + 1];
    uint32_t numbers[MOST + 1];
    add_numbered(types, MOST + 1, "Type", sizeof(uint32_t));
    for (uint32_t i = 0; i <= MOST; i++) {
        numbers[i] = i;
        values[i] = (weft_value){types[i], &numbers[i]};
    }
    weft_entity full = weft_create(world, values, MOST), other = weft_create(world, NULL, 0);
    weft_query query = QUERY(WEFT_READ(types[MOST - 1]));
    HARMLESS(!weft_create(world, values, MOST + 1).id, LIMIT, "255");
    REFUSED(weft_add(world, full, types[MOST]), LIMIT, "255");
    REFUSED(weft_add(world, full, WEFT_DISABLED), LIMIT, "255");
    REFUSED(weft_set(world, full, team, NULL, 0), LIMIT, "255");
    REFUSED(weft_bulk_add(world, query, frozen), LIMIT, "255");
    REFUSED(weft_set_parent(world, full, other), LIMIT, "255");
    REFUSED(weft_set_parent(world, other, full), LIMIT, "255");
    REFUSED(weft_spawn(world, &(weft_spawn_desc){1, .parent = full}, NULL), LIMIT, "255");
    REFUSED(weft_spawn(world, &(weft_spawn_desc){1, full, other}, NULL), LIMIT, "255");
    REFUSED(weft_spawn(world, &(weft_spawn_desc){1, full, .with = {{frozen}}}, NULL), LIMIT, "255");
    OK(weft_export(world, query, &(weft_save_desc){.blob = &blob}));
    weft_import_desc import = {{.data = blob.data, .size = blob.size}, other};
    REFUSED(weft_import(world, &import, NULL), LIMIT, "255");
    OK(weft_defer_add(weft_world_commands(world), full, frozen));
    FAILS(weft_flush(world), LIMIT, "255");

    OK(weft_add(world, full, types[0]));
    weft_entity copy;
    SPAWN(&copy, 1, full, .with = {values[3]});
    OK(weft_remove(world, copy, types[0]));
    OK(weft_set(world, copy, types[MOST], &numbers[MOST], 0));
    check_state_survives();
    for (uint32_t i = 1; i <= MOST; i++)
        CHECK(*(const uint32_t *)weft_peek(world, copy, types[i]) == i);
    CHECK(weft_query_count(world, query) == 2);
}

static void copy_message_to_row(weft_batch *batch) {
    weft_messages news = weft_batch_messages(batch, 1, WEFT_MAX_COMPONENT_SIZE);
    CHECK(news.count == 1 && batch->count == 2);
    char *rows = weft_batch_column(batch, 0, WEFT_MAX_COMPONENT_SIZE, true);
    memcpy(rows + WEFT_MAX_COMPONENT_SIZE, news.data, WEFT_MAX_COMPONENT_SIZE);
}

WORLD_TEST(limits, a_component_and_a_message_of_4_mib_work_and_a_byte_more_is_refused) {
    enum { MOST = WEFT_MAX_COMPONENT_SIZE };
    weft_component big = weft_component_add(world, &(weft_component_desc){"Big", MOST});
    weft_channel bulky = weft_channel_add(world, &(weft_channel_desc){"Bulky", MOST});
    char *bytes = malloc(MOST);
    for (int i = 0; i < MOST; i++) bytes[i] = (char)(i % 251);
    weft_entity first = WEFT_CREATE(world, {position}), second = WEFT_CREATE(world, {big});
    OK(weft_defer_set(weft_world_commands(world), first, big, bytes, MOST));
    OK(weft_defer_add(weft_world_commands(world), second, position));
    OK(weft_post(world, &(weft_message){bulky, bytes, MOST}));
    SYSTEM(.terms = {WEFT_WRITE(big), WEFT_RECEIVE(bulky)}, .each = copy_message_to_row);
    STEP();
    check_state_survives();
    CHECK(memcmp(weft_peek(world, first, big), bytes, MOST) == 0);
    CHECK(memcmp(weft_peek(world, second, big), bytes, MOST) == 0);
    free(bytes);
    const size_t past[] = {MOST + 1, (1ULL << 32) + 4, SIZE_MAX};
    for (uint32_t i = 0; i < COUNT_OF(past); i++) {
        HARMLESS(!weft_component_add(world, &(weft_component_desc){"Over", past[i]}).id, LIMIT,
                 "4194304");
        HARMLESS(!weft_channel_add(world, &(weft_channel_desc){"Over", past[i]}).id, LIMIT,
                 "4194304");
    }
}

WORLD_TEST(limits, a_buffer_keeps_4_mib_inline_and_has_under_2_to_the_32_elements) {
    enum { MOST = WEFT_MAX_COMPONENT_SIZE / 4 };
    weft_component_desc desc = {"Long", 4, .kind = WEFT_KIND_BUFFER, .inline_count = MOST + 1};
    HARMLESS(!weft_component_add(world, &desc).id, LIMIT, "lower inline_count");
    desc.inline_count = MOST;
    weft_component type = weft_component_add(world, &desc);
    weft_entity entity = WEFT_CREATE(world, {type});
    weft_buffer view = weft_buffer_edit(world, entity, type, 4);
    heap.fail_all = true;
    OK(weft_buffer_resize(&view, MOST));
    FAILS(weft_set(world, entity, type, "", 4ULL * UINT32_MAX), WEFT_ERROR_MEMORY, "Long");
    FAILS(weft_set(world, entity, type, "", 4ULL << 32), LIMIT, "over 4294967295 elements");
    weft_commands *commands = weft_world_commands(world);
    FAILS(weft_defer_set(commands, entity, type, "", (1ULL << 32) - 4), WEFT_ERROR_MEMORY,
          "command");
    FAILS(weft_defer_set(commands, entity, type, "", 1ULL << 32), LIMIT, "4 GiB");
    heap.fail_all = false;
    check_state_survives();
    CHECK(weft_buffer_peek(world, entity, type, 4).count == MOST);
}

WORLD_TEST(limits, an_alignment_of_4096_holds_and_the_next_is_refused) {
    weft_component_desc desc = {"Page", (size_t)2 * WEFT_MAX_ALIGN, (size_t)2 * WEFT_MAX_ALIGN};
    HARMLESS(!weft_component_add(world, &desc).id, LIMIT, "4096");
    desc.align = WEFT_MAX_ALIGN;
    weft_component page = weft_component_add(world, &desc);
    weft_entity entity = WEFT_CREATE(world, {position}, {page});
    check_state_survives();
    const void *value = weft_peek(world, entity, page);
    CHECK(value && (uintptr_t)value % WEFT_MAX_ALIGN == 0);
}

WORLD_TEST(limits, a_split_component_has_1024_fields_and_one_more_is_refused) {
    enum { MOST = WEFT_MAX_FIELDS };
    static char names[MOST + 1][16];
    static weft_field fields[MOST + 1];
    uint16_t in[MOST + 1], out[MOST];
    for (uint32_t i = 0; i <= MOST; i++) {
        snprintf(names[i], sizeof names[i], "f%u", i);
        fields[i] = (weft_field){names[i], WEFT_U16, 2 * i};
        in[i] = (uint16_t)(i * 3);
    }
    weft_component_desc desc = {"Wide", sizeof in, .kind = WEFT_KIND_SPLIT, .field_list = fields,
                                .field_count = MOST + 1};
    HARMLESS(!weft_component_add(world, &desc).id, LIMIT, "1025 fields; the limit is 1024");
    desc.size = sizeof out;
    desc.field_count = MOST;
    weft_component wide = weft_component_add(world, &desc);
    weft_entity entity = WEFT_CREATE(world, {wide, in});
    check_state_survives();
    OK(weft_get(world, entity, wide, out, sizeof out));
    CHECK(memcmp(in, out, sizeof out) == 0);
}

static void number_columns(weft_batch *batch) {
    for (uint32_t term = 0; term < WEFT_MAX_TERMS; term++)
        *WEFT_COLUMN(batch, uint32_t, term) += term;
}

MODE_TEST(limits, a_query_and_a_system_have_64_terms_and_one_more_is_refused) {
    enum { MOST = WEFT_MAX_TERMS };
    weft_component types[MOST + 1];
    weft_term terms[MOST + 1];
    weft_value values[MOST + 1];
    add_numbered(types, MOST + 1, "Type", sizeof(uint32_t));
    for (uint32_t i = 0; i <= MOST; i++) {
        terms[i] = WEFT_WRITE(types[i]);
        values[i] = (weft_value){types[i]};
    }
    weft_entity entity = weft_create(world, values, MOST);
    weft_query_desc query = {.term_list = terms, .term_count = MOST + 1};
    HARMLESS(!weft_query_create(world, &query).id, LIMIT, "65 terms; the limit is 64");
    HARMLESS(!TRY_SYSTEM(.term_list = terms, .term_count = MOST + 1, .each = do_nothing).id, LIMIT,
             "65 terms; the limit is 64");
    query.term_count = MOST;
    for (weft_iter it = weft_query_iter(world, weft_query_create(world, &query));
         weft_iter_next(&it);)
        number_columns(&it.batch);
    for (int i = 0; i < 2; i++)
        SYSTEM(.term_list = terms, .term_count = MOST, .each = number_columns);
    STEP();
    for (uint32_t i = 0; i < MOST; i++)
        CHECK(*(const uint32_t *)weft_peek(world, entity, types[i]) == 3 * i);
}

WORLD_TEST(limits, all_65536_systems_run_and_one_more_is_refused) {
    weft_entity entity = WEFT_CREATE(world, {position});
    weft_system last = {0};
    for (uint32_t i = 0; i < WEFT_MAX_SYSTEMS; i++)
        last = SYSTEM(.terms = {WEFT_WRITE(position)}, .each = add_one_to_x,
                      .disabled = i >= MANY_SYSTEMS);
    CHECK(!TRY_SYSTEM("extra", .once = do_nothing).id);
    LOGGED(LIMIT, "\"extra\" is one more than the limit of 65536");
    STEP();
    CHECK(x_of(entity) == MANY_SYSTEMS);
    OK(weft_system_remove(world, last));
    SYSTEM("extra", .once = do_nothing);
}

static void count_runs(weft_batch *batch) {
    ++*(uint32_t *)batch->user;
}

WORLD_TEST(limits, all_64_phases_run_and_one_more_is_refused) {
    weft_phase phases[WEFT_MAX_PHASES + 1] = {WEFT_PHASE_EARLY, WEFT_PHASE_FIXED, WEFT_PHASE_UPDATE,
                                              WEFT_PHASE_LATE};
    uint32_t runs = 0;
    for (uint32_t i = 0; i < WEFT_MAX_PHASES; i++) {
        if (!phases[i].id) phases[i] = weft_phase_add(world, &(weft_phase_desc){numbered(i)});
        SYSTEM(.once = count_runs, .user = &runs, .phase = phases[i]);
    }
    HARMLESS(!weft_phase_add(world, &(weft_phase_desc){"extra"}).id, LIMIT, "limit of 64");
    weft_tick_desc tick = {1, .phase_list = phases, .phase_count = WEFT_MAX_PHASES + 1};
    REFUSED(weft_tick(world, &tick), LIMIT, "limit of 64");
    tick.phase_count--;
    OK(weft_tick(world, &tick));
    OK(weft_tick(world, &(weft_tick_desc){1, {phases[WEFT_MAX_PHASES - 1]}}));
    CHECK(runs == WEFT_MAX_PHASES + 1);
    check_state_survives();
}

WORLD_TEST(limits, all_4096_channels_carry_messages_and_one_more_is_refused) {
    static weft_channel channels[WEFT_MAX_CHANNELS];
    for (uint32_t i = 0; i < WEFT_MAX_CHANNELS; i++) {
        channels[i] = weft_channel_add(world, &(weft_channel_desc){numbered(i), sizeof i});
        OK(weft_post(world, &(weft_message){channels[i], &i, .step = 2}));
    }
    HARMLESS(!WEFT_CHANNEL(world, Health).id, LIMIT, "one more than the limit of 4096");
    STEP();
    check_state_survives();
    STEP();
    for (uint32_t i = 0; i < WEFT_MAX_CHANNELS; i++) {
        weft_channel_info info;
        OK(weft_channel_inspect(world, channels[i], &info));
        CHECK(info.delivered == 1);
    }
}

WORLD_TEST(limits, every_kind_of_name_has_255_bytes_and_one_more_is_refused) {
    static int score;
    char text[WEFT_MAX_NAME + 2] = {0};
    memset(text, 'n', WEFT_MAX_NAME + 1);
    const char *name = text + 1;
    HARMLESS(!TRY_SYSTEM(text, .once = do_nothing).id, LIMIT, "is over 255 bytes");
    weft_component_desc desc = {name, 4, .fields = {{text, WEFT_I32}}};
    HARMLESS(!weft_component_add(world, &desc).id, LIMIT, "the name of field");
    desc.fields[0].name = name;
    weft_component type = weft_component_add(world, &desc);
    weft_channel channel = weft_channel_add(world, &(weft_channel_desc){name});
    weft_phase phase = weft_phase_add(world, &(weft_phase_desc){name});
    weft_system system = SYSTEM(name, {WEFT_READ(type), WEFT_RECEIVE(channel)},
                                .each = add_one_to_x, .phase = phase);
    OK(weft_outside_add(world, &(weft_outside_desc){name, &score, sizeof score}));
    WEFT_CREATE(world, {type});
    OK(weft_send(world, &(weft_message){channel}));
    check_state_survives();
    CHECK(weft_system_find(world, name).id == system.id && !weft_system_find(world, text).id);
    FAILS(weft_step(world, 0), WEFT_ERROR_TYPE, name);
}

static void move_and_breed(weft_batch *batch) {
    add_one_to_x(batch);
    WEFT_DEFER_CREATE(batch->commands, {target, &(Target){batch->entities[0]}});
}

static uint64_t hash_with(uint32_t threads, weft_mode mode) {
    fixture_open();
    weft_pool *pool = weft_pool_create(&(weft_pool_desc){.threads = threads});
    CHECK(weft_pool_threads(pool) == threads);
    OK(weft_world_set_pool(world, pool));
    OK(weft_world_set_mode(world, mode));
    spawn_numbered(NULL, 4 * WEFT_CHUNK_ROWS, (weft_value){0});
    SYSTEM(.terms = {WEFT_WRITE(position)}, .each = move_and_breed, .batch_rows = 2);
    for (int i = 0; i < 3; i++) STEP();
    uint64_t hash = sound_hash();
    fixture_close();
    weft_pool_destroy(pool);
    return hash;
}

Test(limits, a_world_on_256_or_1024_threads_has_the_serial_hash_and_more_are_refused,
     .timeout = 60) {
    uint64_t serial = hash_with(1, WEFT_MODE_SERIAL);
    CHECK(hash_with(256, WEFT_MODE_EAGER) == serial);
    CHECK(hash_with(WEFT_MAX_THREADS, WEFT_MODE_EAGER) == serial);
    weft_world_desc desc = fixture_desc();
    desc.threads = WEFT_MAX_THREADS + 1;
    CHECK(!weft_world_create(&desc) && heap.live_blocks == 0);
    LOGGED(LIMIT, "at most 1024");
}

static void *build_world(void *unused) {
    (void)unused;
    weft_world *made = weft_world_create(&(weft_world_desc){.threads = 2});
    OK(weft_spawn(made, &(weft_spawn_desc){5000, .with = {{WEFT_COMPONENT(made, Position)}}},
                  NULL));
    return made;
}

// The default allocator must not tie a world to a thread, as a mimalloc heap of its own would.
Test(limits, a_world_outlives_the_thread_that_made_it, .timeout = 60) {
    pthread_t thread;
    void *made = NULL;
    CHECK(pthread_create(&thread, NULL, build_world, NULL) == 0 &&
          pthread_join(thread, &made) == 0);
    world = made;
    position = weft_component_find(world, "Position");
    weft_entity last[5000];
    spawn_numbered(last, COUNT_OF(last), (weft_value){0});
    OK(weft_world_set_mode(world, WEFT_MODE_EAGER));
    SYSTEM(.terms = {WEFT_WRITE(position)}, .each = add_one_to_x);
    STEP();
    CHECK(entity_count() == 10000 && x_of(last[4999]) == 5000);
    weft_world_destroy(world);
}

WORLD_TEST(limits, a_grid_of_over_2_to_the_30_points_is_refused) {
    weft_grid *grid = weft_grid_create(&(weft_grid_desc){1, .allocator = test_heap_allocator(&heap),
                                                         .logger = test_log_logger(&messages)});
    heap.fail_all = true;
    FAILS(weft_grid_begin(grid, 1 << 30), WEFT_ERROR_MEMORY, "1073741824 points");
    FAILS(weft_grid_begin(grid, (1 << 30) + 1), LIMIT, "at most 1073741824");
    heap.fail_all = false;
    weft_grid_destroy(grid);
}
