// The spatial grid, against brute force.
#include "support/hooks.h"
#include "support/isa.h"

#include <criterion/criterion.h>
#include <fenv.h>
#include <float.h>
#include <math.h>
#include <string.h>
#include <weft/grid.h>
#include <weft/jobs.h>
#include <weft/random.h>

TestSuite(grid, .timeout = 120);

typedef struct body {
    float at[3], mass;
} body;

enum { MOST = 40000 };
enum { CROWD = 140000 }; // so many that a grid of sums has fewer shards than a full one
static body bodies[CROWD];
static uint32_t layers[CROWD];
static weft_entity entities[CROWD];

static float between(float low, float high, uint32_t index, uint32_t stream) {
    return low + (high - low) * weft_random_uniform((weft_random_key){7, 0, index, stream});
}

static void scatter(uint32_t count, float reach) {
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t axis = 0; axis < 3; axis++)
            bodies[i].at[axis] = between(-reach, reach, i, axis);
        bodies[i].mass = between(1, 2, i, 3);
        layers[i] = i % 3 == 0;
        entities[i].id = 1000 + i;
    }
}

static void put_range(uint32_t begin, uint32_t end, void *grid) {
    const body *b = &bodies[begin];
    weft_grid_put(grid, &(weft_grid_input){.first = begin,
                                           .count = end - begin,
                                           .x = &b->at[0],
                                           .y = &b->at[1],
                                           .z = &b->at[2],
                                           .stride = sizeof *b,
                                           .values[2] = &b->mass,
                                           .value_stride = sizeof *b,
                                           .entities = entities + begin,
                                           .layers = layers + begin});
}

static weft_grid_info fill(weft_grid *grid, uint32_t count, weft_pool *pool) {
    cr_assert_eq(weft_grid_begin(grid, count), WEFT_OK);
    if (pool) {
        weft_parallel_for(pool, count, 0, put_range, grid);
    } else {
        put_range(0, count, grid);
    }
    cr_assert_eq(weft_grid_build(grid, pool), WEFT_OK);
    return weft_grid_inspect(grid);
}

static bool lies_in(const weft_grid_cell *cell, uint32_t number, float edge) {
    bool inside = cell->layer == layers[number];
    for (int axis = 0; axis < 3; axis++)
        inside &= cell->coordinates[axis] == (int32_t)floorf(bodies[number].at[axis] / edge);
    return inside;
}

static bool holds_its_points(const weft_grid_info *info, uint32_t c) {
    const weft_grid_cell *cell = &info->cells[c];
    double sum[3] = {0}, mass = 0;
    bool right = cell->count > 0;
    for (uint32_t i = 0; i < cell->count; i++) {
        const weft_grid_point *point = &cell->points[i];
        const body *b = &bodies[point->number];
        right &= info->cell_of[point->number] == c && (i == 0 || point[-1].number < point->number);
        right &= point->entity.id == 1000 + point->number && point->values[2] == b->mass;
        for (int axis = 0; axis < 3; axis++) {
            right &= point->position[axis] == b->at[axis];
            sum[axis] += b->at[axis];
        }
        mass += b->mass;
    }
    for (int axis = 0; axis < 3; axis++)
        right &= fabs(cell->position_sum[axis] - sum[axis]) <= 1e-4 * fabs(sum[axis]);
    return right && fabs(cell->value_sums[2] - mass) <= 1e-4 * mass && cell->value_sums[0] == 0;
}

