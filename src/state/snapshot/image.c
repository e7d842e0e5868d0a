// Building, filling and releasing images.
//
//   an image's block   [ wf_chunk | columns | holders, shares | enable bits ]
//                                                       │
//                       one for each slot, then the ids └──▶ pieces
#include "state/snapshot/image.h"

#include "state/piece.h"
#include "state/snapshot/copy.h"
#include "state/state.h"

typedef struct share {
    wf_piece *piece; // NULL if the column has no values here
    bool unfilled;   // means nothing once the take that built the image is over
} share;

typedef struct holdings {
    uint32_t holders;                  // of the image
    _Alignas(uint64_t) share shares[]; // the enable bits follow
} holdings;

WF_INLINE holdings *holdings_of(const wf_chunk *image) {
    return (holdings *)&image->columns[image->archetype->slot_count];
}

WF_INLINE const wf_component *component_at(const wf_chunk *chunk, uint32_t slot) {
    return chunk->archetype->slots[slot].component;
}

static size_t block_size(const wf_archetype *archetype) {
    return sizeof(wf_chunk) + archetype->slot_count * sizeof(wf_column) + sizeof(holdings) +
           (archetype->slot_count + 1) * sizeof(share) +
           (size_t)archetype->enableable_count * WF_OFF_WORDS * sizeof(uint64_t);
}

// All but the pieces. The capacity follows from the count, so the same rows have the same lanes.
static wf_chunk *create_block(weft_world *world, const wf_chunk *chunk) {
    wf_archetype *archetype = chunk->archetype;
    wf_chunk *image = wf_bins_take(&world->allocator, &world->state->bins, block_size(archetype));
    if (!image) return NULL;
    uint16_t capacity = chunk->capacity;
    while (capacity / 2 >= chunk->count) capacity /= 2;
    *image = *chunk;
    image->capacity = image->lane_rows = capacity;
    image->block = NULL;
    holdings *held = holdings_of(image);
    uint32_t slot_count = archetype->slot_count;
    held->holders = 1;
    held->shares[slot_count] = (share){0};
    uint64_t *bits = (uint64_t *)&held->shares[slot_count + 1];
    for (uint32_t slot = 0; slot < slot_count; slot++) {
        wf_column *column = &image->columns[slot];
        held->shares[slot] = (share){0};
        *column = chunk->columns[slot]; // a shared value stays the group's, which snapshots hold
        if (component_at(chunk, slot)->transient) column->data = NULL;
        if (!column->off) continue;
        column->off = memcpy(bits, column->off, WF_OFF_WORDS * sizeof *bits);
        bits += WF_OFF_WORDS;
    }
    return image;
}

static size_t heap_bytes(const wf_chunk *chunk, uint32_t slot) {
    size_t elements = 0;
    for (uint32_t row = 0; row < chunk->count; row++) {
        const wf_buffer *buffer = wf_cell(chunk, slot, row);
        if (buffer->heap) elements += buffer->count;
    }
    return elements * component_at(chunk, slot)->type.size;
}

// An earlier image of the chunk's id, as a source of pieces.
typedef struct source {
    const wf_chunk *image;
    const share *shares; // NULL unless it has the chunk's archetype
    bool same_rows;
} source;

WF_INLINE source source_of(const wf_chunk *image, const wf_chunk *chunk) {
    if (!image || image->archetype != chunk->archetype) return (source){0};
    return (source){image, holdings_of(image)->shares, wf_same_rows(image, chunk)};
}

WF_INLINE bool has_column(source from, const wf_chunk *chunk, uint32_t slot) {
    return from.same_rows && from.image->columns[slot].stamp == chunk->columns[slot].stamp;
}

WF_INLINE wf_piece *piece_of(source from, uint32_t index) {
    return from.shares ? from.shares[index].piece : NULL;
}

// A shared image holds each of its pieces once, so their own counts do not tell.
WF_INLINE wf_piece *piece_to_overwrite(source old, uint32_t index) {
    return old.shares && holdings_of(old.image)->holders == 1 ? old.shares[index].piece : NULL;
}

