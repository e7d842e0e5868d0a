// Prints results as JSON lines, or as a table of ratios and targets.
#include "internal.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

void bench_print_json(const bench_suite *suite, const bench_result *result, bool checksum) {
    const bench_case *spec = &result->spec;
    for (size_t s = 0; s < suite->subject_count; s++) {
        if (isnan(result->cost[s])) continue;
        fprintf(suite->out,
                "{\"case\":\"%s\",\"subject\":\"%s\",\"n\":%" PRIu64 ",\"threads\":%" PRIu32
                ",\"%s\":%.3f",
                spec->name, suite->subjects[s].name, spec->n, spec->threads,
                spec->memory ? "bytes" : "ns", result->cost[s]);
        if (checksum) fprintf(suite->out, ",\"checksum\":\"%016" PRIx64 "\"", result->checksum);
        fputs("}\n", suite->out);
    }
}

void bench_print_heading(const bench_suite *suite) {
    fprintf(suite->out, "Median ns, or bytes, per entity, job or frame; in brackets, divided by "
                        "weft's.\n\n");
    fprintf(suite->out, "%-18s %9s %7s", "case", "n", "threads");
    for (size_t s = 0; s < suite->subject_count; s++)
        if (suite->subjects[s].trials) fprintf(suite->out, " %17s", suite->subjects[s].name);
    fprintf(suite->out, "  target\n");
}

static double cost_of(const bench_suite *suite, const bench_result *result, const char *subject) {
    for (size_t s = 0; s < suite->subject_count; s++)
        if (strcmp(suite->subjects[s].name, subject) == 0) return result->cost[s];
    return NAN;
}

/// The cost that a target's figure multiplies, or NaN if it was not measured.
static double yardstick(const bench_suite *suite, const bench_result *result, const char *against) {
    if (!against) return 1;
    if (strcmp(against, BENCH_PREVIOUS) == 0) return cost_of(suite, result - 1, "weft");
    if (strcmp(against, BENCH_BEST_PEER) != 0) return cost_of(suite, result, against);
    double best = NAN;
    for (size_t s = 0; s < suite->subject_count; s++) {
        const char *name = suite->subjects[s].name;
        if (strcmp(name, "weft") != 0 && strcmp(name, "arrays") != 0)
            best = fmin(best, result->cost[s]);
    }
    return best;
}

static void print_dearest(const bench_suite *suite, const bench_result *result, double at_most) {
    size_t dearest = 0;
    for (size_t s = 1; s < suite->subject_count; s++)
        if (!(result->cost[s] <= result->cost[dearest]) && !isnan(result->cost[s])) dearest = s;
    double figure = result->cost[dearest] / cost_of(suite, result, "weft");
    fprintf(suite->out, "each at most %g x weft: %s %.2f, %s", at_most,
            suite->subjects[dearest].name, figure,
            isnan(figure)       ? "not measured"
            : figure <= at_most ? "met"
                                : "missed");
}

static void print_target(const bench_suite *suite, const bench_result *result,
                         const bench_target *target) {
    double cost = cost_of(suite, result, "weft") / yardstick(suite, result, target->against);
    if (target->at_least > 0 && !target->against) {
        fprintf(suite->out, "at least %g GB/s", target->at_least);
    } else if (target->at_least > 0) {
        fprintf(suite->out, "at least %g x as fast as %s", target->at_least, target->against);
    } else if (target->against) {
        fprintf(suite->out, "at most %g x %s", target->at_most, target->against);
    } else {
        fprintf(suite->out, "at most %g", target->at_most);
    }
    if (isnan(cost)) {
        fprintf(suite->out, ": not measured");
        return;
    }
    double figure = target->at_least > 0 ? 1 / cost : cost;
    bool met = target->at_least > 0 ? figure >= target->at_least : figure <= target->at_most;
    fprintf(suite->out, ": %.2f, %s", figure, met ? "met" : "missed");
}

void bench_print_row(const bench_suite *suite, const bench_result *result) {
    const bench_case *spec = &result->spec;
    fprintf(suite->out, "%-18s %9" PRIu64 " %7" PRIu32, spec->name, spec->n, spec->threads);
    double own = cost_of(suite, result, "weft");
    for (size_t s = 0; s < suite->subject_count; s++) {
        if (!suite->subjects[s].trials) continue;
        double cost = result->cost[s];
        char cell[64] = "-";
        int decimals = cost < 100 ? 2 : 0;
        if (own > 0 && cost >= 0 && strcmp(suite->subjects[s].name, "weft") != 0) {
            snprintf(cell, sizeof cell, "%.*f (%.2f)", decimals, cost, cost / own);
        } else if (!isnan(cost)) {
            snprintf(cell, sizeof cell, "%.*f", decimals, cost);
        }
        fprintf(suite->out, " %17s", cell);
    }
    for (size_t t = 0; t < BENCH_MAX_TARGETS; t++) {
        const bench_target *target = &spec->targets[t];
        if (target->at_least <= 0 && target->at_most <= 0) continue;
        fputs(t == 0 ? "  " : spec->either_target ? "; or " : "; ", suite->out);
        if (target->against && strcmp(target->against, BENCH_EVERY_OTHER) == 0)
            print_dearest(suite, result, target->at_most);
        else
            print_target(suite, result, target);
    }
    fputc('\n', suite->out);
}
