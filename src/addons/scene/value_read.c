// From JSON to a value, by its field descriptions.
#include "json.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

// Digits only: strtoull alone would take spaces and signs too. Returns their end, or NULL.
static const char *read_digits(const char *text, int base, uint64_t *out) {
    size_t count = strspn(text, base == 16 ? "0123456789abcdefABCDEF" : "0123456789");
    char *end;
    errno = 0;
    *out = strtoull(text, &end, base);
    return count > 0 && errno == 0 && end == text + count ? end : NULL;
}

static bool is_digits(const char *text, int base, uint64_t *out) {
    const char *end = read_digits(text, base, out);
    return end && !*end;
}

bool ws_read_id(const char *text, weft_entity *out) {
    uint64_t index, generation;
    const char *colon = read_digits(text, 10, &index);
    if (!colon || *colon != ':' || !is_digits(colon + 1, 10, &generation)) return false;
    out->id = generation << 32 | index;
    return (index | generation) <= UINT32_MAX;
}

static void store_bits(char *to, uint32_t size, uint64_t bits) {
    if (size == 1) *to = (char)bits;
    if (size == 2) memcpy(to, &(uint16_t){(uint16_t)bits}, size);
    if (size == 4) memcpy(to, &(uint32_t){(uint32_t)bits}, size);
    if (size == 8) memcpy(to, &bits, size);
}

static bool whole_number(ws_json at, bool *negative, uint64_t *magnitude) {
    const char *word = ws_word(at);
    if (word) {
        *negative = *word == '-';
        return is_digits(word + *negative, 10, magnitude);
    }
    int64_t value = json_integer_value(at.value);
    if (json_is_real(at.value)) {
        // A larger one has been rounded already.
        double real = json_real_value(at.value);
        if (real != floor(real) || fabs(real) >= 0x1p53) return false;
        value = (int64_t)real;
    }
    *negative = value < 0;
    *magnitude = *negative ? 0 - (uint64_t)value : (uint64_t)value;
    return json_is_number(at.value);
}

static bool read_integer(ws_job *job, const weft_field *field, ws_json at, char *to) {
    uint32_t size = WEFT_SCALAR_SIZE(field->scalar);
    const char *word = field->choices ? ws_word(at) : NULL;
    for (const weft_choice *choice = field->choices; word && choice->name; choice++) {
        if (strcmp(choice->name, word) != 0) continue;
        store_bits(to, size, (uint64_t)choice->value);
        return true;
    }
    bool is_signed = field->scalar >> 4 == WEFT_I8 >> 4, negative = false;
    uint64_t highest = UINT64_MAX >> (64 - 8 * size + is_signed), magnitude = 0;
    uint64_t lowest = is_signed ? highest + 1 : 0;
    bool whole = whole_number(at, &negative, &magnitude);
    if (whole && magnitude <= (negative ? lowest : highest)) {
        store_bits(to, size, negative ? 0 - magnitude : magnitude);
        return true;
    }
    if (word && !whole) {
        ws_nearest nearest = {word};
        for (const weft_choice *choice = field->choices; choice->name; choice++)
            ws_consider(&nearest, choice->name, strlen(choice->name));
        return ws_unknown(job, at, field->name, "choice", &nearest);
    }
    char wanted[96];
    (void)snprintf(wanted, sizeof wanted, "%sa whole number from %s%" PRIu64 " to %" PRIu64,
                   field->choices ? "a name or " : "", is_signed ? "-" : "", lowest, highest);
    return ws_expected(job, at, wanted);
}

// "nan:" and the bits of a NaN other than the usual one.
static bool read_odd_nan(const char *word, uint32_t size, char *to) {
    uint64_t bits, infinity = size == 4 ? 0x7F800000 : 0x7FF0000000000000;
    if (strncmp(word, "nan:", 4) != 0 || strlen(word) != 4 + 2 * size ||
        !is_digits(word + 4, 16, &bits) || (bits & UINT64_MAX >> (65 - 8 * size)) <= infinity)
        return false;
    store_bits(to, size, bits);
    return true;
}

// strtod alone would also take spaces, hexadecimal and words.
static bool is_decimal(const char *word) {
    char *end;
    (void)strtod(word, &end);
    return end != word && !*end && !word[strspn(word, "0123456789+-.eE")];
}

static bool read_real(ws_job *job, uint32_t size, ws_json at, char *to) {
    const char *word = ws_word(at), *digits = word ? word + (*word == '-') : "";
    double real = json_number_value(at.value);
    bool infinite = strcmp(digits, "inf") == 0;
    if (word && read_odd_nan(word, size, to)) return true;
    if (word && strcmp(word, "nan") == 0)
        real = NAN;
    else if (infinite || (word && is_decimal(word)))
        real = strtod(word, NULL);
    else if (!json_is_number(at.value))
        return ws_expected(job, at, "a number such as -1.5");
    if (!infinite && isinf(size == 4 ? (float)real : real))
        return ws_expected(job, at, size == 4 ? "a number that a float holds" : "a smaller number");
    if (size == 4) memcpy(to, &(float){(float)real}, size);
    if (size == 8) memcpy(to, &real, size);
    return true;
}

