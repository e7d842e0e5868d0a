// Where a world's time goes, why its systems run as they do, and what more cores would give.
//
// These calls are for the time between steps, except the timers' and weft_profile_is_timing.
// Profiling never changes a step's result.
#ifndef WEFT_PROFILE_H
#define WEFT_PROFILE_H

#include <weft/types.h>

WEFT_BEGIN_C

/// A stretch of one thread's time. Zones nest.
typedef struct weft_zone {
    /// Of a system, a phase or a channel, or the library's own. It lasts for the call.
    const char *name;
    weft_system system; ///< Null unless the time is a system's.
    uint32_t worker;    ///< weft_pool_worker, or weft_pool_slots for a stepping thread with none.
} weft_zone;

/// Called on the zone's own thread, so on several at once. It must not call Weft.
typedef void weft_zone_fn(const weft_zone *zone, void *user);

typedef struct weft_profile_desc {
    /// The most memory for the trace, which keeps the latest steps that fit. Zero: no trace.
    size_t trace_bytes;
    weft_zone_fn *begin, *end; ///< For feeding another profiler. Give both or neither.
    void *user;
} weft_profile_desc;

/// Starts measuring, and forgets what was measured before. `desc` may be NULL.
WEFT_API weft_status weft_profile_start(weft_world *world, const weft_profile_desc *desc);

/// Stops measuring. The figures stay until the next start, or until the world is destroyed.
WEFT_API weft_status weft_profile_stop(weft_world *world);

/// Times some work of the host's own. Zeroed, it times nothing.
typedef struct weft_timer {
    const char *name;
    uint64_t began_ns;
} weft_timer;

/// Begins to time some work, such as drawing, for the figures and the trace. `name` must last until
/// weft_timer_end. Zeroed if the profiler is not measuring, or the name is refused. Any thread may
/// call this and weft_timer_end, in a step or outside one, but not while another thread is in a
/// weft_profile_ call.
WEFT_API weft_timer weft_timer_begin(weft_world *world, const char *name);

/// Adds the time to that of its name. A timer that began before the profiler started is ignored.
WEFT_API weft_status weft_timer_end(weft_world *world, weft_timer timer);

typedef struct weft_system_profile {
    const char *name;
    weft_system system; ///< Stale if it has been removed since.
    uint64_t runs;      ///< Steps or ticks in which it ran.
    uint64_t batches;   ///< Those of weft_batch_each included.
    uint64_t entities;  ///< Rows in those batches.
    uint64_t ns;        ///< Summed over all threads, its jobs included.
    uint64_t serial_ns; ///< The part of `ns` that other threads would not have shared.
} weft_system_profile;

typedef struct weft_worker_profile {
    uint32_t worker;
    uint64_t busy_ns; ///< In systems, playback and delivery.
    uint64_t idle_ns; ///< The rest of the steps' time.
    uint64_t steals;  ///< Jobs and shares of loops that it took from other workers during steps.
} weft_worker_profile;

typedef struct weft_channel_profile {
    const char *name;
    weft_channel channel;
    uint64_t posts, posts_ns;            ///< Taken from systems, and the time to deliver them.
    uint64_t inbox_messages, inboxes_ns; ///< Sorted by their targets, and the time to do so.
} weft_channel_profile;

typedef struct weft_timer_profile {
    const char *name;
    uint64_t count, ns, worst_ns;
} weft_timer_profile;

/// Totals since the start. The arrays last until the next step or call of this header. For
/// archetypes see weft_archetype_inspect.
typedef struct weft_profile_info {
    uint64_t steps;
    uint64_t ns;                        ///< From the beginning of each step to its end.
    uint64_t playback_ns;               ///< Playing commands and delivering messages.
    const weft_system_profile *systems; ///< In the order in which they were first scheduled.
    const weft_worker_profile *workers;
    uint32_t system_count, worker_count;
    uint64_t median_ns, p99_ns;    ///< Of one step, to within 1%.
    uint64_t worst_ns, worst_step; ///< The longest step, and its number.
    uint64_t posts_ns;             ///< The part of `playback_ns` that delivered posts.
    uint64_t inboxes_ns;           ///< Sorting messages for WEFT_INBOX. It is in no system's time.
    const weft_channel_profile *channels; ///< Those that were used.
    const weft_timer_profile *timers;     ///< In the order in which they first ended.
    uint32_t channel_count, timer_count;
} weft_profile_info;

/// WEFT_ERROR_STATE if the profiler has never been started.
WEFT_API weft_status weft_profile_inspect(weft_world *world, weft_profile_info *out);

/// A prediction, not a measurement: it assumes that cores are alike and that memory is never the
/// limit. Times are those of a mean step.
typedef struct weft_prediction {
    double work_ns;          ///< On one core.
    double critical_path_ns; ///< On as many cores as could be used.
    double step_ns;          ///< On the cores asked for.
    double speedup;          ///< `work_ns` over `step_ns`.
    /// The work that is neither split nor overlapped, and `overhead_ns`, as a share of `work_ns`.
    double serial_fraction;
    /// What has the most of the critical path: a system, or a name in brackets such as
    /// "(commands)". It lasts as the arrays of weft_profile_info do.
    const char *limit;
    double overhead_ns; ///< The part of `step_ns` that waking and joining threads add.
} weft_prediction;

/// Simulates a sample of the measured steps on 1 to 1,024 cores. Measure with no more threads than
/// cores, and best with one. WEFT_ERROR_STATE if no step has been measured.
/// A world's first call starts a thread for about 10 ms, to measure the cost of waking one.
WEFT_API weft_status weft_profile_predict(weft_world *world, uint32_t cores, weft_prediction *out);

typedef enum weft_report {
    WEFT_REPORT_STATS,    ///< Tables of systems, workers and archetypes, and the prediction.
    WEFT_REPORT_TRACE,    ///< Chrome trace JSON, which Perfetto opens. Needs `trace_bytes`.
    WEFT_REPORT_SCHEDULE, ///< The order, what may overlap, and why each system waits.
    WEFT_REPORT_DOT,      ///< The schedule for Graphviz.
    WEFT_REPORT_OUTLINE,  ///< JSON for tools: the schedule, and the channels' names.
} weft_report;

/// Writes a report as UTF-8, to stdout if `out` is NULL or zeroed. Only the first two need
/// profiling. WEFT_ERROR_CALLBACK if the writer fails. The writer may only read the world.
WEFT_API weft_status weft_profile_write(weft_world *world, weft_report report,
                                        const weft_writer *out);

/// True if a profiler is timing the caller, as in a system of a measured step. Code that divides
/// its work by weft_pool_threads should then divide it as for a large pool, so that the prediction
/// sees what more cores would get. It must never affect a result. Any thread may call it.
WEFT_API bool weft_profile_is_timing(void);

WEFT_END_C

#endif
