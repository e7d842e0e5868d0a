// What hashes, snapshots and replays keep from one call to the next.
#ifndef WF_STATE_STATE_H
#define WF_STATE_STATE_H

#include "base/recycle.h"
#include "base/registry.h"
#include "state/hash/hash.h"

#include <weft/jobs.h>
#include <weft/snapshot.h>

/// Runs a console line from a journal, which is untrusted; `line[length]` is zero. It must refuse
/// every command but those that the console passes to wf_journal_line.
typedef weft_status wf_line_fn(weft_world *world, const char *line, size_t length);

typedef struct wf_state {
    WF_VEC(struct wf_outside *) outsides; // by name
    wf_digests digests;
    wf_registry snapshots;
    struct wf_snapshot *latest; // the one taken or restored last, or NULL
    struct wf_replay *replay;   // or NULL
    wf_line_fn *run_line;
    wf_bins bins;
    wf_slabs piece_slabs;

    // For the length of one take.
    WF_VEC(struct wf_new_image) new_images;
    WF_VEC(struct wf_new_page) new_pages;

    // For the length of one restore.
    WF_VEC(struct wf_transfer) transfers;
    WF_VEC(uint32_t) pages; // of the entity table, to be copied
    wf_bytes prepared;      // values that wait to go into their rows
} wf_state;

weft_status wf_state_init(weft_world *world, wf_line_fn *run_line);
void wf_state_shrink(weft_world *world);
/// Before the store and the channels are freed.
void wf_state_free(weft_world *world);

/// Calls `run` on 0 to `count`, in parallel if work on so many bytes is worth it.
void wf_state_spread(const weft_world *world, uint32_t count, size_t bytes, weft_range_fn *run,
                     void *user);

#endif
