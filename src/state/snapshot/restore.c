// Restoring a snapshot. Each image goes to the chunk at its place in its group, and brings its id.
#include "command/stream.h"
#include "state/journal/journal.h"
#include "state/snapshot/snapshot.h"
#include "store/shortcut.h"

static bool plan_group(wf_rollback *job, const wf_kept_group *kept, const uint32_t **ids) {
    weft_world *world = job->world;
    wf_group *group = kept->group;
    if (kept->rows > group->rows && !wf_group_reserve(world, group, kept->rows - group->rows))
        return false;
    for (uint32_t row = 0; row < kept->rows; row += WEFT_CHUNK_ROWS) {
        const wf_chunk *image = job->snapshot->images.items[*(*ids)++].chunk;
        wf_chunk *chunk = wf_group_chunk(group, row);
        bool same_rows = wf_same_rows(image, chunk);
        if (same_rows && wf_same_columns(image, chunk)) continue;
        wf_transfer transfer = {.from = image,
                                .to = chunk,
                                .live_rows = WF_MIN(chunk->count, image->count),
                                .whole = !same_rows};
        job->bytes += wf_transfer_plan(&transfer, chunk, &job->staged);
        transfer.transients = job->staged;
        if (transfer.whole) wf_transients_plan(image, &job->staged);
        job->reshaped |= transfer.whole;
        job->owning |= image->archetype->owns;
        WF_VEC_PUSH(&world->state->transfers, transfer);
    }
    return true;
}

static bool plan(wf_rollback *job) {
    weft_world *world = job->world;
    const weft_allocator *allocator = &world->allocator;
    const wf_snapshot *snapshot = job->snapshot;
    if (!WF_VEC_RESERVE(allocator, &world->state->transfers, snapshot->images.count) ||
        !WF_VEC_RESERVE(allocator, &wf_store_of(world)->chunks, snapshot->images.count) ||
        !WF_VEC_RESERVE(allocator, &wf_store_of(world)->free_chunk_ids, snapshot->images.count) ||
        !wf_table_grow(world, snapshot->table.used))
        return false;
    const uint32_t *ids = snapshot->order.items;
    const wf_group *live = wf_store_of(world)->first_group;
    for (uint32_t i = 0; i < snapshot->groups.count; i++) {
        const wf_kept_group *kept = &snapshot->groups.items[i];
        if (!plan_group(job, kept, &ids)) return false;
        job->reshaped |= live != kept->group || kept->group->rows != kept->rows;
        live = live ? live->next : NULL;
    }
    job->reshaped |= live != NULL;
    return wf_pages_plan(job, &snapshot->table, &wf_store_of(world)->table) &&
           wf_state_reserve_staging(world, job->staged);
}

static bool has_buffers(const wf_transfer *transfer, uint32_t slot) {
    return wf_is_kept_buffer(transfer->to->archetype->slots[slot].component) &&
           wf_transfer_has(transfer, transfer->to, slot);
}

static void drop_new_buffers(const weft_world *world, const wf_transfer *transfer, uint32_t slots) {
    for (uint32_t slot = 0; slot < slots; slot++)
        if (has_buffers(transfer, slot))
            wf_cells_destroy(world, transfer->to->archetype->slots[slot].component,
                             wf_cell(transfer->to, slot, transfer->live_rows),
                             transfer->from->count - transfer->live_rows);
}

// A row keeps its buffer's heap block, whichever entity it is about to hold.
static void reserve_buffers(const weft_world *world, wf_transfer *transfer) {
    const wf_chunk *from = transfer->from;
    for (uint32_t slot = 0; slot < from->archetype->slot_count; slot++) {
        if (!has_buffers(transfer, slot)) continue;
        const wf_component *component = from->archetype->slots[slot].component;
        for (uint32_t row = transfer->live_rows; row < from->count; row++)
            (void)wf_cell_make(world, component, wf_cell(transfer->to, slot, row), NULL, 0);
        for (uint32_t row = 0; row < from->count; row++) {
            const wf_buffer *kept = wf_cell(from, slot, row);
            if (wf_buffer_reserve(world, component, wf_cell(transfer->to, slot, row), kept->count))
                continue;
            transfer->status = WEFT_ERROR_MEMORY;
            transfer->fault = component;
            drop_new_buffers(world, transfer, slot + 1);
            wf_transfer_unstage(world, transfer, transfer->to);
            return;
        }
    }
}

