// Finding the entities that have come into a view's terms, and those that have left them.
//
// Only chunks whose rows have changed are looked at. Their old and new ids are compared place by
// place, which leaves few, and an id that is then in both lists has only moved.
#include "schedule/runner.h"
#include "schedule/view.h"

#include <weft/view.h>

// Marks the chunks that match, and makes room for the most that could have changed.
static bool reserve(const weft_world *world, wf_viewer *viewer, const wf_query *query) {
    size_t before = 0, after = 0;
    WF_EACH_ENTRY(entry, &query->matches, 0, wf_query_batches(query)) {
        if (entry.row != 0) continue;
        uint64_t mask[WF_MASK_WORDS];
        wf_seen_chunk *seen = &viewer->chunks.items[entry.chunk->id];
        seen->run = viewer->runs;
        if (seen->rows == wf_view_digest_rows(query, &entry, mask)) continue;
        if (!WF_VEC_RESERVE(&world->allocator, &seen->entities, entry.chunk->count)) return false;
        before += seen->entities.count;
        after += entry.chunk->count;
    }
    for (uint32_t id = 0; id < viewer->chunks.count; id++)
        if (viewer->chunks.items[id].run != viewer->runs)
            before += viewer->chunks.items[id].entities.count;
    return WF_VEC_RESERVE(&world->allocator, &viewer->appeared, after) &&
           WF_VEC_RESERVE(&world->allocator, &viewer->vanished, before) &&
           WF_VEC_RESERVE(&world->allocator, &viewer->table, 2 * WF_MIN(before, after));
}

// Keeps the first `count` of a chunk's entities, and lists the others as gone.
static void drop_from(wf_viewer *viewer, wf_seen_chunk *seen, uint32_t count) {
    for (uint32_t i = count; i < seen->entities.count; i++)
        WF_VEC_PUSH(&viewer->vanished, seen->entities.items[i]);
    seen->entities.count = count;
}

static void compare_chunk(wf_viewer *viewer, const wf_query *query, const wf_entry *entry) {
    uint64_t mask[WF_MASK_WORDS], rows = wf_view_digest_rows(query, entry, mask);
    const wf_chunk *chunk = entry->chunk;
    wf_seen_chunk *seen = &viewer->chunks.items[chunk->id];
    if (seen->rows == rows) return;
    seen->rows = rows;
    uint32_t count = 0;
    for (uint32_t row = 0; row < chunk->count; row++) {
        if (!wf_bit_is_set(mask, row)) continue;
        weft_entity *place = &seen->entities.items[count];
        bool held = count++ < seen->entities.count;
        if (held && place->id == chunk->entities[row].id) continue;
        if (held) WF_VEC_PUSH(&viewer->vanished, *place);
        *place = chunk->entities[row];
        WF_VEC_PUSH(&viewer->appeared, *place);
    }
    drop_from(viewer, seen, count);
}

static uint32_t close_gaps(weft_entity *entities, uint32_t count) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++)
        if (entities[i].id) entities[kept++] = entities[i];
    return kept;
}

static uint32_t first_place(weft_entity entity, uint32_t length) {
    return (uint32_t)((entity.id * 0x9e3779b97f4a7c15U >> 32) * length >> 32);
}

// Nulls the ids that both lists have. The table holds places in the shorter one, plus one.
static void cancel(uint32_t *table, weft_entity *few, uint32_t few_count, weft_entity *many,
                   uint32_t many_count) {
    uint32_t length = 2 * few_count;
    if (length == 0) return;
    memset(table, 0, length * sizeof *table);
    for (uint32_t i = 0; i < few_count; i++) {
        uint32_t at = first_place(few[i], length);
        while (table[at]) at = at + 1 < length ? at + 1 : 0;
        table[at] = i + 1;
    }
    for (weft_entity *entity = many; entity < many + many_count; entity++) {
        uint32_t at = first_place(*entity, length);
        while (table[at] && few[table[at] - 1].id != entity->id) at = at + 1 < length ? at + 1 : 0;
        if (table[at]) *entity = few[table[at] - 1] = WEFT_NO_ENTITY;
    }
}

bool wf_view_track(const weft_world *world, wf_system *system) {
    wf_viewer *viewer = system->viewer;
    const wf_query *query = &system->query;
    viewer->appeared.count = viewer->vanished.count = 0;
    if (!reserve(world, viewer, query)) return false;
    WF_EACH_ENTRY(entry, &query->matches, 0, wf_query_batches(query)) {
        if (entry.row == 0) compare_chunk(viewer, query, &entry);
    }
    for (uint32_t id = 0; id < viewer->chunks.count; id++) {
        wf_seen_chunk *seen = &viewer->chunks.items[id];
        if (seen->run == viewer->runs) continue;
        drop_from(viewer, seen, 0);
        seen->rows = 0;
    }
    weft_entity *come = viewer->appeared.items, *gone = viewer->vanished.items;
    uint32_t come_count = viewer->appeared.count, gone_count = viewer->vanished.count;
    if (come_count < gone_count)
        cancel(viewer->table.items, come, come_count, gone, gone_count);
    else
        cancel(viewer->table.items, gone, gone_count, come, come_count);
    viewer->appeared.count = close_gaps(come, come_count);
    viewer->vanished.count = close_gaps(gone, gone_count);
    return true;
}

weft_entity_changes weft_batch_entity_changes(weft_batch *batch) {
    wf_run *run = wf_run_of(batch, __func__);
    if (!run) return (weft_entity_changes){0};
    const wf_system *system = run->scope.report == wf_system_report ? run->owner : NULL;
    const wf_viewer *viewer = system && !run->read_only ? system->viewer : NULL;
    if (viewer && viewer->tracks_entities)
        return (weft_entity_changes){viewer->appeared.items, viewer->vanished.items,
                                     viewer->appeared.count, viewer->vanished.count};
    wf_scope_fail(&run->scope, WEFT_ERROR_ACCESS,
                  "%s is for the callback of a view that has tracks_entities", __func__);
    return (weft_entity_changes){0};
}
