// The epidemic sample against its twin: the days of one outbreak, the set-up, and the memory.
#include "epidemic_arrays.h"
#include "models.h"

#include <stdlib.h>

/// With this many first cases, the outbreak has passed its peak by the last day.
enum { PEOPLE = 5000000, DAYS = 70, FIRST_CASES = 10000 };

typedef struct contestant {
    epidemic_desc desc;
    uint32_t threads;
    bool is_twin, failed;
    epidemic sim;
    weft_world *world;
    epidemic_twin *twin;
} contestant;

static void *enter(const bench_case *spec, bool is_twin) {
    contestant *c = malloc(sizeof *c);
    if (!c) return NULL;
    *c = (contestant){EPIDEMIC_DEFAULTS, spec->threads, is_twin};
    c->desc.people = (uint32_t)spec->n;
    c->desc.infected = FIRST_CASES;
    return c;
}

static void *enter_weft(const bench_case *spec) {
    return enter(spec, false);
}

static void *enter_twin(const bench_case *spec) {
    return enter(spec, true);
}

static void clear(void *state) {
    contestant *c = state;
    weft_world_destroy(c->world);
    epidemic_twin_destroy(c->twin);
    c->world = NULL;
    c->twin = NULL;
}

static void start(void *state) {
    contestant *c = state;
    if (c->is_twin) {
        c->twin = epidemic_twin_create(&c->desc);
        c->failed |= !c->twin;
        return;
    }
    c->world = weft_world_create(&(weft_world_desc){.threads = c->threads});
    c->failed |= !c->world || !epidemic_setup(&c->sim, c->world) ||
                 !epidemic_populate(&c->sim, c->world, &c->desc);
}

static void restart(void *state) {
    clear(state);
    start(state);
}

static void run_days(void *state) {
    contestant *c = state;
    for (int day = 0; day < DAYS && !c->failed; day++)
        c->failed = c->is_twin ? !epidemic_twin_step(c->twin) : weft_step(c->world, 1) != WEFT_OK;
}

static uint64_t checksum(void *state) {
    const contestant *c = state;
    if (c->failed) return c->is_twin; // so that two failures do not agree
    return c->is_twin ? epidemic_twin_checksum(c->twin)
                      : epidemic_world_checksum(&c->sim, c->world);
}

static void teardown(void *state) {
    clear(state);
    free(state);
}

#define OUTBREAK PEOPLE, .units = (double)PEOPLE * DAYS, .rounds = 3

static const bench_case cases[] = {
    {"epidemic", OUTBREAK, .targets = {{"arrays", .at_most = 1.3}}},
    {"epidemic_threads", OUTBREAK, .threads = 2, .targets = {{"arrays", .at_most = 1}}},
    {"epidemic_setup", PEOPLE, .rounds = 5, .targets = {{"arrays", .at_most = 2}}},
    {"epidemic_memory", PEOPLE, .memory = true, .targets = {{"arrays", .at_most = 1.6}}},
};

// clang-format off
#define TRIALS(enter) {                                                                            \
    {"epidemic", enter, restart, run_days, checksum, teardown},                                    \
    {"epidemic_threads", enter, restart, run_days, checksum, teardown},                            \
    {"epidemic_setup", enter, clear, start, checksum, teardown},                                   \
    {"epidemic_memory", enter, restart, run_days, checksum, teardown}}
// clang-format on

static const bench_trial weft_trials[] = TRIALS(enter_weft), twin_trials[] = TRIALS(enter_twin);

const model epidemic_model = {LIST(cases),
                              {{"weft", LIST(weft_trials)}, {"arrays", LIST(twin_trials)}}};
