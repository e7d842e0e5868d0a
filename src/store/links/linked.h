// Whether an entity has links at all, which is what the quick ways to destroy it need to know.
#ifndef WF_STORE_LINKS_LINKED_H
#define WF_STORE_LINKS_LINKED_H

#include "store/links/link.h"

/// On either side, of any kind. An untidy list may count when it is empty, and a dead entity may
/// get the answer for the one that now has its index.
WF_INLINE bool wf_is_linked(const weft_world *world, weft_entity entity) {
    WF_EACH_LINK(link, world) {
        if (wf_list_has_any(&link->sides[WEFT_TO_TARGETS], (uint32_t)entity.id) ||
            wf_list_has_any(&link->sides[WEFT_TO_SOURCES], (uint32_t)entity.id))
            return true;
    }
    return false;
}

#endif
