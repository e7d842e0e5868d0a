// Takes the stream's items, and sends the server's messages on into the world.
#include "client.h"

enum {
    CAME,
    RULE,
    TARGET,
    VALUE = TARGET + 2, // the words of a message that waits
    PATIENCE = 16,      // frames for which one waits for the entities that it names
};

static weft_status take_messages(weft_net_client *client, wn_reader *in) {
    const wn_schema *schema = &client->schema;
    wn_words *all = &client->messages;
    uint32_t end = all->count;
    for (uint32_t last = WN_NONE; wn_get(in, 1);) {
        uint32_t number = wn_get_change(in, last);
        if (number >= schema->owned || schema->rules.items[number].kind != WN_MESSAGE)
            return WEFT_ERROR_FORMAT;
        uint32_t size = VALUE + schema->rules.items[number].words;
        if (!WN_RESERVE(&client->received, *all, (uint64_t)end + size)) return wn_no_room(client);
        uint32_t *words = all->items + end;
        words[CAME] = client->frame;
        words[RULE] = number;
        for (uint32_t i = TARGET; i < size; i++)
            words[i] = wn_get_change(in, number == last ? (words - size)[i] : 0);
        end += size;
        last = number;
    }
    if (!wn_at_end(in)) return WEFT_ERROR_FORMAT;
    all->count = end;
    return WEFT_OK;
}

static weft_status take_item(weft_net_client *client, weft_span item) {
    wn_reader in = {item.data, item.count};
    uint32_t kind = wn_get(&in, WN_ITEM_KIND_BITS);
    if (client->info.state == WEFT_NET_JOINED) {
        if (kind == WN_ITEM_MESSAGES) return take_messages(client, &in);
        return kind == WN_ITEM_STATE ? wn_take_streamed_state(client, &in) : WEFT_ERROR_FORMAT;
    }
    if (kind != WN_ITEM_SCHEMA) return WEFT_ERROR_FORMAT;
    wn_schema_compare(&client->schema, (const char *)item.data + 1, item.count - 1,
                      client->mismatch, sizeof client->mismatch);
    client->info.state = WEFT_NET_MISMATCHED;
    return WEFT_ERROR_SCHEMA;
}

weft_status wn_take_items(weft_net_client *client) {
    for (;;) {
        weft_span item;
        weft_status status = wn_receiver_peek(&client->received, &client->stream, &item);
        if (status == WEFT_ERROR_MISSING) return WEFT_OK;
        if (status == WEFT_ERROR_MEMORY) return wn_no_room(client);
        if (status == WEFT_OK) status = take_item(client, item);
        // Its pieces have been acknowledged, so there is no way past a bad item.
        if (status == WEFT_ERROR_FORMAT || status == WEFT_ERROR_MISSING) {
            client->info.state = WEFT_NET_FAILED;
            return WEFT_ERROR_FORMAT;
        }
        WN_TRY(status);
        wn_receiver_take(&client->stream, item);
    }
}

typedef struct resolver {
    const weft_net_client *client;
    bool *unknown;
} resolver;

static weft_entity resolve(const void *context, weft_entity remote) {
    const resolver *r = context;
    weft_entity local = weft_net_client_local(r->client, remote);
    *r->unknown |= remote.id && !local.id;
    return local;
}

weft_status wn_deliver_messages(weft_net_client *client) {
    wn_words *all = &client->messages;
    uint32_t sent = 0;
    weft_status status = WEFT_OK;
    while (sent < all->count) {
        const uint32_t *words = all->items + sent;
        const wn_rule *rule = &client->schema.rules.items[words[RULE]];
        bool unknown = false;
        resolver r = {client, &unknown};
        weft_message message = {rule->channel, client->value.items, 0,
                                resolve(&r, wn_entity_at(words + TARGET))};
        wn_set_default(rule, client->value.items);
        wn_unpack(rule, words + VALUE, client->value.items, (wn_translator){resolve, &r});
        // An entity that it names may be in a packet that was lost.
        if (unknown && client->whole_frame < words[CAME] && client->frame - words[CAME] < PATIENCE)
            break;
        status = weft_send(client->world, &message);
        if (status == WEFT_ERROR_MEMORY) break;
        sent += VALUE + rule->words;
        if (status) break;
    }
    if (sent > 0) WN_DROP_FIRST(*all, sent);
    return status;
}
