// Fails each allocation and each thread creation of the job system in turn. The program is linked
// so that its calls that start and join threads come here.
#include "jobs/os/thread.h"
#include "support/hooks.h"
#include "support/stress.h"

#include <errno.h>
#include <weft/jobs.h>

enum { JOBS = 1500, BUFFERS = 100 };

static _Atomic uint32_t threads_allowed = UINT32_MAX, threads_refused, threads_unjoined;

static bool may_start(void) {
    if (!threads_allowed) {
        threads_refused++;
        return false;
    }
    threads_allowed--;
    threads_unjoined++;
    return true;
}

#ifdef __linux__
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument);
int __real_pthread_join(pthread_t thread, void **result);

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument) {
    return may_start() ? __real_pthread_create(thread, attributes, run, argument) : EAGAIN;
}

int __wrap_pthread_join(pthread_t thread, void **result) {
    threads_unjoined--;
    return __real_pthread_join(thread, result);
}
#else
// The linker cannot come between a program and these systems' own calls.
bool __real_wj_thread_start(wj_thread *thread, const wj_thread_desc *desc);
void __real_wj_thread_join(wj_thread *thread);

bool __wrap_wj_thread_start(wj_thread *thread, const wj_thread_desc *desc) {
    return may_start() && __real_wj_thread_start(thread, desc);
}

void __wrap_wj_thread_join(wj_thread *thread) {
    threads_unjoined--;
    __real_wj_thread_join(thread);
}
#endif

typedef struct trial {
    weft_pool *pool;
    test_heap heap;
    test_log log;
    uint32_t refusals; // Calls on the main thread that reported failure.
    _Atomic uint32_t scratch_refusals, covered;
    uint32_t accepted[BUFFERS], ran[BUFFERS];
} trial;

static void bump(void *counter) {
    ++*(uint32_t *)counter;
}

static void use_scratch(uint32_t begin, uint32_t end, void *user) {
    trial *t = user;
    t->scratch_refusals += !weft_pool_scratch(t->pool, (size_t)50000 * end, 0);
    t->covered += end - begin;
}

static void count_range(uint32_t begin, uint32_t end, void *sum, void *user) {
    (void)user;
    *(uint32_t *)sum += end - begin;
}

static void add_counts(void *total, const void *sum, void *user) {
    (void)user;
    *(uint32_t *)total += *(const uint32_t *)sum;
}

// Enough, all pending at once, to make every table and queue grow.
static void load(trial *t, uint64_t random) {
    uint32_t opened = 0, sum = 0;
    weft_job jobs[JOBS];
    weft_job_desc desc = {.run = bump, .user = &opened, .place = WEFT_JOB_MAIN};
    desc.after[0] = weft_job_submit(t->pool, &desc);
    t->refusals += !desc.after[0].id;
    for (uint32_t i = 0; i < JOBS; i++) {
        uint32_t buffer = stress_below(&random, BUFFERS);
        desc.place = (weft_job_place)stress_below(&random, 3);
        desc.user = &t->ran[buffer];
        desc.writes[0] = desc.user;
        desc.reads[0] = t;
        jobs[i] = weft_job_submit(t->pool, &desc);
        *(jobs[i].id ? &t->accepted[buffer] : &t->refusals) += 1;
    }
    t->refusals += !weft_job_combine(t->pool, jobs, JOBS).id;

    weft_reduce_desc reduce = {1000, 1, sizeof sum, NULL, count_range, add_counts};
    bool reduced = weft_parallel_reduce(t->pool, &reduce, &sum) == WEFT_OK;
    STRESS_CHECK(sum == (reduced ? 1000 : 0));
    t->refusals += !reduced;
    STRESS_CHECK(weft_parallel_for(t->pool, 4, 1, use_scratch, t) == WEFT_OK && t->covered == 4);
    STRESS_CHECK(weft_pool_drain(t->pool) == WEFT_OK);
}

// Whatever failed, each refusal was logged once, each accepted job ran once, and nothing is left.
static void run_trial(trial *t, uint64_t seed, uint32_t threads, weft_status expected) {
    t->pool = weft_pool_create(&(weft_pool_desc){.threads = threads,
                                                 .background_threads = 3,
                                                 .guest_threads = 1,
                                                 .allocator = test_heap_allocator(&t->heap),
                                                 .logger = test_log_logger(&t->log)});
    t->refusals += !t->pool;
    if (t->pool) load(t, seed);
    weft_pool_destroy(t->pool);
    for (uint32_t i = 0; i < BUFFERS; i++) STRESS_CHECK(t->ran[i] == t->accepted[i]);
    STRESS_CHECK(t->log.count == t->refusals + t->scratch_refusals);
    STRESS_CHECK(t->log.count == 0 || t->log.status == expected);
    STRESS_CHECK(t->heap.live_blocks == 0 && threads_unjoined == 0);
}

static void allocations(uint64_t random) {
    uint32_t threads = 1 + stress_below(&random, 3);
    for (uint64_t call = 1;; call++) {
        trial t = {.heap.fail_call = call};
        run_trial(&t, random, threads, WEFT_ERROR_MEMORY);
        STRESS_CHECK(t.log.count <= t.heap.failures);
        if (t.heap.failures) continue;
        STRESS_CHECK(call > 15);
        return;
    }
}

static void thread_starts(uint64_t random) {
    enum { THREADS = 4 };
    for (uint32_t allowed = 0; allowed < THREADS + 3; allowed++) {
        trial t = {0};
        threads_allowed = allowed;
        threads_refused = 0;
        run_trial(&t, random, THREADS, WEFT_ERROR_SYSTEM);
        STRESS_CHECK(!t.pool == (allowed < THREADS - 1));
        // One background thread is enough for all background jobs.
        STRESS_CHECK(allowed < THREADS ? t.refusals && threads_refused : !t.refusals);
    }
    threads_allowed = UINT32_MAX;
}

int main(int argc, char **argv) {
    const stress_scenario scenarios[] = {{"allocations", allocations, 2},
                                         {"threads", thread_starts, 2}};
    return stress_main(scenarios, sizeof scenarios / sizeof *scenarios, argc, argv);
}
