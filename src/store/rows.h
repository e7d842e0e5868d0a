// Rows coming, going and moving. The rows.* files are the only code that changes how many rows a
// chunk or a group has, or where a live entity's record points.
//
// A row leaves its group by swap-remove: the group's last row, the filler, takes its place.
//
//   source  [ a  b  c  d  e ]                 source  [ a  e  c  d ]
//               gap      filler       ->
//   target  [ x  y ]                          target  [ x  y  b ]
//                    to
//
// wf_move_row does that for one row, to another group or to none. rows_leave.h does it for many.
#ifndef WF_STORE_ROWS_H
#define WF_STORE_ROWS_H

#include "store/edge.h"
#include "store/table.h"

/// Gives an empty chunk an id, and its group a place in the iteration order, before rows arrive.
void wf_chunk_open(weft_world *world, wf_chunk *chunk);
/// Takes those back once its rows have gone. The chunk and its group may be freed.
void wf_chunk_close(weft_world *world, wf_chunk *chunk);

/// Adds rows to a group's last chunk or, if `count` is negative, takes them away.
WF_INLINE void wf_chunk_add_rows(weft_world *world, wf_chunk *chunk, int32_t count) {
    wf_group_changed(world, chunk->group);
    chunk->group->rows += (uint32_t)count;
    chunk->count += (uint32_t)count;
    assert(chunk->count <= chunk->capacity);
    wf_chunk_touch(world, chunk);
}

/// Makes reserved rows visible. Their entities and records are the caller's to set.
void wf_group_extend(weft_world *world, wf_group *group, uint32_t count);

/// Drops all rows past the first `rows`, whose values have been destroyed or moved out. The group
/// may be freed.
void wf_group_truncate(weft_world *world, wf_group *group, uint32_t rows);

/// Makes the reserved row after a chunk's last one visible, as a new entity. There must be an id.
WF_INLINE weft_entity wf_row_create(weft_world *world, wf_chunk *chunk) {
    uint32_t row = chunk->count;
    assert(row > 0 && chunk == chunk->group->last);
    wf_chunk_add_rows(world, chunk, 1);
    world->layout_version++;
    return wf_table_take(world, chunk, row);
}

// `gap` may be `filler`, so bytes go by way of registers.
WF_INLINE void wf_shift_bytes(char *to, char *gap, const char *filler, size_t size, bool kept) {
    char moved[16], filling[16];
    memcpy(moved, gap, size);
    memcpy(filling, filler, size);
    if (kept) memcpy(to, moved, size);
    memcpy(gap, filling, size);
}

// Copies the cell at `gap` to `to` if it is `kept`, and then the one at `filler` to `gap`. A call
// to memcpy here would cost the caller its registers, whatever the size.
WF_INLINE void wf_shift_cell(char *to, char *gap, const char *filler, size_t size, bool kept) {
    if (size == 12) {
        wf_shift_bytes(to, gap, filler, 8, kept);
        wf_shift_bytes(to + 8, gap + 8, filler + 8, 4, kept);
    } else if (size == 4) {
        wf_shift_bytes(to, gap, filler, 4, kept);
    } else if (size == 8) {
        wf_shift_bytes(to, gap, filler, 8, kept);
    } else {
        for (size_t at = 0; at + 16 <= size; at += 16)
            wf_shift_bytes(to + at, gap + at, filler + at, 16, kept);
        if (size % 16 == 0) return;
        // What is left goes in pieces of 8, 4, 2 and 1 bytes, as the bits of the size say.
        size_t at = size & ~(size_t)15;
        if (size & 8) wf_shift_bytes(to + at, gap + at, filler + at, 8, kept);
        at += size & 8;
        if (size & 4) wf_shift_bytes(to + at, gap + at, filler + at, 4, kept);
        at += size & 4;
        if (size & 2) wf_shift_bytes(to + at, gap + at, filler + at, 2, kept);
        at += size & 2;
        if (size & 1) wf_shift_bytes(to + at, gap + at, filler + at, 1, kept);
    }
}

/// The same for an enable bit. `to` is NULL unless it is kept. Bits past a chunk's count are clear,
/// and most rows are switched on, so most moves write none.
WF_INLINE void wf_shift_bit(const wf_column *to, uint32_t to_row, const wf_column *gap,
                            uint32_t gap_row, const wf_column *filler, uint32_t filler_row) {
    bool moved_off = wf_bit_is_set(gap->off, gap_row);
    bool filler_off = wf_bit_is_set(filler->off, filler_row);
    if (!(moved_off | filler_off)) return;
    if (to) wf_row_enable(to, to_row, !moved_off);
    wf_row_enable(gap, gap_row, !filler_off);
    wf_row_enable(filler, filler_row, true);
}

