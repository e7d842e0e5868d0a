// A pool's threads, slots, parking and end.
#include "fixture.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

TestSuite(pool, .timeout = 60, .fini = close_pool);

typedef struct census {
    uint32_t threads, asleep;
    unsigned long switches;
} census;

// What the kernel says of this process's other threads.
static census take_census(void) {
    census total = {0};
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks) cr_skip_test("this system has no /proc");
    for (struct dirent *task; (task = readdir(tasks));) {
        if (task->d_name[0] == '.' || strtol(task->d_name, NULL, 10) == gettid()) continue;
        char text[512];
        snprintf(text, sizeof text, "/proc/self/task/%s/status", task->d_name);
        FILE *status = fopen(text, "r");
        total.threads++;
        while (status && fgets(text, sizeof text, status)) {
            total.asleep += strncmp(text, "State:\tS", 8) == 0;
            if (strstr(text, "ctxt_switches"))
                total.switches += strtoul(strchr(text, ':') + 1, NULL, 10);
        }
        if (status) fclose(status);
    }
    closedir(tasks);
    return total;
}

// Waits for a spell in which no other thread runs at all, or until the test times out.
static void await_silence(void) {
    for (;;) {
        census before = take_census();
        test_sleep_us(50000);
        census after = take_census();
        if (before.asleep == before.threads && after.asleep == after.threads &&
            before.switches == after.switches)
            return;
    }
}

Test(pool, one_thread_starts_no_worker_and_runs_jobs_in_the_wait) {
    uint32_t before = take_census().threads, worker = WEFT_NO_WORKER;
    open_pool(1);
    weft_job job = weft_job_start(pool, note_worker, &worker);
    cr_assert_eq(take_census().threads, before);
    cr_assert_not(weft_job_done(pool, job));
    WAIT(job);
    cr_assert_eq(worker, 0);
}

Test(pool, background_threads_start_only_when_needed) {
    uint32_t before = take_census().threads;
    open_pool(3);
    cr_assert_eq(take_census().threads, before + 2);
    WAIT(SUBMIT(.place = WEFT_JOB_BACKGROUND));
    cr_assert_eq(take_census().threads, before + 3);
}

static void read_a_byte(void *file) {
    char byte;
    if (read(*(int *)file, &byte, 1) != 1) abort();
}

Test(pool, the_other_workers_park_while_one_job_sleeps) {
    int ends[2];
    cr_assert_eq(pipe(ends), 0);
    open_pool(4);
    weft_job sleeper = weft_job_start(pool, read_a_byte, &ends[0]);
    pthread_t guest = on_a_thread(wait_for_job, &sleeper);
    await_silence();
    cr_assert_not(weft_job_done(pool, sleeper));
    cr_assert_eq(write(ends[1], "x", 1), 1);
    pthread_join(guest, NULL);
}

Test(pool, parked_workers_wake_for_new_work) {
    open_pool(3);
    await_silence();
    gate both = {0};
    for (int i = 0; i < 2; i++) weft_job_start(pool, wait_at_gate, &both);
    await_count(&both.arrived, 2);
    both.open = true;
    cr_assert_eq(weft_pool_drain(pool), WEFT_OK);
}

typedef struct meeting {
    _Atomic uint32_t arrived;
    uint32_t expected, seen[256];
} meeting;

static void meet(uint32_t begin, uint32_t end, void *user) {
    meeting *m = user;
    m->seen[weft_pool_worker(pool)] += end - begin;
    m->arrived++;
    while (m->arrived < m->expected) test_sleep_us(m->expected * 40);
}

static void expect_all_to_meet(uint32_t threads) {
    meeting m = {.expected = threads};
    weft_parallel_for(pool, threads, 1, meet, &m);
    for (uint32_t i = 0; i < threads; i++) cr_assert_eq(m.seen[i], 1, "worker %u", i);
}

Test(pool, all_of_256_threads_work_at_once_each_with_its_own_index) {
    open_pool(256);
    expect_all_to_meet(256);
}

Test(pool, threads_beyond_the_core_count_still_come_when_work_waits) {
    open_pool_with((weft_pool_desc){.threads = 16, .cores = 2});
    await_silence();
    expect_all_to_meet(16);
}

static void submit_children(void *counter) {
    for (int i = 0; i < 100; i++) SUBMIT(.run = add_one, .user = counter, .place = i % 3);
}

Test(pool, destroy_runs_pending_jobs_of_every_place_and_what_they_submit) {
    for (uint32_t threads = 1; threads <= 3; threads++) {
        _Atomic uint32_t ran = 0;
        open_pool(threads);
        for (int i = 0; i < 30; i++) SUBMIT(.run = submit_children, .user = &ran, .place = i % 3);
        close_pool();
        cr_assert_eq(ran, 3000);
    }
}

