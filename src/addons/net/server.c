// The server's life, its connections, and the order of an encoding.
#include "server.h"

static void close_connection(wn_connection *c) {
    weft_net_server *server = c->server;
    wn_memory *memory = &server->memory;
    while (c->owned.count > 0) wn_disown(c, c->owned.count - 1);
    for (uint32_t s = 1; s < c->slots.count; s++)
        if (c->slots.items[s].entity.id) wn_untrack(server, c->slots.items[s].tracked);
    WN_FREE(memory, c->owned);
    WN_FREE(memory, c->slots);
    wn_map_free(memory, &c->slot_of);
    WN_FREE(memory, c->due);
    WN_FREE(memory, c->claims);
    WN_FREE(memory, c->stream.pieces);
    WN_FREE(memory, c->picks);
    WN_FREE(memory, c->scratch);
    WN_FREE(memory, c->out);
    WN_FREE(memory, c->log);
    wn_release(memory, c, sizeof *c);
}

void weft_net_server_destroy(weft_net_server *server) {
    if (!server) return;
    if (server->busy) {
        wn_fail(server->world, WEFT_ERROR_STATE, "%s: not from the server's own callback",
                __func__);
        return;
    }
    if (server->sources.count > 0 && wn_between_steps(server->world, __func__)) return;
    wn_memory memory = server->memory;
    for (uint32_t i = 0; i < server->connections.count; i++)
        close_connection(server->connections.items[i]);
    for (uint32_t r = 0; r < server->sources.count; r++) {
        const wn_source *source = &server->sources.items[r];
        if (source->holders.id) weft_query_destroy(server->world, source->holders);
        if (source->query.id) weft_query_destroy(server->world, source->query);
        if (source->listener.id) weft_listener_remove(server->world, source->listener);
    }
    if (server->tracked.count > 0) wn_history_free(&memory, &server->tracked.items[0].history);
    wn_schema_free(&server->schema, &memory);
    WN_FREE(&memory, server->sources);
    WN_FREE(&memory, server->by_number);
    WN_FREE(&memory, server->connections);
    WN_FREE(&memory, server->tracked);
    WN_FREE(&memory, server->summaries);
    wn_map_free(&memory, &server->tracked_of);
    WN_FREE(&memory, server->for_everyone);
    WN_FREE(&memory, server->posted);
    WN_FREE(&memory, server->posted_data);
    WN_FREE(&memory, server->unplaced);
    weft_grid_destroy(server->places);
    WN_FREE(&memory, server->input);
    WN_FREE(&memory, server->value);
    wn_release(&memory, server, sizeof *server);
}

static weft_status check_audiences(const weft_net_server *server, const char *call) {
    for (uint32_t r = 0; r < server->schema.owned; r++) {
        const wn_rule *rule = &server->schema.rules.items[r];
        const char *lacking = NULL;
        if (rule->to & WEFT_NET_NEAR && !rule->placed && !server->desc.grid) lacking = "a grid";
        if (rule->to & WEFT_NET_CHOSEN && !server->desc.choose) lacking = "a `choose` callback";
        if (lacking)
            return wn_fail(server->world, WEFT_ERROR_ARGUMENT,
                           "%s: the audience of rule %u (%s) needs %s", call, r, rule->name,
                           lacking);
    }
    return WEFT_OK;
}

static weft_status open_server(weft_net_server *server, const char *call) {
    const weft_world *world = server->world;
    wn_memory *memory = &server->memory;
    const wn_schema *schema = &server->schema;
    WN_TRY(wn_check_packet_size(world, &server->desc.packet_size, call));
    if (server->desc.past_ticks > WEFT_NET_MAX_TICKS_APART)
        return wn_fail(world, WEFT_ERROR_LIMIT, "%s: past_ticks is over WEFT_NET_MAX_TICKS_APART",
                       call);
    WN_TRY(wn_schema_compile(&server->schema, &server->desc.schema, world, memory, call));
    WN_TRY(check_audiences(server, call));
    if (!WN_RESERVE(memory, server->sources, schema->rules.count) ||
        !WN_RESERVE(memory, server->input, schema->message_words) ||
        !WN_RESERVE(memory, server->value, schema->largest_value + WEFT_MAX_ALIGN) ||
        wn_track(server, WN_SINGLETONS) == WN_NONE)
        return wn_no_memory(world, call);
    server->sources.count = schema->rules.count;
    return wn_open_sources(server);
}

