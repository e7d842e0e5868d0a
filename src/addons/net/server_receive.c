// Takes a client's packet: its greeting, acknowledgements and inputs.
//
// The packet is read twice. The first reading changes nothing, and finds any fault.
#include "server.h"

enum { CLIENT_KEY_SHIFT = 48 }; // an input's key is its client and then a serial number

typedef struct reply {
    uint64_t hash;
    uint32_t stamp, frame, packets[WN_ACK_FRAMES], taken;
    uint64_t first_tick;
} reply;

static wn_sent_frame *sent_frame(wn_connection *c, uint32_t newest, uint32_t back) {
    wn_sent_frame *sent = &c->frames[(newest - back) % WN_FRAMES];
    return back < newest && sent->frame == newest - back ? sent : NULL;
}

static bool read_reply(wn_connection *c, wn_reader *in, uint32_t kind, reply *out) {
    if (kind == WN_GREETING) {
        out->hash = wn_get(in, 32);
        out->hash |= (uint64_t)wn_get(in, 32) << 32;
    }
    out->stamp = wn_get(in, WN_STAMP_BITS);
    out->frame = wn_get_number(in);
    for (uint32_t back = 0; back < WN_ACK_FRAMES; back++) {
        out->packets[back] = wn_get_number(in) ^ (back ? out->packets[back - 1] : 0);
        const wn_sent_frame *sent = sent_frame(c, out->frame, back);
        if (sent && out->packets[back] & ~sent->packets) return false;
    }
    out->taken = wn_get_number(in);
    int32_t newly_taken = (int32_t)(out->taken - c->stream.first);
    if (newly_taken > 0 && ((uint32_t)newly_taken > wn_sender_backlog(&c->stream) ||
                            !wn_sender_piece(&c->stream, (uint32_t)newly_taken - 1)->sent))
        return false;
    return out->frame <= c->server->frame &&
           (kind == WN_GREETING || wn_get_tick(in, out->frame, &out->first_tick));
}

static void acknowledge(wn_connection *c, wn_sent_frame *frame, uint32_t packets) {
    packets &= ~frame->acknowledged;
    frame->acknowledged |= packets;
    for (uint32_t at = frame->begin; packets && at != frame->end; at++) {
        wn_sent sent = c->log.items[at - c->log_dropped];
        if (!(packets >> sent.packet & 1)) continue;
        if (sent.is_piece) {
            uint32_t ahead = (sent.number - c->stream.first) % (1U << WN_PIECE_BITS);
            if (ahead < WN_MIN(wn_sender_backlog(&c->stream), WN_WINDOW))
                wn_sender_piece(&c->stream, ahead)->arrived = true;
        } else if (frame->frame > c->slots.items[sent.number].base) {
            wn_slot *slot = &c->slots.items[sent.number];
            slot->has_earlier = frame->frame == slot->base + 1 && slot->base_shown == sent.shown;
            slot->base = frame->frame;
            slot->base_shown = sent.shown;
        }
    }
}

static void take_acknowledgements(wn_connection *c, const reply *r, uint64_t now) {
    const weft_net_server *server = c->server;
    for (uint32_t back = WN_ACK_FRAMES; back-- > 0;) {
        wn_sent_frame *sent = sent_frame(c, r->frame, back);
        if (sent) acknowledge(c, sent, r->packets[back]);
    }
    if ((int32_t)(r->taken - c->stream.first) > 0)
        wn_sender_drop(&c->stream, r->taken - c->stream.first);
    if (r->frame > c->acknowledged_frame && server->frame - r->frame < WN_FRAMES) {
        uint64_t then = server->ticks[r->frame % WN_FRAMES];
        c->info.round_trip = (uint32_t)(now > then ? WN_MIN(now - then, UINT32_MAX) : 0);
        c->round_trip_frames = server->frame - r->frame;
    }
    // A packet that was overtaken says little about when the next will come.
    if (r->frame >= c->acknowledged_frame)
        c->echo = ((uint32_t)now - r->stamp) % (1U << WN_STAMP_BITS);
    c->acknowledged_frame = WN_MAX(c->acknowledged_frame, r->frame);
}

