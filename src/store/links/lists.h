// One direction of one kind of link: for each entity index, a sorted list of entities.
//
// Indices are cut into pages, which are what snapshots copy and hashes remember. A page's lists lie
// in one block of cells, with a value for each cell after them. A zero cell is free, and a list may
// grow into the one that follows it. Otherwise it moves to `used`, and when the block is full the
// page is packed into a new one. With one target for each source, cell i is the list of index i.
//
//   lists   [ 0: at 0, 2 ][ 1: at 5, 1 ][ 2: at 3, 1 ] ...
//   cells   [ a  b  0 ][ d  0 ][ c  0  0 ][ 0  0  0 ... ]
//                                         '- used
//
// A change that would move many cells leaves the list *untidy* instead. A removed cell stays,
// marked gone. An added one goes to a short sorted part at the end, marked late. That mark is the
// top bit of the sort key, so an untidy list is still sorted. It must be tidied before it is read.
//
//   [ a  b(gone)  e  f ... z ][ c(late)  d(late) ]   ->   [ a  c  d  e  f ... z ]
#ifndef WF_STORE_LINKS_LISTS_H
#define WF_STORE_LINKS_LISTS_H

#include "core/world.h"

#include <weft/link.h>

enum {
    WF_LINK_PAGE = 256,
    WF_MOST_LATE = 1024, // cells. Tidying moves the whole list, so its cost is shared among these.
    WF_MOST_PAGE_CELLS = INT32_MAX - 1,
};

#define WF_UNTIDY (1U << 31)

typedef struct wf_link_list {
    uint32_t offset; // with WF_UNTIDY
    uint32_t count;  // of cells
} wf_link_list;

/// Zeroed is empty.
typedef struct wf_link_page {
    wf_link_list *lists; // NULL if the side is single
    weft_entity *cells;
    uint64_t stamp; // names its content; zero if it has been written since it was last named
    uint32_t used, capacity; // in cells; the capacity is even, which aligns the values
    uint32_t next_untidy;    // one more than the index of that page
    bool untidy;
    uint64_t hashed_stamp, hash;
    struct wf_cell_block *block; // that holds its cells with those of other pages, or NULL
} wf_link_page;

typedef struct wf_link_side {
    WF_VEC(wf_link_page) pages; // zeroed past the count
    uint32_t lists_size;        // bytes for each page; zero if the side is single
    uint32_t size;              // of a value
    uint32_t first_untidy;      // as `next_untidy`
    char *late_values;          // room for WF_MOST_LATE of them, which the kind owns
} wf_link_side;

WF_INLINE bool wf_side_is_single(const wf_link_side *side) {
    return side->lists_size == 0;
}

WF_INLINE size_t wf_cells_size(const wf_link_side *side, uint32_t capacity) {
    return capacity * (sizeof(weft_entity) + side->size);
}

/// NULL if it has no cells.
WF_INLINE wf_link_page *wf_page_of(const wf_link_side *side, uint32_t index) {
    if (WF_UNLIKELY(index / WF_LINK_PAGE >= side->pages.count)) return NULL;
    wf_link_page *page = &side->pages.items[index / WF_LINK_PAGE];
    return page->cells ? page : NULL;
}

WF_INLINE char *wf_value_at(const wf_link_side *side, const wf_link_page *page, size_t cell) {
    return (char *)(page->cells + page->capacity) + cell * side->size;
}

/// The list must be tidy.
WF_INLINE weft_links wf_list_read(const wf_link_side *side, uint32_t index) {
    const wf_link_page *page = wf_page_of(side, index);
    if (!page) return (weft_links){0};
    wf_link_list list = {index % WF_LINK_PAGE, 0};
    if (wf_side_is_single(side))
        list.count = page->cells[list.offset].id != 0;
    else
        list = page->lists[list.offset];
    assert(!(list.offset & WF_UNTIDY));
    return (weft_links){page->cells + list.offset,
                        side->size ? wf_value_at(side, page, list.offset) : NULL, list.count};
}

/// Asks for the ends and the middle of a list, which for a short one is all of it. Not for a single
/// side.
WF_INLINE void wf_list_prefetch(const wf_link_side *side, uint32_t index) {
    const wf_link_page *page = wf_page_of(side, index);
    if (!page) return;
    wf_link_list list = page->lists[index % WF_LINK_PAGE];
    const weft_entity *cells = page->cells + (list.offset & ~WF_UNTIDY);
    __builtin_prefetch(cells, 1);
    __builtin_prefetch(cells + list.count / 2, 1);
    __builtin_prefetch(cells + list.count, 1);
}

/// An untidy list may count as having some when it has none.
WF_INLINE bool wf_list_has_any(const wf_link_side *side, uint32_t index) {
    const wf_link_page *page = wf_page_of(side, index);
    if (!page) return false;
    index %= WF_LINK_PAGE;
    return wf_side_is_single(side) ? page->cells[index].id != 0 : page->lists[index].count != 0;
}

/// Makes sure that there are entries for `count` pages.
bool wf_side_cover(const weft_world *world, wf_link_side *side, uint32_t count);
/// Gives a page, which has none, cells that are not initialised, and lists unless it has those.
bool wf_page_allocate(const weft_world *world, const wf_link_side *side, wf_link_page *page,
                      size_t capacity);
void wf_page_free(const weft_world *world, const wf_link_side *side, wf_link_page *page);

/// The page of an index, with cells. NULL on failure.
wf_link_page *wf_page_create(const weft_world *world, wf_link_side *side, uint32_t index);
WF_INLINE wf_link_page *wf_page_open(const weft_world *world, wf_link_side *side, uint32_t index) {
    wf_link_page *page = wf_page_of(side, index);
    return WF_LIKELY(page) ? page : wf_page_create(world, side, index);
}

typedef enum wf_insertion { WF_NOT_INSERTED, WF_INSERTED, WF_WAS_THERE } wf_insertion;

/// The list need not be tidy.
bool wf_list_holds(const wf_link_side *side, uint32_t index, weft_entity entity);

// These three are not for a single side.

/// The value of a new cell is the caller's to write, with wf_list_edit.
wf_insertion wf_list_insert(const weft_world *world, wf_link_side *side, uint32_t index,
                            weft_entity entity);
/// The value of an entity that is in the list, for writing.
void *wf_list_edit(wf_link_side *side, uint32_t index, weft_entity entity);
/// False if it is not there. `value` is NULL, or gets a copy. It needs no memory.
bool wf_list_remove(wf_link_side *side, uint32_t index, weft_entity entity, void *value);

// These two change nothing observable, and need no memory.
void wf_list_tidy(const wf_link_side *side, uint32_t index);
void wf_side_tidy(wf_link_side *side);

size_t wf_side_bytes(const wf_link_side *side);
/// Gives up the free cells, if memory allows.
void wf_side_shrink(const weft_world *world, wf_link_side *side);
/// Leaves it empty.
void wf_side_clear(const weft_world *world, wf_link_side *side);

#endif
