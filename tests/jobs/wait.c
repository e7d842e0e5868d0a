// Waits inside jobs: what they run, what they leave alone, and the ones that could never end.
#include "fixture.h"

TestSuite(wait, .timeout = 60, .fini = close_pool);

typedef struct fibonacci {
    uint32_t n, result;
} fibonacci;

static void fib(void *user) {
    fibonacci *self = user, a = {self->n - 1, 0}, b = {self->n - 2, 0};
    self->result = self->n;
    if (self->n < 2) return;
    weft_job jobs[] = {weft_job_start(pool, fib, &a), weft_job_start(pool, fib, &b)};
    weft_job_wait(pool, self->n % 2 ? weft_job_combine(pool, jobs, 2) : jobs[0]);
    weft_job_wait(pool, jobs[1]);
    self->result = a.result + b.result;
}

Test(wait, every_worker_can_wait_on_sub_jobs_whose_data_is_on_its_stack) {
    for (uint32_t threads = 1; threads <= 8; threads *= 2) {
        open_pool(threads);
        fibonacci root = {20, 0};
        in_a_job(fib, &root);
        cr_assert_eq(root.result, 6765);
        close_pool();
    }
}

static void open_later(void *the_gate) {
    test_sleep_us(20000);
    ((gate *)the_gate)->open = true;
}

Test(wait, a_waiting_job_is_not_buried_under_one_that_waits_for_it) {
    open_pool(1);
    gate held = {0};
    weft_job b = SUBMIT(.run = wait_at_gate, .user = &held, .place = WEFT_JOB_BACKGROUND);
    weft_job a = weft_job_start(pool, wait_for_job, &b);
    weft_job c = weft_job_start(pool, wait_for_job, &a);
    pthread_t opener = on_a_thread(open_later, &held);
    WAIT(a);
    cr_assert_not(weft_job_done(pool, c));
    WAIT(c);
    pthread_join(opener, NULL);
}

Test(wait, a_nested_wait_runs_prerequisites_and_nothing_else) {
    open_pool(1);
    _Atomic uint32_t needed = 0, unrelated = 0;
    weft_job left = {0}, right = {0};
    for (int i = 0; i < 5000; i++) { // A ladder, which has 2^5000 paths.
        weft_job_desc rung = {.run = add_one, .user = &needed, .after = {left, right}};
        left = weft_job_submit(pool, &rung);
        right = weft_job_submit(pool, &rung);
        SUBMIT(.run = add_one, .user = &unrelated, .after = {left});
    }
    in_a_job(wait_for_job, &left);
    cr_assert(needed == 9999 && unrelated == 0);
    close_pool();
}

Test(wait, a_nested_wait_needs_no_memory) {
    open_pool(1);
    _Atomic uint32_t ran = 0;
    weft_job last = {0};
    for (int i = 0; i < 10000; i++) last = SUBMIT(.run = add_one, .user = &ran, .after = {last});
    heap.fail_all = true;
    in_a_job(wait_for_job, &last);
    cr_assert(ran == 10000 && heap.failures > 0);
}

static void await_own_child(void *started) {
    _Atomic uint32_t ran = 0;
    add_one(started);
    await_done(weft_job_start(pool, add_one, &ran));
}

static void meet_in_pairs(uint32_t begin, uint32_t end, void *arrived) {
    add_length(begin, end, arrived);
    await_count(arrived, 2);
}

static void await_help_with_loop(void *started) {
    _Atomic uint32_t arrived = 0;
    add_one(started);
    weft_parallel_for(pool, 2, 1, meet_in_pairs, &arrived);
}

Test(wait, a_nested_wait_helps_with_the_jobs_and_loops_that_the_awaited_job_starts) {
    open_pool(2);
    weft_job_fn *needs_help[] = {await_own_child, await_help_with_loop};
    for (int i = 0; i < 2; i++) {
        _Atomic uint32_t started = 0;
        weft_job parent = weft_job_start(pool, needs_help[i], &started);
        await_count(&started, 1);
        WAIT(SUBMIT(.run = wait_for_job, .user = &parent, .place = WEFT_JOB_MAIN));
    }
}

static void wait_on_worker_only(uint32_t begin, uint32_t end, void *job) {
    static _Atomic uint32_t arrived;
    meet_in_pairs(begin, end, &arrived);
    if (weft_pool_worker(pool) != 0) wait_for_job(job);
}

