// Writes curves as a table, as JSON lines and as CSV. Samples' names are plain words, and need no
// quoting in any of them.
#include "scaling.h"

static double efficiency(const scaling_curve *curve, const scaling_point *point) {
    return scaling_speedup(curve, point) / point->threads;
}

/// Above zero if the prediction was too hopeful. It means nothing where threads share cores.
static double error(const scaling_curve *curve, const scaling_point *point) {
    return point->predicted / scaling_speedup(curve, point) - 1;
}

static bool has_control(const scaling_curve *curve, const scaling_point *point) {
    return point->threads == 2 && curve->side_by_side_ms > 0;
}

/// The frames a second of two threads, as a share of those of two runs side by side.
static double throughput(const scaling_curve *curve, const scaling_point *point) {
    return curve->side_by_side_ms / (2 * point->frame_ms);
}

/// The error of the prediction, against the speed-up over a run that has a busy core beside it.
static double controlled_error(const scaling_curve *curve, const scaling_point *point) {
    return point->predicted / (2 * throughput(curve, point)) - 1;
}

static void write_controls(FILE *out, const scaling_curve *curves, size_t count) {
    if (curves->point_count < 2 || !has_control(curves, &curves->points[1])) return;
    fputs("\nTwo threads against two one-thread runs side by side, which lose only what the "
          "machine does.\n\n"
          "sample     side by side ms  their speed-up  two threads reach  prediction error\n",
          out);
    for (const scaling_curve *c = curves; c < curves + count; c++)
        fprintf(out, "%-10s %15.3f %15.2f %17.0f%% %+16.0f%%\n", c->sample, c->side_by_side_ms,
                2 * c->points[0].frame_ms / c->side_by_side_ms, 100 * throughput(c, &c->points[1]),
                100 * controlled_error(c, &c->points[1]));
}

static void write_measured(FILE *out, const scaling_curve *c) {
    for (const scaling_point *p = c->points; p < c->points + c->point_count; p++) {
        fprintf(out, "%-10s %8u %7u %10.3f %8.2f %9.0f%%", c->sample, c->count, p->threads,
                p->frame_ms, scaling_speedup(c, p), 100 * efficiency(c, p));
        if (scaling_oversubscribed(c, p)) {
            fputs("  oversubscribed", out);
        } else if (p->threads > 1) {
            fprintf(out, " %10.2f %+5.0f%%", p->predicted, 100 * error(c, p));
        }
        fputc('\n', out);
    }
}

static void write_forecasts(FILE *out, const scaling_curve *c) {
    fprintf(out, "%-10s", c->sample);
    for (uint32_t i = 0; i < SCALING_FORECASTS; i++) fprintf(out, " %6.2f", c->forecasts[i]);
    fprintf(out, " %15.2f%%  %s\n", 100 * c->serial_fraction, c->limit);
}

void scaling_write_table(FILE *out, const scaling_curve *curves, size_t count) {
    fprintf(out, "Measured on %u core%s: the median frame.\n\n", curves->cores,
            curves->cores == 1 ? "" : "s");
    fputs("sample        count threads   frame ms speed-up efficiency  predicted  error\n", out);
    for (size_t i = 0; i < count; i++) write_measured(out, &curves[i]);
    write_controls(out, curves, count);

    fputs("\nA prediction, not a measurement: the speed-up by number of cores, from a profile on\n"
          "one thread. It takes cores to be alike, and memory to keep up with them.\n\n"
          "sample    ",
          out);
    for (uint32_t i = 0; i < SCALING_FORECASTS; i++)
        fprintf(out, " %6u", scaling_forecast_cores(i));
    fputs("  serial fraction  limited by\n", out);
    for (size_t i = 0; i < count; i++) write_forecasts(out, &curves[i]);
}

enum { FIELDS = 13, FIELD_BYTES = 32 };

static const char *const keys[FIELDS] = {"sample",
                                         "count",
                                         "threads",
                                         "frame_ms",
                                         "speedup",
                                         "efficiency",
                                         "oversubscribed",
                                         "predicted_speedup",
                                         "prediction_error",
                                         "serial_fraction",
                                         "side_by_side_ms",
                                         "side_by_side_throughput",
                                         "side_by_side_error"};

/// A point's values in the order of `keys`, as JSON and CSV both write them. One that does not
/// apply is empty.
typedef struct record {
    char values[FIELDS][FIELD_BYTES];
} record;

static record record_of(const scaling_curve *c, const scaling_point *p) {
    bool oversubscribed = scaling_oversubscribed(c, p);
    record r = {0};
    snprintf(r.values[0], FIELD_BYTES, "%s", c->sample);
    snprintf(r.values[1], FIELD_BYTES, "%u", c->count);
    snprintf(r.values[2], FIELD_BYTES, "%u", p->threads);
    snprintf(r.values[3], FIELD_BYTES, "%.6f", p->frame_ms);
    snprintf(r.values[4], FIELD_BYTES, "%.3f", scaling_speedup(c, p));
    snprintf(r.values[5], FIELD_BYTES, "%.3f", efficiency(c, p));
    snprintf(r.values[6], FIELD_BYTES, "%s", oversubscribed ? "true" : "false");
    snprintf(r.values[7], FIELD_BYTES, "%.3f", p->predicted);
    if (!oversubscribed) snprintf(r.values[8], FIELD_BYTES, "%.3f", error(c, p));
    snprintf(r.values[9], FIELD_BYTES, "%.5f", c->serial_fraction);
    if (!has_control(c, p)) return r;
    snprintf(r.values[10], FIELD_BYTES, "%.6f", c->side_by_side_ms);
    snprintf(r.values[11], FIELD_BYTES, "%.3f", throughput(c, p));
    snprintf(r.values[12], FIELD_BYTES, "%.3f", controlled_error(c, p));
    return r;
}

void scaling_write_json(FILE *out, const scaling_curve *curves, size_t count) {
    for (const scaling_curve *c = curves; c < curves + count; c++) {
        for (const scaling_point *p = c->points; p < c->points + c->point_count; p++) {
            record r = record_of(c, p);
            fprintf(out, "{\"%s\":\"%s\"", keys[0], r.values[0]);
            for (size_t i = 1; i < FIELDS; i++)
                fprintf(out, ",\"%s\":%s", keys[i], r.values[i][0] ? r.values[i] : "null");
            fputs("}\n", out);
        }
    }
}

void scaling_write_csv(FILE *out, const scaling_curve *curves, size_t count) {
    for (size_t i = 0; i < FIELDS; i++) fprintf(out, "%s%c", keys[i], i + 1 < FIELDS ? ',' : '\n');
    for (const scaling_curve *c = curves; c < curves + count; c++) {
        for (const scaling_point *p = c->points; p < c->points + c->point_count; p++) {
            record r = record_of(c, p);
            for (size_t i = 0; i < FIELDS; i++)
                fprintf(out, "%s%c", r.values[i], i + 1 < FIELDS ? ',' : '\n');
        }
    }
}
