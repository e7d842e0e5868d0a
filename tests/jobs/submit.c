// Handles, prerequisites, cancellation and full queues.
#include "jobs/pool.h" // First, or its parameters would shadow the fixture's pool.

#include "fixture.h"

TestSuite(submit, .timeout = 60, .fini = close_pool);

Test(submit, the_null_job_is_done_and_orders_nothing) {
    open_pool(1);
    weft_job none = {0};
    cr_assert(weft_job_done(pool, none));
    cr_assert_not(weft_job_cancel(pool, none));
    WAIT(none);
    weft_job empty = weft_job_combine(pool, NULL, 0);
    cr_assert(empty.id && weft_job_done(pool, empty));
    cr_assert(weft_job_done(pool, SUBMIT(.after_list = &none, .after_count = 1)));
}

Test(submit, a_job_waits_for_each_of_any_number_of_prerequisites) {
    enum { MOST = 14 };
    open_pool(2);
    for (uint32_t count = 1; count <= MOST; count++) {
        for (uint32_t slow = 0; slow < count; slow++) {
            gate held = {0};
            _Atomic uint32_t ran = 0;
            weft_job jobs[MOST];
            for (uint32_t i = 0; i < count; i++) // Main-thread jobs stay pending until the help.
                jobs[i] = i == slow ? SUBMIT(.run = wait_at_gate, .user = &held)
                                    : SUBMIT(.run = add_one, .user = &ran, .place = WEFT_JOB_MAIN);
            weft_job all =
                SUBMIT(.after = {[2] = jobs[0]}, .after_list = jobs + 1, .after_count = count - 1);
            await_count(&held.arrived, 1);
            while (weft_pool_help(pool)) continue;
            cr_assert(ran == count - 1 && !weft_job_done(pool, all), "%u of %u", slow, count);
            held.open = true;
            WAIT(all);
        }
    }
}

typedef struct chain_link {
    uint32_t *next, number;
} chain_link;

static void take_turn(void *user) {
    chain_link *self = user;
    if (*self->next == self->number) ++*self->next;
}

Test(submit, a_long_chain_runs_in_order) {
    enum { LENGTH = 20000 };
    open_pool(3);
    static chain_link links[LENGTH];
    uint32_t next = 0;
    weft_job last = {0};
    for (uint32_t i = 0; i < LENGTH; i++) {
        links[i] = (chain_link){&next, i};
        last = SUBMIT(.run = take_turn, .user = &links[i], .after = {last, last});
    }
    WAIT(last);
    cr_assert_eq(next, LENGTH);
}

Test(submit, a_long_chain_of_empty_jobs_does_not_overflow_the_stack) {
    open_pool_with((weft_pool_desc){.threads = 2, .stack_bytes = 256 * 1024});
    gate held = {0};
    weft_job last = weft_job_start(pool, wait_at_gate, &held);
    for (int i = 0; i < 100000; i++) last = weft_job_combine(pool, &last, 1);
    cr_assert_not(weft_job_done(pool, last));
    held.open = true;
    await_done(last);
}

Test(submit, an_old_handle_stays_done_while_its_record_serves_others) {
    open_pool(1);
    _Atomic uint32_t ran = 0;
    weft_job old = weft_job_start(pool, add_one, &ran);
    WAIT(old);
    for (int i = 0; i < 3000; i++) {
        weft_job young = weft_job_start(pool, add_one, &ran);
        cr_assert(young.id != old.id && weft_job_done(pool, old) && !weft_job_cancel(pool, old));
        cr_assert(weft_job_done(pool, weft_job_combine(pool, &old, 1)));
        WAIT(old);
        cr_assert_not(weft_job_done(pool, young));
    }
    cr_assert_eq(weft_pool_drain(pool), WEFT_OK);
    cr_assert_eq(ran, 3001);
}

Test(submit, a_record_whose_generation_runs_out_is_retired) {
    open_pool(1);
    pool->table.first_generation = wj_generation(UINT64_MAX) - 3 * WJ_GENERATION;
    _Atomic uint32_t ran = 0;
    weft_job jobs[50];
    for (int i = 0; i < 50; i++) {
        jobs[i] = weft_job_start(pool, add_one, &ran);
        for (int older = 0; older < i; older++) cr_assert(weft_job_done(pool, jobs[older]));
        cr_assert_not(weft_job_done(pool, jobs[i]));
        WAIT(jobs[i]);
    }
    cr_assert_eq(ran, 50);
}

