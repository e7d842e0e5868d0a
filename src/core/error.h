// Reporting errors, each under the name of the system whose code made it.
#ifndef WF_CORE_ERROR_H
#define WF_CORE_ERROR_H

#include "core/world.h"
#include "jobs/bridge.h"

enum { WF_MESSAGE_SIZE = 1024 };

/// Whose code is running on a thread, so that an error can name it.
typedef struct weft_scope_ {
    const weft_world *world;
    const char *system; // NULL outside systems
    void (*report)(struct weft_scope_ *scope, weft_status status, const char *message);
} wf_scope;

/// The calling thread's innermost scope, or NULL. A job or a loop body starts in none.
WF_INLINE wf_scope **wf_scope_slot(void) {
    return weft_thread_scope_();
}

/// The same if it is one of this world's, else NULL.
wf_scope *wf_scope_of(const weft_world *world);

#define WF_PRINTF(at) __attribute__((format(WEFT_PRINTF_, at, (at) + 1), cold))

/// Reports to the thread's scope if it is in one of this world, else to the log. Returns `status`.
weft_status wf_fail(const weft_world *world, weft_status status, const char *format, ...)
    WF_PRINTF(3);
weft_status wf_scope_fail(wf_scope *scope, weft_status status, const char *format, ...)
    WF_PRINTF(3);
/// Logs a mistake that fails neither the call nor the step that it is made in.
void wf_warn(const weft_world *world, weft_status status, const char *format, ...) WF_PRINTF(3);
/// `doing` completes "out of memory while ...".
weft_status wf_no_memory(const weft_world *world, const char *doing) __attribute__((cold));
/// `what` is a noun such as "query".
weft_status wf_stale_handle(const weft_world *world, const char *call, const char *what)
    __attribute__((cold));
void wf_log(const weft_world *world, weft_status status, const char *message);
/// Replaces control characters, which the user's names may bring into a message.
void wf_one_line(char *text);

#define WF_TRY(call)                                                                               \
    do {                                                                                           \
        weft_status wf_tried = (call);                                                             \
        if (WF_UNLIKELY(wf_tried != WEFT_OK)) return wf_tried;                                     \
    } while (0)

#define WF_ENTITY_FORMAT "entity %u:%u"
#define WF_ENTITY_ARGS(entity) (uint32_t)(entity).id, (uint32_t)((entity).id >> 32)

/// Fails unless a required pointer is given.
WF_INLINE weft_status wf_require(const weft_world *world, const void *pointer, const char *call,
                                 const char *what) {
    if (WF_LIKELY(pointer)) return WEFT_OK;
    wf_fail(world, WEFT_ERROR_ARGUMENT, "%s: %s is NULL", call, what);
    return WEFT_ERROR_ARGUMENT;
}

/// `what` is a noun such as "component".
weft_status wf_check_name(const weft_world *world, const char *name, const char *what);

#endif
