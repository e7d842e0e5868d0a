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
    slice map_name;   ///< Of the map that it was made for. It points into the text.
    size_t line;
} scenario;

/// Free `items`.
typedef struct scenario_list {
    scenario *items;
    uint32_t count;
} scenario_list;

/// The cells that a path over ground can use.
bool movingai_read_map(text *in, terrain *out);
/// The cells that a path through water can use. No path leads from the one kind to the other.
bool movingai_read_water(text *in, terrain *out);

/// Refuses scenarios that were not made for a map of this size.
bool movingai_read_scenarios(text *in, const terrain *map, scenario_list *out);

/// Whether a scenario names the map at `path`, whatever their folders, case and ".map" endings.
bool movingai_names_map(const scenario *s, const char *path);

#endif
