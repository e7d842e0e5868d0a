// Keeps the client's inputs, and writes its packet.
#include "client.h"

enum { RULE, TARGET, VALUE = TARGET + 2 }; // the words of an input

static uint32_t size_of(const weft_net_client *client, const uint32_t *input) {
    return VALUE + client->schema.rules.items[input[RULE]].words;
}

static weft_entity to_remote(const void *client, weft_entity local) {
    return weft_net_client_remote(client, local);
}

// Makes room for the input among the next tick's, unless one with its rule and target is there.
static weft_status place_input(weft_net_client *client, uint32_t r, weft_entity remote,
                               uint32_t **out, const char *call) {
    wn_words *all = &client->next_inputs.words;
    uint32_t at = 0, size = VALUE + client->schema.rules.items[r].words;
    for (; at < all->count; at += size_of(client, all->items + at)) {
        uint32_t *input = *out = all->items + at;
        uint64_t target = wn_entity_at(input + TARGET).id;
        if (input[RULE] == r && target == remote.id) return WEFT_OK;
        if (input[RULE] > r || (input[RULE] == r && target > remote.id)) break;
    }
    size_t bits = client->next_input_bits + 1 + (size_t)size * WN_NUMBER_BITS;
    if (bits > 8 * (size_t)(client->desc.packet_size - WN_CLIENT_OVERHEAD))
        return wn_fail(client->world, WEFT_ERROR_LIMIT,
                       "%s: one tick's inputs might not fit a packet: raise packet_size", call);
    if (!WN_RESERVE(&client->memory, *all, all->count + size))
        return wn_no_memory(client->world, call);
    if (all->count == 0) client->next_inputs.moment = client->moment;
    *out = all->items + at;
    memmove(*out + size, *out, (all->count - at) * sizeof **out);
    all->count += size;
    client->next_input_bits = bits;
    return WEFT_OK;
}

weft_status weft_net_client_set_input(weft_net_client *client, const weft_message *message) {
    if (!client) return wn_null(NULL, __func__, "the client");
    if (!message) return wn_null(client->world, __func__, "the message");
    const wn_schema *schema = &client->schema;
    uint32_t r = 0;
    while (r < schema->owned && (schema->rules.items[r].kind != WN_INPUT ||
                                 schema->rules.items[r].channel.id != message->channel.id))
        r++;
    const wn_rule *rule = &schema->rules.items[r];
    if (r == schema->owned || message->step)
        return wn_fail(client->world, WEFT_ERROR_ARGUMENT,
                       "%s: give a channel that has a rule for inputs, and no step", __func__);
    if (message->size && message->size != rule->size)
        return wn_fail(client->world, WEFT_ERROR_TYPE, "%s: %s has %u bytes, not %zu", __func__,
                       rule->name, rule->size, message->size);
    uint32_t s = wn_map_get(&client->slot_of_local, message->target);
    if (s == WN_NONE || !wn_bit(client->slots.items[s].applied.words, schema->owned))
        return wn_fail(client->world, WEFT_ERROR_ACCESS,
                       "%s: the client does not own the target of this %s", __func__, rule->name);
    uint32_t *input = NULL;
    WN_TRY(place_input(client, r, client->slots.items[s].remote, &input, __func__));
    if (!input) return WEFT_ERROR_MEMORY;
    input[RULE] = r;
    memcpy(input + TARGET, &client->slots.items[s].remote, sizeof(weft_entity));
    memset(input + VALUE, 0, rule->words * sizeof *input);
    if (message->data) wn_pack(rule, message->data, input + VALUE);
    wn_translate(rule, input + VALUE, (wn_translator){to_remote, client});
    return WEFT_OK;
}

