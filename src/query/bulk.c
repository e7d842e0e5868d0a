// Turning a query into selections of rows, for the changes that work on many entities at once.
#include "query/query.h"

// Lists a batch's enabled entities, for which there is room.
static void list_entry(wf_queries *queries, const wf_query *query, const wf_entry *entry) {
    uint64_t mask[WF_MASK_WORDS];
    wf_entry_mask(query, entry, mask);
    for (uint32_t begin, end = 0; wf_mask_next_run(mask, entry->count, &begin, &end);)
        while (begin < end) WF_VEC_PUSH(&queries->selected, entry->chunk->entities[begin++]);
}

// `list_hierarchy` lists the entities of groups with hierarchy links even if all of them match.
static weft_status select_rows(weft_world *world, weft_query handle, bool list_hierarchy,
                               const char *call) {
    wf_queries *queries = world->queries;
    wf_query *query;
    WF_TRY(wf_query_get(world, handle, call, &query));
    size_t listed = 0;
    for (uint32_t i = 0; i < query->matches.count; i++) {
        const wf_group *group = query->matches.items[i].group;
        if (query->switched || (list_hierarchy && group->archetype->in_hierarchy))
            listed += group->rows;
    }
    queries->selections.count = queries->selected.count = 0;
    if (!WF_VEC_RESERVE(&world->allocator, &queries->selections, query->matches.count) ||
        !WF_VEC_RESERVE(&world->allocator, &queries->selected, listed))
        return wf_no_memory(world, "selecting entities");
    const wf_entry *entry = query->entries.items;
    for (uint32_t i = 0; i < query->matches.count; i++) {
        wf_group *group = query->matches.items[i].group;
        wf_selection selection = {group, NULL, group->rows};
        uint32_t chunks = wf_group_chunk_count(group), first = queries->selected.count;
        bool must_list = list_hierarchy && group->archetype->in_hierarchy;
        if (query->switched || must_list) {
            for (uint32_t k = 0; k < chunks; k++) list_entry(queries, query, entry + k);
            selection.count = queries->selected.count - first;
            if (selection.count < group->rows || must_list)
                selection.entities = queries->selected.items + first;
        }
        if (selection.count > 0) WF_VEC_PUSH(&queries->selections, selection);
        entry += chunks;
    }
    return WEFT_OK;
}

static weft_status change(weft_world *world, weft_query query, const weft_value *given,
                          const wf_put *put, const char *call) {
    wf_value value;
    WF_TRY(wf_enter(world, WF_NEED_OPEN, call));
    WF_TRY(wf_value_check(world, given, call, &value));
    WF_TRY(select_rows(world, query, false, call));
    const wf_selection *selections = world->queries->selections.items;
    uint32_t count = world->queries->selections.count;
    if (count == 0) return WEFT_OK;
    return wf_finish_change(world, put ? wf_bulk_put(world, selections, count, &value, *put)
                                       : wf_bulk_remove(world, selections, count, value.component));
}

weft_status weft_bulk_add(weft_world *world, weft_query query, weft_component component) {
    return change(world, query, &(weft_value){component}, &(wf_put){WF_PUT_KEEP}, __func__);
}

weft_status weft_bulk_set(weft_world *world, weft_query query, weft_component component,
                          const void *data, size_t size) {
    return change(world, query, &(weft_value){component, data, size}, &(wf_put){WF_PUT_REPLACE},
                  __func__);
}

weft_status weft_bulk_remove(weft_world *world, weft_query query, weft_component component) {
    return change(world, query, &(weft_value){component}, NULL, __func__);
}

weft_status weft_bulk_destroy(weft_world *world, weft_query query) {
    WF_TRY(wf_enter(world, WF_NEED_OPEN, __func__));
    WF_TRY(select_rows(world, query, true, __func__));
    if (world->queries->selections.count == 0) return WEFT_OK;
    wf_bulk_destroy(world, world->queries->selections.items, world->queries->selections.count);
    return wf_finish_change(world, WEFT_OK);
}
