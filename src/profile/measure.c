// The probe: what the profiler does as each step, phase and other zone of the library begins and
// ends.
#include "jobs/os/clock.h"
#include "profile/zone.h"

static uint64_t steals_of(const wf_profile *profile, uint32_t worker) {
    weft_worker_info stats;
    return weft_worker_inspect(profile->world->pool, worker, &stats) == WEFT_OK ? stats.steals : 0;
}

static bool add_logs(wf_profile *profile, uint32_t count) {
    const weft_allocator *allocator = wf_profile_allocator(profile);
    if (!WF_VEC_RESERVE(allocator, &profile->logs, count)) return false;
    while (profile->logs.count < count) {
        wf_worker_log *log = wf_alloc_aligned(allocator, sizeof *log, WF_LINE);
        if (!log) return false;
        *log = (wf_worker_log){.profile = profile, .worker = profile->logs.count};
        WF_VEC_PUSH(&profile->logs, log);
    }
    return true;
}

static bool open_channel_accounts(wf_profile *profile) {
    const wf_bus *bus = profile->world->bus;
    if (!WF_VEC_RESERVE(wf_profile_allocator(profile), &profile->channels, bus->channels.count))
        return false;
    for (uint32_t i = profile->channels.count; i < bus->channels.count; i++) {
        const char *name = bus->channels.items[i]->type.name;
        wf_channel_accounts *accounts = wf_alloc(wf_profile_allocator(profile), sizeof *accounts);
        if (!accounts) return false;
        accounts->posts = (wf_account){{name}, &profile->own[WF_FOR_POSTS]};
        accounts->inboxes = (wf_account){{name}, &profile->own[WF_FOR_INBOXES]};
        WF_VEC_PUSH(&profile->channels, accounts);
    }
    return true;
}

static void begin_step(wf_profile *profile) {
    weft_pool *pool = profile->world->pool;
    uint32_t slots = weft_pool_slots(pool), threads = weft_pool_threads(pool);
    profile->stepping_log = NULL;
    profile->graph = NULL;
    if (!wf_profile_got(profile, add_logs(profile, slots + 1) && open_channel_accounts(profile)))
        return;
    profile->stepping_thread = wf_innermost_zone();
    profile->stepping_log = profile->logs.items[WF_MIN(weft_pool_worker(pool), slots)];
    profile->strand.pool = pool;
    profile->threads = WF_MAX(profile->threads, threads);
    for (uint32_t i = 0; i < threads; i++)
        profile->logs.items[i]->steals_before = steals_of(profile, i);
    uint64_t since_ns = profile->steps ? profile->last_ended_ns : profile->started_ns;
    wf_graph_begin_step(profile, wj_now_ns() - since_ns);
    weft_pool_tap_(pool, wf_time_tapped_loop);
    weft_pool_tap_jobs_(pool, &wf_job_tap);
}

static void end_step(wf_profile *profile, uint64_t began_ns, uint64_t ended_ns) {
    weft_pool *pool = profile->world->pool;
    weft_pool_tap_(pool, NULL);
    weft_pool_tap_jobs_(pool, NULL);
    for (uint32_t i = 0; i < weft_pool_threads(pool); i++)
        profile->logs.items[i]->steals +=
            steals_of(profile, i) - profile->logs.items[i]->steals_before;
    wf_graph_add_stepping_work(profile);
    for (uint32_t i = 0; i < profile->logs.count; i++) wf_trace_settle(profile->logs.items[i]);
    wf_mutex_lock(&profile->timers.mutex);
    wf_trace_settle(&profile->timers.log);
    wf_mutex_unlock(&profile->timers.mutex);
    wf_step_times_add(&profile->step_times, ended_ns - began_ns, profile->world->clock.step);
    profile->steps++;
    profile->steps_ns += ended_ns - began_ns;
    profile->last_ended_ns = ended_ns;
}

static wf_account *open_account(wf_profile *profile, const wf_system *system) {
    const weft_allocator *allocator = wf_profile_allocator(profile);
    wf_account *account = wf_map_get(&profile->by_system, system->id);
    if (account) return account;
    if (!WF_VEC_ROOM(allocator, &profile->accounts) || !wf_map_room(allocator, &profile->by_system))
        return NULL;
    account = wf_alloc(allocator, sizeof *account);
    char *name = account ? wf_text_copy(allocator, system->name) : NULL;
    if (!name) {
        wf_free(allocator, account, sizeof *account);
        return NULL;
    }
    account->total = (weft_system_profile){name, {system->id}};
    account->strand.allocator = *allocator;
    WF_VEC_PUSH(&profile->accounts, account);
    wf_map_put(&profile->by_system, system->id, account);
    return account;
}

// The profiler's own work between phases is charged to nothing: it would pass for serial work.
static void begin_phase(wf_profile *profile, const wf_phase *phase, wf_zone *step) {
    wf_zone_settle(step, wj_now_ns());
    for (uint32_t i = 0; i < phase->order.count; i++) {
        wf_account *account = open_account(profile, phase->order.items[i]);
        if (wf_profile_got(profile, account != NULL)) account->strand.pool = profile->world->pool;
    }
    wf_graph_add_stepping_work(profile);
    step->settled_ns = wj_now_ns();
}

static wf_account *account_for(wf_profile *profile, wf_activity activity, const void *subject) {
    const wf_activity_traits *traits = &wf_activities[activity];
    if (traits->by_system) return wf_map_get(&profile->by_system, ((const wf_system *)subject)->id);
    uint32_t channel =
        traits->by_channel && subject ? ((const wf_channel *)subject)->index : UINT32_MAX;
    if (channel >= profile->channels.count) return &profile->own[traits->account];
    wf_channel_accounts *accounts = profile->channels.items[channel];
    return activity == WF_IN_POSTS ? &accounts->posts : &accounts->inboxes;
}

/// A zone is left with no log, and is not measured, if memory ran out for it, or if it is neither a
/// step nor a stage and lies in no zone that is being charged.
static void begin(wf_probe *probe, wf_zone *zone, wf_activity activity, const void *subject) {
    wf_profile *profile = (wf_profile *)probe;
    *zone = (wf_zone){.activity = activity, .subject = subject};
    if (!profile->world->stepping) return;
    if (activity == WF_IN_STEP) begin_step(profile);
    wf_worker_log *log = wf_own_log(profile);
    if (!log) return;
    wf_zone *outer = *wf_innermost_zone();
    if (activity == WF_IN_PHASE) begin_phase(profile, subject, outer);
    zone->account = account_for(profile, activity, subject);
    if (!zone->account) return;
    if (activity == WF_IN_STEP) {
        zone->strand = &profile->strand;
    } else if (activity == WF_IN_STAGE) {
        zone->strand = &zone->account->strand;
    } else if (!wf_activities[activity].idle) {
        if (!outer || outer->log != log || (!outer->strand && !outer->share)) return;
        zone->strand = outer->strand;
        zone->share = outer->share;
    }
    zone->log = log;
    wf_zone_open(zone);
}

static void end(wf_zone *zone, uint32_t amount) {
    if (!zone->log) return;
    wf_profile *profile = zone->log->profile;
    uint64_t ended_ns = wf_zone_close(zone, amount);
    if (zone->activity == WF_IN_STEP) end_step(profile, zone->began_ns, ended_ns);
    if (zone->activity != WF_IN_PHASE) return;
    wf_graph_add_phase(profile, zone->subject);
    zone->outer->settled_ns = wj_now_ns();
}

void wf_measure_init(wf_probe *probe) {
    *probe = (wf_probe){begin, end, wf_time_own_loop};
}
