// Saving a world's whole state, and exporting some of its entities.
#include "schedule/schedule.h"
#include "state/file/encode.h"
#include "state/parts/part.h"

enum { DEAD_PER_BLOCK = 8192, BYTES_PER_COLUMN = 160, BYTES_BESIDE_ROWS = 4096 };

static void put_head(wf_encoder *encoder) {
    wf_output *out = &encoder->out;
    const weft_world *world = out->world;
    const wf_clock *clock = &world->clock;
    wf_encoder_forget(encoder);
    wf_block_begin(out, WF_BLOCK_HEAD);
    wf_put_u32(out, encoder->version);
    wf_put_bytes(out, &world->schedule->fixed_dt, sizeof(float));
    wf_put_u32(out, world->schedule->max_ticks);
    wf_put_u64(out, clock->step);
    wf_put_u64(out, clock->tick);
    wf_put_bytes(out, &clock->time, sizeof(double));
    wf_put_bytes(out, &clock->banked, sizeof(double));
    wf_put_u64(out, clock->dropped_ticks);
    wf_put_u64(out, clock->skipped_commands);
    wf_put_u64(out, clock->change);
    wf_put_u64(out, clock->flushes);
    wf_block_end(out);
}

static weft_status put_done(wf_encoder *encoder) {
    wf_block_begin(&encoder->out, WF_BLOCK_DONE);
    wf_block_end(&encoder->out);
    wf_encoder_forget(encoder);
    return encoder->out.status;
}

// The free ids in the order of their list, then the retired ones.
static void put_dead(wf_output *out) {
    const weft_world *world = out->world;
    const wf_table *table = &wf_store_of(world)->table;
    uint32_t dead = table->used - table->alive, next_free = table->free_head, next_retired = 0;
    for (uint32_t done = 0; done < dead;) {
        uint32_t count = WF_MIN(dead - done, DEAD_PER_BLOCK);
        wf_block_begin(out, WF_BLOCK_DEAD);
        wf_put_u32(out, count);
        for (uint32_t end = done + count; done < end; done++) {
            if (done < table->free_count) {
                const wf_record *record = wf_record_at(world, next_free);
                wf_put_u64(out, (uint64_t)record->generation << 32 | next_free);
                next_free = record->location;
            } else {
                while (wf_record_at(world, next_retired)->generation != 0) next_retired++;
                wf_put_u64(out, next_retired++);
            }
        }
        wf_block_end(out);
    }
}

weft_status wf_put_state(wf_encoder *encoder) {
    wf_output *out = &encoder->out;
    weft_world *world = out->world;
    wf_callback callback;
    wf_callback_begin(world, &callback, WF_READ_ONLY);
    put_head(encoder);
    for (const wf_group *group = wf_store_of(world)->first_group; group; group = group->next)
        for (uint32_t i = 0; i < wf_group_chunk_count(group); i++)
            wf_put_rows(encoder, group->chunks.items[i], NULL);
    put_dead(out);
    for (uint32_t i = 0; i < WF_PART_COUNT; i++)
        if (wf_parts[i]->save) wf_parts[i]->save(encoder);
    wf_callback_end(world, &callback);
    return put_done(encoder);
}

static weft_status check_archetype(const weft_world *world, const wf_archetype *archetype) {
    for (uint32_t slot = 0; slot < archetype->slot_count; slot++)
        WF_TRY(wf_check_savable(world, archetype->slots[slot].component));
    return WEFT_OK;
}

static weft_status check_commands(const weft_world *world, const char *call) {
    if (!wf_commands_pending(world)) return WEFT_OK;
    return wf_fail(world, WEFT_ERROR_STATE,
                   "%s: the world's own commands are waiting: call weft_flush first", call);
}

weft_status wf_check_state(const weft_world *world, const char *call) {
    WF_TRY(check_commands(world, call));
    for (const wf_group *group = wf_store_of(world)->first_group; group; group = group->next)
        WF_TRY(check_archetype(world, group->archetype));
    for (uint32_t i = 0; i < WF_PART_COUNT; i++)
        if (wf_parts[i]->check_savable) WF_TRY(wf_parts[i]->check_savable(world));
    return WEFT_OK;
}

// Near enough that a blob seldom has to grow and be copied.
static size_t estimate_size(const weft_world *world) {
    size_t size = BYTES_BESIDE_ROWS + (size_t)wf_store_of(world)->table.used * sizeof(weft_entity);
    for (const wf_group *group = wf_store_of(world)->first_group; group; group = group->next) {
        const wf_archetype *archetype = group->archetype;
        size +=
            (size_t)wf_group_chunk_count(group) * (archetype->slot_count + 1) * BYTES_PER_COLUMN;
        for (uint32_t slot = 0; slot < archetype->slot_count; slot++)
            if (!archetype->slots[slot].component->transient)
                size += (size_t)archetype->slots[slot].size * group->rows;
    }
    return size;
}

