// The probe: timing zones, and charging each its own time, less that of the zones inside it.
#include "jobs/os/clock.h"
#include "profile/profile.h"

static wf_zone **innermost_zone(void) {
    static _Thread_local wf_zone *zone;
    return &zone;
}

static void tap_loop(const weft_loop_ *tapped);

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

static void begin_step(wf_profile *profile) {
    weft_pool *pool = profile->world->pool;
    uint32_t slots = weft_pool_slots(pool), threads = weft_pool_threads(pool);
    profile->stepping_log = NULL;
    profile->graph = NULL;
    if (!wf_profile_got(profile, add_logs(profile, slots + 1))) return;
    profile->stepping_thread = pthread_self();
    profile->stepping_log = profile->logs.items[WF_MIN(weft_pool_worker(pool), slots)];
    profile->threads = WF_MAX(profile->threads, threads);
    for (uint32_t i = 0; i < threads; i++)
        profile->logs.items[i]->steals_before = steals_of(profile, i);
    wf_graph_begin_step(profile);
    weft_pool_tap_(pool, tap_loop);
}

static void end_step(wf_profile *profile, uint64_t ns) {
    weft_pool *pool = profile->world->pool;
    weft_pool_tap_(pool, NULL);
    for (uint32_t i = 0; i < weft_pool_threads(pool); i++)
        profile->logs.items[i]->steals +=
            steals_of(profile, i) - profile->logs.items[i]->steals_before;
    for (uint32_t i = 0; i < profile->logs.count; i++) wf_trace_settle(profile->logs.items[i]);
    wf_graph_end_step(profile);
    profile->steps++;
    profile->steps_ns += ns;
}

static bool open_account(wf_profile *profile, const wf_system *system) {
    const weft_allocator *allocator = wf_profile_allocator(profile);
    if (wf_map_get(&profile->by_system, system->id)) return true;
    if (!WF_VEC_ROOM(allocator, &profile->accounts) || !wf_map_room(allocator, &profile->by_system))
        return false;
    wf_account *account = wf_alloc(allocator, sizeof *account);
    char *name = account ? wf_text_copy(allocator, system->name) : NULL;
    if (!name) {
        wf_free(allocator, account, sizeof *account);
        return false;
    }
    account->total = (weft_system_profile){name, {system->id}};
    WF_VEC_PUSH(&profile->accounts, account);
    wf_map_put(&profile->by_system, system->id, account);
    return true;
}

/// A stepping thread with no index of its own has a guest's inside loops, but keeps one log.
static wf_worker_log *own_log(const wf_profile *profile, const wf_zone *outer) {
    if (!profile->stepping_log) return NULL;
    if (outer && outer->log->profile == profile) return outer->log;
    if (pthread_equal(pthread_self(), profile->stepping_thread)) return profile->stepping_log;
    return profile->logs.items[weft_pool_worker(profile->world->pool)];
}

/// NULL for the zones that are only bookkeeping.
static const char *zone_name(const wf_zone *zone) {
    switch (zone->activity) {
    case WF_IN_STEP: return "step";
    case WF_IN_PHASE: return ((const wf_phase *)zone->subject)->name;
    case WF_IN_WAIT:
    case WF_IN_STAGE:
    case WF_IN_LOOP: return NULL;
    // The executor's ranges are seen through the batches in them.
    case WF_IN_RANGE: return zone->subject ? zone->account->total.name : NULL;
    default: return zone->account->total.name;
    }
}

static void tell_host(const wf_zone *zone, weft_zone_fn *callback) {
    const char *name = callback ? zone_name(zone) : NULL;
    if (name)
        callback(&(weft_zone){name, zone->account->total.system, zone->log->worker},
                 zone->log->profile->desc.user);
}

static void open_zone(wf_zone *zone) {
    *innermost_zone() = zone;
    tell_host(zone, zone->log->profile->desc.begin);
    zone->began_ns = wj_now_ns();
}

static wf_account *account_for(wf_profile *profile, wf_activity activity, const void *subject) {
    switch (activity) {
    case WF_IN_DELIVERY: return &profile->own[WF_FOR_MESSAGES];
    case WF_IN_PLAYBACK: return &profile->own[WF_FOR_COMMANDS];
    case WF_IN_STAGE:
    case WF_IN_CALL:
    case WF_IN_BATCH: return wf_map_get(&profile->by_system, ((const wf_system *)subject)->id);
    default: return &profile->own[WF_FOR_SCHEDULE];
    }
}

