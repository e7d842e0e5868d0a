// weft-bench-samples: the samples against plain scalar code, and against themselves at other sizes
// and thread counts.
#include "boids/scalar.h"
#include "harness/harness.h"
#include "wave/wave.h"
#include "workloads.h"

#include <math.h>
#include <stdlib.h>

/// A run is as many steps as the case's units hold its entities.
static uint32_t steps_of(const bench_case *spec) {
    return (uint32_t)(spec->units / (double)spec->n);
}

/// A warmed-up sample, and for the scalar subject a copy of its entities.
typedef struct contestant {
    workload_run run;
    uint32_t count, steps;
    bool failed;
    WavePosition *cubes;
    double time;
    scalar_flock flock;
} contestant;

static void teardown(void *state) {
    contestant *c = state;
    workload_stop(&c->run);
    scalar_flock_free(&c->flock);
    free(c->cubes);
    free(c);
}

static contestant *keep_if(contestant *c, bool sound) {
    if (c && !sound) teardown(c);
    return sound ? c : NULL;
}

static contestant *start_with(const char *name, const bench_case *spec, weft_isa isa) {
    contestant *c = calloc(1, sizeof *c);
    if (!c) return NULL;
    c->count = (uint32_t)spec->n;
    c->steps = steps_of(spec);
    c->run = workload_start(
        &(workload_desc){name, {.threads = spec->threads}, .count = c->count, .isa = isa});
    return keep_if(c,
                   c->run.world && workload_step(&c->run, spec->counted ? 0 : c->run.kind->warmup));
}

static contestant *start(const char *name, const bench_case *spec) {
    return start_with(name, spec, WEFT_ISA_AUTO);
}

static void *setup_wave(const bench_case *spec) {
    return start("wave", spec);
}

static void *setup_boids(const bench_case *spec) {
    return start("boids", spec);
}

static void *setup_avx2_wave(const bench_case *spec) {
    return start_with("wave", spec, WEFT_ISA_AVX2);
}

static void *setup_avx2_boids(const bench_case *spec) {
    return start_with("boids", spec, WEFT_ISA_AVX2);
}

static void *setup_reynolds(const bench_case *spec) {
    return start("reynolds", spec);
}

static void run_weft(void *state) {
    contestant *c = state;
    c->failed |= !workload_step(&c->run, c->steps);
}

static bool copy_cubes(contestant *c) {
    const wave *sim = c->run.sim;
    weft_query query = weft_query_create(
        c->run.world, &(weft_query_desc){.terms = {wave_place(sim), WEFT_WITH(sim->cube)}});
    WavePosition *to = c->cubes = calloc(c->count, sizeof *c->cubes);
    for (weft_iter it = weft_query_iter(c->run.world, query); to && weft_iter_next(&it);)
        for (uint32_t i = 0; i < it.batch.count; i++) *to++ = wave_locate(sim, &it.batch, i);
    c->time = weft_world_inspect(c->run.world).time;
    return c->cubes;
}

static void *setup_scalar_wave(const bench_case *spec) {
    contestant *c = start("wave", spec);
    return keep_if(c, c && copy_cubes(c));
}

static void run_scalar_wave(void *state) {
    contestant *c = state;
    for (uint32_t step = 0; step < c->steps; step++) {
        c->time += WORKLOAD_DT;
        float time = (float)c->time;
        for (WavePosition *p = c->cubes; p < c->cubes + c->count; p++)
            p->y = sinf(time + p->x + p->z);
    }
}

/// The subjects round differently, so the checksum counts the cubes that are on the wave.
static uint64_t check_wave(void *state) {
    contestant *c = state;
    if (c->failed || (!c->cubes && !copy_cubes(c))) return 0;
    uint64_t right = 0;
    for (const WavePosition *p = c->cubes; p < c->cubes + c->count; p++)
        right += fabs(p->y - sin(c->time + p->x + p->z)) < 1e-3;
    return right;
}

/// The world, emptied of fish, goes on moving the targets and the obstacle.
static void *setup_scalar_boids(const bench_case *spec) {
    contestant *c = start("boids", spec);
    if (!c) return NULL;
    const boids *sim = c->run.sim;
    c->flock = scalar_flock_copy(sim, c->run.world);
    weft_query fish =
        weft_query_create(c->run.world, &(weft_query_desc){.terms = {WEFT_WITH(sim->school)}});
    return keep_if(c, c->flock.boids && weft_bulk_destroy(c->run.world, fish) == WEFT_OK);
}

