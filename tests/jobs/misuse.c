// Wrong calls get an error that names the fault, and change nothing.
#include "fixture.h"

#include <criterion/redirect.h>
#include <stdio.h>
#include <string.h>

TestSuite(misuse, .timeout = 60, .fini = close_pool);

static _Atomic uint32_t ran;

Test(misuse, a_null_pool_is_reported_on_stderr, .init = cr_redirect_stderr) {
    weft_job job = {1};
    weft_worker_info stats;
    weft_pool_destroy(NULL);
    cr_assert(weft_pool_threads(NULL) == 0 && weft_pool_slots(NULL) == 0);
    cr_assert_eq(weft_pool_worker(NULL), WEFT_NO_WORKER);
    weft_pool_dismiss(NULL);
    weft_pool_set_timing(NULL, true);
    cr_assert_eq(weft_pool_join(NULL), WEFT_ERROR_ARGUMENT);
    cr_assert_eq(weft_pool_drain(NULL), WEFT_ERROR_ARGUMENT);
    cr_assert_eq(weft_worker_inspect(NULL, 0, &stats), WEFT_ERROR_ARGUMENT);
    cr_assert_eq(weft_job_wait(NULL, job), WEFT_ERROR_ARGUMENT);
    cr_assert_eq(weft_parallel_for(NULL, 1, 1, add_length, &ran), WEFT_ERROR_ARGUMENT);
    cr_assert_eq(weft_parallel_reduce(NULL, &(weft_reduce_desc){0}, &stats), WEFT_ERROR_ARGUMENT);
    cr_assert(!weft_pool_help(NULL) && !weft_pool_scratch(NULL, 1, 1));
    cr_assert(!SUBMIT(0).id && !weft_job_start(NULL, add_one, &ran).id);
    cr_assert(!weft_job_combine(NULL, &job, 1).id);
    cr_assert(weft_job_done(NULL, job) && !weft_job_cancel(NULL, job));

    fclose(stderr);
    int lines = 0;
    char line[200];
    FILE *written = cr_get_redirected_stderr();
    while (fgets(line, sizeof line, written))
        lines += strstr(line, "`pool`, which is NULL") != NULL;
    cr_assert_eq(lines, 15);
}

Test(misuse, a_null_argument_is_named) {
    open_pool(1);
    cr_assert_not(weft_job_submit(pool, NULL).id);
    EXPECT_ERROR(WEFT_ERROR_ARGUMENT, "weft_job_submit needs `desc`");
    cr_assert_not(weft_job_start(pool, NULL, NULL).id);
    EXPECT_ERROR(WEFT_ERROR_ARGUMENT, "weft_job_start needs `run`");
    cr_assert_not(weft_job_combine(pool, NULL, 1).id);
    EXPECT_ERROR(WEFT_ERROR_ARGUMENT, "weft_job_combine needs `jobs`");
    cr_assert_eq(weft_parallel_for(pool, 1, 1, NULL, NULL), WEFT_ERROR_ARGUMENT);
    EXPECT_ERROR(WEFT_ERROR_ARGUMENT, "weft_parallel_for needs `run`");
    cr_assert_eq(weft_worker_inspect(pool, 0, NULL), WEFT_ERROR_ARGUMENT);
    EXPECT_ERROR(WEFT_ERROR_ARGUMENT, "`out`");
    cr_assert_eq(weft_worker_inspect(pool, weft_pool_slots(pool), &(weft_worker_info){0}),
                 WEFT_ERROR_ARGUMENT);
    EXPECT_ERROR(WEFT_ERROR_ARGUMENT, "below weft_pool_slots");
}

