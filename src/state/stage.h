// A file's entities, built in chunks that are not yet the world's.
//
// Nothing observable changes while they are read and checked, so a load or an import can give up at
// any point.
#ifndef WF_STATE_STAGE_H
#define WF_STATE_STAGE_H

#include "state/schema.h"
#include "store/change.h"

typedef struct wf_staged_group {
    wf_group *group; // pinned
    wf_chunk *last;
    uint32_t chunk_count;
} wf_staged_group;

typedef struct wf_staging {
    wf_schema schema;
    wf_input_stream *in;
    wf_clock clock;
    float fixed_dt;
    uint32_t max_ticks;

    WF_VEC(wf_chunk *) chunks;        // a chunk's id is its place here
    WF_VEC(wf_staged_group) groups;   // in the file's order
    wf_map group_places;              // from a group's address to its place, plus one
    WF_VEC(wf_column_reader) readers; // for the block being read, by slot
    uint32_t rows;
} wf_staging;

WF_INLINE wf_staging wf_staging_make(wf_input_stream *in, const weft_load_desc *desc) {
    return (wf_staging){.schema = {in->world, in, desc}, .in = in};
}

typedef weft_status wf_block_fn(wf_block *block, void *user);

/// Reads the blocks of one state. It deals with types and rows, and hands `other` the rest.
weft_status wf_staging_read(wf_staging *staging, wf_block_fn *other, void *user);

/// Destroys the rows that are still staged, and frees the rest.
void wf_staging_free(wf_staging *staging);

WF_INLINE uint32_t wf_staged_group_place(const wf_staging *staging, const wf_group *group) {
    return (uint32_t)(uintptr_t)wf_map_get(&staging->group_places, (uintptr_t)group) - 1;
}

WF_INLINE wf_row wf_staged_row(const wf_staging *staging, uint32_t location) {
    return (wf_row){staging->chunks.items[location >> WF_ROW_BITS], location % WEFT_CHUNK_ROWS};
}

/// The staged row of a saved entity. Its chunk is NULL if there is none.
typedef wf_row wf_locate_fn(weft_entity entity, const void *user);

/// Checks that the links form trees. In an export, an entity whose parent was left out is a root,
/// and its link is zeroed.
weft_status wf_staging_check_links(wf_staging *staging, wf_locate_fn *locate, const void *user);

#endif
