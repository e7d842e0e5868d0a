// The parts of the row mover that need not be inline, and changes to whole chunks and groups.
#include "store/rows.h"

#include "store/shortcut.h"

void wf_chunk_open(weft_world *world, wf_chunk *chunk) {
    wf_store *store = wf_store_of(world);
    assert(chunk->count == 0);
    if (chunk->group->serial == 0) wf_order_append(world, chunk->group);
    chunk->id = store->free_chunk_ids.count > 0
                    ? store->free_chunk_ids.items[--store->free_chunk_ids.count]
                    : store->chunks.count++;
    store->chunks.items[chunk->id] = chunk->group->last = chunk;
    chunk->place = chunk->group->rows / WEFT_CHUNK_ROWS;
    wf_shortcuts_set(chunk, chunk->id, true);
}

static void find_last(wf_group *group) {
    group->last = group->rows > 0 ? wf_group_chunk(group, group->rows - 1) : NULL;
}

static void release_id(weft_world *world, wf_chunk *chunk) {
    wf_store *store = wf_store_of(world);
    assert(chunk->count == 0 && store->chunks.items[chunk->id] == chunk);
    // A spare chunk may get rows again after a restore has put the clock back.
    for (uint32_t slot = 0; slot < chunk->archetype->slot_count; slot++) {
        wf_column *column = &chunk->columns[slot];
        column->change = 0;
        if (column->off) *wf_switch_change(column, false) = *wf_switch_change(column, true) = 0;
    }
    store->chunks.items[chunk->id] = NULL;
    wf_shortcuts_set(chunk, chunk->id, false);
    WF_VEC_PUSH(&store->free_chunk_ids, chunk->id);
    find_last(chunk->group);
}

static void settle(weft_world *world, wf_group *group) {
    if (group->rows == 0 && group->serial != 0) wf_order_remove(world, group);
    wf_group_trim(world, group);
}

void wf_chunk_close(weft_world *world, wf_chunk *chunk) {
    release_id(world, chunk);
    settle(world, chunk->group);
}

void wf_group_extend(weft_world *world, wf_group *group, uint32_t count) {
    assert(count <= group->room - group->rows);
    if (count == 0) return;
    for (uint32_t end = group->rows + count; group->rows < end;) {
        wf_chunk *chunk = wf_group_chunk(group, group->rows);
        if (chunk->count == 0) wf_chunk_open(world, chunk);
        wf_chunk_add_rows(world, chunk, (int32_t)wf_run_length(group->rows, end));
    }
    world->layout_version++;
}

void wf_group_truncate(weft_world *world, wf_group *group, uint32_t rows) {
    bool emptied = group->rows == 0 && group->serial != 0; // its chunks were passed on
    while (group->rows > rows) {
        wf_chunk *chunk = group->last;
        wf_chunk_add_rows(world, chunk, -(int32_t)WF_MIN(chunk->count, group->rows - rows));
        wf_chunk_clear_bits(chunk, chunk->count);
        if (chunk->count > 0) break;
        release_id(world, chunk);
        emptied = true;
    }
    world->layout_version++;
    if (emptied) settle(world, group);
}

static void shift_lanes(const wf_component *component, wf_copy_step step, wf_row to, wf_row gap,
                        wf_row filler) {
    for (uint32_t k = 0; k < component->lanes.count; k++) {
        wf_lane lane = component->lanes.items[k];
        uint32_t from = wf_column_slot(step.from);
        char *hole = wf_lane_at(gap.chunk, from, lane, gap.row);
        wf_shift_cell(to.chunk ? wf_lane_at(to.chunk, wf_column_slot(step.to), lane, to.row) : hole,
                      hole, wf_lane_at(filler.chunk, from, lane, filler.row), lane.size, true);
    }
}

WF_INLINE void shift_word_lanes(uint32_t lanes, wf_copy_step step, wf_row to, wf_row gap,
                                wf_row filler) {
    char *hole = wf_column_at(gap.chunk, step.from)->data + 4 * (size_t)gap.row;
    const char *filling = wf_column_at(filler.chunk, step.from)->data + 4 * (size_t)filler.row;
    char *kept = to.chunk ? wf_column_at(to.chunk, step.to)->data + 4 * (size_t)to.row : hole;
    size_t hole_lane = 4 * (size_t)gap.chunk->lane_rows;
    size_t filling_lane = 4 * (size_t)filler.chunk->lane_rows;
    size_t kept_lane = to.chunk ? 4 * (size_t)to.chunk->lane_rows : hole_lane;
    for (;; kept += kept_lane, hole += hole_lane, filling += filling_lane) {
        wf_shift_bytes(kept, hole, filling, 4, true);
        if (--lanes == 0) return;
    }
}

