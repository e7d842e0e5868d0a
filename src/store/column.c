// Copying, filling and visiting the rows of columns, whatever their layout.
#include "store/chunk.h"

void wf_lanes_read(const wf_chunk *chunk, uint32_t slot, uint32_t row, void *out) {
    assert(chunk->archetype->slots[slot].split);
    const wf_component *component = chunk->archetype->slots[slot].component;
    if (WF_LIKELY(component->word_lanes > 0)) {
        const char *first = chunk->columns[slot].data + 4 * (size_t)row;
        for (size_t at = 0, end = component->type.size, rows = chunk->lane_rows; at < end; at += 4)
            memcpy((char *)out + at, first + at * rows, 4);
        return;
    }
    if (component->type.padded) memset(out, 0, component->type.size);
    for (uint32_t i = 0; i < component->lanes.count; i++) {
        wf_lane lane = component->lanes.items[i];
        wf_copy((char *)out + lane.offset, wf_lane_at(chunk, slot, lane, row), lane.size);
    }
}

WF_INLINE void fill_sized(char *restrict to, const char *restrict from, size_t size, size_t stride,
                          uint32_t count) {
    for (uint32_t i = 0; i < count; i++) memcpy(to + i * size, from + i * stride, size);
}

static void fill(char *to, const char *from, size_t size, size_t stride, uint32_t count) {
    if (count == 1 || stride == size) {
        wf_copy(to, from, size * count);
    } else if (stride == 0) {
        // Doubling what is already there makes a few long copies out of many short ones.
        size_t total = size * count;
        memmove(to, from, size);
        for (size_t done = size; done < total; done *= 2)
            memcpy(to + done, to, WF_MIN(done, total - done));
    } else if (size == sizeof(float)) {
        fill_sized(to, from, sizeof(float), stride, count);
    } else {
        fill_sized(to, from, size, stride, count);
    }
}

void wf_column_fill(wf_chunk *chunk, uint32_t slot, uint32_t row, uint32_t count, const void *from,
                    size_t stride) {
    assert(slot < chunk->archetype->slot_count && row + count <= chunk->capacity);
    const wf_slot *of = &chunk->archetype->slots[slot];
    if (of->size == 0 || count == 0) return;
    if (!of->split) fill(wf_cell(chunk, slot, row), from, of->size, stride, count);
    for (uint32_t i = 0; i < of->component->lanes.count; i++) {
        wf_lane lane = of->component->lanes.items[i];
        fill(wf_lane_at(chunk, slot, lane, row), (const char *)from + lane.offset, lane.size,
             stride, count);
    }
}

WF_INLINE void gather_sized(char *to, const char *const *from, size_t offset, size_t size,
                            uint32_t count) {
    for (size_t i = 0; i < count; i++) memcpy(to + i * size, from[i] + offset, size);
}

static void gather(char *to, const char *const *from, size_t offset, size_t size, uint32_t count) {
    switch (size) {
    case 4: gather_sized(to, from, offset, 4, count); break;
    case 8: gather_sized(to, from, offset, 8, count); break;
    case 12: gather_sized(to, from, offset, 12, count); break;
    case 16: gather_sized(to, from, offset, 16, count); break;
    default: gather_sized(to, from, offset, size, count);
    }
}

void wf_column_gather(wf_chunk *chunk, uint32_t slot, uint32_t row, uint32_t count,
                      const char *const *from) {
    assert(slot < chunk->archetype->slot_count && row + count <= chunk->capacity);
    const wf_slot *of = &chunk->archetype->slots[slot];
    if (!of->split && of->size > 0) gather(wf_cell(chunk, slot, row), from, 0, of->size, count);
    for (uint32_t i = 0; i < of->component->lanes.count; i++) {
        wf_lane lane = of->component->lanes.items[i];
        gather(wf_lane_at(chunk, slot, lane, row), from, lane.offset, lane.size, count);
    }
}