static void copy_buffers(const wf_transfer *transfer) {
    const wf_chunk *from = transfer->from;
    for (uint32_t slot = 0; from->archetype->owns && slot < from->archetype->slot_count; slot++) {
        if (!has_buffers(transfer, slot)) continue;
        const wf_component *component = from->archetype->slots[slot].component;
        for (uint32_t row = 0; row < from->count; row++) {
            weft_span kept = wf_buffer_span(component, wf_cell(from, slot, row));
            wf_buffer *buffer = wf_cell(transfer->to, slot, row);
            wf_copy(wf_buffer_data(component, buffer), kept.data,
                    (size_t)kept.count * component->type.size);
            buffer->count = kept.count;
        }
    }
}

static void stage(uint32_t begin, uint32_t end, void *user) {
    const weft_world *world = user;
    for (uint32_t i = begin; i < end; i++) {
        wf_transfer *transfer = &world->state->transfers.items[i];
        wf_transfer_stage(world, transfer, transfer->to);
        if (transfer->status == WEFT_OK) reserve_buffers(world, transfer);
    }
}

static weft_status reserve(wf_rollback *job) {
    weft_world *world = job->world;
    wf_state *state = world->state;
    state->transfers.count = 0;
    if (!plan(job)) return wf_no_memory(world, "restoring a snapshot");
    bool staging = job->owning || job->staged > 0;
    if (staging) wf_state_spread(world, state->transfers.count, job->bytes, stage, world);
    weft_status status = wf_transfers_check(world);
    if (status == WEFT_OK) status = wf_parts_restore_reserve(world, &job->snapshot->parts);
    for (uint32_t i = 0; status != WEFT_OK && staging && i < state->transfers.count; i++) {
        const wf_transfer *transfer = &state->transfers.items[i];
        if (transfer->status != WEFT_OK) continue;
        wf_transfer_unstage(world, transfer, transfer->to);
        drop_new_buffers(world, transfer, transfer->to->archetype->slot_count);
    }
    return status;
}

static void gather_transients(uint32_t begin, uint32_t end, void *user) {
    const weft_world *world = user;
    for (uint32_t i = begin; i < end; i++) {
        const wf_transfer *transfer = &world->state->transfers.items[i];
        if (transfer->whole) wf_transients_gather(world, transfer->from, transfer->transients);
    }
}

// Transient values have been seen to already.
static void cut_group(weft_world *world, wf_group *group, uint32_t rows) {
    const wf_archetype *archetype = group->archetype;
    for (uint32_t slot = 0; archetype->owns && slot < archetype->slot_count; slot++) {
        const wf_component *component = archetype->slots[slot].component;
        if (!component->owns || component->transient) continue;
        for (uint32_t row = rows, length; row < group->rows; row += length) {
            length = wf_run_length(row, group->rows);
            wf_cells_destroy(world, component,
                             wf_cell(wf_group_chunk(group, row), slot, row % WEFT_CHUNK_ROWS),
                             length);
        }
    }
    wf_group_truncate(world, group, rows);
}

// Gives each group its number of rows and its place in the order.
static void reshape_groups(weft_world *world, const wf_snapshot *snapshot) {
    const wf_kept_group *kept = snapshot->groups.items;
    for (uint32_t i = 0; i < snapshot->groups.count; i++) kept[i].group->incoming = kept[i].rows;
    for (wf_group *group = wf_store_of(world)->first_group, *next; group; group = next) {
        next = group->next;
        if (group->rows > group->incoming) cut_group(world, group, group->incoming);
    }
    // The groups before the first that is out of place keep their serials, so queries keep them.
    bool in_place = true;
    for (uint32_t i = 0; i < snapshot->groups.count; i++) {
        wf_group *group = kept[i].group;
        group->incoming = 0;
        in_place = in_place &&
                   group == (i > 0 ? kept[i - 1].group->next : wf_store_of(world)->first_group);
        if (!in_place && group->serial != 0) wf_group_unlink(world, group);
        if (!in_place) wf_group_link(world, group);
        wf_group_extend(world, group, kept[i].rows - group->rows);
    }
}

