// Reading and printing values by their field descriptions.
#include "base/os/locale.h"
#include "console/console.h"
#include "jobs/fpenv.h"
#include "query/index/index.h"
#include "store/name.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <weft/name.h>

enum { SHOWN_ELEMENTS = 64 }; // of an array; the rest are counted

static bool is_signed(weft_scalar type) {
    return type == WEFT_I8 || type == WEFT_I16 || type == WEFT_I32 || type == WEFT_I64;
}

/// A type that describes no fields has this one.
static weft_field raw_bytes(const wf_type *type) {
    return (weft_field){"bytes", WEFT_U8, 0, type->size};
}

bool wf_read_whole(const char *text, size_t size, uint64_t *out) {
    static const char digits[] = "0123456789abcdef";
    bool hex = size > 2 && text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
    uint64_t base = hex ? 16 : 10;
    *out = 0;
    for (size_t i = hex ? 2 : 0; i < size; i++) {
        int c = text[i] >= 'A' && text[i] <= 'F' ? text[i] - 'A' + 'a' : text[i];
        const char *digit = memchr(digits, c, (size_t)base);
        if (!digit || __builtin_mul_overflow(*out, base, out) ||
            __builtin_add_overflow(*out, (uint64_t)(digit - digits), out))
            return false;
    }
    return size > 0;
}

weft_status wf_take_whole(wf_line *line, const char *what, uint64_t *out) {
    const char *word;
    WF_TRY(wf_take_word(line, what, &word));
    if (wf_read_whole(word, strlen(word), out) && *out <= UINT32_MAX) return WEFT_OK;
    return WF_SYNTAX_ERROR(line, "expected %s from 0 to %u, not \"%.255s\"", what, UINT32_MAX,
                           word);
}

bool wf_entity_is_next(const wf_line *line) {
    const char *word = line->next->text;
    if (line->next->kind == WF_WORD && *word >= '0' && *word <= '9') return true;
    return wf_is_word(line->next) && *word == '/' &&
           !wf_map_find_name(&wf_store_of(line->world)->component_names, word);
}

static weft_status read_path(wf_line *line, const char *path, weft_entity *out) {
    *out = WEFT_NO_ENTITY;
    if (line->checking) return WEFT_OK;
    if (wf_store_of(line->world)->names)
        WF_TRY(wf_index_catch_up(line->world, line->world->indexes.items[WF_NAME_INDEX]));
    *out = weft_name_find(line->world, WEFT_NO_ENTITY, path);
    if (out->id) return WEFT_OK;
    return WF_LINE_FAIL(line, WEFT_ERROR_MISSING,
                        "no entity has the path \"%.255s\"; \"entities\" lists the paths", path);
}

weft_status wf_print_path(wf_line *line, weft_entity entity) {
    const weft_world *world = line->world;
    if (wf_row_name(wf_store_of(world)->names, wf_row_of_live(world, entity)).count == 0)
        return WEFT_OK;
    size_t size = weft_name_path(world, WEFT_NO_ENTITY, entity, NULL, 0) + 1;
    if (!wf_bytes_reserve(&world->allocator, &line->value, size + 1, 1, 0))
        return wf_no_memory(world, "printing a path");
    line->value.data[0] = '/';
    weft_name_path(world, WEFT_NO_ENTITY, entity, line->value.data + 1, size);
    wf_print_text(&line->out, " ");
    wf_print_name(&line->out, line->value.data, 0);
    return WEFT_OK;
}

