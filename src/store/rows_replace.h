// Rows that come from a snapshot or a file. None of these can fail: their callers have reserved.
//
// A restore keeps the chunks that it can, and goes in this order:
//
//   wf_groups_reshape    each group gets its number of rows and its place in the order
//   wf_chunk_restore_*   each chunk that differs gets its id, bits and stamps back, on any thread
//   wf_chunks_relist     the list by id and the shortcuts follow
//
// A load builds chunks and a table beside the world's, and installs them. An import adopts rows.
#ifndef WF_STORE_ROWS_REPLACE_H
#define WF_STORE_ROWS_REPLACE_H

#include "store/table.h"

typedef struct wf_group_rows {
    wf_group *group;
    uint32_t rows;
} wf_group_rows;

/// Makes these the groups that have rows, in this order. Each is pinned and has room. The values of
/// rows that go are destroyed, but for transient ones; those of rows that come are left unwritten.
void wf_groups_reshape(weft_world *world, const wf_group_rows *groups, uint32_t count);

/// `from` is a copy of a chunk of the same group, with as many rows. The ids are the caller's to
/// copy.
WF_INLINE void wf_chunk_restore_rows(wf_chunk *to, const wf_chunk *from) {
    assert(to->group == from->group && to->count == from->count);
    to->id = from->id;
    to->change = from->change;
    to->stamp = from->stamp;
}

/// The values are the caller's to copy.
WF_INLINE void wf_chunk_restore_column(wf_chunk *to, const wf_chunk *from, uint32_t slot) {
    wf_column *column = &to->columns[slot];
    if (column->off) memcpy(column->off, from->columns[slot].off, WF_OFF_WORDS * sizeof(uint64_t));
    column->change = from->columns[slot].change;
    column->stamp = from->columns[slot].stamp;
}

/// Gives a page of the world's table the stamp that it has in `from`. Returns its records, which
/// are the caller's to copy.
WF_INLINE wf_record *wf_page_restore(weft_world *world, const wf_table *from, uint32_t page) {
    assert(page < wf_store_of(world)->table.pages.count);
    wf_page *to = &wf_store_of(world)->table.pages.items[page];
    to->stamp = from->pages.items[page].stamp;
    return to->records;
}

/// Makes room in the list by id for ids below `id_count`.
bool wf_chunks_reserve_ids(weft_world *world, uint32_t id_count);

/// Lists the chunks that have rows under their ids, which are below `id_count`.
void wf_chunks_relist(weft_world *world, uint32_t id_count);

/// Copies the counters, but not the pages.
WF_INLINE void wf_table_copy_counts(wf_table *to, const wf_table *from) {
    to->used = from->used;
    to->alive = from->alive;
    to->free_head = from->free_head;
    to->free_count = from->free_count;
}

/// A world's entities, built beside those that it has.
typedef struct wf_new_rows {
    wf_chunk *const *chunks; // a chunk's id is its place here, and its group has room to list it
    uint32_t chunk_count;
    const weft_entity *dead; // the free ids in the order of their list, and the retired ones
    uint32_t dead_count;
} wf_new_rows;

/// Fills a zeroed table, with pages from the world's slabs. It reports nothing: WEFT_ERROR_FORMAT
/// means that the ids are not each index once. Whatever it returns, wf_table_discard must follow.
weft_status wf_table_build(weft_world *world, wf_table *table, const wf_new_rows *rows);
void wf_table_discard(weft_world *world, wf_table *table);

/// Gives a world that has been cleared the chunks, whose groups are linked in the order in which
/// their first chunks come. `table` is left with the pages that its own replace.
void wf_store_install(weft_world *world, const wf_new_rows *rows, wf_table *table);

/// The ids that the table will give out next, one by one, while nothing changes it.
typedef struct wf_id_forecast {
    uint32_t free_left, next_free, next_unused;
} wf_id_forecast;

wf_id_forecast wf_id_forecast_begin(const weft_world *world);
weft_entity wf_id_forecast_next(const weft_world *world, wf_id_forecast *forecast);

/// Moves the values of rows of a chunk that is not the world's to the reserved end of a group, as
/// new entities with reserved ids. Components that `from` lacks are left unwritten.
void wf_group_adopt_rows(weft_world *world, wf_group *group, const wf_chunk *from, uint32_t row,
                         uint32_t count);

#endif
