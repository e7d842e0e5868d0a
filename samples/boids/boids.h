// Two models of flocking: schools that steer by the cell they are in, and Reynolds's, in which
// each boid steers by its true neighbours.
#ifndef SAMPLES_BOIDS_H
#define SAMPLES_BOIDS_H

#include <weft/grid.h>
#include <weft/isa.h>
#include <weft/weft.h>

/// Positions and headings are split. A heading has a length of one.
typedef struct boids_vector {
    float x, y, z;
} Position, Heading;

/// Shared by all the fish of a school.
typedef struct School {
    uint32_t number;
    float cell_edge;
    float alignment, separation, target; ///< Weights.
    float speed;
    float aversion; ///< Nearer to an obstacle than this, a fish only flees.
} School;

/// Fills a sphere with copies of a prefab; in Reynolds's model, the cube round that sphere.
typedef struct Spawner {
    weft_entity prefab;
    uint32_t count;
    float centre[3], radius;
} Spawner;

/// A closed path: on each axis, reach * sin(2 * pi * (cycles * time / period + start)).
typedef struct Patrol {
    float reach[3], start[3];
    uint32_t cycles[3];
    float period; ///< Seconds.
} Patrol;

enum { BOIDS_MAX_SPOTS = 8 };

/// Where the targets are, or the obstacles. Fish heed no more than fit.
typedef struct Spots {
    uint32_t count;
    float at[BOIDS_MAX_SPOTS][3];
} Spots;

/// The settings of Reynolds's model, as a singleton.
typedef struct Flock {
    float box;    ///< The edge of a cube that starts at the origin and wraps around.
    float radius; ///< Within it, a boid sees its neighbours.
    float alignment, cohesion, separation; ///< Weights.
    float agility;                         ///< How fast a heading gives way, per second.
    float speed;
} Flock;

enum { BOIDS_CELLS, BOIDS_REYNOLDS };

/// Set the options, then call boids_setup, which fills in the rest. It holds no simulation state.
typedef struct boids {
    weft_isa isa;
    uint32_t model; ///< BOIDS_CELLS or BOIDS_REYNOLDS.

    weft_component position, heading;
    weft_component school, spawner, patrol, target, obstacle, target_spots, obstacle_spots;
    weft_component flock;
    weft_grid *grid;      ///< Rebuilt in each step, from the positions at its start.
    uint64_t summed_step; ///< While the grid holds the running step's sums.
    Flock grid_made_for;
} boids;

/// Registers the components and systems. On failure the world's log has said why.
bool boids_setup(boids *sim, weft_world *world);

bool boids_populate(const boids *sim, weft_world *world, uint32_t count, uint64_t seed);

/// Frees the grid, after any call to boids_setup.
void boids_release(boids *sim);

#endif
