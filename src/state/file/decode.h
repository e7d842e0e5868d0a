// A file's entities, built in chunks that are not yet the world's.
//
// Nothing observable changes while they are read and checked, so a load or an import can give up at
// any point.
#ifndef WF_STATE_FILE_DECODE_H
#define WF_STATE_FILE_DECODE_H

#include "state/file/schema.h"
#include "store/change.h"

typedef struct wf_decoded_group {
    wf_group *group; // pinned
    wf_chunk *last;
    uint32_t chunk_count;
} wf_decoded_group;

typedef struct wf_decoder {
    wf_schema schema;
    wf_input_stream *in;
    wf_clock clock;
    float fixed_dt;
    uint32_t max_ticks;

    WF_VEC(wf_chunk *) chunks;        // a chunk's id is its place here
    WF_VEC(wf_decoded_group) groups;  // in the file's order
    wf_map group_places;              // from a group's address to its place, plus one
    WF_VEC(wf_column_reader) readers; // for the block being read, by slot
    uint32_t rows;
    const wf_table *table; // of a load, which builds it once the blocks have been read
} wf_decoder;

WF_INLINE wf_decoder wf_decoder_make(wf_input_stream *in, const weft_load_desc *desc) {
    return (wf_decoder){.schema = {in->world, in, desc}, .in = in};
}

typedef weft_status wf_block_fn(wf_block *block, void *user);

/// Reads the blocks of one state. It deals with types and rows, and hands `other` the rest.
weft_status wf_decoder_read(wf_decoder *decoder, wf_block_fn *other, void *user);

/// Destroys the rows that the world has not taken over, and frees the rest.
void wf_decoder_free(wf_decoder *decoder);

WF_INLINE uint32_t wf_decoded_group_place(const wf_decoder *decoder, const wf_group *group) {
    return (uint32_t)(uintptr_t)wf_map_get(&decoder->group_places, (uintptr_t)group) - 1;
}

WF_INLINE wf_row wf_decoded_row(const wf_decoder *decoder, uint32_t location) {
    return (wf_row){decoder->chunks.items[location >> WF_ROW_BITS], location % WEFT_CHUNK_ROWS};
}

/// The decoded row of a saved entity. Its chunk is NULL if there is none.
typedef wf_row wf_locate_fn(weft_entity entity, const void *user);

/// Checks that the links form trees. In an export, an entity whose parent was left out is a root,
/// and its link is zeroed.
weft_status wf_decoder_check_links(wf_decoder *decoder, wf_locate_fn *locate, const void *user);

#endif
