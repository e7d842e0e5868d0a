// Reynolds's model: each boid steers by all its neighbours within a radius, in a box that wraps.
#include "model.h"

#include <weft/jobs.h>
#include <weft/math.h>

enum { TERM_FLOCK = TERM_HEADING + 1 };
enum { SENSE_RANGE = 256 }; ///< Boids in one job of the search for neighbours.

static const float density = 0.04f; ///< Boids in a unit of volume: about 11 within the radius.
static const float cell_radii = 1.5f;

/// What the passes of one step share.
typedef struct survey {
    Flock flock;
    weft_grid *grid;
    Heading *goals; ///< What each boid turns toward, by its row among all.
} survey;

static void put(weft_batch *b) {
    const survey *s = b->user;
    const_lanes p = read_lanes(b, TERM_POSITION), f = read_lanes(b, TERM_HEADING);
    weft_grid_put(s->grid, &(weft_grid_input){.first = b->first,
                                              .count = b->count,
                                              .x = p.x,
                                              .y = p.y,
                                              .z = p.z,
                                              .values = {f.x, f.y, f.z}});
    // A boid that is not a number is left out of the grid, and keeps this goal.
    for (uint32_t i = 0; i < b->count; i++) s->goals[b->first + i] = lanes_at(f, i);
}

/// `to + weight * more`.
static Heading add(Heading to, float weight, Heading more) {
    return (Heading){to.x + weight * more.x, to.y + weight * more.y, to.z + weight * more.z};
}

/// Sums over one boid's neighbours.
typedef struct senses {
    const weft_grid_point *self;
    Heading along, together, apart;
} senses;

static bool notice(const weft_grid_hit *hit, void *user) {
    senses *sum = user;
    if (hit->point == sum->self) return true;
    const float *heading = hit->point->values;
    Heading offset = {hit->offset[0], hit->offset[1], hit->offset[2]};
    sum->along = add(sum->along, 1, (Heading){heading[0], heading[1], heading[2]});
    sum->together = add(sum->together, 1, offset);
    sum->apart = add(sum->apart, -1 / (hit->distance_squared + 0.01f), offset);
    return true;
}

static Heading choose_goal(const weft_grid *grid, const Flock *flock, const weft_grid_point *boid) {
    senses sum = {boid};
    const float *p = boid->position, *f = boid->values;
    weft_grid_query_desc around = {
        {p[0], p[1], p[2]}, flock->radius, .visit = notice, .user = &sum};
    if (weft_grid_query(grid, &around) <= 1) return (Heading){f[0], f[1], f[2]};
    Heading goal = add((Heading){0}, flock->alignment, boids_unit(sum.along));
    goal = add(goal, flock->cohesion, boids_unit(sum.together));
    return boids_unit(add(goal, flock->separation, sum.apart));
}

/// Goes through the boids in the grid's order, in which their neighbours are still in cache.
static void choose_goals(uint32_t begin, uint32_t end, void *user) {
    const survey *s = user;
    const weft_grid_point *points = weft_grid_inspect(s->grid).points;
    for (const weft_grid_point *boid = points + begin; boid < points + end; boid++)
        s->goals[boid->number] = choose_goal(s->grid, &s->flock, boid);
}

static float wrap(float at, float box) {
    if (at < 0) at += box;
    return at >= box ? at - box : at;
}

static void move(weft_batch *b) {
    const survey *s = b->user;
    const Flock *flock = &s->flock;
    const Heading *goals = s->goals + b->first;
    const_lanes p = read_lanes(b, TERM_POSITION), f = read_lanes(b, TERM_HEADING);
    lanes positions = write_lanes(b, TERM_POSITION), headings = write_lanes(b, TERM_HEADING);
    for (uint32_t i = 0; i < b->count; i++) {
        Heading heading = lanes_at(f, i), turn = add(goals[i], -1, heading);
        heading = boids_unit(add(heading, flock->agility * b->dt, turn));
        Position at = add(lanes_at(p, i), flock->speed * b->dt, heading);
        lanes_set(headings, i, heading);
        lanes_set(
            positions, i,
            (Position){wrap(at.x, flock->box), wrap(at.y, flock->box), wrap(at.z, flock->box)});
    }
}

/// The box and the radius are the world's to say, and a load may bring others.
static weft_grid *grid_for(boids *sim, const weft_world *world, Flock flock) {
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
    survey s = {.flock = *WEFT_CONST_SINGLETON(b, Flock, TERM_FLOCK),
                .goals = weft_pool_scratch(b->pool, b->total_rows * sizeof *s.goals, 0)};
    s.grid = grid_for(b->user, b->world, s.flock);
    weft_status status = !s.grid    ? WEFT_ERROR_ARGUMENT
                         : !s.goals ? WEFT_ERROR_MEMORY
                                    : weft_grid_begin(s.grid, b->total_rows);
    if (status != WEFT_OK) {
        weft_batch_fail(b, status, "the boids cannot be sorted into a grid, so they stay still");
        return;
    }
    if (weft_batch_each(b, &(weft_each_desc){put, &s}) != WEFT_OK) return;
    weft_grid_build(s.grid, b->pool);
    weft_parallel_for(b->pool, weft_grid_inspect(s.grid).point_count, SENSE_RANGE, choose_goals,
                      &s);
    weft_batch_each(b, &(weft_each_desc){move, &s});
}

bool reynolds_setup(boids *sim, weft_world *world) {
    sim->flock = WEFT_COMPONENT(
        world, Flock,
        .fields = {WEFT_FIELD(Flock, box, WEFT_F32), WEFT_FIELD(Flock, radius, WEFT_F32),
                   WEFT_FIELD(Flock, alignment, WEFT_F32), WEFT_FIELD(Flock, cohesion, WEFT_F32),
                   WEFT_FIELD(Flock, separation, WEFT_F32), WEFT_FIELD(Flock, agility, WEFT_F32),
                   WEFT_FIELD(Flock, speed, WEFT_F32)});
    weft_system_desc flying = {.name = "fly",
                               .terms = {WEFT_WRITE(sim->position), WEFT_WRITE(sim->heading),
                                         WEFT_READ_SINGLETON(sim->flock)},
                               .once = fly,
                               .user = sim};
    return weft_system_add(world, &flying).id;
}

static Position anywhere(const Spawner *spawner, uint64_t seed, uint32_t number) {
    return boids_in_cube(spawner, seed, number, 0);
}

bool reynolds_populate(const boids *sim, weft_world *world, uint32_t count, uint64_t seed) {
    Flock flock = {.box = weft_pow((float)count / density, 1.0f / 3),
                   .radius = 4,
                   .alignment = 1,
                   .cohesion = 0.6f,
                   .separation = 1.2f,
                   .agility = 3,
                   .speed = 10};
    float half = flock.box / 2;
    Spawner spawner = {.prefab = WEFT_CREATE(world, {WEFT_PREFAB}, {sim->position}, {sim->heading}),
                       .count = count,
                       .centre = {half, half, half},
                       .radius = half};
    return weft_singleton_set(world, sim->flock, &flock, sizeof flock) == WEFT_OK &&
           boids_spawn(sim, world, spawner, seed, anywhere);
}
