// The time since a system last ran, and a dt that snaps to the tick: in steps, snapshots, saves and
// journals.
#include "schedule/modes.h"

#include <math.h>
#include <weft/journal.h>
#include <weft/snapshot.h>

static void note_dt(weft_batch *batch) {
    note("%g ", (double)batch->dt);
}

static void steps(uint32_t count, float dt) {
    while (count-- > 0) OK(weft_step(world, dt));
}

MODE_TEST(elapsed, a_system_that_skips_steps_gets_their_time_if_it_asks) {
    CHECK(WEFT_CREATE(world, {position}).id);
    steps(1, 100);
    SYSTEM("asks", {TRACING}, .each = note_dt, .every = 3, .dt_since_last_run = true);
    SYSTEM("does not", {TRACING}, .once = note_dt, .every = 3);
    for (uint32_t i = 1; i <= 5; i++) steps(1, (float)i / 64);
    TRACED("0.046875 0.03125 0.1875 0.078125 ");
}

MODE_TEST(elapsed, in_a_fixed_phase_it_is_whole_ticks) {
    SYSTEM(.once = note_dt, .every = 6, .phase = WEFT_PHASE_FIXED, .dt_since_last_run = true);
    steps(10, 0.021F);
    TRACED("0.1 0.1 ");
}

static bool an_eighth_has_passed(weft_batch *batch) {
    return batch->dt >= 0.125F;
}

static weft_system add_sleeper(void) {
    return SYSTEM("sleeper", .once = note_dt, .condition = an_eighth_has_passed,
                  .dt_since_last_run = true);
}

MODE_TEST(elapsed, a_condition_sees_it_and_time_while_disabled_does_not_count) {
    weft_system sleeper = add_sleeper();
    steps(7, 3.0F / 64);
    TRACED("0.140625 0.140625 ");
    OK(weft_system_enable(world, sleeper, false));
    steps(20, 0.0625F);
    OK(weft_system_enable(world, sleeper, true));
    steps(2, 0.0625F);
    TRACED("0.125 ");
}

WORLD_TEST(elapsed, it_is_restored_and_loaded) {
    add_sleeper();
    steps(3, 0.0625F);
    weft_snapshot snapshot = weft_snapshot_create(world);
    weft_blob save = {0};
    OK(weft_snapshot_take(world, snapshot));
    OK(weft_save(world, &(weft_save_desc){.blob = &save}));
    steps(1, 0.09375F);
    OK(weft_snapshot_restore(world, snapshot));
    steps(1, 0.09375F);
    OK(weft_load(world, &(weft_load_desc){.data = save.data, .size = save.size}));
    steps(1, 0.09375F);
    TRACED("0.125 0.15625 0.15625 0.15625 ");
    weft_blob_free(&save);
}

WORLD_TEST(elapsed, it_counts_from_the_load_of_a_save_that_lacks_it) {
    weft_system plain = SYSTEM("sleeper", .once = note_dt, .every = 1000);
    steps(50, 0.0625F);
    weft_blob save = {0};
    OK(weft_save(world, &(weft_save_desc){.blob = &save}));
    uint64_t hash = weft_world_hash(world);
    OK(weft_system_remove(world, plain));
    add_sleeper();
    steps(1, 0.0625F);
    OK(weft_load(world, &(weft_load_desc){.data = save.data, .size = save.size}));
    CHECK(weft_world_hash(world) == hash);
    steps(2, 0.0625F);
    TRACED("0.125 ");
    weft_blob_free(&save);
}

static void reopen(float snap_seconds) {
    weft_world_desc desc = fixture_desc();
    desc.snap_seconds = snap_seconds;
    weft_world_destroy(world);
    world = weft_world_create(&desc);
}

static float jitter(uint32_t frame) {
    return (frame % 4 < 2 ? -1e-4F : 1e-4F) * (frame % 2 ? 1 : -1);
}

// How many of 600 frames at this rate ran another number of ticks than their share.
static uint32_t uneven_frames(float ticks_per_frame) {
    uint32_t uneven = 0;
    for (uint32_t frame = 1; frame <= 600; frame++) {
        OK(weft_step(world, ticks_per_frame / 60 + jitter(frame)));
        uneven += weft_world_inspect(world).tick != (uint64_t)((float)frame * ticks_per_frame);
    }
    return uneven;
}

WORLD_TEST(snap, frames_near_a_multiple_or_a_fraction_of_the_tick_run_evenly) {
    CHECK(uneven_frames(1) > 100);
    static const float rates[] = {1, 2, 0.5F, 0.25F};
    for (uint32_t i = 0; i < COUNT_OF(rates); i++) {
        reopen(2e-4F);
        CHECK(uneven_frames(rates[i]) == 0);
    }
}

WORLD_TEST(snap, any_other_dt_is_left_alone) {
    reopen(2e-4F);
    SYSTEM(.once = note_dt);
    static const float dts[] = {0, 1e-4F, 0.0167F, 0.017F, 1.0F / 144};
    for (uint32_t i = 0; i < COUNT_OF(dts); i++) OK(weft_step(world, dts[i]));
    TRACED("0 0.0001 0.0166667 0.017 0.00694444 ");
}

WORLD_TEST(snap, a_negative_or_non_finite_tolerance_is_refused) {
    static const float bad[] = {-1, NAN, INFINITY};
    for (uint32_t i = 0; i < COUNT_OF(bad); i++) {
        reopen(bad[i]);
        CHECK(!world);
        LOGGED(WEFT_ERROR_ARGUMENT, "snap_seconds");
    }
}

WORLD_TEST(snap, a_journal_replays_snapped_steps_and_elapsed_time_in_any_world) {
    reopen(2e-4F);
    add_sleeper();
    steps(5, 0.0168F);
    weft_blob journal = {0};
    OK(weft_record_start(world, &(weft_record_desc){.to = {.blob = &journal}, .hash_every = 1}));
    steps(4, 0.0168F);
    OK(weft_record_stop(world));
    TRACED("0.133333 ");
    reopen(0);
    add_sleeper();
    weft_replay_info info;
    OK(weft_replay_start(world, &(weft_load_desc){.data = journal.data, .size = journal.size},
                         NULL));
    OK(weft_replay_step(world, UINT64_MAX, &info));
    CHECK(info.played == 4 && info.checked >= 4 && weft_world_inspect(world).tick == 9);
    TRACED("0.133333 ");
    weft_blob_free(&journal);
}
