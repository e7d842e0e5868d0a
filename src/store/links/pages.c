// The memory of the pages of links.
#include "store/links/pages.h"

#include "base/os/pages.h"

enum { FIRST_CELLS = 32, HUGE_PAGE = 2 << 20, BLOCK_SIZE = 8 * HUGE_PAGE };

/// The start of a block whose cells several pages share, so that a build gets huge pages from the
/// system. A page leaves it when it is packed, and the last to leave frees it.
typedef struct wf_cell_block {
    _Alignas(WF_LINE) size_t size;
    uint32_t pages;
    bool has_gaps;
} wf_cell_block;

bool wf_side_cover(const weft_world *world, wf_link_side *side, uint32_t count) {
    if (!WF_VEC_RESERVE(&world->allocator, &side->pages, count)) return false;
    side->pages.count = WF_MAX(side->pages.count, count);
    return true;
}

static uint64_t size_for(const wf_link_side *side, const wf_link_page *page) {
    uint64_t size = wf_round_up_64(page->used, 2) * wf_cells_size(side, 1);
    return wf_round_up_64(size, WEFT_MAX_LINK_ALIGN);
}

// False if `cells` is NULL.
static bool give_cells(wf_link_page *page, void *cells, wf_cell_block *block) {
    if (!cells) return false;
    page->capacity = (uint32_t)wf_round_up(page->used, 2);
    page->cells = cells;
    page->block = block;
    page->cells[page->capacity - 1] = WEFT_NO_ENTITY;
    return true;
}

bool wf_page_allocate(const weft_world *world, const wf_link_side *side, wf_link_page *page,
                      size_t capacity) {
    assert(!page->cells && capacity > 0);
    if (capacity > WF_MOST_PAGE_CELLS) return false;
    if (!page->lists && !wf_side_is_single(side)) {
        page->lists = wf_alloc(&world->allocator, side->lists_size);
        if (!page->lists) return false;
    }
    page->used = (uint32_t)capacity;
    return give_cells(
        page, wf_alloc_aligned(&world->allocator, size_for(side, page), WEFT_MAX_LINK_ALIGN), NULL);
}

static bool allocate_together(const weft_world *world, const wf_link_side *side, wf_link_page *page,
                              const wf_link_page *end, uint64_t size) {
    wf_cell_block *block = wf_alloc_aligned(&world->allocator, size, HUGE_PAGE);
    if (!block) return false;
    wf_pages_prefer_huge(block, (size_t)size);
    *block = (wf_cell_block){(size_t)size};
    for (char *cells = (char *)(block + 1); page < end; cells += size_for(side, page++))
        block->pages += page->used > 0 && give_cells(page, cells, block);
    return true;
}

bool wf_pages_allocate(const weft_world *world, wf_link_side *side) {
    wf_link_page *pages = side->pages.items;
    for (uint32_t first = 0, end = 0; first < side->pages.count; first = end) {
        uint64_t size = sizeof(wf_cell_block);
        while (end < side->pages.count && size < BLOCK_SIZE) size += size_for(side, &pages[end++]);
        if (size >= HUGE_PAGE && !allocate_together(world, side, pages + first, pages + end, size))
            return false;
        for (uint32_t i = first; size < HUGE_PAGE && i < end; i++)
            if (pages[i].used > 0 && !wf_page_allocate(world, side, &pages[i], pages[i].used))
                return false;
    }
    return true;
}

static void free_cells(const weft_world *world, const wf_link_side *side,
                       const wf_link_page *page) {
    wf_cell_block *block = page->block;
    if (!block)
        wf_free_aligned(&world->allocator, page->cells,
                        wf_round_up(wf_cells_size(side, page->capacity), WEFT_MAX_LINK_ALIGN),
                        WEFT_MAX_LINK_ALIGN);
    else if (--block->pages == 0)
        wf_free_aligned(&world->allocator, block, block->size, HUGE_PAGE);
    else
        block->has_gaps = true;
}

void wf_page_free(const weft_world *world, const wf_link_side *side, wf_link_page *page) {
    free_cells(world, side, page);
    wf_free(&world->allocator, page->lists, side->lists_size);
    *page = (wf_link_page){0};
}

