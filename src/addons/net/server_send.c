// Writes one client's packets for a frame.
//
// As a rule all that is due fits, and goes in the order of slots, which costs the fewest bits. When
// it does not, the slots with the largest claims go, and in every other frame the stream goes
// first.
#include "server_entry.h"

#include <stdlib.h>

enum {
    CODE_BITS = 4, // of WN_PIECE and of WN_END
    ENTRY_SLACK =
        128, // bytes for an entry's code, slot, id and two bits for each rule, and a header
    RESEND_MARGIN = 2, // frames past the round trip, after which a packet is taken for lost
    USUAL_GAP_BITS = 4,
};

typedef struct composer {
    wn_connection *c;
    wn_writer w;
    uint32_t start, limit; // of the open packet: its offset, and its most bits before the end
    uint32_t budget;       // bytes left, with the open packet's
    wn_last_entry last;
    uint32_t owned_left; // of the client's own that are due, those not in the first packet
    uint32_t hash;
    bool full; // something did not fit
} composer;

static uint32_t budget_of(const wn_connection *c) {
    return c->interest.budget ? c->interest.budget : UINT32_MAX;
}

static uint32_t room_in(const wn_connection *c, uint32_t budget) {
    return WN_MIN(budget, c->server->desc.packet_size);
}

static bool reserve_bytes(composer *p, size_t more) {
    wn_bytes *out = &p->c->out;
    size_t used = (size_t)(p->w.at - out->items);
    if (!WN_RESERVE(&p->c->server->memory, *out, used + more + ENTRY_SLACK + WN_SERVER_OVERHEAD)) {
        wn_note_failure(p->c, WEFT_ERROR_MEMORY);
        return false;
    }
    p->w.at = out->items + used;
    return true;
}

static void open_packet(composer *p) {
    const wn_connection *c = p->c;
    const weft_net_server *server = c->server;
    uint64_t tick = wn_frame_tick(server);
    p->start = (uint32_t)(p->w.at - c->out.items);
    p->limit = 8 * room_in(c, p->budget) - CODE_BITS;
    p->last = (wn_last_entry){.base = WN_FIRST_BASE};
    p->w = wn_packet_begin(p->w.at, c->info.state == WEFT_NET_JOINED ? WN_STATE : WN_MISMATCH);
    wn_put(&p->w, c->packet_count, 8);
    wn_put_number(&p->w, server->frame);
    wn_put_tick(&p->w, server->frame, tick);
    if (c->packet_count > 0) return;
    wn_put_change(&p->w, (uint32_t)tick, (uint32_t)c->input_tick);
    wn_put(&p->w, c->echo, WN_STAMP_BITS);
    wn_put(&p->w, server->desc.check_views, 1);
    if (server->desc.check_views) wn_put(&p->w, p->hash, 32);
}

static void close_packet(composer *p) {
    wn_put_number(&p->w, WN_END);
    uint32_t end = (uint32_t)(wn_finish(&p->w) - p->c->out.items);
    p->c->packet_ends[p->c->packet_count++] = end;
    p->budget -= end - p->start;
}

// Moves on to a packet with room for `bits`, if the budget has one.
static bool next_packet(composer *p, size_t bits) {
    const wn_connection *c = p->c;
    size_t used = (wn_bits_since(&p->w, c->out.items + p->start) + CODE_BITS + 7) / 8;
    p->full |= c->packet_count + 1 == WEFT_NET_MAX_PACKETS ||
               8 * (used + WN_SERVER_OVERHEAD) + bits > 8 * (size_t)p->budget;
    if (p->full) return false;
    close_packet(p);
    open_packet(p);
    return true;
}

WN_INLINE bool fits(const composer *p) {
    return wn_bits_since(&p->w, p->c->out.items + p->start) <= p->limit;
}

WN_INLINE void log_sent(wn_connection *c, uint32_t number, uint32_t shown, bool is_piece) {
    c->log.items[c->log.count++] = (wn_sent){number, shown, c->packet_count, is_piece};
}

WN_INLINE void log_entry(composer *p, uint32_t s) {
    uint32_t shown = p->c->slots.items[s].shown;
    p->owned_left -= shown & WEFT_NET_OWNER && p->c->packet_count == 0;
    log_sent(p->c, s, shown, false);
}

