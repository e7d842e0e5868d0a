// The table of workloads, and the starting and stopping of one.
#include "workloads.h"

#include "arena/arena.h"
#include "boids/boids.h"
#include "epidemic/epidemic.h"
#include "pathfind/pathfind.h"
#include "wave/wave.h"
#include "wolves/wolves.h"

#include <stdlib.h>
#include <string.h>

static bool setup_wave(void *sim, weft_world *world, weft_isa isa) {
    ((wave *)sim)->isa = isa;
    return wave_setup(sim, world);
}

static bool setup_local_wave(void *sim, weft_world *world, weft_isa isa) {
    ((wave *)sim)->local = true;
    return setup_wave(sim, world, isa);
}

static bool populate_wave(void *sim, weft_world *world, uint32_t count, uint64_t seed) {
    return wave_populate(sim, world, count, seed);
}

static bool setup_boids(void *sim, weft_world *world, weft_isa isa) {
    ((boids *)sim)->isa = isa;
    return boids_setup(sim, world);
}

static bool setup_reynolds(void *sim, weft_world *world, weft_isa isa) {
    ((boids *)sim)->model = BOIDS_REYNOLDS;
    return setup_boids(sim, world, isa);
}

static bool populate_boids(void *sim, weft_world *world, uint32_t count, uint64_t seed) {
    return boids_populate(sim, world, count, seed);
}

static void release_boids(void *sim) {
    boids_release(sim);
}

static bool setup_arena(void *sim, weft_world *world, weft_isa isa) {
    ((arena *)sim)->isa = isa;
    return arena_setup(sim, world);
}

static bool populate_arena(void *sim, weft_world *world, uint32_t count, uint64_t seed) {
    return arena_populate(sim, world, &(arena_desc){.bots = count, .players = 1, .seed = seed});
}

static void release_arena(void *sim) {
    arena_release(sim);
}

static bool setup_pathfind(void *sim, weft_world *world, weft_isa isa) {
    (void)isa;
    return pathfind_setup(sim, world);
}

static bool populate_pathfind(void *sim, weft_world *world, uint32_t count, uint64_t seed) {
    return pathfind_populate(sim, world, &(pathfind_desc){count, PATHFIND_SIDE, seed});
}

static bool setup_epidemic(void *sim, weft_world *world, weft_isa isa) {
    ((epidemic *)sim)->isa = isa;
    return epidemic_setup(sim, world);
}

/// With so many first cases that the outbreak is large after a few weeks.
static bool populate_epidemic(void *sim, weft_world *world, uint32_t count, uint64_t seed) {
    epidemic_desc desc = EPIDEMIC_DEFAULTS;
    desc.seed = seed;
    desc.people = count;
    desc.infected = count / 200;
    return epidemic_populate(sim, world, &desc);
}

static bool setup_wolves(void *sim, weft_world *world, weft_isa isa) {
    ((wolves *)sim)->isa = isa;
    return wolves_setup(sim, world);
}

static bool populate_wolves(void *sim, weft_world *world, uint32_t count, uint64_t seed) {
    return wolves_populate(sim, world, count, seed);
}

const workload workloads[] = {
    {"wave", 50000, 20, sizeof(wave), setup_wave, populate_wave},
    {"wave-local", 50000, 20, sizeof(wave), setup_local_wave, populate_wave},
    {"boids", 50000, 300, sizeof(boids), setup_boids, populate_boids, release_boids},
    {"reynolds", 50000, 3, sizeof(boids), setup_reynolds, populate_boids, release_boids},
    {"arena", 100000, 120, sizeof(arena), setup_arena, populate_arena, release_arena},
    {"pathfind", 500, 60, sizeof(pathfind), setup_pathfind, populate_pathfind},
    {"epidemic", 5000000, 15, sizeof(epidemic), setup_epidemic, populate_epidemic},
    {"wolves", 150000, 40, sizeof(wolves), setup_wolves, populate_wolves},
    {0},
};

const workload *workload_find(const char *name) {
    for (const workload *kind = workloads; kind->name; kind++)
        if (strcmp(kind->name, name) == 0) return kind;
    return NULL;
}

workload_run workload_start(const workload_desc *desc) {
    const workload *kind = workload_find(desc->name);
    if (!kind) return (workload_run){0};
    workload_run run = {kind, weft_world_create(&desc->world), calloc(1, kind->size)};
    uint32_t count = desc->count ? desc->count : kind->count;
    bool ready = run.world && run.sim && kind->setup(run.sim, run.world, desc->isa) &&
                 (desc->empty || kind->populate(run.sim, run.world, count, desc->seed));
    if (!ready) workload_stop(&run);
    return run;
}

bool workload_step(const workload_run *run, uint32_t steps) {
    for (uint32_t i = 0; i < steps; i++)
        if (weft_step(run->world, WORKLOAD_DT) != WEFT_OK) return false;
    return true;
}

void workload_stop(workload_run *run) {
    weft_world_destroy(run->world);
    if (run->sim && run->kind->release) run->kind->release(run->sim);
    free(run->sim);
    *run = (workload_run){0};
}
