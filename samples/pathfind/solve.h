// Solves a list of scenarios on every core. It needs the job system, and no world.
#ifndef SAMPLES_PATHFIND_SOLVE_H
#define SAMPLES_PATHFIND_SOLVE_H

#include "movingai.h"

#include <weft/jobs.h>

/// Sets `found` in each of `count` scenarios. One that starts in `water` stays there. False if
/// memory ran out.
bool scenarios_solve(weft_pool *pool, const terrain *ground, const terrain *water,
                     scenario *scenarios, uint32_t count);

/// Whether the length found is the published one, which may be rounded to two decimals.
bool scenario_matches(const scenario *s);

#endif
