// Draws the grid that agents see, the obstacles that it lags behind, and the paths.
#include "view.h"

#include <inttypes.h>

enum { DRAWN_PATHS = 60 }; // more would hide the map

static void draw_box(view *v, Box box, int32_t side, view_colour colour) {
    float left = box.x < 0 ? 0 : (float)box.x, right = (float)box.x + (float)box.width;
    float top = box.y < 0 ? 0 : (float)box.y, bottom = (float)box.y + (float)box.height;
    if (right > (float)side) right = (float)side;
    if (bottom > (float)side) bottom = (float)side;
    if (left < right && top < bottom)
        view_rect(v, (left + right) / 2, (top + bottom) / 2, right - left, bottom - top, colour);
}

static Land read_land(const pathfind *sim, const weft_world *world) {
    Land land = {0};
    weft_singleton_get(world, sim->land, &land, sizeof land);
    return land;
}

static void draw_grid(weft_world *world, view *v, void *user) {
    const pathfind *sim = user;
    Land land = read_land(sim, world);
    draw_box(v, (Box){0, 0, land.side, land.side}, land.side, 0x18222eff);
    weft_span boxes = weft_buffer_peek(world, land.desk, sim->grid_boxes, sizeof(Box));
    for (uint32_t i = 0; i < boxes.count; i++)
        draw_box(v, ((const Box *)boxes.data)[i], land.side, 0x5b6b80ff);

    Rebuild rebuild = {0};
    Journeys journeys = {0};
    weft_singleton_get(world, sim->rebuild, &rebuild, sizeof rebuild);
    weft_singleton_get(world, sim->journeys, &journeys, sizeof journeys);
    const char *next = !rebuild.due                          ? "up to date"
                       : workshop_rebuilding(&sim->workshop) ? "rebuilding"
                                                             : "next one ready";
    view_caption(v, "grid %" PRIu64 ": %s", rebuild.count, next);
    view_caption(v, "%u searches %s",
                 weft_buffer_peek(world, land.desk, sim->searches, sizeof(Search)).count,
                 workshop_searching(&sim->workshop) ? "running" : "done");
    view_caption(v, "%" PRIu64 " arrivals, %" PRIu64 " replans", journeys.arrivals,
                 journeys.replans);
    view_caption(v, "grey: what agents see");
    view_caption(v, "orange: moving blocks");
    view_caption(v, "red: waiting for a path");
}

static void draw_blocks(weft_batch *b, view *v, void *user) {
    (void)user;
    int32_t side = WEFT_CONST_SINGLETON(b, Land, 2)->side;
    const Box *boxes = WEFT_CONST_COLUMN(b, Box, 0);
    for (uint32_t i = 0; i < b->count; i++) draw_box(v, boxes[i], side, 0xe8894870);
}

static void draw_path(view *v, Cell from, weft_span path, float scale, view_colour colour) {
    const Cell *corners = path.data;
    for (uint32_t i = path.count; i-- > 0; from = corners[i])
        view_line(v, (float)from.x + 0.5f, (float)from.y + 0.5f, (float)corners[i].x + 0.5f,
                  (float)corners[i].y + 0.5f, scale / 4, colour & 0xffffff80);
    if (path.count)
        view_ring(v, (float)from.x + 0.5f, (float)from.y + 0.5f, scale, scale / 3, colour);
}

static void draw_agents(weft_batch *b, view *v, void *user) {
    (void)user;
    float scale = (float)WEFT_CONST_SINGLETON(b, Land, 2)->side / 256;
    const Agent *agents = WEFT_CONST_COLUMN(b, Agent, 0);
    for (uint32_t i = 0; i < b->count; i++) {
        weft_span path = weft_batch_span(b, 1, i, sizeof(Cell));
        Cell at = agents[i].at;
        float x = (float)at.x + 0.5f, y = (float)at.y + 0.5f;
        view_colour colour = view_mix(0x4fc3f7ff, 0x9cf08aff, (float)(b->entities[i].id % 8) / 7);
        if (b->first + i < DRAWN_PATHS) draw_path(v, at, path, scale, colour);
        if (path.count == 0) {
            view_disc(v, x, y, scale, 0xff5a6eff);
            continue;
        }
        Cell move = cell_toward(at, ((const Cell *)path.data)[path.count - 1]);
        view_arrow(v, x, y, (float)move.x, (float)move.y, 1.8f * scale, colour);
    }
}

bool pathfind_view(pathfind *sim, weft_world *world, view *v) {
    float half = (float)read_land(sim, world).side / 2;
    view_set_camera(
        v, &(view_camera){
               .flat = true, .y_down = true, .centre = {half, half}, .radius = 1.03f * half});
    view_system_desc grid = {.name = "draw grid", .once = draw_grid, .user = sim};
    view_system_desc blocks = {
        .name = "draw blocks",
        .terms = {WEFT_READ(sim->box), WEFT_WITH(sim->drift), WEFT_READ_SINGLETON(sim->land)},
        .each = draw_blocks};
    view_system_desc agents = {
        .name = "draw agents",
        .terms = {WEFT_READ(sim->agent), WEFT_READ(sim->path), WEFT_READ_SINGLETON(sim->land)},
        .each = draw_agents};
    return view_add_system(v, &grid) && view_add_system(v, &blocks) && view_add_system(v, &agents);
}
