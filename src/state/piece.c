// The memory of pieces.
#include "state/piece.h"

#include "state/state.h"

// A size stays until it is this many times too large.
enum { MOST_SLACK = 4, SMALL_PIECE = 4096 };

wf_piece *wf_piece_create(weft_world *world, uint64_t size, size_t align) {
    _Static_assert(WEFT_MAX_ALIGN <= UINT16_MAX, "offset and padding must hold it");
    wf_state *state = world->state;
    size_t padding = align > WF_LINE ? align - WF_LINE : 0;
    wf_piece *piece = wf_slabs_take(&world->allocator, &state->piece_slabs);
    char *block = piece ? wf_bins_take(&world->allocator, &state->bins, size + padding) : NULL;
    if (!block) {
        wf_slabs_give(&state->piece_slabs, piece);
        return NULL;
    }
    size_t offset = -(uintptr_t)block & (align - 1);
    *piece = (wf_piece){block + offset, (size_t)size, 1, (uint16_t)offset, (uint16_t)padding};
    return piece;
}

void wf_piece_free(weft_world *world, wf_piece *piece) {
    assert(piece->holders == 0 && !piece->has_values);
    wf_bins_give(&world->state->bins, piece->data - piece->offset, piece->size + piece->padding);
    wf_slabs_give(&world->state->piece_slabs, piece);
}

size_t wf_piece_size_after(const wf_piece *last, size_t needed) {
    if (!last || last->size > needed * MOST_SLACK + SMALL_PIECE) return needed;
    return needed <= last->size ? last->size : WF_MAX(needed, last->size + last->size / 2);
}
