// Building the rows that arrive in a group, and writing what commands carry.
//
// An entity's first effect does the work of all: it copies the row once, from where it started to
// the group in which it ends, and then makes each write there, in order. A write to a component
// that the entity ends without is left out, since nothing could see it.
#include "command/plan.h"

enum { BUILD_AHEAD = 4 }; // effects between asking for a row and copying it

typedef struct builder {
    const wf_plan *plan;
    const weft_world *world;
    wf_stretch *stretch;
    wf_row at;     // the entity's row
    bool in_place; // it is the row that it started in
} builder;

static wf_component *subject_of(const builder *self, const wf_command *command) {
    return wf_store_of(self->world)->components.items[command->subject];
}

// Gives a value to a cell that has none. `copy` picks among values that are one for each entity.
WF_INLINE void make_value(const builder *self, wf_command *command, uint32_t slot, uint32_t copy) {
    const wf_component *component = subject_of(self, command);
    if (component->cell_size == 0) return;
    char *data = wf_command_payload(command);
    size_t size = command->size;
    if (command->op == WF_OP_VALUE && command->flag) {
        size = component->type.size;
        data += copy * size;
    }
    if (data) wf_resolve_values(self->world, &component->type, data, size);
    if (WF_LIKELY(component->trivial)) {
        wf_row_write(self->at.chunk, slot, self->at.row, data ? data : component->defaults);
        return;
    }
    weft_status status = wf_cell_make(self->world, component,
                                      wf_cell(self->at.chunk, slot, self->at.row), data, size);
    assert(status == WEFT_OK && "a buffer that would not fit inline is a fence");
    (void)status;
}

static void make_spawned(const builder *self, const wf_effect *effect) {
    uint32_t count = ((const wf_argument *)(effect->command + 1))->value_count;
    wf_command *value = effect->command;
    for (uint32_t i = 0; i < count; i++) {
        value = wf_command_after(value);
        uint32_t slot = wf_slot_of(self->at.chunk->archetype, value->subject);
        if (slot != WF_NO_SLOT) make_value(self, value, slot, effect->copy);
    }
}

// False, with the buffer as it was, if it cannot grow.
static bool write_buffer(const builder *self, uint32_t index, uint32_t slot) {
    wf_command *command = self->plan->effects[index].command;
    const wf_component *component = subject_of(self, command);
    wf_buffer *buffer = wf_cell(self->at.chunk, slot, self->at.row);
    char *data = wf_command_payload(command);
    if (data) wf_resolve_values(self->world, &component->type, data, command->size);
    weft_status status = wf_buffer_splice(self->world, component, buffer,
                                          command->flag == WF_PUT_APPEND ? buffer->count : 0, data,
                                          command->size / component->type.size);
    if (status != WEFT_OK && index < self->stretch->failed) {
        self->stretch->failed = index;
        self->stretch->failure = status;
    }
    return status == WEFT_OK;
}

static void write_effect(const builder *self, uint32_t index) {
    const wf_effect *effect = &self->plan->effects[index];
    wf_command *command = effect->command;
    if (effect->outcome == WF_SPAWNS) {
        make_spawned(self, effect);
        return;
    }
    uint32_t slot = wf_slot_of(self->at.chunk->archetype, command->subject);
    if (slot == WF_NO_SLOT) return;
    wf_column *column = &self->at.chunk->columns[slot];
    switch (effect->outcome) {
    case WF_ADDS:
        make_value(self, command, slot, 0);
        if (column->off) wf_row_enable_shared(column, self->at.row, true);
        return;
    case WF_REMOVES: // a later command adds it again
        if (subject_of(self, command)->owns)
            wf_cells_destroy(self->world, subject_of(self, command),
                             wf_cell(self->at.chunk, slot, self->at.row), 1);
        return;
    case WF_SWITCHES:
        wf_note_switch(self->at.chunk, slot, self->at.row, command->flag,
                       self->world->clock.change);
        wf_row_enable_shared(column, self->at.row, command->flag);
        break;
    case WF_WRITES:
        if (subject_of(self, command)->trivial)
            make_value(self, command, slot, 0);
        else if (!write_buffer(self, index, slot))
            return;
        break;
    default: return;
    }
    // A row that moves marks its chunks whole.
    if (self->in_place) wf_column_touch_shared(self->world, column);
}

// Destroys the values of a row that `kept`, which may be NULL, has no component for.
static void destroy_dropped(const weft_world *world, wf_row from, const wf_group *kept) {
    const wf_archetype *archetype = from.chunk->archetype;
    for (uint32_t slot = 0; slot < archetype->slot_count; slot++) {
        const wf_component *component = archetype->slots[slot].component;
        if (component->owns && !(kept && wf_archetype_has(kept->archetype, component->index)))
            wf_cells_destroy(world, component, wf_cell(from.chunk, slot, from.row), 1);
    }
}

WF_NOINLINE static void copy_without_edge(wf_row to, wf_row from) {
    wf_copy_room room;
    wf_copy_plan_between(&room, from.chunk->archetype, to.chunk->archetype);
    wf_row_copy(to, from, &room.plan);
}

// `arrival` is the last effect that moves the entity.
static void copy_row(wf_row to, wf_row from, const wf_effect *arrival) {
    const wf_archetype *archetype = from.chunk->archetype;
    if (to.chunk->archetype == archetype)
        wf_row_copy(to, from, archetype->plan);
    else if (arrival->from->archetype == archetype)
        wf_row_copy(to, from, &wf_edge_find(archetype, arrival->command->subject)->plan);
    else
        copy_without_edge(to, from);
}

static void build_entity(builder *self, uint32_t index) {
    const wf_plan *plan = self->plan;
    const wf_effect *first = &plan->effects[index], *last = first;
    while (last->next < plan->end) last = &plan->effects[last->next];
    wf_row from = first->from ? wf_group_row(first->from, first->row) : (wf_row){0};
    uint32_t arrival = last->to != last->from ? (uint32_t)(last - plan->effects) : last->entered;
    self->in_place = arrival == WF_NO_EFFECT;
    self->at = from;
    if (!self->in_place && from.chunk && from.chunk->archetype->owns)
        destroy_dropped(self->world, from, last->to);
    if (!last->to) return;
    if (!self->in_place) {
        const wf_effect *effect = &plan->effects[arrival];
        const wf_event_list *list = &plan->lists[effect->list];
        self->at = wf_reorder_place(self->world, &plan->groups[list->reorder].reorder,
                                    list->first_arrival + effect->arrival,
                                    wf_resolve(self->world, first->entity));
        if (from.chunk) copy_row(self->at, from, effect);
    }
    assert(self->at.chunk);
    for (; index < plan->end; index = plan->effects[index].next) write_effect(self, index);
}

void wf_plan_build(uint32_t begin, uint32_t end, void *user) {
    const wf_plan *plan = user;
    for (wf_stretch *stretch = plan->stretches + begin; stretch < plan->stretches + end;
         stretch++) {
        builder self = {plan, plan->world, stretch};
        stretch->failed = WF_NO_EFFECT;
        for (uint32_t i = stretch->first_effect, stop = stretch->end_effect; i < stop; i++) {
            const wf_effect *ahead = &plan->effects[WF_MIN(i + BUILD_AHEAD, stop - 1)];
            if (ahead->first && ahead->from && ahead->to && ahead->to != ahead->from)
                wf_row_prefetch(wf_group_row(ahead->from, ahead->row));
            if (plan->effects[i].first) build_entity(&self, i);
        }
    }
}
