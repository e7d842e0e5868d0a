// The wolves model on flat arrays, on one thread.
//
// It needs no shuffle. A first pass counts who is waiting in each cell. In the second, with n still
// waiting for k things, the next gets one with a chance of k / n, which is what a random order
// gives. The survivors and their young are written to a second herd with no branch. That keeps
// their order, so animals that start sorted by cell go on reading the cells almost in order. A
// block at a time goes through each loop, so that no read of a cell waits to learn where a herd is
// written.
#include "wolves.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { REGROWTH = 10, MOST_PER_CELL = 2, BLOCK = 256 };

typedef struct place {
    uint16_t x, y;
} place;

typedef struct body {
    double energy, fertility, gain;
} body;

typedef struct herd {
    uint64_t *ids;
    place *places;
    body *bodies;
    size_t count;
} herd;

typedef struct cell {
    uint8_t grass;         // the countdown; zero is fully grown
    uint8_t waiting;       // sheep for the grass, and later wolves for the sheep
    uint8_t sheep, spared; // these three are zero again at the end of a step
} cell;

typedef struct meadow {
    uint32_t count, side;
    uint64_t random, next_id, lives;
    herd sheep, wolves, spare;
    cell *cells;
} meadow;

// With a chance of `things` in `waiting`, from 32 random bits.
static uint32_t gets_one(uint64_t bits, uint32_t things, uint32_t waiting) {
    return (bits >> 32) * waiting >> 32 < things;
}

static size_t block_length(const herd *all, size_t first) {
    return all->count - first < BLOCK ? all->count - first : BLOCK;
}

// Lists the cells of a block of animals, and fetches them.
static size_t locate(const meadow *m, const herd *all, size_t first, uint32_t *indices) {
    size_t length = block_length(all, first);
    const place *places = all->places + first;
    for (size_t i = 0, side = m->side; i < length; i++) {
        indices[i] = places[i].y * (uint32_t)side + places[i].x;
        __builtin_prefetch(&m->cells[indices[i]], 1);
    }
    return length;
}

static void walk(meadow *m, herd all) {
    static const int8_t dx[] = {-1, 0, 1, -1, 1, -1, 0, 1}, dy[] = {-1, -1, -1, 0, 0, 1, 1, 1};
    uint32_t side = m->side, indices[BLOCK];
    cell *cells = m->cells;
    for (size_t first = 0; first < all.count; first += BLOCK) {
        uint64_t bits = 0;
        for (size_t i = first, end = first + block_length(&all, first); i < end; i++, bits >>= 3) {
            if (i % 16 == 0) bits = twin_random(&m->random); // three bits for each
            place *at = &all.places[i];
            uint16_t x = (uint16_t)(at->x + dx[bits % 8]), y = (uint16_t)(at->y + dy[bits % 8]);
            if (x < side) at->x = x;
            if (y < side) at->y = y;
        }
        for (size_t i = 0, length = locate(m, &all, first, indices); i < length; i++)
            cells[indices[i]].waiting++;
    }
}

// Each animal eats if it can, and then dies or may breed.
static inline __attribute__((always_inline)) void live(meadow *m, herd *all, bool wolves) {
    static const double share[] = {1, 0.5};
    const herd from = *all, to = m->spare;
    uint64_t random = m->random, next_id = m->next_id;
    cell *cells = m->cells;
    size_t count = 0;
    for (size_t first = 0; first < from.count; first += BLOCK) {
        uint32_t indices[BLOCK], luck[BLOCK], eats[BLOCK], heads[BLOCK];
        size_t length = locate(m, &from, first, indices);
        for (size_t i = 0; i < length; i++) {
            uint64_t bits = twin_random(&random);
            cell *here = &cells[indices[i]];
            luck[i] = (uint32_t)bits;
            eats[i] = gets_one(bits, wolves ? here->spared : here->grass == 0, here->waiting--);
            if (wolves)
                here->spared -= eats[i];
            else
                here->grass += eats[i] * REGROWTH;
        }
        for (size_t i = 0; i < length; i++) {
            body it = from.bodies[first + i];
            it.energy += eats[i] * it.gain - 1;
            uint32_t lives = it.energy >= (wolves ? 0 : 1);
            uint32_t breeds = lives & (luck[i] * 0x1p-32 < it.fertility);
            it.energy *= share[breeds];
            to.ids[count] = from.ids[first + i];
            to.ids[count + 1] = next_id;
            to.places[count] = to.places[count + 1] = from.places[first + i];
            to.bodies[count] = to.bodies[count + 1] = it;
            count += heads[i] = lives + breeds;
            next_id += breeds;
        }
        for (size_t i = 0; !wolves && i < length; i++)
            cells[indices[i]].sheep = cells[indices[i]].spared += heads[i];
    }
    m->random = random;
    m->next_id = next_id;
    m->spare = from;
    *all = to;
    all->count = count;
}

