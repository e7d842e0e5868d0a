// Reading JSON: parsing within limits, walking it, and saying where a mistake is.
#ifndef WS_JSON_H
#define WS_JSON_H

#include "job.h"

/// A value and its place. The value alone would not do: Jansson has one `true` and one `null`.
typedef struct ws_json {
    json_t *value; // NULL if there is none
    json_t *parent;
    const char *key; // in an object
    size_t index;    // in an array
} ws_json;

/// Sets the job's text and root. `text` must last as long as the job.
bool ws_parse(ws_job *job, const char *text, size_t size);
/// Fails if the text is past a limit of size or depth.
bool ws_check_limits(ws_job *job, const char *text, size_t size);

ws_json ws_member(ws_json object, const char *key);
/// The first member or item, and the one after `at`.
ws_json ws_first(ws_json container);
ws_json ws_next(ws_json at);
// NOLINTBEGIN(bugprone-macro-parentheses): `at` is declared here
#define WS_EACH(at, container)                                                                     \
    for (ws_json at = ws_first(container); (at).value; (at) = ws_next(at))
// NOLINTEND(bugprone-macro-parentheses)

/// Fails with the line and the path of `at`.
bool ws_mistake(ws_job *job, ws_json at, weft_status status, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
/// "expected WANTED, not" what is there.
bool ws_expected(ws_job *job, ws_json at, const char *wanted);
/// Fails unless `at` is absent or has this type.
bool ws_expect(ws_job *job, ws_json at, json_type type, const char *wanted);
/// For a key that means nothing where it stands. Fails if it is a component or a kind of link.
bool ws_check_placed(ws_job *job, ws_json at);
/// Fails unless `at` is an object with no keys but these, which end with NULL.
bool ws_expect_keys(ws_job *job, ws_json at, const char *what, const char *const *keys);
/// NULL unless it is a string with no zero byte in it.
const char *ws_word(ws_json at);

// nearest.c

/// The search for what a misspelt name may have meant. Set `word`, and leave the rest zeroed.
typedef struct ws_nearest {
    const char *word;
    const char *name;
    uint32_t size, distance, compared;
} ws_nearest;

void ws_consider(ws_nearest *nearest, const char *name, size_t size);
/// "OWNER has no WHAT", the word, and the nearest name.
bool ws_unknown(ws_job *job, ws_json at, const char *owner, const char *what,
                const ws_nearest *nearest);

// value_read.c

/// Finds the entity that a string names.
typedef struct ws_finder {
    bool (*find)(ws_json at, weft_entity *out, void *user);
    void *user;
} ws_finder;

/// Sets the fields that the object names. It passes over "saved" for an opaque type.
bool ws_read_value(ws_job *job, const ws_type *type, ws_json at, char *value,
                   const ws_finder *finder);
/// Sets `field->count` scalars from `to` on.
bool ws_read_field(ws_job *job, const weft_field *field, ws_json at, char *to,
                   const ws_finder *finder);
/// Whether the text is an index and a generation, such as "12:1".
bool ws_read_id(const char *text, weft_entity *out);

#endif
