// The bodies of the job benchmark's jobs and loops.
#include "jobs.h"

#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    TALLIES = 1024,
    POLLS_PER_YIELD = 1 << 14, // In case the threads that must meet share a core.
    // Steps for one item. The last eighth holds 63 / (63 + 7) of a skewed loop's.
    LIGHT_STEPS = 16,
    HEAVY_STEPS = 63 * LIGHT_STEPS,
    EVEN_STEPS = (7 * LIGHT_STEPS + HEAVY_STEPS) / 8,
};

// Threads that are alive together have separate tallies, as long as there are enough.
struct jobs_tallies {
    alignas(128) _Atomic uint64_t arrivals;
    struct {
        alignas(128) uint64_t sum;
    } by_thread[TALLIES];
};

static uint64_t *own_tally(jobs_work *work) {
    static _Atomic uint32_t threads_seen;
    static _Thread_local uint32_t number;
    if (!number) number = ++threads_seen;
    return &work->tallies->by_thread[number % TALLIES].sum;
}

jobs_work *jobs_work_create(const bench_case *spec) {
    jobs_work *work = aligned_alloc(128, 128);
    struct jobs_tallies *tallies = aligned_alloc(128, sizeof *tallies);
    if (work && tallies) {
        *work = (jobs_work){NULL, (uint32_t)spec->n, spec->threads, 0, tallies};
        memset(tallies, 0, sizeof *tallies);
        return work;
    }
    free(work);
    free(tallies);
    return NULL;
}

void jobs_work_destroy(jobs_work *work) {
    free(work->tallies);
    free(work);
}

uint64_t jobs_work_checksum(void *state) {
    const jobs_work *work = state;
    uint64_t sum = work->result + work->tallies->arrivals;
    for (size_t i = 0; i < TALLIES; i++) sum += work->tallies->by_thread[i].sum;
    return sum;
}

void jobs_meet(jobs_work *work) {
    _Atomic uint64_t *arrivals = &work->tallies->arrivals;
    uint64_t all_here = (atomic_fetch_add(arrivals, 1) / work->threads + 1) * work->threads;
    for (uint32_t polls = 1; atomic_load(arrivals) < all_here; polls++)
        if (polls % POLLS_PER_YIELD == 0) sched_yield();
}

void jobs_tick(void *work) {
    ++*own_tally(work);
}

void jobs_link(void *work) {
    ((jobs_work *)work)->result++;
}

// One chain runs through each call, so that the processor cannot overlap short items and make
// them cheaper by the step than long ones.
static void churn(jobs_work *work, uint32_t begin, uint32_t end, uint32_t light, uint32_t heavy) {
    uint64_t sum = 0, value = 0;
    for (uint32_t i = begin; i < end; i++) {
        value = i + (value == UINT64_MAX);
        for (uint32_t steps = i < work->n - work->n / 8 ? light : heavy; steps; steps--)
            value = (value ^ steps) * UINT64_C(0x9e3779b97f4a7c15);
        sum += value;
    }
    *own_tally(work) += sum;
}

void jobs_even(uint32_t begin, uint32_t end, void *work) {
    churn(work, begin, end, EVEN_STEPS, EVEN_STEPS);
}

void jobs_skewed(uint32_t begin, uint32_t end, void *work) {
    churn(work, begin, end, LIGHT_STEPS, HEAVY_STEPS);
}
