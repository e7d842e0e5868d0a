// oneTBB in the job benchmark.
#include "jobs.h"

#include <deque>
#include <iterator>
#include <oneapi/tbb/flow_graph.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_invoke.h>
#include <oneapi/tbb/task_group.h>

namespace {

using Range = tbb::blocked_range<uint32_t>;

struct Scheduler {
    tbb::global_control limit;
    tbb::task_arena arena;
    explicit Scheduler(const jobs_work &work)
        : limit(tbb::global_control::max_allowed_parallelism, work.threads),
          arena(static_cast<int>(work.threads)) {}
};

template <class Partitioner> void fork_join(jobs_work *work) {
    for (uint32_t i = 0; i < work->n; i++)
        tbb::parallel_for(
            Range(0, work->threads), [work](const Range &) { jobs_meet(work); }, Partitioner());
}

void empty_jobs(jobs_work *work) {
    tbb::task_group group;
    for (uint32_t i = 0; i < work->n; i++) group.run([work] { jobs_tick(work); });
    group.wait();
}

void job_chain(jobs_work *work) {
    using tbb::flow::continue_msg;
    tbb::flow::graph graph;
    std::deque<tbb::flow::continue_node<continue_msg>> nodes;
    for (uint32_t i = 0; i < work->n; i++) {
        nodes.emplace_back(graph, [work](const continue_msg &) { jobs_link(work); });
        if (i) tbb::flow::make_edge(nodes[i - 1], nodes[i]);
    }
    nodes.front().try_put(continue_msg());
    graph.wait_for_all();
}

uint64_t fib_by_group(uint32_t n) {
    if (n < 2) return n;
    uint64_t forked = 0;
    tbb::task_group group;
    group.run([&] { forked = fib_by_group(n - 1); });
    uint64_t other = fib_by_group(n - 2);
    group.wait();
    return forked + other;
}

uint64_t fib_by_invoke(uint32_t n) {
    if (n < 2) return n;
    uint64_t a = 0, b = 0;
    tbb::parallel_invoke([&] { a = fib_by_invoke(n - 1); }, [&] { b = fib_by_invoke(n - 2); });
    return a + b;
}

template <auto Fib> void fib(jobs_work *work) {
    work->result = Fib(work->n);
}

template <auto Items> void loop(jobs_work *work) {
    tbb::parallel_for(Range(0, work->n),
                      [work](const Range &r) { Items(r.begin(), r.end(), work); });
}

template <auto Run> void in_arena(Scheduler &scheduler, jobs_work *work) {
    scheduler.arena.execute([work] { Run(work); });
}

template <auto Run> constexpr bench_trial trial(const char *name) {
    return jobs_trial<Scheduler, in_arena<Run>>(name);
}

constexpr bench_trial trials[] = {
    trial<fork_join<tbb::simple_partitioner>>("fork_join"),
    trial<fork_join<tbb::static_partitioner>>("fork_join"),
    trial<empty_jobs>("empty_jobs"),
    trial<job_chain>("job_chain"),
    trial<fib<fib_by_group>>("fib"),
    trial<fib<fib_by_invoke>>("fib"),
    trial<loop<jobs_even>>("even"),
    trial<loop<jobs_skewed>>("skewed"),
};

} // namespace

const bench_subject jobs_onetbb = {"onetbb", trials, std::size(trials)};
