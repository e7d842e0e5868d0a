// The draws that are made in double precision: normal, exponential, gamma, binomial and Poisson.
// They use Weft's own elementary functions, so even which tries are rejected is the same
// everywhere.
#include "draws.h"

#include <math.h>
#include <weft/math.h>

#define TURN 6.283185307179586

/// Below this mean a count is found by adding up probabilities. The rejection methods' constants
/// hold from here on.
#define LEAST_REJECTION_MEAN 10

/// Above 0 and at most 1, with 63 bits where it is small.
static double positive_uniform(uint64_t bits) {
    return (double)(int64_t)(bits >> 1 | 1) * 0x1p-63;
}

static double exponential(uint64_t bits) {
    return fabs(weft_log_double(positive_uniform(bits)));
}

/// The Box-Muller transform.
static double normal(draw_sequence *sequence) {
    double radius = sqrt(2 * exponential(draw_next(sequence)));
    return radius * weft_cos_double(TURN * weft_random_to_double_(draw_next(sequence)));
}

/// ln(1 + x), with its precision kept for a small x: the quotient undoes the rounding of the sum.
static double log_one_plus(double x) {
    double sum = 1 + x;
    return sum == 1 ? x : weft_log_double(sum) * (x / (sum - 1));
}

/// Marsaglia and Tsang's method (2000).
static double gamma_draw(draw_sequence *sequence, double shape) {
    if (!(shape > 0 && shape < INFINITY)) return NAN;
    double factor = 1;
    if (shape < 1) {
        factor = weft_exp_double(-exponential(draw_next(sequence)) / shape);
        shape += 1;
    }
    double d = shape - 1.0 / 3, c = 1 / (3 * sqrt(d));
    for (;;) {
        double x = normal(sequence), t = c * x, u = positive_uniform(draw_next(sequence));
        if (t <= -1) continue;
        double growth = t * (3 + t * (3 + t)); // (1 + t)^3 - 1
        if (u < 1 - 0.0331 * (x * x) * (x * x) ||
            weft_log_double(u) < 0.5 * x * x + d * (3 * log_one_plus(t) - growth))
            return d * ((1 + t) * (1 + t) * (1 + t)) * factor;
    }
}

/// ln k! less Stirling's formula for it, for a whole k of 1 or more.
static double stirling_error(double k) {
    static const double exact[] = {
        0.08106146679532726,  0.0413406959554093,    0.02767792568499834,  0.020790672103765093,
        0.016644691189821193, 0.013876128823070748,  0.01189670994589177,  0.010411265261972096,
        0.009255462182712733, 0.00833056343336287,   0.007573675487951841, 0.00694284010720953,
        0.006408994188004207, 0.0059513701127588475, 0.005554733551962801};
    if (k <= 15) return exact[(size_t)k - 1];
    double r = 1 / k, r2 = r * r;
    return r * (1.0 / 12 - r2 * (1.0 / 360 - r2 * (1.0 / 1260 - r2 * (1.0 / 1680))));
}

/// The logarithm of the Poisson probability of k. The usual k ln mean - mean - ln k! would lose
/// every digit at a large mean, so this takes the large terms together, after Loader (2000).
static double log_poisson(double k, double mean) {
    if (k == 0) return -mean;
    double deviance = k * log_one_plus((k - mean) / mean) - (k - mean);
    return -deviance - stirling_error(k) - 0.5 * weft_log_double(TURN * k);
}

/// Hormann's transformed rejection (1993), which serves both counts. A try maps u in (-1/2, 1/2)
/// to a count by a curve that is near the inverse of the distribution.
typedef struct hat {
    double a, b, centre;
    double sure; ///< A try away from the edges with v up to this is accepted untested.
} hat;

typedef struct attempt {
    double count;  ///< Whole, and possibly out of range.
    double height; ///< Accept if this, times the hat's scale, is at most the count's probability.
    bool sure;
} attempt;

