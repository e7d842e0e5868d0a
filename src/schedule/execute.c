// Running a phase: which stages stay on the stepping thread, and which become jobs.
//
// The stepping thread goes through the stages in order, by what each cost when it last ran:
//
//   a cheap phase, or one thread      every stage here, with no use of the pool
//   a costly stage                    a job that spreads its items; here if all the rest wait
//   a cheap stage behind a job        a job, so that later stages can start
//   many cheap stages of one wave     one parallel loop over them
//   any other stage                   here
#include "jobs/os/clock.h"
#include "schedule/runner.h"
#include "schedule/schedule.h"

static void run_job(void *stage) {
    wf_stage_run(stage);
}

static void run_cheap_stages(uint32_t begin, uint32_t end, void *first) {
    for (wf_stage *stage = (wf_stage *)first + begin; stage < (wf_stage *)first + end; stage++)
        if (!stage->job.id) wf_stage_run(stage);
}

static void finish(const weft_world *world, wf_stage *stage) {
    if (!stage->job.id) return;
    wf_zone zone;
    wf_zone_begin(world, &zone, WF_IN_WAIT, NULL);
    (void)weft_job_wait(world->pool, stage->job);
    wf_zone_end(world, &zone);
    stage->job = (weft_job){0};
}

static void finish_predecessors(const weft_world *world, wf_stage *stages, const wf_stage *stage) {
    for (uint32_t i = 0; i < stage->after.count; i++) finish(world, &stages[stage->after.items[i]]);
}

static uint64_t cheap_work(const weft_world *world, const wf_stage *first, uint32_t count) {
    uint64_t total = 0;
    for (uint32_t i = 0; i < count; i++)
        if (!wf_worth_spreading(world, &first[i].cost, WF_CHEAP_STAGE_NS))
            total += first[i].cost.ns;
    return total;
}

// A stage becomes a job if it is costly and others could run beside it, or if running it here
// would mean waiting while later ones could start.
static bool submit(const weft_world *world, const wf_stage *stages, wf_stage *stage) {
    if (stage->blocks_the_rest || stage->systems[0]->on_stepping_thread) return false;
    stage->awaited.count = 0;
    for (uint32_t i = 0; i < stage->after.count; i++) {
        weft_job job = stages[stage->after.items[i]].job;
        if (job.id && !weft_job_done(world->pool, job)) WF_VEC_PUSH(&stage->awaited, job);
    }
    if (stage->awaited.count == 0 && !wf_worth_spreading(world, &stage->cost, WF_CHEAP_STAGE_NS))
        return false;
    stage->job =
        weft_job_submit(world->pool, &(weft_job_desc){.run = run_job,
                                                      .user = stage,
                                                      .place = weft_pool_place_(world->pool),
                                                      .after_list = stage->awaited.items,
                                                      .after_count = stage->awaited.count});
    return stage->job.id != 0;
}

static void run_wave(const weft_world *world, wf_stage *stages, wf_stage *first, uint32_t count,
                     uint64_t cheap_ns) {
    for (wf_stage *stage = first; stage < first + count; stage++)
        if (wf_worth_spreading(world, &stage->cost, WF_CHEAP_STAGE_NS))
            submit(world, stages, stage);
    for (wf_stage *stage = first; stage < first + count; stage++)
        if (!stage->job.id) finish_predecessors(world, stages, stage);
    wf_zone zone;
    wf_zone_begin(world, &zone, WF_IN_WAIT, NULL);
    weft_pool_loop_(world->pool, count, 0, wf_useful_threads(cheap_ns), run_cheap_stages, first);
    wf_zone_end(world, &zone);
}

