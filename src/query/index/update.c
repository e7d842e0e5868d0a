// Bringing an index up to date with the chunks.
#include "query/index/index.h"
#include "store/name.h"

enum {
    AHEAD = 16, // pairs, whose slots are fetched meanwhile
    // Moving a pair in the sorted list costs about as much as sorting this many.
    SORTED_MOVE_COST = 4,
    FEW_MOVES = 32,
};

typedef struct updating {
    weft_world *world;
    wf_index *index;
    uint64_t now;
    bool pointers_expired; // those that could write the open copies' chunks
    bool rebuilds;         // too much has changed to list it
    bool splits;           // some open copy has the present epoch's stamp
    bool parallel;
    uint32_t most_moves;
} updating;

static bool lists_group(const void *owner, const wf_group *group, uint8_t *slots) {
    const wf_index *index = owner;
    slots[0] = (uint8_t)wf_slot_of(group->archetype, index->component->index);
    slots[1] = index->member.name ? WF_NO_SLOT : (uint8_t)wf_slot_of(group->archetype, WF_PARENT);
    return slots[0] != WF_NO_SLOT &&
           (index->prefabs || !wf_archetype_has(group->archetype, WF_PREFAB));
}

static void read_keys(const wf_index *index, const wf_entry *entry, uint64_t *keys) {
    const wf_chunk *chunk = entry->chunk;
    if (index->member.name) {
        wf_chunk_keys(chunk, entry->slots[0], &index->member, keys);
        return;
    }
    for (uint32_t row = 0; row < chunk->count; row++) {
        wf_row at = {entry->chunk, row};
        keys[row] = wf_name_key(wf_row_parent(at), wf_row_name(index->component, at));
    }
}

// Playback replaces such a handle, and may leave the marks as they are.
static bool may_hold_provisional(const updating *job, uint64_t stamp, const uint64_t *keys,
                                 uint32_t count) {
    const wf_member *member = &job->index->member;
    if (member->scalar != WEFT_ENTITY || stamp < wf_open_epoch(job->world)) return false;
    uint64_t all = member->count > 1 ? UINT64_MAX : 0;
    for (uint32_t row = 0; row < count; row++) all |= keys[row];
    return wf_is_provisional((weft_entity){all >> 32});
}

// Makes room to list so many more pairs as having left and come, unless that is too many.
static bool reserve_moves(updating *job, uint32_t leaving, uint32_t coming) {
    wf_index *index = job->index;
    const weft_allocator *allocator = &job->world->allocator;
    job->rebuilds |= index->left.count + index->came.count > job->most_moves;
    return job->rebuilds ||
           (WF_VEC_RESERVE(allocator, &index->left, (size_t)index->left.count + leaving) &&
            WF_VEC_RESERVE(allocator, &index->came, (size_t)index->came.count + coming));
}

static void list_moves(wf_index *index, const wf_chunk_copy *copy, const uint64_t *keys,
                       const weft_entity *entities, uint32_t count) {
    uint32_t common = WF_MIN(count, copy->count);
    for (uint32_t row = 0; row < common; row++) {
        wf_pair old = copy->pairs[row];
        if (WF_LIKELY(old.key == keys[row] && old.value == entities[row].id)) continue;
        WF_VEC_PUSH(&index->left, old);
        WF_VEC_PUSH(&index->came, (wf_pair){keys[row], entities[row].id});
    }
    for (uint32_t row = common; row < copy->count; row++)
        WF_VEC_PUSH(&index->left, copy->pairs[row]);
    for (uint32_t row = common; row < count; row++)
        WF_VEC_PUSH(&index->came, (wf_pair){keys[row], entities[row].id});
}

static void free_copy(const weft_world *world, wf_chunk_copy *copy) {
    wf_free_aligned(&world->allocator, copy->pairs, copy->capacity * sizeof(wf_pair),
                    WF_PLAIN_ALIGN);
    *copy = (wf_chunk_copy){0};
}

