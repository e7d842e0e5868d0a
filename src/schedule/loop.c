// One loop over batches: on this thread, or spread over as many threads as its cost can use.
#include "jobs/os/clock.h"
#include "schedule/runner.h"

// A range of this much work makes the cost of handing it out small.
enum { RANGE_NS = 4000 };

void wf_probe_entry(wf_runner *runner, uint32_t ordinal) {
    wf_coverage coverage = wf_runner_admit(runner, ordinal);
    if (coverage == WF_NO_ROWS) return;
    uint32_t count = runner->run.entry.count;
    uint32_t rows = coverage == WF_ALL_ROWS ? count : 0;
    for (uint32_t begin, end = 0;
         coverage == WF_SOME_ROWS && wf_mask_next_run(runner->run.mask, count, &begin, &end);)
        rows += end - begin;
    wf_zone zone;
    runner->probe->begin(runner->probe, &zone, WF_IN_BATCH, runner->pass.system);
    wf_runner_cover(runner, coverage);
    runner->probe->end(&zone, rows);
}

void wf_batches_loop(const wf_batches *batches, uint32_t count, weft_range_fn *run, void *user) {
    const weft_world *world = batches->world;
    const wf_cost *cost = batches->spread_cost;
    assert(batches->shareable || !cost);
    if (count == 1 || !batches->shareable || (!cost && !world->probe)) {
        run(0, count, user);
    } else if (world->probe) {
        world->probe->loop(world->probe, count, 0, cost ? wf_cost_threads(world, cost) : 1, run,
                           user);
    } else {
        uint64_t grain = (uint64_t)batches->count * RANGE_NS / WF_MAX(cost->ns, WF_CHEAP_STAGE_NS);
        if (grain == 0 || world->mode == WEFT_MODE_EAGER) grain = 1;
        weft_pool_loop_(world->pool, count, (uint32_t)grain, wf_cost_threads(world, cost), run,
                        user);
    }
}

static void run_all(const wf_batches *batches) {
    uint32_t round_length = UINT32_MAX;
    for (uint32_t s = 0; s < batches->system_count; s++) {
        const wf_system *system = batches->systems[s];
        if (system->due && system->round_length)
            round_length = WF_MIN(round_length, system->round_length);
    }
    if (round_length == UINT32_MAX)
        wf_batches_loop(batches, batches->count, batches->run, batches->user);
    else
        wf_batches_run_in_rounds(batches, round_length);
}

/// The thread that spreads a loop times its own share, which no waking or waiting is part of.
typedef struct own_share {
    const wf_batches *batches;
    wf_scope **owner; // tells that thread from the others
    _Alignas(WF_LINE) uint64_t ns;
    uint32_t items;
} own_share;

static void run_and_time(uint32_t begin, uint32_t end, void *user) {
    own_share *share = user;
    bool timed = wf_scope_slot() == share->owner;
    uint64_t start = timed ? wj_now_ns() : 0;
    share->batches->run(begin, end, share->batches->user);
    if (!timed) return;
    share->ns += wj_now_ns() - start;
    share->items += end - begin;
}

void wf_batches_run(const wf_batches *batches) {
    if (batches->count == 0) return;
    if (!batches->spread_cost) {
        run_all(batches);
        return;
    }
    own_share share = {batches, wf_scope_slot()};
    wf_batches timed = *batches;
    timed.run = run_and_time;
    timed.user = &share;
    run_all(&timed);
    if (share.items > 0)
        wf_cost_note(batches->world, batches->spread_cost, share.ns * batches->count / share.items);
}
