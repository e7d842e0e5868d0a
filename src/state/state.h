// What hashes and snapshots keep from one call to the next.
#ifndef WF_STATE_STATE_H
#define WF_STATE_STATE_H

#include "state/parts/outside.h"
#include "state/snapshot/image.h"

#include <weft/jobs.h>

/// A hash, and the content stamp that it is good for. Zero is no content's stamp.
typedef struct wf_digest {
    uint64_t stamp, hash;
} wf_digest;

/// What carries the present epoch may still be written, so its hash is good for this call alone.
WF_INLINE wf_digest wf_digest_of(const weft_world *world, uint64_t stamp, uint64_t hash) {
    return (wf_digest){stamp == world->epoch ? 0 : stamp, hash};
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

/// Runs a console line from a journal, which is untrusted; `line[length]` is zero. It must refuse
/// every command but those that the console passes to wf_journal_line.
typedef weft_status wf_line_fn(weft_world *world, const char *line, size_t length);

typedef struct wf_state {
    WF_VEC(wf_outside *) outsides; // by name
    wf_digests digests;
    wf_registry snapshots;
    wf_bins bins;

    // For the length of one take or restore.
    WF_VEC(wf_transfer) transfers;
    WF_VEC(uint32_t) pages; // of the entity table, to be copied
    wf_bytes staging;
    struct wf_replay *replay; // or NULL
    wf_line_fn *run_line;
} wf_state;

weft_status wf_state_init(weft_world *world, wf_line_fn *run_line);
void wf_state_shrink(weft_world *world);
/// Before the store and the channels are freed.
void wf_state_free(weft_world *world);

/// Calls `run` on 0 to `count`, in parallel if work on so many bytes is worth it.
void wf_state_spread(const weft_world *world, uint32_t count, size_t bytes, weft_range_fn *run,
                     void *user);

/// weft_world_hash, for a world in which no system is running.
weft_status wf_world_hash(weft_world *world, uint64_t *out);

static inline bool wf_state_reserve_staging(weft_world *world, size_t size) {
    return size == 0 ||
           wf_bytes_reserve(&world->allocator, &world->state->staging, size, WEFT_MAX_ALIGN, 0);
}

void wf_snapshots_shrink(weft_world *world);
void wf_snapshots_free(weft_world *world);
void wf_digests_free(weft_world *world);
void wf_outsides_shrink(weft_world *world);
void wf_outsides_free(weft_world *world);

#endif
