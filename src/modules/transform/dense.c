// Takes every inner node in order of level, and then the leaves, in parallel.
//
// Each inner chunk has its rows sorted by level, which makes a span for each level. The spans of a
// wide level are a parallel round. Each run of narrow levels is one round on one thread, so a deep
// chain waits for no other.
//
//   level      0   1   2          3              4
//   spans     [a] [a] [a b]  [a b c d e]  [b c d e f g]      (letters are chunks)
//   rounds    └── serial ─┘  └ parallel ┘  └─ parallel ─┘     then the leaves, by chunk
//
// Where levels are mixed within a chunk, each of its spans would read nearly every cache line of
// its transforms. If all its rows are due, their local matrices are made first, in one visit.
#include "tree.h"

#include <string.h>

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

/// A stable radix sort, so that rows of one level stay side by side.
static void sort_rows(inner_chunk *inner) {
    uint32_t levels[WEFT_CHUNK_ROWS], count = inner->count, lowest = UINT32_MAX, highest = 0;
    bool rising = true;
    for (uint32_t row = 0; row < count; row++) {
        uint32_t level = levels[row] = level_at(inner, row);
        rising &= level >= highest;
        lowest = level < lowest ? level : lowest;
        highest = level > highest ? level : highest;
        inner->order[row] = (uint16_t)row;
    }
    for (uint32_t shift = 0; !rising && shift < 32 && (highest - lowest) >> shift;
         shift += DIGIT_BITS) {
        uint16_t before[WEFT_CHUNK_ROWS], starts[DIGITS + 1] = {0};
        memcpy(before, inner->order, count * sizeof *before);
        for (uint32_t row = 0; row < count; row++)
            starts[((levels[row] - lowest) >> shift) % DIGITS + 1]++;
        for (uint32_t digit = 1; digit < DIGITS; digit++) starts[digit] += starts[digit - 1];
        for (uint32_t i = 0; i < count; i++)
            inner->order[starts[((levels[before[i]] - lowest) >> shift) % DIGITS]++] = before[i];
    }
    inner->level_count = 0;
    for (uint32_t i = 1; i <= count; i++)
        if (i == count || levels[inner->order[i]] != levels[inner->order[i - 1]])
            inner->level_ends[inner->level_count++] = (uint16_t)i;
    inner->mixed = !rising;
    inner->sorted = true;
}

static void sort_chunks(uint32_t begin, uint32_t end, void *user) {
    const transform_tree *tree = user;
    for (inner_chunk *inner = tree->inner.items + begin; inner < tree->inner.items + end; inner++)
        if (!inner->sorted) sort_rows(inner);
}

static tree_span span_at(const transform_tree *tree, uint32_t slot, uint32_t index) {
    const uint16_t *ends = tree->inner.items[slot].level_ends;
    uint16_t first = index > 0 ? ends[index - 1] : 0;
    return (tree_span){slot, first, (uint16_t)(ends[index] - first)};
}

static uint32_t span_level(const transform_tree *tree, tree_span span) {
    const inner_chunk *inner = &tree->inner.items[span.slot];
    return level_at(inner, inner->order[span.first]);
}

/// A counting sort by level. It leaves where each level's spans end in `level_starts`.
static bool sort_spans(transform_tree *tree, uint32_t *level_count) {
    size_t span_count = 0;
    *level_count = 0;
    for (uint32_t slot = 1; slot < tree->slot_count; slot++) {
        uint32_t count = tree->inner.items[slot].level_count;
        uint32_t levels = count > 0 ? span_level(tree, span_at(tree, slot, count - 1)) + 1 : 0;
        span_count += count;
        if (levels > *level_count) *level_count = levels;
    }
    if (!TREE_RESERVE(tree, &tree->spans, span_count) ||
        !TREE_RESERVE(tree, &tree->level_starts, (size_t)*level_count + 1))
        return false;
    uint32_t *starts = tree->level_starts.items;
    memset(starts, 0, ((size_t)*level_count + 1) * sizeof *starts);
    for (uint32_t slot = 1; slot < tree->slot_count; slot++)
        for (uint32_t i = 0; i < tree->inner.items[slot].level_count; i++)
            starts[span_level(tree, span_at(tree, slot, i)) + 1]++;
    for (uint32_t level = 1; level < *level_count; level++) starts[level] += starts[level - 1];
    for (uint32_t slot = 1; slot < tree->slot_count; slot++)
        for (uint32_t i = 0; i < tree->inner.items[slot].level_count; i++) {
            tree_span span = span_at(tree, slot, i);
            tree->spans.items[starts[span_level(tree, span)]++] = span;
        }
    return true;
}

