// --inspect, on the weft-inspect add-on.
#include "run.h"

#ifdef WEFT_HAVE_INSPECT
#include <weft/inspect.h>

const char *inspect_objection(void) {
    return NULL;
}

static bool set_threads(weft_world *world, uint32_t threads, void *user) {
    (void)world;
    return threads <= OPTIONS_MAX_THREADS && run_set_threads(user, threads);
}

bool inspect_start(run *r) {
    if (r->options.inspect == OPTIONS_UNSET) return true;
    r->inspector = weft_inspector_create(r->sample.world, &(weft_inspector_desc){
                                                              .port = (uint16_t)r->options.inspect,
                                                              .title = r->desc->name,
                                                              .read_only = r->options.replay,
                                                              .set_threads = set_threads,
                                                              .user = r,
                                                          });
    if (r->inspector) fprintf(stderr, "%s\n", weft_inspector_inspect(r->inspector).url);
    return r->inspector;
}

bool inspect_serve(run *r, bool *paused) {
    if (!r->inspector) return !*paused;
    double start = sample_now_ms();
    bool was_paused = weft_inspector_inspect(r->inspector).paused;
    if (*paused != was_paused) weft_inspector_pause(r->inspector, *paused);
    bool steps = weft_inspector_serve(r->inspector);
    if (!*paused) r->inspect_ms += sample_now_ms() - start;
    weft_inspector_info info = weft_inspector_inspect(r->inspector);
    *paused = info.paused;
    r->ended |= info.quit;
    return steps && !info.quit;
}

void inspect_stop(run *r) {
    if (!r->inspector) return;
    double steps_ms = 0;
    for (size_t i = 0; i < r->report.frame_ms.count; i++)
        steps_ms += ((const double *)r->report.frame_ms.data)[i];
    sample_report_real(&r->sample, "steps_ms", steps_ms);
    sample_report_real(&r->sample, "inspect_ms", r->inspect_ms);
    weft_inspector_destroy(r->inspector);
    r->inspector = NULL;
}
#else
const char *inspect_objection(void) {
    return "this was built without weft-inspect: install libmicrohttpd-dev and libjansson-dev";
}

bool inspect_start(run *r) {
    return r->options.inspect == OPTIONS_UNSET;
}

bool inspect_serve(run *r, bool *paused) {
    (void)r;
    return !*paused;
}

void inspect_stop(run *r) {
    (void)r;
}
#endif
