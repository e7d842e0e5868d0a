// Random draws and the functions for doubles, given parameters that make no sense.
#include "support/hooks.h"

#include <criterion/criterion.h>
#include <float.h>
#include <math.h>
#include <weft/math.h>
#include <weft/random.h>

TestSuite(draws, .timeout = 60);

static const double extremes[] = {NAN, INFINITY, -INFINITY, DBL_MAX, -DBL_MAX,
                                  -1,  0,        0x1p-1074, 1,       2};
enum { EXTREMES = sizeof extremes / sizeof *extremes };
static const weft_random_key key = {.seed = 5};

Test(draws, functions_of_doubles_take_every_number) {
    for (int i = 0; i < EXTREMES; i++) {
        double x = extremes[i];
        cr_expect(isfinite(x) ? fabs(weft_sin_double(x)) <= 1 : isnan(weft_sin_double(x)));
        cr_expect(isfinite(x) ? fabs(weft_cos_double(x)) <= 1 : isnan(weft_cos_double(x)));
        cr_expect(isnan(x) ? isnan(weft_exp_double(x)) : weft_exp_double(x) >= 0);
        cr_expect(!isnan(weft_log_double(x)) == (x >= 0));
        for (int k = 0; k < EXTREMES; k++)
            cr_expect(!isnan(weft_pow_double(x, extremes[k])) == !isnan(pow(x, extremes[k])));
    }
}

Test(draws, a_single_draw_gives_the_documented_value_for_every_parameter) {
    for (int i = 0; i < EXTREMES; i++) {
        double x = extremes[i];
        cr_expect_eq(weft_random_bernoulli(key, x), x >= 1);
        cr_expect_eq(weft_random_binomial(key, 7, x), x >= 1 ? 7 : 0);
        cr_expect_eq(weft_random_binomial(key, 0, x), 0);
        if (x != 1 && x != 2) cr_expect_eq(weft_random_poisson(key, x), x > 2 ? UINT64_MAX : 0);
        double gamma = weft_random_gamma(key, x);
        cr_expect(x > 0 && isfinite(x) ? gamma >= 0 && isfinite(gamma) : isnan(gamma));
    }
    cr_expect(isnan(weft_random_shape_(1, (weft_random_kind)99, 1, 1)));
    cr_expect(isfinite(weft_random_shape_float_(1, (weft_random_kind)99)));
}

Test(draws, a_choice_among_senseless_weights_chooses_nothing) {
    const double weights[][2] = {{0, 0}, {2, -1}, {NAN, 1}, {1, INFINITY}, {DBL_MAX, DBL_MAX}};
    for (size_t i = 0; i < sizeof weights / sizeof *weights; i++)
        cr_expect_eq(weft_random_choice(key, weights[i], 2), WEFT_RANDOM_NONE);
    cr_expect_eq(weft_random_choice_(1, NULL, 2), WEFT_RANDOM_NONE);
    cr_expect_eq(weft_random_choice(key, weights[1], 0), WEFT_RANDOM_NONE);
    cr_expect_eq(weft_random_choice_cumulative(key, NULL, 2), WEFT_RANDOM_NONE);
    cr_expect_eq(weft_random_choice_cumulative(key, weights[1], 0), WEFT_RANDOM_NONE);
    cr_expect_eq(weft_random_choice_cumulative(key, weights[0], 2), WEFT_RANDOM_NONE);
    cr_expect_eq(weft_random_choice_cumulative(key, weights[3], 2), WEFT_RANDOM_NONE);
    cr_expect_lt(weft_random_choice_cumulative(key, weights[2], 2), 2);
}

Test(draws, a_shuffle_of_no_array_is_refused) {
    cr_expect(!weft_random_shuffle_(1, NULL, 3, 4));
    cr_expect(weft_random_shuffle(key, NULL, 0, 4));
}

Test(draws, a_senseless_column_is_refused_and_writes_nothing) {
    uint64_t out = 7;
    const weft_entity entity = {1};
    const struct {
        weft_random_column_desc desc;
        const char *text;
    } cases[] = {{{(weft_random_kind)99}, "a kind"},
                 {{.entities = &entity, .keys = &entity.id}, "not both"},
                 {{WEFT_RANDOM_BELOW}, "bound"},
                 {{WEFT_RANDOM_BERNOULLI, .probability = NAN}, "probability"},
                 {{WEFT_RANDOM_BERNOULLI_MASK, .probability = -1}, "probability"},
                 {{WEFT_RANDOM_BINOMIAL, .probability = 1.5}, "probability"},
                 {{WEFT_RANDOM_POISSON, .mean = 2e15}, "mean"},
                 {{WEFT_RANDOM_GAMMA}, "shape"}};
    test_log log = {0};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        weft_random_column_desc desc = cases[i].desc;
        desc.count = 1;
        desc.logger = test_log_logger(&log);
        cr_expect_eq(weft_random_column(&desc, &out, sizeof out), WEFT_ERROR_ARGUMENT);
        cr_expect(test_log_take(&log, WEFT_ERROR_ARGUMENT, cases[i].text));
    }
    weft_random_column_desc floats = {.count = 1, .logger = test_log_logger(&log)};
    cr_expect_eq(weft_random_column(&floats, &out, sizeof out), WEFT_ERROR_TYPE);
    cr_expect(test_log_take(&log, WEFT_ERROR_TYPE, "8 bytes"));
    cr_expect_eq(weft_random_column(&floats, NULL, sizeof(float)), WEFT_ERROR_ARGUMENT);
    cr_expect_eq(weft_random_column(NULL, &out, sizeof out), WEFT_ERROR_ARGUMENT);
    floats.count = 0;
    cr_expect_eq(weft_random_column(&floats, NULL, sizeof(float)), WEFT_OK);
    cr_expect_eq(out, 7);
}
