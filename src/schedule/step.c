// A step: time, messages from outside, and the phases in order.
#include "jobs/fpenv.h"
#include "message/recorder.h"
#include "schedule/schedule.h"

#include <float.h>
#include <math.h>
#include <weft/step.h>

// A dt that is a multiple of the fixed one but for rounding counts as that multiple.
static const double TICK_TOLERANCE = 1e-5;

// Displays run at up to four times the usual tick rate.
enum { MOST_SNAPPED_FRAMES_PER_TICK = 4 };

// A journal records the dt that this returns, so a replay does not depend on the option.
static float snap_to_tick(const wf_schedule *schedule, float dt) {
    if (schedule->snap_seconds == 0 || dt == 0) return dt;
    wj_fpenv host = wj_fpenv_enter();
    double tick = schedule->fixed_dt,
           frames = WF_MIN(round(tick / dt), MOST_SNAPPED_FRAMES_PER_TICK);
    double nearest = dt >= tick ? round(dt / tick) * tick : tick / frames;
    // Volatile, so that it is rounded before the host's environment is back.
    volatile float snapped =
        fabs(nearest - dt) <= schedule->snap_seconds && nearest <= FLT_MAX ? (float)nearest : dt;
    wj_fpenv_leave(host);
    return snapped;
}

// A world with no system in a fixed phase loses nothing by them.
static void tell_of_dropped_ticks(const weft_world *world, float dt, double due) {
    wf_schedule *schedule = world->schedule;
    for (uint32_t i = 0; i < schedule->phase_count; i++)
        schedule->told_of_dropped_ticks |=
            schedule->phases[i]->fixed && schedule->phases[i]->order.count > 0;
    if (schedule->told_of_dropped_ticks)
        wf_warn(world, WEFT_ERROR_LIMIT,
                "a step of %g s had %g ticks due and ran max_ticks, %u, so the fixed phases fall "
                "behind: later drops are only counted, in weft_world_info.dropped_ticks",
                (double)dt, due, schedule->max_ticks);
}

static double ticks_due(const weft_world *world, float dt) {
    return floor((world->clock.banked + dt) / world->schedule->fixed_dt + TICK_TOLERANCE);
}

static uint32_t take_due_ticks(weft_world *world, float dt) {
    wf_clock *clock = &world->clock;
    double due = ticks_due(world, dt);
    clock->banked += dt;
    double left = clock->banked - due * world->schedule->fixed_dt;
    clock->banked = left > 0 && left < world->schedule->fixed_dt ? left : 0;
    if (due <= world->schedule->max_ticks) return (uint32_t)due;
    if (!world->schedule->told_of_dropped_ticks) tell_of_dropped_ticks(world, dt, due);
    clock->dropped_ticks += (uint64_t)WF_MIN(due - world->schedule->max_ticks, (double)UINT32_MAX);
    return world->schedule->max_ticks;
}

static void run_phases(weft_world *world, const wf_step *step, uint32_t begin, uint32_t end,
                       wf_scope *scope) {
    wf_schedule *schedule = world->schedule;
    const wf_clock *clock = &world->clock;
    for (uint32_t i = begin; i < end; i++) {
        wf_phase *phase = schedule->phases[i];
        if (!(step->phases >> i & 1) || phase->order.count == 0) continue;
        schedule->batch = (weft_batch){
            .dt = phase->fixed ? world->schedule->fixed_dt : step->dt,
            .world = world,
            .pool = world->pool,
            .step = clock->step,
            .tick = clock->tick,
            .time = phase->fixed ? (double)clock->tick * world->schedule->fixed_dt : clock->time,
            .resimulating = world->resimulating,
        };
        wf_zone zone;
        wf_zone_begin(world, &zone, WF_IN_PHASE, phase);
        wf_phase_run(world, phase, scope);
        wf_zone_end(world, &zone);
    }
}

static void deliver_arrivals(weft_world *world) {
    wf_bus_begin_step(world);
    (void)wf_finish_change(world, WEFT_OK);
    for (uint32_t i = 0; i < WF_TICK_INPUTS; i++) {
        wf_message message;
        for (size_t at = 0; wf_message_list_next(&world->bus->arrived[i], &at, &message);)
            (void)wf_finish_change(world, wf_bus_accept(world, &message, false));
    }
}

// `*at` is the place of the first in the list that has yet to be delivered.
static void deliver_tick_inputs(weft_world *world, size_t *at) {
    const wf_message_list *inputs = &world->bus->arrived[WF_TICK_INPUTS];
    wf_zone zone;
    wf_zone_begin(world, &zone, WF_IN_DELIVERY, NULL);
    wf_message message;
    for (size_t next = *at;
         wf_message_list_next(inputs, &next, &message) && message.step <= world->clock.tick;
         *at = next) {
        message.step = 0;
        (void)wf_finish_change(world, wf_bus_accept(world, &message, false));
    }
    wf_zone_end(world, &zone);
}

