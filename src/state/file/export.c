// Exporting the entities that match a query, with their descendants.
#include "query/query.h"
#include "state/file/save.h"
#include "state/parts/links.h"

// False if the row was chosen before.
static bool choose(wf_row_mask *chosen, wf_row at) {
    uint64_t *word = &chosen[at.chunk->id][at.row / 64], bit = 1ULL << (at.row % 64);
    bool fresh = !(*word & bit);
    *word |= bit;
    return fresh;
}

// A subtree that was chosen before is passed over, so each row is visited once.
static void choose_subtree(const weft_world *world, wf_row_mask *chosen, weft_entity root) {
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

static weft_status choose_rows(const weft_world *world, const wf_query *query,
                               wf_row_mask *chosen) {
    WF_EACH_ENTRY(batch, &query->matches, 0, wf_query_batches(query)) {
        const wf_entry *entry = &batch;
        wf_row_mask mask;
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
        if (memcmp(chosen[id], (wf_row_mask){0}, sizeof(wf_row_mask)) != 0)
            WF_TRY(
                wf_check_archetype_savable(world, wf_store_of(world)->chunks.items[id]->archetype));
    return WEFT_OK;
}

static weft_status put_export(weft_world *world, wf_row_mask *chosen, const weft_save_desc *desc) {
    wf_encoder encoder;
    encoder.version = desc->version;
    WF_TRY(wf_output_open(&encoder.out, world, desc, WF_FILE_EXPORT, "weft_export"));
    wf_callback callback;
    wf_callback_begin(world, &callback, WF_READ_ONLY);
    wf_put_head(&encoder);
    for (const wf_group *group = wf_store_of(world)->first_group; group; group = group->next)
        for (uint32_t i = 0; i < wf_group_chunk_count(group); i++)
            wf_put_rows(&encoder, group->chunks.items[i], chosen[group->chunks.items[i]->id]);
    wf_put_links(&encoder, chosen);
    (void)wf_put_done(&encoder);
    wf_callback_end(world, &callback);
    return wf_encoder_finish(&encoder);
}

weft_status weft_export(weft_world *world, weft_query query, const weft_save_desc *desc) {
    wf_query *found;
    WF_TRY(wf_enter(world, WF_NEED_OPEN, __func__));
    WF_TRY(wf_require(world, desc, __func__, "desc"));
    WF_TRY(wf_check_no_commands(world, __func__));
    WF_TRY(wf_query_get(world, query, __func__, &found));
    size_t size = wf_store_of(world)->chunks.count * sizeof(wf_row_mask);
    wf_row_mask *chosen = wf_alloc(&world->allocator, size);
    if (!chosen) return wf_no_memory(world, "exporting entities");
    weft_status status = choose_rows(world, found, chosen);
    if (status == WEFT_OK) status = put_export(world, chosen, desc);
    wf_free(&world->allocator, chosen, size);
    return status;
}