// Writes an entry alone, as an item of the stream. Returns its bits, or zero if memory ran out.
static size_t write_item(wn_connection *c, uint32_t s, size_t *header_bits) {
    weft_net_server *server = c->server;
    if (!WN_RESERVE(&server->memory, c->scratch,
                    wn_record_bytes(server, &c->slots.items[s]) + ENTRY_SLACK)) {
        wn_note_failure(c, WEFT_ERROR_MEMORY);
        return 0;
    }
    wn_writer w = {c->scratch.items};
    wn_put(&w, WN_ITEM_STATE, WN_ITEM_KIND_BITS);
    wn_put_number(&w, server->frame);
    wn_put_tick(&w, server->frame, wn_frame_tick(server));
    *header_bits = wn_bits_since(&w, c->scratch.items);
    wn_write_entry(c, &w, s, &(wn_last_entry){.base = WN_FIRST_BASE});
    size_t bits = wn_bits_since(&w, c->scratch.items);
    wn_finish(&w);
    return bits;
}

// For an entry that no packet has room for. It waits while the stream is behind.
static void stream_entry(wn_connection *c, uint32_t s) {
    wn_slot *slot = &c->slots.items[s];
    size_t header_bits,
        bits = wn_sender_backlog(&c->stream) < WN_WINDOW ? write_item(c, s, &header_bits) : 0;
    if (bits == 0) return;
    weft_status status =
        wn_sender_add(&c->server->memory, &c->stream, c->scratch.items, (bits + 7) / 8);
    if (status) {
        wn_note_failure(c, status);
        return;
    }
    slot->streamed_shown = slot->shown;
    slot->sent = c->server->frame;
    slot->next = c->stream.first + wn_sender_backlog(&c->stream);
    slot->claim = 0;
}

// The most bits of an entry that is sure to fit a first packet, whatever it is coded against.
static size_t largest_entry(const wn_connection *c) {
    return 8 * (size_t)(room_in(c, budget_of(c)) - WN_SERVER_OVERHEAD) - 2 * WN_NUMBER_BITS;
}

// Copies ready codes for as long as the slots have them and they are sure to fit the open packet.
// Returns how many.
static uint32_t copy_entries(composer *p, const uint32_t *slots, uint32_t count) {
    wn_connection *c = p->c;
    size_t room = WN_MIN(p->start + p->limit / 8, c->out.capacity - WN_WRITE_SLACK);
    const uint8_t *end = c->out.items + room;
    wn_writer w = p->w; // copies stay in registers
    wn_last_entry last = p->last;
    uint32_t i = 0;
    for (; i < count && end - w.at >= WN_READY_ENTRY_BYTES; i++) {
        const wn_slot *slot = &c->slots.items[slots[i]];
        const wn_summary *ready = wn_ready_code(c->server, slot);
        if (!ready || slot->streamed_shown) break;
        wn_copy_entry(ready, &w, slots[i], &last);
        log_entry(p, slots[i]);
    }
    p->w = w;
    p->last = last;
    return i;
}

static void put_entries(composer *p, const uint32_t *slots, uint32_t count) {
    wn_connection *c = p->c;
    for (uint32_t i = 0, loaded = 0; i < count && !p->full;) {
        if (i == loaded) loaded += wn_preload_entries(c, slots + i, count - i);
        i += copy_entries(p, slots + i, loaded - i);
        if (i == loaded) continue;
        const wn_slot *slot = &c->slots.items[slots[i]];
        if (slot->streamed_shown || !reserve_bytes(p, wn_record_bytes(c->server, slot))) {
            i++;
            continue;
        }
        wn_writer before = p->w;
        wn_last_entry last = p->last;
        wn_write_entry(c, &p->w, slots[i], &p->last);
        if (fits(p)) {
            log_entry(p, slots[i++]);
            continue;
        }
        p->last = last;
        size_t bits = wn_bits_since(&p->w, before.at) - before.used;
        p->w = before;
        if (bits > largest_entry(c))
            stream_entry(c, slots[i++]);
        else
            next_packet(p, bits + 2 * WN_NUMBER_BITS);
    }
}

