// The wave's simulation: a spawner, a prefab, and one system that lifts every cube.
#include "wave.h"

#include "common/angle.h"
#include "kernel.h"

#include <weft/math.h>
#include <weft/random.h>

static const double turn_rate = 0.2; ///< Of the spawner, in radians a second.

static void lift(weft_batch *b) {
    const wave *sim = b->user;
    WEFT_KERNEL_PICK_WIDE(wave_lift, sim->isa)
    (WEFT_LANE(b, WavePosition, x, 0), WEFT_LANE(b, WavePosition, y, 0),
     WEFT_LANE(b, WavePosition, z, 0), b->count, sample_angle(b->time));
}

static void lift_local(weft_batch *b) {
    const wave *sim = b->user;
    WEFT_KERNEL_PICK_WIDE(wave_lift, sim->isa)
    (WEFT_LANE(b, weft_transform, position[0], 0), WEFT_LANE(b, weft_transform, position[1], 0),
     WEFT_LANE(b, weft_transform, position[2], 0), b->count, sample_angle(b->time));
}

/// Turns the spawner about the y axis. The transform module carries the cubes along.
static void turn(weft_batch *b) {
    float *y = WEFT_LANE(b, weft_transform, rotation[1], 0);
    float *w = WEFT_LANE(b, weft_transform, rotation[3], 0);
    float half_angle = sample_angle(b->time * turn_rate / 2);
    for (uint32_t i = 0; i < b->count; i++) {
        y[i] = weft_sin(half_angle);
        w[i] = weft_cos(half_angle);
    }
}

static bool setup_plain(wave *sim, weft_world *world) {
    sim->position = weft_component_add(
        world, &(weft_component_desc){.name = "Position",
                                      .size = sizeof(WavePosition),
                                      .kind = WEFT_KIND_SPLIT,
                                      .fields = {WEFT_FIELD(WavePosition, x, WEFT_F32),
                                                 WEFT_FIELD(WavePosition, y, WEFT_F32),
                                                 WEFT_FIELD(WavePosition, z, WEFT_F32)}});
    weft_system_desc lifting = {.name = "lift",
                                .terms = {WEFT_WRITE(sim->position), WEFT_WITH(sim->cube)},
                                .each = lift,
                                .user = sim,
                                .vectorised = true};
    return weft_system_add(world, &lifting).id;
}

static bool setup_local(wave *sim, weft_world *world) {
    sim->transforms = weft_transform_install(world, &(weft_transform_desc){.isa = sim->isa});
    weft_component transform = sim->transforms.transform;
    weft_system_desc turning = {
        .name = "turn", .terms = {WEFT_WRITE(transform), WEFT_WITH(sim->spawner)}, .each = turn};
    weft_system_desc lifting = {
        .name = "lift",
        .terms = {WEFT_WRITE(transform), WEFT_WITH(sim->cube), WEFT_WITHOUT(sim->spawner)},
        .each = lift_local,
        .user = sim,
        .vectorised = true};
    return weft_system_add(world, &turning).id && weft_system_add(world, &lifting).id;
}

bool wave_setup(wave *sim, weft_world *world) {
    sim->cube = WEFT_TAG(world, Cube);
    sim->spawner = weft_component_add(
        world, &(weft_component_desc){.name = "Spawner",
                                      .size = sizeof(WaveSpawner),
                                      .fields = {WEFT_FIELD(WaveSpawner, prefab, WEFT_ENTITY),
                                                 WEFT_FIELD(WaveSpawner, count, WEFT_U32),
                                                 WEFT_FIELD(WaveSpawner, side, WEFT_F32)}});
    return sim->local ? setup_local(sim, world) : setup_plain(sim, world);
}

static WavePosition scatter(const WaveSpawner *spawner, uint64_t seed, uint32_t cube) {
    float x = spawner->side * (weft_random_uniform((weft_random_key){seed, 0, cube, 0}) - 0.5f);
    float z = spawner->side * (weft_random_uniform((weft_random_key){seed, 0, cube, 1}) - 0.5f);
    return (WavePosition){x, weft_sin(x + z), z};
}

/// Instantiates the spawner's prefab, a chunk at a time.
static bool run_spawner(const wave *sim, weft_world *world, weft_entity entity, uint64_t seed) {
    const WaveSpawner spawner = *(const WaveSpawner *)weft_peek(world, entity, sim->spawner);
    for (uint32_t done = 0; done < spawner.count; done += WEFT_CHUNK_ROWS) {
        uint32_t left = spawner.count - done;
        weft_spawn_desc cubes = {.count = left < WEFT_CHUNK_ROWS ? left : WEFT_CHUNK_ROWS,
                                 .prefab = spawner.prefab};
        WavePosition positions[WEFT_CHUNK_ROWS];
        weft_transform transforms[WEFT_CHUNK_ROWS];
        for (uint32_t i = 0; i < cubes.count; i++) {
            WavePosition p = positions[i] = scatter(&spawner, seed, done + i);
            transforms[i] = (weft_transform){{p.x, p.y, p.z}, {0, 0, 0, 1}, {1, 1, 1}};
        }
        if (sim->local) {
            cubes.parent = entity;
            cubes.with[0] = (weft_value){sim->transforms.transform, transforms, .per_entity = true};
        } else {
            cubes.with[0] = (weft_value){sim->position, positions, .per_entity = true};
        }
        if (weft_spawn(world, &cubes, NULL) != WEFT_OK) return false;
    }
    return true;
}

bool wave_populate(const wave *sim, weft_world *world, uint32_t count, uint64_t seed) {
    WaveSpawner square = {.count = count, .side = 100};
    weft_entity spawner;
    if (sim->local) {
        weft_value transform = {sim->transforms.transform}, matrix = {sim->transforms.matrix};
        square.prefab = WEFT_CREATE(world, {WEFT_PREFAB}, {sim->cube}, transform, matrix);
        spawner = WEFT_CREATE(world, {sim->spawner, &square}, transform, matrix);
    } else {
        square.prefab = WEFT_CREATE(world, {WEFT_PREFAB}, {sim->cube}, {sim->position});
        spawner = WEFT_CREATE(world, {sim->spawner, &square});
    }
    return square.prefab.id && spawner.id && run_spawner(sim, world, spawner, seed);
}

weft_term wave_place(const wave *sim) {
    return WEFT_READ(sim->local ? sim->transforms.matrix : sim->position);
}

WavePosition wave_locate(const wave *sim, weft_batch *batch, uint32_t row) {
    if (sim->local) {
        const float *m = WEFT_CONST_COLUMN(batch, weft_matrix, 0)[row].m;
        return (WavePosition){m[12], m[13], m[14]};
    }
    return (WavePosition){WEFT_CONST_LANE(batch, WavePosition, x, 0)[row],
                          WEFT_CONST_LANE(batch, WavePosition, y, 0)[row],
                          WEFT_CONST_LANE(batch, WavePosition, z, 0)[row]};
}
