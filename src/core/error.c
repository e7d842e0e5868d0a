// Formatting errors, and sending each to its scope or to the log.
#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>

wf_scope *wf_scope_of(const weft_world *world) {
    wf_scope *scope = *wf_scope_slot();
    return scope && scope->world == world ? scope : NULL;
}

void wf_log(const weft_world *world, weft_status status, const char *message) {
    weft_logger logger = world ? world->logger : weft_logger_default();
    logger.write(status, message, logger.user);
}

void wf_one_line(char *text) {
    for (char *c = text; *c; c++)
        if ((unsigned char)*c < ' ') *c = '?';
}

__attribute__((format(WEFT_PRINTF_, 4, 0))) static void report(const weft_world *world,
                                                               wf_scope *scope, weft_status status,
                                                               const char *format,
                                                               va_list arguments) {
    char message[WF_MESSAGE_SIZE];
    int at = 0;
    if (scope && scope->system)
        at = snprintf(message, sizeof message, "system \"%s\": ", scope->system);
    (void)vsnprintf(message + at, sizeof message - (size_t)at, format, arguments);
    wf_one_line(message);
    if (scope)
        scope->report(scope, status, message);
    else
        wf_log(world, status, message);
}

weft_status wf_fail(const weft_world *world, weft_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(world, wf_scope_of(world), status, format, arguments);
    va_end(arguments);
    return status;
}

weft_status wf_scope_fail(wf_scope *scope, weft_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(scope->world, scope, status, format, arguments);
    va_end(arguments);
    return status;
}

void wf_warn(const weft_world *world, weft_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(world, NULL, status, format, arguments);
    va_end(arguments);
}

weft_status wf_no_memory(const weft_world *world, const char *doing) {
    return wf_fail(world, WEFT_ERROR_MEMORY, "out of memory while %s", doing);
}

weft_status wf_stale_handle(const weft_world *world, const char *call, const char *what) {
    return wf_fail(world, WEFT_ERROR_HANDLE, "%s: the %s handle is null, stale or another world's",
                   call, what);
}

weft_status wf_check_name(const weft_world *world, const char *name, const char *what) {
    if (!name || !*name) return wf_fail(world, WEFT_ERROR_ARGUMENT, "a %s needs a name", what);
    if (strnlen(name, WEFT_MAX_NAME + 1) > WEFT_MAX_NAME)
        return wf_fail(world, WEFT_ERROR_LIMIT, "the name of %s \"%.32s...\" is over %d bytes",
                       what, name, WEFT_MAX_NAME);
    return WEFT_OK;
}