Test(grid, every_point_is_in_the_cell_that_floor_names_with_its_sums) {
    weft_grid *grid = weft_grid_create(&(weft_grid_desc){.cell_size = 3});
    const uint32_t counts[] = {1, 2, 3, 127, 4096, 4097, MOST, 5};
    const float reaches[] = {2, 20, 1e6f};
    for (size_t run = 0; run < 8 * 3; run++) {
        uint32_t count = counts[run / 3], held = 0, wrong = 0;
        scatter(count, reaches[run % 3]);
        weft_grid_info info = fill(grid, count, NULL);
        for (uint32_t i = 0; i < count; i++) {
            const weft_grid_cell *cell = &info.cells[info.cell_of[i]];
            wrong += !lies_in(cell, i, 3) || weft_grid_find(grid, bodies[i].at, layers[i]) != cell;
        }
        for (uint32_t c = 0; c < info.cell_count; held += info.cells[c++].count)
            wrong += info.cells[c].points < info.points ||
                     info.cells[c].points + info.cells[c].count > info.points + count ||
                     !holds_its_points(&info, c);
        cr_assert_eq(wrong, 0, "%u points within %g", count, reaches[run % 3]);
        cr_assert(held == count && info.point_count == count);
        cr_assert_null(weft_grid_find(grid, bodies[0].at, 9));
    }
    weft_grid_destroy(grid);
}

Test(grid, points_of_neighbouring_cells_follow_each_other) {
    enum { SIDE = 8, COUNT = SIDE * SIDE * SIDE };
    weft_grid *grid = weft_grid_create(&(weft_grid_desc){.cell_size = 1});
    for (uint32_t i = 0; i < COUNT; i++) {
        uint32_t cell = i * 197 % COUNT, x = cell % SIDE, y = cell / SIDE % SIDE,
                 z = cell / SIDE / SIDE;
        bodies[i] = (body){{(float)x - SIDE, (float)y, (float)z}};
        layers[i] = 0;
    }
    const weft_grid_point *points = fill(grid, COUNT, NULL).points;
    uint32_t beside = 0;
    for (uint32_t i = 1; i < COUNT; i++) {
        float apart = 0;
        for (int axis = 0; axis < 3; axis++)
            apart += fabsf(points[i].position[axis] - points[i - 1].position[axis]);
        beside += apart == 1;
    }
    cr_assert_geq(beside, (SIDE - 1) * SIDE * SIDE, "a walk along rows has more such steps");
    weft_grid_destroy(grid);
}

Test(grid, a_sums_only_grid_has_the_sums_of_a_full_one) {
    weft_grid *full = weft_grid_create(&(weft_grid_desc){.cell_size = 3});
    weft_grid *sums = weft_grid_create(&(weft_grid_desc){.cell_size = 3, .sums_only = true});
    scatter(CROWD, 30);
    weft_grid_info a = fill(full, CROWD, NULL), b = fill(sums, CROWD, NULL);
    cr_assert(a.cell_count == b.cell_count && !b.points && !b.cells[0].points);
    uint32_t wrong = 0;
    for (uint32_t i = 0; i < CROWD; i++) {
        const weft_grid_cell *cell = &b.cells[b.cell_of[i]];
        const weft_grid_cell *twin = &a.cells[a.cell_of[i]];
        wrong += !lies_in(cell, i, 3) || cell->count != twin->count;
        wrong += fabsf(cell->position_sum[1] - twin->position_sum[1]) > 1e-2f;
        wrong += fabsf(cell->value_sums[2] - twin->value_sums[2]) > 1e-3f;
        wrong += weft_grid_find(sums, bodies[i].at, layers[i]) != cell;
    }
    cr_assert_eq(wrong, 0);
    weft_grid_destroy(full);
    weft_grid_destroy(sums);
}

static uint64_t digest_of(weft_grid_info info, uint32_t count) {
    uint64_t digest = 0;
    for (uint32_t c = 0; c < info.cell_count; c++) {
        uint64_t words[offsetof(weft_grid_cell, points) / sizeof(uint64_t)];
        memcpy(words, &info.cells[c], sizeof words);
        for (size_t i = 0; i < sizeof words / sizeof *words; i++)
            digest = digest * 1000003 + words[i];
    }
    for (uint32_t i = 0; i < count; i++) digest = digest * 1000003 + info.cell_of[i];
    return digest;
}

