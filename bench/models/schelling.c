// Schelling's model on Weft: a shuffled pass over the residents, on a lattice of their groups. The
// vacant cells are listed in a second lattice, of one dimension, so that they are state too.
#include "schelling.h"

#include <stdlib.h>
#include <weft/lattice.h>
#include <weft/random.h>
#include <weft/weft.h>

typedef struct Resident {
    uint32_t cell;
    uint16_t group, happy;
} Resident;
typedef uint8_t Group;
typedef uint32_t Vacancy;

typedef struct town {
    schelling_square square;
    uint32_t least_alike;
    uint64_t seed;
    weft_world *world;
    weft_component resident, group, vacancy;
    weft_query residents;
    bool failed;
} town;

static void move_if_unhappy(weft_batch *b) {
    const town *t = b->user;
    Resident *residents = WEFT_COLUMN(b, Resident, 0);
    weft_cells board = WEFT_CELLS(b, Group, 1), vacancies = WEFT_CELLS(b, Vacancy, 2);
    const Group *groups = board.values;
    uint32_t least = t->least_alike, width = board.shape.size[0];
    for (uint32_t i = 0, count = b->count; i < count; i++) {
        Resident *r = &residents[i];
        r->happy = schelling_alike(groups, width, r->cell, r->group) >= least;
        if (r->happy) continue;
        weft_random_key key = {t->seed, b->step, b->entities[i].id};
        Vacancy *vacancy = WEFT_CELL(&vacancies, Vacancy, weft_random_below(key, vacancies.count));
        uint32_t to = *vacancy;
        *WEFT_CELL(&board, Group, r->cell) = 0;
        *WEFT_CELL(&board, Group, to) = (Group)r->group;
        *vacancy = r->cell;
        r->cell = to;
    }
}

static void take_turns(weft_batch *b) {
    const town *t = b->user;
    weft_batch_each(b, &(weft_each_desc){move_if_unhappy, .shuffle = true, .seed = t->seed});
}

static void teardown(void *state) {
    weft_world_destroy(((town *)state)->world);
    free(state);
}

static void *setup(const bench_case *spec) {
    town *t = malloc(sizeof *t);
    if (!t) return NULL;
    weft_world *world = weft_world_create(&(weft_world_desc){.threads = spec->threads});
    *t = (town){schelling_square_for(spec->n), SCHELLING_LEAST_ALIKE, .world = world};
    t->resident = WEFT_COMPONENT(world, Resident);
    t->group = WEFT_COMPONENT(world, Group);
    t->vacancy = WEFT_COMPONENT(world, Vacancy);
    t->residents = weft_query_create(world, &(weft_query_desc){.terms = {WEFT_READ(t->resident)}});
    weft_system_desc turns = {
        "take turns",
        {WEFT_WRITE(t->resident), WEFT_WRITE_LATTICE(t->group), WEFT_WRITE_LATTICE(t->vacancy)},
        .once = take_turns,
        .user = t};
    if (weft_system_add(world, &turns).id) return t;
    teardown(t);
    return NULL;
}

static bool open_fresh(town *t, weft_component of, weft_lattice_desc shape, weft_cells *out) {
    return weft_lattice_set(t->world, of, &shape) == WEFT_OK &&
           weft_lattice_open(t->world, of, 0, true, out) == WEFT_OK;
}

static bool populate(town *t, uint32_t *places, Resident *residents) {
    schelling_square square = t->square;
    weft_cells board, vacancies;
    if (!open_fresh(t, t->group, (weft_lattice_desc){{square.width, square.width}}, &board) ||
        !open_fresh(t, t->vacancy, (weft_lattice_desc){{square.vacancies}}, &vacancies))
        return false;
    uint32_t left = square.side * square.side;
    for (uint32_t n = 0; n < left; n++) places[n] = schelling_cell(square, n);
    for (uint32_t i = 0; i < square.residents; i++) {
        uint32_t *taken = &places[weft_random_below((weft_random_key){t->seed, 0, i}, left)];
        residents[i] = (Resident){*taken, (uint16_t)(1 + i % 2)};
        *WEFT_CELL(&board, Group, *taken) = (Group)residents[i].group;
        *taken = places[--left];
    }
    memcpy(weft_cells_edit(&vacancies, 0, left), places, left * sizeof *places);
    weft_spawn_desc all = {.count = square.residents,
                           .with = {{t->resident, residents, .per_entity = true}}};
    return weft_bulk_destroy(t->world, t->residents) == WEFT_OK &&
           weft_spawn(t->world, &all, NULL) == WEFT_OK;
}

static void settle(void *state) {
    town *t = state;
    uint32_t *places = calloc((size_t)t->square.side * t->square.side, sizeof *places);
    Resident *residents = calloc(t->square.residents, sizeof *residents);
    t->seed++;
    t->failed |= !places || !residents || !populate(t, places, residents);
    free(places);
    free(residents);
}

static void run(void *state) {
    town *t = state;
    for (int step = 0; step < SCHELLING_STEPS && !t->failed; step++)
        t->failed = weft_step(t->world, 1) != WEFT_OK;
}

static uint64_t checksum(void *state) {
    const town *t = state;
    weft_cells board;
    if (t->failed || weft_lattice_open(t->world, t->group, 0, false, &board) != WEFT_OK) return 0;
    uint32_t on_board = 0, happy = 0;
    for (weft_iter it = weft_query_iter(t->world, t->residents); weft_iter_next(&it);) {
        const Resident *r = WEFT_CONST_COLUMN(&it.batch, Resident, 0);
        for (uint32_t i = 0; i < it.batch.count; i++) {
            on_board += ((const Group *)board.values)[r[i].cell] == r[i].group;
            happy += r[i].happy;
        }
    }
    return schelling_checksum(on_board, happy);
}

static const bench_case cases[] = {{"schelling", 800000, .units = 800000.0 * SCHELLING_STEPS,
                                    .rounds = 7, .targets = {{"arrays", .at_most = 1.5}}}};
static const bench_trial trials[] = {{"schelling", setup, settle, run, checksum, teardown}};

const model schelling_model = {LIST(cases),
                               {{"weft", LIST(trials)}, {"arrays", LIST(schelling_twin)}}};
