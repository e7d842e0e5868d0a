// Times one sample at several thread counts, and profiles it for the prediction.
//
// Each thread count has a world of its own, and they take turns at the same frames, so a slow spell
// of the machine or of the simulation falls on all alike. Two more worlds of one thread each take
// their turn at the same time, as the control for two threads.
#include "harness/harness.h"
#include "scaling.h"
#include "workloads.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <weft/profile.h>

enum { MIN_TURN_FRAMES = 2, MAX_TURN_FRAMES = 200 };
static const double turn_ms = 10; ///< How long a turn should take on one thread.

/// What is noted of each frame. Times are by point, and speed-ups as cores_of lists them.
enum {
    SERIAL_FRACTION,
    SIDE_BY_SIDE_MS, // two series, one for each of the runs
    FRAME_MS = SIDE_BY_SIDE_MS + 2,
    SPEEDUPS = FRAME_MS + SCALING_MAX_POINTS,
    FIGURES = SPEEDUPS + SCALING_MAX_POINTS + SCALING_FORECASTS,
};

typedef struct race {
    workload_run runs[SCALING_MAX_POINTS];
    workload_run profiled;        ///< Profiling takes time, so this one's frames are not timed.
    workload_run side_by_side[2]; ///< Zeroed if there is no control.
    uint32_t turn_frames, frames;
    double *figures;
    char (*limits)[SCALING_NAME_BYTES];
} race;

/// One figure of every frame.
static double *series(const race *r, size_t figure) {
    return r->figures + figure * r->frames;
}

static bool time_frames(const workload_run *run, uint32_t frames, double *ms) {
    for (uint32_t i = 0; i < frames; i++) {
        uint64_t start = bench_clock_ns();
        if (!workload_step(run, 1)) return false;
        ms[i] = (double)(bench_clock_ns() - start) / 1e6;
    }
    return true;
}

static bool start_run(workload_run *run, const scaling_plan *plan, const char *sample,
                      uint32_t threads, double ms[MIN_TURN_FRAMES]) {
    *run = workload_start(
        &(workload_desc){sample, {.threads = threads}, .count = plan->count, .seed = 1});
    return run->world && workload_step(run, run->kind->warmup) &&
           time_frames(run, MIN_TURN_FRAMES, ms);
}

static bool start(race *r, const scaling_plan *plan, const char *sample) {
    double ms[MIN_TURN_FRAMES];
    for (uint32_t i = 0; i < plan->point_count; i++)
        if (!start_run(&r->runs[i], plan, sample, plan->threads[i], ms)) return false;
    bool has_control = plan->cores > 1 && plan->point_count > 1 && plan->threads[1] == 2;
    for (uint32_t i = 0; has_control && i < 2; i++)
        if (!start_run(&r->side_by_side[i], plan, sample, 1, ms)) return false;
    if (!start_run(&r->profiled, plan, sample, 1, ms)) return false;
    double fitting = turn_ms / bench_median(ms, MIN_TURN_FRAMES);
    r->turn_frames = (uint32_t)fmin(fmax(fitting, MIN_TURN_FRAMES), MAX_TURN_FRAMES);
    r->frames = r->turn_frames * plan->rounds;
    r->figures = calloc(r->frames, FIGURES * sizeof *r->figures);
    r->limits = calloc(r->frames, sizeof *r->limits);
    return r->figures && r->limits;
}

/// Lets the last world's workers park. Then a frame wakes this one's, and fills the caches.
static bool hand_over(const workload_run *run) {
    nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
    return workload_step(run, 1);
}

/// The cores of each speed-up that is predicted: those of the points, then of the forecasts.
static uint32_t cores_of(const scaling_plan *plan, uint32_t figure) {
    return figure < plan->point_count ? plan->threads[figure]
                                      : scaling_forecast_cores(figure - plan->point_count);
}

