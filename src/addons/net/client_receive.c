// Takes a server's packet. All of it is decoded and given room before any of it is kept.
#include "client.h"

/// An entry in `staged`. A state's wn_received follows it, or a wn_piece.
typedef struct staged {
    uint32_t number; // of the slot, or the piece
    uint32_t size;   // words that follow
    uint32_t is_piece, keep_from;
} staged;

enum {
    STAGED_WORDS = sizeof(staged) / sizeof(uint32_t),
    PIECE_WORDS = sizeof(wn_piece) / sizeof(uint32_t)
};

typedef struct decoder {
    weft_net_client *client;
    wn_reader in;
    uint32_t frame;
    uint64_t tick;
    uint32_t next_slot, base; // what the next entry is coded against
} decoder;

typedef struct header {
    uint32_t kind, flags, index;
    uint32_t input_tick, echo, has_hash, hash;
} header;

static uint32_t frames_before(uint32_t frame, uint32_t count) {
    return frame - WN_MIN(frame, count);
}

weft_status wn_no_room(const weft_net_client *client) {
    return client->received.limited ? WEFT_ERROR_LIMIT : WEFT_ERROR_MEMORY;
}

static weft_status stage(weft_net_client *client, staged entry, const void *words) {
    wn_words *all = &client->staged;
    if (!WN_RESERVE(&client->received, *all, all->count + STAGED_WORDS + entry.size))
        return wn_no_room(client);
    memcpy(all->items + all->count, &entry, sizeof entry);
    memcpy(all->items + all->count + STAGED_WORDS, words, entry.size * sizeof(uint32_t));
    all->count += STAGED_WORDS + entry.size;
    return WEFT_OK;
}

static weft_status read_piece(decoder *d) {
    weft_net_client *client = d->client;
    uint32_t number = wn_get(&d->in, WN_PIECE_BITS);
    wn_piece piece = {.size = (uint8_t)(1 + wn_get(&d->in, WN_PIECE_SIZE_BITS))};
    for (uint32_t i = 0; i < piece.size; i++) piece.data[i] = (uint8_t)wn_get(&d->in, 8);
    if (wn_overran(&d->in)) return WEFT_ERROR_FORMAT;
    if (!WN_RESERVE(&client->received, client->stream.window, WN_WINDOW)) return wn_no_room(client);
    return stage(client, (staged){number, PIECE_WORDS, true}, &piece);
}

// WEFT_ERROR_MISSING if the baseline has been dropped.
static weft_status find_base(const weft_net_client *client, uint32_t s, uint32_t frame,
                             const wn_received **base) {
    if (s >= client->slots.count) return WEFT_ERROR_FORMAT;
    const wn_replica *slot = &client->slots.items[s];
    uint32_t back = wn_history_find(&slot->history, frame);
    if (back == slot->history.count)
        return frame < slot->floor ? WEFT_ERROR_MISSING : WEFT_ERROR_FORMAT;
    *base = wn_received_at(slot, back);
    return (*base)->remote ? WEFT_OK : WEFT_ERROR_FORMAT;
}

