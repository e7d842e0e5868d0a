// Saving and loading a world whose types have not changed.
#include "state/saves.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

TestSuite(save, .init = open_twins, .timeout = 120);

static void copy_world(weft_world *to, weft_world *from) {
    weft_blob blob = save_of(from);
    OK(weft_load(to, FROM(blob)));
    weft_blob_free(&blob);
}

Test(save, a_loaded_world_goes_on_as_the_saved_one_does_whatever_it_held_before) {
    OK(full_world_populate(&one, 1, 2500));
    OK(full_world_populate(&two, 9, 300));
    for (uint64_t round = 0; round < 6; round++) {
        for (int i = 0; i < 7; i++) EACH_TWIN(s) OK(full_world_step(s, round + (s == &two)));
        uint64_t observed = two.observed;
        copy_world(two.world, one.world);
        cr_assert_eq(two.observed, observed);
        for (int i = 0; i < 6; i++) {
            cr_assert_eq(weft_world_hash(two.world), weft_world_hash(one.world));
            EACH_TWIN(s) OK(full_world_step(s, 2));
        }
        cr_assert_eq(full_world_checksum(&two), full_world_checksum(&one));
    }
    close_twins();
}

Test(save, keeps_the_ids_to_come_and_the_order_of_iteration) {
    weft_entity e[6];
    e[0] = WEFT_CREATE(one.world, {one.ember});
    e[1] = WEFT_CREATE(one.world, {one.ember}, {one.block});
    OK(weft_destroy(one.world, e[0])); // so its archetype comes second when it fills again
    OK(weft_spawn(one.world, &(weft_spawn_desc){4, .with = {{one.ember}}}, e + 2));
    OK(weft_destroy(one.world, e[4]));
    OK(weft_destroy(one.world, e[2]));
    WEFT_CREATE(two.world, {two.ember});
    copy_world(two.world, one.world);

    weft_entity order[3], next[3];
    cr_assert_eq(weft_query_count(two.world, two.embers), 3);
    for (weft_iter it = weft_query_iter(two.world, two.embers); weft_iter_next(&it);)
        memcpy(order + it.batch.first, it.batch.entities, it.batch.count * sizeof order[0]);
    cr_assert_arr_eq(order, ((weft_entity[]){e[1], e[5], e[3]}), sizeof order);
    OK(weft_spawn(two.world, &(weft_spawn_desc){3}, next));
    cr_assert_arr_eq(next, ((uint64_t[]){5ULL << 32, 3ULL << 32 | 3, 1ULL << 32 | 5}), sizeof next);
    close_twins();
}

Test(save, keeps_a_free_list_that_spans_several_blocks) {
    enum { COUNT = 20000 };
    static weft_entity first[COUNT], second[COUNT];
    OK(weft_spawn(one.world, &(weft_spawn_desc){COUNT}, first));
    for (uint32_t i = 0; i < COUNT; i++) OK(weft_destroy(one.world, first[i * 7919 % COUNT]));
    copy_world(two.world, one.world);
    OK(weft_spawn(two.world, &(weft_spawn_desc){COUNT}, second));
    for (uint32_t i = 0; i < COUNT; i++)
        cr_assert(second[COUNT - 1 - i].id == (3ULL << 32 | i * 7919 % COUNT));
    close_twins();
}

Test(save, gives_the_same_bytes_in_memory_to_a_writer_and_in_a_file) {
    play_twins(6000, 3);
    weft_blob blob = save_of(one.world);
    test_stream stream = {0};
    char path[] = "/tmp/weft-save-XXXXXX";
    close(mkstemp(path));
    OK(weft_save(one.world, &(weft_save_desc){.writer = stream_writer(&stream)}));
    OK(weft_save(one.world, &(weft_save_desc){.path = path}));
    cr_assert_gt(stream.calls, 1);
    cr_assert(stream.size == blob.size && memcmp(stream.data, blob.data, blob.size) == 0);
    FILE *file = fopen(path, "rb");
    memset(stream.data, 0, stream.size);
    cr_assert_eq(fread(stream.data, 1, blob.size + 1, file), blob.size);
    cr_assert_eq(memcmp(stream.data, blob.data, blob.size), 0);
    fclose(file);

    OK(full_world_step(&two, 5));
    OK(weft_load(two.world, &(weft_load_desc){.path = path}));
    unlink(path);
    cr_assert_eq(full_world_checksum(&two), full_world_checksum(&one));
    stream_free(&stream);
    weft_blob_free(&blob);
    close_twins();
}

Test(save, gives_the_same_bytes_at_any_thread_count) {
    full_world_destroy(&two);
    cr_assert(full_world_create(&two, &(weft_world_desc){.threads = 3, WEFT_MODE_EAGER}, false));
    play_twins(2500, 12);
    weft_blob serial = save_of(one.world), spread = save_of(two.world);
    cr_assert(serial.size == spread.size && memcmp(serial.data, spread.data, serial.size) == 0);
    weft_blob_free(&serial);
    weft_blob_free(&spread);
    close_twins();
}

