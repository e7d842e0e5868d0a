// Finding, adding and removing the entities of one list of links.
#include "store/links/pages.h"

// Moving this many cells takes about as long as a search of a long list.
enum { MOST_MOVED = 256, FEW_MOVED = 16 };

// The marks lie in the bits of an index that no entity reaches.
static const uint64_t LATE = 1U << 30, GONE = 1U << 31;
_Static_assert(WEFT_MAX_ENTITIES <= 1 << 30, "the marks need two bits");

WF_INLINE uint64_t key_of(uint64_t id) {
    id &= ~GONE;
    return id << 32 | id >> 32;
}

// The first cell that does not come before `id`. It has no branch on the data, which is random.
WF_INLINE uint32_t place_of(const weft_entity *cells, uint32_t count, uint64_t id) {
    uint64_t key = key_of(id);
    if (count == 0) return 0;
    const weft_entity *low = cells;
    for (uint32_t half; (half = count / 2) > 0; count -= half)
        low = key_of(low[half].id) < key ? low + half : low;
    return (uint32_t)(low - cells) + (key_of(low->id) < key);
}

// `count` if the entity is not there, or is gone.
WF_INLINE uint32_t find(const wf_link_page *page, const wf_link_list *list, uint64_t id) {
    const weft_entity *cells = page->cells + (list->offset & ~WF_UNTIDY);
    uint32_t count = list->count, at = place_of(cells, count, id);
    if (WF_LIKELY(at < count && cells[at].id == id)) return at;
    if (!(list->offset & WF_UNTIDY)) return count;
    at = place_of(cells, count, id | LATE);
    return at < count && cells[at].id == (id | LATE) ? at : count;
}

bool wf_list_holds(const wf_link_side *side, uint32_t index, weft_entity entity) {
    const wf_link_page *page = wf_page_of(side, index);
    if (!page) return false;
    index %= WF_LINK_PAGE;
    if (wf_side_is_single(side)) return page->cells[index].id == entity.id;
    return find(page, &page->lists[index], entity.id) < page->lists[index].count;
}

static void mark_untidy(wf_link_side *side, wf_link_page *page, wf_link_list *list) {
    list->offset |= WF_UNTIDY;
    if (page->untidy) return;
    page->untidy = true;
    page->next_untidy = side->first_untidy;
    side->first_untidy = (uint32_t)(page - side->pages.items) + 1;
}

// Closes up the cells that are gone, and returns how many are left.
static uint32_t drop_gone(const wf_link_side *side, const wf_link_page *page, wf_link_list list) {
    const weft_entity *cells = page->cells + list.offset;
    uint32_t kept = 0;
    for (uint32_t begin = 0, end; begin < list.count; begin = end + 1) {
        for (end = begin; end < list.count && !(cells[end].id & GONE);) end++;
        if (kept < begin)
            wf_cells_move(side, page, list.offset + kept, page, list.offset + begin, end - begin);
        kept += end - begin;
    }
    return kept;
}

static void merge_late(const wf_link_side *side, const wf_link_page *page, wf_link_list list) {
    weft_entity late[WF_MOST_LATE], *cells = page->cells + list.offset;
    uint32_t end = place_of(cells, list.count, LATE), count = list.count - end;
    assert(count <= WF_MOST_LATE);
    memcpy(late, cells + end, count * sizeof *late);
    wf_copy(side->late_values, wf_value_at(side, page, list.offset + end),
            (size_t)count * side->size);
    for (; count > 0; count--) {
        uint64_t id = late[count - 1].id & ~LATE;
        uint32_t at = place_of(cells, end, id), cell = list.offset + at;
        wf_cells_move(side, page, cell + count, page, cell, end - at);
        cells[at + count - 1].id = id;
        wf_copy(wf_value_at(side, page, cell + count - 1),
                side->late_values + (size_t)(count - 1) * side->size, side->size);
        end = at;
    }
}

static void tidy(const wf_link_side *side, const wf_link_page *page, wf_link_list *list) {
    if (!(list->offset & WF_UNTIDY)) return;
    list->offset &= ~WF_UNTIDY;
    uint32_t kept = drop_gone(side, page, *list);
    memset(page->cells + list->offset + kept, 0, (list->count - kept) * sizeof *page->cells);
    list->count = kept;
    merge_late(side, page, *list);
}

void wf_list_tidy(const wf_link_side *side, uint32_t index) {
    const wf_link_page *page = side->first_untidy ? wf_page_of(side, index) : NULL;
    if (page) tidy(side, page, &page->lists[index % WF_LINK_PAGE]);
}

void wf_side_tidy(wf_link_side *side) {
    while (side->first_untidy) {
        wf_link_page *page = &side->pages.items[side->first_untidy - 1];
        for (uint32_t i = 0; i < WF_LINK_PAGE; i++) tidy(side, page, &page->lists[i]);
        page->untidy = false;
        side->first_untidy = page->next_untidy;
    }
}

WF_INLINE bool has_room(const wf_link_page *page, const wf_link_list *list) {
    uint32_t end = (list->offset & ~WF_UNTIDY) + list->count;
    return end < page->capacity && page->cells[end].id == 0;
}

