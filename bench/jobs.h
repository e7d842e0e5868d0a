// The work that every subject of the job benchmark does, so that only the scheduling differs.
#ifndef BENCH_JOBS_H
#define BENCH_JOBS_H

#include "harness/harness.h"

WEFT_BEGIN_C

/// The state of one trial.
typedef struct jobs_work {
    void *scheduler; ///< The subject's own.
    uint32_t n, threads;
    uint64_t result; ///< Of `fib` and `job_chain`.
    struct jobs_tallies *tallies;
} jobs_work;

/// NULL if out of memory.
jobs_work *jobs_work_create(const bench_case *spec);
void jobs_work_destroy(jobs_work *work);
uint64_t jobs_work_checksum(void *state);

/// `fork_join`: one item of a loop of `threads`. Returns when the others have started too.
void jobs_meet(jobs_work *work);
/// `empty_jobs`: counts the call, on a cache line of the calling thread's.
void jobs_tick(void *work);
/// `job_chain`: counts the call, where two at once would lose one.
void jobs_link(void *work);
/// `even` and `skewed`: items of a loop of `n`, with the same cost in all.
void jobs_even(uint32_t begin, uint32_t end, void *work);
void jobs_skewed(uint32_t begin, uint32_t end, void *work);

extern const bench_subject jobs_weft, jobs_enkits, jobs_onetbb, jobs_taskflow, jobs_openmp;

WEFT_END_C

#ifdef __cplusplus

/// A trial whose scheduler is a `Scheduler`, constructed from the work.
template <class Scheduler, void (*Run)(Scheduler &, jobs_work *)>
constexpr bench_trial jobs_trial(const char *name) {
    return {name,
            [](const bench_case *spec) -> void * {
                jobs_work *work = jobs_work_create(spec);
                if (work) work->scheduler = new Scheduler(*work);
                return work;
            },
            nullptr,
            [](void *state) {
                auto *work = static_cast<jobs_work *>(state);
                Run(*static_cast<Scheduler *>(work->scheduler), work);
            },
            jobs_work_checksum,
            [](void *state) {
                auto *work = static_cast<jobs_work *>(state);
                delete static_cast<Scheduler *>(work->scheduler);
                jobs_work_destroy(work);
            }};
}

#endif
#endif
