// weft-boids: the boids' options and their CSV.
#include "model.h"
#include "view.h"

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
                       .view = boids_view,
                       .finish = finish,
                       .dump = dump,
                       .release = release});
}