// Returns the phase's work.
static uint64_t run_graph(const weft_world *world, wf_phase *phase) {
    wf_stage *stages = phase->stages.items;
    uint32_t count = phase->stages.count, finished = 0;
    for (uint32_t i = 0; i < count; i++) {
        wf_stage *stage = &stages[i];
        uint32_t wave = stage->wave_end - i;
        assert(!stage->job.id);
        uint64_t cheap_ns = wave > 1 ? cheap_work(world, stage, wave) : 0;
        if (cheap_ns >= WF_COSTLY_WAVE_NS) {
            run_wave(world, stages, stage, wave, cheap_ns);
            i += wave - 1;
        } else if (!submit(world, stages, stage)) {
            while (stage->systems[0]->way == WF_EXCLUSIVE && finished < i)
                finish(world, &stages[finished++]);
            finish_predecessors(world, stages, stage);
            weft_pool_call_(world->pool, run_job, stage);
        }
    }
    uint64_t work = 0;
    for (uint32_t i = 0; i < count; i++) {
        finish(world, &stages[i]);
        work += stages[i].cost.ns == WF_UNKNOWN_COST.ns ? 0 : stages[i].cost.ns;
    }
    return work;
}

static void run_and_note_graph(void *user) {
    wf_phase *phase = user;
    weft_world *world = phase->stages.items[0].world;
    wf_phase_sort_inboxes(world, phase);
    wf_cost_note(world, &phase->cost, run_graph(world, phase));
}

static void run_serially(void *user) {
    const wf_phase *phase = user;
    for (uint32_t i = 0; i < phase->order.count; i++) {
        phase->order.items[i]->spreads = false;
        wf_system_run(phase->stages.items[0].world, phase->order.items[i]);
    }
}

static void run_stages_here(void *user) {
    const wf_phase *phase = user;
    for (uint32_t i = 0; i < phase->stages.count; i++) wf_stage_run_here(&phase->stages.items[i]);
}

// A system that stays on this thread runs under the rules of a job, as it would on any other: it
// has scratch memory, and its waits take on no unrelated work.
static void run_systems(weft_world *world, wf_phase *phase) {
    if (world->mode == WEFT_MODE_SERIAL) {
        weft_pool_call_(world->pool, run_serially, phase);
        return;
    }
    bool alone = world->schedule->threads == 1;
    if (!alone && wf_worth_spreading(world, &phase->cost, wf_cheap_phase_ns(phase->order.count))) {
        // As a group, so that this thread runs no work but the phase's while it waits.
        weft_pool_group_(world->pool, run_and_note_graph, phase);
        return;
    }
    uint64_t start = alone ? 0 : wj_now_ns();
    weft_pool_call_(world->pool, run_stages_here, phase);
    if (!alone) wf_cost_note(world, &phase->cost, wj_now_ns() - start);
}

static void report_errors(const weft_world *world, const wf_phase *phase, wf_scope *scope) {
    for (uint32_t i = 0; i < phase->order.count; i++) {
        wf_system *system = phase->order.items[i];
        if (system->error != WEFT_OK) scope->report(scope, system->error, system->error_text);
        system->error = WEFT_OK;
    }
    world->schedule->failed = false;
}

void wf_phase_run_systems(weft_world *world, wf_phase *phase, uint64_t first_mark,
                          wf_scope *scope) {
    assert(!phase->stale && world->lock == WF_OPEN && *wf_scope_slot() == scope);
    if (phase->order.count == 0) return;
    world->commands->phase_change = first_mark;
    wf_lock_for_systems(world);
    run_systems(world, phase);
    world->lock = WF_OPEN;
    if (world->schedule->failed) report_errors(world, phase, scope);
}

void wf_phase_run(weft_world *world, wf_phase *phase, wf_scope *scope) {
    uint32_t count = phase->order.count;
    if (count == 0) return;
    wf_own_commands *commands = world->commands;
    commands->phase = phase->sources.items;
    commands->phase_systems = count;
    wf_phase_run_systems(world, phase, world->clock.change + 1, scope);
    world->clock.change = commands->phase_change + count;
    wf_phase_find_suspects(world, phase);
    commands->phase_count = count;
    wf_zone zone;
    wf_zone_begin(world, &zone, WF_IN_PLAYBACK, NULL);
    wf_play_all_after(world, scope, phase->turnovers ? wf_acts_play : NULL, phase->turnovers);
    wf_zone_end(world, &zone);
    commands->phase_systems = commands->phase_count = 0;
    if (world->bus->sorted) wf_inboxes_release(world, false);
}
