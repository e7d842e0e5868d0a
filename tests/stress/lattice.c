// A model that uses a lattice in every parallel way must give the serial hash on any pool, also
// across a snapshot and a restore.
#include "support/stress.h"
#include "support/validate.h"

#include <weft/jobs.h>
#include <weft/lattice.h>
#include <weft/weft.h>

typedef uint32_t Place, Heat, Cooled;
typedef struct layers {
    weft_cells from, to;
} layers;

static void wander(weft_batch *b) {
    Place *place = WEFT_COLUMN(b, Place, 0);
    weft_cells cooled = WEFT_CONST_CELLS(b, Cooled, 1);
    for (uint32_t i = 0; i < b->count; i++)
        place[i] =
            (place[i] + ((const Cooled *)cooled.values)[place[i]] + b->first + i) % cooled.count;
}

// The first occupant of a cell is the only row that touches it.
static void warm(weft_batch *b) {
    const Place *place = WEFT_CONST_COLUMN(b, Place, 0);
    weft_cells heat = WEFT_CELLS(b, Heat, 1);
    weft_occupants occupants = weft_batch_occupants(b, 2);
    for (uint32_t i = 0; i < b->count; i++) {
        weft_span here = weft_occupants_of(&occupants, place[i]);
        STRESS_CHECK(here.count > 0);
        if (((const weft_entity *)here.data)->id == b->entities[i].id)
            *WEFT_CELL(&heat, Heat, place[i]) += here.count + (uint32_t)b->entities[i].id;
    }
}

static void blur(uint32_t first, uint32_t end, void *user) {
    const layers *both = user;
    for (uint32_t cell = first; cell < end; cell += 3) {
        uint32_t around[26], count = weft_cells_around(&both->from, cell, 1, around, 26);
        for (uint32_t i = 0; i < count; i += 5)
            *WEFT_CELL(&both->to, Cooled, cell) += ((const Heat *)both->from.values)[around[i]];
    }
}

static void cool(weft_batch *b) {
    layers both = {WEFT_CONST_CELLS(b, Heat, 0), WEFT_CELLS(b, Cooled, 1)};
    STRESS_CHECK(weft_batch_each_cell(b, 1, blur, &both) == WEFT_OK);
}

static void step(weft_world *world, int count) {
    while (count-- > 0) STRESS_CHECK(weft_step(world, 1) == WEFT_OK && weft_world_hash(world));
}

static uint64_t play(uint64_t seed, weft_world_desc how, bool rewinds) {
    weft_world *world = weft_world_create(&how);
    weft_component place = WEFT_COMPONENT(world, Place), heat = WEFT_COMPONENT(world, Heat);
    weft_component cooled = WEFT_COMPONENT(world, Cooled);
    weft_lattice_desc shape = {0};
    for (int axis = 0; axis < 3; axis++) {
        shape.size[axis] = 1 + stress_below(&seed, axis ? 12 : 200);
        shape.wraps[axis] = stress_below(&seed, 2);
    }
    const weft_system_desc systems[] = {
        {"wander", {WEFT_WRITE(place), WEFT_READ_LATTICE(cooled)}, .each = wander},
        {"warm", {WEFT_READ(place), WEFT_WRITE_LATTICE(heat), WEFT_OCCUPANTS(place)}, .each = warm},
        {"cool", {WEFT_READ_LATTICE(heat), WEFT_WRITE_LATTICE(cooled)}, .once = cool}};
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++)
        STRESS_CHECK(weft_system_add(world, &systems[i]).id);
    STRESS_CHECK(!weft_lattice_set(world, heat, &shape) &&
                 !weft_lattice_set(world, cooled, &shape));
    weft_spawn_desc agents = {1 + stress_below(&seed, 9000), .with = {{place}}};
    STRESS_CHECK(weft_spawn(world, &agents, NULL) == WEFT_OK);
    step(world, 2);
    if (rewinds) {
        weft_snapshot snapshot = weft_snapshot_create(world);
        STRESS_CHECK(weft_snapshot_take(world, snapshot) == WEFT_OK);
        step(world, 1);
        STRESS_CHECK(weft_snapshot_restore(world, snapshot) == WEFT_OK);
    }
    step(world, 2);
    uint64_t hash = weft_world_hash(world);
    STRESS_CHECK(!validate_world(world));
    weft_world_destroy(world);
    return hash;
}

static void any_pool(uint64_t seed) {
    uint32_t threads = 2 + (uint32_t)(seed % 6);
    weft_pool *pool = weft_pool_create(&(weft_pool_desc){.threads = threads, .cores = threads});
    STRESS_CHECK(play(seed, (weft_world_desc){.threads = 1, .mode = WEFT_MODE_SERIAL}, false) ==
                 play(seed, (weft_world_desc){.pool = pool, .mode = WEFT_MODE_EAGER}, true));
    weft_pool_destroy(pool);
}

int main(int argc, char **argv) {
    static const stress_scenario scenarios[] = {{"any_pool", any_pool, 20}};
    return stress_main(scenarios, sizeof scenarios / sizeof *scenarios, argc, argv);
}
