// The timers with which the host measures its own work, from any thread.
#include "jobs/os/clock.h"
#include "profile/zone.h"

weft_timer weft_timer_begin(weft_world *world, const char *name) {
    if (wf_enter(world, WF_NEED_NOTHING, __func__) || wf_check_name(world, name, "timer") ||
        !world->probe)
        return (weft_timer){0};
    return (weft_timer){name, wj_now_ns()};
}

static weft_timer_profile *total_named(wf_profile *profile, const char *name) {
    const weft_allocator *allocator = wf_profile_allocator(profile);
    wf_timers *timers = &profile->timers;
    weft_timer_profile *total = wf_map_find_name(&timers->by_name, name);
    if (total) return total;
    if (!WF_VEC_ROOM(allocator, &timers->totals) || !wf_map_room(allocator, &timers->by_name))
        return NULL;
    total = wf_alloc(allocator, sizeof *total);
    if (total) total->name = wf_text_copy(allocator, name);
    if (!total || !total->name) {
        wf_free(allocator, total, sizeof *total);
        return NULL;
    }
    WF_VEC_PUSH(&timers->totals, total);
    wf_map_put(&timers->by_name, wf_hash_text(name), total);
    return total;
}

static bool add_timer(wf_profile *profile, weft_timer timer, uint64_t ended_ns) {
    wf_timers *timers = &profile->timers;
    weft_timer_profile *total = total_named(profile, timer.name);
    if (!total) return false;
    total->count++;
    total->ns += ended_ns - timer.began_ns;
    total->worst_ns = WF_MAX(total->worst_ns, ended_ns - timer.began_ns);
    if (profile->trace.count == 0) return true;
    uint32_t lane = 0;
    const void *thread = wf_innermost_zone();
    while (lane < timers->threads.count && timers->threads.items[lane] != thread) lane++;
    if (lane == timers->threads.count &&
        !WF_VEC_ADD(wf_profile_allocator(profile), &timers->threads, thread))
        return false;
    wf_trace_add(&timers->log,
                 &(wf_event){timer.began_ns, ended_ns, total->name, lane, 1, WF_IN_TIMER});
    return true;
}

weft_status weft_timer_end(weft_world *world, weft_timer timer) {
    WF_TRY(wf_enter(world, WF_NEED_NOTHING, __func__));
    wf_profile *profile = (wf_profile *)world->probe;
    if (!profile || !timer.name || timer.began_ns < profile->started_ns) return WEFT_OK;
    uint64_t now = wj_now_ns();
    if (timer.began_ns > now)
        return wf_fail(world, WEFT_ERROR_ARGUMENT, "%s: the timer is not from weft_timer_begin",
                       __func__);
    wf_mutex_lock(&profile->timers.mutex);
    wf_profile_got(profile, add_timer(profile, timer, now));
    wf_mutex_unlock(&profile->timers.mutex);
    return WEFT_OK;
}

void wf_timers_free(wf_profile *profile) {
    const weft_allocator *allocator = wf_profile_allocator(profile);
    wf_timers *timers = &profile->timers;
    for (uint32_t i = 0; i < timers->totals.count; i++) {
        wf_text_free(allocator, timers->totals.items[i]->name);
        wf_free(allocator, timers->totals.items[i], sizeof(weft_timer_profile));
    }
    WF_VEC_FREE(allocator, &timers->totals);
    WF_VEC_FREE(allocator, &timers->threads);
    wf_map_free(allocator, &timers->by_name);
    wf_mutex_destroy(&timers->mutex);
}
