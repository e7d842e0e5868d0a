// Numbering a query's rows, and finding one by its number.
#include "query/numbering.h"

static uint32_t take_mask(const wf_query *query, const wf_entry *entry, uint64_t *mask) {
    uint32_t count = 0;
    wf_entry_mask(query, entry, mask);
    for (uint32_t word = 0; word * 64 < entry->count; word++)
        count += (uint32_t)__builtin_popcountll(mask[word]);
    return count;
}

bool wf_numbering_make(const weft_world *world, wf_numbering *numbering, const wf_query *query) {
    assert(query->matches.layout_version == world->layout_version && !query->matches.batch_rows);
    uint32_t batches = query->switched ? wf_query_batches(query) : 0;
    if (!WF_VEC_RESERVE(&world->allocator, &numbering->batches, batches)) return false;
    numbering->query = query;
    numbering->batches.count = batches;
    numbering->rows = query->switched ? 0 : query->matches.total.rows;
    WF_EACH_ENTRY(entry, &query->matches, 0, batches) {
        wf_numbered_batch *batch = &numbering->batches.items[entry.ordinal];
        batch->first = numbering->rows;
        numbering->rows += take_mask(query, &entry, batch->mask);
    }
    return true;
}

weft_status wf_numbering_get(weft_world *world, weft_query handle, const uint32_t *rows,
                             const char *call, wf_numbering *out) {
    wf_query *query;
    WF_TRY(wf_query_get(world, handle, call, &query));
    if (!wf_numbering_make(world, out, query)) {
        wf_no_memory(world, "numbering a query's rows");
        return WEFT_ERROR_MEMORY;
    }
    if (!rows || *rows == out->rows) return WEFT_OK;
    return wf_fail(world, WEFT_ERROR_ARGUMENT,
                   "%s: the arrays are for %u rows, but the query has %u: size them with "
                   "weft_query_count",
                   call, *rows, out->rows);
}

// The mask has more than `n` bits set.
static uint32_t nth_bit(const uint64_t *mask, uint32_t n) {
    uint32_t word = 0;
    for (uint32_t count; n >= (count = (uint32_t)__builtin_popcountll(mask[word])); word++)
        n -= count;
    uint64_t bits = mask[word];
    for (; n > 0; n--) bits &= bits - 1;
    return word * 64 + (uint32_t)__builtin_ctzll(bits);
}

// Goes down the tree of sums, as wf_entry_jump does for batches.
static weft_entity entity_among_all(const wf_matches *matches, uint32_t n) {
    if (n >= matches->total.rows) return WEFT_NO_ENTITY;
    uint32_t count = matches->list.count, match = 0;
    for (uint32_t step = 1U << (31 - __builtin_clz(count)); step > 0; step /= 2) {
        if (match + step > count || matches->sums.items[match + step - 1].rows > n) continue;
        match += step;
        n -= matches->sums.items[match - 1].rows;
    }
    wf_row at = wf_group_row(matches->list.items[match].group, n);
    return at.chunk->entities[at.row];
}

weft_entity wf_numbering_entity(const wf_numbering *numbering, uint32_t n) {
    if (n >= numbering->rows) return WEFT_NO_ENTITY;
    if (numbering->batches.count == 0) return entity_among_all(&numbering->query->matches, n);
    const wf_numbered_batch *batches = numbering->batches.items;
    uint32_t last = 0; // that starts at or before the row
    for (uint32_t left = numbering->batches.count; left > 1; left -= left / 2)
        if (batches[last + left / 2].first <= n) last += left / 2;
    wf_entry entry = {0};
    wf_entry_seek(&numbering->query->matches, &entry, last);
    return entry.chunk->entities[nth_bit(batches[last].mask, n - batches[last].first)];
}

weft_entity wf_query_entity(const wf_query *query, uint32_t n) {
    if (!query->switched) return entity_among_all(&query->matches, n);
    WF_EACH_ENTRY(entry, &query->matches, 0, wf_query_batches(query)) {
        uint64_t mask[WF_MASK_WORDS];
        uint32_t count = take_mask(query, &entry, mask);
        if (n < count) return entry.chunk->entities[nth_bit(mask, n)];
        n -= count;
    }
    return WEFT_NO_ENTITY;
}

weft_status wf_query_check_has(const weft_world *world, const wf_query *query,
                               const wf_component *component, const char *call) {
    for (uint32_t i = 0; i < query->matches.list.count; i++) {
        const wf_match *match = &query->matches.list.items[i];
        if (match->extent.rows > 0 && !wf_archetype_has(match->group->archetype, component->index))
            return wf_fail(world, WEFT_ERROR_MISSING,
                           "%s: some of the query's rows have no %s: give the query a term for it",
                           call, component->type.name);
    }
    return WEFT_OK;
}
