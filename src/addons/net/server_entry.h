// Writes the entry of one slot: from its entity's summary if that has the code, or else afresh.
// The bits are the same either way.
#ifndef WN_SERVER_ENTRY_H
#define WN_SERVER_ENTRY_H

#include "server.h"

/// The most bytes that an entry with a ready code takes, with one that was part full.
enum { WN_READY_ENTRY_BYTES = (2 * WN_NUMBER_BITS + WN_CODE_PARTS * WN_CODE_PART_BITS) / 8 + 2 };

/// What an entry is coded against.
typedef struct wn_last_entry {
    uint32_t next_slot; // the one that takes the fewest bits
    uint32_t base;      // the name of the last baseline
} wn_last_entry;

/// Gives the summary the code of the newest state, if that is short. It is for the clients that get
/// all of the entity, and whose baseline has the age that one of them last had.
void wn_code_change(const weft_net_server *server, const wn_history *history, wn_summary *summary);

/// The summary whose code is the slot's change, or NULL.
WN_INLINE const wn_summary *wn_ready_code(const weft_net_server *server, const wn_slot *slot) {
    const wn_summary *summary = &server->summaries.items[slot->tracked];
    uint64_t name = 2ULL * (server->frame - slot->base) + (slot->has_earlier ? WN_TREND : 0);
    bool ready = name == summary->code_base && slot->shown == slot->base_shown &&
                 slot->shown & summary->code_for;
    return ready ? summary : NULL;
}

/// Loads the states that some of the first slots will need. Returns how many slots it looked at.
uint32_t wn_preload_entries(const wn_connection *c, const uint32_t *slots, uint32_t count);

/// The most bytes of the slot's record, when it is coded afresh.
WN_INLINE size_t wn_record_bytes(const weft_net_server *server, const wn_slot *slot) {
    if (!slot->shown) return 0;
    return (size_t)server->tracked.items[slot->tracked].history.stride * WN_NUMBER_BITS / 8;
}

/// Codes the entry afresh.
void wn_write_entry(const wn_connection *c, wn_writer *w, uint32_t s, wn_last_entry *last);

WN_INLINE void wn_put_slot(wn_writer *w, uint32_t s, wn_last_entry *last) {
    wn_put_change(w, last->next_slot, s);
    last->next_slot = s + 1;
}

WN_INLINE void wn_put_base(wn_writer *w, uint32_t name, wn_last_entry *last) {
    wn_put_number(w, name == last->base ? WN_SAME_BASE : WN_END + name);
    last->base = name;
}

/// `ready` is from wn_ready_code.
WN_INLINE void wn_copy_entry(const wn_summary *ready, wn_writer *w, uint32_t s,
                             wn_last_entry *last) {
    uint32_t bits = ready->code_bits;
    wn_put_base(w, ready->code_base, last);
    wn_put_slot(w, s, last);
    wn_put(w, ready->code[0], WN_MIN(bits, WN_CODE_PART_BITS));
    if (bits > WN_CODE_PART_BITS) wn_put(w, ready->code[1], bits - WN_CODE_PART_BITS);
}

#endif
