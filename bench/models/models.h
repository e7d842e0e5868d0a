// The agent models of weft-bench-models. Each is run on Weft, and as a twin on flat arrays.
#ifndef BENCH_MODELS_H
#define BENCH_MODELS_H

#include "harness/harness.h"

enum { MODEL_SUBJECTS = 4 };

typedef struct model {
    const bench_case *cases;
    size_t case_count;
    bench_subject subjects[MODEL_SUBJECTS]; ///< Up to the first with no name.
} model;

#define LIST(array) (array), sizeof(array) / sizeof *(array)

// clang-format off
#define MODELS(MODEL) \
    MODEL(schelling)
// clang-format on

#define DECLARE_MODEL(name) extern const model name##_model;
MODELS(DECLARE_MODEL)

// The twins draw from SplitMix64, which is as cheap as a sound generator gets.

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
