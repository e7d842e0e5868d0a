// How much memory snapshots take, and how much a restore leaves in the world.
#include "state/saves.h"

#include <string.h>

TestSuite(snapshot_memory, .init = open_twins, .timeout = 120);

enum { RING = 600 };

typedef struct {
    uint8_t cells[1 << 16];
} Map;

static int64_t bytes_of_ring(weft_world *world, uint32_t length, void (*change)(uint32_t step)) {
    int64_t before = twin_heap.live_bytes;
    for (uint32_t i = 0; i < length; i++) {
        snapshot_of(world);
        if (change) change(i);
        OK(weft_step(world, 0.01F));
    }
    return twin_heap.live_bytes - before;
}

Test(snapshot_memory, a_ring_of_a_still_world_takes_about_one_copy) {
    static Map terrain;
    weft_world *world = open_world();
    weft_component map = WEFT_COMPONENT(world, Map), position = WEFT_COMPONENT(world, FullPosition);
    weft_component team = WEFT_COMPONENT(world, int, .kind = WEFT_KIND_SHARED);
    weft_component path = WEFT_COMPONENT(world, float, .kind = WEFT_KIND_BUFFER);
    OK(weft_spawn(world, &(weft_spawn_desc){100000, .with = {{position}}}, NULL));
    for (int i = 0; i < 1000; i++) WEFT_CREATE(world, {team, &i}, {path, &terrain, 400});
    OK(weft_singleton_set(world, map, NULL, 0));
    weft_channel timers = WEFT_CHANNEL(world, FullNews);
    for (int i = 0; i < 3000; i++) OK(weft_post(world, &(weft_message){timers, .step = 9000}));
    OK(weft_step(world, 0));
    OK(weft_outside_add(world, &(weft_outside_desc){"terrain", &terrain, sizeof terrain}));
    int64_t one_copy = bytes_of_ring(world, 1, NULL);
    cr_assert_gt(one_copy, 100000 * (int64_t)sizeof(FullPosition));
    cr_assert_lt(bytes_of_ring(world, RING - 1, NULL), one_copy / 2);
    weft_world_destroy(world);
    close_twins();
}

static weft_world *wide;
static weft_component small;
static weft_entity movers[8 * WEFT_CHUNK_ROWS];

static void write_one(uint32_t step) {
    OK(weft_set(wide, movers[(size_t)step * 997 % 8192], small, &step, sizeof step));
}

Test(snapshot_memory, each_take_adds_only_the_columns_that_were_written) {
    wide = open_world();
    small = WEFT_COMPONENT(wide, uint32_t);
    weft_component large = WEFT_COMPONENT(wide, FullBlock);
    OK(weft_spawn(wide, &(weft_spawn_desc){8192, .with = {{small}, {large}}}, movers));
    bytes_of_ring(wide, 1, write_one);
    int64_t column = WEFT_CHUNK_ROWS * sizeof(uint32_t);
    cr_assert_lt(bytes_of_ring(wide, 100, write_one), 100 * (column + 2048));
    weft_world_destroy(wide);
    close_twins();
}

Test(snapshot_memory, shared_values_outlast_the_snapshot_that_copied_them) {
    play_twins(2500, 4);
    uint64_t sum = full_world_checksum(&two);
    int64_t labels = two.labels;
    weft_snapshot first = snapshot_of(two.world), second = snapshot_of(two.world);
    weft_snapshot third = snapshot_of(two.world);
    cr_assert_eq(two.labels, 2 * labels);
    for (int i = 0; i < 3; i++) {
        OK(full_world_step(&two, 5));
        OK(weft_snapshot_take(two.world, first));
    }
    OK(weft_snapshot_destroy(two.world, second));
    OK(weft_snapshot_restore(two.world, third));
    cr_assert_eq(full_world_checksum(&two), sum);
    close_twins();
}

Test(snapshot_memory, sharing_goes_on_after_the_latest_snapshot_is_destroyed) {
    OK(weft_spawn(one.world, &(weft_spawn_desc){100, .with = {{one.label}}}, NULL));
    snapshot_of(one.world);
    int64_t labels = one.labels;
    OK(weft_snapshot_destroy(one.world, snapshot_of(one.world)));
    snapshot_of(one.world);
    cr_assert_eq(one.labels, labels);
    close_twins();
}

Test(snapshot_memory, outside_state_keeps_its_own_bytes_when_names_come_and_go) {
    int a = 1, b = 2, c = 3;
    OK(weft_outside_add(one.world, &(weft_outside_desc){"b", &b, sizeof b}));
    OK(weft_outside_add(one.world, &(weft_outside_desc){"c", &c, sizeof c}));
    weft_snapshot snapshot = snapshot_of(one.world);
    OK(weft_outside_add(one.world, &(weft_outside_desc){"a", &a, sizeof a}));
    OK(weft_snapshot_take(one.world, snapshot));
    a = b = c = 0;
    OK(weft_snapshot_restore(one.world, snapshot));
    cr_assert(a == 1 && b == 2 && c == 3);
    close_twins();
}

// Destroying a row moves the last one, which has the large buffer, into its place.
Test(snapshot_memory, a_restore_leaves_no_row_with_the_block_of_another_entity) {
    enum { COUNT = 200 };
    static char large[100000];
    weft_entity others[COUNT];
    weft_world *world = open_world();
    weft_component path = WEFT_COMPONENT(world, int, .kind = WEFT_KIND_BUFFER);
    OK(weft_spawn(world, &(weft_spawn_desc){COUNT, .with = {{path, large, 64}}}, others));
    WEFT_CREATE(world, {path, large, sizeof large});
    weft_snapshot snapshot = snapshot_of(world);
    uint64_t hash = weft_world_hash(world);
    int64_t before = twin_heap.live_bytes;
    for (int i = 0; i < COUNT; i++) {
        OK(weft_snapshot_take(world, snapshot));
        if (i % 2)
            OK(weft_destroy(world, others[i]));
        else
            OK(weft_set(world, others[i], path, large, sizeof large));
        OK(weft_snapshot_restore(world, snapshot));
    }
    cr_assert_lt(twin_heap.live_bytes - before, (int64_t)sizeof large);
    cr_assert_eq(fresh_hash_of(world), hash);
    weft_world_destroy(world);
    close_twins();
}
