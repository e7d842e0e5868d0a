// What every sample's main.c fills in to get the common options, the frame loop and the viewer.
//
// A run goes: options, `check`, then either `run` alone, or a world with `setup`, `populate` (or
// --load, or --replay), `start`, `view` if anything will be drawn, the frames, `finish`, `dump`,
// the report, `stop`, the world's destruction and `release`.
#ifndef SAMPLES_COMMON_SAMPLE_H
#define SAMPLES_COMMON_SAMPLE_H

#include "view.h"

#include <stdio.h>
#include <weft/isa.h>
#include <weft/weft.h>

#define SAMPLE_DT (1.0f / 60) ///< Seconds in every frame.

enum { SAMPLE_EXIT_OK, SAMPLE_EXIT_FAILED, SAMPLE_EXIT_USAGE };
enum { SAMPLE_FRAMES = 600, SAMPLE_MAX_OPTIONS = 16, SAMPLE_MAX_KEYS = 12, SAMPLE_MAX_CURVES = 12 };

/// A command-line option. Give exactly one of the five places to store it, holding its default.
typedef struct sample_option {
    const char *name; ///< With its dashes: "--model".
    const char
        *value; ///< What --help calls the value: "N", "FILE". For a choice, "cells|reynolds".
    const char *help;
    bool *flag;
    const char **text;
    uint32_t *choice; ///< The position of the given word in `value`.
    uint64_t *whole;  ///< From `min` to `max`.
    double *real;     ///< From `min` to `max`.
    uint64_t min, max;
} sample_option;

/// A line of --help, and of the window's list of keys.
typedef struct sample_key {
    const char *keys, *help;
} sample_key;

/// A figure that a model gives after each step: a column of --series, and a line of the plot.
typedef struct sample_curve {
    const char *name;   ///< One word.
    view_colour colour; ///< Zero leaves it out of the plot.
} sample_curve;

/// The keyboard and the mouse. The viewer keeps space, period, R, H, minus and plus for itself.
typedef struct sample_input {
    float move_x, move_y; ///< -1, 0 or 1, from WASD and the arrows. Right and up are positive.
    bool held[128];       ///< By lower-case ASCII: `held['q']`.
    bool pressed[128];    ///< Went down since the last step.
    float aim_x, aim_y;   ///< Where the mouse points in a flat view.
    bool clicked;         ///< The left button went down since the last step.
} sample_input;

/// A server or a client keeps to sixty frames a second, and its window cannot pause or rewind.
typedef enum sample_role {
    SAMPLE_ALONE,
    SAMPLE_SERVER, ///< It has no window, and goes on until --frames, SIGINT or SIGTERM.
    SAMPLE_CLIENT, ///< Its world is filled by a server, so it takes no file or command that would.
} sample_role;

/// The run, as the callbacks see it.
typedef struct sample {
    /// --count and --seed. The report prints `count`, so correct it after a load or in `run`.
    uint32_t count;
    bool count_given; ///< On the command line.
    uint64_t seed;
    uint32_t frames;  ///< --frames, or the default of a headless run.
    weft_isa isa;     ///< Never WEFT_ISA_AUTO.
    bool json;        ///< Nothing but the report may go to stdout.
    bool windowed;    ///< A person is at the keyboard. Known from `setup` on.
    bool edited;      ///< A save, a scene, the console or a script may give any field any value.
    sample_role role; ///< For `check` to set.
    const char *dump_path, *series_path; ///< For `run` to write. NULL unless asked for.
    const char *scene_path;              ///< Of --scene, or NULL.
    /// The pool of --threads. The viewer may move the world to others; all outlive the world.
    weft_pool *pool;
    weft_world *world; ///< NULL in `check` and `run`.
    uint64_t hash;     ///< For `run` to set. Otherwise the world's, taken after `finish`.
    void *user;
} sample;

