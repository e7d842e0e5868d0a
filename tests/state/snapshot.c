// What a restore brings back, and what it leaves alone.
#include "state/twins.h"

#include <string.h>

TestSuite(snapshot, .init = open_twins, .timeout = 120);

Test(snapshot, gives_the_same_ids_after_a_restore) {
    play_twins(100, 3);
    weft_entity first[5000], second[5000];
    weft_snapshot start = snapshot_of(two.world);
    OK(weft_spawn(two.world, &(weft_spawn_desc){5000}, first));
    OK(weft_destroy(two.world, first[7]));
    OK(weft_snapshot_restore(two.world, start));
    for (int i = 0; i < 5000; i++) cr_assert_not(weft_alive(two.world, first[i]));
    OK(weft_spawn(two.world, &(weft_spawn_desc){5000}, second));
    cr_assert_arr_eq(first, second, sizeof first);
    close_twins();
}

Test(snapshot, forgets_the_order_in_which_an_abandoned_future_filled_archetypes) {
    weft_snapshot start = snapshot_of(one.world);
    WEFT_CREATE(one.world, {one.ember}, {one.block});
    WEFT_CREATE(one.world, {one.ember});
    cr_assert_eq(weft_query_count(one.world, one.embers), 2);
    OK(weft_snapshot_restore(one.world, start));
    weft_entity first = WEFT_CREATE(one.world, {one.ember});
    WEFT_CREATE(one.world, {one.ember}, {one.block});
    weft_iter it = weft_query_iter(one.world, one.embers);
    cr_assert(weft_iter_next(&it));
    cr_assert_eq(it.batch.entities[0].id, first.id);
    close_twins();
}

Test(snapshot, goes_forward_as_well_as_back_and_outlasts_a_shrink) {
    weft_snapshot empty = snapshot_of(two.world);
    play_twins(2500, 6);
    weft_snapshot full = snapshot_of(two.world);
    OK(weft_snapshot_restore(two.world, empty));
    cr_assert_eq(weft_world_inspect(two.world).entities, 0);
    cr_assert_eq(two.handles, 0);
    OK(weft_world_shrink(two.world));
    OK(weft_snapshot_restore(two.world, full));
    cr_assert_eq(full_world_checksum(&two), full_world_checksum(&one));
    OK(weft_snapshot_destroy(two.world, full));
    for (int i = 0; i < 6; i++) EACH_TWIN(s) OK(full_world_step(s, 2));
    cr_assert_eq(full_world_checksum(&two), full_world_checksum(&one));
    close_twins();
}

static uint64_t *owner_of(weft_entity entity) {
    return ((const FullHandle *)weft_peek(two.world, entity, two.handle))->owner;
}

Test(snapshot, keeps_transient_values_with_survivors_and_makes_new_ones_for_the_revived) {
    weft_entity e[4];
    OK(weft_spawn(two.world, &(weft_spawn_desc){4, .with = {{two.handle}, {two.health}}}, e));
    weft_snapshot start = snapshot_of(two.world);
    cr_assert_eq(two.handles, 4);
    for (int i = 0; i < 4; i++) *owner_of(e[i]) = 10 + i;
    OK(weft_destroy(two.world, e[0]));
    OK(weft_add(two.world, e[1], two.ember));
    OK(weft_remove(two.world, e[2], two.handle));
    WEFT_CREATE(two.world, {two.handle}, {two.health});
    uint64_t observed = two.observed;
    OK(weft_snapshot_restore(two.world, start));
    uint64_t owners[] = {*owner_of(e[0]), *owner_of(e[1]), *owner_of(e[2]), *owner_of(e[3])};
    cr_assert_arr_eq(owners, ((uint64_t[]){0, 11, 0, 13}), sizeof owners);
    cr_assert_eq(two.handles, 4);
    cr_assert_eq(two.observed, observed);
    close_twins();
}

