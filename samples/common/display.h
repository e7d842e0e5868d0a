// A window, or a picture in memory. graphics/ implements it; without its packages, no_display.c.
#ifndef SAMPLES_COMMON_DISPLAY_H
#define SAMPLES_COMMON_DISPLAY_H

#include "sample.h"
#include "scene.h"

typedef struct display display;

enum { DISPLAY_REASON = 256 };

typedef struct display_desc {
    bool window; ///< Otherwise it draws in memory, and needs no screen.
    int width, height;
} display_desc;

/// One at a time. NULL on failure, with a phrase in `reason`.
display *display_open(const display_desc *desc, char reason[DISPLAY_REASON]);

/// NULL is ignored.
void display_close(display *d);

/// What the user asks of the frame loop. Counts add up until the loop takes them.
typedef struct controls {
    bool quit, paused, rewinding;
    int steps;   ///< Single steps.
    int threads; ///< More, or fewer.
    sample_input input;
} controls;

/// Waits up to `wait_ms` for an event, then handles all there are. It moves the camera itself.
void display_poll(display *d, const view *scene, int wait_ms, controls *c);

/// The text over a picture.
typedef struct status {
    const char *name;
    const char *state; ///< Such as "paused", or NULL.
    uint32_t entities, threads;
    uint64_t step;
    double simulation_ms;
    double draw_ms;         ///< Zero leaves it out.
    const sample_key *keys; ///< Up to the first with no text. NULL lists none.
} status;

/// Draws the scene and puts it in the window. `draw_ms` gets the time without the wait for the
/// screen. False if memory ran out.
bool display_show(display *d, const view *scene, const status *text, double *draw_ms);

/// Draws the scene and writes it as a PNG. False if memory ran out or the write failed.
bool display_write_png(display *d, const view *scene, const status *text, FILE *out);

#endif