/// The same for the ids, with their records. If `to` has no chunk, the entity's life ends.
WF_INLINE void wf_shift_ids(weft_world *world, weft_entity entity, wf_record *record, wf_row gap,
                            weft_entity filler, wf_row to) {
    assert(gap.chunk->entities[gap.row].id == entity.id);
    wf_table *table = &wf_store_of(world)->table;
    wf_page *pages = table->pages.items;
    uint64_t epoch = world->epoch;
    uint32_t location = record->location;
    wf_chunk_touch(world, gap.chunk);
    gap.chunk->entities[gap.row] = filler;
    wf_page_record(pages, filler)->location = location;
    pages[(uint32_t)filler.id / WF_PAGE_RECORDS].stamp = epoch;
    pages[(uint32_t)entity.id / WF_PAGE_RECORDS].stamp = epoch;
    if (to.chunk) {
        record->location = wf_location(to.chunk, to.row);
        to.chunk->entities[to.row] = entity;
    } else {
        wf_record_release(table, record, entity);
    }
}

// Hides where a value came from. gcc otherwise works out addresses for a later part of a move in an
// earlier one, and keeps them on the stack: a tenth of a move's instructions.
#define WF_AFRESH(value) __asm__ volatile("" : "+r"(value))

// Shifts the whole columns from `step` up to `end`. A `size` of zero stands for each step's own.
WF_INLINE const wf_copy_step *wf_shift_columns(const wf_copy_step *step, const wf_copy_step *end,
                                               size_t size, wf_row to, wf_row gap, wf_row filler) {
    for (; step != end; step++) {
        size_t cell = size ? size : step->size, from = step->from;
        bool kept = to.chunk && (size || step->to);
        char *hole = wf_column_at(gap.chunk, from)->data + cell * gap.row;
        const char *filling = wf_column_at(filler.chunk, from)->data + cell * filler.row;
        if (kept)
            wf_shift_cell(wf_column_at(to.chunk, step->to)->data + cell * to.row, hole, filling,
                          cell, true);
        else
            wf_shift_cell(hole, hole, filling, cell, false);
    }
    return step;
}

/// The steps of a plan that follow the whole columns, once the counts of rows have changed.
void wf_shift_lanes_and_bits(const wf_copy_plan *plan, wf_chunk *to, wf_row gap, wf_chunk *last);

/// Moves a live entity's row from `gap` to the first reserved row of another group's last chunk or,
/// with no chunk, ends its life. The values that it leaves behind must have been destroyed, and
/// those that it gains are the caller's to write. The caller opens and closes chunks.
WF_INLINE void wf_move_row(weft_world *world, weft_entity entity, wf_row gap, wf_chunk *target,
                           const wf_copy_plan *plan) {
    WF_AFRESH(entity.id);
    WF_AFRESH(gap.row);
    wf_chunk *last = gap.chunk->group->last;
    assert(!target || (target->group != last->group && target == target->group->last));
    wf_row to = {target, target ? target->count : 0}, filler = {last, last->count - 1};
    wf_shift_ids(world, entity, wf_record_at(world, (uint32_t)entity.id), gap,
                 last->entities[filler.row], to);
    if (target) wf_chunk_add_rows(world, target, 1);
    wf_chunk_add_rows(world, last, -1);
    world->layout_version++;
    WF_AFRESH(gap.row);
    WF_AFRESH(filler.row);
    if (target) WF_AFRESH(to.row);
    const wf_copy_step *first = wf_copy_plan_steps(plan), *step = first;
    step = wf_shift_columns(step, first + plan->sized[0], 4, to, gap, filler);
    step = wf_shift_columns(step, first + plan->sized[1], 8, to, gap, filler);
    step = wf_shift_columns(step, first + plan->sized[2], 12, to, gap, filler);
    if (step == first + plan->count) return;
    step = wf_shift_columns(step, first + plan->sized[3], 16, to, gap, filler);
    step = wf_shift_columns(step, first + plan->whole, 0, to, gap, filler);
    if (WF_UNLIKELY(step != first + plan->count)) wf_shift_lanes_and_bits(plan, target, gap, last);
}

/// Moves one row to the reserved end of another group, as wf_move_row does. It opens and closes
/// chunks, so the source group may be freed.
wf_row wf_row_move(weft_world *world, wf_row from, wf_group *to, const wf_copy_plan *plan);

/// Destroys one entity that is no longer attached to a parent or a child, without telling
/// observers.
void wf_row_destroy(weft_world *world, wf_row at);

/// Passes a group's first `count` chunks, which are full, to another group without copying a row.
/// Each becomes one of `targets`, from wf_chunk_create_target, and goes in before the other group's
/// partly filled chunk, so that it stays dense. That group's list has room for them.
void wf_group_pass_chunks(weft_world *world, wf_group *from, wf_group *to, wf_chunk *const *targets,
                          uint32_t count);

/// Copies all of a group's rows, in order, to the reserved end of another. The first may be freed.
void wf_group_pass_rows(weft_world *world, wf_group *from, wf_group *to);

#endif
