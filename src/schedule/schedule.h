// Systems and phases, and the stages that a phase is compiled into.
//
//   systems, as added ─▶ serial order ─▶ dependencies ─▶ stages ───▶ jobs and loops
//   system.c             order.c         graph.c         compile.c   execute.c, stage.c, loop.c
//
// With `move` writing Position, `wrap` writing it after that, and `look` looking it up:
//
//                  stage 0          stage 1
//   chunk 0    move ─▶ wrap  ─┐
//   chunk 1    move ─▶ wrap  ─┼─▶   look, of every chunk
//   chunk 2    move ─▶ wrap  ─┘
//
// `wrap` needs only its own rows from `move`, so the two share a stage. A row of that picture is an
// *item*, which one thread runs. `look` may read any row, so it waits for the whole stage.
#ifndef WF_SCHEDULE_SCHEDULE_H
#define WF_SCHEDULE_SCHEDULE_H

#include "act/acts.h"
#include "schedule/cost.h"

#include <weft/jobs.h>
#include <weft/system.h>

typedef struct wf_system wf_system;
typedef struct wf_phase wf_phase;

typedef enum wf_way { WF_EACH, WF_ONCE, WF_EXCLUSIVE } wf_way;

/// Why a system runs after an earlier one. Dependencies that others imply are left out, as are
/// those to and from exclusive systems, which everything waits for.
typedef struct wf_dependency {
    wf_system *from;
    const wf_term *term, *from_term; // the two that conflict; NULL if the user asked for the order
    bool own_rows;                   // each batch needs only the same rows of `from`
} wf_dependency;

/// A place in the order by which a phase finds cycles: see order.c.
typedef struct wf_ring {
    struct wf_ring *previous, *next;
    uint64_t label;
} wf_ring;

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
    bool vectorised, row_pure, dt_since_last_run;
    bool on_stepping_thread;        // as asked, or because it is exclusive
    bool passes_on_stepping_thread; // as asked
    bool precedes;                  // some system has had it in `after`
    uint64_t readers, reductions;   // sets of terms
    WF_VEC(wf_system *) after;      // as the user asked, from either side
    wf_ring ring;
    struct wf_viewer *viewer; // NULL unless it is a view

    // State, along with the cursors of the terms' readers.
    bool enabled;
    uint64_t last_run; // a change number
    double ran_at;     // wf_system_clock at its last run or enabling, if it has `dt_since_last_run`

    // Compiled.
    WF_VEC(wf_dependency) dependencies;
    uint32_t order, stage; // in its phase
    uint32_t mark;         // scratch, for order.c and graph.c

    // The present run.
    bool due;
    bool spreads;          // its passes may use the pool
    bool filters_ahead;    // its change filter has been applied beforehand, into `passed`
    bool wakes_on_resets;  // see resets.h
    WF_VEC(bool) passed;   // by entry
    uint32_t round_length; // the least of its reductions' in this pass; zero if none has a ring
    uint32_t passes;       // how many it has spread
    WF_VEC(wf_cost) pass_costs; // of those, in order
    wf_source source;
    uint8_t handle_reach; // see spawners.c
    weft_status error;    // the first in batch order; under the world's mutex
    uint32_t error_batch;
    char *error_text; // WF_MESSAGE_SIZE bytes; empty if it has been logged already
};

enum { WF_STAGE_SYSTEMS = 16, WF_STAGE_TERMS = 128 };

typedef uint16_t wf_system_set; // a bit for each system of a stage
_Static_assert(WF_STAGE_SYSTEMS <= 8 * sizeof(wf_system_set), "each system needs a bit");

/// Systems that run together: each chunk goes through all of them, in order, on one thread.
typedef struct wf_stage {
    weft_world *world;
    wf_system *systems[WF_STAGE_SYSTEMS];
    uint32_t system_count, term_count;
    uint64_t rank; // this and `mark` are for compiling
    uint32_t mark;
    WF_VEC(uint32_t) after; // earlier stages that it waits for
    // A *wave* is a run of stages that need nothing from each other. In its first, this is where it
    // ends.
    uint32_t wave_end;
    bool blocks_the_rest; // every later stage waits for this one, so it gains nothing as a job

    // For several systems: the groups that any matches, each with a wf_system_set as its note.
    wf_matches items;
    uint32_t listed; // the systems whose groups are there: all that have ever been due
    bool piecewise;  // row-pure systems take turns on a few rows at a time

    wf_cost cost;
    weft_job job;
    WF_VEC(weft_job) awaited;
} wf_stage;

struct wf_phase {
    const char *name;
    uint64_t id;
    bool fixed, view;
    uint64_t view_runs;          // what a view phase has in place of the world's clock
    double view_time;            // likewise
    WF_VEC(wf_system *) systems; // as added, disabled ones included
    wf_ring ring;                // its head
    bool stale;                  // what follows needs compiling
    WF_VEC(wf_system *) order;   // the enabled ones, in serial order
    WF_VEC(wf_source *) sources; // theirs
    WF_VEC(wf_stage) stages;     // in an order in which they can be started
    wf_acts *turnovers;          // of the first of its systems that has births or deaths
    wf_cost cost;
};

