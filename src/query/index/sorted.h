// An index's sorted list: pairs of a key and an entity, by key and then by the entity's index.
//
//   leaves   [ last pair, count ][ last pair, count ] ...     searched first; none is empty
//                     │                    │
//                 [ pairs ... ]        [ pairs ... ]          up to WF_LEAF_PAIRS each
#ifndef WF_QUERY_INDEX_SORTED_H
#define WF_QUERY_INDEX_SORTED_H

#include "core/pairs.h"

enum { WF_LEAF_PAIRS = 128 };

typedef struct wf_leaf {
    wf_pair last;
    wf_pair *pairs;
    uint32_t count;
} wf_leaf;

typedef WF_VEC(wf_leaf) wf_sorted;

/// At the end, `leaf` is the count of leaves and `at` is zero.
typedef struct wf_sorted_place {
    uint32_t leaf, at;
} wf_sorted_place;

WF_INLINE bool wf_pair_precedes(wf_pair a, wf_pair b) {
    return (a.key < b.key) | ((a.key == b.key) & ((uint32_t)a.value < (uint32_t)b.value));
}

/// The first pair that does not precede this one.
wf_sorted_place wf_sorted_find(const wf_sorted *sorted, wf_pair pair);

/// NULL at the end.
WF_INLINE const wf_pair *wf_sorted_at(const wf_sorted *sorted, wf_sorted_place place) {
    return place.leaf < sorted->count ? &sorted->items[place.leaf].pairs[place.at] : NULL;
}

WF_INLINE void wf_sorted_advance(const wf_sorted *sorted, wf_sorted_place *place) {
    if (++place->at == sorted->items[place->leaf].count)
        *place = (wf_sorted_place){place->leaf + 1, 0};
}

/// How many pairs lie from one place up to a later one.
uint32_t wf_sorted_distance(const wf_sorted *sorted, wf_sorted_place from, wf_sorted_place to);

/// These two return false if memory ran out. `pairs` are in order, and the list is empty.
bool wf_sorted_insert(const weft_allocator *allocator, wf_sorted *sorted, wf_pair pair);
bool wf_sorted_fill(const weft_allocator *allocator, wf_sorted *sorted, const wf_pair *pairs,
                    uint32_t count);

void wf_sorted_erase(const weft_allocator *allocator, wf_sorted *sorted, wf_sorted_place place);
void wf_sorted_free(const weft_allocator *allocator, wf_sorted *sorted);

#endif
