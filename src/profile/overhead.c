// Measuring what it costs on this machine to wake a thread and to join a loop.
//
// A pool of two threads runs a loop of two items, in which the caller waits for the other thread:
//
//   caller   start ─ signal ─▶ own item … … … … ─▶ sees it ─ join ─▶ returns
//   helper            └─ wake, or hand-over ─▶ item ─┘
#include "jobs/os/clock.h"
#include "profile/profile.h"

enum {
    TRIALS = 16,
    PARKED_AFTER_NS = 4 * WEFT_SPIN_NS_,
    LONGEST_WAIT_NS = 250000, // a helper that is later than this has had to wait for a core
    CLOCK_READINGS = 1000,
};

// For a machine with one core, or no thread to spare. Measured on a virtual x86-64 machine.
static const wf_overheads TYPICAL = {
    .signal_ns = 2000, .wake_ns = 14000, .hand_over_ns = 400, .join_ns = 200};

typedef struct trial {
    weft_pool *pool;
    _Atomic bool helped;
    uint64_t began_ns, own_item_ns, helped_ns;
} trial;

static void meet(uint32_t begin, uint32_t end, void *user) {
    (void)begin, (void)end;
    trial *t = user;
    if (weft_pool_worker(t->pool) != 0) {
        atomic_store(&t->helped, true);
    } else if (t->own_item_ns == 0) {
        t->own_item_ns = wj_now_ns();
        while (!atomic_load(&t->helped) && wj_now_ns() - t->began_ns < LONGEST_WAIT_NS) continue;
        t->helped_ns = wj_now_ns();
    }
}

typedef struct samples {
    uint64_t ns[TRIALS]; // rising
    uint32_t count;
} samples;

static void add_sample(samples *all, uint64_t ns) {
    uint32_t at = all->count++;
    for (; at > 0 && all->ns[at - 1] > ns; at--) all->ns[at] = all->ns[at - 1];
    all->ns[at] = ns;
}

// The lower quartile, since other programs can only make a trial longer.
static double usual_ns(const samples *all, double otherwise) {
    uint32_t quartile = all->count / 4;
    return all->count > 0 ? (double)all->ns[quartile] : otherwise;
}

static void run_trials(weft_pool *pool, uint64_t pause_ns, samples *start, samples *help,
                       samples *join) {
    for (uint32_t i = 0; i < TRIALS; i++) {
        for (uint64_t since = wj_now_ns(); wj_now_ns() - since < pause_ns;) continue;
        trial t = {pool, false, wj_now_ns()};
        (void)weft_parallel_for(pool, 2, 1, meet, &t);
        uint64_t ended_ns = wj_now_ns();
        if (t.own_item_ns == 0 || t.helped_ns - t.began_ns >= LONGEST_WAIT_NS) continue;
        add_sample(start, t.own_item_ns - t.began_ns);
        add_sample(help, t.helped_ns - t.began_ns);
        add_sample(join, ended_ns - t.helped_ns);
    }
}

static bool clock_is_fine_enough(void) {
    uint64_t first = wj_now_ns();
    for (uint32_t i = 0; i < CLOCK_READINGS; i++)
        if (wj_now_ns() != first) return true;
    return false;
}

static void keep_status(weft_status status, const char *message, void *user) {
    (void)message;
    *(weft_status *)user = status;
}

bool wf_overheads_measure(const weft_allocator *allocator, wf_overheads *out) {
    // Such a clock shows no time for anything as short as these, in the profile or here.
    if (!clock_is_fine_enough()) {
        *out = (wf_overheads){0};
        return true;
    }
    *out = TYPICAL;
    if (weft_pool_default_threads() == 1) return true;
    weft_status failure = WEFT_OK;
    weft_pool *pool = weft_pool_create(&(weft_pool_desc){
        .threads = 2, .allocator = *allocator, .logger = {keep_status, &failure}});
    if (!pool) return failure != WEFT_ERROR_MEMORY;
    samples signal = {0}, wake = {0}, hand_over = {0}, join = {0}, unused[2] = {0};
    run_trials(pool, PARKED_AFTER_NS, &signal, &wake, &unused[0]);
    run_trials(pool, 0, &unused[1], &hand_over, &join);
    weft_pool_destroy(pool);
    *out = (wf_overheads){usual_ns(&signal, TYPICAL.signal_ns), usual_ns(&wake, TYPICAL.wake_ns),
                          usual_ns(&hand_over, TYPICAL.hand_over_ns),
                          usual_ns(&join, TYPICAL.join_ns)};
    return true;
}
