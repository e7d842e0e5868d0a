// Snapshots are reused oldest first, so a steady run allocates nothing for them.
#include "rewind.h"

#include <string.h>

enum { LONGEST_STRIDE = 4 }; // steps between snapshots; beyond it a rewind looks like a slide show
enum { ENTITY_RECORD = 8 };  // bytes

static size_t world_bytes(const weft_world *world) {
    weft_world_info info = weft_world_inspect(world);
    size_t bytes = ((size_t)info.entities + 1) * ENTITY_RECORD;
    weft_archetype_info archetype;
    for (uint32_t i = 0; i < info.archetypes; i++)
        if (weft_archetype_inspect(world, i, &archetype) == WEFT_OK) bytes += archetype.bytes;
    return bytes;
}

/// Takes out a snapshot that has been rewound over, or else the oldest.
static weft_snapshot take_out(rewind_ring *ring) {
    bool spare = ring->made > ring->count;
    rewind_slot *gap = &ring->slots[spare ? ring->count : 0], slot = *gap;
    ring->count -= !spare;
    ring->made--;
    ring->bytes -= slot.bytes;
    memmove(gap, gap + 1, (size_t)(ring->slots + ring->made - gap) * sizeof slot);
    return slot.snapshot;
}

bool rewind_keep(rewind_ring *ring) {
    uint64_t step = weft_world_inspect(ring->world).step;
    size_t bytes = world_bytes(ring->world);
    uint64_t stride = 1 + (bytes * REWIND_SLOTS - 1) / ring->budget;
    if (stride > LONGEST_STRIDE) stride = LONGEST_STRIDE;
    // A load may have moved the world back in time.
    while (ring->count && ring->slots[ring->count - 1].step > step) ring->count--;
    if (ring->count && step - ring->slots[ring->count - 1].step < stride) return true;

    weft_snapshot snapshot = ring->made > ring->count ? take_out(ring) : (weft_snapshot){0};
    while (ring->made == REWIND_SLOTS || (ring->made && ring->bytes + bytes > ring->budget)) {
        if (snapshot.id) weft_snapshot_destroy(ring->world, snapshot);
        snapshot = take_out(ring);
    }
    if (bytes > ring->budget)
        return !snapshot.id || weft_snapshot_destroy(ring->world, snapshot) == WEFT_OK;
    if (!snapshot.id) snapshot = weft_snapshot_create(ring->world);
    if (!snapshot.id || weft_snapshot_take(ring->world, snapshot) != WEFT_OK) return false;

    rewind_slot *slot = &ring->slots[ring->count];
    memmove(slot + 1, slot, (ring->made - ring->count) * sizeof *slot);
    *slot = (rewind_slot){snapshot, step, bytes};
    ring->count++;
    ring->made++;
    ring->bytes += bytes;
    return true;
}

bool rewind_back(rewind_ring *ring, uint64_t steps) {
    uint64_t now = weft_world_inspect(ring->world).step;
    while (ring->count > 1 && ring->slots[ring->count - 1].step + steps > now) ring->count--;
    if (ring->count == 0 || ring->slots[ring->count - 1].step >= now) return true;
    return weft_snapshot_restore(ring->world, ring->slots[ring->count - 1].snapshot) == WEFT_OK;
}
