// Each worker's scratch stack: blocks of doubling size, kept once they have been needed.
#include "pool.h"

enum { FIRST_BLOCK_BYTES = 64 * 1024, DEFAULT_ALIGN = 16 };

static void *take_from_block(wj_worker *worker, wj_mark at, size_t size, size_t align) {
    unsigned char *memory = worker->blocks[at.block].memory;
    size_t start = at.used + (-((uintptr_t)memory + at.used) & (align - 1));
    if (!memory || start + size > worker->blocks[at.block].size) return NULL;
    worker->scratch = (wj_mark){at.block, start + size};
    return memory + start;
}

void *wj_scratch_push(wj_worker *worker, size_t size, size_t align) {
    assert(align && !(align & (align - 1)));
    if (size > SIZE_MAX / 4 || align > SIZE_MAX / 4) return NULL;
    const weft_allocator *allocator = &worker->pool->allocator;
    for (wj_mark at = worker->scratch; at.block < WJ_SCRATCH_BLOCKS;
         at = (wj_mark){at.block + 1, 0}) {
        if (!worker->blocks[at.block].memory) {
            size_t bytes = at.block ? 2 * worker->blocks[at.block - 1].size : FIRST_BLOCK_BYTES;
            if (bytes < size + align) bytes = size + align;
            worker->blocks[at.block].memory = allocator->allocate(bytes, WJ_LINE, allocator->user);
            if (!worker->blocks[at.block].memory) return NULL;
            worker->blocks[at.block].size = bytes;
        }
        void *memory = take_from_block(worker, at, size, align);
        if (memory) return memory;
    }
    return NULL;
}

void wj_scratch_free(wj_worker *worker) {
    for (size_t i = 0; i < WJ_SCRATCH_BLOCKS; i++)
        wj_release(worker->pool, worker->blocks[i].memory, worker->blocks[i].size);
}

void *weft_pool_scratch(weft_pool *pool, size_t size, size_t align) {
    wj_worker *worker = pool ? wj_self(pool) : NULL;
    void *memory = NULL;
    if (!pool)
        wj_fail_null(pool, __func__, "pool");
    else if (!worker || !worker->depth)
        wj_fail(pool, WEFT_ERROR_STATE,
                "weft_pool_scratch was called outside the pool's jobs and loop bodies, where "
                "nothing would release it: use an allocator there");
    else if (align & (align - 1))
        wj_fail(pool, WEFT_ERROR_ARGUMENT,
                "weft_pool_scratch got an alignment of %zu: give a power of two, or 0", align);
    else {
        memory = wj_scratch_push(worker, size, align ? align : DEFAULT_ALIGN);
        if (!memory)
            wj_fail(pool, WEFT_ERROR_MEMORY, "out of memory for %zu bytes of scratch", size);
    }
    return memory;
}

weft_mark_ *weft_pool_top_(const weft_pool *pool) {
    wj_worker *worker = pool ? wj_self(pool) : NULL;
    return worker ? &worker->scratch : NULL;
}
