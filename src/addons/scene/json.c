// Parsing JSON within limits, and finding the line of a value.
//
// Jansson keeps no positions, but it keeps members in their order. So the number of keys and values
// before a value in its tree is the number of such tokens before it in the text, and a load pays
// for a line number only when it has a mistake to report.
#include "json.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    MAX_NESTING = 2 * WEFT_MAX_SCENE_DEPTH + 8, // an object and an array for each level
    LONG_DIGITS = 19,                           // as many may overflow Jansson's integers
    PATH_SIZE = 240,
};

/// Finds where keys and values start. It checks nothing: that is left to Jansson.
typedef struct scanner {
    const char *at, *end;
    const char *token; // runs up to `at`
    size_t line;
    long depth;
} scanner;

static bool ends_word(char c) {
    return (unsigned char)c <= ' ' || c == ',' || c == ':' || c == '"' || c == '[' || c == ']' ||
           c == '{' || c == '}';
}

static bool next_token(scanner *s) {
    while (s->at < s->end) {
        s->token = s->at;
        char c = *s->at++;
        s->line += c == '\n';
        s->depth += (c == '[' || c == '{') - (c == ']' || c == '}');
        if (c == '"') {
            while (s->at < s->end && *s->at != '"')
                s->at += 1 + (*s->at == '\\' && s->at + 1 < s->end);
            s->at += s->at < s->end;
        } else if (!ends_word(c)) {
            while (s->at < s->end && !ends_word(*s->at)) s->at++;
        } else if (c != '[' && c != '{') {
            continue;
        }
        return true;
    }
    return false;
}

static bool is_long_integer(const scanner *s) {
    const char *digit = s->token + (*s->token == '-');
    if (s->at - digit < LONG_DIGITS) return false;
    while (digit < s->at && *digit >= '0' && *digit <= '9') digit++;
    return digit == s->at;
}

static bool survey(ws_job *job, const char *text, size_t size, size_t *long_integers) {
    if (size > WEFT_MAX_SCENE_TEXT)
        return ws_fail(job, WEFT_ERROR_LIMIT,
                       "it is longer than the limit of %d bytes: split the scene",
                       WEFT_MAX_SCENE_TEXT);
    size_t tokens = 0;
    for (scanner s = {text, text + size, .line = 1}; next_token(&s);) {
        *long_integers += is_long_integer(&s);
        if (s.depth > MAX_NESTING)
            return ws_fail(job, WEFT_ERROR_LIMIT,
                           ":%zu: it is nested more deeply than the limit of %d levels of entities",
                           s.line, WEFT_MAX_SCENE_DEPTH);
        if (++tokens > WEFT_MAX_SCENE_VALUES)
            return ws_fail(
                job, WEFT_ERROR_LIMIT,
                ":%zu: it has more than the limit of %d keys and values: split the scene", s.line,
                WEFT_MAX_SCENE_VALUES);
    }
    return true;
}

bool ws_check_limits(ws_job *job, const char *text, size_t size) {
    return survey(job, text, size, &(size_t){0});
}

// Jansson refuses the upper half of uint64_t, so such numbers reach it as strings.
static bool quote_long_integers(ws_job *job, size_t count) {
    char *quoted = WS_NEW(job, char, job->size + 2 * count), *to = quoted;
    if (!quoted) return false;
    scanner s = {job->text, job->text + job->size};
    const char *from = job->text;
    while (next_token(&s)) {
        if (!is_long_integer(&s)) continue;
        size_t before = (size_t)(s.token - from), digits = (size_t)(s.at - s.token);
        memcpy(to, from, before);
        memcpy(to + before + 1, s.token, digits);
        to[before] = to[before + 1 + digits] = '"';
        to += before + digits + 2;
        from = s.at;
    }
    memcpy(to, from, (size_t)(s.end - from));
    job->text = quoted;
    job->size += 2 * count;
    return true;
}

// Advice for the slips that people make most when they write JSON by hand.
static const char *syntax_advice(const ws_job *job, const json_error_t *error) {
    size_t end = (size_t)error->position < job->size ? (size_t)error->position : job->size;
    const char *text = job->text;
    if (json_error_code(error) == json_error_invalid_utf8) return "; save the file as UTF-8";
    if (end == 0) return "; the least that it can be is {}";
    if (strstr(error->text, "NaN'") || strstr(error->text, "Infinity'"))
        return "; write \"nan\", \"inf\" or \"-inf\", in quotes";
    char last = text[--end];
    while (end > 0 && (unsigned char)text[end - 1] <= ' ') end--;
    if (last == '/' || last == '#') return "; JSON has no comments: use a \"comment\" key";
    if (last == '\'') return "; use double quotes";
    if (strstr(error->text, "near '\u201C")) return "; use straight double quotes";
    if ((last == ']' || last == '}') && end > 0 && text[end - 1] == ',')
        return "; remove the comma before it";
    // Jansson names only the closing bracket, where a comma would do too.
    bool after_value = strncmp(error->text, "']'", 3) == 0 || strncmp(error->text, "'}'", 3) == 0;
    if (after_value && last != ']' && last != '}' &&
        json_error_code(error) == json_error_invalid_syntax)
        return "; is a comma missing before it?";
    return "";
}