Test(save, leaves_padding_out) {
    weft_blob blobs[2];
    for (int i = 0; i < 2; i++) {
        weft_world *world = open_world();
        weft_component team = WEFT_COMPONENT(
            world, FullTeam,
            .fields = {WEFT_FIELD(FullTeam, side, WEFT_U16), WEFT_FIELD(FullTeam, pace, WEFT_F32)});
        FullTeam *value = weft_edit(world, WEFT_CREATE(world, {team}), team);
        memset((char *)value + sizeof value->side, i, 2);
        blobs[i] = save_of(world);
        weft_world_destroy(world);
    }
    cr_assert_arr_eq(blobs[0].data, blobs[1].data, blobs[0].size);
    for (int i = 0; i < 2; i++) weft_blob_free(&blobs[i]);
    close_twins();
}

Test(save, reads_a_stream_in_pieces_of_any_size_and_no_further_than_its_end) {
    play_twins(100, 3);
    test_stream stream = {0};
    uint64_t sums[2];
    size_t ends[2];
    for (int i = 0; i < 2; i++) {
        OK(full_world_step(&one, 1));
        OK(weft_save(one.world, &(weft_save_desc){.writer = stream_writer(&stream)}));
        sums[i] = full_world_checksum(&one);
        ends[i] = stream.size;
    }
    for (size_t most = 0; most < 3000; most = most * 6 + 1) {
        stream.most = most;
        stream.read = 0;
        for (int i = 0; i < 2; i++) {
            OK(weft_load(two.world, &(weft_load_desc){.reader = stream_reader(&stream)}));
            cr_assert_eq(stream.read, ends[i]);
            cr_assert_eq(full_world_checksum(&two), sums[i]);
        }
    }
    stream_free(&stream);
    close_twins();
}

Test(save, leaves_older_snapshots_good) {
    play_twins(1500, 4);
    for (int i = 0; i < 5; i++) OK(full_world_step(&one, 7));
    uint64_t before = full_world_checksum(&two);
    weft_snapshot earlier = snapshot_of(two.world);
    copy_world(two.world, one.world);
    weft_snapshot later = snapshot_of(two.world);
    OK(weft_snapshot_restore(two.world, earlier));
    cr_assert_eq(full_world_checksum(&two), before);
    OK(weft_snapshot_restore(two.world, later));
    cr_assert_eq(full_world_checksum(&two), full_world_checksum(&one));
    close_twins();
}

Test(save, gives_transient_components_their_defaults) {
    weft_entity entity = WEFT_CREATE(one.world, {one.handle});
    *((FullHandle *)weft_edit(one.world, entity, one.handle))->owner = 77;
    copy_world(one.world, one.world);
    cr_assert_eq(*((const FullHandle *)weft_peek(one.world, entity, one.handle))->owner, 0);
    close_twins();
}

static void init_nothing(void *value, void *user) {
    (void)value, (void)user;
}

static bool copy_pointer(void *to, const void *from, void *user) {
    (void)user;
    memcpy(to, from, sizeof(void *));
    return true;
}

static uint64_t hash_nothing(const void *value, void *user) {
    (void)value, (void)user;
    return 0;
}

Test(save, refuses_values_that_have_any_hook_but_no_serialiser) {
    const weft_hooks hooks[] = {{init_nothing}, {.copy = copy_pointer}, {.hash = hash_nothing}};
    for (int i = 0; i < 3; i++) {
        weft_world *world = open_world();
        weft_component mesh = weft_component_add(
            world, &(weft_component_desc){"Mesh", sizeof(void *), .hooks = hooks[i]});
        weft_query meshes = weft_query_create(world, &(weft_query_desc){{WEFT_WITH(mesh)}});
        weft_blob unused = save_of(world);
        weft_blob_free(&unused);
        test_stream stream = {0};
        weft_save_desc to = {.writer = stream_writer(&stream)};
        weft_entity entity = WEFT_CREATE(world, {mesh});
        REFUSED(weft_save(world, &to), WEFT_ERROR_SCHEMA, "Mesh has hooks");
        REFUSED(weft_export(world, meshes, &to), WEFT_ERROR_SCHEMA, "Mesh has hooks");
        REFUSED(weft_record_start(world, &(weft_record_desc){to}), WEFT_ERROR_SCHEMA, "Mesh");
        OK(weft_destroy(world, entity));
        OK(weft_singleton_set(world, mesh, NULL, 0));
        REFUSED(weft_save(world, &to), WEFT_ERROR_SCHEMA, "Mesh has hooks");
        cr_assert_eq(stream.calls, 0);
        weft_world_destroy(world);
    }
    close_twins();
}

static void count_news(weft_batch *batch) {
    *(uint32_t *)batch->user += weft_batch_messages(batch, 0, sizeof(FullNews)).count;
}

static weft_system add_reader(weft_world *world, const char *name, uint32_t *count) {
    weft_channel news = WEFT_CHANNEL(world, FullNews);
    return weft_system_add(
        world, &(weft_system_desc){name, {WEFT_RECEIVE(news)}, .once = count_news, .user = count});
}