Test(misuse, a_contradictory_job_is_refused) {
    open_pool(1);
    const void *buffer = &ran;
    const struct {
        weft_job_desc desc;
        const char *text;
    } faults[] = {
        {{.run = add_one, .range = add_length}, "both `run` and `range`"},
        {{.run = add_one, .count = 5}, "no `range`"},
        {{.run = add_one, .place = (weft_job_place)3}, "unknown `place`"},
        {{.range = add_length, .place = WEFT_JOB_MAIN}, "tied to the main thread"},
        {{.after_count = 1}, "list that is NULL"},
        {{.read_count = 1}, "list that is NULL"},
        {{.write_count = UINT32_MAX}, "list that is NULL"},
    };
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        cr_assert_not(weft_job_submit(pool, &faults[i].desc).id);
        EXPECT_ERROR(WEFT_ERROR_ARGUMENT, faults[i].text);
    }
    cr_assert_not(SUBMIT(.read_list = &buffer, .read_count = UINT32_MAX).id);
    EXPECT_ERROR(WEFT_ERROR_LIMIT, "buffers");
    cr_assert_not(weft_pool_help(pool));
}

static void map_nothing(uint32_t begin, uint32_t end, void *partial, void *user) {
    (void)partial;
    add_length(begin, end, user);
}

static void fold_nothing(void *total, const void *partial, void *user) {
    (void)total, (void)partial;
    add_one(user);
}

Test(misuse, an_incomplete_reduction_is_refused) {
    open_pool(1);
    const weft_reduce_desc faults[] = {
        {5, 1, 1, NULL, NULL, fold_nothing, &ran},
        {5, 1, 1, NULL, map_nothing, NULL, &ran},
        {5, 1, 0, NULL, map_nothing, fold_nothing, &ran},
        {5, 1, SIZE_MAX, NULL, map_nothing, fold_nothing, &ran},
    };
    const char *texts[] = {"`map`", "`fold`", "size of 0", "size of one value"};
    char result = 'x';
    for (int i = 0; i < 4; i++) {
        cr_assert_eq(weft_parallel_reduce(pool, &faults[i], &result), WEFT_ERROR_ARGUMENT);
        EXPECT_ERROR(WEFT_ERROR_ARGUMENT, texts[i]);
    }
    cr_assert_eq(weft_parallel_reduce(pool, NULL, &result), WEFT_ERROR_ARGUMENT);
    EXPECT_ERROR(WEFT_ERROR_ARGUMENT, "`desc`");
    cr_assert_eq(weft_parallel_reduce(pool, faults, NULL), WEFT_ERROR_ARGUMENT);
    EXPECT_ERROR(WEFT_ERROR_ARGUMENT, "`result`");
    cr_assert(ran == 0 && result == 'x');
}

Test(misuse, a_handle_from_another_pool_or_from_nowhere_is_detected) {
    open_pool(1);
    weft_pool *other = weft_pool_create(&(weft_pool_desc){.threads = 1});
    weft_job own = weft_job_start(pool, add_one, &ran);
    const weft_job strangers[] = {weft_job_start(other, add_one, &ran),
                                  {1},
                                  {UINT64_MAX},
                                  {own.id + 1},
                                  {own.id + (1u << 30)}};
    for (size_t i = 0; i < sizeof strangers / sizeof *strangers; i++) {
        cr_assert_eq(weft_job_wait(pool, strangers[i]), WEFT_ERROR_HANDLE);
        EXPECT_ERROR(WEFT_ERROR_HANDLE, "weft_job_wait got job");
        cr_assert(weft_job_done(pool, strangers[i]));
        EXPECT_ERROR(WEFT_ERROR_HANDLE, "weft_job_done");
        cr_assert_not(weft_job_cancel(pool, strangers[i]));
        EXPECT_ERROR(WEFT_ERROR_HANDLE, "weft_job_cancel");
        cr_assert_not(SUBMIT(.run = add_one, .user = &ran, .after = {own, strangers[i]}).id);
        EXPECT_ERROR(WEFT_ERROR_HANDLE, "prerequisites");
    }
    weft_pool_destroy(other);
    close_pool();
    cr_assert_eq(ran, 2);
}