weft_net_server *weft_net_server_create(weft_world *world, const weft_net_server_desc *desc) {
    if (wn_between_steps(world, __func__)) return NULL;
    if (!desc) {
        wn_null(world, __func__, "desc");
        return NULL;
    }
    wn_memory memory = {weft_world_inspect(world).allocator};
    weft_net_server *server = wn_allocate(&memory, sizeof *server);
    if (!server) {
        wn_no_memory(world, __func__);
        return NULL;
    }
    server->world = world;
    server->memory = memory;
    server->desc = *desc;
    if (open_server(server, __func__) == WEFT_OK) return server;
    weft_net_server_destroy(server);
    return NULL;
}

static wn_connection *find_connection(const weft_net_server *server, uint32_t client) {
    return server && client < server->by_number.capacity ? server->by_number.items[client] : NULL;
}

static weft_status enter(const weft_net_server *server, const char *call) {
    if (!server) return wn_null(NULL, call, "the server");
    if (!server->busy) return WEFT_OK;
    return wn_fail(server->world, WEFT_ERROR_STATE, "%s: not from the server's own callback", call);
}

weft_status wn_connection_of(const weft_net_server *server, uint32_t client, const char *call,
                             wn_connection **out) {
    *out = find_connection(server, client);
    if (*out) return WEFT_OK;
    if (!server) {
        wn_null(NULL, call, "the server");
        return WEFT_ERROR_ARGUMENT;
    }
    wn_fail(server->world, WEFT_ERROR_HANDLE, "%s: client %u has not joined", call, client);
    return WEFT_ERROR_HANDLE;
}

weft_status wn_enter_connection(weft_net_server *server, uint32_t client, const char *call,
                                wn_connection **out) {
    WN_TRY(wn_connection_of(server, client, call, out));
    return enter(server, call);
}

weft_status weft_net_server_join(weft_net_server *server, uint32_t client) {
    WN_TRY(enter(server, __func__));
    if (client >= WEFT_NET_MAX_CLIENTS)
        return wn_fail(server->world, WEFT_ERROR_LIMIT, "%s: %u is not below WEFT_NET_MAX_CLIENTS",
                       __func__, client);
    if (find_connection(server, client))
        return wn_fail(server->world, WEFT_ERROR_STATE, "%s: client %u has joined already",
                       __func__, client);
    wn_memory *memory = &server->memory;
    wn_connection *c = NULL;
    if (WN_RESERVE(memory, server->by_number, client + 1) &&
        WN_RESERVE(memory, server->connections, server->connections.count + 1))
        c = wn_allocate(memory, sizeof *c);
    if (!c || !WN_RESERVE(memory, c->due, 1) ||
        !WN_PUSH(memory, c->slots, (wn_slot){WN_SINGLETONS})) {
        if (c) WN_FREE(memory, c->due);
        wn_release(memory, c, sizeof *c);
        return wn_no_memory(server->world, __func__);
    }
    c->server = server;
    c->number = client;
    c->info = (weft_net_info){.state = WEFT_NET_JOINING, .mismatch = ""};
    server->by_number.items[client] = server->connections.items[server->connections.count++] = c;
    return WEFT_OK;
}

weft_status weft_net_server_leave(weft_net_server *server, uint32_t client) {
    wn_connection *c;
    WN_TRY(wn_enter_connection(server, client, __func__, &c));
    uint32_t position = 0;
    while (server->connections.items[position] != c) position++;
    server->connections.items[position] = server->connections.items[--server->connections.count];
    server->by_number.items[client] = NULL;
    close_connection(c);
    return WEFT_OK;
}

weft_status weft_net_server_set_interest(weft_net_server *server, uint32_t client,
                                         const weft_net_interest *interest) {
    wn_connection *c;
    WN_TRY(wn_enter_connection(server, client, __func__, &c));
    if (!interest) return wn_null(server->world, __func__, "the interest");
    const float *centre = interest->centre;
    if (!(interest->radius >= 0 && interest->margin >= 0) || !isfinite(centre[0]) ||
        !isfinite(centre[1]) || !isfinite(centre[2]))
        return wn_fail(server->world, WEFT_ERROR_ARGUMENT,
                       "%s: the centre must be finite, and the radius and the margin not below 0",
                       __func__);
    if (interest->budget > 0 && interest->budget < WEFT_NET_MIN_PACKET)
        return wn_fail(server->world, WEFT_ERROR_ARGUMENT,
                       "%s: the budget is below WEFT_NET_MIN_PACKET", __func__);
    c->interest = *interest;
    return WEFT_OK;
}

