// Systems and phases, and the stages that a phase is compiled into.
#ifndef WF_SCHEDULE_SCHEDULE_H
#define WF_SCHEDULE_SCHEDULE_H

#include "query/run.h"

#include <weft/jobs.h>
#include <weft/system.h>

typedef struct wf_system wf_system;
typedef struct wf_phase wf_phase;

typedef enum wf_way { WF_EACH, WF_ONCE, WF_EXCLUSIVE } wf_way;

/// Why a system runs after an earlier one. Edges that others imply are left out, as are those to
/// and from exclusive systems, which everything waits for.
typedef struct wf_edge {
    wf_system *from;
    const wf_term *term, *from_term; // the two that conflict; NULL if the user asked for the order
    bool own_rows;                   // each batch needs only the same rows of `from`
} wf_edge;

struct wf_system {
    const char *name; // first, for wf_map_find_name
    uint64_t id;
    wf_phase *phase;
    wf_query query;
    wf_way way;
    weft_batch_fn *call;
    weft_condition_fn *condition;
    weft_system_event_fn *start, *stop;
    void (*release)(void *user);
    void *user;
    uint32_t every;
    bool vectorised, row_pure, tied;
    uint64_t readers, reductions; // sets of terms
    WF_VEC(wf_system *) after;    // as the user asked, from either side

    // State, along with the cursors of the terms' readers.
    bool enabled;
    uint64_t last_run; // a change tick

    // Compiled.
    WF_VEC(wf_edge) edges;
    uint32_t order, stage; // in its phase
    uint32_t mark;

    // The present run.
    bool due;
    WF_VEC(bool) passed; // by entry, for systems whose batches are parts of chunks
    wf_source source;
    weft_status error; // the first in batch order; under the world's mutex
    uint32_t error_batch;
    char *error_text; // WF_MESSAGE_SIZE bytes; empty if it has been logged already
};

enum { WF_STAGE_SYSTEMS = 16, WF_STAGE_TERMS = 128, WF_NO_ENTRY = -1 };

/// Systems that run together: each chunk goes through all of them, in order, on one thread.
typedef struct wf_stage {
    weft_world *world;
    wf_system *systems[WF_STAGE_SYSTEMS];
    uint32_t system_count, term_count;
    WF_VEC(uint32_t) after; // earlier stages that it waits for
    uint32_t wave_end;      // the stages from this one up to that need nothing from each other
    bool gate;              // every later stage waits for this one, so it gains nothing as a job

    // For several systems: a row for each chunk that any matches, of each one's entry in it.
    WF_VEC(uint32_t) items;
    uint64_t layout_version;

    uint64_t work_ns, sample_ns; // the estimate of its work, and the last measurement
    uint32_t entities;           // in the world at that measurement
    weft_job job;
    WF_VEC(weft_job) awaited;
} wf_stage;

struct wf_phase {
    const char *name;
    uint64_t id;
    bool fixed;
    WF_VEC(wf_system *) systems; // as added, disabled ones included
    bool stale;                  // what follows needs compiling
    WF_VEC(wf_system *) order;   // the enabled ones, in serial order
    WF_VEC(wf_source *) sources; // theirs
    WF_VEC(wf_stage) stages;     // in an order in which they can be started
    uint64_t work_ns, sample_ns;
    uint32_t entities;
};

typedef struct wf_schedule {
    wf_registry systems;
    wf_map system_names;
    wf_phase *phases[WEFT_MAX_PHASES]; // in running order
    uint32_t phase_count;
    weft_batch batch; // what the running phase's batches start as
    bool failed;      // some system has an error to report; under the world's mutex
} wf_schedule;

weft_status wf_schedule_init(weft_world *world);
/// Calls every enabled system's stop callback, last first.
void wf_schedule_stop(weft_world *world);
void wf_schedule_shrink(weft_world *world);
void wf_schedule_free(weft_world *world);

/// A null handle means the update phase. NULL, with the error, if there is no such phase.
wf_phase *wf_phase_get(const weft_world *world, weft_phase handle, const char *call);

/// Sets the flag, and starts or ends the system's reading of channels. It calls no callback.
void wf_system_switch(wf_system *system, bool enabled);
/// Calls the start or the stop callback, to match the flag. `lock` is WF_OPEN or WF_READ_ONLY.
void wf_system_notify(weft_world *world, wf_system *system, wf_lock lock);
void wf_system_free(weft_world *world, wf_system *system);

/// Puts a phase's enabled systems into `order`. WEFT_ERROR_CYCLE names a loop among any of them.
weft_status wf_phase_sort(weft_world *world, wf_phase *phase);
/// Finds the edges of the sorted systems. False if memory ran out.
bool wf_phase_connect(const weft_world *world, wf_phase *phase);
/// Sorts, connects and makes the stages, if the phase is stale.
weft_status wf_phase_compile(weft_world *world, wf_phase *phase);
void wf_phase_free_stages(const weft_world *world, wf_phase *phase);

/// Runs a compiled phase and plays its commands. Errors go to `scope`, which is the thread's.
void wf_phase_run(weft_world *world, wf_phase *phase, wf_scope *scope);

/// Runs one system whole, on this thread unless it asks for more.
void wf_system_run(weft_world *world, wf_system *system);

/// Runs a stage whose predecessors are done, spreading it if that pays, and measures it.
void wf_stage_run(wf_stage *stage);

/// What one step runs.
typedef struct wf_step {
    float dt;
    bool single_tick; // as weft_tick: each phase once, as one tick
    uint64_t phases;  // a bit for each place in the running order
} wf_step;

/// The world must be idle.
weft_status wf_step_run(weft_world *world, const wf_step *step);

#endif
