// Times one sample at several thread counts, and profiles it for the prediction.
//
// Each thread count has a world of its own, and they take turns at the same frames, so a slow spell
// of the machine or of the simulation falls on all alike.
#include "harness/harness.h"
#include "scaling.h"
#include "workloads.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>
#include <weft/profile.h>

enum { MIN_TURN_FRAMES = 2, MAX_TURN_FRAMES = 200 };
static const double turn_ms = 10; ///< How long a turn should take on one thread.

typedef struct race {
    /// By point, and then the one that is profiled: that costs time, so its frames do not count.
    workload_run runs[SCALING_MAX_POINTS + 1];
    uint32_t run_count;
    uint32_t turn_frames, frames;
    double *frame_ms; ///< `frames` for each run.
} race;

static bool time_frames(const workload_run *run, uint32_t frames, double *ms) {
    for (uint32_t i = 0; i < frames; i++) {
        uint64_t start = bench_clock_ns();
        if (!workload_step(run, 1)) return false;
        ms[i] = (double)(bench_clock_ns() - start) / 1e6;
    }
    return true;
}

static bool start(race *r, const scaling_plan *plan, const char *sample) {
    double ms[MIN_TURN_FRAMES];
    for (uint32_t i = 0; i <= plan->point_count; i++) {
        weft_world_desc world = {.threads = i < plan->point_count ? plan->threads[i] : 1};
        workload_run *run = &r->runs[r->run_count++];
        *run = workload_start(&(workload_desc){sample, world, .count = plan->count, .seed = 1});
        if (!run->world || !workload_step(run, run->kind->warmup) ||
            !time_frames(run, MIN_TURN_FRAMES, ms))
            return false;
    }
    double fitting = turn_ms / bench_median(ms, MIN_TURN_FRAMES);
    r->turn_frames = (uint32_t)fmin(fmax(fitting, MIN_TURN_FRAMES), MAX_TURN_FRAMES);
    r->frames = r->turn_frames * plan->rounds;
    r->frame_ms = calloc((size_t)r->run_count * r->frames, sizeof *r->frame_ms);
    return r->frame_ms && weft_profile_start(r->runs[plan->point_count].world, NULL) == WEFT_OK;
}

static bool take_turns(const race *r) {
    for (uint32_t done = 0; done < r->frames; done += r->turn_frames) {
        for (size_t i = 0; i < r->run_count; i++) {
            // The last world's workers park; then an untimed frame wakes these and fills the
            // caches.
            nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
            if (!workload_step(&r->runs[i], 1) ||
                !time_frames(&r->runs[i], r->turn_frames, r->frame_ms + i * r->frames + done))
                return false;
        }
    }
    return true;
}

static bool hashes_agree(const race *r, const scaling_plan *plan) {
    uint64_t expected = weft_world_hash(r->runs[0].world);
    for (uint32_t i = 1; i < plan->point_count; i++) {
        if (weft_world_hash(r->runs[i].world) == expected) continue;
        fprintf(stderr, "%u threads ended on another hash than 1 thread\n", plan->threads[i]);
        return false;
    }
    return true;
}

static bool predict(weft_world *world, scaling_curve *curve) {
    weft_prediction p;
    for (scaling_point *point = curve->points; point < curve->points + curve->point_count;
         point++) {
        if (weft_profile_predict(world, point->threads, &p) != WEFT_OK) return false;
        point->predicted = p.speedup;
    }
    for (uint32_t i = 0; i < SCALING_FORECASTS; i++) {
        if (weft_profile_predict(world, scaling_forecast_cores(i), &p) != WEFT_OK) return false;
        curve->forecasts[i] = p.speedup;
    }
    curve->serial_fraction = p.serial_fraction;
    snprintf(curve->limit, sizeof curve->limit, "%s", p.limit);
    return true;
}

bool scaling_measure(const scaling_plan *plan, const char *sample, scaling_curve *out) {
    race r = {0};
    bool sound = start(&r, plan, sample) && take_turns(&r) && hashes_agree(&r, plan);
    if (sound) {
        *out = (scaling_curve){.sample = sample,
                               .count = plan->count ? plan->count : r.runs[0].kind->count,
                               .cores = plan->cores,
                               .point_count = plan->point_count};
        for (size_t i = 0; i < plan->point_count; i++)
            out->points[i] = (scaling_point){plan->threads[i],
                                             bench_median(r.frame_ms + i * r.frames, r.frames)};
        sound = predict(r.runs[plan->point_count].world, out);
    }
    if (!sound) fprintf(stderr, "%s could not be measured\n", sample);
    for (uint32_t i = 0; i < r.run_count; i++) workload_stop(&r.runs[i]);
    free(r.frame_ms);
    return sound;
}