static weft_status read_state(decoder *d, uint32_t code) {
    weft_net_client *client = d->client;
    const wn_schema *schema = &client->schema;
    uint32_t s = wn_get_change(&d->in, d->next_slot), size = schema->head_words;
    if (s > WEFT_NET_MAX_VIEW) return WEFT_ERROR_FORMAT;
    d->next_slot = s + 1;
    wn_received *state = (wn_received *)client->record.items;
    *state = (wn_received){.tick = d->tick};
    const uint32_t *base = wn_empty_record;
    wn_trend trend = {0};
    if (code == WN_FULL) {
        state->remote = wn_get_change(&d->in, 0);
        state->remote |= (uint64_t)wn_get_change(&d->in, 0) << 32;
        if (!state->remote || (state->remote == WN_SINGLETONS.id) != (s == 0))
            return WEFT_ERROR_FORMAT;
    } else if (code != WN_GONE) {
        if (code > WN_END) d->base = code - WN_END;
        trend.frames = d->base / 2;
        if (trend.frames == 0 || trend.frames >= WN_MIN(WN_FRAMES, d->frame))
            return WEFT_ERROR_FORMAT;
        const wn_received *found;
        state->base = d->frame - trend.frames;
        if (d->base & WN_TREND) {
            WN_TRY(find_base(client, s, state->base - 1, &found));
            trend.earlier = found->record;
        }
        WN_TRY(find_base(client, s, state->base, &found));
        state->remote = found->remote;
        base = found->record;
    }
    if (code == WN_GONE)
        memset(state->record, 0, size * sizeof(uint32_t));
    else
        size = wn_record_read(schema, &d->in, base, trend,
                              s ? &schema->of_entities : &schema->of_singletons, state->record);
    if (size == 0 || wn_overran(&d->in)) return WEFT_ERROR_FORMAT;

    // Later baselines are no older than this one. A late packet's, or the moment shown, may be.
    uint32_t oldest = frames_before(d->frame, WN_FRAMES - 1), needed = WN_MAX(state->base, oldest);
    if (schema->interpolates)
        needed = WN_MIN(needed, WN_MAX(frames_before(client->moment.frame,
                                                     client->moment.lag / WN_MOMENT_STEPS + 1),
                                       oldest));
    return stage(client,
                 (staged){s, WN_RECEIVED_WORDS + size, false, frames_before(needed, WN_ACK_FRAMES)},
                 state);
}

static weft_status read_entries(decoder *d, uint32_t kind) {
    for (uint32_t code; (code = wn_get_number(&d->in)) != WN_END;) {
        if (code != WN_PIECE && kind == WN_MISMATCH) return WEFT_ERROR_FORMAT;
        WN_TRY(code == WN_PIECE ? read_piece(d) : read_state(d, code));
    }
    return wn_at_end(&d->in) ? WEFT_OK : WEFT_ERROR_FORMAT;
}

static const staged *next_staged(const weft_net_client *client, const staged *entry) {
    const uint32_t *all = client->staged.items;
    size_t at = entry ? (size_t)((const uint32_t *)entry - all) + STAGED_WORDS + entry->size : 0;
    return at < client->staged.count ? (const staged *)(all + at) : NULL;
}

// Nothing that this changes shows, if the packet is then refused.
static weft_status reserve(weft_net_client *client) {
    wn_memory *memory = &client->received;
    client->packet_serial++;
    for (const staged *entry = NULL; (entry = next_staged(client, entry));) {
        if (entry->is_piece) continue;
        if (!WN_RESERVE(memory, client->slots, entry->number + 1) ||
            !WN_RESERVE(memory, client->dirty, entry->number + 1))
            return wn_no_room(client);
        client->slots.count = WN_MAX(client->slots.count, entry->number + 1);
        wn_replica *slot = &client->slots.items[entry->number];
        if (slot->packet == client->packet_serial) return WEFT_ERROR_FORMAT;
        slot->packet = client->packet_serial;
        if (!wn_history_reserve(memory, &slot->history, entry->size)) return wn_no_room(client);
    }
    return WEFT_OK;
}

static void confirm(weft_net_client *client, uint32_t frame, uint64_t tick) {
    if (frame <= client->confirmed_frame) return;
    client->confirmed_frame = frame;
    client->confirmed_tick = tick;
    client->has_news = true;
}

static bool differs(const wn_state *a, const wn_state *b) {
    const wn_received *x = (const wn_received *)a->words, *y = (const wn_received *)b->words;
    return a->size != b->size || x->remote != y->remote ||
           memcmp(x->record, y->record, (a->size - WN_RECEIVED_WORDS) * sizeof(uint32_t)) != 0;
}