static weft_entity if_in_view(const void *connection, weft_entity entity) {
    const wn_connection *c = connection;
    uint32_t s = wn_map_get(&c->slot_of, entity);
    return s != WN_NONE && c->slots.items[s].shown ? entity : WEFT_NO_ENTITY;
}

// Takes the input whose words are in `server->input`.
static weft_status take_input(wn_connection *c, const wn_rule *rule, uint64_t tick, uint64_t now) {
    weft_net_server *server = c->server;
    weft_entity target = wn_entity_at(server->input.items);
    uint32_t place = wn_map_get(&server->tracked_of, target);
    void *value = server->value.items + (0 - (uintptr_t)server->value.items) % WEFT_MAX_ALIGN;
    wn_set_default(rule, value);
    wn_unpack(rule, server->input.items + 2, value, (wn_translator){if_in_view, c});
    bool admitted = tick + WEFT_NET_MAX_TICKS_APART > now && place != WN_NONE &&
                    server->tracked.items[place].owner == c->number + 1 &&
                    weft_alive(server->world, target) && wn_is_finite(rule, value);
    if (admitted && server->desc.admit) {
        server->busy = true;
        admitted = server->desc.admit(c->number, rule->channel, target, value, server->desc.user);
        server->busy = false;
    }
    weft_status status = WEFT_ERROR_ACCESS;
    if (admitted)
        status = wn_input_set(
            &server->schema, server->world, (weft_message){rule->channel, value, 0, target},
            WN_MAX(tick, now + 1), (uint64_t)c->number << CLIENT_KEY_SHIFT | c->input_serial++);
    if (status == WEFT_ERROR_MEMORY) return status;
    c->info.inputs_dropped += status != WEFT_OK;
    c->info.inputs_late += status == WEFT_OK && tick <= now;
    return WEFT_OK;
}

typedef struct input_reader {
    wn_connection *c;
    wn_reader in;
    uint64_t now;
    uint32_t rule; // of the last input, whose words the next is coded against
} input_reader;

// A tick's inputs rise by rule and then by target, so none comes twice. Those from number
// `first_taken` on are taken.
static weft_status read_tick(input_reader *r, uint64_t tick, uint32_t first_taken) {
    weft_net_server *server = r->c->server;
    uint32_t *words = server->input.items;
    for (uint32_t index = 0; wn_get(&r->in, 1); index++) {
        uint32_t number = wn_get_change(&r->in, r->rule);
        if (number >= server->schema.owned || (index > 0 && number < r->rule))
            return WEFT_ERROR_FORMAT;
        const wn_rule *rule = &server->schema.rules.items[number];
        if (rule->kind != WN_INPUT) return WEFT_ERROR_FORMAT;
        bool follows = number == r->rule;
        weft_entity last = wn_entity_at(words);
        for (uint32_t i = 0; i < 2 + rule->words; i++)
            words[i] = wn_get_change(&r->in, follows ? words[i] : 0);
        if (wn_overran(&r->in) || (index > 0 && follows && wn_entity_at(words).id <= last.id))
            return WEFT_ERROR_FORMAT;
        r->rule = number;
        if (index < first_taken) continue;
        WN_TRY(take_input(r->c, rule, tick, r->now));
        r->c->inputs_taken = index + 1;
    }
    return WEFT_OK;
}

