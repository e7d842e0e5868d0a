// Saving a world's whole state.
#include "state/file/save.h"

#include "schedule/schedule.h"
#include "state/parts/part.h"

enum { DEAD_PER_BLOCK = 8192, BYTES_PER_COLUMN = 160, BYTES_BESIDE_ROWS = 4096 };

void wf_put_head(wf_encoder *encoder) {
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

weft_status wf_put_done(wf_encoder *encoder) {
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
    wf_put_head(encoder);
    for (const wf_group *group = wf_store_of(world)->first_group; group; group = group->next)
        for (uint32_t i = 0; i < wf_group_chunk_count(group); i++)
            wf_put_rows(encoder, group->chunks.items[i], NULL);
    put_dead(out);
    for (uint32_t i = 0; i < WF_PART_COUNT; i++)
        if (wf_parts[i]->save) wf_parts[i]->save(encoder);
    wf_callback_end(world, &callback);
    return wf_put_done(encoder);
}

weft_status wf_check_archetype_savable(const weft_world *world, const wf_archetype *archetype) {
    for (uint32_t slot = 0; slot < archetype->slot_count; slot++)
        WF_TRY(wf_check_savable(world, archetype->slots[slot].component));
    return WEFT_OK;
}

weft_status wf_check_no_commands(const weft_world *world, const char *call) {
    if (!wf_commands_pending(world)) return WEFT_OK;
    return wf_fail(world, WEFT_ERROR_STATE,
                   "%s: the world's own commands are waiting: call weft_flush first", call);
}

weft_status wf_check_state(const weft_world *world, const char *call) {
    WF_TRY(wf_check_no_commands(world, call));
    for (const wf_group *group = wf_store_of(world)->first_group; group; group = group->next)
        WF_TRY(wf_check_archetype_savable(world, group->archetype));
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

weft_status wf_encoder_finish(wf_encoder *encoder) {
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
    return wf_encoder_finish(&encoder);
}
