// A channel's unread messages, sorted by the rows that they are sent to.
//
// Readers that have the same messages to see share one sort, for as long as no row moves. The span
// of row locations is cut into buckets of equal width, and each bucket lists the rows that have
// messages. A row's messages lie together, in the order of their delivery.
//
//   buckets      [ locations 0 to 4095 ]            [ 4096 to 8191 ]
//   recipients   {7, end 2}  {1030, end 3}          {4100, end 3}
//   payloads     [a  d]      [b]                    [c  e  f]
#ifndef WF_MESSAGE_INBOX_H
#define WF_MESSAGE_INBOX_H

#include "message/bus.h"

/// A row that has messages. They start where the previous recipient's end in its bucket.
typedef struct wf_recipient {
    uint32_t location, end;
} wf_recipient;

typedef struct wf_inbox_bucket {
    wf_recipient *recipients; // by location
    char *payloads;
    uint32_t count; // of recipients
} wf_inbox_bucket;

struct wf_inboxes {
    wf_inbox_bucket *buckets;
    uint32_t bucket_count;
    uint32_t base, shift; // a location's bucket is (location - base) >> shift; the shift may be 32

    // What was sorted: the last `count` messages when the channel had delivered `end`.
    uint32_t count;
    uint64_t end, layout_version;

    wf_region region; // holds all of this, the struct included
    wf_inboxes *next; // of the channel's
};

/// The inboxes for the channel's last `count` messages, which last until the phase ends. Systems
/// may call this at the same time: one sorts, and the others wait for it. NULL if memory ran out.
const wf_inboxes *wf_inboxes_get(weft_world *world, wf_channel *channel, uint32_t count);

/// How many active readers of inboxes have this cursor. None may be running.
uint32_t wf_inbox_readers_at(const wf_channel *channel, uint64_t cursor);

/// Between phases, gives back the memory of those that no reader can use again, or of all.
void wf_inboxes_release(weft_world *world, bool all);

/// Sorts in `region`, and sets the fields up to `shift`. NULL if memory ran out.
wf_inboxes *wf_inboxes_sort(const weft_world *world, const wf_type *type, weft_messages messages,
                            wf_region *region);

/// A reader's place in some inboxes, which spares it a search while it goes through rows in order.
/// No row from `from` up to `stop` has messages, but for that at `stop` if there is a `next`.
typedef struct wf_inbox_cursor {
    uint64_t from, stop, last; // locations; `last` ends the bucket
    const wf_recipient *next, *end;
    const char *payloads;
    uint32_t size;
    uint32_t first; // where the messages of `next` start
} wf_inbox_cursor;

/// A cursor that covers no row. `size` is that of a payload.
WF_INLINE wf_inbox_cursor wf_inbox_cursor_start(uint32_t size) {
    return (wf_inbox_cursor){.from = 1, .size = size};
}

/// Makes the cursor cover a row. `inboxes` is NULL if all are empty.
void wf_inbox_seek(const wf_inboxes *inboxes, uint32_t location, wf_inbox_cursor *cursor);

WF_INLINE bool wf_inbox_cursor_covers(const wf_inbox_cursor *cursor, uint32_t location) {
    return location >= cursor->from && location <= cursor->stop;
}

/// The messages of a row that the cursor covers.
WF_INLINE weft_span wf_inbox_read(wf_inbox_cursor *cursor, uint32_t location) {
    assert(wf_inbox_cursor_covers(cursor, location));
    const wf_recipient *recipient = cursor->next;
    if (location < cursor->stop || recipient == cursor->end) return (weft_span){0};
    uint32_t first = cursor->first, end = recipient->end;
    cursor->first = end;
    cursor->from = (uint64_t)location + 1;
    cursor->next = ++recipient;
    cursor->stop = recipient < cursor->end ? recipient->location : cursor->last;
    return (weft_span){cursor->payloads + (size_t)first * cursor->size, end - first};
}

/// How many of `rows` rows from `location` on come before the first that has messages.
uint32_t wf_inboxes_skip(const wf_inboxes *inboxes, uint32_t location, uint32_t rows,
                         wf_inbox_cursor *cursor);

#endif
