// The cases of steps.h as loops over arrays, on one thread.
#include "steps.h"

#include <stdlib.h>

typedef struct scene {
    uint32_t count;
    uint32_t *values, *targets;
    steps_message *messages;
    steps_bins bins;
    uint64_t step, sum;
} scene;

static void *setup(const bench_case *spec) {
    scene *s = calloc(1, sizeof *s);
    if (!s) return NULL;
    s->count = (uint32_t)spec->n;
    s->values = calloc(s->count, sizeof *s->values);
    s->targets = calloc(3 * spec->n, sizeof *s->targets);
    s->messages = calloc(3 * spec->n, sizeof *s->messages);
    if (!s->values || !s->targets || !s->messages) abort();
    for (uint32_t i = 0; work_is(spec, "timers") && i < s->count; i++)
        s->messages[i] = (steps_message){i, 0};
    for (uint32_t i = 0;
         (work_is(spec, "histogram") || work_is(spec, "histogram_integer")) && i < s->count; i++)
        s->values[i] = steps_bin_of(i);
    return s;
}

static void teardown(void *state) {
    scene *s = state;
    free(s->values);
    free(s->targets);
    free(s->messages);
    free(s);
}

static uint64_t checksum(void *state) {
    const scene *s = state;
    return s->sum + steps_weigh(s->values, 0, s->count) + steps_weigh(s->bins.count, 0, STEPS_BINS);
}

static void posts(void *state) {
    scene *s = state;
    s->step++;
    for (uint32_t i = 0; i < s->count; i++) s->messages[i] = (steps_message){i, (uint32_t)s->step};
    s->sum += steps_weigh(&s->messages->from, 0, 2 * (size_t)s->count);
}

static void inboxes(void *state) {
    scene *s = state;
    uint32_t posted = 0;
    s->step++;
    for (uint32_t i = 0; i < s->count; i++)
        for (uint32_t k = 0; k < steps_posts_of(i); k++, posted++) {
            uint64_t bits = work_random(s->step, 3 * i + k);
            s->targets[posted] = work_below(bits, s->count);
            s->messages[posted] = (steps_message){i, (uint32_t)bits};
        }
    for (uint32_t i = 0; i < posted; i++)
        s->values[s->targets[i]] = steps_receive(s->values[s->targets[i]], s->messages[i]);
}

// A wheel with a slot for each step. Every timer has the wheel's period, so it keeps its slot.
static void timers(void *state) {
    scene *s = state;
    for (int step = 0; step < STEPS_TIMER_STEPS; step++) {
        steps_message *due = s->messages + s->step++ % (s->count / STEPS_DUE) * STEPS_DUE;
        s->sum += steps_weigh(&due->from, 0, 2 * (size_t)STEPS_DUE);
        for (uint32_t i = 0; i < STEPS_DUE; i++) due[i].amount++;
    }
}

static void histogram(void *state) {
    scene *s = state;
    memset(&s->bins, 0, sizeof s->bins);
    for (uint32_t i = 0, count = s->count; i < count; i++) s->bins.count[s->values[i]]++;
}

static const bench_trial trials[] = {
    {"posts", setup, NULL, posts, checksum, teardown},
    {"inboxes", setup, NULL, inboxes, checksum, teardown},
    {"timers", setup, NULL, timers, checksum, teardown},
    {"histogram_integer", setup, NULL, histogram, checksum, teardown},
    {"histogram", setup, NULL, histogram, checksum, teardown},
};

FAMILY_TRIALS(steps, arrays, trials);
