// All neighbours at once and the nearest points, against brute force.
#include "modules/neighbour_sums.h"
#include "support/hooks.h"
#include "support/isa.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <weft/jobs.h>
#include <weft/random.h>

TestSuite(neighbours, .timeout = 120);

enum { MOST = 3000 };

typedef struct scene {
    const char *name;
    uint32_t count;
    float extent[3], origin, cell_size, radius;
    bool wraps[3];
    float snap; ///< Positions are multiples of it, so that distances tie.
    uint32_t layers;
} scene;

static const scene scenes[] = {
    {"open", 1200, {60, 20, 20}, -31, 6, 4},
    {"wrapping", 1200, {36, 31, 30}, 0, 6, 4, {true, true, true}},
    {"flat", 1500, {150, 100}, -70, 5, 4, .layers = 2},
    {"flat and wrapping", 900, {70, 50}, 0, 4, 4, {true, true}, .layers = 3},
    {"a slab one cell thick that wraps", 700, {40, 40, 5}, 0, 4, 4, {false, true, true}},
    {"a box of three cells", 300, {9, 9, 30}, 0, 3, 2, {true, true, true}},
    {"few cells", 200, {5, 5, 5}, 0, 3, 2.5f},
    {"a line", 600, {400}, -200, 2, 3},
    {"sparse", 500, {100, 100, 100}, -50, 5, 9},
    {"small cells", 600, {20, 20, 20}, 0, 1, 4.5f},
    {"a lattice", 900, {12, 12, 8}, 0, 1.5f, 2, {true}, .snap = 1},
    {"coincident", 400, {30, 30}, 0, 3, 0, .snap = 3},
    {"far away", 600, {40, 40}, 3e6f, 2, 2.5f},
    {"beyond the last cell", 100, {1e30f, 1e30f}, -5e29f, 1, 1e10f},
    {"no limit", 150, {30, 30, 30}, 0, 4, INFINITY, {false, true}},
    {"one point", 1, {1, 1, 1}, 0, 1, 1},
};
enum { SCENES = sizeof scenes / sizeof *scenes };

static float positions[MOST][3], masses[MOST];
static uint32_t layers[MOST];
static uint64_t keys[MOST];

static float wrap_of(const scene *s, int axis) {
    return s->wraps[axis] ? s->extent[axis] : 0;
}

static bool is_left_out(uint32_t number) {
    return number % 97 == 50;
}

static weft_grid *fill(const scene *s, weft_grid_desc desc) {
    for (uint32_t i = 0; i < s->count; i++) {
        for (uint32_t axis = 0; axis < 3; axis++) {
            float at = s->extent[axis] * weft_random_uniform((weft_random_key){3, 0, i, axis});
            if (s->snap > 0) at = floorf(at / s->snap) * s->snap;
            positions[i][axis] = s->extent[axis] > 0 ? s->origin + at : 0;
        }
        if (is_left_out(i)) positions[i][1] = NAN;
        masses[i] = weft_random_uniform((weft_random_key){3, 0, i, 3});
        layers[i] = s->layers ? i % s->layers : 0;
        // Some agree in all their high bits, and some in all their bits.
        uint64_t bits = weft_random_bits((weft_random_key){3, 0, i, 4});
        keys[i] = i % 5 ? bits : bits % 200;
    }
    desc.cell_size = s->cell_size;
    for (int axis = 0; axis < 3; axis++) desc.wrap[axis] = wrap_of(s, axis);
    weft_grid *grid = weft_grid_create(&desc);
    cr_assert_eq(weft_grid_begin(grid, s->count), WEFT_OK);
    weft_grid_put(grid,
                  &(weft_grid_input){0, s->count, positions[0], positions[0] + 1, positions[0] + 2,
                                     sizeof *positions, .values[1] = masses, .layers = layers});
    cr_assert_eq(weft_grid_build(grid, NULL), WEFT_OK);
    return grid;
}

static float squared_distance(const scene *s, const float a[3], const float b[3]) {
    float sum = 0;
    for (int axis = 0; axis < 3; axis++) {
        float apart = fabsf(a[axis] - b[axis]);
        if (s->wraps[axis]) apart = fminf(apart, s->extent[axis] - apart);
        sum += apart * apart;
    }
    return sum;
}

