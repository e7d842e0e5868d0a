// Laying out images, and copying between them and chunks.
#include "state/snapshot/image.h"

#include "state/state.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { STREAM_FROM = 16 << 20, STREAM_LEAST = 4 * WF_LINE };

bool wf_worth_streaming(size_t bytes) {
    return bytes >= STREAM_FROM;
}

// memcpy does this by itself for one large block, but cannot know that many small ones follow.
void wf_copy_bulk(void *to, const void *from, size_t size, bool streamed) {
    size_t done = 0;
#ifdef __SSE2__
    if (streamed && size >= STREAM_LEAST && ((uintptr_t)to | (uintptr_t)from) % WF_LINE == 0)
        for (; done + WF_LINE <= size; done += WF_LINE) {
            const __m128i *in = (const __m128i *)((const char *)from + done);
            __m128i *out = (__m128i *)((char *)to + done);
            __m128i a = in[0], b = in[1], c = in[2], d = in[3];
            _mm_stream_si128(out, a);
            _mm_stream_si128(out + 1, b);
            _mm_stream_si128(out + 2, c);
            _mm_stream_si128(out + 3, d);
        }
#else
    (void)streamed;
#endif
    wf_copy((char *)to + done, (const char *)from + done, size - done);
}

void wf_copy_fence(void) {
#ifdef __SSE2__
    _mm_sfence();
#endif
}

static const wf_component *component_at(const wf_chunk *chunk, uint32_t slot) {
    return chunk->archetype->slots[slot].component;
}

static bool stages(const wf_transfer *transfer, const wf_chunk *to, uint32_t slot) {
    return wf_copied_by_hook(component_at(transfer->from, slot)) &&
           wf_transfer_has(transfer, to, slot);
}

size_t wf_transfer_plan(wf_transfer *transfer, const wf_chunk *to, size_t *cursor) {
    const wf_chunk *from = transfer->from;
    size_t row_bytes = transfer->whole ? sizeof(weft_entity) : 0;
    transfer->staged = *cursor;
    for (uint32_t slot = 0; slot < from->archetype->slot_count; slot++) {
        if (wf_transfer_has(transfer, to, slot)) row_bytes += from->archetype->slots[slot].size;
        if (stages(transfer, to, slot))
            wf_stage_room(cursor, component_at(from, slot), from->count);
    }
    return row_bytes * from->count;
}

static void unstage_slots(const weft_world *world, const wf_transfer *transfer, const wf_chunk *to,
                          uint32_t slots) {
    size_t cursor = transfer->staged;
    for (uint32_t slot = 0; slot < slots; slot++) {
        if (!stages(transfer, to, slot)) continue;
        const wf_component *component = component_at(transfer->from, slot);
        size_t start = wf_stage_room(&cursor, component, transfer->from->count);
        wf_cells_destroy(world, component, world->state->staging.data + start,
                         transfer->from->count);
    }
}

void wf_transfer_unstage(const weft_world *world, const wf_transfer *transfer, const wf_chunk *to) {
    unstage_slots(world, transfer, to, transfer->from->archetype->slot_count);
}

void wf_transfer_stage(const weft_world *world, wf_transfer *transfer, const wf_chunk *to) {
    const wf_chunk *from = transfer->from;
    size_t cursor = transfer->staged;
    for (uint32_t slot = 0; slot < from->archetype->slot_count; slot++) {
        if (!stages(transfer, to, slot)) continue;
        const wf_component *component = component_at(from, slot);
        char *cells = world->state->staging.data + wf_stage_room(&cursor, component, from->count);
        for (uint32_t row = 0; row < from->count; row++) {
            transfer->status =
                wf_cell_clone(world, component, cells + (size_t)row * component->cell_size,
                              wf_cell(from, slot, row));
            if (transfer->status == WEFT_OK) continue;
            transfer->fault = component;
            wf_cells_destroy(world, component, cells, row);
            unstage_slots(world, transfer, to, slot);
            return;
        }
    }
}

static void copy_values(const wf_transfer *transfer, wf_chunk *to, uint32_t slot) {
    const wf_chunk *from = transfer->from;
    const wf_component *component = component_at(from, slot);
    if (component->kind == WEFT_KIND_PLAIN)
        wf_copy_bulk(to->columns[slot].data, from->columns[slot].data,
                     (size_t)component->cell_size * from->count, transfer->streamed);
    for (uint32_t i = 0; i < component->lanes.count; i++) {
        wf_lane lane = component->lanes.items[i];
        wf_copy_bulk(wf_lane_at(to, slot, lane, 0), wf_lane_at(from, slot, lane, 0),
                     (size_t)lane.size * from->count, transfer->streamed);
    }
}

