// One frame of a run, with or without a window.
#include "os.h"
#include "run.h"

#include <math.h>
#include <weft/jobs.h>

enum { RECENT_FRAMES = 30 }; // enough for the figure on screen to hold still
enum { CATCH_UP_MS = 250 };  // of lost time that a server or a client makes up for

bool run_set_threads(run *r, uint32_t threads) {
    if (!r->pools[threads])
        r->pools[threads] = weft_pool_create(&(weft_pool_desc){.threads = threads});
    weft_pool *pool = r->pools[threads];
    if (!pool || (r->sample.world && weft_world_set_pool(r->sample.world, pool) != WEFT_OK))
        return false;
    r->threads = threads;
    return true;
}

bool run_step(run *r) {
    sample *s = &r->sample;
    double start = sample_now_ms();
    weft_status stepped = state_step(r);
    double ms = sample_now_ms() - start;
    sample_count_frame(s, ms);
    bool ok = stepped == WEFT_OK && series_count_step(r, ms);
    r->failed |= !ok;
    return ok;
}

bool run_frame(run *r) {
    return console_poll(r) && (!run_goes_on(r) || run_step(r));
}

bool run_headless_turn(run *r) {
    bool alone = r->sample.role == SAMPLE_ALONE, *paused = &r->interaction.controls.paused;
    r->ended |= !alone && os_interrupted();
    if (!inspect_serve(r, paused)) return true;
    // Each frame is due a fixed time after the last, so that late wake-ups do not add up.
    double now = sample_now_ms(), earliest = alone || !r->due_ms ? now : now - CATCH_UP_MS;
    r->due_ms = fmax(r->due_ms, earliest) + 1000 * SAMPLE_DT;
    if (!run_frame(r)) return false;
    // With no end asked for, the run is there to be watched.
    bool watched = r->inspector && r->options.frames == OPTIONS_UNSET && !*paused;
    bool paced = !alone || watched || (r->desc->paced && *r->desc->paced);
    if (!paced) r->due_ms = 0;
    double spare_ms = r->due_ms - sample_now_ms();
    if (spare_ms > 0) os_sleep_ms(spare_ms);
    // It would run into the console's answers or a server's log, and the run may have no end.
    if (alone && !r->console && !r->inspector)
        sample_progress(&r->sample, "frame", r->report.frames, r->frame_limit);
    return true;
}

void sample_end(sample *s) {
    ((run *)s)->ended = true;
}

bool run_goes_on(const run *r) {
    return !r->ended && !r->failed && r->report.frames < r->frame_limit;
}

status run_status(const run *r) {
    weft_world_info world = weft_world_inspect(r->sample.world);
    return (status){
        .name = r->desc->name,
        .entities = world.entities,
        .threads = r->threads,
        .step = world.step,
        .simulation_ms = report_percentile(&r->report, RECENT_FRAMES, 0.5),
    };
}
