// A system's unread messages for one run, as one list or as the inboxes of its rows.
#include "query/run.h"

void wf_delivery_begin(wf_term *term) {
    wf_delivery *delivery = &term->delivery;
    delivery->messages = wf_channel_unread(term->channel, &term->reader);
    delivery->end = term->channel->delivered;
    delivery->inboxes = NULL;
}

static bool copy_messages(const weft_world *world, wf_term *term) {
    weft_messages *unread = &term->delivery.messages;
    wf_queue *copy = &term->delivery.copy;
    if (!wf_queue_reserve(world, term->channel, copy, unread->count, false)) return false;
    unread->data =
        memcpy(copy->payloads.data, unread->data, (size_t)unread->count * term->channel->type.size);
    unread->targets =
        memcpy(copy->targets.items, unread->targets, unread->count * sizeof(weft_entity));
    return true;
}

bool wf_delivery_complete(weft_world *world, const wf_query *query, wf_term *term, bool exclusive) {
    wf_delivery *delivery = &term->delivery;
    if (delivery->messages.count == 0) return true;
    if (!term->traits->by_recipient) return !exclusive || copy_messages(world, term);
    assert(!exclusive);
    if (wf_query_batches(query) == 0) return true;
    delivery->inboxes = wf_inboxes_get(world, term->channel, delivery->messages.count);
    return delivery->inboxes != NULL;
}

void wf_delivery_sort_ahead(weft_world *world, const wf_term *term) {
    uint32_t count = wf_channel_unread(term->channel, &term->reader).count;
    // If memory runs out, the system tries again in its turn, and reports it.
    if (count > 0 && wf_inbox_readers_at(term->channel, term->reader.cursor) > 1)
        (void)wf_inboxes_get(world, term->channel, count);
}

void wf_delivery_pass_over(wf_term *term) {
    if (term->flags & WEFT_TERM_NO_BACKLOG) term->reader.cursor = term->channel->delivered;
}

void wf_delivery_free(const weft_world *world, wf_delivery *delivery) {
    wf_queue_free(world, &delivery->copy);
}

bool wf_delivery_reaches(const wf_delivery *delivery, const wf_chunk *chunk) {
    wf_inbox_cursor cursor = wf_inbox_cursor_start(0);
    return wf_inboxes_skip(delivery->inboxes, wf_location(chunk, 0), WEFT_CHUNK_ROWS, &cursor) <
           WEFT_CHUNK_ROWS;
}
