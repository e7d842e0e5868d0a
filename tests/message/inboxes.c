// Sorting inboxes: every size and spread of traffic, and what the sorting costs.
#include "message/bus.h"
#include "message/numbers.h"

enum { ROWS = 9000, MOST_BYTES = 40 };

/// Message `i` goes to row `first + i * STRIDE % span`, and its bytes count up from `i`.
typedef struct traffic {
    uint32_t count, first, span;
    size_t size;
    _Atomic uint32_t read;
} traffic;

enum { STRIDE = 7919 }; // a prime, so the first `span` messages go to different rows

static weft_entity rows[ROWS];
static uint32_t first_message[ROWS]; // of each row, as if the traffic had no end

static void post_traffic(weft_batch *batch) {
    const traffic *sent = batch->user;
    uint8_t bytes[MOST_BYTES];
    for (uint32_t i = 0; i < sent->count; i++) {
        for (uint32_t k = 0; k < sent->size; k++) bytes[k] = (uint8_t)(i / sent->span + i + k);
        weft_entity to = rows[sent->first + i * STRIDE % sent->span];
        OK(weft_batch_post(batch, 0, &(weft_message){.data = bytes, .target = to}));
    }
}

static uint32_t check_row(weft_batch *batch, const traffic *sent, uint32_t row, uint32_t number) {
    weft_span inbox = weft_batch_span(batch, 0, row, sent->size);
    const uint8_t *bytes = inbox.data;
    uint32_t count = 0;
    for (uint64_t i = first_message[number]; i < sent->count; i += sent->span) {
        CHECK(count++ < inbox.count);
        for (uint32_t k = 0; k < sent->size; k++)
            CHECK(*bytes++ == (uint8_t)(i / sent->span + i + k));
    }
    CHECK(count == inbox.count);
    return count;
}

// Goes through the rows forward, backward, and from one recipient to the next.
static void check_inboxes(weft_batch *batch) {
    traffic *sent = batch->user;
    const Position *at = WEFT_CONST_COLUMN(batch, Position, 1);
    uint32_t total = 0, next = batch->count;
    for (uint32_t row = 0; row < batch->count; row++)
        total += check_row(batch, sent, row, (uint32_t)at[row].x);
    for (uint32_t row = batch->count; row-- > 0;) {
        if (check_row(batch, sent, row, (uint32_t)at[row].x) > 0) next = row;
        CHECK(weft_batch_next_recipient(batch, 0, row) == next);
    }
    sent->read += total;
    for (; next < batch->count; next = weft_batch_next_recipient(batch, 0, next + 1))
        total -= check_row(batch, sent, next, (uint32_t)at[next].x);
    CHECK(total == 0);
}

static weft_channel open_traffic(traffic *sent, const char *name) {
    weft_channel channel =
        weft_channel_add(world, &(weft_channel_desc){name, sent->size, 1, .capacity = sent->count});
    memset(first_message, 0xFF, sizeof first_message);
    for (uint32_t i = 0; i < sent->span; i++)
        first_message[sent->first + i * STRIDE % sent->span] = i;
    return channel;
}

#define POSTER(channel, sent)                                                                      \
    SYSTEM(.terms = {WEFT_POST(channel)}, .once = post_traffic, .user = (sent),                    \
           .phase = WEFT_PHASE_EARLY)
#define CHECKER(channel, sent, ...)                                                                \
    SYSTEM(.terms = {WEFT_INBOX(channel), WEFT_READ(position)}, .each = check_inboxes,             \
           .user = (sent), __VA_ARGS__)

static void try_traffic(traffic *sent, const char *name, uint32_t batch_rows) {
    weft_channel channel = open_traffic(sent, name);
    weft_system systems[] = {POSTER(channel, sent),
                             CHECKER(channel, sent, .batch_rows = batch_rows)};
    STEP();
    CHECK(sent->read == sent->count);
    for (uint32_t i = 0; i < COUNT_OF(systems); i++) OK(weft_system_remove(world, systems[i]));
}

// Every fifth row is in another archetype, so rows and locations have different orders.
static void spawn_rows(void) {
    spawn_numbered(rows, ROWS, (weft_value){0});
    for (uint32_t i = 0; i < ROWS; i += 5) OK(weft_add(world, rows[i], frozen));
}

MODE_TEST(inboxes, payloads_of_any_size_are_sorted) {
    static const size_t sizes[] = {0, 1, 4, 6, 8, 12, 16, MOST_BYTES};
    spawn_rows();
    for (uint32_t i = 0; i < COUNT_OF(sizes); i++)
        try_traffic(&(traffic){10000, 0, ROWS, sizes[i]}, (char[]){(char)('a' + i), 0}, 0);
}

MODE_TEST(inboxes, traffic_may_be_sparse_or_all_for_a_few_rows) {
    static const uint32_t shapes[][3] = {{1, ROWS - 1, 1}, {30, 0, ROWS},   {200, 0, ROWS},
                                         {900, 0, ROWS},   {3000, 4321, 1}, {3000, 1270, 20}};
    spawn_rows();
    for (uint32_t i = 0; i < COUNT_OF(shapes); i++)
        try_traffic(&(traffic){shapes[i][0], shapes[i][1], shapes[i][2], 4},
                    (char[]){(char)('a' + i), 0}, i % 2 ? 100 : 0);
}