static void keep_state(weft_net_client *client, const staged *entry, uint32_t frame) {
    wn_replica *slot = &client->slots.items[entry->number];
    wn_history *history = &slot->history;
    uint32_t back = wn_history_find(history, frame);
    if (frame < slot->floor ||
        (back < history->count && wn_history_at(history, back)->frame == frame))
        return;
    wn_state *state = wn_history_insert(history, frame, entry->size);
    memcpy(state->words, entry + 1, entry->size * sizeof(uint32_t));
    const wn_received *received = wn_received_at(slot, back);
    bool is_entity = received->remote && entry->number > 0;
    client->info.changed += is_entity && (back + 1 == history->count ||
                                          differs(state, wn_history_at(history, back + 1)));
    if (back == 0) {
        client->info.entities += (uint32_t)is_entity - slot->in_view;
        slot->in_view = is_entity;
        if (!slot->dirty) client->dirty.items[client->dirty.count++] = entry->number;
        slot->dirty = client->has_news = true;
        if (wn_bit(received->record, client->schema.owned)) confirm(client, frame, received->tick);
    }
    uint32_t count = history->count;
    wn_history_keep_from(history, entry->keep_from);
    if (history->count < count) slot->floor = wn_history_at(history, history->count - 1U)->frame;
}

static void keep_staged(weft_net_client *client, uint32_t frame) {
    for (const staged *entry = NULL; (entry = next_staged(client, entry));) {
        if (entry->is_piece)
            wn_receiver_put(&client->stream, entry->number, (const wn_piece *)(entry + 1));
        else
            keep_state(client, entry, frame);
    }
}

weft_status wn_take_streamed_state(weft_net_client *client, wn_reader *in) {
    decoder d = {client, *in, .base = WN_FIRST_BASE};
    d.frame = wn_get_number(&d.in);
    if (d.frame == 0 || d.frame > client->frame || !wn_get_tick(&d.in, d.frame, &d.tick))
        return WEFT_ERROR_FORMAT;
    uint32_t code = wn_get_number(&d.in);
    if (code == WN_PIECE || code == WN_END) return WEFT_ERROR_FORMAT;
    client->staged.count = 0;
    WN_TRY(read_state(&d, code));
    if (!wn_at_end(&d.in)) return WEFT_ERROR_FORMAT;
    WN_TRY(reserve(client));
    // The server sends nothing else of the slot until this has been taken.
    if (wn_history_find(&client->slots.items[d.next_slot - 1].history, d.frame) > 0)
        return WEFT_ERROR_FORMAT;
    keep_staged(client, d.frame);
    return WEFT_OK;
}

static void check_view(weft_net_client *client, const wn_seen_frame *seen) {
    uint64_t sum = 0;
    for (const wn_replica *slot = client->slots.items;
         slot && slot < client->slots.items + client->slots.count; slot++) {
        if (seen->frame < slot->floor) return;
        uint32_t back = wn_history_find(&slot->history, seen->frame);
        const wn_received *state = back < slot->history.count ? wn_received_at(slot, back) : NULL;
        if (state && state->remote)
            sum += wn_record_hash(&client->schema, state->record, WN_STANDINGS - 1,
                                  (weft_entity){state->remote});
    }
    client->info.views_checked++;
    client->info.view_mismatches += (uint32_t)sum != seen->hash;
}

// The offset rises at once, so that inputs are not late, and falls slowly.
static void take_echo(weft_net_client *client, const header *h, uint64_t tick) {
    const double fall = 0.02, jump = 16;
    const uint32_t range = 1U << WN_STAMP_BITS;
    uint64_t behind = tick - (uint64_t)client->clock;
    int32_t round_trip =
        (int32_t)((h->echo - (uint32_t)behind + range / 2) % range) - (int32_t)range / 2;
    double offset = (double)(int64_t)behind + round_trip;
    bool falls = client->has_offset && offset < client->offset && offset > client->offset - jump;
    client->offset = falls ? client->offset + (offset - client->offset) * fall : offset;
    client->has_offset = true;
    client->info.round_trip = (uint32_t)WN_MAX(round_trip, 0);
    client->inputs_acknowledged =
        tick + (uint64_t)(int64_t)(int32_t)(h->input_tick - (uint32_t)tick);
    if (client->inputs_acknowledged > tick + WEFT_NET_MAX_TICKS_APART)
        client->inputs_acknowledged = 0;
}

