// Inputs that are keyed by tick, and setting the clock.
#include "schedule/modes.h"

typedef struct {
    int32_t amount;
} Push;

static weft_channel pushes;

static void take_pushes(weft_batch *batch) {
    weft_messages got = weft_batch_messages(batch, 0, sizeof(Push));
    for (uint32_t i = 0; i < got.count; i++) {
        int32_t amount = ((const Push *)got.data)[i].amount;
        WEFT_SINGLETON(batch, Health, 1)->points += amount * (int32_t)batch->tick;
        note("%d@%d ", amount, (int)batch->tick);
    }
}

static void set_up(void) {
    pushes = WEFT_CHANNEL(world, Push);
    SYSTEM(.terms = {WEFT_RECEIVE(pushes), WEFT_WRITE_SINGLETON(health)}, .once = take_pushes,
           .phase = WEFT_PHASE_FIXED);
    forget_trace();
}

static void push(int32_t amount, uint64_t tick, uint64_t key) {
    OK(weft_tick_input_set(world, &(weft_message){pushes, &(Push){amount}}, tick, key));
}

static void run_ticks(float ticks_a_step, int steps) {
    while (steps-- > 0) OK(weft_step(world, ticks_a_step * weft_world_inspect(world).fixed_dt));
}

MODE_TEST(tick_inputs, reach_their_tick_at_any_frame_rate_and_again_after_a_restore) {
    set_up();
    push(5, 3, 2);
    push(4, 3, 1);
    push(9, 1, 0);
    push(7, 4, 0);
    weft_snapshot start = weft_snapshot_create(world);
    OK(weft_snapshot_take(world, start));
    run_ticks(0.25F, 16);
    TRACED("9@1 4@3 5@3 7@4 ");
    OK(weft_snapshot_restore(world, start));
    push(6, 3, 2);
    run_ticks(3, 1);
    TRACED("9@1 4@3 6@3 ");
    OK(weft_snapshot_restore(world, start));
    OK(weft_tick_input_forget(world, 4));
    OK(weft_input_forget(world, 100));
    OK(weft_tick(world, &(weft_tick_desc){.count = 5}));
    TRACED("7@4 ");
}

WORLD_TEST(tick_inputs, need_a_tick_and_no_step) {
    set_up();
    FAILS(weft_tick_input_set(world, &(weft_message){pushes}, 0, 0), WEFT_ERROR_ARGUMENT,
          "needs a tick");
    FAILS(weft_tick_input_set(world, &(weft_message){pushes, .step = 1}, 1, 0), WEFT_ERROR_ARGUMENT,
          "step must be zero");
}

WORLD_TEST(tick_inputs, and_a_set_clock_are_replayed_from_a_journal) {
    set_up();
    weft_blob journal = {0};
    OK(weft_record_start(world, &(weft_record_desc){{.blob = &journal}, 1}));
    push(2, 2, 0);
    run_ticks(3, 1);
    OK(weft_clock_set(world,
                      &(weft_clock_desc){.step = 500, .tick = 1000, .time = 9, .alpha = 0.5F}));
    weft_world_info info = weft_world_inspect(world);
    CHECK(info.step == 500 && info.tick == 1000 && info.time == 9 && info.alpha == 0.5F);
    push(3, 1001, 0);
    run_ticks(0.5F, 1);
    OK(weft_record_stop(world));
    TRACED("2@2 3@1001 ");
    uint64_t hash = weft_world_hash(world);
    OK(weft_tick_input_forget(world, UINT64_MAX));
    OK(weft_replay_start(world, &(weft_load_desc){.data = journal.data, .size = journal.size},
                         NULL));
    OK(weft_replay_step(world, UINT64_MAX, NULL));
    TRACED("2@2 3@1001 ");
    CHECK(weft_world_hash(world) == hash);
    weft_blob_free(&journal);
}

static void note_dt(weft_batch *batch) {
    note("%g%s ", (double)batch->dt, batch->resimulating ? " again" : "");
}

WORLD_TEST(clock, keeps_the_time_since_a_system_ran_and_refuses_nonsense) {
    forget_trace();
    SYSTEM(.once = note_dt, .every = 2, .dt_since_last_run = true);
    OK(weft_clock_set(world, &(weft_clock_desc){.step = 10, .time = 50}));
    OK(weft_step(world, 1));
    OK(weft_clock_set(world, &(weft_clock_desc){.step = 3, .time = 20}));
    OK(weft_step(world, 2));
    TRACED("3 ");
    FAILS(weft_clock_set(world, &(weft_clock_desc){.tick = UINT64_MAX}), WEFT_ERROR_LIMIT, "2^62");
    FAILS(weft_clock_set(world, &(weft_clock_desc){.time = -1}), WEFT_ERROR_ARGUMENT, "the time");
    FAILS(weft_clock_set(world, &(weft_clock_desc){.alpha = 1}), WEFT_ERROR_ARGUMENT, "alpha");
    CHECK(weft_world_inspect(world).step == 4);
}
