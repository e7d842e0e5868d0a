// The stats report: tables of systems, channels, timers, workers, archetypes and predicted
// speed-ups.
#include "profile/profile.h"
#include "store/lattice.h"

#include <inttypes.h>

enum { WIDEST_NAMES = 40, MOST_PREDICTED_CORES = 64 };

static const double ns_per_ms = 1e6;

static double percent(uint64_t part, uint64_t whole) {
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

/// The systems come first, and then the library's own accounts.
static const weft_system_profile *row_at(const wf_profile *profile, const weft_profile_info *info,
                                         uint32_t index) {
    return index < info->system_count ? &info->systems[index]
                                      : &profile->own[index - info->system_count].total;
}

static double per_step(uint64_t total, const weft_profile_info *info) {
    return (double)total / (double)WF_MAX(info->steps, 1);
}

static void print_systems(wf_printer *out, const wf_profile *profile,
                          const weft_profile_info *info) {
    uint32_t width = wf_name_width(profile->own[0].total.name);
    for (uint32_t i = 0; i < info->system_count; i++)
        width = WF_MAX(width, wf_name_width(info->systems[i].name));
    width = WF_MIN(width, WIDEST_NAMES);
    wf_print_name(out, "system", width);
    wf_print_text(out,
                  "   ms/step    work  serial      runs  batches/run  entities/run  ns/entity\n");
    uint64_t work = 0;
    for (uint32_t i = 0; i < info->system_count + WF_OWN_ACCOUNTS; i++)
        work += row_at(profile, info, i)->ns;
    for (uint32_t i = 0; i < info->system_count + WF_OWN_ACCOUNTS; i++) {
        const weft_system_profile *row = row_at(profile, info, i);
        wf_print_name(out, row->name, width);
        wf_print(out, " %9.3f %6.1f%% %6.1f%%", per_step(row->ns, info) / ns_per_ms,
                 percent(row->ns, work), percent(row->serial_ns, row->ns));
        double runs = (double)WF_MAX(row->runs, 1);
        if (row->system.id)
            wf_print(out, " %9" PRIu64 " %12.1f %13.0f", row->runs, (double)row->batches / runs,
                     (double)row->entities / runs);
        if (row->system.id && row->entities)
            wf_print(out, " %10.2f", (double)row->ns / (double)row->entities);
        wf_print_text(out, "\n");
    }
}

static void print_channels(wf_printer *out, const weft_profile_info *info) {
    if (info->channel_count == 0) return;
    uint32_t width = wf_name_width("channel");
    for (uint32_t i = 0; i < info->channel_count; i++)
        width = WF_MIN(WF_MAX(width, wf_name_width(info->channels[i].name)), WIDEST_NAMES);
    wf_print_name(out, "channel", width);
    wf_print_text(out, "  posts/step   ms/step  to inboxes/step   ms/step\n");
    for (const weft_channel_profile *row = info->channels;
         row < info->channels + info->channel_count; row++) {
        wf_print_name(out, row->name, width);
        wf_print(out, " %11.1f %9.3f %16.1f %9.3f\n", per_step(row->posts, info),
                 per_step(row->posts_ns, info) / ns_per_ms, per_step(row->inbox_messages, info),
                 per_step(row->inboxes_ns, info) / ns_per_ms);
    }
    wf_print_text(out, "\n");
}

static void print_timers(wf_printer *out, const weft_profile_info *info) {
    if (info->timer_count == 0) return;
    uint32_t width = wf_name_width("timer");
    for (uint32_t i = 0; i < info->timer_count; i++)
        width = WF_MIN(WF_MAX(width, wf_name_width(info->timers[i].name)), WIDEST_NAMES);
    wf_print_name(out, "timer", width);
    wf_print_text(out, "     count   mean ms  worst ms\n");
    for (const weft_timer_profile *row = info->timers; row < info->timers + info->timer_count;
         row++) {
        wf_print_name(out, row->name, width);
        wf_print(out, " %9" PRIu64 " %9.3f %9.3f\n", row->count,
                 (double)row->ns / ns_per_ms / (double)row->count,
                 (double)row->worst_ns / ns_per_ms);
    }
    wf_print_text(out, "\n");
}

static void print_workers(wf_printer *out, const weft_profile_info *info) {
    wf_print_text(out, "worker     busy ms     idle ms    busy     steals\n");
    for (const weft_worker_profile *row = info->workers; row < info->workers + info->worker_count;
         row++)
        wf_print(out, "%6u %11.3f %11.3f %6.1f%% %10" PRIu64 "\n", row->worker,
                 (double)row->busy_ns / ns_per_ms, (double)row->idle_ns / ns_per_ms,
                 percent(row->busy_ns, info->ns), row->steals);
}

static void print_lattices(wf_printer *out, const weft_world *world) {
    for (uint32_t i = 1; i < wf_store_of(world)->components.count; i++) {
        const wf_component *component = wf_store_of(world)->components.items[i];
        if (!component->lattice) continue;
        const weft_lattice_desc *shape = &component->lattice->shape;
        wf_print(out, "%39zu  lattice of ", wf_lattice_bytes(component, component->lattice));
        wf_print_name(out, component->type.name, 0);
        for (int axis = 0; axis < 3; axis++)
            wf_print(out, "%s %u%s", axis ? " by" : ",", shape->size[axis],
                     shape->wraps[axis] ? " (wraps)" : "");
        wf_print_text(out, "\n");
    }
}

weft_status wf_print_archetypes(wf_printer *out, const weft_world *world) {
    wf_print_text(out, "  entities  chunks    fill        bytes  archetype\n");
    uint32_t empty = 0;
    for (uint32_t i = 0; i < wf_store_of(world)->archetypes.count; i++) {
        weft_archetype_info info;
        WF_TRY(weft_archetype_inspect(world, i, &info));
        empty += info.entities == 0;
        if (info.entities == 0) continue;
        wf_print(out, "%10u %7u %6.1f%% %12zu  ", info.entities, info.chunks, 100.0 * info.fill,
                 info.bytes);
        for (uint32_t c = 0; c < info.component_count; c++) {
            if (c > 0) wf_print_text(out, ", ");
            wf_print_name(out, wf_component_of(world, info.components[c])->type.name, 0);
        }
        wf_print_text(out, info.component_count ? "\n" : "(no components)\n");
    }
    if (empty > 0) wf_print(out, "and %u empty\n", empty);
    print_lattices(out, world);
    return WEFT_OK;
}

static weft_status print_prediction(wf_printer *out, const wf_profile *profile,
                                    const weft_profile_info *info) {
    weft_prediction here, there;
    WF_TRY(weft_profile_predict(profile->world, MOST_PREDICTED_CORES, &there));
    WF_TRY(weft_profile_predict(profile->world, profile->threads, &here));
    wf_print(out,
             "Prediction, from the measured batch times\n"
             "total work %.3f ms a step, critical path %.3f ms, serial fraction %.1f%%\n"
             "that fraction counts %.3f ms a step of waking and joining %d cores; a wake-up takes "
             "%.1f us\n"
             "scaling is limited by ",
             here.work_ns / ns_per_ms, here.critical_path_ns / ns_per_ms,
             100 * there.serial_fraction, there.overhead_ns / ns_per_ms, MOST_PREDICTED_CORES,
             profile->overheads.wake_ns / 1e3);
    wf_print_name(out, here.limit, 0);
    wf_print_text(out, "\ncores   ms/step  predicted speed-up\n");
    for (uint32_t cores = 2; cores <= MOST_PREDICTED_CORES; cores *= 2) {
        WF_TRY(weft_profile_predict(profile->world, cores, &there));
        wf_print(out, "%5u %9.3f %19.2f\n", cores, there.step_ns / ns_per_ms, there.speedup);
    }
    if (profile->threads == 1) {
        wf_print_text(out, "Measure on more threads to see the prediction's error.\n");
        return WEFT_OK;
    }
    double measured = (double)WF_MAX(info->ns, 1) / (double)info->steps;
    wf_print(out, "on %u threads: predicted %.3f ms a step, measured %.3f ms, error %+.1f%%\n",
             profile->threads, here.step_ns / ns_per_ms, measured / ns_per_ms,
             100 * (here.step_ns / measured - 1));
    if (profile->threads > weft_pool_default_threads())
        wf_print_text(out, "There were more threads than cores, so batch times include waiting.\n");
    return WEFT_OK;
}

weft_status wf_print_stats(wf_printer *out, wf_profile *profile) {
    weft_profile_info info;
    WF_TRY(weft_profile_inspect(profile->world, &info));
    if (info.steps == 0) {
        wf_print_text(out, "No step has been measured.\n\n");
        print_timers(out, &info);
        return wf_print_archetypes(out, profile->world);
    }
    wf_print(out, "%" PRIu64 " step%s of %.3f ms on average\n", info.steps,
             info.steps == 1 ? "" : "s", (double)info.ns / ns_per_ms / (double)info.steps);
    wf_print(out, "median %.3f ms, 99th percentile %.3f ms, worst %.3f ms in step %" PRIu64 "\n\n",
             (double)info.median_ns / ns_per_ms, (double)info.p99_ns / ns_per_ms,
             (double)info.worst_ns / ns_per_ms, info.worst_step);
    print_systems(out, profile, &info);
    wf_print_text(out, "\n");
    print_channels(out, &info);
    print_timers(out, &info);
    print_workers(out, &info);
    wf_print_text(out, "\n");
    WF_TRY(wf_print_archetypes(out, profile->world));
    wf_print_text(out, "\n");
    return print_prediction(out, profile, &info);
}
