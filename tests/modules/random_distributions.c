// Bernoulli, binomial, Poisson and gamma draws, choices and shuffles, against their distributions.
#include <criterion/criterion.h>
#include <math.h>
#include <string.h>
#include <weft/random.h>

TestSuite(distributions, .timeout = 120);

enum { DRAWS = 200000, BINS = 128 };

static weft_random_key key_of(uint32_t i) {
    return (weft_random_key){.seed = 11, .entity = i};
}

/// Pearson's test, with neighbouring bins pooled until they expect 20. The bound is Wilson and
/// Hilferty's for five standard deviations.
static bool fits(const uint32_t *seen, const double *chance, size_t bins) {
    double chi = 0, freedom = -1, observed = 0, expected = 0, left = DRAWS;
    for (size_t i = 0; i < bins; i++) {
        observed += seen[i];
        expected += chance[i] * DRAWS;
        left -= chance[i] * DRAWS;
        if (i + 1 < bins && (expected < 20 || left < 20)) continue;
        chi += (observed - expected) * (observed - expected) / expected;
        freedom++;
        observed = expected = 0;
    }
    cr_assert(freedom >= 1 && fabs(left) < 1e-3 * DRAWS, "the expected shares are no distribution");
    return chi < freedom * pow(1 - 2 / (9 * freedom) + 5 * sqrt(2 / (9 * freedom)), 3);
}

/// A binomial distribution, or with no trials a Poisson one whose mean is `parameter`.
static long double chance_of(uint32_t trials, long double parameter, long double k) {
    if (trials == 0) return expl(k * logl(parameter) - parameter - lgammal(k + 1));
    return expl(lgammal(trials + 1.0L) - lgammal(k + 1) - lgammal(trials - k + 1) +
                k * logl(parameter) + (trials - k) * log1pl(-parameter));
}

static void expect_counts(uint32_t trials, double parameter) {
    double mean = trials ? trials * parameter : parameter;
    double reach = 7 * sqrt(trials ? mean * (1 - parameter) : mean) + 10;
    uint64_t low = (uint64_t)fmax(mean - reach, 0),
             high = (uint64_t)fmin(mean + reach, trials ? trials : (double)INFINITY);
    uint64_t width = (high - low) / BINS + 1;
    double chance[BINS] = {0};
    uint32_t seen[BINS] = {0};
    for (uint64_t k = low; k <= high; k++)
        chance[(k - low) / width] += (double)chance_of(trials, parameter, k);
    for (uint32_t i = 0; i < DRAWS; i++) {
        uint64_t k = trials ? weft_random_binomial(key_of(i), trials, parameter)
                            : weft_random_poisson(key_of(i), parameter);
        if (k < low || k > high) cr_assert_fail("%u, %g gave %g", trials, parameter, (double)k);
        seen[(k - low) / width]++;
    }
    cr_expect(fits(seen, chance, BINS), "%u, %g", trials, parameter);
}

Test(distributions, poisson_draws_fit_on_both_sides_of_the_change_of_method) {
    const double means[] = {0.001, 0.7, 4, 9.999, 10, 14.5, 80, 12345.6, 1e8};
    for (size_t i = 0; i < sizeof means / sizeof *means; i++) expect_counts(0, means[i]);
}

