// A hash table from 64-bit keys to pointers. Keys may repeat, so a hash can serve as one.
#ifndef WF_BASE_MAP_H
#define WF_BASE_MAP_H

#include "base/memory.h"

typedef struct wf_map_entry {
    uint64_t key;
    void *value; // NULL in an empty entry
} wf_map_entry;

/// Zeroed is empty. The order of entries may depend on addresses, so no result may depend on it.
typedef struct wf_map {
    wf_map_entry *entries;
    uint32_t count, capacity; // capacity is a power of two
} wf_map;

WF_INLINE uint32_t wf_map_home(const wf_map *map, uint64_t key) {
    return (uint32_t)(((key ^ key >> 32) * 0x9E3779B97F4A7C15ULL) >> 32) & (map->capacity - 1);
}

/// The next value with this key, or NULL. `*cursor` starts at zero.
WF_INLINE void *wf_map_next(const wf_map *map, uint64_t key, uint32_t *cursor) {
    if (map->count == 0) return NULL;
    uint32_t home = wf_map_home(map, key);
    for (;;) {
        const wf_map_entry *entry = &map->entries[(home + (*cursor)++) & (map->capacity - 1)];
        if (!entry->value || entry->key == key) return entry->value;
    }
}

WF_INLINE void *wf_map_get(const wf_map *map, uint64_t key) {
    uint32_t cursor = 0;
    return wf_map_next(map, key, &cursor);
}

/// Makes sure that the next wf_map_put has room.
bool wf_map_room(const weft_allocator *allocator, wf_map *map);
void wf_map_put(wf_map *map, uint64_t key, void *value);
/// The pair must be present.
void wf_map_remove(wf_map *map, uint64_t key, const void *value);
/// Gives up the room that the entries do not need, if memory allows.
void wf_map_shrink(const weft_allocator *allocator, wf_map *map);
void wf_map_free(const weft_allocator *allocator, wf_map *map);

uint64_t wf_hash_bytes(const void *data, size_t size, uint64_t seed);
uint64_t wf_hash_text(const char *text);

/// In a map keyed by wf_hash_text, finds a struct whose first member is its `const char *` name.
void *wf_map_find_name(const wf_map *map, const char *name);

#endif
