// Memory, errors, arrays and a map, for both ends.
#ifndef WN_SUPPORT_H
#define WN_SUPPORT_H

#include <assert.h>
#include <string.h>
#include <weft/net.h>
#include <weft/weft.h>

#define WN_INLINE static inline __attribute__((always_inline))
#define WN_MIN(a, b) ((a) < (b) ? (a) : (b))
#define WN_MAX(a, b) ((a) > (b) ? (a) : (b))
#define WN_NONE UINT32_MAX

#define WN_TRY(call)                                                                               \
    do {                                                                                           \
        weft_status tried_ = (call);                                                               \
        if (tried_ != WEFT_OK) return tried_;                                                      \
    } while (0)

/// Logs one line, with any control characters replaced, and returns `status`. `world` may be NULL.
weft_status wn_fail(const weft_world *world, weft_status status, const char *format, ...)
    __attribute__((cold, format(WEFT_PRINTF_, 3, 4)));
weft_status wn_no_memory(const weft_world *world, const char *call) __attribute__((cold));
weft_status wn_null(const weft_world *world, const char *call, const char *what)
    __attribute__((cold));

/// Refuses a call that is not made between steps.
weft_status wn_between_steps(weft_world *world, const char *call);

/// With no limit it counts nothing, and any thread may use it.
typedef struct wn_memory {
    weft_allocator allocator;
    size_t limit, used;
    bool limited; // the latest failure was the limit's
} wn_memory;

/// Zeroed, and aligned for any scalar. NULL on failure.
void *wn_allocate(wn_memory *memory, uint64_t size);
void wn_release(wn_memory *memory, void *block, size_t size);

// NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type
#define WN_ARRAY(type)                                                                             \
    struct {                                                                                       \
        type *items;                                                                               \
        uint32_t count, capacity;                                                                  \
    }
// NOLINTEND(bugprone-macro-parentheses)

typedef WN_ARRAY(uint8_t) wn_bytes;
typedef WN_ARRAY(uint32_t) wn_words;
typedef WN_ARRAY(weft_entity) wn_entities;

/// Makes room for `total` items. New room is zeroed.
#define WN_RESERVE(memory, array, total)                                                           \
    (__builtin_expect((uint64_t)(total) <= (array).capacity, 1) ||                                 \
     wn_grow(memory, &(array).items, &(array).capacity, total, sizeof *(array).items))
#define WN_PUSH(memory, array, ...)                                                                \
    (WN_RESERVE(memory, array, (array).count + 1) &&                                               \
     ((array).items[(array).count++] = (__VA_ARGS__), true))
#define WN_FREE(memory, array)                                                                     \
    wn_release(memory, (array).items, (array).capacity * sizeof *(array).items)
#define WN_DROP_FIRST(array, dropped)                                                              \
    memmove((array).items, (array).items + (dropped),                                              \
            ((array).count -= (dropped)) * sizeof *(array).items)

bool wn_grow(wn_memory *memory, void *items, uint32_t *capacity, uint64_t total, size_t item_size);

/// Brings a byte into the cache. Call it in a short loop of its own, so that the misses overlap.
/// It is a real load, since prefetch instructions took none of the wait away on a Zen 3. So no
/// other thread may be writing the byte.
WN_INLINE void wn_touch(const void *byte) {
    (void)*(const volatile char *)byte;
}

/// For memory that is about to be used in no order. It loads no more than stays in cache.
WN_INLINE void wn_preload(const void *block, size_t size) {
    enum { LINE = 64, MOST = 64 << 10 };
    for (size_t at = 0; at < size && at < MOST; at += LINE) wn_touch((const char *)block + at);
}

/// Orders uint32_t for qsort.
int wn_compare_words(const void *a, const void *b);

typedef struct __attribute__((packed, aligned(4))) wn_pair {
    uint64_t key; // zero: empty
    uint32_t value;
} wn_pair;

/// From entities to numbers. Starts zeroed. Nothing may depend on the order of its pairs.
typedef struct wn_map {
    wn_pair *pairs;
    uint32_t count, capacity;
} wn_map;

/// The table's address is in the hash, so that a peer cannot pick ids that collide.
WN_INLINE uint32_t wn_map_home(const wn_map *map, uint64_t key) {
    uint64_t mixed = (key ^ (uintptr_t)map->pairs) * 0x9E3779B97F4A7C15ULL;
    return (uint32_t)((mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93ULL >> 32) & (map->capacity - 1);
}

/// WN_NONE if it is not there.
WN_INLINE uint32_t wn_map_get(const wn_map *map, weft_entity entity) {
    if (!map->count || !entity.id) return WN_NONE;
    for (uint32_t at = wn_map_home(map, entity.id);; at = (at + 1) & (map->capacity - 1)) {
        if (map->pairs[at].key == entity.id) return map->pairs[at].value;
        if (!map->pairs[at].key) return WN_NONE;
    }
}

/// Makes room for one more.
bool wn_map_reserve(wn_memory *memory, wn_map *map);
/// Needs that room. An entity that is there already gets the new value.
void wn_map_put(wn_map *map, weft_entity entity, uint32_t value);
void wn_map_remove(wn_map *map, weft_entity entity);
void wn_map_free(wn_memory *memory, wn_map *map);

#endif
