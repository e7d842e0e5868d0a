// What both models of flocking start from: positions, headings and spawners.
#include "model.h"

#include <weft/random.h>

enum { HEADING_STREAMS = 8 }; ///< The first of three random streams. Places use those below.

static weft_component add_vector(weft_world *world, const char *name) {
    return weft_component_add(
        world, &(weft_component_desc){.name = name,
                                      .size = sizeof(Position),
                                      .kind = WEFT_KIND_SPLIT,
                                      .fields = {WEFT_FIELD(Position, x, WEFT_F32),
                                                 WEFT_FIELD(Position, y, WEFT_F32),
                                                 WEFT_FIELD(Position, z, WEFT_F32)}});
}

void boids_add_vectors(boids *sim, weft_world *world) {
    sim->position = add_vector(world, "Position");
    sim->heading = add_vector(world, "Heading");
}

bool boids_setup(boids *sim, weft_world *world) {
    boids_add_vectors(sim, world);
    sim->spawner = WEFT_COMPONENT(
        world, Spawner,
        .fields = {WEFT_FIELD(Spawner, prefab, WEFT_ENTITY), WEFT_FIELD(Spawner, count, WEFT_U32),
                   WEFT_FIELD(Spawner, centre, WEFT_F32), WEFT_FIELD(Spawner, radius, WEFT_F32)});
    return sim->model == BOIDS_REYNOLDS ? reynolds_setup(sim, world) : schools_setup(sim, world);
}

bool boids_populate(const boids *sim, weft_world *world, uint32_t count, uint64_t seed) {
    return sim->model == BOIDS_REYNOLDS ? reynolds_populate(sim, world, count, seed)
                                        : schools_populate(sim, world, count, seed);
}

void boids_release(boids *sim) {
    weft_grid_destroy(sim->grid);
    sim->grid = NULL;
}

/// Three normal draws point in every direction alike.
Heading boids_random_heading(uint64_t seed, uint32_t number) {
    float d[3];
    for (uint32_t axis = 0; axis < 3; axis++)
        d[axis] = weft_random_normal((weft_random_key){seed, 0, number, HEADING_STREAMS + axis});
    return boids_unit((Heading){d[0], d[1], d[2]});
}

Position boids_in_cube(const Spawner *spawner, uint64_t seed, uint32_t number, uint64_t attempt) {
    float at[3];
    for (uint32_t axis = 0; axis < 3; axis++) {
        float draw = weft_random_uniform((weft_random_key){seed, attempt, number, axis});
        at[axis] = spawner->centre[axis] + spawner->radius * (2 * draw - 1);
    }
    return (Position){at[0], at[1], at[2]};
}

bool boids_run_spawner(const boids *sim, weft_world *world, weft_entity entity, uint64_t seed,
                       boids_place_fn *place) {
    Spawner spawner;
    if (weft_get(world, entity, sim->spawner, &spawner, sizeof spawner) != WEFT_OK) return false;
    uint64_t own_seed = weft_random_bits((weft_random_key){.seed = seed, .entity = entity.id});
    for (uint32_t done = 0; done < spawner.count; done += WEFT_CHUNK_ROWS) {
        Position positions[WEFT_CHUNK_ROWS];
        Heading headings[WEFT_CHUNK_ROWS];
        uint32_t left = spawner.count - done;
        weft_spawn_desc copies = {.count = left < WEFT_CHUNK_ROWS ? left : WEFT_CHUNK_ROWS,
                                  .prefab = spawner.prefab,
                                  .with = {{sim->position, positions, .per_entity = true},
                                           {sim->heading, headings, .per_entity = true}}};
        for (uint32_t i = 0; i < copies.count; i++) {
            positions[i] = place(&spawner, own_seed, done + i);
            headings[i] = boids_random_heading(own_seed, done + i);
        }
        if (weft_spawn(world, &copies, NULL) != WEFT_OK) return false;
    }
    return true;
}

bool boids_spawn(const boids *sim, weft_world *world, Spawner spawner, uint64_t seed,
                 boids_place_fn *place) {
    weft_entity entity = WEFT_CREATE(world, {sim->spawner, &spawner});
    return entity.id && spawner.prefab.id && boids_run_spawner(sim, world, entity, seed, place);
}
