// The trace: a ring of the latest events, and their Chrome trace JSON.
#include "profile/profile.h"

#include <inttypes.h>

enum {
    MERGED_GAP_NS = 1000, // batches of one system that follow this closely make one event
    MOST_BLOCKS = 1 << 24,
    // Perfetto turns a tid of 0 into the pid, which is 1.
    FIRST_TID = 2,
};

bool wf_trace_init(wf_profile *profile) {
    wf_trace *trace = &profile->trace;
    trace->count =
        (uint32_t)WF_MIN(profile->desc.trace_bytes / (sizeof(wf_block) + 1), MOST_BLOCKS);
    if (trace->count == 0) return true;
    // Blocks are set up when first taken, so a short run touches few of the pages.
    trace->blocks =
        wf_alloc_aligned(wf_profile_allocator(profile), trace->count * sizeof(wf_block), WF_LINE);
    trace->states = wf_alloc(wf_profile_allocator(profile), trace->count);
    return trace->blocks && trace->states;
}

void wf_trace_free(wf_profile *profile) {
    const wf_trace *trace = &profile->trace;
    wf_free_aligned(wf_profile_allocator(profile), trace->blocks, trace->count * sizeof(wf_block),
                    WF_LINE);
    wf_free(wf_profile_allocator(profile), (void *)trace->states, trace->count);
}

static void release_block(wf_worker_log *log) {
    wf_trace *trace = &log->profile->trace;
    if (log->block) atomic_store(&trace->states[log->block - trace->blocks], WF_BLOCK_FILLED);
    log->block = NULL;
}

/// Leaves the log with no block if other threads hold them all.
static void take_block(wf_worker_log *log) {
    wf_trace *trace = &log->profile->trace;
    release_block(log);
    for (uint32_t tries = 0; tries < trace->count; tries++) {
        log->block_ticket = atomic_fetch_add(&trace->taken, 1);
        uint64_t index = log->block_ticket % trace->count;
        uint8_t was = atomic_exchange(&trace->states[index], WF_BLOCK_HELD);
        if (was == WF_BLOCK_HELD) continue;
        wf_block *block = log->block = &trace->blocks[index];
        for (uint32_t i = 0; was == WF_BLOCK_FILLED && i < block->count; i++)
            log->lost_until_ns = WF_MAX(log->lost_until_ns, block->events[i].ended_ns);
        block->worker = log->worker;
        block->count = 0;
        return;
    }
}

void wf_trace_add(wf_worker_log *log, const wf_event *event) {
    wf_event *last = log->block ? &log->block->events[log->block->count - 1] : NULL;
    if (last && wf_activities[event->activity].merges && last->activity == event->activity &&
        last->name == event->name && event->began_ns - last->ended_ns < MERGED_GAP_NS) {
        last->ended_ns = event->ended_ns;
        last->amount += event->amount;
        last->parts++;
        return;
    }
    if (!log->block || log->block->count == WF_BLOCK_EVENTS) take_block(log);
    if (log->block)
        log->block->events[log->block->count++] = *event;
    else
        log->lost_until_ns = WF_MAX(log->lost_until_ns, event->ended_ns);
}

void wf_trace_settle(wf_worker_log *log) {
    wf_trace *trace = &log->profile->trace;
    if (log->block && atomic_load(&trace->taken) - log->block_ticket > trace->count / 2 + 1)
        release_block(log);
}

static uint32_t blocks_used(const wf_trace *trace) {
    uint64_t taken = atomic_load(&trace->taken);
    return (uint32_t)WF_MIN(taken, trace->count);
}

/// When the first step starts that has lost no event. Zero if there is none, since part of a step
/// is better than nothing.
static uint64_t whole_since(const wf_profile *profile, uint64_t lost_until) {
    uint64_t since = UINT64_MAX;
    for (uint32_t b = 0; b < blocks_used(&profile->trace); b++) {
        const wf_block *block = &profile->trace.blocks[b];
        for (const wf_event *event = block->events; event < block->events + block->count; event++)
            if (event->activity == WF_IN_STEP && event->began_ns >= lost_until)
                since = WF_MIN(since, event->began_ns);
    }
    return since == UINT64_MAX ? 0 : since;
}

static uint32_t timer_tid(const wf_profile *profile, uint32_t lane) {
    return FIRST_TID + profile->logs.count + lane;
}

static void print_lane(wf_printer *out, uint32_t tid, const char *kind, uint32_t number) {
    wf_print(out,
             ",\n{\"name\":\"thread_name\",\"ph\":\"M\",\"pid\":1,\"tid\":%u,"
             "\"args\":{\"name\":\"%s %u\"}}",
             tid, kind, number);
}

static void print_event(wf_printer *out, const wf_profile *profile, uint32_t worker,
                        const wf_event *event) {
    uint64_t at = event->began_ns - profile->started_ns, ns = event->ended_ns - event->began_ns;
    const wf_activity_traits *traits = &wf_activities[event->activity];
    uint32_t tid = event->activity == WF_IN_TIMER ? timer_tid(profile, (uint32_t)event->amount)
                                                  : FIRST_TID + worker;
    wf_print_text(out, ",\n{\"name\":\"");
    wf_print_escaped(out, event->name, strlen(event->name), WF_IN_JSON);
    wf_print(out,
             "\",\"cat\":\"%s\",\"ph\":\"X\",\"pid\":1,\"tid\":%u,\"ts\":%" PRIu64
             ".%03u,\"dur\":%" PRIu64 ".%03u",
             traits->category, tid, at / 1000, (uint32_t)(at % 1000), ns / 1000,
             (uint32_t)(ns % 1000));
    if (event->activity == WF_IN_STEP)
        wf_print(out, ",\"args\":{\"step\":%" PRIu64 "}", event->amount);
    if (event->activity == WF_IN_BATCH)
        wf_print(out, ",\"args\":{\"batches\":%u,\"entities\":%" PRIu64 "}", event->parts,
                 event->amount);
    if (traits->by_channel && event->amount > 0)
        wf_print(out, ",\"args\":{\"messages\":%" PRIu64 "}", event->amount);
    wf_print_text(out, "}");
}

void wf_print_trace(wf_printer *out, const wf_profile *profile) {
    wf_print_text(out, "{\"traceEvents\":[\n{\"name\":\"process_name\",\"ph\":\"M\",\"pid\":1,"
                       "\"tid\":0,\"args\":{\"name\":\"Weft\"}}");
    uint64_t lost_until = profile->timers.log.lost_until_ns;
    for (uint32_t i = 0; i < profile->logs.count; i++) {
        lost_until = WF_MAX(lost_until, profile->logs.items[i]->lost_until_ns);
        if (i < profile->threads || profile->logs.items[i]->busy_ns > 0)
            print_lane(out, FIRST_TID + i, i < profile->threads ? "worker" : "guest", i);
    }
    for (uint32_t i = 0; i < profile->timers.threads.count; i++)
        print_lane(out, timer_tid(profile, i), "timers", i);
    uint64_t since = lost_until ? whole_since(profile, lost_until) : 0;
    for (uint32_t b = 0; b < blocks_used(&profile->trace) && !out->failed; b++) {
        const wf_block *block = &profile->trace.blocks[b];
        for (const wf_event *event = block->events; event < block->events + block->count; event++)
            if (event->began_ns >= since) print_event(out, profile, block->worker, event);
    }
    wf_print(out,
             "\n],\"displayTimeUnit\":\"ms\",\"otherData\":{\"steps_measured\":%" PRIu64
             ",\"complete\":%s}}\n",
             profile->steps, lost_until ? "false" : "true");
}
