// Listeners: adding, removing and calling them.
#include "message/deliver.h"

static wf_listeners *list_of(wf_bus *bus, const wf_listener *listener) {
    return listener->channel ? &listener->channel->listeners : &bus->taps;
}

weft_listener weft_listener_add(weft_world *world, const weft_listener_desc *desc) {
    wf_channel *channel = NULL;
    if (wf_enter(world, WF_NEED_OPEN, __func__) || wf_require(world, desc, __func__, "desc") ||
        (desc->channel.id && wf_channel_get(world, desc->channel, __func__, &channel)))
        return (weft_listener){0};
    if (!desc->listen) {
        wf_require(world, NULL, __func__, "listen");
        return (weft_listener){0};
    }
    wf_listener wanted = {.channel = channel, .listen = desc->listen, .user = desc->user};
    wf_listeners *list = list_of(world->bus, &wanted);
    wf_listener *listener = NULL;
    if (wf_registry_room(&world->allocator, &world->bus->listeners) &&
        WF_VEC_ROOM(&world->allocator, list))
        listener = wf_alloc(&world->allocator, sizeof *listener);
    if (!listener) {
        wf_no_memory(world, "adding a listener");
        return (weft_listener){0};
    }
    *listener = wanted;
    listener->id = wf_registry_add(&world->bus->listeners, world->tag, listener);
    WF_VEC_PUSH(list, listener);
    return (weft_listener){listener->id};
}

weft_status weft_listener_remove(weft_world *world, weft_listener listener) {
    WF_TRY(wf_enter(world, WF_NEED_OPEN, __func__));
    wf_listener *found = wf_registry_find(&world->bus->listeners, listener.id);
    if (!found) return wf_stale_handle(world, __func__, "listener");
    wf_listeners *list = list_of(world->bus, found);
    uint32_t at = list->count - 1;
    while (list->items[at] != found) at--;
    WF_VEC_ERASE(list, at);
    wf_registry_remove(&world->bus->listeners, listener.id);
    wf_free(&world->allocator, found, sizeof *found);
    return WEFT_OK;
}

void wf_listeners_call(weft_world *world, const wf_message *message) {
    const wf_listeners *own = &message->channel->listeners, *taps = &world->bus->taps;
    weft_message told = {wf_channel_handle(world, message->channel), message->data,
                         message->channel->type.size, message->target, message->step};
    wf_callback callback;
    wf_callback_begin(world, &callback, WF_DEFERRING); // so neither list can change
    for (uint32_t i = 0, k = 0; i < own->count || k < taps->count;) {
        bool own_first =
            k == taps->count || (i < own->count && own->items[i]->id < taps->items[k]->id);
        const wf_listener *listener = own_first ? own->items[i++] : taps->items[k++];
        listener->listen(world, &told, listener->user);
    }
    wf_callback_end(world, &callback);
}