Test(grid, sums_and_the_order_of_cells_are_those_of_the_first_release) {
    // The digests were printed by a build of release 1.0.0.
    const struct {
        uint32_t count;
        float reach;
        uint64_t digest;
    } cases[] = {{3000, 9, 0xa38eaa85d57fa468},
                 {50000, 20, 0x8f96b43d499718d3},
                 {20001, 1e6f, 0x69fba65a5ce33cf2},
                 {CROWD, 2, 0x604182ba371e98e9}};
    weft_pool *pool = weft_pool_create(&(weft_pool_desc){.threads = 24});
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        scatter(cases[i].count, cases[i].reach);
        for (uint32_t n = 5; n < cases[i].count; n += 1000) bodies[n].at[1] = NAN;
        for (int way = 0; way < 6; way++) {
            weft_grid *grid = weft_grid_create(&(weft_grid_desc){
                .cell_size = 3, .sums_only = true, .isa = WEFT_ISA_BASELINE + way % 3});
            weft_grid_info info = fill(grid, cases[i].count, way / 3 ? pool : NULL);
            cr_expect_eq(digest_of(info, cases[i].count), cases[i].digest, "case %zu gave %#llx", i,
                         (unsigned long long)digest_of(info, cases[i].count));
            weft_grid_destroy(grid);
        }
    }
    weft_pool_destroy(pool);
}

Test(grid, coordinates_and_layers_that_agree_in_their_low_bits_are_different_cells) {
    weft_grid *grid = weft_grid_create(&(weft_grid_desc){.cell_size = 1, .sums_only = true});
    for (uint32_t word = 0; word < 4; word++) {
        bodies[0] = bodies[1] = (body){{-32768, -32768, -32768}};
        layers[0] = layers[1] = 0;
        if (word < 3)
            bodies[1].at[word] = 32768;
        else
            layers[1] = 65536;
        weft_grid_info info = fill(grid, 2, NULL);
        cr_assert_eq(info.cell_count, 2);
        for (uint32_t i = 0; i < 2; i++) cr_assert(lies_in(&info.cells[info.cell_of[i]], i, 1));
    }
    weft_grid_destroy(grid);
}

Test(grid, how_the_putting_thread_rounds_does_not_move_a_point) {
    enum { COUNT = 5000 };
    weft_grid *grid = weft_grid_create(&(weft_grid_desc){.cell_size = 0.1f, .sums_only = true});
    scatter(COUNT, 1);
    for (uint32_t i = 0; i < COUNT; i++) bodies[i].at[0] = 0.1f * (float)(i % 100);
    uint64_t expected = digest_of(fill(grid, COUNT, NULL), COUNT);
    weft_grid_begin(grid, COUNT);
    fesetround(FE_DOWNWARD);
    put_range(0, COUNT, grid);
    fesetround(FE_TONEAREST);
    cr_assert_eq(weft_grid_build(grid, NULL), WEFT_OK);
    cr_assert_eq(digest_of(weft_grid_inspect(grid), COUNT), expected);
    weft_grid_destroy(grid);
}

// A put that rounds another way makes the build hash each point's whole key, which is the oracle.
Test(grid, a_box_of_any_size_and_place_gives_the_cells_and_sums_that_hashing_does) {
    const float reaches[] = {1, 20, 40, 47, 60};
    const float centres[] = {0, -500, 3 * 32767 - 40, -3 * 32768 + 47, 0};
    weft_pool *pool = weft_pool_create(&(weft_pool_desc){.threads = 5});
    for (size_t run = 0; run < 10; run++) {
        uint32_t count = MOST - (uint32_t)run;
        scatter(count, reaches[run / 2]);
        for (uint32_t i = 0; i < count; i++) bodies[i].at[run % 3] += centres[run / 2];
        weft_grid_desc desc = {.cell_size = 3, .sums_only = run % 2};
        weft_grid *grid = weft_grid_create(&desc);
        weft_grid_begin(grid, count);
        fesetround(FE_DOWNWARD);
        put_range(0, count, grid);
        fesetround(FE_TONEAREST);
        weft_grid_build(grid, NULL);
        uint64_t expected = digest_of(weft_grid_inspect(grid), count);
        weft_grid_destroy(grid);
        FOR_EACH_ISA(isa) {
            desc.isa = isa;
            grid = weft_grid_create(&desc);
            cr_assert_eq(digest_of(fill(grid, count, NULL), count), expected, "run %zu", run);
            for (int turn = 0; turn < 2; turn++) // the second is cut for the pool
                cr_assert_eq(digest_of(fill(grid, count, pool), count), expected, "run %zu", run);
            weft_grid_destroy(grid);
        }
    }
    weft_pool_destroy(pool);
}

