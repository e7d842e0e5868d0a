// Describes the simulation's data to the world, and puts its parts together.
#include "parts.h"

#define BOX_FIELDS                                                                                 \
    WEFT_FIELD(Box, x, WEFT_I32), WEFT_FIELD(Box, y, WEFT_I32), WEFT_FIELD(Box, width, WEFT_I32),  \
        WEFT_FIELD(Box, height, WEFT_I32)
#define SEARCH_FIELDS                                                                              \
    WEFT_FIELD(Search, agent, WEFT_ENTITY), WEFT_FIELD(Search, start, WEFT_I32),                   \
        WEFT_FIELD(Search, goal, WEFT_I32)

// WEFT_COMPONENT and WEFT_CHANNEL take the name from the type.
typedef Box GridBox, NextGridBox;
typedef Cell Path;
typedef Search PathRequest;

enum { REQUESTS_PER_STEP = 12 }; // bounds a round's work; the channel queues the rest fairly

static void add_singletons(pathfind *sim, weft_world *world) {
    sim->land = WEFT_COMPONENT(world, Land,
                               .fields = {WEFT_FIELD(Land, seed, WEFT_U64),
                                          WEFT_FIELD(Land, desk, WEFT_ENTITY),
                                          WEFT_FIELD(Land, side, WEFT_I32)});
    sim->rebuild = WEFT_COMPONENT(world, Rebuild,
                                  .fields = {WEFT_FIELD(Rebuild, due, WEFT_U64),
                                             WEFT_FIELD(Rebuild, count, WEFT_U64),
                                             WEFT_FIELD(Rebuild, stale, WEFT_BOOL)});
    sim->journeys = WEFT_COMPONENT(world, Journeys,
                                   .fields = {WEFT_FIELD(Journeys, arrivals, WEFT_U64),
                                              WEFT_FIELD(Journeys, replans, WEFT_U64)});
}

static void add_components(pathfind *sim, weft_world *world) {
    sim->box = WEFT_COMPONENT(world, Box, .fields = {BOX_FIELDS});
    sim->drift = WEFT_COMPONENT(world, Drift,
                                .fields = {WEFT_FIELD(Drift, move, WEFT_I32),
                                           WEFT_FIELD(Drift, growth, WEFT_I32),
                                           WEFT_FIELD(Drift, shifts_left, WEFT_I32)});
    sim->agent = WEFT_COMPONENT(
        world, Agent,
        .fields = {WEFT_FIELD(Agent, at, WEFT_I32), WEFT_FIELD(Agent, goal, WEFT_I32),
                   WEFT_FIELD(Agent, speed, WEFT_F32), WEFT_FIELD(Agent, progress, WEFT_F32),
                   WEFT_FIELD(Agent, waiting, WEFT_BOOL)});
    sim->path =
        WEFT_COMPONENT(world, Path, .kind = WEFT_KIND_BUFFER, .inline_count = 16,
                       .fields = {WEFT_FIELD(Path, x, WEFT_I32), WEFT_FIELD(Path, y, WEFT_I32)});
    sim->grid_boxes =
        WEFT_COMPONENT(world, GridBox, .kind = WEFT_KIND_BUFFER, .fields = {BOX_FIELDS});
    sim->next_grid_boxes =
        WEFT_COMPONENT(world, NextGridBox, .kind = WEFT_KIND_BUFFER, .fields = {BOX_FIELDS});
    sim->searches =
        WEFT_COMPONENT(world, Search, .kind = WEFT_KIND_BUFFER, .fields = {SEARCH_FIELDS});
    sim->requests = WEFT_CHANNEL(world, PathRequest, .fields = {SEARCH_FIELDS},
                                 .capacity = PATHFIND_MAX_AGENTS, .budget = REQUESTS_PER_STEP);
}

bool pathfind_setup(pathfind *sim, weft_world *world) {
    // A component that could not be added is null, which the first system to name it refuses.
    add_singletons(sim, world);
    add_components(sim, world);
    return planner_setup(sim, world) && agents_setup(sim, world) && obstacles_setup(sim, world);
}

bool pathfind_populate(const pathfind *sim, weft_world *world, const pathfind_desc *desc) {
    Land land = {.seed = desc->seed,
                 .desk =
                     WEFT_CREATE(world, {sim->grid_boxes}, {sim->next_grid_boxes}, {sim->searches}),
                 .side = desc->side};
    return land.desk.id && weft_singleton_set(world, sim->land, &land, sizeof land) == WEFT_OK &&
           (desc->empty || obstacles_populate(sim, world, &land)) &&
           agents_populate(sim, world, &land, desc->agents);
}
