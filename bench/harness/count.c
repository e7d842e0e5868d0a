// Runs a case once for callgrind, which is started with --instr-atstart=no and so skips the setup.
#include "internal.h"

#include <inttypes.h>
#include <string.h>

#if __has_include(<valgrind/callgrind.h>)
#include <valgrind/callgrind.h>
#else
#define RUNNING_ON_VALGRIND 0
#define CALLGRIND_START_INSTRUMENTATION
#define CALLGRIND_STOP_INSTRUMENTATION
#define CALLGRIND_DUMP_STATS_AT(label)
#endif

static bool count_trial(const bench_suite *suite, const bench_case *spec, const char *subject,
                        const bench_trial *trial) {
    void *state = trial->setup(spec);
    if (!state) {
        fprintf(stderr, "%s: %s failed\n", spec->name, subject);
        return false;
    }
    if (trial->prepare) trial->prepare(state);
    trial->run(state); // which takes the memory that later runs reuse
    if (trial->prepare) trial->prepare(state);
    CALLGRIND_START_INSTRUMENTATION;
    trial->run(state);
    CALLGRIND_DUMP_STATS_AT(spec->name);
    CALLGRIND_STOP_INSTRUMENTATION;
    fprintf(suite->out,
            "{\"case\":\"%s\",\"subject\":\"%s\",\"n\":%" PRIu64 ",\"threads\":%" PRIu32
            ",\"checksum\":\"%016" PRIx64 "\"}\n",
            spec->name, subject, spec->n, spec->threads, trial->checksum(state));
    trial->teardown(state);
    return true;
}

bool bench_count(const bench_suite *suite, const bench_case *spec) {
    if (!RUNNING_ON_VALGRIND) {
        fprintf(stderr, "%s: --instructions needs callgrind; use ./dev compare --instructions\n",
                spec->name);
        return false;
    }
    bool sound = true;
    for (const bench_subject *s = suite->subjects; s < suite->subjects + suite->subject_count; s++)
        for (size_t t = 0; t < s->trial_count; t++)
            if (strcmp(s->trials[t].name, spec->name) == 0)
                sound &= count_trial(suite, spec, s->name, &s->trials[t]);
    return sound;
}
