// Agents that find their way among moving obstacles, with searches that span frames.
#ifndef SAMPLES_PATHFIND_PATHFIND_H
#define SAMPLES_PATHFIND_PATHFIND_H

#include "workshop.h"

#include <weft/weft.h>

enum {
    PATHFIND_MAX_AGENTS = 100000,
    PATHFIND_SIDE = 1024, ///< The usual one.
    PATHFIND_MIN_SIDE = 16,
    PATHFIND_MAX_SIDE = 8192,
    /// Steps from ordering searches to adopting their routes. Orders go out only this often.
    PATHFIND_ROUND = 6,
    /// Steps from ordering a grid to adopting it. Whole rounds, so no search sees two grids.
    PATHFIND_REBUILD_STEPS = 2 * PATHFIND_ROUND,
};

/// The singleton of what never changes.
typedef struct Land {
    uint64_t seed;
    weft_entity desk; ///< Holds the orders, in the buffers GridBox, NextGridBox and Search.
    int32_t side;
} Land;

/// The singleton that times the grid's rebuilds.
typedef struct Rebuild {
    uint64_t due;   ///< The step that adopts the next grid. Zero: none is on order.
    uint64_t count; ///< Grids adopted so far.
    bool stale;     ///< Obstacles have changed since the last order.
} Rebuild;

/// Makes an obstacle's Box slide and swell, then vanish. Another appears elsewhere.
typedef struct Drift {
    Cell move, growth; ///< In cells, each time that obstacles shift.
    int32_t shifts_left;
} Drift;

/// It also has a Path: a buffer of the corners ahead, the next one last.
typedef struct Agent {
    Cell at, goal;
    float speed;    ///< Cells a second.
    float progress; ///< Cells walked beyond `at`.
    bool waiting;   ///< It has asked for a path.
} Agent;

/// The singleton of totals.
typedef struct Journeys {
    uint64_t arrivals, replans;
} Journeys;

/// Starts zeroed, and must not move. All but the workshop is handles, and that is only a cache.
typedef struct pathfind {
    weft_component land, rebuild, journeys;
    weft_component box, drift, agent, path;
    weft_component grid_boxes, next_grid_boxes, searches;
    weft_channel requests; ///< Of Search.
    workshop workshop;
} pathfind;

/// Registers components, the channel and systems. `sim`, and every pool that the world runs on,
/// must outlive the world, which ends the background work when it is destroyed.
bool pathfind_setup(pathfind *sim, weft_world *world);

typedef struct pathfind_desc {
    uint32_t agents;
    int32_t side; ///< From PATHFIND_MIN_SIDE to PATHFIND_MAX_SIDE.
    uint64_t seed;
    bool empty; ///< No obstacles.
} pathfind_desc;

bool pathfind_populate(const pathfind *sim, weft_world *world, const pathfind_desc *desc);

#endif
