// weft-bench-random: the cost of a draw, singly and by the column, and of the functions for
// doubles. Each run draws for a chunk of entities at many steps, as a system does.
#include "harness/harness.h"

#include <math.h>
#include <stdlib.h>
#include <weft/math.h>
#include <weft/random.h>
#include <weft/types.h>

enum { ROWS = WEFT_CHUNK_ROWS, STEPS = 200, WEIGHTS = 8 };

typedef struct scene {
    weft_entity entities[ROWS];
    union {
        float floats[ROWS];
        double doubles[ROWS];
        uint32_t words[ROWS];
        uint64_t longs[ROWS];
        bool bools[ROWS];
    };
    double weights[WEIGHTS], inputs[ROWS];
    uint64_t seed, step;
    uint32_t bound;
    double probability;
} scene;

static void *setup(const bench_case *spec) {
    scene *s = calloc(1, sizeof *s);
    if (!s) return NULL;
    s->seed = spec->n;
    s->bound = 1000;
    s->probability = 0.01;
    for (uint32_t i = 0; i < ROWS; i++) {
        s->entities[i].id = UINT64_C(1) << 32 | i;
        s->inputs[i] = 0.01 + 10 * (double)weft_random_uniform((weft_random_key){.entity = i});
    }
    for (uint32_t i = 0; i < WEIGHTS; i++) s->weights[i] = i + 1;
    return s;
}

static uint64_t checksum(void *state) {
    const scene *s = state;
    uint64_t sum = 0;
    for (size_t i = 0; i < ROWS; i++) sum = sum * 31 + s->longs[i];
    return sum;
}

/// Keeps the compiler from leaving out all steps but the last.
static inline void publish(scene *s) {
    __asm__ volatile("" : : "r"(s) : "memory");
    s->step++;
}

/// Defines a run that stores `value`, an expression of `key`, `s` and the row `i`, for each row.
#define EACH_ROW(name, column, value)                                                              \
    static void name(void *state) {                                                                \
        scene *s = state;                                                                          \
        for (int step = 0; step < STEPS; step++, publish(s))                                       \
            for (size_t i = 0; i < ROWS; i++) {                                                    \
                weft_random_key key = {s->seed, s->step, s->entities[i].id, 1};                    \
                (void)key;                                                                         \
                s->column[i] = (value);                                                            \
            }                                                                                      \
    }
#define TRIAL(name, run)                                                                           \
    { name, setup, NULL, run, checksum, free }

EACH_ROW(bits, longs, weft_random_bits(key))
EACH_ROW(uniform, floats, weft_random_uniform(key))
EACH_ROW(below, words, weft_random_below(key, s->bound))
EACH_ROW(normal, floats, weft_random_normal(key))
EACH_ROW(exponential, floats, weft_random_exponential(key))

#ifndef BENCH_RELEASED
EACH_ROW(bernoulli, bools, weft_random_bernoulli(key, s->probability))
EACH_ROW(uniform_double, doubles, weft_random_double(key))
EACH_ROW(normal_double, doubles, weft_random_normal_double(key))
EACH_ROW(binomial_small, words, weft_random_binomial(key, 20, 0.1))
EACH_ROW(binomial_large, words, weft_random_binomial(key, 10000, 0.3))
EACH_ROW(poisson_small, longs, weft_random_poisson(key, 2))
EACH_ROW(poisson_large, longs, weft_random_poisson(key, 1000))
EACH_ROW(gamma_draw, doubles, weft_random_gamma(key, 2.5))
EACH_ROW(choice, words, weft_random_choice(key, s->weights, WEIGHTS))

static void shuffle(void *state) {
    scene *s = state;
    for (uint32_t i = 0; i < ROWS; i++) s->words[i] = i;
    for (int step = 0; step < STEPS; step++, publish(s))
        weft_random_shuffle((weft_random_key){s->seed, s->step}, s->words, ROWS, sizeof *s->words);
}

static void columns(scene *s, weft_random_kind kind, size_t size, weft_isa isa) {
    for (int step = 0; step < STEPS; step++, publish(s))
        weft_random_column(&(weft_random_column_desc){kind,
                                                      {s->seed, s->step, .stream = 1},
                                                      s->entities,
                                                      .count = ROWS,
                                                      .bound = s->bound,
                                                      .probability = s->probability,
                                                      .isa = isa},
                           s->longs, size);
}

#define COLUMN(name, kind, type)                                                                   \
    static void name(void *state) {                                                                \
        columns(state, kind, sizeof(type), WEFT_ISA_AUTO);                                         \
    }                                                                                              \
    static void name##_avx2(void *state) {                                                         \
        columns(state, kind, sizeof(type), WEFT_ISA_AVX2);                                         \
    }

