// Making many links at once. Few are added one by one. Many are sorted, with those that the kind
// has, into new pages that then replace its own.
//
// Going through one side in order and appending to the other leaves that one's lists sorted:
//
//   pairs ─▶ by target, as they came ─▶ by source, sorted ─▶ by target, sorted
//                                       repeats fall here    not needed if the sources came in
//                                       order
#include "store/links/link.h"

enum { LEAST_SORTED = 1024 }; // links; below this, whole pages cost more than the links do

typedef struct builder {
    const weft_world *world;
    const wf_new_links *in;
    wf_link *link; // a blank
    wf_link_side *forward, *backward;
    bool any_history, sources_in_order;
    uint32_t bad;
} builder;

WF_INLINE wf_link_page *page_at(const wf_link_side *side, uint32_t index) {
    return &side->pages.items[index / WF_LINK_PAGE];
}

WF_NOINLINE static bool open_lists(const weft_world *world, wf_link_side *side, uint32_t index) {
    if (!wf_side_cover(world, side, index / WF_LINK_PAGE + 1)) return false;
    page_at(side, index)->lists = wf_alloc(&world->allocator, side->lists_size);
    return page_at(side, index)->lists != NULL;
}

WF_INLINE bool count_one(const weft_world *world, wf_link_side *side, weft_entity owner) {
    uint32_t index = (uint32_t)owner.id;
    if (WF_UNLIKELY(index / WF_LINK_PAGE >= side->pages.count || !page_at(side, index)->lists) &&
        !open_lists(world, side, index))
        return false;
    page_at(side, index)->lists[index % WF_LINK_PAGE].count++;
    return true;
}

// Gives each list room for its count, and leaves it empty.
static bool lay_out(const weft_world *world, wf_link_side *side) {
    for (wf_link_page *page = side->pages.items; page != side->pages.items + side->pages.count;
         page++) {
        size_t cells = 0;
        for (uint32_t i = 0; page->lists && i < WF_LINK_PAGE; i++) {
            uint32_t count = page->lists[i].count;
            page->lists[i] = (wf_link_list){(uint32_t)cells, 0};
            cells += count;
        }
        if (cells > 0 && !wf_page_allocate(world, side, page, cells)) return false;
    }
    return true;
}

// Returns the cell.
WF_INLINE uint32_t append(const wf_link_page *pages, uint32_t index, uint64_t id) {
    const wf_link_page *page = &pages[index / WF_LINK_PAGE];
    wf_link_list *list = &page->lists[index % WF_LINK_PAGE];
    uint32_t cell = list->offset + list->count++;
    page->cells[cell].id = id;
    // So many lists are filled in turn that the processor does not fetch ahead by itself.
    __builtin_prefetch((const void *)((uintptr_t)&page->cells[cell] + WF_LINE), 1); // NOLINT
    return cell;
}

// Frees the cells that repeated pairs were counted for and did not take.
static void clear_gaps(const wf_link_side *side) {
    for (uint32_t p = 0; p < side->pages.count; p++) {
        const wf_link_page *page = &side->pages.items[p];
        for (uint32_t i = 0; page->cells && i < WF_LINK_PAGE; i++) {
            uint32_t end = page->lists[i].offset + page->lists[i].count;
            uint32_t next = i + 1 < WF_LINK_PAGE ? page->lists[i + 1].offset : page->used;
            if (end < next) memset(page->cells + end, 0, (next - end) * sizeof *page->cells);
        }
    }
}

/// Runs the body for each index whose page has cells.
#define EACH_INDEX(index, side)                                                                    \
    for (uint32_t index = 0; /* NOLINT(bugprone-macro-parentheses) */                              \
         (index) / WF_LINK_PAGE < (side)->pages.count; (index)++)                                  \
        if (!page_at(side, index)->cells)                                                          \
            (index) += WF_LINK_PAGE - 1;                                                           \
        else

static void fill_backward(const builder *job) {
    const wf_link *link = job->link;
    EACH_INDEX(index, job->forward) {
        weft_links links = wf_list_read(job->forward, index);
        uint64_t source = wf_entity_at(link->table, index).id;
        for (uint32_t i = 0; i < links.count; i++)
            if (!job->any_history || link->many || !wf_is_history(link, links.entities[i]))
                append(job->backward->pages.items, (uint32_t)links.entities[i].id, source);
    }
}

