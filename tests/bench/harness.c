// The benchmark harness, run on subjects whose costs a made-up clock dictates.
#include "harness/harness.h"

#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

TestSuite(harness, .init = cr_redirect_stderr, .timeout = 30);

// Each test is a process of its own.
static uint64_t now;
static char order[256];
static char output[4096];

typedef struct runner {
    char letter;
    uint64_t ns, runs;
} runner;

static uint64_t read_clock(void) {
    return now;
}

static void *make(char letter, uint64_t ns, const bench_case *spec) {
    runner *r = malloc(sizeof *r);
    *r = (runner){letter, ns * spec->n / spec->threads, 0};
    return r;
}

static void *make_fast(const bench_case *spec) {
    return make('f', 2, spec);
}

static void *make_middling(const bench_case *spec) {
    return make('m', 6, spec);
}

static void *make_slow(const bench_case *spec) {
    return make('s', 10, spec);
}

static void *make_nothing(const bench_case *spec) {
    (void)spec;
    return NULL;
}

static void prepare(void *state) {
    (void)state;
    now += 1000000;
}

static void run(void *state) {
    runner *r = state;
    order[strlen(order)] = r->letter;
    now += r->runs++ == 1 ? r->ns * 50 : r->ns; // One outlier, which a mean would show.
}

static uint64_t count_runs(void *state) {
    return ((runner *)state)->runs;
}

static uint64_t letter(void *state) {
    return (uint64_t)((runner *)state)->letter;
}

enum { BLOCK_BYTES = 64 };

static void *fill_memory(const bench_case *spec) {
    size_t size = spec->n * BLOCK_BYTES;
    void *block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return block == MAP_FAILED ? NULL : memset(block, 1, size);
}

static const bench_trial fast[] = {{"walk", make_fast, prepare, run, count_runs, free},
                                   {"weigh", fill_memory, NULL, prepare, letter, NULL}};
static const bench_trial two_ways[] = {{"walk", make_middling, NULL, run, count_runs, free},
                                       {"walk", make_slow, NULL, run, count_runs, free}};
static const bench_trial wrong[] = {{"walk", make_slow, NULL, run, letter, free}};
static const bench_trial broken[] = {{"walk", make_nothing, NULL, run, count_runs, free}};

static const bench_case cases[] = {
    {"walk", 100, .targets = {{BENCH_BEST_PEER, .at_least = 2.5}, {"rival", .at_most = 0.25}}},
    {"walk", 100, 2, .targets = {{BENCH_PREVIOUS, .at_most = 1.05}, {"absent", .at_least = 1}}},
    {"weigh", 1 << 18, .memory = true},
};

/// Runs the cases on Weft and one rival, with options separated by spaces, into `output`.
static int compare(const bench_trial *rival, size_t ways, const char *options) {
    char line[128], *argv[8] = {"bench"};
    int argc = 1;
    snprintf(line, sizeof line, "%s", options);
    for (char *word = strtok(line, " "); word; word = strtok(NULL, " ")) argv[argc++] = word;
    bench_subject subjects[] = {{"weft", fast, 2}, {"rival", rival, ways}, {"absent"}};
    bench_suite suite = {cases, 3, subjects, 3, fmemopen(output, sizeof output, "w"), read_clock};
    int status = bench_main(&suite, argc, argv);
    fclose(suite.out);
    return status;
}

Test(harness, json_gives_the_median_of_each_subjects_fastest_way) {
    cr_assert_eq(compare(two_ways, 2, "--json --case walk"), 0);
    cr_assert_str_eq(
        output, "{\"case\":\"walk\",\"subject\":\"weft\",\"n\":100,\"threads\":1,\"ns\":2.000}\n"
                "{\"case\":\"walk\",\"subject\":\"rival\",\"n\":100,\"threads\":1,\"ns\":6.000}\n"
                "{\"case\":\"walk\",\"subject\":\"weft\",\"n\":100,\"threads\":2,\"ns\":1.000}\n"
                "{\"case\":\"walk\",\"subject\":\"rival\",\"n\":100,\"threads\":2,\"ns\":3.000}\n");
}

