// The profiler's state: what is charged to whom, a sample of steps as graphs, and the trace.
//
//   zones, on each thread ─▶ strands ─▶ accounts ─▶ tables        measure.c, zone.c, loop.c, jobs.c
//        │                      └─────▶ graphs ───▶ prediction    charge.c, graph.c, simulate.c
//        └─▶ trace
//
// No two threads write the same figures: see strand.h.
#ifndef WF_PROFILE_PROFILE_H
#define WF_PROFILE_PROFILE_H

#include "profile/report.h"
#include "profile/simulate.h"
#include "profile/step_times.h"
#include "profile/strand.h"
#include "schedule/schedule.h"

#include <stdatomic.h>
#include <weft/profile.h>

typedef struct wf_profile wf_profile;

/// The library's own accounts.
typedef enum wf_own_account {
    WF_FOR_SCHEDULE,
    WF_FOR_MESSAGES,
    WF_FOR_COMMANDS,
    WF_FOR_POSTS,
    WF_FOR_INBOXES,
    WF_OWN_ACCOUNTS,
} wf_own_account;

typedef struct wf_activity_traits {
    const char *category;   // in the trace; NULL if neither the trace nor the host is told of it
    wf_own_account account; // unless its subject has one
    bool by_system, by_channel;
    bool idle;   // its own time is nobody's work
    bool merges; // close neighbours are one event in the trace
} wf_activity_traits;

extern const wf_activity_traits wf_activities[];

/// A system, or a part of the library's own work.
typedef struct wf_account {
    weft_system_profile
        total; // it owns the name if it is a system's; a channel's `entities` are messages
    struct wf_account *whole; // of a channel's: the library's account that it is part of
    wf_strand strand;         // of a system's: its stage's, if it is the first there
    uint64_t critical_ns;     // for the prediction being made
} wf_account;

typedef struct wf_channel_accounts {
    wf_account posts, inboxes;
} wf_channel_accounts;

/// What one thread did of one loop.
typedef struct wf_share {
    _Alignas(WF_LINE) uint64_t units;
    uint64_t longest_ns;
    WF_VEC(wf_charge) charges;
} wf_share;

typedef struct wf_event {
    uint64_t began_ns, ended_ns;
    const char *name;
    uint64_t amount; // a step's number, a timer's lane, or the rows or messages dealt with
    uint32_t parts;  // neighbouring batches or ranges that it stands for
    wf_activity activity;
} wf_event;

enum { WF_BLOCK_EVENTS = 32 };
enum { WF_BLOCK_UNUSED, WF_BLOCK_HELD, WF_BLOCK_FILLED };

/// Events of one log.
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

/// The host's timers, all under the mutex.
typedef struct wf_timers {
    wf_worker_log log; // for the trace
    wf_mutex mutex;
    WF_VEC(weft_timer_profile *) totals;
    wf_map by_name;
    WF_VEC(const void *) threads; // by lane
} wf_timers;

/// The last tasks of the jobs that have been charged in this phase.
typedef struct wf_job_tasks {
    wf_map by_id;
    wf_map writers, users; // by the address of a buffer; `users` waits for readers too
    uint32_t left;         // waits for the jobs that jobs submitted
} wf_job_tasks;

/// What the model of the executor knows of a stage.
typedef struct wf_stage_model {
    uint64_t ns;
    uint32_t last_task;
    bool is_job;
} wf_stage_model;

enum { WF_SAMPLED_STEPS = 64 };

struct wf_profile {
    wf_probe probe; // first
    weft_world *world;
    weft_profile_desc desc;
    uint64_t started_ns, last_ended_ns, steps, steps_ns;
    uint32_t threads; // the most that a step has had
    _Atomic bool out_of_memory;

    WF_VEC(wf_account *) accounts; // of systems
    wf_map by_system;
    wf_account own[WF_OWN_ACCOUNTS];
    WF_VEC(wf_channel_accounts *) channels;
    WF_VEC(wf_worker_log *) logs; // by worker index, and one more for a stepping thread with none
    wf_zone **stepping_thread;    // its wf_innermost_zone
    wf_worker_log *stepping_log;
    wf_strand strand; // the stepping thread's, outside stages

    wf_graph *graph; // of the running step, if it is in the sample
    uint32_t joint;  // the task there that the next phase waits for
    WF_VEC(wf_stage_model) stage_models;
    wf_job_tasks job_tasks;
    wf_graph sample[WF_SAMPLED_STEPS];
    uint32_t sample_size; // how many of those are for use

    wf_overheads
        overheads; // measured for the world's first prediction, and kept from start to start
    bool has_overheads;

    wf_trace trace;
    wf_step_times step_times;
    wf_timers timers;

    // What weft_profile_inspect gave out last.
    WF_VEC(weft_system_profile) shown_systems;
    WF_VEC(weft_worker_profile) shown_workers;
    WF_VEC(weft_channel_profile) shown_channels;
    WF_VEC(weft_timer_profile) shown_timers;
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

// loop.c

void wf_log_free_shares(wf_worker_log *log);

// charge.c

/// Returns the new task, which waits for `after`. If the step is not in the sample, or memory has
/// run out, this and the next do nothing.
uint32_t wf_graph_append(wf_profile *profile, uint32_t after, wf_task task);
void wf_graph_join(wf_profile *profile, uint32_t from, uint32_t to);

/// What the executor would do with a strand.
typedef struct wf_spreading {
    uint32_t threads; // for its loops over batches; 0 if each gets what its own cost can use
    bool charge_only; // it is one unit of a task that the graph has already
} wf_spreading;

/// Charges the accounts, and adds tasks that follow `after`. Returns the last.
uint32_t wf_strand_charge(wf_profile *profile, const wf_strand *strand, uint32_t after,
                          const wf_spreading *rule);
/// Its time on one thread, that of its jobs included.
uint64_t wf_strand_ns(const wf_strand *strand);

// graph.c

/// `pause_ns` is the time since the last step ended.
void wf_graph_begin_step(wf_profile *profile, uint64_t pause_ns);
/// Takes the stepping thread's strand so far.
void wf_graph_add_stepping_work(wf_profile *profile);
/// Counts the phase's runs, and takes its stages' strands and then the stepping thread's.
void wf_graph_add_phase(wf_profile *profile, const wf_phase *phase);

// overhead.c

/// Takes about 10 ms, and starts a thread. False if memory ran out.
bool wf_overheads_measure(const weft_allocator *allocator, wf_overheads *out);

// timer.c

void wf_timers_free(wf_profile *profile);

// trace.c

bool wf_trace_init(wf_profile *profile);
void wf_trace_free(wf_profile *profile);
void wf_trace_add(wf_worker_log *log, const wf_event *event);
/// Between steps: releases a block that the ring is about to reuse.
void wf_trace_settle(wf_worker_log *log);
void wf_print_trace(wf_printer *out, const wf_profile *profile);

// tables.c

weft_status wf_print_stats(wf_printer *out, wf_profile *profile);

// explain.c

weft_status wf_print_schedule(wf_printer *out, weft_world *world, bool dot);
/// The members of a system's object in the outline that say how it runs and what it waits for.
void wf_print_system_json(wf_printer *out, const wf_system *system);
weft_status wf_print_outline(wf_printer *out, weft_world *world);

#endif
