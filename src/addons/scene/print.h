// Writing JSON. Jansson's own writer has no shortest form of a float, and no choice of line breaks.
//
// After the job has failed, these do nothing.
#ifndef WS_PRINT_H
#define WS_PRINT_H

#include "job.h"

typedef struct ws_printer {
    ws_job *job;
    ws_bytes text;
    void (*put_entity)(struct ws_printer *out, weft_entity entity); // never a null one
    void *user;
    uint32_t indent;
    bool first; // nothing is in the innermost object or array yet
} ws_printer;

void ws_put(ws_printer *out, const char *text);
void ws_put_format(ws_printer *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

// An object or an array with a line for each member. `key` is NULL for an item of an array.
void ws_put_line(ws_printer *out, const char *key);
void ws_open(ws_printer *out, const char *key, const char *bracket);
void ws_close(ws_printer *out, const char *bracket);

bool ws_is_utf8(const void *text, size_t size);
/// A string or, if it is not UTF-8, an array of its bytes.
void ws_put_text(ws_printer *out, const void *text, size_t size);
void ws_put_id(ws_printer *out, weft_entity entity);

/// An object on one line. `saved` is NULL, or what the save hook of an opaque type wrote.
void ws_put_value(ws_printer *out, const ws_type *type, const void *value, const ws_bytes *saved);

#endif
