// Mistakes that belong to one call or a few: odd numbers, wrong kinds, and calls out of turn.
#include "misuse/scene.h"

#include <float.h>
#include <math.h>
#include <weft/grid.h>
#include <weft/math.h>
#include <weft/random.h>
#include <weft/transform.h>

#define ARGUMENT WEFT_ERROR_ARGUMENT

static bool world_is_refused(weft_world_desc desc) {
    desc.logger = test_log_logger(&messages);
    return weft_world_create(&desc) == NULL;
}

SCENE_TEST(values, a_world_with_a_senseless_descriptor_is_refused) {
    const float bad[] = {-1, NAN, INFINITY, -INFINITY};
    for (uint32_t i = 0; i < COUNT_OF(bad); i++)
        HARMLESS(world_is_refused((weft_world_desc){.fixed_dt = bad[i]}), ARGUMENT, "fixed_dt");
    HARMLESS(world_is_refused((weft_world_desc){.mode = 3}), ARGUMENT, "no mode 3");
    HARMLESS(world_is_refused((weft_world_desc){weft_world_inspect(world).pool, 2}), ARGUMENT,
             "not both");
    weft_allocator half = {.allocate = weft_allocator_default().allocate};
    HARMLESS(world_is_refused((weft_world_desc){.allocator = half}), ARGUMENT, "both allocate");
    REFUSED(weft_world_set_mode(world, (weft_mode)-1), ARGUMENT, "no mode -1");
}

SCENE_TEST(values, freeing_or_inspecting_null_does_nothing) {
    catch_stderr();
    weft_world_destroy(NULL);
    weft_console_destroy(NULL);
    weft_grid_destroy(NULL);
    weft_blob_free(NULL);
    weft_blob_free(&blob);
    bool zeroed = !weft_console_inspect(NULL).waiting && !weft_grid_inspect(NULL).cells;
    release_stderr();
    CHECK(zeroed && messages.count == 0 && weft_saved_number(NULL, "x", 0, 7) == 7);
    weft_saved saved = {"Health", 0, &(weft_field){"x", WEFT_I32, 0, 1}, 1, &(int32_t){3}, 4};
    CHECK(weft_saved_number(&saved, NULL, 0, 7) == 7 && weft_saved_number(&saved, "x", 0, 7) == 3);
    CHECK(weft_saved_number(&saved, "x", UINT32_MAX, 7) == 7);
}

SCENE_TEST(values, a_count_of_zero_needs_no_pointer_and_changes_nothing) {
    uint64_t before = sound_hash();
    SPAWN(NULL, .count = 0, .prefab = good.entity, .with = {{label}});
    OK(weft_defer_spawn(own_commands, &(weft_spawn_desc){.with = {{label}}}, NULL));
    OK(weft_flush(world));
    OK(weft_world_reserve(world, NULL, 0, 0));
    OK(weft_tick(world, &(weft_tick_desc){0}));
    OK(weft_input_forget(world, 0));
    OK(weft_console_script(console, NULL, NULL, 0));
    CHECK(weft_list_children(world, good.entity, NULL, 0) == 1);
    CHECK(weft_shared_values(world, team, NULL, 0) == 1);
    CHECK(weft_gather(world, NULL, 0, health, NULL, 0) == 0);
    CHECK(sound_hash() == before);
}

SCENE_TEST(values, a_huge_capacity_gets_only_what_there_is) {
    weft_entity child;
    const void *value;
    CHECK(weft_list_children(world, good.entity, &child, UINT32_MAX) == 1);
    CHECK(weft_shared_values(world, team, &value, UINT32_MAX) == 1);
    REFUSED(weft_archetype_inspect(world, UINT32_MAX, &(weft_archetype_info){0}), ARGUMENT,
            "no archetype");
}

