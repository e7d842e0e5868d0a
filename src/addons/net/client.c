// The client's life, and what it tells of itself.
#include "client.h"

enum { DEFAULT_DELAY = 6, DEFAULT_MAX_BYTES = 64 << 20 };

weft_status wn_enter_client(const weft_net_client *client, const char *call) {
    if (!client) return wn_null(NULL, call, "the client");
    if (!client->busy) return WEFT_OK;
    return wn_fail(client->world, WEFT_ERROR_STATE, "%s: not during the client's own update", call);
}

void weft_net_client_destroy(weft_net_client *client) {
    if (!client || wn_enter_client(client, __func__)) return;
    if (client->snapshot.id && weft_snapshot_destroy(client->world, client->snapshot)) return;
    wn_memory memory = client->memory, *received = &client->received;
    for (uint32_t s = 0; s < client->slots.count; s++)
        wn_history_free(received, &client->slots.items[s].history);
    WN_FREE(received, client->slots);
    WN_FREE(received, client->dirty);
    WN_FREE(received, client->staged);
    WN_FREE(received, client->stream.window);
    WN_FREE(received, client->stream.bytes);
    WN_FREE(received, client->messages);
    assert(received->used == 0);
    wn_schema_free(&client->schema, &memory);
    WN_FREE(&memory, client->record);
    WN_FREE(&memory, client->value);
    wn_map_free(&memory, &client->slot_of_remote);
    wn_map_free(&memory, &client->slot_of_local);
    WN_FREE(&memory, client->list);
    WN_FREE(&memory, client->order);
    WN_FREE(&memory, client->elements);
    for (uint32_t i = 0; i < WN_INPUT_TICKS; i++) WN_FREE(&memory, client->inputs[i].words);
    WN_FREE(&memory, client->next_inputs.words);
    WN_FREE(&memory, client->out);
    wn_release(&memory, client, sizeof *client);
}

static weft_status open_client(weft_net_client *client, const char *call) {
    weft_world *world = client->world;
    weft_net_client_desc *desc = &client->desc;
    wn_schema *schema = &client->schema;
    WN_TRY(wn_check_packet_size(world, &desc->packet_size, call));
    if (desc->delay_ticks > WEFT_NET_MAX_TICKS_APART)
        return wn_fail(world, WEFT_ERROR_LIMIT, "%s: delay_ticks is over WEFT_NET_MAX_TICKS_APART",
                       call);
    if (desc->delay_ticks == 0) desc->delay_ticks = DEFAULT_DELAY;
    weft_component_desc owned = {0};
    if (desc->owned.id) WN_TRY(weft_component_inspect(world, desc->owned, &owned));
    if (owned.size > 0)
        return wn_fail(world, WEFT_ERROR_TYPE, "%s: `owned` is %s, which is no tag", call,
                       owned.name);
    WN_TRY(wn_schema_compile(schema, &desc->schema, world, &client->memory, call));
    schema->rules.items[schema->owned].component = desc->owned;
    // A tick that does not fit a packet is written before it is taken back.
    size_t out = 2 * (size_t)desc->packet_size + WN_CLIENT_OVERHEAD + WN_WRITE_SLACK;
    if (!WN_RESERVE(&client->memory, client->record,
                    WN_RECEIVED_WORDS + schema->record_words + 2) ||
        !WN_RESERVE(&client->memory, client->value, 2 * (size_t)schema->largest_value + 1) ||
        !WN_RESERVE(&client->memory, client->out, out))
        return wn_no_memory(world, call);
    if (desc->predict) client->snapshot = weft_snapshot_create(world);
    return !desc->predict || client->snapshot.id ? WEFT_OK : WEFT_ERROR_MEMORY;
}

weft_net_client *weft_net_client_create(weft_world *world, const weft_net_client_desc *desc) {
    if (wn_between_steps(world, __func__)) return NULL;
    if (!desc) {
        wn_null(world, __func__, "desc");
        return NULL;
    }
    wn_memory memory = {weft_world_inspect(world).allocator};
    weft_net_client *client = wn_allocate(&memory, sizeof *client);
    if (!client) {
        wn_no_memory(world, __func__);
        return NULL;
    }
    client->world = world;
    client->desc = *desc;
    client->memory = memory;
    client->received =
        (wn_memory){memory.allocator, desc->max_bytes ? desc->max_bytes : DEFAULT_MAX_BYTES};
    client->info = (weft_net_info){.state = WEFT_NET_JOINING, .mismatch = client->mismatch};
    if (open_client(client, __func__) == WEFT_OK) return client;
    weft_net_client_destroy(client);
    return NULL;
}

weft_entity weft_net_client_local(const weft_net_client *client, weft_entity remote) {
    uint32_t s = client ? wn_map_get(&client->slot_of_remote, remote) : WN_NONE;
    return s == WN_NONE ? WEFT_NO_ENTITY : client->slots.items[s].local;
}

weft_entity weft_net_client_remote(const weft_net_client *client, weft_entity local) {
    uint32_t s = client ? wn_map_get(&client->slot_of_local, local) : WN_NONE;
    return s == WN_NONE ? WEFT_NO_ENTITY : client->slots.items[s].remote;
}

static weft_entity to_local(const void *client, weft_entity remote) {
    return weft_net_client_local(client, remote);
}

wn_translator wn_to_local(const weft_net_client *client) {
    return (wn_translator){to_local, client};
}

uint64_t weft_net_client_sent_at(const weft_net_client *client, weft_entity local) {
    uint32_t s = client ? wn_map_get(&client->slot_of_local, local) : WN_NONE;
    return s == WN_NONE ? 0 : client->slots.items[s].tick;
}

weft_net_info weft_net_client_inspect(const weft_net_client *client) {
    return client ? client->info : (weft_net_info){0};
}