Test(harness, one_subject_runs_alone_and_gives_its_checksum) {
    cr_assert_eq(compare(wrong, 1, "--json --checksums --case walk --subject rival"), 0);
    cr_assert(strstr(output, "\"threads\":1,\"ns\":10.000,\"checksum\":\"0000000000000073\"}\n"));
    cr_assert(!strstr(output, "weft") && !strchr(order, 'f'));
}

Test(harness, subjects_take_turns_within_each_round) {
    cr_assert_eq(compare(two_ways, 1, "--case walk --rounds 1"), 0);
    cr_assert_str_eq(order, "fmfmmfmf");
}

Test(harness, the_table_judges_targets_and_names_skipped_peers) {
    cr_assert_eq(compare(two_ways, 2, "--case walk"), 0);
    const char *expected[] = {"6.00 (3.00)",
                              "at least 2.5 x as fast as best peer: 3.00, met",
                              "at most 0.25 x rival: 0.33, missed",
                              "at most 1.05 x previous: 0.50, met",
                              "absent: not measured",
                              "skipped: absent"};
    for (size_t i = 0; i < sizeof expected / sizeof *expected; i++)
        cr_expect(strstr(output, expected[i]), "no \"%s\" in:\n%s", expected[i], output);
}

Test(harness, a_target_may_be_a_rate_or_else_a_ratio) {
    bench_case rated = {"walk", 100, .units = 800, .either_target = true,
                        .targets = {{.at_least = 5}, {"rival", .at_least = 2}}};
    bench_subject subjects[] = {{"weft", fast, 2}, {"rival", two_ways, 2}};
    bench_suite suite = {&rated, 1, subjects, 2, fmemopen(output, sizeof output, "w"), read_clock};
    cr_assert_eq(bench_main(&suite, 1, (char *[]){"bench", NULL}), 0);
    fclose(suite.out);
    cr_assert(strstr(output, "at least 5 GB/s: 4.00, missed; or at least 2 x"), "%s", output);
}

static void *make_as_slow_as_the_seed(const bench_case *spec) {
    return make('d', spec->seed, spec);
}

Test(harness, the_seed_reaches_trials_and_a_target_may_bound_every_other_subject) {
    bench_case bounded = {"walk", 100, .targets = {{BENCH_EVERY_OTHER, .at_most = 4}}};
    const bench_trial seeded = {"walk", make_as_slow_as_the_seed, NULL, run, count_runs, free};
    bench_subject subjects[] = {{"weft", fast, 2}, {"drawn", &seeded, 1}, {"rival", two_ways, 2}};
    bench_suite suite = {&bounded,  1, subjects, 3, fmemopen(output, sizeof output, "w"),
                         read_clock};
    cr_assert_eq(bench_main(&suite, 3, (char *[]){"bench", "--seed", "7", NULL}), 0);
    cr_assert_eq(bench_main(&suite, 3, (char *[]){"bench", "--seed", "9", NULL}), 0);
    cr_assert_eq(bench_main(&suite, 3, (char *[]){"bench", "--seed", "-1", NULL}), 2);
    fclose(suite.out);
    cr_assert(strstr(output, "each at most 4 x weft: drawn 3.50, met"), "%s", output);
    cr_assert(strstr(output, "each at most 4 x weft: drawn 4.50, missed"), "%s", output);
}

Test(harness, memory_is_resident_growth_per_entity) {
    cr_assert_eq(compare(two_ways, 2, "--json --case weigh"), 0);
    const char *bytes = strstr(output, "\"bytes\":");
    cr_assert(bytes, "%s", output);
    cr_assert_float_eq(strtod(bytes + strlen("\"bytes\":"), NULL), BLOCK_BYTES, BLOCK_BYTES / 4.0);
}

Test(harness, differing_checksums_or_a_failed_setup_fail_the_run) {
    cr_assert_eq(compare(wrong, 1, "--case walk"), 1);
    cr_assert_eq(compare(broken, 1, "--case walk"), 1);
}

Test(harness, a_bad_option_runs_nothing) {
    const char *bad[] = {"--case", "--case wlak", "--rounds 0", "--rounds 3x", "--jsn"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        cr_expect_eq(compare(two_ways, 2, bad[i]), 2, "%s", bad[i]);
    cr_assert_str_eq(order, "");
}