Test(save, matches_systems_by_name_and_starts_new_ones_afresh) {
    weft_world *old = open_world(), *new = open_world();
    uint32_t counts[4] = {0};
    add_reader(old, "gone", counts);
    add_reader(old, "kept", counts);
    OK(weft_system_enable(old, add_reader(old, "off", counts), false));
    OK(weft_send(old, &(weft_message){WEFT_CHANNEL(old, FullNews)}));
    const char *names[] = {"first new", "off", "second new", "kept"};
    for (int i = 0; i < 4; i++) add_reader(new, names[i], &counts[i]);
    copy_world(new, old);
    OK(weft_send(new, &(weft_message){WEFT_CHANNEL(new, FullNews)}));
    OK(weft_step(new, 0));
    cr_assert_arr_eq(counts, ((uint32_t[]){1, 0, 1, 2}), sizeof counts);
    weft_world_destroy(old);
    weft_world_destroy(new);
    close_twins();
}

Test(save, from_a_world_with_longer_ticks_keeps_alpha_in_range_and_the_time_saved_up) {
    weft_world *slow = weft_world_create(&(weft_world_desc){.threads = 1, .fixed_dt = 1});
    weft_world *fast = weft_world_create(&(weft_world_desc){.threads = 1, .fixed_dt = 0.25F});
    OK(weft_step(slow, 0.875F));
    copy_world(fast, slow);
    cr_assert_eq(weft_world_inspect(fast).alpha, 1);
    OK(weft_step(fast, 0));
    cr_assert(weft_world_inspect(fast).tick == 3 && weft_world_inspect(fast).alpha == 0.5F);
    weft_world_destroy(slow);
    weft_world_destroy(fast);
    close_twins();
}

static void idle(weft_batch *batch) {
    (void)batch;
}

Test(save, gives_a_default_to_a_singleton_that_a_saved_system_has_come_to_need) {
    weft_system_add(one.world, &(weft_system_desc){"title", .once = idle});
    weft_system_add(two.world,
                    &(weft_system_desc){"title", {WEFT_READ_SINGLETON(two.label)}, .once = idle});
    OK(weft_singleton_set(two.world, two.label, &(FullLabel){"before"}, 0));
    OK(weft_singleton_set(two.world, two.position, NULL, 0));
    copy_world(two.world, one.world);
    FullLabel label;
    OK(weft_singleton_get(two.world, two.label, &label, 0));
    cr_assert_str_eq(label.text, "nameless");
    REFUSED(weft_singleton_get(two.world, two.position, &(FullPosition){0}, 0), WEFT_ERROR_MISSING,
            "Position");
    close_twins();
}

static void save_and_load(weft_batch *batch) {
    weft_status *statuses = batch->user;
    weft_blob blob = {0};
    statuses[0] = weft_save(batch->world, INTO(blob));
    statuses[1] = weft_load(batch->world, &(weft_load_desc){.data = "", .size = 1});
}

Test(save, refuses_bad_descriptors_and_the_wrong_moment) {
    weft_blob blob = {0}, foreign = {(char[8]){0}, 0, 8};
    REFUSED(weft_save(one.world, NULL), WEFT_ERROR_ARGUMENT, "desc");
    REFUSED(weft_load(one.world, NULL), WEFT_ERROR_ARGUMENT, "desc");
    REFUSED(weft_save(one.world, &(weft_save_desc){0}), WEFT_ERROR_ARGUMENT, "exactly one");
    REFUSED(weft_save(one.world, &(weft_save_desc){"a", &blob}), WEFT_ERROR_ARGUMENT, "exactly");
    REFUSED(weft_save(one.world, INTO(foreign)), WEFT_ERROR_ARGUMENT, "zeroed");
    REFUSED(weft_load(one.world, &(weft_load_desc){0}), WEFT_ERROR_ARGUMENT, "exactly one");
    blob = save_of(one.world);
    REFUSED(weft_load(one.world, FROM(blob, .alias_count = 1)), WEFT_ERROR_ARGUMENT, "alias_list");
    REFUSED(weft_load(one.world, FROM(blob, .aliases = {{"a"}})), WEFT_ERROR_ARGUMENT,
            "from and to");
    REFUSED(weft_load(one.world, FROM(blob, .migrations = {{"a"}})), WEFT_ERROR_ARGUMENT,
            "migrate");
    WEFT_DEFER_CREATE(weft_world_commands(one.world), {one.ember});
    REFUSED(weft_save(one.world, INTO(blob)), WEFT_ERROR_STATE, "weft_flush");
    OK(weft_load(one.world, FROM(blob)));
    OK(weft_flush(one.world));
    cr_assert_eq(weft_world_inspect(one.world).entities, 0);
    weft_blob_free(&blob);

    weft_status statuses[2];
    weft_system_add(one.world, &(weft_system_desc){.exclusive = save_and_load, .user = statuses});
    cr_assert_eq(weft_step(one.world, 0), WEFT_ERROR_STATE);
    cr_assert(statuses[0] == WEFT_ERROR_STATE && statuses[1] == WEFT_ERROR_STATE);
    twin_log.count = 0;
    close_twins();
}
