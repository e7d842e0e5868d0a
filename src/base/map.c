// Open addressing with linear probing.
#include "base/map.h"

#include <xxhash.h>

enum { LEAST_CAPACITY = 16 };

// A map stays at most two thirds full.
static bool fits(size_t count, size_t capacity) {
    return count * 3 <= capacity * 2;
}

static bool resize(const weft_allocator *allocator, wf_map *map, uint32_t capacity) {
    wf_map fresh = {.capacity = capacity};
    fresh.entries = wf_alloc(allocator, capacity * sizeof *fresh.entries);
    if (!fresh.entries) return false;
    for (uint32_t i = 0; i < map->capacity; i++)
        if (map->entries[i].value) wf_map_put(&fresh, map->entries[i].key, map->entries[i].value);
    wf_map_free(allocator, map);
    *map = fresh;
    return true;
}

bool wf_map_room(const weft_allocator *allocator, wf_map *map) {
    if (fits((size_t)map->count + 1, map->capacity)) return true;
    return map->capacity <= UINT32_MAX / 2 &&
           resize(allocator, map, WF_MAX(map->capacity * 2, LEAST_CAPACITY));
}

void wf_map_shrink(const weft_allocator *allocator, wf_map *map) {
    uint32_t capacity = LEAST_CAPACITY;
    while (!fits(map->count, capacity)) capacity *= 2;
    if (map->count == 0)
        wf_map_free(allocator, map);
    else if (capacity < map->capacity)
        (void)resize(allocator, map, capacity);
}

void wf_map_put(wf_map *map, uint64_t key, void *value) {
    assert(value && map->count + 1 < map->capacity);
    uint32_t at = wf_map_home(map, key);
    while (map->entries[at].value) at = (at + 1) & (map->capacity - 1);
    map->entries[at] = (wf_map_entry){key, value};
    map->count++;
}

void wf_map_remove(wf_map *map, uint64_t key, const void *value) {
    uint32_t mask = map->capacity - 1;
    uint32_t gap = wf_map_home(map, key);
    for (; map->entries[gap].key != key || map->entries[gap].value != value; gap = (gap + 1) & mask)
        assert(map->entries[gap].value);
    // Pull back each later entry whose probe passes over the gap, so no tombstones are needed.
    for (uint32_t at = (gap + 1) & mask; map->entries[at].value; at = (at + 1) & mask) {
        uint32_t home = wf_map_home(map, map->entries[at].key);
        if (((at - home) & mask) >= ((at - gap) & mask)) {
            map->entries[gap] = map->entries[at];
            gap = at;
        }
    }
    map->entries[gap] = (wf_map_entry){0};
    map->count--;
}

void wf_map_free(const weft_allocator *allocator, wf_map *map) {
    wf_free(allocator, map->entries, map->capacity * sizeof *map->entries);
    *map = (wf_map){0};
}

uint64_t wf_hash_bytes(const void *data, size_t size, uint64_t seed) {
    return XXH3_64bits_withSeed(data, size, seed);
}

uint64_t wf_hash_text(const char *text) {
    return wf_hash_bytes(text, strlen(text), 0);
}

void *wf_map_find_name(const wf_map *map, const char *name) {
    uint64_t key = wf_hash_text(name);
    uint32_t cursor = 0;
    for (const char **found; (found = wf_map_next(map, key, &cursor));)
        if (strcmp(*found, name) == 0) return (void *)found;
    return NULL;
}
