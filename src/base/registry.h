// Objects that handles name. Serial numbers are never reused, so a stale handle finds nothing.
#ifndef WF_BASE_REGISTRY_H
#define WF_BASE_REGISTRY_H

#include "base/memory.h"

typedef struct wf_registered {
    uint64_t id;
    void *object;
} wf_registered;

/// In the order of adding, which is also that of the ids.
typedef struct wf_registry {
    wf_registered *items;
    uint32_t count, capacity;
    uint32_t last_serial;
} wf_registry;

/// Makes sure that the next wf_registry_add succeeds.
static inline bool wf_registry_room(const weft_allocator *allocator, wf_registry *registry) {
    return registry->last_serial != UINT32_MAX && WF_VEC_ROOM(allocator, registry);
}

/// `tag` is the high half of the id, and the same in every call.
static inline uint64_t wf_registry_add(wf_registry *registry, uint64_t tag, void *object) {
    assert(registry->last_serial < UINT32_MAX && (uint32_t)tag == 0);
    uint64_t id = tag | ++registry->last_serial;
    WF_VEC_PUSH(registry, (wf_registered){id, object});
    return id;
}

/// The position of the first item whose id is not below `id`.
static inline uint32_t wf_registry_place(const wf_registry *registry, uint64_t id) {
    uint32_t low = 0, high = registry->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (registry->items[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static inline void *wf_registry_find(const wf_registry *registry, uint64_t id) {
    uint32_t at = wf_registry_place(registry, id);
    return at < registry->count && registry->items[at].id == id ? registry->items[at].object : NULL;
}

/// The id must be present.
static inline void wf_registry_remove(wf_registry *registry, uint64_t id) {
    uint32_t at = wf_registry_place(registry, id);
    assert(at < registry->count && registry->items[at].id == id);
    WF_VEC_ERASE(registry, at);
}

#endif