static weft_status build_to_one(builder *job) {
    const wf_new_links *in = job->in;
    wf_link *link = job->link;
    size_t size = job->forward->size;
    for (uint32_t i = 0; i < in->count; i++) {
        weft_entity source = in->sources[i], target = in->targets[i];
        if (WF_UNLIKELY(!wf_lives(link->table, source) || !wf_lives(link->table, target))) {
            job->bad = i;
            job->any_history = true;
            if (!wf_lives(link->table, source) || !wf_is_history(link, target))
                return WEFT_ERROR_HANDLE;
        }
        const wf_link_page *page = wf_page_open(job->world, job->forward, (uint32_t)source.id);
        if (WF_UNLIKELY(!page)) return WEFT_ERROR_MEMORY;
        page->cells[source.id % WF_LINK_PAGE] = target;
        if (size > 0)
            wf_copy(wf_value_at(job->forward, page, source.id % WF_LINK_PAGE),
                    in->values ? in->values + i * size : link->value.defaults, size);
    }
    EACH_INDEX(index, job->forward) {
        weft_entity target = page_at(job->forward, index)->cells[index % WF_LINK_PAGE];
        if (!target.id) continue;
        link->count++;
        if (job->any_history && wf_is_history(link, target)) continue;
        if (!count_one(job->world, job->backward, target)) return WEFT_ERROR_MEMORY;
    }
    if (!lay_out(job->world, job->backward)) return WEFT_ERROR_MEMORY;
    fill_backward(job);
    return WEFT_OK;
}

static weft_status count_pairs(builder *job) {
    const weft_world *world = job->world;
    const wf_table table = *job->link->table;
    const weft_entity *sources = job->in->sources, *targets = job->in->targets;
    bool symmetric = job->link->symmetric, in_order = true;
    for (uint32_t i = 0, count = job->in->count, last = 0; i < count; i++) {
        weft_entity source = sources[i], target = targets[i];
        if (WF_UNLIKELY(!wf_lives(&table, source) || !wf_lives(&table, target))) {
            job->bad = i;
            job->any_history = true;
            if (wf_lives(&table, source) && wf_is_history(job->link, target)) continue;
            return WEFT_ERROR_HANDLE;
        }
        in_order &= last <= (uint32_t)source.id;
        last = (uint32_t)source.id;
        if (!count_one(world, job->forward, source) || !count_one(world, job->backward, target) ||
            (symmetric &&
             (!count_one(world, job->forward, target) || !count_one(world, job->backward, source))))
            return WEFT_ERROR_MEMORY;
    }
    job->sources_in_order = in_order;
    return lay_out(world, job->forward) && lay_out(world, job->backward) ? WEFT_OK
                                                                         : WEFT_ERROR_MEMORY;
}

// With values, a cell holds the pair's position in place of the source's generation.
static void group_by_target(const builder *job) {
    const wf_new_links *in = job->in;
    const wf_link_page *pages = job->backward->pages.items;
    bool numbered = in->values != NULL, symmetric = job->link->symmetric;
    for (uint32_t i = 0, count = in->count; i < count; i++) {
        uint64_t source = in->sources[i].id, target = in->targets[i].id, number = (uint64_t)i << 32;
        if (WF_UNLIKELY(job->any_history) && wf_is_history(job->link, in->targets[i])) continue;
        append(pages, (uint32_t)target, numbered ? number | (uint32_t)source : source);
        if (symmetric)
            append(pages, (uint32_t)source, numbered ? number | (uint32_t)target : target);
    }
}

// Returns how many pairs repeat an earlier one.
static uint64_t fill_forward(const builder *job) {
    const wf_link_side side = *job->forward;
    const char *values = job->in->values;
    uint64_t repeats = 0;
    EACH_INDEX(index, job->backward) {
        weft_links sources = wf_list_read(job->backward, index);
        uint64_t target = wf_entity_at(job->link->table, index).id;
        job->link->count += sources.count;
        for (uint32_t i = 0; i < sources.count; i++) {
            uint64_t id = sources.entities[i].id;
            const wf_link_page *page = page_at(&side, (uint32_t)id);
            const wf_link_list *list = &page->lists[id % WF_LINK_PAGE];
            uint32_t cell = list->offset + list->count - 1;
            if (list->count > 0 && WF_UNLIKELY(page->cells[cell].id == target))
                repeats++;
            else
                cell = append(side.pages.items, (uint32_t)id, target);
            if (side.size > 0)
                wf_copy(wf_value_at(&side, page, cell),
                        values ? values + (id >> 32) * side.size : job->link->value.defaults,
                        side.size);
        }
    }
    job->link->count -= repeats;
    return repeats;
}