static WF_NOINLINE bool compare_chunk(updating *job, const wf_entry *entry, uint64_t stamp,
                                      uint64_t change) {
    const weft_world *world = job->world;
    wf_index *index = job->index;
    const wf_chunk *chunk = entry->chunk;
    wf_chunk_copy *copy = &index->copies.items[chunk->id];
    uint64_t keys[WEFT_CHUNK_ROWS];
    uint32_t count = chunk->count, before = copy->count;
    if (!reserve_moves(job, before, count) ||
        (before == 0 && !WF_VEC_ADD(&world->allocator, &index->copied, chunk->id)))
        return false;
    read_keys(index, entry, keys);
    if (!job->rebuilds) list_moves(index, copy, keys, chunk->entities, count);
    if (count > copy->capacity) {
        free_copy(world, copy);
        copy->pairs =
            wf_alloc_aligned(&world->allocator, chunk->capacity * sizeof(wf_pair), WF_PLAIN_ALIGN);
        if (!copy->pairs) return false;
        copy->capacity = chunk->capacity;
    }
    for (uint32_t row = 0; row < count; row++)
        copy->pairs[row] = (wf_pair){keys[row], chunk->entities[row].id};
    copy->count = (uint16_t)count;
    copy->stamp = stamp;
    copy->change = change;
    copy->open = (stamp >= wf_open_epoch(world) && change >= job->now) ||
                 may_hold_provisional(job, stamp, keys, count);
    job->splits |= copy->open && stamp == world->epoch;
    index->compared += count;
    return true;
}

static bool compare_chunks(updating *job) {
    wf_index *index = job->index;
    uint64_t epoch = job->world->epoch;
    WF_EACH_ENTRY(entry, &index->matches, 0, index->matches.total.batches) {
        const wf_chunk *chunk = entry.chunk;
        wf_chunk_copy *copy = &index->copies.items[chunk->id];
        uint64_t stamp = wf_column_stamp(chunk, entry.slots[0]);
        uint64_t change = wf_column_change(chunk, entry.slots[0]);
        if (entry.slots[1] != WF_NO_SLOT) {
            stamp = WF_MAX(stamp, chunk->columns[entry.slots[1]].stamp);
            change = WF_MAX(change, chunk->columns[entry.slots[1]].change);
        }
        bool stale = copy->stamp != stamp || copy->change != change ||
                     (copy->open && (job->pointers_expired || stamp == epoch));
        if (stale && !compare_chunk(job, &entry, stamp, change)) return false;
        copy->round = index->round;
    }
    return true;
}

static bool drop_vanished_chunks(updating *job) {
    wf_index *index = job->index;
    for (uint32_t i = 0; index->copied.count > index->matches.total.batches;) {
        wf_chunk_copy *copy = &index->copies.items[index->copied.items[i]];
        if (copy->round == index->round) {
            i++;
            continue;
        }
        if (!reserve_moves(job, copy->count, 0)) return false;
        if (!job->rebuilds) list_moves(index, copy, NULL, NULL, 0);
        free_copy(job->world, copy);
        index->copied.items[i] = index->copied.items[--index->copied.count];
    }
    return true;
}

static void take_out(const weft_allocator *allocator, wf_index *index, wf_pair pair) {
    wf_sorted *sorted = &index->sorted;
    wf_pair *slot = wf_key_probe(&index->table, pair.key);
    bool first = slot->value == pair.value;
    if (index->ordered || !first) wf_sorted_erase(allocator, sorted, wf_sorted_find(sorted, pair));
    if (!first) return;
    if (index->count > index->table.count) {
        wf_sorted_place place = wf_sorted_find(sorted, pair);
        const wf_pair *next = wf_sorted_at(sorted, place);
        if (next && next->key == pair.key) {
            *slot = *next;
            if (!index->ordered) wf_sorted_erase(allocator, sorted, place);
            return;
        }
    }
    wf_key_table_erase(&index->table, slot);
}

// Offers a pair to the table, and returns the one that belongs in the sorted list, or a null one.
WF_INLINE wf_pair put_in_table(wf_index *index, wf_pair pair) {
    wf_pair *slot = wf_key_probe(&index->table, pair.key), other = *slot;
    index->table.count += !other.value;
    if (other.value && wf_pair_precedes(other, pair)) return pair;
    *slot = pair;
    return index->ordered ? pair : other;
}

// Puts pairs into the table. Those for the sorted list go into it, or else into `unsorted`.
WF_INLINE bool put_in(const weft_allocator *allocator, wf_index *index, const wf_pair *pairs,
                      uint32_t count, wf_pair_list *unsorted) {
    for (uint32_t i = 0; i < count; i++) {
        if (!wf_key_table_reserve(allocator, &index->table, (size_t)index->table.count + 1))
            return false;
        if (i + AHEAD < count) wf_key_prefetch(&index->table, pairs[i + AHEAD].key);
        wf_pair rest = put_in_table(index, pairs[i]);
        index->count++;
        if (rest.value && !(unsorted ? WF_VEC_ADD(allocator, unsorted, rest)
                                     : wf_sorted_insert(allocator, &index->sorted, rest)))
            return false;
    }
    return true;
}

