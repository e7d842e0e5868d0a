// What the two ways of sorting inboxes share.
#ifndef WF_MESSAGE_INBOX_SORT_H
#define WF_MESSAGE_INBOX_SORT_H

#include "message/inbox.h"
#include "store/table.h"

/// Inboxes with no buckets yet, and room for their payloads and for `*work`, all in one piece.
wf_inboxes *wf_inboxes_create(const weft_world *world, const wf_type *type, size_t payload_bytes,
                              size_t work_bytes, wf_region *region, char **work);

wf_inboxes *wf_inboxes_sort_few(const weft_world *world, const wf_type *type,
                                weft_messages messages, wf_region *region);

#endif
