// Change filters after a load or a restore has reset transient values.
#include "state/saves.h"

#include <string.h>

TestSuite(resets, .init = open_twins, .timeout = 120);

typedef struct {
    uint64_t handle;
} Mesh, Material, Total;

enum { ROWS = 2 * WEFT_CHUNK_ROWS + 100 };

static weft_world *world;
static weft_component mesh, material, total;
static weft_entity entities[ROWS];

static void count_rows(weft_batch *batch) {
    *(uint32_t *)batch->user += batch->count;
}

static void count_in_a_pass(weft_batch *batch) {
    OK(weft_batch_each(batch, &(weft_each_desc){count_rows}));
}

static void open_scene(void) {
    world = open_world();
    mesh = WEFT_COMPONENT(world, Mesh, .transient = true, .enableable = true);
    material = WEFT_COMPONENT(world, Material, .transient = true);
    total = WEFT_COMPONENT(world, Total);
    OK(weft_spawn(world, &(weft_spawn_desc){ROWS, .with = {{mesh}, {material}, {total}}},
                  entities));
}

static void close_scene(void) {
    weft_world_destroy(world);
    close_twins();
}

static weft_system add(uint32_t *rows, weft_system_desc desc) {
    desc.user = rows;
    if (!desc.each && !desc.once && !desc.exclusive) desc.each = count_rows;
    weft_system system = weft_system_add(world, &desc);
    cr_assert(system.id, "%s", twin_log.message);
    return system;
}

#define ADD(rows, ...) add(rows, (weft_system_desc){__VA_ARGS__})

static void step(uint32_t count) {
    while (count-- > 0) OK(weft_step(world, 0));
}

static void reload(void) {
    weft_blob save = save_of(world);
    OK(weft_load(world, FROM(save)));
    weft_blob_free(&save);
}

Test(resets, a_load_wakes_once_each_system_that_writes_only_transient_data_and_no_other) {
    open_scene();
    weft_channel sounds = WEFT_CHANNEL(world, int, .transient = true);
    weft_channel orders = WEFT_CHANNEL(world, float);
    weft_term filter = WEFT_CHANGED(WEFT_READ(mesh));
    uint32_t woken[6] = {0}, asleep[7] = {0};
    ADD(&woken[0], .terms = {WEFT_CHANGED(WEFT_WRITE(mesh)), WEFT_READ(total)});
    ADD(&woken[1], .terms = {filter});
    ADD(&woken[2], .terms = {filter, WEFT_WRITE(material)}, .batch_rows = 256);
    ADD(&woken[3], .terms = {filter, WEFT_POST(sounds)});
    ADD(&woken[4], .terms = {filter}, .once = count_in_a_pass);
    ADD(&woken[5], .terms = {filter}, .every = 3);
    ADD(&asleep[0], .terms = {WEFT_CHANGED(WEFT_READ(total)), WEFT_READ(mesh)});
    ADD(&asleep[1], .terms = {filter, WEFT_WRITE(total)});
    ADD(&asleep[2], .terms = {filter, WEFT_POST(orders)});
    ADD(&asleep[3], .terms = {filter, WEFT_WRITE_SINGLETON(total)}, .once = count_in_a_pass);
    ADD(&asleep[4], .terms = {filter}, .exclusive = count_in_a_pass);
    ADD(&asleep[5], .terms = {filter, WEFT_WRITE_MEMORY(asleep)}, .once = count_in_a_pass);
    ADD(&asleep[6], .terms = {filter, WEFT_WRITE_LOOKUP(material)}, .once = count_in_a_pass);
    step(3);
    memset(woken, 0, sizeof woken);
    memset(asleep, 0, sizeof asleep);
    reload();
    step(7);
    for (int i = 0; i < 6; i++) cr_assert_eq(woken[i], ROWS, "%d saw %u", i, woken[i]);
    for (int i = 0; i < 7; i++) cr_assert_eq(asleep[i], 0, "%d", i);
    close_scene();
}