Test(grid, puts_of_any_length_in_any_order_give_the_same_grid) {
    enum { COUNT = 9000 };
    weft_grid *grid = weft_grid_create(&(weft_grid_desc){.cell_size = 3, .sums_only = true});
    scatter(COUNT, 20);
    uint64_t expected = digest_of(fill(grid, COUNT, NULL), COUNT);
    weft_grid_begin(grid, COUNT);
    for (uint32_t end = COUNT, length = 1; end > 0; length++) {
        uint32_t begin = end > length ? end - length : 0;
        put_range(begin, end, grid);
        end = begin;
    }
    cr_assert_eq(weft_grid_build(grid, NULL), WEFT_OK);
    cr_assert_eq(digest_of(weft_grid_inspect(grid), COUNT), expected);
    weft_grid_destroy(grid);
}

Test(grid, every_thread_count_and_instruction_set_builds_the_same_bits) {
    weft_grid *serial = weft_grid_create(&(weft_grid_desc){3, .isa = WEFT_ISA_BASELINE});
    weft_grid *parallel = weft_grid_create(&(weft_grid_desc){.cell_size = 3});
    scatter(MOST, 30);
    weft_grid_info a = fill(serial, MOST, NULL);
    for (uint32_t threads = 2; threads <= 16; threads *= 2) {
        weft_pool *pool = weft_pool_create(&(weft_pool_desc){.threads = threads, .cores = threads});
        weft_grid_info b = fill(parallel, MOST, pool);
        cr_assert_eq(a.cell_count, b.cell_count);
        cr_assert_arr_eq(a.points, b.points, MOST * sizeof *a.points);
        cr_assert_arr_eq(a.cell_of, b.cell_of, MOST * sizeof *a.cell_of);
        uint32_t wrong = 0;
        for (uint32_t c = 0; c < a.cell_count; c++)
            wrong += memcmp(&a.cells[c], &b.cells[c], offsetof(weft_grid_cell, points)) != 0;
        cr_assert_eq(wrong, 0);
        weft_pool_destroy(pool);
    }
    weft_grid_destroy(serial);
    weft_grid_destroy(parallel);
}

typedef struct sighting {
    uint32_t times;
    weft_grid_hit hit;
} sighting;

static bool note(const weft_grid_hit *hit, void *user) {
    sighting *seen = (sighting *)user + hit->point->number;
    *seen = (sighting){seen->times + 1, *hit};
    return true;
}

/// Points that rounding could put on either side of the radius may be found or not.
static bool agrees(const sighting *seen, const body *b, const weft_grid_query_desc *query,
                   const float wrap[3]) {
    double squared = 0, error = 0;
    for (int axis = 0; axis < 3; axis++) {
        double offset = (double)b->at[axis] - query->centre[axis];
        if (wrap[axis] > 0) offset = remainder(offset, wrap[axis]);
        squared += offset * offset;
        error += fabs(offset - seen->hit.offset[axis]);
    }
    if (seen->times == 0) return sqrt(squared) > query->radius - 1e-4;
    return seen->times == 1 && sqrt(squared) < query->radius + 1e-4 && error < 1e-4 &&
           fabs(seen->hit.distance_squared - squared) <= 1e-4 * (1 + squared);
}

