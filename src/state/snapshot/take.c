// Taking a snapshot. Each chunk goes to the image that has its id.
#include "command/stream.h"
#include "state/journal/journal.h"
#include "state/snapshot/snapshot.h"

// A block is kept until it is this many times too large, so that most ids keep theirs for good.
enum { MOST_SLACK = 8, SMALL_BLOCK = 4096 };

static wf_image *image_of(const wf_rollback *job, const wf_transfer *transfer) {
    return &job->snapshot->images.items[transfer->from->id];
}

static bool buffers_differ(const wf_transfer *transfer, const wf_chunk *image) {
    const wf_archetype *archetype = transfer->from->archetype;
    for (uint32_t slot = 0; archetype->owns && slot < archetype->slot_count; slot++)
        if (wf_is_kept_buffer(archetype->slots[slot].component) &&
            wf_transfer_has(transfer, image, slot))
            return true;
    return false;
}

static bool reserve_block(wf_rollback *job, wf_transfer *transfer) {
    const wf_image *image = image_of(job, transfer);
    const wf_chunk *from = transfer->from;
    // The image's heap parts start where a chunk of its own capacity would have them.
    transfer->whole = transfer->whole || image->chunk->capacity != from->capacity;
    if (!transfer->whole && !buffers_differ(transfer, image->chunk)) return true;
    size_t size = wf_image_size(from);
    if (size <= image->size && image->size <= size * MOST_SLACK + SMALL_BLOCK) return true;
    bool outgrown = size > image->size && image->size > 0 && from->archetype->owns;
    transfer->whole = true;
    transfer->size = outgrown ? size + size / 2 : size;
    transfer->to = wf_bins_take(&job->world->allocator, &job->world->state->bins, transfer->size);
    return transfer->to != NULL;
}

static bool plan_chunks(wf_rollback *job) {
    weft_world *world = job->world;
    wf_snapshot *snapshot = job->snapshot;
    wf_state *state = world->state;
    uint32_t ids = wf_store_of(world)->chunks.count;
    if (!WF_VEC_RESERVE(&world->allocator, &snapshot->images, ids) ||
        !WF_VEC_RESERVE(&world->allocator, &snapshot->order, ids) ||
        !WF_VEC_RESERVE(&world->allocator, &state->transfers, ids))
        return false;
    for (uint32_t id = 0; id < ids; id++) {
        const wf_chunk *chunk = wf_store_of(world)->chunks.items[id],
                       *image = snapshot->images.items[id].chunk;
        bool same_rows = wf_same_rows(chunk, image);
        if (!chunk || (same_rows && wf_same_columns(chunk, image))) continue;
        wf_transfer transfer = {.from = chunk, .whole = !same_rows};
        if (!reserve_block(job, &transfer)) return false;
        job->bytes += wf_transfer_plan(&transfer, image, &job->staged);
        WF_VEC_PUSH(&state->transfers, transfer);
    }
    if (!job->reshaped) return true;
    uint32_t groups = 0;
    for (const wf_group *group = wf_store_of(world)->first_group; group; group = group->next)
        groups++;
    return WF_VEC_RESERVE(&world->allocator, &snapshot->groups, groups);
}

static bool plan_pages(wf_rollback *job) {
    weft_world *world = job->world;
    wf_table *table = &job->snapshot->table;
    uint32_t count = wf_table_page_count(&wf_store_of(world)->table);
    if (!WF_VEC_RESERVE(&world->allocator, &table->pages, count)) return false;
    while (table->pages.count < count) {
        wf_record *records = wf_bins_take(&world->allocator, &world->state->bins, WF_PAGE_BYTES);
        if (!records) return false;
        WF_VEC_PUSH(&table->pages, (wf_page){records});
    }
    return wf_pages_plan(job, &wf_store_of(world)->table, table);
}

static void stage(uint32_t begin, uint32_t end, void *user) {
    const wf_rollback *job = user;
    for (uint32_t i = begin; i < end; i++) {
        wf_transfer *transfer = &job->world->state->transfers.items[i];
        wf_transfer_stage(job->world, transfer, image_of(job, transfer)->chunk);
    }
}

