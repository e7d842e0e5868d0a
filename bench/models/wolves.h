// What the two versions of the wolves model share.
#ifndef BENCH_MODELS_WOLVES_H
#define BENCH_MODELS_WOLVES_H

#include "models.h"

enum { WOLVES_STEPS = 100 };

/// The animals alive after each step, summed over a run, for each one at the start.
#define WOLVES_LIVES 261.0

/// The versions draw other numbers, so all that they can agree on is that sum, to 2%. A version
/// that is off gives its own sum.
static inline uint64_t wolves_checksum(uint32_t count, uint64_t lives) {
    double ratio = (double)lives / count / WOLVES_LIVES;
    return ratio > 0.98 && ratio < 1.02 ? count : lives;
}

extern const bench_trial wolves_twin[1];

#endif