void wf_column_copy(wf_chunk *to, uint32_t to_slot, uint32_t to_row, const wf_chunk *from,
                    uint32_t from_slot, uint32_t from_row, uint32_t count) {
    assert(to->archetype->slots[to_slot].index == from->archetype->slots[from_slot].index);
    assert(to_row + count <= to->capacity && from_row + count <= from->capacity);
    const wf_slot *of = &to->archetype->slots[to_slot];
    if (of->split) {
        for (uint32_t i = 0; i < of->component->lanes.count; i++) {
            wf_lane lane = of->component->lanes.items[i];
            wf_copy(wf_lane_at(to, to_slot, lane, to_row),
                    wf_lane_at(from, from_slot, lane, from_row), (size_t)lane.size * count);
        }
    } else if (of->size > 0) {
        wf_copy(wf_cell(to, to_slot, to_row), wf_cell(from, from_slot, from_row),
                (size_t)of->size * count);
    }
    for (uint32_t i = 0; of->enableable && i < count; i++)
        wf_row_enable(&to->columns[to_slot], to_row + i,
                      wf_row_enabled(&from->columns[from_slot], from_row + i));
}

void wf_rows_copy(wf_chunk *to, uint32_t to_row, const wf_chunk *from, uint32_t from_row,
                  uint32_t count) {
    wf_copy(to->entities + to_row, from->entities + from_row, count * sizeof(weft_entity));
    for (uint32_t slot = 0; slot < to->archetype->slot_count; slot++) {
        uint32_t source = wf_slot_of(from->archetype, to->archetype->slots[slot].index);
        if (source != WF_NO_SLOT) wf_column_copy(to, slot, to_row, from, source, from_row, count);
    }
}

void wf_chunk_clear_bits(const wf_chunk *chunk, uint32_t row) {
    const wf_archetype *archetype = chunk->archetype;
    assert(row < WEFT_CHUNK_ROWS);
    for (uint32_t slot = 0; archetype->enableable_count > 0 && slot < archetype->slot_count;
         slot++) {
        uint64_t *off = chunk->columns[slot].off;
        if (!off) continue;
        off[row / 64] &= (1ULL << (row % 64)) - 1;
        for (uint32_t word = row / 64 + 1; word < WF_MASK_WORDS; word++) off[word] = 0;
    }
}

void wf_values_destroy(const weft_world *world, wf_chunk *chunk, uint32_t row, uint32_t count) {
    const wf_archetype *archetype = chunk->archetype;
    for (uint32_t slot = 0; archetype->owns && slot < archetype->slot_count; slot++)
        if (archetype->slots[slot].component->owns)
            wf_cells_destroy(world, archetype->slots[slot].component, wf_cell(chunk, slot, row),
                             count);
}

void wf_column_refs_at(wf_chunk *chunk, uint32_t slot, uint32_t offset, uint32_t row,
                       uint32_t count, wf_ref_fn *visit, void *user) {
    const wf_slot *of = &chunk->archetype->slots[slot];
    const wf_component *component = of->component;
    for (uint32_t r = row; of->size > 0 && r < row + count; r++) {
        if (of->split) {
            visit(wf_lane_at(chunk, slot, (wf_lane){offset, sizeof(weft_entity)}, r), r, user);
        } else if (component->kind == WEFT_KIND_BUFFER) {
            const wf_buffer *buffer = wf_cell(chunk, slot, r);
            char *field = wf_buffer_data(component, buffer) + offset;
            for (size_t k = 0; k < buffer->count; k++)
                visit(field + k * component->type.size, r, user);
        } else {
            visit((char *)wf_cell(chunk, slot, r) + offset, r, user);
        }
    }
}

void wf_column_refs(wf_chunk *chunk, uint32_t slot, uint32_t row, uint32_t count, wf_ref_fn *visit,
                    void *user) {
    const wf_type *type = &chunk->archetype->slots[slot].component->type;
    for (uint32_t i = 0; i < type->entity_offsets.count; i++)
        wf_column_refs_at(chunk, slot, type->entity_offsets.items[i], row, count, visit, user);
}