Test(grid, queries_find_what_brute_force_finds_with_and_without_wrapping) {
    enum { COUNT = 2000 };
    static sighting seen[COUNT];
    const float wraps[][3] = {{0, 0, 0}, {20, 20, 20}, {17.3f, 0, 4.1f}, {1, 5, 0}};
    const float radii[] = {0.3f, 1.9f, 2, 4.5f, 9, 30, INFINITY};
    scatter(COUNT, 15);
    for (size_t w = 0; w < 4; w++) {
        weft_grid *grid = weft_grid_create(
            &(weft_grid_desc){.cell_size = 2, .wrap = {wraps[w][0], wraps[w][1], wraps[w][2]}});
        fill(grid, COUNT, NULL);
        for (uint32_t q = 0; q < 140; q++) {
            weft_grid_query_desc query = {
                {between(-22, 22, q, 4), between(-22, 22, q, 5), between(-22, 22, q, 6)},
                radii[q % 7],
                q % 2,
                note,
                memset(seen, 0, sizeof seen)};
            uint32_t found = weft_grid_query(grid, &query), wrong = 0;
            for (uint32_t i = 0; i < COUNT; found -= seen[i++].times)
                wrong += layers[i] == query.layer ? !agrees(&seen[i], &bodies[i], &query, wraps[w])
                                                  : seen[i].times;
            cr_assert(wrong == 0 && found == 0, "box %zu, query %u", w, q);
        }
        weft_grid_destroy(grid);
    }
}

static weft_grid *line_of(const float *x, uint32_t count, weft_grid_desc desc) {
    weft_grid *grid = weft_grid_create(&desc);
    weft_grid_begin(grid, count);
    weft_grid_put(grid, &(weft_grid_input){.count = count, .x = x});
    cr_assert_eq(weft_grid_build(grid, NULL), WEFT_OK);
    return grid;
}

static uint32_t near(const weft_grid *grid, float x, float radius) {
    return weft_grid_query(grid, &(weft_grid_query_desc){{x}, radius});
}

static bool stop(const weft_grid_hit *hit, void *calls) {
    return ++*(uint32_t *)calls < 40 && hit;
}

Test(grid, the_radius_is_inclusive_and_reaches_across_the_seam) {
    const float x[] = {0, 1, 2, 3, 4, 5, 6, 7, -1e-9f, 16};
    weft_grid *grid = line_of(x, 8, (weft_grid_desc){.cell_size = 1});
    cr_assert(near(grid, 3, 0) == 1 && near(grid, 3, 2) == 5 && near(grid, 0, 1) == 2);
    weft_grid_destroy(grid);
    grid = line_of(x, 10, (weft_grid_desc){.cell_size = 1, .wrap = {8}});
    cr_assert(near(grid, 0, 0) == 3 && near(grid, 7, 1) == 5 && near(grid, -8, 1) == 5);
    weft_grid_destroy(grid);
}

Test(grid, a_visitor_can_end_the_query) {
    weft_grid *grid = line_of(NULL, 100, (weft_grid_desc){.cell_size = 1});
    uint32_t calls = 0;
    cr_assert_eq(weft_grid_query(grid, &(weft_grid_query_desc){.visit = stop, .user = &calls}), 40);
    cr_assert_eq(calls, 40);
    weft_grid_destroy(grid);
}

Test(grid, points_that_are_not_finite_are_left_out_and_huge_ones_are_kept) {
    const float x[] = {NAN, INFINITY, -INFINITY, FLT_MAX, -FLT_MAX, 1e20f, 0};
    weft_grid *grid = line_of(x, 7, (weft_grid_desc){.cell_size = 0.001f});
    weft_grid_info info = weft_grid_inspect(grid);
    cr_assert(info.point_count == 4 && info.cell_count == 3);
    for (int i = 0; i < 3; i++) {
        cr_assert_eq(info.cell_of[i], WEFT_GRID_NONE);
        cr_assert_null(weft_grid_find(grid, (float[3]){x[i]}, 0));
        cr_assert_eq(near(grid, x[i], INFINITY), 0);
    }
    for (int i = 3; i < 7; i++)
        cr_assert(near(grid, x[i], 1) == 1 && near(grid, x[i], INFINITY) == 4);
    cr_assert_eq(info.cells[info.cell_of[4]].coordinates[0], -(1 << 30));
    cr_assert(near(grid, 0, NAN) == 0 && near(grid, 0, -1) == 0);
    weft_grid_destroy(grid);
    grid = line_of(x, 7, (weft_grid_desc){.cell_size = 1, .wrap = {10}});
    cr_assert_eq(near(grid, FLT_MAX, 5), 4);
    weft_grid_destroy(grid);
}

