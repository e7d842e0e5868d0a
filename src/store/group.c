// A group's chunks, and its place in the iteration order.
#include "store/shortcut.h"

// A group that has filled a chunk gets its next at full size, unless its rows are larger than this.
enum { MODEST_ROW = 1024 };

void wf_group_link(weft_world *world, wf_group *group) {
    group->serial = ++wf_store_of(world)->order_serial;
    group->previous = wf_store_of(world)->last_group;
    group->next = NULL;
    *(wf_store_of(world)->last_group ? &wf_store_of(world)->last_group->next
                                     : &wf_store_of(world)->first_group) = group;
    wf_store_of(world)->last_group = group;
    wf_store_of(world)->order_version++;
}

void wf_group_unlink(weft_world *world, wf_group *group) {
    *(group->previous ? &group->previous->next : &wf_store_of(world)->first_group) = group->next;
    *(group->next ? &group->next->previous : &wf_store_of(world)->last_group) = group->previous;
    group->serial = 0;
    wf_store_of(world)->order_version++;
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
    size_t chunks = ((size_t)rows + WEFT_CHUNK_ROWS - 1) / WEFT_CHUNK_ROWS;
    if (chunks <= group->room / WEFT_CHUNK_ROWS + 1) return add_room(world, group, rows);
    expect_chunks(world, group->archetype, chunks - group->room / WEFT_CHUNK_ROWS);
    bool grown = add_room(world, group, rows);
    expect_chunks(world, group->archetype, 0);
    return grown;
}

void wf_group_drop_chunks(weft_world *world, wf_group *group, uint32_t keep) {
    if (group->chunks.count <= keep) return;
    while (group->chunks.count > keep)
        wf_chunk_free(world, group->chunks.items[--group->chunks.count]);
    group->room = keep * WEFT_CHUNK_ROWS;
}

void wf_group_extend(weft_world *world, wf_group *group, uint32_t count) {
    if (count == 0) return;
    if (group->serial == 0) wf_group_link(world, group);
    for (uint32_t end = group->rows + count; group->rows < end;) {
        wf_chunk *chunk = wf_group_chunk(group, group->rows);
        if (chunk->count == 0) {
            chunk->id = wf_store_of(world)->free_chunk_ids.count > 0
                            ? wf_store_of(world)
                                  ->free_chunk_ids.items[--wf_store_of(world)->free_chunk_ids.count]
                            : wf_store_of(world)->chunks.count++;
            wf_store_of(world)->chunks.items[chunk->id] = chunk;
            wf_shortcuts_set(chunk, chunk->id, true);
        }
        uint32_t length = wf_run_length(group->rows, end);
        chunk->count += length;
        group->rows += length;
        wf_chunk_touch(world, chunk);
    }
    world->layout_version++;
}

static void clear_bits(const wf_chunk *chunk, uint32_t from_row) {
    for (uint32_t slot = 0; slot < chunk->archetype->slot_count; slot++) {
        uint64_t *off = chunk->columns[slot].off;
        if (!off) continue;
        off[from_row / 64] &= (1ULL << (from_row % 64)) - 1;
        for (uint32_t word = from_row / 64 + 1; word * 64 < chunk->count; word++) off[word] = 0;
    }
}

void wf_group_truncate(weft_world *world, wf_group *group, uint32_t rows) {
    bool emptied_one = false;
    while (group->rows > rows) {
        wf_chunk *chunk = wf_group_chunk(group, group->rows - 1);
        uint32_t length = WF_MIN(chunk->count, group->rows - rows);
        if (chunk->archetype->enableable_count > 0) clear_bits(chunk, chunk->count - length);
        chunk->count -= length;
        group->rows -= length;
        wf_chunk_touch(world, chunk);
        if (chunk->count > 0) break;
        // A spare chunk may get rows again after a restore has put the clock back.
        for (uint32_t slot = 0; slot < chunk->archetype->slot_count; slot++)
            chunk->columns[slot].change = 0;
        wf_store_of(world)->chunks.items[chunk->id] = NULL;
        wf_shortcuts_set(chunk, chunk->id, false);
        WF_VEC_PUSH(&wf_store_of(world)->free_chunk_ids, chunk->id);
        emptied_one = true;
    }
    world->layout_version++;
    if (group->rows == 0 && group->serial != 0) wf_group_unlink(world, group);
    if (emptied_one) wf_group_settle(world, group);
}