wf_link_page *wf_page_create(const weft_world *world, wf_link_side *side, uint32_t index) {
    if (!wf_side_cover(world, side, index / WF_LINK_PAGE + 1)) return NULL;
    wf_link_page *page = &side->pages.items[index / WF_LINK_PAGE];
    if (!wf_page_allocate(world, side, page,
                          wf_side_is_single(side) ? WF_LINK_PAGE : FIRST_CELLS)) {
        wf_page_free(world, side, page);
        return NULL;
    }
    memset(page->cells, 0, page->capacity * sizeof *page->cells);
    if (!wf_side_is_single(side)) page->used = 0;
    return page;
}

static size_t room_to_grow(uint32_t count) {
    return (size_t)count + count / 2 + 2;
}

// The cells that a list gets when its page is packed. With no `growing` list, none is left free.
static size_t room_for(const wf_link_list *list, const wf_link_list *growing) {
    if (growing && list == growing) return room_to_grow(list->count);
    return growing && list->count > 0 ? (size_t)list->count + list->count / 4 + 1 : list->count;
}

static size_t room_for_all(const wf_link_page *page, const wf_link_list *growing) {
    size_t cells = 0;
    for (uint32_t i = 0; i < WF_LINK_PAGE; i++) cells += room_for(&page->lists[i], growing);
    return cells;
}

static bool pack(const weft_world *world, const wf_link_side *side, wf_link_page *page,
                 const wf_link_list *growing) {
    wf_link_page packed = *page;
    packed.cells = NULL;
    size_t cells = room_for_all(page, growing);
    if (!wf_page_allocate(world, side, &packed, growing ? cells + cells / 3 + FIRST_CELLS : cells))
        return false;
    memset(packed.cells, 0, packed.capacity * sizeof *packed.cells);
    packed.used = 0;
    for (wf_link_list *list = page->lists; list < page->lists + WF_LINK_PAGE; list++) {
        if (list->count > 0)
            wf_cells_move(side, &packed, packed.used, page, list->offset & ~WF_UNTIDY, list->count);
        list->offset = packed.used | (list->offset & WF_UNTIDY);
        packed.used += (uint32_t)room_for(list, growing);
    }
    free_cells(world, side, page);
    *page = packed;
    return true;
}

bool wf_list_relocate(const weft_world *world, const wf_link_side *side, wf_link_page *page,
                      wf_link_list *list) {
    assert(!(list->offset & WF_UNTIDY));
    size_t room = room_to_grow(list->count);
    if (room > page->capacity - page->used) return pack(world, side, page, list);
    if (list->count > 0) {
        wf_cells_move(side, page, page->used, page, list->offset, list->count);
        memset(page->cells + list->offset, 0, list->count * sizeof *page->cells);
    }
    list->offset = page->used;
    page->used += (uint32_t)room;
    return true;
}

size_t wf_side_bytes(const wf_link_side *side) {
    size_t bytes = side->pages.capacity * sizeof(wf_link_page);
    for (uint32_t i = 0; i < side->pages.count; i++) {
        const wf_link_page *page = &side->pages.items[i];
        if (page->cells)
            bytes += side->lists_size + (page->block ? page->block->size / page->block->pages
                                                     : wf_cells_size(side, page->capacity));
    }
    return bytes;
}

static size_t cells_in_use(const wf_link_side *side, const wf_link_page *page) {
    if (!wf_side_is_single(side)) return room_for_all(page, NULL);
    for (uint32_t i = 0; i < WF_LINK_PAGE; i++)
        if (page->cells[i].id) return WF_LINK_PAGE;
    return 0;
}

// A packed page keeps its stamp, which names its lists and not where they lie.
void wf_side_shrink(const weft_world *world, wf_link_side *side) {
    wf_side_tidy(side);
    uint32_t count = 0;
    for (uint32_t i = 0; i < side->pages.count; i++) {
        wf_link_page *page = &side->pages.items[i];
        size_t cells = page->cells ? cells_in_use(side, page) : 0;
        if (cells == 0)
            wf_page_free(world, side, page);
        else if (cells + 1 < page->capacity || (page->block && page->block->has_gaps))
            (void)pack(world, side, page, NULL);
        if (cells > 0) count = i + 1;
    }
    side->pages.count = count;
    if (count == 0) WF_VEC_FREE(&world->allocator, &side->pages);
}

void wf_side_clear(const weft_world *world, wf_link_side *side) {
    for (uint32_t i = 0; i < side->pages.count; i++)
        wf_page_free(world, side, &side->pages.items[i]);
    WF_VEC_FREE(&world->allocator, &side->pages);
    side->first_untidy = 0;
}
