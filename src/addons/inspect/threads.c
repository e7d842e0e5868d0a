// Times by system and by worker, the prediction, and the thread count.
//
// The profiler runs only while a client asks for its figures. One that the host has started is read
// as it is, and never stopped, unless a client starts it anew.
#include "inspector.h"

#include <string.h>
#include <weft/jobs.h>
#include <weft/profile.h>
#include <weft/world.h>

enum { TRACE_BYTES = 96 << 10 }; // about 2,000 events
enum { MOST_THREADS = 256, MOST_PREDICTED_CORES = 64 };

static json_t *ms(double ns) {
    return wi_json_real(ns / 1e6);
}

static bool start(weft_inspector *inspector, bool own) {
    wi_profile *profile = &inspector->profile;
    weft_profile_desc desc = {.trace_bytes = TRACE_BYTES};
    if (own && weft_profile_start(inspector->world, &desc) != WEFT_OK) return false;
    memset(profile, 0, sizeof *profile);
    profile->on = true;
    profile->own = own;
    profile->asked_ns = wi_now_ns();
    return true;
}

static bool attend(weft_inspector *inspector) {
    inspector->profile.asked_ns = wi_now_ns();
    if (inspector->profile.on) return true;
    json_t *outline = wi_outline(inspector->world);
    bool started =
        outline && start(inspector, json_is_false(json_object_get(outline, "profiling")));
    json_decref(outline);
    return started;
}

void wi_profile_stop(weft_inspector *inspector) {
    if (inspector->profile.own) weft_profile_stop(inspector->world);
    inspector->profile.on = inspector->profile.own = false;
}

static void note(wi_times *times, const wi_profile *profile, uint64_t total_ns, uint64_t steps,
                 uint64_t step) {
    uint64_t ns = (total_ns - WI_MIN(times->total_ns, total_ns)) / steps;
    times->total_ns = total_ns;
    times->recent_ns[profile->samples % WI_TIMED_STEPS] = (uint32_t)WI_MIN(ns, UINT32_MAX);
    if (ns <= times->worst_ns) return;
    times->worst_ns = ns;
    times->worst_step = step;
}

void wi_profile_sample(weft_inspector *inspector, uint64_t step) {
    wi_profile *profile = &inspector->profile;
    weft_profile_info info;
    if (!profile->on || weft_profile_inspect(inspector->world, &info) != WEFT_OK) return;
    // The host has started the profiler anew, so it is the host's now.
    if (info.steps < profile->steps) start(inspector, false);
    uint64_t steps = info.steps - profile->steps;
    if (steps == 0) return;
    note(&profile->whole, profile, info.ns, steps, step);
    for (uint32_t i = 0; i < WI_MIN(info.system_count, WI_TIMED_SYSTEMS); i++)
        note(&profile->systems[i], profile, info.systems[i].ns, steps, step);
    profile->steps = info.steps;
    profile->samples++;
}

static json_t *describe_times(wi_call *call, const wi_profile *profile, const wi_times *times) {
    json_t *recent = json_array();
    for (uint64_t i = profile->samples - WI_MIN(profile->samples, WI_TIMED_STEPS);
         i < profile->samples; i++)
        wi_push(call, recent, wi_json_whole(times->recent_ns[i % WI_TIMED_STEPS]));
    return json_pack("{so so so}", "recent_ns", recent, "worst_ms", ms((double)times->worst_ns),
                     "worst_step", wi_json_whole(times->worst_step));
}

