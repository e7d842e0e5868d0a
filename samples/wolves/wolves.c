// The wolf, sheep and grass model. Its rules say that animals act one at a time, in random order.
// The order matters only among those that want the same thing, so they claim it, and their shuffled
// ranks say who would have come first.
#include "wolves.h"

#include <math.h>
#include <weft/act.h>
#include <weft/lattice.h>
#include <weft/random.h>

enum { ROWS = WEFT_CHUNK_ROWS };
enum { PLACE, KIND, LUCK, SEEN, CLAIM, BODY = CLAIM, COUNT, DEATHS, BIRTHS }; // the systems' terms
enum { WALKING, BREEDING, SOWING, PLACING, FEEDING };                         // random streams

/// 64 random bits for each animal. Only this and the shuffle in line_up depend on its id.
static void draw(weft_batch *b, uint32_t stream, uint64_t bits[ROWS]) {
    weft_random_column_desc draws = {WEFT_RANDOM_BITS, .entities = b->entities, .count = b->count,
                                     .isa = ((const wolves *)b->user)->isa};
    draws.key =
        (weft_random_key){WEFT_CONST_SINGLETON(b, WolvesLuck, LUCK)->seed, b->step, 0, stream};
    weft_random_column(&draws, bits, sizeof *bits);
}

/// Finds each animal's cell, and returns the lattice of bytes that the system sees.
static const uint8_t *locate(weft_batch *b, uint32_t cells[ROWS]) {
    const WolvesPlace *at = WEFT_CONST_COLUMN(b, WolvesPlace, PLACE);
    weft_cells seen = WEFT_CONST_CELLS(b, uint8_t, SEEN);
    for (uint32_t i = 0, n = b->count; i < n; i++) {
        uint32_t cell = at[i].y * seen.shape.size[0] + at[i].x;
        cells[i] = cell < seen.count ? cell : 0; // the console can put one anywhere
    }
    return seen.values;
}

/// Moves each animal to one of the eight cells around it. A step over an edge stays at the edge.
static void walk(weft_batch *b) {
    static const int8_t dx[] = {-1, 0, 1, -1, 1, -1, 0, 1}, dy[] = {-1, -1, -1, 0, 0, 1, 1, 1};
    WolvesPlace *at = WEFT_COLUMN(b, WolvesPlace, PLACE);
    uint32_t side = WEFT_CONST_CELLS(b, uint8_t, SEEN).shape.size[0];
    uint64_t bits[ROWS];
    draw(b, WALKING, bits);
    for (uint32_t i = 0, n = b->count; i < n; i++) {
        uint16_t x = (uint16_t)(at[i].x + dx[bits[i] >> 61]),
                 y = (uint16_t)(at[i].y + dy[bits[i] >> 61]);
        if (x < side) at[i].x = x;
        if (y < side) at[i].y = y;
    }
}

/// Animals line up at random in the cells where they see a zero or, with `full`, anything else.
static void line_up(weft_batch *b, bool full, uint32_t cells[ROWS]) {
    const uint8_t *seen = locate(b, cells);
    uint32_t wanted[ROWS];
    for (uint32_t i = 0, n = b->count; i < n; i++) wanted[i] = seen[cells[i]];
    for (uint32_t i = 0, n = b->count; i < n; i++)
        wanted[i] = cells[i] | WEFT_NO_TARGET * ((wanted[i] != 0) != full);
    uint64_t seed = 2 * WEFT_CONST_SINGLETON(b, WolvesLuck, LUCK)->seed + full;
    weft_batch_claim(b, CLAIM, &(weft_claim_desc){.cells = wanted, .shuffle = true, .seed = seed});
}

/// The nth wolf of a cell eats its nth sheep, if there is one.
static void pair_off(weft_batch *b, bool paired[ROWS]) {
    const WolvesPlace *at = WEFT_CONST_COLUMN(b, WolvesPlace, PLACE);
    uint32_t cells[ROWS];
    const uint8_t *others = locate(b, cells);
    for (uint32_t i = 0, n = b->count; i < n; i++) paired[i] = at[i].rank < others[cells[i]];
}

