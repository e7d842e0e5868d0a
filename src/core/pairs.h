// Pairs of 64-bit words, and a stable radix sort of them.
#ifndef WF_CORE_PAIRS_H
#define WF_CORE_PAIRS_H

#include "core/world.h"

typedef struct wf_pair {
    uint64_t key, value;
} wf_pair;

typedef struct wf_pairs {
    wf_pair *items, *spare; // each has room for `count`, and a sort may swap the two
    uint32_t count;
} wf_pairs;

/// Sorts by these bits of the keys or, if `by_value`, of the values. It takes one pass for each
/// digit in which the pairs differ. With `parallel` it may use the pool. False if memory ran out.
bool wf_pairs_sort(const weft_world *world, wf_pairs *pairs, bool by_value, uint64_t bits,
                   bool parallel);

#endif
