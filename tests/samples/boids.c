// Both models of flocking, against scalar code. Flocks are chaotic, so each comparison is of one
// step from the same state.
#include "boids/scalar.h"
#include "support/hooks.h"
#include "workloads.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

TestSuite(boids, .timeout = 120);

static double distance(Position a, Position b) {
    return hypot(hypot((double)a.x - b.x, (double)a.y - b.y), (double)a.z - b.z);
}

/// Read from the entities, not from the singleton that the sample makes of them.
static Spots spots_of(const workload_run *run, weft_component tag) {
    const boids *sim = run->sim;
    weft_query query = weft_query_create(run->world, &(weft_query_desc){.terms = {WEFT_WITH(tag)}});
    Spots spots = {0};
    for (weft_iter it = weft_query_iter(run->world, query); weft_iter_next(&it);)
        for (uint32_t i = 0; i < it.batch.count; i++)
            weft_get(run->world, it.batch.entities[i], sim->position, spots.at[spots.count++], 0);
    weft_query_destroy(run->world, query);
    return spots;
}

/// Returns how many boids fled the obstacle.
static uint32_t expect_a_step_by_the_formulas(const workload_run *run) {
    const boids *sim = run->sim;
    scalar_flock expected = scalar_flock_copy(sim, run->world);
    cr_assert(workload_step(run, 1));
    Spots targets = spots_of(run, sim->target), obstacles = spots_of(run, sim->obstacle);
    cr_assert(targets.count == 2 && obstacles.count == 1);
    Position obstacle = {obstacles.at[0][0], obstacles.at[0][1], obstacles.at[0][2]};
    uint32_t fled = 0, wrong = 0;
    for (uint32_t i = 0; i < expected.count; i++)
        fled += distance(expected.boids[i].position, obstacle) < 25;
    scalar_flock_step(&expected, &targets, &obstacles, 1.0f / 60);
    scalar_flock actual = scalar_flock_copy(sim, run->world);
    for (uint32_t i = 0; i < expected.count; i++)
        wrong += !(distance(actual.boids[i].heading, expected.boids[i].heading) < 1e-4 &&
                   distance(actual.boids[i].position, expected.boids[i].position) < 1e-4);
    cr_assert_eq(wrong, 0, "%u of %u boids are off", wrong, expected.count);
    scalar_flock_free(&expected);
    scalar_flock_free(&actual);
    return fled;
}

Test(boids, schools_start_in_two_spheres_of_radius_15) {
    workload_run run = workload_start(&(workload_desc){"boids", .count = 4001});
    scalar_flock flock = scalar_flock_copy(run.sim, run.world);
    uint32_t members[2] = {0}, inner = 0;
    for (const scalar_boid *boid = flock.boids; boid < flock.boids + flock.count; boid++) {
        double out = distance(boid->position, (Position){boid->school ? 45 : -45});
        cr_assert(out <= 15.001 && fabs(distance(boid->heading, (Heading){0}) - 1) < 1e-6);
        members[boid->school]++;
        inner += out < 7.5;
    }
    cr_assert(members[0] == 2001 && members[1] == 2000);
    cr_assert(inner > 420 && inner < 580, "an eighth of the volume holds %u", inner);
    scalar_flock_free(&flock);
    workload_stop(&run);
}

Test(boids, every_step_follows_the_formulas) {
    const uint32_t counts[] = {1, 2, 37, 6001};
    uint32_t fled = 0;
    for (size_t i = 0; i < 4; i++) {
        workload_run run = workload_start(&(workload_desc){"boids", .count = counts[i]});
        for (int round = 0; round < 30; round++) {
            fled += expect_a_step_by_the_formulas(&run);
            cr_assert(workload_step(&run, 11));
        }
        workload_stop(&run);
    }
    cr_assert_gt(fled, 1000);
}

Test(boids, targets_and_the_obstacle_move_on_closed_paths) {
    workload_run run = workload_start(&(workload_desc){"boids", .count = 1});
    const boids *sim = run.sim;
    Spots start[] = {spots_of(&run, sim->target), spots_of(&run, sim->obstacle)};
    const float steps[] = {7, 113};
    for (int lap = 0; lap < 2; lap++) {
        cr_assert_eq(weft_step(run.world, steps[lap]), WEFT_OK);
        Spots now[] = {spots_of(&run, sim->target), spots_of(&run, sim->obstacle)};
        for (int i = 0; i < 3; i++) {
            float moved = fabsf(now[i / 2].at[i % 2][0] - start[i / 2].at[i % 2][0]);
            cr_assert(lap == 0 ? moved > 10 : moved < 1e-3f);
        }
    }
    workload_stop(&run);
}

static weft_entity first_with(weft_world *world, weft_component component) {
    weft_iter it = weft_query_iter(
        world, weft_query_create(world, &(weft_query_desc){.terms = {WEFT_WITH(component)}}));
    cr_assert(weft_iter_next(&it));
    return it.batch.entities[0];
}

Test(boids, a_boid_that_is_not_a_number_harms_no_other) {
    for (int model = 0; model < 2; model++) {
        workload_run run =
            workload_start(&(workload_desc){model ? "reynolds" : "boids", .count = 300});
        const boids *sim = run.sim;
        WEFT_SET(run.world, first_with(run.world, model ? sim->position : sim->school),
                 sim->position, &(Position){NAN, INFINITY, 0});
        cr_assert(workload_step(&run, 5));
        scalar_flock flock = scalar_flock_copy(sim, run.world);
        for (uint32_t i = 1; i < flock.count; i++) cr_assert(isfinite(flock.boids[i].position.x));
        scalar_flock_free(&flock);
        workload_stop(&run);
    }
}

