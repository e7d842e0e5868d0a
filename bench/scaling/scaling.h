// What the scaling benchmark finds out about a sample, and the ways of writing that down.
#ifndef BENCH_SCALING_H
#define BENCH_SCALING_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum {
    SCALING_MAX_POINTS = 32,
    SCALING_FORECASTS = 6, ///< At 2, 4, 8, 16, 32 and 64 cores.
    SCALING_NAME_BYTES = 64,
    SCALING_MAX_ROUNDS = 1000,
};

typedef struct scaling_plan {
    uint32_t threads[SCALING_MAX_POINTS]; ///< Rising, from 1.
    uint32_t point_count;
    uint32_t count; ///< Entities. Zero: each sample's own number.
    uint32_t rounds;
    uint32_t cores; ///< Of this machine.
} scaling_plan;

typedef struct scaling_point {
    uint32_t threads;
    double frame_ms;  ///< The median.
    double predicted; ///< The speed-up, given a core for each thread.
} scaling_point;

/// One sample. The predictions are those of the median frame, profiled on one thread.
typedef struct scaling_curve {
    const char *sample;
    uint32_t count, cores;
    scaling_point points[SCALING_MAX_POINTS]; ///< The first is of one thread.
    uint32_t point_count;
    double forecasts[SCALING_FORECASTS]; ///< Predicted speed-ups.
    double serial_fraction;
    char limit[SCALING_NAME_BYTES]; ///< The system that has the most of the critical path.
    /// The median frame of two one-thread runs side by side, which shows what the machine itself
    /// loses when two cores work. Zero unless two threads were measured on two cores or more.
    double side_by_side_ms;
} scaling_curve;

static inline uint32_t scaling_forecast_cores(uint32_t forecast) {
    return 2U << forecast;
}

static inline double scaling_speedup(const scaling_curve *curve, const scaling_point *point) {
    return curve->points[0].frame_ms / point->frame_ms;
}

static inline bool scaling_oversubscribed(const scaling_curve *curve, const scaling_point *point) {
    return point->threads > curve->cores;
}

/// Measures the workload of that name. On failure says why on stderr.
bool scaling_measure(const scaling_plan *plan, const char *sample, scaling_curve *out);

/// Each writes a whole document, of at least one curve.
typedef void scaling_write_fn(FILE *out, const scaling_curve *curves, size_t count);
scaling_write_fn scaling_write_table, scaling_write_json, scaling_write_csv, scaling_write_svg;

#endif
