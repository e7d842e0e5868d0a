// Timing a parallel loop: each thread notes its share, and the loop's owner adds the shares up.
#include "jobs/os/clock.h"
#include "profile/zone.h"

/// A loop under measurement, on its owner's stack.
typedef struct timed_loop {
    wf_zone zone;
    weft_range_fn *run;
    void *user;
    uint32_t threads; // as in wf_loop_shape
    bool users;       // a user started it, not the library
    bool divisible;   // its ranges could have been cut anywhere
} timed_loop;

static void run_range(uint32_t begin, uint32_t end, void *user) {
    const timed_loop *loop = user;
    const wf_worker_log *owner = loop->zone.log;
    wf_zone zone = {.activity = WF_IN_RANGE,
                    .subject = loop->users ? loop : NULL,
                    .log = wf_own_log(owner->profile),
                    .account = loop->zone.account};
    assert(zone.log && zone.log->worker < owner->share_count);
    wf_share *share = zone.share = &owner->shares[zone.log->worker];
    wf_zone_open(&zone);
    loop->run(begin, end, loop->user);
    uint64_t ns = wf_zone_close(&zone, 0) - zone.began_ns;
    uint64_t units = loop->divisible ? end - begin : 1;
    share->units += units;
    share->longest_ns = WF_MAX(share->longest_ns, ns / units);
}

void wf_log_free_shares(wf_worker_log *log) {
    const weft_allocator *allocator = wf_profile_allocator(log->profile);
    for (uint32_t i = 0; i < log->share_count; i++) WF_VEC_FREE(allocator, &log->shares[i].charges);
    wf_free_aligned(allocator, log->shares, log->share_count * sizeof *log->shares, WF_LINE);
}

static bool reserve_shares(wf_worker_log *log) {
    uint32_t count = log->profile->logs.count;
    if (log->share_count == count) return true;
    wf_share *shares =
        wf_alloc_aligned(wf_profile_allocator(log->profile), count * sizeof *shares, WF_LINE);
    if (!shares) return false;
    wf_log_free_shares(log);
    log->shares = memset(shares, 0, count * sizeof *shares);
    log->share_count = count;
    return true;
}

/// False unless the thread is in a step's serial work. A loop inside another is part of a range.
static bool open_loop(timed_loop *loop, const wf_zone *outer) {
    wf_worker_log *log = outer ? outer->log : NULL;
    if (!log || log->in_loop || !wf_profile_got(log->profile, reserve_shares(log))) return false;
    loop->zone = (wf_zone){.activity = WF_IN_LOOP, .log = log, .account = outer->account};
    log->in_loop = true;
    wf_zone_open(&loop->zone);
    return true;
}

static void close_loop(timed_loop *loop) {
    wf_worker_log *log = loop->zone.log;
    wf_strand *strand = loop->zone.outer->strand;
    wf_share *sum = &log->shares[log->worker];
    for (wf_share *share = log->shares; share < log->shares + log->share_count; share++) {
        if (share == sum || share->units == 0) continue;
        sum->units += share->units;
        sum->longest_ns = WF_MAX(sum->longest_ns, share->longest_ns);
        for (uint32_t i = 0; i < share->charges.count; i++)
            strand->out_of_memory |=
                !wf_share_charge(&strand->allocator, sum, &share->charges.items[i]);
        share->units = share->longest_ns = share->charges.count = 0;
    }
    for (uint32_t i = 0; i < sum->charges.count; i++)
        wf_strand_add(strand, &(wf_move){WF_LOOP_PART, sum->charges.items[i]});
    wf_strand_add(strand,
                  &(wf_move){WF_LOOP, .loop = {sum->units, sum->longest_ns, loop->threads}});
    sum->units = sum->longest_ns = sum->charges.count = 0;
    log->in_loop = false;
    wf_zone_close(&loop->zone, 0);
}

void wf_time_own_loop(wf_probe *probe, uint32_t count, uint32_t threads, uint32_t woken,
                      weft_range_fn *run, void *user) {
    wf_profile *profile = (wf_profile *)probe;
    weft_pool *pool = profile->world->pool;
    timed_loop loop = {.run = run, .user = user, .threads = threads};
    const wf_zone *outer = *wf_innermost_zone();
    if (!outer || !outer->strand || !outer->log || outer->log->profile != profile ||
        !open_loop(&loop, outer)) {
        run(0, count, user);
        return;
    }
    if (woken > 1)
        weft_pool_loop_(pool, count, 1, woken, run_range, &loop);
    else
        for (uint32_t i = 0; i < count; i++) run_range(i, i + 1, &loop);
    close_loop(&loop);
}

/// A loop inside a job, which may not touch the profile: its threads add to these figures.
typedef struct job_loop {
    const weft_loop_ *tapped;
    wf_zone **owner;
    uint64_t owner_ns;
    _Atomic uint64_t ns, units, longest_ns;
} job_loop;

static void run_job_range(uint32_t begin, uint32_t end, void *user) {
    job_loop *loop = user;
    uint64_t began = wj_now_ns();
    loop->tapped->run(begin, end, loop->tapped->user);
    uint64_t ns = wj_now_ns() - began, units = loop->tapped->batch ? 1 : end - begin;
    if (wf_innermost_zone() == loop->owner) loop->owner_ns += ns;
    atomic_fetch_add(&loop->ns, ns);
    atomic_fetch_add(&loop->units, units);
    uint64_t longest = atomic_load(&loop->longest_ns);
    while (ns / units > longest &&
           !atomic_compare_exchange_weak(&loop->longest_ns, &longest, ns / units))
        continue;
}

static void time_job_loop(const weft_loop_ *tapped, const wf_zone *job, uint32_t threads) {
    job_loop loop = {tapped, wf_innermost_zone()};
    wf_zone zone = {.activity = WF_IN_LOOP, .account = job->account};
    wf_zone_open(&zone);
    tapped->start(tapped, run_job_range, &loop);
    job->strand->job_busy_ns += loop.owner_ns;
    wf_strand_add(job->strand, &(wf_move){WF_LOOP_PART, {job->account, loop.ns}});
    wf_strand_add(job->strand, &(wf_move){WF_LOOP, .loop = {loop.units, loop.longest_ns, threads}});
    wf_zone_close(&zone, 0);
}

void wf_time_tapped_loop(const weft_loop_ *tapped) {
    timed_loop loop = {.run = tapped->run,
                       .user = tapped->user,
                       .threads = tapped->threads ? tapped->threads : WEFT_MAX_THREADS,
                       .users = true,
                       .divisible = tapped->batch == 0};
    const wf_zone *outer = wf_serial_zone(tapped->pool);
    if (outer && outer->activity == WF_IN_JOB) {
        time_job_loop(tapped, outer, loop.threads);
    } else if (open_loop(&loop, outer)) {
        tapped->start(tapped, run_range, &loop);
        close_loop(&loop);
    } else {
        tapped->start(tapped, loop.run, loop.user);
    }
}
