// The elementary functions for doubles, from operations that IEEE 754 rounds in one way.
//
// Each reduces its argument to a small range and sums a Taylor series there. Where 53 bits would
// not do, a value is a pair of doubles whose exact sum it is. The order of the operations is part
// of the results.
#include <assert.h>
#include <string.h>
#include <weft/math.h>

#define NOT_A_NUMBER __builtin_nan("")
#define INFINITE __builtin_inf()
/// Adding this and taking it away rounds a number below 2^51 to a whole one.
#define ROUNDER 0x1.8p52
// ln 2 in two pieces. The first has 42 bits, so its product with any exponent is exact.
#define LN2_HIGH 0x1.62e42fefa38p-1
#define LN2_LOW 0x1.ef35793c7673p-45
/// Up to here a count of quarter turns has 20 bits, so its products with 33 bits of pi are exact.
#define NEAR_ANGLE 0x1p20

typedef struct pair {
    double high, low;
} pair;

static inline uint64_t bits_of(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

static inline double from_bits(uint64_t bits) {
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/// a + b exactly, where |a| is at least |b|, or a is zero.
static inline pair add_smaller(double a, double b) {
    double sum = a + b;
    return (pair){sum, b - (sum - a)};
}

/// a + b exactly (Knuth).
static inline pair add(double a, double b) {
    double sum = a + b, from_b = sum - a;
    return (pair){sum, (a - (sum - from_b)) + (b - from_b)};
}

/// Two halves of 26 bits each (Veltkamp).
static inline pair halves(double x) {
    double scaled = x * (0x1p27 + 1), high = scaled - (scaled - x);
    return (pair){high, x - high};
}

/// a * b exactly, unless it is near overflow or underflow (Dekker).
static inline pair multiply(double a, double b) {
    pair x = halves(a), y = halves(b);
    double product = a * b;
    return (pair){product,
                  x.high * y.high - product + x.high * y.low + x.low * y.high + x.low * y.low};
}

static inline pair multiply_pairs(pair a, pair b) {
    pair product = multiply(a.high, b.high);
    return (pair){product.high, product.low + (a.high * b.low + a.low * b.high)};
}

/// The sum of terms[i] * x^i, as two chains of even and odd terms, which run side by side.
static inline double polynomial(double x, const double *terms, size_t count) {
    assert(count % 2 == 0);
    double square = x * x, even = terms[count - 2], odd = terms[count - 1];
#pragma GCC unroll 8
    for (size_t i = count - 2; i > 0; i -= 2) {
        even = even * square + terms[i - 2];
        odd = odd * square + terms[i - 1];
    }
    return even + odd * x;
}

static inline double power_of_two(int exponent) {
    return from_bits((uint64_t)(exponent + 1023) << 52);
}

/// e^(x.high + x.low), where x.low is at most a few units in the last place of x.high.
static inline double exp_of_pair(pair x) {
    static const double terms[] = {1.0 / 2,        1.0 / 6,         1.0 / 24,
                                   1.0 / 120,      1.0 / 720,       1.0 / 5040,
                                   1.0 / 40320,    1.0 / 362880,    1.0 / 3628800,
                                   1.0 / 39916800, 1.0 / 479001600, 1.0 / 6227020800};
    if (x.high > 710) return INFINITE;
    if (x.high < -746) return 0;
    double k = x.high * 1.4426950408889634 + ROUNDER - ROUNDER;
    pair r = add(x.high - k * LN2_HIGH, x.low - k * LN2_LOW), lead = add_smaller(1, r.high);
    double rest = r.high * r.high * polynomial(r.high, terms, 12) + r.low * lead.high;
    // Two factors, each a normal number even where their product is not.
    int half = (int)k / 2;
    return (lead.high + (lead.low + rest)) * power_of_two(half) * power_of_two((int)k - half);
}

double weft_exp_double(double x) {
    return __builtin_isnan(x) ? NOT_A_NUMBER : exp_of_pair((pair){x, 0});
}

/// Splits a positive finite x into m * 2^exponent, and returns m, between sqrt(1/2) and sqrt(2).
static inline double mantissa(double x, double *exponent) {
    bool subnormal = x < 0x1p-1022;
    uint64_t bits = bits_of(subnormal ? x * 0x1p54 : x);
    int64_t e = (int64_t)(bits - bits_of(0.7071067811865476)) >> 52;
    *exponent = (double)(subnormal ? e - 54 : e);
    return from_bits(bits - ((uint64_t)e << 52));
}

/// 2 atanh(s) = 2 s + s^3 (2/3 + 2/5 s^2 + ...).
static const double atanh_terms[] = {2.0 / 3,  2.0 / 5,  2.0 / 7,  2.0 / 9,  2.0 / 11,
                                     2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19, 2.0 / 21,
                                     2.0 / 23, 2.0 / 25, 2.0 / 27};

/// ln(1 + f) = 2 atanh(s) for s = f / (2 + f), and 2 s = f - f^2/2 + s f^2/2. The exact terms are
/// added first, with their rounding error kept.
double weft_log_double(double x) {
    if (!(x > 0 && x < INFINITE)) return x == 0 ? -INFINITE : x > 0 ? x : NOT_A_NUMBER;
    double e, f = mantissa(x, &e) - 1, s = f / (2 + f), half_square = 0.5 * f * f;
    double series = s * s * polynomial(s * s, atanh_terms, 10);
    pair lead = add_smaller(e * LN2_HIGH, f);
    return lead.high + (s * (half_square + series) + (e * LN2_LOW + lead.low) - half_square);
}

/// To about 65 bits, since a power's exponent y ln x can have ten before the point.
static pair log_as_pair(double x) {
    double e, f = mantissa(x, &e) - 1;
    pair divisor = add_smaller(2, f), s = {f / divisor.high, 0};
    pair back = multiply(s.high, divisor.high);
    s.low = (f - back.high - back.low - s.high * divisor.low) / divisor.high;

    pair square = multiply_pairs(s, s);
    double z = square.high + square.low;
    pair factor = add_smaller(atanh_terms[0], z * polynomial(z, atanh_terms + 1, 12));
    factor.low += 0x1.5555555555555p-55; // What 2/3 loses as a double.
    pair rest = multiply_pairs(multiply_pairs(square, s), factor);

    pair fraction = add_smaller(2 * s.high, rest.high),
         sum = add_smaller(e * LN2_HIGH, fraction.high);
    return add_smaller(sum.high, sum.low + (fraction.low + (rest.low + 2 * s.low) + e * LN2_LOW));
}

static inline bool is_whole(double x) {
    return __builtin_fabs(x) >= 0x1p52 || (double)(int64_t)x == x;
}

double weft_pow_double(double x, double y) {
    if (x == 1 || y == 0) return 1;
    if (__builtin_isnan(x) || __builtin_isnan(y)) return NOT_A_NUMBER;
    double size = __builtin_fabs(x), result = 1;
    bool extreme = size == 0 || size == INFINITE;
    if (x < 0 && !extreme && !is_whole(y)) return NOT_A_NUMBER;
    // Beyond 2^64, y takes even the neighbours of 1 to zero or infinity.
    if (size != 1 && (extreme || __builtin_fabs(y) > 0x1p64))
        result = (size > 1) == (y > 0) ? INFINITE : 0;
    else if (size != 1)
        result = exp_of_pair(multiply_pairs(log_as_pair(size), (pair){y, 0}));
    return __builtin_signbit(x) && is_whole(y) && !is_whole(y / 2) ? -result : result;
}

/// An angle as a whole number of quarter turns, of which the low two bits count, and the rest.
typedef struct angle {
    uint32_t quarters;
    pair rest; ///< In radians, within about pi/4 of zero.
} angle;

static inline angle reduce_near(double size) {
    double k = size * 0.6366197723675814 + ROUNDER - ROUNDER;
    pair second = add(size - k * 0x1.921fb544p+0, k * -0x1.0b4611a6p-34);
    pair third = add(second.high, k * -0x1.3198a2ep-69);
    return (angle){(uint32_t)k,
                   add_smaller(third.high, second.low + third.low - k * 0x1.b839a252049c1p-104)};
}

__extension__ typedef unsigned __int128 uint128;

/// The binary fraction of 1 / (2 pi), after one word of zeros.
static const uint64_t turns_per_radian[] = {0,
                                            0x28be60db9391054a,
                                            0x7f09d5f47d4d3770,
                                            0x36d8a5664f10e410,
                                            0x7f9458eaf7aef158,
                                            0x6dc91b8e909374b8,
                                            0x01924bba82746487,
                                            0x3f877ac72c4a69cf,
                                            0xba208d7d4baed121,
                                            0x3a671c09ad17df90,
                                            0x4e64758e60d4ce7d,
                                            0x272117e2ef7e4a0e,
                                            0xc7fe25fff7816603,
                                            0xfbcbc462d6829b47,
                                            0xdb4d9fb3c9f2c26d,
                                            0xd3d18fd9a797fa8b,
                                            0x5d49eeb1faf97c5e,
                                            0xcf41ce7de294a4ba,
                                            0x9afed7ec47e35742,
                                            0x1580cc11bf1edaea};

static uint64_t turns_word(uint64_t first_bit) {
    const uint64_t *word = &turns_per_radian[first_bit / 64];
    return (uint64_t)(((uint128)word[0] << 64 | word[1]) >> (64 - first_bit % 64));
}

/// Only 192 bits of 1 / (2 pi) matter: earlier ones add whole turns, and later ones fall below the
/// 128 bits kept. No double is within 2^-62 of a quarter turn, so 64 of those are significant.
static angle reduce_far(double size) {
    assert(size > NEAR_ANGLE && size < INFINITE);
    uint128 whole = (bits_of(size) & ((UINT64_C(1) << 52) - 1)) | UINT64_C(1) << 52;
    uint64_t first = (bits_of(size) >> 52) + 64 - (1023 + 52);
    uint128 turn = (whole * turns_word(first) << 64) + whole * turns_word(first + 64) +
                   (whole * turns_word(first + 128) >> 64);
    bool before = turn >> 125 & 1; // The nearest quarter turn is the next one.
    uint128 past = before ? -(turn << 2) : turn << 2;

    const uint64_t piece = (UINT64_C(1) << 43) - 1;
    pair sum = add_smaller((double)(int64_t)(past >> 86) * 0x1p-42,
                           (double)(int64_t)(past >> 43 & piece) * 0x1p-85);
    sum = add_smaller(sum.high, sum.low + (double)(int64_t)(past & piece) * 0x1p-128);
    pair rest = multiply_pairs(sum, (pair){0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54});
    rest = add_smaller(rest.high, rest.low);
    return (angle){(uint32_t)(turn >> 126) + before, before ? (pair){-rest.high, -rest.low} : rest};
}

static inline double sine_reduced(pair r) {
    static const double terms[] = {
        -1.0 / 6,        1.0 / 120,        -1.0 / 5040,          1.0 / 362880,
        -1.0 / 39916800, 1.0 / 6227020800, -1.0 / 1307674368000, 1.0 / 355687428096000};
    double z = r.high * r.high;
    return r.high + (r.high * z * polynomial(z, terms, 8) + r.low * (1 - 0.5 * z));
}

static inline double cosine_reduced(pair r) {
    static const double terms[] = {
        1.0 / 24,        -1.0 / 720,         1.0 / 40320,          -1.0 / 3628800,
        1.0 / 479001600, -1.0 / 87178291200, 1.0 / 20922789888000, -1.0 / 6402373705728000};
    double z = r.high * r.high;
    pair lead = add_smaller(1, -0.5 * z);
    return lead.high + (lead.low + (z * z * polynomial(z, terms, 8) - r.high * r.low));
}

/// sin(size + quarters * pi/2).
static double sine(double size, uint32_t quarters) {
    angle a = size <= NEAR_ANGLE ? reduce_near(size) : reduce_far(size);
    quarters += a.quarters;
    double value = quarters & 1 ? cosine_reduced(a.rest) : sine_reduced(a.rest);
    return quarters & 2 ? -value : value;
}

double weft_sin_double(double x) {
    if (!__builtin_isfinite(x)) return NOT_A_NUMBER;
    return sine(__builtin_fabs(x), __builtin_signbit(x) ? 2 : 0);
}

double weft_cos_double(double x) {
    return __builtin_isfinite(x) ? sine(__builtin_fabs(x), 1) : NOT_A_NUMBER;
}
