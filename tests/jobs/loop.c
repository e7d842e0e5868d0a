// Parallel-for, parallel reduce and scratch memory.
#include "fixture.h"

#include <stdlib.h>
#include <string.h>

TestSuite(loop, .timeout = 60, .fini = close_pool);

typedef struct coverage {
    uint32_t count, batch;
    _Atomic uint32_t misshapen;
    _Atomic uint64_t length;
    unsigned char *visits; // Optional.
} coverage;

static void cover(uint32_t begin, uint32_t end, void *user) {
    coverage *c = user;
    if (begin >= end || end > c->count || weft_pool_worker(pool) >= weft_pool_slots(pool))
        c->misshapen++;
    if (c->batch &&
        (begin % c->batch || end - begin > c->batch || (end - begin < c->batch && end != c->count)))
        c->misshapen++;
    c->length += end - begin;
    for (uint32_t i = begin; c->visits && i < end; i++) c->visits[i]++;
}

static void expect_coverage(uint32_t count, uint32_t batch, bool as_job) {
    coverage c = {count, batch, .visits = count < 1000000 ? calloc(count + 1, 1) : NULL};
    if (as_job)
        WAIT(SUBMIT(.range = cover, .count = count, .batch = batch, .user = &c));
    else
        cr_assert_eq(weft_parallel_for(pool, count, batch, cover, &c), WEFT_OK);
    uint32_t wrong = c.misshapen;
    for (uint32_t i = 0; c.visits && i < count; i++) wrong += c.visits[i] != 1;
    cr_assert(!wrong && c.length == count, "count %u, batch %u", count, batch);
    free(c.visits);
}

Test(loop, each_index_is_visited_once_in_batches_of_the_asked_length) {
    const uint32_t threads[] = {1, 2, 5, 70}, counts[] = {0, 1, 2, 7, 64, 141, 1000, 30011};
    const uint32_t batches[] = {0, 1, 3, 64, UINT32_MAX};
    for (size_t t = 0; t < 4; t++) {
        open_pool_with((weft_pool_desc){.threads = threads[t], .cores = 5});
        for (size_t c = 0; c < 8; c++)
            for (size_t b = 0; b < 5; b++) expect_coverage(counts[c], batches[b], (c + b) % 2);
        close_pool();
    }
}

Test(loop, the_largest_count_does_not_overflow) {
    open_pool(3);
    expect_coverage(UINT32_MAX, 0, false);
    expect_coverage(UINT32_MAX, 1000000007, false);
    expect_coverage(UINT32_MAX, UINT32_MAX - 1, false);
}

typedef struct nest {
    uint32_t depth;
    _Atomic uint32_t *leaves;
} nest;

static void split(uint32_t begin, uint32_t end, void *user) {
    nest inner = *(nest *)user;
    if (inner.depth-- == 0)
        add_length(begin, end, inner.leaves);
    else
        weft_parallel_for(pool, 2, 1, split, &inner);
}

Test(loop, loops_nest_deeply_with_no_memory_at_all) {
    open_pool(4);
    heap.fail_all = true;
    _Atomic uint32_t leaves = 0;
    split(0, 1, &(nest){14, &leaves});
    cr_assert_eq(leaves, 1 << 14);
}

typedef struct starts {
    _Atomic uint32_t arrived;
    uint32_t first[4];
} starts;

static void note_start(uint32_t begin, uint32_t end, void *user) {
    starts *s = user;
    uint32_t *first = &s->first[weft_pool_worker(pool)];
    if (*first) return;
    *first = end;
    add_length(begin, end, &s->arrived);
    await_count(&s->arrived, 4);
}

Test(loop, each_worker_starts_on_the_same_part_every_time) {
    open_pool(4);
    for (int frame = 0; frame < 10; frame++) {
        starts s = {0};
        weft_parallel_for(pool, 400, 1, note_start, &s);
        for (uint32_t i = 0; i < 4; i++) cr_assert_eq(s.first[i], 100 * i + 1);
    }
}

static float term(uint32_t i) {
    return (float)(i % 7 ? 1 : -100000) / (float)(i + 1);
}

static void sum_terms(uint32_t begin, uint32_t end, void *partial, void *user) {
    (void)user;
    for (uint32_t i = begin; i < end; i++) *(float *)partial += term(i);
}

static void add_floats(void *total, const void *partial, void *user) {
    (void)user;
    *(float *)total += *(const float *)partial;
}

static float sum_in_batches(uint32_t count, uint32_t batch) {
    float total = 0;
    for (uint32_t begin = 0; begin < count; begin += batch) {
        float partial = 0;
        for (uint32_t i = begin; i < count && i < begin + batch; i++) partial += term(i);
        total += partial;
    }
    return total;
}

