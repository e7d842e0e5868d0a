// Restoring a snapshot. Each image goes to the chunk at its place in its group, and brings its id.
#include "command/stream.h"
#include "schedule/resets.h"
#include "state/journal/journal.h"
#include "state/snapshot/copy.h"
#include "state/snapshot/transfer.h"
#include "state/state.h"

typedef struct restore {
    weft_world *world;
    const wf_snapshot *snapshot;
    const wf_kept_entities *kept;
    size_t bytes;    // to copy
    size_t prepared; // bytes of the prepared area
    bool owning;     // some of the chunks have values that own memory
    bool reshaped;   // some rows or groups differ
} restore;

static WF_NOINLINE void plan_transfer(restore *job, const wf_chunk *image, wf_chunk *chunk) {
    wf_transfer transfer = {.from = image,
                            .to = chunk,
                            .live_rows = WF_MIN(chunk->count, image->count),
                            .whole = !wf_same_rows(image, chunk)};
    job->bytes += wf_transfer_plan(&transfer, &job->prepared);
    job->reshaped |= transfer.whole;
    job->owning |= image->archetype->owns;
    WF_VEC_PUSH(&job->world->state->transfers, transfer);
}

static bool plan_groups(restore *job) {
    weft_world *world = job->world;
    const wf_kept_entities *kept = job->kept;
    const uint32_t *ids = kept->order.items;
    wf_chunk *const *images = kept->images.items;
    const wf_group *live = wf_store_of(world)->first_group;
    for (uint32_t i = 0; i < kept->groups.count; i++) {
        wf_group *group = kept->groups.items[i].group;
        uint32_t rows = kept->groups.items[i].rows;
        if (rows > group->rows && !wf_group_reserve(world, group, rows - group->rows)) return false;
        wf_chunk *const *chunk = group->chunks.items;
        for (uint32_t row = 0; row < rows; row += WEFT_CHUNK_ROWS, chunk++, ids++)
            if (!wf_same_chunk(images[*ids], *chunk)) plan_transfer(job, images[*ids], *chunk);
        job->reshaped |= live != group || group->rows != rows;
        live = live ? live->next : NULL;
    }
    job->reshaped |= live != NULL;
    return true;
}

static void plan_pages(restore *job) {
    const wf_table *from = &job->kept->table, *to = &wf_store_of(job->world)->table;
    for (uint32_t page = 0, count = from->pages.count; page < count; page++) {
        if (from->pages.items[page].stamp == to->pages.items[page].stamp) continue;
        WF_VEC_PUSH(&job->world->state->pages, page);
        job->bytes += wf_table_page_length(from, page) * sizeof(wf_record);
    }
}

static bool plan(restore *job) {
    weft_world *world = job->world;
    wf_state *state = world->state;
    const wf_kept_entities *kept = job->kept;
    state->transfers.count = state->pages.count = 0;
    if (!WF_VEC_RESERVE(&world->allocator, &state->transfers, kept->order.count) ||
        !WF_VEC_RESERVE(&world->allocator, &state->pages, kept->table.pages.count) ||
        !wf_chunks_reserve_ids(world, kept->images.count) ||
        !wf_resets_reserve(world, kept->images.count) || !wf_table_grow(world, kept->table.used) ||
        !plan_groups(job))
        return false;
    plan_pages(job);
    return job->prepared == 0 ||
           wf_bytes_reserve(&world->allocator, &state->prepared, job->prepared, WEFT_MAX_ALIGN, 0);
}

static void prepare(uint32_t begin, uint32_t end, void *user) {
    const weft_world *world = user;
    for (uint32_t i = begin; i < end; i++)
        wf_transfer_prepare(world, &world->state->transfers.items[i]);
}

static weft_status reserve(restore *job) {
    weft_world *world = job->world;
    const wf_state *state = world->state;
    if (!plan(job)) return wf_no_memory(world, "restoring a snapshot");
    uint32_t count = job->owning || job->prepared > 0 ? state->transfers.count : 0;
    wf_state_spread(world, count, job->bytes, prepare, world);
    weft_status status = WEFT_OK;
    for (uint32_t i = 0; status == WEFT_OK && i < count; i++) {
        const wf_transfer *transfer = &state->transfers.items[i];
        if (transfer->status != WEFT_OK)
            status = wf_cell_failed(world, transfer->fault, transfer->status);
    }
    if (status == WEFT_OK) status = wf_parts_restore_reserve(world, &job->snapshot->parts);
    for (uint32_t i = 0; status != WEFT_OK && i < count; i++)
        if (state->transfers.items[i].status == WEFT_OK)
            wf_transfer_cancel(world, &state->transfers.items[i]);
    return status;
}

static void gather_transients(uint32_t begin, uint32_t end, void *user) {
    const restore *job = user;
    for (uint32_t i = begin; i < end; i++) {
        const wf_transfer *transfer = &job->world->state->transfers.items[i];
        if (transfer->whole)
            wf_transients_gather(job->world, transfer, job->snapshot->clock.change);
    }
}

static void copy(uint32_t begin, uint32_t end, void *user) {
    const restore *job = user;
    const wf_state *state = job->world->state;
    bool streamed = wf_worth_streaming(job->bytes);
    for (uint32_t i = begin; i < end; i++) {
        if (i < state->transfers.count) {
            wf_transfer_commit(job->world, &state->transfers.items[i], streamed);
            continue;
        }
        const wf_table *from = &job->kept->table;
        uint32_t page = state->pages.items[i - state->transfers.count];
        wf_copy_bulk(wf_page_restore(job->world, from, page), from->pages.items[page].records,
                     wf_table_page_length(from, page) * sizeof(wf_record), streamed);
    }
    wf_copy_fence();
}

static void commit(restore *job) {
    weft_world *world = job->world;
    const wf_kept_entities *kept = job->kept;
    const wf_state *state = world->state;
    wf_commands_drop(world);
    wf_resets_begin(world, job->snapshot->clock.change, false);
    if (job->reshaped) {
        if (job->prepared > 0)
            wf_state_spread(world, state->transfers.count, job->prepared, gather_transients, job);
        wf_transients_drop(world, kept);
        wf_groups_reshape(world, kept->groups.items, kept->groups.count);
    }
    wf_state_spread(world, state->transfers.count + state->pages.count, job->bytes, copy, job);
    if (job->reshaped) wf_chunks_relist(world, kept->images.count);
    wf_table_copy_counts(&wf_store_of(world)->table, &kept->table);
    world->clock = job->snapshot->clock;
    world->layout_version++;
    world->restores++;
    wf_parts_restore(world, &job->snapshot->parts);
    world->epoch++;
}

weft_status weft_snapshot_restore(weft_world *world, weft_snapshot snapshot) {
    wf_snapshot *found;
    WF_TRY(wf_snapshot_get(world, snapshot, __func__, &found));
    const wf_kept_entities *kept = found->entities;
    if (!kept)
        return wf_fail(world, WEFT_ERROR_STATE,
                       "%s: the snapshot is empty: call weft_snapshot_take first", __func__);
    restore job = {world, found, kept};
    for (uint32_t i = 0; i < kept->groups.count; i++) kept->groups.items[i].group->pins++;
    weft_status status = reserve(&job);
    if (status == WEFT_OK) commit(&job);
    for (uint32_t i = 0; i < kept->groups.count; i++)
        wf_group_unpin(world, kept->groups.items[i].group);
    wf_outgrown_free(world);
    WF_TRY(status);
    wf_snapshot_used(world, found);
    return wf_journal_restored(world, snapshot);
}
