// Checking and copying the description of a struct.
#include "store/type.h"

#include <math.h>
#include <stdlib.h>

bool wf_is_scalar(weft_scalar scalar) {
    switch (scalar) {
    case WEFT_BOOL:
    case WEFT_CHAR:
    case WEFT_I8:
    case WEFT_I16:
    case WEFT_I32:
    case WEFT_I64:
    case WEFT_U8:
    case WEFT_U16:
    case WEFT_U32:
    case WEFT_U64:
    case WEFT_F32:
    case WEFT_F64:
    case WEFT_ENTITY: return true;
    default: return false;
    }
}

static int by_offset(const void *a, const void *b) {
    const weft_field *x = a, *y = b;
    return (x->offset > y->offset) - (x->offset < y->offset);
}

static weft_status bad_field(const weft_world *world, const wf_type_desc *desc, const char *field,
                             const char *fault) {
    return wf_fail(world, WEFT_ERROR_ARGUMENT, "field \"%s\" of %s \"%s\" %s", field, desc->what,
                   desc->name, fault);
}

// A list of choices is one block: the entries, the one that ends them, and then the names.
static size_t choices_size(const weft_choice *choices, uint32_t *count) {
    size_t size = sizeof *choices;
    for (*count = 0; choices[*count].name; ++*count)
        size += sizeof *choices + strlen(choices[*count].name) + 1;
    return size;
}

static weft_status check_choices(const weft_world *world, const wf_type_desc *desc,
                                 const weft_field *field) {
    bool is_signed = field->scalar >> 4 == WEFT_I8 >> 4;
    if (!is_signed && field->scalar >> 4 != WEFT_U8 >> 4)
        return bad_field(world, desc, field->name, "has choices, so it must be an integer");
    uint32_t bits = 8 * WEFT_SCALAR_SIZE(field->scalar);
    for (uint32_t i = 0; field->choices[i].name; i++) {
        const weft_choice *choice = &field->choices[i];
        if (i == WEFT_MAX_FIELDS)
            return bad_field(world, desc, field->name, "has too many choices: end them with {0}");
        WF_TRY(wf_check_name(world, choice->name, "choice"));
        if (bits < 64 && ((uint64_t)choice->value + ((uint64_t)is_signed << (bits - 1))) >> bits)
            return bad_field(world, desc, field->name, "has a choice that it cannot hold");
        for (uint32_t j = 0; j < i; j++)
            if (strcmp(field->choices[j].name, choice->name) == 0)
                return bad_field(world, desc, field->name, "has two choices of one name");
    }
    return WEFT_OK;
}

static const weft_choice *copy_choices(const weft_world *world, const weft_choice *choices) {
    uint32_t count;
    weft_choice *copy = wf_alloc(&world->allocator, choices_size(choices, &count));
    if (!copy) return NULL;
    char *names = (char *)(copy + count + 1);
    for (uint32_t i = 0; i < count; i++) {
        size_t size = strlen(choices[i].name) + 1;
        copy[i] = (weft_choice){memcpy(names, choices[i].name, size), choices[i].value};
        names += size;
    }
    return copy;
}

static weft_status copy_fields(const weft_world *world, wf_type *type, const wf_type_desc *desc) {
    const weft_field *fields = desc->field_list ? desc->field_list : desc->fields;
    uint32_t count = desc->field_list ? desc->field_count : 0;
    while (!desc->field_list && count < WEFT_INLINE && fields[count].name) count++;
    if (count > WEFT_MAX_FIELDS)
        return wf_fail(world, WEFT_ERROR_LIMIT, "%s \"%s\" has %u fields; the limit is %d",
                       desc->what, desc->name, count, WEFT_MAX_FIELDS);
    if (!WF_VEC_RESERVE(&world->allocator, &type->fields, count))
        return wf_no_memory(world, "describing a type");
    for (uint32_t i = 0; i < count; i++) {
        weft_field field = fields[i];
        WF_TRY(wf_check_name(world, field.name, "field"));
        if (!wf_is_scalar(field.scalar))
            return bad_field(
                world, desc, field.name,
                "has no scalar type that suits it: check the last argument of WEFT_FIELD");
        for (uint32_t j = 0; j < i; j++)
            if (strcmp(fields[j].name, field.name) == 0)
                return bad_field(world, desc, field.name, "is described twice");
        if (field.choices) WF_TRY(check_choices(world, desc, &field));
        field.count = WF_MAX(field.count, 1);
        field.name = wf_text_copy(&world->allocator, field.name);
        if (!field.name) return wf_no_memory(world, "describing a type");
        if (field.choices) field.choices = copy_choices(world, field.choices);
        WF_VEC_PUSH(&type->fields, field);
        if (fields[i].choices && !field.choices) return wf_no_memory(world, "describing a type");
    }
    if (count > 0) qsort(type->fields.items, count, sizeof(weft_field), by_offset);
    return WEFT_OK;
}

