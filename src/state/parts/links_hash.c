// Hashing links, and finding where those of two worlds differ. Both read the targets alone.
#include "state/hash/diff.h"
#include "state/hash/digest.h"
#include "state/parts/links.h"
#include "state/state.h"

// A page's hash is a sum over its sources, so neither pages nor their layout show in it.
static void hash_pages(uint32_t begin, uint32_t end, void *user) {
    const wf_link *link = user;
    const wf_link_side *side = &link->sides[WEFT_TO_TARGETS];
    for (uint32_t p = begin; p < end; p++) {
        wf_link_page *page = &side->pages.items[p];
        if (page->hashed_stamp == page->stamp) continue;
        uint64_t sum = 0;
        for (uint32_t index = p * WF_LINK_PAGE; index < (p + 1) * WF_LINK_PAGE; index++) {
            weft_links links = wf_list_read(side, index);
            if (links.count == 0) continue;
            uint64_t hash = wf_hash_bytes(links.entities, links.count * sizeof(weft_entity), index);
            if (links.values)
                hash = wf_digest_add(
                    hash, wf_digest_structs(&link->value.type, links.values, links.count));
            sum += hash;
        }
        page->hash = sum;
        page->hashed_stamp = page->stamp;
    }
}

static uint64_t hash_link(const weft_world *world, wf_link *link) {
    const wf_link_side *side = &link->sides[WEFT_TO_TARGETS];
    const wf_link_page *pages = side->pages.items;
    size_t bytes = 0;
    for (uint32_t i = 0; i < side->pages.count; i++)
        if (pages[i].hashed_stamp != pages[i].stamp)
            bytes += side->lists_size + wf_cells_size(side, pages[i].capacity);
    if (bytes > 0) wf_state_spread(world, side->pages.count, bytes, hash_pages, link);
    uint64_t sum = 0;
    for (uint32_t i = 0; i < side->pages.count; i++) sum += pages[i].hash;
    return wf_digest_add(wf_hash_text(wf_link_name(link)), sum);
}

weft_status wf_links_hash(weft_world *world, uint64_t *hash) {
    uint64_t sum = 0;
    bool any = false;
    wf_links_stamp(world);
    WF_EACH_LINK(link, world) {
        any |= link->count > 0;
        if (link->count > 0) sum += hash_link(world, link);
    }
    if (any) *hash = wf_digest_add(*hash, sum);
    return WEFT_OK;
}

// `twin` is NULL if the other world has no such kind.
static bool source_differs(const wf_diff *diff, bool first, const wf_link *link,
                           const wf_link *twin, uint32_t index) {
    const wf_type *type = &link->value.type;
    weft_links own = wf_list_read(&link->sides[WEFT_TO_TARGETS], index), other = {0};
    if (twin) other = wf_list_read(&twin->sides[WEFT_TO_TARGETS], index);
    for (uint32_t i = 0; i < own.count; i++) {
        wf_diff here = {diff->a, diff->b, diff->out, wf_entity_at(link->table, index)};
        uint32_t at = weft_links_position(other, own.entities[i]);
        if (at == other.count)
            return wf_diff_found(&here, WEFT_PART_LINK, type->name, NULL,
                                 "link %s to " WF_ENTITY_FORMAT " is in the %s world only",
                                 type->name, WF_ENTITY_ARGS(own.entities[i]), wf_diff_side(first));
        if (type->size == 0) continue;
        const char *mine = (const char *)own.values + (size_t)i * type->size;
        const char *theirs = (const char *)other.values + (size_t)at * type->size;
        wf_mismatch where;
        if (wf_structs_differ(type, first ? mine : theirs, first ? theirs : mine, &where))
            return wf_diff_found(&here, WEFT_PART_LINK, type->name, where.field,
                                 "to " WF_ENTITY_FORMAT ", link %s%s",
                                 WF_ENTITY_ARGS(own.entities[i]), type->name, where.text);
    }
    return false;
}

weft_status wf_links_diff(const wf_diff *diff, bool first) {
    WF_EACH_LINK(link, wf_diff_world(diff, first)) {
        const char *name = wf_link_name(link);
        const wf_link *twin = wf_link_named(wf_diff_world(diff, !first), name);
        if (link->count == 0) continue;
        if (twin && !wf_type_equal(&link->value.type, &twin->value.type)) {
            wf_diff_found(diff, WEFT_PART_LINK, name, NULL, "link %s has two descriptions", name);
            continue;
        }
        uint32_t end = link->sides[WEFT_TO_TARGETS].pages.count * WF_LINK_PAGE;
        for (uint32_t i = 0; i < end && !source_differs(diff, first, link, twin, i);) i++;
    }
    return WEFT_OK;
}