void wf_shift_lanes_and_bits(const wf_copy_plan *plan, wf_chunk *to, wf_row gap, wf_chunk *last) {
    const wf_copy_step *first = wf_copy_plan_steps(plan), *step = first + plan->whole;
    wf_row filler = {last, last->count};
    uint32_t to_row = to ? to->count - 1 : 0;
    for (; step < first + plan->split; step++) {
        const wf_component *component = wf_step_component(last->archetype, *step);
        wf_row kept = {step->to ? to : NULL, to_row};
        if (WF_LIKELY(component->word_lanes > 0))
            shift_word_lanes(component->word_lanes, *step, kept, gap, filler);
        else
            shift_lanes(component, *step, kept, gap, filler);
    }
    for (; step < first + plan->count; step++)
        wf_shift_bit(to && step->to ? wf_column_at(to, step->to) : NULL, to_row,
                     wf_column_at(gap.chunk, step->from), gap.row, wf_column_at(last, step->from),
                     filler.row);
}

wf_row wf_row_move(weft_world *world, wf_row from, wf_group *to, const wf_copy_plan *plan) {
    wf_chunk *last = from.chunk->group->last;
    wf_row target = wf_group_row(to, to->rows);
    if (!target.chunk) __builtin_unreachable();
    if (target.row == 0) wf_chunk_open(world, target.chunk);
    wf_move_row(world, from.chunk->entities[from.row], from, target.chunk, plan);
    if (last->count == 0) wf_chunk_close(world, last);
    return target;
}

void wf_row_destroy(weft_world *world, wf_row at) {
    wf_chunk *last = at.chunk->group->last;
    if (at.chunk->archetype->owns) wf_values_destroy(world, at.chunk, at.row, 1);
    wf_move_row(world, at.chunk->entities[at.row], at, NULL, at.chunk->archetype->plan);
    if (last->count == 0) wf_chunk_close(world, last);
}

// Passes rows, id and common columns from a full chunk to its target, and frees the former.
static void pass_chunk(weft_world *world, wf_chunk *target, wf_chunk *from) {
    assert(from->count == WEFT_CHUNK_ROWS && target->count == 0);
    wf_shortcuts_set(from, from->id, false);
    wf_chunk_take_columns(target, from);
    target->id = from->id;
    wf_store_of(world)->chunks.items[target->id] = target;
    wf_shortcuts_set(target, target->id, true);
    wf_chunk_add_rows(world, target, WEFT_CHUNK_ROWS);
    wf_chunk_add_rows(world, from, -WEFT_CHUNK_ROWS);
    wf_chunk_free(world, from);
}

void wf_group_pass_chunks(weft_world *world, wf_group *from, wf_group *to, wf_chunk *const *targets,
                          uint32_t count) {
    assert(count <= from->rows / WEFT_CHUNK_ROWS &&
           count <= to->chunks.capacity - to->chunks.count);
    uint32_t at = to->rows / WEFT_CHUNK_ROWS;
    memmove(to->chunks.items + at + count, to->chunks.items + at,
            (to->chunks.count - at) * sizeof(wf_chunk *));
    memcpy(to->chunks.items + at, targets, count * sizeof(wf_chunk *));
    // Last first, so that the columns left behind are taken again in the order that they had.
    for (uint32_t i = count; i-- > 0;) pass_chunk(world, targets[i], from->chunks.items[i]);
    memmove(from->chunks.items, from->chunks.items + count,
            (from->chunks.count - count) * sizeof(wf_chunk *));
    from->chunks.count -= count;
    from->room -= count * WEFT_CHUNK_ROWS;
    to->chunks.count += count;
    to->room += count * WEFT_CHUNK_ROWS;
    for (uint32_t i = 0; i < from->chunks.count; i++) from->chunks.items[i]->place = i;
    for (uint32_t i = at; i < to->chunks.count; i++) to->chunks.items[i]->place = i;
    find_last(from);
    find_last(to);
    if (to->serial == 0) wf_order_append(world, to);
}

void wf_group_pass_rows(weft_world *world, wf_group *from, wf_group *to) {
    for (uint32_t done = 0, length; done < from->rows; done += length) {
        wf_row source = wf_group_row(from, done), target = wf_group_row(to, to->rows);
        length = WF_MIN(wf_run_length(done, from->rows), WEFT_CHUNK_ROWS - target.row);
        wf_group_extend(world, to, length);
        wf_rows_copy(target.chunk, target.row, source.chunk, source.row, length);
        for (uint32_t row = target.row; row < target.row + length; row++)
            wf_record_edit(world, (uint32_t)target.chunk->entities[row].id)->location =
                wf_location(target.chunk, row);
    }
    wf_group_truncate(world, from, 0);
}
