// What the job tests share. Criterion gives each test a process, and so its own copy of these.
#ifndef TESTS_JOBS_FIXTURE_H
#define TESTS_JOBS_FIXTURE_H

#include "support/hooks.h"
#include "support/stress.h"

#include <criterion/criterion.h>
#include <pthread.h>
#include <weft/jobs.h>

extern weft_pool *pool;
extern test_heap heap;
extern test_log errors;

/// Makes `pool`, on `heap` and logging to `errors`.
void open_pool_with(weft_pool_desc desc);
void open_pool(uint32_t threads);
/// Destroys it, and checks that nothing leaked and that no error went unexpected.
void close_pool(void);

#define SUBMIT(...) weft_job_submit(pool, &(weft_job_desc){__VA_ARGS__})
#define WAIT(job) cr_assert_eq(weft_job_wait(pool, job), WEFT_OK)
#define EXPECT_ERROR(status, text) cr_assert(test_log_take(&errors, status, text))

/// Holds jobs back until the test opens it.
typedef struct gate {
    _Atomic uint32_t arrived;
    _Atomic bool open;
} gate;

void wait_at_gate(void *the_gate);
void await_count(_Atomic uint32_t *counter, uint32_t count);
/// Polls, so that the caller takes no part in the work.
void await_done(weft_job job);

void add_one(void *counter);                                  ///< To an _Atomic uint32_t.
void add_length(uint32_t begin, uint32_t end, void *counter); ///< Likewise.
void note_worker(void *index);                                ///< Into a uint32_t.
void wait_for_job(void *job);                                 ///< A weft_job.

/// Calls `run` inside a job and waits for it.
void in_a_job(weft_job_fn *run, void *user);
/// Calls `run` on a new thread, which the caller joins.
pthread_t on_a_thread(weft_job_fn *run, void *user);

#endif
