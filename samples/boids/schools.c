// The default model: two schools of fish chase two targets and flee an obstacle.
//
// A step moves the targets and the obstacle, sums each school's positions and headings by cell,
// and steers every fish by the sums of its own cell. The steering itself is in kernel.c.
#include "common/angle.h"
#include "model.h"

#include <weft/math.h>

static const double full_turn = 6.283185307179586;

static void follow_path(const Patrol *path, double time, Position *position, Heading *heading) {
    float at[3], velocity[3];
    for (int axis = 0; axis < 3; axis++) {
        double turns = path->cycles[axis] * time / path->period + path->start[axis];
        float angle = sample_angle(full_turn * turns);
        at[axis] = path->reach[axis] * weft_sin(angle);
        velocity[axis] = path->reach[axis] * (float)path->cycles[axis] * weft_cos(angle);
    }
    *position = (Position){at[0], at[1], at[2]};
    *heading = boids_unit((Heading){velocity[0], velocity[1], velocity[2]});
}

static void patrol(weft_batch *b) {
    lanes positions = write_lanes(b, TERM_POSITION), headings = write_lanes(b, TERM_HEADING);
    const Patrol *paths = WEFT_CONST_COLUMN(b, Patrol, 2);
    for (uint32_t i = 0; i < b->count; i++) {
        Position position;
        Heading heading;
        follow_path(&paths[i], b->time, &position, &heading);
        lanes_set(positions, i, position);
        lanes_set(headings, i, heading);
    }
}

static void add_spot(Spots *spots, Position at) {
    if (spots->count >= BOIDS_MAX_SPOTS) return;
    float *to = spots->at[spots->count++];
    to[0] = at.x, to[1] = at.y, to[2] = at.z;
}

/// A reduction lists the targets, or the obstacles, in a singleton that every fish can read.
static void list_spots(weft_batch *b) {
    const_lanes positions = read_lanes(b, TERM_POSITION);
    Spots *spots = WEFT_PARTIAL(b, Spots, 1);
    for (uint32_t i = 0; i < b->count; i++) add_spot(spots, lanes_at(positions, i));
}

static void join_spots(void *total, const void *partial, void *user) {
    (void)user;
    const Spots *more = partial;
    for (uint32_t i = 0; i < more->count; i++)
        add_spot(total, (Position){more->at[i][0], more->at[i][1], more->at[i][2]});
}

static void sum_cells(weft_batch *b) {
    boids *sim = b->user;
    weft_status status = weft_grid_begin(sim->grid, b->total_rows);
    if (status != WEFT_OK) {
        weft_batch_fail(b, status, "the grid has no room for the fish, so they stay still");
        return;
    }
    if (weft_batch_each(b, &(weft_each_desc){WEFT_KERNEL_PICK_WIDE(schools_put, sim->isa)}) !=
        WEFT_OK)
        return;
    weft_grid_build(sim->grid, b->pool);
    sim->summed_step = b->step;
}

/// If memory ran out or somebody disabled the summing, the grid is of no use.
static bool cells_are_summed(weft_batch *b) {
    boids *sim = b->user;
    bool summed = sim->summed_step == b->step;
    sim->summed_step = 0;
    return summed;
}

static weft_component add_spots(weft_world *world, const char *name) {
    return weft_component_add(world, &(weft_component_desc){.name = name,
                                                            .size = sizeof(Spots),
                                                            .fields = {
                                                                WEFT_FIELD(Spots, count, WEFT_U32),
                                                                WEFT_FIELD(Spots, at, WEFT_F32),
                                                            }});
}

static void add_components(boids *sim, weft_world *world) {
    sim->school = WEFT_COMPONENT(
        world, School, .kind = WEFT_KIND_SHARED,
        .fields = {WEFT_FIELD(School, number, WEFT_U32), WEFT_FIELD(School, cell_edge, WEFT_F32),
                   WEFT_FIELD(School, alignment, WEFT_F32),
                   WEFT_FIELD(School, separation, WEFT_F32), WEFT_FIELD(School, target, WEFT_F32),
                   WEFT_FIELD(School, speed, WEFT_F32), WEFT_FIELD(School, aversion, WEFT_F32)});
    sim->patrol = WEFT_COMPONENT(
        world, Patrol,
        .fields = {WEFT_FIELD(Patrol, reach, WEFT_F32), WEFT_FIELD(Patrol, start, WEFT_F32),
                   WEFT_FIELD(Patrol, cycles, WEFT_U32), WEFT_FIELD(Patrol, period, WEFT_F32)});
    sim->target = WEFT_TAG(world, Target);
    sim->obstacle = WEFT_TAG(world, Obstacle);
    sim->target_spots = add_spots(world, "Targets");
    sim->obstacle_spots = add_spots(world, "Obstacles");
}