/// In a serial round, joins the spans that follow each other in one chunk, which fills the vectors.
static void append_span(tree_span *spans, tree_round *round, tree_span span) {
    tree_span *end = spans + round->first + round->count;
    if (round->count > 0 && end[-1].slot == span.slot) {
        assert(!round->parallel && end[-1].first + end[-1].count == span.first);
        end[-1].count += span.count;
    } else {
        *end = span;
        round->count++;
    }
}

static bool make_rounds(transform_tree *tree) {
    size_t unsorted = 0;
    for (uint32_t slot = 1; slot < tree->slot_count; slot++)
        unsorted += tree->inner.items[slot].sorted ? 0 : tree->inner.items[slot].count;
    wm_tree_loop(tree, tree->slot_count, unsorted, sort_chunks);
    uint32_t level_count;
    if (!sort_spans(tree, &level_count)) return false;
    tree_span *spans = tree->spans.items;
    tree_round round = {0};
    tree->round_count = 0;
    for (uint32_t level = 0, at = 0; level < level_count; level++) {
        uint32_t end = tree->level_starts.items[level], nodes = 0;
        for (uint32_t i = at; i < end; i++) nodes += spans[i].count;
        bool parallel = tree->mode == WEFT_MODE_EAGER ? end - at > 1 : nodes >= PARALLEL_NODES;
        if (level == 0 || parallel || round.parallel) {
            if (!TREE_RESERVE(tree, &tree->rounds, ++tree->round_count)) return false;
            round = (tree_round){round.first + round.count, 0, parallel};
        }
        while (at < end) append_span(spans, &round, spans[at++]);
        tree->rounds.items[tree->round_count - 1] = round;
    }
    tree->ordered = true;
    return true;
}

static void compute_spans(uint32_t begin, uint32_t end, void *user) {
    const transform_tree *tree = user;
    for (uint32_t i = begin; i < end; i++) tree->compute_span(tree, tree->round_spans[i]);
}

static void compose_listed(uint32_t begin, uint32_t end, void *user) {
    const transform_tree *tree = user;
    for (uint32_t i = begin; i < end; i++)
        tree->compose(tree, &tree->chunks.items[tree->list.items[i]]);
}

static size_t groups_in(const tree_chunk *chunk) {
    return (chunk->count + GROUP_NODES - 1) / GROUP_NODES;
}

static bool compose_mixed_chunks(transform_tree *tree) {
    uint32_t listed = 0;
    size_t groups = 0;
    for (uint32_t c = 0; c < tree->chunk_count; c++) {
        const tree_chunk *chunk = &tree->chunks.items[c];
        if (!chunk->touched || !tree->inner.items[chunk->slot].mixed) continue;
        tree->list.items[listed++] = c;
        groups += groups_in(chunk);
    }
    if (!TREE_RESERVE(tree, &tree->composed, groups)) return false;
    for (size_t i = 0, first = 0; i < listed; i++) {
        tree_chunk *chunk = &tree->chunks.items[tree->list.items[i]];
        chunk->composed = tree->composed.items + first;
        first += groups_in(chunk);
    }
    wm_tree_loop(tree, listed, groups * GROUP_NODES, compose_listed);
    return true;
}

bool wm_tree_compute_dense(transform_tree *tree) {
    if ((!tree->ordered && !make_rounds(tree)) || !compose_mixed_chunks(tree)) return false;
    for (uint32_t i = 0; i < tree->round_count; i++) {
        tree_round round = tree->rounds.items[i];
        tree->round_spans = tree->spans.items + round.first;
        if (round.parallel)
            wm_tree_loop(tree, round.count, PARALLEL_NODES, compute_spans);
        else
            compute_spans(0, round.count, tree);
    }
    return true;
}

static void compute_listed(uint32_t begin, uint32_t end, void *user) {
    const transform_tree *tree = user;
    for (uint32_t i = begin; i < end; i++)
        tree->compute_leaves(tree, &tree->chunks.items[tree->list.items[i]]);
}

void wm_tree_compute_leaves(transform_tree *tree) {
    // An untouched leaf is due only if its parent is dirty, and sparse.c sees to those itself.
    bool all = tree->dense && tree->orphan_flags;
    for (uint32_t slot = 1; tree->dense && slot < tree->slot_count; slot++)
        all |= tree->inner.items[slot].flagged;
    uint32_t listed = 0;
    size_t nodes = 0;
    for (uint32_t c = 0; c < tree->chunk_count; c++) {
        const tree_chunk *chunk = &tree->chunks.items[c];
        if (!chunk->leaves || !(chunk->touched || all)) continue;
        tree->list.items[listed++] = c;
        nodes += chunk->count;
    }
    wm_tree_loop(tree, listed, nodes, compute_listed);
}
