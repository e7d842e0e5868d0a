// Turning a query into selections of rows, for the changes that work on many entities at once.
#include "query/query.h"
#include "store/links/link.h"

// Lists a batch's enabled entities, for which there is room.
static void list_entry(wf_queries *queries, const wf_query *query, const wf_entry *entry) {
    uint64_t mask[WF_MASK_WORDS];
    wf_entry_mask(query, entry, mask);
    for (uint32_t begin, end = 0; wf_mask_next_run(mask, entry->count, &begin, &end);)
        while (begin < end) WF_VEC_PUSH(&queries->selected, entry->chunk->entities[begin++]);
}

/// The groups whose entities are listed even if all of them match, since others may die with them.
typedef enum listing { LIST_NONE, LIST_HIERARCHY, LIST_ALL } listing;

static bool must_list(const wf_group *group, listing list) {
    return list == LIST_ALL || (list == LIST_HIERARCHY && group->archetype->in_hierarchy);
}

static bool must_look_at_rows(const wf_query *query, const wf_group *group, listing list) {
    return query->switched || must_list(group, list);
}

static weft_status select_rows(weft_world *world, weft_query handle, listing list,
                               const char *call) {
    wf_queries *queries = world->queries;
    wf_query *query;
    WF_TRY(wf_query_get(world, handle, call, &query));
    const wf_matches *matches = &query->matches;
    size_t listed = 0;
    for (uint32_t i = 0; i < matches->list.count; i++) {
        const wf_match *match = &matches->list.items[i];
        if (match->extent.rows > 0 && must_look_at_rows(query, match->group, list))
            listed += match->extent.rows;
    }
    queries->selections.count = queries->selected.count = 0;
    if (!WF_VEC_RESERVE(&world->allocator, &queries->selections, matches->list.count) ||
        !WF_VEC_RESERVE(&world->allocator, &queries->selected, listed))
        return wf_no_memory(world, "selecting entities");
    for (wf_entry entry = {0}; entry.end.batches < matches->total.batches;) {
        wf_entry_enter_next(matches, &entry);
        wf_group *group = wf_entry_match(matches, &entry)->group;
        wf_selection selection = {group, NULL, group->rows};
        if (must_look_at_rows(query, group, list)) {
            uint32_t first = queries->selected.count;
            for (uint32_t ordinal = entry.begin.batches; ordinal < entry.end.batches; ordinal++) {
                wf_entry_seek(matches, &entry, ordinal);
                list_entry(queries, query, &entry);
            }
            selection.count = queries->selected.count - first;
            if (selection.count < group->rows || must_list(group, list))
                selection.entities = queries->selected.items + first;
        }
        if (selection.count > 0) WF_VEC_PUSH(&queries->selections, selection);
    }
    return WEFT_OK;
}

static weft_status change(weft_world *world, weft_query query, const weft_value *given,
                          const wf_put *put, const char *call) {
    wf_value value;
    WF_TRY(wf_enter(world, WF_NEED_OPEN, call));
    WF_TRY(wf_value_check(world, given, call, &value));
    WF_TRY(select_rows(world, query, LIST_NONE, call));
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
    WF_TRY(select_rows(world, query, wf_links_may_cascade(world) ? LIST_ALL : LIST_HIERARCHY,
                       __func__));
    if (world->queries->selections.count == 0) return WEFT_OK;
    wf_bulk_destroy(world, world->queries->selections.items, world->queries->selections.count);
    return wf_finish_change(world, WEFT_OK);
}
