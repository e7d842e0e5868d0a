// Copying many blocks of memory, past the cache when there are too many for it.
#ifndef WF_STATE_SNAPSHOT_COPY_H
#define WF_STATE_SNAPSHOT_COPY_H

#include "store/chunk.h"

/// Whether so many bytes would only push each other out of the cache.
WF_INLINE bool wf_worth_streaming(size_t bytes) {
    enum { STREAM_FROM = 16 << 20 };
    return bytes >= STREAM_FROM;
}

/// memcpy, past the cache if `streamed`. A thread calls wf_copy_fence after its last.
void wf_copy_bulk(void *to, const void *from, size_t size, bool streamed);
void wf_copy_fence(void);

/// Copies the bytes of every row of a plain or split column to a chunk of the same archetype.
void wf_copy_column(wf_chunk *to, const wf_chunk *from, uint32_t slot, bool streamed);

/// wf_cell_clone for cells that lie end to end. On failure nothing is left to destroy.
weft_status wf_cells_clone(const weft_world *world, const wf_component *component, char *to,
                           const char *from, uint32_t count);

#endif
