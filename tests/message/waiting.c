// Many waiting messages and many inputs: their order, against plain lists.
#include "message/bus.h"
#include "message/numbers.h"

#include <weft/snapshot.h>

enum { MOST = 6000 };

static int32_t heard[MOST];
static uint32_t heard_count;

static void hear(weft_world *in, const weft_message *message, void *user) {
    (void)in, (void)user;
    CHECK(heard_count < MOST);
    heard[heard_count++] = *(const int32_t *)message->data;
}

static void read_all(weft_batch *batch) {
    weft_messages unread = weft_batch_messages(batch, 0, sizeof(int32_t));
    for (uint32_t i = 0; i < unread.count; i++)
        hear(world, &(weft_message){.data = (const int32_t *)unread.data + i}, NULL);
}

static uint32_t scramble(uint32_t number) {
    return number * 2654435761U >> 12;
}

typedef struct timer {
    int32_t number;
    uint64_t step;
} timer;

// Each step adds timers, and must deliver the earliest posted of those that are due.
static void run_timers(uint32_t budget) {
    static timer list[MOST];
    uint32_t count = 0, posted = 0;
    OPEN_NUMBERS(.budget = budget);
    for (uint32_t step = 1; step <= 120; step++) {
        for (uint32_t left = step == 1 ? 4200 : step < 60 ? 25 : 0; left > 0; left--, posted++) {
            list[count] = (timer){(int32_t)posted, step + scramble(posted) % 40};
            OK(weft_post(world, NUMBER(list[count].number, .step = list[count].step)));
            count++;
        }
        heard_count = 0;
        STEP();
        uint32_t kept = 0, due = 0;
        for (uint32_t i = 0; i < count; i++) {
            if (list[i].step > step || (budget && due == budget))
                list[kept++] = list[i];
            else
                CHECK(due < heard_count && heard[due++] == list[i].number);
        }
        count = kept;
        CHECK(due == heard_count && numbers_info().waiting == count);
        if (step % 50 == 0) CHECK(weft_world_hash(world)); // which closes the gaps
    }
    CHECK(count == 0);
}

WORLD_TEST(waiting, the_due_ones_come_in_the_order_of_posting) {
    OPEN_NUMBERS(.budget = 0);
    SYSTEM(.terms = {WEFT_RECEIVE(numbers)}, .once = read_all);
    run_timers(0);
}

WORLD_TEST(waiting, one_that_falls_due_goes_ahead_of_later_posts_that_wait_for_budget) {
    listen_with((weft_channel){0}, hear, NULL);
    run_timers(70);
}

static uint64_t hash_after_two_steps(bool with_early_ones) {
    fixture_open();
    OPEN_NUMBERS(.budget = 0);
    for (int32_t i = 0; i < 100; i++) {
        if (with_early_ones) OK(weft_post(world, NUMBER(-i, .step = 2)));
        OK(weft_post(world, NUMBER(i, .step = i == 50 ? UINT64_MAX : 200 - (uint64_t)i)));
    }
    STEP();
    STEP();
    weft_snapshot snapshot = weft_snapshot_create(world);
    OK(weft_snapshot_take(world, snapshot));
    uint64_t hash = weft_world_hash(world);
    OK(weft_tick(world, &(weft_tick_desc){.count = 200}));
    CHECK(numbers_info().waiting == 1);
    OK(weft_snapshot_restore(world, snapshot));
    CHECK(numbers_info().waiting == 100 && weft_world_hash(world) == hash);
    OK(weft_tick(world, &(weft_tick_desc){.count = 148}));
    CHECK(numbers_info().waiting == 51);
    hash = weft_world_hash(world);
    fixture_close();
    return hash;
}

Test(waiting, those_that_have_gone_leave_no_trace_in_hashes_and_snapshots, .timeout = 60) {
    CHECK(hash_after_two_steps(true) == hash_after_two_steps(false));
}

WORLD_TEST(waiting, a_step_neither_moves_nor_reads_those_that_are_far_from_due) {
    OPEN_NUMBERS(.budget = 0);
    for (int32_t i = 0; i < MOST; i++) OK(weft_post(world, NUMBER(i, .step = i == 7 ? 2 : 99)));
    STEP();
    // A step that looked at the last message would find it due, and deliver it.
    const wf_queue *queue = &world->bus->channels.items[0]->waiting.queue;
    queue->steps.items[MOST - 1] = 0;
    STEP();
    CHECK(numbers_info().delivered == 1 && queue->steps.items[MOST - 1] == 0);
    CHECK(((const int32_t *)queue->payloads.data)[8] == 8);
    queue->steps.items[MOST - 1] = 99;
}

WORLD_TEST(inputs, many_keys_and_steps_may_be_set_in_any_order) {
    enum { STEPS = 3, KEYS = MOST / STEPS, STRIDE = 3571 };
    OPEN_NUMBERS(.capacity = MOST);
    listen_with(numbers, hear, NULL);
    for (int32_t round = 0; round < 2; round++) // the second replaces the first
        for (uint32_t i = 0; i < MOST; i++) {
            uint32_t place = i * STRIDE % MOST;
            OK(weft_input_set(world, NUMBER((int32_t)place * round, .step = 1 + place / KEYS),
                              (uint64_t)(place % KEYS) << 50));
        }
    FAILS(weft_input_set(world, NUMBER(0, .step = 9), 0), WEFT_ERROR_LIMIT, "keeps 6000 inputs");
    OK(weft_input_forget(world, 2));
    OK(weft_input_set(world, NUMBER(0, .step = UINT64_MAX), 0));
    heard_count = 0;
    OK(weft_tick(world, &(weft_tick_desc){.count = STEPS + 1}));
    CHECK(heard_count == MOST - KEYS);
    for (uint32_t i = 0; i < heard_count; i++) CHECK(heard[i] == (int32_t)(KEYS + i));
}
