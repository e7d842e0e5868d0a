// Links that are gathered for entities which a spawn, an import or a load has yet to make.
#include "store/links/link.h"

wf_link_arrays *wf_drafts_extend(const weft_world *world, wf_link_drafts *drafts,
                                 const wf_link *link, size_t count, uint32_t *first) {
    const weft_allocator *allocator = &world->allocator;
    if (!WF_VEC_RESERVE(allocator, drafts, link->index + 1)) return NULL;
    drafts->count = WF_MAX(drafts->count, link->index + 1);
    wf_link_arrays *arrays = &drafts->items[link->index];
    uint64_t total = (uint64_t)arrays->sources.count + count;
    size_t size = link->value.type.size;
    if (total > INT32_MAX || !WF_VEC_RESERVE(allocator, &arrays->sources, total) ||
        !WF_VEC_RESERVE(allocator, &arrays->targets, total) ||
        !wf_bytes_reserve(allocator, &arrays->values, total * size + 1, WEFT_MAX_LINK_ALIGN,
                          arrays->sources.count * size))
        return NULL;
    *first = arrays->sources.count;
    arrays->sources.count = (uint32_t)total;
    return arrays;
}

void wf_draft_move(const wf_link *link, wf_link_arrays *arrays, uint32_t to, uint32_t from) {
    size_t size = link->value.type.size;
    arrays->sources.items[to] = arrays->sources.items[from];
    arrays->targets.items[to] = arrays->targets.items[from];
    wf_copy(arrays->values.data + to * size, arrays->values.data + from * size, size);
}

wf_new_links wf_draft_links(wf_link *link, const wf_link_arrays *arrays) {
    return (wf_new_links){link, arrays->sources.count, arrays->sources.items, arrays->targets.items,
                          arrays->values.data};
}

bool wf_drafts_reserve(const weft_world *world, wf_link_drafts *drafts) {
    for (uint32_t i = 0; i < drafts->count; i++) {
        wf_link_arrays *arrays = &drafts->items[i];
        arrays->reserved = wf_draft_links(wf_store_of(world)->links.items[i], arrays);
        if (arrays->reserved.count > 0 && !wf_new_links_reserve(world, &arrays->reserved))
            return false;
    }
    return true;
}

void wf_drafts_commit(const weft_world *world, wf_link_drafts *drafts) {
    for (uint32_t i = 0; i < drafts->count; i++)
        if (drafts->items[i].reserved.notes) wf_new_links_commit(world, &drafts->items[i].reserved);
}

void wf_drafts_free(const weft_world *world, wf_link_drafts *drafts) {
    for (uint32_t i = 0; i < drafts->count; i++) {
        wf_link_arrays *arrays = &drafts->items[i];
        if (arrays->reserved.notes) wf_new_links_cancel(world, &arrays->reserved);
        WF_VEC_FREE(&world->allocator, &arrays->sources);
        WF_VEC_FREE(&world->allocator, &arrays->targets);
        wf_bytes_free(&world->allocator, &arrays->values);
    }
    WF_VEC_FREE(&world->allocator, drafts);
}
