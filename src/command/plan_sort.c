// The third pass: each piece's arrivals and departures, by group, and its births and deaths.
#include "command/plan.h"

/// Finds a piece's batch of events for a group.
typedef struct sorter {
    wf_events *batches; // the plan's
    uint32_t *table, mask;
    uint32_t end; // of the piece's batches
} sorter;

WF_INLINE wf_events *batch_for(sorter *self, wf_group *group) {
    for (uint32_t at = (uint32_t)((uintptr_t)group * 0x9E3779B97F4A7C15ULL >> 40);; at++) {
        uint32_t *entry = &self->table[at & self->mask];
        if (WF_UNLIKELY(!*entry)) {
            self->batches[self->end] = (wf_events){group, .next = WF_NO_EFFECT};
            *entry = ++self->end;
        }
        if (WF_LIKELY(self->batches[*entry - 1].group == group)) return &self->batches[*entry - 1];
    }
}

static void count_events(const wf_plan *plan, wf_piece *piece, sorter *self) {
    wf_life *lives = plan->lives + piece->first_effect, *life = lives;
    const wf_section *section = &plan->sections.items[piece->first_section];
    const wf_section *last = &plan->sections.items[piece->end_section - 1];
    uint32_t skipped = 0, spawns = 0;
    for (uint32_t i = piece->first_effect, end = piece->end_effect; i < end; i++) {
        wf_effect *effect = &plan->effects[i];
        skipped += effect->outcome == WF_IS_SKIPPED;
        if (effect->from == effect->to) continue;
        if (effect->from) {
            batch_for(self, effect->from)->count++;
        } else {
            while (section < last && section[1].first_effect <= i) section++;
            *life++ = (wf_life){section->stream};
            spawns++;
        }
        if (effect->to) {
            wf_events *batch = batch_for(self, effect->to);
            effect->batch = (uint32_t)(batch - plan->batches);
            effect->arrival = batch->arrivals++;
            batch->count++;
        } else {
            *life++ = (wf_life){NULL, effect->entity};
        }
    }
    piece->skipped = skipped;
    piece->spawns = spawns;
    piece->life_count = (uint32_t)(life - lives);
}

static void place_events(const wf_plan *plan, const wf_piece *piece, sorter *self) {
    uint32_t at = 2 * piece->first_effect;
    for (uint32_t i = at; i < self->end; i++) {
        wf_events *batch = &plan->batches[i];
        batch->first = at;
        at += batch->count;
        batch->count = 0;
    }
    for (uint32_t i = piece->first_effect, end = piece->end_effect; i < end; i++) {
        const wf_effect *effect = &plan->effects[i];
        if (effect->from == effect->to) continue;
        if (effect->from) {
            wf_events *batch = batch_for(self, effect->from);
            plan->events[batch->first + batch->count++] =
                effect->entered == WF_NO_EFFECT ? (wf_event){i, (int32_t)effect->row}
                                                : (wf_event){effect->entered, WF_DEPARTS_AGAIN};
        }
        if (effect->to) {
            wf_events *batch = &plan->batches[effect->batch];
            plan->events[batch->first + batch->count++] = (wf_event){i, WF_ARRIVES};
        }
    }
}

void wf_plan_sort(uint32_t begin, uint32_t end, void *user) {
    const wf_plan *plan = user;
    for (wf_piece *piece = plan->pieces + begin; piece < plan->pieces + end; piece++) {
        uint32_t count = piece->end_effect - piece->first_effect;
        sorter self = {plan->batches, plan->tables + 4 * (size_t)piece->first_effect,
                       wf_table_length(2 * count) - 1, 2 * piece->first_effect};
        if (count > 0) memset(self.table, 0, (self.mask + 1) * sizeof *self.table);
        count_events(plan, piece, &self);
        place_events(plan, piece, &self);
        piece->batch_count = self.end - 2 * piece->first_effect;
    }
}
