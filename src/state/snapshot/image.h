// Images: a snapshot's copies of chunks, and copying between the two.
//
// An image is a wf_chunk in a block of its own, in no group's list. Transient columns have no data
// there, and the heap parts of its buffers lie at the end of the block.
#ifndef WF_STATE_SNAPSHOT_IMAGE_H
#define WF_STATE_SNAPSHOT_IMAGE_H

#include "store/table.h"

typedef struct wf_image {
    wf_chunk *chunk;   // its count is zero while it holds nothing
    size_t size, tail; // of the block; where the heap parts start
} wf_image;

/// One chunk to be copied, in either direction.
typedef struct wf_transfer {
    const wf_chunk *from;
    wf_chunk *to;       // in a take, NULL unless a new block has been reserved
    size_t size;        // of that block
    size_t staged;      // where its values start in the staging area
    size_t transients;  // the same for its transient ones, in a restore
    uint32_t live_rows; // in a restore, the rows of `to` that have values and stay
    bool whole;         // the rows differ, and not just some columns
    bool streamed;      // so much is being copied that it should bypass the cache
    weft_status status; // of its staging
    const wf_component *fault;
} wf_transfer;

/// With the same id, a stamp names the same rows of the same group.
WF_INLINE bool wf_same_rows(const wf_chunk *a, const wf_chunk *b) {
    return a && b && a->count == b->count && a->id == b->id && a->stamp == b->stamp;
}

WF_INLINE bool wf_same_columns(const wf_chunk *a, const wf_chunk *b) {
    uint64_t differ = 0;
    for (uint32_t slot = 0, count = a->archetype->slot_count; slot < count; slot++)
        differ |= a->columns[slot].stamp ^ b->columns[slot].stamp;
    return differ == 0;
}

WF_INLINE bool wf_transfer_has(const wf_transfer *transfer, const wf_chunk *to, uint32_t slot) {
    return transfer->whole || transfer->from->columns[slot].stamp != to->columns[slot].stamp;
}

/// Copies that can fail are made in a staging area first, and moved into place later.
WF_INLINE bool wf_copied_by_hook(const wf_component *component) {
    return component->hooks.copy && !component->transient;
}

WF_INLINE bool wf_is_kept_buffer(const wf_component *component) {
    return component->kind == WEFT_KIND_BUFFER && !component->transient;
}

/// Takes room for `count` cells at `*cursor` of the staging area, and returns where they start.
WF_INLINE size_t wf_stage_room(size_t *cursor, const wf_component *component, uint32_t count) {
    size_t start = wf_round_up(*cursor, component->cell_align);
    *cursor = start + (size_t)component->cell_size * count;
    return start;
}

/// Sets `staged`, and moves `*cursor` past the values that hooks copy. Returns the bytes to copy.
size_t wf_transfer_plan(wf_transfer *transfer, const wf_chunk *to, size_t *cursor);

/// Runs the copy hooks. On failure it sets `status` and `fault`, and leaves nothing to destroy.
void wf_transfer_stage(const weft_world *world, wf_transfer *transfer, const wf_chunk *to);

/// Destroys what a successful wf_transfer_stage made.
void wf_transfer_unstage(const weft_world *world, const wf_transfer *transfer, const wf_chunk *to);

/// Copies the ids, bits, ticks, stamps and values that differ, but for buffers' and transient
/// values. The first `live_rows` values that staged ones replace are destroyed.
void wf_transfer_commit(const weft_world *world, const wf_transfer *transfer, wf_chunk *to,
                        uint32_t live_rows);

/// memcpy, past the cache if `streamed`. A thread calls wf_copy_fence after its last.
void wf_copy_bulk(void *to, const void *from, size_t size, bool streamed);
void wf_copy_fence(void);

/// Whether so many bytes would only push each other out of the cache.
bool wf_worth_streaming(size_t bytes);

/// The block that an image of the chunk needs.
size_t wf_image_size(const wf_chunk *chunk);

/// Makes the image's block an image of `like`, with no rows yet.
void wf_image_lay_out(wf_image *image, const wf_chunk *like);

/// Copies all of a chunk's buffers into its image.
void wf_image_copy_buffers(const wf_image *image, const wf_chunk *from);

/// Destroys the image's values. It keeps its block.
void wf_image_clear(const weft_world *world, const wf_image *image);

#endif
