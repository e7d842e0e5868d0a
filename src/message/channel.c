// Registering channels, and the memory of the bus.
#include "message/inputs.h"

enum { DEFAULT_CAPACITY = 65536 };

weft_status wf_bus_init(weft_world *world) {
    world->bus = wf_alloc(&world->allocator, sizeof *world->bus);
    if (!world->bus) return wf_no_memory(world, "creating a world");
    wf_mutex_init(&world->bus->mutex);
    wf_region_pool_init(&world->bus->pool, &world->allocator);
    return WEFT_OK;
}

static void channel_free(const weft_world *world, wf_channel *channel) {
    wf_queue_free(world, &channel->log);
    wf_waiting_free(world, &channel->waiting);
    WF_VEC_FREE(&world->allocator, &channel->listeners);
    WF_VEC_FREE(&world->allocator, &channel->readers);
    wf_free_aligned(&world->allocator, channel->zeroes, channel->type.size, channel->type.align);
    wf_type_free(world, &channel->type);
    wf_mutex_destroy(&channel->sorting);
    wf_free(&world->allocator, channel, sizeof *channel);
}

void wf_bus_shrink(weft_world *world) {
    wf_bus *bus = world->bus;
    for (uint32_t i = 0; i < bus->channels.count; i++) {
        wf_channel *channel = bus->channels.items[i];
        if (channel->log.targets.count == 0) wf_queue_free(world, &channel->log);
        if (channel->waiting.count == 0) wf_waiting_free(world, &channel->waiting);
        WF_VEC_FREE(&world->allocator, &channel->copies);
    }
    wf_region_pool_shrink(&bus->pool);
    for (uint32_t i = 0; i < WF_COUNT(bus->arrived); i++) {
        wf_bytes_free(&world->allocator, &bus->arrived[i].bytes);
        bus->arrived[i].used = 0;
    }
    wf_mutex_lock(&bus->mutex);
    if (bus->incoming.used == 0) wf_bytes_free(&world->allocator, &bus->incoming.bytes);
    wf_bins_drain(&world->allocator, &bus->inputs.bins);
    wf_bins_drain(&world->allocator, &bus->tick_inputs.bins);
    wf_mutex_unlock(&bus->mutex);
}

void wf_bus_free(weft_world *world) {
    wf_bus *bus = world->bus;
    if (!bus) return;
    wf_inputs_drop_through(&bus->inputs, UINT64_MAX);
    wf_inputs_drop_through(&bus->tick_inputs, UINT64_MAX);
    bus->incoming.used = 0;
    wf_bus_shrink(world);
    for (uint32_t i = 0; i < bus->channels.count; i++) channel_free(world, bus->channels.items[i]);
    for (uint32_t i = 0; i < bus->listeners.count; i++)
        wf_free(&world->allocator, bus->listeners.items[i].object, sizeof(wf_listener));
    WF_VEC_FREE(&world->allocator, &bus->channels);
    WF_VEC_FREE(&world->allocator, &bus->by_name);
    WF_VEC_FREE(&world->allocator, &bus->listeners);
    wf_map_free(&world->allocator, &bus->names);
    WF_VEC_FREE(&world->allocator, &bus->taps);
    wf_region_pool_free(&bus->pool);
    wf_mutex_destroy(&bus->mutex);
    wf_free(&world->allocator, bus, sizeof *bus);
}

weft_status wf_channel_get(const weft_world *world, weft_channel handle, const char *call,
                           wf_channel **out) {
    uint64_t index = (handle.id ^ world->tag) - 1;
    if (index < world->bus->channels.count) {
        *out = world->bus->channels.items[index];
        return WEFT_OK;
    }
    wf_fail(world, WEFT_ERROR_HANDLE, "%s: the channel handle is %s", call,
            handle.id ? "not one of this world's" : "null");
    return WEFT_ERROR_HANDLE;
}

weft_status wf_message_check(const weft_world *world, const weft_message *message, const char *call,
                             wf_message *out) {
    wf_channel *channel;
    WF_TRY(wf_require(world, message, call, "the message"));
    WF_TRY(wf_channel_get(world, message->channel, call, &channel));
    *out = (wf_message){channel, message->data ? message->data : channel->zeroes, message->target,
                        message->step};
    return wf_type_check(world, &channel->type, message->size);
}

