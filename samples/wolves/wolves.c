// The wolf, sheep and grass model. Its rules say that animals act one at a time, in random order.
// The order matters only among those that want the same thing, so they claim it, and their shuffled
// ranks say who would have come first.
#include "wolves.h"

#include <math.h>
#include <weft/act.h>
#include <weft/lattice.h>
#include <weft/mpi.h>
#include <weft/random.h>

enum { ROWS = WEFT_CHUNK_ROWS };
// The positions of the systems' terms, and the random streams.
enum { PLACE, KIND, KEY = KIND, LUCK, SEEN, TURN, CLAIM, COUNT, DEATHS = CLAIM, BIRTHS, BODY };
enum { WALKING, BREEDING, SOWING, PLACING, FEEDING };
enum { FOR_GRASS, FOR_SHEEP, FOR_WOLVES, LINES };

static const wolves_part *part_of(const weft_batch *b) {
    return &((const wolves *)b->user)->part;
}

/// The animals' keys, or NULL if their ids serve.
static const uint64_t *keys_of(weft_batch *b) {
    return part_of(b)->key.id ? WEFT_CONST_COLUMN(b, uint64_t, KEY) : NULL;
}

/// 64 random bits for each animal. Only this and the shuffle in line_up depend on its id.
static void draw(weft_batch *b, uint32_t stream, uint64_t bits[ROWS]) {
    weft_random_column_desc draws = {WEFT_RANDOM_BITS, .keys = keys_of(b), .count = b->count,
                                     .isa = ((const wolves *)b->user)->isa};
    draws.entities = draws.keys ? NULL : b->entities;
    draws.key =
        (weft_random_key){WEFT_CONST_SINGLETON(b, WolvesLuck, LUCK)->seed, b->step, 0, stream};
    weft_random_column(&draws, bits, sizeof *bits);
}

static void locate(weft_batch *b, uint32_t cells[ROWS]) {
    const WolvesPlace *at = WEFT_CONST_COLUMN(b, WolvesPlace, PLACE);
    weft_cells field = WEFT_CONST_CELLS(b, uint8_t, SEEN);
    uint32_t first = part_of(b)->top * field.shape.size[0] + part_of(b)->left;
    for (size_t i = 0, n = b->count; i < n; i++) {
        uint32_t cell = (uint32_t)at[i].y * (uint16_t)field.shape.size[0] + at[i].x - first;
        cells[i] = cell < field.count ? cell : 0; // the console can put one anywhere
    }
}

/// Moves each animal to one of the eight cells around it. A step over an edge stays at the edge.
static void walk(weft_batch *b) {
    WolvesPlace *at = WEFT_COLUMN(b, WolvesPlace, PLACE);
    uint16_t side = part_of(b)->side;
    if (side == 0) side = (uint16_t)WEFT_CONST_CELLS(b, uint8_t, SEEN).shape.size[0];
    uint64_t bits[ROWS];
    draw(b, WALKING, bits);
    for (size_t i = 0, n = b->count; i < n; i++) {
        uint16_t way = bits[i] >> 61;
        way += way >= 4; // of the nine cells, any but its own
        uint16_t x = (uint16_t)(at[i].x + way % 3 - 1), y = (uint16_t)(at[i].y + way / 3 - 1);
        at[i] = (WolvesPlace){x < side ? x : at[i].x, y < side ? y : at[i].y};
    }
}

/// Animals line up at random in the cells where they see grown grass, or any of the other kind.
/// `cells` gets those cells, and WEFT_NO_CELL for the rest.
static void line_up(weft_batch *b, uint32_t line, uint32_t cells[ROWS]) {
    const uint8_t *seen = WEFT_CONST_CELLS(b, uint8_t, SEEN).values;
    WolvesTurn *turns = WEFT_COLUMN(b, WolvesTurn, TURN);
    locate(b, cells);
    for (size_t i = 0, n = b->count; i < n; i++) turns[i].seen = seen[cells[i]];
    for (size_t i = 0, n = b->count; i < n; i++)
        cells[i] = (turns[i].seen == 0) == (line == FOR_GRASS) ? cells[i] : WEFT_NO_CELL;
    uint64_t seed = LINES * WEFT_CONST_SINGLETON(b, WolvesLuck, LUCK)->seed + line;
    weft_batch_claim(
        b, CLAIM,
        &(weft_claim_desc){.cells = cells, .ties = keys_of(b), .shuffle = true, .seed = seed});
}

