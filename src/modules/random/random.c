// Random draws, each made from a hash of its key.
#include <math.h>
#include <weft/math.h>
#include <weft/random.h>
#include <xxhash.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "keys are hashed as they lie in memory");

enum { FLOAT_BITS = 24, TAIL_BITS = 64 - FLOAT_BITS };

/// XXH64 and not XXH3, which adds up the hashes of the two halves of so short a key.
static uint64_t draw(weft_random_key key, uint32_t attempt) {
    uint64_t words[] = {key.step, key.entity, (uint64_t)attempt << 32 | key.stream};
    return XXH64(words, sizeof words, key.seed);
}

/// From the top 24 bits.
static float uniform(uint64_t bits) {
    return (float)(int32_t)(bits >> TAIL_BITS) * 0x1p-24f;
}

/// From the other 40 bits, which reach further into the tail than a float's 24 would.
static float exponential(uint64_t bits) {
    int64_t above_zero = (int64_t)(bits % (UINT64_C(1) << TAIL_BITS)) + 1;
    return fabsf(weft_log((float)above_zero * 0x1p-40f));
}

uint64_t weft_random_bits(weft_random_key key) {
    return draw(key, 0);
}

float weft_random_uniform(weft_random_key key) {
    return uniform(draw(key, 0));
}

uint32_t weft_random_below(weft_random_key key, uint32_t bound) {
    // Lemire's method: scale 32 bits to the bound, and draw again on the 2^32 mod bound values
    // that would favour some results. Most draws are accepted without the division.
    for (uint32_t attempt = 0;; attempt++) {
        uint64_t scaled = (draw(key, attempt) >> 32) * bound;
        uint32_t fraction = (uint32_t)scaled;
        if (fraction >= bound || fraction >= -bound % bound) return (uint32_t)(scaled >> 32);
    }
}

float weft_random_normal(weft_random_key key) {
    // The Box-Muller transform.
    uint64_t bits = draw(key, 0);
    return sqrtf(2 * exponential(bits)) * weft_cos(6.28318531f * uniform(bits));
}

float weft_random_exponential(weft_random_key key) {
    return exponential(draw(key, 0));
}
