// Keys: the values of one described field, as 64-bit numbers for sorting and searching.
#ifndef WF_STORE_KEY_H
#define WF_STORE_KEY_H

#include "store/chunk.h"

/// A described member of a component, or one element of such an array.
typedef struct wf_member {
    const char *name; // of the whole field
    weft_scalar scalar;
    uint32_t offset, count;
} wf_member;

/// `text` is a field's name, which may end in [N].
weft_status wf_member_find(const weft_world *world, const wf_component *component, const char *text,
                           const char *call, wf_member *out);

WF_INLINE uint32_t wf_member_size(const wf_member *member) {
    return WEFT_SCALAR_SIZE(member->scalar) * member->count;
}

WF_INLINE bool wf_member_is_text(const wf_member *member) {
    return member->scalar == WEFT_CHAR && member->count > 1;
}

/// True if different values have different keys. Otherwise a key is a hash.
WF_INLINE bool wf_keys_exact(const wf_member *member) {
    return wf_member_size(member) <= sizeof(uint64_t);
}

/// Where one scalar of a plain, split or shared value lies in a chunk's rows.
typedef struct wf_strided {
    char *first;
    size_t stride;
} wf_strided;

WF_INLINE wf_strided wf_scalar_at(const wf_chunk *chunk, uint32_t slot, wf_lane scalar,
                                  uint32_t row) {
    const wf_slot *of = &chunk->archetype->slots[slot];
    if (of->split) return (wf_strided){wf_lane_at(chunk, slot, scalar, row), scalar.size};
    return (wf_strided){(char *)wf_cell(chunk, slot, row) + scalar.offset, of->size};
}

// Both zeros become one number, and so do all NaNs, which come last. This is done on the bits, so
// the thread's float environment cannot show.
WF_INLINE uint64_t wf_float_key(uint64_t bits, uint64_t sign, uint64_t infinity) {
    uint64_t magnitude = bits & (sign - 1);
    if (magnitude > infinity) return sign | (sign - 1);
    return bits & sign ? sign - magnitude : sign + magnitude;
}

/// A number that orders as the scalar does, and has no more bits. Entities order by index.
WF_INLINE uint64_t wf_scalar_key(weft_scalar scalar, const void *value) {
    uint32_t size = WEFT_SCALAR_SIZE(scalar);
    uint64_t bits = 0, sign = 1ULL << (8 * size - 1);
    if (size == 8) {
        memcpy(&bits, value, 8);
    } else if (size == 4) {
        uint32_t word;
        memcpy(&word, value, 4);
        bits = word;
    } else {
        const uint8_t *bytes = value;
        bits = bytes[0] | (size == 2 ? (uint32_t)bytes[1] << 8 : 0);
    }
    if (scalar >> 4 == WEFT_U8 >> 4) return bits;
    if (scalar >> 4 == WEFT_I8 >> 4) return bits ^ sign;
    if (scalar == WEFT_F32) return wf_float_key(bits, sign, 0x7F800000);
    if (scalar == WEFT_F64) return wf_float_key(bits, sign, 0x7FF0000000000000);
    return scalar == WEFT_ENTITY ? bits << 32 | bits >> 32 : bits;
}

/// The key of a member's value that lies whole in memory. Text may end early.
uint64_t wf_value_key(const wf_member *member, const void *value);

/// The keys of all a chunk's rows.
void wf_chunk_keys(const wf_chunk *chunk, uint32_t slot, const wf_member *member, uint64_t *out);

/// True if a row's member equals a value that lies whole in memory.
bool wf_row_has_value(const wf_chunk *chunk, uint32_t slot, uint32_t row, const wf_member *member,
                      const void *value);

/// True if two rows' members are equal.
bool wf_rows_same_value(const wf_chunk *a, uint32_t a_row, const wf_chunk *b, uint32_t b_row,
                        const wf_component *component, const wf_member *member);

#endif