static bool is_in_flight(const wn_connection *c, uint32_t sent) {
    return sent && c->server->frame - sent <= c->round_trip_frames + RESEND_MARGIN;
}

static void put_pieces(composer *p) {
    wn_connection *c = p->c;
    uint32_t count = WN_MIN(wn_sender_backlog(&c->stream), WN_WINDOW);
    if (!WN_RESERVE(&c->server->memory, c->log, c->log.count + count + c->due.count)) {
        wn_note_failure(c, WEFT_ERROR_MEMORY);
        return;
    }
    for (uint32_t ahead = 0; ahead < count && !p->full; ahead++) {
        wn_piece *piece = wn_sender_piece(&c->stream, ahead);
        if (piece->arrived || is_in_flight(c, piece->sent)) continue;
        if (!reserve_bytes(p, WN_PIECE_SIZE)) return;
        size_t bits = CODE_BITS + WN_PIECE_BITS + WN_PIECE_SIZE_BITS + 8U * piece->size;
        if (wn_bits_since(&p->w, c->out.items + p->start) + bits > p->limit &&
            !next_packet(p, bits))
            return;
        uint32_t number = (c->stream.first + ahead) % (1U << WN_PIECE_BITS);
        wn_put_number(&p->w, WN_PIECE);
        wn_put(&p->w, number, WN_PIECE_BITS);
        wn_put(&p->w, piece->size - 1U, WN_PIECE_SIZE_BITS);
        for (uint32_t i = 0; i < piece->size; i++) wn_put(&p->w, piece->data[i], 8);
        piece->closed = true;
        log_sent(c, number, 0, true);
    }
}

static int by_claim(const void *a, const void *b) {
    const wn_claim *x = a, *y = b;
    return x->claim != y->claim ? (x->claim < y->claim ? 1 : -1)
                                : (x->lot > y->lot) - (x->lot < y->lot);
}

// A state that is on its way gains no claim, and goes again only if there is room to spare.
static void order_by_claim(wn_connection *c) {
    const weft_net_server_desc *desc = &c->server->desc;
    const float most = 64;
    for (uint32_t i = 0; i < c->due.count; i++) {
        uint32_t s = c->due.items[i];
        wn_slot *slot = &c->slots.items[s];
        float priority = s == 0 || slot->shown & WEFT_NET_OWNER ? most : 1;
        if (desc->priority && s > 0 && slot->shown)
            priority = desc->priority(c->number, slot->entity, desc->user);
        if (slot->changed > slot->sent || !is_in_flight(c, slot->sent))
            slot->claim += fminf(fmaxf(priority, 1 / most), most);
        c->claims.items[i] = (wn_claim){slot->claim, s, (s + c->server->frame) * 0x9E3779B9U};
    }
    if (c->due.count > 0) qsort(c->claims.items, c->due.count, sizeof *c->claims.items, by_claim);
    for (uint32_t i = 0; i < c->due.count; i++) c->due.items[i] = c->claims.items[i].slot;
}

// Those that will fit go in the order of slots. The first keeps its place, so that it is sure to.
static void put_by_claim(composer *p) {
    wn_connection *c = p->c;
    size_t packet = c->server->desc.packet_size;
    size_t bytes = WN_MIN(p->budget, (WEFT_NET_MAX_PACKETS - c->packet_count) * packet);
    size_t used =
        wn_bits_since(&p->w, c->out.items + p->start) + 8 * (bytes / packet) * WN_SERVER_OVERHEAD;
    uint32_t chosen = 0;
    for (; chosen < c->due.count; chosen++) {
        size_t header_bits = 0,
               bits = write_item(c, c->due.items[chosen], &header_bits) - header_bits;
        if (bits <= largest_entry(c)) used += bits + USUAL_GAP_BITS;
        if (used > 8 * bytes) break;
    }
    if (chosen > 1) qsort(c->due.items + 1, chosen - 1, sizeof *c->due.items, wn_compare_words);
    put_entries(p, c->due.items, c->due.count);
}