static weft_status check_layout(const weft_world *world, wf_type *type, const wf_type_desc *desc) {
    uint64_t end = 0, widest_gap = 0;
    for (uint32_t i = 0; i < type->fields.count; i++) {
        const weft_field *field = &type->fields.items[i];
        uint32_t size = WEFT_SCALAR_SIZE(field->scalar);
        if (field->offset < end) return bad_field(world, desc, field->name, "overlaps another");
        widest_gap = WF_MAX(widest_gap, field->offset - end);
        end = field->offset + (uint64_t)size * field->count;
        if (end > type->size) return bad_field(world, desc, field->name, "runs past the struct");
        for (uint32_t k = 0; field->scalar == WEFT_ENTITY && k < field->count; k++)
            if (!WF_VEC_ADD(&world->allocator, &type->entity_offsets, field->offset + k * size))
                return wf_no_memory(world, "describing a type");
    }
    if (type->fields.count == 0) return WEFT_OK;
    widest_gap = WF_MAX(widest_gap, type->size - end);
    type->padded = widest_gap > 0;
    // Padding is always shorter than the alignment. A longer gap is a member that would silently
    // drop out of hashes and saves.
    if (widest_gap >= type->align && !desc->partial)
        return wf_fail(
            world, WEFT_ERROR_ARGUMENT,
            "%s \"%s\" has %u bytes in a row that no field covers: describe every member",
            desc->what, desc->name, (uint32_t)widest_gap);
    return WEFT_OK;
}

weft_status wf_type_init(const weft_world *world, wf_type *type, const wf_type_desc *desc) {
    *type = (wf_type){0};
    WF_TRY(wf_check_name(world, desc->name, desc->what));
    size_t align = desc->align;
    if (align == 0) align = desc->size ? WF_MIN(desc->size & -desc->size, 16) : 1;
    if (desc->size > WEFT_MAX_COMPONENT_SIZE || align > WEFT_MAX_ALIGN)
        return wf_fail(world, WEFT_ERROR_LIMIT,
                       "%s \"%s\" has size %zu and alignment %zu; the limits are %d and %d",
                       desc->what, desc->name, desc->size, align, WEFT_MAX_COMPONENT_SIZE,
                       WEFT_MAX_ALIGN);
    if ((align & (align - 1)) != 0 || desc->size % align != 0)
        return wf_fail(world, WEFT_ERROR_ARGUMENT,
                       "%s \"%s\": alignment %zu must be a power of two that divides size %zu",
                       desc->what, desc->name, align, desc->size);
    if (desc->field_count > 0)
        WF_TRY(wf_require(world, desc->field_list, desc->name, "field_list"));
    type->size = (uint32_t)desc->size;
    type->align = (uint32_t)align;
    type->name = wf_text_copy(&world->allocator, desc->name);
    weft_status status =
        type->name ? copy_fields(world, type, desc) : wf_no_memory(world, "describing a type");
    if (status == WEFT_OK) status = check_layout(world, type, desc);
    if (status != WEFT_OK) wf_type_free(world, type);
    return status;
}

void wf_type_free(const weft_world *world, wf_type *type) {
    for (uint32_t i = 0, count; i < type->fields.count; i++) {
        const weft_field *field = &type->fields.items[i];
        wf_text_free(&world->allocator, field->name);
        if (field->choices)
            wf_free(&world->allocator, (void *)field->choices,
                    choices_size(field->choices, &count));
    }
    WF_VEC_FREE(&world->allocator, &type->fields);
    WF_VEC_FREE(&world->allocator, &type->entity_offsets);
    wf_text_free(&world->allocator, type->name);
    type->name = NULL;
}

const char *wf_type_other_field(const wf_type *a, const wf_type *b) {
    for (uint32_t i = 0; i < WF_MAX(a->fields.count, b->fields.count); i++) {
        if (i == a->fields.count) return b->fields.items[i].name;
        if (i == b->fields.count) return a->fields.items[i].name;
        const weft_field *x = &a->fields.items[i], *y = &b->fields.items[i];
        if (x->scalar != y->scalar || x->offset != y->offset || x->count != y->count ||
            strcmp(x->name, y->name) != 0)
            return x->name;
    }
    return NULL;
}

bool wf_type_equal(const wf_type *a, const wf_type *b) {
    return a->size == b->size && a->align == b->align && !wf_type_other_field(a, b);
}

static void canonical_floats(char *at, const weft_field *field) {
    for (uint32_t k = 0; k < field->count; k++, at += WEFT_SCALAR_SIZE(field->scalar)) {
        if (field->scalar == WEFT_F32) {
            float value;
            memcpy(&value, at, sizeof value);
            if (isnan(value)) memcpy(at, &(uint32_t){0x7FC00000U}, sizeof value);
        } else {
            double value;
            memcpy(&value, at, sizeof value);
            if (isnan(value)) memcpy(at, &(uint64_t){0x7FF8000000000000ULL}, sizeof value);
        }
    }
}

void wf_type_canonical(const wf_type *type, void *to, const void *from) {
    if (type->padded)
        memset(to, 0, type->size);
    else
        memcpy(to, from, type->size);
    for (uint32_t i = 0; i < type->fields.count; i++) {
        const weft_field *field = &type->fields.items[i];
        char *at = (char *)to + field->offset;
        if (type->padded)
            memcpy(at, (const char *)from + field->offset,
                   (size_t)WEFT_SCALAR_SIZE(field->scalar) * field->count);
        if (field->scalar == WEFT_F32 || field->scalar == WEFT_F64) canonical_floats(at, field);
    }
}

weft_status wf_type_mismatch(const weft_world *world, const wf_type *type, size_t size) {
    return wf_fail(
        world, WEFT_ERROR_TYPE,
        "%s is %u bytes, but the type given for it is %zu: check the type and the handle",
        type->name, type->size, size);
}
