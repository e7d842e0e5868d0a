// weft-bench-scaling: the samples' frame times from one thread to all, beside their predictions.
#include "scaling.h"
#include "workloads.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <weft/jobs.h>

enum { DEFAULT_ROUNDS = 11, MAX_COUNT = 100000000, MAX_CURVES = 16, EXIT_USAGE = 2 };

typedef struct options {
    scaling_plan plan;
    const char *sample; ///< NULL for all.
    const char *svg;
    scaling_write_fn *write;
    bool help;
} options;

static void list_samples(FILE *out) {
    for (const workload *kind = workloads; kind->name; kind++) fprintf(out, " %s", kind->name);
    fputc('\n', out);
}

static void print_help(void) {
    printf("usage: weft-bench-scaling [OPTION...]\n"
           "  --threads 1,2,4  thread counts; 1 is always measured (default: up to every core)\n"
           "  --sample NAME    measure only this sample\n"
           "  --count N        entities, in place of each sample's own number\n"
           "  --rounds N       turns that each thread count takes (default: %d)\n"
           "  --json           one object a line, for each sample and thread count\n"
           "  --csv            the same as CSV, with a header\n"
           "  --svg FILE       also draw the measured, predicted and ideal speed-up\n"
           "samples:",
           DEFAULT_ROUNDS);
    list_samples(stdout);
}

/// Reads a number from 1 to `most` and moves `text` past it. Zero if there is none.
static uint32_t take_number(const char **text, uint32_t most) {
    if (!isdigit((unsigned char)**text)) return 0;
    char *end;
    unsigned long number = strtoul(*text, &end, 10);
    *text = end;
    return number <= most ? (uint32_t)number : 0;
}

static bool parse_number(const char *option, const char *text, uint32_t most, uint32_t *out) {
    const char *rest = text;
    *out = take_number(&rest, most);
    if (*out && !*rest) return true;
    fprintf(stderr, "%s takes a number from 1 to %u, not \"%s\"\n", option, most, text);
    return false;
}

static bool parse_threads(const char *text, scaling_plan *plan) {
    bool wanted[WEFT_MAX_THREADS + 1] = {[1] = true};
    const char *rest = text;
    do {
        uint32_t threads = take_number(&rest, WEFT_MAX_THREADS);
        if (!threads || (*rest && *rest != ',')) {
            fprintf(stderr, "--threads takes numbers from 1 to %d, such as 1,2,4, not \"%s\"\n",
                    WEFT_MAX_THREADS, text);
            return false;
        }
        wanted[threads] = true;
    } while (*rest++);
    plan->point_count = 0;
    for (uint32_t threads = 1; threads <= WEFT_MAX_THREADS; threads++) {
        if (!wanted[threads]) continue;
        if (plan->point_count == SCALING_MAX_POINTS) {
            fprintf(stderr, "--threads takes at most %d counts\n", SCALING_MAX_POINTS);
            return false;
        }
        plan->threads[plan->point_count++] = threads;
    }
    return true;
}

static bool parse_sample(const char *text, options *opt) {
    opt->sample = text;
    if (workload_find(text)) return true;
    fprintf(stderr, "no sample is named \"%s\"; choose one of:", text);
    list_samples(stderr);
    return false;
}

static bool choose_format(options *opt, scaling_write_fn *write) {
    bool clash = opt->write != scaling_write_table && opt->write != write;
    if (clash) fprintf(stderr, "--json and --csv both write to stdout: give one of them\n");
    opt->write = write;
    return !clash;
}

/// Takes the option at `argv[*at]`, and its value if it has one.
static bool parse_option(char **argv, int *at, options *opt) {
    const char *name = argv[*at];
    if (strcmp(name, "--help") == 0) return opt->help = true;
    if (strcmp(name, "--json") == 0) return choose_format(opt, scaling_write_json);
    if (strcmp(name, "--csv") == 0) return choose_format(opt, scaling_write_csv);
    const char *value = argv[++*at] ? argv[*at] : "";
    if (strcmp(name, "--threads") == 0) return parse_threads(value, &opt->plan);
    if (strcmp(name, "--sample") == 0) return parse_sample(value, opt);
    if (strcmp(name, "--count") == 0) return parse_number(name, value, MAX_COUNT, &opt->plan.count);
    if (strcmp(name, "--rounds") == 0)
        return parse_number(name, value, SCALING_MAX_ROUNDS, &opt->plan.rounds);
    if (strcmp(name, "--svg") == 0) {
        opt->svg = value;
        if (!*value) fprintf(stderr, "--svg takes the name of a file\n");
        return *value;
    }
    fprintf(stderr, "unknown option \"%s\"; see --help\n", name);
    return false;
}

/// The powers of two below the number of cores, and then that.
static scaling_plan default_plan(void) {
    scaling_plan plan = {.rounds = DEFAULT_ROUNDS, .cores = weft_pool_default_threads()};
    for (uint32_t threads = 1; threads < plan.cores; threads *= 2)
        plan.threads[plan.point_count++] = threads;
    plan.threads[plan.point_count++] = plan.cores;
    return plan;
}

/// Returns how many curves there are, or zero on failure.
static size_t measure(const options *opt, scaling_curve curves[MAX_CURVES]) {
    size_t count = 0;
    for (const workload *kind = workloads; kind->name && count < MAX_CURVES; kind++) {
        if (opt->sample && strcmp(opt->sample, kind->name) != 0) continue;
        fprintf(stderr, "measuring %s\n", kind->name);
        if (!scaling_measure(&opt->plan, kind->name, &curves[count++])) return 0;
    }
    return count;
}

static int cannot_write(const char *what) {
    fprintf(stderr, "cannot write %s: %s\n", what, strerror(errno));
    return EXIT_FAILURE;
}

int main(int argc, char **argv) {
    options opt = {.plan = default_plan(), .write = scaling_write_table};
    for (int at = 1; at < argc; at++)
        if (!parse_option(argv, &at, &opt)) return EXIT_USAGE;
    if (opt.help) {
        print_help();
        return EXIT_SUCCESS;
    }
    scaling_curve curves[MAX_CURVES];
    size_t count = measure(&opt, curves);
    if (count == 0) return EXIT_FAILURE;
    opt.write(stdout, curves, count);
    if (fflush(stdout) != 0) return cannot_write("the results");
    if (!opt.svg) return EXIT_SUCCESS;
    FILE *svg = fopen(opt.svg, "w");
    if (!svg) return cannot_write(opt.svg);
    scaling_write_svg(svg, curves, count);
    bool failed = ferror(svg);
    return fclose(svg) != 0 || failed ? cannot_write(opt.svg) : EXIT_SUCCESS;
}