/// The nth wolf of a cell eats its nth sheep, if there is one.
static void pair_off(weft_batch *b, bool paired[ROWS]) {
    const WolvesTurn *turns = WEFT_CONST_COLUMN(b, WolvesTurn, TURN);
    for (size_t i = 0, n = b->count; i < n; i++) paired[i] = turns[i].rank < turns[i].seen;
}

static void name_young(weft_batch *b, uint32_t count) {
    uint64_t *keys = WEFT_NEWBORN(b, uint64_t, KEY); // these start as their parents'
    for (size_t i = 0, step = b->step; i < count; i++) keys[i] = weft_child_key(keys[i], step, 0);
}

/// Each animal spends one energy and gains that of its meal. Then it dies, or may breed.
static void live(weft_batch *b, const bool eats[ROWS], double least_energy) {
    static const double portion[] = {0, 1}, share[] = {1, 0.5};
    WolvesBody *bodies = WEFT_COLUMN(b, WolvesBody, BODY);
    uint64_t bits[ROWS];
    bool dies[ROWS], breeds[ROWS];
    draw(b, BREEDING, bits);
    for (size_t i = 0, n = b->count; i < n; i++) {
        double energy = bodies[i].energy - 1 + portion[eats[i]] * bodies[i].gain;
        dies[i] = energy < least_energy;
        breeds[i] = !dies[i] & ((uint32_t)bits[i] * 0x1p-32 < bodies[i].fertility);
        bodies[i].energy = energy * share[breeds[i]];
    }
    weft_batch_deaths(b, DEATHS, dies);
    uint32_t young = weft_batch_births(b, BIRTHS, &(weft_births_desc){.breeds = breeds});
    if (young > 0 && keys_of(b)) name_young(b, young);
}

static void sheep_walk(weft_batch *b) {
    uint32_t cells[ROWS];
    if (!part_of(b)->exchange) walk(b);
    line_up(b, FOR_GRASS, cells);
}

/// The first sheep in a cell of grown grass eats it.
static void graze(weft_batch *b) {
    const WolvesTurn *turns = WEFT_CONST_COLUMN(b, WolvesTurn, TURN);
    weft_cells grass = WEFT_CELLS(b, WolvesGrass, SEEN);
    uint32_t cells[ROWS], meals = 0;
    bool eats[ROWS];
    locate(b, cells);
    for (size_t i = 0, n = b->count; i < n; i++) {
        cells[meals] = cells[i];
        meals += eats[i] = turns[i].rank == 0;
    }
    while (meals > 0) WEFT_CELL(&grass, WolvesGrass, cells[--meals])->countdown = WOLVES_REGROWTH;
    live(b, eats, 1);
}

static void wolves_walk(weft_batch *b) {
    uint32_t cells[ROWS];
    if (!part_of(b)->exchange) walk(b);
    locate(b, cells);
    weft_batch_scatter(b, COUNT, &(weft_scatter_desc){b->count, .cells = cells});
}

/// Only the sheep that share a cell with wolves line up, and are counted.
static void be_found(weft_batch *b) {
    uint32_t cells[ROWS];
    line_up(b, FOR_WOLVES, cells);
    weft_batch_scatter(b, COUNT, &(weft_scatter_desc){b->count, .cells = cells});
}

static void find(weft_batch *b) {
    uint32_t cells[ROWS];
    line_up(b, FOR_SHEEP, cells);
}

static void hunt(weft_batch *b) {
    bool eats[ROWS];
    pair_off(b, eats);
    live(b, eats, 0);
}

static void be_eaten(weft_batch *b) {
    bool eaten[ROWS];
    pair_off(b, eaten);
    weft_batch_deaths(b, DEATHS, eaten);
}

