// Taskflow in the job benchmark. Its caller never helps, so each run starts on one of its workers.
#include "jobs.h"

#include <iterator>
#include <taskflow/taskflow.hpp>

#include <taskflow/algorithm/for_each.hpp>

namespace {

struct Scheduler : tf::Executor {
    explicit Scheduler(const jobs_work &work) : tf::Executor(work.threads) {}
};

void fork_join(tf::Executor &executor, jobs_work *work) {
    for (uint32_t i = 0; i < work->n; i++) {
        tf::TaskGroup group = executor.task_group();
        for (uint32_t k = 1; k < work->threads; k++)
            group.silent_async([work] { jobs_meet(work); });
        jobs_meet(work);
        group.corun();
    }
}

void empty_jobs(tf::Executor &executor, jobs_work *work) {
    tf::TaskGroup group = executor.task_group();
    for (uint32_t i = 0; i < work->n; i++) group.silent_async([work] { jobs_tick(work); });
    group.corun();
}

void job_chain(tf::Executor &executor, jobs_work *work) {
    tf::Taskflow flow;
    tf::Task last;
    for (uint32_t i = 0; i < work->n; i++) {
        tf::Task next = flow.emplace([work] { jobs_link(work); });
        if (i) last.precede(next);
        last = next;
    }
    executor.corun(flow);
}

uint64_t fib_of(tf::Executor &executor, uint32_t n) {
    if (n < 2) return n;
    uint64_t forked = 0;
    tf::TaskGroup group = executor.task_group();
    group.silent_async([&forked, &executor, n] { forked = fib_of(executor, n - 1); });
    uint64_t other = fib_of(executor, n - 2);
    group.corun();
    return forked + other;
}

void fib(tf::Executor &executor, jobs_work *work) {
    work->result = fib_of(executor, work->n);
}

template <auto Items> void loop(tf::Executor &executor, jobs_work *work) {
    using Range = tf::IndexRange<int>;
    tf::Taskflow flow;
    flow.for_each_by_index(Range(0, static_cast<int>(work->n), 1),
                           [work](const Range &r) { Items(r.begin(), r.end(), work); });
    executor.corun(flow);
}

template <auto Run> void on_worker(Scheduler &scheduler, jobs_work *work) {
    scheduler.async([&] { Run(scheduler, work); }).get();
}

template <auto Run> constexpr bench_trial trial(const char *name) {
    return jobs_trial<Scheduler, on_worker<Run>>(name);
}

constexpr bench_trial trials[] = {
    trial<fork_join>("fork_join"),  trial<empty_jobs>("empty_jobs"),
    trial<job_chain>("job_chain"),  trial<fib>("fib"),
    trial<loop<jobs_even>>("even"), trial<loop<jobs_skewed>>("skewed"),
};

} // namespace

const bench_subject jobs_taskflow = {"taskflow", trials, std::size(trials)};