/// An index alone means whichever entity has it now.
static weft_status read_entity(wf_line *line, const char *word, bool live, weft_entity *out) {
    if (*word == '/') return read_path(line, word, out);
    const char *colon = strchr(word, ':');
    uint64_t index, generation = 0;
    if (!wf_read_whole(word, colon ? (size_t)(colon - word) : strlen(word), &index) ||
        (colon && !wf_read_whole(colon + 1, strlen(colon + 1), &generation)) ||
        (index | generation) > UINT32_MAX)
        return WF_SYNTAX_ERROR(line, "\"%.255s\" is not an entity: give INDEX or INDEX:GENERATION",
                               word);
    *out = WEFT_NO_ENTITY;
    if (line->checking) return WEFT_OK;
    if (!colon && index < wf_store_of(line->world)->table.used)
        generation = wf_record_at(line->world, (uint32_t)index)->generation;
    *out = (weft_entity){generation << 32 | index};
    if ((live || !colon) && !wf_record_of(line->world, *out))
        return WF_LINE_FAIL(line, WEFT_ERROR_HANDLE,
                            "entity %.255s is not alive; \"entities\" lists those that are", word);
    return WEFT_OK;
}

weft_status wf_take_entity(wf_line *line, weft_entity *out) {
    const char *word;
    WF_TRY(wf_take_word(line, "an entity", &word));
    return read_entity(line, word, true, out);
}

static wf_scalar whole_scalar(weft_scalar type, uint64_t value) {
    wf_scalar out = {.u64 = 0};
    uint32_t size = WEFT_SCALAR_SIZE(type);
    if (size == 1) out.u8 = (uint8_t)value;
    if (size == 2) out.u16 = (uint16_t)value;
    if (size == 4) out.u32 = (uint32_t)value;
    if (size == 8) out.u64 = value;
    return out;
}

static bool starts_as_number(const char *word) {
    return *word && strchr("+-0123456789", *word);
}

static weft_status read_integer(wf_line *line, const weft_field *field, const char *word,
                                wf_scalar *out) {
    uint32_t bits = 8 * WEFT_SCALAR_SIZE(field->scalar);
    uint64_t most = UINT64_MAX >> (64 - bits + is_signed(field->scalar));
    uint64_t lowest = is_signed(field->scalar) ? most + 1 : 0, magnitude;
    bool negative = *word == '-';
    const char *digits = word + (negative || *word == '+');
    if (!wf_read_whole(digits, strlen(digits), &magnitude) ||
        magnitude > (negative ? lowest : most))
        return WF_SYNTAX_ERROR(
            line, "%s takes a whole number from %s%" PRIu64 " to %" PRIu64 ", not \"%.255s\"",
            field->name, lowest ? "-" : "", lowest, most, word);
    *out = whole_scalar(field->scalar, negative ? 0 - magnitude : magnitude);
    return WEFT_OK;
}

static weft_status read_choice(wf_line *line, const weft_field *field, const char *word,
                               wf_scalar *out) {
    wf_names names = {"value", "\"components\" or \"channels\"", field->choices,
                      sizeof(weft_choice)};
    while (field->choices[names.count].name) names.count++;
    const weft_choice *choice = wf_find_name(line, &names, field->name, word, NULL);
    if (choice) *out = whole_scalar(field->scalar, (uint64_t)choice->value);
    return choice ? WEFT_OK : WEFT_ERROR_MISSING;
}

static weft_status read_real(wf_line *line, const weft_field *field, const char *word,
                             wf_scalar *out) {
    char *end;
    wj_fpenv outer = wj_fpenv_enter();
    errno = 0;
    if (field->scalar == WEFT_F32)
        out->f32 = (float)wf_c_strtod(word, &end, true);
    else
        out->f64 = wf_c_strtod(word, &end, false);
    bool overflow = errno == ERANGE && isinf(field->scalar == WEFT_F32 ? out->f32 : out->f64);
    wj_fpenv_leave(outer);
    if (end == word || *end)
        return WF_SYNTAX_ERROR(line, "%s takes a number such as -1.5, not \"%.255s\"", field->name,
                               word);
    if (overflow) return WF_SYNTAX_ERROR(line, "%.255s is too large for %s", word, field->name);
    return WEFT_OK;
}

