// Loading a save: decoding and checking the whole of it, and then putting it in the world's place.
#include "state/file/load.h"

#include "command/stream.h"
#include "schedule/schedule.h"
#include "state/file/decode.h"
#include "state/journal/journal.h"
#include "state/snapshot/snapshot.h"
#include "store/shortcut.h"

// A whole state, built beside the world's.
typedef struct wf_loader {
    weft_world *world;
    wf_decoder decoder;
    WF_VEC(weft_entity) dead; // free ids in the order of their list, and retired ones
    wf_table table;           // its pages come from the world's slabs
    wf_copies parts;
} wf_loader;

// Fills records that nothing has claimed yet. It reads as free, with a link past any index.
enum { UNCLAIMED = 0xFE };

static weft_status no_memory(const wf_loader *loader) {
    wf_no_memory(loader->world, "loading a save");
    return WEFT_ERROR_MEMORY;
}

static weft_status read_dead(wf_loader *loader, wf_block *block) {
    size_t count = wf_get_u32(&block->payload);
    const char *ids = wf_get(&block->payload, count * sizeof(weft_entity));
    WF_TRY(wf_whole(loader->decoder.in, &block->payload));
    if (count == 0) return WEFT_OK;
    if (!WF_VEC_RESERVE(&loader->world->allocator, &loader->dead, loader->dead.count + count))
        return no_memory(loader);
    memcpy(loader->dead.items + loader->dead.count, ids, count * sizeof(weft_entity));
    loader->dead.count += (uint32_t)count;
    return WEFT_OK;
}

static weft_status read_block(wf_block *block, void *user) {
    wf_loader *loader = user;
    if (block->tag == WF_BLOCK_DEAD) return read_dead(loader, block);
    uint32_t part = wf_part_of_block(block->tag);
    if (part == WF_PART_COUNT) return wf_unknown_block(loader->decoder.in, block->tag);
    return wf_parts[part]->load(&loader->decoder, loader->parts.of[part], &block->payload);
}

WF_INLINE wf_record *record_at(const wf_page *pages, uint32_t index) {
    return &pages[index / WF_PAGE_RECORDS].records[index % WF_PAGE_RECORDS];
}

// False if the index is out of range or has been claimed.
WF_INLINE bool claim(const wf_page *pages, uint32_t used, weft_entity entity, uint32_t location) {
    if ((uint32_t)entity.id >= used) return false;
    wf_record *record = record_at(pages, (uint32_t)entity.id);
    uint64_t bytes;
    memcpy(&bytes, record, sizeof bytes);
    *record = (wf_record){(uint32_t)(entity.id >> 32), location};
    return bytes == UNCLAIMED * 0x0101010101010101ULL;
}

// There are as many ids as records, so if none is refused then every record is filled.
static bool fill_table(wf_loader *loader) {
    wf_table *table = &loader->table;
    const wf_page *pages = table->pages.items;
    uint32_t used = table->used;
    for (uint32_t i = 0; i < loader->decoder.chunks.count; i++) {
        const wf_chunk *chunk = loader->decoder.chunks.items[i];
        const weft_entity *entities = chunk->entities;
        for (uint32_t row = 0, count = chunk->count, first = wf_location(chunk, 0); row < count;
             row++)
            if (!(entities[row].id >> 32 & 1) || !claim(pages, used, entities[row], first + row))
                return false;
    }
    for (uint32_t i = loader->dead.count; i-- > 0;) {
        weft_entity entity = loader->dead.items[i];
        bool retired = entity.id >> 32 == 0;
        if (entity.id >> 32 & 1 || !claim(pages, used, entity, retired ? 0 : table->free_head))
            return false;
        if (retired) continue;
        table->free_head = (uint32_t)entity.id;
        table->free_count++;
    }
    return true;
}

// The table's size comes from the ids that were really read, so no header can inflate it.
static weft_status build_table(wf_loader *loader) {
    weft_world *world = loader->world;
    wf_table *table = &loader->table;
    if (loader->dead.count > WEFT_MAX_ENTITIES - loader->decoder.rows)
        return wf_corrupt(loader->decoder.in, "it has more ids than a world can");
    table->alive = loader->decoder.rows;
    table->used = table->alive + loader->dead.count;
    uint32_t pages = wf_table_page_count(table);
    if (!WF_VEC_RESERVE(&world->allocator, &table->pages, pages) ||
        !WF_VEC_RESERVE(&world->allocator, &wf_store_of(world)->table.pages, pages))
        return no_memory(loader);
    while (table->pages.count < pages) {
        wf_record *records = wf_slabs_take(&world->allocator, &wf_store_of(world)->table.slabs);
        if (!records) return no_memory(loader);
        memset(records, UNCLAIMED,
               wf_table_page_length(table, table->pages.count) * sizeof *records);
        WF_VEC_PUSH(&table->pages, (wf_page){records});
    }
    if (fill_table(loader)) return WEFT_OK;
    return wf_corrupt(loader->decoder.in, "an entity's id is impossible, or is used twice");
}

static wf_row locate(weft_entity entity, const void *user) {
    const wf_loader *loader = user;
    uint32_t index = (uint32_t)entity.id, generation = (uint32_t)(entity.id >> 32);
    if (index >= loader->table.used || !(generation & 1)) return (wf_row){0};
    const wf_record *record = record_at(loader->table.pages.items, index);
    return record->generation == generation ? wf_decoded_row(&loader->decoder, record->location)
                                            : (wf_row){0};
}

