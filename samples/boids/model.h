// What the two models share: their columns, their starting values and their entry points.
#ifndef SAMPLES_BOIDS_MODEL_H
#define SAMPLES_BOIDS_MODEL_H

#include "boids.h"

#include <math.h>
#include <weft/neighbours.h>

/// Every system over boids has these as its first terms.
enum { TERM_POSITION, TERM_HEADING };

/// The lanes of a position or a heading.
typedef struct lanes {
    float *x, *y, *z;
} lanes;

typedef struct const_lanes {
    const float *x, *y, *z;
} const_lanes;

static inline lanes write_lanes(weft_batch *b, uint32_t term) {
    return (lanes){WEFT_LANE(b, Position, x, term), WEFT_LANE(b, Position, y, term),
                   WEFT_LANE(b, Position, z, term)};
}

static inline const_lanes read_lanes(weft_batch *b, uint32_t term) {
    return (const_lanes){WEFT_CONST_LANE(b, Position, x, term),
                         WEFT_CONST_LANE(b, Position, y, term),
                         WEFT_CONST_LANE(b, Position, z, term)};
}

static inline Position lanes_at(const_lanes from, uint32_t row) {
    return (Position){from.x[row], from.y[row], from.z[row]};
}

static inline void lanes_set(lanes to, uint32_t row, Position value) {
    to.x[row] = value.x;
    to.y[row] = value.y;
    to.z[row] = value.z;
}

/// `v` at a length of one, or zero.
static inline Heading boids_unit(Heading v) {
    float length = sqrtf(v.x * v.x + v.y * v.y + v.z * v.z);
    return length > 0 ? (Heading){v.x / length, v.y / length, v.z / length} : (Heading){0};
}

void boids_add_vectors(boids *sim, weft_world *world);

Heading boids_random_heading(uint64_t seed, uint32_t number);

/// A random point in the cube that fits round a spawner's sphere.
Position boids_in_cube(const Spawner *spawner, uint64_t seed, uint32_t number, uint64_t attempt);

/// Where boid `number` of a spawner starts.
typedef Position boids_place_fn(const Spawner *spawner, uint64_t seed, uint32_t number);

/// Creates the boids of a spawner entity, with random headings.
bool boids_run_spawner(const boids *sim, weft_world *world, weft_entity entity, uint64_t seed,
                       boids_place_fn *place);

/// Creates a spawner entity, and its boids.
bool boids_spawn(const boids *sim, weft_world *world, Spawner spawner, uint64_t seed,
                 boids_place_fn *place);

bool schools_setup(boids *sim, weft_world *world);
bool schools_populate(const boids *sim, weft_world *world, uint32_t count, uint64_t seed);
bool reynolds_setup(boids *sim, weft_world *world);
bool reynolds_populate(const boids *sim, weft_world *world, uint32_t count, uint64_t seed);

/// The terms of the schools' systems that follow the position and the heading.
enum { TERM_SCHOOL = TERM_HEADING + 1, TERM_TARGETS, TERM_OBSTACLES };

// The schools' inner loops, in kernel.c.
WEFT_KERNEL_DECLARE(void, schools_put, (weft_batch * b));
WEFT_KERNEL_DECLARE(void, schools_steer, (weft_batch * b));

// The pieces of those last two that samples/cluster shares.
void reynolds_add_flock(boids *sim, weft_world *world);
Flock reynolds_flock(uint32_t count);
/// The grid of `sim`, made for these settings. NULL on failure.
weft_grid *reynolds_grid(boids *sim, const weft_world *world, Flock flock);
/// Puts a batch's boids in the grid of its survey.
void reynolds_put(weft_batch *b);

/// What a boid of Reynolds's model turns toward. Four floats, so that a kernel can gather it.
typedef struct goal {
    Heading heading;
    float unused;
} goal;

/// What the passes of one step of that model share.
typedef struct survey {
    Flock flock;
    weft_grid *grid;
    goal *goals; ///< By a boid's row among all.
} survey;

// Its inner loops, in reynolds_kernel.c. The user data is a survey.
WEFT_KERNEL_DECLARE(void, reynolds_choose_goals, (const weft_grid_batch *batch, void *user));
WEFT_KERNEL_DECLARE(void, reynolds_move, (weft_batch * b));

#endif