typedef struct entry {
    float distance_squared;
    uint64_t key;
    const int32_t *cell;
    uint32_t number;
} entry;

static int compare_entries(const void *left, const void *right) {
    const entry *a = left, *b = right;
    if (a->distance_squared != b->distance_squared)
        return a->distance_squared < b->distance_squared ? -1 : 1;
    if (a->key != b->key) return a->key < b->key ? -1 : 1;
    for (int axis = 2; axis >= 0; axis--)
        if (a->cell[axis] != b->cell[axis]) return a->cell[axis] < b->cell[axis] ? -1 : 1;
    return a->number < b->number ? -1 : 1;
}

typedef struct list {
    uint32_t self, count, numbers[MOST];
} list;

/// Tests every point but `out->self`, and sorts those in reach as the headers say.
static void brute_force(const scene *s, const weft_grid *grid, const float centre[3],
                        uint32_t layer, const weft_grid_neighbours_desc *desc, list *out) {
    static entry found[MOST];
    weft_grid_info info = weft_grid_inspect(grid);
    uint32_t count = 0;
    for (uint32_t i = 0; i < s->count; i++) {
        if (i == out->self || layers[i] != layer || is_left_out(i)) continue;
        float squared = squared_distance(s, centre, positions[i]);
        if (squared <= desc->radius * desc->radius)
            found[count++] = (entry){desc->nearest ? squared : 0, desc->keys ? keys[i] : 0,
                                     info.cells[info.cell_of[i]].coordinates, i};
    }
    qsort(found, count, sizeof *found, compare_entries);
    out->count = desc->nearest && desc->nearest < count ? desc->nearest : count;
    for (uint32_t i = 0; i < out->count; i++) out->numbers[i] = found[i].number;
}

static bool append(const weft_grid_hit *hit, void *user) {
    list *to = user;
    if (hit->point->number != to->self) to->numbers[to->count++] = hit->point->number;
    return true;
}

static void expect(const scene *s, const weft_grid *grid, const weft_grid_neighbours_desc *desc,
                   uint32_t number, list *out) {
    out->self = number;
    out->count = 0;
    if (is_left_out(number) || (desc->between_layers && layers[number] != desc->from_layer)) return;
    if (desc->looks && !desc->looks[number]) return;
    const float *p = positions[number];
    uint32_t layer = desc->between_layers ? desc->to_layer : layers[number];
    brute_force(s, grid, p, layer, desc, out);
    if (desc->keys || desc->nearest) return;
    uint32_t count = out->count;
    out->count = 0;
    weft_grid_query(grid,
                    &(weft_grid_query_desc){{p[0], p[1], p[2]}, desc->radius, layer, append, out});
    cr_assert_eq(out->count, count, "%s: a query finds what brute force does", s->name);
}

/// On each instruction set, with and without a pool. Checks every `stride`th point.
static void check_lists(const scene *s, weft_grid_neighbours_desc desc, uint32_t stride) {
    weft_pool *pool = weft_pool_create(&(weft_pool_desc){.threads = 3});
    weft_grid *grids[8];
    const weft_grid_list *lists[8];
    size_t count = 0;
    FOR_EACH_ISA(isa) {
        for (int pooled = 0; pooled < 2; pooled++, count++) {
            grids[count] = fill(s, (weft_grid_desc){.isa = isa});
            cr_assert_eq(
                weft_grid_list_neighbours(grids[count], pooled ? pool : NULL, &desc, &lists[count]),
                WEFT_OK);
        }
    }
    static list right;
    for (uint32_t i = 0; i < s->count; i += stride) {
        expect(s, grids[0], &desc, i, &right);
        for (size_t g = 0; g < count; g++)
            if (lists[g][i].count != right.count ||
                (right.count > 0 &&
                 memcmp(lists[g][i].numbers, right.numbers, right.count * sizeof(uint32_t)) != 0))
                cr_assert_fail("%s, point %u, grid %zu: %u neighbours for %u", s->name, i, g,
                               lists[g][i].count, right.count);
    }
    while (count > 0) weft_grid_destroy(grids[--count]);
    weft_pool_destroy(pool);
}

Test(neighbours, lists_hold_the_points_in_reach_in_the_order_of_a_query) {
    for (const scene *s = scenes; s < scenes + SCENES; s++)
        check_lists(s, (weft_grid_neighbours_desc){s->radius}, 1);
}

