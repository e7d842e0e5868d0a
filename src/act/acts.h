// What a system keeps for its scatters, claims, births and deaths. None of it outlasts a phase, so
// none of it is state.
//
//                     in a batch                 when the pass ends         when the phase ends
//   scatter           items into a tray          combined, by shard
//   claim             items into a tray          ranked, by shard
//   births, deaths    masks and litters                                     store/rows_turnover.h
//
// On one thread a scatter needs no tray, unless the system could see its own targets change.
#ifndef WF_ACT_ACTS_H
#define WF_ACT_ACTS_H

#include "act/tray.h"
#include "store/rows_turnover.h"

#include <weft/act.h>

/// Combines value i, which is `stride` bytes after the last, into the number at `places[i]`.
typedef void wf_combine_fn(char *const *places, const char *values, size_t stride, uint32_t count);

/// NULL if the scalar is not a number, or does not suit that way of combining.
wf_combine_fn *wf_combiner(weft_scalar scalar, weft_combine combine);
/// Writes the number 1, and the one that combining leaves no trace of.
void wf_scalar_constants(weft_scalar scalar, weft_combine combine, void *one, void *identity);

/// See scatter_mirror.c. Items are *far* if their targets lie far apart in the entity table.
typedef struct wf_mirror {
    wf_bytes entries;
    size_t cleared; // bytes
    bool open;
    uint64_t far_items, last_far_items; // in this pass, and in the last that scattered
    uint64_t worth_at;                  // far items; zero until the numbers have been counted
} wf_mirror;

/// One scatter or claim term.
typedef struct wf_act {
    const wf_term *term;
    weft_world *world;
    uint64_t change; // of the system's run
    wf_trays trays;
    wf_lane number; // where the scattered number or the rank lies in its struct
    size_t stride;  // from one row's or cell's to the next

    // Of a scatter.
    wf_combine_fn *combine;
    uint64_t one, fresh; // the first bytes of each are a number; `fresh` is for WEFT_AFRESH
    bool seen;           // another of the system's terms reaches the targets
    bool direct;         // this run combines at once
    bool must_reset;
    char *cells; // the first one's number
    uint32_t cell_count;
    uint64_t *stamps;       // of a lattice's pages
    WF_VEC(char *) columns; // by chunk id: row 0's number, once this run has marked that column
    wf_mirror mirror;

    // Of a claim.
    bool counts;            // the number of claims follows the rank
    WF_VEC(wf_bytes) rooms; // by shard
} wf_act;

/// One batch's births and deaths.
typedef struct wf_batch_turnover {
    bool used;
    size_t litter_bytes, last_litter;
    wf_bytes litters;              // wf_kept_litters
    WF_VEC(weft_entity) destroyed; // those that must die one by one
    wf_turnover rows;
} wf_batch_turnover;

/// A wf_litter, and what only recording and playback need. If `by_id` is set, the newborn are
/// spawned one by one, and the litter's parents are entities.
typedef struct wf_kept_litter {
    wf_litter litter;
    size_t size; // up to the next
    size_t free; // the offset of the room for columns that have not been asked for
    weft_entity prefab;
    bool by_id;
    bool some_linked; // the copies of parents that have links leave it, to be spawned one by one
} wf_kept_litter;

typedef struct wf_acts {
    const wf_query *query;
    const char *system;
    uint64_t scatters, claims, born_with; // sets of terms
    wf_act *terms;                        // by term

    bool turns_over;          // it has WEFT_BIRTHS or WEFT_DEATHS
    bool rows_may_move;       // an exclusive system runs later in its phase
    bool plain_newborn;       // all its WEFT_BORN_WITH components are trivial
    bool used;                // some batch has births or deaths; set atomically
    bool spawns_by_id;        // some litter has `by_id` or `some_linked`; likewise
    uint64_t newborn_columns; // the terms for which a litter has room
    size_t newborn_size;      // of a row of those
    size_t newborn_align;     // of a litter and of each column
    WF_VEC(wf_batch_turnover *)
    turnovers;              // by stream; each is made by the batch that first needs it
    struct wf_acts *next;   // of its phase, that turns over
    wf_turnover_plan *plan; // the world's one
} wf_acts;