Test(loop, a_float_sum_has_the_bits_of_the_serial_fold_at_any_thread_count) {
    enum { COUNT = 100000 };
    const uint32_t asked[] = {0, 7, 1000}, used[] = {391, 7, 1000};
    cr_assert_neq(sum_in_batches(COUNT, 7), sum_in_batches(COUNT, 1000), "order must matter");
    for (uint32_t threads = 1; threads <= 16; threads += 3) {
        open_pool(threads);
        for (int i = 0; i < 3; i++) {
            float sum = -1;
            weft_reduce_desc desc = {COUNT, asked[i], sizeof sum, NULL, sum_terms, add_floats};
            cr_assert_eq(weft_parallel_reduce(pool, &desc, &sum), WEFT_OK);
            cr_assert_eq(sum, sum_in_batches(COUNT, used[i]));
        }
        close_pool();
    }
}

static void multiply_indices(uint32_t begin, uint32_t end, void *partial, void *user) {
    (void)user;
    for (uint32_t i = begin; i < end; i++) *(uint64_t *)partial *= i + 1;
    if ((uintptr_t)partial % 64) *(uint64_t *)partial = 0;
}

static void multiply(void *total, const void *partial, void *user) {
    (void)user;
    *(uint64_t *)total *= *(const uint64_t *)partial;
}

enum { BINS = 16000 };

static void count_into_bins(uint32_t begin, uint32_t end, void *bins, void *user) {
    (void)user;
    for (uint32_t i = begin; i < end; i++) ((uint32_t *)bins)[i % BINS]++;
}

static void add_bins(void *total, const void *bins, void *user) {
    (void)user;
    for (uint32_t i = 0; i < BINS; i++) ((uint32_t *)total)[i] += ((const uint32_t *)bins)[i];
}

Test(loop, a_reductions_memory_follows_the_threads_and_not_the_batches) {
    static uint32_t bins[BINS];
    for (uint32_t threads = 1; threads <= 4; threads *= 2) {
        open_pool(threads);
        size_t before = heap.live_bytes;
        weft_reduce_desc desc = {3 * BINS, 100, sizeof bins, NULL, count_into_bins, add_bins};
        cr_assert_eq(weft_parallel_reduce(pool, &desc, bins), WEFT_OK);
        cr_assert(bins[0] == 3 && memcmp(bins, bins + 1, sizeof bins - sizeof *bins) == 0);
        cr_assert_leq(heap.live_bytes - before, (threads + 2) * sizeof bins);
        close_pool();
    }
}

Test(loop, a_reduction_starts_from_its_identity_and_a_failed_one_changes_nothing) {
    open_pool(2);
    uint64_t one = 1, product = 7;
    weft_reduce_desc desc = {2000, 1, sizeof one, &one, multiply_indices, multiply};
    heap.fail_all = true;
    cr_assert_eq(weft_parallel_reduce(pool, &desc, &product), WEFT_ERROR_MEMORY);
    EXPECT_ERROR(WEFT_ERROR_MEMORY, "partial values");
    cr_assert_eq(product, 7);
    heap.fail_all = false;

    desc.count = 0;
    cr_assert(weft_parallel_reduce(pool, &desc, &product) == WEFT_OK && product == 1);
    desc.count = 20;
    cr_assert_eq(weft_parallel_reduce(pool, &desc, &one), WEFT_OK);
    cr_assert_eq(one, UINT64_C(2432902008176640000));
}

static void fill_scratch(void *user) {
    uint32_t depth = *(uint32_t *)user;
    size_t size = (size_t)1000 << depth, align = (size_t)1 << depth;
    unsigned char *memory = weft_pool_scratch(pool, size, align);
    cr_assert(memory && (uintptr_t)memory % align == 0);
    memset(memory, (int)depth, size);
    if (depth < 12) in_a_job(fill_scratch, &(uint32_t){depth + 1});
    cr_assert(memory[0] == depth && memcmp(memory, memory + 1, size - 1) == 0);
}

Test(loop, scratch_survives_the_jobs_run_in_a_wait_and_is_then_reused) {
    open_pool(1);
    in_a_job(fill_scratch, &(uint32_t){0});
    uint64_t calls = heap.calls;
    in_a_job(fill_scratch, &(uint32_t){0});
    cr_assert_eq(heap.calls, calls);
}

static void note_scratch(uint32_t begin, uint32_t end, void *addresses) {
    (void)end;
    ((void **)addresses)[begin] = weft_pool_scratch(pool, 100, 0);
}

Test(loop, scratch_is_released_after_each_batch) {
    open_pool(1);
    void *addresses[3];
    weft_parallel_for(pool, 3, 1, note_scratch, addresses);
    cr_assert(addresses[0] && addresses[0] == addresses[1] && addresses[1] == addresses[2]);
}
