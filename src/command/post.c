// The public calls that post messages without a batch.
#include "command/handle_sites.h"
#include "message/recorder.h"

weft_status weft_post(weft_world *world, const weft_message *message) {
    WF_TRY(wf_enter(world, WF_NEED_NOTHING, __func__));
    // A thread in none of the world's scopes is outside it, and may not even look at its lock.
    const wf_scope *scope = *wf_scope_slot();
    if (!scope || scope->world != world) return wf_incoming_post(world, message, __func__);
    if (world->lock == WF_PARALLEL)
        return wf_fail(world, WEFT_ERROR_ACCESS,
                       "weft_post is for code outside systems: declare the channel with WEFT_POST "
                       "and use weft_batch_post");
    wf_message checked;
    WF_TRY(wf_enter(world, WF_NEED_VALUES, __func__));
    WF_TRY(wf_message_check(world, message, __func__, &checked));
    return wf_defer_post(&world->commands->handle, &checked, false);
}

weft_status weft_send(weft_world *world, const weft_message *message) {
    wf_message checked;
    WF_TRY(wf_enter(world, WF_NEED_VALUES, __func__));
    WF_TRY(wf_message_check(world, message, __func__, &checked));
    if (checked.step != 0)
        return wf_fail(world, WEFT_ERROR_ARGUMENT,
                       "weft_send delivers at once: use weft_post for a later step");
    if (world->lock == WF_DEFERRING) return wf_defer_post(&world->commands->handle, &checked, true);
    // The spawn that it waits for is no part of a journal either.
    weft_entity awaited = wf_message_awaits(world, &checked);
    if (awaited.id)
        return wf_finish_change(world, wf_postpone_message(world, awaited, &checked, true));
    bool recorded = world->recorder && wf_allows(world, WF_NEED_IDLE);
    weft_status written = recorded ? world->recorder->sending(world, &checked) : WEFT_OK;
    WF_TRY(wf_finish_change(world, wf_bus_accept(world, &checked, true)));
    return written;
}
