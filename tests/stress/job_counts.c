// Counts what waking a pool and joining a loop cost each thread, at 64 and at 256 threads. It
// counts different cache lines, not accesses, so the figures do not depend on how long threads
// spin. Set WEFT_PRINT_COUNTS to see them.
#include "job_counts.h"

#include "jobs/pool.h"
#include "support/stress.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_THREADS = 256,
    LINES = 2048,
    // The same limits hold for both sizes. Polling every worker would take four lines for each.
    MAX_DEPTH = 8,
    MAX_LINES = 112,
    MAX_WRITERS = 32,
};

/// The lines that one thread has touched: a hash set of addresses, with the low bit for a write.
typedef struct footprint {
    uintptr_t lines[LINES];
    uint32_t count;
    uint32_t depth; // Of the chain of wake-ups that led to this thread.
} footprint;

typedef struct counts {
    uint32_t woken, depth;
    uint32_t lines;   // The most that one thread touched.
    uint32_t writers; // The most threads that wrote to one line.
} counts;

static weft_pool *pool;
static _Atomic bool counting, all_joined;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // For `footprints`.
static footprint footprints[MAX_THREADS];
static pthread_barrier_t meeting;

// After a loop, threads that go back to sleep one at a time each write the root of the count of
// searchers, since each is the only one. So from the meeting on, only writes to the loop count.
static bool is_part_of_loop(const volatile void *address) {
    return !all_joined || (uintptr_t)address - (uintptr_t)pool->loops < pool->loop_bytes;
}

void *count_access(const volatile void *address, bool writes) {
    if (!counting) return (void *)address;
    uintptr_t line = (uintptr_t)address / WJ_LINE * WJ_LINE;
    footprint *own = &footprints[wj_self(pool)->index];
    pthread_mutex_lock(&lock);
    size_t i = line / WJ_LINE * 2654435761u % LINES;
    while (own->lines[i] && own->lines[i] / 2 != line / 2) i = (i + 1) % LINES;
    own->count += !own->lines[i];
    STRESS_CHECK(own->count < LINES);
    own->lines[i] |= line | (writes && is_part_of_loop(address));
    pthread_mutex_unlock(&lock);
    return (void *)address;
}

pthread_cond_t *count_signal(pthread_cond_t *condition) {
    if (!counting) return condition;
    size_t woken = (size_t)((char *)condition - (char *)pool->workers) / sizeof(wj_worker);
    pthread_mutex_lock(&lock);
    if (woken && !footprints[woken].depth)
        footprints[woken].depth = footprints[wj_self(pool)->index].depth + 1;
    pthread_mutex_unlock(&lock);
    return condition;
}

// A worker that has yet to take its last look for work would join without being woken.
static void await_sleep(void) {
    for (uint32_t rank = 1; rank < pool->threads; rank++) {
        // Read directly, or this thread's polling would count.
        while (
            !(*wj_tree_at(&pool->frame.sleepers, 0, rank / WJ_BRANCHES) >> rank % WJ_BRANCHES & 1))
            test_sleep_us(200);
    }
    test_sleep_us(2000);
}

static void begin_counting(void) {
    await_sleep();
    pthread_mutex_lock(&lock);
    memset(footprints, 0, sizeof footprints);
    pthread_mutex_unlock(&lock);
    all_joined = false;
    counting = true;
}

static int by_value(const void *a, const void *b) {
    return (*(const uintptr_t *)a > *(const uintptr_t *)b) -
           (*(const uintptr_t *)a < *(const uintptr_t *)b);
}

