// What the files of the pathfinding simulation share.
#ifndef SAMPLES_PATHFIND_PARTS_H
#define SAMPLES_PATHFIND_PARTS_H

#include "pathfind.h"

#include <weft/random.h>

bool obstacles_setup(pathfind *sim, weft_world *world);
bool obstacles_populate(const pathfind *sim, weft_world *world, const Land *land);
bool planner_setup(pathfind *sim, weft_world *world);
bool agents_setup(pathfind *sim, weft_world *world);
bool agents_populate(const pathfind *sim, weft_world *world, const Land *land, uint32_t count);

/// From `low` to `high`, both included. Moves `key` on to its next stream.
static inline int32_t draw_between(weft_random_key *key, int32_t low, int32_t high) {
    key->stream++;
    return low + (int32_t)weft_random_below(*key, (uint32_t)(high - low + 1));
}

/// Two statements, since C leaves the order of an initialiser's expressions open.
static inline Cell draw_cell(weft_random_key *key, int32_t low, int32_t high) {
    int32_t x = draw_between(key, low, high);
    return (Cell){x, draw_between(key, low, high)};
}

#endif
