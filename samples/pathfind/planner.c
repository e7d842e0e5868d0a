// Orders grids and searches, and adopts each result at a step that was fixed when it was ordered.
//
// A job that is early goes unnoticed until then, and one that is late is waited for. So the world
// cannot tell how long anything took.
#include "parts.h"

/// Every system here starts with the same terms, so that they can share code.
enum { LAND, REBUILD, GRID, NEXT_GRID, SEARCHES, WORKSHOP, OWN };

static weft_span read_order(weft_batch *b, uint32_t term, size_t size) {
    return weft_lookup_span(b, term, WEFT_CONST_SINGLETON(b, Land, LAND)->desk, size);
}

static void write_order(weft_batch *b, uint32_t term, weft_span order, size_t size) {
    weft_entity desk = WEFT_CONST_SINGLETON(b, Land, LAND)->desk;
    weft_lookup_set(b, term, desk, order.data, order.count * size);
}

/// Runs first, in case the world was rewound or loaded, and last, to start the new orders.
static void follow_orders(weft_batch *b) {
    pathfind *sim = b->user;
    orders wanted = {.side = WEFT_CONST_SINGLETON(b, Land, LAND)->side,
                     .boxes = read_order(b, GRID, sizeof(Box)),
                     .rebuilding = WEFT_CONST_SINGLETON(b, Rebuild, REBUILD)->due != 0,
                     .next_boxes = read_order(b, NEXT_GRID, sizeof(Box)),
                     .searches = read_order(b, SEARCHES, sizeof(Search))};
    if (wanted.side < PATHFIND_MIN_SIDE || wanted.side > PATHFIND_MAX_SIDE)
        weft_batch_fail(b, WEFT_ERROR_ARGUMENT, "Land.side is out of range");
    else if (!workshop_follow(&sim->workshop, b->pool, &wanted))
        weft_batch_fail(b, WEFT_ERROR_MEMORY, "out of memory for the grid or the searches");
}

static void adopt_routes(weft_batch *b) {
    pathfind *sim = b->user;
    weft_span ordered = read_order(b, SEARCHES, sizeof(Search));
    const Search *searches = ordered.data;
    const route *routes = workshop_routes(&sim->workshop, ordered);
    if (ordered.count && !routes)
        weft_batch_fail(b, WEFT_ERROR_MEMORY, "out of memory for a search");
    for (uint32_t i = 0; i < ordered.count; i++) {
        Agent *agent = WEFT_LOOKUP(b, Agent, OWN, searches[i].agent);
        if (!agent) continue;
        agent->waiting = false;
        if (routes && routes[i].count)
            weft_lookup_set(b, OWN + 1, searches[i].agent, routes[i].corners,
                            routes[i].count * sizeof(Cell));
        else
            agent->goal = agent->at; // It will pick another.
    }
}

static void order_searches(weft_batch *b) {
    weft_messages requests = weft_batch_messages(b, OWN, sizeof(Search));
    write_order(b, SEARCHES, (weft_span){requests.data, requests.count}, sizeof(Search));
}

static void adopt_grid(weft_batch *b) {
    Rebuild *rebuild = WEFT_SINGLETON(b, Rebuild, REBUILD);
    if (rebuild->due == 0 || rebuild->due > b->step) return;
    write_order(b, GRID, read_order(b, NEXT_GRID, sizeof(Box)), sizeof(Box));
    rebuild->due = 0;
    rebuild->count++;
}

static void mark_stale(weft_batch *b) {
    WEFT_SINGLETON(b, Rebuild, REBUILD)->stale = true;
}

static void copy_boxes(weft_batch *b) {
    const pathfind *sim = b->user;
    weft_defer_append(b->commands, WEFT_CONST_SINGLETON(b, Land, LAND)->desk, sim->next_grid_boxes,
                      WEFT_CONST_COLUMN(b, Box, OWN), b->count * sizeof(Box));
}

static void order_grid(weft_batch *b) {
    Rebuild *rebuild = WEFT_SINGLETON(b, Rebuild, REBUILD);
    // The filter cannot show a chunk whose last obstacle has vanished, but the count does.
    weft_batch_each(b, &(weft_each_desc){.each = mark_stale, .serial = true});
    rebuild->stale |= b->total_rows != read_order(b, NEXT_GRID, sizeof(Box)).count;
    if (!rebuild->stale || rebuild->due) return;

    write_order(b, NEXT_GRID, (weft_span){0}, sizeof(Box));
    weft_batch_each(b, &(weft_each_desc){.each = copy_boxes, .unfiltered = true});
    rebuild->due = b->step + PATHFIND_REBUILD_STEPS;
    rebuild->stale = false;
}

/// The world calls this while its own pool, if it has one, can still finish the jobs.
static void close_workshop(void *user) {
    pathfind *sim = user;
    workshop_release(&sim->workshop);
}

bool planner_setup(pathfind *sim, weft_world *world) {
    weft_system_desc systems[] = {
        {.name = "resume work", .once = follow_orders, .every = 1, .release = close_workshop},
        {.name = "adopt routes",
         .terms = {[OWN] = WEFT_WRITE_LOOKUP(sim->agent), WEFT_WRITE_LOOKUP(sim->path)},
         .once = adopt_routes},
        {.name = "adopt grid", .once = adopt_grid},
        {.name = "order grid",
         .terms = {[OWN] = WEFT_CHANGED(WEFT_READ(sim->box))},
         .once = order_grid},
        {.name = "order searches",
         .terms = {[OWN] = WEFT_RECEIVE(sim->requests)},
         .once = order_searches},
        // A phase later, when the commands that copy the boxes have been played.
        {.name = "start work", .once = follow_orders, .phase = WEFT_PHASE_UPDATE},
    };
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++) {
        weft_system_desc *desc = &systems[i];
        desc->terms[LAND] = WEFT_READ_SINGLETON(sim->land);
        desc->terms[REBUILD] = WEFT_WRITE_SINGLETON(sim->rebuild);
        desc->terms[GRID] = WEFT_WRITE_LOOKUP(sim->grid_boxes);
        desc->terms[NEXT_GRID] = WEFT_WRITE_LOOKUP(sim->next_grid_boxes);
        desc->terms[SEARCHES] = WEFT_WRITE_LOOKUP(sim->searches);
        desc->terms[WORKSHOP] = WEFT_WRITE_MEMORY(&sim->workshop);
        desc->user = sim;
        if (!desc->every) desc->every = PATHFIND_ROUND;
        if (!desc->phase.id) desc->phase = WEFT_PHASE_EARLY;
        if (!weft_system_add(world, desc).id) return false;
    }
    return true;
}
