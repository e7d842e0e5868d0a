// The points of a neighbour benchmark, which every subject shares.
#ifndef BENCH_MODELS_CLOUD_H
#define BENCH_MODELS_CLOUD_H

#include "../harness/harness.h"

WEFT_BEGIN_C

typedef struct cloud {
    uint32_t count;
    float radius;
    float *xyz; ///< Three for each point. Free it.
} cloud;

/// Uniform points. The case's name says how many neighbours each has, and whether they are flat or
/// shuffled; otherwise they are in Z order, as particle codes keep them. `xyz` is NULL on failure.
cloud cloud_make(const bench_case *spec);

/// What one neighbour adds to a checksum, in any order.
static inline uint64_t cloud_pair(uint32_t point, uint32_t neighbour) {
    uint64_t mixed = ((uint64_t)point << 32 | neighbour) * UINT64_C(0x9e3779b97f4a7c15);
    return mixed ^ mixed >> 29;
}

extern const bench_trial treensearch_trials[4];

WEFT_END_C

#endif
