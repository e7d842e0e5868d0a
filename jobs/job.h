// A job's entry in the pool's table, and the ids that name jobs.
//
// Entries are recycled but never freed, so any id can be looked up at any time. An id, an entry's
// `link` and its `state` all carry a generation in their high bits, which makes each exchange on
// them fail harmlessly once the job is gone.
//
//   bit    63 .. 25     24        23 .. 0
//   id     generation   loop      index
//   link   generation   watched   first edge to a dependent
//   state  generation             runner (16) │ tagged │ place (2) │ empty │ claimed │ pending (3)
//
//   free ──submit──▶ pending ──last prerequisite──▶ ready ──claim──▶ running ──▶ done, and free
#ifndef WJ_JOB_H
#define WJ_JOB_H

#include "deque.h"
#include "os/lock.h"

#include <weft/jobs.h>

#define WJ_GENERATION ((uint64_t)1 << 25) // One generation; the bits below are each word's own.
#define WJ_LOW_BITS (WJ_GENERATION - 1)

enum {
    WJ_FAN_IN = 4, // Prerequisites in one entry. More are gathered through empty jobs.
    WJ_PAGE_JOBS = 1024,
    WJ_PAGES = WEFT_MAX_JOBS / WJ_PAGE_JOBS,
    WJ_BUNDLE = 32, // Entries that move between a worker and the table under one lock.

    // An id's low bits are an entry's index, or this flag and a loop's (see loop.h).
    WJ_ID_LOOP = 1 << 24,

    // `link`: the first edge to a dependent, as its index * WJ_FAN_IN + which prerequisite.
    WJ_LINK_EDGE = (1 << 24) - 1,
    WJ_WATCHED = 1 << 24, // Somebody parked until this is done.

    // `state`: a job is ready when it has no pending prerequisite and is not claimed.
    WJ_STATE_PENDING = 7,
    WJ_STATE_CLAIMED = 1 << 3,
    WJ_STATE_EMPTY = 1 << 4, // Cancelled, or never had a function.
    WJ_STATE_PLACE_SHIFT = 5,
    WJ_STATE_TAGGED = 1 << 7, // The profiler's tap is to run it.
    WJ_STATE_RUNNER_SHIFT = 8,
    WJ_NO_RUNNER = 0xffff,
};

typedef struct wj_job {
    alignas(WJ_LINE) _Atomic uint64_t link; // Its generation moves on when the job is done.
    _Atomic uint64_t state;                 // Its generation moves on when the entry is reused.
    _Atomic uint64_t parent;                // The job or loop that submitted this one.
    weft_job_fn *run;
    weft_range_fn *range;
    void *user;
    union {
        struct wj_job *next; // In a list of free entries, or of empty jobs about to finish.
        void *tag;           // With WJ_STATE_TAGGED, until the job starts.
    };
    uint32_t index;
    uint32_t first_next_edge; // Here, so that a chain of jobs reads one line for each.

    alignas(WJ_LINE) _Atomic uint64_t after[WJ_FAN_IN]; // Ends at a zero, if shorter.
    _Atomic uint64_t visit;                             // The last walk that came by.
    uint32_t other_next_edges[WJ_FAN_IN - 1];
    uint32_t count, batch;
} wj_job;

/// A worker's own free entries.
typedef struct wj_cache {
    wj_job *first;
    uint32_t count;
    bool reserved; // A submission is counting on them, so none may be handed back.
} wj_cache;

typedef struct wj_table {
    uint64_t first_generation; // Differs between pools, so that another pool's id stands out.
    _Atomic uint32_t page_count;
    wj_job *pages[WJ_PAGES];
    alignas(WJ_LINE) wj_mutex lock;
    wj_job *bundles; // Full lists of free entries, chained through their first one's `user`.
} wj_table;

static inline uint64_t wj_generation(uint64_t word) {
    return word & ~WJ_LOW_BITS;
}

static inline bool wj_same_generation(uint64_t a, uint64_t b) {
    return (a ^ b) < WJ_GENERATION;
}

static inline wj_job *wj_job_at(const wj_table *table, uint64_t id) {
    uint32_t index = (uint32_t)(id & WJ_LOW_BITS);
    assert(index / WJ_PAGE_JOBS < atomic_load(&table->page_count));
    return &table->pages[index / WJ_PAGE_JOBS][index % WJ_PAGE_JOBS];
}

static inline uint32_t wj_table_size(const wj_table *table) {
    return atomic_load(&table->page_count) * WJ_PAGE_JOBS;
}

/// The entry behind a caller's non-null id, or NULL if this table never issued it.
static inline wj_job *wj_job_find(const wj_table *table, uint64_t id) {
    if ((id & WJ_LOW_BITS) >= wj_table_size(table) || id < table->first_generation) return NULL;
    wj_job *job = wj_job_at(table, id);
    return wj_generation(id) <= atomic_load(&job->state) ? job : NULL;
}

static inline bool wj_job_finished(const wj_job *job, uint64_t id) {
    return !wj_same_generation(atomic_load(&job->link), id);
}

static inline uint32_t *wj_next_edge(wj_job *job, uint32_t which) {
    assert(which < WJ_FAN_IN);
    return which ? &job->other_next_edges[which - 1] : &job->first_next_edge;
}

static inline bool wj_state_ready(uint64_t state, uint64_t id) {
    return wj_same_generation(state, id) && !(state & (WJ_STATE_PENDING | WJ_STATE_CLAIMED));
}

static inline weft_job_place wj_state_place(uint64_t state) {
    return (weft_job_place)(state >> WJ_STATE_PLACE_SHIFT & 3);
}

static inline uint32_t wj_state_runner(uint64_t state) {
    return (uint32_t)(state >> WJ_STATE_RUNNER_SHIFT & WJ_NO_RUNNER);
}

/// Takes the sole right to run a job whose `state` was seen to be ready. Queues only hint at
/// where ready jobs are: a waiter claims its job directly, and leaves a stale entry behind.
static inline bool wj_job_claim(wj_job *job, uint64_t state, uint32_t runner) {
    assert(wj_state_ready(state, state) && runner <= WJ_NO_RUNNER);
    uint64_t claimed = state | WJ_STATE_CLAIMED | (uint64_t)runner << WJ_STATE_RUNNER_SHIFT;
    return atomic_compare_exchange_strong(&job->state, &state, claimed);
}

static inline wj_job *wj_cache_take(wj_cache *cache) {
    wj_job *job = cache->first;
    assert(job && cache->count > 0);
    cache->first = job->next;
    cache->count--;
    return job;
}

/// Fills the cache until it holds `count` entries, or logs why it cannot.
bool wj_cache_fill(weft_pool *pool, wj_cache *cache, uint64_t count);
/// Hands one bundle back, for workers that finish more jobs than they submit.
void wj_cache_spill(wj_table *table, wj_cache *cache);
void wj_table_free(weft_pool *pool);

#endif
