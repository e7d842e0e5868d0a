// The elementary functions against the C library's in double precision.
#include "lanes.h"

#include <criterion/criterion.h>
#include <math.h>
#include <weft/math.h>

TestSuite(math, .timeout = 120);

// The bounds that weft/math.h states.
#define SINE_ULP 2.5
#define EXP_ULP 1.1
#define LOG_ULP 1.0
#define POW_ULP 0.51
#define ATAN2_ULP 3.0

enum { SAMPLES = 400000, STRIDE = 10007 };

/// NaN, infinities and zeros must be matched exactly, signs included.
static bool within(float got, double exact, double ulps) {
    if (isnan(exact)) return float_bits(got) == 0x7fc00000;
    if (exact == 0 || isinf((float)exact)) return float_bits(got) == float_bits((float)exact);
    int exponent = ilogb(exact) < -126 ? -126 : ilogb(exact);
    return !signbit(got) == !signbit(exact) && fabs(got - exact) <= ldexp(ulps, exponent - 23);
}

static void check(float (*ours)(float), double (*exact)(double), double ulps, float x) {
    if (!within(ours(x), exact(x), ulps))
        cr_assert_fail("%a gives %a, not %a", x, ours(x), exact(x));
}

static void sweep(float (*ours)(float), double (*exact)(double), double ulps) {
    for (uint64_t bits = 0; bits <= UINT32_MAX; bits += STRIDE)
        check(ours, exact, ulps, bits_float((uint32_t)bits));
    for (uint32_t i = 0; i < SAMPLES; i++) check(ours, exact, ulps, lane_input(i, 0));
}

static void check_pair(float (*ours)(float, float), double (*exact)(double, double), double ulps,
                       float a, float b) {
    // Widening quietens a signalling NaN, which C leaves unspecified, before libm sees it.
    double want = exact(isnan(a) ? NAN : a, isnan(b) ? NAN : b);
    if (!within(ours(a, b), want, ulps))
        cr_assert_fail("%a, %a gives %a, not %a", a, b, ours(a, b), want);
}

static void sweep_pairs(float (*ours)(float, float), double (*exact)(double, double), double ulps) {
    for (uint32_t group = 0; group < SAMPLES / LANES; group++) {
        float a[LANES], b[LANES];
        lane_pairs(group, a, b);
        for (int i = 0; i < LANES; i++) check_pair(ours, exact, ulps, a[i], b[i]);
    }
}

Test(math, sin_keeps_its_bound_over_all_floats) {
    sweep(weft_sin, sin, SINE_ULP);
}

Test(math, cos_keeps_its_bound_over_all_floats) {
    sweep(weft_cos, cos, SINE_ULP);
}

Test(math, exp_keeps_its_bound_over_all_floats) {
    sweep(weft_exp, exp, EXP_ULP);
}

Test(math, log_keeps_its_bound_over_all_floats) {
    sweep(weft_log, log, LOG_ULP);
}

Test(math, pow_keeps_its_bound_and_the_special_cases_of_c) {
    sweep_pairs(weft_pow, pow, POW_ULP);
}

Test(math, atan2_keeps_its_bound_and_the_special_cases_of_c) {
    sweep_pairs(weft_atan2, atan2, ATAN2_ULP);
}

Test(math, sin_and_cos_stay_precise_at_their_zeros_and_within_one_at_their_crests) {
    for (int quarter = 1; quarter < 8000; quarter++) {
        uint32_t centre = float_bits((float)(quarter * M_PI_2));
        for (uint32_t bits = centre - 20; bits <= centre + 20; bits++) {
            float x = bits_float(bits);
            check(weft_sin, sin, SINE_ULP, x);
            check(weft_cos, cos, SINE_ULP, x);
            if (fabsf(weft_sin(x)) > 1 || fabsf(weft_cos(x)) > 1) cr_assert_fail("at %a", x);
        }
    }
}

Test(math, pow_stays_precise_where_a_huge_exponent_magnifies_the_logarithm) {
    for (uint32_t i = 0; i < SAMPLES; i++) {
        float x = 0.6f + weft_random_uniform((weft_random_key){.entity = i});
        double power = weft_random_uniform((weft_random_key){.entity = i, .stream = 1}) * 290 - 155;
        check_pair(weft_pow, pow, POW_ULP, x, (float)(power / log2((double)x)));
    }
}

Test(math, familiar_values_are_exact) {
    cr_expect_eq(weft_cos(0), 1);
    cr_expect_eq(weft_sin((float)M_PI_2), 1);
    cr_expect_eq(weft_cos((float)M_PI), -1);
    cr_expect_eq(weft_exp(0), 1);
    cr_expect_eq(weft_atan2(1, 1), (float)M_PI_4);
    cr_expect_eq(weft_atan2(0, -1), (float)M_PI);
    for (int n = -256; n <= 256; n++) {
        cr_expect_eq(weft_pow((float)n, 3), (float)(n * n * n));
        cr_expect_eq(weft_pow((float)(n * n), 0.5f), fabsf((float)n));
    }
}
