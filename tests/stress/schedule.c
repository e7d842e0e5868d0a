// The schedule test: any thread count gives the serial mode's bits, conflicting systems keep their
// order on every row, and independent ones overlap.
#include "schedule.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <weft/jobs.h>
#include <weft/snapshot.h>

enum { STEPS = 5, MOST_THREADS = 16 };

// With as many cores as threads, every worker is woken and comes to steal.
static weft_pool *open_pool(uint32_t threads) {
    weft_pool *pool = weft_pool_create(&(weft_pool_desc){.threads = threads, .cores = threads});
    STRESS_CHECK(pool);
    return pool;
}

// Full channels, parent cycles and switching what is absent are meant to happen, in a fixed order.
static void hear_error(weft_status status, const char *message, void *user) {
    play *p = user;
    bool expected =
        status == WEFT_ERROR_LIMIT || status == WEFT_ERROR_CYCLE || status == WEFT_ERROR_MISSING;
    if (!expected) fprintf(stderr, "%s\n", message);
    STRESS_CHECK(expected);
    while (*message) p->heard = mix(p->heard, (uint8_t)*message++);
}

static void meddle(play *p, uint64_t *random) {
    cell value = cell_from(p, stress_random(random));
    STRESS_CHECK(!weft_post(p->world, &(weft_message){p->channels[0], &value, 0, value.link}));
    weft_system system = p->actors[stress_below(random, p->actor_count)].handle;
    if (stress_below(random, 2))
        STRESS_CHECK(!weft_system_enable(p->world, system, stress_below(random, 2)));
    if (stress_below(random, 16) == 0) STRESS_CHECK(!weft_world_shrink(p->world));
}

// Gives a hash after each step, of the world and of everything that its callbacks were told.
static void perform(uint64_t seed, uint32_t rows, weft_mode mode, uint32_t threads,
                    uint64_t hashes[STEPS]) {
    play *p = calloc(1, sizeof *p);
    STRESS_CHECK(p);
    weft_pool *pool = open_pool(threads);
    p->world = weft_world_create(
        &(weft_world_desc){.pool = pool, .mode = mode, .fixed_dt = 1, .logger = {hear_error, p}});
    p->delays = threads > 1 ? mix(seed, threads) : 0;
    p->stepping_thread = this_thread();
    STRESS_CHECK(!weft_outside_add(
        p->world, &(weft_outside_desc){"memories", p->memories, sizeof p->memories}));
    play_build(p, seed, rows);
    for (uint32_t step = 0; step < STEPS; step++) {
        weft_status status = weft_step(p->world, (float)stress_below(&seed, 5) / 2);
        hashes[step] = mix(mix(weft_world_hash(p->world), status), p->heard);
        meddle(p, &seed);
    }
    weft_world_destroy(p->world);
    weft_pool_destroy(pool);
    free(p);
}

static void compare(uint64_t seed, uint32_t rows, weft_mode mode, uint32_t threads,
                    const uint64_t serial[STEPS]) {
    uint64_t hashes[STEPS];
    perform(seed, rows, mode, threads, hashes);
    for (uint32_t step = 0; step < STEPS; step++) {
        if (hashes[step] != serial[step])
            fprintf(stderr, "step %u differs on %u threads in mode %d\n", step + 1, threads, mode);
        STRESS_CHECK(hashes[step] == serial[step]);
    }
}

static void every_thread_count(uint64_t seed) {
    enum { ROWS = 2300 };
    uint64_t serial[STEPS], random = seed;
    perform(seed, ROWS, WEFT_MODE_SERIAL, 1, serial);
    for (uint32_t threads = 1; threads <= MOST_THREADS; threads++)
        compare(seed, ROWS, stress_below(&random, 3) ? WEFT_MODE_EAGER : WEFT_MODE_AUTO, threads,
                serial);
}

// Small worlds, to get through many graphs.
static void many_schedules(uint64_t seed) {
    uint64_t serial[STEPS], random = seed;
    uint32_t rows = 24 + stress_below(&random, 300);
    perform(seed, rows, WEFT_MODE_SERIAL, 1, serial);
    compare(seed, rows, WEFT_MODE_EAGER, 2 + stress_below(&random, MOST_THREADS - 1), serial);
    compare(seed, rows, WEFT_MODE_AUTO, 1 + stress_below(&random, 4), serial);
}

// Returns once two callbacks of this step are running together. If they never are, the watchdog
// ends the test.
static void meet(weft_batch *batch) {
    _Atomic uint64_t *arrivals = batch->user;
    (*arrivals)++;
    while (*arrivals < 2 * batch->step) test_sleep_us(20);
}

