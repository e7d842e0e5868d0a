// Waits that must end without a timeout, guests' slots, stacks, and what late threads inherit.
// A stall is a round that hangs.
#include "jobs/pool.h"
#include "support/hooks.h"
#include "support/stress.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#ifdef __linux__
#include <sys/resource.h>
#endif

enum { POLL_US = 100, SMALL_STACK = 16 * 1024 };

static weft_pool *pool;
static _Atomic uint32_t arrived;

#define SUBMIT(...) weft_job_submit(pool, &(weft_job_desc){__VA_ARGS__})
#define WAIT(job) STRESS_CHECK(weft_job_wait(pool, job) == WEFT_OK)

static void open_pool(weft_pool_desc desc) {
    desc.cores = 4;
    pool = weft_pool_create(&desc);
    STRESS_CHECK(pool);
    pool->first_timeout_ns = UINT64_C(3600) * 1000000000;
    arrived = 0;
}

static void await_done(weft_job job) {
    while (!weft_job_done(pool, job)) test_sleep_us(POLL_US);
}

static void await_arrivals(uint32_t count) {
    while (arrived < count) test_sleep_us(POLL_US);
}

static void arrive(void *unused) {
    (void)unused;
    arrived++;
}

static void meet_in_pairs(uint32_t begin, uint32_t end, void *unused) {
    (void)unused;
    arrived += end - begin;
    await_arrivals(3);
}

static void wait_for_job(void *job) {
    WAIT(*(weft_job *)job);
}

static void await_parked_waiter(wj_crew *crew, uint32_t rank) {
    while (wj_tree_next(&crew->waiters, rank) != rank) test_sleep_us(POLL_US);
    test_sleep_us(POLL_US);
}

// The main thread's job is queued before anything shows that the main thread's wait needs it.
static void load_and_upload(void *unused) {
    (void)unused;
    arrived++;
    await_parked_waiter(&pool->frame, 0);
    weft_job upload = SUBMIT(.run = arrive, .place = WEFT_JOB_MAIN);
    test_sleep_us(1000);
    await_parked_waiter(&pool->frame, 0);
    WAIT(upload);
}

static void start_loop_late(void *unused) {
    arrived++;
    await_parked_waiter(&pool->frame, 0);
    weft_parallel_for(pool, 2, 1, meet_in_pairs, unused);
}

static void start_job_late(void *unused) {
    arrived++;
    await_parked_waiter(&pool->frame, 0);
    await_done(weft_job_start(pool, arrive, unused));
}

static void parked_waiter(uint64_t seed) {
    (void)seed;
    const weft_job_desc awaited[] = {{.run = load_and_upload, .place = WEFT_JOB_BACKGROUND},
                                     {.run = load_and_upload},
                                     {.run = start_loop_late},
                                     {.run = start_job_late}};
    for (size_t i = 0; i < sizeof awaited / sizeof *awaited; i++) {
        open_pool((weft_pool_desc){.threads = 2});
        weft_job job = weft_job_submit(pool, &awaited[i]);
        await_arrivals(1);
        weft_pool_call_(pool, wait_for_job, &job);
        STRESS_CHECK(arrived >= 2);
        weft_pool_destroy(pool);
    }
}

static void end_when_main_has_parked(void *unused) {
    (void)unused;
    await_parked_waiter(&pool->frame, 0);
}

static void await_one_arrival(void *unused) {
    (void)unused;
    await_arrivals(1);
}

// The waiter watches its first prerequisite, and only it can run the second, which is ready later.
static void second_branch(uint64_t seed) {
    (void)seed;
    open_pool((weft_pool_desc){.threads = 1});
    weft_job first = SUBMIT(.run = await_one_arrival, .place = WEFT_JOB_BACKGROUND);
    weft_job before = SUBMIT(.run = end_when_main_has_parked, .place = WEFT_JOB_BACKGROUND);
    weft_job both = SUBMIT(.after = {first, SUBMIT(.run = arrive, .after = {before})});
    weft_pool_call_(pool, wait_for_job, &both);
    weft_pool_destroy(pool);
}

static void *wait_as_guest(void *job) {
    wait_for_job(job);
    return NULL;
}

static void arrive_in_loop(uint32_t begin, uint32_t end, void *unused) {
    (void)unused;
    arrived += end - begin;
}

static void *loop_as_guest(void *unused) {
    weft_parallel_for(pool, 1, 1, arrive_in_loop, unused);
    return NULL;
}

// The guests wait for a job that ends only when one more thread has had a slot. With one thread in
// the pool, they must also come back to run the frame job after it.
static void idle_guests(uint64_t seed) {
    enum { MAX_GUESTS = 8 };
    uint32_t guests = 1 + stress_below(&seed, MAX_GUESTS);
    open_pool((weft_pool_desc){.threads = 1, .guest_threads = guests});
    weft_job slow = SUBMIT(.run = await_one_arrival, .place = WEFT_JOB_BACKGROUND);
    weft_job last = SUBMIT(.run = arrive, .after = {slow});
    pthread_t threads[MAX_GUESTS + 1];
    for (uint32_t i = 0; i < guests; i++) pthread_create(&threads[i], NULL, wait_as_guest, &last);
    for (uint32_t i = 1; i <= guests; i++)
        while (wj_tree_next(&pool->frame.sleepers, i) != i) test_sleep_us(POLL_US);
    pthread_create(&threads[guests], NULL, loop_as_guest, NULL);
    for (uint32_t i = 0; i <= guests; i++) pthread_join(threads[i], NULL);
    STRESS_CHECK(arrived == 2);
    weft_pool_destroy(pool);
}

