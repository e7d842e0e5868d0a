// Matching groups against a query, cutting them into batches, and applying enable bits.
#include "query/query.h"

static bool matches(const wf_query *query, const wf_group *group, uint8_t *slots) {
    const wf_archetype *archetype = group->archetype;
    if ((query->hides_prefabs && wf_archetype_has(archetype, WF_PREFAB)) ||
        (query->hides_disabled && wf_archetype_has(archetype, WF_DISABLED)))
        return false;
    bool has_any = query->any == 0;
    for (uint32_t i = 0; i < query->term_count; i++) {
        const wf_term *term = &query->terms[i];
        slots[i] = WF_NO_SLOT;
        if (!term->traits->matches_rows && !term->traits->excludes_rows) continue;
        uint32_t slot = wf_slot_of(archetype, term->component->index);
        if (slot == WF_NO_SLOT) {
            if (wf_term_required(term)) return false;
            continue;
        }
        if (term->traits->excludes_rows) return false;
        if (term->value && memcmp(term->value, group->chunks.items[0]->columns[slot].data,
                                  term->component->type.size) != 0)
            return false;
        has_any |= (term->flags & WEFT_TERM_ANY) != 0;
        slots[i] = (uint8_t)slot;
    }
    return has_any;
}

static void drop_stale_matches(const weft_world *world, wf_query *query) {
    if (query->order_resets != wf_store_of(world)->order_resets) {
        query->order_resets = wf_store_of(world)->order_resets;
        query->matches.count = 0;
        query->seen_serial = 0;
    }
    size_t stride = query->term_count;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < query->matches.count; i++) {
        wf_match match = query->matches.items[i];
        if (match.group->serial != match.serial) continue;
        if (kept != i)
            memcpy(query->slots.items + kept * stride, query->slots.items + i * stride, stride);
        query->matches.items[kept++] = match;
    }
    query->matches.count = kept;
}

// The groups that are new to the query are those at the end of the order.
static bool add_new_matches(const weft_world *world, wf_query *query) {
    wf_group *first = NULL;
    for (wf_group *group = wf_store_of(world)->last_group;
         group && group->serial > query->seen_serial; group = group->previous)
        first = group;
    for (wf_group *group = first; group; group = group->next) {
        uint8_t slots[WEFT_MAX_TERMS];
        if (matches(query, group, slots)) {
            size_t at = (size_t)query->matches.count * query->term_count;
            if (!WF_VEC_RESERVE(&world->allocator, &query->slots, at + query->term_count + 1) ||
                !WF_VEC_ADD(&world->allocator, &query->matches, (wf_match){group, group->serial}))
                return false;
            memcpy(query->slots.items + at, slots, query->term_count);
        }
        query->seen_serial = group->serial;
    }
    return true;
}

bool wf_query_rebuild(const weft_world *world, wf_query *query) {
    query->entries.count = query->rows = 0;
    if (query->order_version != wf_store_of(world)->order_version) {
        drop_stale_matches(world, query);
        if (!add_new_matches(world, query)) return false;
        query->order_version = wf_store_of(world)->order_version;
    }
    uint32_t step = query->batch_rows ? query->batch_rows : WEFT_CHUNK_ROWS;
    for (uint32_t match = 0; match < query->matches.count; match++) {
        const wf_group *group = query->matches.items[match].group;
        for (uint32_t i = 0, chunks = wf_group_chunk_count(group); i < chunks; i++) {
            uint32_t rows = wf_run_length(i * WEFT_CHUNK_ROWS, group->rows);
            for (uint32_t row = 0; row < rows; row += step) {
                wf_entry entry = {group->chunks.items[i], match, query->rows, (uint16_t)row,
                                  (uint16_t)WF_MIN(step, rows - row)};
                if (!WF_VEC_ADD(&world->allocator, &query->entries, entry)) return false;
                query->rows += entry.count;
            }
        }
    }
    query->layout_version = world->layout_version;
    return true;
}

// 64 of a column's bits, from any row on. See wf_row_enabled for the atomics.
WF_INLINE uint64_t off_bits(const uint64_t *off, uint32_t row) {
    uint32_t word = row / 64, shift = row % 64;
    uint64_t bits = __atomic_load_n(&off[word], __ATOMIC_RELAXED) >> shift;
    if (shift > 0 && word + 1 < WF_MASK_WORDS)
        bits |= __atomic_load_n(&off[word + 1], __ATOMIC_RELAXED) << (64 - shift);
    return bits;
}

wf_coverage wf_entry_mask(const wf_query *query, const wf_entry *entry,
                          uint64_t mask[WF_MASK_WORDS]) {
    const uint8_t *slots = wf_entry_slots(query, entry);
    const wf_column *columns = entry->chunk->columns;
    uint64_t some = 0, missing = 0;
    for (uint32_t row = 0; row < entry->count; row += 64) {
        uint64_t rows = entry->count - row >= 64 ? UINT64_MAX : (1ULL << (entry->count - row)) - 1;
        uint64_t all = rows, any = query->any ? 0 : rows;
        WF_EACH_TERM(term, query->switched | query->any) {
            if (slots[term] == WF_NO_SLOT) continue;
            uint64_t on = query->switched >> term & 1
                              ? ~off_bits(columns[slots[term]].off, entry->row + row)
                              : UINT64_MAX;
            if (query->any >> term & 1)
                any |= on;
            else
                all &= on;
        }
        mask[row / 64] = all & any;
        some |= all & any;
        missing |= rows & ~(all & any);
    }
    if (!some) return WF_NO_ROWS;
    return missing ? WF_SOME_ROWS : WF_ALL_ROWS;
}

// The first row from `row` on whose bit, flipped by `flip`, is set; `count` if there is none.
static uint32_t next_bit(const uint64_t *mask, uint32_t count, uint32_t row, uint64_t flip) {
    for (; row < count; row = (row / 64 + 1) * 64) {
        uint64_t bits = (mask[row / 64] ^ flip) >> (row % 64);
        if (bits) return WF_MIN(row + (uint32_t)__builtin_ctzll(bits), count);
    }
    return count;
}

bool wf_mask_next_run(const uint64_t *mask, uint32_t count, uint32_t *begin, uint32_t *end) {
    *begin = next_bit(mask, count, *end, 0);
    *end = next_bit(mask, count, *begin, UINT64_MAX);
    return *begin < count;
}
