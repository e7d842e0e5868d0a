// What the two ways of sorting inboxes share.
#ifndef WF_MESSAGE_INBOX_SORT_H
#define WF_MESSAGE_INBOX_SORT_H

#include "message/inbox.h"
#include "store/table.h"

/// As wf_inboxes_sort, with one bucket.
wf_inboxes *wf_inboxes_sort_few(const weft_world *world, const wf_type *type,
                                weft_messages messages, wf_region *region);

#endif