static bool read_scalar(ws_job *job, const weft_field *field, ws_json at, char *to,
                        const ws_finder *finder) {
    weft_entity entity = {0};
    switch (field->scalar) {
    case WEFT_BOOL:
        *to = json_is_true(at.value);
        return json_is_boolean(at.value) || ws_expected(job, at, "true or false");
    case WEFT_F32:
    case WEFT_F64: return read_real(job, WEFT_SCALAR_SIZE(field->scalar), at, to);
    case WEFT_ENTITY:
        assert(finder);
        if (!json_is_null(at.value) && !ws_word(at))
            return ws_expected(job, at, "an entity's name or path, or null");
        if (!json_is_null(at.value) && !finder->find(at, &entity, finder->user)) return false;
        memcpy(to, &entity, sizeof entity);
        return true;
    default: return read_integer(job, field, at, to);
    }
}

static bool read_text(ws_job *job, const weft_field *field, ws_json at, char *to) {
    bool is_string = json_is_string(at.value);
    size_t size = is_string ? json_string_length(at.value) : json_array_size(at.value);
    if (!is_string && !json_is_array(at.value)) return ws_expected(job, at, "text in quotes");
    if (size > field->count)
        return ws_mistake(job, at, WEFT_ERROR_FORMAT, "%s holds %u bytes, and this has %zu",
                          field->name, field->count, size);
    memset(to, 0, field->count);
    if (is_string) memcpy(to, json_string_value(at.value), size);
    WS_EACH(byte, at) {
        if (!read_integer(job, field, byte, to + byte.index)) return false;
    }
    return true;
}

bool ws_read_field(ws_job *job, const weft_field *field, ws_json at, char *to,
                   const ws_finder *finder) {
    if (field->scalar == WEFT_CHAR) return read_text(job, field, at, to);
    if (field->count == 1) return read_scalar(job, field, at, to, finder);
    if (json_array_size(at.value) != field->count) {
        char wanted[32];
        (void)snprintf(wanted, sizeof wanted, "an array of %u", field->count);
        return ws_expected(job, at, wanted);
    }
    WS_EACH(item, at) {
        if (!read_scalar(job, field, item, to + item.index * WEFT_SCALAR_SIZE(field->scalar),
                         finder))
            return false;
    }
    return true;
}

// A key is a field's name, or one element of it: "speeds[2]".
static bool find_field(const ws_type *type, const char *key, weft_field *out) {
    const weft_field *end = type->fields + type->field_count;
    for (const weft_field *field = type->fields; field < end; field++) {
        if (strcmp(field->name, key) != 0) continue;
        *out = *field;
        return true;
    }
    const char *open = strrchr(key, '[');
    uint64_t index = 0;
    const char *close = open ? read_digits(open + 1, 10, &index) : NULL;
    if (!close || strcmp(close, "]") != 0) return false;
    for (const weft_field *field = type->fields; field < end; field++) {
        size_t size = (size_t)(open - key);
        if (strncmp(field->name, key, size) != 0 || field->name[size] || index >= field->count)
            continue;
        *out = *field;
        out->offset += (uint32_t)index * WEFT_SCALAR_SIZE(field->scalar);
        out->count = 1;
        return true;
    }
    return false;
}

static bool no_such_field(ws_job *job, const ws_type *type, ws_json at) {
    if (type->opaque)
        return ws_mistake(job, at, WEFT_ERROR_MISSING,
                          "%s has a copy or a save hook, so it takes only \"saved\" and its entity "
                          "fields, not \"%.255s\"",
                          type->name, at.key);
    ws_nearest nearest = {at.key};
    for (uint32_t i = 0; i < type->field_count; i++)
        ws_consider(&nearest, type->fields[i].name, strlen(type->fields[i].name));
    return ws_unknown(job, at, type->name, "field", &nearest);
}

bool ws_read_value(ws_job *job, const ws_type *type, ws_json at, char *value,
                   const ws_finder *finder) {
    if (!json_is_object(at.value)) return ws_expected(job, at, "fields by name, in braces");
    WS_EACH(member, at) {
        weft_field field;
        if (type->opaque && strcmp(member.key, "saved") == 0) continue;
        if (!find_field(type, member.key, &field)) return no_such_field(job, type, member);
        if (!ws_read_field(job, &field, member, value + field.offset, finder)) return false;
    }
    return true;
}

static bool find_in_world(ws_json at, weft_entity *out, void *user) {
    ws_job *job = user;
    const char *path = ws_word(at);
    if (ws_read_id(path, out)) return true;
    *out = weft_name_find(job->world, WEFT_NO_ENTITY, path + (*path == '/'));
    return out->id ||
           ws_mistake(job, at, WEFT_ERROR_MISSING, "no entity has the path \"%.255s\"", path);
}

static bool read_one(ws_job *job, const weft_scene_value_desc *desc, const char *text, size_t size,
                     void *value) {
    ws_type type;
    if (desc && desc->logger.write) job->logger = desc->logger;
    if (!desc || !text || (!value && desc->size > 0))
        return ws_fail(job, WEFT_ERROR_ARGUMENT, "desc, text or value is NULL");
    if (!ws_type_describe(job, desc, &type)) return false;
    assert(type.size == desc->size);
    job->source = type.name;
    char *copy = WS_NEW(job, char, type.size);
    if (!copy || !ws_parse(job, text, size ? size : strlen(text))) return false;
    if (type.size > 0) memcpy(copy, value, type.size);
    if (!ws_read_value(job, &type, (ws_json){job->root}, copy, &(ws_finder){find_in_world, job}))
        return false;
    if (type.size > 0) memcpy(value, copy, type.size);
    return true;
}

weft_status weft_scene_value_read(weft_world *world, const weft_scene_value_desc *desc,
                                  const char *text, size_t size, void *value) {
    ws_job job;
    if (ws_job_begin(&job, world, __func__)) read_one(&job, desc, text, size, value);
    return ws_job_end(&job);
}
