// The job tests' pool, and small jobs that many of them use.
#include "fixture.h"

#include <stdlib.h>

enum { POLL_US = 100 };

weft_pool *pool;
test_heap heap;
test_log errors;

void open_pool_with(weft_pool_desc desc) {
    desc.allocator = test_heap_allocator(&heap);
    desc.logger = test_log_logger(&errors);
    pool = weft_pool_create(&desc);
    cr_assert_not_null(pool, "%s", errors.message);
}

void open_pool(uint32_t threads) {
    open_pool_with((weft_pool_desc){.threads = threads, .cores = threads});
}

void close_pool(void) {
    weft_pool_destroy(pool);
    pool = NULL;
    cr_assert_eq(errors.count, 0, "%s", errors.message);
    cr_assert_eq(heap.live_blocks, 0);
}

void wait_at_gate(void *the_gate) {
    gate *g = the_gate;
    g->arrived++;
    while (!g->open) test_sleep_us(POLL_US);
}

void await_count(_Atomic uint32_t *counter, uint32_t count) {
    while (*counter < count) test_sleep_us(POLL_US);
}

void await_done(weft_job job) {
    while (!weft_job_done(pool, job)) test_sleep_us(POLL_US);
}

void add_one(void *counter) {
    ++*(_Atomic uint32_t *)counter;
}

void add_length(uint32_t begin, uint32_t end, void *counter) {
    *(_Atomic uint32_t *)counter += end - begin;
}

void note_worker(void *index) {
    *(uint32_t *)index = weft_pool_worker(pool);
}

void wait_for_job(void *job) {
    weft_job_wait(pool, *(weft_job *)job); // close_pool sees a failure in the log.
}

void in_a_job(weft_job_fn *run, void *user) {
    WAIT(weft_job_start(pool, run, user));
}

typedef struct call {
    weft_job_fn *run;
    void *user;
} call;

static void *make_call(void *argument) {
    call copy = *(call *)argument;
    free(argument);
    copy.run(copy.user);
    return NULL;
}

pthread_t on_a_thread(weft_job_fn *run, void *user) {
    call *argument = malloc(sizeof *argument);
    *argument = (call){run, user};
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, make_call, argument), 0);
    return thread;
}