WF_INLINE void put(const wf_link_side *side, wf_link_page *page, wf_link_list *list, uint32_t at,
                   uint64_t id) {
    uint32_t offset = list->offset & ~WF_UNTIDY, moved = list->count++ - at;
    weft_entity *cell = page->cells + offset + at;
    if (moved > FEW_MOVED || side->size > 0) {
        wf_cells_move(side, page, offset + at + 1, page, offset + at, moved);
        cell->id = id;
    } else {
        // Passing each on keeps the compiler from calling memmove.
        for (const weft_entity *last = cell + moved; cell <= last; cell++) {
            uint64_t next = cell->id;
            cell->id = id;
            id = next;
        }
    }
    page->used = WF_MAX(page->used, offset + list->count);
    page->stamp = 0;
}

// For a list that is untidy, long or out of room.
WF_NOINLINE static wf_insertion insert_fully(const weft_world *world, wf_link_side *side,
                                             wf_link_page *page, wf_link_list *list, uint64_t id) {
    uint32_t count = list->count;
    if (find(page, list, id) < count) return WF_WAS_THERE;
    weft_entity *cells = page->cells + (list->offset & ~WF_UNTIDY);
    uint32_t at = place_of(cells, count, id);
    if (at < count && cells[at].id == (id | GONE)) {
        cells[at].id = id;
        page->stamp = 0;
        return WF_INSERTED;
    }
    bool full = !has_room(page, list);
    if (full || (count >= WF_MOST_LATE && cells[count - WF_MOST_LATE].id & LATE)) {
        tidy(side, page, list);
        // A list that tidying gave little room would soon be tidied again.
        if (full && list->count >= count - count / 4 && !wf_list_relocate(world, side, page, list))
            return WF_NOT_INSERTED;
        cells = page->cells + list->offset;
        at = place_of(cells, list->count, id);
    }
    if (list->count - at > MOST_MOVED) {
        id |= LATE;
        at = place_of(cells, list->count, id);
        mark_untidy(side, page, list);
    }
    put(side, page, list, at, id);
    return WF_INSERTED;
}

wf_insertion wf_list_insert(const weft_world *world, wf_link_side *side, uint32_t index,
                            weft_entity entity) {
    assert(!wf_side_is_single(side) && entity.id && !(entity.id & (LATE | GONE)));
    wf_link_page *page = wf_page_open(world, side, index);
    if (WF_UNLIKELY(!page)) return WF_NOT_INSERTED;
    wf_link_list *list = &page->lists[index % WF_LINK_PAGE];
    if (WF_UNLIKELY(list->offset & WF_UNTIDY || !has_room(page, list)))
        return insert_fully(world, side, page, list, entity.id);
    const weft_entity *cells = page->cells + list->offset;
    uint32_t at = place_of(cells, list->count, entity.id);
    if (cells[at].id == entity.id) return WF_WAS_THERE; // the cell after the list is free
    if (WF_UNLIKELY(list->count - at > MOST_MOVED))
        return insert_fully(world, side, page, list, entity.id);
    put(side, page, list, at, entity.id);
    return WF_INSERTED;
}

void *wf_list_edit(wf_link_side *side, uint32_t index, weft_entity entity) {
    wf_link_page *page = &side->pages.items[index / WF_LINK_PAGE];
    const wf_link_list *list = &page->lists[index % WF_LINK_PAGE];
    uint32_t at = find(page, list, entity.id);
    assert(at < list->count);
    page->stamp = 0;
    return wf_value_at(side, page, (list->offset & ~WF_UNTIDY) + at);
}

bool wf_list_remove(wf_link_side *side, uint32_t index, weft_entity entity, void *value) {
    assert(!wf_side_is_single(side) && !(entity.id & (LATE | GONE)));
    wf_link_page *page = wf_page_of(side, index);
    if (WF_UNLIKELY(!page)) return false;
    wf_link_list *list = &page->lists[index % WF_LINK_PAGE];
    uint32_t at = find(page, list, entity.id);
    if (WF_UNLIKELY(at == list->count)) return false;
    uint32_t cell = (list->offset & ~WF_UNTIDY) + at, moved = list->count - at - 1;
    weft_entity *cells = page->cells + cell;
    page->stamp = 0;
    if (value) wf_copy(value, wf_value_at(side, page, cell), side->size);
    if (WF_UNLIKELY(moved > MOST_MOVED) && !(cells->id & LATE)) {
        cells->id |= GONE;
        mark_untidy(side, page, list);
        return true;
    }
    list->count--;
    if (moved > FEW_MOVED || side->size > 0) {
        wf_cells_move(side, page, cell, page, cell + 1, moved);
        cells[moved] = WEFT_NO_ENTITY;
        return true;
    }
    uint64_t id = 0;
    for (uint32_t i = moved + 1; i-- > 0;) {
        uint64_t previous = cells[i].id;
        cells[i].id = id;
        id = previous;
    }
    return true;
}
