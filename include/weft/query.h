// Cached queries: plain loops over them, and changes to all that they match.
//
// Rows come in the world's iteration order, which depends only on the changes made to the world.
#ifndef WEFT_QUERY_H
#define WEFT_QUERY_H

#include <weft/batch.h>
#include <weft/term.h>

WEFT_BEGIN_C

typedef struct weft_query_desc {
    weft_term terms[WEFT_INLINE]; ///< Terms that match rows. No change filters.
    const weft_term *term_list;   ///< In place of `terms`.
    uint32_t term_count;
} weft_query_desc;

/// Null on failure. It lasts until it is destroyed, or the world is.
WEFT_API weft_query weft_query_create(weft_world *world, const weft_query_desc *desc);
WEFT_API weft_status weft_query_destroy(weft_world *world, weft_query query);

/// How many entities match. A system that is not exclusive needs WEFT_PICK(query) to ask.
WEFT_API uint32_t weft_query_count(weft_world *world, weft_query query);

/// The state of a plain loop. It owns nothing, so the loop may be left at any point. Do not copy
/// one that has started.
typedef struct weft_iter {
    weft_batch batch;   ///< Its commands wait for weft_flush.
    weft_status status; ///< The loop's first error, such as a structural change in the middle.
    uint64_t internal[320];
    const uint64_t *layout_version_; ///< Internal: the world's.
} weft_iter;

/// `for (weft_iter it = weft_query_iter(world, query); weft_iter_next(&it);) use(&it.batch);`
WEFT_API weft_iter weft_query_iter(weft_world *world, weft_query query);

/// Moves to the next batch, and marks its written columns as changed. False at the end, and if the
/// world's structure has changed under the loop.
WEFT_API bool weft_iter_next(weft_iter *iter);

/// weft_add, weft_set, weft_remove and weft_destroy for every entity that matches: all, or on
/// failure none. They work on whole chunks where they can.
WEFT_API weft_status weft_bulk_add(weft_world *world, weft_query query, weft_component component);
WEFT_API weft_status weft_bulk_set(weft_world *world, weft_query query, weft_component component,
                                   const void *data, size_t size);
WEFT_API weft_status weft_bulk_remove(weft_world *world, weft_query query,
                                      weft_component component);
WEFT_API weft_status weft_bulk_destroy(weft_world *world, weft_query query);

WEFT_END_C

#endif
