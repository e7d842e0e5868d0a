// What a snapshot holds.
//
// A take and a restore each reserve, which may fail and changes nothing observable, and then
// commit. Both copy stamps along with the content, so equal stamps mean nothing to copy.
//
// Snapshots share what is the same in them, at three levels. A take looks for it in the snapshot
// that it overwrites and in the *latest*, the one that was last taken or restored.
//
//   snapshot 1 ─┐                                          ┌─▶ ids ◀───────┐
//               ├─▶ kept entities ─┬─▶ image of chunk 0 ───┼─▶ Health ◀────┤
//   snapshot 2 ─┘                  └─▶ image of chunk 1    └─▶ Position    │
//   (nothing changed)                    ▲                                 │
//   snapshot 3 ───▶ kept entities ─┬─────┘                                 │
//   (Position in chunk 0 did)      └─▶ image of chunk 0 ───┬───────────────┘
//                                                          └─▶ Position
//
// Kept entities are complete, and are never differences from others. So a restore costs the same
// whatever is shared, and they can be read where they are: see wf_kept_row_of.
#ifndef WF_STATE_SNAPSHOT_SNAPSHOT_H
#define WF_STATE_SNAPSHOT_SNAPSHOT_H

#include "state/parts/part.h"
#include "state/piece.h"
#include "state/snapshot/image.h"
#include "store/rows_replace.h"

/// A take changes these in place only while they have one holder.
typedef struct wf_kept_entities {
    uint32_t holders;
    uint64_t layout_version;        // the world's when `groups` and `order` were listed, or zero
    wf_table table;                 // its pages are zeroed past their count
    WF_VEC(wf_piece *) page_pieces; // where their records lie
    WF_VEC(wf_chunk *) images;      // by chunk id; NULL at free ids, and past the count
    WF_VEC(wf_group_rows) groups;   // in iteration order; each is held
    WF_VEC(uint32_t) order;         // the ids of their chunks
} wf_kept_entities;

typedef struct wf_snapshot {
    wf_kept_entities *entities; // NULL before the first take
    wf_clock clock;
    wf_copies parts;
    uint64_t last_used; // the epoch of its last take or restore
} wf_snapshot;

/// A page of the entity table that a take will put in the place of another.
typedef struct wf_new_page {
    uint32_t page;
    uint32_t bytes;  // to copy; zero if the piece is the latest snapshot's
    wf_piece *piece; // held
} wf_new_page;

weft_status wf_snapshot_get(weft_world *world, weft_snapshot handle, const char *call,
                            wf_snapshot **out);

/// The same for any thread, and only for one that has been taken.
weft_status wf_snapshot_to_read(const weft_world *world, weft_snapshot handle, const char *call,
                                const wf_snapshot **out);

/// Makes it the latest.
void wf_snapshot_used(weft_world *world, wf_snapshot *snapshot);

/// The entity's row in an image. The chunk is NULL if it was not alive.
wf_row wf_kept_row_of(const wf_kept_entities *kept, weft_entity entity);

/// NULL is ignored.
void wf_kept_entities_release(weft_world *world, wf_kept_entities *kept);

/// Each lets go of what comes after the first `count`.
void wf_kept_images_truncate(weft_world *world, wf_kept_entities *kept, uint32_t count);
void wf_kept_pages_truncate(weft_world *world, wf_kept_entities *kept, uint32_t count);
/// Lets go of every group.
void wf_kept_groups_clear(weft_world *world, wf_kept_entities *kept);

void wf_snapshots_shrink(weft_world *world);
void wf_snapshots_free(weft_world *world);

#endif
