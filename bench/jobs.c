// The job benchmark: its cases, their targets, and plain loops to measure speed-ups against.
#include "jobs.h"

#include <weft/jobs.h>

enum {
    FIB_N = 30,
    FIB_FORKS = 1346268,
    ITEMS = 1 << 16,
    PAUSE_MS = 30, // OpenMP's threads are the slowest to park.
    CROWDING = 8,  // Threads for each core.
};

static void *setup_serial(const bench_case *spec) {
    return jobs_work_create(spec);
}

static void teardown_serial(void *work) {
    jobs_work_destroy(work);
}

static void even_serial(void *work) {
    jobs_even(0, ((jobs_work *)work)->n, work);
}

static void skewed_serial(void *work) {
    jobs_skewed(0, ((jobs_work *)work)->n, work);
}

static const bench_trial serial_trials[] = {
    {"even", setup_serial, NULL, even_serial, jobs_work_checksum, teardown_serial},
    {"skewed", setup_serial, NULL, skewed_serial, jobs_work_checksum, teardown_serial},
};

#ifndef BENCH_HAS_ENKITS
const bench_subject jobs_enkits = {"enkits"};
#endif
#ifndef BENCH_HAS_ONETBB
const bench_subject jobs_onetbb = {"onetbb"};
#endif
#ifndef BENCH_HAS_TASKFLOW
const bench_subject jobs_taskflow = {"taskflow"};
#endif
#ifndef BENCH_HAS_OPENMP
const bench_subject jobs_openmp = {"openmp"};
#endif

int main(int argc, char **argv) {
    uint32_t cores = weft_pool_default_threads(), threads = cores < 2 ? 2 : cores;
    uint32_t crowd = CROWDING * cores < WEFT_MAX_THREADS ? CROWDING * cores : WEFT_MAX_THREADS;
    const char *best = BENCH_BEST_PEER;
    bench_case cases[] = {
        {"fork_join", cores < 2 ? 100 : 10000, threads, .targets = {{best, .at_least = 1.1}}},
        {"empty_jobs", 100000, threads, .targets = {{best, .at_least = 1.5}}},
        {"job_chain", 10000, threads, .rounds = 21, .targets = {{best, .at_least = 1.5}}},
        {"fib", FIB_N, threads, FIB_FORKS, .rounds = 5, .targets = {{best, .at_least = 1.1}}},
        {"even", ITEMS, threads},
        // 95% of the even loop's speed-up, and level with the best peer to within the noise.
        {"skewed", ITEMS, threads,
         .targets = {{BENCH_PREVIOUS, .at_most = 1.05}, {best, .at_most = 1.02}}},
        {"frames", 50, cores},
        {"frames", 50, crowd, .targets = {{BENCH_PREVIOUS, .at_most = 1.3}}},
        {"idle", 1, threads, .rounds = 1, .cpu_time = true, .targets = {{.at_most = 1e6}}},
    };
    size_t case_count = sizeof cases / sizeof *cases;
    for (size_t i = 0; i < case_count; i++) cases[i].pause_ms = PAUSE_MS;
    const bench_subject subjects[] = {
        jobs_weft,   {"arrays", serial_trials, 2}, jobs_enkits, jobs_onetbb, jobs_taskflow,
        jobs_openmp,
    };
    const bench_suite suite = {cases, case_count, subjects, sizeof subjects / sizeof *subjects};
    return bench_main(&suite, argc, argv);
}
