// Who may call what, and when.
//
//   world->lock     who is running                          may
//   WF_OPEN         the host, or an exclusive system        anything
//   WF_DEFERRING    an observer or a listener               read, write values, queue changes
//   WF_READ_ONLY    a hook, a writer, a release callback    read
//   WF_PARALLEL     the other systems                       only what their batches allow
#ifndef WF_CORE_PERMIT_H
#define WF_CORE_PERMIT_H

#include "core/error.h"

typedef enum wf_need {
    WF_NEED_NOTHING, // any system may make the call
    WF_NEED_READ,
    WF_NEED_VALUES, // writes values in place
    WF_NEED_OPEN,   // changes the structure
    WF_NEED_IDLE,   // between steps
} wf_need;

/// Reports why the world does not allow the call.
weft_status wf_refuse(const weft_world *world, wf_need need, const char *call)
    __attribute__((cold));

WF_INLINE bool wf_allows(const weft_world *world, wf_need need) {
    switch (need) {
    case WF_NEED_NOTHING: return true;
    case WF_NEED_READ: return world->lock != WF_PARALLEL;
    case WF_NEED_VALUES: return world->lock == WF_OPEN || world->lock == WF_DEFERRING;
    case WF_NEED_OPEN: return world->lock == WF_OPEN;
    default: return world->lock == WF_OPEN && !world->stepping && !world->in_callback;
    }
}

/// Every public call starts with this. `call` is its name.
WF_INLINE weft_status wf_enter(const weft_world *world, wf_need need, const char *call) {
    if (WF_LIKELY(world && wf_allows(world, need))) return WEFT_OK;
    weft_status status = wf_refuse(world, need, call);
    return status == WEFT_OK ? WEFT_ERROR_STATE : status;
}

/// The state to go back to after calling the user's code.
typedef struct wf_callback {
    wf_scope scope, *outer;
    wf_lock lock;
} wf_callback;

/// Between these two the world has at least `lock`, and the thread is in a scope of the world.
void wf_callback_begin(weft_world *world, wf_callback *callback, wf_lock lock);
void wf_callback_end(weft_world *world, const wf_callback *callback);

/// A user's writer, which may only read the world.
typedef struct wf_guarded_writer {
    weft_world *world;
    weft_writer writer;
} wf_guarded_writer;

/// A writer that calls it under that rule, for as long as `*guarded` lasts.
weft_writer wf_guard_writer(wf_guarded_writer *guarded);

/// Where text goes when no writer is given.
bool wf_write_stdout(const void *data, size_t size, void *user);

#endif
