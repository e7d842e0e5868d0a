// State outside the world that joins its snapshots, hashes and saves.
#ifndef WF_STATE_PARTS_OUTSIDE_H
#define WF_STATE_PARTS_OUTSIDE_H

#include "state/piece.h"
#include "store/store.h"

#include <weft/snapshot.h>

/// Bytes that grow as they are written; zeroed is empty.
typedef struct wf_blob {
    wf_bytes bytes;
    size_t size;
} wf_blob;

typedef struct wf_outside {
    weft_outside_desc desc; // owns its name

    // What the next wf_outside_load gives it. The caller of that sets these, right before.
    bool loading;
    const void *incoming;
    size_t incoming_size;

    wf_blob scratch; // its present bytes, for the length of one call
    wf_piece *spare; // held; `save_into` fills it, and a take then exchanges it for its own
} wf_outside;

/// They are in the order of their names.
uint32_t wf_outside_count(const weft_world *world);
wf_outside *wf_outside_at(const weft_world *world, uint32_t index);

/// NULL, with no message, if none has that name.
wf_outside *wf_outside_find(const weft_world *world, const char *name);

/// Replaces the blob's bytes with the state's. It reports a failure.
weft_status wf_outside_save(weft_world *world, const wf_outside *outside, wf_blob *into);

/// Has `save_into` fill the spare piece, and gives the size of the state. It reports a failure.
weft_status wf_outside_save_spare(weft_world *world, wf_outside *outside, size_t *size);

/// Loads each one that is `loading`, and clears that mark. On failure, which it reports, those
/// already loaded are put back, so make it the last step of a change that can fail.
weft_status wf_outside_load(weft_world *world);

weft_status wf_outside_hash(weft_world *world, wf_outside *outside, uint64_t *out);

void wf_outsides_shrink(weft_world *world);
void wf_outsides_free(weft_world *world);

#endif
