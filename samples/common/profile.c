// --stats, --trace, --schedule and --dot, on the library's profiler.
#include "run.h"

#include <weft/profile.h>

enum { TRACE_BYTES = 32 << 20 };

static bool write_report(run *r, weft_report which, FILE *out) {
    weft_writer writer = files_writer(out);
    return weft_profile_write(r->sample.world, which, &writer) == WEFT_OK;
}

static bool write_trace(run *r, FILE *out) {
    return write_report(r, WEFT_REPORT_TRACE, out);
}

static bool write_dot(run *r, FILE *out) {
    return write_report(r, WEFT_REPORT_DOT, out);
}

bool profile_start(run *r) {
    const options *o = &r->options;
    weft_profile_desc desc = {.trace_bytes = o->trace ? TRACE_BYTES : 0};
    return !(o->stats || o->trace) || weft_profile_start(r->sample.world, &desc) == WEFT_OK;
}

bool profile_finish(run *r) {
    const options *o = &r->options;
    bool ok = files_write(r, o->trace, write_trace);
    ok &= files_write(r, o->dot, write_dot);
    if (o->schedule) ok &= write_report(r, WEFT_REPORT_SCHEDULE, report_stream(r));
    if (o->schedule && o->stats) fputc('\n', report_stream(r));
    if (o->stats) ok &= write_report(r, WEFT_REPORT_STATS, report_stream(r));
    if (o->schedule || o->stats) fputc('\n', report_stream(r));
    return ok;
}
