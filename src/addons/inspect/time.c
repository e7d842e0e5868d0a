// Pausing, stepping and rewinding, and the history of snapshots that a rewind restores.
//
// Snapshots are taken as often as a fixed share of the time allows. When there is no room for one
// more, the one that leaves the smallest gap for its age goes, so the history reaches back to its
// start and is finest near the present:
//
//   |               |       |     |   |  | | ||||   now
#include "inspector.h"

#include <inttypes.h>
#include <string.h>
#include <weft/link.h>
#include <weft/snapshot.h>
#include <weft/world.h>

enum { SNAPSHOT_SHARE = 100 }; // one part in this many of a running world's time
enum { KEPT_STEPS = 64 };      // at the end of a run of steps while paused, which are all kept
enum { ENTITY_RECORD = 8 };    // bytes

static const uint64_t retry_ns = 5000000000; // after a failure, which the world logs each time

/// Snapshots share what did not change, so this is usually more than one takes.
static size_t estimate_bytes(const weft_world *world) {
    weft_world_info info = weft_world_inspect(world);
    size_t bytes = (size_t)info.entities * ENTITY_RECORD;
    weft_link_info link;
    for (uint32_t i = 0; weft_link_at(world, i, &link); i++) bytes += link.bytes;
    weft_archetype_info archetype;
    while (info.archetypes > 0 && !weft_archetype_inspect(world, --info.archetypes, &archetype))
        bytes += archetype.bytes;
    return bytes + 1;
}

static weft_snapshot take_out(wi_history *history, uint32_t index) {
    weft_snapshot snapshot = history->moments[index].snapshot;
    history->count--;
    memmove(&history->moments[index], &history->moments[index + 1],
            (history->count - index) * sizeof(wi_moment));
    return snapshot;
}

static uint32_t least_needed(const wi_history *history, uint64_t now) {
    uint32_t best = 0;
    double least = 0;
    for (uint32_t i = 1; i < history->count; i++) {
        const wi_moment *moment = &history->moments[i];
        uint64_t gap = (i + 1 < history->count ? moment[1].step : now) - moment[-1].step;
        double need = (double)gap / (double)(now - moment->step);
        if (best > 0 && need >= least) continue;
        best = i;
        least = need;
    }
    return best;
}

static bool has_room(const wi_history *history, size_t bytes, size_t allowed) {
    for (uint32_t i = 0; i < history->count; i++) bytes += history->moments[i].bytes;
    return history->count < WI_MOMENTS && bytes <= allowed;
}

/// `step` is later than every moment.
static bool keep_present(weft_inspector *inspector, uint64_t step) {
    weft_world *world = inspector->world;
    wi_history *history = &inspector->history;
    size_t bytes = estimate_bytes(world);
    history->too_large = bytes > inspector->desc.history_bytes / 2;
    history->edited = false;
    if (history->too_large) return true;
    weft_snapshot snapshot = {0}; // one that is taken again uses its memory again
    while (!has_room(history, bytes, inspector->desc.history_bytes)) {
        if (snapshot.id) weft_snapshot_destroy(world, snapshot);
        snapshot = take_out(history, least_needed(history, step));
    }
    if (!snapshot.id) snapshot = weft_snapshot_create(world);
    if (!snapshot.id) return false;
    bool taken = weft_snapshot_take(world, snapshot) == WEFT_OK;
    if (taken)
        history->moments[history->count++] = (wi_moment){snapshot, step, bytes};
    else
        weft_snapshot_destroy(world, snapshot);
    return taken;
}

static void forget_from(weft_inspector *inspector, uint64_t step) {
    wi_history *history = &inspector->history;
    while (history->count > 0 && history->moments[history->count - 1].step >= step)
        weft_snapshot_destroy(inspector->world, take_out(history, history->count - 1));
}

void wi_history_sample(weft_inspector *inspector, uint64_t step) {
    wi_budget *budget = &inspector->history.budget;
    forget_from(inspector, step);
    uint64_t began_ns = wi_now_ns();
    bool by_hand = inspector->paused && inspector->due_steps < KEPT_STEPS;
    if (!by_hand && began_ns < budget->ready_ns) return;
    if (!keep_present(inspector, step))
        budget->ready_ns = began_ns + retry_ns;
    else if (!by_hand)
        wi_budget_charge(budget, began_ns, SNAPSHOT_SHARE);
}

void wi_history_free(weft_inspector *inspector) {
    forget_from(inspector, 0);
}

weft_snapshot wi_history_find(const wi_history *history, wi_call *call, uint64_t step) {
    for (uint32_t i = 0; i < history->count; i++)
        if (history->moments[i].step == step) return history->moments[i].snapshot;
    wi_refuse(call, WI_NOT_FOUND, "step %" PRIu64 " is not kept; /api/history lists those that are",
              step);
    return (weft_snapshot){0};
}

json_t *wi_get_history(weft_inspector *inspector, wi_call *call) {
    json_t *steps = json_array();
    for (uint32_t i = 0; i < inspector->history.count; i++)
        wi_push(call, steps, wi_json_whole(inspector->history.moments[i].step));
    return json_pack("{so sb}", "steps", steps, "too_large", inspector->history.too_large);
}

/// Pauses, and keeps the present so that the slider can come back to it.
static void hold(weft_inspector *inspector) {
    const wi_history *history = &inspector->history;
    uint64_t step = weft_world_inspect(inspector->world).step;
    weft_inspector_pause(inspector, true);
    if (history->count == 0 || history->moments[history->count - 1].step < step)
        keep_present(inspector, step);
}

static bool rewind_to(weft_inspector *inspector, wi_call *call, uint64_t step) {
    if (inspector->desc.read_only)
        return wi_refuse(call, WI_FORBIDDEN, "this inspector is read-only");
    const wi_history *history = &inspector->history;
    if (!wi_history_find(history, call, step).id) return false;
    // The newest snapshot lacks the edits made after it, and coming back must not lose them.
    uint64_t now = weft_world_inspect(inspector->world).step;
    if (history->edited && step < now && history->moments[history->count - 1].step == now)
        forget_from(inspector, now);
    hold(inspector); // which may make room by dropping the wanted snapshot
    weft_snapshot snapshot = wi_history_find(&inspector->history, call, step);
    if (!snapshot.id) return false;
    if (weft_snapshot_restore(inspector->world, snapshot) != WEFT_OK)
        return wi_refuse(call, WI_CONFLICT, "the restore failed; see the program's log");
    inspector->seen_step = step;
    return true;
}

json_t *wi_post_time(weft_inspector *inspector, wi_call *call) {
    uint64_t steps = 0, to = UINT64_MAX;
    const json_t *paused = json_object_get(call->args, "paused");
    if (!wi_arg_whole(call, "steps", 1, WI_MOST_STEPS, &steps) ||
        !wi_arg_whole(call, "rewind", 0, INT64_MAX, &to))
        return NULL;
    if (json_is_boolean(paused) + (steps > 0) + (to != UINT64_MAX) != 1)
        return wi_refuse(call, WI_BAD_REQUEST,
                         "give one of paused (true or false), steps and rewind");
    uint64_t due = steps ? WI_MIN(inspector->due_steps + steps, WI_MOST_STEPS) : 0;
    if (to != UINT64_MAX && !rewind_to(inspector, call, to)) return NULL;
    if (json_is_false(paused))
        weft_inspector_pause(inspector, false);
    else
        hold(inspector);
    inspector->due_steps = (uint32_t)due;
    return wi_get_world(inspector, call);
}
