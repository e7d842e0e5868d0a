// Memory, errors, arrays and a map, for both ends.
#include "support.h"

#include <stdarg.h>
#include <stdio.h>

enum { BLOCK_ALIGN = 16, LEAST_ITEMS = 16 };

weft_status wn_fail(const weft_world *world, weft_status status, const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    for (char *c = message; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7F) *c = '?';
    weft_logger logger = world ? weft_world_inspect(world).logger : weft_logger_default();
    logger.write(status, message, logger.user);
    return status;
}

weft_status wn_no_memory(const weft_world *world, const char *call) {
    return wn_fail(world, WEFT_ERROR_MEMORY, "%s: out of memory", call);
}

weft_status wn_null(const weft_world *world, const char *call, const char *what) {
    return wn_fail(world, WEFT_ERROR_ARGUMENT, "%s: %s is NULL", call, what);
}

weft_status wn_between_steps(weft_world *world, const char *call) {
    if (!world) return wn_null(NULL, call, "the world");
    // This changes nothing, and has the same rule.
    weft_status status = weft_world_set_mode(world, weft_world_inspect(world).mode);
    return status ? wn_fail(world, status, "%s: call it between steps", call) : WEFT_OK;
}

void *wn_allocate(wn_memory *memory, uint64_t size) {
    if (memory->limit) {
        memory->limited = size > memory->limit - memory->used;
        if (memory->limited) return NULL;
    }
    if (size > PTRDIFF_MAX) return NULL;
    void *block = memory->allocator.allocate((size_t)size, BLOCK_ALIGN, memory->allocator.user);
    if (block && memory->limit) memory->used += size;
    return block ? memset(block, 0, (size_t)size) : NULL;
}

void wn_release(wn_memory *memory, void *block, size_t size) {
    if (!block) return;
    if (memory->limit) memory->used -= size;
    memory->allocator.release(block, size, BLOCK_ALIGN, memory->allocator.user);
}

bool wn_grow(wn_memory *memory, void *items, uint32_t *capacity, uint64_t total, size_t item_size) {
    if (total > INT32_MAX) return false;
    uint64_t room = WN_MAX(*capacity, LEAST_ITEMS);
    while (room < total) room *= 2;
    void *old, *grown = wn_allocate(memory, room * item_size);
    if (!grown) return false;
    memcpy(&old, items, sizeof old);
    if (old) memcpy(grown, old, *capacity * item_size);
    wn_release(memory, old, *capacity * item_size);
    memcpy(items, &grown, sizeof grown);
    *capacity = (uint32_t)room;
    return true;
}

int wn_compare_words(const void *a, const void *b) {
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    return (x > y) - (x < y);
}

// Where the key is, or else where it belongs.
static uint32_t position_of(const wn_map *map, uint64_t key) {
    uint32_t at = wn_map_home(map, key);
    while (map->pairs[at].key && map->pairs[at].key != key) at = (at + 1) & (map->capacity - 1);
    return at;
}

bool wn_map_reserve(wn_memory *memory, wn_map *map) {
    if (map->count < map->capacity / 2) return true;
    wn_map grown = {.count = map->count, .capacity = WN_MAX(2 * map->capacity, LEAST_ITEMS)};
    grown.pairs = wn_allocate(memory, grown.capacity * sizeof *grown.pairs);
    if (!grown.pairs) return false;
    for (uint32_t i = 0; i < map->capacity; i++)
        if (map->pairs[i].key) grown.pairs[position_of(&grown, map->pairs[i].key)] = map->pairs[i];
    wn_map_free(memory, map);
    *map = grown;
    return true;
}

void wn_map_put(wn_map *map, weft_entity entity, uint32_t value) {
    assert(entity.id && map->count < map->capacity / 2);
    wn_pair *pair = &map->pairs[position_of(map, entity.id)];
    map->count += !pair->key;
    *pair = (wn_pair){entity.id, value};
}

void wn_map_remove(wn_map *map, weft_entity entity) {
    if (!map->count) return;
    uint32_t hole = position_of(map, entity.id), mask = map->capacity - 1;
    if (!map->pairs[hole].key) return;
    for (uint32_t at = (hole + 1) & mask; map->pairs[at].key; at = (at + 1) & mask) {
        if (((at - wn_map_home(map, map->pairs[at].key)) & mask) < ((at - hole) & mask)) continue;
        map->pairs[hole] = map->pairs[at];
        hole = at;
    }
    map->pairs[hole].key = 0;
    map->count--;
}

void wn_map_free(wn_memory *memory, wn_map *map) {
    wn_release(memory, map->pairs, map->capacity * sizeof *map->pairs);
}