bool ws_parse(ws_job *job, const char *text, size_t size) {
    size_t mark = size >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0, long_integers = 0;
    job->text = text + mark;
    job->size = size - mark;
    if (!survey(job, job->text, job->size, &long_integers)) return false;
    if (size >= 2 && ((unsigned char)text[0] >= 0xFE || !text[0] || !text[1]))
        return ws_fail(job, WEFT_ERROR_FORMAT, ":1: it is not UTF-8 text; save the file as UTF-8");
    if (long_integers > 0 && !quote_long_integers(job, long_integers)) return false;
    json_error_t error;
    job->root = json_loadb(job->text, job->size,
                           JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL | JSON_DECODE_ANY, &error);
    if (job->root) return true;
    // Where an allocation fails, Jansson mostly says nothing.
    if (!error.text[0] || json_error_code(&error) == json_error_out_of_memory)
        return ws_no_memory(job);
    return ws_fail(job, WEFT_ERROR_FORMAT, ":%d:%d: not JSON: %s%s", error.line, error.column,
                   error.text, syntax_advice(job, &error));
}

ws_json ws_member(ws_json object, const char *key) {
    return (ws_json){json_object_get(object.value, key), object.value, key};
}

static ws_json at_iterator(json_t *object, void *iterator) {
    return (ws_json){json_object_iter_value(iterator), object, json_object_iter_key(iterator)};
}

ws_json ws_first(ws_json container) {
    json_t *of = container.value;
    return json_is_object(of) ? at_iterator(of, json_object_iter(of))
                              : (ws_json){json_array_get(of, 0), of};
}

ws_json ws_next(ws_json at) {
    if (!at.key)
        return (ws_json){json_array_get(at.parent, at.index + 1), at.parent, NULL, at.index + 1};
    return at_iterator(at.parent,
                       json_object_iter_next(at.parent, json_object_key_to_iter(at.key)));
}

typedef struct search {
    ws_json wanted;
    size_t tokens;        // before it
    char path[PATH_SIZE]; // is built from its end, and loses its start if it is long
    size_t start;
    bool cut;
} search;

static void prepend_step(search *s, ws_json step) {
    char text[PATH_SIZE / 2];
    size_t size = (size_t)(step.key ? snprintf(text, sizeof text, ".%.80s", step.key)
                                    : snprintf(text, sizeof text, "[%zu]", step.index));
    s->cut |= size > s->start;
    if (s->cut) return;
    s->start -= size;
    memcpy(s->path + s->start, text, size);
}

static bool find_below(search *s, ws_json container) {
    s->tokens++;
    WS_EACH(at, container) {
        bool found = at.parent == s->wanted.parent &&
                     (at.key ? strcmp(at.key, s->wanted.key) == 0 : at.index == s->wanted.index);
        s->tokens += !found && at.key;
        if (!found && !find_below(s, at)) continue;
        prepend_step(s, at);
        return true;
    }
    return false;
}

bool ws_mistake(ws_job *job, ws_json at, weft_status status, const char *format, ...) {
    char cause[WS_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);

    search found = {at, .start = PATH_SIZE - 1};
    if (!at.parent || !find_below(&found, (ws_json){job->root})) found.tokens = 0;
    scanner s = {job->text, job->text + job->size, .line = 1};
    for (size_t i = 0; i <= found.tokens; i++) next_token(&s);
    const char *path = found.path + found.start;
    ws_fail(job, status, ":%zu: %s%s%s%s", s.line, found.cut ? "..." : "", path + (*path == '.'),
            *path ? ": " : "", cause);
    return false;
}

bool ws_expected(ws_job *job, ws_json at, const char *wanted) {
    char found[96];
    json_t *value = at.value;
    if (json_is_array(value))
        (void)snprintf(found, sizeof found, "an array of %zu", json_array_size(value));
    else if (json_is_string(value))
        (void)snprintf(found, sizeof found, "\"%.80s\"", json_string_value(value));
    else if (json_is_integer(value))
        (void)snprintf(found, sizeof found, "%lld", (long long)json_integer_value(value));
    else if (json_is_real(value))
        (void)snprintf(found, sizeof found, "%.15g", json_real_value(value));
    else if (json_is_boolean(value))
        (void)snprintf(found, sizeof found, "%s", json_is_true(value) ? "true" : "false");
    else
        (void)snprintf(found, sizeof found, "%s", json_is_object(value) ? "an object" : "null");
    return ws_mistake(job, at, WEFT_ERROR_FORMAT, "expected %s, not %s", wanted, found);
}

bool ws_expect(ws_job *job, ws_json at, json_type type, const char *wanted) {
    return !at.value || json_typeof(at.value) == type || ws_expected(job, at, wanted);
}

bool ws_check_placed(ws_job *job, ws_json at) {
    assert(at.key);
    if (weft_component_find(job->world, at.key).id)
        return ws_mistake(job, at, WEFT_ERROR_MISSING,
                          "%s is a component: put it in an entity's \"components\"", at.key);
    if (weft_link_find(job->world, at.key).id)
        return ws_mistake(job, at, WEFT_ERROR_MISSING,
                          "%s is a kind of link: put it in an entity's \"links\"", at.key);
    return true;
}

bool ws_expect_keys(ws_job *job, ws_json at, const char *what, const char *const *keys) {
    if (!json_is_object(at.value)) {
        char wanted[64];
        (void)snprintf(wanted, sizeof wanted, "%s in braces", what);
        return ws_expected(job, at, wanted);
    }
    WS_EACH(member, at) {
        const char *const *key = keys;
        while (*key && strcmp(*key, member.key) != 0) key++;
        if (*key) continue;
        if (!ws_check_placed(job, member)) return false;
        ws_nearest nearest = {member.key};
        for (key = keys; *key; key++) ws_consider(&nearest, *key, strlen(*key));
        return ws_unknown(job, member, what, "key", &nearest);
    }
    return true;
}

const char *ws_word(ws_json at) {
    const char *text = json_string_value(at.value);
    return text && strlen(text) == json_string_length(at.value) ? text : NULL;
}