SCENE_TEST(values, a_call_that_does_not_suit_the_kind_says_what_would) {
    weft_entity it = good.entity;
    char out[64];
    REFUSED(weft_get(world, it, path, out, 0), WEFT_ERROR_TYPE, "use weft_buffer_peek");
    REFUSED(weft_get(world, it, frozen, out, 0), WEFT_ERROR_TYPE, "use weft_has");
    HARMLESS(!weft_peek(world, it, velocity), WEFT_ERROR_TYPE, "copy it with weft_get");
    HARMLESS(!weft_edit(world, it, team), WEFT_ERROR_TYPE, "change it with weft_set");
    HARMLESS(!weft_buffer_peek(world, it, health, 0).data, WEFT_ERROR_TYPE, "Health is plain");
    HARMLESS(!weft_buffer_edit(world, it, health, 0).data, WEFT_ERROR_TYPE, "Health is plain");
    HARMLESS(!weft_shared_values(world, health, NULL, 0), WEFT_ERROR_TYPE, "not shared");
    REFUSED(weft_set(world, it, frozen, out, 1), WEFT_ERROR_TYPE, "Frozen is 0 bytes");
    REFUSED(weft_set(world, it, path, NULL, 4), WEFT_ERROR_TYPE, "needs data");
    REFUSED(weft_enable(world, it, position, false), WEFT_ERROR_TYPE, "Position");
    REFUSED(weft_defer_enable(own_commands, it, position, false), WEFT_ERROR_TYPE, "Position");
    REFUSED(weft_defer_append(own_commands, it, health, out, 4), WEFT_ERROR_TYPE, "not a buffer");
    REFUSED(weft_singleton_set(world, path, NULL, 0), WEFT_ERROR_TYPE, "cannot be a singleton");
    REFUSED(weft_singleton_get(world, frozen, out, 0), WEFT_ERROR_TYPE, "cannot be a singleton");
    HARMLESS(!WEFT_CREATE(world, {team, out, 0, true}).id, ARGUMENT, "per_entity");
    HARMLESS(!WEFT_CREATE(world, {health, NULL, 0, true}).id, ARGUMENT, "per_entity");
}

SCENE_TEST(values, what_is_absent_is_named) {
    char out[64];
    REFUSED(weft_get(world, loner, health, out, 0), WEFT_ERROR_MISSING, "Health");
    REFUSED(weft_enable(world, loner, health, false), WEFT_ERROR_MISSING, "Health");
    REFUSED(weft_singleton_get(world, position, out, 0), WEFT_ERROR_MISSING, "Position");
    REFUSED(weft_outside_remove(world, "score"), WEFT_ERROR_MISSING, "\"score\"");
}

SCENE_TEST(values, only_the_hierarchy_calls_change_its_links) {
    const weft_component links[] = {WEFT_PARENT, WEFT_CHILDREN};
    const char *text = "weft_set_parent";
    for (const weft_component *link = links; link < links + 2; link++) {
        REFUSED(weft_add(world, loner, *link), ARGUMENT, text);
        REFUSED(weft_set(world, good.entity, *link, NULL, 0), ARGUMENT, text);
        REFUSED(weft_remove(world, good.entity, *link), ARGUMENT, text);
        HARMLESS(!weft_edit(world, good.entity, *link), ARGUMENT, text);
        HARMLESS(!WEFT_CREATE(world, {*link}).id, ARGUMENT, text);
        REFUSED(weft_bulk_add(world, good.query, *link), ARGUMENT, text);
        REFUSED(weft_bulk_remove(world, good.query, *link), ARGUMENT, text);
        REFUSED(weft_defer_add(own_commands, loner, *link), ARGUMENT, text);
        REFUSED(weft_defer_remove(own_commands, good.entity, *link), ARGUMENT, text);
        HARMLESS(!QUERY(WEFT_WRITE(*link)).id, ARGUMENT, text);
        HARMLESS(!TRY_SYSTEM(.terms = {WEFT_WRITE_LOOKUP(*link)}, .once = do_nothing).id, ARGUMENT,
                 text);
    }
}

SCENE_TEST(values, a_bad_value_late_in_a_spawn_leaves_no_copy_of_an_earlier_one) {
    weft_spawn_desc desc = {2, .with = {{label, &(Label){"first"}}, {foreign.component}}};
    REFUSED(weft_spawn(world, &desc, NULL), WEFT_ERROR_HANDLE, "component handle");
    REFUSED(weft_defer_spawn(own_commands, &desc, NULL), WEFT_ERROR_HANDLE, "component handle");
    OK(weft_flush(world));
    CHECK(labels_alive == 1 && weft_query_count(world, QUERY(WEFT_WITH(label))) == 1);
}

