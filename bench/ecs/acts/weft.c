// The cases of acts.h in Weft.
#include "acts.h"

#ifndef BENCH_RELEASED
#include <stdlib.h>
#include <weft/act.h>
#include <weft/weft.h>

typedef struct town {
    weft_world *world;
    weft_component result;       // a household's sum, or a claimant's rank
    uint32_t *cells, cell_count; // of scatter_cells
    bool failed;
} town;

static void add_to_households(weft_batch *b) {
    weft_batch_scatter(b, 2,
                       &(weft_scatter_desc){b->count, WEFT_CONST_COLUMN(b, weft_entity, 0),
                                            .values = WEFT_CONST_COLUMN(b, acts_number, 1)});
}

static void add_to_cells(weft_batch *b) {
    weft_batch_scatter(b, 2,
                       &(weft_scatter_desc){b->count, .cells = WEFT_CONST_COLUMN(b, uint32_t, 0),
                                            .values = WEFT_CONST_COLUMN(b, acts_number, 1)});
}

static void claim(weft_batch *b) {
    weft_batch_claim(b, 2,
                     &(weft_claim_desc){WEFT_CONST_COLUMN(b, uint32_t, 0),
                                        .priorities = WEFT_CONST_COLUMN(b, uint32_t, 1)});
}

// Makes the households, and lists each person's. The caller frees the list.
static weft_entity *find_homes(town *t, const bench_case *spec, const uint32_t *targets) {
    weft_spawn_desc desc = {acts_target_count(spec), .with = {{t->result}}};
    weft_entity *households = calloc(desc.count, sizeof *households);
    weft_entity *homes = calloc(spec->n, sizeof *homes);
    t->failed |= !households || !homes || weft_spawn(t->world, &desc, households) != WEFT_OK;
    for (uint32_t i = 0; !t->failed && i < spec->n; i++) homes[i] = households[targets[i]];
    free(households);
    return homes;
}

static void populate(town *t, const bench_case *spec, uint32_t *targets, acts_number *values) {
    bool claims = work_is(spec, "claims"), by_cell = claims || work_is(spec, "scatter_cells");
    weft_scalar scalar = work_is(spec, "scatter_float") ? WEFT_F32 : WEFT_U32;
    acts_fill(spec, targets, values);
    t->result = weft_component_add(
        t->world, &(weft_component_desc){"Result", sizeof *values, .fields = {{"number", scalar}}});
    weft_component value = WEFT_COMPONENT(t->world, acts_number);
    weft_component target =
        by_cell ? WEFT_COMPONENT(t->world, uint32_t) : WEFT_COMPONENT(t->world, weft_entity);
    weft_entity *homes = by_cell ? NULL : find_homes(t, spec, targets);
    weft_spawn_desc people = {
        (uint32_t)spec->n, .with = {{target, by_cell ? (void *)targets : homes, .per_entity = true},
                                    {value, values, .per_entity = true}}};
    weft_system_desc system = {
        .terms = {WEFT_READ(target), WEFT_READ(value),
                  WEFT_SCATTER(WEFT_COMBINE_ADD, t->result, acts_number, whole)},
        .each = add_to_households};
    if (claims) {
        people.with[2].component = t->result;
        system.terms[2] = WEFT_CLAIM(t->result, acts_number, whole);
        system.each = claim;
    } else if (by_cell) {
        t->cells = calloc(t->cell_count = acts_target_count(spec), sizeof *t->cells);
        system.terms[2] = WEFT_SCATTER_ARRAY(WEFT_COMBINE_ADD, t->cells, t->cell_count, WEFT_U32);
        system.each = add_to_cells;
    }
    t->failed = t->failed || weft_spawn(t->world, &people, NULL) != WEFT_OK ||
                !weft_system_add(t->world, &system).id;
    free(homes);
}

static void teardown(void *state) {
    town *t = state;
    weft_world_destroy(t->world);
    free(t->cells);
    free(t);
}

static void *setup(const bench_case *spec) {
    town *t = calloc(1, sizeof *t);
    if (!t) return NULL;
    uint32_t *targets = calloc(spec->n, sizeof *targets);
    acts_number *values = calloc(spec->n, sizeof *values);
    t->world = weft_world_create(&(weft_world_desc){.threads = spec->threads});
    t->failed = !targets || !values || !t->world;
    if (!t->failed) populate(t, spec, targets, values);
    free(targets);
    free(values);
    if (!t->failed) return t;
    teardown(t);
    return NULL;
}

static void run(void *state) {
    town *t = state;
    t->failed |= weft_step(t->world, 1) != WEFT_OK;
}

static uint64_t checksum(void *state) {
    const town *t = state;
    uint64_t sum = acts_weigh(t->cells, 0, t->cell_count);
    weft_query results = weft_query_create(t->world, &(weft_query_desc){{WEFT_READ(t->result)}});
    for (weft_iter it = weft_query_iter(t->world, results); weft_iter_next(&it);)
        sum +=
            acts_weigh(WEFT_CONST_COLUMN(&it.batch, uint32_t, 0), it.batch.first, it.batch.count);
    return t->failed ? 0 : sum;
}

static const bench_trial trials[] = {
    {"scatter_integer", setup, NULL, run, checksum, teardown},
    {"scatter_float", setup, NULL, run, checksum, teardown},
    {"scatter_random", setup, NULL, run, checksum, teardown},
    {"scatter_cells", setup, NULL, run, checksum, teardown},
    {"claims", setup, NULL, run, checksum, teardown},
};

FAMILY_TRIALS(acts, weft, trials);
#else
FAMILY_NO_TRIALS(acts, weft);
#endif
