// Fetching a kernel's slots from a batch, and handing back what it has asked for.
#include "kernel.h"

#include <math.h>
#include <string.h>

enum { WAITING_VALUES = 512 }; // of a scatter, before they are handed over

static void *take(weft_batch *batch, size_t size) {
    void *memory = weft_pool_scratch(batch->pool, size + 1, 0);
    if (!memory) weft_batch_fail(batch, WEFT_ERROR_MEMORY, "out of memory for a kernel");
    return memory;
}

void *wp_scratch(wp_slot *slot, int64_t count) {
    return take(slot->batch, (size_t)count * slot->plan->size);
}

void wp_expect_entity(weft_batch *batch, uint64_t entity) {
    if (entity != 0 && entity <= UINT32_MAX)
        weft_batch_fail(batch, WEFT_ERROR_CALLBACK,
                        "a small number is no entity: that of row i is batch.entities[i]");
}

static uint64_t seed_of(weft_batch *batch) {
    const wp_kernel *kernel = batch->user;
    const uint64_t *seed = WEFT_CONST_SINGLETON(batch, uint64_t, kernel->seed_term);
    return seed ? *seed : 0;
}

static size_t target_size(const wp_plan *plan) {
    return plan->by_entity ? sizeof(weft_entity) : sizeof(uint32_t);
}

static bool fill_rows(wp_slot *slot, size_t size) {
    slot->data = take(slot->batch, slot->batch->count * size);
    if (slot->data) memset(slot->data, 0, slot->batch->count * size);
    return slot->data;
}

static char *lane(const wp_slot *slot, size_t element) {
    const wp_plan *plan = slot->plan;
    return weft_batch_lane(slot->batch, plan->term, plan->size,
                           plan->offset + element * plan->lane_size, plan->lane_size, plan->write);
}

static void open_cells(wp_slot *slot) {
    const wp_plan *plan = slot->plan;
    weft_cells cells = weft_batch_cells(slot->batch, plan->term, plan->size, plan->write);
    slot->of.cells = cells;
    slot->data = (void *)cells.values;
    slot->count = cells.count;
    for (int axis = 0; axis < 3; axis++) {
        slot->sizes[axis] = cells.shape.size[axis];
        slot->wraps[axis] = cells.shape.wraps[axis];
    }
}

// False if memory ran out.
static bool open_slot(wp_slot *slot, weft_batch *batch, const wp_plan *plan) {
    slot->batch = batch;
    slot->plan = plan;
    slot->data = NULL;
    slot->count = batch->count;
    switch (plan->role) {
    case WP_HANDLE:
    case WP_NEWBORN: break;
    case WP_ENTITIES: slot->data = (void *)batch->entities; break;
    case WP_COLUMN:
        slot->data = weft_batch_column(batch, plan->term, plan->size, plan->write);
        break;
    case WP_LANE:
        slot->data = lane(slot, 0);
        slot->stride = slot->data && plan->lane_count > 1 ? lane(slot, 1) - (char *)slot->data : 0;
        break;
    case WP_VALUE: slot->data = weft_batch_value(batch, plan->term, plan->size, plan->write); break;
    case WP_DRAWS:
        slot->seed = seed_of(batch);
        slot->step = plan->by_tick ? batch->tick : batch->step;
        break;
    case WP_CELLS: open_cells(slot); break;
    case WP_OCCUPANTS: slot->of.occupants = weft_batch_occupants(batch, plan->term); break;
    case WP_SCATTER:
        slot->count = 0;
        slot->data = take(batch, WAITING_VALUES * plan->size);
        slot->of.targets = take(batch, WAITING_VALUES * target_size(plan));
        return slot->data && slot->of.targets;
    case WP_CLAIM:
        if (!fill_rows(slot, sizeof(uint64_t))) return false;
        for (uint32_t i = 0; !plan->by_entity && i < batch->count; i++)
            ((uint64_t *)slot->data)[i] = WEFT_NO_CELL;
        break;
    case WP_PRIORITIES: return fill_rows(slot, sizeof(float));
    case WP_DEATHS: return fill_rows(slot, sizeof(bool));
    }
    if (!slot->data && (plan->role == WP_COLUMN || plan->role == WP_LANE)) slot->count = 0;
    return true;
}

