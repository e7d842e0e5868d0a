// Many births and deaths at once, in parallel by chunk.
//
// A *turnover* is one chunk's deaths and the births that its batches asked for. A *litter* is the
// newborn of one call. Most of the work stays inside the chunk:
//
//   before    [ a  b† c* d† e† ][ f* g* h  ]        † dies   * has a child, written C, F, G
//   1. bear   [ a  C  c  -  -  ][ f  g  h  F  G ]   newborn take the rows and the indices of their
//                                                   own chunk's dead; the rest go last in the group
//   2. close  [ a  C  c  F  G  ][ f  g  h  ]        the group's last rows fill the gaps, in order
//
// A dead parent's row is not reused, so no copy reads a row that another overwrites. Prefix sums
// over the turnovers say where each appends and which rows fill its gaps, so the result does not
// depend on the threads. Only the appended rows take ids from the free list, beside the first pass.
#ifndef WF_STORE_ROWS_TURNOVER_H
#define WF_STORE_ROWS_TURNOVER_H

#include "store/table.h"

/// Values for every newborn of a litter, as whole structs.
typedef struct wf_litter_column {
    wf_component *component;
    size_t offset; // from the litter
} wf_litter_column;

/// Its columns and parents follow it in memory, so that the whole can be moved.
typedef struct wf_litter {
    wf_row source; // what the newborn copy; its chunk is NULL if they start from defaults
    uint32_t count, column_count;
    size_t columns; // the offset of its wf_litter_columns
    size_t parents; // that of a uint16_t row of the source's chunk for each; zero: `source.row`

    // Planned.
    struct wf_litter *next;
    wf_group *group;
    uint32_t reused;    // how many, from the first, take the row of one that died
    uint32_t first_row; // in the group, of the rest
    uint32_t first_born;
} wf_litter;

typedef struct wf_turnover {
    wf_chunk *chunk;   // NULL if it has only births, from a callback with no rows
    uint32_t deaths;   // once the births are planned: those whose rows are not reused
    uint32_t reusable; // the deaths of rows that are not parents

    // Planned.
    wf_litter *first_litter, *last_litter;
    uint32_t reused;
    uint32_t fills;                // gaps below the group's new end
    uint32_t filler_chunk, passed; // its first filler comes after so many live rows of this chunk
    uint32_t freed_before;         // by the turnovers before it
    uint32_t first_freed, last_freed; // the ends of a list of records

    uint64_t dead[WF_MASK_WORDS], parents[WF_MASK_WORDS];
    uint64_t taken[WF_MASK_WORDS]; // by newborn; these leave `dead`
} wf_turnover;

typedef struct wf_turnover_group {
    wf_group *group;
    uint32_t appended, gaps;
    uint32_t filler_chunk, passed; // as in wf_turnover, for the next one
} wf_turnover_group;

/// Zeroed is empty. Its memory is kept from one use to the next.
typedef struct wf_turnover_plan {
    weft_world *world;
    WF_VEC(wf_turnover *) turnovers;
    WF_VEC(wf_turnover *) by_chunk; // by id; its count is not used
    WF_VEC(wf_turnover_group) groups;
    uint64_t births, deaths;
    /// A guess at the top of the free list, last first: the indices that turnovers have freed. The
    /// list is linked, so without this each id would wait for a cache miss. It is only prefetched.
    WF_VEC(uint32_t) freed;
    bool lists_born;          // `born` is wanted
    WF_VEC(weft_entity) born; // in the order of turnovers and litters
} wf_turnover_plan;

/// Whether entities of this archetype can die in a turnover, and whether they can be copied in one.
bool wf_dies_by_batch(const wf_archetype *archetype);
bool wf_copies_by_batch(const wf_archetype *archetype);

/// Sets `deaths` and `reusable` from the masks.
void wf_turnover_count(wf_turnover *turnover);

/// Adds a turnover to the plan, or merges it into an earlier one of its chunk. Returns the one that
/// stands for it, or NULL if memory ran out.
wf_turnover *wf_turnover_add(weft_world *world, wf_turnover_plan *plan, wf_turnover *turnover);
/// Adds a litter, whose `group` is set, to such a turnover. False if memory ran out.
bool wf_turnover_add_litter(wf_turnover_plan *plan, wf_turnover *turnover, wf_litter *litter);

/// Reserves, tells on_remove observers, and moves the rows. On failure nothing has changed. It
/// fills `born` if `lists_born` is set, and sets that itself if there are on_add observers to tell,
/// which is the caller's to do.
weft_status wf_turnover_apply(wf_turnover_plan *plan);

/// Empties the plan, applied or not, but for `born`.
void wf_turnover_end(wf_turnover_plan *plan);
void wf_turnover_plan_free(const weft_world *world, wf_turnover_plan *plan);

// The parallel parts, in rows_turnover_copy.c. Each is for one turnover.

void wf_turnover_bear(const wf_turnover_plan *plan, wf_turnover *turnover);
/// Once the newborn have ids: lists them, and points their copies of self-references at themselves.
void wf_turnover_name(const wf_turnover_plan *plan, const wf_turnover *turnover);
/// Frees the ids of the dead, as a list whose last link is the caller's to set, and fills the gaps.
void wf_turnover_close(const wf_turnover_plan *plan, wf_turnover *turnover);

/// NULL if the chunk has none.
WF_INLINE wf_turnover *wf_turnover_of(const wf_turnover_plan *plan, const wf_chunk *chunk) {
    return chunk->id < plan->by_chunk.capacity ? plan->by_chunk.items[chunk->id] : NULL;
}

/// Without a call, where the build may not assume an instruction for it.
WF_INLINE uint32_t wf_count_bits(uint64_t bits) {
    bits -= bits >> 1 & 0x5555555555555555;
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
    return (uint32_t)(((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56);
}

/// Lists the rows of a mask in order, and returns how many. `rows` has room for a chunk's.
WF_INLINE uint32_t wf_list_rows(const uint64_t mask[WF_MASK_WORDS], uint16_t *rows) {
    uint32_t count = 0;
    for (uint32_t word = 0; word < WF_MASK_WORDS; word++)
        for (uint64_t bits = mask[word]; bits; bits &= bits - 1)
            rows[count++] = (uint16_t)(word * 64 + (uint32_t)__builtin_ctzll(bits));
    return count;
}

#endif
