// The cases of steps.h in Weft.
#include "steps.h"

#include <stdlib.h>
#include <weft/weft.h>

enum { PARTS = 3 };

typedef struct scene {
    uint32_t count, steps;
    weft_world *world;
    weft_component value, position, parts[PARTS], bins;
    weft_channel channel;
    weft_query everyone;
    weft_entity *entities; // what random targets are drawn from
    uint32_t listed;
    uint64_t sum;
    bool failed;
} scene;

static void add_system(scene *s, weft_system_desc desc) {
    desc.user = s;
    s->failed |= !weft_system_add(s->world, &desc).id;
}

static void spawn(scene *s, weft_value other) {
    weft_spawn_desc desc = {.count = s->count, .with = {{s->value}, other}};
    s->entities = calloc(s->count, sizeof *s->entities);
    s->failed |= !s->entities || weft_spawn(s->world, &desc, s->entities) != WEFT_OK;
}

static void post_untargeted(weft_batch *batch) {
    for (uint32_t row = 0; row < batch->count; row++) {
        steps_message message = {batch->first + row, (uint32_t)batch->step};
        weft_batch_post(batch, 0, &(weft_message){.data = &message});
    }
}

static void read_all(weft_batch *batch) {
    scene *s = batch->user;
    weft_messages unread = weft_batch_messages(batch, 0, sizeof(steps_message));
    s->sum += steps_weigh(unread.data, 0, 2 * (size_t)unread.count);
}

static void setup_posts(scene *s) {
    spawn(s, (weft_value){0});
    add_system(s, (weft_system_desc){.terms = {WEFT_POST(s->channel)}, .each = post_untargeted});
    add_system(s, (weft_system_desc){.terms = {WEFT_RECEIVE(s->channel), WEFT_WRITE_MEMORY(s)},
                                     .once = read_all,
                                     .phase = WEFT_PHASE_LATE});
}

static void post_targeted(weft_batch *batch) {
    const scene *s = batch->user;
    for (uint32_t i = batch->first; i < batch->first + batch->count; i++)
        for (uint32_t k = 0; k < steps_posts_of(i); k++) {
            uint64_t bits = work_random(batch->step, 3 * i + k);
            weft_batch_post(batch, 0,
                            &(weft_message){.data = &(steps_message){i, (uint32_t)bits},
                                            .target = s->entities[work_below(bits, s->count)]});
        }
}

static void read_inboxes(weft_batch *batch) {
    uint32_t *values = WEFT_COLUMN(batch, uint32_t, 1);
    for (uint32_t row = 0; row < batch->count; row++) {
        weft_span inbox = weft_batch_span(batch, 0, row, sizeof(steps_message));
        const steps_message *messages = inbox.data;
        for (uint32_t i = 0; i < inbox.count; i++)
            values[row] = steps_receive(values[row], messages[i]);
    }
}

static void setup_inboxes(scene *s) {
    spawn(s, (weft_value){0});
    add_system(s, (weft_system_desc){.terms = {WEFT_POST(s->channel)}, .each = post_targeted});
    add_system(s, (weft_system_desc){.terms = {WEFT_INBOX(s->channel), WEFT_WRITE(s->value)},
                                     .each = read_inboxes,
                                     .phase = WEFT_PHASE_LATE});
}

static void restart_timers(weft_batch *batch) {
    const scene *s = batch->user;
    read_all(batch);
    weft_messages due = weft_batch_messages(batch, 0, sizeof(steps_message));
    const steps_message *timers = due.data;
    for (uint32_t i = 0; i < due.count; i++)
        weft_batch_post(
            batch, 1,
            &(weft_message){.data = &(steps_message){timers[i].from, timers[i].amount + 1},
                            .step = batch->step + s->count / STEPS_DUE});
}

static void setup_timers(scene *s) {
    s->steps = STEPS_TIMER_STEPS;
    for (uint32_t i = 0; i < s->count; i++)
        s->failed |= weft_post(s->world, &(weft_message){s->channel, &(steps_message){i, 0},
                                                         .step = 1 + i / STEPS_DUE}) != WEFT_OK;
    add_system(s, (weft_system_desc){.terms = {WEFT_RECEIVE(s->channel), WEFT_POST(s->channel),
                                               WEFT_WRITE_MEMORY(s)},
                                     .once = restart_timers});
}

static void count_bins(weft_batch *batch) {
    steps_bins *bins = WEFT_PARTIAL(batch, steps_bins, 0);
    const uint32_t *values = WEFT_CONST_COLUMN(batch, uint32_t, 1);
    for (uint32_t row = 0, count = batch->count; row < count; row++) bins->count[values[row]]++;
}

