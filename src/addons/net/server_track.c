// Which entities the server keeps states of, and who owns them. None of this runs in parallel.
#include "server.h"

uint32_t wn_track(weft_net_server *server, weft_entity entity) {
    uint32_t place = wn_map_get(&server->tracked_of, entity);
    if (place == WN_NONE) {
        if (!wn_map_reserve(&server->memory, &server->tracked_of) ||
            !WN_RESERVE(&server->memory, server->tracked, server->tracked.count + 1) ||
            !WN_RESERVE(&server->memory, server->summaries, server->tracked.count + 1))
            return WN_NONE;
        place = server->free_tracked ? server->free_tracked : server->tracked.count++;
        if (server->free_tracked) server->free_tracked = server->tracked.items[place].users;
        server->tracked.items[place] = (wn_tracked){.entity = entity, .needed = WN_NONE};
        server->summaries.items[place] = (wn_summary){.age = 1};
        wn_map_put(&server->tracked_of, entity, place);
    }
    server->tracked.items[place].users++;
    return place;
}

void wn_untrack(weft_net_server *server, uint32_t place) {
    wn_tracked *tracked = &server->tracked.items[place];
    assert(place > 0 && tracked->entity.id && tracked->users > 0);
    if (--tracked->users > 0) return;
    wn_map_remove(&server->tracked_of, tracked->entity);
    wn_history_free(&server->memory, &tracked->history);
    *tracked = (wn_tracked){.users = server->free_tracked};
    server->summaries.items[place].failure = WEFT_OK;
    server->free_tracked = place;
}

static void free_slot(wn_connection *c, uint32_t s) {
    wn_map_remove(&c->slot_of, c->slots.items[s].entity);
    // Its base outlasts it, so that late acknowledgements of it mean nothing.
    c->slots.items[s] = (wn_slot){.base = c->server->frame, .next = c->free_slots};
    c->free_slots = s;
}

void wn_track_new_slots(wn_connection *c) {
    while (c->new_slots) {
        uint32_t s = c->new_slots;
        wn_slot *slot = &c->slots.items[s];
        c->new_slots = slot->next;
        slot->tracked = wn_track(c->server, slot->entity);
        if (slot->tracked != WN_NONE) continue;
        wn_note_failure(c, WEFT_ERROR_MEMORY);
        free_slot(c, s);
    }
}

void wn_free_ended_slots(wn_connection *c) {
    while (c->ended_slots) {
        uint32_t s = c->ended_slots;
        c->ended_slots = c->slots.items[s].next;
        wn_untrack(c->server, c->slots.items[s].tracked);
        free_slot(c, s);
    }
}

void wn_disown(wn_connection *c, uint32_t position) {
    weft_net_server *server = c->server;
    uint32_t place = wn_map_get(&server->tracked_of, c->owned.items[position]);
    c->owned.items[position] = c->owned.items[--c->owned.count];
    server->tracked.items[place].owner = 0;
    wn_untrack(server, place);
}

static void disown_entity(wn_connection *c, weft_entity entity) {
    uint32_t position = c->owned.count - 1;
    while (c->owned.items[position].id != entity.id) position--;
    wn_disown(c, position);
}

weft_status weft_net_server_set_owned(weft_net_server *server, uint32_t client, weft_entity entity,
                                      bool owned) {
    wn_connection *c;
    WN_TRY(wn_enter_connection(server, client, __func__, &c));
    if (owned && !weft_alive(server->world, entity))
        return wn_fail(server->world, WEFT_ERROR_HANDLE, "%s: the entity is not alive", __func__);
    uint32_t place = wn_map_get(&server->tracked_of, entity);
    uint32_t owner = place == WN_NONE ? 0 : server->tracked.items[place].owner;
    if (owned == (owner == client + 1)) return WEFT_OK;
    if (!owned) {
        disown_entity(c, entity);
        return WEFT_OK;
    }
    place = WN_RESERVE(&server->memory, c->owned, c->owned.count + 1) ? wn_track(server, entity)
                                                                      : WN_NONE;
    if (place == WN_NONE) return wn_no_memory(server->world, __func__);
    if (owner) disown_entity(server->by_number.items[owner - 1], entity);
    server->tracked.items[place].owner = (uint16_t)(client + 1);
    c->owned.items[c->owned.count++] = entity;
    return WEFT_OK;
}
