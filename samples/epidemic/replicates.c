// --replicates: many small worlds on one pool. Each is an item of a parallel loop, and steps on the
// thread that took it. A thread that has run out of worlds helps with the steps of the others.
#include "program.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <weft/jobs.h>

typedef double curves[EPIDEMIC_CURVES];

typedef struct replicate {
    uint64_t hash; ///< Zero if it failed.
    uint64_t agent_steps;
    curves last;
} replicate;

typedef struct study {
    const sample *s;
    replicate *results;
    curves *series; ///< For --series: by replicate, and then by step from 0.
} study;

static bool run_days(const study *all, uint32_t index, const epidemic *sim, weft_world *world,
                     Census *census) {
    replicate *result = &all->results[index];
    uint64_t days = all->s->frames;
    for (uint64_t day = 0; day <= days; day++) {
        if (day > 0 && weft_step(world, SAMPLE_DT) != WEFT_OK) return false;
        if (day < days) result->agent_steps += weft_world_inspect(world).entities;
        if (!all->series && day < days) continue;
        epidemic_census(sim, world, census);
        epidemic_curves(sim, world, census, result->last);
        if (all->series)
            memcpy(all->series[index * (days + 1) + day], result->last, sizeof(curves));
    }
    return true;
}

static void run_worlds(uint32_t begin, uint32_t end, void *user) {
    const study *all = user;
    const program *p = all->s->user;
    Census *census = weft_pool_scratch(all->s->pool, sizeof *census, _Alignof(Census));
    for (uint32_t index = begin; census && index < end; index++) {
        epidemic sim = {all->s->isa};
        epidemic_desc desc = p->desc;
        desc.seed += index;
        weft_world *world = weft_world_create(&(weft_world_desc){.pool = all->s->pool});
        if (world && epidemic_setup(&sim, world) && epidemic_populate(&sim, world, &desc) &&
            run_days(all, index, &sim, world, census))
            all->results[index].hash = weft_world_hash(world);
        weft_world_destroy(world);
    }
}

static void write_curves(const curves values, FILE *out) {
    for (int k = 0; k < EPIDEMIC_CURVES; k++) fprintf(out, ",%.0f", values[k]);
}

#define CURVE_NAMES "susceptible,latent,infectious,ill,recovered,infections,births,deaths"

static bool write_files(sample *s, const study *all, uint32_t count) {
    daily_file series = {s->series_path}, dump = {s->dump_path};
    bool written = daily_open(s, &series, "seed,step," CURVE_NAMES "\n");
    written &= daily_open(s, &dump, "seed," CURVE_NAMES ",final_size,hash\n");
    for (uint64_t i = 0, steps = (uint64_t)s->frames + 1; i < count; i++) {
        for (uint64_t step = 0; series.out && step < steps; step++) {
            fprintf(series.out, "%" PRIu64 ",%" PRIu64, s->seed + i, step);
            write_curves(all->series[i * steps + step], series.out);
            fputc('\n', series.out);
        }
        if (!dump.out) continue;
        fprintf(dump.out, "%" PRIu64, s->seed + i);
        write_curves(all->results[i].last, dump.out);
        fprintf(dump.out, ",%.9g,%016" PRIx64 "\n", epidemic_final_size(all->results[i].last),
                all->results[i].hash);
    }
    written &= daily_close(s, &series);
    return daily_close(s, &dump) && written;
}

static bool report(sample *s, const replicate *results, uint32_t count, double ms) {
    double mean = 0, squares = 0, agent_steps = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!results[i].hash)
            return sample_fail(s, "the world of seed %" PRIu64 " failed", s->seed + i);
        s->hash = s->hash * 0x100000001B3 + results[i].hash;
        agent_steps += (double)results[i].agent_steps;
        double size = epidemic_final_size(results[i].last), from_old_mean = size - mean;
        mean += from_old_mean / (i + 1);
        squares += from_old_mean * (size - mean);
    }
    // The worlds are not in step, so each frame gets an equal share of the time.
    for (uint32_t frame = 0; frame < s->frames; frame++) sample_count_frame(s, ms / s->frames);
    sample_report_whole(s, "replicates", count);
    sample_report_real(s, "final_size", mean);
    sample_report_real(s, "final_size_sd", count > 1 ? sqrt(squares / (count - 1)) : NAN);
    sample_report_real(s, "ns_per_agent", agent_steps > 0 ? ms * 1e6 / agent_steps : NAN);
    return true;
}

int replicates_run(sample *s) {
    uint32_t count = (uint32_t)((const program *)s->user)->replicates;
    study all = {s, calloc(count, sizeof(replicate))};
    uint64_t points = count * ((uint64_t)s->frames + 1);
    if (s->series_path && points <= SIZE_MAX) all.series = calloc((size_t)points, sizeof(curves));
    bool done = all.results && (all.series || !s->series_path);
    if (done) {
        double start = sample_now_ms();
        done = weft_parallel_for(s->pool, count, 1, run_worlds, &all) == WEFT_OK &&
               report(s, all.results, count, sample_now_ms() - start) &&
               write_files(s, &all, count);
    } else {
        sample_fail(s, "out of memory: try fewer --replicates or --frames");
    }
    free(all.results);
    free(all.series);
    return done ? SAMPLE_EXIT_OK : SAMPLE_EXIT_FAILED;
}
