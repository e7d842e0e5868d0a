// The state of a running sample, and the parts of the program that act on it.
#ifndef SAMPLES_COMMON_RUN_H
#define SAMPLES_COMMON_RUN_H

#include "display.h"
#include "options.h"
#include "rewind.h"

#include <weft/console.h>
#include <weft/journal.h>

enum { RUN_FIGURES = 24 };

/// A key that the sample added to the report, with its value as JSON.
typedef struct figure {
    const char *key;
    char value[32];
} figure;

typedef struct report {
    uint64_t frames;
    list frame_ms; ///< Of doubles.
    figure figures[RUN_FIGURES];
    uint32_t figure_count;
    double step_ms;       ///< Of all the steps that `agent_steps` counts.
    uint64_t agent_steps; ///< The sum of the agents that were alive as each step began.
    double progress_ms;   ///< When the progress line was last written.
} report;

/// What a run in a window keeps from one picture to the next.
typedef struct interaction {
    controls controls;
    rewind_ring past;
    sample_key keys[OPTIONS_KEYS];
    double due_ms;  ///< When the next step should start.
    double draw_ms; ///< Smoothed.
} interaction;

typedef struct run {
    sample sample; ///< First, so that the calls in sample.h can find the run.
    const sample_desc *desc;
    options options;
    uint32_t threads;
    /// By thread count, made when first wanted. A sample may still hold jobs of an earlier one.
    weft_pool *pools[OPTIONS_MAX_THREADS + 1];
    report report;

    display *display; ///< The window, or what draws `picture`.
    const char *picture;
    char default_picture[64];
    view view;
    interaction interaction;
    weft_replay_info replay;
    weft_console *console;            ///< NULL without --console and --script.
    struct weft_inspector *inspector; ///< NULL without --inspect.
    double inspect_ms;                ///< In serving it, while not paused.

    uint64_t frame_limit;
    double due_ms; ///< With no window: when a paced frame should end.
    bool ended;    ///< By the user or the sample.
    bool failed;   ///< A step or a picture failed, and has said why.
} run;

// frame.c

/// Moves the world, if there is one yet, to a pool of this many threads.
bool run_set_threads(run *r, uint32_t threads);

/// Takes one timed step.
bool run_step(run *r);

/// Runs the script's lines that are due and then, unless they end the run, a step.
bool run_frame(run *r);

/// A frame with no window, and the wait for the next if the run is paced.
bool run_headless_turn(run *r);

/// True until the run has had its frames or has been ended.
bool run_goes_on(const run *r);

/// What the corner of a picture says about the run.
status run_status(const run *r);

// state.c

/// Fills the world from the sample, a save or a journal, and starts to record if asked to.
bool state_start(run *r);

/// The sample's next step, or the journal's.
weft_status state_step(run *r);

/// Ends the recording or the replay.
bool state_stop(run *r);
bool state_save(run *r);

// series.c

/// Adds the world's present step to the curves, in place of any from that step on. False if memory
/// ran out. It does nothing for a sample that has no curves.
bool series_measure(run *r);

/// Counts a step that took this long, and measures what it left.
bool series_count_step(run *r, double ms);

/// Adds `ns_per_agent` to the report, and writes --series.
bool series_finish(run *r);

// interactive.c

/// Readies the window's frame loop, and shows the first picture.
bool interactive_start(run *r);

/// Handles the keys, moves the world if it is time to, and shows a picture.
bool interactive_turn(run *r);

// console.c

/// Creates the console if it is wanted, and runs the script's first lines.
bool console_start(run *r);
bool console_poll(run *r);

/// For --console: runs lines from stdin until `quit` or their end. A window goes on meanwhile.
bool console_converse(run *r);

/// Warns of timed lines that the run did not reach.
void console_finish(const run *r);

// inspect.c

/// NULL, or why this build has no inspector.
const char *inspect_objection(void);

/// Starts the inspector if it is wanted, and prints its address.
bool inspect_start(run *r);

/// Answers its clients, and returns whether to take a step. The inspector shares `*paused` with
/// the caller: either may change it.
bool inspect_serve(run *r, bool *paused);
void inspect_stop(run *r);

// profile.c

bool profile_start(run *r);

/// Writes the reports that were asked for.
bool profile_finish(run *r);

// report.c

/// The frame time that this fraction of the last `count` frames did not exceed. Zero with none.
double report_percentile(const report *r, size_t count, double fraction);
void report_print(const run *r);

/// Where text for people goes: stdout, unless that is kept for the JSON.
FILE *report_stream(const run *r);

// files.c

/// Fails now if a file that the run will write at its end could not be written.
bool files_check(const run *r);

/// It never fails: whoever closes or flushes the stream finds its errors, and can name the file.
weft_writer files_writer(FILE *out);

/// Writes the file through `write`, unless `path` is NULL.
bool files_write(run *r, const char *path, bool (*write)(run *r, FILE *out));

#endif