static weft_status check_ticking(const wf_decoder *decoder) {
    const weft_world *world = decoder->schema.world;
    if (decoder->fixed_dt == world->schedule->fixed_dt &&
        decoder->max_ticks == world->schedule->max_ticks)
        return WEFT_OK;
    return wf_fail(
        world, WEFT_ERROR_SCHEMA,
        "%s was recorded with fixed_dt %.9g and max_ticks %u: create the world with those",
        decoder->in->name, (double)decoder->fixed_dt, decoder->max_ticks);
}

static weft_status reserve(wf_loader *loader, bool replaying) {
    wf_decoder *decoder = &loader->decoder;
    if (!wf_copies_init(loader->world, &loader->parts)) return no_memory(loader);
    WF_TRY(wf_decoder_read(decoder, read_block, loader));
    if (replaying) WF_TRY(check_ticking(decoder));
    WF_TRY(build_table(loader));
    WF_TRY(wf_decoder_check_links(decoder, locate, loader));
    for (uint32_t i = 0; i < decoder->groups.count; i++) {
        const wf_decoded_group *decoded = &decoder->groups.items[i];
        if (!WF_VEC_RESERVE(&loader->world->allocator, &decoded->group->chunks,
                            decoded->chunk_count))
            return no_memory(loader);
    }
    for (uint32_t i = 0; i < WF_PART_COUNT; i++)
        if (wf_parts[i]->after_load) wf_parts[i]->after_load(loader->world, loader->parts.of[i]);
    return wf_parts_restore_reserve(loader->world, &loader->parts);
}

static void install_chunks(weft_world *world, wf_decoder *decoder) {
    for (uint32_t i = 0; i < decoder->groups.count; i++) {
        wf_group_drop_chunks(world, decoder->groups.items[i].group, 0);
        wf_group_link(world, decoder->groups.items[i].group);
    }
    wf_store_of(world)->chunks.count = wf_store_of(world)->free_chunk_ids.count = 0;
    for (uint32_t i = 0; i < decoder->chunks.count; i++) {
        wf_chunk *chunk = decoder->chunks.items[i];
        wf_group *group = chunk->group;
        chunk->stamp = world->epoch;
        WF_VEC_PUSH(&wf_store_of(world)->chunks, chunk);
        WF_VEC_PUSH(&group->chunks, chunk);
        group->room = group->rows + chunk->capacity;
        chunk->place = group->rows / WEFT_CHUNK_ROWS;
        group->rows += chunk->count;
        group->last = chunk;
    }
    decoder->chunks.count = 0;
    wf_shortcuts_rebuild(world);
    // Room that was reserved comes back out of what the old rows gave up, if memory allows.
    for (uint32_t i = 0; i < decoder->groups.count; i++) {
        wf_group *group = decoder->groups.items[i].group;
        if (group->reserved > group->room) (void)wf_group_grow(world, group, group->reserved);
    }
}

// The pages that are replaced are left in `decoded`, to be given back.
static void install_table(weft_world *world, wf_table *decoded) {
    wf_table *table = &wf_store_of(world)->table;
    for (uint32_t i = 0; i < decoded->pages.count; i++) {
        wf_record *old = i < table->pages.count ? table->pages.items[i].records : NULL;
        table->pages.items[i] = (wf_page){decoded->pages.items[i].records, world->epoch};
        decoded->pages.items[i].records = old;
    }
    table->pages.count = WF_MAX(table->pages.count, decoded->pages.count);
    wf_table_copy_counts(table, decoded);
}

static void commit(wf_loader *loader) {
    weft_world *world = loader->world;
    world->epoch++;
    wf_commands_drop(world);
    wf_store_clear(world, false);
    world->clock = loader->decoder.clock;
    world->schedule->furthest_step = world->clock.step;
    world->resimulating = false;
    install_chunks(world, &loader->decoder);
    install_table(world, &loader->table);
    wf_groups_reset(world);
    wf_parts_restore(world, &loader->parts);
    world->epoch++;
}

weft_status wf_load_state(wf_input_stream *in, const weft_load_desc *desc, wf_schema *replaying) {
    weft_world *world = in->world;
    wf_loader loader = {world, wf_decoder_make(in, desc)};
    wf_callback callback;
    wf_callback_begin(world, &callback, WF_READ_ONLY);
    weft_status status = reserve(&loader, replaying != NULL);
    if (status == WEFT_OK) commit(&loader);
    if (status == WEFT_OK && replaying) {
        replaying->version = loader.decoder.schema.version;
        replaying->migrated = loader.decoder.schema.migrated;
    }
    for (uint32_t i = loader.table.pages.count; i-- > 0;)
        wf_slabs_give(&wf_store_of(world)->table.slabs, loader.table.pages.items[i].records);
    WF_VEC_FREE(&world->allocator, &loader.table.pages);
    WF_VEC_FREE(&world->allocator, &loader.dead);
    wf_copies_free(world, &loader.parts);
    wf_decoder_free(&loader.decoder);
    wf_callback_end(world, &callback);
    return status;
}

weft_status weft_load(weft_world *world, const weft_load_desc *desc) {
    WF_TRY(wf_enter(world, WF_NEED_IDLE, __func__));
    WF_TRY(wf_require(world, desc, __func__, "desc"));
    wf_input_stream in;
    WF_TRY(wf_input_open(&in, world, desc, __func__));
    weft_status status =
        in.kind == WF_FILE_SAVE ? wf_load_state(&in, desc, NULL) : wf_wrong_file(&in);
    wf_input_close(&in);
    return status == WEFT_OK ? wf_journal_state(world) : status;
}
