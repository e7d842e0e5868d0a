// Pins the bits of the elementary functions for doubles, and of the draws that are made with them.
// Replays depend on them, so they must hold with every compiler, processor and later release.
#include <inttypes.h>
#include <stdio.h>
#include <weft/math.h>
#include <weft/random.h>
#include <xxhash.h>

enum { ROUNDS = 20000 };

static uint64_t hash_functions(void) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < ROUNDS; i++) {
        const double scales[] = {1e-9, 3, 1500, 1e7, 1e300};
        double x = (weft_random_double((weft_random_key){hash}) - 0.5) * scales[i % 5];
        double y = weft_random_double((weft_random_key){hash, 1}) * 40 - 20;
        const double results[] = {weft_sin_double(x), weft_cos_double(x), weft_exp_double(x),
                                  weft_log_double(x), weft_pow_double(x, y)};
        hash = XXH64(results, sizeof results, hash);
    }
    return hash;
}

static uint64_t hash_draws(void) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < ROUNDS; i++) {
        weft_random_key key = {hash, i, ~hash, i % 5};
        double p = weft_random_double((weft_random_key){hash}), weights[] = {p, 1, 2, 3, 4};
        weft_random_shuffle(key, weights, 5, sizeof *weights);
        const double draws[] = {weft_random_normal_double(key),
                                weft_random_exponential_double(key),
                                weft_random_bernoulli(key, p),
                                weft_random_binomial(key, i % 200, p),
                                (double)weft_random_poisson(key, 50 * p),
                                weft_random_gamma(key, 4 * p),
                                weft_random_choice(key, weights, 5)};
        hash = XXH64(draws, sizeof draws, hash);
    }
    return hash;
}

int main(void) {
    uint64_t functions = hash_functions(), draws = hash_draws();
    printf("functions 0x%016" PRIx64 ", draws 0x%016" PRIx64 "\n", functions, draws);
    return functions != 0xea587f41515aadb4 || draws != 0x9c5a926cd81c250b;
}
