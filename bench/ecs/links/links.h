// What the subjects of the cases about links share: who links to whom.
#ifndef BENCH_ECS_LINKS_H
#define BENCH_ECS_LINKS_H

#include "work.h"

enum { LINKS_SOURCES = 100000, LINKS_TARGETS = 10000, LINKS_VISITS = 10 };

/// A source's one target in a round, at random.
static inline uint32_t links_target(uint32_t source, uint32_t round) {
    uint64_t mixed = ((uint64_t)round << 32 | source) * 0x9E3779B97F4A7C15ULL;
    mixed = (mixed ^ mixed >> 29) * 0xBF58476D1CE4E5B9ULL;
    return (uint32_t)((mixed >> 32) * LINKS_TARGETS >> 32);
}

/// The pairs of `link_build`, as entities: the sources come first, and then the targets. Each
/// source has `count / LINKS_SOURCES` targets, in no order, and a few of them twice.
typedef struct links_pairs {
    uint64_t *sources, *targets;
    size_t count;
} links_pairs;

/// They are mapped, so that freeing them takes them out of the resident memory.
links_pairs links_pairs_make(const bench_case *spec);
void links_pairs_free(links_pairs *pairs);

/// One link's share of a checksum.
static inline uint64_t links_term(uint64_t source, uint64_t target) {
    return (source + 1) * (target + 1);
}

/// Visits one target's sources, which are numbered from `first`.
static inline uint64_t links_visit(const uint64_t *sources, uint32_t count, uint64_t first,
                                   uint64_t target) {
    uint64_t sum = 0;
    for (uint32_t i = 0; i < count; i++) sum += sources[i] - first;
    return sum * (target + 1);
}

#endif