Test(neighbours, keys_put_each_list_in_their_order) {
    for (const scene *s = scenes; s < scenes + SCENES; s++)
        check_lists(s, (weft_grid_neighbours_desc){s->radius, .keys = keys}, 2);
}

Test(neighbours, nearest_keeps_the_first_by_distance_with_or_without_a_radius) {
    const uint32_t wanted[] = {1, 7, 40};
    for (uint32_t i = 0; i < SCENES; i++) {
        const scene *s = &scenes[i];
        check_lists(s, (weft_grid_neighbours_desc){s->radius + 1, 5, i % 2 ? keys : NULL}, 3);
        check_lists(s, (weft_grid_neighbours_desc){INFINITY, wanted[i % 3], i % 2 ? NULL : keys},
                    11);
    }
    check_lists(&scenes[6], (weft_grid_neighbours_desc){INFINITY, UINT32_MAX}, 5);
}

Test(neighbours, one_layer_can_look_in_another) {
    for (uint32_t run = 0; run < 8; run++)
        check_lists(&scenes[2 + run % 2],
                    (weft_grid_neighbours_desc){6, run / 2 % 2 * 3, NULL, true, 1, run / 4 * 7}, 1);
}

Test(neighbours, points_that_do_not_look_are_still_found) {
    static bool looks[MOST];
    for (uint32_t i = 0; i < MOST; i++) looks[i] = i % 7 < 4;
    for (const scene *s = scenes; s < scenes + SCENES; s++)
        check_lists(s, (weft_grid_neighbours_desc){s->radius, .looks = looks}, 2);
}

/// A table has more points than a job's first memory holds, and a cell is more than a job.
static const scene crowd = {"a crowd", MOST, {5, 3}, 0, 1, 0.9f};

Test(neighbours, lists_of_thousands_are_whole) {
    check_lists(&crowd, (weft_grid_neighbours_desc){crowd.radius}, 7);
    scene heap = {"one cell", 2300, {1, 1}, 0, 1, 2};
    weft_grid *grid = fill(&heap, (weft_grid_desc){0});
    const weft_grid_list *lists;
    cr_assert_eq(weft_grid_list_neighbours(grid, NULL, &(weft_grid_neighbours_desc){2}, &lists),
                 WEFT_OK);
    cr_assert_eq(lists[0].count, weft_grid_inspect(grid).point_count - 1);
    cr_assert_eq(lists[0].numbers[lists[0].count - 1], heap.count - 1);
    weft_grid_destroy(grid);
}

static bool add_hit(const weft_grid_hit *hit, void *user) {
    neighbour_sums *sums = user;
    if (hit->point->number == sums->number) return true;
    for (int axis = 0; axis < 3; axis++) sums->offset[axis] += hit->offset[axis];
    sums->weighted += hit->point->values[1] * hit->distance_squared;
    sums->numbers += hit->point->number;
    sums->count++;
    return true;
}

static void sum_hit_by_hit(const weft_grid_batch *batch, void *all) {
    for (uint32_t i = 0; i < batch->count; i++) {
        const weft_grid_point *centre = &batch->points[batch->centres[i]];
        neighbour_sums *sums = (neighbour_sums *)all + centre->number;
        *sums = (neighbour_sums){centre->number, sums->visits + 1, centre->values[1]};
        for (uint32_t k = 0; k < batch->counts[i]; k++) {
            weft_grid_hit hit = weft_grid_batch_hit(batch, i, k);
            add_hit(&hit, sums);
        }
    }
}

