// Sharing sorted inboxes among readers, and finding rows in them.
#include "message/inbox.h"

#include "core/probe.h"

// The caller holds the channel's mutex.
static wf_inboxes *sort_last(weft_world *world, wf_channel *channel, uint32_t count) {
    wf_region region = {0};
    wf_zone zone;
    wf_zone_begin(world, &zone, WF_IN_INBOXES, channel);
    weft_messages messages = wf_channel_unread(channel, &(wf_reader){channel->delivered - count});
    wf_inboxes *inboxes = wf_inboxes_sort(world, &channel->type, messages, &region);
    wf_zone_end_counting(world, &zone, count);
    if (!inboxes) {
        wf_region_release(&world->bus->pool, &region);
        return NULL;
    }
    inboxes->count = count;
    inboxes->end = channel->delivered;
    inboxes->layout_version = world->layout_version;
    inboxes->region = region;
    inboxes->next = channel->inboxes;
    channel->inboxes = inboxes;
    channel->sorts++;
    if (!inboxes->next) {
        wf_mutex_lock(&world->mutex);
        channel->next_sorted = world->bus->sorted;
        world->bus->sorted = channel;
        wf_mutex_unlock(&world->mutex);
    }
    return inboxes;
}

static bool is_current(const weft_world *world, const wf_channel *channel,
                       const wf_inboxes *inboxes) {
    return inboxes->end == channel->delivered && inboxes->layout_version == world->layout_version;
}

const wf_inboxes *wf_inboxes_get(weft_world *world, wf_channel *channel, uint32_t count) {
    assert(world->lock == WF_PARALLEL && count > 0 && count <= channel->log.targets.count);
    // A system's thread runs nothing unrelated while it waits for a loop, so the thread that sorts
    // cannot come here again with the mutex held.
    wf_mutex_lock(&channel->sorting);
    wf_inboxes *inboxes = channel->inboxes;
    while (inboxes && !(inboxes->count == count && is_current(world, channel, inboxes)))
        inboxes = inboxes->next;
    if (!inboxes) inboxes = sort_last(world, channel, count);
    wf_mutex_unlock(&channel->sorting);
    return inboxes;
}

uint32_t wf_inbox_readers_at(const wf_channel *channel, uint64_t cursor) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < channel->readers.count; i++) {
        const wf_reader *reader = channel->readers.items[i];
        count += reader->active && reader->by_recipient && reader->cursor == cursor;
    }
    return count;
}

static void release_channel(weft_world *world, wf_channel *channel, bool all) {
    for (wf_inboxes **link = &channel->inboxes; *link;) {
        wf_inboxes *inboxes = *link;
        if (!all && is_current(world, channel, inboxes) &&
            wf_inbox_readers_at(channel, inboxes->end - inboxes->count) > 0) {
            link = &inboxes->next;
            continue;
        }
        wf_region region = inboxes->region;
        *link = inboxes->next;
        wf_region_release(&world->bus->pool, &region);
    }
}

void wf_inboxes_release(weft_world *world, bool all) {
    assert(world->lock == WF_OPEN);
    for (wf_channel **link = &world->bus->sorted; *link;) {
        wf_channel *channel = *link;
        release_channel(world, channel, all);
        if (channel->inboxes)
            link = &channel->next_sorted;
        else
            *link = channel->next_sorted;
    }
}

// The index of the bucket's first recipient at `location` or beyond.
static uint32_t search(const wf_inbox_bucket *bucket, uint32_t location) {
    uint32_t low = 0, high = bucket->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (bucket->recipients[middle].location < location)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void wf_inbox_seek(const wf_inboxes *inboxes, uint32_t location, wf_inbox_cursor *cursor) {
    *cursor = (wf_inbox_cursor){location, UINT32_MAX, .size = cursor->size};
    if (!inboxes) return;
    if (location < inboxes->base) {
        cursor->stop = inboxes->base - 1;
        return;
    }
    uint64_t index = (uint64_t)(location - inboxes->base) >> inboxes->shift;
    if (index >= inboxes->bucket_count) return;
    const wf_inbox_bucket *bucket = &inboxes->buckets[index];
    cursor->stop = cursor->last = inboxes->base + ((index + 1) << inboxes->shift) - 1;
    uint32_t at = search(bucket, location);
    if (at == bucket->count) return;
    cursor->stop = bucket->recipients[at].location;
    cursor->next = bucket->recipients + at;
    cursor->end = bucket->recipients + bucket->count;
    cursor->payloads = bucket->payloads;
    cursor->first = at > 0 ? bucket->recipients[at - 1].end : 0;
}

uint32_t wf_inboxes_skip(const wf_inboxes *inboxes, uint32_t location, uint32_t rows,
                         wf_inbox_cursor *cursor) {
    for (uint64_t at = location; at - location < rows; at = cursor->stop + 1) {
        // A caller that only skips has not read the row before, so the cursor is still on it.
        if (cursor->from <= cursor->stop && at == cursor->stop + 1)
            (void)wf_inbox_read(cursor, (uint32_t)cursor->stop);
        if (!wf_inbox_cursor_covers(cursor, (uint32_t)at))
            wf_inbox_seek(inboxes, (uint32_t)at, cursor);
        if (cursor->next != cursor->end) return (uint32_t)WF_MIN(cursor->stop - location, rows);
    }
    return rows;
}
