// The list of phases, and the schedule's own lifetime.
#include "schedule/view.h"

enum { BUILT_IN_PHASES = 4, DEFAULT_MAX_TICKS = 8 };
// The handles of views differ from those of other systems, though they have their own registry.
static const uint32_t FIRST_VIEW_SERIAL = 1U << 31;
static const float DEFAULT_FIXED_DT = 1.0F / 60;

static wf_phase *insert_phase(weft_world *world, uint32_t at, const weft_phase_desc *desc) {
    wf_schedule *schedule = world->schedule;
    wf_phase *phase = wf_alloc(&world->allocator, sizeof *phase);
    if (phase) phase->name = wf_text_copy(&world->allocator, desc->name);
    if (!phase || !phase->name) {
        wf_free(&world->allocator, phase, sizeof *phase);
        wf_no_memory(world, "adding a phase");
        return NULL;
    }
    uint32_t serial = ++schedule->phase_count;
    phase->id = serial <= BUILT_IN_PHASES ? serial : world->tag | serial;
    phase->fixed = desc->fixed;
    phase->view = desc->view;
    schedule->step_phase_count += !desc->view;
    phase->ring = (wf_ring){&phase->ring, &phase->ring};
    for (uint32_t i = serial - 1; i > at; i--) schedule->phases[i] = schedule->phases[i - 1];
    return schedule->phases[at] = phase;
}

weft_status wf_schedule_init(weft_world *world, const weft_world_desc *desc) {
    static const char *const names[BUILT_IN_PHASES] = {"early", "fixed", "update", "late"};
    world->schedule = wf_alloc(&world->allocator, sizeof *world->schedule);
    if (!world->schedule) return wf_no_memory(world, "creating a world");
    world->schedule->fixed_dt = desc->fixed_dt > 0 ? desc->fixed_dt : DEFAULT_FIXED_DT;
    world->schedule->snap_seconds = desc->snap_seconds;
    world->schedule->max_ticks = desc->max_ticks ? desc->max_ticks : DEFAULT_MAX_TICKS;
    world->schedule->views.last_serial = FIRST_VIEW_SERIAL;
    for (uint32_t i = 0; i < BUILT_IN_PHASES; i++) {
        weft_phase_desc phase = {names[i], .fixed = i + 1 == WEFT_PHASE_FIXED.id};
        if (!insert_phase(world, i, &phase)) return WEFT_ERROR_MEMORY;
    }
    return WEFT_OK;
}

static uint32_t system_count(const wf_schedule *schedule) {
    return schedule->systems.count + schedule->views.count;
}

// The views come last.
static wf_system *system_at(const wf_schedule *schedule, uint32_t index) {
    uint32_t others = schedule->systems.count;
    return index < others ? schedule->systems.items[index].object
                          : schedule->views.items[index - others].object;
}

void wf_schedule_stop(weft_world *world) {
    for (uint32_t i = system_count(world->schedule); i-- > 0;) {
        wf_system *system = system_at(world->schedule, i);
        if (!system->enabled) continue;
        wf_system_switch(world, system, false);
        wf_system_notify(world, system, WF_OPEN);
    }
}

void wf_schedule_release(weft_world *world) {
    for (uint32_t i = system_count(world->schedule); i-- > 0;) {
        const wf_system *system = system_at(world->schedule, i);
        if (system->release) system->release(system->user);
    }
}

void wf_schedule_shrink(weft_world *world) {
    const wf_schedule *schedule = world->schedule;
    for (uint32_t i = 0; i < system_count(schedule); i++) {
        wf_system *system = system_at(schedule, i);
        if (system->viewer) wf_viewer_shrink(world, system->viewer);
        wf_query_forget(world, &system->query);
        wf_acts_shrink(world, system->query.acts);
        wf_source_free(world, &system->source);
        WF_VEC_FREE(&world->allocator, &system->passed);
        WF_VEC_FREE(&world->allocator, &system->pass_costs);
    }
    for (uint32_t i = 0; i < schedule->phase_count; i++) {
        wf_phase_free_stages(world, schedule->phases[i]);
        schedule->phases[i]->stale = true;
    }
    wf_turnover_plan_free(world, &world->schedule->turnover_plan);
}

void wf_schedule_free(weft_world *world) {
    wf_schedule *schedule = world->schedule;
    if (!schedule) return;
    if (schedule->profiler) schedule->profiler->release(schedule->profiler);
    for (uint32_t i = system_count(schedule); i-- > 0;)
        wf_system_free(world, system_at(schedule, i));
    for (uint32_t i = 0; i < schedule->phase_count; i++) {
        wf_phase *phase = schedule->phases[i];
        wf_phase_free_stages(world, phase);
        WF_VEC_FREE(&world->allocator, &phase->systems);
        WF_VEC_FREE(&world->allocator, &phase->order);
        WF_VEC_FREE(&world->allocator, &phase->sources);
        wf_text_free(&world->allocator, phase->name);
        wf_free(&world->allocator, phase, sizeof *phase);
    }
    wf_turnover_plan_free(world, &schedule->turnover_plan);
    WF_VEC_FREE(&world->allocator, &schedule->systems);
    WF_VEC_FREE(&world->allocator, &schedule->views);
    wf_map_free(&world->allocator, &schedule->system_names);
    wf_free(&world->allocator, schedule, sizeof *schedule);
}

