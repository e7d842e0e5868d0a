// The steps that changes to links and deaths share.
#ifndef WF_STORE_LINKS_CHANGE_H
#define WF_STORE_LINKS_CHANGE_H

#include "store/links/link.h"

/// Takes `other` out of one of `owner`'s lists. False if it is not there. `value` is NULL, or gets
/// a copy.
bool wf_link_cut(wf_link *link, weft_direction direction, weft_entity owner, weft_entity other,
                 void *value);

/// Leaves an event, if an observer wants it. There must be room.
WF_INLINE void wf_link_note(wf_link *link, weft_entity source, weft_entity target,
                            const void *value, bool made) {
    if (WF_LIKELY(!(made ? link->on_link : link->on_unlink))) return;
    size_t size = link->value.type.size;
    wf_copy(link->event_values.data + link->events.count * size, value, size);
    WF_VEC_PUSH(&link->events, (wf_link_event){source, target, made});
}

#endif
