// A system's unread messages, as one list or sorted by the rows that they are addressed to.
#include "query/run.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, FEW_KEYS = 32 };

// Sorts by the high half, keeping the order of equals. `spare` is as long as `keys`.
static void sort_keys(uint64_t *keys, uint64_t *spare, uint32_t count, uint64_t used_bits) {
    if (count <= FEW_KEYS) {
        for (uint32_t i = 1; i < count; i++) {
            uint64_t key = keys[i];
            uint32_t at = i;
            for (; at > 0 && keys[at - 1] > key; at--) keys[at] = keys[at - 1];
            keys[at] = key;
        }
        return;
    }
    uint64_t *from = keys, *to = spare;
    for (uint32_t shift = 32; shift < 64 && used_bits >> shift; shift += DIGIT_BITS) {
        uint32_t starts[DIGITS + 1] = {0};
        for (uint32_t i = 0; i < count; i++) starts[(from[i] >> shift) % DIGITS + 1]++;
        for (uint32_t digit = 1; digit < DIGITS; digit++) starts[digit] += starts[digit - 1];
        for (uint32_t i = 0; i < count; i++) to[starts[(from[i] >> shift) % DIGITS]++] = from[i];
        uint64_t *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != keys) memcpy(keys, from, count * sizeof *keys);
}

bool wf_delivery_prepare(const weft_world *world, wf_term *term, bool copy) {
    wf_delivery *delivery = &term->delivery;
    weft_messages unread = wf_channel_unread(term->channel, &term->reader);
    bool inbox = term->kind == WEFT_TERM_INBOX;
    delivery->messages = unread;
    delivery->end = term->channel->delivered;
    delivery->keys.count = 0;
    if (unread.count == 0 || (!inbox && !copy)) return true;
    size_t size = term->channel->type.size;
    if (!wf_queue_reserve(world, term->channel, &delivery->copy, unread.count, false)) return false;
    char *payloads = delivery->copy.payloads.data;
    delivery->messages = (weft_messages){payloads, delivery->copy.targets.items, unread.count};
    if (!inbox) {
        memcpy(payloads, unread.data, unread.count * size);
        memcpy(delivery->copy.targets.items, unread.targets, unread.count * sizeof(weft_entity));
        return true;
    }
    if (!WF_VEC_RESERVE(&world->allocator, &delivery->keys, 2 * (size_t)unread.count)) return false;
    uint64_t used_bits = 0, *keys = delivery->keys.items;
    uint32_t count = 0;
    for (uint32_t i = 0; i < unread.count; i++) {
        const wf_record *record = wf_record_of(world, unread.targets[i]);
        if (record) used_bits |= keys[count++] = (uint64_t)record->location << 32 | i;
    }
    sort_keys(keys, keys + unread.count, count, used_bits);
    for (uint32_t i = 0; i < count; i++)
        wf_copy(payloads + i * size, (const char *)unread.data + (uint32_t)keys[i] * size, size);
    delivery->keys.count = count;
    return true;
}

void wf_delivery_free(const weft_world *world, wf_delivery *delivery) {
    wf_queue_free(world, &delivery->copy);
    WF_VEC_FREE(&world->allocator, &delivery->keys);
}

// The first message for `location` or beyond.
static uint32_t first_from(const wf_delivery *delivery, uint32_t location) {
    uint32_t low = 0, high = delivery->keys.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (delivery->keys.items[middle] >> 32 < location)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool wf_delivery_reaches(const wf_delivery *delivery, const wf_chunk *chunk) {
    uint32_t at = first_from(delivery, wf_location(chunk, 0));
    return at < delivery->keys.count && delivery->keys.items[at] >> (32 + WF_ROW_BITS) == chunk->id;
}

// As first_from, but with no search if `hint` is the answer.
static uint32_t first_near(const wf_delivery *delivery, uint32_t location, uint32_t hint) {
    const uint64_t *keys = delivery->keys.items;
    uint32_t count = delivery->keys.count, first = WF_MIN(hint, count);
    if ((first > 0 && keys[first - 1] >> 32 >= location) ||
        (first < count && keys[first] >> 32 < location))
        return first_from(delivery, location);
    return first;
}

uint32_t wf_delivery_gap(const wf_delivery *delivery, uint32_t location, uint32_t *hint) {
    *hint = first_near(delivery, location, *hint);
    if (*hint == delivery->keys.count) return UINT32_MAX;
    return (uint32_t)(delivery->keys.items[*hint] >> 32) - location;
}

weft_span wf_delivery_for(const wf_term *term, uint32_t location, uint32_t *hint) {
    const wf_delivery *delivery = &term->delivery;
    const uint64_t *keys = delivery->keys.items;
    uint32_t count = delivery->keys.count, first = first_near(delivery, location, *hint);
    uint32_t end = first;
    while (end < count && keys[end] >> 32 == location) end++;
    *hint = end;
    if (end == first) return (weft_span){0};
    return (weft_span){delivery->copy.payloads.data + (size_t)first * term->channel->type.size,
                       end - first};
}
