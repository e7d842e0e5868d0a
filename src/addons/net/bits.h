// Writing and reading bits, lowest first, and the one code for numbers.
//
// A number is some ones, a zero unless there are nine, and then bits that are added to a base:
//
//   ones   0   1   2    3    4    5    6    7    8    9
//   bits   0   2   3    4    5    6   10   16   23   32
//   base   0   1   5   13   29   61    0    0    0    0
#ifndef WN_BITS_H
#define WN_BITS_H

#include "support.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "words are stored as they lie in memory");

enum {
    WN_NUMBER_BITS = 41, // the most that a number takes
    WN_WRITE_SLACK = 8,  // bytes past the last bit that a writer may touch
};

/// It checks no bounds. Assigning an earlier copy takes back what was written since.
typedef struct wn_writer {
    uint8_t *at;
    uint64_t held; // the bits of the byte at `at`
    uint32_t used; // how many those are
} wn_writer;

/// Up to 56 bits, with none set above them.
WN_INLINE void wn_put(wn_writer *w, uint64_t bits, uint32_t count) {
    w->held |= bits << w->used;
    memcpy(w->at, &w->held, sizeof w->held);
    uint32_t total = w->used + count;
    w->at += total / 8;
    w->held >>= total & ~7U;
    w->used = total % 8;
}

typedef struct wn_code {
    uint16_t prefix, prefix_bits;
    uint16_t bits; // with the prefix
    uint16_t base;
} wn_code;

enum { WN_MOST_ONES = 9 };
extern const wn_code wn_codes_by_ones[WN_MOST_ONES + 1];
/// By the highest bit of the number plus 3.
extern const wn_code wn_codes_by_size[33];

WN_INLINE void wn_put_number(wn_writer *w, uint32_t number) {
    const wn_code *code = &wn_codes_by_size[63 - __builtin_clzll((uint64_t)number + 3)];
    wn_put(w, (uint64_t)(number - code->base) << code->prefix_bits | code->prefix, code->bits);
}

/// The difference, modulo 2^32, as 0, -1, 1, -2 and so on.
WN_INLINE void wn_put_change(wn_writer *w, uint32_t from, uint32_t to) {
    uint32_t difference = to - from;
    wn_put_number(w, difference << 1 ^ (0U - (difference >> 31)));
}

WN_INLINE size_t wn_bits_since(const wn_writer *w, const uint8_t *start) {
    return (size_t)(w->at - start) * 8 + w->used;
}

/// Fills the last byte with zeroes, and returns the end.
WN_INLINE uint8_t *wn_finish(wn_writer *w) {
    wn_put(w, 0, (8 - w->used) % 8);
    return w->at;
}

/// Past the end it reads zeroes, and wn_overran says so.
typedef struct wn_reader {
    const uint8_t *data;
    size_t size, bit;
} wn_reader;

WN_INLINE uint64_t wn_peek(const wn_reader *r) {
    uint64_t bits = 0;
    size_t byte = r->bit / 8;
    if (byte + sizeof bits <= r->size)
        memcpy(&bits, r->data + byte, sizeof bits);
    else if (byte < r->size)
        memcpy(&bits, r->data + byte, r->size - byte);
    return bits >> r->bit % 8;
}

/// Up to 32 bits.
WN_INLINE uint32_t wn_get(wn_reader *r, uint32_t count) {
    uint64_t bits = wn_peek(r);
    r->bit += count;
    return (uint32_t)(bits & ((1ULL << count) - 1));
}

static inline uint32_t wn_get_number(wn_reader *r) {
    uint64_t bits = wn_peek(r);
    const wn_code *code = &wn_codes_by_ones[__builtin_ctzll(~bits | 1U << WN_MOST_ONES)];
    r->bit += code->bits;
    return code->base + (uint32_t)((bits & ((1ULL << code->bits) - 1)) >> code->prefix_bits);
}

WN_INLINE uint32_t wn_get_change(wn_reader *r, uint32_t from) {
    uint32_t code = wn_get_number(r);
    return from + (code >> 1 ^ (0U - (code & 1)));
}

WN_INLINE bool wn_overran(const wn_reader *r) {
    return r->bit > r->size * 8;
}

/// Whether just the padding of the last byte is left.
WN_INLINE bool wn_at_end(const wn_reader *r) {
    return (r->bit + 7) / 8 == r->size && wn_peek(r) == 0;
}

#endif
