// weft-bench-neighbours: all of a grid's neighbours at once, against TreeNSearch and flat arrays.
//
// A run of a list case sorts the points into cells and keeps every point's list.
#include "boids/scalar.h"
#include "cloud.h"
#include "flock.h"
#include "workloads.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <weft/jobs.h>
#include <weft/neighbours.h>
#include <weft/random.h>

typedef struct listing {
    cloud points;
    weft_pool *pool;
    weft_grid *grid;
    uint64_t *keys;
    weft_grid_neighbours_desc desc;
    const weft_grid_list *lists;
} listing;

static void free_listing(void *state) {
    listing *l = state;
    weft_grid_destroy(l->grid);
    weft_pool_destroy(l->pool);
    free(l->points.xyz);
    free(l->keys);
    free(l);
}

static void *setup_listing(const bench_case *spec) {
    listing *l = calloc(1, sizeof *l);
    if (!l) return NULL;
    l->points = cloud_make(spec);
    l->pool = weft_pool_create(&(weft_pool_desc){.threads = spec->threads});
    float cell_radii = strstr(spec->name, "33") ? 1.25f : 2;
    l->grid = weft_grid_create(&(weft_grid_desc){.cell_size = cell_radii * l->points.radius});
    l->keys = malloc(spec->n * sizeof *l->keys);
    if (!l->points.xyz || !l->pool || !l->grid || !l->keys) {
        free_listing(l);
        return NULL;
    }
    for (uint32_t i = 0; i < spec->n; i++)
        l->keys[i] = weft_random_bits((weft_random_key){2, 0, i});
    l->desc.keys = strstr(spec->name, "keys") ? l->keys : NULL;
    l->desc.nearest = strstr(spec->name, "nearest") ? 8 : 0;
    l->desc.radius = l->desc.nearest ? INFINITY : l->points.radius;
    return l;
}

static void put_points(uint32_t begin, uint32_t end, void *state) {
    const listing *l = state;
    const float *xyz = l->points.xyz + 3 * (size_t)begin;
    weft_grid_put(l->grid,
                  &(weft_grid_input){begin, end - begin, xyz, xyz + 1, xyz + 2, 3 * sizeof *xyz});
}

static void run_listing(void *state) {
    listing *l = state;
    l->lists = NULL;
    if (weft_grid_begin(l->grid, l->points.count) != WEFT_OK) return;
    weft_parallel_for(l->pool, l->points.count, 4096, put_points, l);
    weft_grid_build(l->grid, l->pool);
    weft_grid_list_neighbours(l->grid, l->pool, &l->desc, &l->lists);
}

static uint64_t check_listing(void *state) {
    const listing *l = state;
    uint64_t sum = 0;
    for (uint32_t i = 0; l->lists && i < l->points.count; i++)
        for (uint32_t k = 0; k < l->lists[i].count; k++)
            sum += cloud_pair(i, l->lists[i].numbers[k]);
    return sum;
}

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

#define LEVEL .targets = {{"treensearch", .at_least = 1}}

static const bench_case cases[] = {
    {"lists_11", 200000, LEVEL},
    {"lists_11_flat", 200000, .targets = {{BENCH_PREVIOUS, .at_most = 1}}},
    {"lists_11", 200000, .threads = 2, .pause_ms = 20, LEVEL},
    {"lists_33", 200000, LEVEL},
    {"lists_33", 200000, .threads = 2, .pause_ms = 20, LEVEL},
    {"lists_11_shuffled", 200000},
    {"lists_11_keys", 200000},
    {"nearest_8", 200000},
    {"reynolds", 50000, .units = 50000 * 4},
};

#define LISTING(name)                                                                              \
    { name, setup_listing, NULL, run_listing, check_listing, free_listing }

static const bench_trial weft_trials[] = {
    LISTING("lists_11"),
    LISTING("lists_11_flat"),
    LISTING("lists_33"),
    LISTING("lists_11_shuffled"),
    LISTING("lists_11_keys"),
    LISTING("nearest_8"),
    {"reynolds", setup_flight, NULL, run_flight, check_flight, free_flight},
};

static const bench_trial array_trials[] = {
    {"reynolds", setup_flat_flight, NULL, run_flat_flight, check_flight, free_flight},
};

int main(int argc, char **argv) {
    const bench_subject subjects[] = {
        {"weft", weft_trials, sizeof weft_trials / sizeof *weft_trials},
        {"arrays", array_trials, 1},
#ifdef BENCH_HAS_TREENSEARCH
        treensearch_subject(),
#else
        {"treensearch"},
#endif
    };
    bench_suite suite = {cases, sizeof cases / sizeof *cases, subjects,
                         sizeof subjects / sizeof *subjects};
    return bench_main(&suite, argc, argv);
}
