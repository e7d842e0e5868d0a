// Weft in the job benchmark.
#include "jobs.h"

#include <stdlib.h>
#include <unistd.h>
#include <weft/jobs.h>

enum { LOOPS_PER_FRAME = 8, ITEMS_PER_LOOP = 1024, SERIAL_ITEMS = 32 };

typedef struct scheduler {
    weft_pool *pool;
    weft_job jobs[];
} scheduler;

static weft_pool *pool_of(const jobs_work *work) {
    return ((scheduler *)work->scheduler)->pool;
}

static void teardown(void *state) {
    jobs_work *work = state;
    if (work->scheduler) weft_pool_destroy(pool_of(work));
    free(work->scheduler);
    jobs_work_destroy(work);
}

static void *setup(const bench_case *spec) {
    jobs_work *work = jobs_work_create(spec);
    if (!work) return NULL;
    scheduler *s = work->scheduler = malloc(sizeof *s + spec->n * sizeof(weft_job));
    if (s) s->pool = weft_pool_create(&(weft_pool_desc){.threads = spec->threads});
    if (s && s->pool) return work;
    teardown(work);
    return NULL;
}

static void meet(uint32_t begin, uint32_t end, void *work) {
    (void)begin, (void)end;
    jobs_meet(work);
}

static void fork_join(void *state) {
    jobs_work *work = state;
    for (uint32_t i = 0; i < work->n; i++)
        weft_parallel_for(pool_of(work), work->threads, 1, meet, work);
}

static void empty_jobs(void *state) {
    jobs_work *work = state;
    scheduler *s = work->scheduler;
    for (uint32_t i = 0; i < work->n; i++) s->jobs[i] = weft_job_start(s->pool, jobs_tick, work);
    for (uint32_t i = work->n; i--;) weft_job_wait(s->pool, s->jobs[i]);
}

static void job_chain(void *state) {
    jobs_work *work = state;
    weft_pool *pool = pool_of(work);
    weft_job_desc desc = {.run = jobs_link, .user = work};
    for (uint32_t left = work->n; left; left--) desc.after[0] = weft_job_submit(pool, &desc);
    weft_job_wait(pool, desc.after[0]);
}

typedef struct fib_call {
    weft_pool *pool;
    uint32_t n;
    uint64_t result;
} fib_call;

static uint64_t fib_of(weft_pool *pool, uint32_t n);

static void fib_job(void *user) {
    fib_call *call = user;
    call->result = fib_of(call->pool, call->n);
}

static uint64_t fib_of(weft_pool *pool, uint32_t n) {
    if (n < 2) return n;
    fib_call forked = {pool, n - 1, 0};
    weft_job job = weft_job_start(pool, fib_job, &forked);
    uint64_t other = fib_of(pool, n - 2);
    weft_job_wait(pool, job);
    return forked.result + other;
}

static void fib(void *state) {
    jobs_work *work = state;
    work->result = fib_of(pool_of(work), work->n);
}

static void even(void *state) {
    jobs_work *work = state;
    weft_parallel_for(pool_of(work), work->n, 0, jobs_even, work);
}

static void skewed(void *state) {
    jobs_work *work = state;
    weft_parallel_for(pool_of(work), work->n, 0, jobs_skewed, work);
}

// Short loops with a little serial work between them, as a step of a simulation has.
static void frames(void *state) {
    jobs_work *work = state;
    for (uint32_t i = 0; i < work->n * LOOPS_PER_FRAME; i++) {
        weft_parallel_for(pool_of(work), ITEMS_PER_LOOP, 0, jobs_even, work);
        jobs_even(0, SERIAL_ITEMS, work);
    }
}

static void wake_all(void *state) {
    jobs_work *work = state;
    weft_parallel_for(pool_of(work), work->threads, 1, meet, work);
}

static void idle(void *state) {
    sleep(((jobs_work *)state)->n);
}

#define TRIAL(name, prepare, run)                                                                  \
    { name, setup, prepare, run, jobs_work_checksum, teardown }

static const bench_trial trials[] = {
    TRIAL("fork_join", NULL, fork_join), TRIAL("empty_jobs", NULL, empty_jobs),
    TRIAL("job_chain", NULL, job_chain), TRIAL("fib", NULL, fib),
    TRIAL("even", NULL, even),           TRIAL("skewed", NULL, skewed),
    TRIAL("frames", NULL, frames),       TRIAL("idle", wake_all, idle),
};

const bench_subject jobs_weft = {"weft", trials, sizeof trials / sizeof *trials};
