// Putting the rows of a snapshot or a file into the store.
#include "store/rows_replace.h"

#include "store/rows.h"
#include "store/shortcut.h"

static void cut_group(weft_world *world, wf_group *group, uint32_t rows) {
    const wf_archetype *archetype = group->archetype;
    for (uint32_t slot = 0; archetype->owns && slot < archetype->slot_count; slot++) {
        const wf_component *component = archetype->slots[slot].component;
        if (!component->owns || component->transient) continue;
        for (uint32_t row = rows, length; row < group->rows; row += length) {
            wf_row at = wf_group_row(group, row);
            length = wf_run_length(row, group->rows);
            wf_cells_destroy(world, component, wf_cell(at.chunk, slot, at.row), length);
        }
    }
    wf_group_truncate(world, group, rows);
}

void wf_groups_reshape(weft_world *world, const wf_group_rows *groups, uint32_t count) {
    const wf_store *store = wf_store_of(world);
    for (uint32_t i = 0; i < count; i++) groups[i].group->incoming = groups[i].rows;
    for (wf_group *group = store->first_group, *next; group; group = next) {
        next = group->next;
        if (group->rows > group->incoming) cut_group(world, group, group->incoming);
    }
    // The groups before the first that is out of place keep their serials, so queries keep them.
    bool in_place = true;
    for (uint32_t i = 0; i < count; i++) {
        wf_group *group = groups[i].group;
        assert(group->pins > 0 && groups[i].rows > 0);
        group->incoming = 0;
        in_place = in_place && group == (i > 0 ? groups[i - 1].group->next : store->first_group);
        if (!in_place && group->serial != 0) wf_order_remove(world, group);
        if (!in_place) wf_order_append(world, group);
        wf_group_extend(world, group, groups[i].rows - group->rows);
    }
}

bool wf_chunks_reserve_ids(weft_world *world, uint32_t id_count) {
    wf_store *store = wf_store_of(world);
    return wf_chunk_ids_reserve(world, id_count) &&
           WF_VEC_RESERVE(&world->allocator, &store->free_chunk_ids, id_count);
}

void wf_chunks_relist(weft_world *world, uint32_t id_count) {
    wf_store *store = wf_store_of(world);
    for (uint32_t id = 0; id < id_count; id++) store->chunks.items[id] = NULL;
    store->chunks.count = id_count;
    for (const wf_group *group = store->first_group; group; group = group->next)
        for (uint32_t i = 0; i < wf_group_chunk_count(group); i++) {
            wf_chunk *chunk = group->chunks.items[i];
            assert(chunk->id < id_count && !store->chunks.items[chunk->id]);
            store->chunks.items[chunk->id] = chunk;
        }
    store->free_chunk_ids.count = 0;
    for (uint32_t id = id_count; id-- > 0;)
        if (!store->chunks.items[id]) WF_VEC_PUSH(&store->free_chunk_ids, id);
    wf_shortcuts_rebuild(world);
}

// Fills records that nothing has claimed yet. It reads as free, with a link past any index.
enum { UNCLAIMED = 0xFE };

// False if the index is out of range or has been claimed.
WF_INLINE bool claim(const wf_page *pages, uint32_t used, weft_entity entity, uint32_t location) {
    if ((uint32_t)entity.id >= used) return false;
    wf_record *record = wf_page_record(pages, entity);
    uint64_t bytes;
    memcpy(&bytes, record, sizeof bytes);
    *record = (wf_record){(uint32_t)(entity.id >> 32), location};
    return bytes == UNCLAIMED * 0x0101010101010101ULL;
}

// There are as many ids as records, so if none is refused then every record is filled.
static bool fill_table(wf_table *table, const wf_new_rows *rows) {
    const wf_page *pages = table->pages.items;
    uint32_t used = table->used;
    for (uint32_t i = 0; i < rows->chunk_count; i++) {
        const wf_chunk *chunk = rows->chunks[i];
        const weft_entity *entities = chunk->entities;
        for (uint32_t row = 0, count = chunk->count, first = wf_location(chunk, 0); row < count;
             row++)
            if (!(entities[row].id >> 32 & 1) || !claim(pages, used, entities[row], first + row))
                return false;
    }
    for (uint32_t i = rows->dead_count; i-- > 0;) {
        weft_entity entity = rows->dead[i];
        bool retired = entity.id >> 32 == 0;
        if (entity.id >> 32 & 1 || !claim(pages, used, entity, retired ? 0 : table->free_head))
            return false;
        if (retired) continue;
        table->free_head = (uint32_t)entity.id;
        table->free_count++;
    }
    return true;
}

