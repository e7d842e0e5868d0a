// weft-wolves: the model's curves and its CSV.
#include "view.h"

#include <weft/lattice.h>

static bool setup(sample *s) {
    wolves_run *run = s->user;
    wolves *sim = &run->sim;
    sim->isa = s->isa;
    if (!wolves_setup(sim, s->world)) return false;
    for (int kind = 0; kind < 2; kind++)
        run->herds[kind] = weft_query_create(
            s->world, &(weft_query_desc){.terms = {WEFT_READ(sim->place), WEFT_READ(sim->body),
                                                   WEFT_WITH(kind ? sim->wolf : sim->sheep)}});
    return run->herds[0].id && run->herds[1].id;
}

static bool populate(sample *s) {
    return wolves_populate(&((wolves_run *)s->user)->sim, s->world, s->count, s->seed);
}

static uint64_t measure(sample *s, double *values) {
    const wolves_run *run = s->user;
    weft_cells grass;
    (void)weft_lattice_open(s->world, run->sim.grass, sizeof(WolvesGrass), false, &grass);
    uint32_t grown = 0;
    for (uint32_t cell = 0; cell < grass.count; cell++)
        grown += ((const WolvesGrass *)grass.values)[cell].countdown == 0;
    values[0] = weft_query_count(s->world, run->herds[0]);
    values[1] = weft_query_count(s->world, run->herds[1]);
    values[2] = grown;
    return (uint64_t)(values[0] + values[1]);
}

static bool finish(sample *s) {
    const wolves_run *run = s->user;
    sample_report_whole(s, "sheep", weft_query_count(s->world, run->herds[0]));
    sample_report_whole(s, "wolves", weft_query_count(s->world, run->herds[1]));
    return true;
}

static bool dump(sample *s, FILE *out) {
    const wolves_run *run = s->user;
    fputs("id,kind,x,y,energy\n", out);
    for (int kind = 0; kind < 2; kind++) {
        weft_iter it = weft_query_iter(s->world, run->herds[kind]);
        while (weft_iter_next(&it)) {
            const WolvesPlace *places = WEFT_CONST_COLUMN(&it.batch, WolvesPlace, 0);
            const WolvesBody *bodies = WEFT_CONST_COLUMN(&it.batch, WolvesBody, 1);
            for (uint32_t i = 0; i < it.batch.count; i++)
                fprintf(out, "%u,%s,%d,%d,%.17g\n", (uint32_t)it.batch.entities[i].id,
                        kind ? "wolf" : "sheep", places[i].x, places[i].y, bodies[i].energy);
        }
        if (it.status != WEFT_OK) return false;
    }
    return true;
}

int main(int argc, char **argv) {
    wolves_run run = {0};
    return sample_main(
        argc, argv,
        &(sample_desc){
            .name = "wolves",
            .summary = "Wolves that eat sheep that eat grass.",
            .count = 150000,
            .max_count = WOLVES_MOST,
            .frames = 100,
            .flat = true,
            .user = &run,
            .setup = setup,
            .populate = populate,
            .view = wolves_view,
            .finish = finish,
            .dump = dump,
            .curves = {{"sheep", SHEEP_COLOUR}, {"wolves", WOLF_COLOUR}, {"grass", GRASS_COLOUR}},
            .measure = measure});
}
