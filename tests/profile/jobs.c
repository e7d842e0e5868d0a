// The jobs that a system submits: whose time they are, and how they are predicted.
#include "profile/fixture.h"

#include <sched.h>

TestSuite(jobs, .timeout = 120);

enum { JOBS = 16 };

static double step_us(uint32_t cores) {
    weft_prediction prediction;
    OK(weft_profile_predict(world, cores, &prediction));
    return prediction.step_ns / US;
}

static void piece(void *user) {
    spend((uintptr_t)user * US);
}

static weft_job submit(const weft_batch *batch, weft_job_desc desc) {
    if (!desc.range) desc.run = piece, desc.user = MICROSECONDS(100);
    return weft_job_submit(batch->pool, &desc);
}

static void measure_once(weft_batch_fn *once) {
    open_alone();
    SYSTEM("physics", .once = once);
    measure(3);
}

static void two_rounds(weft_batch *batch) {
    for (int round = 0; round < 2; round++) {
        weft_job started[JOBS];
        for (int i = 0; i < JOBS; i++)
            started[i] = weft_job_start(batch->pool, piece, MICROSECONDS(100));
        for (int i = 0; i < JOBS && round == 0; i++) OK(weft_job_wait(batch->pool, started[i]));
        OK(weft_job_wait(batch->pool, weft_job_combine(batch->pool, started, JOBS)));
        spend(50 * US);
    }
}

Test(jobs, those_between_two_waits_are_parallel_work_of_their_system) {
    measure_once(two_rounds);
    cr_assert_eq(inspect().systems[0].ns, 3 * 3300 * US);
    cr_assert_eq(inspect().systems[0].serial_ns, 3 * 100 * US);
    cr_assert_eq(inspect().workers[0].busy_ns, 3 * 3300 * US);
    cr_assert(step_us(1) == 3300 && step_us(8) == 500 && step_us(64) == 300);
    close_world();
}

static bool timed;

static void ask(weft_batch *batch) {
    (void)batch;
    timed = weft_profile_is_timing();
}

Test(jobs, a_system_can_tell_that_it_is_being_timed) {
    measure_once(ask);
    cr_assert(timed && !weft_profile_is_timing());
    OK(weft_profile_stop(world));
    OK(weft_step(world, 1));
    cr_assert(!timed);
    close_world();
}

static void chain(weft_batch *batch) {
    weft_job last = {0};
    for (int i = 0; i < JOBS; i++) last = submit(batch, (weft_job_desc){.after = {last}});
    OK(weft_job_wait(batch->pool, last));
}

Test(jobs, a_chain_of_prerequisites_gains_nothing) {
    measure_once(chain);
    cr_assert_eq(step_us(64), JOBS * 100);
    close_world();
}

static void write_read_write(weft_batch *batch) {
    submit(batch, (weft_job_desc){.writes = {&world}});
    for (int i = 0; i < JOBS; i++) submit(batch, (weft_job_desc){.reads = {&world}});
    OK(weft_job_wait(batch->pool, submit(batch, (weft_job_desc){.writes = {&world}})));
}

Test(jobs, readers_of_a_buffer_overlap_and_its_writers_do_not) {
    measure_once(write_read_write);
    cr_assert_eq(step_us(64), 300);
    close_world();
}

static void pieces(uint32_t begin, uint32_t end, void *user) {
    (void)user;
    spend((end - begin) * 100 * US);
}

static void fork_two(void *pool) {
    weft_job a = weft_job_start(pool, piece, MICROSECONDS(300));
    weft_job b = weft_job_start(pool, piece, MICROSECONDS(300));
    OK(weft_job_wait(pool, a));
    OK(weft_job_wait(pool, b));
}

static void nested(weft_batch *batch) {
    weft_job loop = submit(batch, (weft_job_desc){.range = pieces, .count = JOBS, .batch = 1});
    OK(weft_job_wait(batch->pool, loop));
    weft_job parent = weft_job_start(batch->pool, fork_two, batch->pool);
    spend(200 * US);
    OK(weft_job_wait(batch->pool, parent));
}

Test(jobs, a_job_may_be_a_loop_or_submit_more_while_its_system_works) {
    measure_once(nested);
    cr_assert(step_us(1) == 2400 && step_us(64) == 100 + 300);
    close_world();
}

static void on_main(weft_batch *batch) {
    weft_job first = submit(batch, (weft_job_desc){.place = WEFT_JOB_MAIN});
    weft_job second = submit(batch, (weft_job_desc){.place = WEFT_JOB_MAIN});
    OK(weft_job_wait(batch->pool, first));
    OK(weft_job_wait(batch->pool, second));
    cr_assert(weft_job_cancel(batch->pool, submit(batch, (weft_job_desc){0})));
}

Test(jobs, main_thread_jobs_are_serial_and_cancelled_ones_cost_nothing) {
    measure_once(on_main);
    cr_assert(step_us(64) == 200 && inspect().systems[0].serial_ns == 3 * 200 * US);
    close_world();
}

static _Atomic int started, may_end;

static void linger(void *pool) {
    started = 1;
    while (!may_end) sched_yield();
    OK(weft_parallel_for(pool, 4, 1, pieces, NULL));
    fork_two(pool);
}

static void leave_behind(weft_batch *batch) {
    weft_job_start(batch->pool, linger, batch->pool);
    while (!started) sched_yield();
}

Test(jobs, one_may_outlive_the_profiler) {
    open_world(2, WEFT_MODE_SERIAL);
    SYSTEM("careless", .once = leave_behind);
    measure(1);
    OK(weft_profile_start(world, NULL));
    may_end = 1;
    OK(weft_pool_drain(weft_world_inspect(world).pool));
    cr_assert_eq(inspect().system_count, 0);
    close_world();
}