Test(grid, numbers_that_were_not_put_since_the_last_begin_are_left_out) {
    weft_grid *grid = line_of(NULL, 50, (weft_grid_desc){.cell_size = 1});
    weft_grid_begin(grid, 50);
    weft_grid_put(grid, &(weft_grid_input){.first = 30, .count = 10});
    weft_grid_begin(grid, 50);
    weft_grid_put(grid, &(weft_grid_input){.first = 5, .count = 2});
    weft_grid_build(grid, NULL);
    weft_grid_info info = weft_grid_inspect(grid);
    cr_assert(info.point_count == 2 && info.points[0].number == 5 && !info.points[0].entity.id);
    cr_assert(info.cell_of[6] == 0 && info.cell_of[7] == WEFT_GRID_NONE);
    cr_assert_eq(fill(grid, 0, NULL).cell_count, 0);
    cr_assert_eq(near(grid, 0, INFINITY), 0);
    weft_grid_destroy(grid);
}

Test(grid, only_growing_allocates_and_a_failure_keeps_the_grid) {
    test_heap heap = {.fail_call = 1};
    test_log log = {0};
    weft_grid_desc desc = {1, .allocator = test_heap_allocator(&heap),
                           .logger = test_log_logger(&log)};
    cr_assert(!weft_grid_create(&desc) && test_log_take(&log, WEFT_ERROR_MEMORY, "grid"));
    weft_grid *grid = line_of(NULL, 9000, desc);
    heap.fail_all = true;
    scatter(9000, 1e5f);
    cr_assert_eq(fill(grid, 100, NULL).cell_count, 100);
    cr_assert_eq(fill(grid, 9000, NULL).cell_count, 9000);
    cr_assert_eq(weft_grid_begin(grid, 9001), WEFT_ERROR_MEMORY);
    cr_assert(test_log_take(&log, WEFT_ERROR_MEMORY, "9001 points"));
    cr_assert_eq(near(grid, 0, INFINITY), 6000);
    weft_grid_destroy(grid);
    cr_assert_eq(heap.live_blocks, 0);
}

Test(grid, misuse_is_refused_with_a_message) {
    test_log log = {0};
    const float bad[] = {-1, NAN, INFINITY};
    for (int i = 0; i < 6; i++) {
        weft_grid_desc desc = {1, .logger = test_log_logger(&log)};
        *(i < 3 ? &desc.cell_size : &desc.wrap[1]) = bad[i % 3];
        cr_assert_null(weft_grid_create(&desc));
        cr_assert(test_log_take(&log, WEFT_ERROR_ARGUMENT, i < 3 ? "cell_size" : "wrap[1]"));
    }
    weft_grid *grid = weft_grid_create(&(weft_grid_desc){1, .logger = test_log_logger(&log)});
    cr_assert_eq(weft_grid_put(grid, &(weft_grid_input){0}), WEFT_ERROR_STATE);
    cr_assert_eq(weft_grid_build(grid, NULL), WEFT_ERROR_STATE);
    cr_assert_eq(weft_grid_begin(grid, UINT32_MAX), WEFT_ERROR_LIMIT);
    weft_grid_begin(grid, 4);
    cr_assert_eq(weft_grid_put(grid, &(weft_grid_input){UINT32_MAX, 2}), WEFT_ERROR_ARGUMENT);
    cr_assert_eq(weft_grid_put(grid, &(weft_grid_input){0, 2, .stride = 3}), WEFT_ERROR_ARGUMENT);
    cr_assert_eq(atomic_exchange(&log.count, 0), 5);
    cr_assert(near(grid, 0, 1) == 0 && test_log_take(&log, WEFT_ERROR_STATE, "weft_grid_build"));
    weft_grid_destroy(grid);
    grid =
        line_of(NULL, 3, (weft_grid_desc){1, .sums_only = true, .logger = test_log_logger(&log)});
    cr_assert(near(grid, 0, 1) == 0 && test_log_take(&log, WEFT_ERROR_STATE, "sums_only"));
    weft_grid_destroy(grid);
}
