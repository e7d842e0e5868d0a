// The frame loop in a window: sixty steps a second, whatever the screen's rate.
#include "run.h"

#include <math.h>
#include <string.h>

enum { REWIND_BUDGET = 256 << 20 };
enum { REWIND_SPEED = 2 }; // steps undone in the time of one
enum { MOST_STEPS = 4 };   // for one picture; a slower machine runs in slow motion
enum { PAUSED_WAIT_MS = 50 };

static const double frame_ms = 1000.0 / 60;

static bool step_forward(run *r) {
    interaction *s = &r->interaction;
    sample_input *input = &s->controls.input;
    if (!r->options.replay) {
        if (r->sample.role == SAMPLE_ALONE && !rewind_keep(&s->past)) return false;
        if (r->desc->input) r->desc->input(&r->sample, input);
    }
    memset(input->pressed, 0, sizeof input->pressed);
    input->clicked = false;
    return run_frame(r);
}

static int steps_due(interaction *s) {
    double now = sample_now_ms();
    if (now < s->due_ms) return 0;
    double due = 1 + floor((now - s->due_ms) / frame_ms);
    s->due_ms += due * frame_ms;
    return (int)fmin(due, MOST_STEPS);
}

static bool advance(run *r) {
    interaction *s = &r->interaction;
    controls *c = &s->controls;
    bool allowed = inspect_serve(r, &c->paused);
    int due = steps_due(s), single = c->steps + allowed;
    c->steps = 0;
    if (c->rewinding) return rewind_back(&s->past, (uint64_t)(due ? due : 1) * REWIND_SPEED);

    // Catching up must not make a costly simulation's pictures rarer still.
    double enough = c->paused ? INFINITY : sample_now_ms() + frame_ms;
    for (int left = c->paused ? single : due; left > 0 && run_goes_on(r); left--) {
        if (!step_forward(r)) return false;
        if (sample_now_ms() > enough) break;
    }
    return true;
}

static bool change_threads(run *r) {
    interaction *s = &r->interaction;
    int wanted = (int)r->threads + s->controls.threads;
    s->controls.threads = 0;
    wanted = wanted < 1 ? 1 : wanted > OPTIONS_MAX_THREADS ? OPTIONS_MAX_THREADS : wanted;
    return wanted == (int)r->threads || run_set_threads(r, wanted);
}

static const char *state_name(const interaction *s) {
    if (s->controls.rewinding) return s->past.count ? "rewinding" : "cannot rewind";
    return s->controls.paused ? "paused" : NULL;
}

static bool show(run *r) {
    interaction *s = &r->interaction;
    double start = sample_now_ms(), drawn_ms;
    if (!view_gather(&r->view)) return false;
    double gathered_ms = sample_now_ms() - start;
    status text = run_status(r);
    text.state = state_name(s);
    text.draw_ms = s->draw_ms;
    text.keys = s->keys;
    if (!display_show(r->display, &r->view, &text, &drawn_ms))
        return sample_fail(&r->sample, "cannot draw the frame; try a smaller --count or window");
    s->draw_ms += (gathered_ms + drawn_ms - s->draw_ms) * (s->draw_ms > 0 ? 0.2 : 1);
    return true;
}

bool interactive_start(run *r) {
    interaction *s = &r->interaction;
    s->past.world = r->sample.world;
    s->past.budget = REWIND_BUDGET;
    options_list_keys(r->desc, r->sample.role, s->keys);
    bool shown = show(r);
    s->due_ms = sample_now_ms();
    return shown;
}

bool interactive_turn(run *r) {
    interaction *s = &r->interaction;
    bool still = s->controls.paused && !s->controls.rewinding && !r->inspector;
    double wait_ms = still ? PAUSED_WAIT_MS : fmax(ceil(s->due_ms - sample_now_ms()), 0);
    display_poll(r->display, &r->view, (int)wait_ms, &s->controls);
    r->ended |= s->controls.quit;
    if (r->sample.role != SAMPLE_ALONE) s->controls.paused = s->controls.rewinding = false;
    r->failed |= !(change_threads(r) && advance(r) && show(r));
    return !r->failed;
}
