// The stats report: tables of systems, workers, archetypes and predicted speed-ups.
#include "profile/profile.h"

#include <inttypes.h>

enum { WIDEST_NAMES = 40, MOST_PREDICTED_CORES = 64 };

static const double ns_per_ms = 1e6;

static double percent(uint64_t part, uint64_t whole) {
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

static uint64_t all_work(const weft_profile_info *info) {
    uint64_t ns = 0;
    for (uint32_t i = 0; i < info->worker_count; i++) ns += info->workers[i].busy_ns;
    return ns;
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
    uint64_t work = all_work(info);
    for (uint32_t i = 0; i < info->system_count + WF_OWN_ACCOUNTS; i++) {
        const weft_system_profile *row = i < info->system_count
                                             ? &info->systems[i]
                                             : &profile->own[i - info->system_count].total;
        wf_print_name(out, row->name, width);
        wf_print(out, " %9.3f %6.1f%% %6.1f%%", (double)row->ns / ns_per_ms / (double)info->steps,
                 percent(row->ns, work), percent(row->serial_ns, row->ns));
        double runs = (double)WF_MAX(row->runs, 1);
        if (row->system.id)
            wf_print(out, " %9" PRIu64 " %12.1f %13.0f", row->runs, (double)row->batches / runs,
                     (double)row->entities / runs);
        if (row->entities) wf_print(out, " %10.2f", (double)row->ns / (double)row->entities);
        wf_print_text(out, "\n");
    }
}

static void print_workers(wf_printer *out, const weft_profile_info *info) {
    wf_print_text(out, "worker     busy ms     idle ms    busy     steals\n");
    for (const weft_worker_profile *row = info->workers; row < info->workers + info->worker_count;
         row++)
        wf_print(out, "%6u %11.3f %11.3f %6.1f%% %10" PRIu64 "\n", row->worker,
                 (double)row->busy_ns / ns_per_ms, (double)row->idle_ns / ns_per_ms,
                 percent(row->busy_ns, info->ns), row->steals);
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
    return WEFT_OK;
}

static weft_status print_prediction(wf_printer *out, const wf_profile *profile,
                                    const weft_profile_info *info) {
    weft_prediction here, there;
    WF_TRY(weft_profile_predict(profile->world, profile->threads, &here));
    wf_print(out,
             "Prediction, from the measured batch times\n"
             "total work %.3f ms a step, critical path %.3f ms, serial fraction %.1f%%\n"
             "scaling is limited by ",
             here.work_ns / ns_per_ms, here.critical_path_ns / ns_per_ms,
             100 * here.serial_fraction);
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
        return wf_print_archetypes(out, profile->world);
    }
    wf_print(out, "%" PRIu64 " step%s of %.3f ms on average\n\n", info.steps,
             info.steps == 1 ? "" : "s", (double)info.ns / ns_per_ms / (double)info.steps);
    print_systems(out, profile, &info);
    wf_print_text(out, "\n");
    print_workers(out, &info);
    wf_print_text(out, "\n");
    WF_TRY(wf_print_archetypes(out, profile->world));
    wf_print_text(out, "\n");
    return print_prediction(out, profile, &info);
}
