// Pieces: the blocks of memory that snapshots hold, and share while their content is the same.
//
// A piece that has several holders is never written. Only the thread that has the world creates,
// holds and releases them.
#ifndef WF_STATE_PIECE_H
#define WF_STATE_PIECE_H

#include "core/world.h"

typedef struct wf_piece {
    char *data;
    size_t size;
    uint32_t holders;
    uint16_t offset, padding; // of `data` in its block; the block's bytes beyond `size`
    bool has_values;          // that hooks made, and that its last holder must destroy
} wf_piece;

/// With one holder. NULL on failure.
wf_piece *wf_piece_create(weft_world *world, uint64_t size, size_t align);
void wf_piece_free(weft_world *world, wf_piece *piece);

WF_INLINE wf_piece *wf_piece_hold(wf_piece *piece) {
    piece->holders++;
    return piece;
}

/// NULL is ignored.
WF_INLINE void wf_piece_release(weft_world *world, wf_piece *piece) {
    assert(!piece || piece->holders > 0);
    if (piece && --piece->holders == 0) wf_piece_free(world, piece);
}

/// The size for a piece whose content varies in length, given its last one or NULL. It changes
/// seldom, so that freed blocks are taken again.
size_t wf_piece_size_after(const wf_piece *last, size_t needed);

/// A piece to write new content into once the take commits: `own` again if nothing else holds it
/// and it has this size, or else a new one. `own` may be NULL.
WF_INLINE wf_piece *wf_piece_for_writing(weft_world *world, wf_piece *own, size_t size,
                                         size_t align) {
    bool reusable = own && own->holders == 1 && own->size == size;
    return reusable ? wf_piece_hold(own) : wf_piece_create(world, size, align);
}

#endif
