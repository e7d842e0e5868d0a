// The wolves sample, from its start to its hundredth step.
#include "wolves.h"

#include "workloads.h"

#include <stdlib.h>

typedef struct meadow {
    workload_run run;
    weft_snapshot start; // each round goes back to it and so, like the twin, reuses its memory
    uint32_t count;
    uint64_t lives;
    bool failed;
} meadow;

static void teardown(void *state) {
    workload_stop(&((meadow *)state)->run);
    free(state);
}

static void *setup(const bench_case *spec) {
    meadow *m = calloc(1, sizeof *m);
    if (!m) return NULL;
    m->count = (uint32_t)spec->n;
    m->run = workload_start(
        &(workload_desc){"wolves", {.threads = spec->threads}, .count = m->count, .seed = 1});
    if (m->run.world) m->start = weft_snapshot_create(m->run.world);
    if (m->start.id && weft_snapshot_take(m->run.world, m->start) == WEFT_OK) return m;
    teardown(m);
    return NULL;
}

static void go_back(void *state) {
    meadow *m = state;
    m->failed |= weft_snapshot_restore(m->run.world, m->start) != WEFT_OK;
    m->lives = 0;
}

static void run(void *state) {
    meadow *m = state;
    for (int step = 0; step < WOLVES_STEPS && !m->failed && workload_step(&m->run, 1); step++)
        m->lives += weft_world_inspect(m->run.world).entities;
}

static uint64_t checksum(void *state) {
    const meadow *m = state;
    return wolves_checksum(m->count, m->lives);
}

// For each animal and step. The twin always has one thread.
static const bench_case cases[] = {
    {"wolves", 150000, 1, 150000 * WOLVES_LIVES, 5, .targets = {{"arrays", .at_most = 1.3}}},
    {"wolves", 150000, 2, 150000 * WOLVES_LIVES, 5, .targets = {{"arrays", .at_least = 1}}},
};
static const bench_trial trials[] = {{"wolves", setup, go_back, run, checksum, teardown}};

const model wolves_model = {LIST(cases), {{"weft", LIST(trials)}, {"arrays", LIST(wolves_twin)}}};