Test(neighbours, sums_in_a_batch_have_the_bits_of_a_querys_at_any_width_and_thread_count) {
    static neighbour_sums right[MOST], sums[MOST];
    weft_pool *pools[] = {NULL, weft_pool_create(&(weft_pool_desc){.threads = 1}),
                          weft_pool_create(&(weft_pool_desc){.threads = 4})};
    for (size_t run = 0; run <= SCENES; run++) {
        const scene *s = run < SCENES ? &scenes[run] : &crowd;
        weft_grid *grid = fill(s, (weft_grid_desc){0});
        memset(right, 0, sizeof right);
        for (uint32_t i = 0; i < s->count; i++) {
            if (is_left_out(i)) continue;
            const float *p = positions[i];
            right[i] = (neighbour_sums){i, 1, masses[i]};
            weft_grid_query(grid,
                            &(weft_grid_query_desc){
                                {p[0], p[1], p[2]}, s->radius, layers[i], add_hit, &right[i]});
        }
        weft_grid_batch_fn *ways[4] = {sum_hit_by_hit};
        size_t count = 1;
        FOR_EACH_ISA(isa) ways[count++] = WEFT_KERNEL_PICK_WIDE(sum_by_walking, isa);
        for (size_t way = 0; way < count; way++) {
            memset(sums, 0, sizeof sums);
            cr_assert_eq(weft_grid_visit_neighbours(grid, pools[(run + way) % 3],
                                                    &(weft_grid_neighbours_desc){s->radius},
                                                    ways[way], sums),
                         WEFT_OK);
            cr_assert_arr_eq(sums, right, sizeof sums, "%s, way %zu", s->name, way);
        }
        weft_grid_destroy(grid);
    }
    weft_pool_destroy(pools[1]);
    weft_pool_destroy(pools[2]);
}

static bool is_not(const weft_grid_hit *hit, void *number) {
    return hit->point->number != *(const uint32_t *)number;
}

Test(neighbours, the_nearest_to_any_position_are_those_of_brute_force) {
    static list right;
    weft_grid_hit hits[30];
    for (const scene *s = scenes; s < scenes + SCENES; s++) {
        weft_grid *grid = fill(s, (weft_grid_desc){0});
        for (uint32_t i = 0; i < s->count && i < 50; i++) {
            weft_grid_nearest_desc desc = {.radius = i % 2 ? INFINITY : s->radius,
                                           .layer = layers[i],
                                           .accept = is_not,
                                           .user = &i,
                                           .keys = i % 3 ? NULL : keys};
            for (int axis = 0; axis < 3; axis++)
                desc.centre[axis] = positions[i][axis] + (i % 5 || s->wraps[axis] ? 0 : 500.0f);
            uint32_t wanted = 1 + i % 30, count = weft_grid_nearest(grid, &desc, hits, wanted);
            right.self = i;
            brute_force(s, grid, desc.centre, desc.layer,
                        &(weft_grid_neighbours_desc){desc.radius, wanted, desc.keys}, &right);
            bool same = count == right.count;
            for (uint32_t k = 0; same && k < count; k++)
                same = hits[k].point->number == right.numbers[k] &&
                       hits[k].distance_squared ==
                           squared_distance(s, desc.centre, positions[right.numbers[k]]);
            cr_assert(same, "%s, point %u", s->name, i);
        }
        weft_grid_destroy(grid);
    }
}

Test(neighbours, listing_survives_any_failed_allocation_and_a_pool_stops_allocating) {
    weft_grid_neighbours_desc desc = {scenes[0].radius};
    static list right;
    const weft_grid_list *lists;
    for (uint64_t call = 1, failures = 1; failures > 0; call++) {
        test_heap heap = {0};
        test_log log = {0};
        weft_grid *grid = fill(&scenes[0], (weft_grid_desc){.allocator = test_heap_allocator(&heap),
                                                            .logger = test_log_logger(&log)});
        heap.fail_call = heap.calls + call;
        for (int turn = 0; turn < 3; turn++) {
            if (weft_grid_list_neighbours(grid, NULL, &desc, &lists) != WEFT_OK) {
                cr_assert(!lists && test_log_take(&log, WEFT_ERROR_MEMORY, "out of memory"));
                continue;
            }
            expect(&scenes[0], grid, &desc, 9, &right);
            cr_assert(lists[9].count == right.count && lists[9].numbers[0] == right.numbers[0]);
        }
        failures = heap.failures;
        if (failures == 0) {
            weft_pool *pool = weft_pool_create(&(weft_pool_desc){.threads = 2});
            heap.fail_all = true;
            cr_assert_eq(weft_grid_list_neighbours(grid, pool, &desc, &lists), WEFT_OK);
            cr_assert_eq(heap.failures, 0);
            weft_pool_destroy(pool);
        }
        weft_grid_destroy(grid);
        cr_assert_eq(heap.live_blocks, 0);
    }
}
