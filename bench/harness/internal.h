// What passes between the harness's measuring, its reporting and its command line.
#ifndef BENCH_INTERNAL_H
#define BENCH_INTERNAL_H

#include "harness.h"

enum { BENCH_MAX_SUBJECTS = 8, BENCH_MAX_ROUNDS = 1001 };

typedef struct bench_result {
    bench_case spec; ///< With its defaults filled in.
    /// Nanoseconds or bytes per unit, by subject. NaN for a subject that did not take part.
    double cost[BENCH_MAX_SUBJECTS];
    uint64_t checksum;
} bench_result;

/// Fills in the costs of `count` cases, interleaving them all. On failure says why on stderr.
bool bench_measure(const bench_suite *suite, bench_result *results, size_t count);

/// Makes the case's `run` the only thing that callgrind counts, in a dump of its own, and prints a
/// JSON line for it. On failure says why on stderr.
bool bench_count(const bench_suite *suite, const bench_case *spec);

void bench_print_json(const bench_suite *suite, const bench_result *result, bool checksum);
void bench_print_heading(const bench_suite *suite);
/// If a target is against BENCH_PREVIOUS, `result[-1]` is that case's result.
void bench_print_row(const bench_suite *suite, const bench_result *result);

#endif
