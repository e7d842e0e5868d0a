// Transfers: copying one image back into a chunk, for a restore.
//
// Values that hooks copy, and transient values that change rows, wait in the state's `prepared`
// area. Each transfer has a range of it, with its columns one after another.
#ifndef WF_STATE_SNAPSHOT_TRANSFER_H
#define WF_STATE_SNAPSHOT_TRANSFER_H

#include "state/snapshot/snapshot.h"

typedef struct wf_transfer {
    const wf_chunk *from;
    wf_chunk *to;
    size_t copies;      // where the values that hooks copy start in the prepared area
    size_t transients;  // the same for its transient ones
    uint32_t live_rows; // the rows of `to` that have values and stay
    bool whole;         // the rows differ, and not just some columns
    weft_status status; // of its preparation
    const wf_component *fault;
} wf_transfer;

/// Takes room for `count` cells at `*cursor` of the prepared area, and returns where they start.
WF_INLINE size_t wf_prepared_room(size_t *cursor, const wf_component *component, uint32_t count) {
    size_t start = wf_round_up(*cursor, component->cell_align);
    *cursor = start + (size_t)component->cell_size * count;
    return start;
}

/// Gives the transfer its room, from `*cursor` on. Returns the bytes to copy.
size_t wf_transfer_plan(wf_transfer *transfer, size_t *cursor);

/// Runs the copy hooks, and makes room in buffers. On failure it sets `status` and `fault`, and
/// leaves nothing to destroy.
void wf_transfer_prepare(const weft_world *world, wf_transfer *transfer);

/// Destroys what a successful wf_transfer_prepare made.
void wf_transfer_cancel(const weft_world *world, const wf_transfer *transfer);

/// The chunk's group must have been reshaped, and its transient values gathered.
void wf_transfer_commit(const weft_world *world, const wf_transfer *transfer, bool streamed);

// Transient values follow their entities to wherever those end up. All this is for whole transfers.

/// Moves `*cursor` past the room that the image's transient values take.
void wf_transients_plan(const wf_chunk *image, size_t *cursor);

/// While the world still has its rows: prepares the transient values that the image's entities have
/// in the world, or the default for those that have none. `change` is the restored clock's.
void wf_transients_gather(const weft_world *world, const wf_transfer *transfer, uint64_t change);

/// Destroys the transient values that no kept entity will take over.
void wf_transients_drop(const weft_world *world, const wf_kept_entities *kept);

/// Moves the gathered values into the chunk.
void wf_transients_place(const weft_world *world, const wf_transfer *transfer);

#endif
