// The prediction: the sampled steps, simulated on other numbers of cores.
#include "profile/profile.h"

enum { MOST_CORES = 1024 };

static void add_to_critical_path(const wf_task *task, uint64_t ns) {
    wf_account *account =
        task->account && task->account->whole ? task->account->whole : task->account;
    if (account) account->critical_ns += ns;
}

/// The library's own accounts come first.
static wf_account *account_at(wf_profile *profile, uint32_t index) {
    return index < WF_OWN_ACCOUNTS ? &profile->own[index]
                                   : profile->accounts.items[index - WF_OWN_ACCOUNTS];
}

static bool simulate_sample(const wf_profile *profile, uint32_t cores, wf_forecast *sum) {
    for (uint32_t i = 0; i < WF_MIN(profile->steps, profile->sample_size); i++) {
        wf_forecast one;
        if (!wf_simulate(wf_profile_allocator(profile), &profile->sample[i], cores,
                         &profile->overheads, add_to_critical_path, &one))
            return false;
        sum->work_ns += one.work_ns;
        sum->step_ns += one.step_ns;
        sum->critical_path_ns += one.critical_path_ns;
        sum->serial_ns += one.serial_ns;
        sum->overhead_ns += one.overhead_ns;
    }
    return true;
}

weft_status weft_profile_predict(weft_world *world, uint32_t cores, weft_prediction *out) {
    wf_profile *profile;
    WF_TRY(wf_enter(world, WF_NEED_IDLE, __func__));
    WF_TRY(wf_require(world, out, __func__, "out"));
    if (cores == 0 || cores > MOST_CORES)
        return wf_fail(world, WEFT_ERROR_ARGUMENT, "%s: cores is %u, but must be from 1 to %d",
                       __func__, cores, MOST_CORES);
    WF_TRY(wf_profile_get(world, __func__, &profile));
    if (profile->steps == 0)
        return wf_fail(world, WEFT_ERROR_STATE,
                       "%s: no step has been measured: step while the profiler runs", __func__);

    if (cores > 1 && !profile->has_overheads) {
        if (!wf_overheads_measure(&world->allocator, &profile->overheads))
            return wf_no_memory(world, "predicting");
        profile->has_overheads = true;
    }

    uint32_t accounts = WF_OWN_ACCOUNTS + profile->accounts.count;
    for (uint32_t i = 0; i < accounts; i++) account_at(profile, i)->critical_ns = 0;
    wf_forecast sum = {0};
    if (!simulate_sample(profile, cores, &sum)) return wf_no_memory(world, "predicting");
    const wf_account *limit = account_at(profile, 0);
    double all_ns = 0;
    for (uint32_t i = 0; i < accounts; i++) {
        const wf_account *account = account_at(profile, i);
        all_ns += (double)account->total.ns;
        if (account->critical_ns > limit->critical_ns) limit = account;
    }
    // A coarse clock may have seen no time pass.
    if (sum.work_ns == 0) sum = (wf_forecast){1, 1, 1, 1};
    // The sample gives the proportions, and all the steps the amount.
    double work_ns = all_ns / (double)profile->steps, scale = work_ns / sum.work_ns;
    *out = (weft_prediction){
        .work_ns = work_ns,
        .critical_path_ns = sum.critical_path_ns * scale,
        .step_ns = sum.step_ns * scale,
        .speedup = sum.work_ns / sum.step_ns,
        .serial_fraction = WF_MIN((sum.serial_ns + sum.overhead_ns) / sum.work_ns, 1),
        .limit = limit->total.name,
        .overhead_ns = sum.overhead_ns * scale,
    };
    return WEFT_OK;
}
