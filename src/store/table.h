// The entity table: which ids are alive, and where their rows are.
//
// An entity's index picks a record, in pages of WF_PAGE_RECORDS. Its generation rises by one when
// an entity is made and when it is destroyed, so an odd one is alive.
//
//   generation   odd: alive          even: free         zero: retired, for good
//   location     | chunk id | row |  next free index    0
//
//   free_head -> 7 -> 2 -> 5         the index that was freed last is taken first
#ifndef WF_STORE_TABLE_H
#define WF_STORE_TABLE_H

#include "store/group.h"

enum { WF_PAGE_RECORDS = 4096 };

/// The pages that hold records which have been handed out.
WF_INLINE uint32_t wf_table_page_count(const wf_table *table) {
    return (table->used + WF_PAGE_RECORDS - 1) / WF_PAGE_RECORDS;
}

/// How many such records one of those pages holds.
WF_INLINE uint32_t wf_table_page_length(const wf_table *table, uint32_t page) {
    assert(page < wf_table_page_count(table));
    return WF_MIN(table->used - page * WF_PAGE_RECORDS, WF_PAGE_RECORDS);
}

WF_INLINE wf_record *wf_record_at(const weft_world *world, uint32_t index) {
    return &wf_store_of(world)->table.pages.items[index / WF_PAGE_RECORDS].records[index %
                                                                                   WF_PAGE_RECORDS];
}

/// The same from a copy of the table's pointer to its pages.
WF_INLINE wf_record *wf_page_record(const wf_page *pages, weft_entity entity) {
    return &pages[(uint32_t)entity.id / WF_PAGE_RECORDS].records[entity.id % WF_PAGE_RECORDS];
}

/// A record, for writing: it stamps the page.
WF_INLINE wf_record *wf_record_edit(weft_world *world, uint32_t index) {
    wf_store_of(world)->table.pages.items[index / WF_PAGE_RECORDS].stamp = world->epoch;
    return wf_record_at(world, index);
}

WF_INLINE uint32_t wf_location(const wf_chunk *chunk, uint32_t row) {
    return chunk->id << WF_ROW_BITS | row;
}

/// NULL unless the entity is alive.
WF_INLINE const wf_record *wf_record_of(const weft_world *world, weft_entity entity) {
    uint32_t index = (uint32_t)entity.id, generation = (uint32_t)(entity.id >> 32);
    if (WF_UNLIKELY(index >= wf_store_of(world)->table.used || !(generation & 1))) return NULL;
    const wf_record *record = wf_record_at(world, index);
    return WF_LIKELY(record->generation == generation) ? record : NULL;
}

WF_INLINE wf_row wf_row_at(const weft_world *world, uint32_t location) {
    wf_chunk *chunk = wf_store_of(world)->chunks.items[location >> WF_ROW_BITS];
    assert(chunk);
    if (!chunk) __builtin_unreachable();
    return (wf_row){chunk, location % WEFT_CHUNK_ROWS};
}

WF_INLINE wf_row wf_row_of(const weft_world *world, weft_entity entity) {
    const wf_record *record = wf_record_of(world, entity);
    return record ? wf_row_at(world, record->location) : (wf_row){0};
}

/// For an entity that is known to be alive.
WF_INLINE wf_row wf_row_of_live(const weft_world *world, weft_entity entity) {
    assert(wf_record_of(world, entity));
    return wf_row_at(world, wf_record_at(world, (uint32_t)entity.id)->location);
}

/// Provisional handles have an index that no real entity reaches.
WF_INLINE bool wf_is_provisional(weft_entity entity) {
    return (entity.id >> 31 & 1) != 0;
}

weft_status wf_dead_entity(const weft_world *world, weft_entity entity, const char *call)
    __attribute__((cold));

/// wf_row_of, with the error.
WF_INLINE weft_status wf_row_get(const weft_world *world, weft_entity entity, const char *call,
                                 wf_row *out) {
    *out = wf_row_of(world, entity);
    if (WF_LIKELY(out->chunk)) return WEFT_OK;
    wf_dead_entity(world, entity, call);
    return WEFT_ERROR_HANDLE;
}

/// Makes sure that pages exist for the first `records` records.
bool wf_table_grow(weft_world *world, size_t records);

/// Makes sure that `count` ids can be taken.
weft_status wf_table_reserve(weft_world *world, uint64_t count);

/// Takes a reserved id, and points its record at a location.
WF_INLINE weft_entity wf_table_take_id(weft_world *world, uint32_t location) {
    wf_table *table = &wf_store_of(world)->table;
    bool reused = table->free_count > 0;
    uint32_t index = reused ? table->free_head : table->used;
    assert(index / WF_PAGE_RECORDS < table->pages.count);
    wf_record *record = wf_record_edit(world, index);
    uint32_t generation = 1;
    if (reused) {
        table->free_head = record->location;
        table->free_count--;
        generation += record->generation;
    } else {
        table->used++;
    }
    *record = (wf_record){generation, location};
    table->alive++;
    return (weft_entity){(uint64_t)generation << 32 | index};
}

/// Takes one for a visible row, and stores it there.
WF_INLINE weft_entity wf_table_take(weft_world *world, wf_chunk *chunk, uint32_t row) {
    return chunk->entities[row] = wf_table_take_id(world, wf_location(chunk, row));
}

/// The same for a run of rows. Other threads may be storing the same stamps in the pages.
void wf_table_take_run(weft_world *world, wf_chunk *chunk, uint32_t row, uint32_t count);

/// Ends the life of the record's entity. The caller stamps the page.
WF_INLINE void wf_record_release(wf_table *table, wf_record *record, weft_entity entity) {
    assert(record->generation == entity.id >> 32 && record->generation % 2 == 1);
    uint32_t generation = (uint32_t)(entity.id >> 32) + 1;
    bool has_next = generation != 0 && table->free_count > 0;
    *record = (wf_record){generation, has_next ? table->free_head : 0};
    table->alive--;
    if (WF_UNLIKELY(generation == 0)) return;
    table->free_head = (uint32_t)entity.id;
    table->free_count++;
}

/// Ends an entity's life. A record whose generation wraps to zero is retired.
WF_INLINE void wf_table_release(weft_world *world, weft_entity entity) {
    wf_record_release(&wf_store_of(world)->table, wf_record_edit(world, (uint32_t)entity.id),
                      entity);
}

/// Ends the lives of a whole chunk's entities, last first, so that they come back in order.
void wf_table_release_chunk(weft_world *world, const wf_chunk *chunk);

/// Forgets every id, as in a new world. The pages stay.
void wf_table_clear(wf_table *table);

/// Passes each page to wf_slabs_pack.
void wf_table_pack(wf_table *table);

/// Frees the pages that hold no record which has been handed out.
void wf_table_trim(weft_world *world);

#endif