/// Each animal spends one energy and gains that of its meal. Then it dies, or may breed: `heads`
/// says how many it has become.
static void live(weft_batch *b, const bool eats[ROWS], double least_energy, uint8_t heads[ROWS]) {
    static const double portion[] = {0, 1}, share[] = {1, 0.5};
    WolvesBody *bodies = WEFT_COLUMN(b, WolvesBody, BODY);
    uint64_t bits[ROWS];
    bool dies[ROWS], breeds[ROWS];
    draw(b, BREEDING, bits);
    for (uint32_t i = 0, n = b->count; i < n; i++) {
        double energy = bodies[i].energy - 1 + portion[eats[i]] * bodies[i].gain;
        dies[i] = energy < least_energy;
        breeds[i] = !dies[i] & ((uint32_t)bits[i] * 0x1p-32 < bodies[i].fertility);
        bodies[i].energy = energy * share[breeds[i]];
    }
    for (uint32_t i = 0, n = b->count; i < n; i++) heads[i] = (uint8_t)(1 - dies[i] + breeds[i]);
    weft_batch_destroy(b, DEATHS, dies);
    weft_batch_spawn(b, BIRTHS, &(weft_births_desc){.breeds = breeds});
}

static void sheep_walk(weft_batch *b) {
    uint32_t cells[ROWS];
    walk(b);
    line_up(b, false, cells);
}

/// The first sheep in a cell of grown grass eats it.
static void graze(weft_batch *b) {
    const WolvesPlace *at = WEFT_CONST_COLUMN(b, WolvesPlace, PLACE);
    weft_cells grass = WEFT_CELLS(b, WolvesGrass, SEEN);
    uint32_t cells[ROWS], eaten[ROWS], meals = 0;
    bool eats[ROWS];
    uint8_t heads[ROWS];
    locate(b, cells);
    for (uint32_t i = 0, n = b->count; i < n; i++) {
        eaten[meals] = cells[i];
        meals += eats[i] = at[i].rank == 0;
    }
    while (meals > 0) WEFT_CELL(&grass, WolvesGrass, eaten[--meals])->countdown = WOLVES_REGROWTH;
    live(b, eats, 1, heads);
    weft_batch_scatter(b, COUNT, &(weft_scatter_desc){b->count, .cells = cells, .values = heads});
}

static void wolves_walk(weft_batch *b) {
    uint32_t cells[ROWS];
    walk(b);
    line_up(b, true, cells);
    weft_batch_scatter(b, COUNT, &(weft_scatter_desc){b->count, .cells = cells});
}

static void hunt(weft_batch *b) {
    bool eats[ROWS];
    uint8_t heads[ROWS];
    pair_off(b, eats);
    live(b, eats, 0, heads);
}

static void be_found(weft_batch *b) {
    uint32_t cells[ROWS];
    line_up(b, true, cells);
}

