// The samples' command line.
#include <common/options.h>

#include <criterion/criterion.h>
#include <string.h>

TestSuite(options, .timeout = 120);

static uint32_t model;
static double loss;
static options parsed;
static char error[256];

static const sample_desc desc = {
    .name = "toy",
    .count = 7,
    .max_count = 1000,
    .options = {{"--model", "cells|reynolds", "", .choice = &model},
                {"--loss", "P", "", .real = &loss, .max = 1}},
};

static bool parse(char **words) {
    int count = 0;
    while (words[count]) count++;
    return options_parse(&desc, count, words, &parsed, error, sizeof error);
}
#define PARSE(...) parse((char *[]){"toy", __VA_ARGS__, NULL})

Test(options, what_is_not_given_keeps_its_default) {
    cr_assert(PARSE("--json"));
    cr_assert(parsed.json && !parsed.headless && !parsed.dump);
    cr_assert_eq(parsed.count, 7);
    cr_assert_eq(parsed.frames, OPTIONS_UNSET);
    cr_assert_eq(parsed.isa, WEFT_ISA_AUTO);
}

Test(options, a_value_follows_its_option_or_an_equals_sign) {
    cr_assert(PARSE("--count", "1000", "--seed=18446744073709551615", "--dump=a=b", "--isa",
                    "baseline", "--model=reynolds", "--loss", "2.5e-1", "--frames", "010"));
    cr_assert_eq(parsed.count, 1000);
    cr_assert_eq(parsed.seed, UINT64_MAX);
    cr_assert_str_eq(parsed.dump, "a=b");
    cr_assert_eq(parsed.isa, WEFT_ISA_BASELINE);
    cr_assert_eq(model, 1);
    cr_assert_eq(loss, 0.25);
    cr_assert_eq(parsed.frames, 10);
}

Test(options, a_value_that_is_not_wholly_valid_is_refused_by_name) {
    static char *const bad[][2] = {
        {"--count", "1001"},
        {"--count", "-1"},
        {"--count", "+1"},
        {"--count", " 1"},
        {"--count", "1 "},
        {"--count", "1e2"},
        {"--count", "0x10"},
        {"--count", "1.0"},
        {"--count", ""},
        {"--threads", "0"},
        {"--frames", "4294967296"},
        {"--seed", "18446744073709551616"},
        {"--loss", "nan"},
        {"--loss", "1.5"},
        {"--loss", "-0.1"},
        {"--loss", "0.1.2"},
        {"--loss", "."},
        {"--model", "cell"},
        {"--model", "cells|reynolds"},
        {"--isa", "sse"},
        {"--dump", "--json"},
    };
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        cr_assert_not(PARSE(bad[i][0], bad[i][1]), "%s %s", bad[i][0], bad[i][1]);
        cr_assert(strstr(error, bad[i][0]), "%s", error);
    }
}

Test(options, words_that_are_no_option_are_refused) {
    cr_assert_not(PARSE("--fram", "3"));
    cr_assert_str_eq(error, "unknown option \"--fram\"; --help lists them");
    cr_assert_not(PARSE("extra"));
    cr_assert_not(PARSE("--json=1"));
    cr_assert_not(PARSE("--frames"));
    cr_assert_str_eq(error, "--frames needs a value: --frames N");
}

Test(options, a_replay_takes_no_other_source_of_changes) {
    cr_assert_not(PARSE("--replay", "a", "--load", "b"));
    cr_assert(strstr(error, "--load"));
    cr_assert_not(PARSE("--console", "--replay", "a"));
    cr_assert(PARSE("--replay", "a", "--save", "b"));
}