static composer begin(wn_connection *c, uint32_t owned, uint32_t hash) {
    c->packet_count = 0;
    composer p = {c, {c->out.items}, .budget = budget_of(c), .owned_left = owned, .hash = hash};
    open_packet(&p);
    return p;
}

// Nothing counts as sent until here. `begin` is where the frame's part of the log starts.
static void commit(composer *p, uint32_t begin, bool by_claims) {
    wn_connection *c = p->c;
    uint32_t frame = c->server->frame, states = 0;
    close_packet(p);
    for (const wn_sent *sent = c->log.items + begin; sent < c->log.items + c->log.count; sent++) {
        states += !sent->is_piece;
        if (sent->is_piece) {
            wn_sender_piece(&c->stream, (sent->number - c->stream.first) % (1U << WN_PIECE_BITS))
                ->sent = frame;
        } else if (by_claims) {
            c->slots.items[sent->number].claim = 0;
            c->slots.items[sent->number].sent = frame;
        }
    }
    c->info.held += c->due.count - states;
    c->crowded = p->full;
    if (p->owned_left == 0 && !c->owned_held) c->out.items[WN_ENVELOPE] |= WN_HAS_OWNED;
    c->out.items[p->start + WN_ENVELOPE] |= WN_LAST | (c->info.held ? 0 : WN_WHOLE);
    for (uint32_t i = 0, start = 0; i < c->packet_count; start = c->packet_ends[i++])
        wn_packet_seal(c->out.items + start, c->packet_ends[i] - start);
    c->frames[frame % WN_FRAMES] =
        (wn_sent_frame){frame, (uint32_t)((1ULL << c->packet_count) - 1), 0, c->log_dropped + begin,
                        c->log_dropped + c->log.count};
    c->info.tick = wn_frame_tick(c->server);
    c->info.packets += c->packet_count;
    c->info.payload_bytes += c->packet_ends[c->packet_count - 1];
}

// Forgets the frames that no acknowledgement can still say anything about.
static void trim_log(wn_connection *c) {
    uint32_t now = c->server->frame, dropped = c->log.count;
    for (; c->oldest_frame < now; c->oldest_frame++) {
        wn_sent_frame *sent = &c->frames[c->oldest_frame % WN_FRAMES];
        if (sent->frame != c->oldest_frame) continue;
        if (sent->acknowledged != sent->packets && now - sent->frame < WN_FRAMES &&
            c->acknowledged_frame < sent->frame + WN_ACK_FRAMES) {
            dropped = sent->begin - c->log_dropped;
            break;
        }
        sent->frame = 0;
    }
    if (dropped == 0 || dropped < c->log.count / 2) return;
    WN_DROP_FIRST(c->log, dropped);
    c->log_dropped += dropped;
}

void wn_send(wn_connection *c) {
    wn_memory *memory = &c->server->memory;
    uint32_t owned = 0;
    if (c->info.state == WEFT_NET_JOINED) {
        if (!c->look_failed) wn_stream_messages(c);
        owned = wn_settle(c);
    }
    trim_log(c);
    if (c->info.state == WEFT_NET_FAILED || c->look_failed) return;
    if (!WN_RESERVE(memory, c->log, c->log.count + c->due.count + 1) ||
        !WN_RESERVE(memory, c->claims, c->due.count) ||
        !WN_RESERVE(memory, c->out, WN_SERVER_OVERHEAD + WN_WRITE_SLACK)) {
        wn_note_failure(c, WEFT_ERROR_MEMORY);
        return;
    }
    uint32_t hash = c->server->desc.check_views ? wn_view_hash(c) : 0, log_begin = c->log.count;
    composer p = begin(c, owned, hash);
    if (!c->crowded) {
        put_entries(&p, c->due.items, c->due.count);
        put_pieces(&p);
        if (!p.full) {
            commit(&p, log_begin, false);
            return;
        }
        c->log.count = log_begin;
        p = begin(c, owned, hash);
    }
    order_by_claim(c);
    bool stream_first = c->server->frame % 2;
    if (stream_first) put_pieces(&p);
    if (!p.full) put_by_claim(&p);
    if (!stream_first) put_pieces(&p);
    commit(&p, log_begin, true);
}