static bool reserve_pieces(weft_world *world, wf_new_image *next, source latest, size_t *bytes) {
    const wf_chunk *chunk = next->chunk;
    wf_chunk *image = next->image;
    source old = source_of(next->old, chunk);
    share *shares = holdings_of(image)->shares;
    uint32_t ids = chunk->archetype->slot_count;
    for (uint32_t slot = 0; slot < ids; slot++) {
        const wf_component *component = component_at(chunk, slot);
        if (component->cell_size == 0 || component->transient) continue;
        if (has_column(latest, chunk, slot)) {
            shares[slot].piece = wf_piece_hold(latest.shares[slot].piece);
        } else if (has_column(old, chunk, slot)) {
            shares[slot].piece = wf_piece_hold(old.shares[slot].piece);
        } else {
            // Hooks write before the take commits, so they never get the old piece.
            wf_piece *own = component->hooks.copy ? NULL : piece_to_overwrite(old, slot);
            size_t size = (size_t)component->cell_size * image->capacity;
            if (component->kind == WEFT_KIND_BUFFER)
                size = wf_piece_size_after(own ? own : piece_of(latest, slot),
                                           size + heap_bytes(chunk, slot));
            shares[slot] =
                (share){wf_piece_for_writing(world, own, size, component->cell_align), true};
            if (!shares[slot].piece) return false;
            next->by_hook |= component->hooks.copy != NULL;
            *bytes += size;
        }
        image->columns[slot].data = shares[slot].piece->data;
    }
    if (latest.same_rows || old.same_rows) {
        shares[ids].piece = wf_piece_hold((latest.same_rows ? latest : old).shares[ids].piece);
    } else {
        size_t size = image->capacity * sizeof(weft_entity);
        shares[ids] =
            (share){wf_piece_for_writing(world, piece_to_overwrite(old, ids), size, WF_LINE), true};
        if (!shares[ids].piece) return false;
        *bytes += size;
    }
    image->entities = (weft_entity *)shares[ids].piece->data;
    return true;
}

bool wf_image_reserve(weft_world *world, wf_new_image *next, wf_chunk *latest, size_t *bytes) {
    assert(next->chunk->count > 0);
    if (wf_same_chunk(next->chunk, latest)) {
        holdings_of(latest)->holders++;
        next->image = latest;
        return true;
    }
    next->unfilled = true;
    next->image = create_block(world, next->chunk);
    if (next->image && reserve_pieces(world, next, source_of(latest, next->chunk), bytes))
        return true;
    wf_image_release(world, next->image);
    return false;
}

void wf_image_run_hooks(const weft_world *world, wf_new_image *next) {
    const wf_chunk *chunk = next->chunk;
    const share *shares = holdings_of(next->image)->shares;
    for (uint32_t slot = 0; next->by_hook && slot < chunk->archetype->slot_count; slot++) {
        const wf_component *component = component_at(chunk, slot);
        if (!shares[slot].unfilled || !component->hooks.copy) continue;
        next->status = wf_cells_clone(world, component, shares[slot].piece->data,
                                      chunk->columns[slot].data, chunk->count);
        next->fault = component;
        if (next->status != WEFT_OK) return;
        shares[slot].piece->has_values = true;
    }
}

static void fill_buffers(wf_chunk *image, const wf_chunk *chunk, uint32_t slot) {
    const wf_component *component = component_at(chunk, slot);
    char *cells = image->columns[slot].data;
    char *heap = cells + (size_t)component->cell_size * image->capacity;
    memcpy(cells, chunk->columns[slot].data, (size_t)component->cell_size * chunk->count);
    for (uint32_t row = 0; row < chunk->count; row++) {
        wf_buffer *buffer = wf_cell(image, slot, row);
        if (!buffer->heap) continue;
        size_t bytes = (size_t)buffer->count * component->type.size;
        wf_copy(heap, buffer->heap, bytes);
        buffer->heap = heap;
        heap += bytes;
    }
    assert((size_t)(heap - cells) <= holdings_of(image)->shares[slot].piece->size);
}

// Destroys the values that nothing but this image holds.
static void destroy_own_values(const weft_world *world, const wf_chunk *image) {
    const share *shares = holdings_of(image)->shares;
    for (uint32_t slot = 0; slot < image->archetype->slot_count; slot++) {
        wf_piece *piece = shares[slot].piece;
        if (!piece || !piece->has_values || piece->holders > 1) continue;
        wf_cells_destroy(world, component_at(image, slot), piece->data, image->count);
        piece->has_values = false;
    }
}

void wf_image_fill(const weft_world *world, const wf_new_image *next, bool streamed) {
    const wf_chunk *chunk = next->chunk, *old = next->old;
    // The release would do this too, but on one thread.
    if (old && old->archetype->owns && holdings_of(old)->holders == 1)
        destroy_own_values(world, old);
    if (!next->unfilled) return;
    const share *shares = holdings_of(next->image)->shares;
    uint32_t ids = chunk->archetype->slot_count;
    for (uint32_t slot = 0; slot < ids; slot++) {
        const wf_component *component = component_at(chunk, slot);
        if (!shares[slot].unfilled || component->hooks.copy) continue;
        if (component->kind == WEFT_KIND_BUFFER)
            fill_buffers(next->image, chunk, slot);
        else
            wf_copy_column(next->image, chunk, slot, streamed);
    }
    if (shares[ids].unfilled)
        wf_copy_bulk(next->image->entities, chunk->entities, chunk->count * sizeof(weft_entity),
                     streamed);
}

void wf_image_release(weft_world *world, wf_chunk *image) {
    if (!image) return;
    holdings *held = holdings_of(image);
    assert(held->holders > 0);
    if (--held->holders > 0) return;
    destroy_own_values(world, image);
    for (uint32_t i = 0; i <= image->archetype->slot_count; i++)
        wf_piece_release(world, held->shares[i].piece);
    wf_bins_give(&world->state->bins, image, block_size(image->archetype));
}
