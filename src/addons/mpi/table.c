// A hash table from global keys to 64-bit values. WEFT_NO_KEY marks a free entry.
#include "cluster.h"

static size_t first_slot(const wc_table *table, uint64_t key) {
    return wc_mix(key) & (WC_COUNT(wc_entry, table->entries) - 1);
}

/// The key's entry, or the free one where it would go.
static wc_entry *probe(const wc_table *table, uint64_t key) {
    wc_entry *entries = WC_ITEMS(wc_entry, table->entries);
    size_t mask = WC_COUNT(wc_entry, table->entries) - 1, slot = first_slot(table, key);
    while (entries[slot].key != WEFT_NO_KEY && entries[slot].key != key) slot = (slot + 1) & mask;
    return &entries[slot];
}

bool wc_table_reserve(weft_cluster *c, wc_table *table, size_t count) {
    size_t before = WC_COUNT(wc_entry, table->entries), slots = before ? before : 16;
    while (slots / 4 * 3 < table->count + count) slots *= 2;
    if (slots == before) return wc_ok(c);
    wc_table grown = {.count = table->count};
    if (!wc_zeroes(c, &grown.entries, slots * sizeof(wc_entry))) return false;
    for (size_t i = 0; i < before; i++) {
        wc_entry entry = WC_ITEMS(wc_entry, table->entries)[i];
        if (entry.key != WEFT_NO_KEY) *probe(&grown, entry.key) = entry;
    }
    wc_free(c, &table->entries);
    *table = grown;
    return true;
}

wc_entry *wc_table_find(const wc_table *table, uint64_t key) {
    wc_entry *entry = table->count ? probe(table, key) : NULL;
    return entry && entry->key != WEFT_NO_KEY ? entry : NULL;
}

wc_entry *wc_table_add(wc_table *table, uint64_t key) {
    wc_entry *entry = probe(table, key);
    table->count += entry->key == WEFT_NO_KEY;
    entry->key = key;
    return entry;
}

void wc_table_remove(wc_table *table, uint64_t key) {
    wc_entry *entries = WC_ITEMS(wc_entry, table->entries), *found = wc_table_find(table, key);
    if (!found) return;
    size_t mask = WC_COUNT(wc_entry, table->entries) - 1, gap = (size_t)(found - entries);
    // A later entry moves back into the gap, unless its first slot lies between the two.
    for (size_t at = (gap + 1) & mask; entries[at].key != WEFT_NO_KEY; at = (at + 1) & mask) {
        if (((at - first_slot(table, entries[at].key)) & mask) < ((at - gap) & mask)) continue;
        entries[gap] = entries[at];
        gap = at;
    }
    entries[gap] = (wc_entry){0};
    table->count--;
}
