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
// wf_move_rows does that for one row or for a run of them, to another group or to none. The ids go
// first, which settles where each gap is. Then each column follows in a loop of its own.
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

/// Move k takes its row from `gaps[k]` to `to.row + k`, and fills the gap from `filler.row - k`.
typedef struct wf_moves {
    const wf_copy_plan *plan;
    wf_row to; // its chunk is NULL if the rows are destroyed
    wf_row filler;
    wf_row *gaps;
    uint32_t count;
} wf_moves;

WF_INLINE wf_row wf_filler_of(const wf_chunk *chunk) {
    wf_chunk *last = chunk->group->last;
    return (wf_row){last, last->count - 1};
}

/// A move of the row at `gaps[0]` to the first reserved row of another group.
WF_INLINE wf_moves wf_move_to(wf_row *gaps, wf_row to, const wf_copy_plan *plan) {
    assert(to.chunk->group != gaps->chunk->group && to.row == to.chunk->count);
    if (!to.chunk) __builtin_unreachable();
    return (wf_moves){plan, to, wf_filler_of(gaps->chunk), gaps, 1};
}

/// A move that ends the life of the entity at `gaps[0]`. Its values must have been destroyed.
WF_INLINE wf_moves wf_move_out(wf_row *gaps) {
    return (wf_moves){gaps->chunk->archetype->plan, {NULL, 0}, wf_filler_of(gaps->chunk), gaps, 1};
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

// Shifts one lane of a column for every row of a move. A whole column is one lane at offset zero.
WF_INLINE void wf_shift_cells(const wf_moves *move, wf_copy_step step, size_t offset, size_t size,
                              bool kept) {
    const wf_chunk *to = move->to.chunk, *last = move->filler.chunk;
    char *filler =
        wf_column_at(last, step.from)->data + offset * last->lane_rows + size * move->filler.row;
    char *target =
        kept ? wf_column_at(to, step.to)->data + offset * to->lane_rows + size * move->to.row
             : NULL;
    const wf_row *gaps = move->gaps;
    for (size_t k = 0, count = move->count; k < count; k++) {
        const wf_chunk *chunk = gaps[k].chunk;
        char *gap =
            wf_column_at(chunk, step.from)->data + offset * chunk->lane_rows + size * gaps[k].row;
        wf_shift_cell(kept ? target + size * k : gap, gap, filler - size * k, size, kept);
    }
}

// In a run, the usual sizes get loops of their own.
WF_INLINE void wf_shift_lane(const wf_moves *move, wf_copy_step step, size_t offset, size_t size,
                             bool run) {
    bool kept = move->to.chunk && step.to;
    if (!kept)
        wf_shift_cells(move, step, offset, size, false);
    else if (run && size == 4)
        wf_shift_cells(move, step, offset, 4, true);
    else if (run && size == 8)
        wf_shift_cells(move, step, offset, 8, true);
    else if (run && size == 12)
        wf_shift_cells(move, step, offset, 12, true);
    else if (run && size == 16)
        wf_shift_cells(move, step, offset, 16, true);
    else
        wf_shift_cells(move, step, offset, size, true);
}

/// The steps of a move's plan that follow the whole columns.
void wf_shift_lanes_and_bits(const wf_moves *move);

WF_INLINE void wf_shift_values(const wf_moves *move, bool run) {
    const wf_copy_plan *plan = move->plan;
    for (const wf_copy_step *step = wf_copy_plan_steps(plan), *end = step + plan->whole; step < end;
         step++)
        wf_shift_lane(move, *step, 0, step->size, run);
    if (WF_LIKELY(plan->whole == plan->count)) return;
    // Copies, so that the caller's own can stay in registers.
    wf_row gap = move->gaps[0];
    wf_shift_lanes_and_bits(
        &(wf_moves){plan, move->to, move->filler, run ? move->gaps : &gap, move->count});
}

// Moves the ids and the records, and returns for how many rows.
WF_INLINE uint32_t wf_shift_ids(weft_world *world, const wf_moves *move, const char *entities,
                                size_t stride, uint32_t most) {
    // Locals, since the compiler cannot tell that the records being written are none of these.
    wf_page *pages = wf_store_of(world)->table.pages.items;
    uint64_t epoch = world->epoch, change = world->clock.change;
    const weft_entity *fillers = move->filler.chunk->entities + move->filler.row;
    wf_chunk *to = move->to.chunk;
    weft_entity *arrivals = to ? to->entities + move->to.row : NULL, entity;
    uint32_t arrival = to ? wf_location(to, move->to.row) : 0;
    memcpy(&entity, entities, sizeof entity);
    wf_row gap = move->gaps[0];
    assert(gap.chunk->entities[gap.row].id == entity.id);
    wf_record *record = wf_page_record(pages, entity);
    for (uint32_t k = 0;;) {
        weft_entity filler = gap.chunk->entities[gap.row] = *fillers--;
        wf_page_record(pages, filler)->location = record->location;
        pages[(uint32_t)filler.id / WF_PAGE_RECORDS].stamp = gap.chunk->stamp = epoch;
        gap.chunk->change = change;
        if (to) {
            record->location = arrival + k;
            arrivals[k] = entity;
        } else {
            wf_record_release(&wf_store_of(world)->table, record, entity);
        }
        pages[(uint32_t)entity.id / WF_PAGE_RECORDS].stamp = epoch;
        if (++k == most) return k;
        memcpy(&entity, entities + k * stride, sizeof entity);
        record = (wf_record *)wf_record_of(world, entity);
        if (WF_UNLIKELY(!record)) return k;
        gap = move->gaps[k] = wf_row_at(world, record->location);
        if (WF_UNLIKELY(gap.chunk->group != move->filler.chunk->group)) return k;
    }
}

/// Makes the move for the first entity, which is the one at `gaps[0]`, and for as many of the next
/// as are alive and in the same group, up to `most` in all and to the edge of a chunk. It sets
/// `move->count`. Each entity is `stride` bytes after the last, and `gaps` has room for `most`.
/// For one row, pass constants for those two: 0 and 1.
///
/// The values that the rows leave behind must have been destroyed, and those that they gain are the
/// caller's to write. The source group may be freed.
WF_INLINE void wf_move_rows(weft_world *world, wf_moves *move, const void *entities, size_t stride,
                            uint32_t most) {
    wf_row to = move->to, filler = move->filler;
    if (most > 1) most = WF_MIN(most, filler.row + 1);
    if (most > 1 && to.chunk) most = WF_MIN(most, to.chunk->capacity - to.row);
    if (to.chunk && WF_UNLIKELY(to.row == 0)) wf_chunk_open(world, to.chunk);
    uint32_t count = move->count = wf_shift_ids(world, move, entities, stride, most);
    if (to.chunk) wf_chunk_add_rows(world, to.chunk, (int32_t)count);
    wf_chunk_add_rows(world, filler.chunk, -(int32_t)count);
    world->layout_version++;
    wf_shift_values(move, stride > 0);
    if (WF_UNLIKELY(filler.row + 1 == count)) wf_chunk_close(world, filler.chunk);
}

/// Moves one row to the reserved end of another group, under the rules of wf_move_rows.
wf_row wf_row_move(weft_world *world, wf_row from, wf_group *to, const wf_copy_plan *plan);

/// Destroys one entity that is no longer attached to a parent or a child, without telling
/// observers.
void wf_row_destroy(weft_world *world, wf_row at);

enum { WF_RUN_LENGTH = 128 };

/// wf_move_rows for up to WF_RUN_LENGTH entities, of which the first is at `first`. With no
/// `target`, they are destroyed and must own nothing. Returns how many went.
uint32_t wf_run_move(weft_world *world, wf_row first, wf_group *target, const wf_copy_plan *plan,
                     const void *entities, size_t stride, uint32_t most);

/// Passes a group's first `count` chunks, which are full, to another group without copying a row.
/// Each becomes one of `targets`, from wf_chunk_create_target, and goes in before the other group's
/// partly filled chunk, so that it stays dense. That group's list has room for them.
void wf_group_pass_chunks(weft_world *world, wf_group *from, wf_group *to, wf_chunk *const *targets,
                          uint32_t count);

/// Copies all of a group's rows, in order, to the reserved end of another. The first may be freed.
void wf_group_pass_rows(weft_world *world, wf_group *from, wf_group *to);

#endif