// Every pattern of bits is some handle, provisional ones of every width among them.
SCENE_TEST(values, commands_and_messages_for_made_up_entities_reach_nobody) {
    SYSTEM(.terms = {WEFT_READ(position), WEFT_INBOX(good.channel)}, .each = do_nothing);
    uint32_t alive = entity_count();
    uint64_t skipped = 0;
    for (uint64_t i = 0; i < 2000; i++) {
        uint64_t bits = weft_random_bits((weft_random_key){.entity = i});
        weft_entity nobody = {i % 2 ? bits : (bits & 0xFF00000007) | 1U << 31 | 8};
        OK(weft_defer_destroy(own_commands, nobody));
        OK(weft_defer_add(own_commands, nobody, frozen));
        OK(WEFT_DEFER_SET(own_commands, nobody, label, &(Label){"lost"}));
        OK(weft_defer_set_parent(own_commands, loner, nobody));
        OK(weft_defer_spawn(own_commands, &(weft_spawn_desc){1, nobody}, NULL));
        OK(WEFT_DEFER_SET(own_commands, good.entity, target, &(Target){nobody}));
        OK(weft_post(world, &(weft_message){good.channel, .target = nobody}));
        skipped += 5;
    }
    weft_defer_create(own_commands, NULL, 0); // so that playback looks for provisional handles
    STEP();
    CHECK(entity_count() == alive + 1 && weft_world_inspect(world).skipped_commands == skipped);
}

SCENE_TEST(values, a_dt_that_is_not_a_time_is_refused_and_the_largest_is_capped) {
    const float bad[] = {-1, -FLT_TRUE_MIN, NAN, -NAN, INFINITY, -INFINITY};
    for (uint32_t i = 0; i < COUNT_OF(bad); i++) REFUSED(weft_step(world, bad[i]), ARGUMENT, "dt");
    const float odd[] = {-0.0F, FLT_TRUE_MIN, FLT_MAX, FLT_MAX};
    for (uint32_t i = 0; i < COUNT_OF(odd); i++) OK(weft_step(world, odd[i]));
    weft_world_info info = weft_world_inspect(world);
    CHECK(info.tick == 16 && info.alpha >= 0 && info.alpha <= 1 && isfinite(info.time));
    OK(weft_remove(world, good.entity, label));
    uint64_t hash = sound_hash();
    OK(weft_save(world, &(weft_save_desc){.blob = &blob}));
    OK(weft_load(world, &(weft_load_desc){.data = blob.data, .size = blob.size}));
    CHECK(sound_hash() == hash);
}

SCENE_TEST(values, messages_and_listeners_check_their_descriptors) {
    REFUSED(weft_send(world, &(weft_message){good.channel, .step = 1}), ARGUMENT, "use weft_post");
    REFUSED(weft_input_set(world, &(weft_message){good.channel}, 0), ARGUMENT, "needs a step");
    HARMLESS(!weft_listener_add(world, &(weft_listener_desc){0}).id, ARGUMENT, "listen is NULL");
    HARMLESS(!weft_channel_add(world, &(weft_channel_desc){"Odd", 6, 4}).id, ARGUMENT, "alignment");
}

static bool keep_value(void *value, const weft_saved *saved, void *user) {
    (void)value, (void)saved, (void)user;
    return true;
}

SCENE_TEST(values, every_call_that_reads_a_file_checks_its_descriptor) {
    const weft_load_desc bad[] = {
        {0},
        {.size = 1},
        {.path = "save.weft", .data = ""},
        {.data = "", .alias_count = 1},
        {.data = "", .alias_list = &(weft_alias){"from"}, .alias_count = 1},
        {.data = "", .alias_list = &(weft_alias){NULL, "to"}, .alias_count = 1},
        {.data = "", .aliases = {{"from"}}},
        {.data = "", .migrations = {{"Health"}}},
        {.data = "", .migration_count = UINT32_MAX},
        {.data = "", .migration_list = &(weft_migration){"Health"}, .migration_count = 1},
        {.data = "", .migration_list = &(weft_migration){NULL, keep_value}, .migration_count = 1},
    };
    for (uint32_t i = 0; i < COUNT_OF(bad); i++) {
        REFUSED(weft_load(world, &bad[i]), ARGUMENT, "weft_load");
        REFUSED(weft_import(world, &(weft_import_desc){bad[i]}, NULL), ARGUMENT, "weft_import");
        REFUSED(weft_replay_start(world, &bad[i], NULL), ARGUMENT, "weft_replay_start");
    }
    REFUSED(weft_load(world, &(weft_load_desc){.data = ""}), WEFT_ERROR_FORMAT, "the data");
}

SCENE_TEST(values, every_call_that_writes_a_file_checks_its_descriptor) {
    const weft_save_desc bad[] = {{0},
                                  {.blob = &blob, .writer = nowhere},
                                  {.blob = &(weft_blob){&loner, 0, sizeof loner}},
                                  {.blob = &(weft_blob){.capacity = SIZE_MAX}}};
    OK(weft_remove(world, good.entity, label));
    for (uint32_t i = 0; i < COUNT_OF(bad); i++) {
        REFUSED(weft_save(world, &bad[i]), ARGUMENT, "weft_save");
        REFUSED(weft_export(world, good.query, &bad[i]), ARGUMENT, "weft_export");
        REFUSED(weft_record_start(world, &(weft_record_desc){bad[i]}), ARGUMENT, "weft_record");
    }
}