/// Callbacks that return false or fail have said why, with sample_fail or through the world's log.
/// All but `setup` and `populate` are optional.
typedef struct sample_desc {
    const char *name;    ///< "boids", for the program weft-boids.
    const char *summary; ///< One line for --help.
    uint32_t count;      ///< The default of --count.
    uint32_t max_count;  ///< Zero: WEFT_MAX_ENTITIES.
    uint32_t frames;     ///< The default length of a headless run. Zero: SAMPLE_FRAMES.
    sample_option options[SAMPLE_MAX_OPTIONS]; ///< Its own, up to the first with no name.
    sample_key keys[SAMPLE_MAX_KEYS];
    bool flat; ///< Its view is a map, so the list of keys offers to pan and not to orbit.
    void *user;

    /// Returns NULL, or one line on why these options do not go together, which exits with 2.
    const char *(*check)(sample *s);
    /// If `*bypass` is true after `check`, `run` replaces the world and the frame loop. It returns
    /// the exit status. The report follows unless it failed before adding a figure.
    const bool *bypass;
    int (*run)(sample *s);
    /// If `*paced` is true, a run with no window keeps to sixty frames a second too.
    const bool *paced;

    /// Registers components, channels and systems. It creates no entity: a load may follow.
    bool (*setup)(sample *s);
    /// Creates the starting entities and singletons. Skipped by --load and --replay.
    bool (*populate)(sample *s);
    /// With --scene, in place of `populate`. It calls sample_load_scene when it likes. By default
    /// the scene is all there is, unless --count is given: then it follows `populate`.
    bool (*populate_scene)(sample *s);
    /// Called once the world is filled, in whichever way.
    bool (*start)(sample *s);
    /// Adds the view's systems and places its camera. It must not change the world.
    bool (*view)(sample *s, view *v);
    /// Called before each step in a window, except in a replay, to turn keys into messages.
    void (*input)(sample *s, const sample_input *input);
    /// In place of `weft_step(s->world, SAMPLE_DT)`. Its time is the frame's. Not used by --replay.
    weft_status (*step)(sample *s);
    /// After the last frame: adds figures to the report. False exits with 1, after the report.
    bool (*finish)(sample *s);
    /// Writes --dump's CSV. The caller opens the file, and checks it for errors.
    bool (*dump)(sample *s, FILE *out);
    /// Called just before the world is destroyed, however the run went.
    void (*stop)(sample *s);
    /// Called last, once the world is gone, if `setup` was called at all. The pools still exist.
    void (*release)(sample *s);

    /// For a model of agents, which gets --series, a plot and `ns_per_agent`. `measure` is called
    /// at the start and after each step, outside the frame's time. It only reads the world, stores
    /// a value for each curve, and returns how many agents are alive.
    sample_curve curves[SAMPLE_MAX_CURVES]; ///< Up to the first with no name.
    uint64_t (*measure)(sample *s, double *values);
} sample_desc;

/// The whole program. Returns its exit status.
int sample_main(int argc, char **argv, const sample_desc *desc);

/// Adds the scene of --scene to the world.
bool sample_load_scene(sample *s);

/// Makes this frame the last. The report and the files follow as usual.
void sample_end(sample *s);

/// Prints "weft-NAME: " and one line on stderr. Returns false.
bool sample_fail(const sample *s, const char *format, ...) SAMPLE_PRINTF(2, 3);

/// Add a key to the report, in text and in JSON. `key` is a literal such as "rollbacks".
void sample_report_whole(sample *s, const char *key, uint64_t value);
void sample_report_real(sample *s, const char *key, double value);
void sample_report_flag(sample *s, const char *key, bool value);

/// Milliseconds on a clock that never goes back.
double sample_now_ms(void);

/// For `run`: counts one frame of this length toward the report's frames and timings.
void sample_count_frame(sample *s, double ms);

/// For `run`: keeps "WHAT done/total" up to date on stderr, unless the report is JSON.
void sample_progress(sample *s, const char *what, uint64_t done, uint64_t total);

#endif
