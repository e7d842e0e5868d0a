// Keeping a fair sample of the measured steps, each as a graph of what waited for what.
//
// The graph follows the executor's rules: cheap work is not spread, the stages that are tied to the
// stepping thread take turns, and an exclusive system or the end of a phase waits for everything.
#include "profile/profile.h"

// With many systems the sample has fewer steps, so that a prediction stays quick.
enum { SAMPLED_RUNS = 1 << 15 };

/// Returns the new task, which waits for `after`. Once memory has run out the step leaves the
/// sample, and this and `join` do nothing.
static uint32_t append(wf_profile *profile, uint32_t after, wf_task task) {
    if (!profile->graph) return WF_NO_TASK;
    const weft_allocator *allocator = wf_profile_allocator(profile);
    uint32_t added = wf_graph_add(allocator, profile->graph, task);
    bool linked = added != WF_NO_TASK &&
                  (after == WF_NO_TASK || wf_graph_link(allocator, profile->graph, after, added));
    if (!wf_profile_got(profile, linked)) profile->graph = NULL;
    return added;
}

static void join(wf_profile *profile, uint32_t from, uint32_t to) {
    if (profile->graph && from != WF_NO_TASK &&
        !wf_profile_got(profile,
                        wf_graph_link(wf_profile_allocator(profile), profile->graph, from, to)))
        profile->graph = NULL;
}

/// Takes an account's fresh time as a chain of tasks, and returns the last.
static uint32_t drain(wf_profile *profile, wf_account *account, uint32_t after, bool spreads) {
    if (!account) return after;
    if (account->fresh_ns > 0)
        after = append(profile, after, (wf_task){account, account->fresh_ns});
    for (uint32_t i = 0; i < account->fresh_loops.count; i++) {
        wf_task loop = account->fresh_loops.items[i];
        if (!spreads) loop.units = 0;
        after = append(profile, after, loop);
    }
    account->fresh_ns = 0;
    account->fresh_loops.count = 0;
    return after;
}

static void drain_own(wf_profile *profile, uint32_t which) {
    profile->joint = drain(profile, &profile->own[which], profile->joint, true);
}

void wf_graph_begin_step(wf_profile *profile) {
    if (profile->steps == 0) {
        uint32_t fit = SAMPLED_RUNS / WF_MAX(profile->world->schedule->systems.count, 1);
        profile->sample_size = WF_MIN(WF_MAX(fit, 1), WF_SAMPLED_STEPS);
    }
    // Reservoir sampling: every step so far is as likely to be kept, whatever rhythm steps have.
    uint64_t slot = profile->steps;
    if (slot >= profile->sample_size) slot = wf_hash_bytes(&slot, sizeof slot, 0) % (slot + 1);
    profile->joint = WF_NO_TASK;
    profile->graph = slot < profile->sample_size ? &profile->sample[slot] : NULL;
    if (profile->graph) profile->graph->tasks.count = profile->graph->links.count = 0;
}

void wf_graph_add_loop(wf_profile *profile, const wf_task *loop) {
    if (loop->ns < WF_CHEAP_STAGE_NS)
        loop->account->fresh_ns += loop->ns;
    else if (profile->graph)
        wf_profile_got(
            profile, WF_VEC_ADD(wf_profile_allocator(profile), &loop->account->fresh_loops, *loop));
}

/// Returns the phase's work.
static uint64_t count_runs(const wf_profile *profile, const wf_phase *phase) {
    uint64_t ns = 0;
    for (uint32_t i = 0; i < phase->order.count; i++) {
        wf_account *account = wf_map_get(&profile->by_system, phase->order.items[i]->id);
        if (!account) continue;
        account->total.runs += phase->order.items[i]->due;
        ns += account->fresh_ns;
        for (uint32_t k = 0; k < account->fresh_loops.count; k++)
            ns += account->fresh_loops.items[k].ns;
    }
    return ns;
}

/// Makes the joint wait for the stages from `begin` up to `end`.
static void gather(wf_profile *profile, uint32_t begin, uint32_t end) {
    profile->joint = append(profile, profile->joint, (wf_task){0});
    for (uint32_t i = begin; profile->graph && i < end; i++)
        join(profile, profile->last_task.items[i], profile->joint);
}

void wf_graph_add_phase(wf_profile *profile, const wf_phase *phase) {
    bool spreads = count_runs(profile, phase) >= wf_cheap_phase_ns(phase->order.count);
    if (!wf_profile_got(profile, WF_VEC_RESERVE(wf_profile_allocator(profile), &profile->last_task,
                                                phase->stages.count)))
        profile->graph = NULL;
    drain_own(profile, WF_FOR_MESSAGES);
    uint32_t gathered = 0, last_here = WF_NO_TASK;
    for (uint32_t i = 0; i < phase->stages.count; i++) {
        const wf_stage *stage = &phase->stages.items[i];
        bool exclusive = stage->systems[0]->way == WF_EXCLUSIVE;
        bool here = stage->systems[0]->on_stepping_thread || !spreads;
        if (exclusive) gather(profile, gathered, i);
        uint32_t task = append(profile, profile->joint, (wf_task){0});
        for (uint32_t k = 0; profile->graph && k < stage->after.count; k++)
            join(profile, profile->last_task.items[stage->after.items[k]], task);
        if (here) join(profile, last_here, task);
        for (uint32_t s = 0; s < stage->system_count; s++)
            task = drain(profile, wf_map_get(&profile->by_system, stage->systems[s]->id), task,
                         spreads);
        if (profile->graph) profile->last_task.items[i] = task;
        if (here) last_here = task;
        if (!exclusive) continue;
        profile->joint = task;
        gathered = i + 1;
    }
    gather(profile, gathered, phase->stages.count);
    drain_own(profile, WF_FOR_COMMANDS);
}

void wf_graph_end_step(wf_profile *profile) {
    for (uint32_t i = 0; i < WF_OWN_ACCOUNTS; i++) drain_own(profile, i);
}