Test(snapshot, keeps_split_and_buffer_transients_too) {
    weft_world *world = two.world;
    weft_component lanes =
        WEFT_COMPONENT(world, FullHealth, .kind = WEFT_KIND_SPLIT, .transient = true,
                       .enableable = true, .fields = {WEFT_FIELD(FullHealth, points, WEFT_I32)});
    weft_component list = WEFT_COMPONENT(world, int, .kind = WEFT_KIND_BUFFER, .transient = true);
    weft_entity e[2];
    OK(weft_spawn(world, &(weft_spawn_desc){2, .with = {{lanes}, {list}}}, e));
    weft_snapshot start = snapshot_of(world);
    OK(WEFT_SET(world, e[1], lanes, &(FullHealth){6}));
    OK(weft_enable(world, e[1], lanes, false));
    OK(weft_set(world, e[1], list, (int[]){1, 2, 3}, 3 * sizeof(int)));
    OK(weft_destroy(world, e[0]));
    OK(weft_snapshot_restore(world, start));
    FullHealth health;
    OK(weft_get(world, e[1], lanes, &health, sizeof health));
    cr_assert_eq(health.points, 6);
    cr_assert(weft_enabled(world, e[1], lanes));
    cr_assert_eq(weft_buffer_peek(world, e[0], list, 0).count, 0);
    cr_assert_eq(((const int *)weft_buffer_peek(world, e[1], list, 0).data)[2], 3);
    close_twins();
}

// How many rows the change filter on Position lets through in one more step.
static uint64_t rows_changed(void) {
    FullCensus before, after;
    OK(weft_singleton_get(one.world, one.census, &before, 0));
    OK(weft_step(one.world, 0));
    OK(weft_singleton_get(one.world, one.census, &after, 0));
    return after.changed - before.changed;
}

Test(snapshot, brings_back_what_change_filters_will_see) {
    weft_entity e = WEFT_CREATE(one.world, {one.position});
    weft_snapshot unseen = snapshot_of(one.world);
    cr_assert_eq(rows_changed(), 1);
    weft_snapshot seen = snapshot_of(one.world);
    OK(weft_set(one.world, e, one.position, NULL, 0));
    OK(weft_snapshot_restore(one.world, seen));
    cr_assert_eq(rows_changed(), 0);
    OK(weft_snapshot_restore(one.world, unseen));
    cr_assert_eq(rows_changed(), 1);
    close_twins();
}

Test(snapshot, leaves_no_tick_of_the_future_in_an_emptied_chunk) {
    weft_snapshot start = snapshot_of(one.world);
    weft_entity e = WEFT_CREATE(one.world, {one.position});
    for (int i = 0; i < 5; i++) OK(weft_step(one.world, 0));
    OK(weft_set(one.world, e, one.position, NULL, 0));
    OK(weft_destroy(one.world, e));
    OK(weft_snapshot_restore(one.world, start));
    WEFT_CREATE(one.world, {one.position});
    cr_assert_eq(rows_changed(), 1);
    cr_assert_eq(rows_changed(), 0);
    close_twins();
}

typedef struct listener {
    uint32_t heard, sum, replayed, starts, stops;
    weft_status change; // tried by the last start or stop
} listener;

static void hear(weft_batch *batch) {
    listener *ear = batch->user;
    weft_messages news = weft_batch_messages(batch, 0, sizeof(FullNews));
    ear->heard += news.count;
    ear->replayed += batch->resimulating;
    for (uint32_t i = 0; i < news.count; i++) ear->sum += ((const FullNews *)news.data)[i].item;
}

static weft_system add_listener(listener *ear, weft_channel channel, uint32_t every) {
    weft_system system = weft_system_add(
        one.world,
        &(weft_system_desc){
            .terms = {WEFT_RECEIVE(channel)}, .once = hear, .user = ear, .every = every});
    cr_assert(system.id);
    return system;
}

Test(snapshot, brings_back_unread_and_waiting_messages) {
    listener ear = {0};
    add_listener(&ear, one.news, 2);
    OK(weft_post(one.world, &(weft_message){one.news, &(FullNews){1}}));
    OK(weft_post(one.world, &(weft_message){one.news, &(FullNews){20}, .step = 4}));
    OK(weft_step(one.world, 0));
    weft_snapshot start = snapshot_of(one.world);
    for (uint32_t round = 1; round <= 2; round++) {
        for (int i = 0; i < 6; i++) OK(weft_step(one.world, 0));
        cr_assert_eq(ear.sum, 21 * round);
        OK(weft_snapshot_restore(one.world, start));
    }
    close_twins();
}

Test(snapshot, leaves_inputs_and_the_inbox_and_marks_steps_that_run_again) {
    listener ear = {0};
    add_listener(&ear, one.news, 1);
    weft_snapshot start = snapshot_of(one.world);
    OK(weft_input_set(one.world, &(weft_message){one.news, &(FullNews){1}, .step = 2}, 0));
    for (int i = 0; i < 2; i++) OK(weft_step(one.world, 0));
    cr_assert(ear.sum == 1 && ear.replayed == 0);
    OK(weft_post(one.world, &(weft_message){one.news, &(FullNews){100}}));
    OK(weft_snapshot_restore(one.world, start));
    for (int i = 0; i < 3; i++) OK(weft_step(one.world, 0));
    cr_assert(ear.sum == 102 && ear.replayed == 2);
    close_twins();
}

