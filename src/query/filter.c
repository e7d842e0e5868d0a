// Which groups, chunks and rows a query lets through.
#include "query/links.h"
#include "query/run.h"
#include "store/links/link.h"

bool wf_query_matches(const void *owner, const wf_group *group, uint8_t *slots) {
    const wf_query *query = owner;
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
        if (term->traits->inverts_bits && !term->component->enableable) return false;
        if (term->value && memcmp(term->value, group->chunks.items[0]->columns[slot].data,
                                  term->component->type.size) != 0)
            return false;
        has_any |= (term->flags & WEFT_TERM_ANY) != 0;
        slots[i] = (uint8_t)slot;
    }
    return has_any;
}

bool wf_entry_changed(const wf_query *query, const wf_entry *entry, uint64_t last_run) {
    const wf_chunk *chunk = entry->chunk;
    WF_EACH_TERM(term, query->changed) {
        uint32_t slot = entry->slots[term];
        uint64_t change = slot == WF_NO_SLOT ? chunk->change : wf_column_change(chunk, slot);
        if (query->terms[term].traits->uses == WF_USES_SINGLETON)
            change = query->terms[term].component->singleton.change;
        if (query->terms[term].link) change = WF_MAX(change, query->terms[term].link->change);
        if (change > last_run) return true;
    }
    WF_EACH_TERM(term, query->reveal) {
        uint32_t slot = entry->slots[term];
        bool enabled = !(query->inverted >> term & 1);
        if (slot != WF_NO_SLOT && *wf_switch_change(&chunk->columns[slot], enabled) > last_run)
            return true;
    }
    WF_EACH_TERM(term, query->inboxes) {
        if (wf_delivery_reaches(&query->terms[term].delivery, chunk)) return true;
    }
    return query->linked && wf_links_changed(query, last_run);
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
    const uint8_t *slots = entry->slots;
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
            if (query->inverted >> term & 1) on = ~on;
            if (query->any >> term & 1)
                any |= on;
            else
                all &= on;
        }
        WF_EACH_TERM(term, query->linked) {
            all = wf_link_term_mask(&query->terms[term], entry->chunk->entities + entry->row + row,
                                    all & any);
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