weft_status wf_table_build(weft_world *world, wf_table *table, const wf_new_rows *rows) {
    wf_table *own = &wf_store_of(world)->table;
    for (uint32_t i = 0; i < rows->chunk_count; i++) table->alive += rows->chunks[i]->count;
    assert((uint64_t)table->alive + rows->dead_count <= WEFT_MAX_ENTITIES);
    table->used = table->alive + rows->dead_count;
    uint32_t pages = wf_table_page_count(table);
    if (!WF_VEC_RESERVE(&world->allocator, &table->pages, pages) ||
        !WF_VEC_RESERVE(&world->allocator, &own->pages, pages))
        return WEFT_ERROR_MEMORY;
    while (table->pages.count < pages) {
        wf_record *records = wf_slabs_take(&world->allocator, &own->slabs);
        if (!records) return WEFT_ERROR_MEMORY;
        memset(records, UNCLAIMED,
               wf_table_page_length(table, table->pages.count) * sizeof *records);
        WF_VEC_PUSH(&table->pages, (wf_page){records});
    }
    return fill_table(table, rows) ? WEFT_OK : WEFT_ERROR_FORMAT;
}

void wf_table_discard(weft_world *world, wf_table *table) {
    for (uint32_t i = table->pages.count; i-- > 0;)
        wf_slabs_give(&wf_store_of(world)->table.slabs, table->pages.items[i].records);
    WF_VEC_FREE(&world->allocator, &table->pages);
}

static void install_chunk(weft_world *world, wf_chunk *chunk) {
    wf_group *group = chunk->group;
    assert(chunk->id == wf_store_of(world)->chunks.count && group->rows % WEFT_CHUNK_ROWS == 0);
    if (group->rows == 0) {
        wf_group_drop_chunks(world, group, 0);
        wf_order_append(world, group);
    }
    chunk->stamp = world->epoch;
    WF_VEC_PUSH(&wf_store_of(world)->chunks, chunk);
    WF_VEC_PUSH(&group->chunks, chunk);
    group->room = group->rows + chunk->capacity;
    chunk->place = group->rows / WEFT_CHUNK_ROWS;
    group->rows += chunk->count;
    group->last = chunk;
}

static void install_table(weft_world *world, wf_table *built) {
    wf_table *table = &wf_store_of(world)->table;
    for (uint32_t i = 0; i < built->pages.count; i++) {
        wf_record *old = i < table->pages.count ? table->pages.items[i].records : NULL;
        table->pages.items[i] = (wf_page){built->pages.items[i].records, world->epoch};
        built->pages.items[i].records = old;
    }
    table->pages.count = WF_MAX(table->pages.count, built->pages.count);
    wf_table_copy_counts(table, built);
}

void wf_store_install(weft_world *world, const wf_new_rows *rows, wf_table *table) {
    wf_store *store = wf_store_of(world);
    assert(!store->first_group && store->table.used == 0);
    store->chunks.count = store->free_chunk_ids.count = 0;
    for (uint32_t i = 0; i < rows->chunk_count; i++) install_chunk(world, rows->chunks[i]);
    wf_shortcuts_rebuild(world);
    // Room that was reserved comes back out of what the old rows gave up, if memory allows.
    for (wf_group *group = store->first_group; group; group = group->next)
        if (group->reserved > group->room) (void)wf_group_grow(world, group, group->reserved);
    install_table(world, table);
    wf_groups_reset(world);
}

wf_id_forecast wf_id_forecast_begin(const weft_world *world) {
    const wf_table *table = &wf_store_of(world)->table;
    return (wf_id_forecast){table->free_count, table->free_head, table->used};
}

weft_entity wf_id_forecast_next(const weft_world *world, wf_id_forecast *forecast) {
    if (forecast->free_left == 0) return (weft_entity){1ULL << 32 | forecast->next_unused++};
    uint32_t index = forecast->next_free;
    const wf_record *record = wf_record_at(world, index);
    forecast->next_free = record->location;
    forecast->free_left--;
    return (weft_entity){(uint64_t)(record->generation + 1) << 32 | index};
}

void wf_group_adopt_rows(weft_world *world, wf_group *group, const wf_chunk *from, uint32_t row,
                         uint32_t count) {
    for (uint32_t end = row + count, length; row < end; row += length) {
        wf_row to = wf_group_row(group, group->rows);
        length = WF_MIN(end - row, WEFT_CHUNK_ROWS - to.row);
        wf_group_extend(world, group, length);
        wf_rows_copy(to.chunk, to.row, from, row, length);
        wf_table_take_run(world, to.chunk, to.row, length);
    }
}
