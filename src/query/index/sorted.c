// Searching and changing an index's sorted list.
#include "query/index/sorted.h"

enum {
    LEAF_BYTES = WF_LEAF_PAIRS * sizeof(wf_pair),
    HALF = WF_LEAF_PAIRS / 2,
    FILLED_PAIRS = WF_LEAF_PAIRS * 3 / 4, // so that the first changes split nothing
};

// Among `count` pairs that are `stride` bytes apart. The steps have no branch to mispredict.
WF_INLINE uint32_t count_before(const void *items, size_t stride, uint32_t count, wf_pair pair) {
    uint32_t low = 0;
    for (; count > 1; count -= count / 2) {
        const wf_pair *middle =
            (const void *)((const char *)items + (low + count / 2 - 1) * stride);
        low += -(uint32_t)wf_pair_precedes(*middle, pair) & count / 2;
    }
    return low + (count > 0 &&
                  wf_pair_precedes(*(const wf_pair *)((const char *)items + low * stride), pair));
}

wf_sorted_place wf_sorted_find(const wf_sorted *sorted, wf_pair pair) {
    uint32_t index = count_before(sorted->items, sizeof(wf_leaf), sorted->count, pair);
    if (index == sorted->count) return (wf_sorted_place){index, 0};
    const wf_leaf *leaf = &sorted->items[index];
    // Each step of the search would otherwise wait for a miss of its own.
    for (uint32_t at = 0; at < leaf->count; at += WF_LINE / sizeof(wf_pair))
        __builtin_prefetch(&leaf->pairs[at]);
    return (wf_sorted_place){index, count_before(leaf->pairs, sizeof(wf_pair), leaf->count, pair)};
}

uint32_t wf_sorted_distance(const wf_sorted *sorted, wf_sorted_place from, wf_sorted_place to) {
    assert(from.leaf <= to.leaf);
    uint32_t count = to.at;
    for (uint32_t leaf = from.leaf; leaf < to.leaf; leaf++) count += sorted->items[leaf].count;
    return count - from.at;
}

// Copies pairs to a new leaf at `index`. They may be those of another leaf.
static bool add_leaf(const weft_allocator *allocator, wf_sorted *sorted, uint32_t index,
                     const wf_pair *pairs, uint32_t count) {
    assert(count > 0 && count <= WF_LEAF_PAIRS);
    if (!WF_VEC_ROOM(allocator, sorted)) return false;
    wf_leaf leaf = {pairs[count - 1], wf_alloc_aligned(allocator, LEAF_BYTES, WF_LINE), count};
    if (!leaf.pairs) return false;
    memcpy(leaf.pairs, pairs, count * sizeof *pairs);
    WF_VEC_INSERT(sorted, index, leaf);
    return true;
}

static void set_count(wf_leaf *leaf, uint32_t count) {
    leaf->count = count;
    leaf->last = leaf->pairs[count - 1];
}

bool wf_sorted_insert(const weft_allocator *allocator, wf_sorted *sorted, wf_pair pair) {
    wf_sorted_place place = wf_sorted_find(sorted, pair);
    if (place.leaf == sorted->count) {
        if (place.leaf == 0 || sorted->items[place.leaf - 1].count == WF_LEAF_PAIRS)
            return add_leaf(allocator, sorted, place.leaf, &pair, 1);
        place = (wf_sorted_place){place.leaf - 1, sorted->items[place.leaf - 1].count};
    }
    if (sorted->items[place.leaf].count == WF_LEAF_PAIRS) {
        if (!add_leaf(allocator, sorted, place.leaf + 1, sorted->items[place.leaf].pairs + HALF,
                      HALF))
            return false;
        set_count(&sorted->items[place.leaf], HALF);
        if (place.at >= HALF) place = (wf_sorted_place){place.leaf + 1, place.at - HALF};
    }
    wf_leaf *leaf = &sorted->items[place.leaf];
    memmove(leaf->pairs + place.at + 1, leaf->pairs + place.at,
            (leaf->count - place.at) * sizeof pair);
    leaf->pairs[place.at] = pair;
    set_count(leaf, leaf->count + 1);
    return true;
}

bool wf_sorted_fill(const weft_allocator *allocator, wf_sorted *sorted, const wf_pair *pairs,
                    uint32_t count) {
    assert(sorted->count == 0);
    for (uint32_t at = 0; at < count; at += FILLED_PAIRS)
        if (!add_leaf(allocator, sorted, sorted->count, pairs + at,
                      WF_MIN(count - at, FILLED_PAIRS)))
            return false;
    return true;
}

static void drop_leaf(const weft_allocator *allocator, wf_sorted *sorted, uint32_t index) {
    wf_free_aligned(allocator, sorted->items[index].pairs, LEAF_BYTES, WF_LINE);
    WF_VEC_ERASE(sorted, index);
}

// Joins a leaf and the next if they fill half of one, so that memory follows the count.
static void join_if_thin(const weft_allocator *allocator, wf_sorted *sorted, uint32_t index) {
    if (index + 1 >= sorted->count) return;
    wf_leaf *leaf = &sorted->items[index], *next = leaf + 1;
    if (leaf->count + next->count > HALF) return;
    memcpy(leaf->pairs + leaf->count, next->pairs, next->count * sizeof(wf_pair));
    set_count(leaf, leaf->count + next->count);
    drop_leaf(allocator, sorted, index + 1);
}

void wf_sorted_erase(const weft_allocator *allocator, wf_sorted *sorted, wf_sorted_place place) {
    assert(place.leaf < sorted->count && place.at < sorted->items[place.leaf].count);
    wf_leaf *leaf = &sorted->items[place.leaf];
    if (leaf->count == 1) {
        drop_leaf(allocator, sorted, place.leaf);
    } else {
        memmove(leaf->pairs + place.at, leaf->pairs + place.at + 1,
                (leaf->count - place.at - 1) * sizeof(wf_pair));
        set_count(leaf, leaf->count - 1);
        join_if_thin(allocator, sorted, place.leaf);
    }
    if (place.leaf > 0) join_if_thin(allocator, sorted, place.leaf - 1);
}

void wf_sorted_free(const weft_allocator *allocator, wf_sorted *sorted) {
    while (sorted->count > 0) drop_leaf(allocator, sorted, sorted->count - 1);
    WF_VEC_FREE(allocator, sorted);
}
