// The ids move first, which settles where each gap is. Then each column follows in a tight loop.
#include "store/convoy.h"

#include "store/quick.h"

// Move k takes its row from gaps[k] to row `to.row + k`, and fills the gap from `filler.row - k`.
typedef struct moves {
    wf_row to, filler;
    uint32_t count;
    wf_row gaps[WF_CONVOY_LENGTH];
} moves;

WF_INLINE weft_entity entity_at(const wf_convoy *convoy, size_t k) {
    weft_entity entity;
    memcpy(&entity, convoy->entities + k * convoy->stride, sizeof entity);
    return entity;
}

// Stops at the first entity that is not in the filler's group.
static void move_ids(weft_world *world, const wf_convoy *convoy, uint32_t most, moves *m) {
    wf_group *from = m->filler.chunk->group;
    wf_page *pages = wf_store_of(world)->table.pages.items;
    weft_entity *arrivals = m->to.chunk->entities + m->to.row;
    const weft_entity *fillers = m->filler.chunk->entities + m->filler.row;
    uint64_t epoch = world->epoch, tick = world->clock.change;
    uint32_t location = wf_location(m->to.chunk, m->to.row), k = 0;
    for (; k < most; k++) {
        weft_entity entity = entity_at(convoy, k);
        wf_record *record = (wf_record *)wf_record_of(world, entity);
        if (WF_UNLIKELY(!record)) break;
        wf_row gap = m->gaps[k] = wf_row_at(world, record->location);
        if (WF_UNLIKELY(gap.chunk->group != from)) break;
        weft_entity moved = gap.chunk->entities[gap.row] = *fillers--;
        wf_page *page = &pages[(uint32_t)moved.id / WF_PAGE_RECORDS];
        page->records[moved.id % WF_PAGE_RECORDS].location = record->location;
        record->location = location + k;
        page->stamp = pages[(uint32_t)entity.id / WF_PAGE_RECORDS].stamp = gap.chunk->stamp = epoch;
        gap.chunk->change = tick;
        arrivals[k] = entity;
    }
    m->count = k;
}

// `to` is NULL for the column that is being removed.
WF_INLINE void shift_cells(const moves *m, size_t slot, char *to, size_t size) {
    const char *filler = m->filler.chunk->columns[slot].data + size * m->filler.row;
    for (size_t k = 0, count = m->count; k < count; k++) {
        char *gap = m->gaps[k].chunk->columns[slot].data + size * m->gaps[k].row;
        wf_shift_cell(to ? to + size * k : gap, gap, filler - size * k, size, to != NULL);
    }
}

static void shift_column(const moves *m, size_t slot, char *to, size_t size) {
    switch (to ? size : 0) {
    case 4: shift_cells(m, slot, to, 4); break;
    case 8: shift_cells(m, slot, to, 8); break;
    case 12: shift_cells(m, slot, to, 12); break;
    case 16: shift_cells(m, slot, to, 16); break;
    default: shift_cells(m, slot, to, size);
    }
}

static void move_columns(const moves *m, const wf_convoy *convoy) {
    const wf_archetype *from = m->filler.chunk->archetype;
    uint32_t changed = from->edge_slot;
    if (convoy->adding) {
        const void *defaults = from->edge->slots[changed].component->defaults;
        wf_column_fill(m->to.chunk, changed, m->to.row, m->count,
                       convoy->values ? convoy->values : defaults,
                       convoy->values ? convoy->stride : 0);
    }
    for (uint32_t slot = 0; slot < from->slot_count; slot++) {
        if (from->slots[slot].size == 0) continue;
        uint32_t target = slot < changed ? slot : convoy->adding ? slot + 1 : slot - 1;
        bool kept = convoy->adding || slot != changed;
        shift_column(m, slot, kept ? wf_cell(m->to.chunk, target, m->to.row) : NULL,
                     from->slots[slot].size);
    }
}

uint32_t wf_convoy_move(weft_world *world, const wf_convoy *convoy) {
    wf_row first = wf_row_of(world, entity_at(convoy, 0));
    moves m;
    if (!first.chunk ||
        !wf_quick_route(first.chunk, convoy->component, convoy->adding, 0, &m.to, &m.filler))
        return 0;
    // No chunk may fill up or run empty on the way.
    uint32_t room = WF_MIN(m.to.chunk->capacity - m.to.row, m.filler.row);
    move_ids(world, convoy, WF_MIN(convoy->count, room), &m);
    move_columns(&m, convoy);
    m.to.chunk->count += m.count;
    m.to.chunk->group->rows += m.count;
    m.filler.chunk->count -= m.count;
    m.filler.chunk->group->rows -= m.count;
    wf_chunk_touch(world, m.to.chunk);
    wf_chunk_touch(world, m.filler.chunk);
    world->layout_version++;
    return m.count;
}
