// Grouping a phase's systems into stages, and ordering those for the executor.
#include "schedule/schedule.h"

#include <stdlib.h>

void wf_phase_free_stages(const weft_world *world, wf_phase *phase) {
    for (uint32_t i = 0; i < phase->stages.count; i++) {
        wf_stage *stage = &phase->stages.items[i];
        WF_VEC_FREE(&world->allocator, &stage->after);
        wf_matches_free(world, &stage->items);
        WF_VEC_FREE(&world->allocator, &stage->awaited);
    }
    WF_VEC_FREE(&world->allocator, &phase->stages);
}

// A view's filter looks at every chunk before it runs, and again after.
static bool can_share(const wf_system *system) {
    return system->way == WF_EACH && !system->on_stepping_thread &&
           system->query.matches.batch_rows == 0 && !(system->viewer && system->query.changed);
}

// A system joins the last stage that it depends on, if it needs only its own rows from there.
// Stages before `floor` are behind an exclusive system.
static uint32_t choose_stage(const wf_phase *phase, const wf_system *system, uint32_t floor) {
    uint32_t fresh = phase->stages.count, last = 0;
    bool own_rows = false;
    for (uint32_t i = 0; i < system->dependencies.count; i++) {
        const wf_dependency *dependency = &system->dependencies.items[i];
        if (i == 0 || dependency->from->stage > last) own_rows = true;
        last = WF_MAX(last, dependency->from->stage);
        if (dependency->from->stage == last) own_rows &= dependency->own_rows;
    }
    if (!own_rows || last < floor || !can_share(system)) return fresh;
    const wf_stage *stage = &phase->stages.items[last];
    bool fits = stage->system_count < WF_STAGE_SYSTEMS &&
                stage->term_count + system->query.term_count <= WF_STAGE_TERMS;
    return fits && can_share(stage->systems[0]) ? last : fresh;
}

static void group_systems(weft_world *world, wf_phase *phase) {
    uint32_t floor = 0;
    for (uint32_t i = 0; i < phase->order.count; i++) {
        wf_system *system = phase->order.items[i];
        system->stage = choose_stage(phase, system, floor);
        if (system->stage == phase->stages.count)
            WF_VEC_PUSH(&phase->stages, (wf_stage){.world = world, .cost = WF_UNKNOWN_COST});
        wf_stage *stage = &phase->stages.items[system->stage];
        assert(stage->system_count < WF_STAGE_SYSTEMS);
        stage->systems[stage->system_count++] = system;
        stage->term_count += system->query.term_count;
        if (system->way == WF_EXCLUSIVE) floor = phase->stages.count;
        WF_VEC_PUSH(&phase->sources, &system->source);
    }
}

static int by_rank(const void *a, const void *b) {
    const wf_stage *x = a, *y = b;
    return (x->rank > y->rank) - (x->rank < y->rank);
}

// The stepping thread starts stages in order, and starts none while it runs one that must be on it.
// So stages are sorted by level. One for the stepping thread gets an odd level, and whatever does
// not depend on it gets a lower, even one, and is started first:
//
//   level 0    physics   sound        become jobs
//   level 1    draw                   on the stepping thread, while they run
//   level 2    present                depends on draw
static void order_stages(wf_phase *phase) {
    uint64_t floor = 0, last_odd = 0, highest = 0;
    for (uint32_t i = 0; i < phase->stages.count; i++) {
        wf_stage *stage = &phase->stages.items[i];
        const wf_system *first = stage->systems[0];
        uint64_t level = first->way == WF_EXCLUSIVE ? highest : floor;
        for (uint32_t s = 0; s < stage->system_count; s++)
            for (uint32_t k = 0; k < stage->systems[s]->dependencies.count; k++) {
                uint32_t from = stage->systems[s]->dependencies.items[k].from->stage;
                level = WF_MAX(level, phase->stages.items[from].rank >> 32);
            }
        if (first->on_stepping_thread)
            level = last_odd = WF_MAX(level, last_odd) | 1;
        else
            level += level & 1;
        if (first->way == WF_EXCLUSIVE) floor = level + 1;
        highest = WF_MAX(highest, level);
        stage->rank = level << 32 | i;
    }
    qsort(phase->stages.items, phase->stages.count, sizeof(wf_stage), by_rank);
    for (uint32_t i = 0; i < phase->stages.count; i++)
        for (uint32_t s = 0; s < phase->stages.items[i].system_count; s++)
            phase->stages.items[i].systems[s]->stage = i;
}

