// The numbers of a query's rows, counting only those that its enable bits let through.
#ifndef WF_QUERY_NUMBERING_H
#define WF_QUERY_NUMBERING_H

#include "query/query.h"

typedef struct wf_numbered_batch {
    uint64_t mask[WF_MASK_WORDS];
    uint32_t first;
} wf_numbered_batch;

/// It keeps a copy of the bits, so switching rows afterwards does not change it. Zeroed is empty.
typedef struct wf_numbering {
    const wf_query *query;
    uint32_t rows;
    WF_VEC(wf_numbered_batch) batches; // empty if the query looks at no bits
} wf_numbering;

/// The query has been refreshed. False if memory ran out.
bool wf_numbering_make(const weft_world *world, wf_numbering *numbering, const wf_query *query);
/// Finds the query and makes its numbering, which must have `rows` unless that is NULL. Free it on
/// failure too.
weft_status wf_numbering_get(weft_world *world, weft_query handle, const uint32_t *rows,
                             const char *call, wf_numbering *out);

WF_INLINE void wf_numbering_free(const weft_world *world, wf_numbering *numbering) {
    WF_VEC_FREE(&world->allocator, &numbering->batches);
}

/// Neighbouring rows of a chunk, and the number of the first.
typedef struct wf_stretch {
    wf_chunk *chunk;
    uint32_t row, count, first;
} wf_stretch;

/// Moves to a batch's next stretch, from a zeroed one at first. False at the end.
WF_INLINE bool wf_stretch_next(const wf_numbering *numbering, const wf_entry *entry,
                               wf_stretch *stretch) {
    if (numbering->batches.count == 0) {
        if (stretch->count > 0) return false;
        *stretch = (wf_stretch){entry->chunk, 0, entry->count, entry->first};
        return true;
    }
    const wf_numbered_batch *batch = &numbering->batches.items[entry->ordinal];
    uint32_t begin, end = stretch->row + stretch->count;
    uint32_t first = stretch->count > 0 ? stretch->first + stretch->count : batch->first;
    if (!wf_mask_next_run(batch->mask, entry->count, &begin, &end)) return false;
    *stretch = (wf_stretch){entry->chunk, begin, end - begin, first};
    return true;
}

/// Runs the body for each stretch of the batches from `from` up to `to`.
// NOLINTBEGIN(bugprone-macro-parentheses): `stretch` is declared here
#define WF_EACH_STRETCH(stretch, numbering, from, to)                                              \
    WF_EACH_ENTRY(stretch##_entry, &(numbering)->query->matches, from, to)                         \
        for (wf_stretch stretch = {0}; wf_stretch_next(numbering, &stretch##_entry, &stretch);)
// NOLINTEND(bugprone-macro-parentheses)

/// The entity of a row. Null if there are not so many.
weft_entity wf_numbering_entity(const wf_numbering *numbering, uint32_t n);

/// The same without a numbering, by counting through the batches if the query looks at bits.
weft_entity wf_query_entity(const wf_query *query, uint32_t n);

/// Fails if some rows of the query lack the component.
weft_status wf_query_check_has(const weft_world *world, const wf_query *query,
                               const wf_component *component, const char *call);

#endif
