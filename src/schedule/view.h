// Views: systems that run between steps and leave the state alone.
//
// Change numbers are state, and a restore puts them back, so views use stamps instead:
//
// - A view's write gives the column a stamp, and no change number. Each view of a run has a stamp
//   of its own, above the world's epoch, and the epoch then moves past them all.
// - A restore brings older stamps back, so a filter asks whether stamps differ from those that it
//   saw, and not whether they are higher. It keeps one digest of them for each chunk id.
// - Transient values are not restored with their stamps, so a restore that reaches a chunk's
//   transient columns makes the views that have transient terms forget that chunk.
//
// Views have a registry of their own, which the state never looks at.
#ifndef WF_SCHEDULE_VIEW_H
#define WF_SCHEDULE_VIEW_H

#include "schedule/schedule.h"

/// What a view saw of the chunk that had one id. Zeroed is nothing.
typedef struct wf_seen_chunk {
    uint64_t values;              // the digest for its change filter
    uint64_t rows;                // the digest of which entities matched
    uint64_t run;                 // the last in which the chunk matched
    WF_VEC(weft_entity) entities; // that matched, if it tracks them
} wf_seen_chunk;

typedef struct wf_viewer {
    bool tracks_entities;
    bool has_transient_terms;
    uint64_t runs;
    uint64_t links;               // a digest of the kinds that its filter follows, in this run
    WF_VEC(wf_seen_chunk) chunks; // by chunk id
    WF_VEC(weft_entity) appeared, vanished;
    WF_VEC(uint32_t) table; // scratch, for finding the entities that are in both
} wf_viewer;

/// Why a view may not have the term, to follow "declares Name, ". NULL if it may.
const char *wf_view_objection(const wf_term *term);

/// NULL if memory ran out.
wf_viewer *wf_viewer_create(const weft_world *world, const wf_query *query, bool tracks_entities);
/// NULL is ignored.
void wf_viewer_free(const weft_world *world, wf_viewer *viewer);
void wf_viewer_shrink(const weft_world *world, wf_viewer *viewer);

/// For a view that is about to run: applies its change filter, and lists the entities that have
/// appeared and vanished. False, with nothing forgotten, if memory ran out.
bool wf_view_begin(weft_world *world, wf_system *system);
/// Notes what it has seen, its own writes included.
void wf_view_end(wf_system *system);

/// The part of wf_view_begin that tracks entities.
bool wf_view_track(const weft_world *world, wf_system *system);

/// Digests a chunk's rows, and which of them the query lets through. Never zero. `entry` is the
/// chunk's first.
uint64_t wf_view_digest_rows(const wf_query *query, const wf_entry *entry,
                             uint64_t mask[WF_MASK_WORDS]);

/// During a restore, on any thread, for different chunks.
void wf_views_forget_chunk(const weft_world *world, const wf_chunk *chunk);

#endif