static void regrow_cells(uint32_t first, uint32_t end, void *lattice) {
    WolvesGrass *grass = weft_cells_edit(lattice, first, end - first);
    for (size_t i = 0; i < end - first; i++) grass[i].countdown -= grass[i].countdown > 0;
}

static void regrow(weft_batch *b) {
    weft_cells grass = WEFT_CELLS(b, WolvesGrass, 0);
    weft_batch_each_cell(b, 0, regrow_cells, &grass);
}

#define ADD(name, type, ...)                                                                       \
    weft_component_add(world, &(weft_component_desc){name, sizeof(type), .fields = {__VA_ARGS__}})
#define COUNT_INTO(heads)                                                                          \
    WEFT_AFRESH(WEFT_SCATTER_LATTICE(WEFT_COMBINE_ADD, heads, WolvesHeads, count))

void wolves_add_components(wolves *sim, weft_world *world) {
    sim->place = ADD("Place", WolvesPlace, WEFT_FIELD(WolvesPlace, x, WEFT_U16),
                     WEFT_FIELD(WolvesPlace, y, WEFT_U16));
    sim->turn = ADD("Turn", WolvesTurn, WEFT_FIELD(WolvesTurn, rank, WEFT_U32),
                    WEFT_FIELD(WolvesTurn, seen, WEFT_U32));
    sim->body =
        ADD("Body", WolvesBody, WEFT_FIELD(WolvesBody, energy, WEFT_F64),
            WEFT_FIELD(WolvesBody, fertility, WEFT_F64), WEFT_FIELD(WolvesBody, gain, WEFT_F64));
    sim->luck = ADD("Luck", WolvesLuck, WEFT_FIELD(WolvesLuck, seed, WEFT_U64));
    sim->grass = ADD("Grass", WolvesGrass, WEFT_FIELD(WolvesGrass, countdown, WEFT_U8));
    sim->flock = ADD("Flock", WolvesHeads, WEFT_FIELD(WolvesHeads, count, WEFT_U8));
    sim->pack = ADD("Pack", WolvesHeads, WEFT_FIELD(WolvesHeads, count, WEFT_U8));
    sim->sheep = WEFT_TAG(world, Sheep);
    sim->wolf = WEFT_TAG(world, Wolf);
}

/// In a part, all animals walk before anything else, and go to the parts where they have landed.
/// Everything after that happens within one cell.
static bool add_crossing(wolves *sim, weft_world *world) {
    weft_system_desc all_walk = {
        "all walk",
        {WEFT_WRITE(sim->place), WEFT_READ(sim->part.key), WEFT_READ_SINGLETON(sim->luck)},
        .each = walk,
        .user = sim};
    weft_system_desc cross = {"cross", .exclusive = sim->part.exchange, .user = sim};
    return weft_system_add(world, &all_walk).id && weft_system_add(world, &cross).id;
}

/// The keys take the place of the kind, which goes last.
static void add_keys(weft_term *terms, weft_component key) {
    if (terms[KIND].kind == WEFT_TERM_END) return;
    weft_term *last = terms;
    while (last->kind != WEFT_TERM_END) last++;
    *last = terms[KIND];
    terms[KEY] = WEFT_READ(key);
}