// Only the guest can run the job, so it has its slot by then. A sanitizer sees any later access.
static void last_guest(uint64_t seed) {
    (void)seed;
    open_pool((weft_pool_desc){.threads = 1});
    weft_job job = SUBMIT(.run = arrive);
    pthread_t thread;
    pthread_create(&thread, NULL, wait_as_guest, &job);
    await_arrivals(1);
    await_done(job);
    weft_pool_destroy(pool);
    pthread_join(thread, NULL);
    STRESS_CHECK(arrived == 1);
}

static _Atomic uint32_t refusals;

static void nest(void *unused) {
    if (++arrived == 100000) return;
    weft_job inner = weft_job_start(pool, nest, unused);
    weft_status status = weft_job_wait(pool, inner);
    if (status == WEFT_OK) return;
    STRESS_CHECK(status == WEFT_ERROR_LIMIT);
    refusals++;
    weft_job_cancel(pool, inner);
}

static void *nest_as_guest(void *unused) {
    WAIT(weft_job_start(pool, nest, unused));
    return NULL;
}

// On a thread of the pool, whose stack is rounded up, and on one of the host's.
static void deep_waits(uint64_t seed) {
    (void)seed;
    for (int on_guest = 0; on_guest < 2; on_guest++) {
        test_log log = {0};
        open_pool((weft_pool_desc){.threads = on_guest ? 1 : 2,
                                   .stack_bytes = SMALL_STACK,
                                   .logger = test_log_logger(&log)});
        refusals = 0;
        if (on_guest) {
            pthread_t thread;
            pthread_attr_t small;
            pthread_attr_init(&small);
            pthread_attr_setstacksize(&small, WJ_MIN_STACK_BYTES);
            STRESS_CHECK(pthread_create(&thread, &small, nest_as_guest, NULL) == 0);
            pthread_join(thread, NULL);
            pthread_attr_destroy(&small);
        } else {
            await_done(weft_job_start(pool, nest, NULL));
        }
        STRESS_CHECK(arrived > 100 && refusals == 1);
        STRESS_CHECK(test_log_take(&log, WEFT_ERROR_LIMIT, "no stack left"));
        weft_pool_destroy(pool);
    }
}

#ifdef __linux__
// The first thread's stack grows as it is used, so its size is the limit and not what it has now.
static void main_stack(uint64_t seed) {
    (void)seed;
    wj_stack stack = wj_thread_stack();
    struct rlimit limit;
    STRESS_CHECK(getrlimit(RLIMIT_STACK, &limit) == 0);
    if (limit.rlim_cur == RLIM_INFINITY) return;
    STRESS_CHECK((uintptr_t)__builtin_frame_address(0) - stack.low < stack.size);
    STRESS_CHECK(stack.size > limit.rlim_cur / 2 && stack.size <= limit.rlim_cur);
}

typedef struct inherited {
    cpu_set_t cpus;
    sigset_t blocked;
} inherited;

static void note_inherited(void *user) {
    inherited *out = user;
    STRESS_CHECK(sched_getaffinity(0, sizeof out->cpus, &out->cpus) == 0);
    pthread_sigmask(SIG_BLOCK, NULL, &out->blocked);
}

static void *submit_from_pinned_thread(void *out) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    STRESS_CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    await_done(SUBMIT(.run = note_inherited, .user = out, .place = WEFT_JOB_BACKGROUND));
    return NULL;
}

static void late_threads(uint64_t seed) {
    (void)seed;
    inherited creator, late;
    note_inherited(&creator);
    open_pool((weft_pool_desc){.threads = 1});
    pthread_t thread;
    pthread_create(&thread, NULL, submit_from_pinned_thread, &late);
    pthread_join(thread, NULL);
    STRESS_CHECK(CPU_EQUAL(&creator.cpus, &late.cpus));
    STRESS_CHECK(sigismember(&late.blocked, SIGTERM) && !sigismember(&late.blocked, SIGSEGV));
    weft_pool_destroy(pool);
}
#endif

// The last loop has the first one's tag, as it would four billion loops later.
static void wrapped_tags(uint64_t seed) {
    (void)seed;
    open_pool((weft_pool_desc){.threads = 2});
    weft_parallel_for(pool, 1000, 1, arrive_in_loop, NULL);
    wj_self(pool)->loop_generation[0] = UINT32_MAX * WJ_GENERATION;
    weft_parallel_for(pool, 2, 1, arrive_in_loop, NULL);
    weft_parallel_for(pool, 1000, 1, arrive_in_loop, NULL);
    STRESS_CHECK(arrived == 2002);
    weft_pool_destroy(pool);
}

int main(int argc, char **argv) {
    const stress_scenario scenarios[] = {
        {"parked-waiter", parked_waiter, 3}, {"second-branch", second_branch, 3},
        {"idle-guests", idle_guests, 5},     {"deep-waits", deep_waits, 1},
        {"wrapped-tags", wrapped_tags, 1},   {"last-guest", last_guest, 10},
#ifdef __linux__
        {"late-threads", late_threads, 1},   {"main-stack", main_stack, 1},
#endif
    };
    return stress_main(scenarios, sizeof scenarios / sizeof *scenarios, argc, argv);
}