static void independent_systems_overlap(uint64_t seed) {
    enum { PAIRS = 9 };
    weft_pool *pool = open_pool(2 + stress_below(&seed, 3));
    for (uint32_t pair = 0; pair < PAIRS; pair++) {
        weft_world *world =
            weft_world_create(&(weft_world_desc){.pool = pool, .mode = WEFT_MODE_EAGER});
        weft_component a = WEFT_COMPONENT(world, cell), b = WEFT_COMPONENT(world, int);
        weft_component tag = WEFT_TAG(world, Tag);
        weft_channel channel = WEFT_CHANNEL(world, cell);
        STRESS_CHECK(WEFT_CREATE(world, {a}, {b}).id && WEFT_CREATE(world, {a}, {tag}).id);
        weft_system_desc pairs[PAIRS][2] = {
            {{.terms = {WEFT_WRITE(a), WEFT_WITH(b)}}, {.terms = {WEFT_WRITE(b)}}},
            {{.terms = {WEFT_READ(b)}}, {.terms = {WEFT_READ(b), WEFT_READ_LOOKUP(b)}}},
            {{.terms = {WEFT_WRITE(a), WEFT_WITH(tag)}},
             {.terms = {WEFT_WRITE(a), WEFT_WITHOUT(tag)}}},
            {{.terms = {WEFT_READ(b), WEFT_POST(channel)}},
             {.terms = {WEFT_READ(b), WEFT_POST(channel), WEFT_RECEIVE(channel)}}},
            {{.terms = {WEFT_WRITE_SINGLETON(b)}, .once = meet}, {.terms = {WEFT_WRITE(b)}}},
            {{.terms = {WEFT_WRITE_MEMORY(&a)}, .once = meet},
             {.terms = {WEFT_WRITE_MEMORY(&b)}, .once = meet}},
            {{.once = meet, .on_stepping_thread = true}, {.terms = {WEFT_WRITE(b)}}},
            {{.terms = {WEFT_WRITE(b)}}, {.once = meet, .on_stepping_thread = true}},
            {{.terms = {WEFT_WRITE(a)}}, {.disabled = true}}, // two batches of one system
        };
        _Atomic uint64_t arrivals = 0;
        for (weft_system_desc *desc = pairs[pair]; desc < pairs[pair] + 2; desc++) {
            desc->each = desc->once ? NULL : meet;
            desc->user = (void *)&arrivals;
            STRESS_CHECK(weft_system_add(world, desc).id);
        }
        STRESS_CHECK(!weft_step(world, 1) && !weft_step(world, 1) && arrivals == 4);
        weft_world_destroy(world);
    }
    weft_pool_destroy(pool);
}

enum { POSTERS = 3, POSTS = 1500 };

typedef struct poster {
    weft_world *world;
    weft_channel channel;
    uint32_t index;
} poster;

static void *post_all(void *user) {
    const poster *from = user;
    uint64_t random = from->index;
    for (uint32_t i = 0; i < POSTS; i++) {
        uint32_t number = i * POSTERS + from->index;
        STRESS_CHECK(!weft_post(from->world, &(weft_message){from->channel, &number}));
        stress_jitter(&random);
    }
    return NULL;
}

static void post_all_in_a_job(void *user) {
    post_all(user);
}

static void do_nothing(void *user) {
    (void)user;
}

// It waits for a job, which must not bring a poster's job onto its stack.
static void count_posts(weft_batch *batch) {
    uint32_t *counts = batch->user;
    weft_messages mail = weft_batch_messages(batch, 0, sizeof(uint32_t));
    for (const uint32_t *number = mail.data; mail.count > 0; mail.count--, number++)
        STRESS_CHECK(*number / POSTERS == counts[*number % POSTERS]++);
    weft_job first = weft_job_start(batch->pool, do_nothing, NULL);
    weft_job second = weft_job_submit(batch->pool, &(weft_job_desc){do_nothing, .after = {first}});
    STRESS_CHECK(!weft_job_wait(batch->pool, second));
}

static void outside_posts_arrive_once_and_in_order(uint64_t seed) {
    weft_pool *pool = open_pool(1 + stress_below(&seed, 3));
    weft_world *world = weft_world_create(
        &(weft_world_desc){.pool = pool, .mode = (weft_mode)stress_below(&seed, 3)});
    weft_channel channel = WEFT_CHANNEL(world, uint32_t);
    uint32_t counts[2][POSTERS] = {0};
    weft_system_add(world, &(weft_system_desc){.terms = {WEFT_RECEIVE(channel)},
                                               .exclusive = count_posts,
                                               .user = counts[0]});
    weft_system_add(world, &(weft_system_desc){.terms = {WEFT_RECEIVE(channel)},
                                               .once = count_posts,
                                               .user = counts[1],
                                               .every = 3});
    poster posters[POSTERS];
    pthread_t threads[POSTERS];
    for (uint32_t i = 0; i < POSTERS; i++) posters[i] = (poster){world, channel, i};
    weft_job job = weft_job_start(pool, post_all_in_a_job, &posters[0]);
    for (uint32_t i = 1; i < POSTERS; i++)
        STRESS_CHECK(!pthread_create(&threads[i], NULL, post_all, &posters[i]));
    for (uint32_t i = 1; i < POSTERS; i++) {
        for (; counts[1][i] < POSTS; sched_yield()) STRESS_CHECK(!weft_step(world, 0));
        pthread_join(threads[i], NULL);
    }
    STRESS_CHECK(!weft_job_wait(pool, job));
    for (uint32_t i = 0; i < 3; i++) STRESS_CHECK(!weft_step(world, 0));
    for (uint32_t i = 0; i < POSTERS; i++)
        STRESS_CHECK(counts[0][i] == POSTS && counts[1][i] == POSTS);
    weft_world_destroy(world);
    weft_pool_destroy(pool);
}

int main(int argc, char **argv) {
    static const stress_scenario scenarios[] = {
        {"schedules", many_schedules, 40},
        {"threads", every_thread_count, 2},
        {"overlap", independent_systems_overlap, 2},
        {"posts", outside_posts_arrive_once_and_in_order, 6},
    };
    return stress_main(scenarios, sizeof scenarios / sizeof *scenarios, argc, argv);
}
