// Agents pick a goal, ask for a path, follow it, and ask again when they find it blocked.
#include "parts.h"

enum { AGENT, PATH, LAND, JOURNEYS, REQUESTS, WORKSHOP };
enum { AGENT_STREAMS = 100 }; // keeps the first draws apart from those of obstacles
static const float diagonal = 1.41421356f;

/// The nearest free cell in line with `from`, for an agent that an obstacle has run over.
static Cell way_out(const terrain *t, Cell from) {
    for (int32_t d = 1; d < t->width; d++) {
        const Cell moves[] = {{d, 0}, {-d, 0}, {0, d}, {0, -d}};
        for (int i = 0; i < 4; i++)
            if (terrain_free(t, cell_add(from, moves[i]))) return cell_add(from, moves[i]);
    }
    return from;
}

/// Spends the agent's progress a cell at a time. Returns how many corners are left: none if the
/// way is blocked.
static uint32_t advance(Agent *agent, const terrain *t, const Cell *corners, uint32_t count) {
    while (count > 0) {
        Cell move = cell_toward(agent->at, corners[count - 1]);
        if (!move.x && !move.y) {
            count--;
            continue;
        }
        if (!terrain_allows(t, agent->at, move)) return 0;
        float cost = move.x && move.y ? diagonal : 1;
        if (agent->progress < cost) break;
        agent->progress -= cost;
        agent->at = cell_add(agent->at, move);
    }
    return count;
}

static void ask_for_path(weft_batch *b, uint32_t row, Agent *agent) {
    const Land *land = WEFT_CONST_SINGLETON(b, Land, LAND);
    weft_random_key key = {land->seed, b->step, b->entities[row].id};
    if (cell_equal(agent->at, agent->goal)) agent->goal = draw_cell(&key, 0, land->side - 1);
    Search request = {b->entities[row], agent->at, agent->goal};
    weft_batch_post(b, REQUESTS, &(weft_message){.data = &request, .size = sizeof request});
    agent->waiting = true;
    agent->progress = 0;
}

static void walk(weft_batch *b) {
    const pathfind *sim = b->user;
    const terrain *t = workshop_terrain(&sim->workshop);
    Agent *agents = WEFT_COLUMN(b, Agent, AGENT);
    Journeys *journeys = WEFT_PARTIAL(b, Journeys, JOURNEYS);
    for (uint32_t i = 0; i < b->count; i++) {
        Agent *agent = &agents[i];
        if (agent->waiting) continue;
        weft_buffer path = weft_batch_buffer(b, PATH, i, sizeof(Cell));
        uint32_t left = 0;
        agent->progress += agent->speed * b->dt;
        if (terrain_free(t, agent->at))
            left = advance(agent, t, path.data, path.count);
        else
            agent->at = way_out(t, agent->at);
        if (left == 0 && path.count > 0) {
            bool arrived = cell_equal(agent->at, agent->goal);
            journeys->arrivals += arrived;
            journeys->replans += !arrived;
        }
        weft_buffer_resize(&path, left);
        if (left == 0) ask_for_path(b, i, agent);
    }
}

bool agents_setup(pathfind *sim, weft_world *world) {
    weft_system_desc walking = {
        .name = "walk",
        .terms = {[AGENT] = WEFT_WRITE(sim->agent),
                  [PATH] = WEFT_WRITE(sim->path),
                  [LAND] = WEFT_READ_SINGLETON(sim->land),
                  [JOURNEYS] = WEFT_ACCUMULATE(WEFT_REDUCE(sim->journeys, NULL)),
                  [REQUESTS] = WEFT_POST(sim->requests),
                  [WORKSHOP] = WEFT_READ_MEMORY(&sim->workshop)},
        .each = walk,
        .user = sim};
    return weft_system_add(world, &walking).id;
}

bool agents_populate(const pathfind *sim, weft_world *world, const Land *land, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        weft_random_key key = {land->seed, 0, i, AGENT_STREAMS};
        Cell at = draw_cell(&key, 0, land->side - 1);
        float speed = (float)(land->side * draw_between(&key, 60, 120)) / 1024;
        Agent agent = {.at = at, .goal = at, .speed = speed};
        if (!WEFT_CREATE(world, {sim->agent, &agent}, {sim->path}).id) return false;
    }
    return true;
}
