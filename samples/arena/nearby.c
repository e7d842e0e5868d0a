// Puts everything that can be hit into a spatial grid, and finds it there.
#include "parts.h"

#include <weft/neighbours.h>

enum { KIND, TEAM, INVISIBLE };    // what a point carries, so that a query needs no lookups
static const float cell_size = 16; // twice the longest query, a bot's sight

static void put_batch(weft_batch *b) {
    const Position *positions = WEFT_CONST_COLUMN(b, Position, 0);
    const Body *bodies = WEFT_CONST_COLUMN(b, Body, 1);
    bool invisible = WEFT_CONST_COLUMN(b, Status, 2) != NULL;
    float values[3][WEFT_CHUNK_ROWS];
    for (uint32_t i = 0; i < b->count; i++) {
        Body body = bodies ? bodies[i] : (Body){BODY_KINDS};
        values[KIND][i] = body.kind;
        values[TEAM][i] = body.team;
        values[INVISIBLE][i] = invisible;
    }
    weft_grid_put(b->user, &(weft_grid_input){.first = b->first,
                                              .count = b->count,
                                              .x = &positions->x,
                                              .y = &positions->y,
                                              .stride = sizeof *positions,
                                              .values = {values[0], values[1], values[2]},
                                              .entities = b->entities});
}

static void fill(weft_batch *b, weft_grid *grid) {
    if (weft_grid_begin(grid, b->total_rows) != WEFT_OK) {
        weft_batch_fail(b, WEFT_ERROR_MEMORY, "out of memory for the grid");
        return;
    }
    weft_batch_each(b, &(weft_each_desc){.each = put_batch, .user = grid});
    weft_grid_build(grid, b->pool);
}

static void build_grid(weft_batch *b) {
    arena *a = b->user;
    fill(b, a->grid);
    a->has_things = false;
}

static void build_things(weft_batch *b) {
    arena *a = b->user;
    fill(b, a->things);
    a->has_things = true;
}

static target target_of(const weft_grid_hit *hit) {
    const float *values = hit->point->values;
    return (target){.entity = hit->point->entity,
                    .body = {(uint8_t)values[KIND], (uint8_t)values[TEAM]},
                    .invisible = values[INVISIBLE] != 0,
                    .offset = {hit->offset[0], hit->offset[1]},
                    .distance_squared = hit->distance_squared};
}

typedef struct visitor {
    target_fn *visit;
    void *user;
} visitor;

static bool visit_point(const weft_grid_hit *hit, void *user) {
    const visitor *v = user;
    target t = target_of(hit);
    v->visit(&t, v->user);
    return true;
}

static void each_in(const weft_grid *grid, Vec centre, float radius, target_fn *visit, void *user) {
    weft_grid_query(grid, &(weft_grid_query_desc){.centre = {centre.x, centre.y},
                                                  .radius = radius,
                                                  .visit = visit_point,
                                                  .user = &(visitor){visit, user}});
}

void nearby_each(const arena *a, Vec centre, float radius, target_fn *visit, void *user) {
    each_in(a->grid, centre, radius, visit, user);
}

void nearby_each_of_all(const arena *a, Vec centre, float radius, target_fn *visit, void *user) {
    each_in(a->grid, centre, radius, visit, user);
    if (a->has_things) each_in(a->things, centre, radius, visit, user);
}

typedef struct tester {
    target_test *test;
    void *user;
} tester;

static bool test_point(const weft_grid_hit *hit, void *user) {
    const tester *v = user;
    target t = target_of(hit);
    return v->test(&t, v->user);
}

static target nearest_in(const weft_grid *grid, Vec centre, float radius, target_test *test,
                         void *user) {
    weft_grid_nearest_desc around = {.centre = {centre.x, centre.y},
                                     .radius = radius,
                                     .accept = test_point,
                                     .user = &(tester){test, user}};
    weft_grid_hit hit;
    return weft_grid_nearest(grid, &around, &hit, 1) ? target_of(&hit) : (target){0};
}

target nearby_nearest(const arena *a, Vec centre, float radius, target_test *test, void *user) {
    return nearest_in(a->grid, centre, radius, test, user);
}

target nearby_nearest_of_all(const arena *a, Vec centre, float radius, target_test *test,
                             void *user) {
    target alive = nearest_in(a->grid, centre, radius, test, user);
    if (!a->has_things) return alive;
    target thing = nearest_in(a->things, centre, radius, test, user);
    bool nearer = !alive.entity.id || thing.distance_squared < alive.distance_squared;
    return thing.entity.id && nearer ? thing : alive;
}

bool nearby_setup(arena *a, weft_world *world) {
    weft_world_info info = weft_world_inspect(world);
    weft_grid_desc desc = {
        .cell_size = cell_size, .isa = a->isa, .allocator = info.allocator, .logger = info.logger};
    a->grid = weft_grid_create(&desc);
    a->things = weft_grid_create(&desc);
    const weft_system_desc systems[] = {
        {.name = "build grid",
         .terms = {WEFT_READ(a->position), WEFT_READ(a->body),
                   WEFT_OPTIONAL(WEFT_READ(a->statuses[STATUS_INVISIBLE])), WEFT_WITH(a->health),
                   WEFT_WRITE_MEMORY(a->grid)},
         .once = build_grid,
         .phase = WEFT_PHASE_EARLY},
        // The first grid's address stands for both.
        {.name = "build grid of things",
         .terms = {WEFT_READ(a->position), WEFT_OPTIONAL(WEFT_READ(a->body)),
                   WEFT_OPTIONAL(WEFT_READ(a->statuses[STATUS_INVISIBLE])), WEFT_WITHOUT(a->health),
                   WEFT_WRITE_MEMORY(a->grid)},
         .once = build_things,
         .phase = WEFT_PHASE_EARLY,
         .disabled = true},
    };
    return a->grid && a->things && ADD_SYSTEMS(a, world, systems);
}
