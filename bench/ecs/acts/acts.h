// Cases in which entities act on each other. `n` people belong to two fifths as many households.
//
//   scatter_integer, scatter_float   each adds a value to its household, which is the next one
//   scatter_random                   the same with integers, and households drawn at random
//   scatter_cells                    integers into cells of an array, drawn at random
//   claims                           each claims one of `n` cells at random, and learns its rank
#ifndef BENCH_ECS_ACTS_H
#define BENCH_ECS_ACTS_H

#include "work.h"

/// Every subject keeps both kinds of number in the same four bytes.
typedef union acts_number {
    uint32_t whole;
    float real;
} acts_number;

static inline uint32_t acts_bits(uint32_t person) {
    uint64_t z = (person + 1) * 0x9E3779B97F4A7C15;
    return (uint32_t)((z ^ z >> 29) * 0xBF58476D1CE4E5B9 >> 32);
}

static inline uint32_t acts_target_count(const bench_case *spec) {
    return (uint32_t)(work_is(spec, "claims") ? spec->n : spec->n * 2 / 5 + 1);
}

static inline void acts_fill(const bench_case *spec, uint32_t *targets, acts_number *values) {
    bool real = work_is(spec, "scatter_float"), in_order = real || work_is(spec, "scatter_integer");
    uint64_t count = acts_target_count(spec);
    for (uint32_t i = 0; i < spec->n; i++) {
        targets[i] = (uint32_t)(in_order ? i * 2ULL / 5 : acts_bits(i) * count >> 32);
        values[i].whole = acts_bits(~i); // for a claim, its priority
        if (real) values[i].real = (float)(values[i].whole >> 8) / 4096;
    }
}

static inline uint64_t acts_weigh(const uint32_t *numbers, uint32_t first, uint32_t count) {
    uint64_t sum = 0;
    for (uint32_t i = 0; i < count; i++) sum += (uint64_t)numbers[i] * (first + i + 1);
    return sum;
}

#endif
