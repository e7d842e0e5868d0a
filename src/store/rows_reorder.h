// Many arrivals in one group and departures from it, worked out on indices and then made at once.
//
// The result is that of wf_move_row for each in turn, but no row is copied more than twice, and
// any number of threads can copy. A row is named by where it started: those that were there by
// their row, and arrival k by `before + k`. Only the last `departures` rows can become fillers, so
// the work follows the events and not the size of the group.
//
//            0              base        before        after
//   rows     │ never move   │ may fill   │ new          │ parked, and never visible │
//
//   1. wf_reorder_reserve, wf_reorder_open    on the thread that has the world
//   2. wf_reorder_begin, the events, _end     one thread for each group
//   3. the caller builds each arrival         in parallel. An arrival that ends below `before` is
//                                             parked, since the row there may yet be read.
//   4. wf_reorder_fill                        in parallel: fillers and parked rows go to their gaps
//   5. wf_reorder_close                       on the thread that has the world
#ifndef WF_STORE_ROWS_REORDER_H
#define WF_STORE_ROWS_REORDER_H

#include "store/rows.h"

#define WF_DEPARTED UINT32_MAX

typedef struct wf_reorder {
    wf_group *group;
    uint32_t arrivals, departures;
    uint32_t before, after; // the group's rows
    uint32_t base;
    uint32_t count, lowest, highest; // rows so far, and the fewest and most there have been
    uint32_t *rows;                  // by name, from `base` on: where it is, or WF_DEPARTED
    uint32_t *names;                 // by row, from `base` on: who is there
    uint32_t *built;                 // by arrival: the row in which to build it
} wf_reorder;

/// Makes room for the arrivals, once their number and that of the departures are set. It changes
/// nothing observable. The group must stay pinned until it is closed.
bool wf_reorder_reserve(weft_world *world, wf_reorder *reorder);

/// How many names there are from `base` on.
WF_INLINE uint32_t wf_reorder_length(const wf_reorder *reorder) {
    return reorder->before - reorder->base + reorder->arrivals;
}

/// `indices` has room for three times wf_reorder_length, and lasts until the group is closed.
void wf_reorder_open(weft_world *world, wf_reorder *reorder, uint32_t *indices);

void wf_reorder_begin(wf_reorder *reorder);

WF_INLINE void wf_reorder_arrive(wf_reorder *reorder, uint32_t name) {
    assert(name >= reorder->before && name - reorder->before < reorder->arrivals);
    reorder->rows[name - reorder->base] = reorder->count;
    reorder->names[reorder->count++ - reorder->base] = name;
    reorder->highest = WF_MAX(reorder->highest, reorder->count);
}

WF_INLINE void wf_reorder_depart(const weft_world *world, wf_reorder *reorder, uint32_t name) {
    uint32_t base = reorder->base, gap = name < base ? name : reorder->rows[name - base];
    assert(gap < reorder->count && reorder->count > base);
    uint32_t filler = reorder->names[--reorder->count - base];
    reorder->rows[filler - base] = gap;
    if (gap >= base) reorder->names[gap - base] = filler;
    if (name >= base) reorder->rows[name - base] = WF_DEPARTED;
    reorder->lowest = WF_MIN(reorder->lowest, reorder->count);
    wf_chunk_touch(world, wf_group_chunk(reorder->group, gap));
}

void wf_reorder_end(const weft_world *world, wf_reorder *reorder);

/// Where to build an arrival that stays. It gets its id, and its record if this is its last row.
wf_row wf_reorder_place(const weft_world *world, const wf_reorder *reorder, uint32_t arrival,
                        weft_entity entity);

/// Copies the values and enable bits that a plan keeps. Other threads may be copying other rows.
void wf_row_copy(wf_row to, wf_row from, const wf_copy_plan *plan);

/// Asks for a row's cells ahead of that.
WF_INLINE void wf_row_prefetch(wf_row at) {
    const wf_copy_plan *plan = at.chunk->archetype->plan;
    __builtin_prefetch(at.chunk->entities + at.row);
    for (const wf_copy_step *step = wf_copy_plan_steps(plan), *end = step + plan->whole; step < end;
         step++)
        __builtin_prefetch(wf_column_at(at.chunk, step->from)->data + (size_t)step->size * at.row);
}

/// Switches a row on or off, while other threads may do so for its neighbours.
void wf_row_enable_shared(const wf_column *column, uint32_t row, bool enabled);

/// wf_column_touch, while other threads may do the same.
void wf_column_touch_shared(const weft_world *world, wf_column *column);

/// Moves the rows whose names, counted from `base`, lie in a range. All arrivals have been built.
void wf_reorder_fill(const weft_world *world, const wf_reorder *reorder, uint32_t begin,
                     uint32_t end);

void wf_reorder_close(weft_world *world, const wf_reorder *reorder);

#endif
