// One parallel loop over the scenarios.
#include "solve.h"

#include "astar.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct solver {
    const terrain *ground, *water;
    scenario *scenarios;
    atomic_bool failed;
} solver;

static void solve_range(uint32_t begin, uint32_t end, void *user) {
    solver *s = user;
    for (scenario *at = s->scenarios + begin; at < s->scenarios + end; at++) {
        route path;
        const terrain *map = terrain_free(s->water, at->start) ? s->water : s->ground;
        if (!astar_search(map, at->start, at->goal, &path)) s->failed = true;
        at->found = path.length;
        free(path.corners);
    }
}

bool scenarios_solve(weft_pool *pool, const terrain *ground, const terrain *water,
                     scenario *scenarios, uint32_t count) {
    solver s = {ground, water, scenarios};
    return weft_parallel_for(pool, count, 1, solve_range, &s) == WEFT_OK && !s.failed;
}

bool scenario_matches(const scenario *s) {
    return fabs(s->found - s->published) <= 0.01;
}
