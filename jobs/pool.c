// Creating and destroying a pool, and its errors and memory.
#include "loop.h"
#include "os/clock.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { DEFAULT_GUESTS = 8, MESSAGE_BYTES = 256, FIRST_TIMEOUT_NS = 250000 };

static weft_status log_to(weft_logger logger, weft_status status, const char *message) {
    if (!logger.write) logger = weft_logger_default();
    logger.write(status, message, logger.user);
    return status;
}

weft_status wj_fail(const weft_pool *pool, weft_status status, const char *format, ...) {
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return log_to(pool ? pool->logger : (weft_logger){0}, status, message);
}

weft_status wj_fail_null(const weft_pool *pool, const char *function, const char *argument) {
    return wj_fail(pool, WEFT_ERROR_ARGUMENT, "%s needs `%s`, which is NULL", function, argument);
}

weft_status wj_fail_handle(const weft_pool *pool, const char *function, uint64_t id) {
    return wj_fail(
        pool, WEFT_ERROR_HANDLE,
        "%s got job %#llx, which is not from this pool: use the pool it was submitted to", function,
        (unsigned long long)id);
}

static void *allocate_zeroed(const weft_allocator *allocator, size_t size) {
    void *block = allocator->allocate(size, WJ_LINE, allocator->user);
    return block ? memset(block, 0, size) : NULL;
}

void *wj_allocate_zeroed(weft_pool *pool, size_t size) {
    return allocate_zeroed(&pool->allocator, size);
}

void wj_release(weft_pool *pool, void *block, size_t size) {
    if (block) pool->allocator.release(block, size, WJ_LINE, pool->allocator.user);
}

static size_t workers_bytes(const weft_pool *pool) {
    return (pool->slots + (size_t)1) * sizeof(wj_worker);
}

static size_t loops_bytes(const weft_pool *pool) {
    return (size_t)pool->slots * WJ_LOOP_DEPTH * pool->loop_bytes;
}

static void init_crew(weft_pool *pool, wj_crew *crew, uint32_t first, uint32_t threads,
                      uint32_t guests) {
    crew->pool = pool;
    crew->place = crew == &pool->frame ? WEFT_JOB_FRAME : WEFT_JOB_BACKGROUND;
    crew->first = first;
    crew->size = threads + guests;
    crew->threads = threads;
    crew->lanes = threads < WJ_MAX_LANES ? threads : WJ_MAX_LANES;
    crew->oversubscribed = threads > pool->cores;
}

static bool allocate_crew(weft_pool *pool, wj_crew *crew) {
    return wj_tree_init(&crew->sleepers, crew->size, pool) &&
           wj_tree_init(&crew->waiters, crew->size, pool) &&
           wj_tree_init(&crew->teams_with_work, (crew->size + WJ_TEAM - 1) / WJ_TEAM, pool) &&
           wj_tree_init(&crew->searchers, crew->threads, pool);
}

static void free_crew(weft_pool *pool, wj_crew *crew) {
    wj_tree_free(&crew->sleepers, pool);
    wj_tree_free(&crew->waiters, pool);
    wj_tree_free(&crew->teams_with_work, pool);
    wj_tree_free(&crew->searchers, pool);
}

static void configure(weft_pool *pool, const weft_pool_desc *desc) {
    uint32_t cpus = desc->threads && desc->cores ? 0 : weft_pool_default_threads();
    pool->threads = desc->threads ? desc->threads : cpus;
    pool->cores = desc->cores ? desc->cores : cpus;
    pool->guests = desc->guest_threads ? desc->guest_threads : DEFAULT_GUESTS;
    uint32_t background = desc->background_threads;
    if (!background) background = pool->threads < 4 ? 2 : pool->threads / 2;
    pool->slots = pool->threads + pool->guests + background;
    pool->hosted = desc->hosted;
    pool->stack_bytes = desc->stack_bytes;
    wj_thread_settings_capture(&pool->thread_settings);
    pool->logger = desc->logger;
    pool->first_timeout_ns = FIRST_TIMEOUT_NS;

    init_crew(pool, &pool->frame, 0, pool->threads, pool->guests);
    atomic_init(&pool->frame.used, pool->threads);
    atomic_init(&pool->frame.awake, pool->hosted ? 1 : (int32_t)pool->threads);
    init_crew(pool, &pool->background, pool->slots - background, background, 0);
    atomic_init(&pool->background.unstarted, background);
    uint32_t lanes = background > pool->threads ? pool->background.lanes : pool->frame.lanes;
    pool->loop_bytes = sizeof(wj_loop) + (lanes + wj_lane_sets(lanes)) * sizeof(wj_loop_node);

    // Anywhere in the lower half, which leaves each entry of the table 2^38 jobs or more.
    uint64_t scrambled = ((uintptr_t)pool ^ wj_now_ns()) * UINT64_C(0x9e3779b97f4a7c15);
    pool->table.first_generation = wj_generation(scrambled / 2) + WJ_GENERATION;
}

static void each_lock(weft_pool *pool, void (*apply)(wj_mutex *)) {
    apply(&pool->start_lock);
    for (int i = 0; i < WJ_WATCH_LISTS; i++) apply(&pool->watch_lists[i].lock);
    apply(&pool->outside_lock);
    apply(&pool->table.lock);
    apply(&pool->buffers.lock);
    for (int place = 0; place < WJ_PLACES; place++) apply(&pool->queues[place].lock);
}