static weft_status read_bool(wf_line *line, const weft_field *field, const char *word,
                             wf_scalar *out) {
    static const char *const words[] = {"false", "true", "0", "1", "off", "on", "no", "yes"};
    for (uint32_t i = 0; i < WF_COUNT(words); i++) {
        out->u8 = i % 2;
        if (wf_same_but_for_case(word, words[i])) return WEFT_OK;
    }
    return WF_SYNTAX_ERROR(line, "%s takes true or false, not \"%.255s\"", field->name, word);
}

weft_status wf_read_scalar(wf_line *line, const weft_field *field, const char *word,
                           wf_scalar *out) {
    switch (field->scalar) {
    case WEFT_BOOL: return read_bool(line, field, word, out);
    case WEFT_F32:
    case WEFT_F64: return read_real(line, field, word, out);
    case WEFT_ENTITY:
        if (wf_same_but_for_case(word, "null")) return WEFT_OK;
        return read_entity(line, word, false, &out->entity);
    default:
        return field->choices && !starts_as_number(word) ? read_choice(line, field, word, out)
                                                         : read_integer(line, field, word, out);
    }
}

static bool value_comes(const wf_token *token) {
    return wf_is_word(token) && token[1].kind != WF_EQUALS;
}

static weft_status take_text(wf_line *line, const weft_field *field) {
    const char *text = line->next++->text;
    size_t size = strlen(text);
    if (size > field->count)
        return WF_SYNTAX_ERROR(line, "%s holds %u bytes, and \"%.255s\" has %zu", field->name,
                               field->count, text, size);
    memset(line->value.data + field->offset, 0, field->count);
    memcpy(line->value.data + field->offset, text, size);
    return WEFT_OK;
}

static weft_status take_values(wf_line *line, const weft_field *field) {
    if (!value_comes(line->next))
        return WF_SYNTAX_ERROR(line, "%s has no value after its =", field->name);
    if (field->scalar == WEFT_CHAR) return take_text(line, field);
    const wf_token *first = line->next++;
    while (line->next->kind == WF_COMMA && value_comes(line->next + 1)) line->next += 2;
    size_t count = (size_t)(line->next - first + 1) / 2, size = WEFT_SCALAR_SIZE(field->scalar);
    if (count != field->count && field->count == 1)
        return WF_SYNTAX_ERROR(
            line, "%s takes one value, not %zu: write numbers without commas, as 1234.5",
            field->name, count);
    if (count != field->count)
        return WF_SYNTAX_ERROR(line,
                               "%s takes %u values with commas between, not %zu; %s[0]= sets one",
                               field->name, field->count, count, field->name);
    for (size_t i = 0; i < count; i++) {
        assert(size <= sizeof(wf_scalar));
        wf_scalar value = {.u64 = 0};
        WF_TRY(wf_read_scalar(line, field, first[2 * i].text, &value));
        memcpy(line->value.data + field->offset + i * size, &value, size);
    }
    return WEFT_OK;
}

weft_status wf_line_lacks(wf_line *line, weft_entity entity, const wf_component *component) {
    return WF_LINE_FAIL(line, WEFT_ERROR_MISSING, "%s has no %s; \"show %u\" lists what it has",
                        WF_NAMED(line->world, entity), component->type.name, (uint32_t)entity.id);
}

weft_status wf_value_start(wf_line *line, const wf_type *type, const void *from) {
    if (!wf_bytes_reserve(&line->world->allocator, &line->value, type->size + 1, type->align, 0))
        return wf_no_memory(line->world, "reading a value");
    if (type->size > 0) memcpy(line->value.data, from, type->size);
    return WEFT_OK;
}

weft_status wf_line_lacks_element(wf_line *line, weft_entity entity, const wf_component *component,
                                  int64_t index, uint32_t count) {
    return WF_LINE_FAIL(line, WEFT_ERROR_MISSING,
                        "%s of %s has no element %" PRId64 "; its length is %u",
                        component->type.name, WF_NAMED(line->world, entity), index, count);
}