/// A zone that memory ran out for is left with no log, and is not measured.
static void begin(wf_probe *probe, wf_zone *zone, wf_activity activity, const void *subject) {
    wf_profile *profile = (wf_profile *)probe;
    zone->log = NULL;
    if (!profile->world->stepping || activity == WF_IN_POSTS || activity == WF_IN_INBOXES) return;
    if (activity == WF_IN_STEP) begin_step(profile);
    const wf_phase *phase = activity == WF_IN_PHASE ? subject : NULL;
    for (uint32_t i = 0; phase && i < phase->order.count; i++)
        wf_profile_got(profile, open_account(profile, phase->order.items[i]));
    wf_zone *outer = *innermost_zone();
    *zone = (wf_zone){.activity = activity,
                      .subject = subject,
                      .outer = outer,
                      .log = own_log(profile, outer),
                      .account = account_for(profile, activity, subject)};
    if (!zone->account) zone->log = NULL;
    if (!zone->log) return;
    if (activity == WF_IN_BATCH && outer && outer->log == zone->log) zone->share = outer->share;
    open_zone(zone);
}

static wf_charge *charge_in(wf_share *share, wf_account *account) {
    for (uint32_t i = 0; i < share->charge_count; i++)
        if (share->charges[i].account == account) return &share->charges[i];
    share->charges[share->charge_count] = (wf_charge){account};
    return &share->charges[share->charge_count++];
}

static void charge(const wf_zone *zone, uint64_t ns, uint32_t rows) {
    bool batch = zone->activity == WF_IN_BATCH;
    zone->log->busy_ns += ns;
    if (zone->share) {
        wf_charge *to = charge_in(zone->share, zone->account);
        *to = (wf_charge){to->account, to->ns + ns, to->batches + batch, to->rows + rows};
        return;
    }
    weft_system_profile *total = &zone->account->total;
    total->ns += ns;
    total->serial_ns += ns;
    total->batches += batch;
    total->entities += rows;
    zone->account->fresh_ns += ns;
}

/// Returns the zone's whole time.
static uint64_t close_zone(wf_zone *zone, uint32_t rows) {
    wf_profile *profile = zone->log->profile;
    uint64_t now = wj_now_ns(), ns = now - zone->began_ns;
    *innermost_zone() = zone->outer;
    if (zone->outer) zone->outer->inner_ns += ns;
    if (zone->activity != WF_IN_WAIT && zone->activity != WF_IN_LOOP)
        charge(zone, ns - zone->inner_ns, rows);
    const char *name = profile->trace.count > 0 ? zone_name(zone) : NULL;
    uint64_t amount = zone->activity == WF_IN_STEP ? profile->world->clock.step : rows;
    if (name)
        wf_trace_add(zone->log, &(wf_event){zone->began_ns, now, name, amount, 1, zone->activity});
    tell_host(zone, profile->desc.end);
    return ns;
}

static void end(wf_zone *zone, uint32_t rows) {
    if (!zone->log) return;
    uint64_t ns = close_zone(zone, rows);
    if (zone->activity == WF_IN_PHASE) wf_graph_add_phase(zone->log->profile, zone->subject);
    if (zone->activity == WF_IN_STEP) end_step(zone->log->profile, ns);
}

/// A loop under measurement, on its owner's stack.
typedef struct timed_loop {
    wf_zone zone;
    weft_range_fn *run;
    void *user;
    bool users;     // the system started it, not the executor
    bool divisible; // its ranges could have been cut anywhere
} timed_loop;

static void run_range(uint32_t first, uint32_t last, void *user) {
    const timed_loop *loop = user;
    const wf_worker_log *owner = loop->zone.log;
    wf_zone zone = {.activity = WF_IN_RANGE,
                    .subject = loop->users ? loop : NULL,
                    .outer = *innermost_zone(),
                    .account = loop->zone.account};
    zone.log = own_log(owner->profile, zone.outer);
    wf_share *share = zone.share = &owner->shares[zone.log->worker];
    open_zone(&zone);
    loop->run(first, last, loop->user);
    uint64_t ns = close_zone(&zone, 0), units = loop->divisible ? last - first : 1;
    share->units += units;
    share->longest_ns = WF_MAX(share->longest_ns, ns / units);
}

