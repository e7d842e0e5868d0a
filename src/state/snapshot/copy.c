// Copying blocks and columns in bulk.
#include "state/snapshot/copy.h"

#ifdef __SSE2__
#include <emmintrin.h>

WF_INLINE void stream_line(char *to, const char *from) {
    const __m128i *in = (const __m128i *)from;
    __m128i *out = (__m128i *)to;
    __m128i a = in[0], b = in[1], c = in[2], d = in[3];
    _mm_stream_si128(out, a);
    _mm_stream_si128(out + 1, b);
    _mm_stream_si128(out + 2, c);
    _mm_stream_si128(out + 3, d);
}
#endif

// memcpy does this by itself for one large block, but cannot know that many small ones follow.
void wf_copy_bulk(void *to, const void *from, size_t size, bool streamed) {
    size_t done = 0;
#ifdef __SSE2__
    enum { TWO_LINES = 2 * WF_LINE, STREAM_LEAST = 4 * WF_LINE };
    if (streamed && size >= STREAM_LEAST && ((uintptr_t)to | (uintptr_t)from) % WF_LINE == 0)
        for (size_t end = size - size % TWO_LINES; done < end; done += TWO_LINES) {
            stream_line((char *)to + done, (const char *)from + done);
            stream_line((char *)to + done + WF_LINE, (const char *)from + done + WF_LINE);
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

void wf_copy_column(wf_chunk *to, const wf_chunk *from, uint32_t slot, bool streamed) {
    assert(to->archetype == from->archetype && to->capacity >= from->count);
    const wf_slot *of = &from->archetype->slots[slot];
    if (!of->split) {
        wf_copy_bulk(to->columns[slot].data, from->columns[slot].data,
                     (size_t)of->size * from->count, streamed);
        return;
    }
    for (uint32_t i = 0; i < of->component->lanes.count; i++) {
        wf_lane lane = of->component->lanes.items[i];
        wf_copy_bulk(wf_lane_at(to, slot, lane, 0), wf_lane_at(from, slot, lane, 0),
                     (size_t)lane.size * from->count, streamed);
    }
}

weft_status wf_cells_clone(const weft_world *world, const wf_component *component, char *to,
                           const char *from, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        size_t at = (size_t)i * component->cell_size;
        weft_status status = wf_cell_clone(world, component, to + at, from + at);
        if (status == WEFT_OK) continue;
        wf_cells_destroy(world, component, to, i);
        return status;
    }
    return WEFT_OK;
}
