// Reynolds's model: each boid steers by all its neighbours within a radius, in a box that wraps.
// The rules themselves are in reynolds_kernel.c.
#include "model.h"

#include <weft/jobs.h>
#include <weft/math.h>

enum { TERM_FLOCK = TERM_HEADING + 1 };

static const float density = 0.04f; ///< Boids in a unit of volume: about 11 within the radius.
static const float cell_radii = 1.5f;

void reynolds_put(weft_batch *b) {
    const survey *s = b->user;
    const_lanes p = read_lanes(b, TERM_POSITION), f = read_lanes(b, TERM_HEADING);
    weft_grid_put(s->grid, &(weft_grid_input){.first = b->first,
                                              .count = b->count,
                                              .x = p.x,
                                              .y = p.y,
                                              .z = p.z,
                                              .values = {f.x, f.y, f.z}});
    // A boid that is not a number is left out of the grid, and keeps this goal.
    for (uint32_t i = 0; i < b->count; i++) s->goals[b->first + i] = (goal){lanes_at(f, i)};
}

/// The box and the radius are the world's to say, and a load may bring others.
weft_grid *reynolds_grid(boids *sim, const weft_world *world, Flock flock) {
    if (sim->grid && sim->grid_made_for.box == flock.box &&
        sim->grid_made_for.radius == flock.radius)
        return sim->grid;
    weft_world_info info = weft_world_inspect(world);
    weft_grid_destroy(sim->grid);
    sim->grid_made_for = flock;
    sim->grid = weft_grid_create(&(weft_grid_desc){.cell_size = cell_radii * flock.radius,
                                                   .wrap = {flock.box, flock.box, flock.box},
                                                   .isa = sim->isa,
                                                   .allocator = info.allocator,
                                                   .logger = info.logger});
    return sim->grid;
}

static void fly(weft_batch *b) {
    if (b->total_rows == 0) return;
    boids *sim = b->user;
    survey s = {.flock = *WEFT_CONST_SINGLETON(b, Flock, TERM_FLOCK),
                .goals = weft_pool_scratch(b->pool, b->total_rows * sizeof *s.goals, 0)};
    s.grid = reynolds_grid(sim, b->world, s.flock);
    weft_status status = !s.grid    ? WEFT_ERROR_ARGUMENT
                         : !s.goals ? WEFT_ERROR_MEMORY
                                    : weft_grid_begin(s.grid, b->total_rows);
    if (status != WEFT_OK) {
        weft_batch_fail(b, status, "the boids cannot be sorted into a grid, so they stay still");
        return;
    }
    if (weft_batch_each(b, &(weft_each_desc){reynolds_put, &s}) != WEFT_OK) return;
    weft_grid_build(s.grid, b->pool);
    status = weft_grid_visit_neighbours(s.grid, b->pool,
                                        &(weft_grid_neighbours_desc){.radius = s.flock.radius},
                                        WEFT_KERNEL_PICK_WIDE(reynolds_choose_goals, sim->isa), &s);
    if (status != WEFT_OK) {
        weft_batch_fail(b, status, "the boids cannot find their neighbours, so they stay still");
        return;
    }
    weft_batch_each(b, &(weft_each_desc){WEFT_KERNEL_PICK_WIDE(reynolds_move, sim->isa), &s});
}

void reynolds_add_flock(boids *sim, weft_world *world) {
    sim->flock = WEFT_COMPONENT(
        world, Flock,
        .fields = {WEFT_FIELD(Flock, box, WEFT_F32), WEFT_FIELD(Flock, radius, WEFT_F32),
                   WEFT_FIELD(Flock, alignment, WEFT_F32), WEFT_FIELD(Flock, cohesion, WEFT_F32),
                   WEFT_FIELD(Flock, separation, WEFT_F32), WEFT_FIELD(Flock, agility, WEFT_F32),
                   WEFT_FIELD(Flock, speed, WEFT_F32)});
}

bool reynolds_setup(boids *sim, weft_world *world) {
    reynolds_add_flock(sim, world);
    weft_system_desc flying = {.name = "fly",
                               .terms = {WEFT_WRITE(sim->position), WEFT_WRITE(sim->heading),
                                         WEFT_READ_SINGLETON(sim->flock)},
                               .once = fly,
                               .user = sim,
                               .vectorised = true};
    return weft_system_add(world, &flying).id;
}

static Position anywhere(const Spawner *spawner, uint64_t seed, uint32_t number) {
    return boids_in_cube(spawner, seed, number, 0);
}

Flock reynolds_flock(uint32_t count) {
    return (Flock){.box = weft_pow((float)count / density, 1.0f / 3),
                   .radius = 4,
                   .alignment = 1,
                   .cohesion = 0.6f,
                   .separation = 1.2f,
                   .agility = 3,
                   .speed = 10};
}

bool reynolds_populate(const boids *sim, weft_world *world, uint32_t count, uint64_t seed) {
    Flock flock = reynolds_flock(count);
    float half = flock.box / 2;
    Spawner spawner = {.prefab = WEFT_CREATE(world, {WEFT_PREFAB}, {sim->position}, {sim->heading}),
                       .count = count,
                       .centre = {half, half, half},
                       .radius = half};
    return weft_singleton_set(world, sim->flock, &flock, sizeof flock) == WEFT_OK &&
           boids_spawn(sim, world, spawner, seed, anywhere);
}
