// Random draws of every kind that the package offers, for kernels and for arrays alike.
#include "draws.h"

#include <math.h>

const char *wp_draw_one(weft_random_key key, weft_random_kind kind, int64_t whole, double real,
                        double *out) {
    switch (kind) {
    case WEFT_RANDOM_BELOW:
        if (whole < 1 || whole > UINT32_MAX) return "a draw's bound must be from 1 to 2**32 - 1";
        *out = weft_random_below(key, (uint32_t)whole);
        break;
    case WEFT_RANDOM_BINOMIAL:
        if (whole < 0 || whole > UINT32_MAX) return "a draw's trials must be from 0 to 2**32 - 1";
        if (!(real >= 0 && real <= 1)) return "a draw's probability must be from 0 to 1";
        *out = weft_random_binomial(key, (uint32_t)whole, real);
        break;
    case WEFT_RANDOM_POISSON:
        if (!(real >= 0 && real <= WEFT_RANDOM_MAX_MEAN))
            return "a draw's mean must be from 0 to 1e15";
        *out = (double)weft_random_poisson(key, real);
        break;
    case WEFT_RANDOM_GAMMA:
        if (!(real > 0 && real < INFINITY)) return "a draw's shape must be positive and finite";
        *out = weft_random_gamma(key, real);
        break;
    case WEFT_RANDOM_NORMAL_DOUBLE: *out = weft_random_normal_double(key); break;
    case WEFT_RANDOM_EXPONENTIAL_DOUBLE: *out = weft_random_exponential_double(key); break;
    default: *out = weft_random_double(key);
    }
    return NULL;
}

const char *wp_draw_each(weft_random_key key, weft_random_kind kind, const uint64_t *entities,
                         const int64_t *wholes, const double *reals, size_t count, double *out) {
    const char *fault = NULL;
    for (size_t i = 0; i < count && !fault; i++) {
        key.entity = entities[i];
        fault = wp_draw_one(key, kind, wholes[i], reals[i], &out[i]);
    }
    return fault;
}