static void on_start(weft_world *world, void *user) {
    listener *ear = user;
    ear->starts++;
    ear->change = weft_spawn(world, &(weft_spawn_desc){0}, NULL);
}

static void on_stop(weft_world *world, void *user) {
    (void)world;
    ((listener *)user)->stops++;
}

Test(snapshot, switches_systems_back_and_lets_their_callbacks_only_read) {
    listener ear = {0};
    weft_system system =
        weft_system_add(one.world, &(weft_system_desc){.terms = {WEFT_RECEIVE(one.news)},
                                                       .once = hear,
                                                       .user = &ear,
                                                       .start = on_start,
                                                       .stop = on_stop});
    OK(weft_send(one.world, &(weft_message){one.news}));
    weft_snapshot on = snapshot_of(one.world);
    OK(weft_system_enable(one.world, system, false));
    weft_snapshot off = snapshot_of(one.world);
    OK(weft_snapshot_restore(one.world, on));
    REFUSED(ear.change, WEFT_ERROR_STATE, "may only read");
    OK(weft_step(one.world, 0));
    cr_assert(ear.starts == 2 && ear.stops == 1 && ear.heard == 1);
    OK(weft_snapshot_restore(one.world, off));
    OK(weft_send(one.world, &(weft_message){one.news}));
    OK(weft_step(one.world, 0));
    cr_assert(ear.starts == 2 && ear.stops == 2 && ear.heard == 1);
    close_twins();
}

static void read_late(weft_batch *batch) {
    *(int *)batch->user += WEFT_CONST_SINGLETON(batch, FullHealth, 1)->points * (int)batch->count;
}

Test(snapshot, copes_with_what_was_registered_or_removed_after_the_take) {
    weft_world *world = one.world;
    weft_entity e = WEFT_CREATE(world, {one.position});
    weft_snapshot start = snapshot_of(world);
    uint64_t hash = weft_world_hash(world);

    listener ear = {0};
    int sum = 0;
    weft_component late = WEFT_COMPONENT(world, FullHealth, .defaults = &(FullHealth){7});
    weft_channel channel = WEFT_CHANNEL(world, FullNews);
    add_listener(&ear, channel, 1);
    cr_assert(
        weft_system_add(world, &(weft_system_desc){.terms = {WEFT_CHANGED(WEFT_READ(one.position)),
                                                             WEFT_READ_SINGLETON(late)},
                                                   .each = read_late,
                                                   .user = &sum})
            .id);
    OK(weft_system_remove(world, one.read_news));
    OK(weft_add(world, e, late));
    OK(weft_singleton_set(world, late, &(FullHealth){100}, 0));
    OK(weft_send(world, &(weft_message){channel, &(FullNews){1}}));
    for (int i = 0; i < 3; i++) OK(weft_step(world, 0));
    OK(weft_send(world, &(weft_message){channel, &(FullNews){10}}));

    OK(weft_snapshot_restore(world, start));
    cr_assert_eq(weft_world_hash(world), hash);
    cr_assert_not(weft_has(world, e, late));
    OK(weft_send(world, &(weft_message){channel, &(FullNews){100}}));
    OK(weft_step(world, 0));
    cr_assert_eq(ear.sum, 101);
    cr_assert_eq(sum, 107);
    close_twins();
}

Test(snapshot, is_refused_while_commands_wait_and_a_restore_drops_them) {
    weft_snapshot start = snapshot_of(one.world);
    WEFT_DEFER_CREATE(weft_world_commands(one.world), {one.label, &(FullLabel){"never"}});
    REFUSED(weft_snapshot_take(one.world, start), WEFT_ERROR_STATE, "weft_flush");
    OK(weft_snapshot_restore(one.world, start));
    OK(weft_flush(one.world));
    cr_assert_eq(weft_world_inspect(one.world).entities, 0);
    cr_assert_eq(one.labels, 0);
    close_twins();
}

static void take_in_a_system(weft_batch *batch) {
    (void)weft_snapshot_take(batch->world, *(weft_snapshot *)batch->user);
}

