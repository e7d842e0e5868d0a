// The cases in which entities affect each other within a step, and what their subjects share.
//
//   posts      every row posts a message, and one system reads them all
//   inboxes    five messages for every two rows, to random entities, which read their inboxes
//   timers     n messages wait; each step STEPS_DUE fall due, and are posted again
//   histogram  every row adds one to a bin of a reduction; histogram_integer has WEFT_ADDS_INTEGERS
//   playback   one row in five spawns, destroys, adds, removes or sets, on a random entity
#ifndef BENCH_ECS_STEPS_H
#define BENCH_ECS_STEPS_H

#include "work.h"

enum {
    STEPS_DUE = 1000,
    STEPS_TIMER_STEPS = 4, ///< In one run of `timers`.
    STEPS_BINS = 16000,
    STEPS_ROWS_PER_COMMAND = 5,
};

typedef struct steps_message {
    uint32_t from, amount;
} steps_message;

typedef struct steps_bins {
    uint32_t count[STEPS_BINS];
} steps_bins;

/// How many messages a row of `inboxes` posts.
static inline uint32_t steps_posts_of(uint32_t row) {
    return 2 + row % 2;
}

static inline uint32_t steps_bin_of(uint32_t row) {
    return work_below(work_random(0, row), STEPS_BINS);
}

/// Order matters to both of these.
static inline uint32_t steps_receive(uint32_t value, steps_message message) {
    return value * 31 + message.from + message.amount;
}

static inline uint64_t steps_weigh(const uint32_t *values, uint32_t first, size_t count) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) sum += (uint64_t)values[i] * (uint32_t)(first + i + 1);
    return sum;
}

#endif