static weft_status reserve(wf_rollback *job) {
    weft_world *world = job->world;
    wf_state *state = world->state;
    state->transfers.count = 0;
    bool planned =
        plan_chunks(job) && plan_pages(job) && wf_state_reserve_staging(world, job->staged);
    weft_status status = planned ? WEFT_OK : wf_no_memory(world, "taking a snapshot");
    bool staging = planned && job->staged > 0;
    if (staging) {
        wf_state_spread(world, state->transfers.count, job->bytes, stage, job);
        status = wf_transfers_check(world);
    }
    if (status == WEFT_OK) status = wf_parts_take_reserve(world, &job->snapshot->parts);
    for (uint32_t i = 0; status != WEFT_OK && i < state->transfers.count; i++) {
        const wf_transfer *transfer = &state->transfers.items[i];
        if (staging && transfer->status == WEFT_OK)
            wf_transfer_unstage(world, transfer, image_of(job, transfer)->chunk);
        wf_bins_give(&state->bins, transfer->to, transfer->size);
    }
    return status;
}

// Bins are not thread-safe, so an outgrown block takes the new one's place in the transfer.
static void copy_chunk(const wf_rollback *job, wf_transfer *transfer) {
    wf_image *image = image_of(job, transfer);
    if (transfer->whole) {
        wf_image_clear(job->world, image);
        if (transfer->to) {
            wf_image old = *image;
            *image = (wf_image){transfer->to, transfer->size};
            transfer->to = old.chunk;
            transfer->size = old.size;
        }
        wf_image_lay_out(image, transfer->from);
    }
    if (buffers_differ(transfer, image->chunk)) wf_image_copy_buffers(image, transfer->from);
    transfer->streamed = wf_worth_streaming(job->bytes);
    wf_transfer_commit(job->world, transfer, image->chunk, image->chunk->count);
}

static void copy(uint32_t begin, uint32_t end, void *user) {
    const wf_rollback *job = user;
    const wf_state *state = job->world->state;
    for (uint32_t i = begin; i < end; i++) {
        if (i < state->transfers.count)
            copy_chunk(job, &state->transfers.items[i]);
        else
            wf_page_copy(job, &wf_store_of(job->world)->table, &job->snapshot->table,
                         i - state->transfers.count);
    }
    wf_copy_fence();
}

static void keep_order(weft_world *world, wf_snapshot *snapshot) {
    for (uint32_t id = 0; id < snapshot->images.count; id++)
        if (id >= wf_store_of(world)->chunks.count || !wf_store_of(world)->chunks.items[id])
            wf_image_clear(world, &snapshot->images.items[id]);
    snapshot->images.count = wf_store_of(world)->chunks.count;
    for (uint32_t i = 0; i < snapshot->groups.count; i++) {
        wf_group *group = snapshot->groups.items[i].group;
        group->holders--;
        if (group->rows == 0) wf_group_settle(world, group);
    }
    snapshot->groups.count = snapshot->order.count = 0;
    for (wf_group *group = wf_store_of(world)->first_group; group; group = group->next) {
        group->holders++;
        WF_VEC_PUSH(&snapshot->groups, (wf_kept_group){group, group->rows});
        for (uint32_t i = 0; i < wf_group_chunk_count(group); i++)
            WF_VEC_PUSH(&snapshot->order, group->chunks.items[i]->id);
    }
    snapshot->layout_version = world->layout_version;
}

weft_status weft_snapshot_take(weft_world *world, weft_snapshot snapshot) {
    wf_rollback job = {world};
    WF_TRY(wf_snapshot_get(world, snapshot, __func__, &job.snapshot));
    if (wf_commands_pending(world))
        return wf_fail(world, WEFT_ERROR_STATE,
                       "%s: the world's own commands are waiting: call weft_flush first", __func__);
    job.reshaped = job.snapshot->layout_version != world->layout_version;
    WF_TRY(reserve(&job));

    wf_state *state = world->state;
    wf_state_spread(world, state->transfers.count + state->pages.count, job.bytes, copy, &job);
    for (uint32_t i = 0; i < state->transfers.count; i++)
        wf_bins_give(&state->bins, state->transfers.items[i].to, state->transfers.items[i].size);
    if (job.reshaped) keep_order(world, job.snapshot);
    wf_table_copy_counts(&job.snapshot->table, &wf_store_of(world)->table);
    wf_parts_take(world, &job.snapshot->parts);
    job.snapshot->clock = world->clock;
    world->epoch++;
    wf_journal_taken(world, snapshot);
    return WEFT_OK;
}
