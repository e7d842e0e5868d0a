// Ending a run: its values, a column at a time.
#include "store/rows_leave.h"

wf_way *wf_leaving_way(wf_leaving *run, wf_chunk *to) {
    assert(!to || (to->group != run->group && to == wf_group_open_chunk(to->group)));
    for (uint32_t i = 0; i < run->way_count; i++)
        if (run->ways[i].to == to) return NULL;
    if (run->way_count == WF_MOST_WAYS) return NULL;
    uint16_t first = to ? (uint16_t)to->count : 0, end = to ? to->capacity : WF_MOST_LEAVING;
    uint16_t number = (uint16_t)run->way_count;
    run->ways[number] = (wf_way){to, {{first, number}}, {{end, number}}, first};
    return &run->ways[run->way_count++];
}

/// One lane of one column, as a run sees it. A whole column is one lane at offset zero.
typedef struct lane {
    const wf_leaving *run;
    size_t count, column, offset;
    const char *filler; // the first one's cell
    // By way: the cell of row zero, and the distance to the next. A way that drops the component
    // has a spare cell and a distance of zero, which saves a branch.
    char *to[WF_MOST_WAYS];
    size_t stride[WF_MOST_WAYS];
} lane;

typedef enum keeping { DROPPED, ONE_WAY, MANY_WAYS } keeping;

WF_INLINE void shift_cells(const lane *restrict of, size_t size, keeping kept, bool split) {
    const wf_leaving *run = of->run;
    const char *filler = of->filler;
    char *next = kept == ONE_WAY ? of->to[0] + size * run->ways[0].first : NULL;
    const size_t column = of->column, offset = of->offset, count = of->count;
    for (size_t k = 0; k < count; k++) {
        const wf_chunk *chunk = run->gap_chunks[k];
        char *gap = wf_column_at(chunk, column)->data + size * run->gap_rows[k], *to = gap;
        if (split) gap += offset * chunk->lane_rows;
        if (kept == MANY_WAYS)
            to = of->to[run->arrivals[k].way] +
                 of->stride[run->arrivals[k].way] * run->arrivals[k].row;
        if (kept == ONE_WAY) to = next + size * k;
        wf_shift_cell(to, gap, filler - size * k, size, kept != DROPPED);
    }
}

// The usual sizes get loops of their own.
WF_INLINE void shift_sized(const lane *of, size_t size, keeping kept) {
    if (of->offset > 0) {
        if (size == 4)
            shift_cells(of, 4, kept, true);
        else
            shift_cells(of, size, kept, true);
        return;
    }
    switch (size) {
    case 4: shift_cells(of, 4, kept, false); break;
    case 8: shift_cells(of, 8, kept, false); break;
    case 12: shift_cells(of, 12, kept, false); break;
    case 16: shift_cells(of, 16, kept, false); break;
    case 32: shift_cells(of, 32, kept, false); break;
    default: shift_cells(of, size, kept, false);
    }
}

/// The column that each way has for a component, or NULL if it drops it.
typedef struct targets {
    const wf_column *columns[WF_MOST_WAYS];
    uint32_t count; // that are not NULL
} targets;

static void find_targets(const wf_leaving *run, uint32_t component, targets *out) {
    out->count = 0;
    for (uint32_t i = 0; i < run->way_count; i++) {
        const wf_chunk *to = run->ways[i].to;
        uint32_t slot = to ? wf_slot_of(to->archetype, component) : WF_NO_SLOT;
        out->columns[i] = slot == WF_NO_SLOT ? NULL : &to->columns[slot];
        out->count += slot != WF_NO_SLOT;
    }
}

static void shift_lane(const wf_leaving *run, uint32_t count, uint32_t slot, wf_lane part,
                       const targets *kept) {
    const wf_chunk *last = run->group->last;
    size_t offset = part.offset, size = part.size;
    lane of;
    of.run = run;
    of.count = count;
    of.column = wf_column_offset(slot);
    of.offset = offset;
    of.filler = last->columns[slot].data + offset * last->lane_rows + size * (last->count - 1);
    for (uint32_t i = 0; i < run->way_count; i++) {
        const wf_column *column = kept->columns[i];
        of.to[i] = column ? column->data + offset * run->ways[i].to->lane_rows
                          : last->archetype->slots[slot].component->spare_cell;
        of.stride[i] = column ? size : 0;
    }
    if (kept->count == 0)
        shift_sized(&of, size, DROPPED);
    else if (run->way_count == 1)
        shift_sized(&of, size, ONE_WAY);
    else
        shift_sized(&of, size, MANY_WAYS);
}

// For a run in which rows are destroyed.
static void shift_buffers(const weft_world *world, const wf_leaving *run, uint32_t count,
                          uint32_t slot, const targets *kept) {
    const wf_chunk *last = run->group->last;
    const wf_component *component = last->archetype->slots[slot].component;
    size_t size = component->cell_size;
    const char *filler = wf_cell(last, slot, last->count - 1);
    for (size_t k = 0; k < count; k++) {
        wf_arrival at = run->arrivals[k];
        char *gap = run->gap_chunks[k]->columns[slot].data + size * run->gap_rows[k];
        const wf_column *to = kept->columns[at.way];
        if (((const wf_buffer *)gap)->heap && !run->ways[at.way].to)
            wf_cells_destroy(world, component, gap, 1);
        wf_shift_cell(to ? to->data + size * at.row : gap, gap, filler - size * k, size,
                      to != NULL);
    }
}

static void shift_bits(const wf_leaving *run, uint32_t count, uint32_t slot, const targets *kept) {
    const wf_chunk *last = run->group->last;
    const wf_column *filler = &last->columns[slot];
    for (uint32_t k = 0, filler_row = last->count - 1; k < count; k++, filler_row--) {
        const wf_column *gap = &run->gap_chunks[k]->columns[slot];
        if (WF_UNLIKELY(wf_bit_is_set(gap->off, run->gap_rows[k]) ||
                        wf_bit_is_set(filler->off, filler_row)))
            wf_shift_bit(kept->columns[run->arrivals[k].way], run->arrivals[k].row, gap,
                         run->gap_rows[k], filler, filler_row);
    }
}

void wf_leaving_end(weft_world *world, const wf_leaving *run, uint32_t count) {
    if (count == 0) return;
    wf_chunk *last = run->group->last;
    const wf_archetype *archetype = last->archetype;
    for (uint32_t slot = 0; slot < archetype->slot_count; slot++) {
        const wf_slot *of = &archetype->slots[slot];
        if (of->size == 0 && !of->enableable) continue;
        const wf_component *component = of->component;
        targets kept;
        find_targets(run, of->index, &kept);
        if (component->kind == WEFT_KIND_BUFFER && kept.count < run->way_count)
            shift_buffers(world, run, count, slot, &kept);
        else if (!of->split && of->size > 0)
            shift_lane(run, count, slot, (wf_lane){0, of->size}, &kept);
        for (uint32_t i = 0; i < component->lanes.count; i++)
            shift_lane(run, count, slot, component->lanes.items[i], &kept);
        if (of->enableable) shift_bits(run, count, slot, &kept);
    }
    for (const wf_way *way = run->ways; way < run->ways + run->way_count; way++)
        if (way->to && way->next.row > way->first)
            wf_chunk_add_rows(world, way->to, (int32_t)(way->next.row - way->first));
    wf_chunk_add_rows(world, last, -(int32_t)count);
    world->layout_version++;
    if (last->count == 0) wf_chunk_close(world, last);
}