typedef struct wf_schedule {
    wf_registry systems, views;
    wf_map system_names;               // of both
    wf_phase *phases[WEFT_MAX_PHASES]; // in running order
    uint32_t phase_count;
    uint32_t step_phase_count; // the view phases come after these
    float fixed_dt, snap_seconds;
    bool told_of_dropped_ticks;
    uint32_t max_ticks;
    uint64_t furthest_step;          // the highest ever started, which a restore leaves alone
    uint32_t threads;                // of the pool, in the running step
    weft_batch batch;                // what the running phase's batches start as
    bool failed;                     // some system has an error to report; under the world's mutex
    struct wf_probe *profiler;       // from its first start on
    WF_VEC(struct wf_resets) resets; // by component index, as far as any has marks
    wf_turnover_plan turnover_plan;
} wf_schedule;

weft_status wf_schedule_init(weft_world *world, const weft_world_desc *desc);
/// Calls every enabled system's stop callback, last first.
void wf_schedule_stop(weft_world *world);
/// Calls every system's release callback, last first.
void wf_schedule_release(weft_world *world);
void wf_schedule_shrink(weft_world *world);
void wf_schedule_free(weft_world *world);

/// Finds a phase's place in the running order.
weft_status wf_phase_place(const weft_world *world, weft_phase handle, const char *call,
                           uint32_t *place);

/// A null handle means the update phase. NULL, with the error, if there is no such phase.
wf_phase *wf_phase_get(const weft_world *world, weft_phase handle, const char *call);

/// The present in the system's phase: ticks if that is fixed, and otherwise seconds.
WF_INLINE double wf_system_clock(const weft_world *world, const wf_system *system) {
    if (system->phase->view) return system->phase->view_time;
    return system->phase->fixed ? (double)world->clock.tick : world->clock.time;
}

/// Sets the flag, and starts or ends the system's reading of channels. It calls no callback.
void wf_system_switch(const weft_world *world, wf_system *system, bool enabled);
/// Calls the start or the stop callback, to match the flag. `lock` is WF_OPEN or WF_READ_ONLY.
void wf_system_notify(weft_world *world, wf_system *system, wf_lock lock);
void wf_system_free(weft_world *world, wf_system *system);

/// For each system that a new one comes before. `*first` starts as NULL, and is for the next call.
void wf_ordering_note_successor(wf_system *successor, wf_system **first);
/// Admits a system whose orderings are all in the lists, unless they make a cycle.
weft_status wf_ordering_insert(weft_world *world, wf_system *added, wf_system *first_successor);
/// Takes a system out of its phase and out of the orderings of the others.
void wf_ordering_remove(wf_system *system);

/// Puts a phase's enabled systems into `order`. WEFT_ERROR_CYCLE names a loop among any of them.
weft_status wf_phase_sort(weft_world *world, wf_phase *phase);
/// Finds the dependencies of the sorted systems. False if memory ran out.
bool wf_phase_connect(const weft_world *world, wf_phase *phase);
/// Sorts, connects and makes the stages, if the phase is stale.
weft_status wf_phase_compile(weft_world *world, wf_phase *phase);
void wf_phase_free_stages(const weft_world *world, wf_phase *phase);

/// Runs a compiled phase's systems, which mark their writes with the numbers from `first_mark` on.
/// Errors go to `scope`, which is the thread's.
void wf_phase_run_systems(weft_world *world, wf_phase *phase, uint64_t first_mark, wf_scope *scope);
/// The same for a phase of the step, and then plays its commands.
void wf_phase_run(weft_world *world, wf_phase *phase, wf_scope *scope);

/// Tells playback where the systems that have just run may have stored provisional handles.
void wf_phase_find_suspects(weft_world *world, const wf_phase *phase);

/// Sorts the inboxes that several of a phase's systems are about to read. None may have started.
void wf_phase_sort_inboxes(weft_world *world, const wf_phase *phase);

/// Runs one system whole, on this thread unless it asks for more.
void wf_system_run(weft_world *world, wf_system *system);

/// Runs a stage whose predecessors are done on this thread alone.
void wf_stage_run_here(wf_stage *stage);

/// Runs a stage whose predecessors are done, spreading it if that pays, and measures it.
void wf_stage_run(wf_stage *stage);

/// What one step runs.
typedef struct wf_step {
    float dt;
    bool single_tick; // as weft_tick: each phase once, as one tick
    uint64_t phases;  // a bit for each place in the running order
    bool replayed;    // the bus's `arrived` has been filled from a journal
} wf_step;

/// The world must be idle.
weft_status wf_step_run(weft_world *world, const wf_step *step);

#endif
