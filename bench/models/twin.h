// Random numbers for the twins: SplitMix64, which is as cheap as a sound generator gets.
#ifndef BENCH_MODELS_TWIN_H
#define BENCH_MODELS_TWIN_H

#include <stdint.h>

static inline uint64_t twin_random(uint64_t *state) {
    uint64_t z = *state += 0x9E3779B97F4A7C15;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return z ^ z >> 31;
}

static inline uint32_t twin_below(uint64_t *state, uint32_t bound) {
    return (uint32_t)((twin_random(state) >> 32) * bound >> 32);
}

#endif
