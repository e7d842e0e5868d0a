// The work that spans frames: rasterising obstacles, and searching for paths.
//
// Background jobs may not touch a world, and a world may be rewound or replaced under them. So the
// world holds only orders, and the workshop is a cache of their results, keyed on what the orders
// say. Throwing it away at any moment costs time and changes nothing.
#ifndef SAMPLES_PATHFIND_WORKSHOP_H
#define SAMPLES_PATHFIND_WORKSHOP_H

#include "astar.h"

#include <stdatomic.h>
#include <weft/jobs.h>
#include <weft/types.h>

/// The cells from `x` up to `x + width`, and likewise in y.
typedef struct Box {
    int32_t x, y, width, height;
} Box;

typedef struct Search {
    weft_entity agent;
    Cell start, goal;
} Search;

/// All that the world is waiting for.
typedef struct orders {
    int32_t side;
    weft_span boxes; ///< Of the grid in use.
    bool rebuilding; ///< Whether there is a next grid.
    weft_span next_boxes;
    weft_span searches; ///< On the grid in use.
} orders;

/// A background job, and its own copy of its order.
typedef struct task {
    void *order;
    uint32_t count;
    weft_pool *pool; ///< NULL while the task is empty. The world may since have moved to another.
    weft_job job;
} task;

typedef struct survey {
    task task;
    terrain terrain;
} survey;

/// Starts zeroed, and must not move.
typedef struct workshop {
    survey surveys[2];
    uint32_t in_use; ///< The other survey is the next grid.
    task searches;
    route *routes;
    atomic_bool search_failed;
} workshop;

/// Keeps the work that `wanted` still asks for, drops the rest and starts what is missing. Returns
/// once the grid in use is whole. False if memory ran out.
bool workshop_follow(workshop *w, weft_pool *pool, const orders *wanted);

/// The grid in use, after workshop_follow.
const terrain *workshop_terrain(const workshop *w);

/// Waits for the searches, and gives a route for each. NULL if memory ran out.
const route *workshop_routes(workshop *w, weft_span searches);

/// Poll, and never wait. The answers depend on timing, so no simulation may act on them.
bool workshop_rebuilding(const workshop *w);
bool workshop_searching(const workshop *w);

/// Waits for the jobs that have started, so their pools must still exist.
void workshop_release(workshop *w);

#endif