static inline attempt try_hat(draw_sequence *sequence, hat h) {
    // An odd multiple of 2^-53, so that the distance from the edge is never zero.
    double u = weft_random_to_double_(draw_next(sequence) | 1 << 11) - 0.5, edge = 0.5 - fabs(u);
    double v = positive_uniform(draw_next(sequence));
    // The centre's whole part is added last, so that a large one does not blunt the rounding.
    double whole = floor(h.centre);
    return (attempt){whole + floor((2 * h.a / edge + h.b) * u + (h.centre - whole)),
                     v / (h.a / (edge * edge) + h.b), edge >= 0.07 && v <= h.sure};
}

/// Takes the probabilities of 0, 1, 2 ... from a uniform draw until it runs out. That of k is that
/// of k - 1 times `rise / k - fall`. A draw that rounding leaves beyond the last is made again.
static double invert(draw_sequence *sequence, double u, double none, double rise, double fall,
                     double most) {
    for (;;) {
        double chance = none;
        for (uint32_t k = 0; k <= most && chance > 0; k++) {
            if (u < chance) return k;
            u -= chance;
            chance *= rise / (k + 1) - fall;
        }
        u = weft_random_to_double_(draw_next(sequence));
    }
}

static double poisson(draw_sequence *sequence, double mean) {
    if (!(mean > 0 && mean <= WEFT_RANDOM_MAX_MEAN)) return 0;
    if (mean < LEAST_REJECTION_MEAN) {
        double u = weft_random_to_double_(sequence->state);
        if (u < 1 - mean) return 0; // The probability of 0 is at least that.
        return invert(sequence, u, weft_exp_double(-mean), mean, 0, INFINITY);
    }
    double b = 0.931 + 2.53 * sqrt(mean);
    hat h = {0.02483 * b - 0.059, b, mean + 0.43, 0.9277 - 3.6224 / (b - 2)};
    for (;;) {
        attempt t = try_hat(sequence, h);
        if (t.count < 0) continue;
        if (t.sure ||
            weft_log_double(t.height * (1.1239 + 1.1328 / (b - 3.4))) <= log_poisson(t.count, mean))
            return t.count;
    }
}

/// For p up to 1/2.
static double binomial_low(draw_sequence *sequence, double n, double p) {
    double mean = n * p, q = 1 - p;
    if (mean < LEAST_REJECTION_MEAN) {
        double u = weft_random_to_double_(sequence->state);
        if (u < 1 - mean) return 0; // The probability of 0 is at least that.
        return invert(sequence, u, weft_exp_double(n * log_one_plus(-p)), (n + 1) * p / q, p / q,
                      n);
    }
    double deviation = sqrt(mean * q), b = 1.15 + 2.53 * deviation;
    hat h = {0.0248 * b + 0.01 * p - 0.0873, b, mean + 0.5, 0.92 - 4.2 / b};
    for (;;) {
        attempt t = try_hat(sequence, h);
        if (t.count < 0 || t.count > n) continue;
        if (t.sure) return t.count;
        // A binomial probability is in proportion to the product of two Poisson ones. The hat's
        // scale is relative to the probability of the mode.
        double mode = floor((n + 1) * p);
        double ratio = log_poisson(t.count, mean) + log_poisson(n - t.count, n * q) -
                       log_poisson(mode, mean) - log_poisson(n - mode, n * q);
        if (weft_log_double(t.height * (2.83 + 5.1 / b) * deviation) <= ratio) return t.count;
    }
}

static double binomial(draw_sequence *sequence, double n, double p) {
    if (!(p > 0)) return 0;
    if (p >= 1) return n;
    return p <= 0.5 ? binomial_low(sequence, n, p) : n - binomial_low(sequence, n, 1 - p);
}

double weft_random_shape_(uint64_t bits, weft_random_kind kind, double parameter, uint32_t trials) {
    draw_sequence sequence = {bits};
    switch (kind) {
    case WEFT_RANDOM_NORMAL_DOUBLE: return normal(&sequence);
    case WEFT_RANDOM_EXPONENTIAL_DOUBLE: return exponential(bits);
    case WEFT_RANDOM_BINOMIAL: return binomial(&sequence, trials, parameter);
    case WEFT_RANDOM_POISSON: return poisson(&sequence, parameter);
    case WEFT_RANDOM_GAMMA: return gamma_draw(&sequence, parameter);
    default: return NAN;
    }
}
