// The inspector's state, and the functions behind its API. All of it is the stepping thread's.
#ifndef WI_INSPECTOR_H
#define WI_INSPECTOR_H

#include "call.h"

enum { WI_TOKEN_BYTES = 16 };
enum { WI_MOMENTS = 256 };                             // snapshots in the history
enum { WI_PLOTS = 8, WI_PLOT_POINTS = 600 };           // each keeps its latest steps
enum { WI_TIMED_SYSTEMS = 256, WI_TIMED_STEPS = 120 }; // that have their recent times kept
enum { WI_MOST_STEPS = 1000000 };                      // that may be due while paused

/// Keeps some work to a share of the time: each nanosecond of it puts the next off by several.
typedef struct wi_budget {
    uint64_t ready_ns;
} wi_budget;

void wi_budget_charge(wi_budget *budget, uint64_t began_ns, uint32_t one_part_in);

typedef struct wi_moment {
    weft_snapshot snapshot;
    uint64_t step;
    size_t bytes;
} wi_moment;

typedef struct wi_history {
    wi_moment moments[WI_MOMENTS]; // by rising step
    uint32_t count;
    bool edited;    // perhaps: a console line has run since the last snapshot
    bool too_large; // the world, for the memory allowed
    wi_budget budget;
} wi_history;

typedef struct wi_plot {
    char *label;
    weft_entity entity; // null for a singleton
    wi_number number;
    uint64_t first, end; // point i lies at i % WI_PLOT_POINTS
    uint64_t steps[WI_PLOT_POINTS];
    double values[WI_PLOT_POINTS];
} wi_plot;

/// The times of a system, or of whole steps.
typedef struct wi_times {
    uint64_t total_ns; // at the last sample
    uint64_t worst_ns, worst_step;
    uint32_t recent_ns[WI_TIMED_STEPS]; // sample i lies at i % WI_TIMED_STEPS
} wi_times;

typedef struct wi_profile {
    bool on;  // a client looks at it
    bool own; // the inspector started the profiler, so it has a small trace and may stop it
    uint64_t asked_ns;
    uint64_t samples, steps; // taken here, and measured by the profiler at the last of them
    wi_times whole, systems[WI_TIMED_SYSTEMS];
} wi_profile;

struct weft_inspector {
    weft_world *world;
    weft_inspector_desc desc;
    wi_server *server;
    char title[WEFT_MAX_NAME + 1], token[2 * WI_TOKEN_BYTES + 1], url[96];
    uint64_t requests;

    bool paused, quit, serving;
    uint32_t due_steps; // while paused
    bool attended;      // a client has called of late
    uint64_t called_ns;
    uint64_t seen_step; // the last that was sampled, or rewound to
    wi_budget budget;   // for answering calls that only look

    weft_console *console;
    wi_text output;   // of the console, until a client fetches it
    char error[2048]; // the console's last
    bool polling;     // so no client waits for that error

    wi_history history;
    wi_plot plots[WI_PLOTS];
    uint32_t plot_count;
    wi_profile profile;
    weft_pool *own_pool, *first_pool;
};

typedef json_t *wi_route_fn(weft_inspector *inspector, wi_call *call);

// world.c
wi_route_fn wi_get_world, wi_get_types, wi_get_schedule, wi_get_channels, wi_get_memory;
/// The library's outline report, parsed. NULL if memory ran out.
json_t *wi_outline(weft_world *world);

// entities.c and entity.c
wi_route_fn wi_get_entities, wi_get_entity;

// map.c
wi_route_fn wi_get_map;

// plots.c
wi_route_fn wi_get_plots, wi_post_plots;
void wi_plots_sample(weft_inspector *inspector, uint64_t step);
void wi_plots_free(weft_inspector *inspector);

// time.c
wi_route_fn wi_get_history, wi_post_time;
/// Notes that the world has stepped, and takes a snapshot if there is time for one.
void wi_history_sample(weft_inspector *inspector, uint64_t step);
/// Null, having refused the call, if none was kept at that step.
weft_snapshot wi_history_find(const wi_history *history, wi_call *call, uint64_t step);
void wi_history_free(weft_inspector *inspector);

// threads.c
wi_route_fn wi_get_profile, wi_post_profile, wi_get_trace, wi_get_prediction, wi_post_threads;
void wi_profile_sample(weft_inspector *inspector, uint64_t step);
void wi_profile_stop(weft_inspector *inspector);
void wi_threads_restore(weft_inspector *inspector);

// console.c
wi_route_fn wi_get_console, wi_post_console;
/// Makes a console, in place of any earlier one. False, and the earlier one stays, on failure.
bool wi_console_open(weft_inspector *inspector);
/// Runs the timed lines that are due.
void wi_console_poll(weft_inspector *inspector);

#endif
