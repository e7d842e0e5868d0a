// The invariants of indexes. One may lag behind the world, but never behind its own copies.
#include "validate.h"

#include "query/index/index.h"

static const char *check_sorted(const wf_sorted *sorted, uint32_t expected) {
    const wf_pair *before = NULL;
    uint32_t count = 0;
    for (uint32_t i = 0; i < sorted->count; i++) {
        const wf_leaf *leaf = &sorted->items[i];
        HOLDS(leaf->count > 0 && leaf->count <= WF_LEAF_PAIRS);
        for (uint32_t at = 0; at < leaf->count; before = &leaf->pairs[at++], count++)
            HOLDS(!before || wf_pair_precedes(*before, leaf->pairs[at]));
        HOLDS(before->key == leaf->last.key && before->value == leaf->last.value);
    }
    HOLDS(count == expected);
    return NULL;
}

static const char *check_index(const weft_world *world, const wf_index *index) {
    uint32_t pairs = 0, firsts = 0;
    HOLDS(index->component->indexed);
    SOUND(check_sorted(&index->sorted, index->count - (index->ordered ? 0 : index->table.count)));
    for (uint32_t i = 0; i < index->copied.count; i++) {
        const wf_chunk_copy *copy = &index->copies.items[index->copied.items[i]];
        HOLDS(copy->count > 0 && copy->stamp <= world->epoch);
        for (uint32_t row = 0; row < copy->count; row++, pairs++) {
            wf_pair pair = copy->pairs[row], first = *wf_key_probe(&index->table, pair.key);
            HOLDS(first.value && !wf_pair_precedes(pair, first));
            firsts += first.value == pair.value;
            if (first.value == pair.value && !index->ordered) continue;
            const wf_pair *listed =
                wf_sorted_at(&index->sorted, wf_sorted_find(&index->sorted, pair));
            HOLDS(listed && listed->key == pair.key && listed->value == pair.value);
        }
    }
    HOLDS(pairs == index->count && firsts == index->table.count);
    return NULL;
}

const char *validate_indexes(const weft_world *world) {
    const wf_component *names = wf_store_of(world)->names;
    HOLDS(!names || world->indexes.items[WF_NAME_INDEX]->component == names);
    for (uint32_t i = 0; i < world->indexes.count; i++)
        if (world->indexes.items[i]) SOUND(check_index(world, world->indexes.items[i]));
    return NULL;
}