SCENE_TEST(values, a_call_out_of_turn_says_what_comes_first) {
    const weft_status state = WEFT_ERROR_STATE;
    REFUSED(weft_snapshot_restore(world, good.snapshot), state, "weft_snapshot_take first");
    REFUSED(weft_record_stop(world), state, "not being recorded");
    REFUSED(weft_replay_step(world, 0, NULL), state, "weft_replay_start first");
    REFUSED(weft_replay_stop(world), state, "weft_replay_start first");
    CHECK(!weft_profile_is_timing());
    REFUSED(weft_profile_inspect(world, &(weft_profile_info){0}), state, "weft_profile_start");
    REFUSED(weft_profile_write(world, WEFT_REPORT_STATS, &nowhere), state, "weft_profile_start");
    REFUSED(weft_profile_write(world, (weft_report)-1, &nowhere), ARGUMENT, "no weft_report");
    REFUSED(weft_profile_predict(world, 0, &(weft_prediction){0}), ARGUMENT, "from 1 to 1024");
    REFUSED(weft_profile_predict(world, UINT32_MAX, &(weft_prediction){0}), ARGUMENT, "from 1");
}

static void post_result(void *sent) {
    *(weft_status *)sent = weft_post(world, &(weft_message){good.channel});
}

// With one thread, the job runs only when the world frees its pool.
SCENE_TEST(values, a_job_left_on_the_worlds_own_pool_may_still_post) {
    weft_status sent = WEFT_ERROR_STATE;
    weft_job_start(weft_world_inspect(world).pool, post_result, &sent);
    weft_console_destroy(console);
    weft_world_destroy(world);
    world = NULL;
    console = NULL;
    OK(sent);
}

static void end_world(void *user) {
    (void)user;
    weft_world_destroy(world);
}

SCENE_TEST(values, a_job_of_the_worlds_own_pool_cannot_destroy_it) {
    weft_pool *pool = weft_world_inspect(world).pool;
    HARMLESS(weft_job_wait(pool, weft_job_start(pool, end_world, NULL)) == WEFT_OK,
             WEFT_ERROR_STATE, "weft_world_destroy");
}

SCENE_TEST(values, a_null_grid_or_argument_is_reported) {
    weft_grid *grid = weft_grid_create(&(weft_grid_desc){1, .logger = test_log_logger(&messages)});
    OK(weft_grid_begin(grid, 0));
    FAILS(weft_grid_put(grid, NULL), ARGUMENT, "no input");
    OK(weft_grid_put(grid, &(weft_grid_input){0}));
    OK(weft_grid_build(grid, NULL));
    HARMLESS(!weft_grid_find(grid, NULL, 0), ARGUMENT, "weft_grid_find got a null");
    HARMLESS(!weft_grid_query(grid, NULL), ARGUMENT, "weft_grid_query got a null");
    weft_grid_destroy(grid);
    ON_STDERR(!weft_grid_create(NULL), "no descriptor");
    ON_STDERR(weft_grid_begin(NULL, 1) == ARGUMENT, "no grid");
    ON_STDERR(weft_grid_put(NULL, &(weft_grid_input){0}) == ARGUMENT, "no grid");
    ON_STDERR(weft_grid_build(NULL, NULL) == ARGUMENT, "no grid");
    ON_STDERR(!weft_grid_find(NULL, (float[3]){0}, 0), "null pointer");
    ON_STDERR(!weft_grid_query(NULL, &(weft_grid_query_desc){0}), "null pointer");
}

static const float extremes[] = {NAN,   INFINITY, -INFINITY,    FLT_MAX,       -FLT_MAX,
                                 1e20F, 0,        FLT_TRUE_MIN, -FLT_TRUE_MIN, -3e9F};
enum { EXTREMES = COUNT_OF(extremes), NOT_FINITE = 3, FINITE = EXTREMES - NOT_FINITE };

