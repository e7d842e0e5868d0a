// weft-pathfind --map FILE --scen FILE.
#ifndef SAMPLES_PATHFIND_BENCHMARK_H
#define SAMPLES_PATHFIND_BENCHMARK_H

#include "common/sample.h"

/// Solves every scenario, fills in the report and writes --dump. False after saying why.
bool benchmark_run(sample *s, const char *map_path, const char *scenario_path);

#endif