static weft_status finish(wf_encoder *encoder) {
    (void)wf_output_publish(&encoder->out);
    if (encoder->out.status != WEFT_OK) encoder->out.blob->size = 0;
    return wf_output_close(&encoder->out);
}

weft_status weft_save(weft_world *world, const weft_save_desc *desc) {
    WF_TRY(wf_enter(world, WF_NEED_IDLE, __func__));
    WF_TRY(wf_require(world, desc, __func__, "desc"));
    WF_TRY(wf_check_state(world, __func__));
    wf_encoder encoder;
    encoder.version = desc->version;
    WF_TRY(wf_output_open(&encoder.out, world, desc, WF_FILE_SAVE, __func__));
    if (desc->blob) (void)wf_output_reserve(&encoder.out, estimate_size(world));
    (void)wf_put_state(&encoder);
    return finish(&encoder);
}

// The rows to export, by chunk id.
typedef uint64_t row_mask[WF_MASK_WORDS];

// False if the row was chosen before.
static bool choose(row_mask *chosen, wf_row at) {
    uint64_t *word = &chosen[at.chunk->id][at.row / 64], bit = 1ULL << (at.row % 64);
    bool fresh = !(*word & bit);
    *word |= bit;
    return fresh;
}

// A subtree that was chosen before is passed over, so nested matches cost no more than flat ones.
static void choose_subtree(const weft_world *world, row_mask *chosen, weft_entity root) {
    for (weft_entity entity = root;;) {
        const weft_children *children = NULL;
        if (choose(chosen, wf_row_of_live(world, entity)))
            children = wf_hierarchy_peek(world, entity, WF_CHILDREN);
        weft_entity next = children ? children->first : WEFT_NO_ENTITY;
        while (!next.id) {
            if (entity.id == root.id) return;
            const weft_parent *link = wf_hierarchy_peek(world, entity, WF_PARENT);
            next = link->next;
            entity = link->entity;
        }
        entity = next;
    }
}

static weft_status choose_rows(const weft_world *world, const wf_query *query, row_mask *chosen) {
    WF_EACH_ENTRY(batch, &query->matches, 0, wf_query_batches(query)) {
        const wf_entry *entry = &batch;
        row_mask mask;
        wf_coverage coverage = wf_entry_mask(query, entry, mask);
        bool has_children = wf_archetype_has(entry->chunk->archetype, WF_CHILDREN);
        for (uint32_t row = 0; coverage != WF_NO_ROWS && row < entry->count; row++) {
            if (coverage == WF_SOME_ROWS && !(mask[row / 64] >> (row % 64) & 1)) continue;
            if (has_children)
                choose_subtree(world, chosen, entry->chunk->entities[entry->row + row]);
            else
                choose(chosen, (wf_row){entry->chunk, entry->row + row});
        }
    }
    for (uint32_t id = 0; id < wf_store_of(world)->chunks.count; id++)
        if (memcmp(chosen[id], (row_mask){0}, sizeof(row_mask)) != 0)
            WF_TRY(check_archetype(world, wf_store_of(world)->chunks.items[id]->archetype));
    return WEFT_OK;
}

static weft_status put_export(weft_world *world, row_mask *chosen, const weft_save_desc *desc) {
    wf_encoder encoder;
    encoder.version = desc->version;
    WF_TRY(wf_output_open(&encoder.out, world, desc, WF_FILE_EXPORT, "weft_export"));
    wf_callback callback;
    wf_callback_begin(world, &callback, WF_READ_ONLY);
    put_head(&encoder);
    for (const wf_group *group = wf_store_of(world)->first_group; group; group = group->next)
        for (uint32_t i = 0; i < wf_group_chunk_count(group); i++)
            wf_put_rows(&encoder, group->chunks.items[i], chosen[group->chunks.items[i]->id]);
    (void)put_done(&encoder);
    wf_callback_end(world, &callback);
    return finish(&encoder);
}

weft_status weft_export(weft_world *world, weft_query query, const weft_save_desc *desc) {
    wf_query *found;
    WF_TRY(wf_enter(world, WF_NEED_OPEN, __func__));
    WF_TRY(wf_require(world, desc, __func__, "desc"));
    WF_TRY(check_commands(world, __func__));
    WF_TRY(wf_query_get(world, query, __func__, &found));
    size_t size = wf_store_of(world)->chunks.count * sizeof(row_mask);
    row_mask *chosen = wf_alloc(&world->allocator, size);
    if (!chosen) return wf_no_memory(world, "exporting entities");
    weft_status status = choose_rows(world, found, chosen);
    if (status == WEFT_OK) status = put_export(world, chosen, desc);
    wf_free(&world->allocator, chosen, size);
    return status;
}
