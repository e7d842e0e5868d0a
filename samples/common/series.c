// A model's curves: measuring them, --series, and the time for each agent.
#include "run.h"

#include <inttypes.h>
#include <math.h>

// A rewind, a restore or a load may have moved the world's step back.
static scene_point *last_up_to(list *points, uint64_t step) {
    scene_point *all = points->data;
    while (points->count > 0 && all[points->count - 1].step > step) points->count--;
    return points->count > 0 ? &all[points->count - 1] : NULL;
}

bool series_measure(run *r) {
    if (!r->desc->measure) return true;
    scene_plot *plot = &r->view.plot;
    plot->curves = r->desc->curves;
    while (plot->curve_count < SAMPLE_MAX_CURVES && plot->curves[plot->curve_count].name)
        plot->curve_count++;
    uint64_t step = weft_world_inspect(r->sample.world).step;
    scene_point *point = last_up_to(&plot->points, step);
    if (!point || point->step != step) point = list_grow(&plot->points, 1, sizeof *point);
    if (!point) return sample_fail(&r->sample, "out of memory for the curves");
    *point = (scene_point){step};
    point->agents = r->desc->measure(&r->sample, point->values);
    return true;
}

bool series_count_step(run *r, double ms) {
    if (!r->desc->measure) return true;
    const scene_point *before =
        last_up_to(&r->view.plot.points, weft_world_inspect(r->sample.world).step - 1);
    if (before) {
        r->report.agent_steps += before->agents;
        r->report.step_ms += ms;
    }
    return series_measure(r);
}

static bool write_series(run *r, FILE *out) {
    const scene_plot *plot = &r->view.plot;
    const scene_point *points = plot->points.data;
    fputs("step", out);
    for (uint32_t k = 0; k < plot->curve_count; k++) fprintf(out, ",%s", plot->curves[k].name);
    for (size_t i = 0; i < plot->points.count; i++) {
        fprintf(out, "\n%" PRIu64, points[i].step);
        for (uint32_t k = 0; k < plot->curve_count; k++)
            fprintf(out, ",%.15g", points[i].values[k]);
    }
    fputc('\n', out);
    return true;
}

bool series_finish(run *r) {
    if (!r->desc->measure) return true;
    double agent_steps = (double)r->report.agent_steps;
    sample_report_real(&r->sample, "ns_per_agent",
                       agent_steps > 0 ? r->report.step_ms * 1e6 / agent_steps : NAN);
    return series_measure(r) && files_write(r, r->options.series, write_series);
}
