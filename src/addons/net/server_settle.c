// Compares each of a client's slots with what the client is known to have, and lists those to send.
#include "server.h"

static const uint32_t *newest_record(const wn_tracked *tracked) {
    return wn_history_at(&tracked->history, 0)->words;
}

// `is` is what the slot shows from this frame on.
WN_INLINE bool has_changed(const weft_net_server *server, const wn_slot *slot, uint32_t is) {
    uint32_t was = slot->shown, changed_for = server->summaries.items[slot->tracked].changed_for;
    if (is == was) return changed_for & is;
    if (!is || !was || changed_for & (is | was)) return true;
    const wn_schema *schema = &server->schema;
    const uint32_t *record = newest_record(&server->tracked.items[slot->tracked]);
    for (uint32_t w = 0; w < schema->mask_words; w++)
        if (record[w] & (schema->visible[is][w] ^ schema->visible[was][w])) return true;
    return false;
}

// Clients that share the entity do this at the same time. The next frame reads it after a join.
static void need_from(wn_tracked *tracked, uint32_t frame) {
    uint32_t needed = atomic_load_explicit(&tracked->needed, memory_order_relaxed);
    while (frame < needed &&
           !atomic_compare_exchange_weak_explicit(&tracked->needed, &needed, frame,
                                                  memory_order_relaxed, memory_order_relaxed))
        continue;
}

static void end_streaming(const wn_connection *c, wn_slot *slot) {
    if ((int32_t)(c->stream.first - slot->next) < 0) return;
    slot->base = slot->sent;
    slot->base_shown = slot->streamed_shown;
    slot->streamed_shown = 0;
    slot->has_earlier = false;
}

// Returns whether the slot is due.
WN_INLINE bool settle(wn_connection *c, uint32_t s, uint32_t frame) {
    wn_slot *slot = &c->slots.items[s];
    const wn_summary *summary = &c->server->summaries.items[slot->tracked];
    slot->standing = slot->found;
    slot->found = 0;
    uint8_t shown = summary->audiences & slot->standing ? slot->standing : 0;
    if (has_changed(c->server, slot, shown)) {
        slot->changed = frame;
        if (!slot->shown) slot->entered = frame;
        c->info.changed += shown && s > 0;
    }
    slot->shown = shown;
    c->info.entities += shown && s > 0;
    if (slot->streamed_shown) end_streaming(c, slot);
    if (slot->changed <= slot->base && !slot->streamed_shown) {
        slot->base = frame;
        slot->base_shown = shown;
        slot->has_earlier = true;
        slot->claim = 0;
        if (!slot->standing) {
            slot->next = c->ended_slots;
            c->ended_slots = s;
        }
        return false;
    }
    // A baseline that is too old to name is no longer needed, but a later one may yet be.
    uint32_t oldest = WN_MAX(slot->base - (slot->base > 0), frame - WN_MIN(frame, WN_FRAMES - 1));
    if (oldest + WN_RECENT_FRAMES <= frame)
        need_from(&c->server->tracked.items[slot->tracked], oldest);
    if (slot->streamed_shown || (shown && summary->failure)) {
        c->info.held++;
        c->owned_held |= shown & WEFT_NET_OWNER;
        return false;
    }

    return true;
}

uint32_t wn_settle(wn_connection *c) {
    uint32_t frame = c->server->frame, *due = c->due.items, count = 0, owned = 0;
    c->info.entities = c->info.held = 0;
    c->owned_held = false;
    for (uint32_t s = 0; s < c->slots.count; s++)
        wn_touch(&c->server->summaries.items[c->slots.items[s].tracked].audiences);
    // Late acknowledgements make the slots call need_from. Others write `needed`; `users` is beside
    // it.
    if (c->acknowledged_frame + WN_RECENT_FRAMES <= frame + 1)
        for (uint32_t s = 0; s < c->slots.count; s++)
            wn_touch(&c->server->tracked.items[c->slots.items[s].tracked].users);
    for (uint32_t s = 0; s < c->slots.count; s++) {
        if (!c->slots.items[s].entity.id || !settle(c, s, frame)) continue;
        due[count++] = s;
        owned += c->slots.items[s].shown & WEFT_NET_OWNER;
    }
    c->due.count = count;
    if (owned == 0) return 0;
    // The client's own wait past the end of the list, while the others make room for them.
    uint32_t *first_own = due + count, others = count;
    for (uint32_t i = count, found = 0; i-- > 0;) {
        if (c->slots.items[due[i]].shown & WEFT_NET_OWNER)
            first_own[owned - ++found] = due[i];
        else
            due[--others] = due[i];
    }
    memcpy(due, first_own, owned * sizeof *due);
    return owned;
}

uint32_t wn_view_hash(const wn_connection *c) {
    uint64_t sum = 0;
    for (const wn_slot *slot = c->slots.items; slot < c->slots.items + c->slots.count; slot++)
        if (slot->shown)
            sum += wn_record_hash(&c->server->schema,
                                  newest_record(&c->server->tracked.items[slot->tracked]),
                                  slot->shown, slot->entity);
    return (uint32_t)sum;
}