json_t *wi_get_profile(weft_inspector *inspector, wi_call *call) {
    const wi_profile *profile = &inspector->profile;
    weft_profile_info info;
    if (!attend(inspector) || weft_profile_inspect(inspector->world, &info) != WEFT_OK) return NULL;
    double steps = (double)WI_MAX(info.steps, 1);
    json_t *systems = json_array(), *workers = json_array();
    for (uint32_t i = 0; i < info.system_count; i++) {
        const weft_system_profile *system = &info.systems[i];
        wi_push(call, systems,
                json_pack("{so so so so so}", "name", wi_json_name(system->name), "mean_ms",
                          ms((double)system->ns / steps), "serial_ms",
                          ms((double)system->serial_ns / steps), "entities",
                          wi_json_whole(system->entities / WI_MAX(system->runs, 1)), "times",
                          i < WI_TIMED_SYSTEMS ? describe_times(call, profile, &profile->systems[i])
                                               : json_null()));
    }
    for (uint32_t i = 0; i < info.worker_count; i++)
        wi_push(call, workers,
                json_pack("{si so so}", "worker", (int)info.workers[i].worker, "busy_ms",
                          ms((double)info.workers[i].busy_ns / steps), "idle_ms",
                          ms((double)info.workers[i].idle_ns / steps)));
    return json_pack("{sb so so so so so so so}", "traced", profile->own, "steps",
                     wi_json_whole(info.steps), "median_ms", ms((double)info.median_ns), "p99_ms",
                     ms((double)info.p99_ns), "playback_ms", ms((double)info.playback_ns / steps),
                     "times", describe_times(call, profile, &profile->whole), "systems", systems,
                     "workers", workers);
}

json_t *wi_post_profile(weft_inspector *inspector, wi_call *call) {
    return start(inspector, true) ? wi_get_profile(inspector, call) : NULL;
}

json_t *wi_get_trace(weft_inspector *inspector, wi_call *call) {
    if (!attend(inspector)) return NULL;
    if (!inspector->profile.own)
        return wi_refuse(
            call, WI_CONFLICT,
            "the profiler is the program's; POST /api/profile starts it anew with a trace");
    call->encoded.limit = SIZE_MAX / 2;
    weft_writer out = wi_text_writer(&call->encoded);
    if (weft_profile_write(inspector->world, WEFT_REPORT_TRACE, &out) == WEFT_OK) return NULL;
    return wi_refuse(call, WI_CONFLICT, "the trace could not be written; see the program's log");
}

json_t *wi_get_prediction(weft_inspector *inspector, wi_call *call) {
    if (!attend(inspector)) return NULL;
    json_t *list = json_array();
    weft_prediction at;
    for (uint32_t cores = 1; inspector->profile.steps > 0 && cores <= MOST_PREDICTED_CORES &&
                             weft_profile_predict(inspector->world, cores, &at) == WEFT_OK;
         cores *= 2)
        wi_push(call, list,
                json_pack("{si so so so so}", "cores", (int)cores, "speedup",
                          wi_json_real(at.speedup), "step_ms", ms(at.step_ns), "serial_fraction",
                          wi_json_real(at.serial_fraction), "limit", wi_json_name(at.limit)));
    return json_pack("{so}", "predictions", list);
}

static bool move_to_own_pool(weft_inspector *inspector, uint32_t threads) {
    weft_world_info info = weft_world_inspect(inspector->world);
    weft_pool *pool = weft_pool_create(
        &(weft_pool_desc){.threads = threads, .allocator = info.allocator, .logger = info.logger});
    if (!pool || weft_world_set_pool(inspector->world, pool) != WEFT_OK) {
        weft_pool_destroy(pool);
        return false;
    }
    if (info.pool != inspector->own_pool) inspector->first_pool = info.pool;
    weft_pool_destroy(inspector->own_pool);
    inspector->own_pool = pool;
    return true;
}

void wi_threads_restore(weft_inspector *inspector) {
    if (weft_world_inspect(inspector->world).pool != inspector->own_pool ||
        weft_world_set_pool(inspector->world, inspector->first_pool) == WEFT_OK)
        weft_pool_destroy(inspector->own_pool);
}

json_t *wi_post_threads(weft_inspector *inspector, wi_call *call) {
    const weft_inspector_desc *desc = &inspector->desc;
    uint64_t threads = 0;
    if (!wi_arg_whole(call, "threads", 1, MOST_THREADS, &threads)) return NULL;
    if (threads == 0) return wi_refuse(call, WI_BAD_REQUEST, "give a count, as {\"threads\": 4}");
    if (desc->set_threads ? !desc->set_threads(inspector->world, (uint32_t)threads, desc->user)
                          : !move_to_own_pool(inspector, (uint32_t)threads))
        return wi_refuse(call, WI_CONFLICT, "the program could not change its threads");
    if (inspector->profile.own) start(inspector, true);
    return wi_get_world(inspector, call);
}
