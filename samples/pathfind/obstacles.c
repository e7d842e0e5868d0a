// Walls that stand still, and blocks that move, resize, appear and vanish. They know of no grid.
#include "parts.h"

enum { WALLS = 48, BLOCKS = 96 };
enum { SHIFT_EVERY = 20 }; // steps; a system that does not run trips no change filter

static Box draw_wall(weft_random_key *key, int32_t side) {
    Cell corner = draw_cell(key, 0, side - 1);
    int32_t length = draw_between(key, side / 12, side / 4), thickness = 1 + side / 200;
    return draw_between(key, 0, 1) ? (Box){corner.x, corner.y, length, thickness}
                                   : (Box){corner.x, corner.y, thickness, length};
}

static weft_entity add_block(const pathfind *sim, weft_commands *commands, weft_random_key key,
                             int32_t side) {
    int32_t pace = 1 + side / 400;
    Cell corner = draw_cell(&key, 0, side - 1);
    Cell size = draw_cell(&key, 1 + side / 80, 1 + side / 20);
    Drift drift = {.move = draw_cell(&key, -pace, pace)};
    drift.growth = draw_cell(&key, -1, 1);
    drift.shifts_left = draw_between(&key, 2, 2 + (side < 400 ? side / 10 : 40));
    return WEFT_DEFER_CREATE(commands, {sim->box, &(Box){corner.x, corner.y, size.x, size.y}},
                             {sim->drift, &drift});
}

static void shift(weft_batch *b) {
    Box *boxes = WEFT_COLUMN(b, Box, 0);
    Drift *drifts = WEFT_COLUMN(b, Drift, 1);
    const Land *land = WEFT_CONST_SINGLETON(b, Land, 2);
    for (uint32_t i = 0; i < b->count; i++) {
        Box *box = &boxes[i];
        Drift *drift = &drifts[i];
        *box = (Box){box->x + drift->move.x, box->y + drift->move.y, box->width + drift->growth.x,
                     box->height + drift->growth.y};
        if (--drift->shifts_left > 0 && box->width > 0 && box->height > 0) continue;
        weft_defer_destroy(b->commands, b->entities[i]);
        add_block(b->user, b->commands, (weft_random_key){land->seed, b->step, b->entities[i].id},
                  land->side);
    }
}

bool obstacles_setup(pathfind *sim, weft_world *world) {
    weft_system_desc shifting = {
        .name = "shift obstacles",
        .terms = {WEFT_WRITE(sim->box), WEFT_WRITE(sim->drift), WEFT_READ_SINGLETON(sim->land)},
        .each = shift,
        .user = sim,
        .every = SHIFT_EVERY};
    return weft_system_add(world, &shifting).id;
}

bool obstacles_populate(const pathfind *sim, weft_world *world, const Land *land) {
    for (uint32_t i = 0; i < WALLS; i++) {
        Box wall = draw_wall(&(weft_random_key){land->seed, 0, i}, land->side);
        if (!WEFT_CREATE(world, {sim->box, &wall}).id) return false;
    }
    for (uint32_t i = WALLS; i < WALLS + BLOCKS; i++) {
        weft_random_key key = {land->seed, 0, i};
        if (!add_block(sim, weft_world_commands(world), key, land->side).id) return false;
    }
    return weft_flush(world) == WEFT_OK;
}
