// One frame of a run, with or without a window.
#include "run.h"

#include <weft/jobs.h>

enum { RECENT_FRAMES = 30 }; // enough for the figure on screen to hold still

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
