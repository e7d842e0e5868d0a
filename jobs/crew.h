// Workers, and the crews that they form.
//
//   slots   0 .. threads-1 │ guests │ background threads
//           └───── frame crew ──────┘ └ background crew ┘
//   teams   [0..7] [8..15] ...        [0..7] ...            by rank, the index within the crew
//
// A worker is in one of four states:
//
//   running    in a job or a loop body
//   searching  awake with nothing to run. While any worker is, new work wakes nobody.
//   sleeping   parked outside any job, and so able to run anything once it is woken
//   waiting    inside a job, and able to run only what that job's wait allows (see wait.c)
#ifndef WJ_CREW_H
#define WJ_CREW_H

#include "bridge.h"
#include "job.h"
#include "os/thread.h"
#include "tree.h"

enum {
    WJ_TEAM = 8,       // Workers that poll one another's deques and loops.
    WJ_LOOP_DEPTH = 8, // Shared loops that a worker can be inside. Deeper ones run on their caller.
    WJ_SCRATCH_BLOCKS = 32,
};

typedef weft_mark_ wj_mark;

/// The workers that share one kind of work: frame or background.
typedef struct wj_crew {
    // Read whenever work is published. Written when a worker parks or wakes, or a team has no work
    // left.
    alignas(WJ_LINE) wj_tree sleepers; // A set of ranks.
    wj_tree waiters;                   // A set of ranks: those parked in a wait.
    wj_tree teams_with_work;           // A set. It may also hold teams that have none.
    _Atomic uint32_t unstarted;        // Changed under the pool's start lock.
    _Atomic uint32_t used;             // Ranks that may hold work.
    weft_pool *pool;
    uint32_t first, size; // Of its slots.
    uint32_t threads;     // Its size without the guests.
    uint32_t lanes;       // The most that one of its loops has.
    weft_job_place place;
    bool oversubscribed; // It has more threads than cores.

    alignas(WJ_LINE) wj_tree searchers; // A count, by each worker's `position`.

    // Kept only if it is oversubscribed, so that no other crew has a word that all its threads
    // write.
    alignas(WJ_LINE) _Atomic int32_t awake;
    _Atomic bool standby; // A worker will search after a short sleep, though no core is free.
} wj_crew;

typedef enum wj_wake_kind {
    WJ_WAKE_NONE,
    WJ_WAKE_SEARCH,  // There is work, and the waker has counted the worker as a searcher.
    WJ_WAKE_STANDBY, // There is work but no free core.
} wj_wake_kind;

/// What a waker tells the sleeper that it took out of the set.
typedef struct wj_wake_order {
    wj_wake_kind kind;
    uint32_t others; // How many more sleepers it is to wake.
} wj_wake_order;

/// What each thread keeps for all pools together.
typedef struct wj_thread_state {
    struct weft_scope_ *scope;
    struct wj_worker *worker; // Whose callback it is in, if any. Quicker to read than a pool's key.
} wj_thread_state;

/// One slot. Whichever thread occupies it owns the plain fields.
typedef struct wj_worker {
    wj_deque deque;

    // Read by other workers, and seldom written.
    alignas(WJ_LINE) weft_pool *pool;
    wj_crew *crew; // NULL in the spare slot that threads outside the pool submit through.
    uint32_t index, rank;
    uint32_t position; // Its rank, but a guest shares that of a thread.
    uint32_t team_bit; // In the root of `teams_with_work` if that is the whole set, else 0.
    _Atomic uint32_t loops_used; // How many of `loops` have ever been opened.
    unsigned char *loops;

    alignas(WJ_LINE) wj_cache cache;
    uint64_t current; // The job or loop whose callback is running: the parent of what it submits.
    wj_thread_state *thread_state; // The occupying thread's.
    uint32_t depth;                // Callbacks on this thread's stack.
    uint32_t loop_depth;
    wj_mark scratch;
    _Atomic uint64_t jobs, steals, busy; // Statistics (see stats.c).
    uintptr_t stack_end, stack_margin;   // A wait needs more than the margin left (see wait.c).
    uint64_t group;       // The innermost one on this thread's stack (see group.c), or 0.
    uint32_t group_depth; // `depth` in that group's own code, or 0.
    uint32_t victim;      // The rank that it last stole from.
    uint64_t walks;
    uint64_t steal_after_ns;
    uint32_t steal_delay_ns; // How long it leaves other deques alone after stealing a short job.
    uint32_t turns;
    bool searching, in_waiters;
    uint64_t loop_generation[WJ_LOOP_DEPTH]; // Of the last one at each depth.

    // What holds this thread up, and the loops that it holds up, for other waiters (see walk.c).
    alignas(WJ_LINE) _Atomic uint64_t waits_for;
    _Atomic uint64_t inside[WJ_LOOP_DEPTH];

    alignas(WJ_LINE) wj_mutex lock;
    wj_condition wake;
    wj_wake_order order; // Under `lock`.
    bool interrupted;    // Under `lock`. It stays set until a park has ended because of it.
    uint64_t watching;   // These two are under the lock of the watch list that it is in.
    struct wj_worker *next_watcher;

    _Atomic bool occupied; // By a guest, or by a thread that joined.
    bool started;
    wj_thread thread;
    struct {
        unsigned char *memory;
        size_t size;
    } blocks[WJ_SCRATCH_BLOCKS];
} wj_worker;

#endif
