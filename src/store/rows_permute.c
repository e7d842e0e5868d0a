// Copying the rows that change places aside, and back.
#include "store/rows_permute.h"

size_t wf_permute_row_bytes(const wf_archetype *archetype) {
    size_t bytes = sizeof(weft_entity) + archetype->enableable_count;
    for (uint32_t slot = 0; slot < archetype->slot_count; slot++)
        bytes += archetype->slots[slot].size;
    return bytes;
}

// The row that move k reads or, when placing, writes.
WF_INLINE wf_row row_of(const weft_world *world, const wf_permuted_chunk *to, uint32_t k,
                        bool placing) {
    return placing ? (wf_row){to->chunk, to->rows[k]} : wf_row_at(world, to->sources[k]);
}

// A whole column is one lane at offset zero.
WF_INLINE void copy_lane(const weft_world *world, const wf_permuted_chunk *to, uint32_t slot,
                         size_t offset, size_t size, char *area, bool placing) {
    for (uint32_t k = 0, count = to->count; k < count; k++) {
        wf_row at = row_of(world, to, k, placing);
        char *cell = at.chunk->columns[slot].data + offset * at.chunk->lane_rows + size * at.row;
        wf_copy(placing ? cell : area + size * k, placing ? area + size * k : cell, size);
    }
}

WF_INLINE void copy_values(const weft_world *world, const wf_permuted_chunk *to, bool placing) {
    const wf_archetype *archetype = to->chunk->archetype;
    char *area = to->area + to->count * sizeof(weft_entity);
    for (uint32_t slot = 0; slot < archetype->slot_count; slot++) {
        const wf_slot *of = &archetype->slots[slot];
        uint32_t lanes = of->split ? of->component->lanes.count : of->size > 0;
        for (uint32_t i = 0; i < lanes; i++) {
            wf_lane lane = of->split ? of->component->lanes.items[i] : (wf_lane){0, of->size};
            if (lane.size == 4)
                copy_lane(world, to, slot, lane.offset, 4, area, placing);
            else
                copy_lane(world, to, slot, lane.offset, lane.size, area, placing);
            area += (size_t)lane.size * to->count;
        }
        for (uint32_t k = 0; of->enableable && k < to->count; k++, area++) {
            wf_row at = row_of(world, to, k, placing);
            if (placing)
                wf_row_enable(&at.chunk->columns[slot], at.row, *area);
            else
                *area = (char)wf_row_enabled(&at.chunk->columns[slot], at.row);
        }
    }
}

void wf_permute_collect(const weft_world *world, const wf_permuted_chunk *to) {
    for (uint32_t k = 0; k < to->count; k++) {
        wf_row from = wf_row_at(world, to->sources[k]);
        assert(from.chunk->group == to->chunk->group);
        memcpy(to->area + k * sizeof(weft_entity), &from.chunk->entities[from.row],
               sizeof(weft_entity));
    }
    copy_values(world, to, false);
}

void wf_permute_place(const weft_world *world, const wf_permuted_chunk *to) {
    wf_page *pages = wf_store_of(world)->table.pages.items;
    for (uint32_t k = 0; k < to->count; k++) {
        weft_entity *entity = &to->chunk->entities[to->rows[k]];
        memcpy(entity, to->area + k * sizeof *entity, sizeof *entity);
        wf_page_record(pages, *entity)->location = wf_location(to->chunk, to->rows[k]);
        // Threads that share a page store the same stamp, which nothing reads until they are
        // joined.
        uint64_t *stamp = &pages[(uint32_t)entity->id / WF_PAGE_RECORDS].stamp;
        if (__atomic_load_n(stamp, __ATOMIC_RELAXED) != world->epoch)
            __atomic_store_n(stamp, world->epoch, __ATOMIC_RELAXED);
    }
    copy_values(world, to, true);
    wf_chunk_touch(world, to->chunk);
}