Test(wait, the_main_thread_runs_its_job_when_a_loop_of_its_own_is_stuck_on_it) {
    open_pool(2);
    uint32_t worker = WEFT_NO_WORKER;
    weft_job tied = SUBMIT(.run = note_worker, .user = &worker, .place = WEFT_JOB_MAIN);
    weft_parallel_for(pool, 2, 1, wait_on_worker_only, &tied);
    cr_assert_eq(worker, 0);
}

static void leave_a_waiter_behind(uint32_t begin, uint32_t end, void *job) {
    static _Atomic uint32_t arrived;
    meet_in_pairs(begin, end, &arrived);
    if (weft_pool_worker(pool) == 0) return;
    weft_job_start(pool, wait_for_job, job);
    test_sleep_us(20000);
}

static void loop_that_leaves_a_waiter(void *job) {
    weft_parallel_for(pool, 2, 1, leave_a_waiter_behind, job);
}

Test(wait, a_loop_body_may_submit_a_job_that_waits_for_the_loops_job) {
    open_pool(2);
    weft_job self;
    self = SUBMIT(.run = loop_that_leaves_a_waiter, .user = &self, .place = WEFT_JOB_MAIN);
    WAIT(self);
    close_pool();
}

static void start_loop_on_worker(uint32_t begin, uint32_t end, void *arrived) {
    meet_in_pairs(begin, end, arrived);
    if (weft_pool_worker(pool) != 0) await_help_with_loop(arrived);
}

static void run_outer_loop(void *arrived) {
    weft_parallel_for(pool, 2, 1, start_loop_on_worker, arrived);
}

Test(wait, a_loops_caller_helps_with_the_loops_inside_it) {
    open_pool(2);
    _Atomic uint32_t arrived = 0;
    WAIT(SUBMIT(.run = run_outer_loop, .user = &arrived, .place = WEFT_JOB_MAIN));
    cr_assert_eq(arrived, 3);
}

Test(wait, waits_that_cross_between_all_three_places_end) {
    open_pool_with((weft_pool_desc){.threads = 1, .background_threads = 1});
    _Atomic uint32_t ran = 0;
    weft_job jobs[9] = {weft_job_start(pool, add_one, &ran)};
    for (int i = 1; i < 9; i++)
        jobs[i] = SUBMIT(.run = wait_for_job, .user = &jobs[i - 1], .place = i % 3);
    WAIT(jobs[8]);
    cr_assert_eq(ran, 1);
}

Test(wait, a_job_that_waits_for_itself_gets_an_error) {
    open_pool(1);
    weft_job self;
    self = weft_job_start(pool, wait_for_job, &self);
    WAIT(self);
    EXPECT_ERROR(WEFT_ERROR_CYCLE, "worker 0 waits for job");
}

Test(wait, a_job_that_waits_for_its_dependent_gets_an_error) {
    open_pool(1);
    _Atomic uint32_t ran = 0;
    weft_job later, job = weft_job_start(pool, wait_for_job, &later);
    later = SUBMIT(.run = add_one, .user = &ran, .after = {weft_job_combine(pool, &job, 1)});
    WAIT(later);
    EXPECT_ERROR(WEFT_ERROR_CYCLE, "`after`");
    cr_assert_eq(ran, 1);
}

typedef struct partner {
    gate *start;
    weft_job other;
} partner;

static void wait_for_partner(void *user) {
    partner *self = user;
    wait_at_gate(self->start);
    wait_for_job(&self->other);
}

Test(wait, jobs_on_different_threads_that_wait_in_a_ring_get_an_error) {
    open_pool(4);
    gate start = {0};
    partner ring[3] = {{&start}, {&start}, {&start}};
    for (int i = 0; i < 3; i++)
        ring[(i + 1) % 3].other = weft_job_start(pool, wait_for_partner, &ring[i]);
    await_count(&start.arrived, 3);
    start.open = true;
    cr_assert_eq(weft_pool_drain(pool), WEFT_OK);
    cr_assert(errors.count >= 1 && errors.status == WEFT_ERROR_CYCLE);
    errors.count = 0;
}

static void loop_that_waits(void *job) {
    weft_parallel_for(pool, 2, 1, wait_on_worker_only, job);
}

Test(wait, a_loop_body_on_another_thread_that_waits_for_the_loops_job_gets_an_error) {
    open_pool(2);
    weft_job self;
    self = SUBMIT(.run = loop_that_waits, .user = &self, .place = WEFT_JOB_MAIN);
    WAIT(self);
    EXPECT_ERROR(WEFT_ERROR_CYCLE, "worker 1");
}
