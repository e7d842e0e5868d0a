// Random draws with no state: each is a function of its key, so it is the same on any thread, in
// any order, after a rollback and on every platform. Not for cryptography.
#ifndef WEFT_RANDOM_H
#define WEFT_RANDOM_H

#include <weft/base.h>

WEFT_BEGIN_C

/// Keys that differ in any field give independent draws. Draws of different kinds from one key are
/// related, so give each use a stream of its own.
typedef struct weft_random_key {
    uint64_t seed;   ///< Tells one run from another.
    uint64_t step;   ///< Usually the batch's step number.
    uint64_t entity; ///< An entity's id, or any other number.
    uint32_t stream; ///< Tells apart the draws of one entity in one step.
} weft_random_key;

/// 64 uniform bits.
WEFT_API uint64_t weft_random_bits(weft_random_key key);

/// A multiple of 2^-24 that is at least 0 and below 1.
WEFT_API float weft_random_uniform(weft_random_key key);

/// A whole number below `bound`, each exactly as likely as the others. 0 if `bound` is 0.
WEFT_API uint32_t weft_random_below(weft_random_key key, uint32_t bound);

/// Normal with mean 0 and standard deviation 1. Never beyond 7.5.
WEFT_API float weft_random_normal(weft_random_key key);

/// Exponential with mean 1. Never beyond 28.
WEFT_API float weft_random_exponential(weft_random_key key);

WEFT_END_C

#endif
