// The calls behind the methods of a kernel's handles.
#include "kernel.h"

static int64_t found(wp_slot *slot, const void *data, uint32_t count) {
    slot->found = data;
    return count;
}

int64_t wp_row_buffer(wp_slot *slot, int64_t row) {
    const wp_plan *plan = slot->plan;
    if (row < 0 || row >= slot->batch->count) return -1;
    if (plan->write) {
        weft_buffer buffer = weft_batch_buffer(slot->batch, plan->term, (uint32_t)row, plan->size);
        return found(slot, buffer.data, buffer.count);
    }
    weft_span span = weft_batch_span(slot->batch, plan->term, (uint32_t)row, plan->size);
    return found(slot, span.data, span.count);
}

int64_t wp_look_up(wp_slot *slot, uint64_t entity) {
    const wp_plan *plan = slot->plan;
    weft_entity of = {entity};
    slot->found = plan->write ? weft_lookup_edit(slot->batch, plan->term, of, plan->size)
                              : weft_lookup_peek(slot->batch, plan->term, of, plan->size);
    return slot->found ? 1 : -1;
}

int64_t wp_look_up_buffer(wp_slot *slot, uint64_t entity) {
    const wp_plan *plan = slot->plan;
    weft_entity of = {entity};
    weft_span span = weft_lookup_span(slot->batch, plan->term, of, plan->size);
    if (!span.count && !weft_has(slot->batch->world, of, (weft_component){plan->number})) return -1;
    return found(slot, span.data, span.count);
}

int64_t wp_occupants(wp_slot *slot, int64_t cell) {
    if (cell < 0 || cell > UINT32_MAX) return -1;
    weft_span span = weft_occupants_of(&slot->of.occupants, (uint32_t)cell);
    return found(slot, span.data, span.count);
}

// The term of the targets comes right before that of the sources.
static weft_links links_of(const wp_slot *slot, weft_direction direction, uint64_t entity) {
    uint32_t term = slot->plan->term + (direction == WEFT_TO_SOURCES);
    wp_expect_entity(slot->batch, entity);
    return weft_batch_links(slot->batch, term, (weft_entity){entity});
}

int64_t wp_targets(wp_slot *slot, uint64_t entity) {
    weft_links links = links_of(slot, WEFT_TO_TARGETS, entity);
    return found(slot, links.entities, links.count);
}

int64_t wp_sources(wp_slot *slot, uint64_t entity) {
    weft_links links = links_of(slot, WEFT_TO_SOURCES, entity);
    return found(slot, links.entities, links.count);
}

int64_t wp_link_values(wp_slot *slot, uint64_t entity) {
    weft_links links = links_of(slot, WEFT_TO_TARGETS, entity);
    return found(slot, links.values, links.count);
}

void *wp_edit_cell(wp_slot *slot, int64_t cell) {
    return weft_cells_edit(&slot->of.cells, (uint32_t)cell, 1);
}

int64_t wp_around(wp_slot *slot, int64_t cell, int64_t radius, uint32_t *out, int64_t capacity) {
    if (cell < 0 || cell >= slot->count || radius < 0) return -1;
    uint32_t reach = radius > WEFT_MAX_CELLS ? WEFT_MAX_CELLS : (uint32_t)radius;
    return weft_cells_around(&slot->of.cells, (uint32_t)cell, reach, out, (uint32_t)capacity);
}

int64_t wp_spawn(wp_slot *slot, const uint32_t *parents, int64_t count) {
    if (slot->data || count < 0 || count > WEFT_MAX_ENTITIES) return -1;
    slot->data = slot; // A second call would free the columns that the first has given out.
    weft_births_desc desc = {.count = (uint32_t)count, .parents = parents};
    uint32_t born = weft_batch_births(slot->batch, slot->plan->term, &desc);
    for (uint64_t i = 1; i <= slot->plan->number; i++) {
        const wp_plan *plan = slot[i].plan;
        slot[i].data = born ? weft_batch_newborn(slot->batch, plan->term, plan->size) : NULL;
        slot[i].count = slot[i].data ? born : 0;
    }
    return born;
}

void wp_defer_add(wp_slot *slot, uint64_t entity) {
    weft_defer_add(slot->batch->commands, (weft_entity){entity},
                   (weft_component){slot->plan->number});
}

void wp_defer_remove(wp_slot *slot, uint64_t entity) {
    weft_defer_remove(slot->batch->commands, (weft_entity){entity},
                      (weft_component){slot->plan->number});
}

void wp_defer_set(wp_slot *slot, uint64_t entity, const void *values, int64_t count) {
    weft_defer_set(slot->batch->commands, (weft_entity){entity},
                   (weft_component){slot->plan->number}, count ? values : NULL,
                   (size_t)count * slot->plan->size);
}

void wp_defer_set_link(wp_slot *slot, uint64_t source, uint64_t target, const void *value) {
    weft_defer_set_link(slot->batch->commands, (weft_entity){source},
                        (weft_link){slot->plan->number}, (weft_entity){target}, value, 0);
}

void wp_defer_remove_link(wp_slot *slot, uint64_t source, uint64_t target) {
    weft_defer_remove_link(slot->batch->commands, (weft_entity){source},
                           (weft_link){slot->plan->number}, (weft_entity){target});
}

double wp_draw(wp_slot *slot, uint64_t entity, int64_t stream, int64_t kind, int64_t whole,
               double real) {
    weft_random_key key = {slot->seed, slot->step, entity, (uint32_t)stream};
    double drawn = 0;
    const char *fault = wp_draw_one(key, (weft_random_kind)kind, whole, real, &drawn);
    if (fault) weft_batch_fail(slot->batch, WEFT_ERROR_CALLBACK, fault);
    return drawn;
}