bool schools_setup(boids *sim, weft_world *world) {
    add_components(sim, world);
    // Each school has a cell edge of its own, so the grid gets positions in cells.
    weft_world_info info = weft_world_inspect(world);
    sim->grid = weft_grid_create(&(weft_grid_desc){.cell_size = 1,
                                                   .sums_only = true,
                                                   .isa = sim->isa,
                                                   .allocator = info.allocator,
                                                   .logger = info.logger});
    if (!sim->grid) return false;
    const weft_system_desc systems[] = {
        {.name = "patrol",
         .terms = {WEFT_WRITE(sim->position), WEFT_WRITE(sim->heading), WEFT_READ(sim->patrol),
                   WEFT_WITHOUT(sim->school)},
         .each = patrol},
        {.name = "targets",
         .terms = {WEFT_READ(sim->position), WEFT_REDUCE(sim->target_spots, join_spots),
                   WEFT_WITH(sim->target)},
         .each = list_spots},
        {.name = "obstacles",
         .terms = {WEFT_READ(sim->position), WEFT_REDUCE(sim->obstacle_spots, join_spots),
                   WEFT_WITH(sim->obstacle)},
         .each = list_spots},
        {.name = "cells",
         .terms = {WEFT_READ(sim->position), WEFT_READ(sim->heading), WEFT_READ(sim->school),
                   WEFT_WRITE_MEMORY(sim->grid)},
         .once = sum_cells,
         .user = sim,
         .vectorised = true},
        {.name = "steer",
         .terms = {WEFT_WRITE(sim->position), WEFT_WRITE(sim->heading), WEFT_READ(sim->school),
                   WEFT_READ_SINGLETON(sim->target_spots), WEFT_READ_SINGLETON(sim->obstacle_spots),
                   WEFT_READ_MEMORY(sim->grid)},
         .each = WEFT_KERNEL_PICK_WIDE(schools_steer, sim->isa),
         .condition = cells_are_summed,
         .user = sim,
         .vectorised = true},
    };
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++)
        if (!weft_system_add(world, &systems[i]).id) return false;
    return true;
}

/// Draws points in a cube until one is in the sphere.
static Position in_sphere(const Spawner *spawner, uint64_t seed, uint32_t number) {
    for (uint64_t attempt = 0;; attempt++) {
        Position p = boids_in_cube(spawner, seed, number, attempt);
        float x = p.x - spawner->centre[0], y = p.y - spawner->centre[1];
        float z = p.z - spawner->centre[2];
        if (x * x + y * y + z * z <= spawner->radius * spawner->radius) return p;
    }
}

static bool add_school(const boids *sim, weft_world *world, uint32_t number, uint32_t count,
                       uint64_t seed) {
    School school = {.number = number,
                     .cell_edge = 8,
                     .alignment = 1,
                     .separation = 1,
                     .target = 2,
                     .speed = 25,
                     .aversion = number == 0 ? 30 : 25};
    Spawner spawner = {.prefab = WEFT_CREATE(world, {WEFT_PREFAB}, {sim->position}, {sim->heading},
                                             {sim->school, &school}),
                       .count = count,
                       .centre = {number == 0 ? -45 : 45, 0, 0},
                       .radius = 15};
    return boids_spawn(sim, world, spawner, seed, in_sphere);
}

static bool add_patrol(const boids *sim, weft_world *world, weft_component tag, Patrol path) {
    Position position;
    Heading heading;
    follow_path(&path, 0, &position, &heading);
    return WEFT_CREATE(world, {tag}, {sim->patrol, &path}, {sim->position, &position},
                       {sim->heading, &heading})
        .id;
}

bool schools_populate(const boids *sim, weft_world *world, uint32_t count, uint64_t seed) {
    const Patrol first = {{60, 12, 45}, {0.75f, 0, 0}, {1, 2, 1}, 24};
    const Patrol second = {{60, 16, 45}, {0.25f, 0, 0.5f}, {1, 3, 1}, 24};
    const Patrol predator = {{65, 10, 40}, {0, 0.25f, 0}, {1, 3, 2}, 20};
    return add_school(sim, world, 0, count - count / 2, seed) &&
           add_school(sim, world, 1, count / 2, seed) &&
           add_patrol(sim, world, sim->target, first) &&
           add_patrol(sim, world, sim->target, second) &&
           add_patrol(sim, world, sim->obstacle, predator);
}
