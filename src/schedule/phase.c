// The list of phases, and the schedule's own lifetime.
#include "schedule/schedule.h"

enum { BUILT_IN_PHASES = 4, DEFAULT_MAX_TICKS = 8 };
static const float DEFAULT_FIXED_DT = 1.0F / 60;

static wf_phase *insert_phase(weft_world *world, uint32_t at, const char *name, bool fixed) {
    wf_schedule *schedule = world->schedule;
    wf_phase *phase = wf_alloc(&world->allocator, sizeof *phase);
    if (phase) phase->name = wf_text_copy(&world->allocator, name);
    if (!phase || !phase->name) {
        wf_free(&world->allocator, phase, sizeof *phase);
        wf_no_memory(world, "adding a phase");
        return NULL;
    }
    uint32_t serial = ++schedule->phase_count;
    phase->id = serial <= BUILT_IN_PHASES ? serial : world->tag | serial;
    phase->fixed = fixed;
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
    for (uint32_t i = 0; i < BUILT_IN_PHASES; i++)
        if (!insert_phase(world, i, names[i], i + 1 == WEFT_PHASE_FIXED.id))
            return WEFT_ERROR_MEMORY;
    return WEFT_OK;
}

void wf_schedule_stop(weft_world *world) {
    const wf_registry *systems = &world->schedule->systems;
    for (uint32_t i = systems->count; i-- > 0;) {
        wf_system *system = systems->items[i].object;
        if (!system->enabled) continue;
        wf_system_switch(world, system, false);
        wf_system_notify(world, system, WF_OPEN);
    }
}

void wf_schedule_release(weft_world *world) {
    const wf_registry *systems = &world->schedule->systems;
    for (uint32_t i = systems->count; i-- > 0;) {
        const wf_system *system = systems->items[i].object;
        if (system->release) system->release(system->user);
    }
}

void wf_schedule_shrink(weft_world *world) {
    const wf_schedule *schedule = world->schedule;
    for (uint32_t i = 0; i < schedule->systems.count; i++) {
        wf_system *system = schedule->systems.items[i].object;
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
    for (uint32_t i = schedule->systems.count; i-- > 0;)
        wf_system_free(world, schedule->systems.items[i].object);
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
    *at = schedule->phase_count;
    if (desc->before.id || desc->after.id) {
        WF_TRY(wf_phase_place(world, desc->after.id ? desc->after : desc->before, desc->name, at));
        *at += desc->after.id != 0;
    } else {
        while (desc->fixed && !schedule->phases[*at - 1]->fixed) (*at)--;
    }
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
                                        (other->fixed || !desc->fixed);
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
        if (known->fixed == desc->fixed) {
            warn_of_other_place(world, desc, i);
            return (weft_phase){known->id};
        }
        wf_fail(world, WEFT_ERROR_ARGUMENT, "there is already a phase \"%s\", which is%s fixed",
                desc->name, known->fixed ? "" : " not");
        return (weft_phase){0};
    }
    uint32_t at = 0;
    const wf_phase *phase =
        choose_place(world, desc, &at) ? NULL : insert_phase(world, at, desc->name, desc->fixed);
    return (weft_phase){phase ? phase->id : 0};
}