/// Each frame is profiled and predicted alone. In a mean over many, one that the machine had
/// interrupted would pass for serial work.
static bool profile_frame(race *r, const scaling_plan *plan, uint32_t frame) {
    weft_world *world = r->profiled.world;
    if (weft_profile_start(world, NULL) != WEFT_OK || !workload_step(&r->profiled, 1)) return false;
    weft_prediction p = {0};
    for (uint32_t i = 0; i < plan->point_count + SCALING_FORECASTS; i++) {
        if (weft_profile_predict(world, cores_of(plan, i), &p) != WEFT_OK) return false;
        series(r, SPEEDUPS + i)[frame] = p.speedup;
    }
    series(r, SERIAL_FRACTION)[frame] = p.serial_fraction;
    snprintf(r->limits[frame], sizeof *r->limits, "%s", p.limit);
    return true;
}

typedef struct turn {
    const workload_run *run;
    uint32_t frames;
    double *ms;
    bool sound;
} turn;

static void *take_turn(void *user) {
    turn *t = user;
    t->sound = hand_over(t->run) && time_frames(t->run, t->frames, t->ms);
    return NULL;
}

static bool take_turn_side_by_side(const race *r, uint32_t done) {
    turn turns[2];
    for (uint32_t i = 0; i < 2; i++)
        turns[i] =
            (turn){&r->side_by_side[i], r->turn_frames, series(r, SIDE_BY_SIDE_MS + i) + done};
    pthread_t other;
    if (pthread_create(&other, NULL, take_turn, &turns[1]) != 0) return false;
    take_turn(&turns[0]);
    pthread_join(other, NULL);
    return turns[0].sound && turns[1].sound;
}

static bool take_turns(race *r, const scaling_plan *plan) {
    for (uint32_t done = 0; done < r->frames; done += r->turn_frames) {
        for (uint32_t i = 0; i < plan->point_count; i++)
            if (!hand_over(&r->runs[i]) ||
                !time_frames(&r->runs[i], r->turn_frames, series(r, FRAME_MS + i) + done))
                return false;
        if (r->side_by_side[0].world && !take_turn_side_by_side(r, done)) return false;
        if (!hand_over(&r->profiled)) return false;
        for (uint32_t frame = done; frame < done + r->turn_frames; frame++)
            if (!profile_frame(r, plan, frame)) return false;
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

static int compare_names(const void *a, const void *b) {
    return strcmp(a, b);
}

static const char *commonest_limit(const race *r) {
    qsort(r->limits, r->frames, sizeof *r->limits, compare_names);
    uint32_t best = 0, most = 0;
    for (uint32_t first = 0, i = 0; i < r->frames; i++) {
        if (strcmp(r->limits[i], r->limits[first]) != 0) first = i;
        if (i - first >= most) best = i, most = i - first;
    }
    return r->limits[best];
}

static double median(const race *r, uint32_t figure) {
    return bench_median(series(r, figure), r->frames);
}

static void sum_up(const race *r, const scaling_plan *plan, scaling_curve *out) {
    const workload *kind = r->profiled.kind;
    *out = (scaling_curve){.sample = kind->name,
                           .count = plan->count ? plan->count : kind->count,
                           .cores = plan->cores,
                           .point_count = plan->point_count,
                           .serial_fraction = median(r, SERIAL_FRACTION)};
    for (uint32_t i = 0; i < plan->point_count; i++)
        out->points[i] =
            (scaling_point){plan->threads[i], median(r, FRAME_MS + i), median(r, SPEEDUPS + i)};
    for (uint32_t i = 0; i < SCALING_FORECASTS; i++)
        out->forecasts[i] = median(r, SPEEDUPS + plan->point_count + i);
    out->side_by_side_ms = bench_median(series(r, SIDE_BY_SIDE_MS), 2 * r->frames);
    memcpy(out->limit, commonest_limit(r), sizeof out->limit);
}

bool scaling_measure(const scaling_plan *plan, const char *sample, scaling_curve *out) {
    race r = {0};
    bool sound = start(&r, plan, sample) && take_turns(&r, plan) && hashes_agree(&r, plan);
    if (sound) {
        sum_up(&r, plan, out);
    } else {
        fprintf(stderr, "%s could not be measured\n", sample);
    }
    for (uint32_t i = 0; i < plan->point_count; i++) workload_stop(&r.runs[i]);
    for (uint32_t i = 0; i < 2; i++) workload_stop(&r.side_by_side[i]);
    workload_stop(&r.profiled);
    free(r.figures);
    free(r.limits);
    return sound;
}
