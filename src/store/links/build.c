// Making many links at once. Few are added one by one. Many are sorted, with those that the kind
// has, into new pages that then replace its own.
//
// Going through one side in order and appending to the other leaves that one's lists sorted:
//
//   pairs ─▶ by target ─▶ by the source's page ─▶ by source, sorted ─▶ by target, sorted
//            as they came                         repeats fall here    unless they came in order
//
// Appending to every source's list in turn would miss the cache each time. A page fits in it.
#include "store/links/link.h"
#include "store/links/pages.h"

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
    for (uint32_t p = 0; p < side->pages.count; p++) {
        wf_link_page *page = &side->pages.items[p];
        size_t cells = 0;
        for (uint32_t i = 0; page->lists && i < WF_LINK_PAGE; i++) {
            uint32_t count = page->lists[i].count;
            page->lists[i] = (wf_link_list){(uint32_t)cells, 0};
            cells += count;
        }
        if (cells > WF_MOST_PAGE_CELLS) return false;
        page->used = (uint32_t)cells;
    }
    return wf_pages_allocate(world, side);
}

// So many lists are filled in turn that the processor does not fetch ahead by itself.
WF_INLINE void fetch_after(const weft_entity *cell) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the block
    __builtin_prefetch((const void *)((uintptr_t)cell + WF_LINE), 1);
}

WF_INLINE void append(const wf_link_page *pages, uint32_t index, uint64_t id) {
    const wf_link_page *page = &pages[index / WF_LINK_PAGE];
    wf_link_list *list = &page->lists[index % WF_LINK_PAGE];
    weft_entity *cell = page->cells + list->offset + list->count++;
    cell->id = id;
    fetch_after(cell);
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

// Each cell of a page gets a target's index, and above that its source's place in the page. If the
// sources came in order, their lists need only lose their repeats, and that is done here.
static void group_by_source_page(const builder *job) {
    const wf_link_side side = *job->forward;
    const char *values = job->in->values;
    for (uint32_t p = 0; p < side.pages.count; p++) side.pages.items[p].used = 0;
    EACH_INDEX(index, job->backward) {
        wf_link_list *list = &page_at(job->backward, index)->lists[index % WF_LINK_PAGE];
        weft_entity *sources = page_at(job->backward, index)->cells + list->offset;
        uint32_t kept = 0;
        for (uint32_t i = 0, count = list->count, last = UINT32_MAX; i < count; i++) {
            uint64_t id = sources[i].id;
            wf_link_page *page = page_at(&side, (uint32_t)id);
            uint32_t cell = page->used++;
            page->cells[cell].id = id % WF_LINK_PAGE << 32 | index;
            fetch_after(&page->cells[cell]);
            if (side.size > 0) {
                wf_copy(wf_value_at(&side, page, cell),
                        values ? values + (id >> 32) * side.size : job->link->value.defaults,
                        side.size);
                id = wf_entity_at(job->link->table, (uint32_t)id).id;
            }
            sources[kept].id = id;
            kept += (uint32_t)id != last;
            last = (uint32_t)id;
        }
        list->count = job->sources_in_order ? kept : 0;
    }
}

// `spare` has room for the page's cells. Returns how many repeat an earlier one.
static uint32_t sort_page(const builder *job, const wf_link_page *page, const wf_link_page *spare) {
    const wf_link_side side = *job->forward;
    const wf_table table = *job->link->table;
    uint32_t ends[WF_LINK_PAGE], lasts[WF_LINK_PAGE], repeats = 0;
    wf_cells_move(&side, spare, 0, page, 0, page->used);
    for (uint32_t i = 0; i < WF_LINK_PAGE; i++) ends[i] = page->lists[i].offset;
    memset(lasts, 0xFF, sizeof lasts);
    for (uint32_t i = 0, used = page->used; i < used; i++) {
        uint32_t source = (uint32_t)(spare->cells[i].id >> 32),
                 target = (uint32_t)spare->cells[i].id;
        uint32_t repeated = lasts[source] == target, cell = ends[source] - repeated;
        repeats += repeated;
        lasts[source] = target;
        ends[source] = cell + 1;
        page->cells[cell] = wf_entity_at(&table, target);
        if (side.size > 0)
            wf_copy(wf_value_at(&side, page, cell), wf_value_at(&side, spare, i), side.size);
    }
    for (uint32_t i = 0; i < WF_LINK_PAGE; i++)
        page->lists[i].count = ends[i] - page->lists[i].offset;
    return repeats;
}

static bool sort_pages(const builder *job, bool *any_repeats) {
    const wf_link_side *side = job->forward;
    uint32_t largest = 1;
    for (uint32_t p = 0; p < side->pages.count; p++)
        largest = WF_MAX(largest, side->pages.items[p].used);
    wf_link_page spare = {0};
    bool allocated = wf_page_allocate(job->world, side, &spare, largest);
    for (uint32_t p = 0; allocated && p < side->pages.count; p++) {
        const wf_link_page *page = &side->pages.items[p];
        uint32_t repeats = page->cells ? sort_page(job, page, &spare) : 0;
        job->link->count += page->used - repeats;
        *any_repeats |= repeats > 0;
    }
    wf_page_free(job->world, side, &spare);
    return allocated;
}

static weft_status build_to_many(builder *job) {
    const wf_new_links *in = job->in;
    wf_link *link = job->link;
    bool repeats = false;
    WF_TRY(count_pairs(job));
    group_by_target(job);
    group_by_source_page(job);
    if (!sort_pages(job, &repeats)) return WEFT_ERROR_MEMORY;
    if (repeats) clear_gaps(job->forward);
    if (link->symmetric) {
        wf_side_clear(job->world, job->backward);
        if (repeats) wf_side_shrink(job->world, job->forward);
    } else {
        if (!job->sources_in_order) fill_backward(job);
        if (repeats) clear_gaps(job->backward);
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
    size_t old = (size_t)link->count, total = old + links->count, size = link->value.type.size;
    uint64_t bytes = (uint64_t)total * (2 * sizeof(weft_entity) + size);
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