static void init_workers(weft_pool *pool) {
    for (uint32_t i = 0; i < pool->slots; i++) {
        wj_worker *worker = &pool->workers[i];
        worker->pool = pool;
        worker->index = i;
        worker->crew = i < pool->background.first ? &pool->frame : &pool->background;
        worker->rank = i - worker->crew->first;
        worker->position = worker->rank % worker->crew->threads;
        if (worker->crew->size <= WJ_BRANCHES * WJ_TEAM)
            worker->team_bit = 1u << worker->rank / WJ_TEAM;
        worker->victim = worker->rank + 1;
        worker->loops = pool->loops + (size_t)i * WJ_LOOP_DEPTH * pool->loop_bytes;
        wj_mutex_init(&worker->lock);
        wj_condition_init(&worker->wake);
    }
    pool->workers[pool->slots].pool = pool;
}

static bool allocate_parts(weft_pool *pool) {
    pool->loops = wj_allocate_zeroed(pool, loops_bytes(pool));
    pool->workers = pool->loops ? wj_allocate_zeroed(pool, workers_bytes(pool)) : NULL;
    if (!pool->workers) return false;
    init_workers(pool);
    if (!allocate_crew(pool, &pool->frame) || !allocate_crew(pool, &pool->background) ||
        !wj_tree_init(&pool->waiting, pool->slots, pool))
        return false;
    for (uint32_t i = 0; i < pool->slots; i++)
        if (!wj_deque_grow(&pool->workers[i].deque, &pool->allocator)) return false;
    for (int place = 0; place < WJ_PLACES; place++)
        if (!wj_deque_grow(&pool->queues[place].deque, &pool->allocator)) return false;
    // Otherwise a steady load would allocate whenever a worker first happened to need scratch.
    for (uint32_t i = 0; i < pool->threads; i++)
        if (!wj_scratch_push(&pool->workers[i], 0, 1)) return false;
    return true;
}

// Also takes a pool that was only partly built.
static void free_pool(weft_pool *pool) {
    for (uint32_t i = 0; pool->workers && i < pool->slots; i++) {
        wj_deque_free(&pool->workers[i].deque, &pool->allocator);
        wj_scratch_free(&pool->workers[i]);
        wj_mutex_destroy(&pool->workers[i].lock);
        wj_condition_destroy(&pool->workers[i].wake);
    }
    for (int place = 0; place < WJ_PLACES; place++)
        wj_deque_free(&pool->queues[place].deque, &pool->allocator);
    free_crew(pool, &pool->frame);
    free_crew(pool, &pool->background);
    wj_tree_free(&pool->waiting, pool);
    wj_buffers_free(pool);
    wj_table_free(pool);
    wj_release(pool, pool->workers, workers_bytes(pool));
    wj_release(pool, pool->loops, loops_bytes(pool));
    each_lock(pool, wj_mutex_destroy);
    wj_release(pool, pool, sizeof *pool);
}

static bool start_threads(weft_pool *pool) {
    if (!wj_key_create(&pool->self)) {
        wj_fail(pool, WEFT_ERROR_LIMIT,
                "the process has no thread-specific key left for another pool: share one pool");
        return false;
    }
    uint32_t present = wj_try_occupy(&pool->workers[0]);
    uint32_t wanted = pool->hosted ? 1 : pool->threads;
    while (present && present < wanted && wj_worker_start(&pool->workers[present])) present++;
    if (present == wanted) return true;
    wj_fail(pool, WEFT_ERROR_SYSTEM,
            "the system refused thread %u of %u: ask for fewer `threads`, or other `stack_bytes`",
            present + 1, wanted);
    wj_threads_stop(pool);
    wj_key_destroy(pool->self);
    return false;
}

static weft_status check(const weft_pool_desc *desc) {
    if (desc->threads > WEFT_MAX_THREADS || desc->background_threads > WEFT_MAX_THREADS ||
        desc->guest_threads > WEFT_MAX_THREADS || desc->cores > WEFT_MAX_THREADS)
        return log_to(desc->logger, WEFT_ERROR_LIMIT,
                      "weft_pool_create takes at most 1024 for each count of threads or cores");
    if (!desc->allocator.allocate != !desc->allocator.release)
        return log_to(desc->logger, WEFT_ERROR_ARGUMENT,
                      "weft_pool_create got half an allocator: give `allocate` and `release`");
    return WEFT_OK;
}

weft_pool *weft_pool_create(const weft_pool_desc *desc) {
    const weft_pool_desc defaults = {0};
    if (!desc) desc = &defaults;
    if (check(desc) != WEFT_OK) return NULL;
    weft_allocator allocator =
        desc->allocator.allocate ? desc->allocator : weft_allocator_default();
    weft_pool *pool = allocate_zeroed(&allocator, sizeof *pool);
    if (pool) {
        pool->allocator = allocator;
        configure(pool, desc);
        each_lock(pool, wj_mutex_init);
    }
    if (!pool || !allocate_parts(pool))
        log_to(desc->logger, WEFT_ERROR_MEMORY, "out of memory for a pool");
    else if (start_threads(pool))
        return pool;
    if (pool) free_pool(pool);
    return NULL;
}

void weft_pool_destroy(weft_pool *pool) {
    if (!pool || !wj_outside_callbacks(pool, __func__)) return;
    wj_try_occupy(&pool->workers[0]); // The thread that made the pool may have ended.
    weft_pool_drain(pool);
    wj_threads_stop(pool);
    wj_key_set(pool->self, NULL);
    wj_key_destroy(pool->self);
    free_pool(pool);
}

uint32_t weft_pool_threads(const weft_pool *pool) {
    return pool ? pool->threads : 0;
}

uint32_t weft_pool_slots(const weft_pool *pool) {
    return pool ? pool->slots : 0;
}
