// weft-boids: the boids' options and their CSV.
#include "model.h"
#include "view.h"

#include <stdlib.h>

static bool setup(sample *s) {
    boids *sim = s->user;
    sim->isa = s->isa;
    return boids_setup(sim, s->world);
}

static bool populate(sample *s) {
    return boids_populate(s->user, s->world, s->count, s->seed);
}

static weft_query query_with(const sample *s, weft_term which) {
    const boids *sim = s->user;
    return weft_query_create(
        s->world,
        &(weft_query_desc){.terms = {WEFT_READ(sim->position), WEFT_READ(sim->heading), which}});
}

static weft_query query_boids(const sample *s) {
    const boids *sim = s->user;
    return query_with(s, sim->model == BOIDS_CELLS ? WEFT_READ(sim->school) : (weft_term){0});
}

static Position in_cube(const Spawner *spawner, uint64_t seed, uint32_t number) {
    return boids_in_cube(spawner, seed, number, 0);
}

/// A scene that lists no boids gets them from its spawners. One that was written has both.
static bool populate_scene(sample *s) {
    const boids *sim = s->user;
    weft_query all = query_boids(s);
    if (!all.id || (s->count_given && !populate(s))) return false;
    weft_query spawners =
        weft_query_create(s->world, &(weft_query_desc){.terms = {WEFT_WITH(sim->spawner)}});
    uint32_t boids_before = weft_query_count(s->world, all);
    // Those of `populate` have done their work.
    if (weft_bulk_remove(s->world, spawners, sim->spawner) != WEFT_OK || !sample_load_scene(s))
        return false;
    if (weft_query_count(s->world, all) > boids_before) return true;

    // Spawning would end a loop over the query.
    uint32_t count = 0;
    weft_entity *list = calloc(weft_query_count(s->world, spawners) + 1, sizeof *list);
    if (!list) return sample_fail(s, "out of memory");
    for (weft_iter it = weft_query_iter(s->world, spawners); weft_iter_next(&it);)
        for (uint32_t i = 0; i < it.batch.count; i++) list[count++] = it.batch.entities[i];
    bool spawned = true;
    for (uint32_t i = 0; spawned && i < count; i++)
        spawned = boids_run_spawner(sim, s->world, list[i], s->seed, in_cube);
    free(list);
    return spawned;
}

/// After a load, the count is the file's.
static bool finish(sample *s) {
    weft_query all = query_boids(s);
    s->count = weft_query_count(s->world, all);
    return all.id;
}

enum { NO_SCHOOL = -1, OWN_SCHOOL = -2 };

static bool dump_kind(sample *s, FILE *out, const char *kind, weft_query query, int school) {
    weft_iter it = weft_query_iter(s->world, query);
    while (weft_iter_next(&it)) {
        weft_batch *b = &it.batch;
        const_lanes p = read_lanes(b, TERM_POSITION), f = read_lanes(b, TERM_HEADING);
        int number =
            school == OWN_SCHOOL ? (int)WEFT_SHARED(b, School, TERM_SCHOOL)->number : school;
        for (uint32_t i = 0; i < b->count; i++)
            fprintf(out, "%s,%u,%d,%.9g,%.9g,%.9g,%.9g,%.9g,%.9g\n", kind,
                    (uint32_t)b->entities[i].id, number, p.x[i], p.y[i], p.z[i], f.x[i], f.y[i],
                    f.z[i]);
    }
    return it.status == WEFT_OK;
}

static bool dump(sample *s, FILE *out) {
    const boids *sim = s->user;
    fputs("kind,id,school,x,y,z,hx,hy,hz\n", out);
    if (sim->model == BOIDS_REYNOLDS) return dump_kind(s, out, "boid", query_boids(s), 0);
    return dump_kind(s, out, "boid", query_boids(s), OWN_SCHOOL) &&
           dump_kind(s, out, "target", query_with(s, WEFT_WITH(sim->target)), NO_SCHOOL) &&
           dump_kind(s, out, "obstacle", query_with(s, WEFT_WITH(sim->obstacle)), NO_SCHOOL);
}

static void release(sample *s) {
    boids_release(s->user);
}

int main(int argc, char **argv) {
    boids sim = {0};
    return sample_main(
        argc, argv,
        &(sample_desc){.name = "boids",
                       .summary = "Two schools of fish that chase targets and flee a predator.",
                       .count = 50000,
                       .options = {{.name = "--model",
                                    .value = "cells|reynolds",
                                    .help = "steer by each cell's sums, or by true neighbours",
                                    .choice = &sim.model}},
                       .user = &sim,
                       .setup = setup,
                       .populate = populate,
                       .populate_scene = populate_scene,
                       .view = boids_view,
                       .finish = finish,
                       .dump = dump,
                       .release = release});
}