static void call_what_jobs_may_not(void *unused) {
    (void)unused;
    weft_pool_destroy(pool);
    EXPECT_ERROR(WEFT_ERROR_STATE, "weft_pool_destroy was called from a job");
    cr_assert_eq(weft_pool_drain(pool), WEFT_ERROR_STATE);
    EXPECT_ERROR(WEFT_ERROR_STATE, "weft_pool_drain");
    cr_assert_not(weft_pool_help(pool));
    EXPECT_ERROR(WEFT_ERROR_STATE, "weft_pool_help");
    cr_assert_null(weft_pool_scratch(pool, 8, 3));
    EXPECT_ERROR(WEFT_ERROR_ARGUMENT, "alignment of 3");
    cr_assert_null(weft_pool_scratch(pool, SIZE_MAX, 0));
    EXPECT_ERROR(WEFT_ERROR_MEMORY, "scratch");
    cr_assert_not_null(weft_pool_scratch(pool, 0, 0));
}

Test(misuse, calls_from_the_wrong_place_are_refused) {
    open_pool(1);
    in_a_job(call_what_jobs_may_not, NULL);
    cr_assert_null(weft_pool_scratch(pool, 8, 0));
    EXPECT_ERROR(WEFT_ERROR_STATE, "outside the pool's jobs");
    cr_assert_eq(weft_pool_join(pool), WEFT_ERROR_STATE);
    EXPECT_ERROR(WEFT_ERROR_STATE, "`hosted`");
    close_pool();
    open_pool_with((weft_pool_desc){.threads = 2, .hosted = true});
    cr_assert_eq(weft_pool_join(pool), WEFT_ERROR_STATE);
    EXPECT_ERROR(WEFT_ERROR_STATE, "called by worker 0");
}

Test(misuse, a_pool_is_made_at_its_limits_and_refused_past_them) {
    enum { MOST = WEFT_MAX_THREADS };
    open_pool_with((weft_pool_desc){MOST, MOST, MOST, MOST, .hosted = true});
    weft_parallel_for(pool, 5000, 1, add_length, &ran);
    cr_assert(ran == 5000 && weft_pool_slots(pool) == 3 * MOST);

    weft_logger logger = test_log_logger(&errors);
    const weft_pool_desc past[] = {{.threads = MOST + 1, .logger = logger},
                                   {.background_threads = UINT32_MAX, .logger = logger},
                                   {.guest_threads = MOST + 1, .logger = logger},
                                   {.cores = MOST + 1, .logger = logger}};
    for (int i = 0; i < 4; i++) {
        cr_assert_null(weft_pool_create(&past[i]));
        EXPECT_ERROR(WEFT_ERROR_LIMIT, "at most 1024");
    }
    weft_allocator half = {.allocate = weft_allocator_default().allocate};
    cr_assert_null(weft_pool_create(&(weft_pool_desc){.allocator = half, .logger = logger}));
    EXPECT_ERROR(WEFT_ERROR_ARGUMENT, "half an allocator");
    cr_assert_null(weft_pool_create(
        &(weft_pool_desc){.threads = 2, .stack_bytes = SIZE_MAX, .logger = logger}));
    EXPECT_ERROR(WEFT_ERROR_SYSTEM, "`stack_bytes`");
}

Test(misuse, a_pool_is_refused_when_the_process_has_no_key_left) {
    pthread_key_t last = 0;
    for (pthread_key_t key; pthread_key_create(&key, NULL) == 0;) last = key;
    weft_pool_desc desc = {.allocator = test_heap_allocator(&heap),
                           .logger = test_log_logger(&errors)};
    cr_assert_null(weft_pool_create(&desc));
    EXPECT_ERROR(WEFT_ERROR_LIMIT, "share one pool");
    pthread_key_delete(last);
    for (int i = 0; i < 3; i++) { // Each gives the one key back.
        open_pool(2);
        close_pool();
    }
}
