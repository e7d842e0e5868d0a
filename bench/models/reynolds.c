// Reynolds's flocking: the boids sample against a twin on flat arrays.
#include "reynolds.h"

#include "boids/scalar.h"
#include "models.h"
#include "workloads.h"

#include <math.h>
#include <stdlib.h>

/// The boids sample, and for the arrays a copy of its boids.
typedef struct flight {
    workload_run run;
    uint32_t steps;
    bool failed;
    flat_flock flat;
} flight;

static void free_flight(void *state) {
    flight *f = state;
    workload_stop(&f->run);
    for (int field = 0; field < FLOCK_FIELDS; field++)
        free(f->flat.boids[field]), free(f->flat.sorted[field]);
    free(f->flat.bin_of), free(f->flat.starts), free(f->flat.sums);
    free(f);
}

static void *setup_flight(const bench_case *spec) {
    flight *f = calloc(1, sizeof *f);
    if (!f) return NULL;
    f->steps = (uint32_t)(spec->units / (double)spec->n);
    f->run = workload_start(
        &(workload_desc){"reynolds", {.threads = spec->threads}, .count = (uint32_t)spec->n});
    if (f->run.world) return f;
    free_flight(f);
    return NULL;
}

static bool copy_flock(flight *f) {
    const boids *sim = f->run.sim;
    scalar_flock from = scalar_flock_copy(sim, f->run.world);
    flat_flock *to = &f->flat;
    weft_singleton_get(f->run.world, sim->flock, &to->settings, sizeof to->settings);
    to->count = from.count;
    to->rows = (uint32_t)(to->settings.box / to->settings.radius);
    to->bins = to->rows * FLOCK_BINS_PER_RADIUS;
    size_t padded = (size_t)from.count + WEFT_WIDE_LANES_MAX;
    to->bin_of = calloc(padded, sizeof *to->bin_of);
    to->starts = calloc(flock_row_bins(to) * to->rows * to->rows + 2, sizeof *to->starts);
    to->sums = calloc(padded, 10 * sizeof *to->sums);
    bool whole = from.boids && to->rows >= 3 && to->bin_of && to->starts && to->sums;
    for (int field = 0; field < FLOCK_FIELDS; field++) {
        to->boids[field] = calloc(padded, sizeof(float));
        to->sorted[field] = calloc(2 * padded, sizeof(float));
        whole = whole && to->boids[field] && to->sorted[field];
    }
    for (uint32_t i = 0; whole && i < from.count; i++) {
        Position p = from.boids[i].position, h = from.boids[i].heading;
        const float fields[FLOCK_FIELDS] = {p.x, p.y, p.z, h.x, h.y, h.z};
        for (int field = 0; field < FLOCK_FIELDS; field++) to->boids[field][i] = fields[field];
    }
    scalar_flock_free(&from);
    return whole;
}

/// The arrays keep another order, so they are compared with the sample by the sum of all headings,
/// in which one boid that missed a neighbour shows as about 0.01.
static bool agrees_for_a_step(flight *f) {
    WEFT_KERNEL_PICK_WIDE(flock_step, WEFT_ISA_AUTO)(&f->flat, WORKLOAD_DT);
    bool stepped = workload_step(&f->run, 1);
    scalar_flock sample = scalar_flock_copy(f->run.sim, f->run.world);
    double difference = 0;
    for (uint32_t i = 0; i < sample.count; i++)
        difference += (double)sample.boids[i].heading.x - f->flat.boids[3][i];
    scalar_flock_free(&sample);
    return stepped && fabs(difference) < 0.1;
}

static void *setup_flat_flight(const bench_case *spec) {
    flight *f = setup_flight(spec);
    if (!f || (copy_flock(f) && agrees_for_a_step(f))) return f;
    free_flight(f);
    return NULL;
}

static void run_flight(void *state) {
    flight *f = state;
    f->failed |= !workload_step(&f->run, f->steps);
}

static void run_flat_flight(void *state) {
    flight *f = state;
    for (uint32_t step = 0; step < f->steps; step++)
        WEFT_KERNEL_PICK_WIDE(flock_step, WEFT_ISA_AUTO)(&f->flat, WORKLOAD_DT);
}

/// Flocks are chaotic, so the checksum counts the boids whose heading has a length of one.
static uint64_t check_flight(void *state) {
    flight *f = state;
    if (f->failed || (!f->flat.count && !copy_flock(f))) return 0;
    float *const *h = f->flat.boids + 3;
    uint64_t right = 0;
    for (uint32_t i = 0; i < f->flat.count; i++)
        right += fabsf(h[0][i] * h[0][i] + h[1][i] * h[1][i] + h[2][i] * h[2][i] - 1) < 1e-3f;
    return right;
}

static const bench_case cases[] = {{"reynolds", 50000, .units = 50000 * 4}};

static const bench_trial weft_trials[] = {
    {"reynolds", setup_flight, NULL, run_flight, check_flight, free_flight},
};

static const bench_trial twin_trials[] = {
    {"reynolds", setup_flat_flight, NULL, run_flat_flight, check_flight, free_flight},
};

const model reynolds_model = {LIST(cases),
                              {{"weft", LIST(weft_trials)}, {"arrays", LIST(twin_trials)}}};