weft_status wn_commit_inputs(weft_net_client *client, uint64_t tick) {
    wn_tick_inputs *next = &client->next_inputs, *kept = &client->inputs[tick % WN_INPUT_TICKS];
    // The prediction gets them rounded, as the server will.
    for (uint32_t at = 0; client->desc.predict && at < next->words.count;
         at += size_of(client, next->words.items + at)) {
        const uint32_t *input = next->words.items + at;
        const wn_rule *rule = &client->schema.rules.items[input[RULE]];
        weft_entity target = weft_net_client_local(client, wn_entity_at(input + TARGET));
        wn_set_default(rule, client->value.items);
        wn_unpack(rule, input + VALUE, client->value.items, wn_to_local(client));
        if (target.id && wn_is_finite(rule, client->value.items))
            WN_TRY(wn_input_set(&client->schema, client->world,
                                (weft_message){rule->channel, client->value.items, 0, target}, tick,
                                at));
    }
    wn_words spare = kept->words;
    *kept = (wn_tick_inputs){tick, next->words.count ? next->moment : client->moment, next->words};
    next->words = spare;
    next->words.count = 0;
    client->next_input_bits = 0;
    return WEFT_OK;
}

// Every tick that the server has not acknowledged goes again, oldest first, as far as there is
// room.
static void write_inputs(const weft_net_client *client, wn_writer *w) {
    uint64_t last = client->info.input_tick;
    uint64_t tick = WN_MAX(client->inputs_acknowledged, last - WN_MIN(last, WN_INPUT_TICKS)) + 1;
    while (tick <= last && client->inputs[tick % WN_INPUT_TICKS].tick != tick) tick++;
    wn_put_tick(w, client->frame, tick);
    wn_moment moment = {client->frame};
    const uint32_t *previous = NULL;
    for (; tick <= last; tick++) {
        const wn_tick_inputs *inputs = &client->inputs[tick % WN_INPUT_TICKS];
        wn_tick_inputs skipped = {.moment = moment};
        if (inputs->tick != tick) inputs = &skipped;
        wn_writer before = *w;
        wn_put(w, 1, 1);
        wn_put_change(w, moment.frame, inputs->moment.frame);
        wn_put_change(w, moment.lag, inputs->moment.lag);
        moment = inputs->moment;
        for (uint32_t at = 0; at < inputs->words.count; at += size_of(client, previous)) {
            const uint32_t *input = inputs->words.items + at;
            bool follows = previous && previous[RULE] == input[RULE];
            wn_put(w, 1, 1);
            wn_put_change(w, previous ? previous[RULE] : WN_NONE, input[RULE]);
            for (uint32_t i = TARGET; i < size_of(client, input); i++)
                wn_put_change(w, follows ? previous[i] : 0, input[i]);
            previous = input;
        }
        wn_put(w, 0, 1);
        if (wn_bits_since(w, client->out.items) < 8 * (size_t)client->desc.packet_size) continue;
        *w = before;
        break;
    }
    wn_put(w, 0, 1);
}

weft_net_packet weft_net_client_packet(weft_net_client *client) {
    if (wn_enter_client(client, __func__)) return (weft_net_packet){0};
    bool joined = client->info.state == WEFT_NET_JOINED;
    if (!joined && client->info.state != WEFT_NET_JOINING) return (weft_net_packet){0};
    wn_writer w = wn_packet_begin(client->out.items, joined ? WN_REPLY : WN_GREETING);
    if (!joined) {
        wn_put(&w, (uint32_t)client->schema.hash, 32);
        wn_put(&w, client->schema.hash >> 32, 32);
    }
    wn_put(&w, (uint64_t)client->clock % (1U << WN_STAMP_BITS), WN_STAMP_BITS);
    wn_put_number(&w, client->frame);
    for (uint32_t back = 0, later = 0; back < WN_ACK_FRAMES; back++) {
        const wn_seen_frame *seen = &client->frames[(client->frame - back) % WN_FRAMES];
        uint32_t packets = seen->frame == client->frame - back ? seen->packets : 0;
        wn_put_number(&w, packets ^ later);
        later = packets;
    }
    wn_put_number(&w, client->stream.taken);
    if (joined) write_inputs(client, &w);
    size_t size = (size_t)(wn_finish(&w) - client->out.items);
    assert(size <= client->desc.packet_size);
    wn_packet_seal(client->out.items, size);
    return (weft_net_packet){client->out.items, size};
}
