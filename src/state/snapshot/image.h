// Images: the copies of chunks that snapshots hold.
//
// An image is a wf_chunk in no group's list, so whatever reads a chunk reads an image, except that
// transient columns have no data. Its ids and each of its columns lie in a piece of their own, and
// the heap parts of buffers follow their cells in the same piece. An image never changes once it is
// filled: a take builds another, which holds the pieces that are still good.
#ifndef WF_STATE_SNAPSHOT_IMAGE_H
#define WF_STATE_SNAPSHOT_IMAGE_H

#include "store/chunk.h"

/// With the same id, a stamp names the same rows of the same group. Either may be NULL.
WF_INLINE bool wf_same_rows(const wf_chunk *a, const wf_chunk *b) {
    return a && b && a->stamp == b->stamp && a->count == b->count && a->id == b->id;
}

/// They have the same rows.
WF_INLINE bool wf_same_columns(const wf_chunk *a, const wf_chunk *b) {
    assert(a->archetype == b->archetype);
    uint64_t differ = 0;
    for (uint32_t slot = 0, count = a->archetype->slot_count; slot < count; slot++)
        differ |= a->columns[slot].stamp ^ b->columns[slot].stamp;
    return differ == 0;
}

WF_INLINE bool wf_same_chunk(const wf_chunk *a, const wf_chunk *b) {
    return wf_same_rows(a, b) && wf_same_columns(a, b);
}

/// Such copies can fail, so takes and restores make them before they commit.
WF_INLINE bool wf_copied_by_hook(const wf_component *component) {
    return component->hooks.copy && !component->transient;
}

WF_INLINE bool wf_is_kept_buffer(const wf_component *component) {
    return component->kind == WEFT_KIND_BUFFER && !component->transient;
}

/// An image that a take will put in the place of another.
typedef struct wf_new_image {
    const wf_chunk *chunk;
    wf_chunk *image; // held
    wf_chunk *old;   // or NULL
    bool unfilled;   // it was built by this take, and not found in the latest snapshot
    bool by_hook;    // and some of its values need their copy hook
    weft_status status;
    const wf_component *fault; // whose copy hook gave that status
} wf_new_image;

/// Sets `image` to the latest snapshot's image, which may be NULL, if that is the same as the
/// chunk. Otherwise it builds one, and adds what must be copied to `*bytes`. False if memory ran
/// out.
bool wf_image_reserve(weft_world *world, wf_new_image *next, wf_chunk *latest, size_t *bytes);

// Any thread may make the next two calls, for different chunks.

/// Runs the copy hooks. On failure it sets `status` and `fault`.
void wf_image_run_hooks(const weft_world *world, wf_new_image *next);

/// Copies the other values. It may overwrite or destroy what the old image alone holds.
void wf_image_fill(const weft_world *world, const wf_new_image *next, bool streamed);

/// NULL is ignored.
void wf_image_release(weft_world *world, wf_chunk *image);

#endif
