// Growing an index's hash table, and taking keys out of it.
#include "query/index/table.h"

enum { LEAST_BITS = 4 };

bool wf_key_table_grow(const weft_allocator *allocator, wf_key_table *table, size_t keys) {
    uint32_t bits = LEAST_BITS;
    while ((size_t)1 << bits < 2 * keys) bits++;
    wf_key_table grown = {wf_alloc(allocator, (uint64_t)sizeof(wf_pair) << bits),
                          ((size_t)1 << bits) - 1, 64 - bits, table->count};
    if (!grown.slots) return false;
    for (size_t at = 0; table->count > 0 && at <= table->mask; at++)
        if (table->slots[at].value) *wf_key_probe(&grown, table->slots[at].key) = table->slots[at];
    wf_key_table_free(allocator, table);
    *table = grown;
    return true;
}

// Each later key of the run moves back into the gap, unless that would put it before its home.
void wf_key_table_erase(wf_key_table *table, wf_pair *slot) {
    assert(slot->value && table->count > 0);
    size_t gap = (size_t)(slot - table->slots), mask = table->mask;
    for (size_t at = (gap + 1) & mask; table->slots[at].value; at = (at + 1) & mask) {
        size_t home = wf_key_home(table, table->slots[at].key);
        if (((at - home) & mask) < ((at - gap) & mask)) continue;
        table->slots[gap] = table->slots[at];
        gap = at;
    }
    table->slots[gap] = (wf_pair){0};
    table->count--;
}

void wf_key_table_clear(wf_key_table *table) {
    if (table->count > 0) memset(table->slots, 0, (table->mask + 1) * sizeof(wf_pair));
    table->count = 0;
}

void wf_key_table_free(const weft_allocator *allocator, wf_key_table *table) {
    wf_free(allocator, table->slots, (table->mask + 1) * sizeof(wf_pair));
    *table = (wf_key_table){0};
}
