// Delivering messages one at a time, and the rules for all: capacity, budget, steps and listeners.
#include "message/deliver.h"

#include "message/inbox.h"

// The first of the active readers that are furthest behind. NULL if none has anything to read.
static const wf_reader *slowest_reader(const wf_channel *channel, bool views_too) {
    const wf_reader *slowest = NULL;
    for (uint32_t i = 0; i < channel->readers.count; i++) {
        const wf_reader *reader = channel->readers.items[i];
        if (reader->active && (views_too || !reader->view) &&
            reader->cursor < (slowest ? slowest->cursor : channel->delivered))
            slowest = reader;
    }
    return slowest;
}

static uint32_t kept_for(const wf_channel *channel, bool views_too) {
    const wf_reader *slowest = slowest_reader(channel, views_too);
    return slowest
               ? (uint32_t)WF_MIN(channel->delivered - slowest->cursor, channel->log.targets.count)
               : 0;
}

uint32_t wf_channel_kept(const wf_channel *channel) {
    return kept_for(channel, false);
}

static void keep_last(wf_channel *channel, size_t kept) {
    wf_queue *log = &channel->log;
    assert(channel->copies.count == 0);
    size_t gone = log->targets.count - kept;
    if (gone == 0) return;
    size_t size = channel->type.size;
    memmove(log->payloads.data, log->payloads.data + gone * size, kept * size);
    memmove(log->targets.items, log->targets.items + gone, kept * sizeof(weft_entity));
    log->targets.count = (uint32_t)kept;
}

void wf_channel_trim(wf_channel *channel) {
    if (channel->log.targets.count > 0) keep_last(channel, kept_for(channel, true));
}

weft_messages wf_channel_unread(const wf_channel *channel, const wf_reader *reader) {
    const wf_queue *log = &channel->log;
    assert(channel->copies.count == 0);
    uint64_t behind = channel->delivered - WF_MIN(reader->cursor, channel->delivered);
    uint32_t count = (uint32_t)WF_MIN(behind, log->targets.count);
    size_t first = log->targets.count - count;
    if (count == 0) return (weft_messages){0};
    return (weft_messages){log->payloads.data + first * channel->type.size,
                           log->targets.items + first, count};
}

uint32_t wf_channel_make_room(const weft_world *world, wf_channel *channel) {
    if (wf_channel_kept(channel) < channel->log.targets.count) {
        wf_channel_finish_copies(world, channel);
        wf_channel_trim(channel);
        if (wf_channel_room(channel) == 0) keep_last(channel, wf_channel_kept(channel));
    }
    return wf_channel_room(channel);
}

weft_status wf_channel_overflow(const weft_world *world, wf_channel *channel, bool at_once) {
    channel->dropped++;
    if (world->stepping && !at_once) {
        if (channel->overflowed) return WEFT_ERROR_LIMIT;
        channel->overflowed = true;
    }
    uint32_t unread = wf_channel_kept(channel);
    if (unread == 0)
        return wf_fail(world, WEFT_ERROR_LIMIT,
                       "channel \"%s\" is full at %u messages, and drops the rest: all of them "
                       "wait for their step or for budget, so raise its capacity",
                       channel->type.name, channel->capacity);
    return wf_fail(world, WEFT_ERROR_LIMIT,
                   "channel \"%s\" is full at %u messages, and drops the rest: system \"%s\" has "
                   "yet to read %u of them. Raise the capacity, run that system more often, or "
                   "mark its term with WEFT_NO_BACKLOG",
                   channel->type.name, channel->capacity, slowest_reader(channel, false)->system,
                   unread);
}

weft_status wf_channel_no_memory(const weft_world *world, const wf_channel *channel) {
    return wf_fail(world, WEFT_ERROR_MEMORY, "out of memory for a message on channel \"%s\"",
                   channel->type.name);
}

