// The *stream*: bytes that reach a client once and in order, in numbered *pieces*.
//
// It carries *items*: runs of messages, states too large for a packet, and the text of a schema
// that differs. Each is its length and then its bits, which start with its kind.
#ifndef WN_STREAM_H
#define WN_STREAM_H

#include "support.h"

enum {
    WN_PIECE_SIZE = 64, // with its header, one fits the least budget
    WN_PIECE_BITS = 16, // of a piece's number that are sent
    WN_PIECE_SIZE_BITS = 6,
    WN_WINDOW = 1024,      // pieces that may be sent past those that the client has taken
    WN_MAX_PIECES = 16384, // that wait for one client
    WN_MAX_ITEM = 1 << 17, // bytes; the largest record takes about 82 KiB
    WN_ITEM_KIND_BITS = 2,
};

typedef enum wn_item_kind { WN_ITEM_MESSAGES, WN_ITEM_STATE, WN_ITEM_SCHEMA } wn_item_kind;

typedef struct wn_piece {
    uint32_t sent; // the last frame that had it, or zero
    uint8_t size;
    bool closed; // it is in a packet, so nothing may be added
    bool arrived;
    uint8_t data[WN_PIECE_SIZE];
} wn_piece;

/// Starts zeroed. Piece numbers wrap.
typedef struct wn_sender {
    WN_ARRAY(wn_piece) pieces;
    uint32_t skipped; // at the start of the array, and no longer needed
    uint32_t first;   // the number of the next one
} wn_sender;

static inline uint32_t wn_sender_backlog(const wn_sender *s) {
    return s->pieces.count - s->skipped;
}

/// The piece that is `ahead` past the first.
static inline wn_piece *wn_sender_piece(const wn_sender *s, uint32_t ahead) {
    assert(ahead < wn_sender_backlog(s));
    return &s->pieces.items[s->skipped + ahead];
}

/// Appends a whole item, or nothing. WEFT_ERROR_LIMIT past WN_MAX_PIECES.
weft_status wn_sender_add(wn_memory *memory, wn_sender *s, const uint8_t *item, size_t size);

/// Forgets the first `count` pieces.
void wn_sender_drop(wn_sender *s, uint32_t count);

/// Starts zeroed.
typedef struct wn_receiver {
    WN_ARRAY(wn_piece) window; // by number, modulo WN_WINDOW
    uint32_t next;             // the first piece that has not been joined to `bytes`
    uint32_t taken;            // the same, but behind it while a whole item waits
    wn_bytes bytes;
    uint32_t used; // of those
} wn_receiver;

/// Keeps a piece, by the low bits of its number, unless it is old. The window must be allocated.
void wn_receiver_put(wn_receiver *r, uint32_t number, const wn_piece *piece);

/// Finds the next whole item. WEFT_ERROR_MISSING if none has come, WEFT_ERROR_FORMAT if it is too
/// long, or WEFT_ERROR_MEMORY. It stays the next until it is taken.
weft_status wn_receiver_peek(wn_memory *memory, wn_receiver *r, weft_span *item);
void wn_receiver_take(wn_receiver *r, weft_span item);

#endif
