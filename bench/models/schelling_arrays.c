// Schelling's model on flat arrays. The residents themselves are shuffled, a block at a time and
// with prefetching, so that each costs one cache miss.
#include "schelling.h"

#include <stdlib.h>

enum { BLOCK = 256 };

typedef struct resident {
    uint32_t id, cell;
    uint16_t group, happy;
} resident;

typedef struct town {
    schelling_square square;
    uint32_t least_alike;
    uint64_t random;
    resident *residents;
    uint32_t *vacant;
    uint8_t *groups;
} town;

static void teardown(void *state) {
    town *t = state;
    free(t->residents);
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
                calloc(square.residents, sizeof(resident)),
                calloc(cells, sizeof(uint32_t)),
                malloc(cells + sizeof(uint64_t))};
    if (t->residents && t->vacant && t->groups) return t;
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

static void act_in_block(town *t, resident *block, uint32_t count, uint32_t left) {
    uint32_t picks[BLOCK], least = t->least_alike, width = t->square.width;
    uint64_t random = t->random;
    uint8_t *groups = t->groups;
    for (uint32_t i = 0; i < count; i++) {
        picks[i] = i + twin_below(&random, left - i);
        __builtin_prefetch(&block[picks[i]], 1);
    }
    for (uint32_t i = 0; i < count; i++) {
        resident drawn = block[picks[i]];
        block[picks[i]] = block[i];
        block[i] = drawn;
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
    for (int step = 0; step < SCHELLING_STEPS; step++)
        for (uint32_t done = 0; done < t->square.residents; done += BLOCK) {
            uint32_t left = t->square.residents - done;
            act_in_block(t, t->residents + done, left < BLOCK ? left : BLOCK, left);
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
