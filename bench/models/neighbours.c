// Neighbour lists, against TreeNSearch. A run sorts the points into cells and keeps every list.
#include "cloud.h"
#include "models.h"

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
};

#define LISTING(name)                                                                              \
    { name, setup_listing, NULL, run_listing, check_listing, free_listing }

static const bench_trial weft_trials[] = {
    LISTING("lists_11"),          LISTING("lists_11_flat"), LISTING("lists_33"),
    LISTING("lists_11_shuffled"), LISTING("lists_11_keys"), LISTING("nearest_8"),
};

#ifdef BENCH_HAS_TREENSEARCH
#define PEER                                                                                       \
    { "treensearch", LIST(treensearch_trials) }
#else
#define PEER                                                                                       \
    { "treensearch" }
#endif

const model neighbours_model = {LIST(cases), {{"weft", LIST(weft_trials)}, PEER}};