static void advance(weft_world *world, const wf_step *step, wf_scope *scope) {
    const wf_schedule *schedule = world->schedule;
    wf_clock *clock = &world->clock;
    wf_zone zone;
    wf_zone_begin(world, &zone, WF_IN_DELIVERY, NULL);
    if (wf_commands_pending(world)) wf_play_all(world, scope);
    clock->step++;
    clock->time += step->dt;
    world->resimulating = clock->step <= world->schedule->furthest_step;
    world->schedule->furthest_step = WF_MAX(world->schedule->furthest_step, clock->step);
    uint32_t ticks = step->single_tick ? 1 : take_due_ticks(world, step->dt);
    deliver_arrivals(world);
    wf_zone_end(world, &zone);

    uint32_t first_fixed = 0;
    while (!schedule->phases[first_fixed]->fixed) first_fixed++;
    uint32_t end_fixed = first_fixed;
    while (end_fixed < schedule->phase_count && schedule->phases[end_fixed]->fixed) end_fixed++;
    run_phases(world, step, 0, first_fixed, scope);
    for (size_t input = 0; ticks > 0; ticks--) {
        clock->tick++;
        if (input < world->bus->arrived[WF_TICK_INPUTS].used) deliver_tick_inputs(world, &input);
        run_phases(world, step, first_fixed, end_fixed, scope);
    }
    run_phases(world, step, end_fixed, schedule->step_phase_count, scope);

    wf_bus_end_step(world);
    world->epoch++;
}

static weft_status collect_arrivals(weft_world *world, const wf_step *step) {
    uint32_t ticks = 1;
    if (!step->single_tick && world->bus->channels.count > 0) {
        wj_fpenv host = wj_fpenv_enter();
        // Volatile, so that it is worked out before the host's environment is back.
        volatile double due = ticks_due(world, step->dt);
        wj_fpenv_leave(host);
        ticks = (uint32_t)WF_MIN(due, world->schedule->max_ticks);
    }
    return wf_incoming_collect(world, ticks);
}

weft_status wf_step_run(weft_world *world, const wf_step *step) {
    wf_schedule *schedule = world->schedule;
    // Nothing has changed yet, so these failures leave the step wholly undone.
    for (uint32_t i = 0; i < schedule->step_phase_count; i++)
        if (schedule->phases[i]->stale) WF_TRY(wf_phase_compile(world, schedule->phases[i]));
    if (!step->replayed) WF_TRY(collect_arrivals(world, step));
    schedule->threads = weft_pool_threads(world->pool);
    wf_throwaway_free(&world->queries->throwaway);

    wj_fpenv host = wj_fpenv_enter();
    wf_tally tally;
    wf_tally_begin(world, &tally);
    world->stepping = true;
    wf_zone zone;
    wf_zone_begin(world, &zone, WF_IN_STEP, NULL);
    advance(world, step, &tally.scope);
    wf_zone_end(world, &zone);
    world->stepping = false;
    wj_fpenv_leave(host);
    weft_status status = wf_tally_end(&tally);
    return world->recorder ? world->recorder->stepped(world, step, status) : status;
}

weft_status weft_step(weft_world *world, float dt) {
    WF_TRY(wf_enter(world, WF_NEED_IDLE, __func__));
    if (!isfinite(dt) || dt < 0)
        return wf_fail(world, WEFT_ERROR_ARGUMENT,
                       "weft_step: dt is %g, but must be finite and not negative", (double)dt);
    return wf_step_run(world, &(wf_step){snap_to_tick(world->schedule, dt), false, UINT64_MAX});
}

weft_status weft_tick(weft_world *world, const weft_tick_desc *desc) {
    WF_TRY(wf_enter(world, WF_NEED_IDLE, __func__));
    WF_TRY(wf_require(world, desc, __func__, "desc"));
    if (desc->phase_count > 0) WF_TRY(wf_require(world, desc->phase_list, __func__, "phase_list"));
    if (desc->phase_count > WEFT_MAX_PHASES)
        return wf_fail(world, WEFT_ERROR_LIMIT, "weft_tick: %u phases are over the limit of %d",
                       desc->phase_count, WEFT_MAX_PHASES);
    wf_step step = {world->schedule->fixed_dt, true, 0};
    for (uint32_t i = 0; i < (desc->phase_list ? desc->phase_count : WEFT_INLINE); i++) {
        uint32_t place;
        if (!desc->phase_list && !desc->phases[i].id) continue;
        WF_TRY(wf_phase_place(world, desc->phase_list ? desc->phase_list[i] : desc->phases[i],
                              __func__, &place));
        if (world->schedule->phases[place]->view)
            return wf_fail(world, WEFT_ERROR_ARGUMENT,
                           "weft_tick: phase \"%s\" is a view: run it with weft_view_run",
                           world->schedule->phases[place]->name);
        step.phases |= 1ULL << place;
    }
    bool chosen = step.phases != 0;
    for (uint32_t i = 0; !chosen && i < world->schedule->phase_count; i++)
        step.phases |= (uint64_t)world->schedule->phases[i]->fixed << i;
    for (uint32_t i = 0; i < desc->count; i++) WF_TRY(wf_step_run(world, &step));
    return WEFT_OK;
}