COLUMN(uniform_column, WEFT_RANDOM_UNIFORM, float)
COLUMN(below_column, WEFT_RANDOM_BELOW, uint32_t)
COLUMN(bernoulli_column, WEFT_RANDOM_BERNOULLI, bool)
COLUMN(double_column, WEFT_RANDOM_DOUBLE, double)
COLUMN(normal_column, WEFT_RANDOM_NORMAL, float)
COLUMN(exponential_column, WEFT_RANDOM_EXPONENTIAL, float)

#define COLUMN_TRIALS(suffix)                                                                      \
    TRIAL("uniform_column", uniform_column##suffix), TRIAL("below_column", below_column##suffix),  \
        TRIAL("bernoulli_column", bernoulli_column##suffix),                                       \
        TRIAL("double_column", double_column##suffix),                                             \
        TRIAL("normal_column", normal_column##suffix),                                             \
        TRIAL("exponential_column", exponential_column##suffix)

/// The subjects round differently, so this keeps the first six digits of a sum.
static uint64_t rough_checksum(void *state) {
    const scene *s = state;
    double sum = 0;
    for (size_t i = 0; i < ROWS; i++) sum += fabs(s->doubles[i]);
    return (uint64_t)(1e6 * log(sum));
}

#define FUNCTION(name, ...)                                                                        \
    EACH_ROW(own_##name, doubles, weft_##name##_double(__VA_ARGS__))                               \
    EACH_ROW(libm_##name, doubles, name(__VA_ARGS__))

FUNCTION(exp, s->inputs[i])
FUNCTION(log, s->inputs[i])
FUNCTION(sin, s->inputs[i])
FUNCTION(pow, s->inputs[i], s->inputs[ROWS - 1 - i])

#define FUNCTION_TRIAL(prefix, name)                                                               \
    { #name "_double", setup, NULL, prefix##name, rough_checksum, free }
#define FUNCTION_TRIALS(prefix)                                                                    \
    FUNCTION_TRIAL(prefix, exp), FUNCTION_TRIAL(prefix, log), FUNCTION_TRIAL(prefix, sin),         \
        FUNCTION_TRIAL(prefix, pow)

static const bench_trial avx2_trials[] = {COLUMN_TRIALS(_avx2)};
static const bench_trial libm_trials[] = {FUNCTION_TRIALS(libm_)};
#endif

static const bench_trial weft_trials[] = {
    TRIAL("bits", bits),
    TRIAL("uniform", uniform),
    TRIAL("below", below),
    TRIAL("normal", normal),
    TRIAL("exponential", exponential),
#ifndef BENCH_RELEASED
    TRIAL("bernoulli", bernoulli),
    TRIAL("double", uniform_double),
    TRIAL("normal_double", normal_double),
    TRIAL("binomial_small", binomial_small),
    TRIAL("binomial_large", binomial_large),
    TRIAL("poisson_small", poisson_small),
    TRIAL("poisson_large", poisson_large),
    TRIAL("gamma", gamma_draw),
    TRIAL("choice", choice),
    TRIAL("shuffle", shuffle),
    COLUMN_TRIALS(),
    FUNCTION_TRIALS(own_),
#endif
};

#define DRAWS .n = ROWS, .units = (double)ROWS * STEPS
#define AT_MOST(ns) .targets = {{NULL, .at_most = (ns)}}

static const bench_case cases[] = {
    {"bits", DRAWS, AT_MOST(4)},
    {"uniform", DRAWS, AT_MOST(4)},
    {"below", DRAWS, AT_MOST(4)},
    {"normal", DRAWS},
    {"exponential", DRAWS},
#ifndef BENCH_RELEASED
    {"bernoulli", DRAWS, AT_MOST(4)},
    {"double", DRAWS, AT_MOST(4)},
    {"uniform_column", DRAWS, AT_MOST(2)},
    {"below_column", DRAWS, AT_MOST(2)},
    {"bernoulli_column", DRAWS, AT_MOST(2)},
    {"double_column", DRAWS, AT_MOST(2)},
    {"normal_column", DRAWS, AT_MOST(2)},
    {"exponential_column", DRAWS, AT_MOST(2)},
    {"normal_double", DRAWS},
    {"binomial_small", DRAWS},
    {"binomial_large", DRAWS},
    {"poisson_small", DRAWS},
    {"poisson_large", DRAWS},
    {"gamma", DRAWS},
    {"choice", DRAWS},
    {"shuffle", DRAWS},
    {"exp_double", DRAWS},
    {"log_double", DRAWS},
    {"sin_double", DRAWS},
    {"pow_double", DRAWS},
#endif
};

#define LIST(array) (array), sizeof(array) / sizeof *(array)

int main(int argc, char **argv) {
    const bench_subject subjects[] = {
        {"weft", LIST(weft_trials)},
#ifndef BENCH_RELEASED
        {"avx2", LIST(avx2_trials)},
        {"libm", LIST(libm_trials)},
#endif
    };
    return bench_main(&(bench_suite){LIST(cases), LIST(subjects)}, argc, argv);
}