Test(boids, a_step_fails_and_moves_nothing_when_the_grid_cannot_grow) {
    test_heap heap = {0};
    test_log log = {0};
    workload_run run = workload_start(
        &(workload_desc){"boids",
                         {.allocator = test_heap_allocator(&heap), .logger = test_log_logger(&log)},
                         .count = 9});
    const boids *sim = run.sim;
    cr_assert(workload_step(&run, 2));
    weft_entity fish = first_with(run.world, sim->school);
    cr_assert_eq(weft_spawn(run.world, &(weft_spawn_desc){100, .prefab = fish}, NULL), WEFT_OK);
    Position before, after;
    weft_get(run.world, fish, sim->position, &before, 0);
    heap.fail_all = true;
    cr_assert_eq(weft_step(run.world, WORKLOAD_DT), WEFT_ERROR_MEMORY);
    heap.fail_all = false;
    weft_get(run.world, fish, sim->position, &after, 0);
    cr_assert_eq(distance(before, after), 0);
    cr_assert(workload_step(&run, 1));
    workload_stop(&run);
    cr_assert_eq(heap.live_blocks, 0);
}

enum { FLOCK = 1200 };

typedef struct vector {
    double at[3];
} vector;

static vector plus(vector a, double weight, vector b) {
    for (int axis = 0; axis < 3; axis++) a.at[axis] += weight * b.at[axis];
    return a;
}

static double length(vector v) {
    return sqrt(v.at[0] * v.at[0] + v.at[1] * v.at[1] + v.at[2] * v.at[2]);
}

static vector unit(vector v) {
    return length(v) > 0 ? plus((vector){0}, 1 / length(v), v) : v;
}

static vector widen(Position p) {
    return (vector){{p.x, p.y, p.z}};
}

static vector short_way(Position from, Position to, double box) {
    vector way = plus(widen(to), -1, widen(from));
    for (int axis = 0; axis < 3; axis++)
        way.at[axis] += way.at[axis] > box / 2 ? -box : way.at[axis] < -box / 2 ? box : 0;
    return way;
}

static bool mark(const weft_grid_hit *hit, void *seen) {
    ((uint8_t *)seen)[hit->point->number]++;
    return true;
}

/// Checks one boid's neighbours and its move against a search of all boids. Returns their number.
static uint32_t expect_reynolds(const boids *sim, Flock flock, const scalar_boid *before,
                                uint32_t self, scalar_boid after) {
    Position p = before[self].position;
    uint8_t seen[FLOCK] = {0};
    weft_grid_query(sim->grid,
                    &(weft_grid_query_desc){{p.x, p.y, p.z}, flock.radius, 0, mark, seen});
    vector along = {0}, together = {0}, apart = {0}, f = widen(before[self].heading);
    uint32_t neighbours = 0, wrong = 0;
    for (uint32_t other = 0; other < FLOCK; other++) {
        vector way = short_way(p, before[other].position, flock.box);
        double far = length(way);
        wrong += fabs(far - flock.radius) > 1e-5 && seen[other] != (far < flock.radius);
        if (!seen[other] || other == self) continue;
        neighbours++;
        along = plus(along, 1, widen(before[other].heading));
        together = plus(together, 1, way);
        apart = plus(apart, -1 / (far * far + 0.01), way);
    }
    vector goal = plus(plus(unit(along), 0.6, unit(together)), 1.2, apart);
    f = unit(plus(f, 3.0 / 60, plus(neighbours ? unit(goal) : f, -1, f)));
    wrong += !(length(plus(f, -1, widen(after.heading))) < 1e-4);
    wrong += !(length(plus(short_way(p, after.position, flock.box), -10.0 / 60, f)) < 1e-4);
    for (int axis = 0; axis < 3; axis++)
        wrong +=
            !(widen(after.position).at[axis] >= 0 && widen(after.position).at[axis] < flock.box);
    cr_assert_eq(wrong, 0, "boid %u", self);
    return neighbours;
}

Test(boids, reynolds_steers_by_the_neighbours_that_brute_force_finds) {
    workload_run run = workload_start(&(workload_desc){"reynolds", .count = FLOCK});
    const boids *sim = run.sim;
    Flock flock;
    weft_singleton_get(run.world, sim->flock, &flock, sizeof flock);
    cr_assert_float_eq(FLOCK / pow(flock.box, 3), 0.04, 1e-6);
    for (int round = 0; round < 3; round++) {
        scalar_flock before = scalar_flock_copy(sim, run.world);
        cr_assert(workload_step(&run, 1));
        scalar_flock after = scalar_flock_copy(sim, run.world);
        uint32_t neighbours = 0;
        for (uint32_t i = 0; i < FLOCK; i++)
            neighbours += expect_reynolds(sim, flock, before.boids, i, after.boids[i]);
        cr_assert_gt(neighbours, 9 * FLOCK);
        scalar_flock_free(&before);
        scalar_flock_free(&after);
        cr_assert(workload_step(&run, 30));
    }
    workload_stop(&run);
}
