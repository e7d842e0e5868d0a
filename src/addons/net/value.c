// Between a value and its words.
//
// A rounded float is a signed count of its precision, of the float's own width. The largest count
// each way is an infinity, the one below the lowest is NaN, and other values stop short of those.
#include "value.h"

static uint32_t words_of(const wn_scalar *scalar) {
    return WEFT_SCALAR_SIZE(scalar->type) == 8 ? 2 : 1;
}

static bool is_float(const wn_scalar *scalar) {
    return scalar->type == WEFT_F32 || scalar->type == WEFT_F64;
}

static int64_t infinite_count(const wn_scalar *scalar) {
    return scalar->type == WEFT_F32 ? INT32_MAX : INT64_MAX;
}

static double load_real(const wn_scalar *scalar, const void *from) {
    float narrow;
    double wide;
    if (scalar->type == WEFT_F32) {
        memcpy(&narrow, from, sizeof narrow);
        return narrow;
    }
    memcpy(&wide, from, sizeof wide);
    return wide;
}

static void store_real(const wn_scalar *scalar, double real, void *to) {
    if (scalar->type == WEFT_F32)
        memcpy(to, &(float){(float)real}, sizeof(float));
    else
        memcpy(to, &real, sizeof real);
}

double wn_read_real(const wn_scalar *scalar, const void *value) {
    return load_real(scalar, (const char *)value + scalar->offset);
}

static int64_t round_real(const wn_scalar *scalar, double real) {
    int64_t most = infinite_count(scalar);
    if (isnan(real)) return -most - 1;
    double steps = real * scalar->inverse;
    if (fabs(steps) < (double)(most - 1)) return llrint(steps);
    most -= !isinf(real);
    return real < 0 ? -most : most;
}

uint32_t *wn_pack_rare(const wn_scalar *scalar, const char *from, uint32_t *words) {
    uint32_t size = WEFT_SCALAR_SIZE(scalar->type);
    uint64_t bits = 0;
    if (scalar->precision > 0)
        bits = (uint64_t)round_real(scalar, load_real(scalar, from));
    else if (size == 8)
        memcpy(&bits, from, 8);
    else
        memcpy(&bits, from, size);
    if (scalar->type == WEFT_I8 || scalar->type == WEFT_I16) {
        uint64_t sign = 1ULL << (8 * size - 1);
        bits = (bits ^ sign) - sign;
    }
    *words++ = (uint32_t)bits;
    if (size == 8) *words++ = (uint32_t)(bits >> 32);
    return words;
}

void wn_pack_many(const wn_rule *rule, const void *const *values, uint32_t count, uint32_t *words,
                  size_t stride) {
    for (uint32_t s = 0; s < rule->scalars.count; s++) {
        const wn_scalar scalar = rule->scalars.items[s]; // a copy: its type is tested once
        for (uint32_t i = 0; i < count; i++) wn_pack_scalar(&scalar, values[i], words + i * stride);
        words += words_of(&scalar);
    }
}

static double real_of(const wn_scalar *scalar, const uint32_t *words) {
    if (scalar->precision == 0) return load_real(scalar, words);
    int64_t most = infinite_count(scalar), count = (int32_t)words[0];
    if (scalar->type == WEFT_F64) memcpy(&count, words, sizeof count);
    if (count < -most) return NAN;
    if (count == most || count == -most) return count < 0 ? -INFINITY : INFINITY;
    return (double)count * scalar->precision;
}

void wn_translate(const wn_rule *rule, uint32_t *words, wn_translator translator) {
    for (uint32_t i = 0; i < rule->scalars.count; words += words_of(&rule->scalars.items[i++])) {
        if (rule->scalars.items[i].type != WEFT_ENTITY) continue;
        weft_entity entity = translator.translate(translator.context, wn_entity_at(words));
        memcpy(words, &entity, sizeof entity);
    }
}

static void unpack_scalar(const wn_scalar *scalar, const uint32_t *words, char *to) {
    if (scalar->precision > 0)
        store_real(scalar, real_of(scalar, words), to);
    else if (scalar->type == WEFT_BOOL)
        *to = (char)(words[0] != 0);
    else
        memcpy(to, words, WEFT_SCALAR_SIZE(scalar->type));
}

void wn_unpack(const wn_rule *rule, const uint32_t *words, void *value, wn_translator translator) {
    for (uint32_t i = 0; i < rule->scalars.count; words += words_of(&rule->scalars.items[i++])) {
        const wn_scalar *scalar = &rule->scalars.items[i];
        char *to = (char *)value + scalar->offset;
        if (scalar->type == WEFT_ENTITY && translator.translate) {
            weft_entity entity = translator.translate(translator.context, wn_entity_at(words));
            memcpy(to, &entity, sizeof entity);
        } else {
            unpack_scalar(scalar, words, to);
        }
    }
}

static double between(double from, double to, double t, double period) {
    if (period == 0 || fabs(to - from) <= period / 2) return from + (to - from) * t;
    // Across the seam. It stays in the range that the two seem to be in.
    double real = remainder(from + remainder(to - from, period) * t, period);
    return real < 0 && from >= 0 && to >= 0 ? real + period : real;
}

void wn_blend(const wn_rule *rule, const uint32_t *from, const uint32_t *to, double t,
              void *value) {
    for (uint32_t i = 0, at = 0; i < rule->scalars.count;
         at += words_of(&rule->scalars.items[i++])) {
        const wn_scalar *scalar = &rule->scalars.items[i];
        if (!is_float(scalar)) continue;
        char *out = (char *)value + scalar->offset;
        double a = real_of(scalar, from + at), b = real_of(scalar, to + at);
        if (t > 0 && a != b && isfinite(b - a))
            store_real(scalar, between(a, b, t, scalar->period), out);
        else
            unpack_scalar(scalar, from + at, out);
    }
}

bool wn_is_finite(const wn_rule *rule, const void *value) {
    for (uint32_t i = 0; i < rule->scalars.count; i++) {
        const wn_scalar *scalar = &rule->scalars.items[i];
        if (is_float(scalar) && !isfinite(wn_read_real(scalar, value))) return false;
    }
    return true;
}

void wn_set_default(const wn_rule *rule, void *value) {
    if (rule->defaults)
        memcpy(value, rule->defaults, rule->size);
    else
        memset(value, 0, rule->size);
}