static void look_range(uint32_t begin, uint32_t end, void *user) {
    const weft_net_server *server = user;
    for (uint32_t i = begin; i < end; i++)
        if (server->connections.items[i]->info.state == WEFT_NET_JOINED)
            wn_look(server->connections.items[i]);
}

static void send_range(uint32_t begin, uint32_t end, void *user) {
    const weft_net_server *server = user;
    for (uint32_t i = begin; i < end; i++) {
        wn_connection *c = server->connections.items[i];
        if (c->info.state == WEFT_NET_JOINED || c->info.state == WEFT_NET_MISMATCHED) wn_send(c);
    }
}

static void for_connections(weft_net_server *server, const weft_world_info *world,
                            weft_range_fn *run) {
    uint32_t count = server->connections.count;
    weft_parallel_for(world->pool, count, world->mode == WEFT_MODE_SERIAL ? count : 1, run, server);
}

static void start_frame(weft_net_server *server) {
    uint64_t tick = wn_tick_of(&server->schema, server->world);
    // When the clock is set back, the clients' inputs must follow at once.
    uint64_t last = wn_frame_tick(server);
    for (uint32_t i = 0; tick < last && i < server->connections.count; i++) {
        wn_connection *c = server->connections.items[i];
        c->echo = (c->echo + (uint32_t)(tick - last - 1)) % (1U << WN_STAMP_BITS);
    }
    uint32_t frame = ++server->frame, oldest = frame;
    server->ticks[frame % WN_FRAMES] = tick;
    // The next tick is the one that looks back.
    while (oldest > 1 && frame - oldest < WN_FRAMES - 1 &&
           tick - server->ticks[(oldest - 1) % WN_FRAMES] < server->desc.past_ticks)
        oldest--;
    server->past_frame = oldest;
}

static weft_status report(const wn_connection *c, const char *call) {
    if (c->failure != WEFT_ERROR_LIMIT) return wn_no_memory(c->server->world, call);
    return wn_fail(c->server->world, c->failure,
                   "%s: the view of client %u is over WEFT_NET_MAX_VIEW", call, c->number);
}

weft_status weft_net_server_encode(weft_net_server *server) {
    WN_TRY(enter(server, __func__));
    WN_TRY(wn_between_steps(server->world, __func__));
    wn_connection **connections = server->connections.items;
    uint32_t count = server->connections.count;
    for (uint32_t i = 0; i < count; i++) {
        wn_connection *c = connections[i];
        c->packet_count = 0;
        c->failure = WEFT_OK;
        for (uint32_t o = c->owned.count; o-- > 0;)
            if (!weft_alive(server->world, c->owned.items[o])) wn_disown(c, o);
    }
    if (server->frame == WN_NONE - 1)
        return wn_fail(server->world, WEFT_ERROR_LIMIT,
                       "%s: 2^32 encodings have been made: make a new server", __func__);
    if (count > 0 && !wn_list_for_everyone(server)) return wn_no_memory(server->world, __func__);

    weft_world_info world = weft_world_inspect(server->world);
    start_frame(server);
    server->busy = true;
    for_connections(server, &world, look_range);
    for (uint32_t i = 0; i < count; i++) wn_track_new_slots(connections[i]);
    weft_status status = wn_capture(server, &world);
    if (!wn_sort_messages(server) && !status) status = wn_no_memory(server->world, __func__);
    for_connections(server, &world, send_range);
    server->busy = false;

    wn_forget_messages(server);
    for (uint32_t i = 0; i < count; i++) {
        wn_free_ended_slots(connections[i]);
        if (connections[i]->failure && !status) status = report(connections[i], __func__);
    }
    return status;
}

weft_net_packet weft_net_server_packet(const weft_net_server *server, uint32_t client,
                                       uint32_t index) {
    wn_connection *c;
    if (wn_connection_of(server, client, __func__, &c) || index >= c->packet_count)
        return (weft_net_packet){0};
    uint32_t start = index ? c->packet_ends[index - 1] : 0;
    return (weft_net_packet){c->out.items + start, c->packet_ends[index] - start};
}

weft_net_info weft_net_server_inspect(const weft_net_server *server, uint32_t client) {
    const wn_connection *c = find_connection(server, client);
    return c ? c->info : (weft_net_info){0};
}
