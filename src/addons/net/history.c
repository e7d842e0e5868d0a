// The recent states of one entity.
#include "history.h"

enum { LEAST_STATES = 4 };

static size_t bytes_of(const wn_state *state) {
    return sizeof *state + state->size * sizeof *state->words;
}

bool wn_history_resize(wn_memory *memory, wn_history *h, uint32_t size) {
    uint32_t capacity = LEAST_STATES;
    while (capacity <= h->count) capacity *= 2;
    for (uint32_t back = 0; back < h->count; back++)
        size = WN_MAX(size, wn_history_at(h, back)->size);
    uint32_t stride = (uint32_t)(sizeof(wn_state) / sizeof(uint32_t)) + size;
    assert(stride <= UINT16_MAX && capacity <= UINT16_MAX);
    if (stride == h->stride && capacity == h->capacity) return true;
    wn_history resized = {wn_allocate(memory, (uint64_t)capacity * stride * sizeof(uint32_t)),
                          (uint16_t)stride, (uint16_t)capacity, h->count};
    if (!resized.words) return false;
    for (uint32_t back = 0; back < h->count; back++)
        memcpy(wn_history_at(&resized, back), wn_history_at(h, back),
               bytes_of(wn_history_at(h, back)));
    wn_history_free(memory, h);
    *h = resized;
    return true;
}

void wn_history_free(wn_memory *memory, wn_history *h) {
    wn_release(memory, h->words, (size_t)h->capacity * h->stride * sizeof(uint32_t));
    *h = (wn_history){0};
}
