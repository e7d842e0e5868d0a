// Shortest eight-way paths. A move costs 1, or the square root of 2 on a diagonal.
#ifndef SAMPLES_PATHFIND_ASTAR_H
#define SAMPLES_PATHFIND_ASTAR_H

#include "terrain.h"

typedef struct route {
    /// From the goal back to the start, so that a walker pops them off the end. Each is a straight
    /// or diagonal run from the last. The caller frees them.
    Cell *corners;
    uint32_t count; ///< Zero if there is no path.
    double length;  ///< -1 if there is no path.
} route;

/// Only reads `t`, so any number of searches may run at once. False if memory ran out.
bool astar_search(const terrain *t, Cell start, Cell goal, route *out);

#endif
