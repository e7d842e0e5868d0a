// Reading a call's arguments, and building its reply.
#include "call.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/buffer.h>

json_t *wi_refuse(wi_call *call, unsigned status, const char *format, ...) {
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    json_decref(call->reply);
    call->status = status;
    call->reply = json_pack("{so}", "error", wi_json_name(message));
    return NULL;
}

static bool refuse_argument(wi_call *call, const char *given) {
    const char *const *names = call->route->arguments;
    char list[128] = "none";
    for (size_t i = 0, used = 0; names[i] && used < sizeof list; i++)
        used += (size_t)snprintf(list + used, sizeof list - used, "%s%s", i ? ", " : "", names[i]);
    return wi_refuse(call, WI_BAD_REQUEST, "this call has no argument \"%.255s\"; it takes %s",
                     given, list);
}

bool wi_args_are_known(wi_call *call) {
    for (void *at = json_object_iter(call->args); at; at = json_object_iter_next(call->args, at)) {
        const char *given = json_object_iter_key(at), *const *name = call->route->arguments;
        while (*name && strcmp(*name, given) != 0) name++;
        if (!*name) return refuse_argument(call, given);
    }
    return true;
}

const char *wi_arg_text(const wi_call *call, const char *name) {
    const char *text = json_string_value(json_object_get(call->args, name));
    return text && *text ? text : NULL;
}

/// Reads up to 18 digits, which cannot overflow. Returns what follows them, or NULL.
static const char *read_digits(const char *text, uint64_t *out) {
    size_t count = text ? strspn(text, "0123456789") : 0;
    if (count == 0 || count > 18) return NULL;
    *out = strtoull(text, NULL, 10);
    return text + count;
}

bool wi_arg_whole(wi_call *call, const char *name, uint64_t least, uint64_t most, uint64_t *out) {
    const json_t *given = json_object_get(call->args, name);
    if (!given) return true;
    uint64_t value = (uint64_t)json_integer_value(given);
    const char *rest = json_is_integer(given) ? "" : read_digits(json_string_value(given), &value);
    if (!rest || *rest || value < least || value > most)
        return wi_refuse(call, WI_BAD_REQUEST,
                         "%s takes a whole number from %" PRIu64 " to %" PRIu64, name, least, most);
    *out = value;
    return true;
}

bool wi_arg_entity(wi_call *call, const char *name, weft_entity *out) {
    const json_t *given = json_object_get(call->args, name);
    if (!given || json_is_null(given)) return true;
    uint64_t index = 0, generation = 0;
    const char *rest = read_digits(json_string_value(given), &index);
    rest = rest && *rest == ':' ? read_digits(rest + 1, &generation) : NULL;
    if (!rest || *rest || generation == 0 || (index | generation) > UINT32_MAX)
        return wi_refuse(call, WI_BAD_REQUEST, "%s takes an entity, such as \"7:1\"", name);
    out->id = generation << 32 | index;
    return true;
}

static bool find_scalar(const weft_component_desc *type, const char *path, wi_number *out) {
    for (uint32_t i = 0; i < type->field_count; i++) {
        const weft_field *field = &type->field_list[i];
        size_t length = strlen(field->name);
        if (strncmp(path, field->name, length) != 0) continue;
        uint64_t index = 0;
        const char *rest = path[length] == '[' ? read_digits(path + length + 1, &index) : NULL;
        if (path[length] ? !rest || strcmp(rest, "]") != 0 : field->count > 1) continue;
        out->size = type->size;
        out->scalar = field->scalar;
        out->offset = field->offset + (uint32_t)index * WEFT_SCALAR_SIZE(field->scalar);
        return index < WI_MAX(field->count, 1) && type->kind != WEFT_KIND_BUFFER &&
               field->scalar != WEFT_CHAR;
    }
    return false;
}

