// From a value to JSON, by its field descriptions.
#include "print.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static void put_bytes(ws_printer *out, const void *data, size_t size) {
    if (out->text.size + size > WEFT_MAX_SCENE_TEXT)
        ws_fail(out->job, WEFT_ERROR_LIMIT,
                "it would be longer than the limit of %d bytes: write a part, or use weft_save",
                WEFT_MAX_SCENE_TEXT);
    ws_append(out->job, &out->text, data, size);
}

void ws_put(ws_printer *out, const char *text) {
    put_bytes(out, text, strlen(text));
}

void ws_put_format(ws_printer *out, const char *format, ...) {
    char text[64];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    ws_put(out, text);
}

bool ws_is_utf8(const void *text, size_t size) {
    const unsigned char *bytes = text;
    size_t ascii = 0;
    while (ascii < size && bytes[ascii] < 0x80) ascii++;
    if (ascii == size) return true;
    // Whatever the parser will take. Want of memory here gives the longer form, which is as good.
    json_t *string = json_stringn(text, size);
    bool valid = string != NULL;
    json_decref(string);
    return valid;
}

void ws_put_text(ws_printer *out, const void *text, size_t size) {
    const unsigned char *bytes = text;
    if (!ws_is_utf8(text, size)) {
        for (size_t i = 0; i < size; i++) ws_put_format(out, "%s%u", i ? ", " : "[", bytes[i]);
        ws_put(out, "]");
        return;
    }
    ws_put(out, "\"");
    size_t done = 0;
    for (size_t i = 0; i < size; i++) {
        unsigned char c = bytes[i];
        if (c >= ' ' && c != '"' && c != '\\' && c != 0x7F) continue;
        put_bytes(out, bytes + done, i - done);
        done = i + 1;
        if (c == '"' || c == '\\' || c == '\n')
            ws_put_format(out, "\\%c", c == '\n' ? 'n' : c);
        else
            ws_put_format(out, "\\u%04x", c);
    }
    put_bytes(out, bytes + done, size - done);
    ws_put(out, "\"");
}

static void put_name(ws_printer *out, const char *name) {
    if (!ws_is_utf8(name, strlen(name)))
        ws_fail(out->job, WEFT_ERROR_SCHEMA, "the name \"%s\" is not UTF-8, which JSON needs",
                name);
    ws_put_text(out, name, strlen(name));
}

static void break_line(ws_printer *out) {
    ws_put(out, "\n");
    for (uint32_t i = 0; i < out->indent; i++) put_bytes(out, "  ", 2);
}

void ws_put_line(ws_printer *out, const char *key) {
    if (!out->first) ws_put(out, ",");
    out->first = false;
    if (out->indent > 0) break_line(out);
    if (!key) return;
    put_name(out, key);
    ws_put(out, ": ");
}

void ws_open(ws_printer *out, const char *key, const char *bracket) {
    ws_put_line(out, key);
    ws_put(out, bracket);
    out->indent++;
    out->first = true;
}

void ws_close(ws_printer *out, const char *bracket) {
    out->indent--;
    if (!out->first) break_line(out);
    out->first = false;
    ws_put(out, bracket);
}

void ws_put_id(ws_printer *out, weft_entity entity) {
    ws_put_format(out, "\"%u:%u\"", (uint32_t)entity.id, (uint32_t)(entity.id >> 32));
}

/// One scalar's bytes, in each way that they may be meant.
typedef union scalar {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
} scalar;

// The fewest digits that the reader, which goes through a double, turns into the same bits.
static void put_real(ws_printer *out, scalar value, bool single) {
    double real = single ? value.f32 : value.f64;
    uint64_t bits = single ? value.u32 : value.u64;
    if (isnan(real) && bits != (single ? 0x7FC00000 : 0x7FF8000000000000)) {
        ws_put_format(out, "\"nan:%" PRIx64 "\"", bits);
    } else if (!isfinite(real)) {
        ws_put(out, isnan(real) ? "\"nan\"" : real < 0 ? "\"-inf\"" : "\"inf\"");
    } else if (real == 0) {
        ws_put(out, signbit(real) ? "-0.0" : "0"); // "-0" would be read as an integer
    } else {
        char text[40];
        for (int digits = single ? 6 : 15;; digits++) {
            (void)snprintf(text, sizeof text, "%.*g", digits, real);
            double read = strtod(text, NULL);
            if (digits == 17 || (single ? (float)read == value.f32 : read == real)) break;
        }
        ws_put(out, text);
    }
}