Test(distributions, binomial_draws_fit_on_both_sides_of_the_change_of_method) {
    const struct {
        uint32_t trials;
        double probability;
    } cases[] = {
        {1, 0.3},          {5, 0.9},   {19, 0.5},    {20, 0.5},          {100, 0.0999},
        {100, 0.1},        {60, 0.75}, {10000, 0.3}, {UINT32_MAX, 1e-9}, {UINT32_MAX, 1 - 1e-8},
        {UINT32_MAX, 0.01}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        expect_counts(cases[i].trials, cases[i].probability);
}

/// Whether quantiles, which `quantile` computes from a draw, are uniform.
static bool even(double (*quantile)(weft_random_key, double), double parameter) {
    uint32_t seen[BINS] = {0};
    double chance[BINS];
    for (size_t i = 0; i < BINS; i++) chance[i] = 1.0 / BINS;
    for (uint32_t i = 0; i < DRAWS; i++)
        seen[(size_t)fmin(quantile(key_of(i), parameter) * BINS, BINS - 1)]++;
    return fits(seen, chance, BINS);
}

/// The regularised incomplete gamma function, by its power series.
static double gamma_quantile(weft_random_key key, double shape) {
    double x = weft_random_gamma(key, shape), term = 1, sum = 1;
    for (int k = 1; term > 1e-9 * sum; k++) {
        term *= x / (shape + k);
        sum += term;
    }
    return sum * exp(shape * log(x) - x - lgamma(shape + 1));
}

Test(distributions, gamma_draws_fit_with_shapes_below_and_above_one) {
    const double shapes[] = {0.02, 0.5, 1, 2.5, 40};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        cr_expect(even(gamma_quantile, shapes[i]), "shape %g", shapes[i]);
}

static double large_gamma_quantile(weft_random_key key, double shape) {
    return erfc((shape - weft_random_gamma(key, shape)) / sqrt(2 * shape)) / 2;
}

static double large_poisson_quantile(weft_random_key key, double mean) {
    return erfc((mean - (double)weft_random_poisson(key, mean)) / sqrt(2 * mean)) / 2;
}

Test(distributions, huge_parameters_give_the_normal_limit) {
    cr_expect(even(large_gamma_quantile, 1e18));
    cr_expect(even(large_poisson_quantile, WEFT_RANDOM_MAX_MEAN));
}

Test(distributions, bernoulli_draws_succeed_as_often_as_asked) {
    const double probabilities[] = {0.001, 0.3, 0.999};
    for (size_t k = 0; k < 3; k++) {
        double p = probabilities[k];
        uint32_t seen[2] = {0};
        for (uint32_t i = 0; i < DRAWS; i++) seen[weft_random_bernoulli(key_of(i), p)]++;
        cr_expect(fits(seen, (double[]){1 - p, p}, 2), "%g", p);
    }
}

static uint64_t inverse_of(uint64_t odd) {
    uint64_t inverse = odd;
    for (int i = 0; i < 5; i++) inverse *= 2 - odd * inverse;
    return inverse;
}

/// A key that draws these bits, found by undoing XXH64 step by step back to its seed.
static weft_random_key key_that_draws(uint64_t bits) {
    uint64_t hash = (bits ^ bits >> 32) * inverse_of(WEFT_PRIME3_);
    hash = (hash ^ hash >> 29 ^ hash >> 58) * inverse_of(WEFT_PRIME2_);
    hash ^= hash >> 33;
    for (int word = 0; word < 3; word++) {
        hash = (hash - WEFT_PRIME4_) * inverse_of(WEFT_PRIME1_);
        hash = hash >> 27 | hash << 37;
    }
    weft_random_key key = {.seed = hash - WEFT_PRIME5_ - 24};
    cr_assert_eq(weft_random_bits(key), bits);
    return key;
}

static bool column_succeeds(weft_random_key key, double probability) {
    bool success = false;
    weft_random_column_desc desc = {WEFT_RANDOM_BERNOULLI, key, .count = 1,
                                    .probability = probability};
    cr_assert_eq(weft_random_column(&desc, &success, sizeof success), WEFT_OK);
    return success;
}

// Counting successes at this rate would take minutes. The bits are uniform, so the share of them
// that succeed is the probability, and bisection finds it.
Test(distributions, a_chance_of_one_in_a_billion_is_right_to_nine_digits) {
    uint64_t succeeds = 0, fails = UINT64_MAX;
    while (fails - succeeds > 1) {
        uint64_t middle = succeeds + (fails - succeeds) / 2;
        bool success = weft_random_bernoulli(key_that_draws(middle), 1e-9);
        cr_assert_eq(column_succeeds(key_that_draws(middle), 1e-9), success);
        *(success ? &succeeds : &fails) = middle;
    }
    cr_assert_float_eq((double)fails * 0x1p-64, 1e-9, 1e-18);
}

Test(distributions, the_least_and_greatest_bits_give_draws_in_range) {
    const double weights[] = {0, 0x1p-1074, 0}, sums[] = {0, 0x1p-1074, 0x1p-1074};
    for (uint64_t bits = UINT64_MAX; bits != 1; bits++) {
        weft_random_key key = key_that_draws(bits);
        cr_expect(weft_random_bernoulli(key, 1) && !weft_random_bernoulli(key, 0));
        cr_expect(column_succeeds(key, 1) && !column_succeeds(key, 0));
        cr_expect(weft_random_double(key) < 1 && weft_random_exponential_double(key) < 44);
        cr_expect(weft_random_binomial(key, 3, 0.4) <= 3 && weft_random_poisson(key, 9.9) < 60);
        cr_expect_eq(weft_random_choice(key, weights, 3), 1);
        cr_expect_eq(weft_random_choice_cumulative(key, sums, 3), 1);
    }
}

Test(distributions, choices_follow_the_weights_and_never_take_a_weight_of_zero) {
    enum { COUNT = 7 };
    const double weights[COUNT] = {0, 5, 0.25, 0, 12, 2.75, 0};
    double sums[COUNT], chance[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        sums[i] = (i ? sums[i - 1] : 0) + weights[i];
        chance[i] = weights[i] / 20;
    }
    uint32_t seen[COUNT] = {0};
    for (uint32_t i = 0; i < DRAWS; i++) {
        uint32_t chosen = weft_random_choice(key_of(i), weights, COUNT);
        if (chosen >= COUNT || chosen != weft_random_choice_cumulative(key_of(i), sums, COUNT))
            cr_assert_fail("draw %u", i);
        seen[chosen]++;
    }
    cr_expect(fits(seen, chance, COUNT));
    cr_expect_eq(seen[0] + seen[3] + seen[6], 0);
}

Test(distributions, every_order_of_five_items_is_as_likely) {
    enum { ORDERS = 120 };
    uint32_t seen[ORDERS] = {0};
    double chance[ORDERS];
    for (size_t i = 0; i < ORDERS; i++) chance[i] = 1.0 / ORDERS;
    for (uint32_t i = 0; i < DRAWS; i++) {
        uint32_t items[] = {0, 1, 2, 3, 4}, order = 0;
        weft_random_shuffle(key_of(i), items, 5, sizeof *items);
        for (uint32_t a = 0; a < 5; a++) {
            order *= 5 - a;
            for (uint32_t b = a + 1; b < 5; b++) order += items[b] < items[a];
        }
        seen[order]++;
    }
    cr_expect(fits(seen, chance, ORDERS));
}

Test(distributions, a_shuffle_moves_items_of_any_size_whole_and_alike) {
    enum { COUNT = 200, LARGEST = 70 };
    uint8_t order[COUNT], items[COUNT * LARGEST];
    bool present[COUNT] = {0};
    for (size_t i = 0; i < COUNT; i++) order[i] = (uint8_t)i;
    weft_random_shuffle(key_of(1), order, COUNT, 1);
    for (size_t i = 0; i < COUNT; i++) present[order[i]] = true;
    cr_assert_null(memchr(present, false, COUNT));
    for (size_t size = 2; size <= LARGEST; size++) {
        for (size_t i = 0; i < COUNT * size; i++) items[i] = (uint8_t)(i / size + i % size);
        weft_random_shuffle(key_of(1), items, COUNT, size);
        for (size_t i = 0; i < COUNT * size; i++)
            if (items[i] != (uint8_t)(order[i / size] + i % size)) cr_assert_fail("size %zu", size);
    }
}
