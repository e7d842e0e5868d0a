// Keeping a fair sample of the measured steps, each as a graph of what waited for what.
//
// The graph follows the rules of schedule/execute.c, with the limits of schedule/cost.h, so work is
// parallel in it only if the executor would spread it on a pool of many threads.
#include "profile/profile.h"

// With many systems the sample has fewer steps, so that a prediction stays quick.
enum { SAMPLED_RUNS = 1 << 15 };

void wf_graph_begin_step(wf_profile *profile, uint64_t pause_ns) {
    if (profile->steps == 0) {
        uint32_t fit = SAMPLED_RUNS / WF_MAX(profile->world->schedule->systems.count, 1);
        profile->sample_size = WF_MIN(WF_MAX(fit, 1), WF_SAMPLED_STEPS);
    }
    // Reservoir sampling: every step so far is as likely to be kept, whatever rhythm steps have.
    uint64_t slot = profile->steps;
    if (slot >= profile->sample_size) slot = wf_hash_bytes(&slot, sizeof slot, 0) % (slot + 1);
    profile->joint = WF_NO_TASK;
    profile->graph = slot < profile->sample_size ? &profile->sample[slot] : NULL;
    if (!profile->graph) return;
    profile->graph->tasks.count = profile->graph->links.count = 0;
    profile->graph->pause_ns = pause_ns;
}

/// Charges a strand and empties it. Returns its last task.
static uint32_t take_strand(wf_profile *profile, wf_strand *strand, uint32_t after,
                            const wf_spreading *rule) {
    profile->job_tasks.left = WF_NO_TASK;
    after = wf_strand_charge(profile, strand, after, rule);
    wf_strand_clear(strand);
    return after;
}

void wf_graph_add_stepping_work(wf_profile *profile) {
    profile->joint = take_strand(profile, &profile->strand, profile->joint, &(wf_spreading){1});
    const weft_allocator *allocator = wf_profile_allocator(profile);
    wf_map_free(allocator, &profile->job_tasks.by_id);
    wf_map_free(allocator, &profile->job_tasks.writers);
    wf_map_free(allocator, &profile->job_tasks.users);
}

/// A phase whose tasks are being added.
typedef struct phase_model {
    wf_profile *profile;
    const wf_stage *stages;
    wf_stage_model *models; // by stage
    bool eager, spreads;
    uint32_t stepping; // the stepping thread's last task: it starts no stage before that ends
    uint32_t gathered; // the profile's joint waits for the stages before this one
} phase_model;

static bool is_costly(const phase_model *phase, uint32_t stage) {
    return phase->eager || (phase->spreads && phase->models[stage].ns >= WF_CHEAP_STAGE_NS);
}

static uint32_t take_stage(const phase_model *phase, uint32_t index, uint32_t after,
                           bool charge_only) {
    const wf_stage *stage = &phase->stages[index];
    wf_spreading rule = {1, charge_only};
    if (phase->eager)
        rule.threads = WEFT_MAX_THREADS;
    else if (is_costly(phase, index))
        rule.threads =
            stage->systems[0]->way == WF_EACH ? wf_useful_threads(phase->models[index].ns) : 0;
    for (uint32_t s = 0; s < stage->system_count; s++) {
        wf_account *account = wf_map_get(&phase->profile->by_system, stage->systems[s]->id);
        if (account) after = take_strand(phase->profile, &account->strand, after, &rule);
    }
    return after;
}

static void wait_for_predecessors(const phase_model *phase, uint32_t index, uint32_t task) {
    const wf_stage *stage = &phase->stages[index];
    for (uint32_t k = 0; k < stage->after.count; k++)
        wf_graph_join(phase->profile, phase->models[stage->after.items[k]].last_task, task);
}

/// Makes the stepping thread wait for every stage before `end`.
static void gather(phase_model *phase, uint32_t end) {
    phase->stepping = wf_graph_append(phase->profile, phase->stepping, (wf_task){0});
    for (; phase->gathered < end; phase->gathered++)
        wf_graph_join(phase->profile, phase->models[phase->gathered].last_task, phase->stepping);
}