static void put_integer(ws_printer *out, const weft_field *field, scalar value) {
    uint32_t size = WEFT_SCALAR_SIZE(field->scalar);
    uint64_t bits = size == 8   ? value.u64
                    : size == 4 ? value.u32
                    : size == 2 ? value.u16
                                : value.u8;
    bool negative = field->scalar >> 4 == WEFT_I8 >> 4 && bits >> (8 * size - 1);
    if (negative) bits |= UINT64_MAX << (8 * size - 1);
    for (const weft_choice *choice = field->choices; choice && choice->name; choice++) {
        if ((uint64_t)choice->value != bits) continue;
        put_name(out, choice->name);
        return;
    }
    uint64_t magnitude = negative ? 0 - bits : bits;
    // Tools that hold every number as a double would round it.
    const char *quote = magnitude >> 53 ? "\"" : "";
    ws_put_format(out, "%s%s%" PRIu64 "%s", quote, negative ? "-" : "", magnitude, quote);
}

static void put_field(ws_printer *out, const weft_field *field, const char *at) {
    uint32_t size = WEFT_SCALAR_SIZE(field->scalar), count = field->count;
    if (field->scalar == WEFT_CHAR) {
        // What follows a terminator is hashed too, so only the last zeroes are left out.
        while (count > 0 && !at[count - 1]) count--;
        ws_put_text(out, at, count);
        return;
    }
    for (uint32_t i = 0; i < count; i++, at += size) {
        scalar value = {.u64 = 0};
        assert(size > 0 && size <= sizeof value);
        memcpy(&value, at, size);
        if (count > 1) ws_put(out, i ? ", " : "[");
        if (field->scalar == WEFT_BOOL)
            ws_put(out, value.u8 ? "true" : "false");
        else if (field->scalar == WEFT_F32 || field->scalar == WEFT_F64)
            put_real(out, value, field->scalar == WEFT_F32);
        else if (field->scalar != WEFT_ENTITY)
            put_integer(out, field, value);
        else if (value.u64)
            out->put_entity(out, (weft_entity){value.u64});
        else
            ws_put(out, "null");
    }
    if (count > 1) ws_put(out, "]");
}

void ws_put_value(ws_printer *out, const ws_type *type, const void *value, const ws_bytes *saved) {
    ws_put(out, saved ? "{\"saved\": \"" : "{");
    for (size_t i = 0; saved && i < saved->size; i++)
        ws_put_format(out, "%02x", (unsigned char)saved->data[i]);
    if (saved) ws_put(out, "\"");
    for (uint32_t i = 0; i < type->field_count; i++) {
        const weft_field *field = &type->fields[i];
        if (i > 0 || saved) ws_put(out, ", ");
        put_name(out, field->name);
        ws_put(out, ": ");
        put_field(out, field, (const char *)value + field->offset);
    }
    ws_put(out, "}");
}

static bool write_one(ws_printer *out, const weft_scene_value_desc *desc, const void *value,
                      const weft_writer *to) {
    ws_job *job = out->job;
    ws_type type;
    if (desc && desc->logger.write) job->logger = desc->logger;
    if (!desc || !to || !to->write || (!value && desc->size > 0))
        return ws_fail(job, WEFT_ERROR_ARGUMENT, "desc, value or the writer is NULL");
    if (!ws_type_describe(job, desc, &type)) return false;
    ws_put_value(out, &type, value, NULL);
    ws_job_release_host(job);
    return job->status == WEFT_OK && (to->write(out->text.data, out->text.size, to->user) ||
                                      ws_fail(job, WEFT_ERROR_CALLBACK, "the writer failed"));
}

weft_status weft_scene_value_write(const weft_world *world, const weft_scene_value_desc *desc,
                                   const void *value, const weft_writer *out) {
    ws_job job;
    ws_printer printer = {&job, .put_entity = ws_put_id};
    if (ws_job_begin(&job, world, __func__)) write_one(&printer, desc, value, out);
    ws_bytes_free(&job, &printer.text);
    return ws_job_end(&job);
}
