// Cuts items into pieces, and joins them again.
#include "stream.h"

// A length is one byte, or this one and three more.
enum { LONG_LENGTH = 255 };

static void append(wn_sender *s, const uint8_t *data, size_t size) {
    assert(s->pieces.items);
    while (size > 0) {
        wn_piece *last = wn_sender_backlog(s) ? &s->pieces.items[s->pieces.count - 1] : NULL;
        if (!last || last->closed || last->size == WN_PIECE_SIZE) {
            last = &s->pieces.items[s->pieces.count++];
            *last = (wn_piece){0};
        }
        size_t part = WN_MIN(size, (size_t)(WN_PIECE_SIZE - last->size));
        memcpy(last->data + last->size, data, part);
        last->size += (uint8_t)part;
        data += part;
        size -= part;
    }
}

weft_status wn_sender_add(wn_memory *memory, wn_sender *s, const uint8_t *item, size_t size) {
    assert(size <= WN_MAX_ITEM);
    size_t most = size / WN_PIECE_SIZE + 2;
    if (wn_sender_backlog(s) + most > WN_MAX_PIECES) return WEFT_ERROR_LIMIT;
    if (!WN_RESERVE(memory, s->pieces, s->pieces.count + most)) return WEFT_ERROR_MEMORY;
    uint32_t length = size < LONG_LENGTH ? (uint32_t)size : (uint32_t)size << 8 | LONG_LENGTH;
    append(s, (const uint8_t *)&length, size < LONG_LENGTH ? 1 : 4);
    append(s, item, size);
    return WEFT_OK;
}

void wn_sender_drop(wn_sender *s, uint32_t count) {
    assert(count <= wn_sender_backlog(s));
    s->first += count;
    s->skipped += count;
    if (count == 0 || s->skipped < wn_sender_backlog(s)) return;
    WN_DROP_FIRST(s->pieces, s->skipped);
    s->skipped = 0;
}

void wn_receiver_put(wn_receiver *r, uint32_t number, const wn_piece *piece) {
    if ((number - r->next) % (1U << WN_PIECE_BITS) >= WN_WINDOW) return;
    wn_piece *kept = &r->window.items[number % WN_WINDOW];
    *kept = *piece;
    kept->arrived = true;
}

static weft_status find_item(const wn_receiver *r, weft_span *item) {
    uint32_t left = r->bytes.count - r->used, header = 1;
    if (left == 0) return WEFT_ERROR_MISSING;
    const uint8_t *at = r->bytes.items + r->used;
    uint32_t length = at[0];
    if (length == LONG_LENGTH) {
        header = 4;
        if (left < header) return WEFT_ERROR_MISSING;
        length = at[1] | (uint32_t)at[2] << 8 | (uint32_t)at[3] << 16;
    }
    *item = (weft_span){at + header, length};
    return length > WN_MAX_ITEM     ? WEFT_ERROR_FORMAT
           : left - header < length ? WEFT_ERROR_MISSING
                                    : WEFT_OK;
}

weft_status wn_receiver_peek(wn_memory *memory, wn_receiver *r, weft_span *item) {
    for (;;) {
        weft_status status = find_item(r, item);
        if (status != WEFT_ERROR_MISSING) return status;
        r->taken = r->next;
        wn_piece *piece = r->window.items ? &r->window.items[r->next % WN_WINDOW] : NULL;
        if (!piece || !piece->arrived) return WEFT_ERROR_MISSING;
        if (r->used > 0) WN_DROP_FIRST(r->bytes, r->used);
        r->used = 0;
        if (!WN_RESERVE(memory, r->bytes, r->bytes.count + WN_PIECE_SIZE)) return WEFT_ERROR_MEMORY;
        memcpy(r->bytes.items + r->bytes.count, piece->data, piece->size);
        r->bytes.count += piece->size;
        piece->arrived = false;
        r->next++;
    }
}

void wn_receiver_take(wn_receiver *r, weft_span item) {
    r->used = (uint32_t)((const uint8_t *)item.data - r->bytes.items) + item.count;
}
