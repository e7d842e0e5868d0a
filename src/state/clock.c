// Setting a world's clock.
#include "schedule/schedule.h"
#include "state/file/save.h"
#include "state/journal/journal.h"

#include <math.h>
#include <weft/step.h>

// A system's time since its last run stays what it was, as far as the new clock goes back.
static void shift_systems(const weft_world *world, const wf_clock *before) {
    const wf_registry *systems = &world->schedule->systems;
    for (uint32_t i = 0; i < systems->count; i++) {
        wf_system *system = systems->items[i].object;
        double then = system->phase->fixed ? (double)before->tick : before->time;
        system->ran_at = fmax(wf_system_clock(world, system) - (then - system->ran_at), 0);
    }
}

weft_status weft_clock_set(weft_world *world, const weft_clock_desc *desc) {
    WF_TRY(wf_enter(world, WF_NEED_IDLE, __func__));
    WF_TRY(wf_require(world, desc, __func__, "desc"));
    if ((desc->step | desc->tick) >> 62)
        return wf_fail(world, WEFT_ERROR_LIMIT, "%s: the step and the tick must be below 2^62",
                       __func__);
    if (!isfinite(desc->time) || desc->time < 0 || !(desc->alpha >= 0 && desc->alpha < 1))
        return wf_fail(world, WEFT_ERROR_ARGUMENT,
                       "%s: the time must be finite and not negative, and alpha from 0 to below 1",
                       __func__);
    if (world->recorder) WF_TRY(wf_check_state(world, __func__));
    wf_clock before = world->clock;
    world->clock.step = world->schedule->furthest_step = desc->step;
    world->clock.tick = desc->tick;
    world->clock.time = fabs(desc->time); // which makes a negative zero hash as zero
    world->clock.banked = fabs((double)desc->alpha) * world->schedule->fixed_dt;
    shift_systems(world, &before);
    return wf_journal_state(world);
}