Test(resets, a_restore_wakes_only_the_chunks_in_which_it_reset_a_value) {
    open_scene();
    uint32_t meshes = 0, materials = 0;
    ADD(&meshes, .terms = {WEFT_CHANGED(WEFT_WRITE(mesh))});
    ADD(&materials, .terms = {WEFT_CHANGED(WEFT_WRITE(material))});
    step(1);
    weft_snapshot start = snapshot_of(world);
    WEFT_CREATE(world, {mesh}, {material}, {total});
    OK(weft_remove(world, entities[5], total));
    step(2);
    meshes = materials = 0;
    OK(weft_snapshot_restore(world, start));
    step(2);
    cr_assert(meshes == 0 && materials == 0);

    OK(weft_remove(world, entities[5], mesh));
    step(20);
    meshes = materials = 0;
    OK(weft_snapshot_restore(world, start));
    step(30);
    cr_assert(meshes == WEFT_CHUNK_ROWS && materials == 0);
    close_scene();
}

static void fill(weft_batch *batch) {
    Mesh *meshes = WEFT_COLUMN(batch, Mesh, 0);
    for (uint32_t i = 0; i < batch->count; i++) meshes[i].handle = batch->entities[i].id;
}

Test(resets, a_value_that_is_reset_is_seen_though_another_restore_moves_it_first) {
    open_scene();
    ADD(NULL, .terms = {WEFT_CHANGED(WEFT_WRITE(mesh))}, .each = fill);
    step(1);
    weft_snapshot first = snapshot_of(world);
    OK(weft_remove(world, entities[5], total));
    step(1);
    weft_snapshot second = snapshot_of(world);
    OK(weft_destroy(world, entities[5]));
    step(1);
    OK(weft_snapshot_restore(world, first));
    OK(weft_snapshot_restore(world, first));
    OK(weft_snapshot_restore(world, second));
    cr_assert_eq(((const Mesh *)weft_peek(world, entities[5], mesh))->handle, 0);
    step(1);
    cr_assert_eq(((const Mesh *)weft_peek(world, entities[5], mesh))->handle, entities[5].id);
    close_scene();
}

Test(resets, what_a_woken_batch_writes_wakes_a_view_that_ran_before_it) {
    open_scene();
    uint32_t early = 0;
    ADD(&early, .terms = {WEFT_CHANGED(WEFT_READ(mesh))});
    ADD(NULL, .terms = {WEFT_CHANGED(WEFT_WRITE(mesh))}, .each = fill);
    step(3);
    early = 0;
    reload();
    step(5);
    cr_assert_eq(early, 2 * ROWS);
    close_scene();
}

static void meddle(weft_batch *batch) {
    count_rows(batch);
    (void)WEFT_DEFER_CREATE(batch->commands, {total});
    (void)weft_defer_set(batch->commands, batch->entities[0], total, &(Total){batch->step}, 0);
    (void)weft_batch_enable(batch, 0, 0, false);
    OK(weft_batch_post(batch, 1, &(weft_message){0}));
}

Test(resets, a_woken_batch_changes_no_state_but_may_post_to_a_transient_channel) {
    open_scene();
    uint32_t rows = 0;
    weft_channel sounds = WEFT_CHANNEL(world, int, .transient = true);
    ADD(&rows, .terms = {WEFT_CHANGED(WEFT_WRITE(mesh)), WEFT_POST(sounds)}, .each = meddle);
    step(2);
    weft_snapshot start = snapshot_of(world);
    OK(weft_set(world, entities[ROWS - 1], mesh, NULL, 0));
    step(1);
    uint64_t straight = weft_world_hash(world);

    weft_channel_info before, after;
    OK(weft_snapshot_restore(world, start));
    reload();
    OK(weft_channel_inspect(world, sounds, &before));
    OK(weft_set(world, entities[ROWS - 1], mesh, NULL, 0));
    rows = 0;
    step(1);
    OK(weft_channel_inspect(world, sounds, &after));
    cr_assert_eq(rows, ROWS - 3);
    cr_assert_eq(after.delivered - before.delivered, 3);
    cr_assert_eq(fresh_hash_of(world), straight);
    close_scene();
}