static void create_pool(void *unused) {
    (void)unused;
    pool = weft_pool_create(&(weft_pool_desc){.threads = 2});
}

Test(pool, a_pool_outlives_the_thread_that_made_it) {
    pthread_join(on_a_thread(create_pool, NULL), NULL);
    cr_assert_eq(weft_pool_worker(pool), WEFT_NO_WORKER);
    uint32_t worker = WEFT_NO_WORKER;
    SUBMIT(.run = note_worker, .user = &worker, .place = WEFT_JOB_MAIN);
    close_pool();
    cr_assert_eq(worker, 0);
}

static void use_other_pool(void *other) {
    _Atomic uint32_t covered = 0;
    weft_parallel_for(other, 1000, 0, add_length, &covered);
    weft_job_wait(other, weft_job_start(other, add_one, &covered));
    if (covered != 1001) abort();
}

Test(pool, a_job_may_use_another_pool) {
    open_pool(2);
    weft_pool *other = weft_pool_create(&(weft_pool_desc){.threads = 1});
    await_done(weft_job_start(pool, use_other_pool, other));
    weft_worker_info guest;
    cr_assert_eq(weft_worker_inspect(other, 1, &guest), WEFT_OK);
    cr_assert_eq(guest.jobs, 2);
    weft_pool_destroy(other);
}

static void note_mask(void *mask) {
    pthread_sigmask(SIG_BLOCK, NULL, mask);
}

Test(pool, workers_leave_the_hosts_signals_alone) {
    open_pool(2);
    sigset_t worker, own;
    await_done(weft_job_start(pool, note_mask, &worker));
    note_mask(&own);
    cr_assert(sigismember(&worker, SIGINT) && !sigismember(&worker, SIGSEGV));
    cr_assert_not(sigismember(&own, SIGINT));
}

Test(pool, a_steady_load_allocates_nothing) {
    open_pool(4);
    _Atomic uint32_t ran = 0;
    char buffers[20];
    uint64_t calls = 0;
    for (int frame = 0; frame < 500; frame++) {
        if (frame == 50) calls = heap.calls;
        weft_job jobs[20];
        for (int i = 0; i < 20; i++)
            jobs[i] = SUBMIT(.run = add_one, .user = &ran, .writes = {&buffers[i]});
        weft_parallel_for(pool, 100, 0, add_length, &ran);
        WAIT(weft_job_combine(pool, jobs, 20));
    }
    cr_assert_eq(ran, 500 * 120);
    cr_assert_eq(heap.calls, calls);
}

static void stay_busy(void *unused) {
    (void)unused;
    test_sleep_us(5000);
}

static weft_worker_info stats_of(uint32_t worker) {
    weft_worker_info stats;
    cr_assert_eq(weft_worker_inspect(pool, worker, &stats), WEFT_OK);
    return stats;
}

Test(pool, statistics_count_always_and_time_only_when_asked) {
    open_pool(2);
    await_done(weft_job_start(pool, stay_busy, NULL));
    weft_worker_info thief = stats_of(1);
    cr_assert(thief.jobs == 1 && thief.steals == 1 && thief.busy_ns == 0 && thief.idle_ns == 0);

    weft_pool_set_timing(pool, true);
    await_done(weft_job_start(pool, stay_busy, NULL));
    test_sleep_us(3000);
    weft_pool_set_timing(pool, false);
    thief = stats_of(1);
    cr_assert(thief.jobs == 2 && thief.busy_ns >= 5000000 && thief.idle_ns >= 3000000);
    cr_assert(stats_of(0).jobs == 0 && stats_of(0).busy_ns == 0);
    cr_assert_eq(stats_of(0).idle_ns, thief.busy_ns + thief.idle_ns);

    await_done(weft_job_start(pool, stay_busy, NULL));
    cr_assert(stats_of(1).busy_ns == thief.busy_ns && stats_of(1).idle_ns == thief.idle_ns);
}

Test(pool, time_spent_waiting_inside_a_job_counts_as_idle) {
    open_pool(1);
    gate held = {0};
    weft_job slow = SUBMIT(.run = wait_at_gate, .user = &held, .place = WEFT_JOB_BACKGROUND);
    weft_pool_set_timing(pool, true);
    weft_job waiter = weft_job_start(pool, wait_for_job, &slow);
    pthread_t guest = on_a_thread(wait_for_job, &waiter);
    uint64_t busy = 0;
    while (!busy || stats_of(1).busy_ns != busy) { // Never ends if the wait counts as busy.
        busy = stats_of(1).busy_ns;
        test_sleep_us(1000);
    }
    held.open = true;
    pthread_join(guest, NULL);
}