static weft_status register_channel(weft_world *world, wf_channel *channel) {
    wf_bus *bus = world->bus;
    if (bus->channels.count == WEFT_MAX_CHANNELS)
        return wf_fail(world, WEFT_ERROR_LIMIT, "channel \"%s\" is one more than the limit of %d",
                       channel->type.name, WEFT_MAX_CHANNELS);
    channel->index = bus->channels.count;
    channel->zeroes = wf_alloc_aligned(&world->allocator, channel->type.size, channel->type.align);
    bool added = channel->zeroes && wf_map_room(&world->allocator, &bus->names) &&
                 WF_VEC_ROOM(&world->allocator, &bus->by_name);
    if (added) {
        memset(channel->zeroes, 0, channel->type.size);
        wf_mutex_lock(&bus->mutex);
        added = WF_VEC_ADD(&world->allocator, &bus->channels, channel);
        wf_mutex_unlock(&bus->mutex);
    }
    if (!added) return wf_no_memory(world, "registering a channel");
    uint32_t at = bus->by_name.count;
    while (at > 0 && strcmp(bus->by_name.items[at - 1]->type.name, channel->type.name) > 0) at--;
    WF_VEC_INSERT(&bus->by_name, at, channel);
    wf_map_put(&bus->names, wf_hash_text(channel->type.name), channel);
    return WEFT_OK;
}

weft_channel weft_channel_add(weft_world *world, const weft_channel_desc *desc) {
    weft_channel handle = {0};
    if (wf_enter(world, WF_NEED_OPEN, __func__) || wf_require(world, desc, __func__, "desc"))
        return handle;
    wf_channel *fresh = wf_alloc(&world->allocator, sizeof *fresh);
    if (!fresh) {
        wf_no_memory(world, "registering a channel");
        return handle;
    }
    wf_mutex_init(&fresh->sorting);
    fresh->capacity = desc->capacity ? desc->capacity : DEFAULT_CAPACITY;
    fresh->budget = desc->budget;
    fresh->transient = desc->transient;
    if (wf_type_init(world, &fresh->type,
                     &(wf_type_desc){"channel", desc->name, desc->size, desc->align, desc->fields,
                                     desc->field_list, desc->field_count}) == WEFT_OK) {
        const wf_channel *known = wf_map_find_name(&world->bus->names, desc->name);
        if (!known && register_channel(world, fresh) == WEFT_OK)
            return wf_channel_handle(world, fresh);
        if (known && wf_type_equal(&known->type, &fresh->type) &&
            known->capacity == fresh->capacity && known->budget == fresh->budget &&
            known->transient == fresh->transient)
            handle = wf_channel_handle(world, known);
        else if (known)
            wf_fail(world, WEFT_ERROR_TYPE,
                    "channel \"%s\" is already registered with another description: use "
                    "weft_channel_find, or another name",
                    desc->name);
    }
    channel_free(world, fresh);
    return handle;
}

weft_channel weft_channel_find(const weft_world *world, const char *name) {
    if (wf_enter(world, WF_NEED_NOTHING, __func__) || wf_require(world, name, __func__, "the name"))
        return (weft_channel){0};
    const wf_channel *found = wf_map_find_name(&world->bus->names, name);
    return found ? wf_channel_handle(world, found) : (weft_channel){0};
}

weft_status weft_channel_inspect(const weft_world *world, weft_channel channel,
                                 weft_channel_info *out) {
    wf_channel *found;
    WF_TRY(wf_enter(world, WF_NEED_READ, __func__));
    WF_TRY(wf_require(world, out, __func__, "out"));
    WF_TRY(wf_channel_get(world, channel, __func__, &found));
    *out = (weft_channel_info){
        .desc = {.name = found->type.name,
                 .size = found->type.size,
                 .align = found->type.align,
                 .field_list = found->type.fields.items,
                 .field_count = found->type.fields.count,
                 .capacity = found->capacity,
                 .budget = found->budget,
                 .transient = found->transient},
        .unread = wf_channel_kept(found),
        .waiting = found->waiting.count,
        .delivered = found->delivered,
        .dropped = found->dropped,
    };
    return WEFT_OK;
}
