// What one thread of control did during a phase, in order: the stepping thread's own work, a stage,
// or a job that a system submitted.
//
//   a system   work ─ fork ─ fork ─ work ─ join ─ join ─ part ─ loop ─ work
//   job 1               └──────│─── work ───┘      │
//   job 2                      └─── work ──────────┘
//
// Only the thread that runs a strand writes it. When the phase is over, the stepping thread reads
// them all, charges the accounts and builds the step's graph (charge.c), so no figure is shared.
#ifndef WF_PROFILE_STRAND_H
#define WF_PROFILE_STRAND_H

#include "base/memory.h"

#include <stdatomic.h>
#include <weft/jobs.h>

typedef struct wf_charge {
    struct wf_account *account;
    uint64_t ns, batches;
    uint64_t amount; // of rows or messages
} wf_charge;

typedef enum wf_move_kind {
    WF_WORK,      // serial
    WF_LOOP_PART, // one account's part of the loop that follows
    WF_LOOP,
    WF_FORK,
    WF_JOIN, // its charge is the time spent waiting
} wf_move_kind;

typedef struct wf_loop_shape {
    uint64_t units, longest_ns;
    uint32_t threads; // the most that would share it; zero if the executor decides by its cost
} wf_loop_shape;

typedef struct wf_move {
    wf_move_kind kind;
    wf_charge charge;
    union {
        wf_loop_shape loop;
        struct wf_timed_job *forked;
        weft_job joined;
    };
} wf_move;

/// It holds copies of what it needs of the world, since a job may outlive the profiler.
typedef struct wf_strand {
    weft_allocator allocator;
    const weft_pool *pool;
    WF_VEC(wf_move) moves;
    uint32_t depth;       // 0 unless it is a job's
    uint64_t job_busy_ns; // of a job's own thread
    bool out_of_memory;
} wf_strand;

// The jobs that one this deep submits count as part of it.
enum { WF_DEEPEST_JOB = 32 };

enum { WF_JOB_FINISHED = 1, WF_JOB_DROPPED = 2 };

/// Whoever sets the second of the two bits of `state` frees it.
typedef struct wf_timed_job {
    _Atomic uint32_t state;
    uint32_t worker; // this, the times and the strand may be read once it has finished
    uint64_t began_ns, ended_ns;
    wf_strand strand;
    struct wf_account *account;
    weft_job job;
    uint32_t after_count, read_count, write_count;
    size_t key_capacity;
    uint64_t keys[]; // the ids of its prerequisites, then the addresses that it reads and writes
} wf_timed_job;

/// False if memory ran out, which the strand remembers.
bool wf_strand_add(wf_strand *strand, const wf_move *move);
/// Adds serial work, to the last move if that is the same account's.
void wf_strand_work(wf_strand *strand, const wf_charge *charge);
/// Forgets the moves, and drops the jobs that they forked.
void wf_strand_clear(wf_strand *strand);
void wf_strand_free(wf_strand *strand);

/// Appends a fork of a new job to the strand. NULL if memory ran out.
wf_timed_job *wf_strand_fork(wf_strand *strand, struct wf_account *account, weft_job job,
                             const weft_job_desc *desc);
/// Sets one bit of the job's state. After that the caller may not touch the job.
void wf_timed_job_release(wf_timed_job *job, uint32_t bit);

#endif
