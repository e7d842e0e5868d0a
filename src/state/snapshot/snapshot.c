// The lifetime of snapshots, and what taking and restoring one have in common.
#include "state/snapshot/snapshot.h"
#include "state/journal/journal.h"

weft_snapshot weft_snapshot_create(weft_world *world) {
    if (wf_enter(world, WF_NEED_IDLE, __func__)) return (weft_snapshot){0};
    wf_registry *snapshots = &world->state->snapshots;
    wf_snapshot *snapshot = NULL;
    if (wf_registry_room(&world->allocator, snapshots))
        snapshot = wf_alloc(&world->allocator, sizeof *snapshot);
    if (snapshot && wf_copies_init(world, &snapshot->parts))
        return (weft_snapshot){wf_registry_add(snapshots, world->tag, snapshot)};
    wf_free(&world->allocator, snapshot, sizeof *snapshot);
    wf_no_memory(world, "creating a snapshot");
    return (weft_snapshot){0};
}

weft_status wf_snapshot_get(weft_world *world, weft_snapshot handle, const char *call,
                            wf_snapshot **out) {
    WF_TRY(wf_enter(world, WF_NEED_IDLE, call));
    *out = wf_registry_find(&world->state->snapshots, handle.id);
    if (*out) return WEFT_OK;
    wf_fail(world, WEFT_ERROR_HANDLE, "%s: the snapshot is %s", call,
            handle.id ? "destroyed, or another world's" : "null");
    return WEFT_ERROR_HANDLE;
}

// Gives up the blocks that hold nothing.
static void trim(weft_world *world, wf_snapshot *snapshot) {
    wf_bins *bins = &world->state->bins;
    for (uint32_t id = 0; id < snapshot->images.capacity; id++) {
        wf_image *image = &snapshot->images.items[id];
        if (!image->chunk || image->chunk->count > 0) continue;
        wf_bins_give(bins, image->chunk, image->size);
        *image = (wf_image){0};
    }
    wf_table *table = &snapshot->table;
    while (table->pages.count > wf_table_page_count(table))
        wf_bins_give(bins, table->pages.items[--table->pages.count].records, WF_PAGE_BYTES);
}

static void snapshot_free(weft_world *world, wf_snapshot *snapshot) {
    const weft_allocator *allocator = &world->allocator;
    for (uint32_t id = 0; id < snapshot->images.count; id++)
        wf_image_clear(world, &snapshot->images.items[id]);
    snapshot->table.used = 0;
    trim(world, snapshot);
    for (uint32_t i = 0; i < snapshot->groups.count; i++) {
        snapshot->groups.items[i].group->holders--;
        wf_group_settle(world, snapshot->groups.items[i].group);
    }
    wf_copies_free(world, &snapshot->parts);
    WF_VEC_FREE(allocator, &snapshot->table.pages);
    WF_VEC_FREE(allocator, &snapshot->images);
    WF_VEC_FREE(allocator, &snapshot->groups);
    WF_VEC_FREE(allocator, &snapshot->order);
    wf_free(allocator, snapshot, sizeof *snapshot);
}

weft_status weft_snapshot_destroy(weft_world *world, weft_snapshot snapshot) {
    wf_snapshot *found;
    WF_TRY(wf_snapshot_get(world, snapshot, __func__, &found));
    wf_registry_remove(&world->state->snapshots, snapshot.id);
    snapshot_free(world, found);
    wf_journal_forget(world, snapshot);
    wf_bins_drain(&world->allocator, &world->state->bins);
    return WEFT_OK;
}

void wf_snapshots_shrink(weft_world *world) {
    wf_state *state = world->state;
    for (uint32_t i = 0; i < state->snapshots.count; i++)
        trim(world, state->snapshots.items[i].object);
    WF_VEC_FREE(&world->allocator, &state->transfers);
    WF_VEC_FREE(&world->allocator, &state->pages);
    wf_bytes_free(&world->allocator, &state->staging);
}

void wf_snapshots_free(weft_world *world) {
    wf_registry *snapshots = &world->state->snapshots;
    for (uint32_t i = 0; i < snapshots->count; i++)
        snapshot_free(world, snapshots->items[i].object);
    WF_VEC_FREE(&world->allocator, snapshots);
}

bool wf_pages_plan(wf_rollback *job, const wf_table *from, const wf_table *to) {
    wf_state *state = job->world->state;
    uint32_t count = wf_table_page_count(from);
    if (!WF_VEC_RESERVE(&job->world->allocator, &state->pages, count)) return false;
    state->pages.count = 0;
    for (uint32_t page = 0; page < count; page++) {
        if (from->pages.items[page].stamp == to->pages.items[page].stamp) continue;
        WF_VEC_PUSH(&state->pages, page);
        job->bytes += wf_table_page_length(from, page) * sizeof(wf_record);
    }
    return true;
}

void wf_page_copy(const wf_rollback *job, const wf_table *from, const wf_table *to,
                  uint32_t index) {
    uint32_t page = job->world->state->pages.items[index];
    wf_copy_bulk(to->pages.items[page].records, from->pages.items[page].records,
                 wf_table_page_length(from, page) * sizeof(wf_record),
                 wf_worth_streaming(job->bytes));
    to->pages.items[page].stamp = from->pages.items[page].stamp;
}

void wf_table_copy_counts(wf_table *to, const wf_table *from) {
    to->used = from->used;
    to->alive = from->alive;
    to->free_head = from->free_head;
    to->free_count = from->free_count;
}

weft_status wf_transfers_check(const weft_world *world) {
    for (uint32_t i = 0; i < world->state->transfers.count; i++) {
        const wf_transfer *transfer = &world->state->transfers.items[i];
        if (transfer->status != WEFT_OK)
            return wf_cell_failed(world, transfer->fault, transfer->status);
    }
    return WEFT_OK;
}