void wf_transfer_commit(const weft_world *world, const wf_transfer *transfer, wf_chunk *to,
                        uint32_t live_rows) {
    const wf_chunk *from = transfer->from;
    size_t cursor = transfer->staged;
    for (uint32_t slot = 0; slot < from->archetype->slot_count; slot++) {
        if (!wf_transfer_has(transfer, to, slot)) continue;
        const wf_component *component = component_at(from, slot);
        wf_column *column = &to->columns[slot];
        if (wf_copied_by_hook(component)) {
            size_t start = wf_stage_room(&cursor, component, from->count);
            wf_cells_destroy(world, component, column->data, live_rows);
            memcpy(column->data, world->state->staging.data + start, cursor - start);
        } else if (!component->transient) {
            copy_values(transfer, to, slot);
        }
        if (column->off)
            memcpy(column->off, from->columns[slot].off, WF_MASK_WORDS * sizeof(uint64_t));
        column->change = from->columns[slot].change;
        column->stamp = from->columns[slot].stamp;
    }
    if (!transfer->whole) return;
    wf_copy_bulk(to->entities, from->entities, from->count * sizeof(weft_entity),
                 transfer->streamed);
    to->count = from->count;
    to->id = from->id;
    to->change = from->change;
    to->stamp = from->stamp;
}

// Measures all but the heap parts and, given a block, points its columns into it. Going by the
// capacity lets a chunk's rows come and go without its image needing another block.
static size_t lay_out(const wf_chunk *like, wf_chunk *image) {
    const wf_archetype *archetype = like->archetype;
    size_t at = sizeof(wf_chunk) + archetype->slot_count * sizeof(wf_column);
    for (uint32_t slot = 0; slot < archetype->slot_count; slot++) {
        if (image) image->columns[slot] = (wf_column){0};
        if (!archetype->slots[slot].enableable) continue;
        if (image) image->columns[slot].off = (uint64_t *)((char *)image + at);
        at += WF_MASK_WORDS * sizeof(uint64_t);
    }
    at = wf_round_up(at, WF_LINE);
    // Hooks are promised aligned values, and a block is aligned to a line only.
    size_t base = at + (image ? -((uintptr_t)image + at) & (archetype->align - 1)
                              : archetype->align - WF_LINE);
    at = 0;
    for (uint32_t slot = 0; slot < archetype->slot_count; slot++) {
        const wf_component *component = component_at(like, slot);
        if (component->transient || component->cell_size == 0) continue;
        at = wf_round_up(at, WF_MAX(component->cell_align, WF_LINE));
        if (image) image->columns[slot].data = (char *)image + base + at;
        at += (size_t)component->cell_size * like->capacity;
    }
    at = wf_round_up(at, WF_LINE);
    if (image) image->entities = (weft_entity *)((char *)image + base + at);
    return base + at + like->capacity * sizeof(weft_entity);
}

size_t wf_image_size(const wf_chunk *chunk) {
    size_t heap = 0;
    for (uint32_t slot = 0; chunk->archetype->owns && slot < chunk->archetype->slot_count; slot++) {
        const wf_component *component = component_at(chunk, slot);
        for (uint32_t row = 0; wf_is_kept_buffer(component) && row < chunk->count; row++) {
            const wf_buffer *buffer = wf_cell(chunk, slot, row);
            if (buffer->heap) heap += (size_t)buffer->count * component->type.size;
        }
    }
    return lay_out(chunk, NULL) + heap;
}

void wf_image_lay_out(wf_image *image, const wf_chunk *like) {
    *image->chunk = (wf_chunk){
        .archetype = like->archetype, .capacity = like->capacity, .lane_rows = like->capacity};
    image->tail = lay_out(like, image->chunk);
}

void wf_image_copy_buffers(const wf_image *image, const wf_chunk *from) {
    char *tail = (char *)image->chunk + image->tail;
    for (uint32_t slot = 0; slot < from->archetype->slot_count; slot++) {
        const wf_component *component = component_at(from, slot);
        if (!wf_is_kept_buffer(component)) continue;
        memcpy(image->chunk->columns[slot].data, from->columns[slot].data,
               (size_t)component->cell_size * from->count);
        for (uint32_t row = 0; row < from->count; row++) {
            wf_buffer *buffer = wf_cell(image->chunk, slot, row);
            if (!buffer->heap) continue;
            size_t bytes = (size_t)buffer->count * component->type.size;
            wf_copy(tail, buffer->heap, bytes);
            buffer->heap = tail;
            tail += bytes;
        }
    }
}

void wf_image_clear(const weft_world *world, const wf_image *image) {
    wf_chunk *chunk = image->chunk;
    if (!chunk || chunk->count == 0) return;
    for (uint32_t slot = 0; chunk->archetype->owns && slot < chunk->archetype->slot_count; slot++)
        if (wf_copied_by_hook(component_at(chunk, slot)))
            wf_cells_destroy(world, component_at(chunk, slot), chunk->columns[slot].data,
                             chunk->count);
    chunk->count = 0;
}
