// A growable Chase-Lev deque of job ids: its owner works at the bottom, and others (thieves)
// steal at the top.
//
//   top ─▶ [oldest] [ ] [ ] [newest] ◀─ bottom - 1        positions only rise, and wrap in a ring
//
// `top` and `bottom` are sequentially consistent, which is what tests/stress/deque.pml assumes.
// Cells are relaxed: the store to `bottom` publishes them, and a thief that read a cell too late
// loses the exchange on `top`.
#ifndef WJ_DEQUE_H
#define WJ_DEQUE_H

#include <weft/base.h>

#include <assert.h>
#include <stdalign.h>
#include <stdatomic.h>

#define WJ_LINE 64 // Bytes in a cache line.

typedef struct wj_ring {
    struct wj_ring *smaller; // Kept until the end, since a thief may still be reading it.
    int64_t mask;
    _Atomic uint64_t cells[];
} wj_ring;

typedef struct wj_deque {
    alignas(WJ_LINE) _Atomic int64_t top;
    alignas(WJ_LINE) _Atomic int64_t bottom;
    wj_ring *_Atomic ring;
    int64_t room_until; // The owner can push below this without reading the thieves' line.
} wj_deque;

/// Makes the first ring of a zeroed deque, or doubles it. Owner only.
bool wj_deque_grow(wj_deque *deque, const weft_allocator *allocator);
void wj_deque_free(wj_deque *deque, const weft_allocator *allocator);

static inline uint64_t wj_deque_cell(wj_deque *deque, int64_t position) {
    wj_ring *ring = atomic_load(&deque->ring);
    return atomic_load_explicit(&ring->cells[position & ring->mask], memory_order_relaxed);
}

static inline bool wj_deque_empty(wj_deque *deque) {
    int64_t top = atomic_load(&deque->top);
    return atomic_load(&deque->bottom) <= top;
}

/// How many entries there were at about the time of the call.
static inline uint64_t wj_deque_length(wj_deque *deque) {
    int64_t top = atomic_load(&deque->top), length = atomic_load(&deque->bottom) - top;
    return length > 0 ? (uint64_t)length : 0;
}

/// False if the ring is full. Owner only.
static inline bool wj_deque_push(wj_deque *deque, uint64_t id) {
    assert(id);
    int64_t bottom = atomic_load(&deque->bottom);
    wj_ring *ring = atomic_load(&deque->ring);
    if (bottom >= deque->room_until) {
        deque->room_until = atomic_load(&deque->top) + ring->mask + 1;
        if (bottom >= deque->room_until) return false;
    }
    atomic_store_explicit(&ring->cells[bottom & ring->mask], id, memory_order_relaxed);
    atomic_store(&deque->bottom, bottom + 1);
    return true;
}

/// What wj_deque_pop would return, unless the deque is empty. Owner only.
static inline uint64_t wj_deque_newest(wj_deque *deque) {
    return wj_deque_cell(deque, atomic_load(&deque->bottom) - 1);
}

/// Removes the newest entry, and gives its position. False if there is none. Owner only.
static inline bool wj_deque_drop(wj_deque *deque, int64_t *position) {
    int64_t last = *position = atomic_load(&deque->bottom) - 1;
    if (last < atomic_load(&deque->top)) return false;
    atomic_store(&deque->bottom, last);
    int64_t top = atomic_load(&deque->top);
    if (top < last) return true;
    bool won = top == last && atomic_compare_exchange_strong(&deque->top, &top, top + 1);
    atomic_store(&deque->bottom, last + 1);
    return won;
}

/// The newest id, or 0. Owner only.
static inline uint64_t wj_deque_pop(wj_deque *deque) {
    int64_t position;
    return wj_deque_drop(deque, &position) ? wj_deque_cell(deque, position) : 0;
}

/// The first half of a steal: the oldest id, or 0, and the position to pass to wj_deque_take.
static inline uint64_t wj_deque_oldest(wj_deque *deque, int64_t *position) {
    *position = atomic_load(&deque->top);
    return *position < atomic_load(&deque->bottom) ? wj_deque_cell(deque, *position) : 0;
}

static inline bool wj_deque_take(wj_deque *deque, int64_t position) {
    return atomic_compare_exchange_strong(&deque->top, &position, position + 1);
}

/// The oldest id, or 0 if the deque is empty.
static inline uint64_t wj_deque_steal(wj_deque *deque) {
    for (;;) {
        int64_t position;
        uint64_t id = wj_deque_oldest(deque, &position);
        if (!id || wj_deque_take(deque, position)) return id;
    }
}

#endif
