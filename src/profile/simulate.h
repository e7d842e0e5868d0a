// A step as a graph of timed tasks, and how long it would take on some number of cores.
#ifndef WF_PROFILE_SIMULATE_H
#define WF_PROFILE_SIMULATE_H

#include "base/memory.h"

#define WF_NO_TASK UINT32_MAX

/// Work that starts when all the tasks that lead to it are done.
typedef struct wf_task {
    struct wf_account *account; // NULL for one that only joins others
    uint64_t ns;
    uint64_t longest_ns; // of its units; the others are taken to be alike
    uint64_t units;      // that different threads could run; 0 or 1 for serial work
    uint32_t threads;    // the most that share them; 0 for any number
    uint32_t waits;      // how many lead to it
    uint32_t first_link; // or WF_NO_TASK
} wf_task;

typedef struct wf_task_link {
    uint32_t to, next;
} wf_task_link;

/// One step. Links lead from earlier tasks to later ones. Zeroed is empty.
typedef struct wf_graph {
    WF_VEC(wf_task) tasks;
    WF_VEC(wf_task_link) links;
    uint64_t pause_ns; // between the step before and this one
} wf_graph;

/// The new task's index, or WF_NO_TASK if memory ran out.
uint32_t wf_graph_add(const weft_allocator *allocator, wf_graph *graph, wf_task task);
/// False if memory ran out.
bool wf_graph_link(const weft_allocator *allocator, wf_graph *graph, uint32_t from, uint32_t to);
void wf_graph_free(const weft_allocator *allocator, wf_graph *graph);

/// What using a second thread costs.
typedef struct wf_overheads {
    double signal_ns;    // to the thread that wakes a parked one
    double wake_ns;      // from then until the parked one works
    double hand_over_ns; // the same for one that is still looking for work
    double join_ns;      // from the end of a loop's last item until its two threads have left it
} wf_overheads;

typedef struct wf_forecast {
    double work_ns;
    double step_ns;          // on the cores asked for
    double critical_path_ns; // on a core for every unit
    double serial_ns;        // of that, the time in which only one serial task runs
    double overhead_ns;      // the part of `step_ns` that waking and joining add
} wf_forecast;

/// Told of each task on the critical path, and of its part of that.
typedef void wf_critical_fn(const wf_task *task, uint64_t ns);

/// Tasks start in the order in which they become ready. False if memory ran out.
bool wf_simulate(const weft_allocator *allocator, const wf_graph *graph, uint32_t cores,
                 const wf_overheads *overheads, wf_critical_fn *critical, wf_forecast *out);

#endif