static weft_status read_inputs(wn_connection *c, wn_reader in, const reply *header, uint64_t now,
                               bool take) {
    input_reader r = {c, in, now, WN_NONE};
    wn_moment moment = {header->frame};
    uint64_t tick = header->first_tick;
    for (; wn_get(&r.in, 1); tick++) {
        if (tick - header->first_tick > WEFT_NET_MAX_TICKS_APART) return WEFT_ERROR_FORMAT;
        moment.frame = wn_get_change(&r.in, moment.frame);
        moment.lag = wn_get_change(&r.in, moment.lag);
        // One that is too far ahead comes again, since it is not acknowledged.
        bool is_new = take && tick > c->input_tick && tick <= now + WEFT_NET_MAX_TICKS_APART;
        if (is_new && tick > c->input_tick + 1) {
            c->input_tick = tick - 1;
            c->inputs_taken = 0;
        }
        WN_TRY(read_tick(&r, tick, is_new ? c->inputs_taken : WN_NONE));
        if (!is_new) continue;
        c->input_tick = tick;
        c->inputs_taken = 0;
        uint64_t due = WN_MAX(tick, now + 1);
        c->moments[due % WN_FRAMES].tick = due;
        c->moments[due % WN_FRAMES].moment = moment;
    }
    return wn_at_end(&r.in) ? WEFT_OK : WEFT_ERROR_FORMAT;
}

static weft_status greet(wn_connection *c, uint64_t hash, const char *call) {
    weft_net_server *server = c->server;
    c->oldest_frame = server->frame + 1;
    c->messages_taken = server->posted.count;
    if (hash == server->schema.hash) {
        c->info.state = WEFT_NET_JOINED;
        return WEFT_OK;
    }
    const wn_bytes *text = &server->schema.text;
    if (!WN_RESERVE(&server->memory, c->scratch, 1 + text->count))
        return wn_no_memory(server->world, call);
    c->scratch.items[0] = WN_ITEM_SCHEMA;
    memcpy(c->scratch.items + 1, text->items, text->count);
    if (wn_sender_add(&server->memory, &c->stream, c->scratch.items, 1 + text->count))
        return wn_no_memory(server->world, call);
    c->info.state = WEFT_NET_MISMATCHED;
    wn_fail(server->world, WEFT_ERROR_SCHEMA,
            "%s: client %u has another schema, and will be told how it differs", call, c->number);
    return WEFT_OK;
}

static weft_status check(wn_connection *c, const void *data, size_t size, wn_reader *in,
                         uint32_t *kind, reply *r) {
    WN_TRY(wn_packet_open(data, size, in, kind));
    bool expected = *kind == WN_GREETING || (*kind == WN_REPLY && c->info.state == WEFT_NET_JOINED);
    if (!expected || !read_reply(c, in, *kind, r)) return WEFT_ERROR_FORMAT;
    if (*kind == WN_REPLY) return read_inputs(c, *in, r, 0, false);
    bool consistent = c->info.state != WEFT_NET_JOINED || r->hash == c->server->schema.hash;
    return consistent && wn_at_end(in) ? WEFT_OK : WEFT_ERROR_FORMAT;
}

weft_status weft_net_server_receive(weft_net_server *server, uint32_t client, const void *data,
                                    size_t size) {
    wn_connection *c;
    WN_TRY(wn_enter_connection(server, client, __func__, &c));
    if (!data && size > 0) return wn_null(server->world, __func__, "data");
    if (c->info.state == WEFT_NET_FAILED) return WEFT_ERROR_STATE;
    wn_reader in;
    uint32_t kind;
    reply r = {0};
    weft_status status = check(c, data, size, &in, &kind, &r);
    c->info.refused += status != WEFT_OK;
    WN_TRY(status);

    if (c->info.state == WEFT_NET_JOINING) WN_TRY(greet(c, r.hash, __func__));
    uint64_t now = wn_tick_of(&server->schema, server->world);
    take_acknowledgements(c, &r, now);
    if (c->info.state == WEFT_NET_MISMATCHED) return WEFT_ERROR_SCHEMA;
    if (kind == WN_GREETING) return WEFT_OK;
    if (c->input_tick > now + WEFT_NET_MAX_TICKS_APART)
        c->input_tick = now; // the clock was set back
    if (server->schema.has_inputs) wn_input_forget(&server->schema, server->world, now + 1);
    return read_inputs(c, in, &r, now, true);
}
