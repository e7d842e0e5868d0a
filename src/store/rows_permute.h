// Rows changing places within their groups, any number at once.
//
// A chunk's rows may be read by one thread while another would overwrite them, so every row that
// moves is first copied aside:
//
//   1. wf_permute_collect   each chunk copies the rows that it will get to an area of its own
//   2. wf_permute_place     each chunk copies its area into its rows, and points their records
//   there
//
//   an area   | ids | a lane or a whole column | ... | a byte for each enable bit | ...
#ifndef WF_STORE_ROWS_PERMUTE_H
#define WF_STORE_ROWS_PERMUTE_H

#include "store/table.h"

/// The rows that one chunk gets from chunks of its group, itself included.
typedef struct wf_permuted_chunk {
    wf_chunk *chunk;
    uint32_t count;
    const uint32_t *sources; // locations
    const uint16_t *rows;    // where each goes
    char *area;
} wf_permuted_chunk;

/// What one row takes of an area.
size_t wf_permute_row_bytes(const wf_archetype *archetype);

/// Different chunks may be given to these at the same time. The caller raises `layout_version`.
void wf_permute_collect(const weft_world *world, const wf_permuted_chunk *to);
void wf_permute_place(const weft_world *world, const wf_permuted_chunk *to);

#endif
