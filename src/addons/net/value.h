// Between a value and its words: rounding, references and blending.
#ifndef WN_VALUE_H
#define WN_VALUE_H

#include "schema.h"

#include <math.h>

/// Turns one end's id of an entity into the other's, or into null.
typedef struct wn_translator {
    weft_entity (*translate)(const void *context, weft_entity entity);
    const void *context;
} wn_translator;

WN_INLINE weft_entity wn_entity_at(const uint32_t *words) {
    weft_entity entity;
    memcpy(&entity, words, sizeof entity);
    return entity;
}

/// A scalar that is neither of 32 bits nor a float within range. Returns the end of its words.
uint32_t *wn_pack_rare(const wn_scalar *scalar, const char *from, uint32_t *words);

/// Returns the end of the scalar's words.
WN_INLINE uint32_t *wn_pack_scalar(const wn_scalar *scalar, const void *value, uint32_t *words) {
    const char *from = (const char *)value + scalar->offset;
    if (scalar->type == WEFT_F32 && scalar->inverse > 0) {
        float real;
        memcpy(&real, from, sizeof real);
        double steps = real * scalar->inverse;
        if (__builtin_expect(fabs(steps) < INT32_MAX - 1, 1)) {
            *words = (uint32_t)lrint(steps);
            return words + 1;
        }
    } else if (WEFT_SCALAR_SIZE(scalar->type) == 4) {
        memcpy(words, from, sizeof *words);
        return words + 1;
    } else if (scalar->type == WEFT_U8) {
        *words = (uint8_t)*from;
        return words + 1;
    }
    return wn_pack_rare(scalar, from, words);
}

/// Returns the end of the words. References keep this end's ids.
WN_INLINE uint32_t *wn_pack(const wn_rule *rule, const void *value, uint32_t *words) {
    for (uint32_t i = 0; i < rule->scalars.count; i++)
        words = wn_pack_scalar(&rule->scalars.items[i], value, words);
    return words;
}

/// The same for many values, whose words start `stride` apart.
void wn_pack_many(const wn_rule *rule, const void *const *values, uint32_t count, uint32_t *words,
                  size_t stride);

/// Translates the references among a value's words, in place.
void wn_translate(const wn_rule *rule, uint32_t *words, wn_translator translator);

/// Writes the fields that are sent. Any words give a valid value. With no function in
/// `translator`, references are left as they are.
void wn_unpack(const wn_rule *rule, const uint32_t *words, void *value, wn_translator translator);

/// Writes the floats, `t` of the way from one value to the other.
void wn_blend(const wn_rule *rule, const uint32_t *from, const uint32_t *to, double t, void *value);

/// Whether no float that is sent is infinite or NaN.
bool wn_is_finite(const wn_rule *rule, const void *value);

double wn_read_real(const wn_scalar *scalar, const void *value);

void wn_set_default(const wn_rule *rule, void *value);

#endif