static void be_eaten(weft_batch *b) {
    bool eaten[ROWS];
    pair_off(b, eaten);
    weft_batch_destroy(b, CLAIM, eaten);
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

bool wolves_setup(wolves *sim, weft_world *world) {
    sim->place = ADD("Place", WolvesPlace, WEFT_FIELD(WolvesPlace, x, WEFT_U16),
                     WEFT_FIELD(WolvesPlace, y, WEFT_U16), WEFT_FIELD(WolvesPlace, rank, WEFT_U32));
    sim->body =
        ADD("Body", WolvesBody, WEFT_FIELD(WolvesBody, energy, WEFT_F64),
            WEFT_FIELD(WolvesBody, fertility, WEFT_F64), WEFT_FIELD(WolvesBody, gain, WEFT_F64));
    sim->luck = ADD("Luck", WolvesLuck, WEFT_FIELD(WolvesLuck, seed, WEFT_U64));
    sim->grass = ADD("Grass", WolvesGrass, WEFT_FIELD(WolvesGrass, countdown, WEFT_U8));
    sim->flock = ADD("Flock", WolvesHeads, WEFT_FIELD(WolvesHeads, count, WEFT_U8));
    sim->pack = ADD("Pack", WolvesHeads, WEFT_FIELD(WolvesHeads, count, WEFT_U8));
    sim->sheep = WEFT_TAG(world, Sheep);
    sim->wolf = WEFT_TAG(world, Wolf);
    weft_term walks = WEFT_WRITE(sim->place), stands = WEFT_READ(sim->place);
    weft_term sheep = WEFT_WITH(sim->sheep), wolf = WEFT_WITH(sim->wolf);
    weft_term luck = WEFT_READ_SINGLETON(sim->luck), lives = WEFT_WRITE(sim->body);
    weft_term claims = WEFT_CLAIM(sim->place, WolvesPlace, rank);
    weft_term grass = WEFT_WRITE_LATTICE(sim->grass), flock = WEFT_READ_LATTICE(sim->flock),
              pack = WEFT_READ_LATTICE(sim->pack);
    weft_phase late = WEFT_PHASE_LATE; // this step's lambs have been born by then
    // clang-format off
    weft_system_desc systems[] = {
        {"sheep walk", {walks, sheep, luck, grass, claims}, .each = sheep_walk},
        {"graze", {stands, sheep, luck, grass, lives, COUNT_INTO(sim->flock), WEFT_DEATHS,
                   WEFT_BIRTHS}, .each = graze},
        {"regrow", {grass}, .once = regrow},
        {"wolves walk", {walks, wolf, luck, flock, claims, COUNT_INTO(sim->pack)},
         .each = wolves_walk},
        {"hunt", {stands, wolf, luck, flock, lives, WEFT_WITHOUT(sim->sheep), WEFT_DEATHS,
                  WEFT_BIRTHS}, .each = hunt},
        {"be found", {stands, sheep, luck, pack, claims}, .each = be_found, .phase = late},
        {"be eaten", {stands, sheep, luck, pack, WEFT_DEATHS}, .each = be_eaten, .phase = late}};
    // clang-format on
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++) {
        systems[i].user = sim;
        if (!weft_system_add(world, &systems[i]).id) return false;
    }
    return true;
}

bool wolves_populate(const wolves *sim, weft_world *world, uint32_t count, uint64_t seed) {
    uint32_t side = (uint32_t)fmax(1, round(sqrt(count / 0.15)));
    weft_lattice_desc square = {{side, side}};
    weft_cells grass;
    if (weft_singleton_set(world, sim->luck, &(WolvesLuck){seed}, sizeof(WolvesLuck)) ||
        weft_lattice_set(world, sim->flock, &square) ||
        weft_lattice_set(world, sim->pack, &square) ||
        weft_lattice_set(world, sim->grass, &square) ||
        weft_lattice_open(world, sim->grass, sizeof(WolvesGrass), true, &grass))
        return false;
    for (uint32_t cell = 0; cell < grass.count; cell++) { // half are grown
        uint32_t lot =
            weft_random_below((weft_random_key){seed, 0, cell, SOWING}, 2 * WOLVES_REGROWTH);
        WEFT_CELL(&grass, WolvesGrass, cell)->countdown = (uint8_t)(lot % 2 * (1 + lot / 2));
    }
    for (uint32_t i = 0; i < count; i++) {
        bool wolf = i >= count - count / 3;
        WolvesBody body = {.fertility = wolf ? 0.2 : 0.4, .gain = wolf ? 13 : 5};
        body.energy =
            1 + weft_random_below((weft_random_key){seed, 0, i, FEEDING}, 2 * (uint32_t)body.gain);
        uint32_t cell = weft_random_below((weft_random_key){seed, 0, i, PLACING}, grass.count);
        WolvesPlace place = {(uint16_t)(cell % side), (uint16_t)(cell / side)};
        weft_value kind = {wolf ? sim->wolf : sim->sheep};
        if (!WEFT_CREATE(world, {sim->place, &place}, {sim->body, &body}, kind).id) return false;
    }
    return true;
}
