// The hash of a world, and the hashes of its columns and pages that are kept for the next one.
#ifndef WF_STATE_HASH_HASH_H
#define WF_STATE_HASH_HASH_H

#include "core/world.h"

/// A hash, and the stamp that it is good for. Zero is no content's stamp.
typedef struct wf_digest {
    uint64_t stamp, hash;
} wf_digest;

/// What carries the present epoch may still be written, so its hash is good for this call alone.
WF_INLINE wf_digest wf_digest_of(const weft_world *world, uint64_t stamp, uint64_t hash) {
    assert(stamp <= world->epoch);
    return (wf_digest){stamp >= wf_open_epoch(world) ? 0 : stamp, hash};
}

typedef struct wf_chunk_digest {
    wf_digest whole, ids;
    wf_digest *columns; // by slot
    uint32_t slot_count;
} wf_chunk_digest;

typedef struct wf_component_digest {
    uint64_t name;
    wf_digest singleton;
    uint64_t (*hook)(const void *value, void *user); // that the kept hashes were made with
} wf_component_digest;

typedef struct wf_digests {
    WF_VEC(wf_chunk_digest) chunks;         // by id
    WF_VEC(wf_digest) pages;                // of the entity table
    WF_VEC(wf_component_digest) components; // by index
    WF_VEC(uint32_t) stale;                 // ids of the chunks to hash again, then such pages
    uint32_t stale_chunks;
} wf_digests;

/// weft_world_hash, for a world in which no system is running.
weft_status wf_world_hash(weft_world *world, uint64_t *out);

void wf_digests_free(weft_world *world);

#endif
