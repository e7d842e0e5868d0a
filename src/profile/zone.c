// Zones: charging a thread's time to the innermost, and telling the trace and the host of them.
#include "profile/zone.h"

#include "jobs/os/clock.h"

// clang-format off
const wf_activity_traits wf_activities[] = {
    [WF_IN_STEP]     = {"step"},
    [WF_IN_PHASE]    = {"phase"},
    [WF_IN_DELIVERY] = {"playback", .account = WF_FOR_MESSAGES},
    [WF_IN_PLAYBACK] = {"playback", .account = WF_FOR_COMMANDS},
    [WF_IN_POSTS]    = {"posts", .account = WF_FOR_POSTS, .by_channel = true},
    [WF_IN_INBOXES]  = {"inboxes", .account = WF_FOR_INBOXES, .by_channel = true},
    [WF_IN_WAIT]     = {.idle = true},
    [WF_IN_STAGE]    = {.by_system = true},
    [WF_IN_CALL]     = {"system", .by_system = true},
    [WF_IN_BATCH]    = {"batch", .by_system = true, .merges = true},
    [WF_IN_LOOP]     = {.idle = true},
    [WF_IN_RANGE]    = {"loop", .merges = true},
    [WF_IN_JOB]      = {"job"},
    [WF_IN_JOIN]     = {.idle = true},
    [WF_IN_TIMER]     = {"timer"},
};
// clang-format on

wf_zone **wf_innermost_zone(void) {
    static _Thread_local wf_zone *zone;
    return &zone;
}

bool weft_profile_is_timing(void) {
    return *wf_innermost_zone() != NULL;
}

wf_zone *wf_serial_zone(const weft_pool *pool) {
    wf_zone *zone = *wf_innermost_zone();
    // The executor's own loops and jobs are of stages, which time themselves.
    bool serial = zone && zone->strand && zone->strand->pool == pool &&
                  zone->activity != WF_IN_STEP && zone->activity != WF_IN_PHASE;
    return serial ? zone : NULL;
}

// A stepping thread with no index of its own has a guest's inside loops, but keeps one log.
wf_worker_log *wf_own_log(const wf_profile *profile) {
    if (!profile->stepping_log) return NULL;
    wf_zone **slot = wf_innermost_zone();
    if (slot == profile->stepping_thread) return profile->stepping_log;
    if (*slot && (*slot)->log && (*slot)->log->profile == profile) return (*slot)->log;
    uint32_t worker = weft_pool_worker(profile->world->pool);
    return worker < profile->logs.count ? profile->logs.items[worker] : NULL;
}

/// NULL for a zone that the trace and the host are not told of.
static const char *zone_name(const wf_zone *zone) {
    if (!zone->log || !wf_activities[zone->activity].category) return NULL;
    if (zone->activity == WF_IN_STEP) return "step";
    if (zone->activity == WF_IN_PHASE) return ((const wf_phase *)zone->subject)->name;
    // The executor's ranges are seen through the batches in them.
    if (zone->activity == WF_IN_RANGE && !zone->subject) return NULL;
    return zone->account->total.name;
}

static void tell_host(const wf_zone *zone, weft_zone_fn *callback) {
    const char *name = callback ? zone_name(zone) : NULL;
    if (name)
        callback(&(weft_zone){name, zone->account->total.system, zone->log->worker},
                 zone->log->profile->desc.user);
}

bool wf_share_charge(const weft_allocator *allocator, wf_share *share, const wf_charge *charge) {
    for (uint32_t i = 0; i < share->charges.count; i++) {
        wf_charge *to = &share->charges.items[i];
        if (to->account != charge->account) continue;
        to->ns += charge->ns;
        to->batches += charge->batches;
        to->amount += charge->amount;
        return true;
    }
    return WF_VEC_ADD(allocator, &share->charges, *charge);
}

static void charge_until(wf_zone *zone, uint64_t now_ns, uint32_t batches, uint32_t amount) {
    wf_charge charge = {zone->account, now_ns - zone->settled_ns, batches, amount};
    zone->settled_ns = now_ns;
    if (wf_activities[zone->activity].idle) {
        zone->idle_ns += charge.ns;
        return;
    }
    assert(!zone->share != !zone->strand);
    if (zone->log)
        zone->log->busy_ns += charge.ns;
    else
        zone->strand->job_busy_ns += charge.ns;
    if (zone->strand) {
        wf_strand_work(zone->strand, &charge);
        return;
    }
    wf_profile *profile = zone->log->profile;
    wf_profile_got(profile, wf_share_charge(wf_profile_allocator(profile), zone->share, &charge));
}

void wf_zone_settle(wf_zone *zone, uint64_t now_ns) {
    charge_until(zone, now_ns, 0, 0);
}

void wf_zone_open(wf_zone *zone) {
    wf_zone **slot = wf_innermost_zone();
    zone->outer = *slot;
    *slot = zone;
    if (zone->log) tell_host(zone, zone->log->profile->desc.begin);
    zone->began_ns = zone->settled_ns = wj_now_ns();
    if (zone->outer) wf_zone_settle(zone->outer, zone->began_ns);
}

uint64_t wf_zone_close(wf_zone *zone, uint32_t amount) {
    uint64_t now = wj_now_ns();
    assert(*wf_innermost_zone() == zone);
    *wf_innermost_zone() = zone->outer;
    if (zone->outer) zone->outer->settled_ns = now;
    charge_until(zone, now, zone->activity == WF_IN_BATCH, amount);
    if (!zone->log) return now;
    const wf_profile *profile = zone->log->profile;
    const char *name = profile->trace.count > 0 ? zone_name(zone) : NULL;
    uint64_t shown = zone->activity == WF_IN_STEP ? profile->world->clock.step : amount;
    if (name)
        wf_trace_add(zone->log, &(wf_event){zone->began_ns, now, name, shown, 1, zone->activity});
    tell_host(zone, profile->desc.end);
    return now;
}
