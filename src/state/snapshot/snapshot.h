// What a snapshot holds.
//
// A take and a restore each reserve, which may fail and changes nothing observable, and then
// commit. Both copy content stamps along with the content, so equal stamps mean nothing to copy.
#ifndef WF_STATE_SNAPSHOT_SNAPSHOT_H
#define WF_STATE_SNAPSHOT_SNAPSHOT_H

#include "state/parts/part.h"
#include "state/snapshot/image.h"
#include "state/state.h"

typedef struct wf_kept_group {
    wf_group *group; // held
    uint32_t rows;
} wf_kept_group;

/// Items past an array's count may keep their memory for a later take.
typedef struct wf_snapshot {
    uint64_t layout_version; // the world's at the last take; zero before the first
    wf_clock clock;
    wf_table table;               // its pages come from the state's bins
    WF_VEC(wf_image) images;      // by chunk id
    WF_VEC(wf_kept_group) groups; // in iteration order
    WF_VEC(uint32_t) order;       // the ids of their chunks
    wf_copies parts;
} wf_snapshot;

/// A take or a restore under way.
typedef struct wf_rollback {
    weft_world *world;
    wf_snapshot *snapshot;
    size_t bytes;  // to copy
    size_t staged; // bytes of the staging area
    bool owning;   // some of the chunks have values that own memory
    bool reshaped; // some rows or groups differ
} wf_rollback;

enum { WF_PAGE_BYTES = WF_PAGE_RECORDS * sizeof(wf_record) };

weft_status wf_snapshot_get(weft_world *world, weft_snapshot handle, const char *call,
                            wf_snapshot **out);

/// Lists the pages of `from` that `to`, which has room for them, does not have.
bool wf_pages_plan(wf_rollback *job, const wf_table *from, const wf_table *to);

/// Copies the listed page `index`.
void wf_page_copy(const wf_rollback *job, const wf_table *from, const wf_table *to, uint32_t index);

/// Copies the counters, but not the pages.
void wf_table_copy_counts(wf_table *to, const wf_table *from);

/// Reports the first transfer whose staging failed, if any.
weft_status wf_transfers_check(const weft_world *world);

/// Moves `*cursor` past the room that a chunk's transient values take in the staging area.
void wf_transients_plan(const wf_chunk *image, size_t *cursor);

/// While the world still has its rows: stages the transient values that the image's entities have
/// now, or the default for those that have none.
void wf_transients_gather(const weft_world *world, const wf_chunk *image, size_t cursor);

/// Destroys the transient values that no entity of the snapshot will take over.
void wf_transients_drop(const weft_world *world, const wf_snapshot *snapshot);

/// Moves the gathered values into the restored chunk.
void wf_transients_place(const weft_world *world, wf_chunk *chunk, size_t cursor);

#endif
