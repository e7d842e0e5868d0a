// Reads a benchmark program's options, and takes its cases through measuring and reporting.
#include "internal.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_ROUNDS = 11, EXIT_USAGE = 2 };

typedef struct options {
    const char *only; ///< The name of the cases to run, or NULL for all.
    uint32_t rounds;  ///< Zero leaves it to each case.
    uint64_t seed;
    const bench_subject *subject; ///< The one to run, or NULL for all.
    bool json, checksums, instructions, help;
} options;

static bool selected(const options *opt, const bench_case *spec) {
    return !opt->only || strcmp(opt->only, spec->name) == 0;
}

static void list_cases(const bench_suite *suite, FILE *out) {
    for (size_t i = 0; i < suite->case_count; i++)
        if (i == 0 || strcmp(suite->cases[i].name, suite->cases[i - 1].name) != 0)
            fprintf(out, " %s", suite->cases[i].name);
    fputc('\n', out);
}

static bool parse_rounds(const char *text, options *opt) {
    char *end;
    long rounds = strtol(text, &end, 10);
    opt->rounds = (uint32_t)rounds;
    if (!*end && rounds >= 1 && rounds <= BENCH_MAX_ROUNDS) return true;
    fprintf(stderr, "--rounds takes a number from 1 to %d, not \"%s\"\n", BENCH_MAX_ROUNDS, text);
    return false;
}

static bool parse_seed(const char *text, options *opt) {
    char *end;
    opt->seed = strtoull(text, &end, 10);
    if (*text >= '0' && *text <= '9' && !*end && opt->seed <= UINT32_MAX) return true;
    fprintf(stderr, "--seed takes a number from 0 to %u, not \"%s\"\n", UINT32_MAX, text);
    return false;
}

static bool parse_case(const bench_suite *suite, const char *text, options *opt) {
    opt->only = text;
    for (size_t i = 0; i < suite->case_count; i++)
        if (selected(opt, &suite->cases[i])) return true;
    fprintf(stderr, "no case is named \"%s\"; choose one of:", text);
    list_cases(suite, stderr);
    return false;
}

static bool parse_subject(const bench_suite *suite, const char *text, options *opt) {
    for (size_t s = 0; s < suite->subject_count; s++)
        if (strcmp(suite->subjects[s].name, text) == 0) opt->subject = &suite->subjects[s];
    if (opt->subject) return true;
    fprintf(stderr, "no subject is named \"%s\"; choose one of:", text);
    for (size_t s = 0; s < suite->subject_count; s++)
        fprintf(stderr, " %s", suite->subjects[s].name);
    fputc('\n', stderr);
    return false;
}

static bool parse(const bench_suite *suite, int argc, char **argv, options *opt) {
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--json") == 0) {
            opt->json = true;
        } else if (strcmp(argv[i], "--checksums") == 0) {
            opt->checksums = true;
        } else if (strcmp(argv[i], "--instructions") == 0) {
            opt->instructions = opt->json = true;
        } else if (strcmp(argv[i], "--subject") == 0) {
            if (!parse_subject(suite, ++i < argc ? argv[i] : "", opt)) return false;
        } else if (strcmp(argv[i], "--help") == 0) {
            opt->help = true;
        } else if (strcmp(argv[i], "--case") == 0) {
            if (!parse_case(suite, ++i < argc ? argv[i] : "", opt)) return false;
        } else if (strcmp(argv[i], "--seed") == 0) {
            if (!parse_seed(++i < argc ? argv[i] : "", opt)) return false;
        } else if (strcmp(argv[i], "--rounds") == 0) {
            if (!parse_rounds(++i < argc ? argv[i] : "", opt)) return false;
        } else {
            fprintf(stderr, "unknown option \"%s\"; see --help\n", argv[i]);
            return false;
        }
    }
    return true;
}

static void print_help(const bench_suite *suite, const char *program) {
    fprintf(suite->out,
            "usage: %s [OPTION...]\n"
            "  --case NAME     run only this case\n"
            "  --subject NAME  run only this subject\n"
            "  --rounds N      take the median of N interleaved rounds\n"
            "  --seed N        draw other work, in the cases that draw it at random\n"
            "  --json          one object a line: case, subject, n, threads, and ns or bytes\n"
            "  --checksums     add each case's checksum to the objects\n"
            "  --instructions  under callgrind, dump the count of one run of each case\n"
            "cases:",
            program);
    list_cases(suite, suite->out);
}

