// Sorting few messages into inboxes, on one thread, at a cost that the world's size has no part in.
#include "message/inbox_sort.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, FEW_KEYS = 32 };

static void insertion_sort(uint64_t *keys, uint32_t count) {
    for (uint32_t i = 1; i < count; i++) {
        uint64_t key = keys[i];
        uint32_t at = i;
        for (; at > 0 && keys[at - 1] > key; at--) keys[at] = keys[at - 1];
        keys[at] = key;
    }
}

// Sorts by the high half, keeping the order of equals. Returns whichever array holds the result.
static uint64_t *sort_keys(uint64_t *keys, uint64_t *spare, uint32_t count) {
    if (count <= FEW_KEYS) {
        insertion_sort(keys, count);
        return keys;
    }
    uint64_t differing = 0;
    for (uint32_t i = 1; i < count; i++) differing |= keys[i] ^ keys[0];
    for (uint32_t shift = 32; shift < 64; shift += DIGIT_BITS) {
        if ((differing >> shift) % DIGITS == 0) continue;
        uint32_t starts[DIGITS + 1] = {0};
        for (uint32_t i = 0; i < count; i++) starts[(keys[i] >> shift) % DIGITS + 1]++;
        for (uint32_t digit = 1; digit < DIGITS; digit++) starts[digit] += starts[digit - 1];
        for (uint32_t i = 0; i < count; i++) spare[starts[(keys[i] >> shift) % DIGITS]++] = keys[i];
        uint64_t *sorted = spare;
        spare = keys;
        keys = sorted;
    }
    return keys;
}

wf_inboxes *wf_inboxes_sort_few(const weft_world *world, const wf_type *type,
                                weft_messages messages, wf_region *region) {
    size_t size = type->size, room = messages.count;
    size_t keys_at = wf_round_up(sizeof(wf_inboxes) + sizeof(wf_inbox_bucket), sizeof(uint64_t));
    size_t payloads_at = wf_round_up(keys_at + 2 * room * sizeof(uint64_t), type->align);
    char *bytes = wf_region_take(&world->bus->pool, region, payloads_at + room * size, type->align);
    if (!bytes) return NULL;
    wf_inboxes *inboxes = (wf_inboxes *)bytes;
    wf_inbox_bucket *bucket = (wf_inbox_bucket *)(inboxes + 1);
    uint64_t *keys = (uint64_t *)(bytes + keys_at), *spare = keys + room;
    uint32_t count = 0;
    for (uint32_t i = 0; i < messages.count; i++) {
        const wf_record *record = wf_record_of(world, messages.targets[i]);
        if (record) keys[count++] = (uint64_t)record->location << 32 | i;
    }
    const uint64_t *sorted = sort_keys(keys, spare, count);
    char *recipients = (char *)(sorted == keys ? spare : keys);
    *bucket = (wf_inbox_bucket){(wf_recipient *)recipients, bytes + payloads_at};
    for (uint32_t i = 0; i < count; i++) {
        wf_recipient recipient = {(uint32_t)(sorted[i] >> 32), i + 1};
        wf_copy(bucket->payloads + i * size,
                (const char *)messages.data + (uint32_t)sorted[i] * size, size);
        bucket->count += i == 0 || sorted[i - 1] >> 32 != recipient.location;
        memcpy(recipients + (bucket->count - 1) * sizeof recipient, &recipient, sizeof recipient);
    }
    *inboxes = (wf_inboxes){bucket, .bucket_count = 1, .shift = 32};
    return inboxes;
}
