// Copying the columns of an image that differ back into a chunk.
#include "state/snapshot/transfer.h"

#include "schedule/view.h"
#include "state/snapshot/copy.h"
#include "state/state.h"

WF_INLINE uint32_t slot_count(const wf_transfer *transfer) {
    return transfer->from->archetype->slot_count;
}

WF_INLINE const wf_component *component_at(const wf_transfer *transfer, uint32_t slot) {
    return transfer->from->archetype->slots[slot].component;
}

WF_INLINE bool differs(const wf_transfer *transfer, uint32_t slot) {
    return transfer->whole ||
           transfer->from->columns[slot].stamp != transfer->to->columns[slot].stamp;
}

size_t wf_transfer_plan(wf_transfer *transfer, size_t *cursor) {
    const wf_chunk *from = transfer->from;
    assert(from->group == transfer->to->group && from->count <= transfer->to->capacity);
    size_t row_bytes = transfer->whole ? sizeof(weft_entity) : 0;
    transfer->copies = *cursor;
    for (uint32_t slot = 0; slot < slot_count(transfer); slot++) {
        if (!differs(transfer, slot)) continue;
        const wf_component *component = component_at(transfer, slot);
        row_bytes += component->cell_size;
        if (wf_copied_by_hook(component)) wf_prepared_room(cursor, component, from->count);
    }
    transfer->transients = *cursor;
    if (transfer->whole) wf_transients_plan(from, cursor);
    return row_bytes * from->count;
}

// A row keeps its buffer's heap block if it can, whichever entity it is about to hold. The rows
// that are to come get empty buffers first.
static weft_status reserve_buffers(const weft_world *world, const wf_transfer *transfer,
                                   uint32_t slot) {
    const wf_component *component = component_at(transfer, slot);
    const wf_chunk *from = transfer->from, *to = transfer->to;
    for (uint32_t row = transfer->live_rows; row < from->count; row++)
        (void)wf_cell_make(world, component, wf_cell(to, slot, row), NULL, 0);
    for (uint32_t row = 0; row < from->count; row++) {
        const wf_buffer *kept = wf_cell(from, slot, row);
        if (wf_buffer_reserve(world, component, wf_cell(to, slot, row), kept->count)) continue;
        wf_cells_destroy(world, component, wf_cell(to, slot, transfer->live_rows),
                         from->count - transfer->live_rows);
        return WEFT_ERROR_MEMORY;
    }
    return WEFT_OK;
}

// The block may have been another entity's. If the row kept it regardless, every row that a large
// buffer ever passed through would hold a large block. So it keeps only the room that its entity
// had at the take, or that is small enough not to be worth allocating again.
static bool has_too_much_room(const wf_component *component, const wf_buffer *buffer,
                              const wf_buffer *kept) {
    enum { MOST_SLACK = 4, SMALL_BLOCK = 256 };
    return buffer->capacity > kept->capacity && buffer->capacity / MOST_SLACK > buffer->count &&
           (size_t)buffer->capacity * component->type.size > SMALL_BLOCK;
}

static void copy_buffers(const weft_world *world, const wf_transfer *transfer, uint32_t slot) {
    const wf_component *component = component_at(transfer, slot);
    for (uint32_t row = 0; row < transfer->from->count; row++) {
        const wf_buffer *kept = wf_cell(transfer->from, slot, row);
        wf_buffer *buffer = wf_cell(transfer->to, slot, row);
        assert(kept->count <= buffer->capacity);
        wf_copy(wf_buffer_data(component, buffer), wf_buffer_data(component, kept),
                (size_t)kept->count * component->type.size);
        buffer->count = kept->count;
        if (has_too_much_room(component, buffer, kept)) wf_buffer_shrink(world, component, buffer);
    }
}

static void cancel_slots(const weft_world *world, const wf_transfer *transfer, uint32_t end) {
    uint32_t count = transfer->from->count;
    size_t cursor = transfer->copies;
    for (uint32_t slot = 0; slot < end; slot++) {
        if (!differs(transfer, slot)) continue;
        const wf_component *component = component_at(transfer, slot);
        if (wf_copied_by_hook(component)) {
            size_t start = wf_prepared_room(&cursor, component, count);
            wf_cells_destroy(world, component, world->state->prepared.data + start, count);
        } else if (wf_is_kept_buffer(component)) {
            wf_cells_destroy(world, component, wf_cell(transfer->to, slot, transfer->live_rows),
                             count - transfer->live_rows);
        }
    }
}

void wf_transfer_cancel(const weft_world *world, const wf_transfer *transfer) {
    assert(transfer->status == WEFT_OK);
    cancel_slots(world, transfer, slot_count(transfer));
}

void wf_transfer_prepare(const weft_world *world, wf_transfer *transfer) {
    const wf_chunk *from = transfer->from;
    size_t cursor = transfer->copies;
    for (uint32_t slot = 0; slot < slot_count(transfer); slot++) {
        if (!differs(transfer, slot)) continue;
        const wf_component *component = component_at(transfer, slot);
        if (wf_copied_by_hook(component)) {
            size_t start = wf_prepared_room(&cursor, component, from->count);
            transfer->status = wf_cells_clone(world, component, world->state->prepared.data + start,
                                              from->columns[slot].data, from->count);
        } else if (wf_is_kept_buffer(component)) {
            transfer->status = reserve_buffers(world, transfer, slot);
        }
        if (transfer->status == WEFT_OK) continue;
        transfer->fault = component;
        cancel_slots(world, transfer, slot);
        return;
    }
}

void wf_transfer_commit(const weft_world *world, const wf_transfer *transfer, bool streamed) {
    const wf_chunk *from = transfer->from;
    wf_chunk *to = transfer->to;
    size_t cursor = transfer->copies;
    for (uint32_t slot = 0; slot < slot_count(transfer); slot++) {
        if (!differs(transfer, slot)) continue;
        const wf_component *component = component_at(transfer, slot);
        wf_chunk_restore_column(to, from, slot);
        if (component->transient) wf_views_forget_chunk(world, from);
        if (component->transient || component->cell_size == 0) continue;
        if (component->hooks.copy) {
            size_t start = wf_prepared_room(&cursor, component, from->count);
            wf_cells_destroy(world, component, to->columns[slot].data, transfer->live_rows);
            memcpy(to->columns[slot].data, world->state->prepared.data + start, cursor - start);
        } else if (component->kind == WEFT_KIND_BUFFER) {
            copy_buffers(world, transfer, slot);
        } else {
            wf_copy_column(to, from, slot, streamed);
        }
    }
    if (!transfer->whole) return;
    wf_copy_bulk(to->entities, from->entities, from->count * sizeof(weft_entity), streamed);
    wf_chunk_restore_rows(to, from);
    wf_transients_place(world, transfer);
}