static weft_status build_to_many(builder *job) {
    const wf_new_links *in = job->in;
    wf_link *link = job->link;
    WF_TRY(count_pairs(job));
    group_by_target(job);
    bool repeats = fill_forward(job) > 0;
    if (repeats) clear_gaps(job->forward);
    if (link->symmetric) {
        wf_side_clear(job->world, job->backward);
        if (repeats) wf_side_shrink(job->world, job->forward);
    } else if (repeats || in->values || !job->sources_in_order) {
        EACH_INDEX(index, job->backward) {
            page_at(job->backward, index)->lists[index % WF_LINK_PAGE].count = 0;
        }
        fill_backward(job);
        clear_gaps(job->backward);
    }
    for (uint32_t i = 0; job->any_history && i < in->count; i++)
        if (wf_is_history(link, in->targets[i]) &&
            !wf_link_set(job->world, link, in->sources[i], in->targets[i],
                         in->values ? in->values + (size_t)i * job->forward->size : NULL))
            return WEFT_ERROR_MEMORY;
    return WEFT_OK;
}

static weft_status build(const weft_world *world, const wf_new_links *links, uint32_t *bad) {
    wf_link blank = wf_link_blank(links->link, links->link->table);
    builder job = {world, links, &blank, &blank.sides[WEFT_TO_TARGETS],
                   &blank.sides[WEFT_TO_SOURCES]};
    weft_status status = blank.many ? build_to_many(&job) : build_to_one(&job);
    blank.change = world->clock.change;
    if (status == WEFT_OK) wf_link_replace(world, links->link, &blank);
    wf_link_clear(world, &blank);
    *bad = job.bad;
    return status;
}

// Builds from the kind's own links, and then the new ones.
static weft_status rebuild(const weft_world *world, const wf_new_links *links, uint32_t *bad) {
    wf_link *link = links->link;
    size_t old = link->count, total = old + links->count, size = link->value.type.size;
    size_t bytes = total * (2 * sizeof(weft_entity) + size);
    weft_entity *sources = wf_alloc_aligned(&world->allocator, bytes, WF_PLAIN_ALIGN);
    if (!sources) return WEFT_ERROR_MEMORY;
    weft_entity *targets = sources + total;
    char *values = size > 0 ? (char *)(targets + total) : NULL;
    wf_side_tidy(&link->sides[WEFT_TO_TARGETS]);
    wf_link_list_all(link, sources, targets, values, old);
    memcpy(sources + old, links->sources, links->count * sizeof *sources);
    memcpy(targets + old, links->targets, links->count * sizeof *targets);
    for (size_t i = 0; values && i < links->count; i++)
        wf_copy(values + (old + i) * size,
                links->values ? links->values + i * size : link->value.defaults, size);
    weft_status status =
        build(world, &(wf_new_links){link, (uint32_t)total, sources, targets, values}, bad);
    *bad -= (uint32_t)old;
    wf_free_aligned(&world->allocator, sources, bytes, WF_PLAIN_ALIGN);
    return status;
}

weft_status wf_links_add(const weft_world *world, wf_new_links *links, uint32_t *bad) {
    const wf_link *link = links->link;
    if (link->value.type.size == 0) links->values = NULL;
    // Observers need to know what each pair did, and a new partner ends links in the pairs' order.
    if (links->count >= WF_MAX(link->count, LEAST_SORTED) &&
        link->count + links->count <= INT32_MAX && !link->observed &&
        (link->many || !link->symmetric))
        return link->count > 0 ? rebuild(world, links, bad) : build(world, links, bad);
    for (*bad = 0; *bad < links->count; ++*bad)
        if (!wf_lives(link->table, links->sources[*bad]) ||
            !wf_may_target(link, links->targets[*bad]))
            return WEFT_ERROR_HANDLE;
    if (!wf_new_links_reserve(world, links)) return WEFT_ERROR_MEMORY;
    wf_new_links_commit(world, links);
    return WEFT_OK;
}