weft_status wf_find_field(wf_line *line, const wf_type *type, const char *word, weft_field *out) {
    weft_field raw = raw_bytes(type);
    bool described = type->fields.count > 0;
    wf_names names = {"field", "\"components\" or \"channels\"",
                      described ? type->fields.items : &raw, sizeof raw,
                      described ? type->fields.count : type->size > 0};
    int64_t index;
    const weft_field *found = wf_find_name(line, &names, type->name, word, &index);
    if (!found) return WEFT_ERROR_MISSING;
    *out = *found;
    if (index >= out->count)
        return WF_SYNTAX_ERROR(line, "%s has no element %" PRId64 "; its last is %u", out->name,
                               index, out->count - 1);
    if (index >= 0) {
        out->offset += (uint32_t)index * WEFT_SCALAR_SIZE(out->scalar);
        out->count = 1;
    }
    return WEFT_OK;
}

weft_status wf_take_fields(wf_line *line, const wf_type *type) {
    while (wf_is_word(line->next) && line->next[1].kind == WF_EQUALS) {
        weft_field field;
        WF_TRY(wf_find_field(line, type, line->next->text, &field));
        line->next += 2;
        WF_TRY(take_values(line, &field));
        line->next += line->next->kind == WF_COMMA;
    }
    return WEFT_OK;
}

void wf_print_entity(wf_printer *out, weft_entity entity) {
    if (entity.id)
        wf_print(out, "%u:%u", WF_ENTITY_ARGS(entity));
    else
        wf_print_text(out, "null");
}

static void print_scalar(wf_printer *out, const weft_field *field, const char *at) {
    weft_scalar type = field->scalar;
    wf_scalar value = {.u64 = 0};
    uint32_t size = WEFT_SCALAR_SIZE(type);
    memcpy(&value, at, size);
    for (const weft_choice *choice = field->choices; choice && choice->name; choice++) {
        if (whole_scalar(type, (uint64_t)choice->value).u64 != value.u64 ||
            starts_as_number(choice->name))
            continue;
        wf_print_name(out, choice->name, 0);
        return;
    }
    uint64_t bits = size == 1   ? value.u8
                    : size == 2 ? value.u16
                    : size == 4 ? value.u32
                                : value.u64;
    uint64_t sign = is_signed(type) ? bits & 1ULL << (8 * size - 1) : 0;
    switch (type) {
    case WEFT_BOOL: wf_print_text(out, bits ? "true" : "false"); break;
    case WEFT_F32: wf_print_real(out, value.f32, true); break;
    case WEFT_F64: wf_print_real(out, value.f64, false); break;
    case WEFT_ENTITY: wf_print_entity(out, value.entity); break;
    default: wf_print(out, "%s%" PRIu64, sign ? "-" : "", sign ? 2 * sign - bits : bits);
    }
}

static void print_field(wf_printer *out, const weft_field *field, const char *value) {
    const char *at = value + field->offset;
    wf_print_text(out, " ");
    wf_print_name(out, field->name, 0);
    wf_print_text(out, "=");
    if (field->scalar == WEFT_CHAR) {
        wf_print_text(out, "\"");
        wf_print_escaped(out, at, strnlen(at, field->count), WF_IN_QUOTES);
        wf_print_text(out, "\"");
        return;
    }
    for (uint32_t i = 0; i < WF_MIN(field->count, SHOWN_ELEMENTS); i++) {
        if (i > 0) wf_print_text(out, ",");
        print_scalar(out, field, at + i * WEFT_SCALAR_SIZE(field->scalar));
    }
    if (field->count > SHOWN_ELEMENTS) wf_print(out, ",(%u more)", field->count - SHOWN_ELEMENTS);
}

void wf_print_fields(wf_printer *out, const wf_type *type, const void *value) {
    weft_field raw = raw_bytes(type);
    if (type->fields.count == 0 && type->size > 0) print_field(out, &raw, value);
    for (uint32_t i = 0; i < type->fields.count; i++)
        print_field(out, &type->fields.items[i], value);
}
