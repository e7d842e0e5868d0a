// Refusing calls that come from the wrong place, and calling the user's code under a lock.
#include "core/permit.h"

#include <stdio.h>

weft_status wf_refuse(const weft_world *world, wf_need need, const char *call) {
    if (!world) return wf_fail(NULL, WEFT_ERROR_ARGUMENT, "%s: the world is NULL", call);
    if (need == WF_NEED_IDLE)
        return wf_fail(world, WEFT_ERROR_STATE,
                       "%s is for the time between steps, not for a system or a callback", call);
    if (world->lock == WF_PARALLEL && need == WF_NEED_READ)
        return wf_fail(
            world, WEFT_ERROR_ACCESS,
            "%s reads the world while systems run: declare a lookup, a singleton, a link "
            "or a lattice and go through the batch, or make the system exclusive",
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

static void log_report(wf_scope *scope, weft_status status, const char *message) {
    wf_log(scope->world, status, message);
}

void wf_callback_begin(weft_world *world, wf_callback *callback, wf_lock lock) {
    assert(lock != WF_PARALLEL);
    wf_scope **slot = wf_scope_slot();
    *callback = (wf_callback){{world, NULL, log_report}, *slot, world->lock};
    if (!wf_scope_of(world)) *slot = &callback->scope;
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