weft_status wf_phase_place(const weft_world *world, weft_phase handle, const char *call,
                           uint32_t *place) {
    for (*place = 0; *place < world->schedule->phase_count; (*place)++)
        if (world->schedule->phases[*place]->id == handle.id) return WEFT_OK;
    wf_stale_handle(world, call, "phase");
    return WEFT_ERROR_HANDLE;
}

wf_phase *wf_phase_get(const weft_world *world, weft_phase handle, const char *call) {
    uint32_t place;
    if (wf_phase_place(world, handle.id ? handle : WEFT_PHASE_UPDATE, call, &place)) return NULL;
    return world->schedule->phases[place];
}

static weft_status choose_place(const weft_world *world, const weft_phase_desc *desc,
                                uint32_t *at) {
    const wf_schedule *schedule = world->schedule;
    if (desc->before.id && desc->after.id)
        return wf_fail(world, WEFT_ERROR_ARGUMENT,
                       "phase \"%s\" may have before or after, not both", desc->name);
    if (desc->view && desc->fixed)
        return wf_fail(world, WEFT_ERROR_ARGUMENT, "phase \"%s\" may be fixed or a view, not both",
                       desc->name);
    *at = desc->view ? schedule->phase_count : schedule->step_phase_count;
    if (desc->before.id || desc->after.id) {
        WF_TRY(wf_phase_place(world, desc->after.id ? desc->after : desc->before, desc->name, at));
        *at += desc->after.id != 0;
    } else {
        while (desc->fixed && !schedule->phases[*at - 1]->fixed) (*at)--;
    }
    if (desc->view ? *at < schedule->step_phase_count : *at > schedule->step_phase_count)
        return wf_fail(world, WEFT_ERROR_ARGUMENT,
                       "phase \"%s\" would put a view phase before a phase of the step",
                       desc->name);
    int fixed_neighbours = (*at > 0 && schedule->phases[*at - 1]->fixed) +
                           (*at < schedule->phase_count && schedule->phases[*at]->fixed);
    if (fixed_neighbours == (desc->fixed ? 0 : 2))
        return wf_fail(world, WEFT_ERROR_ARGUMENT,
                       "phase \"%s\" would part the fixed phases, which must stand together",
                       desc->name);
    if (schedule->phase_count == WEFT_MAX_PHASES)
        return wf_fail(world, WEFT_ERROR_LIMIT, "phase \"%s\" is one more than the limit of %d",
                       desc->name, WEFT_MAX_PHASES);
    return WEFT_OK;
}

// A phase that is added again stays where it is, so say so if that is not where it was asked for.
static void warn_of_other_place(const weft_world *world, const weft_phase_desc *desc, uint32_t at) {
    const wf_schedule *schedule = world->schedule;
    bool built_in = schedule->phases[at]->id <= BUILT_IN_PHASES;
    bool placed = desc->before.id || desc->after.id;
    for (uint32_t i = 0; i < schedule->phase_count; i++) {
        const wf_phase *other = schedule->phases[i];
        // With no place given, a new phase would follow those that the program has added.
        bool asked_after = placed ? other->id == desc->after.id
                                  : built_in && other->id > BUILT_IN_PHASES && i > at &&
                                        !other->view && (other->fixed || !desc->fixed);
        bool asked_before = other->id == desc->before.id;
        if (!(asked_after && i >= at) && !(asked_before && i <= at)) continue;
        wf_warn(world, WEFT_ERROR_ARGUMENT,
                "there is already a%s phase \"%s\", which does not run %s \"%s\" and stays where "
                "it is: give the new phase another name",
                built_in ? " built-in" : "", desc->name,
                asked_after && i >= at ? "after" : "before", other->name);
        return;
    }
}

weft_phase weft_phase_add(weft_world *world, const weft_phase_desc *desc) {
    if (wf_enter(world, WF_NEED_IDLE, __func__) || wf_require(world, desc, __func__, "desc") ||
        wf_check_name(world, desc->name, "phase"))
        return (weft_phase){0};
    for (uint32_t i = 0; i < world->schedule->phase_count; i++) {
        const wf_phase *known = world->schedule->phases[i];
        if (strcmp(known->name, desc->name) != 0) continue;
        if (known->fixed == desc->fixed && known->view == desc->view) {
            warn_of_other_place(world, desc, i);
            return (weft_phase){known->id};
        }
        wf_fail(world, WEFT_ERROR_ARGUMENT, "there is already a phase \"%s\", which is%s %s",
                desc->name, (known->view == desc->view ? known->fixed : known->view) ? "" : " not",
                known->view == desc->view ? "fixed" : "a view");
        return (weft_phase){0};
    }
    uint32_t at = 0;
    const wf_phase *phase = choose_place(world, desc, &at) ? NULL : insert_phase(world, at, desc);
    return (weft_phase){phase ? phase->id : 0};
}
