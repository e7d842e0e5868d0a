// All the rows of a query at once: whole columns in and out, the n-th row, and sorting.
//
// Row i is the i-th entity that a plain loop over the query visits.
#ifndef WEFT_ROWS_H
#define WEFT_ROWS_H

#include <weft/entity.h>
#include <weft/term.h>

WEFT_BEGIN_C

/// The caller's arrays for one component, with an item for each row. They may not overlap the
/// world's own memory. Leave out whatever is not wanted.
typedef struct weft_array {
    weft_component component;
    /// Whole structs, whatever the component's kind. For a buffer, all rows' elements end to end.
    void *data;
    size_t size;       ///< Of one item of `data`. Checked unless zero.
    const char *field; ///< The items are this described member alone. Not for buffers.
    size_t stride;     ///< Bytes from one item to the next. Zero: packed. Not for buffers.
    bool *enabled;     ///< As weft_enabled and weft_enable.
    /// For a buffer: one more item than there are rows. Row i has the elements of `data` from
    /// `offsets[i]` up to `offsets[i + 1]`.
    uint64_t *offsets;
    uint64_t element_count; ///< For a buffer: how many elements `data` has, or has room for.
} weft_array;

/// Copies the query's rows into the arrays, and their ids into `entities` unless that is NULL.
/// `rows` must be what weft_query_count gives. A row may lack a component only if the query has a
/// term for it, such as an optional one, and then it gives the default. The copy is of bytes, as in
/// weft_get. To size a buffer's `data`, call with that NULL and look at `offsets[rows]`.
WEFT_API weft_status weft_query_read(weft_world *world, weft_query query, const weft_array *arrays,
                                     uint32_t array_count, uint32_t rows, weft_entity *entities);

/// Copies the arrays into the query's rows, and marks them as changed: all, or on failure none.
/// Rows that lack an optional component are skipped. No row moves, so it does not write the values
/// of shared components. Not for observers and listeners.
WEFT_API weft_status weft_query_write(weft_world *world, weft_query query, const weft_array *arrays,
                                      uint32_t array_count, uint32_t rows);

/// weft_spawn, and the `desc->count` entities also get each array's component, written as by
/// weft_query_write before any observer is told. Shared values go in `desc->with`. Not for
/// observers and listeners.
WEFT_API weft_status weft_spawn_arrays(weft_world *world, const weft_spawn_desc *desc,
                                       const weft_array *arrays, uint32_t array_count,
                                       weft_entity *out);

/// The entity in row `n`. Null, with no message, if there are not so many. A system that is not
/// exclusive declares WEFT_PICK(query), and may then call this and weft_query_count from its
/// callback and its condition, but not from its jobs.
WEFT_API weft_entity weft_query_nth(weft_world *world, weft_query query, uint32_t n);

static inline weft_term weft_pick_term_(weft_query query) {
    return WEFT_ON_COMPONENT_(WEFT_TERM_PICK, 0, {query.id});
}

/// The system picks among the rows that the query has when the system's turn comes.
#define WEFT_PICK(query) weft_pick_term_(query)

/// Give either a component and a field, or `keys`.
typedef struct weft_sort_desc {
    weft_component component; ///< Plain or split. Every row must have it.
    const char *field;        ///< A described number or entity, or one of an array: "cell[1]".
    const uint64_t *keys;     ///< One for each row, such as a cell's number or a Morton code.
    uint32_t key_count;       ///< What weft_query_count gives.
    bool descending;
} weft_sort_desc;

/// Sorts the query's rows by a key, in parallel. Rows with equal keys keep their order. Each row
/// stays among those with the same components and shared values, and rows that the query does not
/// match stay where they are. It is a structural change, unless no row moves. On failure none does.
WEFT_API weft_status weft_query_sort(weft_world *world, weft_query query,
                                     const weft_sort_desc *desc);

WEFT_END_C

#endif
