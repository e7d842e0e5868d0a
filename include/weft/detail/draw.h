// Private: the inline part of weft/random.h, which includes it once its key is declared.

// XXH64 of {step, entity, attempt << 32 | stream}, in macros so that they serve vectors
// too. Local names end in an underscore so as to shadow none of the caller's.
#define WEFT_PRIME1_ UINT64_C(0x9e3779b185ebca87)
#define WEFT_PRIME2_ UINT64_C(0xc2b2ae3d27d4eb4f)
#define WEFT_PRIME3_ UINT64_C(0x165667b19e3779f9)
#define WEFT_PRIME4_ UINT64_C(0x85ebca77c2b2ae63)
#define WEFT_PRIME5_ UINT64_C(0x27d4eb2f165667c5)
#define WEFT_ROTATE_(x, by) ((x) << (by) | (x) >> (64 - (by)))
#define WEFT_ABSORB_(hash, word)                                                                   \
    ((hash) ^= WEFT_ROTATE_((word)*WEFT_PRIME2_, 31) * WEFT_PRIME1_,                               \
     (hash) = WEFT_ROTATE_(hash, 27) * WEFT_PRIME1_ + WEFT_PRIME4_)
#define WEFT_MIX_HIGH_(hash)                                                                       \
    ((hash) = ((hash) ^ (hash) >> 33) * WEFT_PRIME2_,                                              \
     (hash) = ((hash) ^ (hash) >> 29) * WEFT_PRIME3_)
#define WEFT_AVALANCHE_(hash) (WEFT_MIX_HIGH_(hash), (hash) ^= (hash) >> 32)
// Not always_inline, which gcc refuses in a caller that has another target("arch=...").
#define WEFT_DRAW_ static inline __attribute__((unused))

WEFT_DRAW_ uint64_t weft_random_start_(weft_random_key key) {
    uint64_t hash_ = key.seed + WEFT_PRIME5_ + 3 * sizeof(uint64_t);
    return WEFT_ABSORB_(hash_, key.step);
}

/// The hash before its last step, which leaves the high 32 bits as they are.
WEFT_DRAW_ uint64_t weft_random_attempt_(weft_random_key key, uint64_t attempt_) {
    uint64_t hash_ = weft_random_start_(key);
    WEFT_ABSORB_(hash_, key.entity);
    WEFT_ABSORB_(hash_, attempt_ << 32 | key.stream);
    return WEFT_MIX_HIGH_(hash_);
}

WEFT_DRAW_ uint64_t weft_random_bits_(weft_random_key key) {
    uint64_t hash_ = weft_random_attempt_(key, 0);
    return hash_ ^ hash_ >> 32;
}

WEFT_DRAW_ float weft_random_to_float_(uint64_t bits_) {
    return (float)(int32_t)(bits_ >> 40) * (1.0f / 16777216);
}

WEFT_DRAW_ float weft_random_uniform_(weft_random_key key) {
    return weft_random_to_float_(weft_random_attempt_(key, 0));
}

WEFT_DRAW_ double weft_random_to_double_(uint64_t bits_) {
    return (double)(int64_t)(bits_ >> 11) * (1.0 / 9007199254740992);
}

/// How many of the 2^63 values of a draw's top 63 bits are a success.
WEFT_DRAW_ uint64_t weft_random_successes_(double probability_) {
    if (probability_ >= 1) return UINT64_C(1) << 63;
    return probability_ > 0 ? (uint64_t)(int64_t)(probability_ * 9223372036854775808.0) : 0;
}

/// Lemire's method: scale 32 bits to the bound, and draw again on the 2^32 mod bound values that
/// would favour some results. Most draws are accepted without the division.
WEFT_DRAW_ bool weft_random_is_fair_(uint64_t scaled_, uint32_t bound) {
    return __builtin_expect((uint32_t)scaled_ >= bound, 1) ||
           (uint32_t)scaled_ >= (0u - bound) % bound;
}

WEFT_DRAW_ uint32_t weft_random_below_(weft_random_key key, uint32_t bound) {
    uint64_t scaled_ = (weft_random_attempt_(key, 0) >> 32) * bound;
    for (uint32_t attempt_ = 1; !weft_random_is_fair_(scaled_, bound); attempt_++)
        scaled_ = (weft_random_attempt_(key, attempt_) >> 32) * bound;
    return (uint32_t)(scaled_ >> 32);
}

/// A point in [0, total), which rounding alone would not ensure for a subnormal total.
WEFT_DRAW_ double weft_random_point_(uint64_t bits_, double total_) {
    double point_ = weft_random_to_double_(bits_) * total_;
    return point_ < total_ ? point_ : 0;
}
