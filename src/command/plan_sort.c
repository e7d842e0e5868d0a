// The third pass: each stretch's arrivals and departures, by group, and its births and deaths.
#include "command/plan.h"

/// Finds a stretch's list of events for a group.
typedef struct sorter {
    wf_event_list *lists; // the plan's
    uint32_t *table, mask;
    uint32_t end; // of the stretch's lists
} sorter;

WF_INLINE wf_event_list *list_for(sorter *self, wf_group *group) {
    for (uint32_t at = (uint32_t)((uintptr_t)group * 0x9E3779B97F4A7C15ULL >> 40);; at++) {
        uint32_t *entry = &self->table[at & self->mask];
        if (WF_UNLIKELY(!*entry)) {
            self->lists[self->end] = (wf_event_list){group, .next = WF_NO_EFFECT};
            *entry = ++self->end;
        }
        if (WF_LIKELY(self->lists[*entry - 1].group == group)) return &self->lists[*entry - 1];
    }
}

static void count_events(const wf_plan *plan, wf_stretch *stretch, sorter *self) {
    wf_life *lives = plan->lives + stretch->first_effect, *life = lives;
    const wf_section *section = &plan->sections.items[stretch->first_section];
    const wf_section *last = &plan->sections.items[stretch->end_section - 1];
    uint32_t skipped = 0, spawns = 0;
    for (uint32_t i = stretch->first_effect, end = stretch->end_effect; i < end; i++) {
        wf_effect *effect = &plan->effects[i];
        skipped += effect->outcome == WF_IS_SKIPPED;
        if (effect->from == effect->to) {
            if (effect->outcome == WF_LINKS) *life++ = (wf_life){.link = effect->command};
            continue;
        }
        if (effect->from) {
            list_for(self, effect->from)->count++;
        } else {
            while (section < last && section[1].first_effect <= i) section++;
            *life++ = (wf_life){section->stream};
            spawns++;
        }
        if (effect->to) {
            wf_event_list *list = list_for(self, effect->to);
            effect->list = (uint32_t)(list - plan->lists);
            effect->arrival = list->arrivals++;
            list->count++;
        } else {
            *life++ = (wf_life){NULL, effect->entity};
        }
    }
    stretch->skipped = skipped;
    stretch->spawns = spawns;
    stretch->life_count = (uint32_t)(life - lives);
}

static void place_events(const wf_plan *plan, const wf_stretch *stretch, sorter *self) {
    uint32_t at = 2 * stretch->first_effect;
    for (uint32_t i = at; i < self->end; i++) {
        wf_event_list *list = &plan->lists[i];
        list->first = at;
        at += list->count;
        list->count = 0;
    }
    for (uint32_t i = stretch->first_effect, end = stretch->end_effect; i < end; i++) {
        const wf_effect *effect = &plan->effects[i];
        if (effect->from == effect->to) continue;
        if (effect->from) {
            wf_event_list *list = list_for(self, effect->from);
            plan->events[list->first + list->count++] =
                effect->entered == WF_NO_EFFECT ? (wf_event){i, (int32_t)effect->row}
                                                : (wf_event){effect->entered, WF_DEPARTS_AGAIN};
        }
        if (effect->to) {
            wf_event_list *list = &plan->lists[effect->list];
            plan->events[list->first + list->count++] = (wf_event){i, WF_ARRIVES};
        }
    }
}

void wf_plan_sort(uint32_t begin, uint32_t end, void *user) {
    const wf_plan *plan = user;
    for (wf_stretch *stretch = plan->stretches + begin; stretch < plan->stretches + end;
         stretch++) {
        uint32_t count = stretch->end_effect - stretch->first_effect;
        sorter self = {plan->lists, plan->tables + 4 * (size_t)stretch->first_effect,
                       wf_table_length(2 * count) - 1, 2 * stretch->first_effect};
        if (count > 0) memset(self.table, 0, (self.mask + 1) * sizeof *self.table);
        count_events(plan, stretch, &self);
        place_events(plan, stretch, &self);
        stretch->list_count = self.end - 2 * stretch->first_effect;
    }
}
