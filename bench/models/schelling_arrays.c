// Schelling's model on flat arrays. The residents themselves are shuffled, with no cache miss: they
// are dealt to random buckets of a second array, and each bucket is shuffled as its turn comes.
#include "schelling.h"

#include <stdlib.h>

enum { BUCKETS = 128, AHEAD = 16 };

typedef struct resident {
    uint32_t id, cell;
    uint16_t group, happy;
} resident;

typedef struct town {
    schelling_square square;
    uint32_t least_alike;
    uint64_t random;
    resident *residents, *spare;
    uint8_t *buckets;
    uint32_t *vacant;
    uint8_t *groups;
} town;

static void teardown(void *state) {
    town *t = state;
    free(t->residents);
    free(t->spare);
    free(t->buckets);
    free(t->vacant);
    free(t->groups);
    free(t);
}

static void *setup(const bench_case *spec) {
    town *t = malloc(sizeof *t);
    if (!t) return NULL;
    schelling_square square = schelling_square_for(spec->n);
    size_t cells = (size_t)square.width * square.width;
    *t = (town){square,
                SCHELLING_LEAST_ALIKE,
                1,
                calloc(square.residents + AHEAD, sizeof(resident)),
                calloc(square.residents + AHEAD, sizeof(resident)),
                malloc(square.residents + sizeof(uint64_t)),
                calloc(cells, sizeof(uint32_t)),
                malloc(cells + sizeof(uint64_t))};
    if (t->residents && t->spare && t->buckets && t->vacant && t->groups) return t;
    teardown(t);
    return NULL;
}

static void settle(void *state) {
    town *t = state;
    uint32_t left = t->square.side * t->square.side;
    memset(t->groups, 0, (size_t)t->square.width * t->square.width + sizeof(uint64_t));
    for (uint32_t n = 0; n < left; n++) t->vacant[n] = schelling_cell(t->square, n);
    for (uint32_t i = 0; i < t->square.residents; i++) {
        uint32_t *taken = &t->vacant[twin_below(&t->random, left)];
        t->residents[i] = (resident){i, *taken, (uint16_t)(1 + i % 2)};
        t->groups[*taken] = (uint8_t)t->residents[i].group;
        *taken = t->vacant[--left];
    }
}

// Leaves where each bucket ends.
static void deal(town *t, uint32_t ends[BUCKETS]) {
    uint32_t count = t->square.residents, sizes[BUCKETS] = {0};
    uint64_t random = t->random;
    uint8_t *buckets = t->buckets;
    for (uint32_t i = 0; i < count; i += 8)
        memcpy(buckets + i,
               &(uint64_t){twin_random(&random) & (BUCKETS - 1) * 0x0101010101010101ULL}, 8);
    for (uint32_t i = 0; i < count; i++) sizes[buckets[i]]++;
    for (uint32_t b = 0, sum = 0; b < BUCKETS; sum += sizes[b++]) ends[b] = sum;
    resident *from = t->residents, *to = t->spare;
    for (uint32_t i = 0; i < count; i++) {
        resident *place = &to[ends[buckets[i]]++];
        __builtin_prefetch(place + AHEAD);
        *place = from[i];
    }
    t->random = random;
}

static void act_in_bucket(town *t, uint32_t first, uint32_t count) {
    uint32_t least = t->least_alike, width = t->square.width;
    uint64_t random = t->random;
    uint8_t *groups = t->groups;
    const resident *dealt = t->spare + first;
    resident *block = t->residents + first;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t place = twin_below(&random, i + 1);
        block[i] = block[place];
        block[place] = dealt[i];
    }
    for (resident *r = block; r < block + count; r++) {
        r->happy = schelling_alike(groups, width, r->cell, r->group) >= least;
        if (r->happy) continue;
        uint32_t *vacancy = &t->vacant[twin_below(&random, t->square.vacancies)], to = *vacancy;
        groups[r->cell] = 0;
        groups[to] = (uint8_t)r->group;
        *vacancy = r->cell;
        r->cell = to;
    }
    t->random = random;
}

static void run(void *state) {
    town *t = state;
    for (int step = 0; step < SCHELLING_STEPS; step++) {
        uint32_t ends[BUCKETS];
        deal(t, ends);
        for (uint32_t b = 0, first = 0; b < BUCKETS; first = ends[b++])
            act_in_bucket(t, first, ends[b] - first);
    }
}

static uint64_t checksum(void *state) {
    const town *t = state;
    uint32_t on_board = 0, happy = 0;
    for (const resident *r = t->residents; r < t->residents + t->square.residents; r++) {
        on_board += t->groups[r->cell] == r->group;
        happy += r->happy;
    }
    return schelling_checksum(on_board, happy);
}

const bench_trial schelling_twin[] = {{"schelling", setup, settle, run, checksum, teardown}};