static weft_status append_to_log(const weft_world *world, wf_channel *channel, wf_slice messages) {
    wf_queue *log = &channel->log;
    size_t size = channel->type.size, first = log->targets.count;
    if (!wf_queue_reserve(world, channel, log, log->targets.count + messages.count, false))
        return wf_channel_no_memory(world, channel);
    wf_copy(log->payloads.data + first * size, messages.payloads, messages.count * size);
    wf_copy(log->targets.items + first, messages.targets, messages.count * sizeof(weft_entity));
    log->targets.count += messages.count;
    channel->delivered += messages.count;
    return WEFT_OK;
}

static weft_status deliver(weft_world *world, wf_message message) {
    WF_TRY(append_to_log(world, message.channel,
                         (wf_slice){(char *)message.data, &message.target, NULL, 1}));
    if (wf_channel_has_listeners(world->bus, message.channel)) wf_listeners_call(world, &message);
    return WEFT_OK;
}

static weft_status deliver_or_hold(weft_world *world, wf_message message) {
    wf_channel *channel = message.channel;
    if (message.step <= world->clock.step && wf_channel_budget_left(channel) > 0) {
        WF_TRY(deliver(world, message));
        wf_channel_spend(channel, 1);
        return WEFT_OK;
    }
    wf_slice one = {(char *)message.data, &message.target, &message.step, 1};
    if (wf_waiting_add(world, &channel->type, &channel->waiting, one)) return WEFT_OK;
    return wf_channel_no_memory(world, channel);
}

weft_status wf_bus_accept(weft_world *world, const wf_message *message, bool at_once) {
    wf_channel *channel = message->channel;
    assert(world->lock == WF_OPEN);
    if (WF_UNLIKELY(wf_channel_room(channel) == 0) && wf_channel_make_room(world, channel) == 0)
        return wf_channel_overflow(world, channel, at_once);
    if (at_once) return deliver(world, *message);
    weft_status status = deliver_or_hold(world, *message);
    channel->dropped += status != WEFT_OK; // its poster has long been told that it was taken
    return status;
}

typedef struct due_delivery {
    weft_world *world;
    wf_channel *channel;
} due_delivery;

// A wf_due_fn. If memory runs out the rest wait on, so that their order holds.
static uint32_t deliver_due(wf_slice due, void *user) {
    weft_world *world = ((due_delivery *)user)->world;
    wf_channel *channel = ((due_delivery *)user)->channel;
    uint32_t taken = 0;
    due.count = WF_MIN(due.count, wf_channel_budget_left(channel));
    if (wf_channel_has_listeners(world->bus, channel)) {
        while (taken < due.count && deliver(world, wf_message_at(channel, due, taken)) == WEFT_OK)
            taken++;
    } else if (due.count > 0 && append_to_log(world, channel, due) == WEFT_OK) {
        taken = due.count;
    }
    wf_channel_spend(channel, taken);
    return taken;
}

void wf_bus_begin_step(weft_world *world) {
    const wf_bus *bus = world->bus;
    // Listeners see channels in the order of their names, which a load cannot change.
    for (uint32_t i = 0; i < bus->channels.count; i++) {
        wf_channel *channel = bus->by_name.items[i];
        channel->spent = 0;
        if (wf_waiting_next_step(&channel->waiting) > world->clock.step) continue;
        wf_zone zone;
        wf_zone_begin(world, &zone, WF_IN_POSTS, channel);
        wf_waiting_take_due(&channel->type, &channel->waiting, world->clock.step, deliver_due,
                            &(due_delivery){world, channel});
        wf_zone_end(world, &zone);
    }
}

void wf_bus_end_step(weft_world *world) {
    if (world->bus->sorted) wf_inboxes_release(world, true);
    for (uint32_t i = 0; i < world->bus->channels.count; i++) {
        wf_channel *channel = world->bus->channels.items[i];
        channel->overflowed = false;
        wf_channel_trim(channel);
    }
}