static uint32_t larger(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

static counts end_counting(const char *what) {
    static uintptr_t written[MAX_THREADS * LINES];
    await_sleep();
    counting = false;
    counts most = {0};
    size_t length = 0;
    pthread_mutex_lock(&lock);
    for (const footprint *f = footprints; f < footprints + pool->threads; f++) {
        most.woken += f->depth > 0;
        most.depth = larger(most.depth, f->depth);
        most.lines = larger(most.lines, f->count);
        for (size_t i = 0; i < LINES; i++)
            if (f->lines[i] & 1) written[length++] = f->lines[i];
    }
    pthread_mutex_unlock(&lock);
    qsort(written, length, sizeof *written, by_value);
    for (size_t i = 0, first = 0; i < length; i++) {
        if (written[i] != written[first]) first = i;
        most.writers = larger(most.writers, (uint32_t)(i - first + 1));
    }
    if (getenv("WEFT_PRINT_COUNTS"))
        printf("%3u threads, %s: %u woken, %u deep; at most %u lines a thread, %u writers a line\n",
               pool->threads, what, most.woken, most.depth, most.lines, most.writers);
    return most;
}

static void meet(void *unused) {
    (void)unused;
    pthread_barrier_wait(&meeting);
    all_joined = true;
}

static void meet_in_loop(uint32_t begin, uint32_t end, void *unused) {
    (void)begin, (void)end;
    meet(unused);
}

static void meet_at_first(uint32_t begin, uint32_t end, void *arrived) {
    (void)begin, (void)end;
    bool *own = (bool *)arrived + wj_self(pool)->index;
    if (!*own) meet(NULL);
    *own = true;
}

static counts count_loop(uint32_t members) {
    pthread_barrier_init(&meeting, NULL, members);
    begin_counting();
    weft_parallel_for(pool, members, 1, meet_in_loop, NULL);
    counts result = end_counting("a loop");
    pthread_barrier_destroy(&meeting);
    return result;
}

static counts count_limited_loop(uint32_t limit) {
    bool arrived[MAX_THREADS] = {0};
    pthread_barrier_init(&meeting, NULL, limit);
    begin_counting();
    weft_pool_loop_(pool, 1000, 1, limit, meet_at_first, arrived);
    counts result = end_counting("a limited loop");
    pthread_barrier_destroy(&meeting);
    return result;
}

static counts count_jobs(void) {
    weft_job jobs[MAX_THREADS];
    pthread_barrier_init(&meeting, NULL, pool->threads);
    begin_counting();
    wj_search_begin(wj_self(pool)); // Holds the wake-ups back until all the jobs are queued.
    for (uint32_t i = 0; i < pool->threads; i++) jobs[i] = weft_job_start(pool, meet, NULL);
    wj_search_end(wj_self(pool));
    for (uint32_t i = pool->threads; i--;) weft_job_wait(pool, jobs[i]);
    counts result = end_counting("jobs");
    pthread_barrier_destroy(&meeting);
    return result;
}

static void check_pool(uint32_t threads) {
    pool = weft_pool_create(&(weft_pool_desc){.threads = threads, .cores = threads});
    STRESS_CHECK(pool);
    weft_job_submit(pool, &(weft_job_desc){0}); // The table of jobs is made at its first use.
    counts all = count_loop(threads);
    STRESS_CHECK(all.woken > threads / 2 && all.depth > 1 && all.lines > 0 && all.writers > 1);
    STRESS_CHECK(all.depth <= MAX_DEPTH && all.lines <= MAX_LINES && all.writers <= MAX_WRITERS);
    STRESS_CHECK(count_loop(3).woken <= 2);
    STRESS_CHECK(count_limited_loop(12).woken <= 11);
    STRESS_CHECK(count_jobs().depth <= MAX_DEPTH);
    weft_pool_destroy(pool);
}

static void threads_64(uint64_t seed) {
    (void)seed;
    check_pool(64);
}

static void threads_256(uint64_t seed) {
    (void)seed;
    check_pool(MAX_THREADS);
}

int main(int argc, char **argv) {
    const stress_scenario scenarios[] = {{"64", threads_64, 1}, {"256", threads_256, 1}};
    return stress_main(scenarios, sizeof scenarios / sizeof *scenarios, argc, argv);
}