static void remove_eaten(meadow *m) {
    const herd all = m->sheep;
    uint64_t random = m->random;
    cell *cells = m->cells;
    size_t count = 0;
    for (size_t first = 0; first < all.count; first += BLOCK) {
        uint32_t indices[BLOCK], lives[BLOCK];
        size_t length = locate(m, &all, first, indices);
        for (size_t i = 0; i < length; i++) {
            cell *here = &cells[indices[i]];
            here->spared -= lives[i] = gets_one(twin_random(&random), here->spared, here->sheep--);
        }
        for (size_t i = 0; i < length; i++) {
            all.ids[count] = all.ids[first + i];
            all.places[count] = all.places[first + i];
            all.bodies[count] = all.bodies[first + i];
            count += lives[i];
        }
    }
    m->random = random;
    m->sheep.count = count;
}

static void regrow(cell *cells, size_t count) {
    for (size_t i = 0; i < count; i++) { // the other bytes are zero, so whole words will do
        uint32_t word;
        memcpy(&word, &cells[i], sizeof word);
        word -= word > 0;
        memcpy(&cells[i], &word, sizeof word);
    }
}

static void run(void *state) {
    meadow *m = state;
    for (int step = 0; step < WOLVES_STEPS; step++) {
        walk(m, m->sheep);
        live(m, &m->sheep, false);
        walk(m, m->wolves);
        live(m, &m->wolves, true);
        remove_eaten(m);
        regrow(m->cells, (size_t)m->side * m->side);
        m->lives += m->sheep.count + m->wolves.count;
    }
}

static void settle(meadow *m, herd *all, uint32_t count, body kind) {
    uint32_t side = m->side;
    for (uint32_t i = 0; i < count; i++) m->cells[twin_below(&m->random, side * side)].waiting++;
    all->count = 0;
    for (uint32_t index = 0; index < side * side; index++)
        for (; m->cells[index].waiting > 0; m->cells[index].waiting--, all->count++) {
            kind.energy = 1 + twin_below(&m->random, 2 * (uint32_t)kind.gain);
            all->ids[all->count] = m->next_id++;
            all->places[all->count] = (place){(uint16_t)(index % side), (uint16_t)(index / side)};
            all->bodies[all->count] = kind;
        }
}

static void populate(void *state) {
    meadow *m = state;
    m->lives = 0;
    settle(m, &m->sheep, m->count - m->count / 3, (body){0, 0.4, 5});
    settle(m, &m->wolves, m->count / 3, (body){0, 0.2, 13});
    for (uint32_t index = 0; index < m->side * m->side; index++) {
        uint32_t lot = twin_below(&m->random, 2 * REGROWTH);
        m->cells[index].grass = (uint8_t)(lot % 2 * (1 + lot / 2));
    }
}

static uint64_t checksum(void *state) {
    const meadow *m = state;
    return wolves_checksum(m->count, m->lives);
}

static void teardown(void *state) {
    meadow *m = state;
    const herd herds[] = {m->sheep, m->wolves, m->spare};
    for (const herd *each = herds; each < herds + 3; each++) {
        free(each->ids);
        free(each->places);
        free(each->bodies);
    }
    free(m->cells);
    free(m);
}

// A herd has room for three times the most that a large field has been seen to feed.
static bool make_herd(herd *out, size_t cells) {
    size_t room = MOST_PER_CELL * cells;
    *out = (herd){malloc(room * sizeof *out->ids), malloc(room * sizeof *out->places),
                  malloc(room * sizeof *out->bodies)};
    return out->ids && out->places && out->bodies;
}

static void *setup(const bench_case *spec) {
    meadow *m = calloc(1, sizeof *m);
    if (!m) return NULL;
    m->count = (uint32_t)spec->n;
    m->side = (uint32_t)round(sqrt(m->count / 0.15));
    size_t cells = (size_t)m->side * m->side;
    m->cells = calloc(cells, sizeof *m->cells);
    if (m->cells && make_herd(&m->sheep, cells) && make_herd(&m->wolves, cells) &&
        make_herd(&m->spare, cells))
        return m;
    teardown(m);
    return NULL;
}

const bench_trial wolves_twin[1] = {{"wolves", setup, populate, run, checksum, teardown}};
