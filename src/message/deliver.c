// Delivering messages: bounds, budgets, later steps and listeners.
#include "message/bus.h"

bool wf_queue_reserve(const weft_world *world, const wf_channel *channel, wf_queue *queue,
                      uint32_t count, bool with_steps) {
    size_t size = channel->type.size;
    return wf_bytes_reserve(&world->allocator, &queue->payloads, count * size, channel->type.align,
                            queue->targets.count * size) &&
           WF_VEC_RESERVE(&world->allocator, &queue->targets, count) &&
           (!with_steps || WF_VEC_RESERVE(&world->allocator, &queue->steps, count));
}

void wf_queue_free(const weft_world *world, wf_queue *queue) {
    wf_bytes_free(&world->allocator, &queue->payloads);
    WF_VEC_FREE(&world->allocator, &queue->targets);
    WF_VEC_FREE(&world->allocator, &queue->steps);
}

static void queue_push(wf_queue *queue, const wf_message *message) {
    size_t size = message->channel->type.size;
    wf_copy(queue->payloads.data + queue->targets.count * size, message->data, size);
    WF_VEC_PUSH(&queue->targets, message->target);
}

uint32_t wf_channel_kept(const wf_channel *channel) {
    uint64_t slowest = channel->delivered;
    for (uint32_t i = 0; i < channel->readers.count; i++)
        if (channel->readers.items[i]->active)
            slowest = WF_MIN(slowest, channel->readers.items[i]->cursor);
    return (uint32_t)WF_MIN(channel->delivered - slowest, channel->log.targets.count);
}

void wf_channel_trim(wf_channel *channel) {
    wf_queue *log = &channel->log;
    if (log->targets.count == 0) return;
    size_t kept = wf_channel_kept(channel), gone = log->targets.count - kept;
    if (gone == 0) return;
    size_t size = channel->type.size;
    memmove(log->payloads.data, log->payloads.data + gone * size, kept * size);
    memmove(log->targets.items, log->targets.items + gone, kept * sizeof(weft_entity));
    log->targets.count = (uint32_t)kept;
}

weft_messages wf_channel_unread(const wf_channel *channel, const wf_reader *reader) {
    const wf_queue *log = &channel->log;
    uint64_t behind = channel->delivered - WF_MIN(reader->cursor, channel->delivered);
    uint32_t count = (uint32_t)WF_MIN(behind, log->targets.count);
    size_t first = log->targets.count - count;
    if (count == 0) return (weft_messages){0};
    return (weft_messages){log->payloads.data + first * channel->type.size,
                           log->targets.items + first, count};
}

static void tell_listeners(weft_world *world, const wf_message *message) {
    const wf_registry *listeners = &world->bus->listeners;
    weft_message told = {wf_channel_handle(world, message->channel), message->data,
                         message->channel->type.size, message->target, message->step};
    wf_callback callback;
    wf_callback_begin(world, &callback, WF_DEFERRING);
    for (uint32_t i = 0; i < listeners->count; i++) {
        const weft_listener_desc *listener = listeners->items[i].object;
        if (!listener->channel.id || listener->channel.id == told.channel.id)
            listener->listen(world, &told, listener->user);
    }
    wf_callback_end(world, &callback);
}

static weft_status deliver(weft_world *world, const wf_message *message) {
    wf_channel *channel = message->channel;
    if (!wf_queue_reserve(world, channel, &channel->log, channel->log.targets.count + 1, false))
        return wf_fail(world, WEFT_ERROR_MEMORY, "out of memory for a message on channel \"%s\"",
                       channel->type.name);
    queue_push(&channel->log, message);
    channel->delivered++;
    if (world->bus->listeners.count > 0) tell_listeners(world, message);
    return WEFT_OK;
}

static bool has_budget(const wf_channel *channel) {
    return channel->budget == 0 || channel->spent < channel->budget;
}

static bool is_full(const wf_channel *channel) {
    return (uint64_t)channel->log.targets.count + channel->waiting.targets.count >=
           channel->capacity;
}

static weft_status overflow(const weft_world *world, wf_channel *channel, bool at_once) {
    channel->dropped++;
    if (world->stepping && !at_once) {
        if (channel->overflowed) return WEFT_ERROR_LIMIT;
        channel->overflowed = true;
    }
    return wf_fail(world, WEFT_ERROR_LIMIT,
                   "channel \"%s\" is full at %u messages, and drops the rest: raise its capacity, "
                   "or read it more often",
                   channel->type.name, channel->capacity);
}

static weft_status deliver_or_hold(weft_world *world, const wf_message *message) {
    wf_channel *channel = message->channel;
    if (message->step <= world->clock.step && has_budget(channel)) {
        WF_TRY(deliver(world, message));
        channel->spent += channel->budget > 0;
        return WEFT_OK;
    }
    wf_queue *waiting = &channel->waiting;
    if (!wf_queue_reserve(world, channel, waiting, waiting->targets.count + 1, true))
        return wf_fail(world, WEFT_ERROR_MEMORY, "out of memory for a message on channel \"%s\"",
                       channel->type.name);
    waiting->steps.items[waiting->targets.count] = message->step;
    queue_push(waiting, message);
    waiting->steps.count = waiting->targets.count;
    channel->next_due = WF_MIN(channel->next_due, message->step);
    return WEFT_OK;
}

weft_status wf_bus_accept(weft_world *world, const wf_message *message, bool at_once) {
    wf_channel *channel = message->channel;
    if (WF_UNLIKELY(is_full(channel))) {
        wf_channel_trim(channel);
        if (is_full(channel)) return overflow(world, channel, at_once);
    }
    if (at_once) return deliver(world, message);
    weft_status status = deliver_or_hold(world, message);
    channel->dropped += status != WEFT_OK; // its poster has long been told that it was taken
    return status;
}

static void deliver_due(weft_world *world, wf_channel *channel) {
    wf_queue *waiting = &channel->waiting;
    size_t size = channel->type.size;
    uint32_t kept = 0;
    bool failed = false; // then the rest wait on, so that their order holds
    channel->next_due = UINT64_MAX;
    for (uint32_t i = 0; i < waiting->targets.count; i++) {
        wf_message message = {channel, waiting->payloads.data + i * size, waiting->targets.items[i],
                              waiting->steps.items[i]};
        if (!failed && message.step <= world->clock.step && has_budget(channel)) {
            failed = deliver(world, &message) != WEFT_OK;
            channel->spent += !failed && channel->budget > 0;
            if (!failed) continue;
        }
        wf_copy(waiting->payloads.data + kept * size, message.data, size);
        waiting->targets.items[kept] = message.target;
        waiting->steps.items[kept++] = message.step;
        channel->next_due = WF_MIN(channel->next_due, message.step);
    }
    waiting->targets.count = waiting->steps.count = kept;
}

void wf_bus_begin_step(weft_world *world) {
    const wf_bus *bus = world->bus;
    // Listeners see channels in the order of their names, which a load cannot change.
    for (uint32_t i = 0; i < bus->channels.count; i++) {
        wf_channel *channel = bus->by_name.items[i];
        channel->spent = 0;
        if (channel->next_due <= world->clock.step) deliver_due(world, channel);
    }
}

void wf_bus_end_step(weft_world *world) {
    for (uint32_t i = 0; i < world->bus->channels.count; i++) {
        wf_channel *channel = world->bus->channels.items[i];
        channel->overflowed = false;
        wf_channel_trim(channel);
    }
}