static void list_chunks(weft_world *world, const wf_snapshot *snapshot) {
    for (uint32_t id = 0; id < snapshot->images.count; id++)
        wf_store_of(world)->chunks.items[id] = NULL;
    wf_store_of(world)->chunks.count = snapshot->images.count;
    const uint32_t *ids = snapshot->order.items;
    for (const wf_group *group = wf_store_of(world)->first_group; group; group = group->next)
        for (uint32_t i = 0; i < wf_group_chunk_count(group); i++)
            wf_store_of(world)->chunks.items[*ids++] = group->chunks.items[i];
    wf_store_of(world)->free_chunk_ids.count = 0;
    for (uint32_t id = wf_store_of(world)->chunks.count; id-- > 0;)
        if (!wf_store_of(world)->chunks.items[id])
            WF_VEC_PUSH(&wf_store_of(world)->free_chunk_ids, id);
    wf_shortcuts_rebuild(world);
}

static void copy(uint32_t begin, uint32_t end, void *user) {
    const wf_rollback *job = user;
    const weft_world *world = job->world;
    const wf_state *state = world->state;
    for (uint32_t i = begin; i < end; i++) {
        if (i >= state->transfers.count) {
            wf_page_copy(job, &job->snapshot->table, &wf_store_of(world)->table,
                         i - state->transfers.count);
            continue;
        }
        wf_transfer *transfer = &state->transfers.items[i];
        transfer->streamed = wf_worth_streaming(job->bytes);
        copy_buffers(transfer);
        wf_transfer_commit(world, transfer, transfer->to, transfer->live_rows);
        if (transfer->whole) wf_transients_place(world, transfer->to, transfer->transients);
    }
    wf_copy_fence();
}

static void commit(wf_rollback *job) {
    weft_world *world = job->world;
    const wf_snapshot *snapshot = job->snapshot;
    const wf_state *state = world->state;
    wf_commands_drop(world);
    if (job->reshaped) {
        if (job->staged > 0)
            wf_state_spread(world, state->transfers.count, job->staged, gather_transients, world);
        wf_transients_drop(world, snapshot);
        reshape_groups(world, snapshot);
    }
    wf_state_spread(world, state->transfers.count + state->pages.count, job->bytes, copy, job);
    if (job->reshaped) list_chunks(world, snapshot);
    wf_table_copy_counts(&wf_store_of(world)->table, &snapshot->table);
    world->clock = snapshot->clock;
    world->layout_version++;
    wf_parts_restore(world, &snapshot->parts);
    world->epoch++;
}

weft_status weft_snapshot_restore(weft_world *world, weft_snapshot snapshot) {
    wf_rollback job = {world};
    WF_TRY(wf_snapshot_get(world, snapshot, __func__, &job.snapshot));
    if (job.snapshot->layout_version == 0)
        return wf_fail(world, WEFT_ERROR_STATE,
                       "%s: the snapshot is empty: call weft_snapshot_take first", __func__);
    const wf_kept_group *kept = job.snapshot->groups.items;
    uint32_t groups = job.snapshot->groups.count;
    for (uint32_t i = 0; i < groups; i++) kept[i].group->pins++;
    weft_status status = reserve(&job);
    if (status == WEFT_OK) commit(&job);
    for (uint32_t i = 0; i < groups; i++) wf_group_unpin(world, kept[i].group);
    wf_release_retired(world);
    return status == WEFT_OK ? wf_journal_restored(world, snapshot) : status;
}