// A pair whose row has moved is in both lists, so all leave before any comes.
static bool make_moves(const weft_allocator *allocator, wf_index *index) {
    const wf_pair *left = index->left.items;
    for (uint32_t i = 0; i < index->left.count; i++, index->count--) {
        if (i + AHEAD < index->left.count) wf_key_prefetch(&index->table, left[i + AHEAD].key);
        take_out(allocator, index, left[i]);
    }
    return put_in(allocator, index, index->came.items, index->came.count, NULL);
}

static bool rebuild(const updating *job) {
    const weft_allocator *allocator = &job->world->allocator;
    wf_index *index = job->index;
    uint32_t rows = index->matches.total.rows;
    if (index->table.mask / 8 > rows) wf_key_table_free(allocator, &index->table);
    wf_key_table_clear(&index->table);
    wf_sorted_free(allocator, &index->sorted);
    index->count = index->came.count = 0;
    if (!wf_key_table_reserve(allocator, &index->table, index->unique ? rows : 0) ||
        !WF_VEC_RESERVE(allocator, &index->came, index->ordered ? rows : 0))
        return false;
    WF_EACH_ENTRY(entry, &index->matches, 0, index->matches.total.batches) {
        const wf_chunk_copy *copy = &index->copies.items[entry.chunk->id];
        if (!put_in(allocator, index, copy->pairs, copy->count, &index->came)) return false;
    }
    if (!WF_VEC_RESERVE(allocator, &index->left, index->came.count)) return false;
    wf_pairs pairs = {index->came.items, index->left.items, index->came.count};
    return wf_pairs_sort(job->world, &pairs, true, UINT32_MAX, job->parallel) &&
           wf_pairs_sort(job->world, &pairs, false, UINT64_MAX, job->parallel) &&
           wf_sorted_fill(allocator, &index->sorted, pairs.items, pairs.count);
}

// Keeps the lists' room if it is small beside the index, so that steady changes allocate nothing.
static void empty_list(const weft_allocator *allocator, const wf_index *index, wf_pair_list *list) {
    list->count = 0;
    if (list->capacity > index->count / 8 + 4 * WEFT_CHUNK_ROWS) WF_VEC_FREE(allocator, list);
}

static bool update(updating *job) {
    const weft_world *world = job->world;
    wf_index *index = job->index;
    index->round++;
    if (!wf_matches_refresh(world, &index->matches, lists_group, index) ||
        !WF_VEC_RESERVE(&world->allocator, &index->copies, wf_store_of(world)->chunks.count) ||
        !compare_chunks(job) || !drop_vanished_chunks(job))
        return false;
    job->rebuilds |= index->left.count + index->came.count > job->most_moves;
    if (!(job->rebuilds ? rebuild(job) : make_moves(&world->allocator, index))) return false;
    assert(index->count == index->matches.total.rows);
    empty_list(&world->allocator, index, &index->left);
    empty_list(&world->allocator, index, &index->came);
    index->open_epoch = wf_open_epoch(world);
    index->now = job->now;
    return true;
}

// Systems wait for the mutex, so whoever holds it must not wait for the pool.
bool wf_index_update(weft_world *world, wf_index *index, uint64_t now) {
    wf_mutex_lock(&index->mutex);
    uint32_t cost = index->sorted.count > 1 ? SORTED_MOVE_COST : 1;
    updating job = {
        world,
        index,
        now,
        .pointers_expired = index->open_epoch != wf_open_epoch(world) || index->now != now,
        .rebuilds = !index->table.slots,
        .parallel = world->lock == WF_OPEN,
        .most_moves = index->count / cost + FEW_MOVES,
    };
    bool updated = update(&job);
    if (!updated) wf_index_forget(world, index);
    if (updated && job.splits && wf_allows(world, WF_NEED_VALUES)) wf_epoch_split(world);
    wf_mutex_unlock(&index->mutex);
    return updated;
}

void wf_index_forget(const weft_world *world, wf_index *index) {
    const weft_allocator *allocator = &world->allocator;
    for (uint32_t i = 0; i < index->copied.count; i++)
        free_copy(world, &index->copies.items[index->copied.items[i]]);
    WF_VEC_FREE(allocator, &index->copies);
    WF_VEC_FREE(allocator, &index->copied);
    WF_VEC_FREE(allocator, &index->left);
    WF_VEC_FREE(allocator, &index->came);
    wf_key_table_free(allocator, &index->table);
    wf_sorted_free(allocator, &index->sorted);
    wf_matches_free(world, &index->matches);
    index->count = 0;
    __atomic_store_n(&index->version, 0, __ATOMIC_RELAXED); // it only sends readers to the mutex
}
