// Transient values through a restore: they follow their entities to wherever those end up.
#include "schedule/resets.h"
#include "state/snapshot/transfer.h"
#include "state/state.h"

// NULL unless the column has transient values.
static const wf_component *transient_at(const wf_chunk *chunk, uint32_t slot) {
    const wf_slot *of = &chunk->archetype->slots[slot];
    return of->size > 0 && of->component->transient ? of->component : NULL;
}

void wf_transients_plan(const wf_chunk *image, size_t *cursor) {
    for (uint32_t slot = 0; slot < image->archetype->slot_count; slot++) {
        const wf_component *component = transient_at(image, slot);
        if (component) wf_prepared_room(cursor, component, image->count);
    }
}

// True if it gets the default.
static bool gather_value(const weft_world *world, weft_entity entity, const wf_component *component,
                         void *cell) {
    wf_row at = wf_row_of(world, entity);
    uint32_t slot = at.chunk ? wf_slot_of(at.chunk->archetype, component->index) : WF_NO_SLOT;
    if (slot == WF_NO_SLOT)
        (void)wf_cell_make(world, component, cell, NULL, 0); // a default cannot fail
    else if (component->kind == WEFT_KIND_SPLIT)
        wf_lanes_read(at.chunk, slot, at.row, cell);
    else
        wf_copy(cell, wf_cell(at.chunk, slot, at.row), component->cell_size);
    return slot == WF_NO_SLOT;
}

void wf_transients_gather(const weft_world *world, const wf_transfer *transfer, uint64_t change) {
    const wf_chunk *image = transfer->from;
    size_t cursor = transfer->transients;
    for (uint32_t slot = 0; slot < image->archetype->slot_count; slot++) {
        const wf_component *component = transient_at(image, slot);
        if (!component) continue;
        char *cell =
            world->state->prepared.data + wf_prepared_room(&cursor, component, image->count);
        bool reset = false;
        for (uint32_t row = 0; row < image->count; row++, cell += component->cell_size)
            reset |= gather_value(world, image->entities[row], component, cell);
        wf_resets_note(world, component, image->id, change, reset);
    }
}

void wf_transients_place(const weft_world *world, const wf_transfer *transfer) {
    wf_chunk *chunk = transfer->to;
    size_t cursor = transfer->transients;
    for (uint32_t slot = 0; slot < chunk->archetype->slot_count; slot++) {
        const wf_component *component = transient_at(chunk, slot);
        if (!component) continue;
        size_t start = wf_prepared_room(&cursor, component, chunk->count);
        wf_column_fill(chunk, slot, 0, chunk->count, world->state->prepared.data + start,
                       component->cell_size);
    }
}

static bool kept_has(const wf_kept_entities *kept, weft_entity entity, uint32_t component) {
    const wf_chunk *image = wf_kept_row_of(kept, entity).chunk;
    return image && wf_archetype_has(image->archetype, component);
}

void wf_transients_drop(const weft_world *world, const wf_kept_entities *kept) {
    for (uint32_t id = 0; id < wf_store_of(world)->chunks.count; id++) {
        const wf_chunk *chunk = wf_store_of(world)->chunks.items[id];
        if (!chunk || !chunk->archetype->owns ||
            (id < kept->images.count && wf_same_rows(chunk, kept->images.items[id])))
            continue;
        for (uint32_t slot = 0; slot < chunk->archetype->slot_count; slot++) {
            const wf_component *component = transient_at(chunk, slot);
            for (uint32_t row = 0; component && component->owns && row < chunk->count; row++)
                if (!kept_has(kept, chunk->entities[row], component->index))
                    wf_cells_destroy(world, component, wf_cell(chunk, slot, row), 1);
        }
    }
}