bool wolves_add_systems(wolves *sim, weft_world *world) {
    if (sim->part.exchange && !add_crossing(sim, world)) return false;
    weft_term walks = WEFT_WRITE(sim->place), stands = WEFT_READ(sim->place);
    weft_term sheep = WEFT_WITH(sim->sheep), wolf = WEFT_WITH(sim->wolf);
    weft_term luck = WEFT_READ_SINGLETON(sim->luck), lives = WEFT_WRITE(sim->body);
    weft_term looks = WEFT_WRITE(sim->turn), waits = WEFT_READ(sim->turn);
    weft_term claims = WEFT_CLAIM(sim->turn, WolvesTurn, rank);
    weft_term grass = WEFT_WRITE_LATTICE(sim->grass), flock = WEFT_READ_LATTICE(sim->flock),
              pack = WEFT_READ_LATTICE(sim->pack);
    weft_phase late = WEFT_PHASE_LATE; // this step's lambs have been born by then
    // clang-format off
    weft_system_desc systems[] = {
        {"sheep walk", {walks, sheep, luck, grass, looks, claims}, .each = sheep_walk},
        {"graze", {stands, sheep, luck, grass, waits, WEFT_DEATHS, WEFT_BIRTHS, lives},
         .each = graze},
        {"regrow", {grass}, .once = regrow},
        {"wolves walk", {walks, wolf, luck, flock, waits, WEFT_WITHOUT(sim->sheep),
                         COUNT_INTO(sim->pack)}, .each = wolves_walk, .phase = late},
        {"be found", {stands, sheep, luck, pack, looks, claims, COUNT_INTO(sim->flock)},
         .each = be_found, .phase = late},
        {"be eaten", {stands, sheep, luck, pack, waits, WEFT_DEATHS},
         .each = be_eaten, .phase = late},
        {"find", {stands, wolf, luck, flock, looks, claims}, .each = find, .phase = late},
        {"hunt", {stands, wolf, luck, flock, waits, WEFT_DEATHS, WEFT_BIRTHS, lives},
         .each = hunt, .phase = late}};
    // clang-format on
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++) {
        systems[i].user = sim;
        if (sim->part.key.id) add_keys(systems[i].terms, sim->part.key);
        if (!weft_system_add(world, &systems[i]).id) return false;
    }
    return true;
}

bool wolves_setup(wolves *sim, weft_world *world) {
    wolves_add_components(sim, world);
    return wolves_add_systems(sim, world);
}

uint32_t wolves_side(uint32_t count) {
    return (uint32_t)fmax(1, round(sqrt(count / 0.15)));
}

WolvesGrass wolves_sow(uint64_t seed, uint32_t cell) {
    uint32_t lot = weft_random_below((weft_random_key){seed, 0, cell, SOWING}, 2 * WOLVES_REGROWTH);
    return (WolvesGrass){(uint8_t)(lot % 2 * (1 + lot / 2))}; // half are grown
}

bool wolves_create(const wolves *sim, weft_world *world, uint32_t number, uint32_t count,
                   uint32_t side, uint64_t seed) {
    bool wolf = number >= count - count / 3;
    WolvesBody body = {.fertility = wolf ? 0.2 : 0.4, .gain = wolf ? 13 : 5};
    body.energy =
        1 + weft_random_below((weft_random_key){seed, 0, number, FEEDING}, 2 * (uint32_t)body.gain);
    uint32_t cell = weft_random_below((weft_random_key){seed, 0, number, PLACING}, side * side);
    WolvesPlace place = {(uint16_t)(cell % side), (uint16_t)(cell / side)};
    uint64_t key = (uint64_t)number + 1;
    weft_value values[] = {{sim->place, &place},
                           {sim->body, &body},
                           {sim->turn},
                           {wolf ? sim->wolf : sim->sheep},
                           {sim->part.key, &key}};
    return weft_create(world, values, sim->part.key.id ? 5 : 4).id;
}

bool wolves_populate(const wolves *sim, weft_world *world, uint32_t count, uint64_t seed) {
    uint32_t side = wolves_side(count);
    weft_lattice_desc square = {{side, side}};
    weft_cells grass;
    if (weft_singleton_set(world, sim->luck, &(WolvesLuck){seed}, sizeof(WolvesLuck)) ||
        weft_lattice_set(world, sim->flock, &square) ||
        weft_lattice_set(world, sim->pack, &square) ||
        weft_lattice_set(world, sim->grass, &square) ||
        weft_lattice_open(world, sim->grass, sizeof(WolvesGrass), true, &grass))
        return false;
    for (uint32_t cell = 0; cell < grass.count; cell++)
        *WEFT_CELL(&grass, WolvesGrass, cell) = wolves_sow(seed, cell);
    for (uint32_t i = 0; i < count; i++)
        if (!wolves_create(sim, world, i, count, side, seed)) return false;
    return true;
}
