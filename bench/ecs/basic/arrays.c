// Flat arrays: the floor that an ECS is measured against.
#include "work.h"

#include <stdlib.h>

typedef struct scene {
    bench_case spec;
    uint32_t count;
    work_vec3 *vectors[WORK_VECTORS], *start[2];
    uint32_t *order;
    float *counters;
    uint64_t sum;
} scene;

static void *setup(const bench_case *spec) {
    scene *s = calloc(1, sizeof *s);
    if (!s) return NULL;
    s->spec = *spec;
    s->count = (uint32_t)spec->n;
    if (work_is(spec, "small_systems")) {
        s->counters = work_allocate((size_t)s->count * WORK_SMALL_ROWS * sizeof(float));
        return s;
    }
    for (int v = 0; v < (work_is(spec, "chain") ? WORK_VECTORS : 2); v++) {
        s->vectors[v] = work_allocate(s->count * sizeof(work_vec3));
        for (uint32_t i = 0; i < s->count; i++) s->vectors[v][i] = work_start(i, v);
    }
    for (int v = 0; work_is(spec, "create_bulk") && v < 2; v++)
        s->start[v] = work_start_array(s->count, v);
    if (work_is(spec, "get_random")) {
        s->order = work_allocate(s->count * sizeof *s->order);
        for (uint32_t i = 0; i < s->count; i++) s->order[i] = i;
        work_shuffle(s->order, s->count, sizeof *s->order);
    }
    return s;
}

static void teardown(void *state) {
    scene *s = state;
    for (int v = 0; v < WORK_VECTORS; v++) free(s->vectors[v]);
    free(s->start[0]);
    free(s->start[1]);
    free(s->order);
    free(s->counters);
    free(s);
}

static uint64_t checksum(void *state) {
    const scene *s = state;
    if (s->counters)
        return work_sum(s->counters, (size_t)s->count * WORK_SMALL_ROWS * sizeof(float));
    return s->sum + work_sum(s->vectors[WORK_POSITION], s->count * sizeof(work_vec3));
}

static void iterate(void *state) {
    const scene *s = state;
    for (uint32_t pass = 0; pass < work_passes(&s->spec); pass++)
        work_add_scaled(s->vectors[WORK_POSITION], s->vectors[WORK_VELOCITY], WORK_DT, s->count);
}

static void chain(void *state) {
    const scene *s = state;
    for (const work_link *link = work_links; link < work_links + WORK_LINKS; link++)
        work_add_scaled(s->vectors[link->to], s->vectors[link->from], link->rate, s->count);
}

static void create_bulk(void *state) {
    const scene *s = state;
    for (int v = 0; v < 2; v++) memcpy(s->vectors[v], s->start[v], s->count * sizeof(work_vec3));
}

static void get_random(void *state) {
    scene *s = state;
    uint64_t sum = 0;
    for (uint32_t i = 0; i < s->count; i++)
        sum += (uint32_t)s->vectors[WORK_POSITION][s->order[i]].x;
    s->sum = sum;
}

static void small_systems(void *state) {
    const scene *s = state;
    for (int frame = 0; frame < WORK_FRAMES; frame++)
        for (size_t i = 0; i < s->count; i++)
            work_count_up(s->counters + i * WORK_SMALL_ROWS, WORK_SMALL_ROWS);
}

static const bench_trial trials[] = {
    {"iterate", setup, NULL, iterate, checksum, teardown},
    {"fragmented", setup, NULL, iterate, checksum, teardown},
    {"chain", setup, NULL, chain, checksum, teardown},
    {"create_bulk", setup, NULL, create_bulk, checksum, teardown},
    {"get_random", setup, NULL, get_random, checksum, teardown},
    {"small_systems", setup, NULL, small_systems, checksum, teardown},
};

FAMILY_TRIALS(basic, arrays, trials);
