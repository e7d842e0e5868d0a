// The model test: random operations on a world and on a naive model of it, which must agree.
//
// Each round picks a few kinds of component, whether they have observers, and whether allocations
// and copies fail now and then. Small rounds check often; large ones fill several whole chunks.
#include "stress/model.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static uint64_t operations, round_began, injected;
static const char *last_operation;

void count_operation(const char *what) {
    operations++;
    last_operation = what;
}

void model_fail(const char *file, int line, const char *what) {
    fprintf(stderr,
            "after %" PRIu64 " operations, %" PRIu64 " of them in this round; the last: %s\n",
            operations, operations - round_began, last_operation);
    stress_fail(file, line, what);
}

weft_status status_of(outcome result) {
    static const weft_status statuses[] = {[DEAD] = WEFT_ERROR_HANDLE,
                                           [LACKING] = WEFT_ERROR_MISSING,
                                           [LOOP] = WEFT_ERROR_CYCLE,
                                           [FULL] = WEFT_ERROR_LIMIT};
    return statuses[result];
}

void tempt_fate(model *m) {
    if (!m->flaky || roll(m, 4)) return;
    uint32_t nth = 1 + roll(m, 1U << roll(m, 5));
    if (roll(m, 3))
        m->heap.fail_call = m->heap.calls + nth;
    else
        m->copies_left = nth;
}

bool was_struck(model *m, weft_status status) {
    bool struck = m->flaky && (status == WEFT_ERROR_CALLBACK ||
                               (status == WEFT_ERROR_MEMORY && m->heap.failures > 0));
    CHECK(!struck || m->copies_left == 0);
    m->heap.fail_call = m->heap.failures = 0;
    m->copies_left = 0;
    CHECK(status == WEFT_OK ? m->log.count == 0 : test_log_take(&m->log, status, ""));
    injected += struck;
    return struck;
}

static uint32_t pick_palette(model *m, uint32_t most) {
    uint32_t palette = 0;
    for (uint32_t left = 2 + roll(m, most - 1); left > 0;) {
        kind of = (kind)roll(m, KINDS);
        if (among(palette, of) || (among(BIT(LARGE) | BIT(DOOM), of) && roll(m, 3))) continue;
        palette |= BIT(of);
        left--;
    }
    return palette;
}

static model *open_round(uint64_t seed, uint32_t population, uint32_t kinds) {
    model *m = calloc(1, sizeof *m);
    CHECK(m);
    m->random = seed;
    m->population = population / 2 + roll(m, population);
    m->palette = pick_palette(m, kinds);
    naive_init(&m->state, (watching)(roll(m, 4) % 3));
    // What an observer's own changes run into is only logged, so the model could not follow it.
    m->flaky = m->state.watching != REACTING && roll(m, 2);
    m->world = weft_world_create(&(weft_world_desc){.threads = roll(m, 8) ? 1 : 3,
                                                    .allocator = test_heap_allocator(&m->heap),
                                                    .logger = test_log_logger(&m->log)});
    CHECK(m->world);
    register_components(m);
    add_channels(m);
    add_systems(m);
    for (uint32_t i = 0; i < SHAPES; i++) make_shape(m, i);
    return m;
}

static void close_round(model *m) {
    check_everything(m);
    while (m->state.living.count > 0)
        naive_change(&m->state, &(change){DESTROY, m->state.living.at[0]});
    weft_world_destroy(m->world);
    weft_blob_free(&m->moments[0].save);
    for (moment *kept = m->moments; kept < m->moments + MOMENTS; kept++) naive_free(&kept->state);
    CHECK(m->observed == m->state.observed && m->log.count == 0);
    CHECK(m->owned == 0 && m->heap.live_blocks == 0);
    naive_free(&m->state);
    stamp_history_free(&m->stamps);
    void *lists[] = {m->holders.at, m->waiting.at, m->provisional.at, m->inbox.at,
                     m->inputs.at,  m->heard.at,   m->read.at,        m->passed.at};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) free(lists[i]);
    free(m);
}

static void change_one(model *m) {
    uint32_t choice = roll(m, 64);
    if (choice < 32)
        change_directly(m);
    else if (choice < 40)
        change_in_place(m);
    else if (choice < 57)
        defer_change(m, weft_world_commands(m->world));
    else if (choice < 60)
        flush(m);
    else
        use_messages(m);
}

static void change_many(model *m) {
    uint32_t choice = roll(m, 32);
    if (choice < 12)
        change_in_bulk(m);
    else if (choice < 20)
        step(m);
    else if (choice < 22)
        loop_over(m, &m->shapes[roll(m, SHAPES)], true);
    else if (choice < 24)
        make_shape(m, roll(m, SHAPES));
    else if (choice < 27)
        keep_moment(m);
    else if (choice < 30)
        return_to_moment(m);
    else
        manage_memory(m);
}

// Single changes come in bursts, some of them empty, between the changes that touch many rows.
static void run_round(uint64_t seed, uint32_t population, uint32_t kinds, uint32_t bursts) {
    round_began = operations;
    model *m = open_round(seed, population, kinds);
    while (bursts-- > 0) {
        for (uint32_t left = roll(m, 1U << roll(m, 7)); left > 0; left--) change_one(m);
        change_many(m);
        if (roll(m, 3) == 0) check_everything(m);
    }
    close_round(m);
}

static void small_world(uint64_t seed) {
    run_round(seed, 40, 12, 150);
}

static void large_world(uint64_t seed) {
    run_round(seed, 4 * WEFT_CHUNK_ROWS, 6, 80);
}

int main(int argc, char **argv) {
    static const stress_scenario scenarios[] = {{"small", small_world, 60},
                                                {"large", large_world, 8}};
    int result = stress_main(scenarios, sizeof scenarios / sizeof *scenarios, argc, argv);
    printf("%" PRIu64 " operations, %" PRIu64 " of them made to fail\n", operations, injected);
    return result;
}
