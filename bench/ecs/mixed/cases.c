// The cases of mixed.h, their targets, and the work that all subjects share.
#include "mixed.h"

#include <stdlib.h>

mixed_draw *mixed_draws(const bench_case *spec) {
    uint32_t count = (uint32_t)spec->n;
    bool scattered = work_is(spec, "deferred_scattered"), wide = work_is(spec, "deferred_wide");
    mixed_draw *draws = calloc(count, sizeof *draws);
    if (!draws) abort();
    for (uint32_t i = 0; i < count; i++) {
        uint64_t bits = work_random(spec->seed, i), more = work_random(spec->seed + 1, i);
        uint32_t kind = work_is(spec, "deferred_mixed")  ? KIND_SPARK
                        : wide || work_is(spec, "churn") ? KIND_UNIT
                                                         : bits % KIND_COUNT;
        draws[i] = (mixed_draw){(uint32_t)(bits >> 32), scattered ? work_below(more, count) : i,
                                (uint8_t)kind, (uint8_t)((bits >> 8 & 0xffff) % MIXED_STATUS_COUNT),
                                scattered && more % 3 == 0};
        if (!wide) continue;
        uint32_t other = work_below(more, i + 1);
        draws[i].entity = draws[other].entity;
        draws[other].entity = i;
    }
    return draws;
}

#define LOOP(name, writes, reads)                                                                  \
    static void name(void *restrict written, const void *restrict read, uint32_t count) {          \
        for (uint32_t i = 0; i < count; i++)                                                       \
            mixed_##name((mixed_##writes *)written + i, (const mixed_##reads *)read + i);          \
    }
MIXED_SYSTEMS(LOOP)

#define ENTRY(name, writes, reads) {PART_##writes, PART_##reads, name},
const mixed_system mixed_systems[MIXED_SYSTEM_COUNT] = {MIXED_SYSTEMS(ENTRY)};

static const bench_case cases[] = {
    {"create_mixed", 100000, .rounds = 21, .targets = {{BENCH_BEST_PEER, 1.3}}},
    {"deferred_mixed", 100000, .rounds = 21, .targets = {{BENCH_BEST_PEER, 1}}},
    {"deferred_wide", 100000, .targets = {{BENCH_BEST_PEER, 0.8}}},
    {"deferred_scattered", 100000},
    {"churn", 10000, 1, 10000 * MIXED_FRAMES, 31, .targets = {{BENCH_BEST_PEER, 1.8}}},
    {"churn", 100000, 1, 100000 * MIXED_FRAMES, .targets = {{BENCH_BEST_PEER, 2}}},
    {"systems_mixed", 16000, 1, 16000 * MIXED_FRAMES, 51, .targets = {{BENCH_BEST_PEER, 1}}},
};

FAMILY_CASES(mixed, cases);