static uint64_t sorts(void) {
    return world->bus->channels.items[0]->sorts;
}

static bool never(weft_batch *batch) {
    (void)batch;
    return false;
}

MODE_TEST(inboxes, readers_share_one_sort_within_a_phase_and_across_phases) {
    traffic sent = {2000, 0, ROWS, 8};
    spawn_rows();
    weft_channel channel = open_traffic(&sent, "traffic");
    POSTER(channel, &sent);
    for (uint32_t i = 0; i < 4; i++) CHECKER(channel, &sent, .batch_rows = 200 * i);
    CHECKER(channel, &sent, .phase = WEFT_PHASE_LATE);
    for (uint32_t step = 1; step <= 3; step++) {
        STEP();
        CHECK(sent.read == 5 * sent.count * step && sorts() == step);
    }
}

MODE_TEST(inboxes, nothing_is_sorted_for_a_reader_that_declines_or_has_no_rows) {
    traffic sent = {2000, 0, ROWS, 8};
    spawn_rows();
    weft_channel channel = open_traffic(&sent, "traffic");
    POSTER(channel, &sent);
    CHECKER(channel, &sent, .condition = never);
    SYSTEM(.terms = {WEFT_INBOX(channel), WEFT_READ(health)}, .each = check_inboxes);
    STEP();
    CHECK(sorts() == 0);
}

static void thaw_rows(weft_batch *batch) {
    for (uint32_t i = 0; i < ROWS; i += 10) OK(weft_remove(batch->world, rows[i], frozen));
}

MODE_TEST(inboxes, a_reader_after_rows_have_moved_gets_a_sort_of_its_own) {
    traffic sent = {2000, 0, ROWS, 8};
    spawn_rows();
    weft_channel channel = open_traffic(&sent, "traffic");
    POSTER(channel, &sent);
    CHECKER(channel, &sent, .name = "before");
    SYSTEM(.exclusive = thaw_rows);
    CHECKER(channel, &sent, .name = "after");
    STEP();
    CHECK(sent.read == 2 * sent.count && sorts() == 2);
}

static void read_five_inboxes(weft_batch *batch) {
    for (uint32_t row = 0; row < batch->count; row++)
        for (uint32_t term = 0; term < 5; term++) {
            weft_span inbox = weft_batch_span(batch, term, row, sizeof term);
            CHECK(inbox.count == (row % 5 == term));
            if (inbox.count) note("%u", *(const uint32_t *)inbox.data);
        }
}

MODE_TEST(inboxes, a_system_may_read_many_in_turn) {
    weft_system_desc desc = {.terms = {[5] = WEFT_WITH(position)}, .each = read_five_inboxes};
    spawn_numbered(rows, 10, (weft_value){0});
    for (uint32_t i = 0; i < 10; i++) {
        weft_channel channel = weft_channel_add(
            world, &(weft_channel_desc){(char[]){(char)('a' + i % 5), 0}, sizeof i});
        desc.terms[i % 5] = WEFT_INBOX(channel);
        OK(weft_post(world, &(weft_message){channel, &i, .target = rows[i]}));
    }
    added(weft_system_add(world, &desc));
    STEP();
    TRACED("0123456789");
}

WORLD_TEST(inboxes, steady_traffic_allocates_nothing_and_a_shrink_frees_its_memory) {
    traffic sent = {20000, 0, ROWS, 8};
    spawn_rows();
    weft_channel channel = open_traffic(&sent, "traffic");
    POSTER(channel, &sent);
    CHECKER(channel, &sent, .every = 1);
    int64_t before = heap.live_bytes;
    for (uint32_t i = 0; i < 3; i++) STEP();
    uint64_t calls = heap.calls;
    for (uint32_t i = 0; i < 3; i++) STEP();
    CHECK(heap.calls == calls && heap.live_bytes > before + sent.count);
    OK(weft_world_shrink(world));
    CHECK(heap.live_bytes < before + sent.count);
}

// Systems that run out of memory do not run, and so keep their messages for the next step.
MODE_TEST(inboxes, any_allocation_of_a_sort_may_fail_and_the_next_step_makes_up_for_it) {
    traffic sent = {3000, 0, ROWS, 8};
    spawn_rows();
    weft_channel channel = open_traffic(&sent, "traffic");
    POSTER(channel, &sent);
    CHECKER(channel, &sent, .phase = WEFT_PHASE_LATE);
    const weft_tick_desc post = {1, {WEFT_PHASE_EARLY}}, read = {1, {WEFT_PHASE_LATE}};
    for (uint32_t nth = 1;; nth++) {
        sent.read = 0;
        OK(weft_tick(world, &post));
        OK(weft_world_shrink(world));
        heap.failures = 0;
        heap.fail_call = heap.calls + nth;
        weft_status status = weft_tick(world, &read);
        heap.fail_call = 0;
        if (heap.failures == 0) {
            CHECK(status == WEFT_OK && sent.read == sent.count && nth > 3);
            return;
        }
        CHECK(status == WEFT_ERROR_MEMORY && sent.read == 0);
        expect_last_logged(WEFT_ERROR_MEMORY, "out of memory");
        OK(weft_tick(world, &read));
        CHECK(sent.read == sent.count);
    }
}
