// enkiTS in the job benchmark. Its tasks are the caller's objects, and are reused where they can
// be.
#include "jobs.h"

#include <enkiTS/TaskScheduler.h>
#include <iterator>
#include <vector>

namespace {

struct Scheduler : enki::TaskScheduler {
    explicit Scheduler(const jobs_work &work) {
        Initialize(work.threads);
    }
    void run(enki::ITaskSet &task) {
        AddTaskSetToPipe(&task);
        WaitforTask(&task);
    }
};

template <class Body> struct Loop final : enki::ITaskSet {
    Body body;
    Loop(uint32_t count, Body b) : ITaskSet(count), body(b) {}
    void ExecuteRange(enki::TaskSetPartition range, uint32_t) override {
        body(range.start, range.end);
    }
};

template <void (*Call)(void *)> struct Job final : enki::ITaskSet {
    enki::Dependency dependency;
    jobs_work *work = nullptr;
    void ExecuteRange(enki::TaskSetPartition, uint32_t) override {
        Call(work);
    }
};

template <void (*Call)(void *)> struct Jobs : Scheduler {
    std::vector<Job<Call>> jobs;
    explicit Jobs(jobs_work &work) : Scheduler(work), jobs(work.n) {
        for (auto &job : jobs) job.work = &work;
    }
};

void fork_join(Scheduler &scheduler, jobs_work *work) {
    Loop loop(work->threads, [work](uint32_t, uint32_t) { jobs_meet(work); });
    for (uint32_t i = 0; i < work->n; i++) scheduler.run(loop);
}

void empty_jobs(Jobs<jobs_tick> &all, jobs_work *) {
    for (auto &job : all.jobs) all.AddTaskSetToPipe(&job);
    all.WaitforAll();
}

// Starting a task visits its dependents by recursion, so the chain must fit the stack.
void job_chain(Jobs<jobs_link> &all, jobs_work *) {
    auto &jobs = all.jobs;
    for (size_t i = 1; i < jobs.size(); i++)
        jobs[i].SetDependency(jobs[i].dependency, &jobs[i - 1]);
    all.AddTaskSetToPipe(&jobs.front());
    all.WaitforTask(&jobs.back());
    for (auto &job : jobs) job.dependency.ClearDependency();
}

uint64_t fib_of(Scheduler &scheduler, uint32_t n) {
    if (n < 2) return n;
    uint64_t forked = 0;
    Loop job(1, [&](uint32_t, uint32_t) { forked = fib_of(scheduler, n - 1); });
    scheduler.AddTaskSetToPipe(&job);
    uint64_t other = fib_of(scheduler, n - 2);
    scheduler.WaitforTask(&job);
    return forked + other;
}

void fib(Scheduler &scheduler, jobs_work *work) {
    work->result = fib_of(scheduler, work->n);
}

template <auto Items> void loop(Scheduler &scheduler, jobs_work *work) {
    Loop task(work->n, [work](uint32_t begin, uint32_t end) { Items(begin, end, work); });
    scheduler.run(task);
}

constexpr bench_trial trials[] = {
    jobs_trial<Scheduler, fork_join>("fork_join"),
    jobs_trial<Jobs<jobs_tick>, empty_jobs>("empty_jobs"),
    jobs_trial<Jobs<jobs_link>, job_chain>("job_chain"),
    jobs_trial<Scheduler, fib>("fib"),
    jobs_trial<Scheduler, loop<jobs_even>>("even"),
    jobs_trial<Scheduler, loop<jobs_skewed>>("skewed"),
};

} // namespace

const bench_subject jobs_enkits = {"enkits", trials, std::size(trials)};
