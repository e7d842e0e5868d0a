// The lifetime of snapshots, and of the entities that they keep.
#include "state/snapshot/snapshot.h"

#include "state/journal/journal.h"
#include "state/snapshot/transfer.h"
#include "state/state.h"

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

static weft_status find(const weft_world *world, weft_snapshot handle, const char *call,
                        wf_snapshot **out) {
    *out = wf_registry_find(&world->state->snapshots, handle.id);
    if (*out) return WEFT_OK;
    wf_fail(world, WEFT_ERROR_HANDLE, "%s: the snapshot is %s", call,
            handle.id ? "destroyed, or another world's" : "null");
    return WEFT_ERROR_HANDLE;
}

weft_status wf_snapshot_get(weft_world *world, weft_snapshot handle, const char *call,
                            wf_snapshot **out) {
    WF_TRY(wf_enter(world, WF_NEED_IDLE, call));
    return find(world, handle, call, out);
}

weft_status wf_snapshot_to_read(const weft_world *world, weft_snapshot handle, const char *call,
                                const wf_snapshot **out) {
    wf_snapshot *found;
    WF_TRY(wf_enter(world, WF_NEED_NOTHING, call));
    WF_TRY(find(world, handle, call, &found));
    *out = found;
    if (found->entities) return WEFT_OK;
    wf_fail(world, WEFT_ERROR_STATE, "%s: the snapshot is empty: take it first", call);
    return WEFT_ERROR_STATE;
}

void wf_snapshot_used(weft_world *world, wf_snapshot *snapshot) {
    assert(snapshot->entities);
    snapshot->last_used = world->epoch;
    world->state->latest = snapshot;
}

const void *wf_latest_copy(const weft_world *world, uint32_t part) {
    return world->state->latest ? world->state->latest->parts.of[part] : NULL;
}

wf_row wf_kept_row_of(const wf_kept_entities *kept, weft_entity entity) {
    uint32_t generation = (uint32_t)(entity.id >> 32);
    if ((uint32_t)entity.id >= kept->table.used || !(generation & 1)) return (wf_row){0};
    const wf_record *record = wf_page_record(kept->table.pages.items, entity);
    if (record->generation != generation) return (wf_row){0};
    return (wf_row){kept->images.items[record->location >> WF_ROW_BITS],
                    record->location % WEFT_CHUNK_ROWS};
}

void wf_kept_images_truncate(weft_world *world, wf_kept_entities *kept, uint32_t count) {
    while (kept->images.count > count) {
        wf_chunk **image = &kept->images.items[--kept->images.count];
        wf_image_release(world, *image);
        *image = NULL;
    }
}

void wf_kept_pages_truncate(weft_world *world, wf_kept_entities *kept, uint32_t count) {
    while (kept->table.pages.count > count) {
        uint32_t page = --kept->table.pages.count;
        wf_piece_release(world, kept->page_pieces.items[page]);
        kept->page_pieces.items[page] = NULL;
        kept->table.pages.items[page] = (wf_page){0};
    }
}

void wf_kept_groups_clear(weft_world *world, wf_kept_entities *kept) {
    for (uint32_t i = 0; i < kept->groups.count; i++) {
        wf_group *group = kept->groups.items[i].group;
        assert(group->holders > 0);
        group->holders--;
        if (group->rows == 0) wf_group_trim(world, group);
    }
    kept->groups.count = kept->order.count = 0;
}

void wf_kept_entities_release(weft_world *world, wf_kept_entities *kept) {
    const weft_allocator *allocator = &world->allocator;
    if (!kept || --kept->holders > 0) return;
    wf_kept_images_truncate(world, kept, 0);
    wf_kept_pages_truncate(world, kept, 0);
    wf_kept_groups_clear(world, kept);
    WF_VEC_FREE(allocator, &kept->table.pages);
    WF_VEC_FREE(allocator, &kept->page_pieces);
    WF_VEC_FREE(allocator, &kept->images);
    WF_VEC_FREE(allocator, &kept->groups);
    WF_VEC_FREE(allocator, &kept->order);
    wf_free(allocator, kept, sizeof *kept);
}

static void snapshot_free(weft_world *world, wf_snapshot *snapshot) {
    wf_kept_entities_release(world, snapshot->entities);
    wf_copies_free(world, &snapshot->parts);
    wf_free(&world->allocator, snapshot, sizeof *snapshot);
}

static wf_snapshot *find_latest(const wf_registry *snapshots) {
    wf_snapshot *latest = NULL;
    for (uint32_t i = 0; i < snapshots->count; i++) {
        wf_snapshot *snapshot = snapshots->items[i].object;
        if (snapshot->last_used > (latest ? latest->last_used : 0)) latest = snapshot;
    }
    return latest;
}

weft_status weft_snapshot_destroy(weft_world *world, weft_snapshot snapshot) {
    wf_snapshot *found;
    WF_TRY(wf_snapshot_get(world, snapshot, __func__, &found));
    wf_state *state = world->state;
    wf_registry_remove(&state->snapshots, snapshot.id);
    if (state->latest == found) state->latest = find_latest(&state->snapshots);
    snapshot_free(world, found);
    wf_journal_forget(world, snapshot);
    wf_bins_drain(&world->allocator, &state->bins);
    if (!state->latest) wf_slabs_drain(&world->allocator, &state->piece_slabs);
    return WEFT_OK;
}

void wf_snapshots_shrink(weft_world *world) {
    wf_state *state = world->state;
    WF_VEC_FREE(&world->allocator, &state->new_images);
    WF_VEC_FREE(&world->allocator, &state->new_pages);
    WF_VEC_FREE(&world->allocator, &state->transfers);
    WF_VEC_FREE(&world->allocator, &state->pages);
    wf_bytes_free(&world->allocator, &state->prepared);
    wf_slabs_drain(&world->allocator, &state->piece_slabs);
}

void wf_snapshots_free(weft_world *world) {
    wf_registry *snapshots = &world->state->snapshots;
    for (uint32_t i = 0; i < snapshots->count; i++)
        snapshot_free(world, snapshots->items[i].object);
    WF_VEC_FREE(&world->allocator, snapshots);
    world->state->latest = NULL;
}
