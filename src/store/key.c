// Finding a component's member by name, and turning its values into keys.
#include "store/key.h"

// The N of a text that is "[N]", or UINT32_MAX.
static uint32_t read_subscript(const char *text) {
    uint64_t number = 0;
    const char *at = text + 1;
    for (; *at >= '0' && *at <= '9' && number < UINT32_MAX; at++)
        number = number * 10 + (uint64_t)(*at - '0');
    bool whole = at > text + 1 && at[0] == ']' && !at[1] && number < UINT32_MAX;
    return whole ? (uint32_t)number : UINT32_MAX;
}

weft_status wf_member_find(const weft_world *world, const wf_component *component, const char *text,
                           const char *call, wf_member *out) {
    const wf_type *type = &component->type;
    WF_TRY(wf_require(world, text, call, "the field"));
    *out = (wf_member){0};
    for (uint32_t i = 0; i < type->fields.count; i++) {
        const weft_field *field = &type->fields.items[i];
        size_t length = strlen(field->name);
        if (strncmp(text, field->name, length) != 0) continue;
        if (!text[length]) {
            *out = (wf_member){field->name, field->scalar, field->offset, field->count};
            return WEFT_OK;
        }
        uint32_t element = text[length] == '[' ? read_subscript(text + length) : UINT32_MAX;
        if (element < field->count)
            *out = (wf_member){field->name, field->scalar,
                               field->offset + element * WEFT_SCALAR_SIZE(field->scalar), 1};
    }
    if (out->name) return WEFT_OK;
    wf_fail(world, WEFT_ERROR_MISSING,
            "%s: %s has no field \"%.255s\": name one that is described with WEFT_FIELD", call,
            type->name, text);
    return WEFT_ERROR_MISSING;
}

// One value of a member. Its elements are `stride` apart, which in lanes is not their size.
static wf_strided row_elements(const wf_chunk *chunk, uint32_t slot, uint32_t row,
                               const wf_member *member) {
    uint32_t size = WEFT_SCALAR_SIZE(member->scalar);
    char *first = wf_scalar_at(chunk, slot, (wf_lane){member->offset, size}, row).first;
    return (wf_strided){first, chunk->archetype->slots[slot].split ? (size_t)size * chunk->lane_rows
                                                                   : size};
}

static wf_strided value_elements(const wf_member *member, const void *value) {
    return (wf_strided){(char *)value, WEFT_SCALAR_SIZE(member->scalar)};
}

static uint64_t key_of(const wf_member *member, wf_strided elements) {
    uint32_t bits = 8 * WEFT_SCALAR_SIZE(member->scalar);
    bool exact = wf_keys_exact(member);
    uint64_t key = 0;
    for (uint32_t i = 0; i < member->count; i++) {
        uint64_t element = wf_scalar_key(member->scalar, elements.first + i * elements.stride);
        if (element == 0 && member->scalar == WEFT_CHAR) break;
        if (exact) {
            key |= element << (i * bits);
        } else {
            key = (key + element + 1) * 0x9E3779B97F4A7C15ULL;
            key ^= key >> 32;
        }
    }
    return key;
}

static bool same_elements(const wf_member *member, wf_strided a, wf_strided b) {
    for (uint32_t i = 0; i < member->count; i++) {
        uint64_t element = wf_scalar_key(member->scalar, a.first + i * a.stride);
        if (element != wf_scalar_key(member->scalar, b.first + i * b.stride)) return false;
        if (element == 0 && member->scalar == WEFT_CHAR) break;
    }
    return true;
}

uint64_t wf_value_key(const wf_member *member, const void *value) {
    return key_of(member, value_elements(member, value));
}

WF_INLINE void scalar_keys(weft_scalar scalar, wf_strided from, uint32_t count, uint64_t *out) {
    for (uint32_t i = 0; i < count; i++)
        out[i] = wf_scalar_key(scalar, from.first + i * from.stride);
}

void wf_chunk_keys(const wf_chunk *chunk, uint32_t slot, const wf_member *member, uint64_t *out) {
    uint32_t count = chunk->count;
    if (member->count > 1) {
        for (uint32_t row = 0; row < count; row++)
            out[row] = key_of(member, row_elements(chunk, slot, row, member));
        return;
    }
    wf_strided from =
        wf_scalar_at(chunk, slot, (wf_lane){member->offset, WEFT_SCALAR_SIZE(member->scalar)}, 0);
    switch (member->scalar) { // the usual ones get loops of their own
    case WEFT_U32: scalar_keys(WEFT_U32, from, count, out); break;
    case WEFT_I32: scalar_keys(WEFT_I32, from, count, out); break;
    case WEFT_U64: scalar_keys(WEFT_U64, from, count, out); break;
    case WEFT_F32: scalar_keys(WEFT_F32, from, count, out); break;
    default: scalar_keys(member->scalar, from, count, out);
    }
}

bool wf_row_has_value(const wf_chunk *chunk, uint32_t slot, uint32_t row, const wf_member *member,
                      const void *value) {
    return same_elements(member, row_elements(chunk, slot, row, member),
                         value_elements(member, value));
}

bool wf_rows_same_value(const wf_chunk *a, uint32_t a_row, const wf_chunk *b, uint32_t b_row,
                        const wf_component *component, const wf_member *member) {
    return same_elements(
        member, row_elements(a, wf_slot_of(a->archetype, component->index), a_row, member),
        row_elements(b, wf_slot_of(b->archetype, component->index), b_row, member));
}
