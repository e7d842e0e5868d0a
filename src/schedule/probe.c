// Running one batch under the profiler's eye, out of the way of the executor's inner loop.
#include "schedule/runner.h"

void wf_probe_entry(wf_runner *runner, uint32_t ordinal) {
    wf_coverage coverage = wf_runner_admit(runner, ordinal);
    if (coverage == WF_NO_ROWS) return;
    uint32_t count = runner->run.query->entries.items[ordinal].count;
    uint32_t rows = coverage == WF_ALL_ROWS ? count : 0;
    for (uint32_t begin, end = 0;
         coverage == WF_SOME_ROWS && wf_mask_next_run(runner->run.mask, count, &begin, &end);)
        rows += end - begin;
    wf_zone zone;
    runner->probe->begin(runner->probe, &zone, WF_IN_BATCH, runner->pass.system);
    wf_runner_cover(runner, ordinal, coverage);
    runner->probe->end(&zone, rows);
}
