// A group's chunks, and its place in the iteration order.
#include "store/shared_lists.h"

// A group that has filled a chunk gets its next at full size, unless its rows are larger than this.
enum { MODEST_ROW = 1024 };

void wf_order_append(weft_world *world, wf_group *group) {
    wf_store *store = wf_store_of(world);
    assert(group->serial == 0);
    group->serial = ++store->order_serial;
    group->previous = store->last_group;
    group->next = NULL;
    *(store->last_group ? &store->last_group->next : &store->first_group) = group;
    store->last_group = group;
    if (group->shared) wf_lists_join_components(store, group);
}

void wf_order_remove(weft_world *world, wf_group *group) {
    wf_store *store = wf_store_of(world);
    assert(group->serial != 0);
    *(group->previous ? &group->previous->next : &store->first_group) = group->next;
    *(group->next ? &group->next->previous : &store->last_group) = group->previous;
    wf_group_changed(world, group);
    group->serial = 0;
    if (group->shared) wf_lists_leave_components(store, group);
}

void wf_group_log_reset(weft_world *world) {
    wf_group_log *log = &wf_store_of(world)->group_log;
    if (log->mask >= WF_SHORTEST_GROUP_LOG)
        wf_free(&world->allocator, log->serials, (log->mask + 1) * sizeof *log->serials);
    log->serials = log->shortest;
    log->mask = WF_SHORTEST_GROUP_LOG - 1;
    log->first = log->count;
}

bool wf_group_log_fit(weft_world *world) {
    // A query that is further behind than this looks at only a few groups for each that changed.
    enum { GROUPS_PER_SERIAL = 8 };
    wf_store *store = wf_store_of(world);
    wf_group_log *log = &store->group_log;
    uint64_t length = log->mask + 1;
    while (length * GROUPS_PER_SERIAL < store->archetypes.count + store->shared_groups.count)
        length *= 2;
    if (length == log->mask + 1) return true;
    uint64_t *serials = wf_alloc(&world->allocator, length * sizeof *serials);
    if (!serials) return false;
    wf_group_log_reset(world);
    log->serials = serials;
    log->mask = length - 1;
    return true;
}

static void expect_chunks(weft_world *world, const wf_archetype *archetype, size_t chunks) {
    wf_store_of(world)->id_slabs.expected = chunks;
    for (uint32_t slot = 0; slot < archetype->slot_count; slot++)
        archetype->slots[slot].component->slabs.expected = chunks;
}

static bool add_room(weft_world *world, wf_group *group, uint32_t rows) {
    const wf_archetype *archetype = group->archetype;
    if (!WF_VEC_RESERVE(&world->allocator, &group->chunks,
                        ((size_t)rows + WEFT_CHUNK_ROWS - 1) / WEFT_CHUNK_ROWS))
        return false;
    while (group->room < rows) {
        uint32_t index = group->room / WEFT_CHUNK_ROWS, first = index * WEFT_CHUNK_ROWS;
        uint32_t capacity = index > 0 && archetype->row_bytes <= MODEST_ROW
                                ? WEFT_CHUNK_ROWS
                                : wf_chunk_capacity(archetype, wf_run_length(first, rows));
        if (index < group->chunks.count) {
            if (!wf_chunk_resize(world, group->chunks.items[index], capacity)) return false;
        } else {
            wf_chunk *chunk = wf_chunk_create(world, group, capacity);
            if (!chunk) return false;
            WF_VEC_PUSH(&group->chunks, chunk);
        }
        group->room = first + capacity;
    }
    return true;
}

bool wf_group_grow(weft_world *world, wf_group *group, uint32_t rows) {
    // Rather than fill the address space first.
    if ((uint64_t)rows * group->archetype->row_bytes > SIZE_MAX) return false;
    size_t chunks = ((size_t)rows + WEFT_CHUNK_ROWS - 1) / WEFT_CHUNK_ROWS;
    if (chunks <= group->room / WEFT_CHUNK_ROWS + 1) return add_room(world, group, rows);
    expect_chunks(world, group->archetype, chunks - group->room / WEFT_CHUNK_ROWS);
    bool grown = add_room(world, group, rows);
    expect_chunks(world, group->archetype, 0);
    return grown;
}

void wf_group_drop_chunks(weft_world *world, wf_group *group, uint32_t keep) {
    assert(wf_group_chunk_count(group) <= keep);
    if (group->chunks.count <= keep) return;
    while (group->chunks.count > keep)
        wf_chunk_free(world, group->chunks.items[--group->chunks.count]);
    group->room = keep * WEFT_CHUNK_ROWS;
}
