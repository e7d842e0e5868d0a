// The elementary functions for doubles against the C library's for long doubles.
#include <criterion/criterion.h>
#include <float.h>
#include <math.h>
#include <string.h>
#include <weft/math.h>
#include <weft/random.h>

static void need_wider_reference(void) {
    if (LDBL_MANT_DIG < 64) cr_skip_test("long double is no wider than double here");
}

TestSuite(math_double, .timeout = 120, .init = need_wider_reference);

enum { SAMPLES = 200000 };

static const double edges[] = {
    0,
    0x1p-1074,
    0x1.8p-1030,
    DBL_MIN,
    1e-20,
    0.5,
    0x1.fffffffffffffp-1,
    1,
    0x1.0000000000001p0,
    M_PI_4,
    M_SQRT2,
    M_PI_2,
    2,
    3,
    M_PI,
    709.782712893384,
    709.7827128933841,
    745.13,
    746,
    0x1p20,
    0x1.0000000000001p20,
    0x1p52 - 0.5,
    0x1p52 + 1,
    0x1p53,
    0x1p63,
    0x1p65,
    1e22,
    0x1.6ac5b262ca1ffp+849, // The nearest that any double comes to a multiple of pi/2.
    DBL_MAX,
    INFINITY,
    NAN};
enum { EDGES = 2 * sizeof edges / sizeof *edges };

static double edge(uint32_t i) {
    return i % 2 ? -edges[i / 2] : edges[i / 2];
}

static double between(uint32_t i, uint32_t stream, double low, double high) {
    return low +
           (high - low) * weft_random_double((weft_random_key){.entity = i, .stream = stream});
}

/// The edge cases, and then in turn any bits at all and everyday sizes.
static double input(uint32_t i) {
    if (i < EDGES) return edge(i);
    uint64_t bits = weft_random_bits((weft_random_key){.entity = i});
    double any;
    memcpy(&any, &bits, sizeof any);
    const double ranges[] = {2, 8, 750, 2e6};
    return i % 5 == 4 ? any : between(i, 1, -ranges[i % 5], ranges[i % 5]);
}

/// The 1 ulp that weft/math.h states. NaN, infinities and zeros must be matched, signs included.
static bool within_bound(double got, long double exact) {
    if (isnan(exact)) return isnan(got) && !signbit(got);
    if (!signbit(got) != !signbit(exact)) return false;
    if (exact == 0 || isinf((double)exact)) return got == (double)exact;
    int exponent = ilogbl(exact) < -1022 ? -1022 : ilogbl(exact);
    return fabsl(got - exact) <= ldexpl(1, exponent - 52);
}

static void check(double (*ours)(double), long double (*exact)(long double), double x) {
    if (!within_bound(ours(x), exact(x)))
        cr_assert_fail("%a gives %a, not %La", x, ours(x), exact(x));
}

static void check_pow(double x, double y) {
    // glibc 2.36's powl(-INFINITY, -0x1p63) is infinite, where C asks for zero.
    long double exact = isinf(x) ? pow(x, y) : powl(x, y);
    if (!within_bound(weft_pow_double(x, y), exact))
        cr_assert_fail("%a, %a gives %a, not %La", x, y, weft_pow_double(x, y), exact);
}

Test(math_double, exp_and_log_keep_their_bound) {
    for (uint32_t i = 0; i < SAMPLES; i++) {
        check(weft_exp_double, expl, input(i));
        check(weft_log_double, logl, input(i));
        check(weft_log_double, logl, 1 + ldexp(between(i, 2, -1, 1), -(int)(i % 50)));
    }
}

Test(math_double, sin_and_cos_keep_their_bound_even_beside_their_zeros) {
    for (uint32_t i = 0; i < SAMPLES; i++) {
        const double angles[] = {input(i), (double)(7 * i * acosl(0))};
        for (size_t k = 0; k < 2; k++) {
            check(weft_sin_double, sinl, angles[k]);
            check(weft_cos_double, cosl, angles[k]);
        }
    }
}

Test(math_double, pow_keeps_its_bound_up_to_overflow_and_underflow) {
    for (uint32_t i = 0; i < EDGES * EDGES; i++) check_pow(edge(i / EDGES), edge(i % EDGES));
    for (uint32_t i = EDGES; i < SAMPLES; i++) {
        double x = input(i);
        check_pow(fabs(x), between(i, 2, -750, 712) / log(fabs(x)));
        check_pow(x, floor(between(i, 3, -20, 20)));
    }
}

Test(math_double, pow_is_exact_where_the_result_is_a_double) {
    for (uint64_t base = 2; base < 2000; base++) {
        cr_assert_eq(weft_pow_double((double)(base * base), 0.5), (double)base);
        uint64_t power = base;
        for (int exponent = 1; power < UINT64_C(1) << 53; exponent++, power *= base)
            if (weft_pow_double((double)base, exponent) != (double)power)
                cr_assert_fail("%d to the %d", (int)base, exponent);
    }
    for (int exponent = -1074; exponent < 1024; exponent++)
        cr_assert_eq(weft_pow_double(2, exponent), ldexp(1, exponent));
}
