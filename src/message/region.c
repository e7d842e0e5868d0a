// Cutting pieces from blocks, and keeping the blocks from one use to the next.
#include "message/region.h"

enum {
    LEAST_BLOCK = 2048,
    // A region doubles up to this size, and then grows by a sixteenth, to bound what it wastes.
    DOUBLING_BYTES = 1 << 19,
};

struct wf_region_block {
    _Alignas(WF_LINE) wf_region_block *next;
    size_t capacity; // of the bytes after this header
    uint64_t used;   // atomic; it passes the capacity once the block is full
};

void wf_region_pool_init(wf_region_pool *pool, const weft_allocator *allocator) {
    *pool = (wf_region_pool){.allocator = allocator};
    wf_mutex_init(&pool->mutex);
}

// Frees unused blocks, smallest first, until they add up to `size`.
static void free_unused(wf_region_pool *pool, size_t size) {
    for (size_t freed = 0; pool->unused && freed < size;) {
        wf_region_block *block = pool->unused;
        pool->unused = block->next;
        freed += block->capacity;
        WF_UNPOISON(block + 1, block->capacity);
        wf_free_aligned(pool->allocator, block, sizeof *block + block->capacity, WF_LINE);
    }
}

void wf_region_pool_shrink(wf_region_pool *pool) {
    free_unused(pool, SIZE_MAX);
}

void wf_region_pool_free(wf_region_pool *pool) {
    wf_region_pool_shrink(pool);
    wf_mutex_destroy(&pool->mutex);
}

// The link to the smallest unused block of at least this size, or the list's end.
static wf_region_block **first_fit(wf_region_pool *pool, size_t size) {
    wf_region_block **link = &pool->unused;
    while (*link && (*link)->capacity < size) link = &(*link)->next;
    return link;
}

// The caller holds the mutex.
static bool add_block(wf_region_pool *pool, wf_region *region, size_t size) {
    wf_region_block **link = first_fit(pool, size), *block = *link;
    if (block) {
        *link = block->next;
    } else {
        // A large block replaces smaller ones, since it can serve whatever they served.
        if (size > DOUBLING_BYTES) free_unused(pool, size);
        size_t growth = WF_MAX(WF_MIN(region->size, DOUBLING_BYTES), region->size / 16);
        size_t spare = WF_MAX(WF_MIN(size, DOUBLING_BYTES) / 2, size / 16);
        size_t capacity = wf_round_up(WF_MAX(size + spare, growth), LEAST_BLOCK);
        block = wf_alloc_aligned(pool->allocator, sizeof *block + capacity, WF_LINE);
        if (!block) return false;
        block->capacity = capacity;
        WF_POISON(block + 1, capacity);
    }
    block->next = region->blocks;
    block->used = 0;
    region->size += block->capacity;
    __atomic_store_n(&region->blocks, block, __ATOMIC_RELEASE); // see wf_region_take
    return true;
}

void *wf_region_take(wf_region_pool *pool, wf_region *region, size_t size, size_t align) {
    if (size > SIZE_MAX / 2) return NULL;
    align = WF_MAX(align, WF_LINE);
    size_t padded = wf_round_up(size, WF_LINE) + align - WF_LINE;
    for (;;) {
        // Pairs with the store in add_block, which publishes the block's header.
        wf_region_block *block = __atomic_load_n(&region->blocks, __ATOMIC_ACQUIRE);
        // This only divides the block among threads, so it pairs with nothing.
        uint64_t at = block ? __atomic_fetch_add(&block->used, padded, __ATOMIC_RELAXED) : 0;
        if (block && at + padded <= block->capacity) {
            char *piece = (char *)(block + 1) + at;
            piece += -(uintptr_t)piece & (align - 1);
            WF_UNPOISON(piece, size);
            return piece;
        }
        wf_mutex_lock(&pool->mutex);
        bool added = region->blocks != block || add_block(pool, region, padded);
        wf_mutex_unlock(&pool->mutex);
        if (!added) return NULL;
    }
}

void wf_region_release(wf_region_pool *pool, wf_region *region) {
    if (!region->blocks) return;
    wf_mutex_lock(&pool->mutex);
    while (region->blocks) {
        wf_region_block *block = region->blocks, **link = first_fit(pool, block->capacity);
        region->blocks = block->next;
        WF_POISON(block + 1, block->capacity);
        block->next = *link;
        *link = block;
    }
    region->size = 0;
    wf_mutex_unlock(&pool->mutex);
}
