// The random draws against their distributions. Every bound is five standard deviations or more.
#include <criterion/criterion.h>
#include <math.h>
#include <weft/random.h>
#include <xxhash.h>

TestSuite(random, .timeout = 120);

enum { DRAWS = 200000, BINS = 64, KEY_FIELDS = 4 };

/// Whether counts fit equal shares: chi-squared with 63 degrees of freedom exceeds 140 by chance
/// once in ten million times.
static bool even(const uint32_t count[BINS]) {
    double share = (double)DRAWS / BINS, chi = 0;
    for (int i = 0; i < BINS; i++) chi += (count[i] - share) * (count[i] - share) / share;
    return chi < 140;
}

static weft_random_key key_with(int field, uint32_t value) {
    uint64_t fields[KEY_FIELDS] = {0};
    fields[field] = value;
    return (weft_random_key){fields[0], fields[1], fields[2], (uint32_t)fields[3]};
}

static double uniform_quantile(weft_random_key key) {
    return weft_random_uniform(key);
}

static double normal_quantile(weft_random_key key) {
    return erfc(-weft_random_normal(key) / M_SQRT2) / 2;
}

static double exponential_quantile(weft_random_key key) {
    return -expm1(-(double)weft_random_exponential(key));
}

static void expect_even(double (*quantile)(weft_random_key)) {
    for (int field = 0; field < KEY_FIELDS; field++) {
        uint32_t count[BINS] = {0};
        for (uint32_t i = 0; i < DRAWS; i++) {
            double q = quantile(key_with(field, i));
            if (!(q >= 0 && q < 1)) cr_assert_fail("draw %u has the quantile %g", i, q);
            count[(int)(q * BINS)]++;
        }
        cr_expect(even(count), "along field %d", field);
    }
}

Test(random, uniform_draws_fill_the_unit_interval_evenly) {
    expect_even(uniform_quantile);
}

Test(random, normal_draws_follow_the_normal_distribution) {
    expect_even(normal_quantile);
}

Test(random, exponential_draws_follow_the_exponential_distribution) {
    expect_even(exponential_quantile);
}

static double double_quantile(weft_random_key key) {
    return weft_random_double(key);
}

/// What is left of a double when a float's bits are taken away.
static double low_bits_quantile(weft_random_key key) {
    return fmod(weft_random_double(key) * 0x1p47, 1);
}

static double normal_double_quantile(weft_random_key key) {
    return erfc(-weft_random_normal_double(key) / M_SQRT2) / 2;
}

static double exponential_double_quantile(weft_random_key key) {
    return -expm1(-weft_random_exponential_double(key));
}

Test(random, doubles_follow_their_distributions_down_to_the_last_bits) {
    expect_even(double_quantile);
    expect_even(low_bits_quantile);
    expect_even(normal_double_quantile);
    expect_even(exponential_double_quantile);
}

Test(random, inline_and_exported_draws_are_the_xxh64_of_the_key) {
    for (uint64_t i = 0, x = 1; i < 1000; i++) {
        weft_random_key key = {x, ~x * 3, x * 5, (uint32_t)(x >> 7)};
        const uint64_t words[] = {key.step, key.entity, key.stream};
        x = XXH64(words, sizeof words, key.seed);
        cr_assert(weft_random_bits(key) == x && (weft_random_bits)(key) == x);
        cr_assert_eq((weft_random_uniform)(key), (float)(x >> 40) / 0x1p24f);
        cr_assert_eq((weft_random_below)(key, 3u << 30), weft_random_below(key, 3u << 30));
        cr_assert_eq((weft_random_normal)(key), weft_random_normal(key));
        cr_assert_eq((weft_random_exponential)(key), weft_random_exponential(key));
    }
}

Test(random, neighbouring_keys_are_independent) {
    for (int field = 0; field < KEY_FIELDS; field++) {
        uint32_t pairs[BINS] = {0};
        for (uint32_t i = 0; i < DRAWS; i++)
            pairs[weft_random_below(key_with(field, 2 * i), 8) * 8 +
                  weft_random_below(key_with(field, 2 * i + 1), 8)]++;
        cr_expect(even(pairs), "along field %d", field);
    }
}

Test(random, every_bit_of_the_key_flips_half_of_the_result) {
    enum { KEYS = 256 };
    for (int bit = 0; bit < 3 * 64 + 32; bit++) {
        int flips = 0;
        for (uint32_t i = 0; i < KEYS; i++) {
            uint64_t fields[KEY_FIELDS] = {i, 3 * i, 5 * i, 7 * i};
            uint64_t before = weft_random_bits((weft_random_key){i, 3 * i, 5 * i, 7 * i});
            fields[bit / 64] ^= UINT64_C(1) << bit % 64;
            weft_random_key key = {fields[0], fields[1], fields[2], (uint32_t)fields[3]};
            flips += __builtin_popcountll(before ^ weft_random_bits(key));
        }
        cr_expect_float_eq((double)flips / KEYS, 32, 1.5, "bit %d", bit);
    }
}

Test(random, a_bound_that_does_not_divide_the_range_has_no_bias) {
    // Scaling alone would make half the draws multiples of 3, and a remainder would put half of
    // them in the first third.
    const uint32_t bound = UINT32_C(3) << 30;
    uint32_t multiples = 0, low = 0;
    for (uint32_t i = 0; i < DRAWS; i++) {
        uint32_t value = weft_random_below((weft_random_key){.entity = i}, bound);
        if (value >= bound) cr_assert_fail("draw %u is %u", i, value);
        multiples += value % 3 == 0;
        low += value < bound / 3;
    }
    cr_expect_float_eq((double)multiples / DRAWS, 1.0 / 3, 0.006);
    cr_expect_float_eq((double)low / DRAWS, 1.0 / 3, 0.006);
}

Test(random, bounds_of_zero_and_one_give_zero) {
    cr_expect_eq(weft_random_below((weft_random_key){.seed = 1}, 0), 0);
    cr_expect_eq(weft_random_below((weft_random_key){.seed = 1}, 1), 0);
}

#ifdef __x86_64__
__attribute__((target("arch=haswell"))) static uint64_t bits_on_haswell(weft_random_key key) {
    return weft_random_bits(key);
}

Test(random, a_function_for_another_processor_can_draw) {
    weft_random_key key = {1, 2, 3, 4};
    if (weft_isa_resolve(WEFT_ISA_AVX2) != WEFT_ISA_AVX2) cr_skip("no AVX2");
    cr_assert_eq(bits_on_haswell(key), (weft_random_bits)(key));
}
#endif
