// Columns of draws against the single draws, on each instruction set.
#include "support/isa.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>
#include <weft/random.h>

TestSuite(random_columns, .timeout = 120);

#define STORE(type, value) (memcpy(out, &(type){value}, sizeof(type)), sizeof(type))

/// Returns the size of the draw.
static size_t draw_singly(const weft_random_column_desc *d, weft_random_key key, void *out) {
    switch (d->kind) {
    case WEFT_RANDOM_UNIFORM: return STORE(float, weft_random_uniform(key));
    case WEFT_RANDOM_BITS: return STORE(uint64_t, weft_random_bits(key));
    case WEFT_RANDOM_BELOW: return STORE(uint32_t, weft_random_below(key, d->bound));
    case WEFT_RANDOM_NORMAL: return STORE(float, weft_random_normal(key));
    case WEFT_RANDOM_EXPONENTIAL: return STORE(float, weft_random_exponential(key));
    case WEFT_RANDOM_DOUBLE: return STORE(double, weft_random_double(key));
    case WEFT_RANDOM_NORMAL_DOUBLE: return STORE(double, weft_random_normal_double(key));
    case WEFT_RANDOM_EXPONENTIAL_DOUBLE: return STORE(double, weft_random_exponential_double(key));
    case WEFT_RANDOM_BINOMIAL:
        return STORE(uint32_t, weft_random_binomial(key, d->trials, d->probability));
    case WEFT_RANDOM_POISSON: return STORE(uint64_t, weft_random_poisson(key, d->mean));
    case WEFT_RANDOM_GAMMA: return STORE(double, weft_random_gamma(key, d->shape));
    default: return STORE(bool, weft_random_bernoulli(key, d->probability));
    }
}

enum { MOST = 1100, ROOM = 8 * MOST + 64, UNTOUCHED = 0xa5 };

static void expect_single_draws(weft_random_column_desc desc, const uint64_t *keys) {
    _Alignas(8) uint8_t want[ROOM], got[ROOM];
    memset(want, UNTOUCHED, ROOM);
    size_t size = 0;
    for (size_t i = 0; i < desc.count; i++) {
        weft_random_key key = desc.key;
        key.entity = keys ? keys[i] : key.entity + i;
        size = draw_singly(&desc, key, want + i * size);
    }
    if (desc.kind == WEFT_RANDOM_BERNOULLI_MASK) {
        uint64_t mask[MOST / 64 + 1] = {0};
        for (size_t i = 0; i < desc.count; i++) mask[i / 64] |= (uint64_t)want[i] << i % 64;
        size = sizeof *mask;
        memset(want, UNTOUCHED, ROOM);
        memcpy(want, mask, (desc.count + 63) / 64 * size);
    }
    FOR_EACH_ISA(isa) {
        desc.isa = isa;
        memset(got, UNTOUCHED, ROOM);
        cr_assert_eq(weft_random_column(&desc, got, size), WEFT_OK);
        cr_assert(memcmp(got, want, ROOM) == 0, "kind %d, %u rows, isa %d", desc.kind, desc.count,
                  isa);
    }
}

Test(random_columns, hold_the_single_draws_and_nothing_past_their_count) {
    const uint32_t counts[] = {1, 7, 8, 17, 64, 255, 256, 257, MOST};
    for (size_t c = 0; c < sizeof counts / sizeof *counts; c++) {
        // Of just the right size, so that ASan sees a read past the last.
        uint64_t *keys = malloc(counts[c] * sizeof *keys);
        weft_entity *entities = malloc(counts[c] * sizeof *entities);
        cr_assert(keys && entities);
        for (uint32_t i = 0; i < counts[c]; i++)
            entities[i].id = keys[i] = weft_random_bits((weft_random_key){c, i});
        for (weft_random_kind kind = 0; kind <= WEFT_RANDOM_GAMMA; kind++) {
            // A quarter of the draws below this bound are made again.
            weft_random_column_desc desc = {
                kind,         {c, 9, UINT64_MAX - 5, 3}, .count = counts[c], .bound = 3u << 30,
                .trials = 90, .probability = 0.3,        .mean = 25,         .shape = 0.7};
            expect_single_draws(desc, NULL);
            desc.keys = keys;
            expect_single_draws(desc, keys);
            desc.keys = NULL;
            desc.entities = entities;
            expect_single_draws(desc, keys);
        }
        free(keys);
        free(entities);
    }
}