/// Checks a system's terms, and sets `query->acts` if any is of these kinds.
weft_status wf_acts_init(weft_world *world, wf_query *query, const char *system);
/// Frees what is kept from run to run. Like wf_acts_free, it ignores NULL.
void wf_acts_shrink(const weft_world *world, wf_acts *acts);
void wf_acts_free(const weft_world *world, wf_acts *acts);

/// For a run of the system that will take place. False if memory ran out.
bool wf_acts_begin(wf_acts *acts, uint64_t change);
/// Before each pass. False if memory ran out.
bool wf_acts_reserve(const weft_world *world, wf_acts *acts, uint32_t streams);
/// After each pass, and at the end of the run: combines and ranks. False if memory ran out for the
/// ranks, which the caller reports.
bool wf_acts_settle(wf_acts *acts);
/// Makes the births and deaths of a phase, given its first wf_acts that turns over. Errors go to
/// the thread's scope.
void wf_acts_play(weft_world *world, void *first);

/// The run, if the term is of this kind and the batch may act. Otherwise NULL, with a report.
wf_run *wf_acting_run(weft_batch *batch, uint32_t term, weft_term_kind kind, const char *call);

/// Reports, and returns false, unless the batch has rows.
bool wf_acts_need_rows(wf_run *run, const char *call);

/// Turns a byte of 0 or 1 for each of the batch's rows into a mask of its chunk's, without the rows
/// that are switched off. Returns whether any is set.
bool wf_gather_flags(const weft_batch *batch, const void *flags, uint64_t mask[WF_MASK_WORDS]);

/// Row 0's scattered number or rank.
WF_INLINE char *wf_act_column(const wf_act *act, const wf_chunk *chunk, uint32_t slot) {
    return chunk->archetype->slots[slot].split ? wf_lane_at(chunk, slot, act->number, 0)
                                               : chunk->columns[slot].data + act->number.offset;
}

/// WF_NO_SLOT if there is no chunk, or it lacks the scattered component.
WF_INLINE uint32_t wf_scattered_slot(const wf_act *act, const wf_chunk *chunk) {
    return chunk ? wf_slot_of(chunk->archetype, act->term->component->index) : WF_NO_SLOT;
}

WF_INLINE void wf_scatter_mark(const wf_act *act, wf_chunk *chunk, uint32_t slot) {
    chunk->columns[slot].change = act->change;
    chunk->columns[slot].stamp = act->world->epoch;
}

enum { WF_MIRRORED_GENERATIONS = UINT16_MAX - 1 };

/// Counts in the far items of a direct scatter, and opens the mirror if they will repay it.
void wf_mirror_consider(wf_act *act, uint32_t far_items);
/// Finds entities' numbers in an open mirror. One that is not there gets `nowhere`. False if any of
/// those is of too late a generation, and so may have its number in its row.
bool wf_mirror_find(const wf_act *act, const char *target, size_t target_stride, uint32_t count,
                    char **places, char *nowhere);
/// After each pass, whether or not it is open.
void wf_mirror_close(wf_act *act);

bool wf_scatter_begin(wf_act *act);
void wf_scatter_reset(wf_act *act);
void wf_scatter_settle(wf_act *act);

/// A tray's item. The key is the target's, mixed so that its high bits choose shards and buckets.
typedef struct wf_claim {
    uint64_t key, tie;
    uint32_t priority, location;
} wf_claim;

/// How far a claimant's count lies after its rank.
WF_INLINE size_t wf_claim_count_offset(const wf_chunk *chunk, uint32_t slot) {
    return sizeof(uint32_t) * (chunk->archetype->slots[slot].split ? chunk->lane_rows : 1U);
}

/// Gives a claimant its rank, and the count if that is wanted.
WF_INLINE void wf_claim_write(const wf_act *act, uint32_t location, uint32_t rank, uint32_t count) {
    wf_row at = wf_row_at(act->world, location);
    uint32_t slot = wf_slot_of(at.chunk->archetype, act->term->component->index);
    char *field = wf_act_column(act, at.chunk, slot) + at.row * act->stride;
    memcpy(field, &rank, sizeof rank);
    if (act->counts) memcpy(field + wf_claim_count_offset(at.chunk, slot), &count, sizeof count);
}

bool wf_claims_begin(wf_act *act, uint32_t rows);
bool wf_claims_settle(wf_act *act);
/// Ranks a shard's claims. False if memory ran out.
bool wf_claims_rank(const wf_act *act, uint32_t shard);

#endif
