// Which threads run what: background and main-thread jobs, guests, and a host's own threads.
#include "fixture.h"

#include <sys/resource.h>

TestSuite(places, .timeout = 60, .fini = close_pool);

Test(places, frame_work_goes_on_while_every_background_thread_is_held) {
    open_pool_with((weft_pool_desc){.threads = 1, .background_threads = 3});
    gate held = {0};
    _Atomic uint32_t ran = 0, queued = 0;
    for (int i = 0; i < 3; i++)
        SUBMIT(.run = wait_at_gate, .user = &held, .place = WEFT_JOB_BACKGROUND);
    await_count(&held.arrived, 3);
    weft_job late = SUBMIT(.run = add_one, .user = &queued, .place = WEFT_JOB_BACKGROUND);
    for (int frame = 0; frame < 100; frame++) {
        in_a_job(add_one, &ran);
        cr_assert_not(weft_pool_help(pool));
    }
    cr_assert(weft_job_cancel(pool, late));
    held.open = true;
    close_pool();
    cr_assert(ran == 100 && queued == 0);
}

Test(places, a_background_job_has_an_index_past_the_guests_even_when_awaited) {
    open_pool_with((weft_pool_desc){.threads = 2, .guest_threads = 3, .background_threads = 1});
    cr_assert(weft_pool_threads(pool) == 2 && weft_pool_slots(pool) == 6);
    uint32_t worker = 0;
    weft_job job = SUBMIT(.run = note_worker, .user = &worker, .place = WEFT_JOB_BACKGROUND);
    in_a_job(wait_for_job, &job);
    cr_assert_eq(worker, 5);
}

static void note_niceness(void *niceness) {
    *(int *)niceness = getpriority(PRIO_PROCESS, 0);
}

Test(places, background_threads_have_a_lower_priority) {
    int own, background;
    note_niceness(&own);
    open_pool(1);
    WAIT(SUBMIT(.run = note_niceness, .user = &background, .place = WEFT_JOB_BACKGROUND));
    cr_assert_eq(background, own < 9 ? own + 10 : 19);
}

static void meet_in_background(uint32_t begin, uint32_t end, void *arrived) {
    if (weft_pool_worker(pool) >= weft_pool_slots(pool) - 3) add_length(begin, end, arrived);
    await_count(arrived, 3);
}

Test(places, a_background_loop_is_shared_among_the_background_threads_alone) {
    open_pool_with((weft_pool_desc){.threads = 2, .background_threads = 3});
    _Atomic uint32_t arrived = 0;
    WAIT(SUBMIT(.range = meet_in_background, .count = 3, .batch = 1, .user = &arrived,
                .place = WEFT_JOB_BACKGROUND));
    cr_assert_eq(arrived, 3);
}

Test(places, a_main_thread_job_waits_for_the_main_thread) {
    open_pool(4);
    uint32_t worker = WEFT_NO_WORKER;
    weft_job tied = SUBMIT(.run = note_worker, .user = &worker, .place = WEFT_JOB_MAIN);
    pthread_t guest = on_a_thread(wait_for_job, &tied);
    test_sleep_us(10000);
    cr_assert_not(weft_job_done(pool, tied));
    cr_assert(weft_pool_help(pool));
    pthread_join(guest, NULL);
    cr_assert_eq(worker, 0);
}

static void outlast_the_spin(void *unused) {
    (void)unused;
    test_sleep_us(10000);
}

Test(places, a_parked_main_thread_wakes_for_its_job) {
    open_pool(2);
    uint32_t worker = WEFT_NO_WORKER;
    weft_job slow = SUBMIT(.run = outlast_the_spin, .place = WEFT_JOB_BACKGROUND);
    WAIT(SUBMIT(.run = note_worker, .user = &worker, .place = WEFT_JOB_MAIN, .after = {slow}));
    cr_assert_eq(worker, 0);
}

static void visit_as_guest(void *indices) {
    uint32_t *index = indices;
    note_worker(&index[0]);
    weft_job_wait(pool, weft_job_start(pool, note_worker, &index[1]));
    note_worker(&index[2]);
}

Test(places, a_guest_has_an_index_only_while_it_helps) {
    open_pool(1);
    uint32_t index[3];
    pthread_join(on_a_thread(visit_as_guest, index), NULL);
    cr_assert(index[0] == WEFT_NO_WORKER && index[1] == 1 && index[2] == WEFT_NO_WORKER);
}

static void count_by_worker(uint32_t begin, uint32_t end, void *counts) {
    uint32_t *count = (uint32_t *)counts + weft_pool_worker(pool), before = *count;
    test_sleep_us(10); // A second thread with this index would now lose an update.
    *count = before + end - begin;
}

static void run_loops(void *counts) {
    for (int i = 0; i < 5; i++) weft_parallel_for(pool, 10, 1, count_by_worker, counts);
}

Test(places, more_guests_than_seats_take_turns) {
    open_pool_with((weft_pool_desc){.threads = 2, .guest_threads = 2});
    uint32_t counts[4] = {0};
    pthread_t guests[8];
    for (int i = 0; i < 8; i++) guests[i] = on_a_thread(run_loops, counts);
    for (int i = 0; i < 8; i++) pthread_join(guests[i], NULL);
    cr_assert_eq(counts[1] + counts[2] + counts[3], 400);
}

static void join_pool(void *status) {
    *(weft_status *)status = weft_pool_join(pool);
}

Test(places, a_hosted_pool_runs_on_the_threads_that_join_it) {
    open_pool_with((weft_pool_desc){.threads = 3, .hosted = true});
    gate held = {0};
    weft_status statuses[3];
    for (int i = 0; i < 2; i++) weft_job_start(pool, wait_at_gate, &held);
    test_sleep_us(5000);
    cr_assert_eq(held.arrived, 0);
    pthread_t hosts[] = {on_a_thread(join_pool, &statuses[0]),
                         on_a_thread(join_pool, &statuses[1])};
    await_count(&held.arrived, 2);

    pthread_join(on_a_thread(join_pool, &statuses[2]), NULL);
    EXPECT_ERROR(WEFT_ERROR_LIMIT, "all 3 threads present");
    held.open = true;
    weft_pool_dismiss(pool);
    for (int i = 0; i < 2; i++) pthread_join(hosts[i], NULL);
    cr_assert(statuses[0] == WEFT_OK && statuses[1] == WEFT_OK && statuses[2] == WEFT_ERROR_LIMIT);

    pthread_join(on_a_thread(join_pool, &statuses[2]), NULL);
    cr_assert_eq(statuses[2], WEFT_OK);
    _Atomic uint32_t covered = 0;
    weft_parallel_for(pool, 100, 1, add_length, &covered);
    cr_assert_eq(covered, 100);
}

Test(places, destroy_sends_joined_threads_home) {
    open_pool_with((weft_pool_desc){.threads = 2, .hosted = true});
    weft_status status = WEFT_ERROR_STATE;
    pthread_t host = on_a_thread(join_pool, &status);
    uint32_t worker = 0;
    await_done(weft_job_start(pool, note_worker, &worker));
    close_pool();
    pthread_join(host, NULL);
    cr_assert(worker == 1 && status == WEFT_OK);
}