Test(submit, a_cancelled_job_never_runs_but_those_after_it_do) {
    open_pool(1);
    _Atomic uint32_t cancelled = 0, following = 0;
    weft_job job = weft_job_start(pool, add_one, &cancelled);
    weft_job next = SUBMIT(.run = add_one, .user = &following, .after = {job});
    cr_assert(weft_job_cancel(pool, job));
    cr_assert(weft_job_done(pool, job));
    cr_assert_not(weft_job_cancel(pool, job));
    WAIT(next);
    cr_assert(cancelled == 0 && following == 1);
}

Test(submit, a_cancelled_job_still_orders_its_neighbours) {
    open_pool(2);
    gate held = {0};
    _Atomic uint32_t ran = 0;
    weft_job first = weft_job_start(pool, wait_at_gate, &held);
    weft_job middle = SUBMIT(.run = add_one, .user = &ran, .after = {first});
    await_count(&held.arrived, 1);
    cr_assert_not(weft_job_cancel(pool, first));
    cr_assert(weft_job_cancel(pool, middle));
    cr_assert_not(weft_job_done(pool, middle));
    held.open = true;
    WAIT(middle);
    cr_assert(weft_job_done(pool, first) && ran == 0);
}

Test(submit, stale_queue_entries_do_not_pile_up_behind_a_live_one) {
    open_pool(1);
    _Atomic uint32_t ran = 0;
    weft_job_start(pool, add_one, &ran);
    uint64_t calls = heap.calls;
    for (int i = 0; i < 50000; i++) weft_job_cancel(pool, weft_job_start(pool, add_one, &ran));
    cr_assert_eq(heap.calls, calls);
    cr_assert(weft_pool_help(pool));
    cr_assert(ran == 1 && !weft_pool_help(pool));
}

Test(submit, jobs_still_run_when_their_queue_cannot_grow) {
    for (weft_job_place place = WEFT_JOB_FRAME; place <= WEFT_JOB_MAIN; place++) {
        open_pool(2);
        gate held = {0};
        _Atomic uint32_t ran = 0;
        weft_job first = weft_job_start(pool, wait_at_gate, &held);
        for (int i = 0; i < 3000; i++)
            SUBMIT(.run = add_one, .user = &ran, .after = {first}, .place = place);
        heap.fail_all = held.open = true;
        await_done(first);
        while (ran < 3000) weft_pool_help(pool);
        heap.fail_all = false;
        close_pool();
        cr_assert_eq(ran, 3000);
    }
    cr_assert_gt(heap.failures, 0);
}

static void resubmit_until_set(void *flag) {
    if (!*(_Atomic uint32_t *)flag) weft_job_start(pool, resubmit_until_set, flag);
}

Test(submit, a_job_that_resubmits_itself_starves_no_older_one) {
    open_pool(1);
    _Atomic uint32_t flag = 0;
    weft_job setter = weft_job_start(pool, add_one, &flag);
    weft_job_start(pool, resubmit_until_set, &flag);
    WAIT(weft_job_combine(pool, &setter, 1));
    cr_assert_eq(weft_pool_drain(pool), WEFT_OK);
}

Test(submit, the_limit_on_unfinished_jobs_is_refused_and_then_recovered_from) {
    open_pool(1);
    _Atomic uint32_t ran = 0;
    uint32_t accepted = 0;
    while (weft_job_start(pool, add_one, &ran).id) accepted++;
    EXPECT_ERROR(WEFT_ERROR_LIMIT, "4194304 unfinished jobs");
    cr_assert(accepted <= WEFT_MAX_JOBS && accepted >= WEFT_MAX_JOBS - 64);
    cr_assert(weft_pool_help(pool));
    cr_assert_neq(weft_job_start(pool, add_one, &ran).id, 0);
    close_pool();
    cr_assert_eq(ran, accepted + 1);
}
