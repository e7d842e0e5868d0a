// Growing the entity table, and taking and releasing ids in bulk.
#include "store/table.h"

weft_status wf_dead_entity(const weft_world *world, weft_entity entity, const char *call) {
    if (entity.id == 0) return wf_fail(world, WEFT_ERROR_HANDLE, "%s: the entity is null", call);
    if (wf_is_provisional(entity))
        return wf_fail(world, WEFT_ERROR_HANDLE,
                       "%s: the entity is a provisional handle, which works only in commands, "
                       "messages and described entity fields until its playback",
                       call);
    return wf_fail(world, WEFT_ERROR_HANDLE,
                   "%s: " WF_ENTITY_FORMAT " is dead: check it with weft_alive", call,
                   WF_ENTITY_ARGS(entity));
}

bool wf_table_grow(weft_world *world, size_t records) {
    wf_table *table = &wf_store_of(world)->table;
    if ((uint64_t)records * sizeof(wf_record) > WF_LARGEST_BLOCK) return false;
    size_t pages = (records + WF_PAGE_RECORDS - 1) / WF_PAGE_RECORDS;
    if (!WF_VEC_RESERVE(&world->allocator, &table->pages, pages)) return false;
    while (table->pages.count < pages) {
        wf_record *page = wf_slabs_take(&world->allocator, &table->slabs);
        if (!page) return false;
        WF_VEC_PUSH(&table->pages, (wf_page){page, world->epoch});
    }
    return true;
}

weft_status wf_table_reserve(weft_world *world, uint64_t count) {
    const wf_table *table = &wf_store_of(world)->table;
    uint64_t records = table->used + (count - WF_MIN(count, table->free_count));
    if (records > WEFT_MAX_ENTITIES)
        return wf_fail(world, WEFT_ERROR_LIMIT,
                       "%llu more entities would pass the limit of %d in a world",
                       (unsigned long long)count, WEFT_MAX_ENTITIES);
    return wf_table_grow(world, (size_t)records) ? WEFT_OK
                                                 : wf_no_memory(world, "making entity ids");
}

// The two bulk loops keep the table's counters in locals: the compiler cannot tell that the
// records being written are not those counters.
void wf_table_take_run(weft_world *world, wf_chunk *chunk, uint32_t row, uint32_t count) {
    assert(row + count <= chunk->count);
    wf_table *table = &wf_store_of(world)->table;
    wf_page *pages = table->pages.items;
    weft_entity *entities = chunk->entities + row;
    uint64_t epoch = world->epoch;
    uint32_t location = wf_location(chunk, row), reused = WF_MIN(count, table->free_count);
    uint32_t index = table->free_head, i = 0;
    while (i < reused) {
        wf_page *page = &pages[index / WF_PAGE_RECORDS];
        wf_record *record = &page->records[index % WF_PAGE_RECORDS];
        const wf_record *end = page->records + WF_PAGE_RECORDS;
        __atomic_store_n(&page->stamp, epoch, __ATOMIC_RELAXED);
        // Freed ids often run in order. Assuming so lets a load start before the last ends.
        uint32_t next;
        do {
            wf_record old = *record;
            next = old.location;
            *record++ = (wf_record){old.generation + 1, location + i};
            entities[i++].id = (uint64_t)(old.generation + 1) << 32 | index++;
        } while (next == index && i < reused && record < end);
        index = next;
    }
    table->free_head = index;
    table->free_count -= reused;
    for (index = table->used; i < count;) {
        __atomic_store_n(&pages[index / WF_PAGE_RECORDS].stamp, epoch, __ATOMIC_RELAXED);
        wf_record *records = wf_record_at(world, index);
        uint32_t length = WF_MIN(count - i, WF_PAGE_RECORDS - index % WF_PAGE_RECORDS);
        for (size_t k = 0; k < length; k++) {
            records[k] = (wf_record){1, location + i + (uint32_t)k};
            entities[i + k].id = 1ULL << 32 | (index + k);
        }
        i += length;
        index += length;
    }
    table->used = index;
    table->alive += count;
}

void wf_table_release_chunk(weft_world *world, const wf_chunk *chunk) {
    wf_table *table = &wf_store_of(world)->table;
    wf_page *pages = table->pages.items;
    const weft_entity *entities = chunk->entities;
    uint64_t epoch = world->epoch;
    uint32_t head = table->free_count > 0 ? table->free_head : 0, freed = chunk->count;
    for (uint32_t row = chunk->count; row-- > 0;) {
        uint32_t index = (uint32_t)entities[row].id;
        uint32_t generation = (uint32_t)(entities[row].id >> 32) + 1;
        wf_page *page = &pages[index / WF_PAGE_RECORDS];
        page->stamp = epoch;
        if (WF_UNLIKELY(generation == 0)) {
            page->records[index % WF_PAGE_RECORDS] = (wf_record){0};
            freed--;
            continue;
        }
        page->records[index % WF_PAGE_RECORDS] = (wf_record){generation, head};
        head = index;
    }
    table->free_head = head;
    table->free_count += freed;
    table->alive -= chunk->count;
}

void wf_table_clear(wf_table *table) {
    table->used = table->alive = table->free_count = 0;
}

void wf_table_pack(wf_table *table) {
    for (uint32_t i = 0; i < table->pages.count; i++)
        table->pages.items[i].records = wf_slabs_pack(&table->slabs, table->pages.items[i].records);
}

void wf_table_trim(weft_world *world) {
    wf_table *table = &wf_store_of(world)->table;
    uint32_t keep = wf_table_page_count(table);
    while (table->pages.count > keep)
        wf_slabs_give(&table->slabs, table->pages.items[--table->pages.count].records);
    wf_slabs_drain(&world->allocator, &table->slabs);
    if (keep == 0) WF_VEC_FREE(&world->allocator, &table->pages);
}
