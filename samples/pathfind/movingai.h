// Reads the maps and scenarios of the Moving AI Lab's benchmarks.
//
// A reader that fails leaves the line and the cause in `in`, and nothing to free.
#ifndef SAMPLES_PATHFIND_MOVINGAI_H
#define SAMPLES_PATHFIND_MOVINGAI_H

#include "terrain.h"
#include "text.h"

typedef struct scenario {
    Cell start, goal;
    double published; ///< The length of the shortest path, says the file.
    double found;     ///< Set by scenarios_solve. -1 if there is no path.
} scenario;

/// Free `items`.
typedef struct scenario_list {
    scenario *items;
    uint32_t count;
} scenario_list;

bool movingai_read_map(text *in, terrain *out);

/// Refuses scenarios that were not made for a map of this size.
bool movingai_read_scenarios(text *in, const terrain *map, scenario_list *out);

#endif
