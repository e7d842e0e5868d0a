// Reporting errors, and refusing calls that come from the wrong place.
#include "store/world.h"

#include <stdarg.h>
#include <stdio.h>

static wf_scope *scope_of(const weft_world *world) {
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

__attribute__((format(printf, 4, 0))) static void report(const weft_world *world, wf_scope *scope,
                                                         weft_status status, const char *format,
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
    report(world, scope_of(world), status, format, arguments);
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

weft_status wf_no_memory(const weft_world *world, const char *doing) {
    return wf_fail(world, WEFT_ERROR_MEMORY, "out of memory while %s", doing);
}

weft_status wf_stale_handle(const weft_world *world, const char *call, const char *what) {
    return wf_fail(world, WEFT_ERROR_HANDLE, "%s: the %s handle is null, stale or another world's",
                   call, what);
}

weft_status wf_refuse(const weft_world *world, wf_need need, const char *call) {
    if (!world) return wf_fail(NULL, WEFT_ERROR_ARGUMENT, "%s: the world is NULL", call);
    if (need == WF_NEED_IDLE)
        return wf_fail(world, WEFT_ERROR_STATE,
                       "%s is for the time between steps, not for a system or a callback", call);
    if (world->lock == WF_PARALLEL && need == WF_NEED_READ)
        return wf_fail(world, WEFT_ERROR_ACCESS,
                       "%s reads the world while systems run: declare a lookup or a singleton and "
                       "go through the batch, or make the system exclusive",
                       call);
    if (world->lock == WF_PARALLEL)
        return wf_fail(world, WEFT_ERROR_STATE,
                       "%s changes the world while systems run: record a command with "
                       "batch->commands, or make the system exclusive",
                       call);
    if (world->lock == WF_DEFERRING)
        return wf_fail(world, WEFT_ERROR_STATE,
                       "%s is not for an observer or a listener: make the call afterwards", call);
    return wf_fail(world, WEFT_ERROR_STATE, "%s: this callback may only read the world", call);
}

weft_status wf_check_name(const weft_world *world, const char *name, const char *what) {
    if (!name || !*name) return wf_fail(world, WEFT_ERROR_ARGUMENT, "a %s needs a name", what);
    if (strnlen(name, WEFT_MAX_NAME + 1) > WEFT_MAX_NAME)
        return wf_fail(world, WEFT_ERROR_LIMIT, "the name of %s \"%.32s...\" is over %d bytes",
                       what, name, WEFT_MAX_NAME);
    return WEFT_OK;
}

static void log_report(wf_scope *scope, weft_status status, const char *message) {
    wf_log(scope->world, status, message);
}

void wf_callback_begin(weft_world *world, wf_callback *callback, wf_lock lock) {
    wf_scope **slot = wf_scope_slot();
    *callback = (wf_callback){{world, NULL, log_report}, *slot, world->lock};
    if (!scope_of(world)) *slot = &callback->scope;
    world->lock = WF_MAX(world->lock, lock);
}

void wf_callback_end(weft_world *world, const wf_callback *callback) {
    *wf_scope_slot() = callback->outer;
    world->lock = callback->lock;
}

bool wf_write_stdout(const void *data, size_t size, void *user) {
    (void)user;
    return fwrite(data, 1, size, stdout) == size && fflush(stdout) == 0;
}

static bool write_guarded(const void *data, size_t size, void *user) {
    const wf_guarded_writer *guarded = user;
    wf_callback callback;
    wf_callback_begin(guarded->world, &callback, WF_READ_ONLY);
    bool written = guarded->writer.write(data, size, guarded->writer.user);
    wf_callback_end(guarded->world, &callback);
    return written;
}

weft_writer wf_guard_writer(wf_guarded_writer *guarded) {
    return (weft_writer){write_guarded, guarded};
}
