// The memory of chunks.
#include "store/shortcut.h"

uint32_t wf_chunk_capacity(const wf_archetype *archetype, uint32_t rows) {
    assert(rows <= WEFT_CHUNK_ROWS);
    uint32_t capacity = archetype->least_rows;
    while (capacity < rows) capacity *= 2;
    return capacity;
}

static size_t header_size(const wf_archetype *archetype) {
    return sizeof(wf_chunk) + archetype->slot_count * sizeof(wf_column) +
           (size_t)archetype->enableable_count * WF_OFF_WORDS * sizeof(uint64_t);
}

static uint64_t column_size(const wf_archetype *archetype, const wf_slot *slot, uint32_t capacity) {
    bool padded = slot->split || slot->size <= WEFT_PADDED_SIZE;
    return (uint64_t)slot->size * (padded ? WF_MAX(capacity, archetype->padded_rows) : capacity);
}

// Measures a small chunk's block and, given the chunk, points its columns into it.
static uint64_t lay_out(const wf_archetype *archetype, uint32_t capacity, wf_chunk *chunk) {
    uint64_t slack = archetype->align - WF_LINE, at = 0;
    char *base = NULL;
    if (chunk) base = (char *)chunk->block + (-(uintptr_t)chunk->block & (archetype->align - 1));
    for (uint32_t i = 0; i < archetype->slot_count; i++) {
        const wf_slot *slot = &archetype->slots[i];
        if (slot->size == 0) continue;
        at = wf_round_up_64(at, WF_MAX(slot->component->cell_align, WF_LINE));
        if (chunk) chunk->columns[i].data = base + at;
        at += column_size(archetype, slot, capacity);
    }
    at = wf_round_up_64(at, WF_LINE);
    if (chunk) chunk->entities = (weft_entity *)(base + at);
    return slack + at + WF_MAX(capacity, WEFT_PADDED_ROWS) * sizeof(weft_entity);
}

size_t wf_chunk_bytes(const wf_chunk *chunk) {
    const wf_archetype *archetype = chunk->archetype;
    return header_size(archetype) + (chunk->block
                                         ? (size_t)lay_out(archetype, chunk->capacity, NULL)
                                         : archetype->row_bytes * WEFT_CHUNK_ROWS);
}

weft_status wf_no_room(const weft_world *world, const char *doing) {
    if (wf_store_of(world)->chunks_allocated < WF_MAX_CHUNKS) return wf_no_memory(world, doing);
    return wf_fail(world, WEFT_ERROR_LIMIT,
                   "the world reached its limit of %d chunks while %s: each distinct shared value "
                   "takes a chunk, so make a component with many values plain",
                   WF_MAX_CHUNKS, doing);
}

static wf_chunk *create_header(weft_world *world, wf_group *group, uint32_t capacity) {
    wf_store *store = wf_store_of(world);
    wf_archetype *archetype = group->archetype;
    size_t total = (size_t)store->chunks_allocated + 1;
    if (total > WF_MAX_CHUNKS || !wf_chunk_ids_reserve(world, total) ||
        !WF_VEC_RESERVE(&world->allocator, &store->free_chunk_ids, total))
        return NULL;
    wf_chunk *chunk = wf_bins_take(&world->allocator, &store->bins, header_size(archetype));
    if (!chunk) return NULL;
    store->chunks_allocated++;
    memset(chunk, 0, header_size(archetype));
    chunk->archetype = archetype;
    chunk->group = group;
    chunk->capacity = (uint16_t)capacity;
    chunk->lane_rows = (uint16_t)WF_MAX(capacity, archetype->padded_rows);
    uint64_t *bits = (uint64_t *)&chunk->columns[archetype->slot_count];
    if (archetype->shared_count == 0 && archetype->enableable_count == 0) return chunk;
    for (uint32_t i = 0, shared = 0; i < archetype->slot_count; i++) {
        if (archetype->slots[i].component->kind == WEFT_KIND_SHARED)
            chunk->columns[i].data = group->shared[shared++]->data;
        if (!archetype->slots[i].enableable) continue;
        chunk->columns[i].off = bits;
        bits += WF_OFF_WORDS;
    }
    return chunk;
}

// Takes a column from the slabs for each component that `except` lacks.
static bool take_columns(weft_world *world, wf_chunk *chunk, const wf_archetype *except) {
    for (uint32_t i = 0; i < chunk->archetype->slot_count; i++) {
        const wf_slot *slot = &chunk->archetype->slots[i];
        if (slot->size == 0 || (except && wf_archetype_has(except, slot->index))) continue;
        chunk->columns[i].data = wf_slabs_take(&world->allocator, &slot->component->slabs);
        if (!chunk->columns[i].data || !wf_shortcuts_reserve(world, slot->component)) return false;
    }
    return true;
}