bool wi_arg_number(const weft_world *world, wi_call *call, const char *name, wi_number *out) {
    const char *path = wi_arg_text(call, name);
    // Either name may hold dots.
    for (size_t i = 0; path && path[i] && i <= WEFT_MAX_NAME; i++) {
        if (path[i] != '.') continue;
        char component[WEFT_MAX_NAME + 1];
        weft_component_desc type;
        snprintf(component, sizeof component, "%.*s", (int)i, path);
        out->component = weft_component_find(world, component);
        if (out->component.id && weft_component_inspect(world, out->component, &type) == WEFT_OK &&
            find_scalar(&type, path + i + 1, out))
            return true;
    }
    return wi_refuse(call, WI_BAD_REQUEST,
                     "%s takes a number of a component, as Position.x or Velocity.v[0], not "
                     "\"%.255s\"; /api/types lists them",
                     name, path ? path : "");
}

#define RETURN_AS(type)                                                                            \
    {                                                                                              \
        type read;                                                                                 \
        memcpy(&read, (const char *)value + number->offset, sizeof read);                          \
        return (double)read;                                                                       \
    }

double wi_number_in(const wi_number *number, const void *value) {
    switch (number->scalar) {
    case WEFT_F32: RETURN_AS(float)
    case WEFT_F64: RETURN_AS(double)
    case WEFT_I8: RETURN_AS(int8_t)
    case WEFT_I16: RETURN_AS(int16_t)
    case WEFT_I32: RETURN_AS(int32_t)
    case WEFT_I64: RETURN_AS(int64_t)
    case WEFT_U16: RETURN_AS(uint16_t)
    case WEFT_U64: RETURN_AS(uint64_t)
    case WEFT_ENTITY: // its index
    case WEFT_U32: RETURN_AS(uint32_t)
    default: RETURN_AS(uint8_t)
    }
}

void wi_push(wi_call *call, json_t *array, json_t *item) {
    call->out_of_memory |= json_array_append_new(array, item) != 0;
}

json_t *wi_json_text(const char *text, size_t size) {
    static const char replacement[3] = "\xEF\xBF\xBD";
    json_t *whole = json_stringn(size ? text : "", size);
    char *clean = whole ? NULL : malloc(sizeof replacement * size + 1);
    if (!clean) return whole;
    size_t used = 0;
    for (size_t at = 0; at < size;) {
        unsigned char lead = text[at];
        size_t length = WI_MIN(size - at, 1U + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0));
        json_t *character = lead < 0x80 ? json_true() : json_stringn(text + at, length);
        memcpy(clean + used, character ? text + at : replacement,
               character ? length : sizeof replacement);
        used += character ? length : sizeof replacement;
        at += character ? length : 1;
        json_decref(character);
    }
    whole = json_stringn(clean, used);
    free(clean);
    return whole;
}

json_t *wi_json_name(const char *name) {
    return wi_json_text(name, strlen(name));
}

json_t *wi_json_real(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *wi_json_whole(uint64_t value) {
    return json_integer((json_int_t)value);
}

json_t *wi_json_entity(weft_entity entity) {
    if (!entity.id) return json_null();
    return json_sprintf("%u:%u", (uint32_t)entity.id, (uint32_t)(entity.id >> 32));
}

json_t *wi_json_name_of(const weft_world *world, weft_entity entity) {
    // weft_name_component would register it, and looking must change nothing.
    weft_component names = weft_component_find(world, "weft.Name");
    weft_span name = names.id ? weft_buffer_peek(world, entity, names, 0) : (weft_span){0};
    return name.count ? wi_json_text(name.data, WI_MIN(name.count, WEFT_MAX_NAME)) : json_null();
}

static bool append(const void *data, size_t size, void *user) {
    wi_text *text = user;
    if (size > text->limit - text->size) return false;
    if (size > text->capacity - text->size) {
        size_t capacity = 2 * (text->size + size);
        char *grown = realloc(text->data, capacity);
        if (!grown) return false;
        text->data = grown;
        text->capacity = capacity;
    }
    if (size > 0) memcpy(text->data + text->size, data, size);
    text->size += size;
    return true;
}

weft_writer wi_text_writer(wi_text *text) {
    return (weft_writer){append, text};
}
