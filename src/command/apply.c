// Making the changes of a plan: room and ids first, then the rows, then the order of the groups.
#include "command/link.h"
#include "command/plan.h"

#include <stdlib.h>

// Estimates for each effect, with mixed commands to rows of about 60 bytes.
enum { REORDER_NS = 8, BUILD_NS = 40, FILL_NS = 25 };
enum { FILL_NAMES = 128 }; // in one item of the last pass

static wf_event_list *first_list(const wf_plan *plan, const wf_stretch *stretch) {
    return plan->lists + 2 * (size_t)stretch->first_effect;
}

// Lists and pins the groups that rows enter or leave, and chains each one's lists in order.
static void list_groups(wf_plan *plan) {
    for (const wf_stretch *stretch = plan->stretches;
         stretch < plan->stretches + plan->stretch_count; stretch++)
        for (wf_event_list *list = first_list(plan, stretch), *end = list + stretch->list_count;
             list < end; list++) {
            wf_group *group = list->group;
            uint32_t index = (uint32_t)(list - plan->lists);
            if (group->mark >= plan->group_count ||
                plan->groups[group->mark].reorder.group != group) {
                group->mark = plan->group_count++;
                group->pins++;
                plan->groups[group->mark] = (wf_planned_group){{group}, .first_list = index};
            } else {
                plan->lists[plan->groups[group->mark].last_list].next = index;
            }
            wf_planned_group *planned = &plan->groups[group->mark];
            planned->last_list = index;
            list->reorder = group->mark;
            list->first_arrival = planned->reorder.arrivals;
            planned->reorder.arrivals += list->arrivals;
            planned->reorder.departures += list->count - list->arrivals;
        }
}

static bool reserve(wf_plan *plan) {
    weft_world *world = plan->world;
    const wf_table *table = &wf_store_of(world)->table;
    size_t lists = 0, spawns = 0;
    for (uint32_t i = 0; i < plan->stretch_count; i++) {
        lists += plan->stretches[i].list_count;
        spawns += plan->stretches[i].spawns;
    }
    size_t records = table->used + (spawns - WF_MIN(spawns, table->free_count));
    if (records > WEFT_MAX_ENTITIES || !wf_table_grow(world, records) ||
        !wf_bytes_reserve(&world->allocator, &plan->group_arrays, lists * sizeof(wf_planned_group),
                          WF_LINE, 0))
        return false;
    plan->groups = (wf_planned_group *)plan->group_arrays.data;
    list_groups(plan);
    for (uint32_t i = 0; i < plan->group_count; i++)
        if (!wf_reorder_reserve(world, &plan->groups[i].reorder)) return false;
    return true;
}

static void open_groups(wf_plan *plan) {
    plan->name_count = 0;
    for (wf_planned_group *planned = plan->groups; planned < plan->groups + plan->group_count;
         planned++) {
        planned->first_name = plan->name_count;
        plan->name_count += wf_reorder_length(&planned->reorder);
        wf_reorder_open(plan->world, &planned->reorder,
                        plan->indices + 3 * (size_t)planned->first_name);
    }
}

static void reorder_group(const wf_plan *plan, wf_planned_group *planned) {
    wf_reorder_begin(&planned->reorder);
    wf_reorder reorder = planned->reorder; // a copy, which can stay in registers
    uint32_t filled_at = WF_NO_EFFECT, arriving = reorder.before;
    for (uint32_t i = planned->first_list; i != WF_NO_EFFECT; i = plan->lists[i].next) {
        const wf_event *event = plan->events + plan->lists[i].first;
        for (const wf_event *end = event + plan->lists[i].count; event < end; event++) {
            if (event->row == WF_ARRIVES) {
                if (reorder.count == 0) filled_at = event->effect;
                wf_reorder_arrive(&reorder, arriving++);
                continue;
            }
            uint32_t name = (uint32_t)event->row;
            if (event->row == WF_DEPARTS_AGAIN) {
                const wf_effect *entered = &plan->effects[event->effect];
                name = reorder.before + plan->lists[entered->list].first_arrival + entered->arrival;
            }
            wf_reorder_depart(plan->world, &reorder, name);
        }
    }
    planned->reorder = reorder;
    planned->filled_at = reorder.count > 0 ? filled_at : WF_NO_EFFECT;
    wf_reorder_end(plan->world, &planned->reorder);
}

