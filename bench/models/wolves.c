// The wolves sample, from its start to its hundredth step.
#include "wolves.h"

#include "workloads.h"

#include <stdlib.h>

typedef struct meadow {
    workload_desc desc;
    workload_run run;
    uint64_t lives;
} meadow;

static void *setup(const bench_case *spec) {
    meadow *m = calloc(1, sizeof *m);
    if (m)
        m->desc = (workload_desc){"wolves", {.threads = spec->threads}, .count = (uint32_t)spec->n};
    return m;
}

static void populate(void *state) {
    meadow *m = state;
    workload_stop(&m->run);
    m->desc.seed++;
    m->run = workload_start(&m->desc);
    m->lives = 0;
}

static void run(void *state) {
    meadow *m = state;
    for (int step = 0; step < WOLVES_STEPS && m->run.world && workload_step(&m->run, 1); step++)
        m->lives += weft_world_inspect(m->run.world).entities;
}

static uint64_t checksum(void *state) {
    const meadow *m = state;
    return wolves_checksum(m->desc.count, m->lives);
}

static void teardown(void *state) {
    workload_stop(&((meadow *)state)->run);
    free(state);
}

// For each animal and step. The twin always has one thread.
static const bench_case cases[] = {
    {"wolves", 150000, 1, 150000 * WOLVES_LIVES, 5, .targets = {{"arrays", .at_most = 1.3}}},
    {"wolves", 150000, 2, 150000 * WOLVES_LIVES, 5, .targets = {{"arrays", .at_least = 1}}},
};
static const bench_trial trials[] = {{"wolves", setup, populate, run, checksum, teardown}};

const model wolves_model = {LIST(cases), {{"weft", LIST(trials)}, {"arrays", LIST(wolves_twin)}}};
