// Loading a save: decoding and checking the whole of it, and then putting it in the world's place.
#include "state/file/load.h"

#include "command/stream.h"
#include "schedule/resets.h"
#include "state/file/decode.h"
#include "state/journal/journal.h"
#include "state/parts/part.h"
#include "state/state.h"
#include "store/rows_replace.h"

// A whole state, built beside the world's.
typedef struct wf_loader {
    weft_world *world;
    wf_decoder decoder;
    WF_VEC(weft_entity) dead; // free ids in the order of their list, and retired ones
    wf_table table;           // its pages come from the world's slabs
    wf_copies parts;
} wf_loader;

static weft_status no_memory(const wf_loader *loader) {
    wf_no_memory(loader->world, "loading a save");
    return WEFT_ERROR_MEMORY;
}

static weft_status read_dead(wf_loader *loader, wf_block *block) {
    size_t count = wf_get_u32(&block->payload);
    const char *ids = wf_get(&block->payload, (uint64_t)count * sizeof(weft_entity));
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

static wf_new_rows new_rows(const wf_loader *loader) {
    return (wf_new_rows){loader->decoder.chunks.items, loader->decoder.chunks.count,
                         loader->dead.items, loader->dead.count};
}

// The table's size comes from the ids that were really read, so no header can inflate it.
static weft_status build_table(wf_loader *loader) {
    if (loader->dead.count > WEFT_MAX_ENTITIES - loader->decoder.rows)
        return wf_corrupt(loader->decoder.in, "it has more ids than a world can");
    wf_new_rows rows = new_rows(loader);
    weft_status status = wf_table_build(loader->world, &loader->table, &rows);
    if (status == WEFT_ERROR_FORMAT)
        return wf_corrupt(loader->decoder.in, "an entity's id is impossible, or is used twice");
    return status == WEFT_OK ? WEFT_OK : no_memory(loader);
}

static wf_row locate(weft_entity entity, const void *user) {
    const wf_loader *loader = user;
    uint32_t index = (uint32_t)entity.id, generation = (uint32_t)(entity.id >> 32);
    if (index >= loader->table.used || !(generation & 1)) return (wf_row){0};
    const wf_record *record = wf_page_record(loader->table.pages.items, entity);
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
    decoder->table = &loader->table;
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
    if (!wf_resets_reserve(loader->world, decoder->chunks.count)) return no_memory(loader);
    for (uint32_t i = 0; i < WF_PART_COUNT; i++)
        if (wf_parts[i]->after_load) wf_parts[i]->after_load(loader->world, loader->parts.of[i]);
    return wf_parts_restore_reserve(loader->world, &loader->parts);
}

static void commit(wf_loader *loader) {
    weft_world *world = loader->world;
    world->epoch++;
    wf_commands_drop(world);
    wf_store_clear(world, false);
    world->clock = loader->decoder.clock;
    world->schedule->furthest_step = world->clock.step;
    world->resimulating = false;
    world->restores++;
    wf_new_rows rows = new_rows(loader);
    wf_store_install(world, &rows, &loader->table);
    loader->decoder.chunks.count = 0;
    wf_resets_begin(world, world->clock.change, true);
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
    wf_table_discard(world, &loader.table);
    WF_VEC_FREE(&world->allocator, &loader.dead);
    wf_copies_free(world, &loader.parts);
    wf_bins_drain(&world->allocator, &world->state->bins); // their pieces may be large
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
