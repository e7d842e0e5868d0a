// The state of a running sample, and the parts of the program that act on it.
#ifndef SAMPLES_COMMON_RUN_H
#define SAMPLES_COMMON_RUN_H

#include "display.h"
#include "options.h"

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
    double progress_ms; ///< When the progress line was last written.
} report;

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
    weft_replay_info replay;

    uint64_t frame_limit;
    bool ended; ///< By the user, or by the end of a journal.
} run;

// frame.c

/// Moves the world, if there is one yet, to a pool of this many threads.
bool run_set_threads(run *r, uint32_t threads);

/// Takes one timed step.
bool run_frame(run *r);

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

// interactive.c

/// The frame loop of a run in a window.
bool run_in_window(run *r);

// report.c

/// The frame time that this fraction of the last `count` frames did not exceed. Zero with none.
double report_percentile(const report *r, size_t count, double fraction);
void report_print(const run *r);

/// Where text for people goes: stdout, unless that is kept for the JSON.
FILE *report_stream(const run *r);

// files.c

/// Fails now if a file that the run will write at its end could not be written.
bool files_check(const run *r);

/// Writes the file through `write`, unless `path` is NULL.
bool files_write(run *r, const char *path, bool (*write)(run *r, FILE *out));

#endif
