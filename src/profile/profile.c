// Starting and stopping the profiler, and handing out what it has measured.
#include "profile/profile.h"

#include "jobs/os/clock.h"

enum { LEAST_TRACE_BYTES = 4096 };

static void release(wf_probe *probe) {
    wf_profile *profile = (wf_profile *)probe;
    const weft_allocator *allocator = wf_profile_allocator(profile);
    for (uint32_t i = 0; i < profile->accounts.count; i++) {
        wf_account *account = profile->accounts.items[i];
        wf_text_free(allocator, account->total.name);
        wf_strand_free(&account->strand);
        wf_free(allocator, account, sizeof *account);
    }
    for (uint32_t i = 0; i < profile->logs.count; i++) {
        wf_worker_log *log = profile->logs.items[i];
        wf_log_free_shares(log);
        wf_free_aligned(allocator, log, sizeof *log, WF_LINE);
    }
    for (uint32_t i = 0; i < profile->channels.count; i++)
        wf_free(allocator, profile->channels.items[i], sizeof(wf_channel_accounts));
    wf_strand_free(&profile->strand);
    wf_timers_free(profile);
    for (uint32_t i = 0; i < WF_SAMPLED_STEPS; i++) wf_graph_free(allocator, &profile->sample[i]);
    wf_trace_free(profile);
    wf_map_free(allocator, &profile->by_system);
    WF_VEC_FREE(allocator, &profile->accounts);
    WF_VEC_FREE(allocator, &profile->logs);
    WF_VEC_FREE(allocator, &profile->stage_models);
    WF_VEC_FREE(allocator, &profile->channels);
    WF_VEC_FREE(allocator, &profile->shown_channels);
    WF_VEC_FREE(allocator, &profile->shown_timers);
    WF_VEC_FREE(allocator, &profile->shown_systems);
    WF_VEC_FREE(allocator, &profile->shown_workers);
    wf_free_aligned(allocator, profile, sizeof *profile, _Alignof(wf_profile));
}

weft_status weft_profile_start(weft_world *world, const weft_profile_desc *desc) {
    WF_TRY(wf_enter(world, WF_NEED_IDLE, __func__));
    if (desc && !desc->begin != !desc->end)
        return wf_fail(world, WEFT_ERROR_ARGUMENT, "%s: give both begin and end, or neither",
                       __func__);
    if (desc && desc->trace_bytes > 0 && desc->trace_bytes < LEAST_TRACE_BYTES)
        return wf_fail(world, WEFT_ERROR_ARGUMENT,
                       "%s: a trace needs at least %d bytes, and is of more use with megabytes",
                       __func__, LEAST_TRACE_BYTES);
    wf_profile *profile =
        wf_alloc_aligned(&world->allocator, sizeof *profile, _Alignof(wf_profile));
    if (!profile) return wf_no_memory(world, "starting the profiler");
    memset(profile, 0, sizeof *profile);
    wf_measure_init(&profile->probe);
    profile->probe.release = release;
    profile->world = world;
    profile->started_ns = wj_now_ns();
    profile->own[WF_FOR_SCHEDULE].total.name = "(schedule)";
    profile->own[WF_FOR_MESSAGES].total.name = "(messages)";
    profile->own[WF_FOR_COMMANDS].total.name = "(commands)";
    profile->own[WF_FOR_POSTS].total.name = "(posts)";
    profile->own[WF_FOR_INBOXES].total.name = "(inboxes)";
    profile->strand.allocator = world->allocator;
    profile->timers.log.profile = profile;
    wf_mutex_init(&profile->timers.mutex);
    if (desc) profile->desc = *desc;
    if (!wf_trace_init(profile)) {
        release(&profile->probe);
        return wf_no_memory(world, "making room for the trace");
    }
    wf_schedule *schedule = world->schedule;
    const wf_profile *previous = (const wf_profile *)schedule->profiler;
    if (previous) {
        profile->overheads = previous->overheads;
        profile->has_overheads = previous->has_overheads;
        release(schedule->profiler);
    }
    world->probe = schedule->profiler = &profile->probe;
    return WEFT_OK;
}

weft_status weft_profile_stop(weft_world *world) {
    WF_TRY(wf_enter(world, WF_NEED_IDLE, __func__));
    world->probe = NULL;
    return WEFT_OK;
}

weft_status wf_profile_get(weft_world *world, const char *call, wf_profile **out) {
    *out = (wf_profile *)world->schedule->profiler;
    if (!*out) {
        wf_fail(world, WEFT_ERROR_STATE,
                "%s: nothing has been measured: call weft_profile_start first", call);
        return WEFT_ERROR_STATE;
    }
    if (atomic_load(&(*out)->out_of_memory))
        return wf_no_memory(world, "profiling, so figures are missing: start the profiler again");
    return WEFT_OK;
}

