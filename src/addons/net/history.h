// The recent states of one entity, in a ring, in the order of their frames.
#ifndef WN_HISTORY_H
#define WN_HISTORY_H

#include "support.h"

typedef struct wn_state {
    uint32_t frame, size;
    uint32_t words[];
} wn_state;

/// Starts zeroed. A state holds from its own frame until the next state's.
typedef struct wn_history {
    uint32_t *words;
    uint16_t stride;   // words from one state to the next
    uint16_t capacity; // a power of two
    uint16_t count, newest;
} wn_history;

/// The newest is 0 back.
WN_INLINE wn_state *wn_history_at(const wn_history *h, uint32_t back) {
    assert(back < h->count);
    return (wn_state *)(h->words + ((h->newest - back) & (h->capacity - 1U)) * h->stride);
}

/// How far back the state that holds in `frame` is. `count` if all are later.
WN_INLINE uint32_t wn_history_find(const wn_history *h, uint32_t frame) {
    if (h->count == 0 || wn_history_at(h, 0)->frame <= frame) return 0;
    // A frame has one state at most, so it is no further back than this.
    uint32_t back = WN_MIN(wn_history_at(h, 0)->frame - frame, h->count);
    while (back > 1 && wn_history_at(h, back - 1)->frame <= frame) back--;
    return back;
}

/// Brings both ends of a state into the cache. It may be one that is not in use.
WN_INLINE void wn_history_touch(const wn_history *h, uint32_t back) {
    if (!h->words) return;
    const uint32_t *state = h->words + ((h->newest - back) & (h->capacity - 1U)) * h->stride;
    wn_touch(state);
    wn_touch(state + h->stride - 1);
}

/// The same for the two states that are likely to be a baseline of that age and the one before it.
WN_INLINE void wn_history_touch_baseline(const wn_history *h, uint32_t age) {
    uint32_t earlier = WN_MIN(age + 1, h->count - 1U);
    wn_history_touch(h, earlier - 1);
    wn_history_touch(h, earlier);
}

/// Drops the states that ended before `frame`.
WN_INLINE void wn_history_keep_from(wn_history *h, uint32_t frame) {
    while (h->count > 1 && wn_history_at(h, h->count - 2U)->frame <= frame) h->count--;
}

bool wn_history_resize(wn_memory *memory, wn_history *h, uint32_t size);

/// Makes room for one more state of `size` words, and gives back room that is far too much.
WN_INLINE bool wn_history_reserve(wn_memory *memory, wn_history *h, uint32_t size) {
    enum { HEAD = sizeof(wn_state) / sizeof(uint32_t) };
    bool fits = h->count < h->capacity && HEAD + size <= h->stride;
    return (fits && 8 * h->count >= h->capacity) || wn_history_resize(memory, h, size) || fits;
}

/// Adds a state, for a frame that has none, in the room that was reserved. The caller fills it.
WN_INLINE wn_state *wn_history_insert(wn_history *h, uint32_t frame, uint32_t size) {
    assert(h->count < h->capacity);
    h->newest = (h->newest + 1) & (h->capacity - 1);
    h->count++;
    uint32_t back = 0;
    for (; back + 1 < h->count && wn_history_at(h, back + 1)->frame > frame; back++)
        memcpy(wn_history_at(h, back), wn_history_at(h, back + 1), h->stride * sizeof *h->words);
    wn_state *state = wn_history_at(h, back);
    state->frame = frame;
    state->size = size;
    return state;
}

void wn_history_free(wn_memory *memory, wn_history *h);

#endif
