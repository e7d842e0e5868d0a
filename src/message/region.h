// Short-lived memory for messages. Recorded posts last until their playback, and inboxes until they
// are read, so both take their blocks from one pool and mostly use the same ones in turn.
#ifndef WF_MESSAGE_REGION_H
#define WF_MESSAGE_REGION_H

#include "base/memory.h"
#include "base/os/mutex.h"

typedef struct wf_region_block wf_region_block;

typedef struct wf_region_pool {
    const weft_allocator *allocator;
    wf_mutex mutex;
    wf_region_block *unused; // smallest first
} wf_region_pool;

/// Pieces of memory that are all given back together; zeroed is empty.
typedef struct wf_region {
    wf_region_block *blocks; // the first is the one being cut up
    size_t size;             // of them all
} wf_region;

void wf_region_pool_init(wf_region_pool *pool, const weft_allocator *allocator);
/// Frees the blocks that no region has.
void wf_region_pool_shrink(wf_region_pool *pool);
void wf_region_pool_free(wf_region_pool *pool);

/// Whole cache lines, not zeroed. NULL on failure. Threads may share a region.
void *wf_region_take(wf_region_pool *pool, wf_region *region, size_t size, size_t align);

/// Gives its blocks back to the pool. No other thread may be using the region.
void wf_region_release(wf_region_pool *pool, wf_region *region);

#endif
