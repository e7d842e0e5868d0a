// Comparing values field by field.
#include "state/hash/compare.h"

#include "state/hash/digest.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

typedef struct scalar_text {
    char text[48];
} scalar_text;

typedef union scalar {
    uint64_t bits;
    float f32;
    double f64;
} scalar;

static scalar read_scalar(weft_scalar kind, const char *at) {
    scalar value = {0};
    memcpy(&value, at, WEFT_SCALAR_SIZE(kind));
    if ((kind == WEFT_F32 && isnan(value.f32)) || (kind == WEFT_F64 && isnan(value.f64)))
        value.bits = INT64_MAX; // a NaN of either width
    return value;
}

static scalar_text print_scalar(weft_scalar kind, scalar value) {
    scalar_text out;
    uint64_t sign = 1ULL << (8 * WEFT_SCALAR_SIZE(kind) - 1);
    if (kind == WEFT_F32)
        (void)snprintf(out.text, sizeof out.text, "%.9g", isnan(value.f32) ? NAN : value.f32);
    else if (kind == WEFT_F64)
        (void)snprintf(out.text, sizeof out.text, "%.17g", value.f64);
    else if (kind == WEFT_ENTITY)
        (void)snprintf(out.text, sizeof out.text, WF_ENTITY_FORMAT,
                       WF_ENTITY_ARGS((weft_entity){value.bits}));
    else if (kind >= WEFT_I8 && kind <= WEFT_I64)
        (void)snprintf(out.text, sizeof out.text, "%" PRId64,
                       (int64_t)((value.bits ^ sign) - sign));
    else
        (void)snprintf(out.text, sizeof out.text, "%" PRIu64, value.bits);
    return out;
}

static bool field_differs(const weft_field *field, const char *a, const char *b, wf_mismatch *out) {
    for (uint32_t k = 0; k < field->count; k++) {
        size_t at = field->offset + (size_t)k * WEFT_SCALAR_SIZE(field->scalar);
        scalar x = read_scalar(field->scalar, a + at), y = read_scalar(field->scalar, b + at);
        if (x.bits == y.bits) continue;
        char index[16] = "";
        if (field->count > 1) (void)snprintf(index, sizeof index, "[%u]", k);
        out->field = field->name;
        (void)snprintf(out->text, sizeof out->text, ".%s%s is %s and %s", field->name, index,
                       print_scalar(field->scalar, x).text, print_scalar(field->scalar, y).text);
        return true;
    }
    return false;
}

bool wf_structs_differ(const wf_type *type, const void *a, const void *b, wf_mismatch *out) {
    for (uint32_t i = 0; i < type->fields.count; i++)
        if (field_differs(&type->fields.items[i], a, b, out)) return true;
    const uint8_t *x = a, *y = b;
    for (uint32_t at = 0; type->fields.count == 0 && at < type->size; at++) {
        if (x[at] == y[at]) continue;
        out->field = NULL;
        (void)snprintf(out->text, sizeof out->text, " has 0x%02x and 0x%02x at byte %u", x[at],
                       y[at], at);
        return true;
    }
    return false;
}

bool wf_values_differ(const wf_component *of_a, const void *a, const wf_component *of_b,
                      const void *b, wf_mismatch *out) {
    if (!wf_is_opaque(of_a) && wf_structs_differ(&of_a->type, a, b, out)) return true;
    if (!of_a->hooks.hash || !of_b->hooks.hash ||
        of_a->hooks.hash(a, of_a->user) == of_b->hooks.hash(b, of_b->user))
        return false;
    *out = (wf_mismatch){.text = " differs, by its hash hook"};
    return true;
}

bool wf_spans_differ(const wf_type *type, weft_span a, weft_span b, wf_mismatch *out) {
    if (a.count != b.count) {
        out->field = NULL;
        (void)snprintf(out->text, sizeof out->text, " has a length of %u and %u", a.count, b.count);
        return true;
    }
    for (size_t i = 0; type->size > 0 && i < a.count; i++) {
        wf_mismatch element;
        if (!wf_structs_differ(type, (const char *)a.data + i * type->size,
                               (const char *)b.data + i * type->size, &element))
            continue;
        out->field = element.field;
        (void)snprintf(out->text, sizeof out->text, "[%zu]%.400s", i, element.text);
        return true;
    }
    return false;
}