/// Fills the four arrays that weft_profile_info points at. False if memory ran out.
static bool list_figures(wf_profile *profile) {
    const weft_allocator *allocator = wf_profile_allocator(profile);
    if (!WF_VEC_RESERVE(allocator, &profile->shown_systems, profile->accounts.count) ||
        !WF_VEC_RESERVE(allocator, &profile->shown_workers, profile->logs.count) ||
        !WF_VEC_RESERVE(allocator, &profile->shown_channels, profile->channels.count) ||
        !WF_VEC_RESERVE(allocator, &profile->shown_timers, profile->timers.totals.count))
        return false;
    profile->shown_systems.count = profile->shown_workers.count = 0;
    profile->shown_channels.count = profile->shown_timers.count = 0;
    for (uint32_t i = 0; i < profile->accounts.count; i++)
        WF_VEC_PUSH(&profile->shown_systems, profile->accounts.items[i]->total);
    for (uint32_t i = 0; i < profile->logs.count; i++) {
        const wf_worker_log *log = profile->logs.items[i];
        if (i < profile->threads || log->busy_ns > 0)
            WF_VEC_PUSH(&profile->shown_workers,
                        (weft_worker_profile){i, log->busy_ns, profile->steps_ns - log->busy_ns,
                                              log->steals});
    }
    for (uint32_t i = 0; i < profile->channels.count; i++) {
        const weft_system_profile *posts = &profile->channels.items[i]->posts.total;
        const weft_system_profile *inboxes = &profile->channels.items[i]->inboxes.total;
        weft_channel channel =
            wf_channel_handle(profile->world, profile->world->bus->channels.items[i]);
        if (posts->ns || posts->entities || inboxes->ns || inboxes->entities)
            WF_VEC_PUSH(&profile->shown_channels,
                        (weft_channel_profile){posts->name, channel, posts->entities, posts->ns,
                                               inboxes->entities, inboxes->ns});
    }
    for (uint32_t i = 0; i < profile->timers.totals.count; i++)
        WF_VEC_PUSH(&profile->shown_timers, *profile->timers.totals.items[i]);
    return true;
}

weft_status weft_profile_inspect(weft_world *world, weft_profile_info *out) {
    wf_profile *profile;
    WF_TRY(wf_enter(world, WF_NEED_IDLE, __func__));
    WF_TRY(wf_require(world, out, __func__, "out"));
    WF_TRY(wf_profile_get(world, __func__, &profile));
    if (!list_figures(profile)) return wf_no_memory(world, "listing the profile");
    const wf_account *own = profile->own;
    *out = (weft_profile_info){
        .steps = profile->steps,
        .ns = profile->steps_ns,
        .playback_ns = own[WF_FOR_MESSAGES].total.ns + own[WF_FOR_COMMANDS].total.ns +
                       own[WF_FOR_POSTS].total.ns,
        .systems = profile->shown_systems.items,
        .workers = profile->shown_workers.items,
        .system_count = profile->shown_systems.count,
        .worker_count = profile->shown_workers.count,
        .median_ns = wf_step_times_percentile(&profile->step_times, 50),
        .p99_ns = wf_step_times_percentile(&profile->step_times, 99),
        .worst_ns = profile->step_times.worst_ns,
        .worst_step = profile->step_times.worst_step,
        .posts_ns = own[WF_FOR_POSTS].total.ns,
        .inboxes_ns = own[WF_FOR_INBOXES].total.ns,
        .channels = profile->shown_channels.items,
        .timers = profile->shown_timers.items,
        .channel_count = profile->shown_channels.count,
        .timer_count = profile->shown_timers.count,
    };
    return WEFT_OK;
}

static weft_status print_report(wf_printer *out, weft_world *world, weft_report report,
                                const char *call) {
    wf_profile *profile;
    switch (report) {
    case WEFT_REPORT_SCHEDULE: return wf_print_schedule(out, world, false);
    case WEFT_REPORT_DOT: return wf_print_schedule(out, world, true);
    case WEFT_REPORT_OUTLINE: return wf_print_outline(out, world);
    case WEFT_REPORT_STATS:
        WF_TRY(wf_profile_get(world, call, &profile));
        return wf_print_stats(out, profile);
    case WEFT_REPORT_TRACE:
        WF_TRY(wf_profile_get(world, call, &profile));
        if (profile->trace.count == 0)
            return wf_fail(world, WEFT_ERROR_STATE,
                           "%s: no trace was kept: start the profiler with trace_bytes", call);
        wf_print_trace(out, profile);
        return WEFT_OK;
    default: return wf_fail(world, WEFT_ERROR_ARGUMENT, "%s: %d is no weft_report", call, report);
    }
}

weft_status weft_profile_write(weft_world *world, weft_report report, const weft_writer *out) {
    WF_TRY(wf_enter(world, WF_NEED_IDLE, __func__));
    weft_writer to = out && out->write ? *out : (weft_writer){wf_write_stdout};
    wf_printer printer = {wf_guard_writer(&(wf_guarded_writer){world, to})};
    WF_TRY(print_report(&printer, world, report, __func__));
    if (wf_print_flush(&printer)) return WEFT_OK;
    return wf_fail(world, WEFT_ERROR_CALLBACK, "%s: the writer failed", __func__);
}
