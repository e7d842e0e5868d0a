// The model test: random operations on a world and on a naive model of it, which must agree.
//
// Each round picks a few kinds of component, whether they have observers, and whether allocations
// and copies fail now and then. Small rounds check often; large ones fill several whole chunks;
// playback rounds do little else than record and play long stretches of commands.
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

// What the rounds of one scenario have in common.
typedef struct setting {
    uint32_t population, most_kinds, longest_stretch;
    bool fences;       // see model_commands.c
    uint32_t threaded; // of eight rounds, how many have several threads
} setting;

static uint32_t pick_palette(model *m, uint32_t most) {
    uint32_t palette = 0, banned = m->fences ? 0 : BUFFERS | HOOKED;
    for (uint32_t left = 2 + roll(m, most - 1); left > 0;) {
        kind of = (kind)roll(m, KINDS);
        if (among(palette | banned, of) || (among(BIT(LARGE) | BIT(DOOM), of) && roll(m, 3)))
            continue;
        palette |= BIT(of);
        left--;
    }
    return palette;
}

static model *open_round(uint64_t seed, setting set) {
    round_began = operations;
    model *m = calloc(1, sizeof *m);
    CHECK(m);
    m->random = seed;
    m->population = set.population / 2 + roll(m, set.population);
    m->longest_stretch = set.longest_stretch;
    m->fences = set.fences;
    m->palette = pick_palette(m, set.most_kinds);
    if (set.fences && roll(m, 4) == 0) m->palette |= BIT(PREFAB);
    naive_init(&m->state, set.fences ? (watching)(roll(m, 4) % 3) : UNWATCHED);
    m->no_backlog = roll(m, 3) == 0;
    m->state.listening = set.fences && roll(m, 4);
    // What an observer's own changes run into is only logged, so the model could not follow it.
    m->flaky = m->state.watching != REACTING && roll(m, 2);
    uint32_t threads = roll(m, 8) < set.threaded ? 2 + roll(m, 3) : 1;
    m->world = weft_world_create(&(weft_world_desc){.threads = threads,
                                                    .allocator = test_heap_allocator(&m->heap),
                                                    .logger = test_log_logger(&m->log)});
    CHECK(m->world);
    register_components(m);
    add_channels(m);
    add_systems(m);
    add_indexes(m);
    for (uint32_t i = 0; i < SHAPES; i++) make_shape(m, i);
    return m;
}

static void close_round(model *m) {
    check_everything(m);
    while (m->state.living.count > 0)
        naive_change(&m->state, &(change){DESTROY, m->state.living.at[0]});
    m->told_at_end = calloc(m->state.holders.count + 1, sizeof *m->told_at_end);
    weft_world_destroy(m->world);
    free(m->told_at_end);
    weft_blob_free(&m->moments[0].save);
    for (moment *kept = m->moments; kept < m->moments + MOMENTS; kept++) naive_free(&kept->state);
    CHECK(m->observed == m->state.observed && m->log.count == 0);
    CHECK(m->owned == 0 && m->heap.live_blocks == 0);
    naive_free(&m->state);
    stamp_history_free(&m->stamps);
    void *lists[] = {m->speakers.at, m->waiting.at, m->provisional.at, m->incoming.at,
                     m->inputs.at,   m->heard.at,   m->read.at,        m->by_row.at,
                     m->passed.at,   m->searched.at};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) free(lists[i]);
    free(m);
}

static void change_one(model *m) {
    if (roll(m, 16) == 0) check_index(m);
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
    if (roll(m, 8) == 0) change_registrations(m);
    if (roll(m, 4) == 0) use_rows(m);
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
static void run_round(uint64_t seed, setting set, uint32_t bursts) {
    model *m = open_round(seed, set);
    while (bursts-- > 0) {
        for (uint32_t left = roll(m, 1U << roll(m, 7)); left > 0; left--) change_one(m);
        change_many(m);
        if (roll(m, 3) == 0) check_everything(m);
    }
    close_round(m);
}

static void run_playback(uint64_t seed, setting set, uint32_t turns) {
    model *m = open_round(seed, set);
    while (turns-- > 0) {
        uint32_t choice = roll(m, 8);
        if (choice < 2 || m->state.living.count < m->population / 4) {
            defer_stretch(m);
            if (roll(m, 4)) flush(m);
        } else if (choice < 7) {
            step(m);
        } else {
            change_many(m);
        }
        check_everything(m);
    }
    close_round(m);
}

static void small_world(uint64_t seed) {
    run_round(seed, (setting){40, 12, 24, true, 1}, 150);
}

static void large_world(uint64_t seed) {
    run_round(seed, (setting){4 * WEFT_CHUNK_ROWS, 6, 24, true, 1}, 80);
}

// With few entities, commands meet, ids are reused and groups empty all the time.
static void small_playback(uint64_t seed) {
    run_playback(seed, (setting){60, 6, 600, false, 7}, 16);
}

static void small_fenced_playback(uint64_t seed) {
    run_playback(seed, (setting){60, 8, 600, true, 7}, 16);
}

static void large_playback(uint64_t seed) {
    run_playback(seed, (setting){4 * WEFT_CHUNK_ROWS, 4, 12000, false, 7}, 8);
}

static void large_fenced_playback(uint64_t seed) {
    run_playback(seed, (setting){4 * WEFT_CHUNK_ROWS, 6, 12000, true, 7}, 8);
}

int main(int argc, char **argv) {
    static const stress_scenario scenarios[] = {
        {"small", small_world, 60},
        {"large", large_world, 8},
        {"playback", small_playback, 16},
        {"fenced", small_fenced_playback, 16},
        {"large-playback", large_playback, 5},
        {"large-fenced", large_fenced_playback, 3},
    };
    int result = stress_main(scenarios, sizeof scenarios / sizeof *scenarios, argc, argv);
    printf("%" PRIu64 " operations, %" PRIu64 " of them made to fail\n", operations, injected);
    return result;
}