Test(snapshot, refuses_bad_handles_and_calls_from_systems) {
    weft_snapshot empty = weft_snapshot_create(one.world), foreign = snapshot_of(two.world);
    REFUSED(weft_snapshot_restore(one.world, empty), WEFT_ERROR_STATE, "empty");
    REFUSED(weft_snapshot_restore(one.world, foreign), WEFT_ERROR_HANDLE, "another world's");
    REFUSED(weft_snapshot_take(one.world, (weft_snapshot){0}), WEFT_ERROR_HANDLE, "null");
    REFUSED(weft_world_diff(one.world, two.world, NULL), WEFT_ERROR_ARGUMENT, "out");
    weft_system_add(one.world, &(weft_system_desc){.exclusive = take_in_a_system, .user = &empty});
    REFUSED(weft_step(one.world, 0), WEFT_ERROR_STATE, "between steps");
    OK(weft_snapshot_destroy(one.world, empty));
    REFUSED(weft_snapshot_destroy(one.world, empty), WEFT_ERROR_HANDLE, "destroyed");
    close_twins();
}

Test(snapshot, copies_only_the_columns_that_differ) {
    static weft_entity e[3 * WEFT_CHUNK_ROWS];
    enum { PLENTY = 1000000 };
    OK(weft_spawn(one.world,
                  &(weft_spawn_desc){3 * WEFT_CHUNK_ROWS, .with = {{one.label}, {one.block}}}, e));
    weft_snapshot a = snapshot_of(one.world), b = snapshot_of(one.world);
    one.copies_left = PLENTY;
    OK(weft_set(one.world, e[0], one.block, NULL, 0));
    OK(weft_set(one.world, e[2000], one.label, NULL, 0));
    OK(weft_snapshot_take(one.world, b));
    cr_assert_eq(PLENTY - one.copies_left, WEFT_CHUNK_ROWS);
    OK(weft_snapshot_restore(one.world, a));
    OK(weft_snapshot_take(one.world, a));
    OK(weft_snapshot_restore(one.world, a));
    cr_assert_eq(PLENTY - one.copies_left, 2 * WEFT_CHUNK_ROWS);
    close_twins();
}

Test(snapshot, copies_a_world_that_is_larger_than_the_cache) {
    enum { COUNT = 150003 };
    static weft_entity e[COUNT];
    OK(weft_spawn(two.world, &(weft_spawn_desc){COUNT, .with = {{two.block}, {two.velocity}}}, e));
    for (uint32_t i = 0; i < COUNT; i++)
        ((FullBlock *)weft_edit(two.world, e[i], two.block))->words[i % 32] = i;
    uint64_t hash = weft_world_hash(two.world);
    weft_snapshot start = snapshot_of(two.world);
    OK(weft_bulk_destroy(two.world, two.everyone));
    OK(weft_world_shrink(two.world));
    OK(weft_snapshot_restore(two.world, start));
    cr_assert_eq(weft_world_hash(two.world), hash);
    cr_assert_eq(((const FullBlock *)weft_peek(two.world, e[COUNT - 1], two.block))->words[18],
                 COUNT - 1);
    close_twins();
}

Test(snapshot, allocates_nothing_in_the_steady_state) {
    enum { RING = 4 };
    play_twins(2500, 8);
    weft_snapshot ring[RING];
    for (int i = 0; i < RING; i++) ring[i] = snapshot_of(one.world);
    weft_entity kept = WEFT_CREATE(one.world, {one.trail}, {one.label});
    OK(weft_set(one.world, kept, one.trail, (FullTrail[40]){0}, 40 * sizeof(FullTrail)));
    OK(weft_system_enable(one.world, one.suffer, false)); // a revived heap buffer needs a block
    uint64_t allocations = 0;
    for (int round = 0; round < 16; round++) {
        if (round == 8) allocations = 0;
        for (int i = 0; i < RING; i++) {
            allocations -= twin_heap.calls;
            OK(weft_snapshot_take(one.world, ring[i]));
            allocations += twin_heap.calls;
            OK(weft_spawn(one.world, &(weft_spawn_desc){700, .with = {{one.ember}, {one.handle}}},
                          NULL));
            OK(weft_set(one.world, kept, one.trail, (FullTrail[40]){0}, i * sizeof(FullTrail)));
            OK(weft_step(one.world, 1.0F / 60));
        }
        allocations -= twin_heap.calls;
        OK(weft_snapshot_restore(one.world, ring[0]));
        allocations += twin_heap.calls;
    }
    cr_assert_eq(allocations, 0);
    close_twins();
}