wf_chunk *wf_chunk_create(weft_world *world, wf_group *group, uint32_t capacity) {
    wf_store *store = wf_store_of(world);
    assert(capacity > 0 && capacity <= WEFT_CHUNK_ROWS && (capacity & (capacity - 1)) == 0);
    wf_chunk *chunk = create_header(world, group, capacity);
    if (!chunk) return NULL;
    if (capacity == WEFT_CHUNK_ROWS) {
        chunk->entities = wf_slabs_take(&world->allocator, &store->id_slabs);
        if (chunk->entities && take_columns(world, chunk, NULL)) return chunk;
    } else {
        chunk->block = wf_bins_take(&world->allocator, &store->bins,
                                    lay_out(group->archetype, capacity, NULL));
        if (chunk->block) {
            lay_out(group->archetype, capacity, chunk);
            return chunk;
        }
    }
    wf_chunk_free(world, chunk);
    return NULL;
}

wf_chunk *wf_chunk_create_target(weft_world *world, wf_group *group, const wf_archetype *from) {
    wf_chunk *chunk = create_header(world, group, WEFT_CHUNK_ROWS);
    if (!chunk || take_columns(world, chunk, from)) return chunk;
    wf_chunk_free(world, chunk);
    return NULL;
}

void wf_chunk_take_columns(wf_chunk *target, wf_chunk *from) {
    assert(!target->entities && !target->block && !from->block);
    for (uint32_t i = 0; i < target->archetype->slot_count; i++) {
        const wf_slot *slot = &target->archetype->slots[i];
        uint32_t source = wf_slot_of(from->archetype, slot->index);
        if (source == WF_NO_SLOT) continue;
        wf_column *column = &from->columns[source];
        if (column->off)
            memcpy(target->columns[i].off, column->off, WF_MASK_WORDS * sizeof(uint64_t));
        if (slot->size == 0) continue;
        target->columns[i].data = column->data;
        column->data = NULL;
    }
    target->entities = from->entities;
    from->entities = NULL;
}

void wf_chunk_free(weft_world *world, wf_chunk *chunk) {
    wf_store *store = wf_store_of(world);
    const wf_archetype *archetype = chunk->archetype;
    if (chunk->capacity == WEFT_CHUNK_ROWS) {
        wf_slabs_give(&store->id_slabs, chunk->entities);
        for (uint32_t i = 0; i < archetype->slot_count; i++)
            if (archetype->slots[i].size > 0)
                wf_slabs_give(&archetype->slots[i].component->slabs, chunk->columns[i].data);
    } else if (chunk->block) {
        wf_bins_give(&store->bins, chunk->block, lay_out(archetype, chunk->capacity, NULL));
    }
    wf_bins_give(&store->bins, chunk, header_size(archetype));
    store->chunks_allocated--;
}

#define SWAP(a, b)                                                                                 \
    do {                                                                                           \
        __typeof__(a) swapped = (a);                                                               \
        (a) = (b);                                                                                 \
        (b) = swapped;                                                                             \
    } while (0)

bool wf_chunk_resize(weft_world *world, wf_chunk *chunk, uint32_t capacity) {
    wf_store *store = wf_store_of(world);
    assert(chunk->count <= capacity && capacity != chunk->capacity);
    if (!WF_VEC_ROOM(&world->allocator, &store->outgrown)) return false;
    wf_chunk *other = wf_chunk_create(world, chunk->group, capacity);
    if (!other) return false;
    wf_rows_copy(other, 0, chunk, 0, chunk->count);
    for (uint32_t i = 0; i < chunk->archetype->slot_count; i++)
        SWAP(chunk->columns[i].data, other->columns[i].data);
    SWAP(chunk->entities, other->entities);
    SWAP(chunk->block, other->block);
    SWAP(chunk->capacity, other->capacity);
    SWAP(chunk->lane_rows, other->lane_rows);
    if (other->block) {
        size_t size = (size_t)lay_out(other->archetype, other->capacity, NULL);
        WF_VEC_PUSH(&store->outgrown, (wf_outgrown){other->block, size});
        other->block = NULL;
    }
    wf_chunk_free(world, other);
    if (chunk->id < store->chunks.count && store->chunks.items[chunk->id] == chunk)
        wf_shortcuts_set(chunk, chunk->id, true);
    world->layout_version++;
    return true;
}

void wf_outgrown_free(weft_world *world) {
    wf_store *store = wf_store_of(world);
    for (uint32_t i = 0; i < store->outgrown.count; i++)
        wf_bins_give(&store->bins, store->outgrown.items[i].block, store->outgrown.items[i].size);
    store->outgrown.count = 0;
}