static void setup_histogram(scene *s, const bench_case *spec) {
    s->bins =
        WEFT_COMPONENT(s->world, steps_bins, .fields = {WEFT_FIELD(steps_bins, count, WEFT_U32)});
    uint32_t *values = calloc(s->count, sizeof *values);
    for (uint32_t i = 0; values && i < s->count; i++) values[i] = steps_bin_of(i);
    weft_spawn_desc desc = {.count = s->count, .with = {{s->value, values, .per_entity = true}}};
    s->failed |= !values || weft_spawn(s->world, &desc, NULL) != WEFT_OK;
    free(values);
    weft_term sum = WEFT_REDUCE(s->bins, NULL);
#ifndef BENCH_RELEASED
    if (work_is(spec, "histogram_integer")) sum = WEFT_ADDS_INTEGERS(sum);
#else
    (void)spec;
#endif
    add_system(s, (weft_system_desc){.terms = {sum, WEFT_READ(s->value)}, .each = count_bins});
}

static void record_changes(weft_batch *batch) {
    const scene *s = batch->user;
    weft_commands *commands = batch->commands;
    for (uint32_t row = 0; row < batch->count; row += STEPS_ROWS_PER_COMMAND) {
        uint64_t bits = work_random(batch->step, batch->first + row);
        weft_entity target = s->entities[work_below(bits, s->listed)];
        uint32_t value = (uint32_t)bits;
        weft_component part = s->parts[(value >> 8) % PARTS];
        switch (value % 5) {
        case 0: WEFT_DEFER_CREATE(commands, {s->value, &value}, {s->position}, {part}); break;
        case 1: weft_defer_destroy(commands, target); break;
        case 2: weft_defer_add(commands, target, part); break;
        case 3: weft_defer_remove(commands, target, part); break;
        default: WEFT_DEFER_SET(commands, target, s->value, &value);
        }
    }
}

static void setup_playback(scene *s) {
    static const weft_component_desc parts[PARTS] = {{"Tag"}, {"Small", 8}, {"Large", 32}};
    for (int i = 0; i < PARTS; i++) s->parts[i] = weft_component_add(s->world, &parts[i]);
    s->position = WEFT_COMPONENT(s->world, work_vec3);
    spawn(s, (weft_value){s->position});
    add_system(s, (weft_system_desc){.terms = {WEFT_WITH(s->value)}, .each = record_changes});
}

static void teardown(void *state) {
    scene *s = state;
    weft_world_destroy(s->world);
    free(s->entities);
    free(s);
}

static void *setup(const bench_case *spec) {
    scene *s = calloc(1, sizeof *s);
    if (!s) return NULL;
    s->count = (uint32_t)spec->n;
    s->steps = 1;
    s->world = weft_world_create(&(weft_world_desc){.threads = spec->threads});
    s->value = weft_component_add(s->world, &(weft_component_desc){"Value", sizeof(uint32_t)});
    s->channel = WEFT_CHANNEL(s->world, steps_message, .capacity = 3 * s->count);
    s->everyone = weft_query_create(s->world, &(weft_query_desc){.terms = {WEFT_READ(s->value)}});
    if (work_is(spec, "posts")) setup_posts(s);
    if (work_is(spec, "inboxes")) setup_inboxes(s);
    if (work_is(spec, "timers")) setup_timers(s);
    if (work_is(spec, "histogram") || work_is(spec, "histogram_integer")) setup_histogram(s, spec);
    if (work_is(spec, "playback")) setup_playback(s);
    if (!s->failed) return s;
    teardown(s);
    return NULL;
}

// Lists the living, as many as there is room for.
static void list(void *state) {
    scene *s = state;
    s->listed = 0;
    for (weft_iter it = weft_query_iter(s->world, s->everyone); weft_iter_next(&it);)
        for (uint32_t row = 0; row < it.batch.count && s->listed < s->count; row++)
            s->entities[s->listed++] = it.batch.entities[row];
}

// No checksum could show a failure in a case that has no other subject.
static void run(void *state) {
    const scene *s = state;
    for (uint32_t step = 0; step < s->steps; step++)
        if (weft_step(s->world, WORK_DT) != WEFT_OK) abort();
}

static uint64_t checksum(void *state) {
    const scene *s = state;
    uint64_t sum = s->sum;
    for (weft_iter it = weft_query_iter(s->world, s->everyone); weft_iter_next(&it);) {
        const weft_batch *batch = &it.batch;
        sum += steps_weigh(WEFT_CONST_COLUMN(&it.batch, uint32_t, 0), batch->first, batch->count);
        for (uint32_t row = 0; s->position.id && row < batch->count; row++)
            sum += batch->entities[row].id * (batch->first + row + 1);
    }
    static steps_bins bins;
    if (s->bins.id && weft_singleton_get(s->world, s->bins, &bins, sizeof bins) == WEFT_OK)
        sum += steps_weigh(bins.count, 0, STEPS_BINS);
    return sum;
}

static const bench_trial trials[] = {
    {"posts", setup, NULL, run, checksum, teardown},
    {"inboxes", setup, NULL, run, checksum, teardown},
    {"timers", setup, NULL, run, checksum, teardown},
    {"histogram_integer", setup, NULL, run, checksum, teardown},
    {"histogram", setup, NULL, run, checksum, teardown},
    {"playback", setup, list, run, checksum, teardown},
};

FAMILY_TRIALS(steps, weft, trials);
