// An index's hash table: each key once, with the first entity that has it.
//
// It probes linearly, is at most half full, and closes the gap when a key leaves. A key's home is
// the top bits of its hash, so doubling the table writes it from front to back.
#ifndef WF_QUERY_INDEX_TABLE_H
#define WF_QUERY_INDEX_TABLE_H

#include "core/pairs.h"

/// Zeroed is empty, and may not be probed until it has been reserved.
typedef struct wf_key_table {
    wf_pair *slots; // the value is an entity's id; zero in an empty slot
    size_t mask;
    uint32_t shift, count;
} wf_key_table;

WF_INLINE size_t wf_key_home(const wf_key_table *table, uint64_t key) {
    return (size_t)((key ^ key >> 32) * 0x9E3779B97F4A7C15ULL >> table->shift);
}

/// The slot that has the key, or the empty one where it would go.
WF_INLINE wf_pair *wf_key_probe(const wf_key_table *table, uint64_t key) {
    for (size_t at = wf_key_home(table, key);; at = (at + 1) & table->mask)
        if (table->slots[at].key == key || !table->slots[at].value) return &table->slots[at];
}

WF_INLINE void wf_key_prefetch(const wf_key_table *table, uint64_t key) {
    __builtin_prefetch(&table->slots[wf_key_home(table, key)], 1);
}

bool wf_key_table_grow(const weft_allocator *allocator, wf_key_table *table, size_t keys);

/// Makes room for this many keys in all. False if memory ran out.
WF_INLINE bool wf_key_table_reserve(const weft_allocator *allocator, wf_key_table *table,
                                    size_t keys) {
    return (table->slots && 2 * keys <= table->mask + 1) ||
           wf_key_table_grow(allocator, table, keys);
}

void wf_key_table_erase(wf_key_table *table, wf_pair *slot);
void wf_key_table_clear(wf_key_table *table);
void wf_key_table_free(const weft_allocator *allocator, wf_key_table *table);

#endif