static void run_scalar_boids(void *state) {
    contestant *c = state;
    const boids *sim = c->run.sim;
    for (uint32_t step = 0; step < c->steps; step++) {
        Spots targets, obstacles;
        c->failed |= !workload_step(&c->run, 1);
        weft_singleton_get(c->run.world, sim->target_spots, &targets, sizeof targets);
        weft_singleton_get(c->run.world, sim->obstacle_spots, &obstacles, sizeof obstacles);
        scalar_flock_step(&c->flock, &targets, &obstacles, WORKLOAD_DT);
    }
}

/// Flocks are chaotic, so the checksum counts the boids whose heading has a length of one.
static uint64_t check_boids(void *state) {
    contestant *c = state;
    if (!c->flock.boids) c->flock = scalar_flock_copy(c->run.sim, c->run.world);
    uint64_t right = 0;
    for (uint32_t i = 0; i < c->flock.count && !c->failed; i++) {
        Heading f = c->flock.boids[i].heading;
        right += fabsf(f.x * f.x + f.y * f.y + f.z * f.z - 1) < 1e-3f;
    }
    return right;
}

#define STEPS(entities, steps) .n = (entities), .units = (double)(entities) * (steps)

static const bench_case cases[] = {
    {"wave", STEPS(50000, 20), .rounds = 31,
     .targets = {{"scalar", .at_least = 6}, {"avx2", .at_least = 1.5}}},
    {"boids", STEPS(50000, 20), .rounds = 31, .pause_ms = 2,
     .targets = {{"scalar", .at_least = 4.5}, {"avx2", .at_least = 1.25}}},
    {"boids_threads", STEPS(50000, 20), .threads = 2, .rounds = 31, .pause_ms = 2,
     .targets = {{BENCH_PREVIOUS, .at_least = 1.7}}},
    {"boids_threads", STEPS(50000, 20), .threads = 16, .rounds = 31, .pause_ms = 2,
     .targets = {{BENCH_PREVIOUS, .at_most = 1.3}}},
    {"boids_count", STEPS(50000, 10)},
    {"boids_count", STEPS(1000000, 10), .targets = {{BENCH_PREVIOUS, .at_most = 2}}},
    {"reynolds", STEPS(50000, 2)},
    {"reynolds", STEPS(500000, 2), .targets = {{BENCH_PREVIOUS, .at_most = 1.25}}},
};

static const bench_trial weft_trials[] = {
    {"wave", setup_wave, NULL, run_weft, check_wave, teardown},
    {"boids", setup_boids, NULL, run_weft, check_boids, teardown},
    {"boids_threads", setup_boids, NULL, run_weft, check_boids, teardown},
    {"boids_count", setup_boids, NULL, run_weft, check_boids, teardown},
    {"reynolds", setup_reynolds, NULL, run_weft, check_boids, teardown},
};

static const bench_trial scalar_trials[] = {
    {"wave", setup_scalar_wave, NULL, run_scalar_wave, check_wave, teardown},
    {"boids", setup_scalar_boids, NULL, run_scalar_boids, check_boids, teardown},
};

static const bench_trial avx2_trials[] = {
    {"wave", setup_avx2_wave, NULL, run_weft, check_wave, teardown},
    {"boids", setup_avx2_boids, NULL, run_weft, check_boids, teardown},
};

#define LIST(array) (array), sizeof(array) / sizeof *(array)

static bool has_wider_than_avx2(void) {
#ifdef BENCH_RELEASED
    return false;
#else
    return weft_isa_resolve_wide(WEFT_ISA_AUTO) == WEFT_ISA_AVX512;
#endif
}

int main(int argc, char **argv) {
    bench_subject subjects[] = {
        {"weft", LIST(weft_trials)}, {"scalar", LIST(scalar_trials)}, {"avx2"}};
    if (has_wider_than_avx2()) subjects[2] = (bench_subject){"avx2", LIST(avx2_trials)};
    return bench_main(&(bench_suite){LIST(cases), LIST(subjects)}, argc, argv);
}
