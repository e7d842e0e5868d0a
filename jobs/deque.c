// The memory behind a deque.
#include "deque.h"

#include <string.h>

enum { FIRST_CELLS = 256 };

static size_t ring_bytes(int64_t cells) {
    return sizeof(wj_ring) + (size_t)cells * sizeof(uint64_t);
}

bool wj_deque_grow(wj_deque *deque, const weft_allocator *allocator) {
    wj_ring *old = atomic_load(&deque->ring);
    int64_t cells = old ? 2 * (old->mask + 1) : FIRST_CELLS;
    wj_ring *ring = allocator->allocate(ring_bytes(cells), WJ_LINE, allocator->user);
    if (!ring) return false;
    memset(ring, 0, ring_bytes(cells));
    ring->smaller = old;
    ring->mask = cells - 1;
    int64_t bottom = atomic_load(&deque->bottom);
    for (int64_t i = atomic_load(&deque->top); old && i < bottom; i++)
        atomic_init(&ring->cells[i & ring->mask], wj_deque_cell(deque, i));
    atomic_store(&deque->ring, ring);
    return true;
}

void wj_deque_free(wj_deque *deque, const weft_allocator *allocator) {
    for (wj_ring *ring = atomic_load(&deque->ring); ring;) {
        wj_ring *smaller = ring->smaller;
        allocator->release(ring, ring_bytes(ring->mask + 1), WJ_LINE, allocator->user);
        ring = smaller;
    }
}
