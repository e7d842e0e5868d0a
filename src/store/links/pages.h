// Moving the cells of the pages of links.
#ifndef WF_STORE_LINKS_PAGES_H
#define WF_STORE_LINKS_PAGES_H

#include "store/links/lists.h"

/// Moves cells with their values, within a page or between two. The ranges may overlap.
WF_INLINE void wf_cells_move(const wf_link_side *side, const wf_link_page *to, size_t to_cell,
                             const wf_link_page *from, size_t from_cell, size_t count) {
    memmove(to->cells + to_cell, from->cells + from_cell, count * sizeof(weft_entity));
    if (side->size > 0)
        memmove(wf_value_at(side, to, to_cell), wf_value_at(side, from, from_cell),
                count * side->size);
}

/// wf_page_allocate for every page of a new side, with the page's `used` as its capacity.
bool wf_pages_allocate(const weft_world *world, wf_link_side *side);

/// Moves a list to where it has room to grow. On failure nothing has changed.
bool wf_list_relocate(const weft_world *world, const wf_link_side *side, wf_link_page *page,
                      wf_link_list *list);

#endif
