// Runs: many rows leaving one group, for several others or for none.
//
// The result is that of wf_move_row for each in turn. But each row's ids move at once, and its
// values wait for the end of the run. Then a column's cells all move in one short loop, which has
// no branch that depends on the data, and overlaps its cache misses.
//
//   source  [ a  b  c  d  e  f ]      run:  b by way 0,  a by way 1,  c by way 0
//   way 0   [ x | b  c ]              fillers:  f, e, d
//   way 1   [ y | a ]
//
// So between wf_leaving_begin and wf_leaving_end, nothing else may look at the groups involved.
#ifndef WF_STORE_ROWS_LEAVE_H
#define WF_STORE_ROWS_LEAVE_H

#include "store/rows.h"

// With 256 rows, starting and ending a run takes about three instructions for each.
enum { WF_MOST_LEAVING = 256, WF_MOST_WAYS = 12 };

/// A way's number in a run, and a row of its chunk. They are one word so that they are one store.
typedef union wf_arrival {
    struct {
        uint16_t row, way;
    };
    uint32_t word;
} wf_arrival;

/// Where some of a run's rows go.
typedef struct wf_way {
    wf_chunk *to;         // NULL if they are destroyed
    wf_arrival next, end; // where the next one goes, and where there is no more room
    uint32_t first;       // the first one's row
} wf_way;

typedef struct wf_leaving {
    wf_group *group;
    const weft_entity *filler; // the one that was taken last
    uint32_t most;             // rows that may leave, before the last chunk is empty
    uint32_t way_count;
    wf_way ways[WF_MOST_WAYS];
    // For each row that has left.
    wf_chunk *gap_chunks[WF_MOST_LEAVING];
    uint32_t gap_rows[WF_MOST_LEAVING];
    wf_arrival arrivals[WF_MOST_LEAVING];
} wf_leaving;

WF_INLINE void wf_leaving_begin(wf_leaving *run, wf_group *group) {
    run->group = group;
    run->filler = group->last->entities + group->last->count;
    run->most = WF_MIN(group->last->count, WF_MOST_LEAVING);
    run->way_count = 0;
}

/// Adds a way to the last chunk of another group, which has room. With no chunk, the way destroys
/// its rows, whose components must have no destroy hook. NULL if the run has that way, or too many.
wf_way *wf_leaving_way(wf_leaving *run, wf_chunk *to);

/// Takes the entity out as the run's row `k`, which is below `most`. False, having done nothing, if
/// it is dead or in another group, or if the way is full.
WF_INLINE bool wf_leave(weft_world *world, wf_leaving *run, size_t k, wf_way *way,
                        weft_entity entity) {
    assert(k < run->most);
    wf_record *record = (wf_record *)wf_record_of(world, entity);
    if (WF_UNLIKELY(!record)) return false;
    wf_row gap = wf_row_at(world, record->location);
    wf_arrival to = way->next;
    if (WF_UNLIKELY(gap.chunk->group != run->group || to.word == way->end.word)) return false;
    way->next.word = to.word + 1;
    run->gap_chunks[k] = gap.chunk;
    run->gap_rows[k] = gap.row;
    run->arrivals[k] = to;
    wf_shift_ids(world, entity, record, gap, *--run->filler, (wf_row){way->to, to.row});
    return true;
}

/// Moves the values of the `count` rows that have left. It frees the buffers of those that are
/// destroyed. Any other value that a row leaves behind must have been destroyed, and those that
/// they gain are the caller's to write, from each way's `first` row up to its `next`. The source
/// group may be freed.
void wf_leaving_end(weft_world *world, const wf_leaving *run, uint32_t count);

#endif
