// Components' types: looking them up, naming them to other ranks, and finding their numbers.
#include "cluster.h"

#include <math.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t wc_hash_bytes(const void *data, size_t size, uint64_t seed) {
    return XXH3_64bits_withSeed(data ? data : "", data ? size : 0, seed);
}

static uint32_t layout_of(const wc_type *type) {
    uint64_t shape[] = {type->size, type->kind, type->enableable, type->hooked};
    uint64_t hash = wc_hash_bytes(shape, sizeof shape, 0);
    for (const weft_field *f = type->fields; f && f < type->fields + type->field_count; f++) {
        uint32_t place[] = {f->scalar, f->offset, f->count};
        hash = wc_hash_bytes(place, sizeof place, wc_hash_bytes(f->name, strlen(f->name), hash));
    }
    return (uint32_t)hash;
}

bool wc_type_of(weft_cluster *c, weft_component component, wc_type *out) {
    weft_component_desc d;
    *out = (wc_type){.name = ""};
    if (!component.id) return wc_fail(c, WEFT_ERROR_HANDLE, "a component that it needs is null");
    if (!wc_check(c, weft_component_inspect(c->world, component, &d), "looking up a component"))
        return false;
    const weft_hooks *h = &d.hooks;
    *out = (wc_type){.component = component,
                     .name = d.name,
                     .size = d.size,
                     .align = d.align,
                     .kind = d.size ? d.kind : WEFT_KIND_TAG,
                     .fields = d.field_list,
                     .field_count = d.field_count,
                     .enableable = d.enableable,
                     .transient = d.transient,
                     .hooked = h->init || h->copy || h->destroy || h->hash || h->save,
                     .hooks = d.hooks,
                     .user = d.user};
    out->layout = layout_of(out);
    return true;
}

bool wc_type_travels(weft_cluster *c, const wc_type *type) {
    if (type->component.id == WEFT_PARENT.id || type->component.id == WEFT_CHILDREN.id)
        return wc_fail(c, WEFT_ERROR_SCHEMA,
                       "an agent has a parent or children, which cannot cross ranks: store their "
                       "keys instead");
    for (uint32_t f = 0; f < type->field_count; f++)
        if (type->fields[f].scalar == WEFT_ENTITY)
            return wc_fail(c, WEFT_ERROR_SCHEMA,
                           "%s.%s is an entity, which means nothing on another rank: store a key "
                           "instead",
                           type->name, type->fields[f].name);
    return true;
}

typedef struct type_head {
    uint32_t layout, name_size; ///< The name follows, with its terminator.
} type_head;

bool wc_type_put(weft_cluster *c, wc_bytes *out, const wc_type *type) {
    type_head head = {type->layout, (uint32_t)strlen(type->name) + 1};
    return wc_put(c, out, &head, sizeof head) && wc_put(c, out, type->name, head.name_size);
}

bool wc_malformed(weft_cluster *c) {
    return wc_fail(c, WEFT_ERROR_FORMAT, "its data is malformed");
}

bool wc_type_take(weft_cluster *c, wc_reader *reader, wc_type *out) {
    *out = (wc_type){.name = ""};
    const type_head *head = wc_take(reader, 1, sizeof *head);
    const char *name = head && head->name_size ? wc_take(reader, head->name_size, 1) : NULL;
    if (!name || name[head->name_size - 1]) return wc_malformed(c);
    weft_component component = weft_component_find(c->world, name);
    if (!component.id)
        return wc_fail(c, WEFT_ERROR_SCHEMA,
                       "this world has no component \"%.255s\": register it on every rank", name);
    if (!wc_type_of(c, component, out)) return false;
    return out->layout == head->layout ||
           wc_fail(c, WEFT_ERROR_SCHEMA, "the component %s has another layout in this world", name);
}

bool wc_number_find(weft_cluster *c, const wc_type *type, const char *name, wc_number *out) {
    if (!name) return wc_fail(c, WEFT_ERROR_ARGUMENT, "it needs a field of %s", type->name);
    if ((type->kind != WEFT_KIND_PLAIN && type->kind != WEFT_KIND_SPLIT) || type->hooked)
        return wc_fail(c, WEFT_ERROR_TYPE, "%s must be plain or split, with no hooks", type->name);
    size_t length = strcspn(name, "[");
    char *end = NULL;
    unsigned long element = name[length] ? strtoul(name + length + 1, &end, 10) : 0;
    bool well_formed = !end || (end > name + length + 1 && strcmp(end, "]") == 0);
    for (uint32_t i = 0; well_formed && i < type->field_count; i++) {
        const weft_field *f = &type->fields[i];
        uint32_t count = f->count ? f->count : 1;
        if (strncmp(f->name, name, length) != 0 || f->name[length] || element >= count) continue;
        if (f->scalar < WEFT_I8 || f->scalar > WEFT_F64) break;
        *out = (wc_number){f->scalar, f->offset + (uint32_t)element * WEFT_SCALAR_SIZE(f->scalar),
                           count - (uint32_t)element};
        return true;
    }
    return wc_fail(c, WEFT_ERROR_MISSING, "%s has no described number \"%.255s\"", type->name,
                   name);
}

static void canonicalise_field(const weft_field *field, char *at, size_t size) {
    static const float nan32 = NAN;
    static const double nan64 = NAN;
    size_t each = WEFT_SCALAR_SIZE(field->scalar);
    if (field->scalar == WEFT_CHAR) {
        size_t length = strnlen(at, size);
        memset(at + length, 0, size - length);
    }
    for (size_t i = 0; wc_is_float(field->scalar) && i < size; i += each)
        if (isnan(wc_number_read(field->scalar, at + i)))
            memcpy(at + i, field->scalar == WEFT_F32 ? (const void *)&nan32 : &nan64, each);
}

void wc_canonicalise(const wc_type *type, char *values, size_t count) {
    for (uint32_t f = 0; f < type->field_count; f++) {
        const weft_field *field = &type->fields[f];
        size_t size = (size_t)WEFT_SCALAR_SIZE(field->scalar) * (field->count ? field->count : 1);
        size_t before = f == 0 ? field->offset : 0;
        size_t after =
            (f + 1 < type->field_count ? field[1].offset : type->size) - field->offset - size;
        if (!before && !after && field->scalar != WEFT_CHAR && !wc_is_float(field->scalar))
            continue;
        for (size_t i = 0; i < count; i++) {
            char *at = values + i * type->size + field->offset;
            if (before) memset(at - before, 0, before);
            if (after) memset(at + size, 0, after);
            canonicalise_field(field, at, size);
        }
    }
}