static void note_packet(weft_net_client *client, const decoder *d, const header *h) {
    wn_seen_frame *seen = &client->frames[d->frame % WN_FRAMES];
    if (seen->frame != d->frame) *seen = (wn_seen_frame){.frame = d->frame, .tick = d->tick};
    seen->packets |= 1U << h->index;
    client->info.packets++;
    client->info.payload_bytes += d->in.size;
    if (d->frame > client->frame) {
        client->frame = d->frame;
        client->info.tick = d->tick;
    }
    if (h->kind == WN_MISMATCH) return;
    client->info.state = WEFT_NET_JOINED;
    if (h->flags & WN_HAS_OWNED) confirm(client, d->frame, d->tick);
    if (h->index == 0) {
        seen->has_hash = h->has_hash;
        seen->hash = h->hash;
        if (d->frame == client->frame) take_echo(client, h, d->tick);
    }
    if (h->flags & WN_LAST) {
        seen->expected = UINT32_MAX >> (31 - h->index);
        seen->whole = h->flags & WN_WHOLE;
    }
    if (seen->packets != seen->expected || !seen->whole) return;
    client->whole_frame = WN_MAX(client->whole_frame, d->frame);
    if (seen->has_hash) check_view(client, seen);
}

static bool read_header(decoder *d, header *h) {
    h->flags = wn_get(&d->in, 8);
    h->index = h->flags % WEFT_NET_MAX_PACKETS;
    d->frame = wn_get_number(&d->in);
    if (d->frame == 0 || !wn_get_tick(&d->in, d->frame, &d->tick)) return false;
    if (h->index == 0) {
        h->input_tick = wn_get_change(&d->in, (uint32_t)d->tick);
        h->echo = wn_get(&d->in, WN_STAMP_BITS);
        h->has_hash = wn_get(&d->in, 1);
        if (h->has_hash) h->hash = wn_get(&d->in, 32);
    }
    bool joined = d->client->info.state == WEFT_NET_JOINED;
    return !wn_overran(&d->in) && (h->kind == WN_STATE || (h->kind == WN_MISMATCH && !joined));
}

static weft_status take_packet(weft_net_client *client, const void *data, size_t size) {
    decoder d = {client, .base = WN_FIRST_BASE};
    header h = {0};
    WN_TRY(wn_packet_open(data, size, &d.in, &h.kind));
    if (!read_header(&d, &h)) return WEFT_ERROR_FORMAT;
    const wn_seen_frame *seen = &client->frames[d.frame % WN_FRAMES];
    if (d.frame <= frames_before(client->frame, WN_ACK_FRAMES) ||
        (seen->frame == d.frame && seen->packets >> h.index & 1))
        return WEFT_OK;
    client->staged.count = 0;
    weft_status status = read_entries(&d, h.kind);
    if (status == WEFT_ERROR_MISSING) return d.frame < client->frame ? WEFT_OK : WEFT_ERROR_FORMAT;
    WN_TRY(status);
    WN_TRY(reserve(client));
    keep_staged(client, d.frame);
    note_packet(client, &d, &h);
    return WEFT_OK;
}

weft_status weft_net_client_receive(weft_net_client *client, const void *data, size_t size) {
    WN_TRY(wn_enter_client(client, __func__));
    if (!data && size > 0) return wn_null(client->world, __func__, "data");
    if (client->info.state == WEFT_NET_MISMATCHED) return WEFT_ERROR_SCHEMA;
    if (client->info.state == WEFT_NET_FAILED) return WEFT_ERROR_STATE;
    weft_status status = take_packet(client, data, size);
    if (status == WEFT_OK) status = wn_take_items(client);
    if (status == WEFT_ERROR_MEMORY) return wn_no_memory(client->world, __func__);
    if (status == WEFT_ERROR_SCHEMA)
        return wn_fail(client->world, status, "%s: the schemas differ: %s", __func__,
                       client->mismatch);
    client->info.refused += status != WEFT_OK;
    return status;
}
