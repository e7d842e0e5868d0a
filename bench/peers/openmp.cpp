// The compiler's OpenMP in the job benchmark.
#include "jobs.h"

#include <algorithm>
#include <iterator>

namespace {

struct Scheduler {
    explicit Scheduler(const jobs_work &) {}
};

void fork_join(Scheduler &, jobs_work *work) {
    for (uint32_t i = 0; i < work->n; i++) {
#pragma omp parallel for num_threads(work->threads) schedule(static)
        for (uint32_t k = 0; k < work->threads; k++) jobs_meet(work);
    }
}

void empty_jobs(Scheduler &, jobs_work *work) {
#pragma omp parallel num_threads(work->threads)
#pragma omp single
    for (uint32_t i = 0; i < work->n; i++) {
#pragma omp task
        jobs_tick(work);
    }
}

void job_chain(Scheduler &, jobs_work *work) {
#pragma omp parallel num_threads(work->threads)
#pragma omp single
    for (uint32_t i = 0; i < work->n; i++) {
#pragma omp task depend(inout : work[0])
        jobs_link(work);
    }
}

uint64_t fib_of(uint32_t n) {
    if (n < 2) return n;
    uint64_t forked = 0;
#pragma omp task shared(forked)
    forked = fib_of(n - 1);
    uint64_t other = fib_of(n - 2);
#pragma omp taskwait
    return forked + other;
}

void fib(Scheduler &, jobs_work *work) {
#pragma omp parallel num_threads(work->threads)
#pragma omp single
    work->result = fib_of(work->n);
}

// The default schedule is static, which nobody would leave on for uneven work.
template <auto Items> void loop(Scheduler &, jobs_work *work) {
    constexpr uint32_t chunk = 64;
#pragma omp parallel for num_threads(work->threads) schedule(dynamic)
    for (uint32_t i = 0; i < work->n; i += chunk) Items(i, std::min(i + chunk, work->n), work);
}

constexpr bench_trial trials[] = {
    jobs_trial<Scheduler, fork_join>("fork_join"),
    jobs_trial<Scheduler, empty_jobs>("empty_jobs"),
    jobs_trial<Scheduler, job_chain>("job_chain"),
    jobs_trial<Scheduler, fib>("fib"),
    jobs_trial<Scheduler, loop<jobs_even>>("even"),
    jobs_trial<Scheduler, loop<jobs_skewed>>("skewed"),
};

} // namespace

const bench_subject jobs_openmp = {"openmp", trials, std::size(trials)};
