// Random draws with no state: each is a function of its key, so it is the same on any thread, in
// any order, after a rollback and on every platform. Not for cryptography. Any thread may
// call any of these.
#ifndef WEFT_RANDOM_H
#define WEFT_RANDOM_H

#include <weft/isa.h>
#include <weft/types.h>

WEFT_BEGIN_C

/// Keys that differ in any field give independent draws. Draws of different kinds from one key are
/// related, so give each use a stream of its own.
typedef struct weft_random_key {
    uint64_t seed;   ///< Tells one run from another.
    uint64_t step;   ///< Usually the batch's step number.
    uint64_t entity; ///< An entity's id, or any other 64-bit number, such as a key of your own.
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

/// What weft_random_column draws, and the type of each element. The function named after a kind
/// gives the same bits.
typedef enum weft_random_kind {
    WEFT_RANDOM_UNIFORM = 0,        ///< float
    WEFT_RANDOM_BITS,               ///< uint64_t
    WEFT_RANDOM_BELOW,              ///< uint32_t, by `bound`
    WEFT_RANDOM_NORMAL,             ///< float
    WEFT_RANDOM_EXPONENTIAL,        ///< float
    WEFT_RANDOM_BERNOULLI,          ///< bool, by `probability`
    WEFT_RANDOM_BERNOULLI_MASK,     ///< The same as bits: 64 rows to a uint64_t, zero past `count`.
    WEFT_RANDOM_DOUBLE,             ///< double
    WEFT_RANDOM_NORMAL_DOUBLE,      ///< double
    WEFT_RANDOM_EXPONENTIAL_DOUBLE, ///< double
    WEFT_RANDOM_BINOMIAL,           ///< uint32_t, by `trials` and `probability`
    WEFT_RANDOM_POISSON,            ///< uint64_t, by `mean`
    WEFT_RANDOM_GAMMA,              ///< double, by `shape`
} weft_random_kind;

typedef struct weft_random_column_desc {
    weft_random_kind kind;
    /// Row i draws from this key with `entities[i].id` or `keys[i]` as its entity. If both are
    /// NULL, its entity is `key.entity + i`.
    weft_random_key key;
    const weft_entity *entities;
    const uint64_t *keys;
    uint32_t count;
    uint32_t bound, trials; ///< Each kind reads only its own parameters.
    double probability, mean, shape;
    weft_isa isa;
    weft_logger logger; ///< Zero: the default.
} weft_random_column_desc;

/// Makes `count` draws, a vector at a time, into `out`, which needs no padding and does not overlap
/// the keys. `size` is that of one element. Fails with WEFT_ERROR_TYPE if that is not the kind's,
/// and with WEFT_ERROR_ARGUMENT for a parameter that is outside its distribution's range.
WEFT_API weft_status weft_random_column(const weft_random_column_desc *desc, void *out,
                                        size_t size);

/// The greatest mean of a Poisson draw.
#define WEFT_RANDOM_MAX_MEAN 1e15

/// What a weighted choice gives when it has nothing to choose.
#define WEFT_RANDOM_NONE UINT32_MAX

// Internal. A key is hashed in the caller, where it can stay in registers and the part that a loop
// does not change is hashed once. The library turns those 64 bits into the draw.
WEFT_API double weft_random_shape_(uint64_t bits, weft_random_kind kind, double parameter,
                                   uint32_t trials);
WEFT_API float weft_random_shape_float_(uint64_t bits, weft_random_kind kind);
WEFT_API uint32_t weft_random_choice_(uint64_t bits, const double *weights, uint32_t count);
WEFT_API bool weft_random_shuffle_(uint64_t bits, void *items, uint32_t count, size_t size);

#include <weft/detail/draw.h>

// A call of one of the first five functions is inline. The library exports them too.
#define weft_random_bits(...) weft_random_bits_(__VA_ARGS__)
#define weft_random_uniform(...) weft_random_uniform_(__VA_ARGS__)
#define weft_random_below(...) weft_random_below_(__VA_ARGS__)
#define weft_random_normal(...)                                                                    \
    weft_random_shape_float_(weft_random_bits_(__VA_ARGS__), WEFT_RANDOM_NORMAL)
#define weft_random_exponential(...)                                                               \
    weft_random_shape_float_(weft_random_bits_(__VA_ARGS__), WEFT_RANDOM_EXPONENTIAL)

/// A multiple of 2^-53 that is at least 0 and below 1.
WEFT_INLINE_API double weft_random_double(weft_random_key key) {
    return weft_random_to_double_(weft_random_bits_(key));
}

/// True with this probability, to within 2^-63. Never for 0 or less or NaN; always for 1 or more.
WEFT_INLINE_API bool weft_random_bernoulli(weft_random_key key, double probability_) {
    return weft_random_bits_(key) >> 1 < weft_random_successes_(probability_);
}

/// Normal with mean 0 and standard deviation 1. Never beyond 9.4.
WEFT_INLINE_API double weft_random_normal_double(weft_random_key key) {
    return weft_random_shape_(weft_random_bits_(key), WEFT_RANDOM_NORMAL_DOUBLE, 0, 0);
}

/// Exponential with mean 1. Never beyond 44.
WEFT_INLINE_API double weft_random_exponential_double(weft_random_key key) {
    return weft_random_shape_(weft_random_bits_(key), WEFT_RANDOM_EXPONENTIAL_DOUBLE, 0, 0);
}

/// The successes among this many Bernoulli draws, in a time that does not grow with their number.
WEFT_INLINE_API uint32_t weft_random_binomial(weft_random_key key, uint32_t trials_,
                                              double probability_) {
    return (uint32_t)weft_random_shape_(weft_random_bits_(key), WEFT_RANDOM_BINOMIAL, probability_,
                                        trials_);
}

/// Poisson with this mean. 0 if that is 0 or less or NaN, and UINT64_MAX if it is above
/// WEFT_RANDOM_MAX_MEAN.
WEFT_INLINE_API uint64_t weft_random_poisson(weft_random_key key, double mean_) {
    if (mean_ > WEFT_RANDOM_MAX_MEAN) return UINT64_MAX;
    return (uint64_t)(int64_t)weft_random_shape_(weft_random_bits_(key), WEFT_RANDOM_POISSON, mean_,
                                                 0);
}

/// Gamma with this shape and a scale of 1, so that its mean is the shape: multiply it by your
/// scale. NaN unless the shape is positive and finite.
WEFT_INLINE_API double weft_random_gamma(weft_random_key key, double shape_) {
    return weft_random_shape_(weft_random_bits_(key), WEFT_RANDOM_GAMMA, shape_, 0);
}

/// An index below `count`, with a chance in proportion to its weight. WEFT_RANDOM_NONE if a weight
/// is negative or NaN, or if their sum is zero or infinite. It reads every weight.
WEFT_INLINE_API uint32_t weft_random_choice(weft_random_key key, const double *weights_,
                                            uint32_t count_) {
    return weft_random_choice_(weft_random_bits_(key), weights_, count_);
}

/// The same choice by bisection, where `sums[i]` is the sum of the weights from 0 to i. Of those
/// errors it notices only a last sum that is not positive and finite.
WEFT_INLINE_API uint32_t weft_random_choice_cumulative(weft_random_key key, const double *sums_,
                                                       uint32_t count_) {
    double total_ = sums_ && count_ > 0 ? sums_[count_ - 1] : 0;
    if (!(total_ > 0 && total_ <= __DBL_MAX__)) return WEFT_RANDOM_NONE;
    double point_ = weft_random_point_(weft_random_bits_(key), total_);
    uint32_t first_ = 0;
    for (; count_ > 1; count_ -= count_ / 2)
        first_ += count_ / 2 & (0u - (sums_[first_ + count_ / 2 - 1] <= point_));
    return first_;
}

/// Puts `count` items of `size` bytes in a random order, which depends on the key and the count
/// alone. False if there are items and `items` is NULL.
WEFT_INLINE_API bool weft_random_shuffle(weft_random_key key, void *items_, uint32_t count_,
                                         size_t size_) {
    return weft_random_shuffle_(weft_random_bits_(key), items_, count_, size_);
}

WEFT_END_C

#endif
