// What a snapshot holds.
//
// A take and a restore each reserve, which may fail and changes nothing observable, and then
// commit. Both copy content stamps along with the content, so equal stamps mean nothing to copy.
#ifndef WF_STATE_SNAPSHOT_H
#define WF_STATE_SNAPSHOT_H

#include "message/bus.h"
#include "state/image.h"
#include "state/state.h"

typedef struct wf_kept_group {
    wf_group *group; // held
    uint32_t rows;
} wf_kept_group;

typedef struct wf_kept_channel {
    wf_queue log, waiting;
    uint64_t delivered, dropped;
    uint32_t spent;
} wf_kept_channel;

typedef struct wf_kept_system {
    uint64_t id, last_run;
    uint32_t first_cursor;
    bool enabled;
} wf_kept_system;

typedef struct wf_kept_outside {
    char name[WEFT_MAX_NAME + 1];
    wf_blob blob;
} wf_kept_outside;

/// Items past an array's count may keep their memory for a later take.
typedef struct wf_snapshot {
    uint64_t layout_version; // the world's at the last take; zero before the first
    wf_clock clock;
    wf_table table;               // its pages come from the state's bins
    WF_VEC(wf_image) images;      // by chunk id
    WF_VEC(wf_kept_group) groups; // in iteration order
    WF_VEC(uint32_t) order;       // the ids of their chunks

    WF_VEC(wf_singleton) singletons;  // by component index
    WF_VEC(wf_kept_channel) channels; // by index
    WF_VEC(wf_kept_system) systems;   // by id
    WF_VEC(uint64_t) cursors;         // of their readers
    WF_VEC(wf_kept_outside) outsides;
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

// All that is not entities: singletons, channels, systems and outside state. A reserve that
// succeeds is followed by the commit.

weft_status wf_extras_take_reserve(weft_world *world, wf_snapshot *snapshot);
void wf_extras_take_commit(weft_world *world, wf_snapshot *snapshot);
/// This loads the outside state too, so nothing may fail after it.
weft_status wf_extras_restore_reserve(weft_world *world, const wf_snapshot *snapshot);
/// It ends by telling the systems that were switched, so the rest must have been restored.
void wf_extras_restore_commit(weft_world *world, const wf_snapshot *snapshot);
void wf_extras_free(weft_world *world, wf_snapshot *snapshot);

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
