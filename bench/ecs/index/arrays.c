// index_find on a plain open-addressing table: linear probing, and at most half full.
#include "keys.h"

#include <stdlib.h>

typedef struct slot {
    uint64_t key, value; // the value is zero in an empty slot
} slot;

typedef struct scene {
    slot *slots;
    uint64_t *wanted, sum;
    uint32_t count, bits;
} scene;

static inline slot *probe(slot *slots, uint32_t bits, uint64_t key) {
    size_t at = key * 0x9E3779B97F4A7C15ULL >> (64 - bits), mask = ((size_t)1 << bits) - 1;
    while (slots[at].key != key && slots[at].value) at = (at + 1) & mask;
    return &slots[at];
}

static void *setup(const bench_case *spec) {
    scene *s = calloc(1, sizeof *s);
    if (!s) return NULL;
    s->count = (uint32_t)spec->n;
    for (s->bits = 4; 1ULL << s->bits < 2 * spec->n;) s->bits++;
    s->slots = calloc((size_t)1 << s->bits, sizeof *s->slots);
    s->wanted = calloc(s->count, sizeof *s->wanted);
    if (!s->slots || !s->wanted) abort();
    for (uint32_t i = 0; i < s->count; i++) {
        *probe(s->slots, s->bits, index_key(0, i)) = (slot){index_key(0, i), 1ULL << 32 | i};
        s->wanted[i] = index_wanted(i, s->count);
    }
    return s;
}

static void find(void *state) {
    scene *s = state;
    uint64_t sum = 0;
    for (uint32_t i = 0; i < s->count; i++) sum += probe(s->slots, s->bits, s->wanted[i])->value;
    s->sum += sum;
}

static uint64_t checksum(void *state) {
    return ((const scene *)state)->sum;
}

static void teardown(void *state) {
    scene *s = state;
    free(s->slots);
    free(s->wanted);
    free(s);
}

static const bench_trial trials[] = {
    {"index_find", setup, NULL, find, checksum, teardown},
    {"index_gathered", setup, NULL, find, checksum, teardown},
};

FAMILY_TRIALS(index, arrays, trials);
