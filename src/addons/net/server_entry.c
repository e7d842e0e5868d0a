// Codes an entity's newest state against a baseline: once for many clients, or for one.
#include "server_entry.h"

enum {
    CODED_WORDS = 64, // a larger record's change is not expected to fit a summary
    PRELOADED = 128,  // slots at a time
};

typedef struct baseline {
    const wn_state *state; // NULL: none
    wn_trend trend;
    uint32_t name; // as packet.h has it
} baseline;

// The state of `age` frames before `frame`, and with `has_earlier`, that of the frame before it.
WN_INLINE baseline find_baseline(const wn_history *history, uint32_t frame, uint32_t age,
                                 bool has_earlier) {
    uint32_t back = wn_history_find(history, frame - age);
    if (back == history->count) return (baseline){0};
    baseline base = {wn_history_at(history, back), {.frames = age}, 2 * age};
    back += base.state->frame == frame - age;
    if (has_earlier && back < history->count) {
        base.trend.earlier = wn_history_at(history, back)->words;
        base.name += WN_TREND;
    }
    return base;
}

// Standings of which any one is enough to get every rule of both records.
static uint32_t getters_of_all(const wn_schema *schema, const uint32_t *a, const uint32_t *b) {
    uint32_t standings = WN_STANDINGS - 1;
    for (uint32_t w = 0; w < schema->mask_words; w++) {
        uint32_t rules = a[w] | b[w];
        for (uint32_t standing = 1; standing < WN_STANDINGS; standing *= 2)
            if (rules & ~schema->visible[standing | WN_ANYONE][w]) standings &= ~standing;
    }
    return standings;
}

void wn_code_change(const weft_net_server *server, const wn_history *history, wn_summary *summary) {
    const wn_state *now = wn_history_at(history, 0);
    if (now->size > CODED_WORDS) return;
    uint32_t age = atomic_load_explicit(&summary->age, memory_order_relaxed);
    baseline base = find_baseline(history, server->frame, age, true);
    if (!base.state) return;
    summary->code_for = (uint8_t)getters_of_all(&server->schema, now->words, base.state->words);
    if (!summary->code_for) return;
    uint8_t bytes[CODED_WORDS * (WN_NUMBER_BITS + 2) / 8 + 1 + WN_WRITE_SLACK];
    memset(bytes, 0, sizeof summary->code);
    wn_writer w = {bytes};
    wn_record_write(&server->schema, &w, (wn_sight){now->words, now->size, WN_STANDINGS - 1},
                    (wn_sight){base.state->words, base.state->size, WN_STANDINGS - 1}, &base.trend);
    size_t bits = wn_bits_since(&w, bytes);
    if (bits > (size_t)WN_CODE_PARTS * WN_CODE_PART_BITS) return;
    for (size_t part = 0; part < WN_CODE_PARTS; part++) {
        memcpy(&summary->code[part], bytes + part * WN_CODE_PART_BITS / 8, sizeof *summary->code);
        summary->code[part] &= (1ULL << WN_CODE_PART_BITS) - 1;
    }
    summary->code_bits = (uint8_t)bits;
    summary->code_base = (uint8_t)base.name;
}

uint32_t wn_preload_entries(const wn_connection *c, const uint32_t *slots, uint32_t count) {
    const wn_history *histories[PRELOADED];
    uint32_t ages[PRELOADED], found = 0;
    count = WN_MIN(count, PRELOADED);
    for (uint32_t i = 0; i < count; i++) {
        const wn_slot *slot = &c->slots.items[slots[i]];
        if (!slot->shown || wn_ready_code(c->server, slot)) continue;
        ages[found] = c->server->frame - slot->base;
        histories[found++] = &c->server->tracked.items[slot->tracked].history;
    }
    for (uint32_t i = 0; i < found; i++) wn_touch(histories[i]);
    for (uint32_t i = 0; i < found; i++) {
        wn_history_touch(histories[i], 0);
        wn_history_touch_baseline(histories[i], ages[i]);
    }
    return count;
}

void wn_write_entry(const wn_connection *c, wn_writer *w, uint32_t s, wn_last_entry *last) {
    const weft_net_server *server = c->server;
    const wn_slot *slot = &c->slots.items[s];
    if (!slot->shown) {
        wn_put_number(w, WN_GONE);
        wn_put_slot(w, s, last);
        return;
    }
    const wn_history *history = &server->tracked.items[slot->tracked].history;
    uint32_t age = server->frame - slot->base;
    baseline base = {0};
    if (slot->base_shown && age < WN_FRAMES)
        base = find_baseline(history, server->frame, age, slot->has_earlier);
    wn_sight then = {wn_empty_record};
    if (base.state) {
        // Any client's age will do, and the next frame reads it after a join.
        atomic_store_explicit(&server->summaries.items[slot->tracked].age, (uint8_t)age,
                              memory_order_relaxed);
        then = (wn_sight){base.state->words, base.state->size, slot->base_shown};
        wn_put_base(w, base.name, last);
        wn_put_slot(w, s, last);
    } else {
        wn_put_number(w, WN_FULL);
        wn_put_slot(w, s, last);
        wn_put_change(w, 0, (uint32_t)slot->entity.id);
        wn_put_change(w, 0, (uint32_t)(slot->entity.id >> 32));
    }
    const wn_state *now = wn_history_at(history, 0);
    wn_record_write(&server->schema, w, (wn_sight){now->words, now->size, slot->shown}, then,
                    &base.trend);
}