static bench_case with_defaults(bench_case spec, const options *opt) {
    spec.seed = opt->seed;
    if (spec.threads == 0) spec.threads = 1;
    if (spec.units == 0) spec.units = (double)spec.n;
    if (opt->rounds) spec.rounds = opt->rounds;
    if (spec.rounds == 0) spec.rounds = DEFAULT_ROUNDS;
    if (spec.rounds > BENCH_MAX_ROUNDS) spec.rounds = BENCH_MAX_ROUNDS;
    return spec;
}

static bool needs_previous(const bench_case *spec) {
    for (size_t t = 0; t < BENCH_MAX_TARGETS; t++)
        if (spec->targets[t].against && strcmp(spec->targets[t].against, BENCH_PREVIOUS) == 0)
            return true;
    return false;
}

/// The number of cases from `first` on that are compared with each other, or 0 if none is selected.
static size_t selected_group(const bench_suite *suite, const options *opt, size_t first) {
    if (needs_previous(&suite->cases[first])) return 0;
    bool wanted = selected(opt, &suite->cases[first]);
    size_t end = first + 1;
    for (; end < suite->case_count && needs_previous(&suite->cases[end]); end++)
        wanted = wanted || selected(opt, &suite->cases[end]);
    return wanted ? end - first : 0;
}

static bool run_cases(const bench_suite *suite, const options *opt, bench_result *results) {
    bool sound = true;
    // Memory comes first: later, the allocator would hold freed pages that hide the growth.
    for (size_t i = 0; i < suite->case_count; i++) {
        size_t group = selected_group(suite, opt, i);
        if (group && suite->cases[i].memory) sound &= bench_measure(suite, &results[i], group);
    }
    if (!opt->json) bench_print_heading(suite);
    for (size_t i = 0; i < suite->case_count; i++) {
        size_t group = selected_group(suite, opt, i);
        if (group && !suite->cases[i].memory) sound &= bench_measure(suite, &results[i], group);
        for (size_t j = i; j < i + group; j++) {
            if (!opt->json) {
                bench_print_row(suite, &results[j]);
            } else if (selected(opt, &suite->cases[j])) {
                bench_print_json(suite, &results[j], opt->checksums);
            }
        }
        fflush(suite->out);
    }
    return sound;
}

// Workers spin for as long as timing has it, so cases are counted on one thread, and only once if
// they differ in nothing else.
static bool count_cases(const bench_suite *suite, const options *opt, const bench_result *results) {
    bool sound = true;
    for (size_t i = 0; i < suite->case_count; i++) {
        bench_case spec = results[i].spec;
        bool wanted = selected(opt, &spec) && !spec.memory && !spec.cpu_time;
        for (size_t j = 0; j < i; j++)
            wanted &= results[j].spec.n != spec.n || strcmp(results[j].spec.name, spec.name) != 0;
        spec.threads = 1;
        spec.counted = true;
        if (wanted) sound &= bench_count(suite, &spec);
    }
    return sound;
}

int bench_main(const bench_suite *suite, int argc, char **argv) {
    bench_suite whole = *suite;
    if (!whole.out) whole.out = stdout;
    if (!whole.clock_ns) whole.clock_ns = bench_clock_ns;
    suite = &whole;
    options opt = {0};
    if (!parse(suite, argc, argv, &opt)) return EXIT_USAGE;
    if (opt.help) {
        print_help(suite, argv[0]);
        return EXIT_SUCCESS;
    }
    if (opt.subject) {
        whole.subjects = opt.subject;
        whole.subject_count = 1;
    }
    if (suite->case_count == 0 || suite->subject_count > BENCH_MAX_SUBJECTS) {
        fprintf(stderr, "a suite needs a case, and at most %d subjects\n", BENCH_MAX_SUBJECTS);
        return EXIT_FAILURE;
    }
    bench_result *results = calloc(suite->case_count, sizeof *results);
    if (!results) {
        fprintf(stderr, "out of memory\n");
        return EXIT_FAILURE;
    }
    for (size_t i = 0; i < suite->case_count; i++)
        results[i].spec = with_defaults(suite->cases[i], &opt);
    bool sound =
        opt.instructions ? count_cases(suite, &opt, results) : run_cases(suite, &opt, results);
    free(results);
    for (size_t s = 0; s < suite->subject_count; s++)
        if (!suite->subjects[s].trials)
            fprintf(opt.json ? stderr : suite->out, "skipped: %s, which is not installed\n",
                    suite->subjects[s].name);
    return sound ? EXIT_SUCCESS : EXIT_FAILURE;
}