static void check_grid_of_extremes(weft_grid_desc desc) {
    enum { POINTS = EXTREMES * EXTREMES * EXTREMES };
    static float at[POINTS][3];
    for (int i = 0; i < POINTS; i++)
        for (int axis = 0, rest = i; axis < 3; axis++, rest /= EXTREMES)
            at[i][axis] = extremes[rest % EXTREMES];
    weft_grid *grid = weft_grid_create(&desc);
    OK(weft_grid_begin(grid, POINTS));
    OK(weft_grid_put(grid, &(weft_grid_input){0, POINTS, at[0], at[0] + 1, at[0] + 2, sizeof *at}));
    OK(weft_grid_build(grid, NULL));
    weft_grid_info info = weft_grid_inspect(grid);
    CHECK(info.point_count == FINITE * FINITE * FINITE);
    for (int i = 0; i < POINTS; i += 7) {
        bool finite = isfinite(at[i][0]) && isfinite(at[i][1]) && isfinite(at[i][2]);
        CHECK(weft_grid_find(grid, at[i], 0) == (finite ? &info.cells[info.cell_of[i]] : NULL));
        weft_grid_query_desc around = {{at[i][0], at[i][1], at[i][2]}};
        CHECK((weft_grid_query(grid, &around) > 0) == finite);
        around.radius = FLT_MAX;
        CHECK((weft_grid_query(grid, &around) > 0) == finite);
        around.radius = INFINITY;
        CHECK(weft_grid_query(grid, &around) == (finite ? info.point_count : 0));
    }
    weft_grid_destroy(grid);
}

Test(values, a_grid_of_any_cell_and_box_finds_each_finite_extreme_where_it_put_it, .timeout = 60) {
    const float sizes[] = {FLT_TRUE_MIN, 1, FLT_MAX}, wraps[] = {0, FLT_MIN, 10, FLT_MAX};
    for (uint32_t i = 0; i < COUNT_OF(sizes); i++)
        for (uint32_t k = 0; k < COUNT_OF(wraps); k++)
            for (weft_isa isa = WEFT_ISA_AUTO; isa <= WEFT_ISA_BASELINE; isa++)
                check_grid_of_extremes(
                    (weft_grid_desc){sizes[i], {wraps[k], 0, wraps[k]}, .isa = isa});
}

SCENE_TEST(values, an_extreme_transform_spoils_only_its_own_matrix) {
    weft_transform_module module = weft_transform_install(world, &(weft_transform_desc){.isa = 99});
    weft_entity sane = WEFT_CREATE(world, {module.transform}, {module.matrix});
    for (int i = 0; i < EXTREMES; i++) {
        float x = extremes[i];
        weft_transform local = {{x, x, x}, {x, x, x, x}, {x, x, x}};
        SPAWN(NULL, 1, .with = {{module.transform, &local}, {module.matrix}});
        SPAWN(NULL, 1, .parent = sane, .with = {{module.transform, &local}, {module.matrix}});
    }
    STEP();
    const weft_matrix *matrix = weft_peek(world, sane, module.matrix);
    for (int i = 0; i < 16; i++) CHECK(matrix->m[i] == (i % 5 == 0));
}

Test(values, functions_of_numbers_take_every_number, .timeout = 60) {
    for (int i = 0; i < EXTREMES; i++) {
        float x = extremes[i];
        CHECK(isfinite(x) ? fabsf(weft_sin(x)) <= 1 : isnan(weft_sin(x)));
        CHECK(isfinite(x) ? fabsf(weft_cos(x)) <= 1 : isnan(weft_cos(x)));
        CHECK(isnan(x) ? isnan(weft_exp(x)) : weft_exp(x) >= 0);
        CHECK(!isnan(weft_log(x)) == (x >= 0));
        for (int k = 0; k < EXTREMES; k++) {
            CHECK(!isnan(weft_pow(x, extremes[k])) == !isnan(powf(x, extremes[k])));
            CHECK(!isnan(weft_atan2(x, extremes[k])) == !isnan(atan2f(x, extremes[k])));
        }
    }
    const weft_random_key keys[] = {{0}, {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT32_MAX}};
    CHECK(weft_random_bits(keys[0]) != weft_random_bits(keys[1]));
    for (int i = 0; i < 2; i++) {
        CHECK(weft_random_below(keys[i], 0) == 0);
        CHECK(weft_random_below(keys[i], UINT32_MAX) < UINT32_MAX);
        CHECK(weft_random_uniform(keys[i]) < 1 && fabsf(weft_random_normal(keys[i])) <= 7.5F);
        CHECK(weft_random_exponential(keys[i]) <= 28);
    }
    CHECK(weft_isa_resolve((weft_isa)-1) == WEFT_ISA_BASELINE);
    CHECK(weft_status_name((weft_status)-1) != NULL);
}