static void hand_over(wp_slot *slot) {
    const wp_plan *plan = slot->plan;
    weft_scatter_desc desc = {.count = (uint32_t)slot->count,
                              .entities = plan->by_entity ? slot->of.targets : NULL,
                              .cells = plan->by_entity ? NULL : slot->of.targets,
                              .values = slot->data,
                              .size = plan->size};
    if (desc.count > 0) weft_batch_scatter(slot->batch, plan->term, &desc);
    slot->count = 0;
}

void *wp_put(wp_slot *slot, uint64_t target) {
    if (slot->count == WAITING_VALUES) hand_over(slot);
    size_t at = (size_t)slot->count++;
    if (slot->plan->by_entity) {
        wp_expect_entity(slot->batch, target);
        ((weft_entity *)slot->of.targets)[at].id = target;
    } else { // A number that no cell has must not wrap round to one that does.
        ((uint32_t *)slot->of.targets)[at] =
            target > UINT32_MAX ? WEFT_MAX_CELLS : (uint32_t)target;
    }
    return (char *)slot->data + at * slot->plan->size;
}

// A number that has the float's order. NaN comes last.
static uint32_t ordered(float priority) {
    uint32_t bits;
    priority += 0.0F; // Minus zero becomes zero.
    memcpy(&bits, &priority, sizeof bits);
    return isnan(priority) ? UINT32_MAX : bits >> 31 ? ~bits : bits | 1U << 31;
}

static void make_claims(wp_slot *slot) {
    const wp_plan *plan = slot->plan;
    weft_batch *batch = slot->batch;
    uint32_t cells[WEFT_CHUNK_ROWS], priorities[WEFT_CHUNK_ROWS];
    uint64_t all = 0;
    for (uint32_t i = 0; i < batch->count; i++) {
        uint64_t target = ((const uint64_t *)slot->data)[i];
        all |= target;
        if (plan->by_entity) wp_expect_entity(batch, target);
        cells[i] = target > UINT32_MAX ? WEFT_NO_CELL : (uint32_t)target;
        priorities[i] = ordered(((const float *)slot[1].data)[i]);
    }
    if (!plan->by_entity && all > UINT32_MAX)
        weft_batch_fail(batch, WEFT_ERROR_CALLBACK,
                        "a claim's target is no cell: for entities, give on=\"entities\"");
    weft_batch_claim(batch, plan->term,
                     &(weft_claim_desc){.entities = plan->by_entity ? slot->data : NULL,
                                        .cells = plan->by_entity ? NULL : cells,
                                        .priorities = priorities,
                                        .shuffle = plan->shuffle,
                                        .seed = plan->shuffle ? seed_of(batch) ^ plan->number : 0});
}

static void close_slot(wp_slot *slot) {
    const wp_plan *plan = slot->plan;
    if (plan->role == WP_SCATTER) hand_over(slot);
    if (plan->role == WP_DEATHS) weft_batch_deaths(slot->batch, plan->term, slot->data);
    if (plan->role == WP_CLAIM) make_claims(slot);
}

void wp_run(weft_batch *batch) {
    const wp_kernel *kernel = batch->user;
    wp_slot *slots = take(batch, kernel->plan_count * sizeof *slots);
    if (!slots) return;
    for (uint32_t i = 0; i < kernel->plan_count; i++)
        if (!open_slot(&slots[i], batch, &kernel->plans[i])) return;
    kernel->entry(slots);
    for (uint32_t i = 0; i < kernel->plan_count; i++) close_slot(&slots[i]);
}

void wp_pass(weft_batch *batch) {
    weft_each_desc pass = ((const wp_kernel *)batch->user)->pass;
    if (pass.shuffle) pass.seed ^= seed_of(batch);
    weft_batch_each(batch, &pass);
}