WF_NOINLINE static void change_link(wf_plan *plan, wf_command *command) {
    weft_entity awaited;
    wf_link_outcome outcome = wf_link_apply(plan->world, command, &awaited);
    assert(outcome != WF_LINK_WAITS && "such a command is a fence");
    plan->world->clock.skipped_commands += outcome == WF_LINK_SKIPPED;
    if (outcome == WF_LINK_FAILED && !plan->failed_link) plan->failed_link = command;
}

// The free ids are a stack, so births and deaths go in order. The records get their rows later.
static void give_ids(wf_plan *plan) {
    enum { AHEAD = 8 };
    weft_world *world = plan->world;
    for (const wf_stretch *stretch = plan->stretches;
         stretch < plan->stretches + plan->stretch_count; stretch++) {
        const wf_life *lives = plan->lives + stretch->first_effect;
        for (uint32_t i = 0, count = stretch->life_count; i < count; i++) {
            weft_entity soon = lives[WF_MIN(i + AHEAD, count - 1)].entity;
            if (soon.id && !wf_is_provisional(soon))
                __builtin_prefetch(wf_record_at(world, (uint32_t)soon.id), 1);
            if (lives[i].stream) {
                WF_VEC_PUSH(&lives[i].stream->real, wf_table_take_id(world, 0));
            } else if (lives[i].link) {
                change_link(plan, lives[i].link);
            } else {
                weft_entity entity = wf_resolve(world, lives[i].entity);
                if (wf_store_of(world)->links.count > 0) wf_links_forget(world, entity);
                wf_table_release(world, entity);
            }
        }
    }
}

static void reorder_groups(uint32_t begin, uint32_t end, void *user) {
    wf_plan *plan = user;
    for (uint32_t i = begin; i < end; i++) {
        if (i == 0)
            give_ids(plan);
        else
            reorder_group(plan, &plan->groups[i - 1]);
    }
}

// The items cut the names of all groups, laid end to end, into equal ranges.
static void fill_gaps(uint32_t begin, uint32_t end, void *user) {
    const wf_plan *plan = user;
    uint32_t name = begin * FILL_NAMES, stop = WF_MIN(end * FILL_NAMES, plan->name_count);
    uint32_t low = 0;
    for (uint32_t high = plan->group_count; high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;
        if (plan->groups[middle].first_name <= name)
            low = middle;
        else
            high = middle;
    }
    for (const wf_planned_group *planned = plan->groups + low; name < stop; planned++) {
        uint32_t first = planned->first_name;
        uint32_t last = WF_MIN(stop, first + wf_reorder_length(&planned->reorder));
        if (planned->reorder.departures > 0)
            wf_reorder_fill(plan->world, &planned->reorder, name - first, last - first);
        name = last;
    }
}

static int by_filling(const void *a, const void *b) {
    const wf_planned_group *x = a, *y = b;
    return (x->filled_at > y->filled_at) - (x->filled_at < y->filled_at);
}

// The groups that were empty at some time go last, in the order in which they last ceased to be.
static void close_groups(wf_plan *plan) {
    uint32_t refilled = 0;
    for (uint32_t i = 0; i < plan->group_count; i++) {
        wf_reorder_close(plan->world, &plan->groups[i].reorder);
        if (plan->groups[i].filled_at == WF_NO_EFFECT) continue;
        wf_planned_group planned = plan->groups[i];
        plan->groups[i] = plan->groups[refilled];
        plan->groups[refilled++] = planned;
    }
    if (refilled > 1) qsort(plan->groups, refilled, sizeof *plan->groups, by_filling);
    for (uint32_t i = 0; i < refilled; i++) {
        wf_order_remove(plan->world, plan->groups[i].reorder.group);
        wf_order_append(plan->world, plan->groups[i].reorder.group);
    }
}

bool wf_plan_apply(wf_plan *plan) {
    plan->group_count = 0;
    plan->failed_link = NULL;
    bool reserved = reserve(plan);
    if (reserved) {
        open_groups(plan);
        if (plan->group_count > 0 || wf_store_of(plan->world)->links.count > 0)
            wf_plan_spread(plan, plan->group_count + 1, REORDER_NS, reorder_groups);
        wf_plan_spread(plan, plan->stretch_count, BUILD_NS, wf_plan_build);
        wf_plan_spread(plan, (plan->name_count + FILL_NAMES - 1) / FILL_NAMES, FILL_NS, fill_gaps);
        close_groups(plan);
        for (uint32_t i = 0; i < plan->stretch_count; i++)
            plan->world->clock.skipped_commands += plan->stretches[i].skipped;
    }
    for (uint32_t i = 0; i < plan->group_count; i++)
        wf_group_unpin(plan->world, plan->groups[i].reorder.group);
    return reserved;
}
