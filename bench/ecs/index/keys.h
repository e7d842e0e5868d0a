// The keys that the cases of indexes, arrays and sorting use.
#ifndef BENCH_ECS_INDEX_KEYS_H
#define BENCH_ECS_INDEX_KEYS_H

#include "steps/steps.h"
#include "work.h"

/// Entity i's key in a round. They are scattered over all 64 bits.
static inline uint64_t index_key(uint64_t round, uint32_t i) {
    return work_random(round, i);
}

/// The key of find i, which is that of an entity drawn at random.
static inline uint64_t index_wanted(uint32_t i, uint32_t count) {
    return index_key(0, work_below(work_random(UINT32_MAX, i), count));
}

#endif
