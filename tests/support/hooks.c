// The tests' allocator and logger.
#include "hooks.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Kept just before each block.
typedef struct header {
    size_t size, align;
} header;

static size_t offset_for(size_t align) {
    return align > sizeof(header) ? align : sizeof(header);
}

// The counters are relaxed, so that they hide no race from ThreadSanitizer.
static void *allocate(size_t size, size_t align, void *user) {
    test_heap *heap = user;
    uint64_t call = atomic_fetch_add_explicit(&heap->calls, 1, memory_order_relaxed) + 1;
    size_t offset = offset_for(align);
    bool refused = heap->fail_all || call == heap->fail_call || size > SIZE_MAX - offset;
    // Not posix_memalign, which mimalloc 2.0.9 replaces with one that misaligns some blocks.
    void *start = refused ? NULL : weft_allocator_default().allocate(offset + size, offset, NULL);
    if (!start) {
        atomic_fetch_add_explicit(&heap->failures, 1, memory_order_relaxed);
        return NULL;
    }
    atomic_fetch_add_explicit(&heap->live_blocks, 1, memory_order_relaxed);
    atomic_fetch_add_explicit(&heap->live_bytes, (int64_t)size, memory_order_relaxed);
    header *block = (header *)((char *)start + offset);
    block[-1] = (header){size, align};
    return block;
}

static void release(void *block, size_t size, size_t align, void *user) {
    test_heap *heap = user;
    header kept = ((header *)block)[-1];
    if (kept.size != size || kept.align != align) {
        fprintf(stderr, "a block of %zu bytes aligned to %zu was released as %zu aligned to %zu\n",
                kept.size, kept.align, size, align);
        abort();
    }
    atomic_fetch_sub_explicit(&heap->live_blocks, 1, memory_order_relaxed);
    atomic_fetch_sub_explicit(&heap->live_bytes, (int64_t)size, memory_order_relaxed);
    size_t offset = offset_for(align);
    weft_allocator_default().release((char *)block - offset, offset + size, offset, NULL);
}

weft_allocator test_heap_allocator(test_heap *heap) {
    return (weft_allocator){allocate, release, heap};
}

static void remember(weft_status status, const char *message, void *user) {
    test_log *log = user;
    while (atomic_exchange(&log->locked, true)) sched_yield();
    log->status = status;
    snprintf(log->message, sizeof log->message, "%s", message);
    log->count++;
    log->locked = false;
}

weft_logger test_log_logger(test_log *log) {
    return (weft_logger){remember, log};
}

bool test_log_take(test_log *log, weft_status status, const char *text) {
    uint32_t count = atomic_exchange(&log->count, 0);
    if (count == 1 && log->status == status && strstr(log->message, text)) return true;
    fprintf(stderr, "expected one %s with \"%s\", got %u messages, the last %s: %s\n",
            weft_status_name(status), text, count, weft_status_name(log->status), log->message);
    return false;
}
