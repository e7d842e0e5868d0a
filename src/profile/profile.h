// The profiler's state: what is charged to whom, a sample of steps as graphs, and the trace.
//
// No two threads write the same figures. A system's account belongs to the thread that runs its
// stage, and the threads that help with a loop write shares that the loop's owner adds up.
#ifndef WF_PROFILE_PROFILE_H
#define WF_PROFILE_PROFILE_H

#include "profile/report.h"
#include "profile/simulate.h"
#include "schedule/schedule.h"

#include <stdatomic.h>
#include <weft/profile.h>

typedef struct wf_profile wf_profile;

/// A system, or a part of the library's own work.
typedef struct wf_account {
    weft_system_profile total; // it owns the name, if it is a system's
    uint64_t fresh_ns;         // serial time that is in no graph yet
    WF_VEC(wf_task) fresh_loops;
    uint64_t critical_ns; // for the prediction being made
} wf_account;

typedef struct wf_charge {
    wf_account *account;
    uint64_t ns, batches, rows;
} wf_charge;

/// What one thread did of one loop.
typedef struct wf_share {
    _Alignas(WF_LINE) uint64_t units;
    uint64_t longest_ns;
    uint32_t charge_count;
    wf_charge charges[1 + WF_STAGE_SYSTEMS]; // to the loop's own account, and its batches'
} wf_share;

typedef struct wf_event {
    uint64_t began_ns, ended_ns;
    const char *name;
    uint64_t amount; // a step's number, or the rows of batches
    uint32_t parts;  // neighbouring batches or ranges that it stands for
    wf_activity activity;
} wf_event;

enum { WF_BLOCK_EVENTS = 32 };
enum { WF_BLOCK_UNUSED, WF_BLOCK_HELD, WF_BLOCK_FILLED };

/// Events of one thread, in the order in which they ended.
typedef struct wf_block {
    _Alignas(WF_LINE) uint32_t worker;
    uint32_t count; // at least 1
    wf_event events[WF_BLOCK_EVENTS];
} wf_block;

/// A ring of blocks. A thread takes the oldest when its own is full.
typedef struct wf_trace {
    wf_block *blocks;
    _Atomic uint8_t *states; // by block
    uint32_t count;
    _Atomic uint64_t taken;
} wf_trace;

/// Belongs to the thread that has this worker index.
typedef struct wf_worker_log {
    _Alignas(WF_LINE) wf_profile *profile;
    uint32_t worker;
    uint64_t busy_ns, steals, steals_before;
    wf_share *shares; // by worker, for this thread's open loop
    uint32_t share_count;
    bool in_loop;
    wf_block *block;
    uint64_t block_ticket;  // the value of `taken` that got it
    uint64_t lost_until_ns; // the latest end of an event that it overwrote or had no room for
} wf_worker_log;

enum { WF_SAMPLED_STEPS = 64 };
enum { WF_FOR_SCHEDULE, WF_FOR_MESSAGES, WF_FOR_COMMANDS, WF_OWN_ACCOUNTS };

struct wf_profile {
    wf_probe probe; // first
    weft_world *world;
    weft_profile_desc desc;
    uint64_t started_ns, steps, steps_ns;
    uint32_t threads; // the most that a step has had
    _Atomic bool out_of_memory;

    WF_VEC(wf_account *) accounts;
    wf_map by_system;
    WF_VEC(wf_worker_log *) logs; // by worker index, and one more for a stepping thread with none
    pthread_t stepping_thread;
    wf_worker_log *stepping_log;

    wf_graph *graph;            // of the running step, if it is in the sample
    uint32_t joint;             // the task there that the next phase waits for
    WF_VEC(uint32_t) last_task; // of each stage, while a phase's tasks are added
    wf_account own[WF_OWN_ACCOUNTS];
    wf_graph sample[WF_SAMPLED_STEPS];
    uint32_t sample_size; // how many of those are for use

    wf_trace trace;

    // What weft_profile_inspect gave out last.
    WF_VEC(weft_system_profile) shown_systems;
    WF_VEC(weft_worker_profile) shown_workers;
};

WF_INLINE const weft_allocator *wf_profile_allocator(const wf_profile *profile) {
    return &profile->world->allocator;
}

/// Passes on whether an allocation succeeded. After a failure the figures are refused, but steps
/// go on as they would have.
WF_INLINE bool wf_profile_got(wf_profile *profile, bool allocated) {
    if (!allocated) atomic_store(&profile->out_of_memory, true);
    return allocated;
}

// profile.c

/// The profile, if it has been started and its figures are whole.
weft_status wf_profile_get(weft_world *world, const char *call, wf_profile **out);

// measure.c

/// Fills in all of the probe but `release`.
void wf_measure_init(wf_probe *probe);

// graph.c

void wf_graph_begin_step(wf_profile *profile);
/// For the thread that the task's account belongs to.
void wf_graph_add_loop(wf_profile *profile, const wf_task *loop);
/// Counts the phase's runs, and turns what its systems have been charged into tasks.
void wf_graph_add_phase(wf_profile *profile, const wf_phase *phase);
void wf_graph_end_step(wf_profile *profile);

// trace.c

bool wf_trace_init(wf_profile *profile);
void wf_trace_free(wf_profile *profile);
void wf_trace_add(wf_worker_log *log, const wf_event *event);
/// Between steps: lets go of a block that the ring is about to come round to.
void wf_trace_settle(wf_worker_log *log);
void wf_print_trace(wf_printer *out, const wf_profile *profile);

// tables.c

weft_status wf_print_stats(wf_printer *out, wf_profile *profile);

// explain.c

weft_status wf_print_schedule(wf_printer *out, weft_world *world, bool dot);

#endif