static bool link_stage(const weft_world *world, wf_phase *phase, uint32_t index) {
    wf_stage *stage = &phase->stages.items[index];
    for (uint32_t s = 0; s < stage->system_count; s++)
        for (uint32_t k = 0; k < stage->systems[s]->dependencies.count; k++) {
            uint32_t from = stage->systems[s]->dependencies.items[k].from->stage;
            assert(from <= index);
            if (from == index || phase->stages.items[from].mark == index) continue;
            phase->stages.items[from].mark = index;
            if (!WF_VEC_ADD(&world->allocator, &stage->after, from)) return false;
        }
    return WF_VEC_RESERVE(&world->allocator, &stage->awaited, stage->after.count);
}

// One more than the last stage that this one waits for.
static uint32_t ready_at(const wf_stage *stage) {
    uint32_t ready = 0;
    for (uint32_t i = 0; i < stage->after.count; i++)
        ready = WF_MAX(ready, stage->after.items[i] + 1);
    return ready;
}

static void find_waves(wf_phase *phase) {
    wf_stage *stages = phase->stages.items;
    uint32_t count = phase->stages.count, earliest = count;
    for (uint32_t i = count; i-- > 0;) {
        stages[i].blocks_the_rest = earliest > i;
        earliest =
            stages[i].systems[0]->way == WF_EXCLUSIVE ? i : WF_MIN(earliest, ready_at(&stages[i]));
        stages[i].wave_end = i + 1;
    }
    for (uint32_t first = 0; first < count; first = stages[first].wave_end) {
        uint32_t *end = &stages[first].wave_end;
        while (*end < count && !stages[first].systems[0]->on_stepping_thread &&
               !stages[*end].systems[0]->on_stepping_thread && ready_at(&stages[*end]) <= first)
            (*end)++;
    }
}

static void list_turnovers(const weft_world *world, wf_phase *phase) {
    bool exclusive_follows = false;
    phase->turnovers = NULL;
    for (uint32_t i = phase->order.count; i-- > 0;) {
        wf_acts *acts = phase->order.items[i]->query.acts;
        exclusive_follows |= phase->order.items[i]->way == WF_EXCLUSIVE;
        if (!acts || !acts->turns_over) continue;
        acts->rows_may_move = exclusive_follows;
        acts->plan = &world->schedule->turnover_plan;
        acts->next = phase->turnovers;
        phase->turnovers = acts;
    }
}

weft_status wf_phase_compile(weft_world *world, wf_phase *phase) {
    if (!phase->stale) return WEFT_OK;
    wf_phase_free_stages(world, phase);
    phase->sources.count = 0;
    WF_TRY(wf_phase_sort(world, phase));
    uint32_t count = phase->order.count;
    bool compiled = wf_phase_connect(world, phase) &&
                    WF_VEC_RESERVE(&world->allocator, &phase->stages, count) &&
                    WF_VEC_RESERVE(&world->allocator, &phase->sources, count);
    if (compiled && count > 0) {
        group_systems(world, phase);
        order_stages(phase);
    }
    for (uint32_t i = 0; compiled && i < phase->stages.count; i++)
        compiled = link_stage(world, phase, i);
    if (!compiled) return wf_no_memory(world, "scheduling systems");
    find_waves(phase);
    list_turnovers(world, phase);
    phase->cost = WF_UNKNOWN_COST;
    phase->stale = false;
    return WEFT_OK;
}
