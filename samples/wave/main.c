// weft-wave: the wave's options and its CSV.
#include "view.h"
#include "wave.h"

static bool setup(sample *s) {
    wave *sim = s->user;
    sim->isa = s->isa;
    return wave_setup(sim, s->world);
}

static bool populate(sample *s) {
    return wave_populate(s->user, s->world, s->count, s->seed);
}

static weft_query query_cubes(const sample *s) {
    const wave *sim = s->user;
    return weft_query_create(s->world,
                             &(weft_query_desc){.terms = {wave_place(sim), WEFT_WITH(sim->cube)}});
}

/// After a load, the count is the file's.
static bool finish(sample *s) {
    weft_query cubes = query_cubes(s);
    s->count = weft_query_count(s->world, cubes);
    return cubes.id;
}

static bool dump(sample *s, FILE *out) {
    fputs("id,x,y,z\n", out);
    weft_iter it = weft_query_iter(s->world, query_cubes(s));
    while (weft_iter_next(&it)) {
        for (uint32_t i = 0; i < it.batch.count; i++) {
            WavePosition p = wave_locate(s->user, &it.batch, i);
            fprintf(out, "%u,%.9g,%.9g,%.9g\n", (uint32_t)it.batch.entities[i].id, p.x, p.y, p.z);
        }
    }
    return it.status == WEFT_OK;
}

int main(int argc, char **argv) {
    wave sim = {0};
    return sample_main(argc, argv,
                       &(sample_desc){.name = "wave",
                                      .summary = "Cubes that ride a sine wave.",
                                      .count = 50000,
                                      .options = {{.name = "--local",
                                                   .help = "parent the cubes to a turning spawner",
                                                   .flag = &sim.local}},
                                      .user = &sim,
                                      .setup = setup,
                                      .populate = populate,
                                      .view = wave_view,
                                      .finish = finish,
                                      .dump = dump});
}
