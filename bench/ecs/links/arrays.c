// The cases about links on flat arrays.
#include "links.h"

#include <stdlib.h>

typedef struct scene {
    bench_case spec;
    work_vec3 *position, *velocity;
    links_pairs pairs;
    uint64_t *sorted; // the sources, by target
    uint32_t ends[LINKS_TARGETS + 1];
} scene;

static void *setup_vectors(const bench_case *spec) {
    scene *s = calloc(1, sizeof *s);
    if (!s) return NULL;
    s->spec = *spec;
    s->position = work_allocate(spec->n * sizeof(work_vec3));
    s->velocity = work_allocate(spec->n * sizeof(work_vec3));
    for (uint32_t i = 0; i < spec->n; i++) {
        s->position[i] = work_start(i, WORK_POSITION);
        s->velocity[i] = work_start(i, WORK_VELOCITY);
    }
    return s;
}

static void iterate(void *state) {
    const scene *s = state;
    for (uint32_t pass = 0; pass < work_passes(&s->spec); pass++)
        work_add_scaled(s->position, s->velocity, WORK_DT, (uint32_t)s->spec.n);
}

static uint64_t sum_positions(void *state) {
    const scene *s = state;
    return work_sum(s->position, s->spec.n * sizeof(work_vec3));
}

static void *setup_pairs(const bench_case *spec) {
    scene *s = calloc(1, sizeof *s);
    if (!s) return NULL;
    s->spec = *spec;
    s->pairs = links_pairs_make(spec);
    s->sorted = work_allocate(spec->n * sizeof *s->sorted);
    return s;
}

static void counting_sort(void *state) {
    scene *s = state;
    const links_pairs pairs = s->pairs;
    uint64_t *sorted = s->sorted;
    memset(s->ends, 0, sizeof s->ends);
    for (size_t i = 0; i < pairs.count; i++)
        s->ends[(uint32_t)pairs.targets[i] - LINKS_SOURCES + 1]++;
    for (uint32_t t = 0; t < LINKS_TARGETS; t++) s->ends[t + 1] += s->ends[t];
    for (size_t i = 0; i < pairs.count; i++)
        sorted[s->ends[(uint32_t)pairs.targets[i] - LINKS_SOURCES]++] = pairs.sources[i];
    if (s->spec.memory) links_pairs_free(&s->pairs);
}

static uint64_t sum_distinct_pairs(void *state) {
    const scene *s = state;
    uint32_t *last_target = calloc(LINKS_SOURCES, sizeof *last_target);
    uint64_t sum = 0;
    for (uint32_t t = 0, at = 0; last_target && t < LINKS_TARGETS; t++)
        for (; at < s->ends[t]; at++) {
            uint32_t source = (uint32_t)s->sorted[at];
            if (last_target[source] != t + 1) sum += links_term(source, t);
            last_target[source] = t + 1;
        }
    free(last_target);
    return sum;
}

static void teardown(void *state) {
    scene *s = state;
    links_pairs_free(&s->pairs);
    free(s->position);
    free(s->velocity);
    free(s->sorted);
    free(s);
}

static const bench_trial trials[] = {
    {"link_iterate", setup_vectors, NULL, iterate, sum_positions, teardown},
    {"link_filter", setup_vectors, NULL, iterate, sum_positions, teardown},
    {"link_build", setup_pairs, NULL, counting_sort, sum_distinct_pairs, teardown},
    {"link_build_shuffled", setup_pairs, NULL, counting_sort, sum_distinct_pairs, teardown},
};

FAMILY_TRIALS(links, arrays, trials);
