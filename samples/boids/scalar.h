// The schools' formulas as plain scalar code over an array of structs. Tests check the sample
// against it, and the benchmark races the two.
#ifndef SAMPLES_BOIDS_SCALAR_H
#define SAMPLES_BOIDS_SCALAR_H

#include "boids.h"

typedef struct scalar_boid {
    Position position;
    Heading heading;
    uint32_t school; ///< 0 or 1.
    uint32_t cell;
} scalar_boid;

typedef struct scalar_flock {
    scalar_boid *boids;
    uint32_t count;
    struct scalar_cell *cells;
    uint32_t *slots; ///< A hash table of the cells.
    uint32_t slot_mask;
} scalar_flock;

/// Copies a world's boids, of either model, in iteration order. `boids` is NULL on failure.
scalar_flock scalar_flock_copy(const boids *sim, weft_world *world);
void scalar_flock_free(scalar_flock *flock);

/// One step. There must be a target and an obstacle.
void scalar_flock_step(scalar_flock *flock, const Spots *targets, const Spots *obstacles, float dt);

#endif
