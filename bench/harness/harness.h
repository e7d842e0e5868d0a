// Runs cases against subjects in interleaved rounds, and reports medians beside their targets.
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include <stdio.h>
#include <weft/base.h>

WEFT_BEGIN_C

/// What a target compares Weft with, besides a subject's name.
#define BENCH_BEST_PEER "best peer"
#define BENCH_PREVIOUS "previous"       ///< Weft in the case listed before, which is run alongside.
#define BENCH_EVERY_OTHER "every other" ///< Makes `at_most` bound the others, against Weft.

/// A bound on Weft's median. Set one of the two figures.
typedef struct bench_target {
    /// NULL makes `at_most` absolute, in the case's own unit, and `at_least` a rate in GB/s, for a
    /// case whose units are bytes.
    const char *against;
    double at_least; ///< Weft is at least this many times as fast.
    double at_most;  ///< Weft costs at most this many times as much.
} bench_target;

enum { BENCH_MAX_TARGETS = 2 };

/// One line of the table. Several may share a name, at different sizes or thread counts.
typedef struct bench_case {
    const char *name;
    uint64_t n;
    uint32_t threads;  ///< Zero means 1.
    double units;      ///< Entities, jobs or frames in one run, to divide by. Zero means `n`.
    uint32_t rounds;   ///< Timed runs, after one that warms up. Zero means 11.
    uint32_t pause_ms; ///< A sleep before each `prepare`, for the last subject's workers to park.
    /// Measures resident growth over `setup`, `prepare` and one `run` in a new process, not time.
    bool memory;
    bool cpu_time; ///< Measures the CPU time of all the process's threads, not elapsed time.
    bench_target targets[BENCH_MAX_TARGETS];
    bool either_target; ///< It is enough to meet one of them.
    bool counted;  ///< Set by the harness under callgrind, where a long `setup` is best cut short.
    uint64_t seed; ///< Set by the harness, for cases that draw their work at random.
} bench_case;

/// One way in which a subject does a case. Where a subject has several, its fastest counts.
typedef struct bench_trial {
    const char *name;                       ///< The case's name.
    void *(*setup)(const bench_case *spec); ///< Untimed. `spec` has no zero defaults. NULL fails.
    void (*prepare)(void *state);           ///< Untimed, before each run. Optional.
    void (*run)(void *state);               ///< Timed.
    uint64_t (*checksum)(void *state);      ///< After the last run. All subjects must agree.
    void (*teardown)(void *state);
} bench_trial;

/// "weft", "arrays", or a peer under its lower-case name.
typedef struct bench_subject {
    const char *name;
    const bench_trial
        *trials; ///< NULL for a peer that is not installed, which is named as skipped.
    size_t trial_count;
} bench_subject;

typedef struct bench_suite {
    const bench_case *cases;
    size_t case_count;
    const bench_subject *subjects;
    size_t subject_count;
    FILE *out;                  ///< NULL means stdout.
    uint64_t (*clock_ns)(void); ///< NULL means bench_clock_ns.
} bench_suite;

/// A benchmark program's whole `main`; `--help` lists its options. Returns 0, even if targets are
/// missed, 1 if a subject failed or checksums differ, and 2 for a bad option.
int bench_main(const bench_suite *suite, int argc, char **argv);

/// The monotonic clock.
uint64_t bench_clock_ns(void);

/// Sorts `count` values, at least one, and returns their median.
double bench_median(double *values, size_t count);

WEFT_END_C

#endif