static bool reserve_shares(wf_worker_log *log) {
    const weft_allocator *allocator = wf_profile_allocator(log->profile);
    uint32_t count = log->profile->logs.count;
    if (log->share_count == count) return true;
    wf_share *shares = wf_alloc_aligned(allocator, count * sizeof *shares, WF_LINE);
    if (!shares) return false;
    wf_free_aligned(allocator, log->shares, log->share_count * sizeof *shares, WF_LINE);
    log->shares = memset(shares, 0, count * sizeof *shares);
    log->share_count = count;
    return true;
}

/// False unless the thread is in serial work. A loop inside another is part of a range, and the
/// schedule's own loops are over stages, which time themselves.
static bool open_loop(timed_loop *loop, wf_zone *outer) {
    if (outer->account == &outer->log->profile->own[WF_FOR_SCHEDULE] || outer->share ||
        outer->log->in_loop || !wf_profile_got(outer->log->profile, reserve_shares(outer->log)))
        return false;
    loop->zone = (wf_zone){
        .activity = WF_IN_LOOP, .outer = outer, .log = outer->log, .account = outer->account};
    outer->log->in_loop = true;
    open_zone(&loop->zone);
    return true;
}

static void close_loop(timed_loop *loop) {
    wf_worker_log *log = loop->zone.log;
    wf_share sum = {0};
    wf_task task = {0};
    for (wf_share *share = log->shares; share < log->shares + log->share_count; share++) {
        if (share->units == 0) continue;
        task.units += share->units;
        task.longest_ns = WF_MAX(task.longest_ns, share->longest_ns);
        for (uint32_t i = 0; i < share->charge_count; i++) {
            const wf_charge *part = &share->charges[i];
            charge_in(&sum, part->account)->ns += part->ns;
            part->account->total.ns += part->ns;
            part->account->total.batches += part->batches;
            part->account->total.entities += part->rows;
            task.ns += part->ns;
        }
        share->units = share->longest_ns = share->charge_count = 0;
    }
    // A loop that several systems share goes by the name of the costliest.
    const wf_charge *most = sum.charges;
    for (uint32_t i = 1; i < sum.charge_count; i++)
        if (sum.charges[i].ns > most->ns) most = &sum.charges[i];
    task.account = most->account;
    for (uint32_t i = 0; task.units == 1 && i < sum.charge_count; i++)
        sum.charges[i].account->total.serial_ns += sum.charges[i].ns;
    if (task.account) wf_graph_add_loop(log->profile, &task);
    log->in_loop = false;
    close_zone(&loop->zone, 0);
}

/// The pool's loops come here from any thread while a profiled step runs.
static void tap_loop(const weft_loop_ *tapped) {
    timed_loop loop = {
        .run = tapped->run, .user = tapped->user, .users = true, .divisible = tapped->batch == 0};
    wf_zone *outer = *innermost_zone();
    bool timed =
        outer && outer->log->profile->world->pool == tapped->pool && open_loop(&loop, outer);
    tapped->start(tapped, timed ? run_range : loop.run, timed ? &loop : loop.user);
    if (timed) close_loop(&loop);
}

static void run_loop(wf_probe *probe, uint32_t count, uint32_t threads, bool spread,
                     weft_range_fn *run, void *user) {
    (void)threads;
    timed_loop loop = {.run = run, .user = user};
    wf_zone *outer = *innermost_zone();
    if (!outer || &outer->log->profile->probe != probe || !open_loop(&loop, outer)) {
        // With no shares to write to, the batches' accounts are safe on this thread alone.
        run(0, count, user);
        return;
    }
    if (spread)
        weft_parallel_for(((wf_profile *)probe)->world->pool, count, 1, run_range, &loop);
    else
        for (uint32_t i = 0; i < count; i++) run_range(i, i + 1, &loop);
    close_loop(&loop);
}

void wf_measure_init(wf_probe *probe) {
    *probe = (wf_probe){begin, end, run_loop};
}
