// The cases of acts.h on plain arrays.
#include "acts.h"

#include <stdlib.h>

typedef struct town {
    uint32_t people, target_count;
    uint32_t *targets;
    acts_number *values,
        *sums; // for claims: priorities, and one more than each cell's last claimant
    uint32_t *ranks, *earlier; // for claims
} town;

static void teardown(void *state) {
    town *t = state;
    free(t->targets);
    free(t->values);
    free(t->sums);
    free(t->ranks);
    free(t->earlier);
    free(t);
}

static void *setup(const bench_case *spec) {
    town *t = malloc(sizeof *t);
    if (!t) return NULL;
    uint32_t people = (uint32_t)spec->n, count = acts_target_count(spec);
    *t = (town){people,
                count,
                calloc(people, 4),
                calloc(people, 4),
                calloc(count, 4),
                calloc(people, 4),
                calloc(people, 4)};
    if (!t->targets || !t->values || !t->sums || !t->ranks || !t->earlier) {
        teardown(t);
        return NULL;
    }
    acts_fill(spec, t->targets, t->values);
    return t;
}

static void add_integers(void *state) {
    const town t = *(town *)state;
    for (uint32_t i = 0; i < t.people; i++) t.sums[t.targets[i]].whole += t.values[i].whole;
}

static void add_floats(void *state) {
    const town t = *(town *)state;
    for (uint32_t i = 0; i < t.people; i++) t.sums[t.targets[i]].real += t.values[i].real;
}

// Each cell has a list of its claimants, which the next is compared with.
static void rank(void *state) {
    enum { AHEAD = 16 };
    const town t = *(town *)state;
    memset(t.sums, 0, t.target_count * sizeof *t.sums);
    for (uint32_t i = 0; i < t.people; i++) {
        if (i + AHEAD < t.people) __builtin_prefetch(&t.sums[t.targets[i + AHEAD]]);
        t.earlier[i] = t.sums[t.targets[i]].whole;
        t.sums[t.targets[i]].whole = i + 1;
    }
    for (uint32_t i = 0; i < t.people; i++) {
        t.ranks[i] = 0;
        for (uint32_t at = t.earlier[i]; at; at = t.earlier[at - 1]) {
            uint32_t wins = t.values[i].whole < t.values[at - 1].whole;
            t.ranks[at - 1] += wins;
            t.ranks[i] += !wins;
        }
    }
}

static uint64_t weigh_sums(void *state) {
    const town *t = state;
    return acts_weigh(&t->sums->whole, 0, t->target_count);
}

static uint64_t weigh_ranks(void *state) {
    const town *t = state;
    return acts_weigh(t->ranks, 0, t->people);
}

static const bench_trial trials[] = {
    {"scatter_integer", setup, NULL, add_integers, weigh_sums, teardown},
    {"scatter_float", setup, NULL, add_floats, weigh_sums, teardown},
    {"scatter_random", setup, NULL, add_integers, weigh_sums, teardown},
    {"scatter_cells", setup, NULL, add_integers, weigh_sums, teardown},
    {"claims", setup, NULL, rank, weigh_ranks, teardown},
};

FAMILY_TRIALS(acts, arrays, trials);
