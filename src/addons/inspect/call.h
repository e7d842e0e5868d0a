// Reading a call's arguments, and building its reply.
//
// Jansson's constructors give NULL when memory runs out, and json_pack passes a NULL member on.
// wi_push notes one, so that a list is never cut short in silence.
#ifndef WI_CALL_H
#define WI_CALL_H

#include "server.h"

#include <weft/component.h>

#define WI_MIN(a, b) ((a) < (b) ? (a) : (b))
#define WI_MAX(a, b) ((a) > (b) ? (a) : (b))

/// Makes the reply an error, and returns NULL.
json_t *wi_refuse(wi_call *call, unsigned status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/// False, having refused the call, if it has an argument that its route does not list.
bool wi_args_are_known(wi_call *call);
/// NULL unless the argument is there, and is text that is not empty.
const char *wi_arg_text(const wi_call *call, const char *name);
/// The next three return false having refused the call. An absent argument leaves `out` alone.
bool wi_arg_whole(wi_call *call, const char *name, uint64_t least, uint64_t most, uint64_t *out);
bool wi_arg_entity(wi_call *call, const char *name, weft_entity *out);

/// One scalar of a component that reads as a number.
typedef struct wi_number {
    weft_component component;
    size_t size; // of the component
    uint32_t offset;
    weft_scalar scalar;
} wi_number;

/// Reads COMPONENT.FIELD or COMPONENT.FIELD[N]. It must be there.
bool wi_arg_number(const weft_world *world, wi_call *call, const char *name, wi_number *out);
double wi_number_in(const wi_number *number, const void *value);

/// It takes `item` over.
void wi_push(wi_call *call, json_t *array, json_t *item);
/// Bytes that are not UTF-8 become U+FFFD.
json_t *wi_json_text(const char *text, size_t size);
json_t *wi_json_name(const char *name);
/// Null for a NaN or an infinity.
json_t *wi_json_real(double value);
json_t *wi_json_whole(uint64_t value);
/// "7:1", or null.
json_t *wi_json_entity(weft_entity entity);
/// A live entity's name, or null.
json_t *wi_json_name_of(const weft_world *world, weft_entity entity);

/// It fails once the text would pass its limit.
weft_writer wi_text_writer(wi_text *text);

#endif