static void add_stage(phase_model *phase, uint32_t index) {
    const wf_stage *stage = &phase->stages[index];
    wf_stage_model *model = &phase->models[index];
    if (stage->systems[0]->way == WF_EXCLUSIVE) gather(phase, index);
    model->is_job = is_costly(phase, index);
    for (uint32_t k = 0; k < stage->after.count; k++)
        model->is_job |= phase->models[stage->after.items[k]].is_job;
    model->is_job &= !stage->blocks_the_rest && !stage->systems[0]->on_stepping_thread;
    uint32_t task = wf_graph_append(phase->profile, phase->stepping, (wf_task){0});
    wait_for_predecessors(phase, index, task);
    model->last_task = take_stage(phase, index, task, false);
    if (!model->is_job) phase->stepping = model->last_task;
}

/// False, with nothing added, unless the wave's cheap stages are worth a loop.
static bool add_wave(phase_model *phase, uint32_t first, uint32_t end) {
    wf_task loop = {0};
    for (uint32_t i = first; i < end; i++) {
        uint64_t ns = phase->models[i].ns;
        if (is_costly(phase, i)) continue;
        loop.ns += ns;
        loop.units++;
        if (ns <= loop.longest_ns) continue;
        loop.longest_ns = ns;
        loop.account = wf_map_get(&phase->profile->by_system, phase->stages[i].systems[0]->id);
    }
    if (!phase->spreads || loop.ns < WF_COSTLY_WAVE_NS) return false;
    loop.threads = wf_useful_threads(loop.ns);
    for (uint32_t i = first; i < end; i++)
        if (is_costly(phase, i)) add_stage(phase, i);
    phase->stepping = wf_graph_append(phase->profile, phase->stepping, loop);
    uint32_t task = phase->stepping;
    for (uint32_t i = first; i < end; i++) {
        if (is_costly(phase, i)) continue;
        wait_for_predecessors(phase, i, task);
        phase->models[i].last_task = take_stage(phase, i, task, true);
    }
    return true;
}

/// Counts the systems' runs, and returns the phase's work.
static uint64_t measure_stages(const phase_model *phase, uint32_t count) {
    uint64_t ns = 0;
    for (uint32_t i = 0; i < count; i++) {
        const wf_stage *stage = &phase->stages[i];
        phase->models[i] = (wf_stage_model){.last_task = WF_NO_TASK};
        for (uint32_t s = 0; s < stage->system_count; s++) {
            wf_account *account = wf_map_get(&phase->profile->by_system, stage->systems[s]->id);
            if (!account) continue;
            account->total.runs += stage->systems[s]->due;
            phase->models[i].ns += wf_strand_ns(&account->strand);
        }
        ns += phase->models[i].ns;
    }
    return ns;
}

void wf_graph_add_phase(wf_profile *profile, const wf_phase *phase) {
    uint32_t count = phase->stages.count;
    if (!wf_profile_got(profile, WF_VEC_RESERVE(wf_profile_allocator(profile),
                                                &profile->stage_models, count))) {
        for (uint32_t i = 0; i < profile->accounts.count; i++)
            wf_strand_clear(&profile->accounts.items[i]->strand);
        return;
    }
    phase_model model = {profile, phase->stages.items, profile->stage_models.items,
                         profile->world->mode == WEFT_MODE_EAGER, .stepping = profile->joint};
    model.spreads = measure_stages(&model, count) >= wf_cheap_phase_ns(phase->order.count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t end = phase->stages.items[i].wave_end;
        if (end > i + 1 && add_wave(&model, i, end))
            i = end - 1;
        else
            add_stage(&model, i);
    }
    gather(&model, count);
    profile->joint = model.stepping;
    wf_graph_add_stepping_work(profile);
}
